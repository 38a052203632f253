//! Arrays under their names, their sections, and the element of memory that a position in one leads to.

use std::rc::Rc;

use haloscope_ir::exact::{Access, Bounds, Expr, ExprKind, Limit, Requirement};
use haloscope_ir::{BinaryOp, DType, Name, Span, VarId, counted};

use super::value::{Extent, Value};
use super::{Done, Lowering};
use crate::syntax::{self, Argument};

/// A larger subscript is evaluated beforehand, as each dummy or shift on the way to its memory repeats it.
const MAX_SUBSCRIPT_WEIGHT: usize = 200;

/// An array as one routine declares it.
pub(super) struct Array {
    pub name: Name,
    pub dtype: DType,
    pub bounds: Vec<Bounds>,
    /// For each dimension; see [`Extent::room`].
    pub rooms: Vec<Option<Expr>>,
    /// Its last dimension goes on as far as its memory does.
    pub is_open: bool,
    pub memory: Memory,
}

pub(super) enum Memory {
    /// A variable with the same bounds.
    Own(VarId),
    /// The elements of a variable in their order, from a position on.
    Flat(VarId, Expr),
    /// The elements of a view that has the same rank.
    Alias(View),
    /// The elements of a view with gaps in their order, from a position on.
    Sequence(View, Expr),
}

/// How many elements come before the one at positions that count from 0.
pub(super) fn ravel(at: &[Expr], shape: &[Extent]) -> Expr {
    at.iter().zip(shape).rfold(0.into(), |outer: Expr, (position, own)| position.clone() + outer * own.count.clone())
}

/// The other way round.
pub(super) fn unravel(mut number: Expr, shape: &[Extent]) -> Vec<Expr> {
    let mut at = Vec::new();
    for Extent { count, .. } in &shape[..shape.len() - 1] {
        at.push(number.clone().binary(BinaryOp::Modulo, count.clone()));
        number = number.binary(BinaryOp::Divide, count.clone());
    }
    at.push(number);
    at
}

#[derive(Clone)]
pub(super) struct View {
    pub array: Rc<Array>,
    /// The subscripts of its first element.
    pub origin: Vec<Expr>,
    pub axes: Vec<Axis>,
    /// It is a name alone, and so has the array's lower bounds.
    pub is_whole: bool,
    pub span: Span,
}

#[derive(Clone)]
pub(super) struct Axis {
    pub dimension: usize,
    pub step: Expr,
    pub extent: Extent,
    /// A vector subscript, which takes the place of the origin and the step.
    pub indices: Option<Box<View>>,
}

impl Array {
    pub fn axis(&self, dimension: usize, count: Expr) -> Axis {
        Axis { dimension, step: 1.into(), extent: Extent::within(count, self.rooms[dimension].clone()), indices: None }
    }

    pub fn is_contiguous(&self) -> bool {
        match &self.memory {
            Memory::Own(_) | Memory::Flat(..) => true,
            Memory::Alias(view) => view.is_contiguous(),
            Memory::Sequence(..) => false,
        }
    }
}

impl View {
    pub fn whole(array: impl Into<Rc<Array>>, span: Span) -> View {
        let array = array.into();
        let origin = array.bounds.iter().map(|bounds| bounds.lower.clone()).collect();
        let axes = array.bounds.iter().enumerate().map(|(at, bounds)| array.axis(at, bounds.extent())).collect();
        View { array, origin, axes, is_whole: true, span }
    }

    pub fn shape(&self) -> Vec<Extent> {
        self.axes.iter().map(|axis| axis.extent.clone()).collect()
    }

    /// Whether its elements are known to follow each other in memory.
    pub fn is_contiguous(&self) -> bool {
        let follows = |(at, axis): (usize, &Axis)| {
            let is_full = || axis.extent.count.equals(&self.array.bounds[at].extent());
            let is_dense = axis.dimension == at && axis.step.as_integer() == Some(1) && axis.indices.is_none();
            is_dense && (at + 1 == self.axes.len() || is_full())
        };
        self.axes.iter().enumerate().all(follows) && self.array.is_contiguous()
    }

    /// The variable that holds its elements.
    pub fn variable(&self) -> VarId {
        match &self.array.memory {
            Memory::Own(var) | Memory::Flat(var, _) => *var,
            Memory::Alias(view) | Memory::Sequence(view, _) => view.variable(),
        }
    }
}

impl<'p> Lowering<'p> {
    fn subscripts(&mut self, view: &View, at: &[Expr]) -> Vec<Expr> {
        let mut subscripts = view.origin.clone();
        for (axis, position) in view.axes.iter().zip(at) {
            subscripts[axis.dimension] = match &axis.indices {
                Some(indices) => self.load(indices, std::slice::from_ref(position)).wide(),
                None => view.origin[axis.dimension].clone() + position.clone() * axis.step.clone(),
            };
        }
        subscripts
    }

    /// Keeps a subscript small enough to be repeated.
    pub(super) fn light(&mut self, subscript: Expr) -> Expr {
        if subscript.weight() > MAX_SUBSCRIPT_WEIGHT { self.fixed(subscript) } else { subscript }
    }

