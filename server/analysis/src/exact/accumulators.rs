//! Keeps an element that a whole loop updates in a scalar, which makes `b[i] += a[i, j]` a reduction over `j`.

use std::collections::BTreeMap;

use haloscope_ir::exact::{
    Access, Expr, ExprKind, Loop, Proof, Routine, Stmt, Var, each_access, each_statement, escapes,
};
use haloscope_ir::{Scalar, VarId};

use super::ranges::Ranges;

/// With no `values`, the launch is taken to fit.
pub fn keep_in_scalars(routine: &mut Routine, values: &[Option<Scalar>]) {
    let Routine { vars, body, .. } = routine;
    Promotion { vars, values, ranges: Ranges::default() }.block(body);
}

struct Promotion<'a> {
    vars: &'a mut Vec<Var>,
    values: &'a [Option<Scalar>],
    ranges: Ranges,
}

impl Promotion<'_> {
    fn block(&mut self, body: &mut Vec<Stmt>) {
        for mut statement in std::mem::take(body) {
            let (mark, mut stores) = (self.ranges.mark(), Vec::new());
            if let Stmt::Loop(own) = &mut statement {
                for target in self.accumulators(own) {
                    let (var, dtype) = (VarId(self.vars.len()), self.vars[target.array.0].dtype);
                    self.vars.push(Var { name: Default::default(), span: target.span, dtype, bounds: None });
                    replace(&mut own.body, target.array, var);
                    body.push(Stmt::Set {
                        var,
                        value: Expr { dtype, kind: ExprKind::Element(Box::new(target.clone())) },
                    });
                    stores.push(Stmt::Put { target, value: Expr { dtype, kind: ExprKind::Scalar(var) } });
                }
                self.ranges.enter_loop(own.counter, &own.first.given(self.values), &own.end.given(self.values));
            }
            statement.blocks_mut().into_iter().for_each(|block| self.block(block));
            self.ranges.rewind(mark);
            body.push(statement);
            body.extend(stores);
        }
    }

    /// The elements that a loop reads and writes, and that are the only ones of their arrays which it touches.
    fn accumulators(&self, own: &Loop) -> Vec<Access> {
        if !escapes(&own.body).is_empty() {
            return Vec::new();
        }
        let mut counters = vec![own.counter];
        each_statement(&own.body, &mut |statement| {
            counters.extend(if let Stmt::Loop(inner) = statement { Some(inner.counter) } else { None })
        });
        let mut accesses: BTreeMap<VarId, Vec<(&Access, bool)>> = BTreeMap::new();
        each_access(&own.body, &mut |access, is_write| {
            accesses.entry(access.array).or_default().push((access, is_write))
        });
        let only = |all: Vec<(&Access, bool)>| {
            let (first, _) = all[0];
            let is_fixed =
                first.values().all(|index| index.is_pure() && !counters.iter().any(|&counter| index.mentions(counter)));
            let is_updated = all.iter().any(|own| own.1) && all.iter().any(|own| !own.1);
            let is_alone = all.iter().all(|(other, _)| *other == first && other.limits.is_empty());
            (is_fixed && is_updated && is_alone && self.is_inside(first)).then(|| {
                let mut proven = first.clone();
                proven.subscripts.iter_mut().for_each(|subscript| subscript.proof = Proof::Proven);
                proven
            })
        };
        accesses.into_values().filter_map(only).collect()
    }

    /// The element is touched even where the loop runs nothing, so what was proven inside it does not count.
    fn is_inside(&self, access: &Access) -> bool {
        let rooms = access.values().zip(access.bounds(&self.vars[access.array.0]));
        let mut rooms = rooms.flat_map(|(index, bounds)| [index.clone() - bounds.lower, bounds.upper - index.clone()]);
        self.values.is_empty() || rooms.all(|room| self.ranges.proves(&room.given(self.values)))
    }
}

fn replace(body: &mut [Stmt], array: VarId, scalar: VarId) {
    fn in_expression(expr: &mut Expr, array: VarId, scalar: VarId) {
        match expr.var() == Some(array) {
            true => expr.kind = ExprKind::Scalar(scalar),
            false => expr.operands_mut().into_iter().for_each(|operand| in_expression(operand, array, scalar)),
        }
    }
    for statement in body {
        if let Stmt::Put { target, value } = statement
            && target.array == array
        {
            *statement = Stmt::Set { var: scalar, value: value.clone() };
        }
        statement.expressions_mut().into_iter().for_each(|expr| in_expression(expr, array, scalar));
        statement.blocks_mut().into_iter().for_each(|block| replace(block, array, scalar));
    }
}
