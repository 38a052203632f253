//! `check --fix` and `check --diff`.

use std::path::PathBuf;

use haloscope_ide::{Finding, Fixed, Reach, Snapshot, canonical};
use haloscope_ir::counted;

use crate::args::CheckArgs;
use crate::files::{self, Versions};
use crate::progress::Progress;
use crate::targets::Target;
use crate::{output, writing};

pub struct Fixes {
    fixed: Fixed,
    versions: Vec<Versions>,
    is_piped: bool,
}

impl Fixes {
    /// `piped` is the bytes of standard input, where that is the only target.
    pub fn find(
        args: &CheckArgs,
        targets: &[Target],
        snapshot: &Snapshot,
        piped: Option<&[u8]>,
        is_wanted: impl Fn(&Finding) -> bool,
    ) -> Result<Fixes, String> {
        let files: Vec<_> = targets.iter().map(|target| (target.workspace.clone(), target.path.clone())).collect();
        let reach = if piped.is_some() { Reach::OwnFile } else { Reach::Workspace };
        let is_allowed = |finding: &Finding| finding.fix.as_ref().is_some_and(|fix| fix.is_safe || args.unsafe_fixes);
        let progress = Progress::start("Working out the fixes", None);
        let fixed = snapshot.fix_all(&files, reach, |finding| is_allowed(finding) && is_wanted(finding));
        drop(progress);
        for (Finding { place, code, subject, .. }, reason) in &fixed.refused {
            let name = subject.as_deref().unwrap_or_default();
            output::warning(&format!("{}: the {code} `{name}` is not fixed: {reason}", place.path));
        }
        for (path, limit) in &fixed.unfinished {
            output::warning(&format!("{}: not all fixes were worked out: {limit}", path.display()));
        }
        let versions = match args.stdin_filename.as_deref().zip(piped) {
            None => files::versions(&fixed.change)?,
            Some((path, bytes)) => {
                let edits = fixed.change.files.first().map_or(&[][..], |own| &own.edits);
                vec![(canonical(path), [bytes.to_vec(), files::edited(bytes, edits)])]
            }
        };
        Ok(Fixes { fixed, versions, is_piped: piped.is_some() })
    }

    pub fn patch(&self) -> Vec<u8> {
        output::log(&format!("Would fix {}.\n", counted(self.fixed.count, "finding")));
        if self.fixed.count == 0 { Vec::new() } else { files::patch(&self.versions) }
    }

    /// Writes the files, or prints the text that was piped. Gives the files as they then are.
    pub fn make(self, named: &[PathBuf], roots: &[PathBuf]) -> Result<Snapshot, String> {
        let after: Vec<_> = self.versions.into_iter().map(|(path, [_, after])| (path, after)).collect();
        if self.is_piped {
            output::print_bytes(&after[0].1)?;
        } else {
            writing::write_edits(after, named, roots)?;
        }
        output::log(&format!("Fixed {}.\n", counted(self.fixed.count, "finding")));
        Ok(self.fixed.snapshot)
    }
}
