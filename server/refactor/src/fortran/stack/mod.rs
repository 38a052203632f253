//! The stack transformation: the automatic arrays of a call tree become Cray pointees in memory that its driver
//! allocates.
//!
//! Whatever cannot be shown to be safe stays as it is. That is decided in rounds, as an array that stays can free its
//! routine of the need for a stack, and a routine that stays takes its callees along.

mod allocation;
mod arrays;
mod driver_edits;
mod drivers;
mod kernel_edits;
mod module;
mod names;
mod need;
mod outline;
mod regions;
mod sites;
mod size_text;
mod slots;
mod term;
mod translate;
mod tree;
mod visibility;
mod writes;

use std::hash::Hash;

pub use arrays::{AUTOMATIC_ARRAY, automatic_arrays};
pub use drivers::{drivers_of, reaches_automatic_arrays};
use haloscope_fortran::ScopeRef;
use haloscope_fortran::unit::FaultKind;
use haloscope_ir::allowance::checkpoint;
use haloscope_ir::{Name, Span, declare_rule};
use indexmap::IndexSet;
use serde::Serialize;
pub use slots::Slot;

use self::module::Module;
use self::tree::Tree;
use super::editor::Editor;
use super::layout::{Layout, Spelling};
use super::places::Places;
use super::survey::Survey;
use super::{Obstacle, obstacle};
use crate::Change;

declare_rule! {
/// Says why `haloscope stack` has refused to change anything.
///
/// The driver's name is ambiguous, the driver has a syntax error, a `stack_mod` exists that cannot be used, or one
/// text would need different edits in different configurations. An array that only has to stay is no refusal: the
/// report lists it with its reason.
///
/// Give only the files of one program as PATHs, or name the driver as `MODULE::NAME`. A `stack_mod` of your own needs a
/// public `TYPE STACK` with the 64-bit integers `L` and `U`.
NOT_TRANSFORMED = "not-transformed", Error
}

/// In bytes: the most that any intrinsic type asks for.
const ALIGNMENT: usize = 16;

/// Fortran that rounds an address or a size up to the alignment.
fn aligned(bytes: &str) -> String {
    format!("({bytes} + {})/{ALIGNMENT}*{ALIGNMENT}", ALIGNMENT - 1)
}

/// The order of new statements that go to the same place.
enum Order {
    Use,
    Declaration,
    Directive,
    Statement,
    Slot,
    Free = 100,
    Allocate,
}

pub struct Transformation {
    pub change: Change,
    pub allocations: Vec<AllocationReport>,
    pub routines: Vec<RoutineReport>,
}

#[derive(Serialize)]
pub struct AllocationReport {
    /// In the driver's file, before the edit.
    pub line: usize,
    pub slot: Slot,
    pub bytes_per_slot: String,
}

pub struct RoutineReport {
    pub name: Name,
    pub span: Span,
    pub moved: Vec<Name>,
    /// Each array with why it stays, and where that shows if not at the array.
    pub kept: Vec<(Name, String, Option<Span>)>,
}

pub fn transform(driver: ScopeRef<'_>) -> Result<Transformation, Obstacle> {
    let survey = Survey::of_tree(driver)?;
    let census = survey.census();
    let driver = census[0].variants[0];
    if let Some(fault) = driver.faults.iter().find(|fault| fault.kind == FaultKind::Malformed) {
        return Err(obstacle(fault.span, format!("the driver has a syntax error: {}", fault.message)));
    }
    let unfit = why_driver_cannot_allocate(&census[0].variants);
    let mut tree = Tree::new(&survey.configurations, census, Module::of(driver)?);
    if let Some(obstacle) = unfit {
        tree.pinned.extend(tree.census.keys().map(|path| (path.clone(), obstacle.clone())));
    }
    let allocations = loop {
        if !tree.size()?
            && let Some(allocations) = tree.allocate()
        {
            break allocations;
        }
    };
    let mut result = Transformation { change: Change::default(), allocations: Vec::new(), routines: report(&tree) };
    if !allocations.is_empty() {
        let mut editor = Editor::default();
        let (passed, reports) = driver_edits::edit(&tree, &allocations, &mut editor)?;
        kernel_edits::edit(&tree, &passed, &mut editor)?;
        (result.change, result.allocations) = (editor.finish()?, reports);
        if let Module::New(path) = &tree.module {
            result.change.created.push((
                path.clone(),
                module::text(&Spelling::of(driver), Layout::of(&driver.unit.file, driver.unit.form).line_end),
            ));
        }
    }
    Ok(result)
}

