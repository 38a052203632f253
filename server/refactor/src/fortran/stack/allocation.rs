//! Where the driver allocates a stack, how large, and with how many slots.

use std::collections::BTreeMap;
use std::ops::Range;

use haloscope_fortran::syntax::Head;
use haloscope_fortran::text::Label;
use haloscope_fortran::unit::{Stmt, walk};
use haloscope_fortran::{Dispatch, ScopeRef};
use haloscope_ir::allowance::checkpoint;
use haloscope_ir::{Name, Role, Span};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashSet;

use super::need::{Failure, NeedId};
use super::regions::{can_be_left, least, statements_in, wider};
use super::sites::{Site, Walker};
use super::slots::{DriverCall, Slot, is_in_concurrent_construct};
use super::term::Term;
use super::translate::Translator;
use super::tree::Tree;
use super::visibility::View;
use super::writes::{Write, key_holders};
use crate::fortran::{Obstacle, obstacle};

pub(super) struct Allocation<'p> {
    /// The text of the driver that it spans.
    pub range: Range<usize>,
    /// Of the first statement there.
    pub label: Option<Label>,
    pub view: View<'p>,
    pub calls: Vec<DriverCall<'p>>,
    pub needs: IndexSet<NeedId>,
    pub slot: Slot,
    /// The loops whose iterations have a slot each, outermost first, with their counters.
    pub loops: Vec<(&'p Stmt, Term)>,
}

/// What keeps some calls from getting a stack.
#[derive(Default)]
struct Problems {
    arrays: Vec<Failure>,
    routines: Vec<(Name, Obstacle)>,
}

impl Problems {
    fn is_empty(&self) -> bool {
        self.arrays.is_empty() && self.routines.is_empty()
    }
}

