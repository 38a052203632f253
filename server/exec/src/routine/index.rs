//! The index of an element in its flat array, with the checks that the launch has left open.

use haloscope_analysis::launch::Slot;
use haloscope_analysis::launch::routine::dimension_name;
use haloscope_analysis::rules::OUT_OF_BOUNDS;
use haloscope_ir::exact::{self, Access, Bounds, Proof, Sum};
use haloscope_ir::{BinaryOp, DType, Diagnostic, Name, Scalar, Span};

use super::lower::Lowering;
use crate::plan::{Check, Expr, ExprKind, Limit};

/// Where a message says that a run was.
const MAX_COUNTERS_SHOWN: usize = 3;

impl Lowering<'_> {
    pub(super) fn index(&mut self, access: &Access) -> Expr {
        let array = &self.routine[access.array];
        let (mut index, mut stride, mut offset) = (Expr::from(0), exact::Expr::from(1), exact::Expr::from(0));
        let mut of_nothing = None;
        let mut fastest_first = Vec::from_iter(access.subscripts.iter().zip(access.bounds(array)).enumerate());
        if self.routine.is_row_major {
            fastest_first.reverse();
        }
        for (rank, (dimension, (subscript, bounds))) in fastest_first.into_iter().enumerate() {
            // What the launch settles goes into one offset, so that the accesses to an array look alike.
            let (mut value, mut start) = (subscript.value.clone(), bounds.lower.clone());
            if subscript.proof == Proof::Proven && rank == 0 {
                let Sum { terms, constant } = Sum::of(value);
                let (settled, moving) = terms.into_iter().partition(|(term, _)| term.is_settled());
                (value, start) = (
                    Sum { terms: moving, constant }.expression(),
                    start - Sum { terms: settled, constant: 0 }.expression(),
                );
            }
            let value = self.expression(&value);
            let value = match subscript.proof {
                Proof::Proven => value,
                // An executor may evaluate both arms of a branch.
                Proof::Guarded => value.max(self.settled(&bounds.lower)).min(self.settled(&bounds.upper)),
                Proof::Open => self.within(value, &bounds, &array.name, dimension_name(access, dimension), access.span),
            };
            if subscript.proof == Proof::Open && !self.values.is_empty() && self.number(&bounds.extent()) <= 0 {
                of_nothing = Some(value.clone() - self.settled(&bounds.lower));
            }
            index = index + value * self.settled(&stride);
            offset = offset - start * stride.clone();
            stride = stride * bounds.extent();
        }
        index = index + self.settled(&offset);
        let has_copies = |own: &exact::Loop| match &own.mode {
            exact::Mode::Independent { private, .. } => private.contains(&access.array),
            _ => false,
        };
        if let Some(&own) = self.loops.iter().find(|own| has_copies(own)) {
            index = index + (Expr::from(own.counter) - self.settled(&own.first)) * self.settled(&array.size());
        }
        for limit in &access.limits {
            index = index + self.limit(limit, access.span).binary(BinaryOp::Multiply, 0);
        }
        // The check of an empty array always fails, and leaves the index 0.
        of_nothing.unwrap_or(index)
    }

    /// A value that the launch settles. It is passed to the code, which then serves other sizes too.
    fn settled(&mut self, value: &exact::Expr) -> Expr {
        if value.operands().is_empty() {
            return self.expression(value);
        }
        let known = self.derived.iter().find(|(own, _)| own == value).map(|&(_, var)| var);
        Expr::from(known.unwrap_or_else(|| {
            let var = self.add_scalar(Slot::Scalar(Some(Scalar::Int(self.number(value)))));
            self.derived.push((value.clone(), var));
            var
        }))
    }

    fn limit(&mut self, limit: &exact::Limit, span: Span) -> Expr {
        let exact::Limit { name, dimension, value, bounds } = limit;
        let (value, place) = (self.expression(value), format!("dimension {}", dimension + 1));
        if bounds.lower.is_settled() && bounds.upper.is_settled() {
            return self.within(value, bounds, name, place, span);
        }
        let is_above = value.clone().binary(BinaryOp::GreaterEqual, self.expression(&bounds.lower));
        let holds = is_above.and(value.binary(BinaryOp::LessEqual, self.expression(&bounds.upper)));
        let message = format!("`{name}` is accessed outside its bounds in {place}");
        self.insisting(holds, OUT_OF_BOUNDS.at(span, message).about(name.clone()))
    }

    fn within(&mut self, value: Expr, bounds: &Bounds, name: &Name, place: String, span: Span) -> Expr {
        let range = [self.number(&bounds.lower), self.number(&bounds.upper).saturating_add(1)];
        self.checked(value, Limit::Subscript { name: name.clone(), place, range }, span)
    }

    /// 0, or the end of the run.
    pub(super) fn insisting(&mut self, holds: Expr, failure: Diagnostic) -> Expr {
        let span = failure.span;
        self.checked(holds.select(0.into(), 1.into()), Limit::Zero(Box::new(failure)), span)
    }

    fn checked(&mut self, value: Expr, limit: Limit, span: Span) -> Expr {
        let named =
            self.loops.iter().rev().map(|own| own.counter).filter(|&counter| !self.routine[counter].name.is_empty());
        self.plan.checks.push(Check { limit, span, point: named.take(MAX_COUNTERS_SHOWN).collect() });
        Expr { dtype: DType::Int64, kind: ExprKind::Checked(self.plan.checks.len() - 1, Box::new(value)) }
    }
}
