//! The functions that give the elements of an array at other positions.

use haloscope_ir::BinaryOp;
use haloscope_ir::exact::Expr;

use crate::exact::value::{Extent, Value};
use crate::exact::view::{ravel, unravel};
use crate::exact::{Done, Lowering};
use crate::syntax::Argument;

impl<'p> Lowering<'p> {
    pub(super) fn rearranging(&mut self, name: &str, arguments: &'p [Argument]) -> Done<Option<Value<'p>>> {
        match name {
            "transpose" => self.transpose(arguments),
            "spread" => self.spread(arguments),
            "reshape" => self.reshape(arguments),
            "cshift" | "eoshift" => self.shift(name == "cshift", arguments),
            _ => return Ok(None),
        }
        .map(Some)
    }

    /// An integer argument, evaluated once.
    fn count(&mut self, value: &Value<'p>) -> Done<Expr> {
        let count = self.only(value)?;
        if count.dtype.is_integer() { Ok(self.fixed(count.wide())) } else { self.refuse("this must be an integer") }
    }

    fn transpose(&mut self, arguments: &'p [Argument]) -> Done<Value<'p>> {
        let [matrix] = self.sorted(["matrix"], arguments)?;
        let matrix = self.required(matrix)?;
        let Ok([rows, columns]) = <[_; 2]>::try_from(matrix.shape()) else {
            return self.refuse("`TRANSPOSE` takes a matrix");
        };
        Ok(Value::computed(matrix.dtype(), vec![columns, rows], move |lowering, at| {
            lowering.element(&matrix, &[at[1].clone(), at[0].clone()])
        }))
    }

    fn spread(&mut self, arguments: &'p [Argument]) -> Done<Value<'p>> {
        let [source, dimension, copies] = self.sorted(["source", "dim", "ncopies"], arguments)?;
        let (source, dimension, copies) = (self.required(source)?, self.required(dimension)?, self.required(copies)?);
        let (mut shape, dimension) = (source.shape(), self.dimension(&dimension, source.rank() + 1)?);
        shape.insert(dimension, Extent::of(self.count(&copies)?));
        Ok(Value::computed(source.dtype(), shape, move |lowering, at| {
            lowering.element(&source, &[&at[..dimension], &at[dimension + 1..]].concat())
        }))
    }

    fn reshape(&mut self, arguments: &'p [Argument]) -> Done<Value<'p>> {
        let [source, counts] = self.sorted(["source", "shape"], arguments)?;
        let (source, counts, mut shape) = (self.required(source)?, self.required(counts)?, Vec::new());
        for count in self.elements(&counts.shape(), &counts)? {
            shape.push(Extent::of(self.count(&Value::Scalar(count))?));
        }
        if source.rank() == 0 || shape.is_empty() {
            return self.refuse("`RESHAPE` takes arrays");
        }
        Ok(Value::computed(source.dtype(), shape.clone(), move |lowering, at| {
            let position = lowering.light(ravel(at, &shape));
            lowering.element(&source, &unravel(position, &source.shape()))
        }))
    }

    fn shift(&mut self, is_circular: bool, arguments: &'p [Argument]) -> Done<Value<'p>> {
        let [array, shift, boundary, dimension] = match is_circular {
            true => self
                .sorted(["array", "shift", "dim"], arguments)
                .map(|[array, shift, dim]| [array, shift, None, dim])?,
            false => self.sorted(["array", "shift", "boundary", "dim"], arguments)?,
        };
        let (array, shift) = (self.required(array)?, self.required(shift)?);
        let first = Value::Scalar(1.into());
        let dimension =
            self.optional(dimension).and_then(|given| self.dimension(&given.unwrap_or(first), array.rank()))?;
        let (shift, dtype, count) = (self.count(&shift)?, array.dtype(), array.shape().remove(dimension).count);
        let boundary = boundary.map_or(Ok(Expr::number(0, dtype)), |boundary| self.scalar(boundary))?;
        let boundary = self.converted(boundary, dtype)?;
        // A step of one needs no division.
        let shift = if is_circular && shift.as_integer().is_none_or(|shift| shift.unsigned_abs() > 1) {
            self.fixed(shift.binary(BinaryOp::Modulo, count.clone()))
        } else {
            shift
        };
        Ok(Value::computed(dtype, array.shape(), move |lowering, at| {
            let (mut at, moved) = (at.to_vec(), lowering.light(at[dimension].clone() + shift.clone()));
            let is_above = moved.clone().binary(BinaryOp::GreaterEqual, 0);
            let is_below = moved.clone().binary(BinaryOp::Less, count.clone());
            if is_circular {
                at[dimension] = match shift.as_integer() {
                    Some(-1) => is_above.select(moved.clone(), moved + count.clone()),
                    _ => is_below.select(moved.clone(), moved - count.clone()),
                };
                return lowering.element(&array, &at);
            }
            at[dimension] = moved;
            let result = lowering.holding("", boundary.clone());
            lowering.when(is_above.and(is_below), |lowering| {
                lowering.element(&array, &at).map(|own| lowering.set(result, own))
            })?;
            Ok(lowering.read(result))
        }))
    }
}
