use haloscope_ide::{Analysis, Inspection, KernelReport, relative_to_current_folder};

use super::naming::{kernel_names, no_such_kernel};
use crate::args::{Format, InspectArgs};
use crate::{Outcome, output, render, targets};

pub fn inspect(args: &InspectArgs) -> Outcome {
    let targets = targets::collect(&args.paths, &args.shared)?;
    let (files, status) = targets::analyze(&targets, targets::on_disk(), args.kernel.as_deref(), reports)?;
    let inspection = Inspection { kernels: files.into_iter().flatten().collect() };
    if let Some(wanted) = args.kernel.as_ref().filter(|_| inspection.kernels.is_empty()) {
        let (names, _) = targets::analyze(&targets, targets::on_disk(), None, kernel_names)?;
        return Err(no_such_kernel(wanted, &names.concat()));
    }
    match args.format {
        Format::Json => output::json(&inspection)?,
        Format::Text => output::print(&render::inspection(&inspection.kernels))?,
    }
    Ok(status)
}

fn reports(analysis: &Analysis) -> Vec<KernelReport> {
    let reports = analysis.inspect();
    if let Some(cause) = analysis.refusal() {
        output::warning(&format!("skipped {}: {cause}", relative_to_current_folder(&analysis.file.path).display()));
    }
    reports
}
