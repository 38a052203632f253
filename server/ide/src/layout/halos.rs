//! A kernel's facts as halos of a model's variables. All that is known of a kernel here is what `inspect` reports.

use std::ops::Range;
use std::path::Path;

use haloscope_ir::counted;
use haloscope_ir::rules::NOT_ANALYZED;
use haloscope_layout::rules::{MAX_DIAGNOSTICS, check_halo};
use haloscope_layout::{Halo, Variable};

use super::links::is_named;
use crate::{AccessKind, Analysis, FieldReport, Finding, KernelReport, SourceFile};

/// A field, seen as a variable of a model.
struct Matched<'k> {
    field: &'k FieldReport,
    halo: Halo,
    /// For each dimension of the variable, its index in the field's `boundary`.
    sources: Vec<Option<usize>>,
}

/// `/fields/t` is named like the field `t`.
fn field_of<'k>(kernel: &'k KernelReport, variable: &Variable) -> Option<&'k FieldReport> {
    let last = variable.array().and(variable.name.rsplit('/').next())?;
    kernel.fields.iter().find(|(name, _)| is_named(kernel.language, name, last)).map(|(_, field)| field)
}

/// `None` where the kernel has no such field. The error says why its halo is unknown.
fn matched<'k>(kernel: &'k KernelReport, variable: &Variable) -> Option<Result<Matched<'k>, String>> {
    let (field, ndim) = (field_of(kernel, variable)?, variable.global_dims().len());
    // What is only written needs nothing from the other ranks.
    let is_read = matches!(field.access, AccessKind::Read | AccessKind::ReadWrite);
    let widths = |source: &Option<usize>| match source.filter(|_| is_read) {
        Some(index) => field.boundary.get(index).copied().flatten().map(|pair| pair.map(|own| own.max(0) as u64)),
        None => Some([0, 0]),
    };
    Some(dimensions(kernel, field, ndim).and_then(|sources| {
        let known: Vec<_> = sources.iter().map_while(widths).collect();
        match known.len() {
            count if count < ndim => Err(format!("its reach in dimension {} is not a constant", count + 1)),
            _ => Ok(Matched { field, halo: Halo(known), sources }),
        }
    }))
}

/// The first index of a field goes with the variable's first dimension, and so on. Time and data dimensions have no halo.
fn dimensions(kernel: &KernelReport, field: &FieldReport, ndim: usize) -> Result<Vec<Option<usize>>, String> {
    let axes: Option<Vec<_>> = field.axes.as_ref().map(|axes| axes.iter().map(ToString::to_string).collect());
    let mut sources: Vec<_> = (0..field.boundary.len()).map(Some).collect();
    if kernel.language == "gtscript" {
        let axes = axes.ok_or("the field's type is not known")?;
        sources = axes.iter().map(|axis| "IJK".find(axis.as_str())).collect();
        sources.extend(field.data_dims.iter().flatten().map(|_| None));
    } else if axes.is_some_and(|axes| axes.first().is_some_and(|axis| axis == "t" || axis == "time")) {
        // A model may hold one time level, or all.
        sources[0] = None;
        sources.drain(..usize::from(sources.len() == ndim + 1));
    }
    match sources.len() {
        count if count == ndim => Ok(sources),
        count => Err(format!("the field has {}, and the variable has {ndim}", counted(count, "dimension"))),
    }
}

/// A line without its indent and its end.
pub(super) fn code_of_line(file: &SourceFile, line: usize) -> Option<Range<usize>> {
    let range = file.line_range(line)?;
    let text = file.text[range.clone()].trim_end();
    Some(range.start + text.len() - text.trim_start().len()..range.start + text.len())
}

impl Analysis {
    /// The widest over the linked kernels that have the variable, if it is known in each.
    pub(super) fn halo_of(&self, variable: &Variable) -> Option<Halo> {
        let mut matches = self.linked_kernels().iter().filter_map(|kernel| matched(kernel, variable));
        let mut widest = matches.next()?.ok()?.halo;
        for own in matches {
            widest.widen(&own.ok()?.halo);
        }
        Some(widest)
    }

    pub(super) fn halo_findings(&self, kernel: &KernelReport) -> Vec<Finding> {
        let Some(model) = self.model() else { return Vec::new() };
        let mut findings: Vec<_> =
            model.variables.iter().filter_map(|own| self.halo_finding(kernel, own)).take(MAX_DIAGNOSTICS).collect();
        if self.whole_model().is_some() && model.variables.iter().all(|variable| field_of(kernel, variable).is_none()) {
            let fields: Vec<_> = kernel.fields.keys().map(String::as_str).collect();
            let diagnostic =
                NOT_ANALYZED.at(model.span, format!("no array is named like a field of `{}`", kernel.name));
            let help = (!fields.is_empty()).then(|| format!("its fields are {}", fields.join(", ")));
            findings.push(Finding { help, ..Finding::of_file(self, diagnostic) });
        }
        findings
    }

    fn halo_finding(&self, kernel: &KernelReport, variable: &Variable) -> Option<Finding> {
        let unchecked = |cause: &str| {
            let message = format!("the halo of `{}` in `{}` is not checked: {cause}", variable.name, kernel.name);
            Finding::of_file(self, NOT_ANALYZED.at(variable.head, message).about(variable.name.as_str()))
        };
        let Matched { field, halo, sources } = match matched(kernel, variable)? {
            Ok(matched) => matched,
            Err(cause) => return Some(unchecked(&cause)),
        };
        let (mut diagnostic, axes) = check_halo(variable, &halo, &kernel.name)?;
        // Such a boundary is the widest that can occur, and may never do.
        if kernel.language == "gtscript" && !kernel.complete {
            return Some(unchecked("it may be wider than a block, but the kernel is incomplete"));
        }
        let [below, above] = halo.0[axes[0]];
        let why = sources[axes[0]].and_then(|index| field.why.get(index));
        for step in why.into_iter().flat_map(|sides| &sides[usize::from(above > below)]) {
            let file = self.sources.read(Path::new(&step.path)).ok();
            if let Some(span) = file.and_then(|file| Some(file.span(code_of_line(&file, step.line)?))) {
                diagnostic = diagnostic.related(span, format!("`{}` is used at {:+}", step.name, step.offset));
            }
        }
        Some(Finding::of_file(self, diagnostic))
    }
}
