//! The functions that fold an array, or one dimension of it, into one value.

use haloscope_ir::exact::Expr;
use haloscope_ir::{BinaryOp, DType, Intrinsic, UnaryOp};

use super::inquiry::largest;
use crate::exact::value::{Extent, Value};
use crate::exact::{Done, Lowering};
use crate::syntax::{Argument, Category};

/// The elements that are folded: those of `values` where `mask` holds.
#[derive(Clone)]
struct Folded<'p> {
    values: Value<'p>,
    mask: Value<'p>,
}

impl<'p> Folded<'p> {
    fn all_of(values: Value<'p>) -> Folded<'p> {
        Folded { values, mask: Value::Scalar(true.into()) }
    }

    /// The vector along `dimension`, where the other dimensions are at `others`.
    fn line(&self, dimension: usize, others: &[Expr]) -> Folded<'p> {
        let extent = self.values.shape().remove(dimension);
        let line = |whole: &Value<'p>| {
            let (whole, others) = (whole.clone(), others.to_vec());
            Value::computed(whole.dtype(), vec![extent.clone()], move |lowering, at| {
                lowering.element(&whole, &[&others[..dimension], at, &others[dimension..]].concat())
            })
        };
        Folded {
            values: line(&self.values),
            mask: if self.mask.rank() == 0 { self.mask.clone() } else { line(&self.mask) },
        }
    }
}

impl<'p> Lowering<'p> {
    pub(super) fn reduction(&mut self, name: &str, arguments: &'p [Argument]) -> Done<Option<Value<'p>>> {
        use BinaryOp::*;
        let (op, keywords) = match name {
            "dot_product" => return self.dot_product(arguments).map(Some),
            "matmul" => return self.matrix_product(arguments).map(Some),
            "sum" => (Add, ["array", "dim", "mask", ""]),
            "product" => (Multiply, ["array", "dim", "mask", ""]),
            "maxval" | "maxloc" => (Max, ["array", "dim", "mask", "kind"]),
            "minval" | "minloc" => (Min, ["array", "dim", "mask", "kind"]),
            "norm2" => (Add, ["x", "dim", "", ""]),
            "count" => (Add, ["mask", "dim", "kind", ""]),
            "any" => (Or, ["mask", "dim", "", ""]),
            "all" => (And, ["mask", "dim", "", ""]),
            _ => return Ok(None),
        };
        let [values, dimension, mut mask, mut kind] = self.sorted(keywords, arguments)?;
        if name == "count" {
            kind = mask.take();
        }
        let (mut values, mut dimension, mut mask) =
            (self.required(values)?, self.optional(dimension)?, self.optional(mask)?);
        if mask.is_none() {
            mask = dimension.take_if(|second| second.dtype() == DType::Bool);
        }
        let is_logic = matches!(name, "count" | "any" | "all");
        if values.rank() == 0
            || (values.dtype() == DType::Bool) != is_logic
            || mask.iter().any(|own| own.dtype() != DType::Bool)
        {
            return self.unsupported(format!("`{}` of these arguments", name.to_uppercase()));
        }
        let (counting, is_norm, is_location) =
            (self.of_kind(Category::Integer, kind)?, name == "norm2", name.ends_with("loc"));
        if name == "count" {
            values = self.elementwise(vec![values], move |_, mut own| Ok(own.remove(0).cast(counting)))?;
        }
        let mask = mask.unwrap_or(Value::Scalar(true.into()));
        self.conform(&values.shape(), &mask.shape())?;
        let (mut shape, dtype) = (values.shape(), if is_location { counting } else { values.dtype() });
        let folded = Folded { values, mask };
        let one = move |lowering: &mut Self, folded: &Folded<'p>| match (is_location, is_norm) {
            (true, _) => lowering.location(op, folded).map(|mut place| place.remove(0).cast(dtype)),
            (_, true) => lowering.norm(folded),
            _ => lowering.fold(op, folded),
        };
        let dimension = dimension.map(|given| self.dimension(&given, shape.len())).transpose()?;
        Ok(Some(match dimension {
            None if is_location => self.location(op, &folded).and_then(|place| self.listed(dtype, place))?,
            Some(dimension) if shape.len() > 1 => {
                shape.remove(dimension);
                Value::computed(dtype, shape, move |lowering, at| one(lowering, &folded.line(dimension, at)))
            }
            _ => Value::Scalar(one(self, &folded)?),
        }))
    }

    fn each_folded(&mut self, folded: &Folded<'p>, mut visit: impl FnMut(&mut Self, Expr, &[Expr]) -> Done) -> Done {
        self.nest(&folded.values.shape(), &mut |lowering, at| {
            let mask = lowering.element(&folded.mask, at)?;
            lowering
                .when(mask, |lowering| lowering.element(&folded.values, at).and_then(|own| visit(lowering, own, at)))
        })
    }

