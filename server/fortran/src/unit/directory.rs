//! Finds a unit's scopes, aliases and preprocessor branches at once, as a file may have thousands.

use haloscope_ir::{CallId, FileId, Name, Span};
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::Unit;
use crate::text::{Branch, BranchId};

#[derive(Debug, Default)]
pub(super) struct Directory {
    scopes: FxHashMap<Name, Vec<usize>>,
    /// The other names that `USE` statements and generic interfaces give to a name.
    aliases: FxHashMap<Name, IndexSet<Name>>,
    /// Those of each text, in its order.
    branches: FxHashMap<(FileId, Option<CallId>), Vec<BranchId>>,
}

impl Unit {
    pub(crate) fn scopes_named(&self, name: &str) -> &[usize] {
        self.directory().scopes.get(name).map_or(&[], Vec::as_slice)
    }

    /// The other names that any of its scopes gives to one of `names`.
    pub fn aliases_of(&self, names: &IndexSet<Name>) -> Vec<Name> {
        let all = &self.directory().aliases;
        if names.len() <= all.len() {
            names.iter().filter_map(|name| all.get(name)).flatten().cloned().collect()
        } else {
            all.iter().filter(|(name, _)| names.contains(*name)).flat_map(|(_, own)| own).cloned().collect()
        }
    }

    /// The last branch that starts at or before `offset` in the text of `beside`, and then those around it there.
    pub fn branches_up_to(&self, offset: usize, beside: Span) -> impl Iterator<Item = &Branch> {
        let branch = |id: BranchId| &self.provenance.branches[id as usize];
        let all = self.directory().branches.get(&beside.reading()).map_or(&[][..], Vec::as_slice);
        let last = all[..all.partition_point(|&id| branch(id).arm.range().start <= offset)].last();
        std::iter::successors(last.map(|&id| branch(id)), move |inner| inner.parent.map(branch))
            .take_while(move |own| own.arm.reading() == beside.reading())
    }

    fn directory(&self) -> &Directory {
        self.directory.get_or_init(|| {
            let mut directory = Directory::default();
            for (index, scope) in self.scopes.iter().enumerate() {
                directory.scopes.entry(scope.name().clone()).or_default().push(index);
                let used = scope.uses.iter().flat_map(|own| &own.names).map(|(local, remote)| (remote, &local.name));
                let generics = scope.generics.iter().filter(|(generic, _)| !generic.is_empty());
                let specifics = generics.flat_map(|(generic, all)| all.iter().map(move |own| (&own.name, generic)));
                for (name, alias) in used.chain(specifics).filter(|(name, alias)| name != alias) {
                    directory.aliases.entry(name.clone()).or_default().insert(alias.clone());
                }
            }
            for (Branch { arm, .. }, id) in self.provenance.branches.iter().zip(0..) {
                directory.branches.entry(arm.reading()).or_default().push(id);
            }
            directory
        })
    }
}
