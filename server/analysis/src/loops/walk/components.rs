//! The components of a routine's variables, by their keys.

use std::collections::BTreeSet;

use haloscope_ir::{Kernel, VarId};

/// Each with the variable that it belongs to, and its key.
pub(super) struct Components<'a>(BTreeSet<(VarId, &'a str, VarId)>);

impl<'a> Components<'a> {
    pub fn of(kernel: &'a Kernel) -> Components<'a> {
        let entry = |var: VarId| Some((kernel[var].declared.whole?, kernel[var].declared.key.as_str(), var));
        Components(kernel.var_ids().filter_map(entry).collect())
    }

    /// Adds those of `root` that are `key`, hold it, or are held in it.
    pub fn add_overlapping(&self, root: VarId, key: &str, found: &mut BTreeSet<VarId>) {
        if self.0.is_empty() {
            return;
        }
        let from = |first| self.0.range((root, first, VarId(0))..).take_while(|entry| entry.0 == root);
        for outer in key.match_indices('%').map(|(end, _)| &key[..end]).chain([key]) {
            found.extend(from(outer).take_while(|entry| entry.1 == outer).map(|entry| entry.2));
        }
        let prefix = format!("{key}%");
        found.extend(from(&prefix).take_while(|entry| entry.1.starts_with(&prefix)).map(|entry| entry.2));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_component_overlaps_what_holds_it_and_what_it_holds() {
        let keys = ["x%a", "x%a%b", "x%a%b%c", "x%a%b$", "x%a%bb", "x%ab", "x%b"];
        let components = Components((1..).zip(keys).map(|(id, key)| (VarId(0), key, VarId(id))).collect());
        let overlapping = |root, key| {
            let mut found = BTreeSet::new();
            components.add_overlapping(VarId(root), key, &mut found);
            found.into_iter().map(|var| keys[var.0 - 1]).collect::<Vec<_>>()
        };
        assert_eq!(overlapping(0, "x%a%b"), ["x%a", "x%a%b", "x%a%b%c"]);
        assert_eq!(overlapping(0, "x"), keys);
        assert!(overlapping(9, "x").is_empty());
    }
}
