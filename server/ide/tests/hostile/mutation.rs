//! The examples, damaged at random. `MUTANTS=10000` makes a longer search of it.

use std::fs;
use std::path::Path;

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

const NUMBERS: [&str; 9] =
    ["0", "-1", "2147483647", "4294967296", "2**62", "9223372036854775807", "(-9223372036854775807-1)", "1e400", "0.5"];
const STRAYS: [&str; 16] =
    ["(", ")", "[", "]", ",", ":", "*", "-", "'", "&\n", "\r", "é", "\0", "\t", "None", "\n#if A\n"];

/// Words and single marks, which join to the text again.
fn tokens(text: &str) -> Vec<&str> {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii();
    text.as_bytes().chunk_by(|a, b| is_word(a) && is_word(b)).map(|token| str::from_utf8(token).unwrap()).collect()
}

/// Most changes keep the syntax whole, as those reach further.
fn mutate(text: &str, random: &mut Pcg64Mcg) -> String {
    let kind = random.random_range(0..10);
    let mut parts = if kind < 2 { text.split_inclusive('\n').collect() } else { tokens(text) };
    let mut any = |wanted: fn(char) -> bool| {
        let places: Vec<_> = (0..parts.len()).filter(|&at| parts[at].starts_with(wanted)).collect();
        places.get(random.random_range(0..places.len().max(1))).copied().unwrap_or(0)
    };
    let [at, other, name, other_name, number] =
        [|_| true, |_| true, char::is_alphabetic, char::is_alphabetic, char::is_numeric].map(&mut any);
    match kind {
        0 => parts.insert(at, parts[other]),
        1 | 2 => _ = parts.remove(at),
        3 => parts.insert(at, STRAYS[other % STRAYS.len()]),
        4 | 5 => parts[name] = parts[other_name],
        6 => parts[name] = NUMBERS[other % NUMBERS.len()],
        _ => parts[number] = NUMBERS[other % NUMBERS.len()],
    }
    parts.concat()
}

#[test]
fn mutants_of_the_examples_are_survived() {
    let count = std::env::var("MUTANTS").map_or(60, |count| count.parse().unwrap());
    let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples");
    let sources = [
        "diffusion/stencils.py",
        "dace/heat.py",
        "wave/acoustic.py",
        "physics/mixing.F90",
        "physics/driver.F90",
        "layout/restart.yaml",
    ];
    for (seed, source) in (0..count).flat_map(|seed| sources.map(|source| (seed, source))) {
        let (mut random, original) =
            (Pcg64Mcg::seed_from_u64(seed), fs::read_to_string(examples.join(source)).unwrap());
        let mutant = (0..=seed % 3).fold(original, |text, _| mutate(&text, &mut random));
        assert!(crate::survives(&source.replace('/', "_"), &mutant), "mutant {seed} of {source}:\n{mutant}");
    }
}
