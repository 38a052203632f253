//! Which loops certainly run in parallel, and what their iterations share.

use haloscope_ir::{Parallel, Sharing};

use super::Lowering;
use crate::syntax::{Directive, Head};
use crate::text::Model;
use crate::unit::{Construct, Stmt, walk};

impl Lowering<'_> {
    /// Called once the body has been lowered.
    pub(super) fn parallel(&mut self, statement: &Stmt, construct: &Construct) -> Option<Parallel> {
        let directives = &self.routine.get().directives;
        if self.routine.has_loose_directive || self.uses_locks {
            return None;
        }
        let around: Vec<_> = statement.within.iter().map(|&index| &directives[index]).collect();
        let mut own = construct.directives.iter().map(|&index| &directives[index]);
        let (span, sharing, locals) = match &construct.head {
            Head::Concurrent { is_forall: true, .. } => return None,
            Head::Concurrent { locals, .. } => (statement.span, Sharing::Unknown, &locals[..]),
            _ => own.find_map(|directive| Some((directive.text, sharing(directive, &around)?, &[][..])))?,
        };
        let mut indices = statement.within.to_vec();
        construct.arms.iter().for_each(|arm| {
            walk(&arm.body, &mut |inner| {
                indices.extend(&inner.within[statement.within.len().min(inner.within.len())..])
            })
        });
        indices.sort_unstable();
        indices.dedup();
        let names = indices
            .into_iter()
            .flat_map(|index| directives[index].privatized())
            .chain(locals.iter().map(|local| &local.name));
        let mut names: Vec<_> = names.collect();
        // The index of every loop in a parallel construct is private.
        let team = statement
            .within
            .iter()
            .copied()
            .rfind(|&index| directives[index].is_compute() && !directives[index].is_loop());
        walk(if team.is_some() { &self.routine.get().body } else { &[] }, &mut |other| {
            if let Some(Construct { head: Head::Do(Some(control)), .. }) =
                other.construct().filter(|_| team.is_some_and(|team| other.within.contains(&team)))
            {
                names.push(&control.index.name);
            }
        });
        let vars: Vec<_> = names.into_iter().map(|name| self.declared_var(name)).collect();
        // A name that is no variable is that of a common block.
        let kernel = &self.result.kernel;
        let commons = kernel.var_ids().filter(|&var| kernel[var].declared.key.starts_with('/') && vars.contains(&None));
        let mut private: Vec<_> = vars.iter().flatten().copied().chain(commons).collect();
        private.extend(self.block_locals.iter().chain(&self.thread_private));
        let is_lockstep = !construct.directives.is_empty()
            && construct.directives.iter().all(|&index| directives[index].name == "simd");
        Some(Parallel { span, private, sharing, is_lockstep })
    }
}

/// `None` where the directive does not promise that the iterations are independent.
fn sharing(directive: &Directive, around: &[&Directive]) -> Option<Sharing> {
    let has = |clause| directive.clause(clause).is_some();
    let team = around.iter().rfind(|outer| outer.model == directive.model && outer.is_compute());
    if !directive.spreads_iterations() || has("ordered") || has("safelen") || has("auto") {
        return None;
    }
    match (directive.model, team) {
        (Model::OpenAcc, Some(team))
            if team.name.starts_with("parallel") || team.name.starts_with("kernels") && has("independent") =>
        {
            Some(Sharing::Arrays)
        }
        (Model::OpenAcc, None) if ["gang", "worker", "vector", "independent"].into_iter().any(has) => {
            Some(Sharing::Unknown)
        }
        (Model::OpenAcc, _) => None,
        (Model::OpenMp, Some(team))
            if team.name.contains("parallel")
                && (directive.name.contains("do") || directive.name == "parallelloop")
                && matches!(team.default(), None | Some("shared" | "none")) =>
        {
            Some(Sharing::All)
        }
        (Model::OpenMp, _) => Some(Sharing::Unknown),
    }
}
