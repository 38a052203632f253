use std::cell::LazyCell;

use haloscope_analysis::loops::Trace;
use haloscope_analysis::loops::rules::{self, INTENT_MISMATCH, MISSING_INTENT};
use haloscope_analysis::rules::{UNINITIALIZED_READ, UNUSED_PARAMETER, UNUSED_TEMPORARY};
use haloscope_fortran::ScopeRef;
use haloscope_fortran::text::{PhysicalKind, mask};
use haloscope_fortran::unit::FaultKind;
use haloscope_ir::rules::{NOT_ANALYZED, SYNTAX_ERROR};
use haloscope_ir::{Diagnostic, Intent, Span, VarId};
use haloscope_refactor::fortran::stack::automatic_arrays;
use haloscope_refactor::fortran::{DeadLocal, Locals};

use crate::fix::FixKind;
use crate::suppression::{MARKER, Suppressions};
use crate::{Analysis, Finding, Fix};

impl Analysis {
    pub(crate) fn routine_findings(&self, suppressions: &mut Suppressions<'_>) -> Vec<Finding> {
        let Some(context) = &self.program else { return Vec::new() };
        if self.is_template() {
            return vec![Finding::of_file(
                self,
                NOT_ANALYZED
                    .at(self.file.span(0..0), "a fypp template is not analyzed; check the Fortran that it generates"),
            )];
        }
        let mut findings: Vec<_> =
            context.program.scopes(self.file.id).flat_map(|scope| self.faults_outside_routines(scope)).collect();
        findings.retain(|finding| !suppressions.silence_alone(finding));
        for &id in &self.routines {
            let (routine, trace) = (self.scope(id), self.trace(id));
            let own = context.program.lowered(id).diagnostics.iter().cloned();
            let is_read = !trace.kernel.has_unread_source();
            let found = own
                .filter(|diagnostic| is_read || *diagnostic.rule == SYNTAX_ERROR)
                .chain(rules::check(&trace, &|span| self.quote(span)))
                .chain(automatic_arrays(routine));
            let locals = LazyCell::new(|| Locals::of(routine));
            let found = found.map(|diagnostic| Finding {
                fix: fix(routine, &trace, &diagnostic, |span| locals.dead_at(span)),
                ..self.finding(trace.kernel, diagnostic)
            });
            findings.extend(found.filter(|finding| {
                trace.kernel.span.file != self.file.id || !suppressions.silence(finding, trace.kernel)
            }));
        }
        // A finding can be hidden by what is unknown, so only a complete routine's comments are judged.
        for routine in
            self.routines.iter().map(|&id| self.scope(id)).filter(|routine| routine.header.span.file == self.file.id)
        {
            let kernel = |scope: ScopeRef<'_>| &context.program.lowered(scope.id()).kernel;
            if routine
                .children()
                .filter(|child| child.has_body())
                .chain([routine])
                .all(|scope| kernel(scope).is_complete())
                && routine.hidden.is_empty()
            {
                findings.extend(suppressions.unused_in(kernel(routine)).map(|unused| Finding::of_file(self, unused)));
            }
        }
        findings
    }

    /// Those that may silence a finding.
    pub(crate) fn fortran_comments(&self) -> Vec<std::ops::Range<usize>> {
        let form = self.context().program.unit(self.file.id).form;
        let comment = |(at, _): (usize, &str)| {
            let range = self.file.line_range(self.file.line_of(at))?;
            let line = self.file.text[range.clone()].trim_end();
            let parts = form.split(line);
            let start = if parts.kind == PhysicalKind::Comment {
                line.len() - line.trim_start().len()
            } else {
                parts.code.start + mask(&line[parts.code], &mut None).len()
            };
            Some(range.start + start..range.start + line.len())
        };
        self.file.text.match_indices(MARKER).filter_map(comment).collect()
    }

    /// Those of modules, and of the types and interfaces in them.
    fn faults_outside_routines(&self, scope: ScopeRef<'_>) -> Vec<Finding> {
        let is_outside = scope.ancestors().all(|outer| !outer.has_body());
        let faults = scope.faults.iter().filter(|_| is_outside).map(|fault| {
            let span = scope.unit.inclusions(fault.span).last().unwrap_or(fault.span);
            match fault.kind {
                FaultKind::Malformed => SYNTAX_ERROR.at(span, fault.message.as_str()),
                FaultKind::MissingInclude => NOT_ANALYZED.at(
                    span,
                    format!("the include file `{}` was not found, or several are equally near", fault.message),
                ),
                FaultKind::NotUnderstood | FaultKind::Limit => {
                    NOT_ANALYZED.at(span, format!("what this declares is not known: {}", fault.message))
                }
            }
        });
        faults.map(|diagnostic| Finding::of_file(self, diagnostic)).collect()
    }
}

fn fix(
    routine: ScopeRef<'_>,
    trace: &Trace<'_>,
    diagnostic: &Diagnostic,
    dead_at: impl FnOnce(Span) -> Option<DeadLocal>,
) -> Option<Fix> {
    let (name, rule, id) = (diagnostic.subject.clone()?, diagnostic.rule, routine.id());
    if *rule == UNUSED_TEMPORARY {
        let local = dead_at(diagnostic.span)?;
        let assignments = if local.assignments.is_empty() { "" } else { " and its assignments" };
        return Some(Fix {
            title: format!("Delete `{name}`{assignments}"),
            is_safe: true,
            kind: FixKind::RemoveLocal(id, local),
        });
    }
    let parameter = VarId(routine.symbols.get(&name).filter(|_| routine.signature() == routine)?.dummy?);
    if *rule == UNUSED_PARAMETER {
        return Some(Fix {
            title: format!("Remove `{name}` from the routine, its interfaces and its calls"),
            is_safe: false,
            kind: FixKind::RemoveArgument(id, name),
        });
    }
    let intent = match rule {
        _ if *rule == UNINITIALIZED_READ => Intent::InOut,
        _ if *rule == MISSING_INTENT || *rule == INTENT_MISMATCH => trace.inferred_intent(parameter),
        _ => return None,
    };
    Some(Fix {
        title: format!("Declare `{name}` as `intent({})`", intent.name()),
        is_safe: *rule == MISSING_INTENT,
        kind: FixKind::SetIntent(id, name, intent),
    })
}
