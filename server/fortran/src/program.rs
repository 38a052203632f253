//! The files of a workspace in one configuration, each parsed and lowered when first asked for.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use dashmap::DashMap;
use elsa::sync::FrozenMap;
use haloscope_grammars::Language;
use haloscope_ir::allowance::{Allowance, Exceeded, uncounted};
use haloscope_ir::{Call, FileId, Kernel, Name, RoutineId, Routines};
use haloscope_source::SourceFile;
use rustc_hash::FxBuildHasher;

use crate::index::{self, Outline, Role};
use crate::syntax::ScopeKind;
use crate::text::{Defines, Include, OPENMP};
use crate::unit::Unit;
use crate::{Lowered, ScopeRef, Search, lower};

/// The most configurations of one file that are kept.
const KEPT_CONFIGURATIONS: usize = 16;

/// What outlives one analysis.
#[derive(Default)]
pub struct Cache {
    units: DashMap<FileId, Vec<Arc<Unit>>>,
    outlines: DashMap<FileId, (Arc<SourceFile>, Arc<Outline>)>,
}

impl Cache {
    /// A file may have been refused for the sake of its include files, and does not know which those are.
    pub fn forget_refusals(&self) {
        self.units.iter_mut().for_each(|mut units| units.retain(|unit| unit.refusal.is_none()));
    }

    pub(crate) fn outline(&self, file: &Arc<SourceFile>) -> Arc<Outline> {
        let known =
            self.outlines.get(&file.id).filter(|known| Arc::ptr_eq(&known.0, file)).map(|known| known.1.clone());
        known.unwrap_or_else(|| {
            self.outlines.entry(file.id).insert((file.clone(), Arc::new(index::outline(file)))).1.clone()
        })
    }
}

pub struct Program {
    pub search: Arc<Search>,
    pub defines: Defines,
    units: FrozenMap<FileId, Box<OnceLock<Parsed>>>,
    definitions: DashMap<(Wanted, Name, FileId), Vec<RoutineId>, FxBuildHasher>,
    /// The value of a kind's name in a scope.
    pub(crate) kinds: DashMap<(RoutineId, Name), Option<i64>, FxBuildHasher>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Wanted {
    Module,
    External,
    Implementation,
}

struct Parsed {
    unit: Arc<Unit>,
    lowered: Vec<OnceLock<Box<Lowered>>>,
    inclusions: Arc<Vec<Call>>,
    allowance: Allowance,
}

impl Routines for Program {
    fn kernel(&self, id: RoutineId) -> &Kernel {
        &self.lowered(id).kernel
    }

    fn callees(&self, id: RoutineId) -> Vec<RoutineId> {
        let lowered = self.lowered(id);
        let called = lowered.calls.iter().filter(|call| call.candidates.len() == 1).map(|call| call.candidates[0]);
        called.chain(lowered.escapes.iter().map(|&(routine, _)| routine)).collect()
    }

    fn allowance(&self, id: RoutineId) -> &Allowance {
        &self.parsed(id.file).allowance
    }
}

impl Program {
    pub fn new(search: Arc<Search>, defines: Defines) -> Program {
        Program { search, defines, units: FrozenMap::new(), definitions: DashMap::default(), kinds: DashMap::default() }
    }

    pub fn unit(&self, file: FileId) -> &Unit {
        &self.parsed(file).unit
    }

    pub fn scope(&self, id: RoutineId) -> ScopeRef<'_> {
        ScopeRef { program: self, unit: self.unit(id.file), index: id.index as usize }
    }

