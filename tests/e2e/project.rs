//! A scratch folder in which the binary runs.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use npyz::WriterBuilder;
use serde_json::Value;

pub const HEADER: &str = "import numpy as np\nfrom gt4py.cartesian.gtscript import *\nF = Field[float]\n";

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

pub fn haloscope(folder: &Path) -> Command {
    // The tests of a card can be built on one machine and run on another.
    let binary = std::env::var_os("HALOSCOPE_BINARY").unwrap_or(env!("CARGO_BIN_EXE_haloscope").into());
    let mut command = Command::new(binary);
    command.current_dir(folder).env("HALOSCOPE_CACHE_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
    command.env("NO_COLOR", "1").env("OMP_NUM_THREADS", "2").env_remove("PYTHONPATH");
    command
}

pub struct Done {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Done {
    pub fn of(command: &mut Command) -> Done {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Done { status: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    #[track_caller]
    pub fn json(&self, status: i32) -> Value {
        assert_eq!(self.status, status, "{}{}", self.stdout, self.stderr);
        let answer: Value = serde_json::from_str(&self.stdout).unwrap();
        assert_eq!(answer["schema"], 1);
        answer
    }
}

pub struct Project(tempfile::TempDir);

impl Project {
    /// With `source`, after the usual imports, in `k.py`.
    pub fn new(source: &str) -> Project {
        let project = Project(tempfile::Builder::new().prefix("halo é ").tempdir().unwrap());
        project.write("k.py", format!("{HEADER}{source}"));
        project
    }

    /// With the example's `driver` and its kernel in `src`.
    pub fn with_call_tree() -> Project {
        let project = Project::new("");
        for name in ["driver.F90", "mixing.F90"] {
            project.write(&format!("src/{name}"), fs::read(repository().join("examples/physics").join(name)).unwrap());
        }
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    /// Writes a shell script that can be started, and gives its path.
    pub fn script(&self, name: &str, body: &str) -> PathBuf {
        self.write(name, format!("#!/bin/sh\n{body}\n"));
        assert!(Command::new("chmod").arg("+x").arg(self.path(name)).status().unwrap().success());
        self.path(name)
    }

    /// A copy of the binary, which any user may start.
    pub fn install(&self) -> PathBuf {
        let (binary, copy) = (self.command("").get_program().to_owned(), self.path(".haloscope"));
        // A file that this process had open for writing could not be started while its other children are.
        assert!(Command::new("cp").arg(binary).arg(&copy).status().unwrap().success());
        copy
    }

    /// Every regular file, hidden ones too.
    pub fn contents(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let (mut files, mut folders) = (BTreeMap::new(), vec![self.path("")]);
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
                let kind = entry.file_type().unwrap();
                folders.extend(kind.is_dir().then(|| entry.path()));
                files.extend(kind.is_file().then(|| (entry.path(), fs::read(entry.path()).unwrap())));
            }
        }
        files
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = haloscope(self.0.path());
        command.args(arguments.split_whitespace());
        command
    }

    pub fn run(&self, arguments: &str) -> Done {
        Done::of(&mut self.command(arguments))
    }

    #[track_caller]
    pub fn json(&self, arguments: &str, status: i32) -> Value {
        self.run(&format!("{arguments} --format json")).json(status)
    }

    /// Saves `values` in C order.
    pub fn save<T: npyz::AutoSerialize>(&self, name: &str, shape: &[u64], values: impl IntoIterator<Item = T>) {
        let file = fs::File::create(self.path(name)).unwrap();
        let mut writer = npyz::WriteOptions::new().default_dtype().shape(shape).writer(file).begin_nd().unwrap();
        writer.extend(values).unwrap();
        writer.finish().unwrap();
    }

    pub fn load<T: npyz::Deserialize>(&self, name: &str) -> (Vec<u64>, Vec<T>) {
        let file = npyz::NpyFile::new(fs::File::open(self.path(name)).unwrap()).unwrap();
        (file.shape().to_vec(), file.into_vec().unwrap())
    }
}
