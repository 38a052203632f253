//! Derives the arguments of an operator as Devito does, and checks them: the data first, then the dimensions, then the
//! scalars. A call in the source and `run` both come here.

mod accesses;
mod blocks;
mod data;
mod dimensions;
mod names;
mod scalars;

use std::sync::Arc;

use haloscope_ir::operator::{Application, Grid, Passed, Value};
use haloscope_ir::{Diagnostic, Name, Scalar, Severity};

pub use self::blocks::block_of;
use self::data::Allocation;
use self::dimensions::Range;
use crate::operator::Uses;

/// Within this, no arithmetic on sizes and bounds overflows.
pub const MAX_INDEX: i64 = 1 << 40;

pub struct Verdict {
    /// In the order in which they are derived.
    pub values: Vec<Derived>,
    pub diagnostics: Vec<Diagnostic>,
}

pub struct Derived {
    pub name: Name,
    pub value: Outcome,
    /// Where it comes from, with names in backquotes.
    pub origin: String,
    pub is_given: bool,
}

pub enum Outcome {
    Scalar(Scalar),
    /// Without the halo.
    Shape(Vec<Option<i64>>),
    Unknown,
    Missing,
}

/// Who launches the operator.
#[derive(Clone, Copy, PartialEq)]
pub enum Caller {
    Script,
    /// It needs every value. Its `domain` stands in for the shape of the grid.
    Run {
        domain: Option<[i64; 3]>,
    },
}

struct Checker<'a> {
    uses: &'a Uses<'a>,
    launch: &'a Application,
    caller: Caller,
    allocations: Vec<Allocation<'a>>,
    /// Those of the functions that the launch ends up with.
    grids: Vec<&'a Arc<Grid>>,
    /// What is not known may bring a grid.
    has_unseen_grid: bool,
    /// Of the root dimensions.
    ranges: Vec<Range<'a>>,
    verdict: Verdict,
}

pub fn check(uses: &Uses<'_>, launch: &Application, caller: Caller) -> Verdict {
    let (allocations, grids, ranges, values, diagnostics) = Default::default();
    let (verdict, has_unseen_grid) = (Verdict { values, diagnostics }, uses.is_open());
    let mut checker = Checker { uses, launch, caller, allocations, grids, has_unseen_grid, ranges, verdict };
    checker.names();
    let data_fits = checker.data();
    checker.dimensions();
    if data_fits {
        checker.accesses();
    }
    checker.blocks();
    checker.scalars();
    checker.verdict
}

impl Verdict {
    pub fn is_refusal(&self) -> bool {
        self.diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error)
    }

    pub fn scalar(&self, name: &str) -> Option<Scalar> {
        self.values.iter().find_map(|derived| match derived.value {
            Outcome::Scalar(value) if derived.name == name => Some(value),
            _ => None,
        })
    }
}

impl From<Option<i64>> for Outcome {
    fn from(value: Option<i64>) -> Outcome {
        value.map_or(Outcome::Unknown, |value| Outcome::Scalar(Scalar::Int(value)))
    }
}

impl<'a> Checker<'a> {
    fn is_run(&self) -> bool {
        self.caller != Caller::Script
    }

    fn passed(&self, name: &str) -> Option<&'a Passed> {
        self.launch.arguments.iter().find(|passed| passed.name == name)
    }

    /// `None` where it is certainly not given.
    fn value(&self, name: &str) -> Option<&'a Value> {
        self.passed(name).map(|passed| &passed.value).or(self.launch.is_open.then_some(&Value::Unknown))
    }

    fn report(&mut self, diagnostic: Diagnostic) {
        self.verdict.diagnostics.push(diagnostic);
    }

    fn derive(&mut self, name: &Name, value: impl Into<Outcome>, origin: impl Into<String>) {
        let (value, origin) = (value.into(), origin.into());
        self.verdict.values.push(Derived { name: name.clone(), value, is_given: origin.starts_with("given"), origin });
    }

    /// How the caller gives an argument.
    fn spelt(&self, name: &str, value: impl std::fmt::Display) -> String {
        format!("`{}{name}={value}`", if self.is_run() { "--arg " } else { "" })
    }
}
