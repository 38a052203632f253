//! The flags of `run`.

use std::path::PathBuf;

use clap::{Args, value_parser};
use haloscope_exec::{Blocks, Executor};
use serde::{Deserialize, Serialize};

use super::{Format, Shared, named};

#[derive(Args, Clone, Default, Serialize, Deserialize)]
pub struct RunArgs {
    /// The Python or Fortran file that has the kernel
    pub file: PathBuf,
    /// The kernel, if the file has several
    #[arg(long, value_name = "NAME")]
    pub kernel: Option<String>,
    /// The line of the kernel's name, as `inspect` gives it, if several share that name
    #[arg(long, value_name = "N")]
    pub line: Option<usize>,
    /// auto, interp, cpu, opencl or cuda [default: auto, which is cpu if there is a C compiler]
    #[arg(long)]
    pub executor: Option<Executor>,
    /// The number that `devices` gives a device of opencl or cuda, or a part of its name [default: the first GPU]
    #[arg(long, value_name = "N|NAME")]
    pub device: Option<String>,
    /// The size of the domain, with 1 for an axis that the kernel lacks [default: the largest that the given arrays allow]
    #[arg(long, value_name = "I,J,K", value_parser = triple, allow_hyphen_values = true)]
    pub domain: Option<[i64; 3]>,
    /// Where the domain starts in every array, or in one [default: at each field's halo]
    #[arg(long = "origin", value_name = "[NAME=]I,J,K", value_parser = origin, allow_hyphen_values = true)]
    pub origins: Vec<Origin>,
    /// A scalar's value, or a field's .npy file; floats that are left out are drawn from (0, 1)
    #[arg(long = "arg", value_name = "NAME=VALUE", value_parser = named)]
    pub args: Vec<(String, String)>,
    /// Write NAME.npy here for every written field
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Timed executions after the warm-up [default: 3]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=1_000_000))]
    pub repeat: Option<u32>,
    /// Threads of the cpu executor [default: OpenMP's]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=1024))]
    pub threads: Option<u32>,
    /// The sizes of a block in I, J and K, and after each `/` those of a block inside it, as in 64,16/32,4
    #[arg(long = "block", value_name = "SIZES", allow_hyphen_values = true)]
    pub blocks: Vec<Blocks>,
    /// Search for the fastest block sizes, and remember them for this kernel, domain and device
    #[arg(long, conflicts_with = "blocks")]
    pub autotune: bool,
    /// How long that search may take [default: 2]
    #[arg(long, value_name = "SECONDS", value_parser = non_negative, requires = "autotune")]
    pub autotune_budget: Option<f64>,
    /// The seed of generated data
    #[arg(long, value_name = "N", default_value_t)]
    pub seed: u64,
    /// Stop the run after this long
    #[arg(long, value_name = "SECONDS", value_parser = non_negative)]
    pub timeout: Option<f64>,
    /// Also run the interpreter, and compare
    #[arg(long)]
    pub verify: bool,
    /// Add the middle level of each output to the JSON
    #[arg(long)]
    pub slices: bool,
    /// Compare a field with a file after the run
    #[arg(long = "expect", value_name = "NAME=FILE.npy", value_parser = named)]
    pub expected: Vec<(String, String)>,
    /// Relative tolerance [default: 1e-10 for float64, 1e-4 for float32]
    #[arg(long, value_parser = non_negative)]
    pub rtol: Option<f64>,
    /// Absolute tolerance [default: as --rtol's]
    #[arg(long, value_parser = non_negative)]
    pub atol: Option<f64>,
    /// Let NaN match NaN in comparisons
    #[arg(long)]
    pub equal_nan: bool,
    /// Print the generated source, and run nothing
    #[arg(long)]
    pub emit: bool,
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    #[command(flatten)]
    pub shared: Shared,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Origin {
    All([i64; 3]),
    Of(String, Vec<i64>),
}

fn integer(text: &str) -> Result<i64, String> {
    text.trim().parse::<i32>().map(i64::from).map_err(|_| format!("`{text}` is not a 32-bit integer"))
}

fn triple(text: &str) -> Result<[i64; 3], String> {
    let [i, j, k] = text.split(',').collect::<Vec<_>>()[..] else {
        return Err("expected three integers, as in 64,64,1, even if the kernel has fewer dimensions".to_owned());
    };
    Ok([integer(i)?, integer(j)?, integer(k)?])
}

fn origin(text: &str) -> Result<Origin, String> {
    match named(text) {
        Ok((name, value)) => Ok(Origin::Of(name, value.split(',').map(integer).collect::<Result<_, _>>()?)),
        Err(_) => triple(text).map(Origin::All),
    }
}

fn non_negative(text: &str) -> Result<f64, String> {
    text.parse()
        .ok()
        .filter(|number: &f64| number.is_finite() && *number >= 0.0)
        .ok_or_else(|| "expected a number that is not negative".to_owned())
}
