//! Assignments. An array on the right is read in full before any element on the left is written.

use haloscope_ir::exact::{Expr, ExprKind, Frame, Stmt, UseKind};
use haloscope_ir::launch_rules::SHAPE_MISMATCH;
use haloscope_ir::{BinaryOp, DType, Name, Span, VarId};

use super::Lowering;
use super::operators::{apply, differ};
use super::tasklet::Reducer;
use super::value::{Extent, Tensor, Val, View, is_slot, slots};
use crate::syntax::{self, ExprRef, Operator};

impl Lowering<'_, '_> {
    pub(super) fn is_parameter(&self, var: VarId) -> bool {
        self.array_arguments.contains(&var)
    }

    pub(super) fn put(&mut self, target: &View, indices: &[Expr], value: Expr) {
        let (value, inputs) = (value.cast(target.dtype), self.inputs_of(&target.element(indices)));
        if !self.is_parameter(target.var) {
            let guards = self
                .frames
                .iter()
                .filter_map(|frame| if let Frame::Guard(condition) = frame { Some(condition) } else { None });
            let mut inputs = guards.chain([&value]).fold(inputs, |inputs, own| &inputs | &self.inputs_of(own));
            // The counters of finished loops would pile up along a chain of arrays.
            if !indices.is_empty() {
                inputs = &inputs & &self.counters();
            }
            self.inputs.entry(target.var).or_default().extend(inputs);
        }
        self.block.push(match target.is_scalar_variable() {
            true => Stmt::Set { var: target.var, value },
            false => Stmt::Put { target: target.access(indices), value },
        });
    }

    pub(super) fn fill(&mut self, target: &View, value: &Tensor) {
        self.each(&target.shape(), target.span, |this, indices| this.put(target, indices, value.at(indices)));
    }

    /// A new variable that holds the value.
    pub(super) fn stored(&mut self, value: Tensor, span: Span) -> View {
        let copy = self.allocate(value.element.dtype, &value.shape, span);
        self.fill(&copy, &value);
        copy
    }

    pub(super) fn variable(&mut self, name: &Name, value: Tensor, span: Span) -> View {
        let view = self.stored(value, span);
        self.routine.vars[view.var.0].name = name.clone();
        view
    }

    /// A value that no later write changes. A view of an array stays one.
    pub(super) fn snapshot(&mut self, value: Val, span: Span) -> Val {
        match value {
            Val::Tuple(items) => Val::Tuple(items.into_iter().map(|item| self.snapshot(item, span)).collect()),
            Val::View(view) if !view.axes.is_empty() => Val::View(view),
            Val::Tensor(_) | Val::View(_) => match self.read(value, span) {
                Some(own) if own.shape.is_empty() => Val::Tensor(own.map(|element| self.frozen(element, span))),
                Some(own) => Val::View(self.stored(own, span)),
                None => Val::unknown(),
            },
            other => other,
        }
    }

    pub(super) fn assign(&mut self, target: &ExprRef, value: Val) {
        let span = self.span(&target.range);
        match (&target.kind, value) {
            (syntax::ExprKind::Name(name), value) => self.assign_name(name, value, span),
            (syntax::ExprKind::Tuple(targets), value) => match self.snapshot(value, span) {
                Val::Tuple(values) if values.len() == targets.len() => {
                    targets.iter().zip(values).for_each(|(target, value)| self.assign(target, value))
                }
                other => {
                    self.refuse(span, "this cannot be unpacked");
                    self.read(other, span);
                    targets.iter().for_each(|target| self.assign(target, Val::unknown()));
                }
            },
            (_, value) => self.update(target, None, value),
        }
    }

    /// An assignment into what exists already, with the operator of an augmented one.
    pub(super) fn update(&mut self, target: &ExprRef, op: Option<Operator>, value: Val) {
        let span = self.span(&target.range);
        let (place, mask) = match &target.kind {
            syntax::ExprKind::Subscript(object, index)
                if self.is_mask(index) && value.shape().is_some_and(|own| own.is_empty()) =>
            {
                (self.expression(object), Some(self.expression(index)))
            }
            _ => (self.expression(target), None),
        };
        match (place, mask) {
            (Val::View(view), None) => self.store(&view, op, value),
            (Val::View(view), Some(mask)) => self.store_where(&view, op, value, mask),
            (place, mask) => {
                self.refuse(span, "this cannot be assigned in a run");
                mask.into_iter()
                    .chain([value])
                    .chain(op.map(|_| place.clone()))
                    .for_each(|own| _ = self.read(own, span));
                match op.filter(|_| self.is_in_map()) {
                    Some(op) => self.record_somewhere(&place.aliases(), UseKind::Reduce(reduction(op)), span),
                    None => self.overwrite(&place, span),
                }
            }
        }
    }

