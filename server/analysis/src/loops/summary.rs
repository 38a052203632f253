//! What each routine does to its arguments, followed through its calls.

use std::sync::Arc;

use dashmap::DashMap;
use haloscope_ir::{Intent, Kernel, Name, Role, RoutineId, Routines, VarId};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::linear::Linear;
use super::reach::Base;

use super::{Certainty, Reach, Touch, Trace, Use, walk};

/// Routines that call each other are traced again until they agree. Past this many rounds, they count as unknown.
const MAX_ROUNDS: usize = 40;
/// A reach that still grows after this many rounds has no bound.
const ROUNDS_OF_REACH: usize = 3;
const MAX_PARTS: usize = 64;

pub(super) type Callees<'a> = &'a dyn Fn(RoutineId) -> Option<Arc<Summary>>;

#[derive(Clone, Default, PartialEq)]
pub struct Summary {
    pub parameters: Vec<Effect>,
    /// The same for the variables of its host, by their keys.
    pub(crate) captured: Vec<(Name, Effect)>,
    /// The integers of modules that the routine itself writes.
    pub(crate) changed_sizes: Vec<Name>,
}

#[derive(Clone, Default, PartialEq)]
pub struct Effect {
    /// Of the value that comes in.
    pub(crate) reads: Option<Certainty>,
    pub(crate) rereads: bool,
    pub(crate) writes: Option<Certainty>,
    /// Some write does not go through a pointer.
    pub(crate) writes_itself: bool,
    pub(crate) parts: Option<Vec<Name>>,
    pub(crate) allocates: bool,
    pub(crate) has_doubtful_write: bool,
    /// Another configuration may write it, or it is lent on.
    pub(crate) is_lent: bool,
    pub reaches: Vec<Reach>,
    /// In terms of the values of the parameters on entry.
    pub(crate) bounds: Vec<[Option<Linear>; 2]>,
    pub(crate) takes_shape: bool,
}

impl Effect {
    /// The most that a routine which is not known may do.
    pub(crate) fn allowed_by(intent: Option<Intent>) -> Effect {
        let unless = |ruled_out| (intent != Some(ruled_out)).then_some(Certainty::Perhaps);
        Effect { reads: unless(Intent::Out), writes: unless(Intent::In), writes_itself: true, ..Effect::default() }
    }

    fn of(trace: &Trace<'_>, var: VarId) -> Effect {
        let declared = &trace.kernel[var].declared;
        // A condition on the data is met sooner or later. One that holds for a whole call may be a mode.
        let is_switch = |guard: &Linear| trace.values.varies(guard) == 0;
        let strength = |touch: &Touch<'_>| {
            touch.certainty.min(if touch.context.is_condensed || touch.context.guards.iter().any(is_switch) {
                Certainty::Sometimes
            } else {
                Certainty::Partly
            })
        };
        let writes = || trace.of(var).filter(|touch| touch.kind == Use::Write && !declared.is_by_value);
        let first = trace.of(var).find(|touch| touch.kind == Use::Read || touch.changes());
        let is_read_first = first.is_some_and(|touch| {
            touch.kind == Use::Read && touch.certainty >= Certainty::Partly && touch.context.guards.is_empty()
        });
        let reads = trace
            .of(var)
            .filter(|touch| touch.kind == Use::Read)
            .map(|touch| touch.certainty.min(Certainty::Sometimes))
            .max();
        let reads_incoming = trace.reads_incoming(var);
        Effect {
            reads: reads
                .filter(|_| reads_incoming)
                .map(|certainty| if is_read_first { Certainty::Partly } else { certainty }),
            rereads: trace.of(var).any(|touch| touch.kind == Use::Reread || touch.kind == Use::Read && !reads_incoming),
            writes: writes().map(strength).max().map(|certainty| {
                if trace.is_filled[var.0] && !declared.is_allocatable { Certainty::Surely } else { certainty }
            }),
            writes_itself: trace.of(var).any(|touch| touch.changes() && !touch.is_indirect),
            parts: written_parts(trace, var),
            allocates: trace.of(var).any(|touch| touch.kind == Use::Allocate),
            is_lent: declared.has_hidden_uses || trace.of(var).any(|touch| touch.kind == Use::Lend),
            reaches: trace.reaches[var.0].clone(),
            bounds: trace.values.bounds[var.0].clone(),
            takes_shape: declared.takes_shape,
            has_doubtful_write: trace.has_doubtful_write[var.0],
        }
    }
}

