//! Iterations of a map that meet in one element. A finding has two such iterations for a witness, at each of several
//! choices of the sizes, so that no relation between two symbols is what it rests on.

use std::collections::{BTreeMap, BTreeSet};

use haloscope_ir::allowance::checkpoint;
use haloscope_ir::exact::{CountedRange, Expr, ExprKind, Frame, Routine, Sum, Use, UseKind};
use haloscope_ir::rules::NOT_ANALYZED;
use haloscope_ir::{BinaryOp, Diagnostic, Name, Scalar, Span, UnaryOp, VarId};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::rules::DATA_RACE;

/// How much larger each launch value is than the one before it, in each choice of the sizes.
const SPREADS: [i64; 3] = [0, 3, -3];
/// The iterations that are tried of one access, and of all those of a program.
const POINTS: usize = 1024;
const MAX_POINTS: usize = 300_000;
/// The pairs of accesses that are looked at.
const MAX_PAIRS: usize = 100_000;

/// The value of each counter around an access, outermost first.
type Point = Vec<i64>;

struct Search<'a> {
    routine: &'a Routine,
    /// What the smallest launch value is.
    base: i64,
    /// The position of each argument.
    ranks: FxHashMap<&'a Name, i64>,
    points_left: usize,
}

pub(super) fn find(routine: &Routine, uses: &[Use]) -> Vec<Diagnostic> {
    // Only those can meet that have their variable in common, and the outermost loop that shares it.
    let mut groups: BTreeMap<(VarId, VarId), Vec<&Use>> = BTreeMap::new();
    for own in uses.iter().filter(|own| is_candidate(own)) {
        if let Some(range) = own.ranges().find(|range| shares(range, own.var)) {
            groups.entry((own.var, range.counter)).or_default().push(own);
        }
    }
    let mut search = Search::new(routine, groups.values().flatten().copied());
    let (mut found, mut reported, mut pairs) = (Vec::new(), FxHashSet::default(), 0);
    for group in groups.values() {
        let (writes, reads): (Vec<_>, Vec<_>) = (0..group.len()).partition(|&at| group[at].kind.writes());
        for (earlier, &at) in writes.iter().enumerate() {
            let write = group[at];
            let map = write.ranges().find_map(|range| range.parallel);
            if reported.contains(&(write.var, map)) {
                continue;
            }
            let mut others = [&reads[..], &writes[earlier..]].concat();
            others.sort_unstable();
            for other in others {
                pairs += 1;
                if pairs > MAX_PAIRS || search.points_left == 0 {
                    found.push(cut_short(map.unwrap_or(write.span)));
                    return found;
                }
                if let Some(race) = search.race(write, group[other], other > at) {
                    found.push(race);
                    reported.insert((write.var, map));
                    break;
                }
            }
        }
    }
    found
}

fn cut_short(span: Span) -> Diagnostic {
    let limit = format!("{MAX_PAIRS} pairs of accesses or {MAX_POINTS} iterations");
    NOT_ANALYZED.at(span, format!("the search for races in this kernel ends here, at its limit of {limit}"))
}

fn is_candidate(own: &Use) -> bool {
    own.subscripts.as_ref().is_some_and(|subscripts| subscripts.iter().all(Expr::is_pure))
        && !matches!(own.kind, UseKind::Range { .. } | UseKind::Passed)
        && !own.context.iter().any(|frame| matches!(frame, Frame::Unsure))
}

fn shares(range: &CountedRange, var: VarId) -> bool {
    range.parallel.is_some() && var < range.counter
}

/// The tests of the data inside the map that decide if an access happens.
fn data_guards(own: &Use) -> Vec<&Expr> {
    let inside = own.context.iter().skip_while(|frame| !matches!(frame, Frame::Loop(range) if shares(range, own.var)));
    inside
        .filter_map(|frame| if let Frame::Guard(condition) = frame { Some(condition) } else { None })
        .filter(|own| !own.is_pure())
        .collect()
}

/// A test of the data may pick one iteration alone, as in a search. One that adds to a cell, or that has the write in
/// both of its arms, is not of that kind.
fn may_both_happen(write: &Use, other: &Use) -> bool {
    let is_same_cell = write.subscripts == other.subscripts;
    let is_fixed_cell = write.subscripts.iter().flatten().all(Expr::is_settled);
    match (&data_guards(write)[..], &data_guards(other)[..], &write.kind) {
        ([], ..) | (_, [], _) => true,
        ([one], [two], _) if is_same_cell && **two == (*one).clone().unary(UnaryOp::Not) => true,
        (.., UseKind::Write { value: Some(value), .. }) => is_same_cell && is_fixed_cell && value.mentions(write.var),
        _ => false,
    }
}

