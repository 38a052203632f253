//! The Devito front end.

mod library;
mod script;
mod symbolic;

use std::sync::Arc;

use haloscope_ir::operator::{Application, Operator};
use haloscope_ir::rules::{NOT_ANALYZED, SYNTAX_ERROR};
use haloscope_ir::{Diagnostic, Name, Span};
use haloscope_source::words::is_word_part;

use crate::{Module, Project};

/// What a file builds and launches, in the order in which it does.
#[derive(Default)]
pub struct Script {
    /// One `Operator(…)` in a loop or in a function can build several.
    pub operators: Vec<Arc<Operator>>,
    /// Every name by which an operator can be asked for.
    pub names: Vec<(Name, Arc<Operator>)>,
    pub launches: Vec<Launch>,
    pub diagnostics: Vec<Diagnostic>,
    is_cut_short: bool,
}

pub struct Launch {
    pub application: Application,
    /// What is called: `op`, or `op.apply`.
    pub callee: Span,
    /// It stands where the script handles its failure.
    pub expects_errors: bool,
}

impl Script {
    fn mark(&self) -> [usize; 4] {
        [self.operators.len(), self.names.len(), self.launches.len(), self.diagnostics.len()]
    }

    /// Forgets what was found since the mark.
    fn rewind(&mut self, [operators, names, launches, diagnostics]: [usize; 4]) {
        self.operators.truncate(operators);
        self.names.truncate(names);
        self.launches.truncate(launches);
        self.diagnostics.truncate(diagnostics);
    }
}

/// A quick test that spares most files a parse. An operator can be launched far from where it is built.
pub fn may_hold_operators(text: &str) -> bool {
    // Other libraries' `apply` takes a function, and Devito's only keywords.
    let is_by_keyword = |rest: &str| {
        rest.trim_start().trim_start_matches(is_word_part).starts_with(['=', '*']) || rest.starts_with(')')
    };
    text.contains("devito") || text.contains("Operator(") || text.split(".apply(").skip(1).any(is_by_keyword)
}

pub fn script(project: Project<'_>, module: &Arc<Module>) -> Script {
    let mut script = script::follow(project, module);
    let (file, text) = (&module.file, &module.file.text);
    let Some(first) = text.find("Operator(").filter(|_| text.contains("devito")) else { return script };
    let limit = module.refusal.as_deref().or(script.is_cut_short.then_some("following it takes too many steps"));
    if let Some(limit) = limit {
        let message = format!("this file is not analyzed in full: {limit}");
        script.diagnostics.push(NOT_ANALYZED.at(file.span(first..first + "Operator".len()), message));
    }
    for damage in &module.damage {
        let (span, message) = (file.span(damage.error.range.clone()), &damage.error.message);
        script.diagnostics.push(match damage.is_limit {
            true => NOT_ANALYZED.at(span, format!("this line is not analyzed: {message}")),
            false => SYNTAX_ERROR.at(span, message),
        });
    }
    script
}
