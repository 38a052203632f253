//! What a routine needs: its own arrays, and the most that any of its calls needs.

use haloscope_ir::Name;
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::reachable;
use super::sites::Site;
use super::term::Term;

pub(super) type NeedId = usize;

/// A routine's path, and the name of one of its arrays.
pub(super) type ArrayId = (Name, Name);

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Need {
    pub routine: Name,
    pub arrays: Vec<Array>,
    pub callees: Vec<NeedId>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Array {
    pub id: ArrayId,
    /// A value of the element's type.
    pub sample: Term,
    /// With the length of a character array among them. They can be negative.
    pub extents: Vec<Term>,
}

/// Equal needs are one, so the many paths through a call graph cost little.
#[derive(Default)]
pub(super) struct Needs(IndexSet<Need>);

/// An array whose size cannot be carried out of a call, and why.
pub(super) type Failure = (ArrayId, &'static str);

impl Array {
    pub fn terms(&self) -> impl Iterator<Item = &Term> {
        std::iter::once(&self.sample).chain(&self.extents)
    }
}

impl std::ops::Index<NeedId> for Needs {
    type Output = Need;

    fn index(&self, id: NeedId) -> &Need {
        &self.0[id]
    }
}

impl Needs {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn add(&mut self, mut need: Need) -> NeedId {
        need.arrays
            .iter_mut()
            .flat_map(|array| &mut array.extents)
            .for_each(|extent| *extent = unclamped(extent).clone());
        need.callees.sort_unstable();
        need.callees.dedup();
        self.0.insert_full(need).0
    }

    /// `roots` and all that they reach, each after its callees.
    pub fn below(&self, roots: &[NeedId]) -> Vec<NeedId> {
        let mut found = reachable(roots.iter().copied(), |&id| self[id].callees.iter().copied());
        found.sort_unstable();
        found.into_iter().collect()
    }

    /// A callee's need, as its caller sees it.
    pub fn through(&mut self, id: NeedId, site: &Site<'_>, failures: &mut Vec<Failure>) -> NeedId {
        let mut seen = FxHashMap::default();
        for own in self.below(&[id]) {
            let carry = |array: &Array| {
                let mut terms = array
                    .terms()
                    .map(|term| site.substitute(term))
                    .collect::<Option<Vec<_>>>()
                    .ok_or("its size is worked out inside the call tree")?;
                if site.is_conditional && terms.iter().any(Term::can_fail) {
                    return Err("its size cannot be worked out safely where the program skips the call");
                }
                Ok(Array { id: array.id.clone(), sample: terms.remove(0), extents: terms })
            };
            let need = &self[own];
            let arrays = need
                .arrays
                .iter()
                .filter_map(|array| carry(array).map_err(|reason| failures.push((array.id.clone(), reason))).ok())
                .collect();
            let carried = Need {
                routine: need.routine.clone(),
                arrays,
                callees: need.callees.iter().map(|callee| seen[callee]).collect(),
            };
            seen.insert(own, self.add(carried));
        }
        seen[&id]
    }
}

/// Every extent is clamped where it is multiplied.
fn unclamped(extent: &Term) -> &Term {
    match extent {
        Term::Call(name, arguments) if name == "max" && matches!(arguments[..], [(_, Term::Integer(0)), _]) => {
            unclamped(&arguments[1].1)
        }
        _ => extent,
    }
}
