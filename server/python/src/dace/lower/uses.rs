//! Reads values, and lists each access with the loops and conditions around it.

use std::collections::BTreeSet;

use haloscope_ir::exact::{CountedRange, Expr, ExprKind, Frame, Use, UseKind};
use haloscope_ir::{DType, Span, VarId};

use super::Lowering;
use super::value::{Tensor, Val, View, is_slot};

impl Lowering<'_, '_> {
    pub(super) fn record(&mut self, view: &View, kind: UseKind) {
        if let Some(dtype) = self.foreign.get(&view.var) {
            self.refuse(view.span, format!("no executor computes with {dtype}"));
        }
        let (mut context, mut indices) = (self.frames.clone(), Vec::new());
        for axis in &view.axes {
            let counter = self.add_var("", DType::Int64, None, view.span);
            context.push(Frame::Loop(CountedRange {
                counter,
                first: 0.into(),
                end: axis.extent.length.clone(),
                parallel: None,
            }));
            indices.push(Expr::counter(counter));
        }
        let subscripts = Some(view.subscripts(&indices));
        self.uses.push(Use { var: view.var, subscripts, kind, span: view.span, context: context.into() });
    }

    /// An access to elements that are not known.
    pub(super) fn record_somewhere(&mut self, vars: &[VarId], kind: UseKind, span: Span) {
        let context: std::sync::Arc<[Frame]> = self.frames.as_slice().into();
        let of_var = |&var| Use { var, subscripts: None, kind: kind.clone(), span, context: context.clone() };
        self.uses.extend(vars.iter().map(of_var));
    }

    /// `None` for what has no exact form, which has then been refused.
    pub(super) fn read(&mut self, value: Val, span: Span) -> Option<Tensor> {
        match value {
            Val::Tensor(tensor) => return Some(tensor),
            Val::View(view) => {
                self.record(&view, UseKind::Read);
                return Some(view.tensor());
            }
            Val::Tuple(items) => items.into_iter().for_each(|item| _ = self.read(item, span)),
            Val::Opaque(vars) => self.record_somewhere(&vars, UseKind::Read, span),
            Val::Static(_) => {}
        }
        self.refuse(span, "this is no number or array that an executor can compute");
        None
    }

    /// A write of values that are not known.
    pub(super) fn overwrite(&mut self, target: &Val, span: Span) {
        let kind = UseKind::Write { value: None, inputs: self.counters() };
        match target {
            Val::View(view) => {
                self.inputs.insert(view.var, self.counters());
                self.record(view, kind)
            }
            _ => self.record_somewhere(&target.aliases(), kind, span),
        }
    }

    /// Those of the loops around the statement at hand.
    pub(super) fn counters(&self) -> BTreeSet<VarId> {
        self.frames
            .iter()
            .filter_map(|frame| if let Frame::Loop(range) = frame { Some(range.counter) } else { None })
            .collect()
    }

    /// The counters on which a value may depend.
    pub(super) fn inputs_of(&self, value: &Expr) -> BTreeSet<VarId> {
        let mut found = BTreeSet::new();
        value.walk(&mut |part| match part.kind {
            ExprKind::Counter(counter) if !is_slot(counter) => _ = found.insert(counter),
            _ => found.extend(part.var().and_then(|var| self.inputs.get(&var)).into_iter().flatten()),
        });
        found
    }

    pub(super) fn is_in_map(&self) -> bool {
        self.frames.iter().any(|frame| matches!(frame, Frame::Loop(CountedRange { parallel: Some(_), .. })))
    }

    /// Whether several iterations of a map around the statement at hand see this one variable.
    pub(super) fn is_shared(&self, var: VarId) -> bool {
        self.frames
            .iter()
            .any(|frame| matches!(frame, Frame::Loop(range) if range.parallel.is_some() && var < range.counter))
    }
}
