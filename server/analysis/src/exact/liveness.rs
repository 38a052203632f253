//! Which scalars hold a value that may still be read.

use fixedbitset::FixedBitSet;
use haloscope_ir::exact::{ExprKind, Stmt};
use rustc_hash::FxHashMap;

/// By the variables' numbers. Each branch copies one.
pub(super) type Live = FixedBitSet;

/// Knows what is live at the end of each enclosing block.
#[derive(Default)]
pub(super) struct Liveness(FxHashMap<usize, Live>);

impl Liveness {
    pub fn before_all(&mut self, body: &[Stmt], after: Live) -> Live {
        body.iter().rfold(after, |live, statement| self.before(statement, live))
    }

    fn before(&mut self, statement: &Stmt, mut live: Live) -> Live {
        match statement {
            Stmt::Set { var, .. } if live.contains(var.0) => live.remove(var.0),
            Stmt::If { then, otherwise, .. } => {
                let of_then = self.before_all(then, live.clone());
                live = self.before_all(otherwise, live);
                live.union_with(&of_then);
            }
            Stmt::While { .. } | Stmt::Loop(_) => live.union_with(&self.before_all(statement.blocks()[0], Live::new())),
            Stmt::Block { label, body } => {
                self.0.insert(*label, live.clone());
                live = self.before_all(body, live);
            }
            Stmt::Leave(label) => live = self.0.get(label).cloned().unwrap_or_default(),
            Stmt::Set { .. } | Stmt::Put { .. } | Stmt::Require { .. } => {}
        }
        with_own_reads(statement, live)
    }

    /// Shows `keep` each statement, after those in it, with what is live behind it. Drops those that it turns down, and
    /// gives what is live before the rest. `keep` may change only loops.
    pub fn retain(
        &mut self,
        body: &mut Vec<Stmt>,
        mut live: Live,
        keep: &mut impl FnMut(&mut Stmt, &Live) -> bool,
    ) -> Live {
        for mut statement in std::mem::take(body).into_iter().rev() {
            let mut at_end = if statement.blocks().is_empty() { Live::new() } else { live.clone() };
            match &statement {
                Stmt::While { .. } | Stmt::Loop(_) => at_end = self.before(&statement, at_end),
                Stmt::Block { label, .. } => _ = self.0.insert(*label, live.clone()),
                _ => {}
            }
            let mut inside = Live::new();
            for block in statement.blocks_mut() {
                inside.union_with(&self.retain(block, at_end.clone(), keep));
            }
            if keep(&mut statement, &live) {
                live = match statement {
                    Stmt::If { .. } | Stmt::Block { .. } => with_own_reads(&statement, inside),
                    _ => self.before(&statement, live),
                };
                body.push(statement);
            }
        }
        body.reverse();
        live
    }
}

fn with_own_reads(statement: &Stmt, mut live: Live) -> Live {
    for expr in statement.expressions() {
        expr.walk(&mut |part| {
            if let ExprKind::Scalar(var) = part.kind {
                live.grow_and_insert(var.0);
            }
        });
    }
    live
}
