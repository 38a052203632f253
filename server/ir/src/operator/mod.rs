//! Equations between functions on a grid, as Devito has them.
//!
//! An equation names no loop. It holds at every point of the dimensions that it mentions, and the launch gives their
//! bounds.

mod algebra;
mod launch;
mod term;

use std::sync::Arc;

pub use launch::{Application, Passed, Value};
pub use term::{Access, Derivative, Doubt, Index, Kind, Term, Unknown};

use crate::{BinaryOp, DType, Label, Name, Scalar, Span};

/// It tolerates what is unknown.
#[derive(Debug)]
pub struct Operator {
    pub name: Name,
    pub name_span: Span,
    pub span: Span,
    /// Their derivatives are expanded, and their indices are whole.
    pub equations: Vec<Equation>,
    /// Why there may be more equations than these.
    pub unseen: Option<Label>,
    /// Some symbols may have been replaced, and then need no value.
    pub has_unseen_substitutions: bool,
    pub blocking: Blocking,
    /// `None` where that is left to the environment.
    pub has_threads: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blocking {
    /// `levels` of blocks on each dimension of space but the innermost, and on that too if `has_inner`.
    Usual {
        levels: usize,
        has_inner: bool,
    },
    Unknown,
}

#[derive(Clone, Debug)]
pub struct Equation {
    pub target: Term,
    pub value: Term,
    /// How the value is combined with the one that the target holds.
    pub reduction: Option<BinaryOp>,
    /// What a subdomain puts in place of the grid's dimensions.
    pub region: Vec<Arc<Dimension>>,
    /// The dimensions that it runs over without naming them.
    pub implicit: Vec<Arc<Dimension>>,
    /// Why the points at which it holds are not known.
    pub unknown_region: Option<Label>,
    /// It holds around the points of this function, and not on the whole grid.
    pub sparse: Option<Arc<Function>>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Dimension {
    pub name: Name,
    pub kind: DimensionKind,
    pub spacing: Term,
}

#[derive(Clone, Debug, PartialEq)]
pub enum DimensionKind {
    Space,
    Time,
    Plain,
    /// Its parent, modulo the size of the array that it indexes.
    Stepping(Arc<Dimension>),
    Part(Arc<Dimension>, Part),
    /// The points of its parent that meet the condition and are multiples of the factor. It counts those multiples.
    Conditional {
        parent: Arc<Dimension>,
        factor: Option<Term>,
        condition: Option<Term>,
    },
}

/// Thicknesses are `None` where they are not known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Left(Option<i64>),
    Right(Option<i64>),
    /// All but so many points at each end.
    Middle([Option<i64>; 2]),
}

#[derive(Debug, PartialEq)]
pub struct Grid {
    pub dimensions: Vec<Arc<Dimension>>,
    pub shape: Vec<Option<i64>>,
    pub extent: Vec<Option<f64>>,
    /// Where it is given, and does not follow from the extent.
    pub spacing: Option<Vec<Option<f64>>>,
    pub origin: Vec<Option<f64>>,
    pub dtype: Option<DType>,
    pub time: Arc<Dimension>,
    pub stepping: Arc<Dimension>,
    pub span: Span,
}

#[derive(Debug)]
pub struct Function {
    pub name: Name,
    /// It is false where `name` is only a label for one that is computed.
    pub has_known_name: bool,
    pub dtype: Option<DType>,
    /// `None` where not even their number is known.
    pub axes: Option<Vec<Axis>>,
    pub grid: Option<Arc<Grid>>,
    pub space_order: Option<i64>,
    /// 0 for one that does not depend on time.
    pub time_order: Option<i64>,
    pub staggering: Staggering,
    /// The order of the average that gives its value between two points. `None` for a mean that is not modelled.
    pub interpolation_order: Option<i64>,
    /// A sparse function's coordinates, and how many cells around each point it touches.
    pub points: Option<(Arc<Function>, Option<i64>)>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Staggering {
    Unspecified,
    /// For each axis, in half cells.
    Given(Vec<i8>),
    Unknown,
}

#[derive(Clone, Debug)]
pub struct Axis {
    pub dimension: Arc<Dimension>,
    /// Without the halo.
    pub size: Option<i64>,
    pub halo: Option<[i64; 2]>,
}

/// A scalar that the launch gives a value.
#[derive(Debug, PartialEq)]
pub struct Symbol {
    pub name: Name,
    pub dtype: Option<DType>,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// With its own value, if that is known, and the call that makes it.
    Constant(Option<Scalar>, Span),
    /// A spacing, an origin or any other symbol.
    Free,
    /// The minimum, the maximum or the size of a dimension.
    Bound,
}

impl PartialEq for Function {
    fn eq(&self, other: &Function) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Function {
    pub fn axes(&self) -> &[Axis] {
        self.axes.as_deref().unwrap_or_default()
    }

    /// How far its points lie from the grid's on an axis, in cells.
    pub fn stagger(&self, axis: usize) -> f64 {
        match &self.staggering {
            Staggering::Given(halves) => f64::from(halves[axis]) / 2.0,
            _ => 0.0,
        }
    }
}

impl Axis {
    pub fn is_ring(&self) -> bool {
        matches!(self.dimension.kind, DimensionKind::Stepping(_))
    }
}

impl Dimension {
    pub fn parent(&self) -> Option<&Arc<Dimension>> {
        match &self.kind {
            DimensionKind::Space | DimensionKind::Time | DimensionKind::Plain => None,
            DimensionKind::Stepping(parent)
            | DimensionKind::Part(parent, _)
            | DimensionKind::Conditional { parent, .. } => Some(parent),
        }
    }

    /// Itself, and then each parent in turn.
    pub fn lineage(self: &Arc<Dimension>) -> impl Iterator<Item = &Arc<Dimension>> {
        std::iter::successors(Some(self), |own| own.parent())
    }

    pub fn root(self: &Arc<Dimension>) -> &Arc<Dimension> {
        self.parent().map_or(self, Dimension::root)
    }

    pub fn is_time(self: &Arc<Dimension>) -> bool {
        self.root().kind == DimensionKind::Time
    }

    pub fn is_space(self: &Arc<Dimension>) -> bool {
        self.root().kind == DimensionKind::Space
    }

    /// The names of the launch's minimum and maximum.
    pub fn bound_names(&self) -> [Name; 2] {
        ["m", "M"].map(|end| format!("{}_{end}", self.name).into())
    }

    pub fn size_name(&self) -> Name {
        format!("{}_size", self.name).into()
    }
}

impl Grid {
    /// The distance between two points of an axis that has `size` of them.
    pub fn spacing_at(&self, axis: usize, size: Option<i64>) -> Option<f64> {
        let rounded = |value: f64| Scalar::Float(value).cast(self.dtype.unwrap_or(DType::Float64)).to_f64();
        Some(rounded(match &self.spacing {
            Some(given) => given[axis]?,
            None => rounded(self.extent[axis]?) / (size? as f64 - 1.0),
        }))
    }
}
