//! Random stencils compute what the interpreter does, whatever the schedule makes of them.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use super::compiled_executors;
use crate::project::{Done, Project};

const SIGNATURE: &str = "def k(a: F, b: F, c: Field[np.float32], s: Field[IJ, float], z: Field[K, float], out: F, acc: F, top: Field[IJ, float], w: float, on: bool):\n";
/// Each interval has the least and the most offset in K that stays in the domain.
const SPLITS: [&[(&str, i64, i64)]; 6] = [
    &[("...", 0, 0)],
    &[("0, 1", 0, 2), ("1, None", -1, 0)],
    &[("0, -1", 0, 1), ("-1, None", -2, 0)],
    &[("0, 1", 0, 1), ("1, -1", -1, 1), ("-1, None", -1, 0)],
    &[("0, 2", 0, 1), ("2, -1", -2, 1)],
    &[("1, -2", -1, 2)],
];
const REGIONS: [&str; 4] = ["I[0], :", ":, J[-1]", "I[-1] - 1 :, : J[0] + 2", "I[0] + 1 : I[-1], :"];

struct Generator {
    random: Pcg64,
    /// The temporaries that have been assigned.
    known: Vec<String>,
    /// What the current computation assigns.
    targets: Vec<String>,
    /// What the current statement assigns.
    own: Vec<String>,
    /// The way of the sweep in K, or 0.
    way: i64,
    reach: (i64, i64),
    text: String,
}

impl Generator {
    fn read(&mut self) -> String {
        let name = match self.random.random_range(0..12) {
            0 => {
                return (*["w", "s[1, 0]", "z", "top", "0.25", "0.125 * K"].choose(&mut self.random).unwrap())
                    .to_owned();
            }
            1..4 => (*["a", "b", "c"].choose(&mut self.random).unwrap()).to_owned(),
            4 => (*["out", "acc"].choose(&mut self.random).unwrap()).to_owned(),
            _ => self.known.choose(&mut self.random).map_or("a".to_owned(), String::clone),
        };
        let mut offset = |odds: f64, low: i64, high: i64| {
            if self.random.random_bool(odds) { self.random.random_range(low..=high) } else { 0 }
        };
        let (mut i, mut j, mut k) = (offset(0.4, -1, 1), offset(0.4, -1, 1), offset(0.5, self.reach.0, self.reach.1));
        let is_target = self.targets.contains(&name);
        if is_target && self.way == 0 {
            k = 0;
        }
        if ["out", "acc"].contains(&name.as_str()) || self.own.contains(&name) || is_target && (k != 0 || self.way != 0)
        {
            (i, j) = (0, 0);
        }
        format!("{name}[{i}, {j}, {k}]")
    }

    fn expression(&mut self, depth: u32) -> String {
        if depth == 0 {
            return self.read();
        }
        let [x, y, z] = [(); 3].map(|()| self.expression(depth - 1));
        match self.random.random_range(0..10) {
            0..3 => format!("(0.5 * ({x} + {y}))"),
            3 => format!("({x} - 0.5 * {y})"),
            4 => format!("({x} / (1.5 + abs({y})))"),
            5 => format!("max({x}, 0.75 * {y})"),
            6 => format!("({x} if {y} > 0.4321 else {z})"),
            7 => format!("exp(-1.0 - abs({x}) * log(2.0 + abs({y})))"),
            _ => x,
        }
    }

    fn line(&mut self, depth: usize, line: &str) {
        self.text += &format!("{}{line}\n", "    ".repeat(depth));
    }

    fn assignment(&mut self, depth: usize) {
        let (target, size) = (self.own.choose(&mut self.random).unwrap().clone(), self.random.random_range(1..3));
        let value = self.expression(size);
        self.line(depth, &format!("{target} = 1.0 * {value}"));
        if target != "top" && target.starts_with('t') && !self.known.contains(&target) {
            self.known.push(target);
        }
    }