    fn is_mask(&self, index: &syntax::Expr) -> bool {
        match &index.kind {
            syntax::ExprKind::Compare(..) => true,
            syntax::ExprKind::Name(name) => {
                self.current().bindings.get(name).is_some_and(|own| own.value.dtype() == Some(DType::Bool))
            }
            syntax::ExprKind::Unary(syntax::Prefix::Invert, inner) => self.is_mask(inner),
            syntax::ExprKind::Binary(Operator::BitAnd | Operator::BitOr | Operator::BitXor, left, right) => {
                self.is_mask(left) && self.is_mask(right)
            }
            syntax::ExprKind::Call(callee, _) => callee.last_name().is_some_and(|name| {
                name.starts_with("logical_") || ["isnan", "isinf", "isfinite"].contains(&name.as_str())
            }),
            _ => false,
        }
    }

    pub(super) fn assign_name(&mut self, name: &Name, value: Val, span: Span) {
        let old = self.current().bindings.get(name).cloned();
        if let Some(old) = old.as_ref().filter(|old| old.is_owner) {
            match &old.value {
                Val::View(view) if self.takes(view, &value) => {
                    return self.store(
                        &View { span: if view.reducer.is_some() { view.span } else { span }, ..view.clone() },
                        None,
                        value,
                    );
                }
                Val::Opaque(_) => {
                    self.read(value, span);
                    return self.overwrite(&old.value, span);
                }
                _ => {}
            }
        }
        let (value, is_owner) = match value {
            Val::View(view) if !view.axes.is_empty() => {
                let is_new = self.routine[view.var].name.is_empty();
                if is_new {
                    self.routine.vars[view.var.0].name = name.clone();
                }
                (Val::View(view), is_new)
            }
            Val::Tensor(own) if own.shape.is_empty() && own.element.is_pure() && self.assignments(name) == 1 => {
                (Val::Tensor(own), false)
            }
            Val::Tensor(_) | Val::View(_) => match self.read(value, span) {
                Some(own) => (Val::View(self.variable(name, own, span)), true),
                None => (Val::unknown(), false),
            },
            other => (self.snapshot(other, span), false),
        };
        match old.filter(|old| old.depth < self.depth) {
            Some(old) => {
                self.refuse(span, format!("`{name}` stands for different arrays on different paths"));
                self.bind(name, Val::Opaque([old.value.aliases(), value.aliases()].concat()), false)
            }
            None => self.bind_lasting(name, value, is_owner, span),
        }
    }

    /// Whether an assignment to a variable's name copies into it, as DaCe does for a value of its own shape.
    fn takes(&self, variable: &View, value: &Val) -> bool {
        let Some(shape) = value.shape() else { return matches!(value, Val::Opaque(_)) };
        let is_same = |(own, other): (Extent, &Extent)| own.length.equals(&other.length);
        let is_single = |shape: &[Extent]| shape.iter().all(Extent::is_one);
        self.is_parameter(variable.var)
            || is_single(&variable.shape()) && is_single(&shape)
            || value.dtype() == Some(variable.dtype)
                && variable.axes.len() == shape.len()
                && variable.shape().into_iter().zip(&shape).all(is_same)
    }

    pub(super) fn store_where(&mut self, target: &View, op: Option<Operator>, value: Val, mask: Val) {
        let span = target.span;
        let (value, mask) = (self.read(value, span), self.read(mask, span));
        self.record_somewhere(&[target.var], UseKind::Write { value: None, inputs: self.counters() }, span);
        self.record_somewhere(op.map(|_| target.var).as_slice(), UseKind::Read, span);
        let (Some(value), Some(mask)) = (value, mask) else { return };
        let changed = match op {
            Some(op) => self.operation(op, [target.tensor(), value].map(Val::Tensor), span),
            None => Val::Tensor(value),
        };
        let chosen = self.combine(
            [Val::Tensor(mask.clone()), changed, Val::Tensor(target.tensor())],
            span,
            |[mask, new, old]| {
                Some(
                    mask.element
                        .clone()
                        .cast(DType::Bool)
                        .select(new.element.clone().cast(target.dtype), old.element.clone()),
                )
            },
        );
        match chosen {
            Val::Tensor(chosen) if mask.shape.len() == target.axes.len() && chosen.shape.len() == mask.shape.len() => {
                let chosen = self.apart_from(target, chosen);
                self.fill(target, &chosen);
            }
            _ => _ = self.refuse(span, "a mask of another rank than its array cannot be run"),
        }
    }

