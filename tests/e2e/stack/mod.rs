//! `haloscope stack`, with gfortran as the judge of its results.

mod command;
mod editor;
mod generated;
mod programs;

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::project::{Done, Project};

pub const MAIN: &str =
    "program main\n use drivers\n real(8) :: f(5, 4, 6)\n f = reshape([(mod(7*i, 11)/4d0, i = 1, size(f))], shape(f))
 call driver(5, 4, 6, f)\n print '(6es22.13)', sum(sum(f, 1)*spread([1, 2, 3, 5], 2, 6), 1)\nend\n";

pub const KERNEL: &str =
    "subroutine k(n, m, p)\n integer, intent(in) :: n, m\n real(8), intent(inout) :: p(n, m)\n real(8) :: z(n, m)
 integer :: r\n !$acc routine seq\n do r = 1, 200\n z = p(n:1:-1, :)\n p = z + 1\n end do\nend subroutine\n";

/// A program in `src`, whose files compile in the order given.
pub struct Program {
    pub project: Project,
    files: Vec<String>,
}

impl Program {
    pub fn of(files: &[(&str, &str)]) -> Program {
        let project = Project::new("");
        files.iter().for_each(|(name, text)| project.write(&format!("src/{name}"), text));
        Program {
            project,
            files: files.iter().map(|(name, _)| name.to_string()).filter(|name| !name.ends_with(".h")).collect(),
        }
    }

    /// `kernels` is a module's content, and `body` the rest of a driver that has its arguments and some counters.
    pub fn with(kernels: &str, body: &str) -> Program {
        let kernels = format!(
            "module kernels\n{}{kernels}end module\n",
            if kernels.contains("\ncontains\n") { "" } else { "contains\n" }
        );
        let driver = format!(
            "module drivers\ncontains\nsubroutine driver(np, nl, nb, f)\n use kernels\n implicit none\n integer, intent(in) :: np, nl, nb
 real(8), intent(inout) :: f(np, nl, nb)\n integer :: i, j, b, t\n{body}\nend subroutine\nend module\n"
        );
        Program::of(&[("kernels.F90", &kernels), ("drivers.F90", &driver), ("main.F90", MAIN)])
    }

    pub fn text(&self, path: &str) -> String {
        String::from_utf8_lossy(&std::fs::read(self.project.path(path)).unwrap()).into_owned()
    }

    pub fn run(&self, folder: &str, flags: &str) -> Done {
        let (folder, build) = (self.project.path(folder), tempfile::tempdir().unwrap());
        let module = Some(folder.join("stack_mod.F90"))
            .filter(|path| path.exists() && !self.files.iter().any(|name| name == "stack_mod.F90"));
        let sources = module.into_iter().chain(self.files.iter().map(|name| folder.join(name)));
        let mut compiler = Command::new("gfortran");
        compiler
            .current_dir(build.path())
            .args(["-fcray-pointer", "-fcheck=bounds"])
            .args(flags.split_whitespace())
            .args(sources);
        let built = Done::of(&mut compiler);
        assert_eq!(built.status, 0, "{flags}: {}\n{}", built.stderr, listing(&folder));
        Done::of(Command::new(build.path().join("a.out")).env("OMP_NUM_THREADS", "3"))
    }

    /// Transforms it into `out`, and holds the result against the original under each set of flags.
    #[track_caller]
    pub fn transform(&self, builds: &[&str]) -> Value {
        let report = self.project.json("stack src --driver driver --out out", 0);
        for flags in builds {
            let (before, after) = (self.run("src", flags), self.run("out", flags));
            assert!(before.status == 0 && !before.stdout.is_empty(), "{}", before.stderr);
            assert_eq!(
                (after.status, &after.stdout),
                (0, &before.stdout),
                "{flags}: {}\n{}",
                after.stderr,
                listing(&self.project.path("out"))
            );
        }
        assert_eq!(self.project.json("stack out --driver driver", 0)["diff"], "");
        report
    }
}

fn listing(folder: &Path) -> String {
    let text =
        |entry: std::io::Result<std::fs::DirEntry>| std::fs::read_to_string(entry.unwrap().path()).unwrap_or_default();
    std::fs::read_dir(folder).unwrap().map(text).collect()
}

/// As in `k.z inner.y`.
pub fn moved(report: &Value) -> String {
    let arrays = |routine: &Value| {
        routine["moved"]
            .as_array()
            .unwrap()
            .iter()
            .map(|name| format!("{}.{}", routine["name"].as_str().unwrap(), name.as_str().unwrap()))
            .collect::<Vec<_>>()
    };
    let mut all: Vec<_> = report["routines"].as_array().unwrap().iter().flat_map(arrays).collect();
    all.sort();
    all.join(" ")
}

pub fn reason(report: &Value, array: &str) -> String {
    let mut kept =
        report["routines"].as_array().unwrap().iter().flat_map(|routine| routine["kept"].as_array().unwrap());
    kept.find(|kept| kept["name"] == array).unwrap_or_else(|| panic!("{array} is not kept: {report}"))["reason"]
        .as_str()
        .unwrap()
        .to_owned()
}
