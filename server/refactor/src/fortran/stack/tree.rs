//! Which routines get a stack, which arrays move, and what each routine then needs.

use haloscope_analysis::loops::{Summaries, Trace};
use haloscope_fortran::syntax::{Action, Category, Expr};
use haloscope_fortran::unit::{Stmt, StmtKind};
use haloscope_fortran::{Configurations, Entity, ScopeRef};
use haloscope_ir::allowance::checkpoint;
use haloscope_ir::{Name, RoutineId};
use indexmap::{IndexMap, IndexSet};
use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::arrays::{local_arrays, why_array_stays, why_routine_stays};
use super::module::{self, Module};
use super::names::Names;
use super::need::{Array, ArrayId, Failure, Need, NeedId, Needs};
use super::outline::Outline;
use super::reachable;
use super::sites::{Site, Walker};
use super::slots::is_concurrent;
use super::term::Term;
use super::translate::Translator;
use super::writes::Written;
use crate::fortran::census::{Call, Census, Routine};
use crate::fortran::places::{Places, by_text};
use crate::fortran::survey::callees;
use crate::fortran::{Obstacle, obstacle};

/// Past this many different needs, the statements that compute the size would be beyond review.
const MAX_NEEDS: usize = 20_000;

pub(super) struct Tree<'p> {
    /// The driver comes first.
    pub census: Census<'p>,
    pub module: Module<'p>,
    /// The routines that keep their arguments, by their paths.
    pub pinned: FxHashMap<Name, Obstacle>,
    /// The local arrays of each routine but the driver, each with why it stays if it does for a reason of its own.
    pub arrays: FxHashMap<Name, IndexMap<Name, Option<&'static str>>>,
    pub needs: Needs,
    /// Of the routines that take a stack.
    pub need_of: FxHashMap<Name, NeedId>,
    /// The calls of each routine, in all its configurations.
    pub sites: FxHashMap<Name, Vec<Site<'p>>>,
    configurations: &'p Configurations,
    summaries: Vec<Summaries>,
    outlines: FxHashMap<(usize, RoutineId), Outline<'p>>,
}

