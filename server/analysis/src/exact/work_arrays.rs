//! Local arrays that each iteration of a loop fills before it reads them, such as those of a tridiagonal solver.

use std::collections::BTreeSet;

use haloscope_ir::exact::{Access, Bounds, Expr, Loop, Routine, Stmt, each_access, escapes};
use haloscope_ir::{Scalar, VarId};

use super::ranges::Ranges;

/// Past this many, the oldest is forgotten.
const MAX_REGIONS: usize = 24;

/// Each loop, by its counter, with each array whose values none of its iterations takes in or hands on.
pub(super) fn find(routine: &Routine, values: &[Option<Scalar>]) -> BTreeSet<(VarId, VarId)> {
    let mut locals = BTreeSet::new();
    // For each array, the outermost statements that touch it.
    let mut touching = vec![Vec::<&Stmt>::new(); routine.vars.len()];
    for statement in &routine.body {
        each_access(std::slice::from_ref(statement), &mut |access, is_write| {
            locals.extend(is_write.then_some(access.array));
            let known = &mut touching[access.array.0];
            if known.last().is_none_or(|&last| !std::ptr::eq(last, statement)) {
                known.push(statement);
            }
        });
    }
    for array in routine.visible_arrays() {
        locals.remove(&array);
    }
    let mut found = BTreeSet::new();
    for array in locals {
        let owners = Coverage { array, values, ranges: Ranges::default() }.owners(touching[array.0].iter().copied());
        found.extend(owners.into_iter().flatten().map(|counter| (counter, array)));
    }
    found
}

/// Elements that have certainly been written: the bounds in each dimension.
type Region = Vec<Bounds>;

struct Coverage<'a> {
    array: VarId,
    values: &'a [Option<Scalar>],
    ranges: Ranges,
}

