//! A kernel's facts, as the widest over all the ways in which it is built.

use haloscope_analysis::{AccessKind, Effects, Extents, Facts, Footprint, VarFacts, footprints};
use haloscope_ir::{DType, Kernel, Role, VarId};
use haloscope_python::gtscript::Stencil;
use indexmap::IndexMap;

use crate::Analysis;
use crate::python::causes;
use crate::report::{FieldReport, KernelReport, ScalarReport, Step};

/// The facts of one variable, and what its builds agree on.
pub(crate) struct Merged {
    pub facts: VarFacts,
    dtype: Option<DType>,
    footprint: Option<Footprint>,
}

impl Merged {
    pub fn of(facts: Facts<'_>, var: VarId, footprint: Option<Footprint>) -> Merged {
        Merged { facts: facts.var(var), dtype: facts.effects.kernel[var].dtype, footprint }
    }

    fn widen(&mut self, other: Merged) {
        self.facts.widen(&other.facts);
        self.dtype = self.dtype.filter(|_| self.dtype == other.dtype);
        self.footprint = self.footprint.take().zip(other.footprint).map(|(mut own, other)| {
            own.reads.extend(other.reads);
            own.writes.extend(other.writes);
            own
        });
    }
}

impl Analysis {
    pub(crate) fn report(&self, stencil: &Stencil) -> KernelReport {
        let (mut merged, mut least_levels, mut unresolved) = (Vec::<Merged>::new(), Vec::new(), Vec::new());
        for variant in &stencil.variants {
            let effects = Effects::of(&variant.kernel);
            let extents = Extents::widest(&effects);
            let facts = Facts { effects: &effects, extents: &extents };
            for (var, footprint) in variant.kernel.parameters().zip(footprints(&effects, &extents)) {
                match (merged.get_mut(var.0), Merged::of(facts, var, footprint)) {
                    (Some(known), own) => known.widen(own),
                    (None, own) => merged.push(own),
                }
            }
            least_levels.push(facts.min_k_size());
            for cause in causes(&variant.kernel) {
                if !unresolved.contains(&cause) {
                    unresolved.push(cause);
                }
            }
        }
        let kernel = &stencil.variants[0].kernel;
        let place = self.place(kernel.name_span);
        let mut report = KernelReport {
            name: kernel.name.to_string(),
            path: place.path,
            line: place.line,
            language: "gtscript",
            complete: unresolved.is_empty(),
            fields: IndexMap::new(),
            parameters: IndexMap::new(),
            unreferenced: Vec::new(),
            min_k_size: least_levels.into_iter().try_fold(0, |most, levels| Some(levels?.max(most))),
            temporaries: None,
            unresolved,
        };
        for (var, merged) in kernel.parameters().zip(merged) {
            let (name, access) = (kernel[var].name.to_string(), merged.facts.access);
            report.unreferenced.extend((access == AccessKind::None).then(|| name.clone()));
            if kernel[var].role == Role::Scalar {
                report.parameters.insert(name, ScalarReport { access, dtype: merged.dtype.map(DType::name) });
            } else {
                report.fields.insert(name, self.field_report(kernel, var, merged));
            }
        }
        report.unreferenced.sort();
        report
    }

    pub(crate) fn field_report(&self, kernel: &Kernel, var: VarId, merged: Merged) -> FieldReport {
        let step = |link: &haloscope_analysis::Link| {
            let place = self.place(link.span);
            Step {
                name: link.name.to_string(),
                offset: link.offset,
                is_write: link.is_write,
                path: place.path,
                line: place.line,
            }
        };
        let reaches = merged.facts.boundary.each_ref().map(Option::as_ref);
        FieldReport {
            access: merged.facts.access,
            boundary: reaches.map(|reach| Some(reach?.points)).into(),
            axes: kernel[var].axes.map(|axes| axes.iter().map(|axis| axis.to_string()).collect()),
            data_dims: kernel[var].data_dims.clone(),
            shape: None,
            reduction: None,
            dtype: merged.dtype.map(DType::name),
            why: reaches
                .map(|reach| [0, 1].map(|side| reach.iter().flat_map(|reach| &reach.why[side]).map(step).collect()))
                .into(),
            footprint: merged.footprint,
        }
    }
}
