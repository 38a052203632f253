use haloscope_analysis::loops::{Cause, Trace};
use haloscope_analysis::{AccessKind, rules};
use haloscope_fortran::ScopeRef;
use haloscope_ir::rules::NOT_ANALYZED;
use haloscope_ir::{Intent, Role, VarId};
use indexmap::IndexMap;

use crate::report::{ScalarReport, Step};
use crate::{Analysis, FieldReport, KernelReport};

/// The widest that can occur, where some of the routine's text was not read.
pub(super) fn access(trace: &Trace<'_>, var: VarId) -> AccessKind {
    match trace.kernel[var].declared.intent {
        _ if !trace.kernel.has_unread_source() => trace.access(var),
        Some((Intent::In, _)) => AccessKind::Read,
        Some((Intent::Out, _)) => AccessKind::Write,
        _ => AccessKind::ReadWrite,
    }
}

pub(super) fn is_unreferenced(trace: &Trace<'_>, var: VarId) -> bool {
    let declared = &trace.kernel[var].declared;
    let lacks_file = trace
        .kernel
        .gaps
        .iter()
        .any(|gap| matches!(gap.kind, haloscope_ir::GapKind::Include | haloscope_ir::GapKind::Limit));
    !declared.is_referenced && !declared.has_hidden_uses && !lacks_file
}

impl Analysis {
    pub(crate) fn routine_report(&self, routine: ScopeRef<'_>) -> KernelReport {
        let trace = self.trace(routine.id());
        let (kernel, mut fields, mut parameters) = (trace.kernel, IndexMap::new(), IndexMap::new());
        for var in kernel.parameters().filter(|&var| kernel[var].name != "*") {
            if kernel[var].role == Role::Field {
                fields.insert(kernel[var].name.to_string(), self.array_report(routine, &trace, var));
            } else {
                parameters.insert(
                    kernel[var].name.to_string(),
                    ScalarReport {
                        access: access(&trace, var),
                        dtype: routine.program.lowered(routine.id()).type_names[var.0],
                    },
                );
            }
        }
        let sorted = |is_wanted: &dyn Fn(VarId) -> bool| {
            let mut names: Vec<_> =
                kernel.var_ids().filter(|&var| is_wanted(var)).map(|var| kernel[var].name.to_string()).collect();
            names.sort();
            names.dedup();
            names
        };
        let causes = kernel.gaps.iter().map(|gap| {
            rules::describe_gap(gap, &NOT_ANALYZED)
                .map_or("it has errors, which `haloscope check` lists".to_owned(), |hint| hint.message)
        });
        let mut unresolved: Vec<_> = causes.collect();
        unresolved.extend(
            kernel
                .parameters()
                .filter(|&var| kernel.is_complete() && trace.is_uncertain(var))
                .map(|var| format!("`{}` is passed on to a routine that cannot be followed", kernel[var].name)),
        );
        unresolved.dedup();
        let place = self.place(routine.unit.inclusions(kernel.name_span).last().unwrap_or(kernel.name_span));
        KernelReport {
            name: kernel.name.to_string(),
            path: place.path,
            line: place.line,
            language: "fortran",
            complete: unresolved.is_empty(),
            fields,
            parameters,
            unreferenced: sorted(&|var| kernel[var].is_parameter() && is_unreferenced(&trace, var)),
            min_k_size: None,
            temporaries: Some(sorted(&|var| {
                kernel[var].role == Role::Temporary && !kernel[var].declared.shape.is_empty()
            })),
            unresolved,
        }
    }

    pub(super) fn array_report(&self, routine: ScopeRef<'_>, trace: &Trace<'_>, var: VarId) -> FieldReport {
        let step = |cause: &Cause| {
            let (place, text) = (self.place(cause.span), self.quote(cause.span));
            let is_write = trace.of(var).any(|touch| touch.span == cause.span && touch.changes());
            let name = cause.callee.iter().fold(text, |text, callee| format!("{callee}(… {text} …)"));
            Step { name, offset: cause.offset, is_write, path: place.path, line: place.line }
        };
        let why = |reach: &haloscope_analysis::loops::Reach| match (
            reach.irregular.as_ref().or(reach.from_parameters.first().map(|(_, ends)| &ends[0])),
            &reach.from_counter,
        ) {
            (Some(cause), _) => [vec![step(cause)], Vec::new()],
            (None, Some([low, high])) => [(low, low.offset < 0), (high, high.offset > 0)]
                .map(|(cause, counts)| Vec::from_iter(counts.then(|| step(cause)))),
            (None, None) => Default::default(),
        };
        let (own, reaches) = (&trace.kernel[var], &trace.reaches[var.0]);
        let scopes = routine.ancestors().chain(routine.children()).chain([routine.signature()]);
        let symbol =
            scopes.filter_map(|scope| scope.get().symbols.get(&own.name)).find(|symbol| symbol.name.span == own.span);
        let declared = symbol
            .and_then(|symbol| symbol.shape.as_ref())
            .map(|shape| shape.iter().map(|dimension| self.quote(dimension.span).to_lowercase()).collect());
        FieldReport {
            access: access(trace, var),
            boundary: reaches
                .iter()
                .map(|reach| reach.boundary().filter(|_| !trace.kernel.has_unread_source()))
                .collect(),
            axes: None,
            reduction: None,
            data_dims: None,
            shape: Some(declared.unwrap_or(vec![":".to_owned(); reaches.len()])),
            dtype: routine.program.lowered(routine.id()).type_names[var.0],
            why: reaches.iter().map(why).collect(),
            footprint: None,
        }
    }
}