    pub fn scopes(&self, file: FileId) -> impl Iterator<Item = ScopeRef<'_>> {
        let unit = self.unit(file);
        (0..unit.scopes.len()).map(move |index| ScopeRef { program: self, unit, index })
    }

    pub fn scopes_named(&self, file: FileId, name: &str) -> impl Iterator<Item = ScopeRef<'_>> + use<'_> {
        let unit = self.unit(file);
        unit.scopes_named(name).iter().map(move |&index| ScopeRef { program: self, unit, index })
    }

    pub fn lowered(&self, id: RoutineId) -> &Lowered {
        let Parsed { lowered, allowance, .. } = self.parsed(id.file);
        lowered[id.index as usize].get_or_init(|| {
            let whole = allowance.spend(|| lower::routine(self.scope(id)));
            Box::new(whole.unwrap_or_else(|exceeded| lower::signature(self.scope(id), exceeded)))
        })
    }

    pub(crate) fn inclusions(&self, file: FileId) -> Arc<Vec<Call>> {
        self.parsed(file).inclusions.clone()
    }

    fn parsed(&self, id: FileId) -> &Parsed {
        let slot = self.units.get(&id).unwrap_or_else(|| self.units.insert(id, Box::default()));
        slot.get_or_init(|| {
            let allowance = Allowance::of(id);
            let unit = self.parse(&self.search.sources.get(id), &allowance);
            let include = |include: &Include| Call {
                callee: include.name.clone(),
                span: include.span,
                definition: include.file.as_ref().map(|file| file.span(0..0)),
            };
            Parsed {
                inclusions: Arc::new(unit.provenance.includes.iter().map(include).collect()),
                lowered: unit.scopes.iter().map(|_| OnceLock::new()).collect(),
                unit,
                allowance,
            }
        })
    }

    fn parse(&self, file: &Arc<SourceFile>, allowance: &Allowance) -> Arc<Unit> {
        let cache = &self.search.cache.units;
        let mut kept = cache.get(&file.id).map(|units| units.clone()).unwrap_or_default();
        kept.retain(|unit| Arc::ptr_eq(&unit.file, file));
        if let Some(unit) = kept.iter().find(|unit| self.would_parse_alike(unit)) {
            return unit.clone();
        }
        if kept.is_empty() {
            // The new version can then take the old one's memory.
            cache.remove(&file.id);
        }
        let parsed =
            allowance.spend(|| Unit::parse(file, &self.defines, &|name, from| self.search.include(name, from)));
        let unit = match parsed {
            Ok(unit) => Arc::new(unit),
            // Other work on the file has used the time up, so the next parse may well succeed.
            Err(Exceeded::Time) if allowance.check().is_ok() => {
                return Arc::new(Unit::unread(file, &self.defines, Exceeded::Time));
            }
            Err(cause) => Arc::new(Unit::unread(file, &self.defines, cause)),
        };
        kept.insert(0, unit.clone());
        kept.truncate(KEPT_CONFIGURATIONS);
        cache.insert(file.id, kept);
        unit
    }

    fn would_parse_alike(&self, unit: &Unit) -> bool {
        let includes = &unit.provenance.includes;
        let files = || includes.iter().filter_map(|include| include.file.as_ref()).chain([&unit.file]);
        let mut changed = self
            .defines
            .keys()
            .chain(unit.defines.keys())
            .filter(|name| self.defines.get(*name) != unit.defines.get(*name));
        let has_sentinel = || unit.provenance.branches.iter().any(|branch| branch.conditions[0].0.contains(OPENMP));
        !changed.any(|name| files().any(|file| file.text.contains(name)) || name == OPENMP && has_sentinel())
            && includes.iter().all(|include| {
                self.search.include(&include.name, &include.from.path).as_ref().map(Arc::as_ptr)
                    == include.file.as_ref().map(Arc::as_ptr)
            })
    }

    /// The nearest definitions of a module. More than one means that the name is ambiguous.
    pub fn modules(&self, name: &Name, from: FileId) -> Vec<RoutineId> {
        self.definitions(Wanted::Module, name, from)
    }

    /// The same for a procedure that is in no module.
    pub fn externals(&self, name: &Name, from: FileId) -> Vec<RoutineId> {
        self.definitions(Wanted::External, name, from)
    }

    /// The same for one that a module declares and a submodule implements.
    pub(crate) fn implementations(&self, name: &Name, from: FileId) -> Vec<RoutineId> {
        self.definitions(Wanted::Implementation, name, from)
    }

    /// Every routine of this name in the program's files.
    pub fn routines_named(&self, name: &Name) -> Result<Vec<ScopeRef<'_>>, String> {
        let files = self.search.texts()?.mentioning([name]);
        let sources = files.iter().filter(|file| Language::of_path(&file.path).is_some());
        let mut found: Vec<_> =
            sources.flat_map(|file| self.scopes_named(file.id, name)).filter(|scope| scope.has_body()).collect();
        found.dedup_by_key(|scope| scope.header.span.text_only());
        Ok(found)
    }

    /// Whether some type may extend one of this name.
    pub fn is_extended(&self, name: &Name) -> bool {
        uncounted(|| !self.search.candidates(Role::Base, name, Path::new("")).is_empty())
    }

    fn definitions(&self, wanted: Wanted, name: &Name, from: FileId) -> Vec<RoutineId> {
        let (key, role) =
            ((wanted, name.clone(), from), if wanted == Wanted::Module { Role::Module } else { Role::Procedure });
        let is_wanted = |scope: ScopeRef<'_>| match wanted {
            Wanted::Module => scope.kind() == ScopeKind::Module,
            Wanted::External => scope.is_procedure() && scope.parent.is_none(),
            Wanted::Implementation => {
                scope.has_body() && (scope.header.is_separate || scope.kind() == ScopeKind::Separate)
            }
        };
        if let Some(known) = self.definitions.get(&key) {
            return known.clone();
        }
        let defined_in = |file| self.scopes_named(file, name).find(|&scope| is_wanted(scope)).map(ScopeRef::id);
        let elsewhere = || {
            self.search.candidates(role, name, &self.unit(from).file.path).into_iter().find_map(|mut group| {
                group.dedup_by(|a, b| {
                    a.text == b.text
                        && self.search.is_member(&a.path) == self.search.is_member(&b.path)
                        && role == Role::Module
                });
                Some(group.iter().filter_map(|file| defined_in(file.id)).collect::<Vec<_>>())
                    .filter(|found| !found.is_empty())
            })
        };
        let found = defined_in(from).map(|own| vec![own]).or_else(|| uncounted(elsewhere)).unwrap_or_default();
        self.definitions.insert(key, found.clone());
        found
    }
}