fn written_parts(trace: &Trace<'_>, var: VarId) -> Option<Vec<Name>> {
    let mut parts = Vec::new();
    for touch in trace.of(var).filter(|touch| touch.changes()) {
        let path = &trace.kernel[touch.var].declared.key[trace.kernel[var].declared.key.len()..];
        match &touch.parts {
            Some(inner) => parts.extend(inner.iter().map(|inner| Name::from(format!("{path}{inner}")))),
            None => parts.push(Some(path).filter(|path| path.len() > 1)?.into()),
        }
    }
    parts.sort_unstable();
    parts.dedup();
    // A list that a recursive type makes longer in every round is cut short.
    Some(parts).filter(|parts| {
        parts.len() <= MAX_PARTS && parts.iter().all(|part| part.matches('%').count() <= ROUNDS_OF_REACH * 2)
    })
}

impl Summary {
    fn of(trace: &Trace<'_>) -> Summary {
        let kernel = trace.kernel;
        let seen = kernel.var_ids().filter(|&var| kernel[var].role == Role::Outer && kernel[var].declared.is_captured);
        let mut captured: Vec<_> = seen.map(|var| (kernel[var].declared.key.clone(), Effect::of(trace, var))).collect();
        for (key, effect) in &trace.passed_on {
            let at_most = |certainty: Option<Certainty>| certainty.map(|certainty| certainty.min(Certainty::Sometimes));
            let position = captured.iter().position(|(own, _)| own == key).unwrap_or_else(|| {
                captured.push((key.clone(), Effect { reads: None, writes: None, parts: None, ..effect.clone() }));
                captured.len() - 1
            });
            let known = &mut captured[position].1;
            (known.reads, known.writes) =
                (known.reads.max(at_most(effect.reads)), known.writes.max(at_most(effect.writes)));
            known.allocates |= effect.allocates;
        }
        let is_counted = |&var: &VarId| {
            kernel[var].role == Role::Outer && kernel[var].declared.is_integer && kernel[var].declared.shape.is_empty()
        };
        let changed = kernel
            .var_ids()
            .filter(is_counted)
            .filter(|&var| trace.of(var).any(|touch| touch.changes() && touch.certainty > Certainty::Perhaps));
        let changed_sizes = changed.map(|var| kernel[var].declared.key.clone()).collect();
        Summary { parameters: kernel.parameters().map(|var| Effect::of(trace, var)).collect(), captured, changed_sizes }
    }

    /// Of a kernel that was not read in full: all that its declarations allow.
    fn unknown(kernel: &Kernel) -> Summary {
        let allowed = |var: VarId| Effect::allowed_by(kernel[var].declared.intent.map(|(intent, _)| intent));
        let seen = kernel.var_ids().filter(|&var| kernel[var].role == Role::Outer && kernel[var].declared.is_captured);
        Summary {
            parameters: kernel.parameters().map(allowed).collect(),
            captured: seen.map(|var| (kernel[var].declared.key.clone(), Effect::allowed_by(None))).collect(),
            changed_sizes: Vec::new(),
        }
    }

    fn widen(&mut self, earlier: &Summary) {
        let pairs = self
            .parameters
            .iter_mut()
            .zip(&earlier.parameters)
            .flat_map(|(own, other)| own.reaches.iter_mut().zip(&other.reaches));
        for (own, other) in pairs.filter(|(own, other)| own != other) {
            let cause = other.irregular.clone().or_else(|| {
                own.from_counter
                    .iter()
                    .chain(own.from_parameters.iter().map(|(_, ends)| ends))
                    .flatten()
                    .next()
                    .cloned()
            });
            *own = other.clone();
            cause.into_iter().for_each(|cause| own.add(Base::Irregular, cause));
        }
    }
}

