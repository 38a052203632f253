//! The command line.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum, value_parser};
use haloscope_exec::{Blocks, Executor};
use haloscope_ide::{KernelLink, Overrides};
use serde::{Deserialize, Serialize};

/// Halos, access kinds and errors of stencil code, in the editor and in CI.
#[derive(Parser)]
#[command(
    name = "haloscope",
    version,
    after_help = "Exit status: 0 success; 1 findings, or a refused or failed run; 2 bad usage or input."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Report what is wrong in files and folders
    Check(CheckArgs),
    /// Show each kernel's access kinds, halos and unused parameters
    Inspect(InspectArgs),
    /// Check a launch, then run a kernel
    Run(Box<RunArgs>),
    /// Move the automatic arrays of a Fortran call tree to a stack that its driver allocates
    Stack(StackArgs),
    /// Show the blocks, offsets and bytes of an ADIOS skel model
    Layout(LayoutArgs),
    /// List the executors that can run here, and why the others cannot
    Devices {
        #[arg(long, value_enum, default_value_t)]
        format: Format,
    },
    /// Explain a rule, or list them all
    Explain {
        rule: Option<String>,
        #[arg(long, value_enum, default_value_t)]
        format: Format,
    },
    /// Print the completions for a shell
    Completions {
        shell: clap_complete::Shell,
        #[arg(long, value_enum, default_value_t)]
        format: Format,
    },
    /// Start the language server, on standard input and output
    Server {
        /// Has no effect; many clients pass it
        #[arg(long, hide = true)]
        stdio: bool,
    },
    /// The child process of `run`. Its input is no public interface
    #[command(hide = true)]
    Worker,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
