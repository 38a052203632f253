//! Which routines get a stack, which arrays move, and what each routine then needs.

use haloscope_analysis::loops::{Summaries, Trace};
use haloscope_fortran::syntax::{Action, Category, Expr};
use haloscope_fortran::unit::{Stmt, StmtKind, walk};
use haloscope_fortran::{Configurations, Entity, ScopeRef};
use haloscope_ir::allowance::checkpoint;
use haloscope_ir::{Name, RoutineId};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

use super::arrays::{local_arrays, why_array_stays, why_routine_stays};
use super::module::{self, Module};
use super::names::Names;
use super::need::{Array, ArrayId, Failure, Need, NeedId, Needs};
use super::reachable;
use super::regions::path_to;
use super::sites::{Site, Walker};
use super::slots::is_concurrent;
use super::term::Term;
use super::translate::Translator;
use super::writes::{Write, Writes};
use crate::fortran::census::{Census, Routine};
use crate::fortran::places::{Places, by_text, range_in};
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
    /// Every local array, with why it stays if it does for a reason of its own.
    pub arrays: IndexMap<ArrayId, Option<&'static str>>,
    pub needs: Needs,
    /// Of the routines that take a stack.
    pub need_of: FxHashMap<Name, NeedId>,
    /// The calls of each routine, in all its configurations.
    pub sites: FxHashMap<Name, Vec<Site<'p>>>,
    configurations: &'p Configurations,
    summaries: Vec<Summaries>,
    writes: FxHashMap<(usize, RoutineId), Writes>,
}

impl<'p> Tree<'p> {
    pub fn new(configurations: &'p Configurations, census: Census<'p>, module: Module<'p>) -> Tree<'p> {
        let summaries = configurations.programs.iter().map(|_| Summaries::default()).collect();
        let (pinned, arrays, needs, need_of, sites, writes) = Default::default();
        let mut tree =
            Tree { census, module, pinned, arrays, needs, need_of, sites, configurations, summaries, writes };
        for scope in tree.census.values().flat_map(|routine| &routine.variants) {
            let writes = Writes::of(&tree.trace(*scope));
            tree.writes.insert((tree.configuration(*scope), scope.id()), writes);
        }
        for (path, routine) in tree.census.iter().skip(1) {
            for &variant in &routine.variants {
                for (scope, symbol) in local_arrays(variant) {
                    let own = tree.arrays.entry((path.clone(), symbol.name.name.clone())).or_default();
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

    pub fn writes(&self, scope: ScopeRef<'p>) -> &Writes {
        &self.writes[&(self.configuration(scope), scope.id())]
    }

    pub fn driver(&self) -> &Routine<'p> {
        &self.census[0]
    }

    pub fn moved(&self, path: &Name) -> impl Iterator<Item = &Name> {
        let is_moved = self.need_of.contains_key(path);
        self.arrays
            .iter()
            .filter(move |((own, _), stays)| is_moved && own == path && stays.is_none())
            .map(|((_, name), _)| name)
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
        let concurrent = routine
            .calls
            .iter()
            .filter(|call| call.caller.path() != *self.census.get_index(0).map_or(&Name::default(), |(path, _)| path))
            .find(|call| {
                call.caller.has_loose_directive
                    || path_to(&call.caller.body, call.site.statement)
                        .is_none_or(|path| is_concurrent(call.caller, &path))
            });
        let unplaced = || {
            by_text(&routine.variants)
                .chain(by_text(&routine.interfaces))
                .find_map(|text| Places::of(&text, |_| true).err())
        };
        routine.variants.iter().find_map(own).or(routine.obstacle.clone()).or_else(unplaced).or_else(|| {
            let call = concurrent.filter(|call| self.census.contains_key(&call.caller.path()))?;
            Some(obstacle(
                call.site.name_span,
                format!("`{}` calls it in parallel, and has only one stack to pass", call.caller.name()),
            ))
        })
    }

    /// A routine can take a stack only if every caller has one to give, and none of them is the routine itself.
    fn spread_pins(&mut self) -> IndexSet<Name> {
        let mut order = IndexSet::new();
        let is_driver = |path: &Name| self.census.get_index_of(path) == Some(0);
        let mut waiting: Vec<_> =
            self.census.iter().skip(1).filter(|(path, _)| !self.pinned.contains_key(*path)).collect();
        loop {
            checkpoint();
            let has_stack = |path: &Name| is_driver(path) || order.contains(path);
            let ready: Vec<_> = waiting
                .extract_if(.., |(_, routine)| routine.calls.iter().all(|call| has_stack(&call.caller.path())))
                .collect();
            if ready.is_empty() {
                break;
            }
            order.extend(ready.into_iter().map(|(path, _)| path.clone()));
        }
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
                (true, _) if self.reached(self.callees_of(path)).contains(*path) => {
                    "it is recursive, so its depth has no bound".to_owned()
                }
                (true, caller) => format!("`{caller}` calls it, and cannot take a stack"),
            };
            self.pinned.insert((*path).clone(), obstacle(call.site.name_span, reason));
        }
        order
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
    pub fn conditional_writes(&self, routine: &Routine<'p>, range: &std::ops::Range<usize>) -> Vec<Write> {
        let mut found = Vec::new();
        for &scope in &routine.variants {
            walk(&scope.body, &mut |statement| {
                if statement.branch != scope.branch
                    && range_in(scope, statement.span).is_none_or(|own| range.contains(&own.start))
                {
                    found.extend(self.writes(scope).at(statement).cloned());
                }
            });
        }
        found
    }

    /// Works the needs out from the leaves up, and says whether an array turned out to have to stay.
    pub fn size(&mut self) -> Result<bool, Obstacle> {
        let mut failures = Vec::new();
        (self.needs, self.need_of) = Default::default();
        for path in self.spread_pins().into_iter().rev() {
            let routine = &self.census[&path];
            if !self.sites.contains_key(&path) {
                let untracked = self.conditional_writes(routine, &(0..usize::MAX));
                let sites = |scope: &ScopeRef<'p>| {
                    Walker::new(*scope, self.writes(*scope), untracked.clone())
                        .sites(&scope.get().body[scope.statement_functions().len()..])
                };
                let sites = routine.variants.iter().flat_map(sites).collect();
                self.sites.insert(path.clone(), sites);
            }
            let own = self.arrays.iter().filter(|((own, _), stays)| *own == path && stays.is_none());
            let arrays: Vec<_> = own
                .filter_map(|(id, _)| declared_size(routine, id).map_err(|failure| failures.push(failure)).ok())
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
        failures.into_iter().for_each(|(id, reason)| _ = self.arrays[&id].get_or_insert(reason));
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
