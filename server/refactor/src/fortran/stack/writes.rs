//! What statements may write, and whether a term keeps its value through that.

use std::borrow::Borrow;
use std::ops::Bound;

use haloscope_analysis::loops::{Trace, Use};
use haloscope_fortran::unit::{Stmt, walk};
use haloscope_ir::{Name, Role, Span};
use rpds::RedBlackTreeMap;
use rustc_hash::FxHashMap;

use super::term::Term;

/// A variable or a component, by its key.
#[derive(Clone)]
pub(super) struct Write {
    pub path: Name,
    /// It may get other bounds.
    pub moves: bool,
}

/// What each statement may write.
pub(super) struct Writes(FxHashMap<Span, Vec<(Write, bool)>>);

impl Write {
    /// A common block that is spelt out anew may give its memory other names. One from an include file does not.
    pub fn any_common(declaration: Span) -> Write {
        let home = if declaration.call.is_some() { format!("{}:", declaration.file.0) } else { "own".to_owned() };
        Write { path: format!("/@{home}").into(), moves: true }
    }

    /// What a procedure that is chosen at run time may write.
    pub fn any_global() -> Write {
        Write { path: Name::default(), moves: true }
    }
}

impl Writes {
    pub fn of(trace: &Trace<'_>) -> Writes {
        let mut writes = FxHashMap::<_, Vec<_>>::default();
        for touch in
            trace.touches.iter().filter(|touch| touch.changes() && trace.kernel[touch.var].role != Role::Carrier)
        {
            let declared = &trace.kernel[touch.var].declared;
            let is_own_call = touch.call.is_some_and(|call| call.span == touch.statement);
            let paths = touch.parts.clone().unwrap_or(vec![Name::default()]).into_iter().map(|part| Write {
                moves: touch.kind == Use::Allocate
                    || !part.is_empty()
                    || declared.is_structure
                    || touch.is_whole && declared.is_allocatable,
                // A fragment counts as all that it is a piece of.
                path: format!("{}{part}", declared.key)
                    .split("%%")
                    .next()
                    .unwrap_or_default()
                    .trim_end_matches('%')
                    .into(),
            });
            writes.entry(touch.statement).or_default().extend(paths.map(|write| (write, is_own_call)));
        }
        Writes(writes)
    }

    pub fn at(&self, statement: &Stmt) -> impl Iterator<Item = &Write> {
        self.0.get(&statement.span).into_iter().flatten().map(|(write, _)| write)
    }

    /// Those of the functions among a call's arguments, which run first.
    pub fn before_call(&self, statement: &Stmt) -> impl Iterator<Item = &Write> {
        self.0
            .get(&statement.span)
            .into_iter()
            .flatten()
            .filter(|(_, is_own_call)| !is_own_call)
            .map(|(write, _)| write)
    }

    pub fn within(&self, body: &[Stmt]) -> Vec<Write> {
        let mut found = Vec::new();
        walk(body, &mut |statement| found.extend(self.at(statement).cloned()));
        found
    }
}

/// Variables and components, each with whether it may have got other bounds. A copy costs nothing.
#[derive(Clone, Default)]
pub(super) struct Written(RedBlackTreeMap<Name, bool>);

impl<W: Borrow<Write>> Extend<W> for Written {
    fn extend<I: IntoIterator<Item = W>>(&mut self, writes: I) {
        for write in writes {
            let Write { path, moves } = write.borrow();
            if self.0.get(path).is_none_or(|known| known < moves) {
                self.0.insert_mut(path.clone(), *moves);
            }
        }
    }
}

impl<W: Borrow<Write>> FromIterator<W> for Written {
    fn from_iter<I: IntoIterator<Item = W>>(writes: I) -> Written {
        let mut written = Written::default();
        written.extend(writes);
        written
    }
}

impl Written {
    /// Whether it has `path`, or something that `path` is a component of.
    pub fn holds(&self, path: &str) -> bool {
        self.holders(path).next().is_some()
    }

    fn holders(&self, path: &str) -> impl Iterator<Item = bool> {
        key_holders(path).filter_map(|key| self.0.get(key).copied())
    }

    /// Whether `term` still has the value that it had before these were written.
    pub fn spares(&self, term: &Term) -> bool {
        let (named, needs_bounds_only) =
            if let Term::Bound(_, array, _) = term { (&**array, true) } else { (term, false) };
        let Some(path) = named.path() else { return term.parts().into_iter().all(|part| self.spares(part)) };
        // The key of a variable in a common block also says which declaration it is.
        let (path, home) = path.split_once('@').filter(|_| path.starts_with('/')).unwrap_or((&path, ""));
        if !home.is_empty() && keys_after(&self.0, "/@".into()).any(|other| !home.starts_with(&other["/@".len()..])) {
            return false;
        }
        let is_hit = self.holders(path).any(|moves| moves || !needs_bounds_only)
            || !needs_bounds_only && components(&self.0, path).next().is_some();
        let mut subscripts = Vec::new();
        let mut part = named;
        while let Term::Member(inner, ..) | Term::Element(inner, _) = part {
            subscripts.extend(part.parts().into_iter().skip(1));
            part = inner;
        }
        let is_global = matches!(part, Term::Variable(variable) if variable.is_global);
        !(is_hit || is_global && self.0.contains_key(&Write::any_global().path))
            && subscripts.into_iter().all(|subscript| self.spares(subscript))
    }
}

/// `path`, and each that it is a component of.
pub(super) fn key_holders(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('%').map(|(end, _)| &path[..end]).chain([path])
}

/// The keys that are components of `path`, at any depth.
pub(super) fn components<'m, V>(
    map: &'m RedBlackTreeMap<Name, V>,
    path: &str,
) -> impl Iterator<Item = &'m Name> + use<'m, V> {
    keys_after(map, format!("{path}%").into())
}

fn keys_after<V>(map: &RedBlackTreeMap<Name, V>, start: Name) -> impl Iterator<Item = &Name> {
    let later = map.range((Bound::Included(start.clone()), Bound::Unbounded));
    later.map(|(key, _)| key).take_while(move |key| key.starts_with(start.as_str()))
}