pub enum Format {
    #[default]
    Text,
    Json,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum CheckFormat {
    /// With excerpts of the source
    #[default]
    Text,
    /// One line for each finding
    Concise,
    Json,
    /// SARIF 2.1.0
    Sarif,
    /// Annotations for GitHub Actions
    Github,
    /// A code quality report for GitLab
    Gitlab,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Threshold {
    Error,
    Warning,
    Hint,
}

#[derive(Args, Clone, Default, Serialize, Deserialize)]
pub struct Shared {
    /// A preprocessor macro, or an external: a Python literal, an axis offset such as I[0]+3, or a function's dotted name
    #[arg(short = 'D', long = "define", value_name = "NAME[=VALUE]", value_parser = define)]
    pub defines: Vec<(String, String)>,
    /// A root for Python imports, Fortran modules and include files
    #[arg(short = 'I', long, value_name = "DIR")]
    pub include: Vec<PathBuf>,
}

impl Shared {
    pub fn overrides(&self) -> Overrides {
        for missing in self.include.iter().filter(|folder| !folder.is_dir()) {
            crate::output::warning(&format!("the import root {} is not a folder", missing.display()));
        }
        for (name, value) in self.defines.iter().filter(|(_, value)| value == "true" || value == "false") {
            crate::output::warning(&format!(
                "`-D {name}={value}` gives a string; Python's booleans are True and False"
            ));
        }
        Overrides { defines: self.defines.iter().cloned().collect(), include: self.include.clone() }
    }
}

#[derive(Args)]
pub struct CheckArgs {
    /// Files and folders
    #[arg(default_value = ".", value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    pub format: CheckFormat,
    /// Report only these rules
    #[arg(long, value_name = "RULE,…", value_delimiter = ',')]
    pub select: Vec<String>,
    /// Leave these rules out
    #[arg(long, value_name = "RULE,…", value_delimiter = ',')]
    pub ignore: Vec<String>,
    /// The least severity that makes the exit status 1
    #[arg(long, value_enum, default_value = "warning")]
    pub fail_on: Threshold,
    /// Make the safe fixes, and report what is left
    #[arg(long)]
    pub fix: bool,
    /// With --fix or --diff, also make the fixes that change a signature
    #[arg(long)]
    pub unsafe_fixes: bool,
    /// Print the fixes as a patch, and change nothing
    #[arg(long, conflicts_with = "write_baseline")]
    pub diff: bool,
    /// Leave out the findings that this file lists
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
    /// List the findings in this file, for --baseline
    #[arg(long, value_name = "FILE", conflicts_with = "baseline")]
    pub write_baseline: Option<PathBuf>,
    /// Leave out what the configuration excludes even where it is named, as a hook names files
    #[arg(long)]
    pub force_exclude: bool,
    /// Check standard input as if it were this file; with --fix, print the fixed text
    #[arg(long, value_name = "PATH")]
    pub stdin_filename: Option<PathBuf>,
    #[command(flatten)]
    pub shared: Shared,
}

#[derive(Args)]
pub struct InspectArgs {
    /// Files and folders
    #[arg(default_value = ".", value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Show only the kernels with this name
    #[arg(long, value_name = "NAME")]
    pub kernel: Option<String>,
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    #[command(flatten)]
    pub shared: Shared,
}

#[derive(Args)]
pub struct LayoutArgs {
    /// The model, in YAML
    pub file: PathBuf,
    /// Add the halos of this kernel, and what each rank receives for them [default: the configuration's `layouts`]
    #[arg(long = "kernel", value_name = "FILE::NAME")]
    pub kernels: Vec<KernelLink>,
    /// Also draw the blocks in this file
    #[arg(long, value_name = "FILE")]
    pub svg: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    #[command(flatten)]
    pub shared: Shared,
}

#[derive(Args)]
pub struct StackArgs {
    /// The files and folders of the program: the driver, its callers and all that may be edited
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// The routine that is to allocate the stack, as NAME or MODULE::NAME
    #[arg(long, value_name = "NAME")]
    pub driver: String,
    /// Print a patch, and change nothing [default]
    #[arg(long, group = "destination")]
    pub diff: bool,
    /// Edit the files in place: all of them, or none
    #[arg(long, group = "destination")]
    pub write: bool,
    /// Write every source and include file here, changed or not
    #[arg(long, value_name = "DIR", group = "destination")]
    pub out: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    #[command(flatten)]
    pub shared: Shared,
}

#[derive(Args, Clone, Default, Serialize, Deserialize)]
pub struct RunArgs {
    pub file: PathBuf,
    /// The kernel, if the file has several
    #[arg(long, value_name = "NAME")]
    pub kernel: Option<String>,
    /// The line of the kernel's `def`, if several share its name
    #[arg(long, value_name = "N")]
    pub line: Option<usize>,
    /// auto, interp, cpu, opencl or cuda [default: auto, which is cpu if there is a C compiler]
    #[arg(long)]
    pub executor: Option<Executor>,
    /// The number that `devices` gives a device of opencl or cuda, or a part of its name [default: the first GPU]
    #[arg(long, value_name = "N|NAME")]
    pub device: Option<String>,
    /// The size of the domain [default: the largest that the given arrays allow]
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

fn named(text: &str) -> Result<(String, String), String> {
    let (name, value) =
        text.split_once('=').filter(|(name, _)| !name.trim().is_empty()).ok_or("expected a name, `=` and a value")?;
    Ok((name.trim().to_owned(), value.to_owned()))
}

/// A bare name is 1, as it is for the preprocessor.
fn define(text: &str) -> Result<(String, String), String> {
    let is_name = !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || c == '_');
    if is_name { Ok((text.to_owned(), "1".to_owned())) } else { named(text) }
}

fn integers(text: &str) -> Result<Vec<i64>, String> {
    let parse =
        |part: &str| part.trim().parse::<i32>().map(i64::from).map_err(|_| format!("`{part}` is not a 32-bit integer"));
    text.split(',').map(parse).collect()
}

fn triple(text: &str) -> Result<[i64; 3], String> {
    integers(text)?.try_into().map_err(|_| "expected three integers, for I, J and K".to_owned())
}

fn origin(text: &str) -> Result<Origin, String> {
    match named(text) {
        Ok((name, value)) => Ok(Origin::Of(name, integers(&value)?)),
        Err(_) => triple(text).map(Origin::All),
    }
}

fn non_negative(text: &str) -> Result<f64, String> {
    text.parse()
        .ok()
        .filter(|number: &f64| number.is_finite() && *number >= 0.0)
        .ok_or_else(|| "expected a number that is not negative".to_owned())
}
