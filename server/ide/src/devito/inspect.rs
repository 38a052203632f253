use haloscope_analysis::AccessKind;
use haloscope_analysis::operator::{Reach, Uses};
use haloscope_ir::DType;
use haloscope_ir::operator::{Function, Role};
use indexmap::IndexMap;

use super::OperatorSite;
use crate::report::{ScalarReport, Step};
use crate::{Analysis, FieldReport, KernelReport};

impl Analysis {
    /// The widest over its variants.
    pub(crate) fn operator_report(&self, site: &OperatorSite) -> KernelReport {
        let (mut fields, mut parameters) = (IndexMap::<String, FieldReport>::new(), IndexMap::new());
        let mut unresolved = Vec::new();
        for uses in site.variants.iter().map(|own| Uses::of(own)) {
            for function in &uses.functions {
                let own = self.function_report(&uses, function);
                match fields.get_mut(function.name.as_str()) {
                    Some(known) => widen(known, own),
                    None => _ = fields.insert(function.name.to_string(), own),
                }
            }
            for symbol in uses.symbols.iter().filter(|own| own.role != Role::Bound) {
                let report = ScalarReport { access: AccessKind::Read, dtype: symbol.dtype.map(DType::name) };
                parameters.insert(symbol.name.to_string(), report);
            }
            let fresh: Vec<_> =
                uses.gaps().into_iter().map(|gap| gap.message).filter(|own| !unresolved.contains(own)).collect();
            unresolved.extend(fresh);
        }
        let place = self.place(site.outline.name_span);
        KernelReport {
            name: site.outline.name.to_string(),
            path: place.path,
            line: place.line,
            language: "devito",
            complete: unresolved.is_empty(),
            fields,
            parameters,
            unreferenced: Vec::new(),
            min_k_size: None,
            temporaries: None,
            unresolved,
        }
    }

    pub(super) fn function_report(&self, uses: &Uses<'_>, function: &Function) -> FieldReport {
        let (reaches, axes) = (uses.reaches(function), function.axes.as_ref());
        let why = |reach: &Reach<'_>| {
            [0, 1].map(|side| {
                Vec::from_iter(reach.sides[side].map(|(points, touch)| {
                    let (place, offset) = (self.place(touch.access.span), if side == 0 { -points } else { points });
                    Step {
                        name: function.name.to_string(),
                        offset,
                        is_write: touch.is_write,
                        path: place.path,
                        line: place.line,
                    }
                }))
            })
        };
        let size = |size: Option<i64>| size.map_or("?".to_owned(), |own| own.to_string());
        FieldReport {
            access: uses.access(function),
            boundary: reaches.iter().map(Reach::boundary).collect(),
            axes: axes.map(|axes| axes.iter().map(|axis| axis.dimension.name.to_string()).collect()),
            data_dims: None,
            shape: Some(axes.map_or(vec!["…".to_owned()], |axes| axes.iter().map(|axis| size(axis.size)).collect())),
            dtype: function.dtype.map(DType::name),
            reduction: None,
            why: reaches.iter().map(why).collect(),
            footprint: None,
        }
    }
}

fn widen(known: &mut FieldReport, other: FieldReport) {
    if known.access != other.access {
        known.access = AccessKind::ReadWrite;
    }
    known.dtype = known.dtype.filter(|_| known.dtype == other.dtype);
    if known.axes != other.axes {
        known.axes = None;
    }
    for (own, _) in
        known.shape.iter_mut().flatten().zip(other.shape.iter().flatten()).filter(|(own, other)| *own != *other)
    {
        *own = "?".to_owned();
    }
    for (axis, (pair, why)) in other.boundary.into_iter().zip(other.why).enumerate().take(known.boundary.len()) {
        let (Some(own), Some(pair)) = (&mut known.boundary[axis], pair) else {
            known.boundary[axis] = None;
            continue;
        };
        for (side, steps) in why.into_iter().enumerate() {
            if pair[side] > own[side] {
                (own[side], known.why[axis][side]) = (pair[side], steps);
            }
        }
    }
}
