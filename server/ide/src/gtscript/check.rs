use haloscope_analysis::{Effects, rules};
use haloscope_ir::{Diagnostic, Severity};
use haloscope_python::gtscript::{Stencil, Variant};

use crate::suppression::Suppressions;
use crate::{Analysis, Finding};

impl Analysis {
    pub(crate) fn stencil_findings(&self, suppressions: &mut Suppressions<'_>) -> Vec<Finding> {
        let mut findings = Vec::new();
        for stencil in &self.stencils {
            let found = self.findings_of(stencil).into_iter();
            findings.extend(found.filter(|finding| !suppressions.silence(finding, &stencil.variants[0].kernel)));
        }
        // A finding can be hidden by what is unknown, so only a complete kernel's comments are judged.
        for variants in self.stencils().filter(|variants| variants.iter().all(|variant| variant.kernel.is_complete())) {
            findings.extend(suppressions.unused_in(&variants[0].kernel).map(|unused| Finding::of_file(self, unused)));
        }

        findings
    }

    fn findings_of(&self, stencil: &Stencil) -> Vec<Finding> {
        let mut findings = Vec::new();
        for (index, variant) in stencil.variants.iter().enumerate() {
            let effects = Effects::of(&variant.kernel);
            let mut diagnostics = [variant.diagnostics.clone(), rules::check(&effects)].concat();
            if index == 0 && stencil.survey.is_none() {
                diagnostics.extend(self.unused_names(&effects));
            }
            findings.extend(self.with_fixes(&stencil.function, &variant.kernel, diagnostics));
        }
        if let Some(survey) = &stencil.survey {
            let diagnostics = [survey.diagnostics.clone(), self.unused_names(&Effects::of(&survey.kernel))].concat();
            findings.extend(self.with_fixes(&stencil.function, &survey.kernel, diagnostics));
        }
        findings
    }

    /// A dead temporary in a library's function is not the user's to mend.
    fn unused_names(&self, effects: &Effects<'_>) -> Vec<Diagnostic> {
        let mut diagnostics = rules::check_unused(effects);
        diagnostics.retain(|diagnostic| {
            let file = self.sources.get(diagnostic.span.file);
            file.id == self.file.id || self.workspace.roots.iter().any(|root| file.path.starts_with(root))
        });
        diagnostics
    }

    /// The errors of one variant, any of which keeps it from running. No comment silences these.
    pub fn errors(variant: &Variant) -> Vec<Diagnostic> {
        let mut all = [variant.diagnostics.clone(), rules::check(&Effects::of(&variant.kernel))].concat();
        all.retain(|diagnostic| diagnostic.severity == Severity::Error);
        all
    }
}
