//! From the flags of `run` to what an executor takes.

use std::time::Duration;

use haloscope_exec::{Blocks, Executor, Input, Options, Tolerance};
use haloscope_ide::Language;

use crate::args::{Origin, RunArgs};

const DEFAULT_REPEAT: u32 = 3;
const DEFAULT_TUNING_SECONDS: f64 = 2.0;

pub(super) fn duration(seconds: f64) -> Duration {
    Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX)
}

pub(super) fn options(args: &RunArgs) -> Result<Options, String> {
    let (mut origin, mut origins) = (None, Vec::new());
    for given in args.origins.iter().cloned() {
        match given {
            Origin::All(all) => origin = Some(all),
            Origin::Of(name, own) => origins.push((name, own)),
        }
    }
    let ignores_case = Language::of_path(&args.file) == Some(Language::Fortran);
    let spelt = |name: &String| if ignores_case { name.to_lowercase() } else { name.clone() };
    let mut inputs: Vec<(String, Input)> = Vec::new();
    for (name, text) in &args.args {
        let name = spelt(name);
        if inputs.iter().any(|(other, _)| *other == name) {
            return Err(format!("--arg gives `{name}` twice"));
        }
        let unreadable = || format!("--arg {name}: `{text}` is not a number, True, False or a .npy file");
        let input = Input::parse(text).ok_or_else(unreadable)?;
        inputs.push((name, input));
    }
    Ok(Options {
        executor: args.executor.unwrap_or(Executor::Auto),
        device: args.device.clone(),
        domain: args.domain,
        origin,
        origins,
        inputs,
        out: args.out.clone(),
        repeat: args.repeat.unwrap_or(DEFAULT_REPEAT),
        threads: args.threads,
        blocks: Blocks::nested(args.blocks.iter().flat_map(|blocks| blocks.0.clone()).collect())?,
        autotune: args.autotune.then(|| duration(args.autotune_budget.unwrap_or(DEFAULT_TUNING_SECONDS))),
        seed: args.seed,
        verify: args.verify,
        slices: args.slices,
        expected: args.expected.iter().map(|(name, path)| (spelt(name), path.into())).collect(),
        tolerance: Tolerance { rtol: args.rtol, atol: args.atol, equal_nan: args.equal_nan },
    })
}
