use haloscope_ide::{Detail, KernelLink, KernelReport, Severity, Snapshot, canonical};

use super::naming::{kernel_names, no_such_kernel};
use crate::args::{Format, LayoutArgs, Shared};
use crate::output::{Shown, Verbatim};
use crate::targets::{self, Target};
use crate::{Outcome, Status, output, render, writing};

const IN_TEXT: Detail = Detail { blocks: 32, picture: Some(12) };
const IN_JSON: Detail = Detail { blocks: u64::MAX, picture: None };
const IN_SVG: Detail = Detail { blocks: 0, picture: Some(64) };

pub fn layout(args: &LayoutArgs) -> Outcome {
    let (snapshot, path) = (targets::on_disk(), args.file.display());
    let kernels = args.kernels.iter().map(|link| kernels_of(&snapshot, link, &args.shared));
    let kernels: Vec<_> = kernels.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect();
    let workspace = Target::named(&args.file, &args.shared)?.workspace;
    let analysis = snapshot.analyze_model(&workspace, &args.file, Some(kernels).filter(|own| !own.is_empty()));
    let analysis = analysis.map_err(|error| format!("cannot read {path}: {error}"))?;
    let layout_with = |detail| analysis.layout(detail).map_err(|cause| format!("cannot lay out {path}: {cause}"));
    let layout = layout_with(if args.format == Format::Json { IN_JSON } else { IN_TEXT })?;
    if let Some(target) = &args.svg {
        let roots = targets::roots_around(std::slice::from_ref(&args.file), &args.shared)?;
        let target = writing::follow(target, &roots)?;
        let mut inputs = args.kernels.iter().map(|link| &link.path).chain([&args.file]);
        if inputs.any(|input| canonical(input) == target) {
            return Err(format!("{} is an input; give the picture a file of its own", target.display()));
        }
        match layout_with(IN_SVG)?.report {
            Some(report) => writing::write_all(&[(target, render::layout_svg(&report).into_bytes())], &roots)?,
            None => output::warning("no picture was written, as the model cannot be read in full"),
        }
    }
    match (args.format, &layout.report) {
        (Format::Json, _) => output::json(&layout)?,
        (Format::Text, report) => {
            let tables: String = report.iter().map(|report| render::layout(report, &layout.kernels) + "\n").collect();
            let text = tables.shown().into_owned() + &render::with_excerpts(&layout.diagnostics).0;
            output::print(&Verbatim(text.trim_end().to_owned() + "\n"))?;
        }
    }
    let has_error = layout.diagnostics.iter().any(|finding| finding.severity == Severity::Error);
    Ok(if has_error || layout.report.is_none() { Status::Failure } else { Status::Success })
}

fn kernels_of(snapshot: &Snapshot, link: &KernelLink, shared: &Shared) -> Result<Vec<KernelReport>, String> {
    let (workspace, path) = (Target::named(&link.path, shared)?.workspace, link.path.display());
    let analyze = |wanted| {
        snapshot.analyze(&workspace, &link.path, wanted).map_err(|error| format!("cannot read {path}: {error}"))
    };
    let kernels = analyze(Some(&link.name))?.inspect();
    if kernels.is_empty() {
        return Err(format!("in {path}, {}", no_such_kernel(&link.name, &kernel_names(&analyze(None)?))));
    }
    for kernel in &kernels {
        if let Some(cause) = kernel.unresolved.first() {
            output::warning(&format!("the halos of `{}` may be inexact: {cause}", kernel.name));
        }
    }
    Ok(kernels)
}
