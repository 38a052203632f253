//! Finds the file of a module.

use std::path::{Path, PathBuf};

use crate::Project;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Location {
    /// A namespace package has no file.
    pub file: Option<PathBuf>,
    /// Where a package's submodules are.
    pub folder: Option<PathBuf>,
}

impl Project<'_> {
    /// The module with this dotted name under `root`. An empty name is the package at `root`.
    pub(crate) fn module_under(&self, root: &Path, dotted: &str) -> Option<Location> {
        let mut folder = root.to_owned();
        for part in dotted.split('.').filter(|_| !dotted.is_empty()) {
            // A name can come from a `-D`, and must not lead out of the root.
            if part.is_empty() || part.contains(['/', '\\', ':']) {
                return None;
            }
            folder.push(part);
        }
        let (package, plain) = (folder.join("__init__.py"), folder.with_extension("py"));
        if self.sources.is_file(&package) {
            Some(Location { file: Some(package), folder: Some(folder) })
        } else if !dotted.is_empty() && self.sources.is_file(&plain) {
            Some(Location { file: Some(plain), folder: None })
        } else {
            folder.is_dir().then_some(Location { file: None, folder: Some(folder) })
        }
    }

    /// The root under which `importer` finds the module with this dotted name. The nearest definition wins.
    pub(crate) fn root_of(&self, importer: &Path, dotted: &str) -> Option<PathBuf> {
        let workspace = self.workspace;
        let folder = importer.parent().unwrap_or(importer);
        let is_package = |folder: &Path| self.sources.is_file(&folder.join("__init__.py"));
        let packages = folder.ancestors().take_while(|folder| is_package(folder)).count();
        let in_workspace = |folder: &Path| workspace.roots.iter().any(|root| folder.starts_with(root));
        let above = folder.ancestors().enumerate().take_while(|&(up, folder)| up <= packages || in_workspace(folder));
        // In `physics/`, `import physics` means that package, and not a `physics.py` inside it.
        let first = dotted.split('.').next().unwrap_or_default();
        let own_package =
            folder.ancestors().take(packages).enumerate().filter(|(_, package)| package.ends_with(first)).last();
        let above = above.skip(own_package.map_or(0, |(up, _)| up + 1));
        let given = workspace.include.iter().chain(&workspace.roots).chain(&workspace.libraries);
        let mut namespace = None;
        for root in above.map(|(_, folder)| folder).chain(given.map(PathBuf::as_path)) {
            match self.module_under(root, dotted).map(|location| location.file) {
                Some(Some(file)) if file != importer => return Some(root.to_owned()),
                Some(None) => namespace = namespace.or(Some(root)),
                _ => {}
            }
        }
        self.root_in_workspace(importer, dotted, &is_package).or(namespace.map(Path::to_owned))
    }

    /// A workspace can hold roots at any depth, such as `src/` or a checkout of another project.
    fn root_in_workspace(&self, importer: &Path, dotted: &str, is_package: &dyn Fn(&Path) -> bool) -> Option<PathBuf> {
        let relative: PathBuf = dotted.split('.').collect();
        let endings = [relative.join("__init__.py"), relative.with_extension("py")];
        let namesakes = self.modules_named(dotted.rsplit('.').next().unwrap_or_default());
        let roots = namesakes.iter().filter(|file| *file != importer).filter_map(|file| {
            let ending = endings.iter().find(|ending| file.ends_with(ending))?;
            file.ancestors().nth(ending.components().count()).filter(|root| !is_package(root))
        });
        let distance = |root: &&Path| {
            let shared = root.components().zip(importer.components()).take_while(|(a, b)| a == b).count();
            (std::cmp::Reverse(shared), root.components().count())
        };
        roots.min_by_key(distance).map(Path::to_owned)
    }
}
