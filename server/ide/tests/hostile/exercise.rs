//! All that the commands and an editor ask about a file. The fuzz targets share this.

use std::path::Path;
use std::sync::Arc;

use haloscope_ide::{Detail, Host, Workspace};

/// `path` is canonical, and need not exist. Panics if an answer points outside its file.
pub fn ask_everything(path: &Path, text: &str) {
    let (host, workspace) = (Host::default(), Arc::new(Workspace::default()));
    let snapshot = host.snapshot([host.overlay(path, text.to_owned())]);
    let Ok(analysis) = snapshot.analyze(&workspace, path, None) else { return };
    let findings = analysis.findings();
    for finding in &findings {
        for place in finding.related.iter().map(|related| &related.place).chain([&finding.place]) {
            assert!(place.file.text.get(place.range.clone()).is_some(), "`{}` is out of place", finding.message);
        }
    }
    findings.iter().filter_map(|finding| finding.fix.as_ref()).take(2).for_each(|fix| _ = analysis.change_for(fix));
    _ = (analysis.inspect(), analysis.inlay_hints(), analysis.symbols(), analysis.inactive_ranges());
    let quarters = (1..4).map(|quarter| text.floor_char_boundary(text.len() * quarter / 4));
    for offset in quarters.chain(text.find(|c: char| !c.is_ascii())) {
        _ = (analysis.hover(offset), analysis.definitions(offset), analysis.highlights(offset));
        _ = (analysis.completions(offset), analysis.runnable_at(offset..offset));
    }
    _ = analysis.layout(Detail { blocks: 32, picture: Some(12) });
    for routine in analysis.routines().take(3) {
        _ = routine.exact();
        _ = snapshot.stack(vec![workspace.clone()], vec![path.to_owned()], &routine.kernel().name);
    }
}
