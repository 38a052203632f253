//! All that can change: variables, attributes, lists and dictionaries. A state is cheap to copy, and two can be merged.

use std::rc::Rc;

use haloscope_ir::operator::{Doubt, Kind, Term};
use rustc_hash::FxHashSet;

use super::Object;
use super::object::MAX_ITEMS;
use super::variables::Variables;
use crate::eval::Value;

/// Visiting so many costs about as much as a step.
const ITEMS_PER_STEP: usize = 32;
/// Nothing that comes from these is one of Devito's objects.
const PLAIN_PACKAGES: [&str; 9] = ["argparse", "h5py", "json", "random", "scipy", "sys", "time", "tomllib", "yaml"];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct CellId(usize);

/// A scope or an instance uses `names`, a list `items`, and a dictionary `keys` with `items`.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Cell {
    pub names: Variables,
    pub keys: Vec<Object>,
    pub items: Vec<Object>,
    /// What else it may hold, at any place.
    pub unseen: Option<Doubt>,
}

pub(super) type State = Vec<Rc<Cell>>;

#[derive(Default)]
pub(super) struct Heap {
    cells: State,
    /// The items that have been walked or copied, and not yet paid for.
    work: std::cell::Cell<usize>,
}

impl Cell {
    pub fn get(&self, key: &Object) -> Option<&Object> {
        self.keys.iter().position(|own| own == key).map(|at| &self.items[at])
    }

    pub fn open(&mut self, doubt: Doubt) {
        self.unseen = self.unseen.max(Some(doubt));
    }

    pub fn extend(&mut self, items: Vec<Object>, unseen: Option<Doubt>) {
        self.unseen = self.unseen.max(unseen);
        if self.items.len() + items.len() > MAX_ITEMS { self.open(Doubt::Anything) } else { self.items.extend(items) }
    }

    pub fn insert(&mut self, key: Object, value: Object) {
        match self.keys.iter().position(|own| *own == key) {
            _ if !key.is_known() || self.keys.len() >= MAX_ITEMS => self.forget(),
            Some(at) => self.items[at] = value,
            None => {
                self.keys.push(key);
                self.items.push(value);
            }
        }
    }

    pub fn forget(&mut self) {
        *self = Cell { unseen: Some(Doubt::Anything), ..Cell::default() };
    }
}

impl Heap {
    pub fn add(&mut self, cell: Cell) -> CellId {
        self.cells.push(Rc::new(cell));
        CellId(self.cells.len() - 1)
    }

    pub fn list(&mut self, items: Vec<Object>, unseen: Option<Doubt>) -> Object {
        let mut cell = Cell::default();
        cell.extend(items, unseen);
        Object::List(self.add(cell))
    }

    pub fn dict(&mut self, entries: Vec<(Object, Object)>, is_open: bool) -> Object {
        let mut cell = Cell { unseen: is_open.then_some(Doubt::Foreign), ..Cell::default() };
        entries.into_iter().for_each(|(key, value)| cell.insert(key, value));
        Object::Dict(self.add(cell))
    }

    pub fn charge(&self, items: usize) {
        self.work.set(self.work.get().saturating_add(items));
    }

    /// The work since this was last asked, in steps.
    pub fn steps_owed(&self) -> usize {
        self.work.replace(self.work.get() % ITEMS_PER_STEP) / ITEMS_PER_STEP
    }

    pub fn get(&self, id: CellId) -> &Cell {
        &self.cells[id.0]
    }

    pub fn change(&mut self, id: CellId) -> &mut Cell {
        let cell = &self.cells[id.0];
        self.charge(cell.keys.len() + if Rc::strong_count(cell) > 1 { cell.items.len() } else { 0 });
        Rc::make_mut(&mut self.cells[id.0])
    }

    pub fn state(&self) -> State {
        self.charge(self.cells.len() / 4);
        self.cells.clone()
    }

    /// The cells that are younger than the state stay, as a value may still point to them.
    pub fn restore(&mut self, state: State) {
        self.cells.splice(..state.len(), state);
    }

    /// Keeps what holds both now and in `other`. Gives whether that is less than `other` knows.
    pub fn merge(&mut self, other: &State) -> bool {
        let mut is_wider = false;
        for (at, theirs) in other.iter().enumerate() {
            if !Rc::ptr_eq(&self.cells[at], theirs) {
                let merged = self.merged(&self.cells[at], theirs);
                is_wider |= merged != **theirs;
                self.cells[at] = Rc::new(merged);
            }
        }
        is_wider
    }