/// Whether two accesses can only meet in the same iteration of the loop at `depth`, given that they do in those outside it.
fn is_pinned(pair: [&Use; 2], common: &[&CountedRange], depth: usize) -> bool {
    let [one, other] = pair.map(|own| own.subscripts.as_deref().unwrap_or_default());
    let is_outer = |counter: VarId| common[..depth].iter().any(|outer| outer.counter == counter);
    let moves = |part: &Expr| matches!(part.kind, ExprKind::Counter(counter) if !is_outer(counter));
    one.iter().zip(other).filter(|(one, other)| one == other).any(|(index, _)| {
        let moving: Vec<_> = Sum::of(index.clone()).terms.into_iter().filter(|(term, _)| term.any(&moves)).collect();
        matches!(&moving[..], [(term, _)] if *term == Expr::counter(common[depth].counter))
    })
}

impl<'a> Search<'a> {
    fn new<'u>(routine: &'a Routine, uses: impl Iterator<Item = &'u Use>) -> Search<'a> {
        let lengths = uses.flat_map(Use::ranges).map(|range| Sum::of(range.end.clone() - range.first.clone()));
        let margin =
            lengths.filter(|sum| !sum.terms.is_empty()).map(|sum| sum.constant.unsigned_abs().min(1 << 20)).max();
        let ranks = routine.arguments.iter().enumerate().rev().map(|(at, own)| (&own.name, at as i64)).collect();
        Search { routine, base: 12 + 2 * margin.unwrap_or(0) as i64, ranks, points_left: MAX_POINTS }
    }

    fn race(&mut self, write: &Use, other: &Use, is_later: bool) -> Option<Diagnostic> {
        checkpoint();
        let common: Vec<_> = write
            .ranges()
            .zip(other.ranges())
            .take_while(|(one, other)| one.counter == other.counter)
            .map(|pair| pair.0)
            .collect();
        let is_harmless = match (&write.kind, &other.kind) {
            (UseKind::Reduce(one), UseKind::Reduce(other)) => one == other || one.is_none() || other.is_none(),
            // Relaxing towards a least or a greatest value ends the same, whichever value a read sees.
            (UseKind::Reduce(op), UseKind::Read) => !matches!(op, Some(BinaryOp::Add | BinaryOp::Multiply)),
            _ => false,
        };
        let may_meet = (0..common.len())
            .any(|depth| shares(common[depth], write.var) && !is_pinned([write, other], &common, depth));
        if is_harmless || !may_meet || !may_both_happen(write, other) {
            return None;
        }
        let inputs = same_value_inputs(write, other, is_later);
        let conflicts = |one: &Point, other: &Point| {
            let mut differing = common
                .iter()
                .zip(one.iter().zip(other))
                .filter(|(_, (one, other))| one != other)
                .map(|(range, _)| range);
            differing.clone().next().is_some_and(|first| shares(first, write.var))
                && inputs.is_none_or(|inputs| differing.any(|range| inputs.contains(&range.counter)))
        };
        let mut witnesses = SPREADS.into_iter().map(|spread| {
            let mut written: FxHashMap<Vec<i64>, Vec<Point>> = FxHashMap::default();
            self.points(write, spread)
                .into_iter()
                .for_each(|(cell, point)| written.entry(cell).or_default().push(point));
            self.points(other, spread).into_iter().find_map(|(cell, point)| {
                let first = written.get(&cell)?.iter().take(POINTS / 8).find(|own| conflicts(own, &point))?.clone();
                Some((cell, first, point))
            })
        });
        let (cell, one, two) = witnesses.next()??;
        witnesses.all(|witness| witness.is_some()).then(|| self.describe([write, other], &common, &cell, [one, two]))
    }

