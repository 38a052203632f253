//! Drops the values that nothing reads, such as that of a loop's index after the loop.

use haloscope_ir::exact::{Routine, Stmt, each_access};

use super::liveness::{Live, Liveness};

/// Each round looks one loop further back along a chain of unused values.
const MAX_ROUNDS: usize = 8;

pub fn remove_dead_code(routine: &mut Routine) {
    for _ in 0..MAX_ROUNDS {
        let mut is_seen = vec![false; routine.vars.len()];
        each_access(&routine.body, &mut |access, is_write| is_seen[access.array.0] |= !is_write);
        routine.visible_arrays().for_each(|array| is_seen[array.0] = true);
        let mut has_changed = false;
        Liveness::default().retain(&mut routine.body, Live::new(), &mut |statement, live| {
            let matters = match statement {
                Stmt::Set { var, .. } => live.contains(var.0),
                Stmt::Put { target, .. } => is_seen[target.array.0],
                Stmt::If { .. } | Stmt::Loop(_) | Stmt::Block { .. } => {
                    statement.blocks().iter().any(|block| !block.is_empty())
                }
                Stmt::While { .. } | Stmt::Leave(_) | Stmt::Require { .. } => true,
            };
            has_changed |= !matters;
            matters
        });
        if !has_changed {
            break;
        }
    }
}
