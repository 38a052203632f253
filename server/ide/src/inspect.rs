//! A kernel's facts, as the widest over all the ways in which it is built.

use haloscope_analysis::{AccessKind, Effects, Extents, Facts, Footprint, VarFacts, footprints, rules};
use haloscope_ir::rules::NOT_ANALYZED;
use haloscope_ir::{Axis, DType, Kernel, Role, VarId};
use haloscope_python::gtscript::Stencil;
use indexmap::IndexMap;
use serde::Serialize;

use crate::Analysis;

/// The answer of `inspect`.
#[derive(Serialize)]
pub struct Inspection {
    pub kernels: Vec<KernelReport>,
}

#[derive(Serialize)]
pub struct KernelReport {
    pub name: String,
    pub path: String,
    pub line: usize,
    pub language: &'static str,
    pub complete: bool,
    pub fields: IndexMap<String, FieldReport>,
    pub parameters: IndexMap<String, ScalarReport>,
    pub unreferenced: Vec<String>,
    pub min_k_size: Option<i64>,
    /// What keeps it from being complete.
    pub unresolved: Vec<String>,
}

#[derive(Serialize)]
pub struct ScalarReport {
    pub access: AccessKind,
    pub dtype: Option<DType>,
}

#[derive(Serialize)]
pub struct FieldReport {
    pub access: AccessKind,
    pub boundary: [Option<[i64; 2]>; 3],
    pub axes: Option<Vec<Axis>>,
    pub data_dims: Option<Vec<u64>>,
    pub dtype: Option<DType>,
    /// For each side of each axis, the accesses that add up to the boundary, from the output to this field.
    pub why: [[Vec<Step>; 2]; 3],
    pub footprint: Option<Footprint>,
}

#[derive(Serialize)]
pub struct Step {
    pub name: String,
    pub offset: i64,
    pub is_write: bool,
    pub path: String,
    pub line: usize,
}

impl ScalarReport {
    pub fn type_text(&self) -> &'static str {
        self.dtype.map_or("?", DType::name)
    }
}

impl FieldReport {
    /// As in `float64[I, J, K][3]`.
    pub fn type_text(&self) -> String {
        let mut text = self.dtype.map_or("?", DType::name).to_owned();
        if let Some(axes) = self.axes.as_ref().filter(|axes| !axes.is_empty()) {
            text += &format!("[{}]", axes.iter().map(|axis| axis.name()).collect::<Vec<_>>().join(", "));
        }
        if let Some(dims) = self.data_dims.as_ref().filter(|dims| !dims.is_empty()) {
            text += &format!("{dims:?}");
        }
        text
    }

    pub fn has_axis(&self, axis: Axis) -> bool {
        self.axes.as_ref().is_none_or(|axes| axes.contains(&axis))
    }

    /// The boundary in I, J and K, each as `below, above`.
    pub fn boundary_texts(&self) -> [String; 3] {
        Axis::ALL.map(|axis| match self.boundary[axis as usize] {
            _ if !self.has_axis(axis) || self.access == AccessKind::None => String::new(),
            Some([below, above]) => format!("{below}, {above}"),
            None => "?".to_owned(),
        })
    }
}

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
    pub fn inspect(&self) -> Vec<KernelReport> {
        self.stencils.iter().map(|stencil| self.report(stencil)).collect()
    }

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
            for gap in variant.kernel.distinct_gaps(|gap| gap.affects_facts) {
                let cause = match (&gap.missing_package, rules::describe_gap(gap, &NOT_ANALYZED)) {
                    (Some(package), _) => format!("`{package}` was not found"),
                    (None, Some(diagnostic)) => diagnostic.message,
                    (None, None) => "it has errors, which `haloscope check` lists".to_owned(),
                };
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
            unresolved,
        };
        for (var, merged) in kernel.parameters().zip(merged) {
            let (name, access) = (kernel[var].name.to_string(), merged.facts.access);
            report.unreferenced.extend((access == AccessKind::None).then(|| name.clone()));
            if kernel[var].role == Role::Scalar {
                report.parameters.insert(name, ScalarReport { access, dtype: merged.dtype });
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
            boundary: reaches.map(|reach| Some(reach?.points)),
            axes: kernel[var].axes.map(|axes| axes.iter().collect()),
            data_dims: kernel[var].data_dims.clone(),
            dtype: merged.dtype,
            why: reaches
                .map(|reach| [0, 1].map(|side| reach.iter().flat_map(|reach| &reach.why[side]).map(step).collect())),
            footprint: merged.footprint,
        }
    }
}
