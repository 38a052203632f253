//! The folders and the settings that a file is analyzed with.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{env, fs};

use haloscope_ir::Span;
use serde::{Deserialize, Serialize};

use crate::config::{self, Define};
use crate::walk::Index;
use crate::{ConfigError, KernelLink, Policy, Sources, canonical};

/// What flags or an editor's settings add to a workspace's configuration. They win over it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Overrides {
    pub defines: BTreeMap<String, String>,
    pub include: Vec<PathBuf>,
}

/// The Python installation that the user has made active.
#[derive(Clone, Debug, Default)]
pub struct Environment {
    pub python_path: Vec<PathBuf>,
    pub prefix: Option<PathBuf>,
}

impl Environment {
    pub fn of_process() -> Environment {
        let python_path = env::var_os("PYTHONPATH").map_or_else(Vec::new, |paths| env::split_paths(&paths).collect());
        let prefix = ["VIRTUAL_ENV", "CONDA_PREFIX"].into_iter().filter_map(env::var_os).find(|path| !path.is_empty());
        Environment { python_path, prefix: prefix.map(PathBuf::from) }
    }
}

#[derive(Debug, Default)]
pub struct Workspace {
    pub roots: Vec<PathBuf>,
    pub defines: BTreeMap<String, String>,
    /// The roots given with `-I` or in the configuration.
    pub include: Vec<PathBuf>,
    /// The roots of installed packages.
    pub libraries: Vec<PathBuf>,
    pub policy: Policy,
    /// The kernels of each skel model. All paths are canonical.
    pub layouts: BTreeMap<PathBuf, Vec<KernelLink>>,
    /// Those of single kernels, by the kernels' names. They win over the others of the configuration.
    kernel_defines: BTreeMap<String, BTreeMap<String, String>>,
    index: OnceLock<Index>,
    included: OnceLock<Index>,
}

impl Workspace {
    /// The workspace of a file or a folder. It has the editor's `folders` if they hold `path`; otherwise the nearest
    /// configured folder, or `path`'s own.
    pub fn discover(
        path: &Path,
        folders: &[PathBuf],
        overrides: &Overrides,
        environment: &Environment,
    ) -> Result<Workspace, ConfigError> {
        let path = canonical(path);
        let folder = if path.is_dir() { &path } else { path.parent().unwrap_or(&path) };
        let found = config::nearest(folder)?;
        let policy = found.as_ref().map(|(file, config)| Policy::of(file, config)).transpose()?.unwrap_or_default();
        let (root, config) =
            (policy.path.parent().unwrap_or(folder).to_owned(), found.map(|(_, config)| config).unwrap_or_default());
        let spelt = |defines: BTreeMap<String, Define>| -> BTreeMap<_, _> {
            let kept = defines.into_iter().filter(|(name, _)| !overrides.defines.contains_key(name));
            kept.map(|(name, value)| (name, value.into_text())).collect()
        };
        let kernel_defines = config.kernels.into_iter().map(|(kernel, own)| (kernel, spelt(own.defines))).collect();
        let mut defines = spelt(config.defines);
        defines.extend(overrides.defines.clone());
        let configured = config.include.iter().map(|folder| root.join(folder));
        let include = overrides.include.iter().cloned().chain(configured).map(|folder| canonical(&folder)).collect();
        let located = |link: KernelLink| KernelLink { path: canonical(&root.join(&link.path)), ..link };
        let layouts = config.layouts.into_iter();
        let layouts = layouts
            .map(|(model, links)| (canonical(&root.join(model)), links.into_iter().map(located).collect()))
            .collect();
        let mut roots = folders.to_vec();
        if !folders.iter().any(|folder| path.starts_with(folder)) {
            roots.insert(0, root);
        }
        let libraries = library_roots(environment, &roots);
        Ok(Workspace { roots, defines, include, libraries, policy, layouts, kernel_defines, ..Workspace::default() })
    }

    /// Stands in for that of a file whose configuration is broken.
    pub fn unconfigured(file: &Path, folders: &[PathBuf]) -> Workspace {
        let own = file.parent().filter(|_| !folders.iter().any(|folder| file.starts_with(folder)));
        let roots: Vec<_> = own.map(Path::to_owned).into_iter().chain(folders.iter().cloned()).collect();
        Workspace { libraries: library_roots(&Environment::of_process(), &roots), roots, ..Workspace::default() }
    }

    pub fn is_alike(&self, other: &Workspace) -> bool {
        (&self.roots, &self.policy.path, &self.include) == (&other.roots, &other.policy.path, &other.include)
            && self.defines == other.defines
    }

    /// The value that is given for `name` in a kernel.
    pub fn define(&self, kernel: &str, name: &str) -> Option<&String> {
        self.kernel_defines.get(kernel).and_then(|own| own.get(name)).or(self.defines.get(name))
    }

