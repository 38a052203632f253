//! Which of a scope's `USE` statements can make a name known.

use haloscope_ir::Name;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Scope;
use crate::syntax::Use;

#[derive(Debug, Default)]
pub(super) struct Imports {
    /// By a local name, the positions of the statements that list it, each with the module's name for it.
    listed: FxHashMap<Name, Vec<(usize, Name)>>,
    /// The statements without `ONLY`.
    whole: Vec<usize>,
    /// A module, and a name of it that is known only by another.
    renamed: FxHashSet<(Name, Name)>,
}

pub(crate) struct Import<'s> {
    pub statement: &'s Use,
    /// The module's name for it, where the statement lists it.
    pub listed: Option<&'s Name>,
}

impl Scope {
    /// In the order of the statements.
    pub(crate) fn imports_of<'s>(&'s self, local: &Name) -> impl Iterator<Item = Import<'s>> {
        let Imports { listed, whole, renamed } =
            self.imports.get_or_init(|| Box::new(Imports::of(&self.uses))).as_ref();
        let mut listed = listed.get(local).into_iter().flatten().peekable();
        let is_kept = |&&at: &&usize| {
            renamed.is_empty() || !renamed.contains(&(self.uses[at].module.name.clone(), local.clone()))
        };
        let mut whole = whole.iter().filter(is_kept).peekable();
        std::iter::from_fn(move || match listed.next_if(|(at, _)| whole.peek().is_none_or(|other| at <= other)) {
            Some((at, remote)) => {
                whole.next_if_eq(&at);
                Some(Import { statement: &self.uses[*at], listed: Some(remote) })
            }
            None => Some(Import { statement: &self.uses[*whole.next()?], listed: None }),
        })
    }
}

impl Imports {
    fn of(uses: &[Use]) -> Imports {
        let mut imports = Imports::default();
        for (position, statement) in uses.iter().enumerate() {
            imports.whole.extend((!statement.is_only).then_some(position));
            for (local, remote) in &statement.names {
                let known = imports.listed.entry(local.name.clone()).or_default();
                if known.last().is_none_or(|&(last, _)| last != position) {
                    known.push((position, remote.clone()));
                }
                imports
                    .renamed
                    .extend((local.name != *remote).then(|| (statement.module.name.clone(), remote.clone())));
            }
        }
        imports
    }
}
