//! What an expression stands for. An array is a rule that gives its element at any position.

use std::rc::Rc;

use haloscope_ir::exact::{Bounds, Expr, Requirement};
use haloscope_ir::{BinaryOp, DType, VarId};

use super::view::{Array, Memory, View};
use super::{Done, Lowering};

#[derive(Clone)]
pub(super) enum Value<'p> {
    Scalar(Expr),
    Variable(VarId, DType),
    /// An array, a section, or with no axes an element.
    View(View),
    Computed(DType, Vec<Extent>, Rc<Rule<'p>>),
}

/// Gives the element at positions that count from 0, and emits the statements which that takes.
type Rule<'p> = dyn Fn(&mut Lowering<'p>, &[Expr]) -> Done<Expr> + 'p;

#[derive(Clone)]
pub(super) struct Extent {
    /// It can be negative.
    pub count: Expr,
    /// No less than `count`, and settled by the launch.
    pub room: Option<Expr>,
}

impl Extent {
    pub fn of(count: Expr) -> Extent {
        Extent::within(count, None)
    }

    pub fn within(count: Expr, room: Option<Expr>) -> Extent {
        Extent { room: if count.is_settled() { Some(count.clone()) } else { room }, count }
    }
}

impl<'p> Value<'p> {
    pub fn computed(
        dtype: DType,
        shape: Vec<Extent>,
        rule: impl Fn(&mut Lowering<'p>, &[Expr]) -> Done<Expr> + 'p,
    ) -> Value<'p> {
        Value::Computed(dtype, shape, Rc::new(rule))
    }

    pub fn dtype(&self) -> DType {
        match self {
            Value::Scalar(value) => value.dtype,
            Value::Variable(_, dtype) | Value::Computed(dtype, ..) => *dtype,
            Value::View(view) => view.array.dtype,
        }
    }

    pub fn shape(&self) -> Vec<Extent> {
        match self {
            Value::Scalar(_) | Value::Variable(..) => Vec::new(),
            Value::View(view) => view.shape(),
            Value::Computed(_, shape, _) => shape.clone(),
        }
    }

    pub fn rank(&self) -> usize {
        match self {
            Value::Scalar(_) | Value::Variable(..) => 0,
            Value::View(view) => view.axes.len(),
            Value::Computed(_, shape, _) => shape.len(),
        }
    }
}

impl<'p> Lowering<'p> {
    /// A scalar is the same at every position.
    pub(super) fn element(&mut self, value: &Value<'p>, at: &[Expr]) -> Done<Expr> {
        match value {
            Value::Scalar(value) => Ok(value.clone()),
            Value::Variable(var, _) => Ok(self.read(*var)),
            Value::View(view) => Ok(self.load(view, at)),
            Value::Computed(_, _, rule) => rule(self, at),
        }
    }

    pub(super) fn only(&mut self, value: &Value<'p>) -> Done<Expr> {
        if value.rank() > 0 { self.refuse("this must be a scalar") } else { self.element(value, &[]) }
    }

    /// The number of elements, which is never negative.
    pub(super) fn clamped(&self, count: &Expr) -> Expr {
        let is_size = self.sizes.iter().any(|size| count.distance(size).is_some_and(|more| more >= 0));
        if is_size { count.clone() } else { count.clone().max(0) }
    }

    pub(super) fn conform(&mut self, shape: &[Extent], other: &[Extent]) -> Done {
        if !other.is_empty() && other.len() != shape.len() {
            return self.refuse(format!("an array of rank {} meets one of rank {}", shape.len(), other.len()));
        }
        for (own, other) in shape.iter().zip(other).filter(|(own, other)| !own.count.equals(&other.count)) {
            let condition = self.clamped(&own.count).binary(BinaryOp::Equal, self.clamped(&other.count));
            self.require(condition, Requirement::SameExtent);
        }
        Ok(())
    }

