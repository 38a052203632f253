//! The configuration's `layouts`, followed from a model to its kernels and from a kernel to its models.

use std::ops::Range;

use haloscope_ir::did_you_mean;
use haloscope_layout::rules::{HALO_EXCEEDS_BLOCK, INVALID_LAYOUT};
use haloscope_source::KernelLink;

use crate::{Analysis, Finding, KernelReport, Related, Severity, relative_to_current_folder};

pub(super) struct Linked {
    pub kernels: Vec<KernelReport>,
    /// Why the others cannot be used.
    pub faults: Vec<String>,
}

/// As `language` compares names.
pub(super) fn is_named(language: &str, own: &str, wanted: &str) -> bool {
    own == wanted || language == "fortran" && own.eq_ignore_ascii_case(wanted)
}

impl Analysis {
    fn linked(&self) -> Option<&Linked> {
        Some(self.model.as_ref()?.linked.get_or_init(|| {
            let mut linked = Linked { kernels: Vec::new(), faults: Vec::new() };
            for link in self.workspace.layouts.get(&self.file.path).into_iter().flatten() {
                match self.follow(link) {
                    Ok(kernels) => linked.kernels.extend(kernels),
                    Err(cause) => linked.faults.push(cause),
                }
            }
            linked
        }))
    }

    pub(super) fn linked_kernels(&self) -> &[KernelReport] {
        self.linked().map_or(&[], |linked| &linked.kernels)
    }

    fn follow(&self, KernelLink { path, name }: &KernelLink) -> Result<Vec<KernelReport>, String> {
        let path = relative_to_current_folder(path);
        let analyze = |wanted| {
            let analysis = self.snapshot.analyze(&self.workspace, &path, wanted);
            analysis.map_err(|error| format!("{} cannot be read: {error}", path.display()))
        };
        let kernels = analyze(Some(name))?.inspect();
        if kernels.is_empty() {
            let all = analyze(None)?;
            let hint = did_you_mean(name, all.kernels().map(|(name, _)| name));
            return Err(format!("{} has no kernel `{name}`{hint}", path.display()));
        }
        Ok(kernels)
    }

    /// A link that leads nowhere would switch the halo's check off unseen.
    pub(super) fn link_findings(&self) -> impl Iterator<Item = Finding> {
        let faults = self.linked().into_iter().flat_map(|linked| &linked.faults);
        faults.filter_map(|cause| Some(self.broken_link(self.model()?.span.range(), "this model to a kernel", cause)))
    }

    fn broken_link(&self, range: Range<usize>, what: &str, cause: &str) -> Finding {
        let diagnostic = INVALID_LAYOUT.at(self.file.span(range), format!("`layouts` links {what}, but {cause}"));
        Finding { severity: Severity::Warning, ..Finding::of_file(self, diagnostic) }
    }

    /// For a file of kernels: where one has outgrown a model, shown on the kernel.
    pub(super) fn outgrown_models(&self) -> Vec<Finding> {
        let (mut findings, mut own_kernels) = (Vec::new(), None);
        for (path, links) in &self.workspace.layouts {
            let names: Vec<_> =
                links.iter().filter(|link| link.path == self.file.path).map(|link| &link.name).collect();
            if names.is_empty() {
                continue;
            }
            let path = relative_to_current_folder(path);
            let model = self.snapshot.analyze_model(&self.workspace, &path, None);
            let kernels = own_kernels.get_or_insert_with(|| self.inspect()).iter();
            for kernel in kernels.filter(|own| names.iter().any(|name| is_named(own.language, &own.name, name))) {
                let range = self.name_range(kernel);
                let cause = match &model {
                    Ok(model) if model.model.is_some() => {
                        findings
                            .extend(model.thin_blocks_for(kernel).map(|found| self.on_kernel(kernel, &range, found)));
                        continue;
                    }
                    Ok(_) => "that is not a skel model".to_owned(),
                    Err(error) => format!("that cannot be read: {error}"),
                };
                findings.push(self.broken_link(range, &format!("`{}` to {}", kernel.name, path.display()), &cause));
            }
        }
        findings
    }

    fn thin_blocks_for(&self, kernel: &KernelReport) -> impl Iterator<Item = Finding> {
        let mut findings = self.halo_findings(kernel);
        findings.retain(|finding| finding.code == HALO_EXCEEDS_BLOCK.name);
        self.drop_silenced(&mut findings);
        findings.into_iter()
    }

    fn on_kernel(&self, kernel: &KernelReport, range: &Range<usize>, mut finding: Finding) -> Finding {
        let in_model = std::mem::replace(&mut finding.place, self.place(self.file.span(range.clone())));
        finding.related.insert(0, Related { place: in_model, message: "the model's variable".to_owned() });
        Finding { kernel: Some(kernel.name.as_str().into()), ..finding }
    }

    /// Its line, where the name is not written there.
    fn name_range(&self, kernel: &KernelReport) -> Range<usize> {
        let mut symbols = self.symbols().into_iter();
        let own = symbols.find(|own| own.name == kernel.name && self.file.line_of(own.name_range.start) == kernel.line);
        own.map(|own| own.name_range)
            .or_else(|| super::halos::code_of_line(&self.file, kernel.line))
            .unwrap_or_default()
    }
}