fn why_driver_cannot_allocate(variants: &[ScopeRef<'_>]) -> Option<Obstacle> {
    let own = |driver: &ScopeRef<'_>| {
        let is_on_device = driver.directives.iter().any(|directive| {
            directive.is_declarative()
                && matches!(&*directive.name, "routine" | "declaretarget")
                && directive.arguments.iter().all(|name| name == driver.name())
        });
        let is_run_by_team =
            !driver.directives.is_empty() && !driver.directives.iter().any(|directive| directive.is_compute());
        let reason = match driver.faults.first() {
            Some(fault) if fault.kind == FaultKind::MissingInclude => {
                format!("the driver's include file `{}` was not found", fault.message)
            }
            Some(fault) => format!("the driver could not be read: {}", fault.message),
            None if driver.header.is_pure || driver.header.is_elemental => {
                "the driver is pure, and so cannot take an address".to_owned()
            }
            None if driver.saves_all && is_run_by_team => {
                "the driver saves all its variables, so the threads that call it would share the stack".to_owned()
            }
            None if is_on_device => "the driver itself runs on the device".to_owned(),
            None if driver.has_loose_directive => {
                "a directive in the driver could not be read, or has no end".to_owned()
            }
            None if driver.is_fragment || driver.name().is_empty() => {
                "the driver has no `PROGRAM` statement".to_owned()
            }
            None if !names::Names::new(&[*driver]).is_free(&module::NAME.into()) => {
                "the driver has a variable with the name of the stack's module".to_owned()
            }
            None => return None,
        };
        Some(obstacle(driver.faults.first().map_or(driver.header.name.span, |fault| fault.span), reason))
    };
    variants.iter().find_map(own).or_else(|| Places::of(variants, |_| false).err())
}

/// The `roots`, and then all that `next` leads to from them.
fn reachable<T: Hash + Eq, I: IntoIterator<Item = T>>(
    roots: impl IntoIterator<Item = T>,
    next: impl Fn(&T) -> I,
) -> IndexSet<T> {
    let (mut found, mut visited) = (IndexSet::from_iter(roots), 0);
    while let Some(more) = found.get_index(visited).map(&next) {
        checkpoint();
        found.extend(more);
        visited += 1;
    }
    found
}

fn report(tree: &Tree<'_>) -> Vec<RoutineReport> {
    let reports = tree.census.iter().skip(1).map(|(path, routine)| {
        let (moved, pin) = (tree.moved(path).cloned().collect(), tree.pinned.get(path));
        let stays = |(name, reason): (&Name, &Option<&str>)| match (reason, pin) {
            (Some(reason), _) => (name.clone(), (*reason).to_owned(), None),
            (None, pin) => (
                name.clone(),
                format!("`{}` cannot be given the stack: {}", routine.name(), pin.map_or("", |pin| &pin.reason)),
                pin.map(|pin| pin.span),
            ),
        };
        let kept = tree.arrays[path]
            .iter()
            .filter(|(_, reason)| reason.is_some() || !tree.need_of.contains_key(path))
            .map(stays)
            .collect();
        RoutineReport {
            name: routine.name().clone(),
            span: routine.variants[0].header.name.span.text_only(),
            moved,
            kept,
        }
    });
    reports.collect()
}
