use std::sync::Arc;

use haloscope_ir::operator::{Dimension, DimensionKind, Part, Role, Symbol, Term};
use haloscope_ir::{DType, Name};

use super::{count, free_symbol};
use crate::devito::script::{Arguments, Interpreter, Object};

/// Each parent adds a level to every walk over a dimension.
const MAX_LINEAGE: usize = 8;

pub(super) fn root(name: &str, kind: DimensionKind, spacing: Term) -> Arc<Dimension> {
    Arc::new(Dimension { name: name.into(), kind, spacing })
}

pub(super) fn plain(name: &str) -> Arc<Dimension> {
    root(name, DimensionKind::Plain, free_symbol(&format!("h_{name}"), Some(DType::Float32)))
}

pub(super) fn part(name: &str, parent: &Arc<Dimension>, part: Part) -> Arc<Dimension> {
    root(name, DimensionKind::Part(parent.clone(), part), parent.spacing.clone())
}

pub(super) fn stepping(name: &str, parent: &Arc<Dimension>) -> Arc<Dimension> {
    root(name, DimensionKind::Stepping(parent.clone()), parent.spacing.clone())
}

pub(super) fn object(dimension: &Arc<Dimension>) -> Object {
    Term::from(dimension).into()
}

/// A subdomain's way to say which part it takes, as in `("middle", 2, 2)`.
pub(super) fn part_of(side: &str, thickness: &[Object]) -> Option<Part> {
    match (side, thickness) {
        ("left", [only]) => Some(Part::Left(count(only))),
        ("right", [only]) => Some(Part::Right(count(only))),
        ("middle", [left, right]) => Some(Part::Middle([count(left), count(right)])),
        _ => None,
    }
}

pub(super) fn attribute(dimension: &Arc<Dimension>, name: &str) -> Option<Object> {
    let bound = |name: Name| {
        let symbol = Symbol { name, dtype: Some(DType::Int32), role: Role::Bound };
        dimension.parent().is_none().then(|| Term::from(symbol).into())
    };
    let [min, max] = dimension.bound_names();
    match name {
        "name" => Some(Object::text(dimension.name.clone())),
        "min_name" => Some(Object::text(min)),
        "max_name" => Some(Object::text(max)),
        "spacing" => Some(dimension.spacing.clone().into()),
        "parent" => dimension.parent().map(object),
        "root" => Some(object(dimension.root())),
        "symbolic_min" => bound(min),
        "symbolic_max" => bound(max),
        "symbolic_size" => bound(dimension.size_name()),
        "is_Time" => Some(Object::bool(dimension.is_time())),
        "is_Space" => Some(Object::bool(dimension.is_space())),
        _ => None,
    }
}

impl Interpreter<'_> {
    /// What the constructor of this name makes, if it is one of a dimension.
    pub(super) fn dimension(&mut self, constructor: &str, arguments: &Arguments) -> Option<Object> {
        let given = arguments.at(0, if constructor == "dimensions" { "names" } else { "name" })?;
        let name = given.value.as_text()?;
        let parent = || {
            let parent = arguments.at(1, "parent")?.value.as_term()?.as_dimension()?.clone();
            (parent.lineage().count() < MAX_LINEAGE).then_some(parent)
        };
        let basic = |kind| {
            let spacing = arguments.at(1, "spacing").map_or(plain(name).spacing.clone(), |own| self.term(&own));
            root(name, kind, spacing)
        };
        Some(object(&match constructor {
            "dimensions" if arguments.at(1, "n").is_none() => {
                return Some(Object::tuple(name.split_whitespace().map(|own| object(&plain(own)))));
            }
            "Dimension" => basic(DimensionKind::Plain),
            "SpaceDimension" => basic(DimensionKind::Space),
            "TimeDimension" => basic(DimensionKind::Time),
            "SteppingDimension" => stepping(name, &parent()?),
            "ConditionalDimension" if arguments.named("indirect").or(arguments.named("relation")).is_none() => {
                let [factor, condition] =
                    [(2, "factor"), (3, "condition")].map(|(at, own)| arguments.at(at, own).map(|own| self.term(&own)));
                let parent = parent()?;
                let spacing = parent.spacing.clone() * factor.clone().unwrap_or(1.into());
                root(name, DimensionKind::Conditional { parent, factor, condition }, spacing)
            }
            _ => {
                let side = constructor.strip_prefix("SubDimension.")?;
                let keywords: &[_] =
                    if side == "middle" { &["thickness_left", "thickness_right"] } else { &["thickness"] };
                let thickness = keywords.iter().zip(2..).map(|(own, at)| Some(arguments.at(at, own)?.value));
                part(name, &parent()?, part_of(side, &thickness.collect::<Option<Vec<_>>>()?)?)
            }
        }))
    }
}
