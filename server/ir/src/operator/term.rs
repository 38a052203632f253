//! Symbolic expressions. They share their parts, and know their own size.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use crate::allowance::checkpoint;

use super::{Axis, Dimension, DimensionKind, Function, Symbol};
use crate::{BinaryOp, Name, Span};

#[derive(Clone, Debug)]
pub struct Term(Arc<Node>);

#[derive(Debug)]
struct Node {
    kind: Kind,
    /// Equal terms have equal digests.
    digest: u64,
    size: u32,
    depth: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Integer(i64),
    Real(f64),
    Symbol(Arc<Symbol>),
    Dimension(Arc<Dimension>),
    Access(Access),
    Sum(Vec<Term>),
    /// A number comes first.
    Product(Vec<Term>),
    Power([Term; 2]),
    /// A mathematical function, by SymPy's name.
    Call(Name, Vec<Term>),
    /// A comparison, `And` or `Or`.
    Relation(BinaryOp, [Term; 2]),
    Derivative(Box<Derivative>),
    /// What a derivative expands to: each term times its weight, summed.
    Weighted(Vec<f64>, Vec<Term>),
    Unknown(Unknown),
}

#[derive(Clone, Debug)]
pub struct Access {
    pub function: Arc<Function>,
    /// One for each axis.
    pub indices: Vec<Index>,
    /// It is written with brackets, so staggering does not move it.
    pub is_explicit: bool,
    pub span: Span,
}

/// The sum of its parts, in cells from the function's own points.
#[derive(Clone, Debug, PartialEq)]
pub struct Index {
    pub dimension: Option<Arc<Dimension>>,
    pub offset: f64,
    pub rest: Option<Term>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Derivative {
    pub of: Term,
    /// Each with the order of the derivative, and that of its accuracy if it is known.
    pub along: Vec<(Arc<Dimension>, i64, Option<i64>)>,
    /// -1 for left, 0 for centred and 1 for right.
    pub side: Option<i64>,
    pub is_transposed: bool,
    /// Where it is taken, in cells from the grid's points.
    pub at: Vec<(Arc<Dimension>, f64)>,
    pub weights: Option<Vec<Term>>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Unknown {
    pub doubt: Doubt,
    pub span: Span,
    /// Completes "the operator is incomplete: …".
    pub reason: Name,
    /// What it is made from. It may read these anywhere.
    pub parts: Vec<Term>,
}

/// What a value that is not known can be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Doubt {
    Number,
    /// It comes from outside, so it may hold functions, but none of those that are known.
    Foreign,
    Anything,
}

/// The same element, wherever it is written.
impl PartialEq for Access {
    fn eq(&self, other: &Access) -> bool {
        (&self.function, &self.indices, self.is_explicit) == (&other.function, &other.indices, other.is_explicit)
    }
}

impl PartialEq for Term {
    fn eq(&self, other: &Term) -> bool {
        // Two values that are not known need not be equal, even if they come from one place.
        Arc::ptr_eq(&self.0, &other.0)
            || self.digest() == other.digest()
                && !matches!(self.kind(), Kind::Unknown(_))
                && self.kind() == other.kind()
    }
}

impl Eq for Term {}

impl Hash for Term {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.digest().hash(state);
    }
}

impl From<Kind> for Term {
    fn from(kind: Kind) -> Term {
        checkpoint();
        let mut hasher = DefaultHasher::new();
        std::mem::discriminant(&kind).hash(&mut hasher);
        match &kind {
            Kind::Integer(value) => value.hash(&mut hasher),
            Kind::Real(value) => (value + 0.0).to_bits().hash(&mut hasher),
            Kind::Symbol(symbol) => symbol.name.hash(&mut hasher),
            Kind::Dimension(dimension) => dimension.name.hash(&mut hasher),
            Kind::Call(name, _) => name.hash(&mut hasher),
            Kind::Unknown(unknown) => unknown.span.hash(&mut hasher),
            Kind::Access(access) => {
                access.function.name.hash(&mut hasher);
                access.indices.iter().for_each(|index| (index.offset + 0.0).to_bits().hash(&mut hasher));
            }
            _ => {}
        }
        let (mut size, mut depth) = (1u32, 0);
        kind.each_part(&mut |part| {
            part.digest().hash(&mut hasher);
            (size, depth) = (size.saturating_add(part.size()), depth.max(part.depth()));
        });
        // Comparing two dimensions compares their conditions.
        if let Kind::Dimension(dimension) = &kind {
            for own in dimension.lineage() {
                let condition = if let DimensionKind::Conditional { condition, .. } = &own.kind {
                    condition.as_ref()
                } else {
                    None
                };
                size = condition
                    .into_iter()
                    .chain([&own.spacing])
                    .fold(size, |size, part| size.saturating_add(part.size() - 1));
            }
        }
        Term(Arc::new(Node { kind, digest: hasher.finish(), size, depth: depth + 1 }))
    }
}

