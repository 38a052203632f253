//! Subscripts and slices. As in DaCe, a slice is not cut down to its array.

use haloscope_ir::exact::{Expr, Requirement, Stmt, Sum};
use haloscope_ir::launch_rules::INVALID_RANGE;
use haloscope_ir::rules::INVALID_CONSTRUCT;
use haloscope_ir::{BinaryOp, DType, Span, counted};

use super::Lowering;
use super::operators::as_index;
use super::value::{Axis, Extent, Val, View, slots};
use crate::eval::Value;
use crate::syntax::{self, ExprKind, ExprRef};

/// Each slice of a slice makes its subscripts and its extents longer.
const MAX_VIEW_WEIGHT: usize = 2_000;

enum Index {
    Point(Expr),
    /// The start, the end and the step.
    Slice([Option<Expr>; 3]),
    NewAxis,
    Ellipsis,
}

/// The first value, the end and the step, from the arguments of `range` or `arange`.
pub(super) fn range_parts(given: &[Expr]) -> Option<[Expr; 3]> {
    match given {
        [end] => Some([0.into(), end.clone(), 1.into()]),
        [first, end] => Some([first.clone(), end.clone(), 1.into()]),
        _ => given.to_vec().try_into().ok(),
    }
}

/// How many steps lie from `first` to just before `end`. It is not positive if there are none.
pub(super) fn count(first: &Expr, end: &Expr, step: &Expr) -> Expr {
    let ahead = end.clone() - first.clone();
    let forwards = (ahead.clone() + step.clone() - 1).binary(BinaryOp::Divide, step.clone());
    let backwards = (ahead * -1 - step.clone() - 1).binary(BinaryOp::Divide, step.clone() * -1);
    step.clone().binary(BinaryOp::Greater, 0).select(forwards, backwards)
}

/// A subscript that is spelt as a negative one counts from the end. Any other is taken as it is.
fn from_start(value: Expr, length: &Expr) -> Expr {
    let Sum { terms, constant } = Sum::of(value.clone());
    if constant > 0 || terms.iter().any(|&(_, factor)| factor > 0) {
        return value;
    }
    value.clone().binary(BinaryOp::Less, 0).select(value.clone() + length.clone(), value)
}

impl Lowering<'_, '_> {
    pub(super) fn subscript(&mut self, object: Val, index: &ExprRef, span: Span) -> Val {
        let (indices, fancy) = self.indices(index);
        match (object, indices) {
            (Val::Tuple(items), Some(indices)) if let Some(chosen) = pick(&items, &indices) => chosen,
            (Val::Tuple(items), Some(indices))
                if !items.is_empty() && items.iter().all(|item| item.shape().is_some_and(|own| own.is_empty())) =>
            {
                let items: Vec<_> = items.into_iter().filter_map(|item| self.read(item, span)).collect();
                let dtype = items.iter().map(|item| item.element.dtype).max().unwrap_or(DType::Int64);
                let table = self.allocate(dtype, &[Extent::of((items.len() as i64).into())], span);
                items.into_iter().zip(0..).for_each(|(item, at)| self.put(&table, &[at.into()], item.element));
                self.index_view(table, indices)
            }
            (Val::View(view), Some(indices)) => {
                self.index_view(View { span: if view.reducer.is_some() { view.span } else { span }, ..view }, indices)
            }
            (Val::Tensor(tensor), Some(indices)) => {
                let view = self.stored(tensor, span);
                self.index_view(view, indices)
            }
            (Val::Static(Value::Library(_) | Value::DType { .. }), _) => Val::Static(Value::Unknown),
            (object, _) => {
                self.refuse_subscript(fancy, span);
                Val::Opaque(object.aliases())
            }
        }
    }

    fn refuse_subscript(&mut self, is_array: bool, span: Span) {
        let subject = if is_array { "an array as a subscript" } else { "this subscript" };
        self.refuse(span, format!("{subject} cannot be run"));
    }

    /// `None` if one has no exact form. Also says whether one is an array.
    fn indices(&mut self, index: &ExprRef) -> (Option<Vec<Index>>, bool) {
        let (mut all, mut fancy) = (Vec::new(), false);
        for part in index.elements() {
            let span = self.span(&part.range);
            match &part.kind {
                ExprKind::Slice(start, end, step) => {
                    all.push(Some(Index::Slice([start, end, step].map(|own| self.bound(own.as_deref())))))
                }
                ExprKind::Ellipsis => all.push(Some(Index::Ellipsis)),
                _ => match self.expression(part) {
                    Val::Static(own) if own == Value::None || own.is_library("numpy.newaxis") => {
                        all.push(Some(Index::NewAxis))
                    }

                    value
                        if value.shape().is_some_and(|shape| shape.iter().all(Extent::is_one))
                            && value.dtype() != Some(DType::Bool) =>
                    {
                        all.push(Some(Index::Point(self.integer(value, span))));
                    }
                    value => {
                        fancy |= value.shape().is_some();
                        self.refuse_subscript(fancy, span);
                        self.read(value, span);
                        all.push(None);
                    }
                },
            }
        }
        (all.into_iter().collect(), fancy)
    }

    pub(super) fn bound(&mut self, expr: Option<&syntax::Expr>) -> Option<Expr> {
        let value = Some(self.expression(expr?)).filter(|value| !value.is_none())?;
        Some(self.integer(value, self.span(&expr?.range)))
    }

    /// As an int64 that later statements do not change.
    pub(super) fn integer(&mut self, value: Val, span: Span) -> Expr {
        match self.scalar(value, span) {
            Some(value) => self.frozen(as_index(value.element), span),
            None => self.unknown(DType::Int64, span),
        }
    }