    fn statement(&mut self) {
        self.own = vec![self.targets.choose(&mut self.random).unwrap().clone()];
        let is_temporary = |name: &&String| name.len() == 2;
        match self.random.random_range(0..12) {
            0..2 => {
                let other = self.targets.iter().find(is_temporary).filter(|_| is_temporary(&&self.own[0]));
                self.own.extend(other.cloned());
                let condition = format!(
                    "{}{}",
                    ["", "", "on and ", "not on or K > 2 and "].choose(&mut self.random).unwrap(),
                    self.read()
                );
                self.line(3, &format!("if {condition} > 0.4567:"));
                (0..2).for_each(|_| self.assignment(4));
                if self.random.random() {
                    self.line(3, "else:");
                    self.assignment(4);
                }
            }
            2 => {
                let region = REGIONS.choose(&mut self.random).unwrap();
                self.line(3, &format!("with horizontal(region[{region}]):"));
                let known = std::mem::take(&mut self.known);
                self.known = known.iter().filter(|name| !self.targets.contains(name)).cloned().collect();
                self.assignment(4);
                self.known = known;
            }
            3 if self.known.contains(&self.own[0]) => {
                let name = self.own[0].clone();
                self.line(3, &format!("while {name} > 0.3456:"));
                self.line(4, &format!("{name} = 0.5 * {name}"));
            }
            _ => self.assignment(3),
        }
    }

    fn computation(&mut self, is_last: bool) {
        let (order, way) =
            *[("PARALLEL", 0), ("PARALLEL", 0), ("FORWARD", 1), ("BACKWARD", -1)].choose(&mut self.random).unwrap();
        self.way = way;
        self.targets = (0..3).map(|_| format!("t{}", self.random.random_range(0..5))).collect();
        let field = *["out", "acc", if way == 0 { "t5" } else { "top" }].choose(&mut self.random).unwrap();
        self.targets.push(if is_last { "out" } else { field }.to_owned());
        self.line(1, &format!("with computation({order}):"));
        let mut intervals = SPLITS[self.random.random_range(0..SPLITS.len() + 3).saturating_sub(3)].to_vec();
        if way < 0 {
            intervals.reverse();
        }
        for (interval, low, high) in intervals {
            self.line(2, &format!("with interval({interval}):"));
            self.reach = (low, high);
            (0..self.random.random_range(1..5)).for_each(|_| self.statement());
            if is_last {
                self.own = vec!["out".to_owned()];
                let sum: Vec<_> = self.known.iter().cloned().chain(["a".to_owned()]).collect();
                let value = self.expression(1);
                self.line(3, &format!("out = {value} + {}", sum.join(" + ")));
            }
        }
    }
}

/// A stencil, and the flags of a launch with its blocks.
fn draw(seed: u64) -> (String, String, String) {
    let (random, text) = (Pcg64::seed_from_u64(seed), SIGNATURE.to_owned());
    let mut own =
        Generator { random, known: Vec::new(), targets: Vec::new(), own: Vec::new(), way: 0, reach: (0, 0), text };
    let count = own.random.random_range(1..5);
    (1..=count).for_each(|number| own.computation(number == count));
    let random = &mut own.random;
    let domain: [i64; 3] =
        [*[1, 7, 45, 70].choose(random).unwrap(), random.random_range(1..14), random.random_range(4..10)];
    let [i, j, k] = domain.map(|size| random.random_range(1..=size.min(8)));
    let blocks = [String::new(), format!("--block {i},{j},{k}"), format!("--block {},{j}/{},1", domain[0], domain[0])];
    let flags = format!(
        "--domain {},{},{} --arg on=True --verify --repeat 1 --rtol 1e-6 --atol 1e-6",
        domain[0], domain[1], domain[2]
    );
    (own.text, flags, blocks.choose(random).unwrap().clone())
}

#[test]
fn random_stencils_agree_with_the_interpreter() {
    let number = |name, usual| std::env::var(name).map_or(usual, |text: String| text.parse().unwrap());
    let (first, count, mut compared) = (number("HALOSCOPE_FIRST_SEED", 0), number("HALOSCOPE_SEEDS", 48), 0);
    for seed in first..first + count {
        let (source, flags, blocks) = draw(seed);
        let project = Project::new(&source);
        if project.run("check k.py --fail-on error").status != 0 {
            continue;
        }
        compared += 1;
        // The devices share a schedule and build slowly, so they take turns.
        let executors = compiled_executors().into_iter().enumerate();
        for (_, executor) in executors.filter(|(at, _)| *at == 0 || compared % 4 == *at as u64) {
            let done = Done::of(&mut project.launch(&executor, &format!("k.py {flags} {blocks}")));
            assert_eq!(
                done.status, 0,
                "seed {seed} on {executor}, {flags} {blocks}\n{source}{}{}",
                done.stdout, done.stderr
            );
        }
    }

    assert!(4 * compared > count, "only {compared} of {count} stencils were valid");
}