impl Kind {
    fn each_part<'a>(&'a self, visit: &mut impl FnMut(&'a Term)) {
        checkpoint();
        match self {
            Kind::Integer(_) | Kind::Real(_) | Kind::Symbol(_) | Kind::Dimension(_) => {}
            Kind::Access(access) => access.indices.iter().filter_map(|index| index.rest.as_ref()).for_each(visit),
            Kind::Sum(parts)
            | Kind::Product(parts)
            | Kind::Call(_, parts)
            | Kind::Weighted(_, parts)
            | Kind::Unknown(Unknown { parts, .. }) => parts.iter().for_each(visit),
            Kind::Power(parts) | Kind::Relation(_, parts) => parts.iter().for_each(visit),
            Kind::Derivative(own) => [&own.of].into_iter().chain(own.weights.iter().flatten()).for_each(visit),
        }
    }
}

impl Term {
    pub fn kind(&self) -> &Kind {
        &self.0.kind
    }

    fn digest(&self) -> u64 {
        self.0.digest
    }

    /// Its nodes, with a shared one counted each time. That is what a walk costs.
    pub fn size(&self) -> u32 {
        self.0.size
    }

    pub fn depth(&self) -> u32 {
        self.0.depth
    }

    pub fn unknown(doubt: Doubt, span: Span, reason: impl Into<Name>, parts: Vec<Term>) -> Term {
        Kind::Unknown(Unknown { doubt, span, reason: reason.into(), parts }).into()
    }

    pub fn as_access(&self) -> Option<&Access> {
        if let Kind::Access(access) = self.kind() { Some(access) } else { None }
    }

    pub fn as_dimension(&self) -> Option<&Arc<Dimension>> {
        if let Kind::Dimension(dimension) = self.kind() { Some(dimension) } else { None }
    }

    pub fn as_number(&self) -> Option<f64> {
        match *self.kind() {
            Kind::Integer(value) => Some(value as f64),
            Kind::Real(value) => Some(value),
            _ => None,
        }
    }

    pub fn as_integer(&self) -> Option<i64> {
        if let Kind::Integer(value) = *self.kind() { Some(value) } else { None }
    }

    pub fn each_part<'a>(&'a self, visit: &mut impl FnMut(&'a Term)) {
        self.kind().each_part(visit);
    }

    /// Visits itself, and then all that is inside it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Term)) {
        visit(self);
        self.each_part(&mut |part| part.walk(visit));
    }

    pub fn any(&self, test: &impl Fn(&Term) -> bool) -> bool {
        let mut found = test(self);
        self.each_part(&mut |part| found = found || part.any(test));
        found
    }

    /// The same operation on other operands. An access is left as it is.
    pub fn map(&self, change: &mut impl FnMut(&Term) -> Term) -> Term {
        let mut all = |parts: &[Term]| parts.iter().map(&mut *change).collect::<Vec<_>>();
        match self.kind() {
            Kind::Integer(_) | Kind::Real(_) | Kind::Symbol(_) | Kind::Dimension(_) | Kind::Access(_) => self.clone(),
            Kind::Sum(parts) => Term::sum(all(parts)),
            Kind::Product(parts) => Term::product(all(parts)),
            Kind::Call(name, parts) => Kind::Call(name.clone(), all(parts)).into(),
            Kind::Weighted(weights, parts) => Kind::Weighted(weights.clone(), all(parts)).into(),
            Kind::Unknown(own) if own.parts.is_empty() => self.clone(),
            Kind::Unknown(own) => Term::unknown(own.doubt, own.span, own.reason.clone(), all(&own.parts)),
            Kind::Power([base, exponent]) => change(base).power(change(exponent)),
            Kind::Relation(op, sides) => Kind::Relation(*op, sides.each_ref().map(change)).into(),
            Kind::Derivative(own) => Derivative { of: change(&own.of), ..Derivative::clone(own) }.into(),
        }
    }
}

impl Derivative {
    pub fn transposed(&self) -> Term {
        Derivative { is_transposed: !self.is_transposed, ..self.clone() }.into()
    }
}

impl From<Derivative> for Term {
    fn from(derivative: Derivative) -> Term {
        Kind::Derivative(Box::new(derivative)).into()
    }
}

impl From<&Arc<Dimension>> for Term {
    fn from(dimension: &Arc<Dimension>) -> Term {
        Kind::Dimension(dimension.clone()).into()
    }
}

impl From<Symbol> for Term {
    fn from(symbol: Symbol) -> Term {
        Kind::Symbol(Arc::new(symbol)).into()
    }
}

impl Access {
    /// The function at the current point.
    pub fn at_centre(function: Arc<Function>, span: Span) -> Access {
        let index = |axis: &Axis| Index { dimension: Some(axis.dimension.clone()), offset: 0.0, rest: None };
        Access { indices: function.axes().iter().map(index).collect(), function, is_explicit: false, span }
    }
}

impl Index {
    pub fn to_term(&self) -> Term {
        let offset = if self.offset.fract() == 0.0 { (self.offset as i64).into() } else { self.offset.into() };
        Term::sum(self.dimension.iter().map(Term::from).chain([offset]).chain(self.rest.clone()))
    }
}