    pub(super) fn store(&mut self, target: &View, op: Option<Operator>, value: Val) {
        let (span, value) = (target.span, self.read(value, target.span));
        let reducer =
            target.reducer.clone().filter(|own| !matches!(own, Reducer::Overwrite)).or(op.map(Reducer::Operator));
        let is_reduction = reducer.is_some() && (op.is_none() || self.is_shared(target.var));
        let kind = match &reducer {
            Some(Reducer::Operator(op)) if is_reduction => UseKind::Reduce(reduction(*op)),
            _ if is_reduction => UseKind::Reduce(None),
            _ => {
                let inputs = value.as_ref().map_or(self.counters(), |value| self.inputs_of(&value.element));
                UseKind::Write { value: value.as_ref().map(|own| own.element.clone()), inputs }
            }
        };
        if reducer.is_some() && !is_reduction {
            self.record(target, UseKind::Read);
        }
        self.record(target, kind);
        let Some((target, value)) = value.and_then(|value| self.aligned(target, value)) else {
            let unknown = self.unknown(target.dtype, span);
            return self.fill(target, &Tensor::scalar(unknown));
        };
        let (old, mut value) = (target.tensor(), self.apart_from(&target, value));
        if is_reduction && value.element.dtype.is_float() == target.dtype.is_float() {
            value = Tensor { is_weak: false, ..value.map(|own| own.cast(target.dtype)) };
        }
        let new = match &reducer {
            Some(Reducer::Operator(op)) => apply(*op, &old, &value),
            Some(Reducer::Function(lambda)) => self.apply_lambda(lambda, [old.clone(), value].map(|own| own.element)),
            _ => Some(value.element),
        };
        match new {
            Some(element) => self.fill(&target, &Tensor { element, ..old }),
            None => _ = self.refuse(span, "this update cannot be run"),
        }
    }

    /// Matches the axes of a value to those of its target. Where broadcasting cannot, DaCe drops the axes of length 1.
    fn aligned(&mut self, target: &View, value: Tensor) -> Option<(View, Tensor)> {
        let broadcasts = |target: &View, value: &Tensor| {
            let fits = |(own, other): (Extent, &Extent)| other.is_one() || !own.is_one() && !differ(&own, other);
            value.shape.len() <= target.axes.len()
                && target.shape().into_iter().rev().zip(value.shape.iter().rev()).all(fits)
        };
        let squeezed = (target.clone().squeezed(), value.squeezed());
        let is_plain = broadcasts(target, &value)
            && (squeezed.0.axes.len() != squeezed.1.shape.len()
                || target.axes.len() == squeezed.0.axes.len() && value.shape.len() == squeezed.1.shape.len());
        let (target, value) = if is_plain { (target.clone(), value) } else { squeezed };
        let spell = |this: &Self, shape: &[Extent]| {
            Vec::from_iter(shape.iter().map(|own| this.routine.spell(&own.length))).join(", ")
        };
        if value.shape.len() > target.axes.len() {
            let message = format!(
                "a value of the shape [{}] is assigned to one of [{}]",
                spell(self, &value.shape),
                spell(self, &target.shape())
            );
            // An extent that is not a number may be 1, and a tasklet's scalar takes the first element.
            match value.shape.iter().all(|own| own.length.as_integer().is_some()) && !target.axes.is_empty() {
                true => self.report(SHAPE_MISMATCH.at(target.span, message)),
                false => self.refuse(target.span, message),
            };
            return None;
        }
        let mut pairs =
            target.shape().into_iter().rev().zip(value.shape.iter().rev()).filter(|(_, other)| !other.is_one());
        pairs.all(|(own, other)| self.same_extent(&own, other, target.span)).then_some(())?;
        Some((target, value))
    }

    /// The value, stored first if writing the target element by element could change it.
    fn apart_from(&mut self, target: &View, value: Tensor) -> Tensor {
        let written = target.subscripts(&slots(target.axes.len()));
        let is_fixed = |own: &Expr| !own.any(&|part| part.var().is_some_and(is_slot));
        let overlaps = |part: &Expr| match &part.kind {
            ExprKind::Element(read) if read.array == target.var => {
                let pairs = || read.values().zip(&written);
                let is_elsewhere = |(read, written): (&Expr, &Expr)| {
                    is_fixed(read) && read.distance(written).is_some_and(|own| own != 0)
                };
                !pairs().all(|(read, written)| read.equals(written)) && !pairs().any(is_elsewhere)
            }
            _ => false,
        };
        match !target.axes.is_empty() && value.element.any(&overlaps) {
            true => Tensor { is_weak: value.is_weak, ..self.stored(value, target.span).tensor() },
            false => value,
        }
    }
}

/// The kind of reduction that an update belongs to.
fn reduction(op: Operator) -> Option<BinaryOp> {
    match op {
        Operator::Shared(BinaryOp::Subtract) => Some(BinaryOp::Add),
        Operator::Shared(BinaryOp::Divide) => Some(BinaryOp::Multiply),
        Operator::Shared(op @ (BinaryOp::Add | BinaryOp::Multiply | BinaryOp::Min | BinaryOp::Max)) => Some(op),
        _ => None,
    }
}
