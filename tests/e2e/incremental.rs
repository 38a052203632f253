//! Whatever edits led to a text, its diagnostics are those of a server that has just opened it.

use std::collections::HashSet;
use std::ops::Range;

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;
use serde_json::{Value, json};

use crate::client::{Client, uri};
use crate::project::Project;

const SEEDS: Range<u64> = 0..3;
const ROUNDS: usize = 30;

struct Scenario {
    /// The first depends on the others, and stays open.
    files: &'static [(&'static str, &'static str)],
    /// Either side can stand for the other, and the code stays well formed.
    swaps: &'static [[&'static str; 2]],
    /// Half-typed code.
    scraps: &'static [&'static str],
}

const GTSCRIPT: Scenario = Scenario {
    files: &[
        (
            "kernels.py",
            "from gt4py.cartesian.gtscript import *
from helpers import slope
import sizes

def smooth(q: Field[float], out: Field[float], dt: float):
    '😀'; from __externals__ import damps
    with computation(PARALLEL), interval(...):
        spare = q  # é
        out = slope(q, dt) + out[sizes.STEP, 0, 0]
        if __INLINED(damps):
            out = 0.5 * out

@stencil(backend='numpy')
def scan(q: Field[float], out: Field[float]):
    with computation(FORWARD), interval(1, None):
        out = out[0, 0, -1] + q[0, 0, sizes.STEP]
",
        ),
        (
            "helpers.py",
            "from gt4py.cartesian import gtscript

@gtscript.function
def slope(a, scale):
    unread = a
    return (a[1, 0, 0] - a) * scale
",
        ),
        ("sizes.py", "STEP = 0\n"),
        (
            "model.py",
            "from gt4py.cartesian import gtscript
from kernels import smooth

built = gtscript.stencil('numpy', smooth, externals={'damps': False})
",
        ),
    ],
    swaps: &[
        ["STEP = 0", "STEP = 1"],
        ["* scale", "* 2.0"],
        ["def slope", "def slant"],
        ["'damps': False", "'dumps': True"],
        ["smooth", "soothe"],
        ["FORWARD", "PARALLEL"],
        ["spare = q", "out = spare"],
        ["(a, scale)", "(a)"],
    ],
    scraps: &["[", "(", ")", " + ", "'", "'''", "#", "\\", ":", "\n    ", "\ndef ", "\n@", "\nelse:", "if "],
};

const FORTRAN: Scenario = Scenario {
    files: &[
        (
            "kernel.F90",
            "subroutine kernel(n, q, out)
  use physics, only: wp, levels, relax
  implicit none
  integer, intent(in) :: n
  real(wp), intent(in) :: q(n, levels)  ! 😀
  real(wp), intent(out) :: out(n)
#include \"locals.h\"
  print *, '😀 é'; call relax(n, q(:, 1), work)
  do i = 1, n
    out(i) = work(i) + 0.5_wp * q(i, 4)
#ifdef DAMPS
    out(i) = spare * out(i)
#endif
  end do
  call finish(out(1), n)
end subroutine
",
        ),
        (
            "physics.f90",
            "module physics
  integer, parameter :: wp = 8, levels = 4
contains
  subroutine relax(n, a, b)
    integer :: n
    real(wp) :: a(n), b(n)
    b = a
  end subroutine
end module
",
        ),
        ("finish.f", "      subroutine finish(x, n)\n      real*8 x\n      x = n\n      end\n"),
        ("locals.h", "#define DUMPS\ninteger :: i\nreal(wp) :: work(n), spare\n"),
    ],
    swaps: &[
        ["b = a", "a = b"],
        ["levels = 4", "levels = 3"],
        ["x = n", "n = x"],
        ["finish(x, n)", "finish(x)"],
        ["module physics", "module phases"],
        ["define DUMPS", "define DAMPS"],
        ["wp = 8", "wp = 4"],
        ["work(i) +", "work(i + 1) +"],
    ],
    scraps: &["(", ")", " * ", "'", "!", "&", ";", "%", ".and.", "\nend", "\nif (i > 1) then", "\n#if ", "\ncall "],
};

