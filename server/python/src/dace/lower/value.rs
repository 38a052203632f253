//! What an expression of a program stands for.

use haloscope_ir::exact::{Access, Expr, ExprKind};
use haloscope_ir::{DType, Span, VarId};

use super::tasklet::Reducer;
use crate::eval::Value;

#[derive(Clone)]
pub(super) enum Val {
    Tensor(Tensor),
    View(View),
    Tuple(Vec<Val>),
    /// What Python itself holds: a type, a function, a module, `None`.
    Static(Value),
    /// Something with no exact form, which may share its memory with these variables.
    Opaque(Vec<VarId>),
}

#[derive(Clone)]
pub(super) struct Extent {
    pub length: Expr,
    /// A length that it never passes, and that the launch settles.
    pub room: Option<Expr>,
}

/// A computed scalar or array. Nothing is stored until it is assigned.
#[derive(Clone)]
pub(super) struct Tensor {
    pub shape: Vec<Extent>,
    /// It names its indices by [`slots`], but none of an axis of length 1.
    pub element: Expr,
    /// It is one of Python's own numbers, which takes the width of the other operand.
    pub is_weak: bool,
}

/// Elements of a variable.
#[derive(Clone)]
pub(super) struct View {
    pub var: VarId,
    pub dtype: DType,
    /// The subscripts of its first element.
    pub origin: Vec<Expr>,
    pub axes: Vec<Axis>,
    pub span: Span,
    /// How a tasklet's writes to it are combined.
    pub reducer: Option<Reducer>,
}

#[derive(Clone)]
pub(super) struct Axis {
    /// `None` for one that the variable lacks.
    pub dimension: Option<usize>,
    pub step: Expr,
    pub extent: Extent,
}

/// Counters that stand for the indices of a tensor. They are numbered from the last, as broadcasting aligns them.
pub(super) fn slots(rank: usize) -> Vec<Expr> {
    (0..rank).rev().map(|from_last| Expr::counter(VarId(usize::MAX - from_last))).collect()
}

pub(super) fn is_slot(var: VarId) -> bool {
    var.0 > usize::MAX / 2
}

impl Val {
    pub fn unknown() -> Val {
        Val::Opaque(Vec::new())
    }

    /// The variables that a write to it would change.
    pub fn aliases(&self) -> Vec<VarId> {
        match self {
            Val::View(view) => vec![view.var],
            Val::Opaque(vars) => vars.clone(),
            Val::Tuple(items) => items.iter().flat_map(Val::aliases).collect(),
            Val::Tensor(_) | Val::Static(_) => Vec::new(),
        }
    }

    pub fn shape(&self) -> Option<Vec<Extent>> {
        match self {
            Val::Tensor(tensor) => Some(tensor.shape.clone()),
            Val::View(view) => Some(view.shape()),
            _ => None,
        }
    }

    pub fn dtype(&self) -> Option<DType> {
        match self {
            Val::Tensor(tensor) => Some(tensor.element.dtype),
            Val::View(view) => Some(view.dtype),
            _ => None,
        }
    }

    pub fn is_none(&self) -> bool {
        matches!(self, Val::Static(Value::None))
    }

    pub fn mentions(&self, var: VarId) -> bool {
        let in_shape = self.shape().is_some_and(|shape| shape.iter().any(|extent| extent.length.mentions(var)));
        in_shape
            || match self {
                Val::Tensor(tensor) => tensor.element.mentions(var),
                Val::View(view) => {
                    view.origin.iter().chain(view.axes.iter().map(|axis| &axis.step)).any(|own| own.mentions(var))
                }
                Val::Tuple(items) => items.iter().any(|item| item.mentions(var)),
                Val::Static(_) | Val::Opaque(_) => false,
            }
    }
}

impl Extent {
    pub fn of(length: Expr) -> Extent {
        Extent { room: length.is_settled().then(|| length.clone()), length }
    }

    pub fn is_one(&self) -> bool {
        self.length.as_integer() == Some(1)
    }
}

impl Tensor {
    pub fn scalar(element: Expr) -> Tensor {
        Tensor { shape: Vec::new(), element, is_weak: false }
    }

    pub fn weak(element: Expr) -> Tensor {
        Tensor { is_weak: true, ..Tensor::scalar(element) }
    }

    /// There may be more indices than it has axes.
    pub fn at(&self, indices: &[Expr]) -> Expr {
        if self.shape.is_empty() {
            return self.element.clone();
        }
        self.element.substitute(&|var| indices.iter().rev().nth(usize::MAX - var.0).filter(|_| is_slot(var)).cloned())
    }

    /// Without its axes of length 1.
    pub fn squeezed(&self) -> Tensor {
        let shape: Vec<_> = self.shape.iter().filter(|extent| !extent.is_one()).cloned().collect();
        let mut kept = slots(shape.len()).into_iter();
        let indices =
            self.shape.iter().map(|extent| if extent.is_one() { None } else { kept.next() }.unwrap_or(0.into()));
        Tensor { element: self.at(&indices.collect::<Vec<_>>()), shape, is_weak: self.is_weak }
    }

    pub fn map(self, change: impl FnOnce(Expr) -> Expr) -> Tensor {
        Tensor { element: change(self.element), ..self }
    }
}

impl Axis {
    pub fn added() -> Axis {
        Axis { dimension: None, step: 1.into(), extent: Extent::of(1.into()) }
    }
}

impl View {
    pub fn whole(var: VarId, dtype: DType, shape: &[Extent], span: Span) -> View {
        let axis =
            |(at, extent): (usize, &Extent)| Axis { dimension: Some(at), step: 1.into(), extent: extent.clone() };
        let (origin, axes) = (vec![0.into(); shape.len()], shape.iter().enumerate().map(axis).collect());
        View { var, dtype, origin, axes, span, reducer: None }
    }

    pub fn shape(&self) -> Vec<Extent> {
        self.axes.iter().map(|axis| axis.extent.clone()).collect()
    }

    /// Whether it is a variable that is no array.
    pub fn is_scalar_variable(&self) -> bool {
        self.origin.is_empty()
    }

    pub fn squeezed(mut self) -> View {
        self.axes.retain(|axis| !axis.extent.is_one());
        self
    }

    pub fn subscripts(&self, indices: &[Expr]) -> Vec<Expr> {
        let mut subscripts = self.origin.clone();
        for (axis, index) in self.axes.iter().zip(indices).filter(|(axis, _)| !axis.extent.is_one()) {
            if let Some(dimension) = axis.dimension {
                subscripts[dimension] = subscripts[dimension].clone() + index.clone() * axis.step.clone();
            }
        }
        subscripts
    }

    pub fn access(&self, indices: &[Expr]) -> Access {
        Access::new(self.var, self.subscripts(indices), self.span)
    }

    pub fn element(&self, indices: &[Expr]) -> Expr {
        let kind = if self.is_scalar_variable() {
            ExprKind::Scalar(self.var)
        } else {
            ExprKind::Element(Box::new(self.access(indices)))
        };
        Expr { dtype: self.dtype, kind }
    }

    pub fn tensor(&self) -> Tensor {
        Tensor { shape: self.shape(), element: self.element(&slots(self.axes.len())), is_weak: false }
    }
}