    /// The one shape that the arrays among `values` have.
    pub(super) fn common_shape(&mut self, values: &[Value<'p>]) -> Done<Vec<Extent>> {
        let shape = values.iter().map(Value::shape).find(|shape| !shape.is_empty()).unwrap_or_default();
        values.iter().try_for_each(|value| self.conform(&shape, &value.shape()))?;
        Ok(shape)
    }

    /// Applies a function of scalars to the elements at each position.
    pub(super) fn elementwise(
        &mut self,
        values: Vec<Value<'p>>,
        apply: impl Fn(&mut Lowering<'p>, Vec<Expr>) -> Done<Expr> + 'p,
    ) -> Done<Value<'p>> {
        let shape = self.common_shape(&values)?;
        let elements = |lowering: &mut Self, values: &[Value<'p>], at: &[Expr]| {
            values.iter().map(|value| lowering.element(value, at)).collect::<Done<Vec<_>>>()
        };
        if shape.is_empty() {
            // A copy at each operator would cost a long sum its square.
            let operand = |value| if let Value::Scalar(own) = value { Ok(own) } else { self.element(&value, &[]) };
            let operands = values.into_iter().map(operand).collect::<Done<_>>()?;
            return apply(self, operands).map(Value::Scalar);
        }
        // One application to stand-ins tells the type, and any reason to refuse.
        let stand_in = |value: &Value<'p>| match value.rank() {
            0 => value.clone(),
            _ => Value::Variable(self.add_var("", value.dtype(), None), value.dtype()),
        };
        let stand_ins: Vec<_> = values.iter().map(stand_in).collect();
        let (_, sample) =
            self.tentative(|lowering| elements(lowering, &stand_ins, &[]).and_then(|own| apply(lowering, own)))?;
        let span = self.span;
        Ok(Value::computed(sample.dtype, shape, move |lowering, at| {
            lowering.at(span, |lowering| elements(lowering, &values, at).and_then(|own| apply(lowering, own)))
        }))
    }

    /// New memory for an array. One whose bounds change as the routine runs lies in a larger one.
    pub(super) fn allocate(&mut self, name: &str, dtype: DType, bounds: Vec<Bounds>, shape: &[Extent]) -> Done<View> {
        let memory = if bounds.iter().all(|own| own.lower.is_settled() && own.upper.is_settled()) {
            Memory::Own(self.add_var(name, dtype, Some(bounds.clone())))
        } else {
            let mut size = Expr::from(1);
            for Extent { count, room } in shape {
                let Some(room) = room else { return self.unsupported("an array whose size the launch cannot tell") };
                if room != count {
                    self.require(count.clone().binary(BinaryOp::LessEqual, self.clamped(room)), Requirement::Room);
                }
                size = size * self.clamped(room);
            }
            Memory::Flat(self.add_var(name, dtype, Some(vec![Bounds::counting(size)])), 0.into())
        };
        let rooms = shape.iter().map(|extent| extent.room.clone()).collect();
        Ok(View::whole(Array { name: name.into(), dtype, bounds, rooms, is_open: false, memory }, self.span))
    }

    pub(super) fn temporary(&mut self, dtype: DType, shape: &[Extent]) -> Done<View> {
        let bounds = shape.iter().map(|extent| Bounds::counting(self.fixed(extent.count.clone()))).collect();
        self.allocate("temporary", dtype, bounds, shape)
    }

    /// The elements of an array as they are now, in memory of their own.
    pub(super) fn copy_of(&mut self, value: &Value<'p>) -> Done<View> {
        let copy = self.temporary(value.dtype(), &value.shape())?;
        self.fill(&copy, value, None)?;
        Ok(copy)
    }

    /// An array whose elements are cheap to ask for many times.
    pub(super) fn stored(&mut self, value: Value<'p>) -> Done<Value<'p>> {
        if matches!(value, Value::Computed(..)) { self.copy_of(&value).map(Value::View) } else { Ok(value) }
    }

    /// Evaluates an expression, and the subscripts of a variable, so that a name can stand for it from here on.
    pub(super) fn pinned(&mut self, value: Value<'p>) -> Done<Value<'p>> {
        Ok(match self.stored(value)? {
            Value::Scalar(value) => Value::Variable(self.holding("", value.clone()), value.dtype),
            Value::View(mut view) => {
                let axes = view.axes.iter_mut().flat_map(|axis| [&mut axis.step, &mut axis.extent.count]);
                view.origin.iter_mut().chain(axes).for_each(|part| *part = self.fixed(part.clone()));
                Value::View(view)
            }
            variable => variable,
        })
    }
}
