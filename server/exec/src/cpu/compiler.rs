//! The system's C compiler, and the cache of what it has built.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use libloading::Library;
use sha2::{Digest, Sha256};
use sysinfo::{CpuRefreshKind, System};

/// None of these changes a result. Contraction is off so that a branch on a sum goes as it does in the interpreter.
const FLAGS: [&str; 8] =
    ["-std=c11", "-O3", "-shared", "-fPIC", "-fwrapv", "-fno-math-errno", "-fno-trapping-math", "-ffp-contract=off"];
/// Tried in turn, as not every compiler has OpenMP or can tune for its host.
const OPTIONAL_FLAGS: [&[&str]; 4] =
    [&["-fopenmp", "-march=native"], &["-fopenmp"], &["-fopenmp-simd", "-march=native"], &[]];

pub(crate) struct Compiler {
    program: PathBuf,
    arguments: Vec<String>,
}

pub(crate) fn processor_name() -> String {
    let brand = System::new().ok().and_then(|mut system| {
        system.refresh_cpu_list(CpuRefreshKind::nothing());
        Some(system.cpus().first()?.brand().trim().to_owned())
    });
    brand.filter(|brand| !brand.is_empty()).unwrap_or_else(|| env::consts::ARCH.to_owned())
}

impl Compiler {
    /// The one that `CC` names, or else the first of the usual ones on `PATH`.
    pub fn find() -> Result<Compiler, String> {
        let chosen = env::var("CC").unwrap_or_default();
        if let Ok(program) = which::which(&chosen) {
            return Ok(Compiler { program, arguments: Vec::new() });
        }
        let mut words = chosen.split_whitespace();
        let program = match words.next() {
            Some(name) => which::which(name).map_err(|_| format!("CC names `{name}`, which was not found"))?,
            None => ["cc", "gcc", "clang"]
                .into_iter()
                .find_map(|name| which::which(name).ok())
                .ok_or("there is no C compiler on PATH; install gcc or clang, or set CC")?,
        };
        Ok(Compiler { program, arguments: words.map(str::to_owned).collect() })
    }

    pub fn name(&self) -> String {
        self.program.display().to_string()
    }

    /// The library built from `source`, and whether the cache had it.
    pub(super) fn load(&self, source: &str) -> Result<(Library, bool), String> {
        let folder = cache_folder()?;
        let path = folder.join(self.key(source)).with_extension(env::consts::DLL_EXTENSION);
        // SAFETY: the cache is the user's own, and holds only what was built from our generated C.
        let open = || unsafe { Library::new(&path) };
        if is_intact(&path)
            && let Ok(library) = open()
        {
            return Ok((library, true));
        }
        self.build(source, &folder, &path)?;
        open().map(|library| (library, false)).map_err(|error| format!("cannot load {}: {error}", path.display()))
    }

    fn key(&self, source: &str) -> String {
        let stamp = fs::metadata(&self.program).map(|metadata| (metadata.len(), metadata.modified().ok())).ok();
        // A home folder can be shared by machines whose processors differ.
        let description = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
        let features = description.lines().find(|line| line.starts_with("flags") || line.starts_with("Features"));
        let inputs = (&self.program, &self.arguments, stamp, FLAGS, OPTIONAL_FLAGS, processor_name(), features);
        digest(format!("{inputs:?}\n{source}").as_bytes())
    }

    /// Builds beside the cache and renames, so that no other run ever sees half a library.
    fn build(&self, source: &str, folder: &Path, path: &Path) -> Result<(), String> {
        let unusable = |error| {
            format!("cannot write to the build cache {}: {error}; set HALOSCOPE_CACHE_DIR to move it", folder.display())
        };
        fs::create_dir_all(folder).map_err(unusable)?;
        let scratch = tempfile::tempdir_in(folder).map_err(unusable)?;
        let (input, output) = (scratch.path().join("kernel.c"), scratch.path().join("kernel.out"));
        fs::write(&input, source).map_err(unusable)?;
        let mut complaint = String::new();
        for optional in OPTIONAL_FLAGS {
            let mut command = Command::new(&self.program);
            command.args(&self.arguments).args(FLAGS).args(optional).arg(&input).arg("-o").arg(&output).arg("-lm");
            let done = command
                .stdin(Stdio::null())
                .output()
                .map_err(|error| format!("cannot start {}: {error}", self.name()))?;
            if done.status.success() {
                let built = fs::read(&output).map_err(|error| format!("{} built no library: {error}", self.name()))?;
                fs::write(path.with_extension("sha256"), digest(&built)).map_err(unusable)?;
                return fs::rename(&output, path).map_err(unusable);
            }
            complaint = format!("{}\n{}", done.status, String::from_utf8_lossy(&done.stderr));
        }
        Err(format!(
            "{} cannot build the kernel (`--executor interp` needs no compiler): {}",
            self.name(),
            complaint.trim_end()
        ))
    }
}

/// Loading a library that is cut short can kill the process, so each has its checksum beside it.
fn is_intact(library: &Path) -> bool {
    let recorded = fs::read_to_string(library.with_extension("sha256"));
    fs::read(library).is_ok_and(|bytes| recorded.is_ok_and(|recorded| recorded == digest(&bytes)))
}

fn digest(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

fn cache_folder() -> Result<PathBuf, String> {
    let chosen = env::var_os("HALOSCOPE_CACHE_DIR").filter(|folder| !folder.is_empty()).map(PathBuf::from);
    let folder = chosen.or_else(|| Some(dirs::cache_dir()?.join("haloscope")));
    let folder = folder.ok_or("there is no folder for the build cache; set HALOSCOPE_CACHE_DIR")?;
    std::path::absolute(folder).map_err(|error| error.to_string())
}
