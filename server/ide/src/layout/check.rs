use haloscope_layout::rules::{self, HALO_EXCEEDS_BLOCK};

use crate::suppression::Suppressions;
use crate::{Analysis, Finding};

impl Analysis {
    pub(crate) fn layout_findings(&self) -> Vec<Finding> {
        let Some(file) = &self.model else { return self.outgrown_models() };
        let diagnostics =
            file.reading.diagnostics.iter().cloned().chain(self.model().into_iter().flat_map(rules::check));
        let mut findings: Vec<_> = diagnostics.map(|diagnostic| Finding::of_file(self, diagnostic)).collect();
        findings.extend(self.link_findings());
        findings.extend(self.linked_kernels().iter().flat_map(|kernel| self.halo_findings(kernel)));
        let suppressions = self.drop_silenced(&mut findings);
        // What was not read, or a kernel that only a flag names, can hide a finding.
        if file.reading.whole_model().is_some() {
            let is_judged = |rule: &str| rule != HALO_EXCEEDS_BLOCK.name || !self.linked_kernels().is_empty();
            findings
                .extend(suppressions.unused(|rule, _| is_judged(rule)).map(|unused| Finding::of_file(self, unused)));
        }
        findings
    }

    /// A comment on the first lines of a variable, up to its name, holds for all of it.
    pub(super) fn drop_silenced(&self, findings: &mut Vec<Finding>) -> Suppressions<'_> {
        let reading = self.model.as_ref().map(|file| &file.reading);
        let mut suppressions = Suppressions::of(&self.file, reading.into_iter().flat_map(|own| own.comments.clone()));
        let variables = reading.map_or(&[][..], |reading| &reading.variables);
        findings.retain(|finding| {
            let start = finding.place.range.start;
            let last_begun = variables[..variables.partition_point(|[_, all]| all.range().start <= start)].last();
            let head = last_begun.filter(|[_, all]| all.range().contains(&start)).map(|[head, _]| head.range());
            let head = head.unwrap_or(start..start);
            !suppressions.silence_from(finding, self.file.line_of(head.start)..=self.file.line_of(head.end))
        });
        suppressions
    }
}