    fn fold(&mut self, op: BinaryOp, folded: &Folded<'p>) -> Done<Expr> {
        let dtype = folded.values.dtype();
        let of_none = match op {
            BinaryOp::Min => largest(dtype),
            BinaryOp::Max if dtype.is_float() => largest(dtype).unary(UnaryOp::Negate),
            BinaryOp::Max => largest(dtype).binary(BinaryOp::Add, Expr::number(1, dtype)),
            _ => Expr::number(matches!(op, BinaryOp::Multiply | BinaryOp::And).into(), dtype),
        };
        // The extreme of no float is the largest finite one, but that of infinities is infinite.
        let has_own_start = dtype.is_float() && matches!(op, BinaryOp::Min | BinaryOp::Max);
        let start = if has_own_start { Expr::constant(op.identity(dtype), dtype) } else { of_none.clone() };
        let result = self.holding("", start);
        self.each_folded(folded, |lowering, element, _| {
            let next = lowering.read(result).binary(op, element);
            lowering.set(result, next);
            Ok(())
        })?;
        if !has_own_start {
            return Ok(self.read(result));
        }
        let shape = folded.values.shape();
        let has_elements = match folded.mask.rank() {
            0 => shape
                .into_iter()
                .fold(self.only(&folded.mask)?, |all, own| all.and(own.count.binary(BinaryOp::Greater, 0))),
            _ => self.fold(BinaryOp::Or, &Folded::all_of(folded.mask.clone()))?,
        };
        Ok(has_elements.select(self.read(result), of_none))
    }

    /// Scaled by the largest element, as its squares may overflow where the result does not.
    fn norm(&mut self, folded: &Folded<'p>) -> Done<Expr> {
        let dtype = folded.values.dtype();
        if !dtype.is_float() {
            return self.unsupported("`NORM2` of integers");
        }
        let sizes =
            self.elementwise(vec![folded.values.clone()], |_, mut own| Ok(own.remove(0).intrinsic(Intrinsic::Abs)))?;
        let most = self.fold(BinaryOp::Max, &Folded::all_of(sizes))?;
        let most = self.fixed(most);
        let is_usable = most
            .clone()
            .binary(BinaryOp::Greater, Expr::number(0, dtype))
            .and(most.clone().intrinsic(Intrinsic::IsFinite));
        let scale = self.fixed(is_usable.select(most, Expr::number(1, dtype)));
        let squares =
            self.elementwise(vec![folded.values.clone(), Value::Scalar(scale.clone())], |lowering, own| {
                let scaled = lowering.shared(own[0].clone().binary(BinaryOp::Divide, own[1].clone()));
                Ok(scaled.clone().binary(BinaryOp::Multiply, scaled))
            })?;
        Ok(self
            .fold(BinaryOp::Add, &Folded::all_of(squares))?
            .intrinsic(Intrinsic::Sqrt)
            .binary(BinaryOp::Multiply, scale))
    }

    /// The position of the first extreme, from 1. A NaN counts only if there is nothing else.
    fn location(&mut self, op: BinaryOp, folded: &Folded<'p>) -> Done<Vec<Expr>> {
        let best = self.holding("", Expr::number(0, folded.values.dtype()));
        let place: Vec<_> = (0..folded.values.rank()).map(|_| self.holding("", 0.into())).collect();
        self.each_folded(folded, |lowering, element, at| {
            let (element, old) = (lowering.shared(element), lowering.read(best));
            let beats = element
                .clone()
                .binary(if op == BinaryOp::Max { BinaryOp::Greater } else { BinaryOp::Less }, old.clone());
            let mut is_better = lowering.read(place[0]).binary(BinaryOp::Equal, 0).binary(BinaryOp::Or, beats);
            if element.dtype.is_float() {
                let is_number = element.clone().intrinsic(Intrinsic::IsNan).unary(UnaryOp::Not);
                is_better = is_better.binary(BinaryOp::Or, old.intrinsic(Intrinsic::IsNan).and(is_number));
            }
            lowering.when(is_better, |lowering| {
                lowering.set(best, element);
                place.iter().zip(at).for_each(|(&var, position)| lowering.set(var, position.clone() + 1));
                Ok(())
            })
        })?;
        Ok(place.into_iter().map(|var| self.read(var)).collect())
    }

    fn sum_of_products(&mut self, left: Value<'p>, right: Value<'p>) -> Done<Expr> {
        let [times, plus] = if left.dtype() == DType::Bool {
            [BinaryOp::And, BinaryOp::Or]
        } else {
            [BinaryOp::Multiply, BinaryOp::Add]
        };
        let products = self.elementwise(vec![left, right], move |lowering, own| {
            lowering.operation(times, own[0].clone(), own[1].clone())
        })?;
        self.fold(plus, &Folded::all_of(products))
    }

    fn dot_product(&mut self, arguments: &'p [Argument]) -> Done<Value<'p>> {
        let [left, right] = self.sorted(["vector_a", "vector_b"], arguments)?;
        match (self.required(left)?, self.required(right)?) {
            (left, right) if [left.rank(), right.rank()] == [1, 1] => {
                self.sum_of_products(left, right).map(Value::Scalar)
            }
            _ => self.refuse("`DOT_PRODUCT` takes two vectors"),
        }
    }

    fn matrix_product(&mut self, arguments: &'p [Argument]) -> Done<Value<'p>> {
        let [left, right] = self.sorted(["matrix_a", "matrix_b"], arguments)?;
        let mut factor = |source| self.required(source).and_then(|value| self.stored(value)).map(Folded::all_of);
        let (left, right) = (factor(left)?, factor(right)?);
        let (rows, columns) = (left.values.shape(), right.values.shape());
        if !matches!((rows.len(), columns.len()), (2, 1 | 2) | (1, 2)) {
            return self.refuse("`MATMUL` takes two matrices, or a matrix and a vector");
        }
        let split = rows.len() - 1;
        let shape: Vec<Extent> = [&rows[..split], &columns[1..]].concat();
        Ok(Value::computed(left.values.dtype().max(right.values.dtype()), shape, move |lowering, at| {
            lowering.sum_of_products(left.line(split, &at[..split]).values, right.line(0, &at[split..]).values)
        }))
    }
}