impl Coverage<'_> {
    fn is_touched(&self, statement: &Stmt) -> bool {
        let mut is_touched = false;
        each_access(std::slice::from_ref(statement), &mut |access, _| is_touched |= access.array == self.array);
        is_touched
    }

    fn inside<T>(&mut self, own: &Loop, work: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.ranges.mark();
        self.ranges.enter_loop(own.counter, &own.first.given(self.values), &own.end.given(self.values));
        let done = work(self);
        self.ranges.rewind(mark);
        done
    }

    /// The loops whose iterations read only what they have written. `None` if some read is in no such loop.
    fn owners<'s>(&mut self, body: impl IntoIterator<Item = &'s Stmt>) -> Option<Vec<VarId>> {
        let mut owners = Vec::new();
        for statement in body {
            if !self.is_touched(statement) {
                continue;
            }
            self.check_reads(statement, &[])?;
            let Stmt::Loop(own) = statement else {
                for block in statement.blocks() {
                    owners.extend(self.owners(block)?);
                }
                continue;
            };
            let (is_owner, inner) = self.inside(own, |coverage| {
                (coverage.block(&own.body, Vec::new(), true).is_some(), coverage.owners(&own.body))
            });
            owners.extend(inner.or(is_owner.then(Vec::new))?.into_iter().chain(is_owner.then_some(own.counter)));
        }
        Some(owners)
    }

    fn check_reads(&self, statement: &Stmt, written: &[Region]) -> Option<()> {
        let mut is_covered = true;
        statement.each_own_access(&mut |access, is_write| {
            if access.array == self.array && !is_write {
                is_covered &= self.point(access).is_some_and(|point| written.iter().any(|own| self.holds(own, &point)));
            }
        });
        is_covered.then_some(())
    }

    fn point(&self, access: &Access) -> Option<Region> {
        let point = |value: &Expr| {
            value.is_pure().then(|| value.given(self.values)).map(|at| Bounds { lower: at.clone(), upper: at })
        };
        access.values().map(|value| point(value).filter(|_| !access.is_flat)).collect()
    }

    fn is_at_most(&self, low: &Expr, high: &Expr) -> bool {
        self.ranges.proves(&(high.clone() - low.clone()))
    }

    fn holds(&self, outer: &[Bounds], inner: &[Bounds]) -> bool {
        let holds = |(outer, inner): (&Bounds, &Bounds)| {
            self.is_at_most(&outer.lower, &inner.lower) && self.is_at_most(&inner.upper, &outer.upper)
        };
        outer.iter().zip(inner).all(holds)
    }

    /// Adds a region, and those that it forms with its neighbours.
    fn add(&self, written: &mut Vec<Region>, new: Region) {
        let mut joined = Vec::new();
        for (low, high) in written.iter().flat_map(|old| [(old, &new), (&new, old)]) {
            let differing: Vec<_> = (0..new.len()).filter(|&at| low[at] != high[at]).collect();
            if let [at] = differing[..]
                && self.is_at_most(&high[at].lower, &(low[at].upper.clone() + 1))
            {
                joined.push_mut(low.clone())[at].upper = high[at].upper.clone();
            }
        }
        for region in [new].into_iter().chain(joined) {
            if !written.iter().any(|old| self.holds(old, &region)) {
                written.retain(|old| !self.holds(&region, old));
                written.push(region);
            }
        }
        written.drain(..written.len().saturating_sub(MAX_REGIONS));
    }

    /// What is written after `body`. With `checks`, `None` if it may read anything else.
    fn block(&mut self, body: &[Stmt], mut written: Vec<Region>, checks: bool) -> Option<Vec<Region>> {
        for statement in body {
            if !self.is_touched(statement) {
                continue;
            } else if checks {
                self.check_reads(statement, &written)?;
            }
            match statement {
                Stmt::Put { target, .. } if target.array == self.array => {
                    self.point(target).into_iter().for_each(|point| self.add(&mut written, point));
                }
                Stmt::If { then, otherwise, .. } => {
                    let (then, otherwise) =
                        (self.block(then, written.clone(), checks)?, self.block(otherwise, written, checks)?);
                    let common = |own: &[Region], others: &[Region]| {
                        Vec::from_iter(
                            own.iter().filter(|own| others.iter().any(|other| self.holds(other, own))).cloned(),
                        )
                    };
                    written = common(&then, &otherwise);
                    common(&otherwise, &then).into_iter().for_each(|region| self.add(&mut written, region));
                }
                Stmt::Loop(own) => written = self.counted(own, written, checks)?,
                // These may end before any write.
                Stmt::While { body, .. } | Stmt::Block { body, .. } => _ = self.block(body, written.clone(), checks)?,
                _ => {}
            }
        }
        Some(written)
    }

    fn counted(&mut self, own: &Loop, mut written: Vec<Region>, checks: bool) -> Option<Vec<Region>> {
        let (first, end) = (own.first.given(self.values), own.end.given(self.values));
        let mut each = self.inside(own, |coverage| coverage.block(&own.body, Vec::new(), false))?;
        each.retain(|_| escapes(&own.body).is_empty() && first.is_pure() && end.is_pure());
        let up_to =
            |last: Expr| Vec::from_iter(each.iter().filter_map(|region| swept(region, own.counter, &first, &last)));
        if checks {
            let mut before = written.clone();
            self.inside(own, |coverage| {
                up_to(Expr::counter(own.counter) - 1).into_iter().for_each(|region| coverage.add(&mut before, region));
                coverage.block(&own.body, before, true)
            })?;
        }
        up_to(end - 1).into_iter().for_each(|region| self.add(&mut written, region));
        Some(written)
    }
}

/// What the iterations from `first` to `last` write, where each writes `region`, one element on from the one before.
fn swept(region: &Region, counter: VarId, first: &Expr, last: &Expr) -> Option<Region> {
    let moves = |&at: &usize| region[at].lower.mentions(counter) || region[at].upper.mentions(counter);
    let [at] = Vec::from_iter((0..region.len()).filter(moves))[..] else { return None };
    let Bounds { lower, upper } = &region[at];
    [(1, first, last), (-1, last, first)].into_iter().find_map(|(sign, low, high)| {
        let start = lower.clone() - Expr::counter(counter) * sign;
        let mut swept = region.clone();
        swept[at] = Bounds { lower: start.clone() + low.clone() * sign, upper: start.clone() + high.clone() * sign };
        (!start.mentions(counter) && upper.distance(lower)? >= 0).then_some(swept)
    })
}
