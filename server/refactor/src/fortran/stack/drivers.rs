//! Which routines a user may mean as the driver of a kernel.

use haloscope_fortran::ScopeRef;
use haloscope_fortran::syntax::ScopeKind;
use haloscope_ir::RoutineId;
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::automatic_arrays;
use super::outline::Nesting;
use super::regions::is_parallel;
use crate::fortran::survey::{Survey, callees};

/// Whether a subroutine that `driver` reaches has an array that could move. It is cheap, and proves nothing.
pub fn reaches_automatic_arrays(driver: ScopeRef<'_>) -> bool {
    let (mut reached, mut next) = (IndexSet::from([driver.id()]), 0);
    while let Some(scope) = reached.get_index(next).map(|&id| driver.program.scope(id)) {
        if next > 0 && !automatic_arrays(scope).is_empty() {
            return true;
        }
        next += 1;
        reached.extend(callees(scope).map(ScopeRef::id));
    }
    false
}

/// Up each chain of callers, the first that calls in parallel, or else the last before the main program.
pub fn drivers_of(kernel: ScopeRef<'_>) -> Vec<RoutineId> {
    let (mut drivers, mut chain, mut next) = (Vec::new(), IndexSet::from([kernel.id()]), 0);
    while let Some(&id) = chain.get_index(next) {
        next += 1;
        let Ok(survey) = Survey::of_one_configuration(kernel.program.scope(id)) else { continue };
        let (census, mut is_called) = (survey.census(), false);
        let mut nestings = FxHashMap::default();
        for call in &census[0].calls {
            let nesting = nestings.entry(call.caller.id()).or_insert_with(|| Nesting::of(call.caller));
            let statement = nesting.path_to(call.site.statement).and_then(|mut path| path.pop());
            let in_parallel = statement.is_some_and(|statement| {
                statement.within.iter().any(|&index| is_parallel(&call.caller.directives[index]))
            });
            let is_main = call.caller.kind() == ScopeKind::Program;
            if in_parallel || is_main && id == kernel.id() {
                drivers.push(call.caller.id());
            } else if !is_main {
                chain.insert(call.caller.id());
            }
            is_called |= in_parallel || !is_main;
        }
        drivers.extend((!is_called && id != kernel.id()).then_some(id));
    }
    drivers.sort_unstable();
    drivers.dedup();
    drivers
}
