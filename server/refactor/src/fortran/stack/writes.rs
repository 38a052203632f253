//! What statements may write, and whether a term keeps its value through that.

use haloscope_analysis::loops::{Trace, Use};
use haloscope_fortran::unit::{Stmt, walk};
use haloscope_ir::{Name, Role, Span, key_holds};
use rustc_hash::FxHashMap;

use super::term::Term;

/// A variable or a component, by its key.
#[derive(Clone, PartialEq)]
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

/// Whether `term` still has the value that it had before the `written` variables were.
pub(super) fn is_steady(term: &Term, written: &[Write]) -> bool {
    let (named, needs_bounds_only) = if let Term::Bound(_, array, _) = term { (&**array, true) } else { (term, false) };
    let Some(path) = named.path() else { return term.parts().into_iter().all(|part| is_steady(part, written)) };
    // The key of a variable in a common block also says which declaration it is.
    let (path, home) = path.split_once('@').filter(|_| path.starts_with('/')).unwrap_or((&path, ""));
    if !home.is_empty()
        && written.iter().any(|write| write.path.strip_prefix("/@").is_some_and(|other| !home.starts_with(other)))
    {
        return false;
    }

    let is_hit = |write: &Write| {
        key_holds(&write.path, path) && (write.moves || !needs_bounds_only)
            || key_holds(path, &write.path) && !needs_bounds_only
    };
    let mut subscripts = Vec::new();
    let mut part = named;
    while let Term::Member(inner, ..) | Term::Element(inner, _) = part {
        subscripts.extend(part.parts().into_iter().skip(1));
        part = inner;
    }
    let is_global = matches!(part, Term::Variable(variable) if variable.is_global);
    !written.iter().any(|write| is_hit(write) || is_global && write.path.is_empty())
        && subscripts.into_iter().all(|subscript| is_steady(subscript, written))
}