/// The summaries of one program, worked out when first asked for.
#[derive(Default)]
pub struct Summaries(DashMap<RoutineId, Arc<Summary>, FxBuildHasher>);

impl Summaries {
    pub fn trace<'k>(&self, routines: &'k dyn Routines, id: RoutineId) -> Trace<'k> {
        let kernel = routines.kernel(id);
        for callee in routines.callees(id) {
            if !self.0.contains_key(&callee) {
                Search { summaries: self, routines, order: FxHashMap::default(), open: Vec::new() }.visit(callee);
            }
        }
        walk::trace(kernel, &|callee| self.get(callee))
    }

    fn get(&self, id: RoutineId) -> Option<Arc<Summary>> {
        self.0.get(&id).map(|known| known.clone())
    }

    /// `group` holds routines that all reach each other.
    fn solve(&self, routines: &dyn Routines, group: &[RoutineId], is_cycle: bool) {
        let is_blind = |id: RoutineId| routines.kernel(id).has_unread_source();
        let start = |id: RoutineId| {
            let kernel = routines.kernel(id);
            let nothing = |var: VarId| Effect {
                reaches: vec![Reach::default(); kernel[var].declared.shape.len()],
                bounds: vec![[None, None]; kernel[var].declared.shape.len()],
                parts: Some(Vec::new()),
                ..Effect::default()
            };
            Arc::new(if is_blind(id) {
                Summary::unknown(kernel)
            } else {
                Summary { parameters: kernel.parameters().map(nothing).collect(), ..Summary::default() }
            })
        };
        let mut found: FxHashMap<_, _> = group.iter().map(|&id| (id, start(id))).collect();
        let is_settled = (0..MAX_ROUNDS).any(|round| {
            let mut is_changed = false;
            for &id in group.iter().filter(|&&id| !is_blind(id)) {
                let (kernel, callees) =
                    (routines.kernel(id), |callee| found.get(&callee).cloned().or_else(|| self.get(callee)));
                let summary = routines.allowance(id).spend(|| Summary::of(&walk::trace(kernel, &callees)));
                let mut summary = summary.unwrap_or_else(|_| Summary::unknown(kernel));
                if round >= ROUNDS_OF_REACH {
                    summary.widen(&found[&id]);
                }
                is_changed |= summary != *found[&id];
                found.insert(id, Arc::new(summary));
            }
            !is_changed || !is_cycle
        });
        for (id, summary) in found {
            self.0.insert(id, if is_settled { summary } else { Arc::new(Summary::unknown(routines.kernel(id))) });
        }
    }
}

/// Tarjan's search for the groups of routines that reach each other. It takes no lock, so two threads may do the same
/// work, but neither waits.
struct Search<'a> {
    summaries: &'a Summaries,
    routines: &'a dyn Routines,
    /// `usize::MAX` for those whose group is done.
    order: FxHashMap<RoutineId, usize>,
    open: Vec<RoutineId>,
}

impl Search<'_> {
    fn visit(&mut self, id: RoutineId) -> usize {
        let (own, height) = (self.order.len(), self.open.len());
        self.order.insert(id, own);
        self.open.push(id);
        let mut lowest = usize::MAX;
        for callee in self.routines.callees(id) {
            match self.order.get(&callee) {
                Some(&number) => lowest = lowest.min(number),
                None if !self.summaries.0.contains_key(&callee) => lowest = lowest.min(self.visit(callee)),
                _ => {}
            }
        }
        if lowest < own {
            return lowest;
        }
        let mut group = self.open.split_off(height);
        self.order.extend(group.iter().map(|&id| (id, usize::MAX)));
        group.sort_unstable_by_key(|&id| (&self.routines.kernel(id).name, id.index));
        self.summaries.solve(self.routines, &group, lowest == own);
        usize::MAX
    }
}