impl<'p> Tree<'p> {
    /// `None` where something turned out to have to stay, so that the needs must be worked out again.
    pub fn allocate(&mut self) -> Option<Vec<Allocation<'p>>> {
        let (mut problems, mut ranges, mut loops) =
            (Problems::default(), IndexMap::<Span, Range<usize>>::new(), Vec::new());
        let driver = self.census.get_index(0)?.0.clone();
        for (path, routine) in self.census.iter().filter(|(path, _)| self.need_of.contains_key(*path)) {
            for call in routine.calls.iter().filter(|call| call.caller.path() == driver) {
                let around = self.path_to(call).filter(|around| !is_in_concurrent_construct(around));
                match around.as_ref().and_then(|around| least(call.caller, around)) {
                    Some(range) => {
                        let known = ranges.entry(call.site.name_span.text_only()).or_insert(range.clone());
                        *known = known.start.min(range.start)..known.end.max(range.end);
                        loops.extend(around.iter().flat_map(|around| wider(call.caller, around)));
                    }
                    None => problems.routines.push((
                        path.clone(),
                        obstacle(
                            call.site.name_span,
                            "the driver calls it in a `DO CONCURRENT`, which cannot take an address",
                        ),
                    )),
                }
            }
        }
        let mut least: Vec<_> = ranges.into_values().collect();
        least.sort_by_key(|range| range.start);
        least.dedup_by(|next, kept| (next.start < kept.end).then(|| kept.end = kept.end.max(next.end)).is_some());
        // By where they start. The ranges do not overlap.
        let mut allocations: BTreeMap<_, _> =
            least.iter().map(|range| (range.start, self.allocations_for(range, &mut problems))).collect();
        allocations.retain(|_, own| !own.is_empty());
        if !problems.is_empty() {
            self.keep(problems.arrays);
            problems.routines.into_iter().for_each(|(path, obstacle)| _ = self.pinned.entry(path).or_insert(obstacle));
            return None;
        }
        // One allocation serves a whole loop of serial calls, where their sizes are known before it.
        loops.sort_by_key(|range| (range.start, std::cmp::Reverse(range.end)));
        loops.dedup();
        for range in loops {
            let is_inside = |own: &Allocation<'_>| range.start <= own.range.start && own.range.end <= range.end;
            let begun = allocations.range(..range.end).rev().flat_map(|(_, own)| own);
            let mut overlapping = begun.take_while(|own| range.start < own.range.end);
            if overlapping.all(|own| is_inside(own) && own.calls.iter().all(DriverCall::is_serial)) {
                let mut problems = Problems::default();
                let wide = self.allocations_for(&range, &mut problems);
                // Otherwise the driver would run through the loop twice, and to its end.
                let below =
                    self.needs.below(&wide.iter().flat_map(|own| own.needs.iter().copied()).collect::<Vec<_>>());
                let mut terms =
                    below.into_iter().flat_map(|need| &self.needs[need].arrays).flat_map(|array| array.terms());
                let file = self.driver().variants[0].header.span.file;
                let is_within = |span: Span| span.file == file && range.contains(&span.range().start);
                let is_own = |part: &Term| matches!(part, Term::Counter(counter) if is_within(counter.span));
                if problems.is_empty() && !terms.any(|term| term.any(&is_own)) {
                    allocations.extract_if(range.clone(), |_, _| true).for_each(drop);
                    allocations.extend((!wide.is_empty()).then_some((range.start, wide)));
                }
            }
        }
        Some(allocations.into_values().flatten().collect())
    }

    fn allocations_for(&mut self, range: &Range<usize>, problems: &mut Problems) -> Vec<Allocation<'p>> {
        let (mut calls, mut view, mut label, mut misfit) = (Vec::new(), View::default(), None, None);
        let conditional = self.conditional_writes(self.driver(), range);
        for &driver in &self.driver().variants {
            checkpoint();
            let (outer, body) = statements_in(driver, range).unwrap_or_else(|| {
                misfit = Some("a conditional of the driver's cuts through the construct that calls it");
                (Vec::new(), &driver.get().body)
            });
            let mut untracked = conditional.clone();
            untracked.extend(self.written_by_callees(driver, body));
            let mut walker = Walker::new(driver, self.outline(driver), untracked);
            walker.is_driver = true;
            outer.iter().for_each(|statement| walker.enter(statement));
            let sites = walker.sites(body).into_iter().filter(|site| self.need_of.contains_key(&site.callee.path()));
            calls.extend(sites.map(|site| DriverCall { driver, site }));
            view.add(driver, &outer, body);
            label = label.or(body.first().and_then(|first| first.label));
            misfit = misfit.or(can_be_left(body).then_some("a jump leaves the construct in which the driver calls it"));
        }
        let pin = |call: &DriverCall<'p>, reason| (call.site.callee.path(), obstacle(call.site.call.name_span, reason));
        let misfit = misfit.or((!view.has_intrinsics(&self.module))
            .then_some("the driver hides an intrinsic function that the existing `stack_mod` does not supply"));
        problems.routines.extend(misfit.into_iter().flat_map(|reason| calls.iter().map(move |call| pin(call, reason))));
        let mut by_site = IndexMap::<Span, Vec<DriverCall<'p>>>::new();
        calls.into_iter().for_each(|call| by_site.entry(call.site.call.name_span.text_only()).or_default().push(call));
        let is_threaded = by_site.values().flatten().all(|call| {
            call.is_serial()
                || call.team().is_some_and(|count| count.is_none_or(|count| view.can_write(&count, &self.module)))
        });
        let mut allocations = Vec::<Allocation<'p>>::new();
        for calls in by_site.into_values() {
            let mut needs: Vec<_> = calls
                .iter()
                .map(|call| {
                    self.needs.through(self.need_of[&call.site.callee.path()], &call.site, &mut problems.arrays)
                })
                .collect();
            needs.dedup();
            for array in self.needs.below(&needs).into_iter().flat_map(|need| &self.needs[need].arrays) {
                if !array.terms().all(|term| view.can_write(term, &self.module)) {
                    problems.arrays.push((
                        array.id.clone(),
                        "its size or its type depends on something that the driver cannot see",
                    ));
                }
            }
            let owner = match calls.iter().all(DriverCall::is_serial) {
                true => Some((Slot::Single, Vec::new())),
                false if !calls.iter().all(DriverCall::can_be_given_slot) => None,
                false if is_threaded => calls
                    .iter()
                    .all(|call| !call.parallel_loops().is_empty() || call.site.statement.label.is_none())
                    .then(|| (Slot::Thread, Vec::new())),
                false => self.slots_by_iteration(&calls, &needs, &view),
            };
            let Some((slot, loops)) = owner else {
                problems.routines.push(pin(
                    &calls[0],
                    "the driver calls it in a parallel construct whose callers cannot each be given a slot",
                ));
                continue;
            };
            // Two loop nests of one region can run at once, and columns that share a slot must all use it alike.
            let is_shared = |loops: &[(&Stmt, Term)], calls: &[DriverCall<'_>]| {
                slot > Slot::Thread && calls.iter().any(|call| call.parallel_loops().len() > loops.len())
            };
            let is_alike = |own: &&mut Allocation<'p>| {
                own.slot == slot
                    && own.loops.iter().map(|(_, counter)| counter).eq(loops.iter().map(|(_, counter)| counter))
                    && !is_shared(&own.loops, &own.calls)
                    && !is_shared(&loops, &calls)
            };
            match allocations.iter_mut().find(is_alike) {
                Some(own) => {
                    own.needs.extend(needs);
                    own.calls.extend(calls);
                }
                None => allocations.push(Allocation {
                    range: range.clone(),
                    label,
                    view: view.clone(),
                    calls,
                    needs: needs.into_iter().collect(),
                    slot,
                    loops,
                }),
            }
        }
        allocations
    }

    /// The variables of modules and common blocks that the calls in `body` may write.
    fn written_by_callees(&self, driver: ScopeRef<'p>, body: &[Stmt]) -> Vec<Write> {
        let (mut calls, mut written) = (Vec::new(), Vec::new());
        walk(body, &mut |statement| calls.extend(self.outline(driver).calls_in(statement)));
        let lowered = driver.program.lowered(driver.id());
        let mut is_open = calls.iter().any(|call| call.dispatch == Dispatch::AtRunTime);
        let called = calls
            .iter()
            .flat_map(|call| &call.candidates)
            .chain(lowered.escapes.iter().map(|(id, _)| id))
            .map(|&id| driver.program.scope(id).path());
        for &scope in
            self.reached(called).iter().filter_map(|path| self.census.get(path)).flat_map(|routine| &routine.variants)
        {
            let lowered = scope.program.lowered(scope.id());
            is_open |= lowered.calls.iter().any(|call| call.dispatch == Dispatch::AtRunTime);
            let (kernel, own) = (&lowered.kernel, self.outline(scope).writes.within(&scope.body));
            let outer = kernel.vars.iter().filter(|var| var.role == Role::Outer && !var.declared.is_captured);
            let globals: FxHashSet<_> = outer.map(|var| var.declared.key.as_str()).collect();
            let is_global = |write: &Write| key_holders(&write.path).any(|key| globals.contains(key));
            let paths: FxHashSet<_> = own.iter().map(|write| &write.path).collect();
            written.extend(own.iter().filter(|write| is_global(write)).cloned());
            let commons =
                kernel.vars.iter().filter(|var| var.declared.key.starts_with('/') && paths.contains(&var.declared.key));
            written.extend(commons.map(|var| Write::any_common(var.span)));
            // The other configurations of a file outside the program are not looked at.
            let is_outside = !scope.program.search.is_member(&scope.unit.file.path);
            let hidden = lowered
                .kernel
                .vars
                .iter()
                .filter(|var| is_outside && var.role == Role::Outer && var.declared.has_hidden_uses);
            written.extend(hidden.map(|var| Write { path: var.declared.key.clone(), moves: true }));
        }
        written.extend(is_open.then(Write::any_global));
        written
    }

    fn slots_by_iteration(
        &self,
        calls: &[DriverCall<'p>],
        needs: &[NeedId],
        view: &View<'p>,
    ) -> Option<(Slot, Vec<(&'p Stmt, Term)>)> {
        let mut spans: Vec<_> =
            calls.iter().flat_map(DriverCall::parallel_loops).map(|(statement, _)| statement.span).collect();
        spans.sort_unstable();
        spans.dedup();
        let loops_of = |call: &DriverCall<'p>| {
            let is_counted = |statement: &Stmt| {
                statement.construct().is_some_and(|construct| matches!(construct.head, Head::Do(_)))
                    && statement.span.call == call.driver.header.span.call
            };
            let is_usable = |counter: &Term| view.can_write(counter, &self.module) && call.site.is_steady(counter);
            let loops = call.site.nest.iter().filter(|(statement, _)| spans.contains(&statement.span));
            let loops = loops
                .map(|(statement, counter)| {
                    Some((*statement, counter.clone().filter(|counter| is_counted(statement) && is_usable(counter))?))
                })
                .collect::<Option<Vec<_>>>()?;
            // An inner `DEFAULT` clause knows nothing of the variables in an outer loop's bounds.
            let is_literal =
                |(_, counter): &(&Stmt, Term)| matches!(counter.parts()[..], [Term::Integer(_), _, Term::Integer(_)]);
            let is_nameable = loops.iter().all(is_literal)
                || call
                    .directives()
                    .filter(|directive| directive.is_compute())
                    .skip(1)
                    .all(|inner| inner.default().is_none());
            (loops.len() == spans.len() && is_nameable && call.is_told_apart_by_loops()).then_some(loops)
        };
        let variants = calls.iter().map(loops_of).collect::<Option<Vec<_>>>()?;
        let mut loops = variants
            .first()
            .filter(|first| variants.iter().all(|own| own.iter().map(|own| &own.1).eq(first.iter().map(|own| &own.1))))?
            .clone();
        if let [.., (outer, _), (inner, column)] = &loops[..] {
            let directives =
                |statement: &'p Stmt| statement.construct().map_or(&[][..], |construct| &construct.directives);
            let is_own_loop = !directives(inner).is_empty()
                && directives(inner).iter().all(|index| !directives(outer).contains(index));
            if is_own_loop
                && needs.len() == 1
                && calls.iter().all(|call| self.keeps_to_rows(&call.site, column, needs[0]))
            {
                loops.pop();
                return Some((Slot::Block, loops));
            }
        }
        Some(([Slot::Single, Slot::Block].get(loops.len()).copied().unwrap_or(Slot::Iteration), loops))
    }

    /// Whether calls that differ only in `column` lay their arrays out alike, and each touch their own row of each.
    fn keeps_to_rows(&self, site: &Site<'p>, column: &Term, need: NeedId) -> bool {
        let is_one_layout = self.needs.below(&[need]).into_iter().map(|id| &self.needs[id]).all(|need| {
            need.callees.len() <= 1
                && need
                    .arrays
                    .iter()
                    .flat_map(|array| array.terms())
                    .all(|term| !term.any(&|part| matches!(part, Term::Counter(_))))
        });
        is_one_layout && self.passes_row(site, column)
    }

    fn passes_row(&self, site: &Site<'p>, column: &Term) -> bool {
        let path = site.callee.path();
        let is_row = |name: &Name| {
            self.census[&path].variants.iter().all(|&scope| {
                let (trace, position) = (self.trace(scope), scope.symbols.get(name).and_then(|symbol| symbol.dummy));
                let is_own_row = |array: &Name| {
                    let Some(var) = trace
                        .kernel
                        .var_ids()
                        .find(|&var| trace.kernel[var].name == *array && trace.kernel[var].role == Role::Temporary)
                    else {
                        return false;
                    };
                    trace.of(var).next().is_none()
                        || !trace.kernel[var].declared.is_aliased
                            && trace.reaches[var.0]
                                .iter()
                                .any(|reach| position.is_some() && reach.only_parameter() == position)
                };
                let own = Translator::new(scope).named(name).and_then(|value| value.term);
                let mut inner =
                    self.sites[&path].iter().filter(|inner| self.need_of.contains_key(&inner.callee.path()));
                self.moved(&path).all(is_own_row)
                    && own.is_some_and(|own| inner.all(|inner| inner.is_steady(&own) && self.passes_row(inner, &own)))
            })
        };
        site.dummies_given(column).iter().any(is_row)
    }
}