    /// The element at positions that count from 0.
    pub(super) fn access(&mut self, view: &View, at: &[Expr]) -> Access {
        let (array, subscripts) = (&view.array, self.subscripts(view, at));
        let mut access = match &array.memory {
            Memory::Own(var) => return Access::new(*var, subscripts, view.span),
            Memory::Flat(var, start) => {
                let position = start.clone() + Bounds::position(&array.bounds, subscripts.iter().cloned());
                Access { is_flat: true, ..Access::new(*var, vec![position], view.span) }
            }
            Memory::Sequence(inner, start) => {
                let position = start.clone() + Bounds::position(&array.bounds, subscripts.iter().cloned());
                let at = unravel(self.light(position), &inner.shape());
                Access { span: view.span, ..self.access(inner, &at) }
            }
            Memory::Alias(inner) => {
                let at = subscripts.iter().zip(&array.bounds).map(|(own, bounds)| own.clone() - bounds.lower.clone());
                Access { span: view.span, ..self.access(inner, &at.collect::<Vec<_>>()) }
            }
        };
        let own = access.bounds(&self.vars[access.array.0]);
        for (dimension, (value, bounds)) in subscripts.into_iter().zip(array.bounds.iter().cloned()).enumerate() {
            let repeats = |(other, others): (&Expr, &Bounds)| {
                bounds.extent().equals(&others.extent())
                    && (value.clone() - bounds.lower.clone()).equals(&(other.clone() - others.lower.clone()))
            };
            let limits = access.limits.iter().map(|limit| (&limit.value, &limit.bounds));
            let is_needless = array.is_open && dimension + 1 == array.bounds.len()
                || access.values().zip(&own).chain(limits).any(repeats);
            if !is_needless {
                access.limits.push(Limit { name: array.name.clone(), dimension, value, bounds });
            }
        }
        access
    }

    pub(super) fn load(&mut self, view: &View, at: &[Expr]) -> Expr {
        let access = self.access(view, at);
        let constant = self.tables.get(&access.array).and_then(|table| {
            let array = &self.vars[access.array.0];
            let is_within = |(value, bounds): (&Expr, Bounds)| {
                [value.distance(&bounds.lower), bounds.upper.distance(value)].iter().all(|room| *room >= Some(0))
            };
            let position = usize::try_from(access.position(array).as_integer()?).ok()?;
            table.get(position).filter(|_| access.values().zip(access.bounds(array)).all(is_within)).cloned()
        });
        constant.unwrap_or(Expr { dtype: view.array.dtype, kind: ExprKind::Element(Box::new(access)) })
    }

    /// An element or a section of a whole array.
    pub(super) fn subscripted(&mut self, whole: &View, subscripts: &'p [Argument]) -> Done<View> {
        let array = whole.array.clone();
        if subscripts.len() != array.bounds.len() || subscripts.iter().any(|own| own.keyword.is_some()) {
            return self.refuse(format!("`{}` takes {}", array.name, counted(array.bounds.len(), "subscript")));
        }
        let (mut origin, mut axes) = (Vec::new(), Vec::new());
        for (dimension, (Argument { value, .. }, bounds)) in subscripts.iter().zip(&array.bounds).enumerate() {
            if let syntax::ExprKind::Section(parts) = &value.kind {
                let mut part = |index: usize, otherwise: Expr| {
                    parts[index].as_ref().map_or(Ok(otherwise), |part| self.index(part))
                };
                let parts = [part(0, bounds.lower.clone())?, part(1, bounds.upper.clone())?, part(2, 1.into())?];
                let [first, last, step] = parts.map(|part| self.out_of_memory(part));
                let count = self.trips(&first, &last, &step);
                axes.push(Axis { step, ..array.axis(dimension, count) });
                origin.push(first);
                continue;
            }
            match self.value(value)? {
                index if !index.dtype().is_integer() || index.rank() > 1 => {
                    return self.refuse("a subscript must be an integer, or a vector of them");
                }
                index if index.rank() == 0 => {
                    let index = self.only(&index)?.wide();
                    origin.push(self.light(index));
                }
                vector => {
                    let (extent, indices) = (vector.shape().remove(0), Some(Box::new(self.copy_of(&vector)?)));
                    axes.push(Axis { dimension, step: 1.into(), extent, indices });
                    origin.push(bounds.lower.clone());
                }
            }
        }
        if !axes.is_empty() {
            origin = origin.into_iter().map(|part| self.out_of_memory(part)).collect();
        }
        Ok(View { array, origin, axes, is_whole: false, span: self.span })
    }

    /// An assignment to a section must not move that section.
    fn out_of_memory(&mut self, part: Expr) -> Expr {
        if part.reads_memory() { self.fixed(part) } else { part }
    }

    /// How many of `first`, `first + step` and so on do not pass `last`. It is not positive where there are none.
    pub(super) fn trips(&mut self, first: &Expr, last: &Expr, step: &Expr) -> Expr {
        self.require(step.clone().binary(BinaryOp::NotEqual, 0), Requirement::NonzeroStep);
        let sign = step.as_integer().map_or(1, |step| if step < 0 { -1 } else { 1 });
        ((last.clone() - first.clone() + step.clone()) * sign).binary(BinaryOp::Divide, step.clone() * sign)
    }

    /// The element that a view has at one position, as a variable.
    pub(super) fn element_variable(&mut self, view: &View, at: &[Expr]) -> Value<'p> {
        Value::View(View { origin: self.subscripts(view, at), axes: Vec::new(), is_whole: false, ..view.clone() })
    }
}
