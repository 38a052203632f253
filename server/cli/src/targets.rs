//! The files that the PATHs of a command stand for, analyzed in parallel.

use std::collections::HashSet;
use std::io::ErrorKind;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use haloscope_ide::{
    Analysis, Host, Language, Listing, Policy, STACK_BYTES, Snapshot, Workspace, canonical, files_under, is_yaml,
    workspace_of,
};
use rayon::prelude::*;

use crate::args::{Shared, warn_of_missing_root};
use crate::progress::Progress;
use crate::{Status, output};

pub struct Target {
    pub path: PathBuf,
    pub workspace: Arc<Workspace>,
    /// It was found in a folder, and not named.
    is_found: bool,
}

impl Target {
    /// A file that need not exist.
    pub fn named(path: &Path, shared: &Shared) -> Result<Target, String> {
        let workspace = workspace_of(path, &[], &shared.overrides()).map_err(|error| error.to_string())?;
        Ok(Target { path: path.to_owned(), workspace: Arc::new(workspace), is_found: false })
    }

    pub fn is_excluded(&self) -> bool {
        self.workspace.policy.excludes(&canonical(&self.path))
    }
}

/// Gives what `work` makes of each file, in a stable order. A file that cannot be used is reported, and costs only
/// itself and the status.
pub fn analyze<T: Send>(
    targets: &[Target],
    snapshot: Snapshot,
    kernel: Option<&str>,
    work: impl Fn(&Analysis) -> T + Sync,
) -> Result<(Vec<T>, Status), String> {
    let progress = Progress::start("Analyzing", Some(targets.len()));
    let pool = rayon::ThreadPoolBuilder::new()
        .stack_size(STACK_BYTES)
        .build()
        .map_err(|error| format!("cannot start threads: {error}"))?;
    let one = |target: &Target| {
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            let analysis = snapshot.analyze(&target.workspace, &target.path, kernel);
            analysis.map(|analysis| (!analysis.is_foreign()).then(|| work(&analysis)))
        }));
        progress.step();
        outcome
    };
    let outcomes: Vec<_> = pool.install(|| targets.par_iter().with_max_len(1).map(one).collect());
    drop(progress);
    // The process ends soon, and freeing a large program piece by piece takes a tenth of the run.
    std::mem::forget(snapshot);
    let (mut results, mut status) = (Vec::new(), Status::Success);
    for (target, outcome) in targets.iter().zip(outcomes) {
        let path = target.path.display();
        let cause = match outcome {
            Ok(Ok(result)) => {
                results.extend(result);
                continue;
            }
            Ok(Err(error))
                if target.is_found && matches!(error.kind(), ErrorKind::FileTooLarge | ErrorKind::InvalidData) =>
            {
                output::warning(&format!("skipped {path}: {error}"));
                continue;
            }
            Ok(Err(error)) => error.to_string(),
            Err(_) => "an internal error stopped its analysis".to_owned(),
        };
        output::error(&output::one_line(&format!("cannot check {path}: {cause}")));
        status = Status::Unusable;
    }
    Ok((results, status))
}

/// The folders of the workspaces in which `paths` were named. A linked file counts where its link is.
pub fn roots_around(paths: &[PathBuf], shared: &Shared) -> Result<Vec<PathBuf>, String> {
    let folders = paths.iter().map(|path| path.parent().filter(|_| !path.is_dir()).unwrap_or(path));
    let mut roots = Vec::new();
    for folder in folders.collect::<HashSet<_>>() {
        roots.extend(Target::named(&Path::new(".").join(folder), shared)?.workspace.roots.iter().cloned());
    }
    Ok(roots)
}

/// The files as they are on disk.
pub fn on_disk() -> Snapshot {
    Host::default().snapshot([])
}

pub fn collect(paths: &[PathBuf], shared: &Shared) -> Result<Vec<Target>, String> {
    let overrides = shared.overrides();
    let (mut targets, mut workspaces, mut seen) = (Vec::new(), Vec::<Arc<Workspace>>::new(), HashSet::new());
    for path in paths {
        let is_folder = path.metadata().map_err(|error| format!("cannot read {}: {error}", path.display()))?.is_dir();
        if !is_folder && path.extension().is_some() && !is_source(path) {
            output::warning(&format!(
                "skipped {}: haloscope reads only Python, Fortran and skel models",
                path.display()
            ));
            continue;
        }
        let own = workspace_of(path, &[], &overrides).map_err(|error| error.to_string())?;
        // Files of one workspace share its list of files.
        let known = workspaces.iter().find(|known| known.is_alike(&own)).cloned();
        if known.is_none() {
            // Those of the flags come first, and have had their warning.
            own.include.iter().skip(overrides.include.len()).for_each(|folder| warn_of_missing_root(folder));
        }
        let workspace = known.unwrap_or_else(|| workspaces.push_mut(Arc::new(own)).clone());
        let files = if is_folder { sources_under(path, &workspace.policy) } else { vec![path.clone()] };
        let fresh = files.into_iter().filter(|file| seen.insert(canonical(file)));
        targets.extend(fresh.map(|path| Target { path, workspace: workspace.clone(), is_found: is_folder }));
    }
    targets.sort_by(|left, right| left.path.cmp(&right.path));
    Ok(targets)
}

/// With the folders that cannot be read, which are then reported like such files.
fn sources_under(folder: &Path, policy: &Policy) -> Vec<PathBuf> {
    // What is named is checked, excluded or not.
    let (is_named, everything) = (policy.excludes_folder(&canonical(folder)), Policy::default());
    let Listing { files, unreadable, .. } = files_under(folder, if is_named { &everything } else { policy });
    let found: Vec<_> = files.iter().filter(|file| is_source(file)).chain(&unreadable).map(|own| tidy(own)).collect();
    if found.is_empty() {
        let folder = folder.display();
        output::warning(&format!("{folder} has no sources, besides any that are hidden, ignored or excluded"));
    }
    found
}

pub fn is_source(path: &Path) -> bool {
    Language::of_path(path).is_some() || is_yaml(path)
}

fn tidy(path: &Path) -> PathBuf {
    path.strip_prefix(".").ok().filter(|rest| !rest.as_os_str().is_empty()).unwrap_or(path).to_owned()
}