    /// The names under `kernels` in the configuration.
    pub fn configured_kernels(&self) -> impl Iterator<Item = &str> {
        self.kernel_defines.keys().map(String::as_str)
    }

    /// Its key in the configuration.
    pub fn place_of_define(&self, sources: &Sources, kernel: &str, name: &str) -> Option<Span> {
        self.define(kernel, name)?;
        let file = sources.read(&self.policy.path).ok()?;
        Some(file.span(config::key_of_define(&file, kernel, name)?))
    }

    /// The files under the roots, of any kind, as they were when first asked for.
    pub fn files(&self) -> &[PathBuf] {
        &self.index().files
    }

    /// Why there may be more than those. An edit that must reach every caller cannot be made then.
    pub fn unlisted(&self) -> Option<&str> {
        self.index().gap.as_deref()
    }

    /// The files under the `include` folders.
    pub fn included_files(&self) -> &[PathBuf] {
        &self.included.get_or_init(|| Index::of(&self.include, &Policy::default())).files
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| Index::of(&self.roots, &self.policy))
    }
}

fn library_roots(environment: &Environment, roots: &[PathBuf]) -> Vec<PathBuf> {
    let children = |folder: &Path| {
        let mut paths: Vec<_> =
            fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
        paths.sort();
        paths
    };
    let mut found: Vec<_> = environment.python_path.iter().filter(|path| path.is_dir()).map(|p| canonical(p)).collect();
    for prefix in environment.prefix.iter().cloned().chain(roots.iter().map(|root| root.join(".venv"))) {
        let versions = children(&prefix.join("lib")).into_iter().chain([prefix.join("Lib")]);
        for packages in versions.map(|version| version.join("site-packages")).filter(|path| path.is_dir()) {
            found.push(packages.clone());
            // An editable install is a `.pth` file that names the checkout.
            for link in children(&packages) {
                if link.extension().is_some_and(|extension| extension == "pth") && link.is_file() {
                    let text = fs::read_to_string(link).unwrap_or_default();
                    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
                    found.extend(lines.map(|line| packages.join(line)).filter(|path| path.is_dir()));
                }
            }
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tree(files: &[(&str, &str)]) -> (tempfile::TempDir, PathBuf) {
        let folder = tempfile::tempdir().unwrap();
        let root = canonical(folder.path());
        for (name, text) in files {
            fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
            fs::write(root.join(name), text).unwrap();
        }
        (folder, root)
    }

    fn discover(path: &Path) -> Result<Workspace, ConfigError> {
        Workspace::discover(path, &[], &Overrides::default(), &Environment::default())
    }

    #[test]
    fn the_nearest_configuration_makes_the_workspace_and_flags_win() {
        let config = "[tool.haloscope]\ninclude = ['lib']\ndefines = { a = 1, b = true, c = 2.0, d = 'I[0]' }\n";
        let (_guard, root) = tree(&[("pyproject.toml", config), ("m/pyproject.toml", "[broken"), ("m/k.py", "")]);
        let overrides = Overrides { defines: [("a".to_owned(), "5".to_owned())].into(), include: Vec::new() };
        let workspace = Workspace::discover(&root.join("m/k.py"), &[], &overrides, &Environment::default()).unwrap();
        assert_eq!(workspace.include, [root.join("lib")]);
        assert_eq!(workspace.roots, [root]);
        assert_eq!(workspace.defines.values().collect::<Vec<_>>(), ["5", "True", "2.0", "I[0]"]);
    }

    #[test]
    fn with_no_configuration_a_file_has_its_own_folder() {
        let (_guard, root) = tree(&[("m/k.py", ""), ("other.py", ""), ("m/.hidden/x.py", "")]);
        assert_eq!(discover(&root.join("m/k.py")).unwrap().files(), [root.join("m/k.py")]);
    }

    #[test]
    fn a_misspelt_key_is_an_error_with_its_line() {
        let (_guard, root) = tree(&[("haloscope.toml", "\ninclde = []\n")]);
        let message = discover(&root).unwrap_err().to_string();
        assert!(message.contains("line 2") && message.contains("unknown field `inclde`"), "{message}");
    }

    #[test]
    fn a_virtual_environment_brings_its_editable_installs() {
        let packages = ".venv/lib/python3.11/site-packages";
        let (_guard, root) = tree(&[(&format!("{packages}/m.pth"), "import x\n../../../../src\n"), ("src/m.py", "")]);
        let libraries: Vec<_> = discover(&root).unwrap().libraries.iter().map(|path| canonical(path)).collect();
        assert_eq!(libraries, [root.join(packages), root.join("src")]);
    }
}