const DACE: Scenario = Scenario {
    files: &[
        (
            "programs.py",
            "import dace
from helpers import N, shift

@dace.program
def k(a: dace.float64[N], b: dace.float64[N], spare: dace.int64):
    '😀'; shift(a, b)
    for i in dace.map[1:N]:  # é
        a[i] = b[i - 1]
",
        ),
        (
            "helpers.py",
            "import dace
N = dace.symbol('N')

@dace.program
def shift(x: dace.float64[N], y: dace.float64[N]):
    for i in dace.map[0:N - 1]:
        y[i] = x[i + 1]
",
        ),
    ],
    swaps: &[
        ["0:N - 1", "0:N + 0"],
        ["= x[i", "= y[i"],
        ["= b[i", "= a[i"],
        ["1:N", "0 :N"],
        ["def shift", "def shaft"],
    ],
    scraps: GTSCRIPT.scraps,
};

const DEVITO: Scenario = Scenario {
    files: &[
        (
            "wave.py",
            "from devito import *
from mesh import u
'😀'; op = Operator(Eq(u.forward, u + u.dx2))  # é
op.apply(time_M=3)
",
        ),
        ("mesh.py", "from devito import *\nu = TimeFunction(name='u', grid=Grid(shape=(9,)), space_order=2, save=5)\n"),
    ],
    swaps: &[["save=5", "save=3"], ["time_M=3", "time_N=3"], ["space_order=2", "space_order=0"], ["u = ", "v = "]],
    scraps: GTSCRIPT.scraps,
};

const SKEL: Scenario = Scenario {
    files: &[
        (
            "model.yaml",
            "lang: C  # 😀 é
procs: 2
group: g
variables:
- {name: q, type: double, decomposition: [[[0, 1]], [[2, 3]]]}
",
        ),
        ("smooth.F90", "subroutine smooth(q, r)\nreal q(0:9), r(9)\ndo i = 3, 6\nr(i) = q(i + 1)\nend do\nend\n"),
    ],
    swaps: &[["i + 1", "i + 3"], ["[2, 3]", "[1, 3]"], ["procs: 2", "procs: 3"], ["e smooth", "e soothe"]],
    scraps: &["[", "}", ": ", "'", "#", "&a ", "*a", "\n- ", "\n  "],
};

struct File {
    name: &'static str,
    uri: String,
    original: &'static str,
    /// The editor's, while it is open.
    text: Option<String>,
}

struct Session {
    scenario: &'static Scenario,
    project: Project,
    client: Client,
    files: Vec<File>,
    rng: Pcg64Mcg,
    version: u32,
}

