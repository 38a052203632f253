//! Sums, products, extremes and means over axes.

use haloscope_ir::exact::Expr;
use haloscope_ir::{BinaryOp, DType, Span};

use super::Lowering;
use super::call::Arguments;
use super::elementwise::operator;
use super::library::integers;
use super::operators::{apply, real_type};
use super::tasklet::Reducer;
use super::value::{Axis, Extent, Tensor, Val, View, slots};
use crate::syntax::Operator;

struct Reduction {
    op: BinaryOp,
    dtype: DType,
    axes: Option<Vec<i64>>,
    keeps_axes: bool,
    /// A scalar, or one for each element of the result.
    start: Option<Tensor>,
}

impl Lowering<'_, '_> {
    /// `None` for what is no known reduction, before anything is read.
    pub(super) fn reduction(&mut self, library: &str, name: &str, arguments: &Arguments<'_>) -> Option<Val> {
        use BinaryOp::*;
        // Each with the position of its `out`.
        let (op, out) = match name {
            "reduce" if library == "dace" => return self.dace_reduce(arguments),
            "sum" | "mean" => (Add, 3),
            "prod" => (Multiply, 3),
            "min" | "amin" => (Min, 2),
            "max" | "amax" => (Max, 2),
            "all" => (And, 2),
            "any" => (Or, 2),
            _ => match operator(name.strip_suffix(".reduce")?)? {
                Operator::Shared(op @ (Add | Multiply | Min | Max | And | Or)) => (op, 3),
                _ => return None,
            },
        };
        let (span, value) = (arguments.span, arguments.get(Some(0), "a")?);
        let is_plain = library != "builtins" || arguments.positional.len() == 1 && arguments.keywords.is_empty();
        let found = value
            .dtype()
            .filter(|_| is_plain && arguments.has_only(&["a", "axis", "dtype", "out", "keepdims", "initial"]))?;
        let dtype = Self::dtype_argument(arguments, (out == 3).then_some(2)).ok()?.unwrap_or(match op {
            _ if name == "mean" => real_type(found),
            And | Or => DType::Bool,
            Add | Multiply if found.is_unsigned() => DType::UInt64,
            Add | Multiply => found.max(DType::Int64),
            _ => found,
        });
        // Python's own functions, and the methods of a ufunc, go along the first axis.
        let is_all = arguments.keywords.iter().any(|(own, value)| own == "axis" && value.is_none());
        let default = ((library == "builtins" || name.contains('.')) && !is_all).then(|| vec![0]);
        let axes = arguments.get(Some(1), "axis").map_or(Some(default), |axes| integers(&axes).map(Some))?;
        let keeps_axes = arguments.get(None, "keepdims").map_or(Some(vec![0]), |own| integers(&own))? != [0];
        let start = arguments.get(None, "initial").and_then(|own| self.scalar(own, span));
        let value = self.read(value, span)?;
        let result = match self.reduce(&value, Reduction { op, dtype, axes, keeps_axes, start }, span) {
            Some((total, count)) if name == "mean" => {
                Val::Tensor(total.tensor().map(|own| own.binary(Divide, count.cast(dtype))))
            }
            Some((total, _)) => Val::View(total),
            None => self.refuse(span, "this array has no such axis"),
        };
        self.deliver(result, out, arguments)
    }

    /// `dace.reduce(function, input, output, axis, identity)`. With no identity, it starts from what the output holds.
    fn dace_reduce(&mut self, arguments: &Arguments<'_>) -> Option<Val> {
        let (span, value, out) =
            (arguments.span, arguments.get(Some(1), "in_array")?, arguments.get(Some(2), "out_array"));
        let axes = arguments.get(Some(3), "axis").map(|axes| integers(&axes));
        let start = arguments.get(Some(4), "identity").map(|own| self.scalar(own, span));
        let reducer = self.reducer(&arguments.syntax.first()?.value);
        let total = match (self.read(value, span), &reducer, axes) {
            (Some(value), &Reducer::Operator(Operator::Shared(op)), axes @ (None | Some(Some(_)))) => {
                let dtype = out.as_ref().and_then(Val::dtype).unwrap_or(value.element.dtype);
                let reduction =
                    Reduction { op, dtype, axes: axes.flatten(), keeps_axes: false, start: start.clone().flatten() };
                self.reduce(&value, reduction, span).map(|(total, _)| Val::View(total))
            }
            _ => None,
        };
        let total = total.unwrap_or_else(|| self.refuse(span, "this reduction cannot be run"));
        match out {
            Some(Val::View(out)) => {
                self.store(&View { reducer: start.is_none().then_some(reducer), ..out }, None, total)
            }
            Some(out) => self.overwrite(&out, span),
            None => return Some(total),
        }
        Some(Val::unknown())
    }

    /// The result, and the number of elements that go into each of its own.
    fn reduce(
        &mut self,
        value: &Tensor,
        Reduction { op, dtype, axes, keeps_axes, start }: Reduction,
        span: Span,
    ) -> Option<(View, Expr)> {
        let rank = value.shape.len();
        let position = |axis: i64| {
            usize::try_from(if axis < 0 { axis + rank as i64 } else { axis }).ok().filter(|&own| own < rank)
        };
        let axes =
            axes.map_or(Some((0..rank).collect()), |axes| axes.into_iter().map(position).collect::<Option<Vec<_>>>())?;
        let (inner, outer): (Vec<_>, Vec<_>) = (0..rank).partition(|axis| axes.contains(axis));
        let extents = |axes: &[usize]| axes.iter().map(|&axis| value.shape[axis].clone()).collect::<Vec<Extent>>();
        let mut result = self.allocate(dtype, &extents(&outer), span);
        self.each(&extents(&outer), span, |this, kept| {
            let first = start.map_or(Expr::constant(op.identity(dtype), dtype), |own| own.element.cast(dtype));
            let total = this.stored(Tensor::scalar(first), span);
            this.each(&extents(&inner), span, |this, reduced| {
                let mut indices = slots(rank);
                outer
                    .iter()
                    .zip(kept)
                    .chain(inner.iter().zip(reduced))
                    .for_each(|(&axis, index)| indices[axis] = index.clone());
                let next =
                    apply(Operator::Shared(op), &total.tensor(), &Tensor::scalar(value.at(&indices).cast(dtype)));
                this.put(&total, &[], next.expect("every type has the operators of reductions"));
            });
            this.put(&result, kept, total.element(&[]));
        });
        inner.iter().filter(|_| keeps_axes).for_each(|&axis| result.axes.insert(axis, Axis::added()));
        Some((result, extents(&inner).into_iter().fold(1.into(), |count: Expr, extent| count * extent.length.max(0))))
    }
}
