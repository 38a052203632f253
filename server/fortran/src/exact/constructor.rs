//! Arrays whose elements are listed one by one.

use haloscope_ir::DType;
use haloscope_ir::exact::{Access, Bounds, Expr, Stmt};

use super::value::{Extent, Value};
use super::view::{View, ravel, unravel};
use super::{Done, Lowering};
use crate::syntax::{self, ExprKind, TypeSpec};

/// Each element of a table is a statement of the generated code.
const MAX_LISTED: usize = 4096;

impl<'p> Lowering<'p> {
    pub(super) fn constructor(&mut self, items: &'p [syntax::Expr], spec: Option<&TypeSpec>) -> Done<Value<'p>> {
        let declared = spec.map(|spec| self.dtype_of(&self.frame.scope.resolve_type(spec), "[…]")).transpose()?;
        let mut parts = Vec::new();
        self.parts(items, &mut parts)?;
        let dtype =
            declared.or(parts.first().map(Value::dtype)).ok_or_else(|| self.refusal("this array has no type"))?;
        let mut counts = Vec::new();
        for part in &parts {
            counts.push(part.shape().iter().fold(1.into(), |count: Expr, own| count * self.clamped(&own.count)));
        }
        let total = counts.iter().fold(0.into(), |total: Expr, count| total + count.clone());
        if total.as_integer().is_some_and(|total| total <= MAX_LISTED as i64) {
            let mut elements = Vec::new();
            for part in &parts {
                elements.extend(self.elements(&part.shape(), part)?);
            }
            return self.listed(dtype, elements);
        }
        let (whole, mut start) = (self.temporary(dtype, &[Extent::of(total)])?, Expr::from(0));
        for (part, count) in parts.iter().zip(counts) {
            self.nest(&part.shape(), &mut |lowering, at| {
                let target = lowering.element_variable(&whole, &[start.clone() + ravel(at, &part.shape())]);
                lowering.element(part, at).and_then(|value| lowering.assign(&target, &Value::Scalar(value), None))
            })?;
            start = start + count;
        }
        Ok(Value::View(View { is_whole: false, ..whole }))
    }

    /// An implied `DO` is unrolled if its bounds are constants, and is else a vector of its one item.
    fn parts(&mut self, items: &'p [syntax::Expr], parts: &mut Vec<Value<'p>>) -> Done {
        for item in items {
            let ExprKind::ImpliedDo(inner, control) = &item.kind else {
                parts.push(self.value(item)?);
                continue;
            };
            let (first, last) = (self.index(&control.first)?, self.index(&control.last)?);
            let step = control.step.as_ref().map_or(Ok(1.into()), |step| self.index(step))?;
            let (trips, dtype) = (self.trips(&first, &last, &step), self.index_dtype(&control.index));
            let with = |lowering: &mut Self, position: Expr, parts: &mut Vec<Value<'p>>| {
                let index = Value::Scalar((first.clone() + position * step.clone()).cast(dtype));
                lowering.frame.aliases.push((control.index.name.clone(), index));
                let done = lowering.parts(inner, parts);
                lowering.frame.aliases.pop();
                done
            };
            if let Some(trips) = trips.as_integer().filter(|&trips| trips <= MAX_LISTED as i64) {
                (0..trips).try_for_each(|position| with(self, position.into(), parts))?;
                continue;
            }
            let one = |lowering: &mut Self, position: Expr| {
                let mut own = Vec::new();
                with(lowering, position, &mut own)?;
                match &own[..] {
                    [only] if only.rank() == 0 => lowering.only(only),
                    _ => lowering.unsupported("an implied `DO` of several values, unless its bounds are constants"),
                }
            };
            let (_, sample) = self.tentative(|lowering| one(lowering, 0.into()))?;
            let vector = self.temporary(sample.dtype, &[Extent::of(trips)])?;
            self.nest(&vector.shape(), &mut |lowering, at| {
                let (value, target) = (one(lowering, at[0].clone())?, lowering.element_variable(&vector, at));
                lowering.assign(&target, &Value::Scalar(value), None)
            })?;
            parts.push(Value::View(vector));
        }
        Ok(())
    }

    /// All the elements of a value that has a small and constant shape, in their order.
    pub(super) fn elements(&mut self, shape: &[Extent], value: &Value<'p>) -> Done<Vec<Expr>> {
        let counts: Option<Vec<_>> = shape.iter().map(|own| Some(own.count.as_integer()?.max(0))).collect();
        let counts = counts.ok_or_else(|| self.refusal("the size of this array must be a constant"))?;
        let total = counts.iter().fold(1, |total: i64, &count| total.saturating_mul(count));
        if total > MAX_LISTED as i64 {
            return self.unsupported(format!("a table of more than {MAX_LISTED} values"));
        }
        let element = |number: i64| {
            let at = if shape.is_empty() { Vec::new() } else { unravel(number.into(), shape) };
            self.at(self.span, |lowering| lowering.element(value, &at))
        };
        (0..total).map(element).collect()
    }

    /// A vector with these elements.
    pub(super) fn listed(&mut self, dtype: DType, elements: Vec<Expr>) -> Done<Value<'p>> {
        let bounds = vec![Bounds::counting((elements.len() as i64).into())];
        let view = self.table("temporary", dtype, bounds, elements)?;
        Ok(Value::View(View { is_whole: false, ..view }))
    }

    /// An array that never changes. A constant subscript gives the element itself, and needs no memory.
    pub(super) fn table(&mut self, name: &str, dtype: DType, bounds: Vec<Bounds>, elements: Vec<Expr>) -> Done<View> {
        let shape: Vec<_> = bounds.iter().map(|own| Extent::of(own.extent())).collect();
        let view = self.allocate(name, dtype, bounds, &shape)?;
        let mut table = Vec::new();
        for element in elements {
            let element = self.converted(element, dtype)?;
            table.push(self.fixed(element));
        }
        let is_constant = table.iter().all(|element| element.as_constant().is_some());
        let puts = table.iter().cloned().zip(0..).map(|(value, position): (_, i64)| {
            let target = Access { is_flat: true, ..Access::new(view.variable(), vec![position.into()], self.span) };
            Stmt::Put { target, value }
        });
        if is_constant { &mut self.prologue } else { &mut self.block }.extend(puts);
        self.tables.insert(view.variable(), table);
        Ok(view)
    }
}
