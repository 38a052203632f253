use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use haloscope_ide::{
    Change, Host, Listing, Policy, SourceFile, StackFailure, StackReport, Transformed, Workspace, canonical,
    files_under, relative_to_current_folder, workspace_of,
};
use serde::Serialize;
use serde_json::json;

use crate::args::{Format, StackArgs};
use crate::progress::Progress;
use crate::{Outcome, Status, files, output, render, targets, writing};

#[derive(Serialize)]
struct Answer<'a> {
    #[serde(flatten)]
    report: &'a StackReport,
    /// Those that change or are new.
    files: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    diff: Option<String>,
}

/// Each file of the program by its canonical path, with its paths below the PATH that it was found in. Links give
/// it several.
type Members = BTreeMap<PathBuf, Vec<PathBuf>>;

pub fn stack(args: &StackArgs) -> Outcome {
    let overrides = args.shared.overrides();
    let (members, mut workspaces) = (members(&args.paths)?, Vec::<Arc<Workspace>>::new());
    for path in &args.paths {
        let own = workspace_of(path, &[], &overrides).map_err(|error| error.to_string())?;
        if !workspaces.iter().any(|known| known.is_alike(&own)) {
            workspaces.push(Arc::new(own));
        }
    }
    let progress = Progress::start("Planning the transformation", None);
    let outcome = Host::default().snapshot([]).stack(workspaces, members.keys().cloned().collect(), &args.driver);
    drop(progress);
    let Transformed { report, change, files } = match outcome {
        Ok(transformed) => transformed,
        Err(StackFailure::Unusable(message)) => return Err(message),
        Err(StackFailure::Refused(finding)) => {
            match args.format {
                Format::Json => output::json(&json!({ "diagnostics": [finding] }))?,
                Format::Text => output::print(&render::with_excerpts(&[*finding]))?,
            }
            return Ok(Status::Failure);
        }
    };
    let versions = files::versions(&change)?;
    let patch = (!args.write && args.out.is_none()).then(|| files::patch(&versions));
    let changed: Vec<_> = versions.into_iter().map(|(path, [_, after])| (path, after)).collect();
    let paths = changed.iter().map(|(path, _)| relative_to_current_folder(path).display().to_string()).collect();
    let roots = targets::roots_around(&args.paths, &args.shared)?;
    match &args.out {
        Some(folder) => writing::write_all(&copies(folder, &members, &files, &change, changed)?, &roots)?,
        None if args.write => {
            let is_outside = |path: &&PathBuf| !args.paths.iter().any(|given| path.starts_with(canonical(given)));
            if let Some(path) = change.files.iter().map(|edit| &edit.file.path).find(is_outside) {
                return Err(format!(
                    "a link leads to {}, which is outside the PATHs; no file was changed",
                    path.display()
                ));
            }
            writing::write_edits(changed, &args.paths, &roots)?
        }
        None => {}
    }
    match (args.format, patch) {
        (Format::Json, patch) => output::json(&Answer {
            report: &report,
            files: paths,
            diff: patch.map(|patch| String::from_utf8_lossy(&patch).into_owned()),
        })?,
        (Format::Text, None) => output::print(&render::stack_report(&report))?,
        (Format::Text, Some(patch)) => {
            output::print_bytes(&patch)?;
            output::log(&render::stack_report(&report));
        }
    }
    Ok(Status::Success)
}

fn members(paths: &[PathBuf]) -> Result<Members, String> {
    let mut members = Members::new();
    for path in paths {
        let is_folder = path.metadata().map_err(|error| format!("cannot read {}: {error}", path.display()))?.is_dir();
        let (root, found) = if is_folder {
            let Listing { files, unreadable, .. } = files_under(path, &Policy::default());
            if let Some(folder) = unreadable.first() {
                return Err(format!("cannot read {}, which may hold callers: permission denied", folder.display()));
            }
            (path.as_path(), files)
        } else {
            (path.parent().unwrap_or(path), vec![path.clone()])
        };
        let mut own = Members::new();
        for file in found {
            own.entry(canonical(&file)).or_default().push(file.strip_prefix(root).unwrap_or(&file).to_owned());
        }
        own.into_iter().for_each(|(file, names)| _ = members.entry(file).or_insert(names));
    }
    Ok(members)
}

/// Every file of the program under `folder`, changed or not.
fn copies(
    folder: &Path,
    members: &Members,
    files: &[Arc<SourceFile>],
    change: &Change,
    changed: Vec<(PathBuf, Vec<u8>)>,
) -> Result<Vec<(PathBuf, Vec<u8>)>, String> {
    let mut contents: BTreeMap<_, _> = changed.into_iter().collect();
    for file in files.iter().filter(|file| change.files.iter().all(|edit| edit.file.id != file.id)) {
        let [bytes, _] = files::before_and_after(file, &[])?;
        contents.insert(file.path.clone(), bytes);
    }
    let mut copies = BTreeMap::new();
    for (path, bytes) in contents {
        let beside = || {
            let (_, names) = members.iter().find(|(other, _)| other.parent() == path.parent())?;
            Some(vec![names[0].with_file_name(path.file_name()?)])
        };
        let names = members.get(&path).cloned().or_else(beside);
        let names = names.ok_or_else(|| format!("{} is outside the PATHs, so it has no place", path.display()))?;
        for target in names.iter().map(|name| folder.join(name)) {
            if copies.insert(target.clone(), bytes.clone()).is_some() {
                return Err(format!(
                    "two files would be written to {}; give a folder that holds both as the PATH",
                    target.display()
                ));
            }
        }
    }
    Ok(copies.into_iter().collect())
}
