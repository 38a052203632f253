//! What the statements that the driver gets can name.

use haloscope_fortran::ScopeRef;
use haloscope_fortran::syntax::Head;
use haloscope_fortran::unit::{Stmt, walk};
use haloscope_ir::{Name, RoutineId};

use super::module::Module;
use super::names::{Names, aliases};
use super::reachable;
use super::term::{Term, Variable};
use super::translate::Translator;

/// The intrinsic functions that every allocation calls.
const ALWAYS_CALLED: [&str; 4] = ["loc", "max", "product", "storage_size"];

/// The place of an allocation, in each configuration.
#[derive(Clone, Default)]
pub(super) struct View<'p> {
    drivers: Vec<ScopeRef<'p>>,
    /// The driver, or the `BLOCK` that holds the place.
    scopes: Vec<ScopeRef<'p>>,
    /// The names that mean something else there, or further in.
    shadowed: Vec<Name>,
}

pub(super) enum Access {
    /// The driver knows it by its own name.
    Direct,
    Import(Name),
}

impl<'p> View<'p> {
    pub fn add(&mut self, driver: ScopeRef<'p>, outer: &[&Stmt], body: &[Stmt]) {
        let block = |statement: &Stmt| {
            if let Head::Block(index) = statement.construct()?.head { Some(driver.at(index)) } else { None }
        };
        self.drivers.push(driver);
        self.scopes.push(outer.iter().rev().find_map(|statement| block(statement)).unwrap_or(driver));
        self.shadowed.extend(outer.iter().flat_map(|statement| aliases(statement)));
        walk(body, &mut |statement| {
            self.shadowed.extend(block(statement).iter().flat_map(|block| block.get().symbols.keys().cloned()))
        });
    }

    pub fn access(&self, variable: &Variable, is_type: bool) -> Option<Access> {
        let is_meant = |scope: &ScopeRef<'p>| match is_type {
            true => {
                scope.lookup_type(&variable.name).and_then(|own| Some(own.parent()?.key(own.name()))).as_ref()
                    == Some(&variable.key)
            }
            false => Translator::new(*scope).key_of(&variable.name).as_ref() == Some(&variable.key),
        };
        if !self.shadowed.contains(&variable.name)
            && if is_type { &self.drivers } else { &self.scopes }.iter().all(is_meant)
        {
            return Some(Access::Direct);
        }
        variable
            .module
            .clone()
            .filter(|module| self.drivers.iter().all(|&driver| can_use(driver, module)))
            .map(Access::Import)
    }

    pub fn has_intrinsics(&self, module: &Module<'_>) -> bool {
        !ALWAYS_CALLED.iter().any(|name| self.lacks(name, module))
    }

    fn lacks(&self, intrinsic: &str, module: &Module<'_>) -> bool {
        !module.exports(intrinsic) && Names::new(&self.drivers).hides(intrinsic)
    }

    pub fn can_write(&self, term: &Term, module: &Module<'_>) -> bool {
        !term.any(&|part| match part {
            Term::Variable(variable) => self.access(variable, false).is_none(),
            Term::Mold(definition) => self.access(definition, true).is_none(),
            Term::Call(name, _) => self.lacks(name, module),
            Term::Bound(name, ..) => self.lacks(name, module),
            _ => false,
        })
    }
}

/// Not where the module is compiled after the driver: further down in its file, or because it uses the driver's.
fn can_use(driver: ScopeRef<'_>, module: &Name) -> bool {
    let home = driver.ancestors().last().unwrap_or(driver);
    let used_by = |&id: &RoutineId| {
        let module = driver.program.scope(id);
        let inner = driver.program.scopes(id.file).filter(move |inner| inner.ancestors().last() == Some(module));
        inner
            .flat_map(|inner| inner.get().uses.iter().filter_map(move |own| Some(inner.module(&own.module.name)?.id())))
    };
    let reached = reachable(driver.module(module).map(ScopeRef::id), used_by);
    reached.iter().all(|id| id.file != home.unit.file.id || id.index < home.id().index)
}
