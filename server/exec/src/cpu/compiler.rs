//! The system's C compiler.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use libloading::Library;
use sysinfo::{CpuRefreshKind, System};

use crate::cache::{self, Cache};
use crate::engine::Build;

/// None of these changes a result. Contraction is off so that a branch on a sum goes as it does in the interpreter.
const FLAGS: [&str; 8] =
    ["-std=c11", "-O2", "-shared", "-fPIC", "-fwrapv", "-fno-math-errno", "-fno-trapping-math", "-ffp-contract=off"];
/// Tried in turn: for gcc, for clang, and for a compiler that lacks OpenMP or cannot tune for its host.
const OPTIONAL_FLAGS: [&[&str]; 6] = [
    &[
        "-fopenmp",
        "-march=native",
        // These passes would put back the branches that the schedule took out of the vector loops.
        "-fno-tree-sink",
        "-fno-thread-jumps",
        "-fno-tree-pre",
        // A copied line would pass through the stack in small pieces, and halve the speed of a streamed store.
        "-fno-tree-loop-distribute-patterns",
        // A sine and a cosine would be joined into a call that has no vector form.
        "-fno-builtin-cos",
        "-fno-builtin-cosf",
        // These shorten the build of a large kernel.
        "-fira-region=one",
        "--param=vect-epilogues-nomask=0",
    ],
    &["-fopenmp", "-march=native", "-fveclib=libmvec"],
    &["-fopenmp", "-march=native"],
    &["-fopenmp"],
    &["-fopenmp-simd", "-march=native"],
    &[],
];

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
        if let Ok(program) = locate(&chosen) {
            return Ok(Compiler { program, arguments: Vec::new() });
        }
        let mut words = chosen.split_whitespace();
        let program = match words.next() {
            Some(name) => locate(name).map_err(|_| format!("CC names `{name}`, which was not found"))?,
            None => ["cc", "gcc", "clang"]
                .into_iter()
                .find_map(|name| locate(name).ok())
                .ok_or("there is no C compiler on PATH; install gcc or clang, or set CC")?,
        };
        Ok(Compiler { program, arguments: words.map(str::to_owned).collect() })
    }

    pub fn name(&self) -> String {
        self.program.display().to_string()
    }

    pub(super) fn load(&self, source: &str) -> Result<(Library, Build), String> {
        let (cache, key) = (Cache::open()?, self.key(source));
        let cached = cache.get(&key, env::consts::DLL_EXTENSION).and_then(|(path, _)| open(&path).ok());
        let was_cached = cached.is_some();
        let library = cached.map_or_else(|| self.build(source, &cache, &key), Ok)?;
        Ok((library, Build { key, was_cached }))
    }

    fn key(&self, source: &str) -> String {
        let stamp = fs::metadata(&self.program).map(|metadata| (metadata.len(), metadata.modified().ok())).ok();
        // A home folder can be shared by machines whose processors differ.
        let description = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
        let features = description.lines().find(|line| line.starts_with("flags") || line.starts_with("Features"));
        cache::key((&self.program, &self.arguments, stamp, FLAGS, OPTIONAL_FLAGS, processor_name(), features, source))
    }

    fn build(&self, source: &str, cache: &Cache, key: &str) -> Result<Library, String> {
        let scratch = cache.scratch()?;
        let (input, output) = (scratch.path().join("kernel.c"), scratch.path().join("kernel.out"));
        fs::write(&input, source).map_err(|error| cache.unwritable(error))?;
        let mut complaint = String::new();
        for optional in OPTIONAL_FLAGS {
            let mut command = Command::new(&self.program);
            command.args(&self.arguments).args(FLAGS).args(optional).arg(&input).arg("-o").arg(&output).arg("-lm");
            // An empty entry in PATH, CPATH or LIBRARY_PATH means the current folder, which must not be a workspace.
            let done = command.current_dir(scratch.path()).stdin(Stdio::null()).output();
            let done = done.map_err(|error| format!("cannot start {}: {error}", self.name()))?;
            if !done.status.success() {
                complaint = format!("{}\n{}", done.status, String::from_utf8_lossy(&done.stderr));
                continue;
            }
            let built = fs::read(&output).map_err(|error| format!("{} built no library: {error}", self.name()))?;
            // A compiler may link a runtime that the loader does not find.
            match open(&output) {
                Ok(library) => return cache.put(key, env::consts::DLL_EXTENSION, &built).map(|()| library),
                Err(error) => complaint = format!("its library cannot be loaded: {error}"),
            }
        }
        Err(format!(
            "{} cannot build the kernel (`--executor interp` needs no compiler): {}",
            self.name(),
            complaint.trim_end()
        ))
    }
}

/// A relative entry of `PATH`, such as the empty one after a stray colon, would find a workspace's file.
fn locate(name: &str) -> which::Result<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let folders = env::join_paths(env::split_paths(&path).filter(|folder| folder.is_absolute())).ok();
    which::which_in(name, folders.filter(|folders| !folders.is_empty()), env::current_dir().unwrap_or_default())
}

fn open(path: &Path) -> Result<Library, libloading::Error> {
    // SAFETY: the cache is the user's own, and holds only what was built from our generated C.
    unsafe { Library::new(path) }
}