impl Session {
    fn start(scenario: &'static Scenario, seed: u64, capabilities: Value) -> Session {
        let project = Project::new("");
        project.write("haloscope.toml", "layouts = { 'model.yaml' = ['smooth.F90::smooth'] }");
        scenario.files.iter().for_each(|(name, text)| project.write(name, text));
        let file =
            |&(name, original): &(&'static str, _)| File { name, uri: uri(&project.path(name)), original, text: None };
        let (files, client) =
            (scenario.files.iter().map(file).collect(), Client::start(&[&project.path("")], capabilities));
        let mut session = Session { scenario, project, client, files, rng: Pcg64Mcg::seed_from_u64(seed), version: 1 };
        session.open(0);
        session
    }

    fn open(&mut self, index: usize) {
        let file = &mut self.files[index];
        let saved = std::fs::read_to_string(self.project.path(file.name));
        self.client.open(&file.uri, file.text.insert(saved.unwrap_or_else(|_| file.original.to_owned())));
    }

    fn change(&mut self, index: usize) {
        let Some(text) = self.files[index].text.clone() else { return self.open(index) };
        let (original, scenario) = (self.files[index].original, self.scenario);
        match self.rng.random_range(0..if index == 0 { 8 } else { 10 }) {
            0..3 => {
                let both_ways = scenario.swaps.iter().flat_map(|&[a, b]| [(a, b), (b, a)]);
                let found: Vec<_> = both_ways.filter_map(|(old, new)| Some((text.find(old)?, old, new))).collect();
                if let Some(&(at, old, new)) = found.get(self.rng.random_range(0..found.len().max(1))) {
                    self.replace(index, at..at + old.len(), new);
                }
            }
            3..6 => {
                let start = boundary(&text, self.rng.random_range(0..=text.len()));
                let end = boundary(&text, start + self.rng.random_range(0..4));
                let scraps = [scenario.scraps, &["", "q", "😀", "\n", "\r\n"]].concat();
                let typed = scraps[self.rng.random_range(0..scraps.len())];
                self.replace(index, start..end, typed);
            }
            6 => self.replace(index, 0..text.len(), original),
            7 => self.replace(index, 0..text.len(), &original.replace('\n', "\r\n")),
            _ => self.close(index, &text),
        }
    }

    fn replace(&mut self, index: usize, range: Range<usize>, typed: &str) {
        let file = &mut self.files[index];
        let text = file.text.as_mut().unwrap();
        self.version += 1;
        let place = json!({ "start": position(text, range.start), "end": position(text, range.end) });
        self.client.edit(&file.uri, self.version, &place, typed);
        text.replace_range(range, typed);
    }

    /// Then the file is saved, deleted or left as it was.
    fn close(&mut self, index: usize, text: &str) {
        let file = &mut self.files[index];
        file.text = None;
        self.client.notify("textDocument/didClose", json!({ "textDocument": { "uri": file.uri } }));
        let (path, event) = (self.project.path(file.name), self.rng.random_range(1..4));
        match event {
            2 => self.project.write(file.name, text),
            3 => _ = std::fs::remove_file(path),
            _ => return,
        }
        self.client
            .notify("workspace/didChangeWatchedFiles", json!({ "changes": [{ "uri": file.uri, "type": event }] }));
    }

    fn fresh_diagnostics(&self) -> Vec<Value> {
        let mut client = Client::start(&[&self.project.path("")], pulling());
        self.files.iter().for_each(|file| file.text.iter().for_each(|text| client.open(&file.uri, text)));
        pull(&mut client, &self.files)
    }
}

/// At or before `at`, and inside neither a character nor a line end.
fn boundary(text: &str, at: usize) -> usize {
    let at = text.floor_char_boundary(at);
    at - usize::from(text[..at].ends_with('\r'))
}

fn position(text: &str, at: usize) -> Value {
    let line_start = text[..at].rfind('\n').map_or(0, |end| end + 1);
    json!({ "line": text[..at].matches('\n').count(), "character": text[line_start..at].encode_utf16().count() })
}

fn pulling() -> Value {
    json!({ "textDocument": { "diagnostic": {} } })
}

/// For each file that is open.
fn pull(client: &mut Client, files: &[File]) -> Vec<Value> {
    let ask = |file: &File| client.request("textDocument/diagnostic", json!({ "textDocument": { "uri": file.uri } }));
    files.iter().filter(|file| file.text.is_some()).map(ask).map(|report| report["items"].clone()).collect()
}

fn every_round_ends_as_a_fresh_open_does(scenario: &'static Scenario) {
    let mut felt = HashSet::new();
    for seed in SEEDS {
        let mut session = Session::start(scenario, seed, pulling());
        let mut before = pull(&mut session.client, &session.files);
        for round in 0..ROUNDS {
            let index = session.rng.random_range(0..session.files.len());
            (0..session.rng.random_range(1..4)).for_each(|_| session.change(index));
            let found = pull(&mut session.client, &session.files);
            let texts: Vec<_> = session.files.iter().map(|file| (file.name, &file.text)).collect();
            assert_eq!(found, session.fresh_diagnostics(), "seed {seed}, round {round}: {texts:#?}");
            felt.extend((found[0] != before[0]).then_some(index));
            before = found;
        }
    }
    assert_eq!(felt.len(), scenario.files.len(), "only edits of the files {felt:?} changed the kernel's diagnostics");
}

#[test]
fn edits_of_stencils_and_their_helpers_end_as_a_fresh_open_does() {
    every_round_ends_as_a_fresh_open_does(&GTSCRIPT);
}

#[test]
fn edits_of_routines_and_their_callees_end_as_a_fresh_open_does() {
    every_round_ends_as_a_fresh_open_does(&FORTRAN);
}

#[test]
fn edits_of_programs_operators_and_models_end_as_a_fresh_open_does() {
    [&DACE, &DEVITO, &SKEL].into_iter().for_each(every_round_ends_as_a_fresh_open_does);
}

#[test]
fn a_burst_of_edits_ends_as_a_fresh_open_does() {
    for scenario in [&GTSCRIPT, &FORTRAN] {
        let mut session = Session::start(scenario, 7, json!({}));
        for _ in 0..200 {
            let index = session.rng.random_range(0..session.files.len());
            session.change(index);
        }
        // What is pushed for this version has seen every edit.
        session.replace(0, 0..0, "\n");
        let pushed = session.client.diagnostics(&session.files[0].uri, Some(session.version));
        assert_eq!(json!(pushed), session.fresh_diagnostics()[0]);
    }
}
