//! What the kernels that are Python functions have in common.

use std::cell::LazyCell;
use std::ops::Range;
use std::sync::Arc;

use haloscope_analysis::rules;
use haloscope_grammars::Language;
use haloscope_ir::rules::NOT_ANALYZED;
use haloscope_ir::{Diagnostic, Kernel, Span};
use haloscope_python::syntax::{self, Expr, Function};
use haloscope_python::{Module, gtscript};
use haloscope_refactor::names_spelt_in;

use crate::fix::FixKind;
use crate::{Analysis, Finding, Fix, Highlight};

impl Analysis {
    /// The parse of a Python file, also of one that holds no kernel.
    pub(crate) fn python_module(&self) -> Option<Arc<Module>> {
        let is_python = Language::of_path(&self.path) == Some(Language::Python);
        self.module.clone().or_else(|| is_python.then(|| self.modules.module(&self.file)))
    }

    /// The `def` of the function that is called at `offset`, in a kernel or in a function that one of them calls.
    pub(crate) fn function_definitions(&self, offset: usize) -> Vec<Span> {
        let variants = self.stencils.iter().flat_map(|stencil| stencil.variants.iter().chain(&stencil.survey));
        let is_on_callee = |span: Span| {
            let length = || self.file.text[span.range()].find('(').unwrap_or(0);
            span.file == self.file.id && (span.range().start..=span.range().start + length()).contains(&offset)
        };
        let kernels = variants.map(|variant| &variant.kernel).chain(self.dace_programs.iter().map(|own| &own.kernel));
        let calls = kernels.flat_map(|kernel| kernel.calls.iter()).filter(|call| is_on_callee(call.span));
        let in_helper = self.python_module().and_then(|module| gtscript::callee_at(self.project(), &module, offset));
        calls.filter_map(|call| call.definition).chain(in_helper).collect()
    }

    /// With the fixes of the unused parameters of the Python function that the kernel is.
    pub(crate) fn with_fixes(
        &self,
        function: &Arc<Function>,
        kernel: &Kernel,
        diagnostics: Vec<Diagnostic>,
    ) -> Vec<Finding> {
        let spelt = LazyCell::new(|| names_spelt_in(function));
        let finding = |diagnostic: Diagnostic| {
            let unused = diagnostic.subject.as_ref().filter(|_| *diagnostic.rule == rules::UNUSED_PARAMETER);
            let fix = unused.filter(|name| !spelt.contains(name)).map(|name| {
                let kind = FixKind::RemoveParameter(function.clone(), name.clone());
                Fix { title: format!("Remove `{name}` from the signature and its calls"), is_safe: false, kind }
            });
            Finding { fix, ..self.finding(kernel, diagnostic) }
        };
        diagnostics.into_iter().map(finding).collect()
    }
}

/// What keeps a kernel from being complete.
pub(crate) fn causes(kernel: &Kernel) -> impl Iterator<Item = String> {
    kernel.distinct_gaps(|gap| gap.affects_facts).map(|gap| {
        match (&gap.missing_package, rules::describe_gap(gap, &NOT_ANALYZED)) {
            (Some(package), _) => format!("`{package}` was not found"),
            (None, Some(diagnostic)) => diagnostic.message,
            (None, None) => "it has errors, which `haloscope check` lists".to_owned(),
        }
    })
}

/// The bare name under the cursor, in the signature or the body.
pub(crate) fn name_at(function: &Function, offset: usize) -> Option<Range<usize>> {
    fn search(expr: &Expr, offset: usize, found: &mut Option<Range<usize>>) {
        if (expr.range.start..=expr.range.end).contains(&offset) {
            if expr.name().is_some() {
                *found = Some(expr.range.clone());
            }
            expr.for_each_child(&mut |child| search(child, offset, found));
        }
    }
    let mut names = function.parameters.iter().map(|parameter| parameter.name_range.clone());
    let mut found = names.find(|range| (range.start..=range.end).contains(&offset));
    syntax::walk(&function.body, &mut |statement| {
        statement.targets().iter().chain(statement.values()).for_each(|expr| search(expr, offset, &mut found));
    });
    found
}

/// By the text alone, so also in branches that no build keeps. There are none if the function does not bind the name.
pub(crate) fn spelt_highlights(text: &str, function: &Function, name: &str) -> Vec<Highlight> {
    // The range of a name takes in the parentheses around it.
    let at = |range: &Range<usize>, is_write| {
        let start = range.start + text[range.clone()].find(name).unwrap_or(0);
        Highlight { start, is_write, end: start + name.len() }
    };
    let declared = function.parameters.iter().filter(|own| own.name == name);
    let mut found: Vec<_> = declared.map(|own| at(&own.name_range, None)).collect();
    syntax::walk(&function.body, &mut |statement| {
        let targets = || statement.targets().iter().flat_map(|target| target.elements());
        for expr in statement.targets().iter().chain(statement.values()) {
            expr.walk(&mut |part| {
                let is_write = || targets().any(|target| target.range.start == part.range.start);
                found.extend(part.name().filter(|own| *own == name).map(|_| at(&part.range, Some(is_write()))));
            });
        }
    });
    if found.iter().any(|own| own.is_write != Some(false)) { found } else { Vec::new() }
}
