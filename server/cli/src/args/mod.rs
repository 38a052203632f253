//! The command line.

mod run;

use std::path::{Path, PathBuf};

use clap::{Args, Parser, Subcommand, ValueEnum};
use haloscope_ide::{KernelLink, Overrides, is_word_part};
use serde::{Deserialize, Serialize};

pub use run::{Origin, RunArgs};

use crate::output;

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
        /// A rule's name, as a finding gives it in brackets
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

impl Command {
    pub fn shared(&self) -> Option<&Shared> {
        match self {
            Command::Check(args) => Some(&args.shared),
            Command::Inspect(args) => Some(&args.shared),
            Command::Run(args) => Some(&args.shared),
            Command::Stack(args) => Some(&args.shared),
            Command::Layout(args) => Some(&args.shared),
            _ => None,
        }
    }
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
    pub fn warn_of_slips(&self) {
        self.include.iter().for_each(|folder| warn_of_missing_root(folder));
        for (name, value) in self.defines.iter().filter(|(_, value)| value == "true" || value == "false") {
            output::warning(&format!("`-D {name}={value}` gives a string; Python's booleans are True and False"));
        }
    }

    pub fn overrides(&self) -> Overrides {
        Overrides { defines: self.defines.iter().cloned().collect(), include: self.include.clone() }
    }
}

pub fn warn_of_missing_root(folder: &Path) {
    if !folder.is_dir() {
        output::warning(&format!("the import root {} is not a folder", folder.display()));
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

/// A bare name is 1, as it is for the preprocessor.
fn define(text: &str) -> Result<(String, String), String> {
    let is_name = !text.is_empty() && text.chars().all(is_word_part);
    if is_name { Ok((text.to_owned(), "1".to_owned())) } else { named(text) }
}

fn named(text: &str) -> Result<(String, String), String> {
    let (name, value) =
        text.split_once('=').filter(|(name, _)| !name.trim().is_empty()).ok_or("expected a name, `=` and a value")?;
    Ok((name.trim().to_owned(), value.to_owned()))
}
