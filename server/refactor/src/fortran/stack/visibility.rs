//! What the statements that the driver gets can name.

use haloscope_fortran::ScopeRef;
use haloscope_fortran::syntax::Head;
use haloscope_fortran::unit::{Stmt, walk};
use haloscope_ir::Name;

use super::module::Module;
use super::names::{Names, aliases};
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
        let names = Names::new(&self.drivers);
        ALWAYS_CALLED.iter().all(|name| module.exports(name) || !names.hides(name))
    }

    pub fn can_write(&self, term: &Term, module: &Module<'_>) -> bool {
        let lacks = |name: &str| !module.exports(name) && Names::new(&self.drivers).hides(name);
        !term.any(&|part| match part {
            Term::Variable(variable) => self.access(variable, false).is_none(),
            Term::Mold(definition) => self.access(definition, true).is_none(),
            Term::Call(name, _) => lacks(name),
            Term::Bound(name, ..) => lacks(name),
            _ => false,
        })
    }
}

/// Not where the module is compiled after the driver: further down in its file, or because it uses the driver's.
fn can_use(driver: ScopeRef<'_>, module: &Name) -> bool {
    let home = driver.ancestors().last().unwrap_or(driver);
    let mut reached: Vec<_> = driver.module(module).into_iter().collect();
    let mut next = 0;
    while let Some(&scope) = reached.get(next) {
        next += 1;
        if scope.unit.file.id == home.unit.file.id && scope.index >= home.index {
            return false;
        }
        let inner = scope.program.scopes(scope.unit.file.id).filter(|inner| inner.ancestors().last() == Some(scope));
        for used in inner
            .flat_map(|inner| inner.get().uses.iter().filter_map(move |statement| inner.module(&statement.module.name)))
        {
            if !reached.contains(&used) {
                reached.push(used);
            }
        }
    }
    true
}
