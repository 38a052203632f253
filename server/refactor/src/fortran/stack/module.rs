//! `stack_mod`: the one that is written, and what one that exists must have.

use std::path::PathBuf;

use haloscope_fortran::syntax::Category;
use haloscope_fortran::{Entity, ScopeRef};

use crate::fortran::layout::{Layout, Spelling};
use crate::fortran::{Obstacle, obstacle};

pub(super) const NAME: &str = "stack_mod";
const FILE_NAME: &str = "stack_mod.F90";

/// All that the new statements can call. Where a variable hides one, it is imported under another name.
pub(super) const INTRINSICS: [&str; 26] = [
    "abs",
    "ceiling",
    "cmplx",
    "dble",
    "floor",
    "int",
    "kind",
    "lbound",
    "loc",
    "logical",
    "max",
    "merge",
    "min",
    "mod",
    "modulo",
    "nint",
    "product",
    "real",
    "selected_int_kind",
    "selected_real_kind",
    "size",
    "sizeof",
    "sqrt",
    "storage_size",
    "ubound",
    "ishft",
];

pub(super) enum Module<'p> {
    Existing(ScopeRef<'p>),
    New(PathBuf),
}

impl<'p> Module<'p> {
    pub fn of(driver: ScopeRef<'p>) -> Result<Module<'p>, Obstacle> {
        let (program, home) = (driver.program, &driver.unit.file.path);
        match program.modules(&NAME.into(), driver.unit.file.id)[..] {
            [] => {
                let path = home.with_file_name(FILE_NAME);
                let is_taken = [FILE_NAME, "stack_mod.f90"]
                    .into_iter()
                    .map(|name| home.with_file_name(name))
                    // An editor would write through a dangling link.
                    .any(|path| program.search.sources().is_file(&path) || path.is_symlink());
                if is_taken {
                    Err(obstacle(
                        driver.header.name.span,
                        format!("{} exists, but no module `{NAME}` was found in it", path.display()),
                    ))
                } else {
                    Ok(Module::New(path))
                }
            }
            [only] => {
                let module = program.scope(only);
                let is_address = |definition: ScopeRef<'_>, name: &str| {
                    let own = definition
                        .component(&name.into())
                        .filter(|(owner, _)| !owner.is_private(name))
                        .map(|(owner, symbol)| owner.type_of(symbol));
                    own.is_some_and(|own| {
                        own.category == Some(Category::Integer) && own.kind == Some(8) && own.rank == Some(0)
                    })
                };
                match module.lookup_type(&"stack".into()).filter(|_| !module.is_private("stack")) {
                    Some(definition) if is_address(definition, "l") && is_address(definition, "u") => {
                        Ok(Module::Existing(module))
                    }
                    _ => Err(obstacle(
                        module.header.name.span,
                        format!("`{NAME}` exists, but has no public type `stack` with 64-bit integers `%l` and `%u`"),
                    )),
                }
            }
            [first, ..] => {
                Err(obstacle(program.scope(first).header.name.span, format!("there are several modules `{NAME}`")))
            }
        }
    }

    pub fn exports(&self, intrinsic: &str) -> bool {
        let Module::Existing(module) = self else { return true };
        matches!(module.lookup(&intrinsic.into()), Entity::Symbol(..))
            && module.means_intrinsic(&intrinsic.into())
            && !module.is_private(intrinsic)
    }
}

pub(super) fn text(spelling: &Spelling, line_end: &'static str) -> String {
    let layout = Layout { form: haloscope_fortran::text::Form::Free, limit: 80, line_end };
    let mut intrinsics = INTRINSICS;
    intrinsics.sort_unstable();
    let spelling = Spelling { is_upper: spelling.is_upper, ..Spelling::default() };
    let lines = [
        (0, format!("module {NAME}")),
        (2, "implicit none".to_owned()),
        (0, String::new()),
        (2, "! The free bytes of a stack are those from address L up to, but not with, U.".to_owned()),
        (2, "type :: stack".to_owned()),
        (4, "integer(kind=8) :: l, u".to_owned()),
        (2, "end type stack".to_owned()),
        (0, String::new()),
        (2, "! A routine that has a variable of one of these names imports it renamed.".to_owned()),
        (2, format!("intrinsic :: {}", intrinsics.join(", "))),
        (0, format!("end module {NAME}")),
    ];
    let spelt = |text: &String| if text.starts_with('!') { text.clone() } else { spelling.apply(text) };
    lines
        .iter()
        .flat_map(|(indent, text)| layout.statement(&spelt(text), &" ".repeat(*indent)))
        .map(|line| line + line_end)
        .collect()
}