impl<'p> Tree<'p> {
    pub fn new(configurations: &'p Configurations, census: Census<'p>, module: Module<'p>) -> Tree<'p> {
        let summaries = configurations.programs.iter().map(|_| Summaries::default()).collect();
        let (pinned, arrays, needs, need_of, sites, outlines) = Default::default();
        let mut tree =
            Tree { census, module, pinned, arrays, needs, need_of, sites, configurations, summaries, outlines };
        for scope in tree.census.values().flat_map(|routine| &routine.variants) {
            let outline = Outline::of(*scope, &tree.trace(*scope));
            tree.outlines.insert((tree.configuration(*scope), scope.id()), outline);
        }
        for (path, routine) in tree.census.iter().skip(1) {
            let arrays = tree.arrays.entry(path.clone()).or_default();
            for &variant in &routine.variants {
                for (scope, symbol) in local_arrays(variant) {
                    let own = arrays.entry(symbol.name.name.clone()).or_default();
                    *own = own.or(why_array_stays(variant, scope, symbol));
                }
            }
            tree.pinned.extend(tree.own_obstacle(routine).map(|obstacle| (path.clone(), obstacle)));
        }
        tree
    }

    fn configuration(&self, scope: ScopeRef<'_>) -> usize {
        self.configurations.programs.iter().position(|program| std::ptr::eq(&**program, scope.program)).unwrap_or(0)
    }

    pub fn trace(&self, scope: ScopeRef<'p>) -> Trace<'p> {
        self.summaries[self.configuration(scope)].trace(scope.program, scope.id())
    }

    /// Of a routine of the tree.
    pub fn outline(&self, scope: ScopeRef<'p>) -> &Outline<'p> {
        &self.outlines[&(self.configuration(scope), scope.id())]
    }

    /// The call's statement, after the constructs around it. `None` for a caller outside the tree too.
    pub fn path_to(&self, Call { caller, site }: &Call<'p>) -> Option<Vec<&'p Stmt>> {
        self.outlines.get(&(self.configuration(*caller), caller.id()))?.nesting.path_to(site.statement)
    }

    pub fn driver(&self) -> &Routine<'p> {
        &self.census[0]
    }

    pub fn moved(&self, path: &Name) -> impl Iterator<Item = &Name> {
        let own = self.arrays.get(path).filter(|_| self.need_of.contains_key(path));
        own.into_iter().flatten().filter(|(_, stays)| stays.is_none()).map(|(name, _)| name)
    }

    fn own_obstacle(&self, routine: &Routine<'p>) -> Option<Obstacle> {
        let own = |scope: &ScopeRef<'p>| {
            let names = Names::new(&[*scope]);
            let reason =
                why_routine_stays(*scope).or_else(|| match scope.body.get(scope.statement_functions().len()) {
                    None => Some("it has no statements"),
                    Some(first) if may_define_function(*scope, first) => {
                        Some("a missing module leaves open where its statements start")
                    }
                    _ if !names.is_free(&module::NAME.into()) => {
                        Some("it has a variable with the name of the stack's module")
                    }
                    _ if names.hides("sizeof") && !self.module.exports("sizeof") => {
                        Some("it hides `SIZEOF`, and the existing `stack_mod` does not supply it")
                    }
                    _ => None,
                });
            Some(obstacle(scope.header.name.span, reason?))
        };
        let is_in_kernel = |call: &&Call<'p>| self.census.get_index_of(&call.caller.path()).is_some_and(|at| at > 0);
        let concurrent = routine.calls.iter().filter(is_in_kernel).find(|call| {
            call.caller.has_loose_directive || self.path_to(call).is_none_or(|path| is_concurrent(call.caller, &path))
        });
        let unplaced = || {
            by_text(&routine.variants)
                .chain(by_text(&routine.interfaces))
                .find_map(|text| Places::of(&text, |_| true).err())
        };
        routine.variants.iter().find_map(own).or(routine.obstacle.clone()).or_else(unplaced).or_else(|| {
            let call = concurrent?;
            Some(obstacle(
                call.site.name_span,
                format!("`{}` calls it in parallel, and has only one stack to pass", call.caller.name()),
            ))
        })
    }

    /// A routine can take a stack only if every caller has one to give, and none of them is the routine itself.
    fn spread_pins(&mut self) -> IndexSet<Name> {
        let (order, is_driver) = (self.callers_first(), |path: &Name| self.census.get_index_of(path) == Some(0));
        let is_waiting = |path: &Name| !order.contains(path) && !self.pinned.contains_key(path);
        let waiting: Vec<_> = self.census.iter().skip(1).filter(|(path, _)| is_waiting(path)).collect();
        let recursive = if waiting.is_empty() { FxHashSet::default() } else { self.recursive_routines() };
        for (path, routine) in &waiting {
            let mut callers = routine
                .calls
                .iter()
                .filter(|call| !is_driver(&call.caller.path()) && !order.contains(&call.caller.path()));
            let Some(call) =
                callers.clone().find(|call| !self.census.contains_key(&call.caller.path())).or_else(|| callers.next())
            else {
                continue;
            };
            let reason = match (self.census.contains_key(&call.caller.path()), call.caller.name().as_str()) {
                (_, "") => "the main program calls it, and has no stack".to_owned(),
                (false, caller) => format!("`{caller}` calls it from outside the driver's tree"),
                (true, _) if recursive.contains(*path) => "it is recursive, so its depth has no bound".to_owned(),
                (true, caller) => format!("`{caller}` calls it, and cannot take a stack"),
            };
            self.pinned.insert((*path).clone(), obstacle(call.site.name_span, reason));
        }
        order
    }

    /// The routines that only the driver and earlier ones call.
    fn callers_first(&self) -> IndexSet<Name> {
        let (mut waits, mut called) = (vec![0; self.census.len()], vec![Vec::new(); self.census.len()]);
        for (callee, (path, routine)) in self.census.iter().enumerate().skip(1) {
            waits[callee] = routine.calls.len() + usize::from(self.pinned.contains_key(path));
            let callers = routine.calls.iter().filter_map(|call| self.census.get_index_of(&call.caller.path()));
            callers.for_each(|caller| called[caller].push(callee));
        }
        let mut ready: Vec<_> = (1..waits.len()).filter(|&own| waits[own] == 0).collect();
        let (mut order, mut last) = (Vec::new(), vec![0]);
        while !last.is_empty() {
            for &callee in last.iter().flat_map(|&caller| &called[caller]) {
                waits[callee] -= 1;
                ready.extend((waits[callee] == 0).then_some(callee));
            }
            ready.sort_unstable();
            order.extend_from_slice(&ready);
            last = std::mem::take(&mut ready);
        }
        order.into_iter().filter_map(|own| Some(self.census.get_index(own)?.0.clone())).collect()
    }

    fn recursive_routines(&self) -> FxHashSet<Name> {
        let mut graph = DiGraphMap::<_, ()>::new();
        for (caller, path) in self.census.keys().enumerate() {
            graph.extend(self.callees_of(path).filter_map(|own| Some((caller, self.census.get_index_of(&own)?))));
        }
        let cycles =
            kosaraju_scc(&graph).into_iter().filter(|own| own.len() > 1 || graph.contains_edge(own[0], own[0]));
        cycles.flatten().filter_map(|own| Some(self.census.get_index(own)?.0.clone())).collect()
    }

    fn callees_of(&self, path: &Name) -> impl Iterator<Item = Name> + use<'_, 'p> {
        let variants = self.census.get(path).into_iter().flat_map(|routine| &routine.variants);
        variants.flat_map(|&scope| callees(scope)).map(ScopeRef::path)
    }

    /// The routines at `paths`, and all that they may call.
    pub fn reached(&self, paths: impl Iterator<Item = Name>) -> IndexSet<Name> {
        reachable(paths, |path| self.callees_of(path))
    }

    /// What only some configurations of a routine write, within `range` of its text.
    pub fn conditional_writes(&self, routine: &Routine<'p>, range: &std::ops::Range<usize>) -> Written {
        routine.variants.iter().flat_map(|&scope| self.outline(scope).conditional_writes(range)).collect()
    }

    /// Works the needs out from the leaves up, and says whether an array turned out to have to stay.
    pub fn size(&mut self) -> Result<bool, Obstacle> {
        let mut failures = Vec::new();
        (self.needs, self.need_of) = Default::default();
        for path in self.spread_pins().into_iter().rev() {
            checkpoint();
            let routine = &self.census[&path];
            if !self.sites.contains_key(&path) {
                let untracked = self.conditional_writes(routine, &(0..usize::MAX));
                let sites = |scope: &ScopeRef<'p>| {
                    Walker::new(*scope, self.outline(*scope), untracked.clone())
                        .sites(&scope.get().body[scope.statement_functions().len()..])
                };
                let sites = routine.variants.iter().flat_map(sites).collect();
                self.sites.insert(path.clone(), sites);
            }
            let own = self.arrays[&path]
                .iter()
                .filter(|(_, stays)| stays.is_none())
                .map(|(name, _)| (path.clone(), name.clone()));
            let arrays: Vec<_> = own
                .filter_map(|id| declared_size(routine, &id).map_err(|failure| failures.push(failure)).ok())
                .collect();
            let called =
                self.sites[&path].iter().filter_map(|site| Some((*self.need_of.get(&site.callee.path())?, site)));
            let callees: Vec<_> = called.map(|(need, site)| self.needs.through(need, site, &mut failures)).collect();
            if self.needs.len() > MAX_NEEDS {
                return Err(obstacle(
                    routine.variants[0].header.name.span,
                    format!("the call tree has more than {MAX_NEEDS} paths that differ in their sizes"),
                ));
            }
            if !arrays.is_empty() || !callees.is_empty() {
                let need = self.needs.add(Need { routine: routine.name().clone(), arrays, callees });
                self.need_of.insert(path, need);
            }
        }
        Ok(self.keep(failures))
    }

    /// Says whether there was a failure.
    pub fn keep(&mut self, failures: Vec<Failure>) -> bool {
        let has_failed = !failures.is_empty();
        for ((path, name), reason) in failures {
            self.arrays.entry(path).or_default().entry(name).or_default().get_or_insert(reason);
        }
        has_failed
    }
}

fn declared_size(routine: &Routine<'_>, id: &ArrayId) -> Result<Array, Failure> {
    let size = |scope: &ScopeRef<'_>| {
        let (symbol, names) = (scope.symbols.get(&id.1)?, Translator::new(*scope));
        let spec = scope.type_spec_of(symbol)?;
        let mut extents =
            symbol.shape.iter().flatten().map(|dimension| names.extent(dimension)).collect::<Option<Vec<_>>>()?;
        if let Some(length) = symbol.length.as_ref().filter(|_| spec.category == Category::Character) {
            extents.push(names.scalar(length)?);
        }
        // As in `REAL X*8(N)`, which the type does not show.
        let sample: Term =
            names.sample(&spec).filter(|_| symbol.length.is_none() || spec.category == Category::Character)?;
        Some(Array { id: id.clone(), sample, extents })
    };
    let sizes = routine
        .variants
        .iter()
        .map(size)
        .collect::<Option<Vec<_>>>()
        .ok_or((id.clone(), "its size or its type cannot be written in the driver"))?;
    if sizes.iter().all(|size| *size == sizes[0]) {
        Ok(sizes[0].clone())
    } else {
        Err((id.clone(), "its size differs between configurations"))
    }
}

/// Under implicit typing, `f(x) = …` is a statement function unless the missing module has an array `f`.
fn may_define_function(scope: ScopeRef<'_>, first: &Stmt) -> bool {
    let StmtKind::Action(Action::Assign { target, .. }) = &first.kind else { return false };
    let name = target.root().filter(|root| root.span != target.span).and_then(Expr::name);
    !scope.ancestors().any(|scope| scope.is_implicit_none)
        && name.is_some_and(|name| matches!(scope.lookup(name), Entity::Doubtful { .. }))
}
