//! The stencil grid: its axes, and the parts of it that a statement covers.

use std::fmt;

use serde::Serialize;

use crate::{Expr, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub enum Axis {
    I,
    J,
    K,
}

impl Axis {
    pub const ALL: [Axis; 3] = [Axis::I, Axis::J, Axis::K];

    pub fn from_name(name: &str) -> Option<Axis> {
        Axis::ALL.into_iter().find(|axis| axis.name() == name)
    }

    pub fn name(self) -> &'static str {
        ["I", "J", "K"][self as usize]
    }
}

impl fmt::Display for Axis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// Which of I, J and K a field has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Axes(pub [bool; 3]);

impl Axes {
    pub const NONE: Axes = Axes([false; 3]);
    pub const IJ: Axes = Axes([true, true, false]);
    pub const IJK: Axes = Axes([true; 3]);

    pub fn has(self, axis: Axis) -> bool {
        self.0[axis as usize]
    }

    pub fn iter(self) -> impl Iterator<Item = Axis> {
        Axis::ALL.into_iter().filter(move |&axis| self.has(axis))
    }

    pub fn count(self) -> usize {
        self.iter().count()
    }
}

impl fmt::Display for Axes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.iter().map(Axis::name).collect::<Vec<_>>().join(", "))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Anchor {
    /// The domain's first point.
    Start,
    /// One past the domain's last point.
    End,
}

/// A place on an axis. The order is the one that holds on a large domain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Edge {
    pub anchor: Anchor,
    pub offset: i64,
}

impl Edge {
    pub const START: Edge = Edge { anchor: Anchor::Start, offset: 0 };
    pub const END: Edge = Edge { anchor: Anchor::End, offset: 0 };

    /// The index on an axis of `size` points.
    pub fn at(self, size: i64) -> i64 {
        match self.anchor {
            Anchor::Start => self.offset,
            Anchor::End => size + self.offset,
        }
    }
}

#[derive(Clone, Debug)]
pub enum Bound {
    Fixed(Edge),
    /// A level that a scalar or a surface field gives at run time.
    Runtime(Expr),
    Unknown,
}

/// The levels from `start` up to, and not with, `end`.
#[derive(Clone, Debug)]
pub struct Interval {
    pub start: Bound,
    pub end: Bound,
    pub span: Span,
}

impl Interval {
    pub fn fixed(&self) -> Option<[Edge; 2]> {
        match (&self.start, &self.end) {
            (Bound::Fixed(start), Bound::Fixed(end)) => Some([*start, *end]),
            _ => None,
        }
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self.start, Bound::Unknown) || matches!(self.end, Bound::Unknown)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Parallel,
    Forward,
    Backward,
}

/// How well a region's place is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Placement {
    Exact,
    /// It rests on axis offsets that have no value, and that were taken to be those of a whole tile.
    WholeTile,
    Unknown,
}

/// A rectangle of the I–J plane.
#[derive(Clone, Debug)]
pub struct Region {
    /// The start and the exclusive end in I and in J; `None` is unbounded.
    pub edges: [[Option<Edge>; 2]; 2],
    pub placement: Placement,
    /// It stands in the same `with` as its interval, where GT4Py allows offset reads of names written earlier.
    pub in_header: bool,
    pub span: Span,
}