    /// Some iterations at both ends of each loop, each with the element that it touches.
    fn points(&mut self, own: &Use, spread: i64) -> Vec<(Vec<i64>, Point)> {
        let subscripts = own.subscripts.as_deref().unwrap_or_default();
        let matters = |counter: VarId| {
            subscripts.iter().any(|index| index.mentions(counter))
                || own.context.iter().any(|frame| match frame {
                    Frame::Loop(range) => range.first.mentions(counter) || range.end.mentions(counter),
                    Frame::Guard(condition) => condition.mentions(counter),
                    Frame::Unsure => false,
                })
        };
        let width = (POINTS as f64)
            .powf(1.0 / own.ranges().filter(|range| matters(range.counter)).count().max(1) as f64)
            as i64;
        let givens = self.routine.arguments.len() as i64;
        let counters: Vec<_> = own.ranges().map(|range| range.counter).collect();
        let evaluate = |expr: &Expr, point: &Point| {
            expr.evaluate(&|var| match counters.iter().position(|own| *own == var) {
                Some(at) => point.get(at).copied().map(Scalar::Int),
                None => {
                    let rank = self.ranks.get(&self.routine[var].name).copied().unwrap_or(0);
                    Some(Scalar::Int(self.base + spread * if spread < 0 { rank - givens } else { rank }))
                }
            })
        };
        let mut points = vec![Point::new()];
        for frame in own.context.iter() {
            match frame {
                Frame::Guard(condition) if condition.is_pure() => {
                    points.retain(|point| evaluate(condition, point) == Some(Scalar::Bool(true)))
                }
                Frame::Loop(range) => {
                    let wanted = if matters(range.counter) {
                        width.max(2)
                    } else {
                        1 + i64::from(range.parallel.is_some() && points.len() < POINTS)
                    };
                    let extend = |point: &Point| {
                        let [first, end] =
                            [&range.first, &range.end].map(|bound| evaluate(bound, point).and_then(Scalar::as_int));
                        let (first, end) = first.zip(end).unwrap_or_default();
                        let middle = first.saturating_add((wanted / 2 + 1).min(wanted)).min(end);
                        let values = (first..middle)
                            .chain(end.saturating_sub(wanted - (middle - first).max(0)).max(middle)..end);
                        Vec::from_iter(values.map(|value| [&point[..], &[value]].concat()))
                    };
                    points = points.iter().flat_map(extend).take(4 * POINTS).collect();
                }
                _ => {}
            }
        }
        let with_cell = |point: Point| {
            Some((subscripts.iter().map(|index| evaluate(index, &point)?.as_int()).collect::<Option<_>>()?, point))
        };
        let points: Vec<_> = points.into_iter().filter_map(with_cell).collect();
        self.points_left = self.points_left.saturating_sub(points.len() + 1);
        points
    }

    fn describe(
        &self,
        [write, other]: [&Use; 2],
        common: &[&CountedRange],
        cell: &[i64],
        points: [Point; 2],
    ) -> Diagnostic {
        let name = &self.routine[write.var].name;
        let verb = if other.kind.writes() { "writes" } else { "reads" };
        let message = format!(
            "one iteration of the map writes an element of `{name}` that another {verb}, so the result depends on their order"
        );
        let mut diagnostic = DATA_RACE.at(write.span, message).about(name.clone());
        if other.span != write.span {
            diagnostic = diagnostic.related(other.span, format!("the other {verb} it here"));
        }
        let differing = (0..common.len()).find(|&at| points[0][at] != points[1][at]).unwrap_or(0);
        let (range, index) = (common[differing], &self.routine[common[differing].counter].name);
        let element = if cell.is_empty() { name.to_string() } else { format!("{name}{cell:?}") };
        let example = match index.is_empty() {
            true => format!("two of its iterations meet in `{element}`"),
            false => format!(
                "with sizes of {}, `{index}` = {} and `{index}` = {} meet in `{element}`",
                self.base, points[0][differing], points[1][differing]
            ),
        };
        let help = "for a sum or a product, write `+=` or `*=`, or give the memlet a lambda; to keep an order, loop over `range`";
        diagnostic.related(range.parallel.unwrap_or(write.span), example).help(help)
    }
}

/// Where two iterations that agree in these counters cannot disturb each other, as both store the same value first.
fn same_value_inputs<'a>(write: &'a Use, other: &Use, is_later: bool) -> Option<&'a BTreeSet<VarId>> {
    let UseKind::Write { value, inputs } = &write.kind else { return None };
    let is_same = match &other.kind {
        UseKind::Write { value: others, .. } => {
            value.is_some() && value == others && !value.iter().any(|own| own.mentions(write.var))
        }
        UseKind::Read => is_later && write.subscripts == other.subscripts,
        _ => false,
    };
    is_same.then_some(inputs)
}
