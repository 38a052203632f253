//! How a dummy argument sees its actual one.

use haloscope_ir::Name;
use haloscope_ir::exact::{Bounds, Expr};

use super::declaration::Declared;
use super::value::{Extent, Value};
use super::view::{Array, Memory, View};
use super::{Done, Lowering};
use crate::syntax::Attributes;
use crate::unit::Symbol;

impl<'p> Lowering<'p> {
    /// `actual` is pinned.
    pub(super) fn associate(&mut self, dummy: &'p Symbol, actual: Value<'p>) -> Done<Value<'p>> {
        let (dtype, name) = (self.declared_dtype(dummy)?, &dummy.name.name);
        if dtype != actual.dtype() {
            return self.refuse(format!("`{name}` is {dtype}, but the call passes {}", actual.dtype()));
        }
        let declared = self.declared_bounds(dummy)?;
        let actual = match actual {
            _ if !dummy.has(Attributes::VALUE) => actual,
            _ if actual.rank() > 0 => Value::View(self.copy_of(&actual)?),
            _ => Value::Variable(self.only(&actual).map(|value| self.holding(name, value))?, dtype),
        };
        match actual {
            _ if declared.is_empty() && actual.rank() == 0 => Ok(actual),
            Value::View(view) if dummy.is_assumed_shape() && view.axes.len() == declared.len() => {
                Ok(Value::View(self.alias(name, declared, view)))
            }
            Value::View(view) if !dummy.is_assumed_shape() && !declared.is_empty() => {
                self.in_sequence(name, declared, view).map(Value::View)
            }
            _ => self.refuse(format!("`{name}` has rank {}, but the call passes rank {}", dummy.rank(), actual.rank())),
        }
    }

    /// An array that has the elements of `view` at the same positions.
    pub(super) fn alias(&mut self, name: &Name, declared: Vec<Declared>, view: View) -> View {
        let complete = |(Declared { lower, upper }, extent): (Declared, Extent)| Bounds {
            upper: upper.unwrap_or_else(|| lower.clone() + extent.count - 1),
            lower,
        };
        let bounds = declared.into_iter().zip(view.shape()).map(complete).collect();
        let rooms = view.axes.iter().map(|axis| view.array.rooms[axis.dimension].clone()).collect();
        let (name, dtype) = (name.clone(), view.array.dtype);
        View::whole(Array { name, dtype, bounds, rooms, is_open: false, memory: Memory::Alias(view) }, self.span)
    }

    /// An explicit shape or an assumed size, which takes the elements in their order.
    fn in_sequence(&mut self, name: &Name, declared: Vec<Declared>, mut view: View) -> Done<View> {
        let extents: Vec<_> = declared.iter().map(|own| Some(own.upper.clone()? - own.lower.clone() + 1)).collect();
        let leading = &extents[..extents.len() - 1];
        if leading.contains(&None) {
            return self.refuse(format!("`{name}` has no size"));
        }
        // The actual's own subscripts are kept where they can be, as they show which iterations are independent.
        let same_shape = if view.axes.is_empty() { block_from(&view, &extents) } else { Some(view.clone()) };
        let has_leading = |own: &View| {
            let agrees = |(extent, own): (&Expr, Extent)| extent.equals(&own.count);
            own.axes.len() == extents.len() && leading.iter().flatten().zip(own.shape()).all(agrees)
        };
        if let Some(view) = same_shape.filter(has_leading) {
            return Ok(self.alias(name, declared, view));
        } else if !view.is_contiguous() && !view.axes.is_empty() {
            let copy = self.copy_of(&Value::View(view.clone()))?;
            self.frame.copies.push((std::mem::replace(&mut view, copy.clone()), copy));
        }
        let size = self.vars[view.variable().0].size();
        let memory = if view.is_contiguous() {
            let start = self.access(&view, &vec![0.into(); view.axes.len()]);
            Memory::Flat(start.array, start.position(&self.vars[start.array.0]))
        } else {
            let start = Bounds::position(&view.array.bounds, view.origin.iter().cloned());
            Memory::Sequence(View::whole(view.array.clone(), view.span), start)
        };
        let rooms = extents.iter().map(|own| own.clone().filter(Expr::is_settled).or(Some(size.clone()))).collect();
        let is_open = extents.contains(&None);
        let complete =
            |Declared { lower, upper }| Bounds { upper: upper.unwrap_or(lower.clone() + size.clone()), lower };
        let bounds = declared.into_iter().map(complete).collect();
        Ok(View::whole(
            Array { name: name.clone(), dtype: view.array.dtype, bounds, rooms, is_open, memory },
            self.span,
        ))
    }
}

/// The section that starts at an element and has as many dimensions as `extents`, if an array of those stays in it.
fn block_from(element: &View, extents: &[Option<Expr>]) -> Option<View> {
    let (array, last) = (&element.array, extents.len() - 1);
    let rest = array.bounds.get(last)?.upper.clone() - element.origin[last].clone() + 1;
    let stays = match &extents[last] {
        _ if array.bounds.len() == extents.len() => !array.is_open,
        extent => rest.distance(extent.as_ref()?)? >= 0,
    };
    let starts_block = (0..last).all(|at| element.origin[at].equals(&array.bounds[at].lower));
    let axes = (0..last).map(|at| array.axis(at, array.bounds[at].extent())).chain([array.axis(last, rest)]).collect();
    (stays && starts_block).then(|| View { axes, ..element.clone() })
}