    pub(super) fn require_step(&mut self, step: &Expr, span: Span) {
        if step.as_integer() == Some(0) {
            self.report(INVALID_RANGE.at(span, "this has a step of 0"));
        } else if step.as_integer().is_none() {
            let condition = step.clone().binary(BinaryOp::NotEqual, 0);
            self.block.push(Stmt::Require { condition, requirement: Requirement::NonzeroStep, span });
        }
    }

    fn index_view(&mut self, mut view: View, indices: Vec<Index>) -> Val {
        let (rank, span) = (view.axes.len(), view.span);
        let taken = indices.iter().filter(|index| matches!(index, Index::Point(_) | Index::Slice(_))).count();
        if rank == 0 && taken <= 1 {
            // DaCe takes a scalar for an array of one element.
            return Val::View(view);
        } else if taken > rank {
            let var = &self.routine[view.var];
            let message = format!(
                "`{}` has {}, but is given {}",
                var.name,
                counted(rank, "dimension"),
                counted(taken, "subscript")
            );
            // DaCe keeps or drops the axes of length 1 of a view in its own way.
            match self.activations.len() == 1
                && rank == var.dimensions().len()
                && self.is_parameter(view.var)
                && !self.current().is_in_tasklet
            {
                true => self.report(INVALID_CONSTRUCT.at(span, message).about(var.name.clone())),
                false => self.refuse(span, message),
            };
            return Val::Opaque(vec![view.var]);
        }
        let mut rest = std::mem::take(&mut view.axes).into_iter();
        let mut skipped = rank - taken;
        for index in indices {
            let (first, kept, axis) = match index {
                Index::NewAxis => {
                    view.axes.push(Axis::added());
                    continue;
                }
                Index::Ellipsis => {
                    view.axes.extend(rest.by_ref().take(std::mem::take(&mut skipped)));
                    continue;
                }
                Index::Point(point) => {
                    let axis = rest.next().expect("the subscripts were counted");
                    (from_start(point, &axis.extent.length), None, axis)
                }
                Index::Slice(parts) => {
                    let axis = rest.next().expect("the subscripts were counted");
                    let (first, kept) = self.slice(parts, &axis, span);
                    (first, Some(kept), axis)
                }
            };
            if let Some(dimension) = axis.dimension {
                view.origin[dimension] = view.origin[dimension].clone() + first * axis.step;
            }
            view.axes.extend(kept);
        }
        view.axes.extend(rest);
        let parts = view.origin.iter().chain(view.axes.iter().flat_map(|axis| [&axis.step, &axis.extent.length]));
        if parts.map(Expr::weight).any(|weight| weight > MAX_VIEW_WEIGHT) {
            self.exceed(format!("a subscript or an extent of a view has more than {MAX_VIEW_WEIGHT} parts"), span);
            return Val::Opaque(vec![view.var]);
        }
        Val::View(view)
    }

    /// The first index that is taken of `axis`, and what is left of it.
    fn slice(&mut self, [start, end, step]: [Option<Expr>; 3], axis: &Axis, span: Span) -> (Expr, Axis) {
        let (length, step) = (&axis.extent.length, step.unwrap_or(1.into()));
        self.require_step(&step, span);
        let is_forwards = step.clone().binary(BinaryOp::Greater, 0);
        let first =
            start.map_or(is_forwards.clone().select(0.into(), length.clone() - 1), |own| from_start(own, length));
        let end = end.map_or(is_forwards.select(length.clone(), (-1).into()), |own| from_start(own, length));
        let mut extent = Extent::of(count(&first, &end, &step));
        extent.room = extent.room.or_else(|| axis.extent.room.clone());
        (first, Axis { dimension: axis.dimension, step: step * axis.step.clone(), extent })
    }

    /// With its axes in the given order, or else reversed.
    pub(super) fn transposed(&mut self, value: Val, order: Option<Vec<usize>>, span: Span) -> Val {
        let Some(rank) = value.shape().map(|shape| shape.len()) else { return Val::Opaque(value.aliases()) };
        let order = order.unwrap_or_else(|| (0..rank).rev().collect());
        if order.len() != rank || (0..rank).any(|axis| !order.contains(&axis)) {
            self.refuse(span, "these axes are no permutation of the array's");
            return Val::Opaque(value.aliases());
        }
        match value {
            Val::View(view) => {
                Val::View(View { axes: order.iter().map(|&at| view.axes[at].clone()).collect(), ..view })
            }
            Val::Tensor(mut tensor) => {
                let mut indices = slots(rank);
                order.iter().zip(slots(rank)).for_each(|(&at, slot)| indices[at] = slot);
                (tensor.element, tensor.shape) =
                    (tensor.at(&indices), order.iter().map(|&at| tensor.shape[at].clone()).collect());
                Val::Tensor(tensor)
            }
            other => other,
        }
    }
}

/// An item or a slice of a tuple.
fn pick(items: &[Val], indices: &[Index]) -> Option<Val> {
    let position =
        |index: &Expr| usize::try_from(from_start(index.clone(), &(items.len() as i64).into()).as_integer()?).ok();
    match indices {
        [Index::Point(index)] => items.get(position(index)?).cloned(),
        [Index::Slice([start, end, None])] => {
            let range = start.as_ref().map_or(Some(0), position)?..end.as_ref().map_or(Some(items.len()), position)?;
            Some(Val::Tuple(items.get(range)?.to_vec()))
        }
        _ => None,
    }
}