    fn merged(&self, ours: &Cell, theirs: &Cell) -> Cell {
        self.charge(ours.items.len() + ours.keys.len().pow(2));
        let mut both = Cell { names: theirs.names.clone(), unseen: ours.unseen.max(theirs.unseen), ..Cell::default() };
        let changed: FxHashSet<_> = ours.names.changes_apart(&theirs.names).inspect(|_| self.charge(1)).collect();
        // Where one path has no such name, using it would raise an error.
        for name in changed {
            let other = theirs.names.get(name).cloned().or(theirs.unseen.map(Object::Unknown));
            match (ours.names.get(name), other) {
                (Some(own), Some(other)) => both.names.insert(name.clone(), self.either(own, &other)),
                (Some(own), None) => both.names.insert(name.clone(), own.clone()),
                (None, _) if ours.unseen.is_some() => both.names.remove(name),
                (None, _) => {}
            }
        }
        if ours.keys.is_empty() && theirs.keys.is_empty() {
            let shared = ours.items.iter().zip(&theirs.items).take_while(|(one, other)| one == other).count();
            both.items = ours.items[..shared].to_vec();
            let others = ours.items[shared..].iter().chain(&theirs.items[shared..]);
            both.unseen = others.map(|item| self.doubt(item)).max().max(both.unseen);
            return both;
        }
        for (key, other) in theirs.keys.iter().zip(&theirs.items) {
            match ours.get(key) {
                Some(own) => both.insert(key.clone(), self.either(own, other)),
                None => both.open(Doubt::Anything),
            }
        }
        if both.keys.len() < ours.keys.len() {
            both.open(Doubt::Anything);
        }
        both
    }

    pub fn either(&self, one: &Object, other: &Object) -> Object {
        match (one, other) {
            _ if one == other => one.clone(),
            (Object::Tuple(one), Object::Tuple(other)) if one.len() == other.len() => {
                Object::tuple(one.iter().zip(other.iter()).map(|(one, other)| self.either(one, other)))
            }
            // Whether it is `None` decides more than a value does.
            _ if one.is_none() || other.is_none() => Object::Unknown(Doubt::Anything),
            _ => Object::Unknown(self.doubt(one).max(self.doubt(other))),
        }
    }

    /// Visits an object and all that it holds, each cell once.
    fn walk(&self, object: &Object, seen: &mut FxHashSet<CellId>, visit: &mut impl FnMut(&Object)) {
        self.charge(object.as_term().map_or(1, |term| term.size() as usize));
        visit(object);
        match object {
            Object::Tuple(items) => items.iter().for_each(|item| self.walk(item, seen, visit)),
            Object::Bound(parts) => self.walk(&parts.0, seen, visit),
            Object::Method(parts) => self.walk(&parts.0, seen, visit),
            Object::List(id) | Object::Dict(id) | Object::Instance(_, id) if seen.insert(*id) => {
                let cell = self.get(*id);
                cell.unseen.into_iter().for_each(|doubt| visit(&Object::Unknown(doubt)));
                cell.names.values().chain(&cell.keys).chain(&cell.items).for_each(|item| self.walk(item, seen, visit));
            }
            _ => {}
        }
    }

    /// What can come of an object that is given to code which cannot be followed.
    pub fn doubt(&self, object: &Object) -> Doubt {
        let mut most = Doubt::Number;
        self.walk(object, &mut FxHashSet::default(), &mut |part| {
            most = most.max(match part {
                Object::Unknown(doubt) => *doubt,
                Object::Constant(own)
                    if own.missing_package().is_some_and(|own| PLAIN_PACKAGES.contains(&own.as_str())) =>
                {
                    Doubt::Number
                }
                Object::Constant(Value::Missing(_) | Value::Module(_)) => Doubt::Foreign,
                Object::Constant(_) | Object::Range(_) | Object::Tuple(_) | Object::List(_) | Object::Dict(_) => {
                    Doubt::Number
                }
                Object::Term(term) => {
                    let holds = |part: &Term| match part.kind() {
                        Kind::Unknown(own) => own.doubt == Doubt::Anything,
                        kind => matches!(kind, Kind::Access(_)),
                    };
                    if term.any(&holds) { Doubt::Anything } else { Doubt::Foreign }
                }
                Object::Closure(_) | Object::Bound(_) | Object::Super(_) => Doubt::Anything,
                Object::Matrix(_) | Object::Equation(_) | Object::Operator(_) => Doubt::Anything,
                _ => Doubt::Foreign,
            });
        });
        most
    }

    /// Code that cannot be followed may change all that it is given.
    pub fn escape(&mut self, object: &Object) {
        let mut cells = FxHashSet::default();
        self.walk(object, &mut cells, &mut |_| {});
        cells.into_iter().for_each(|id| self.change(id).forget());
    }
}
