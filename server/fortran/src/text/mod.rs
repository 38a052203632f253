//! From a file's text to its statements in one configuration: comments, continuations, conditions, includes and macros.

mod condition;
mod form;
mod macros;
mod mapped;
mod preprocess;
mod scanner;

use std::collections::BTreeMap;
use std::sync::Arc;

use haloscope_ir::{Name, Span};
use haloscope_source::SourceFile;

pub(crate) use condition::{all_hold, satisfy};
pub use form::{Form, Model, Physical, PhysicalKind};
pub(crate) use mapped::Mapped;
pub use scanner::mask;
pub(crate) use scanner::scan;

/// The macros that a configuration starts with, and their values.
pub type Defines = BTreeMap<String, String>;

/// The macro that turns `!$` lines on.
pub(crate) const OPENMP: &str = "_OPENMP";

pub type BranchId = u32;

/// One arm of a preprocessor conditional, or a `!$` line.
#[derive(Debug)]
pub struct Branch {
    pub parent: Option<BranchId>,
    /// The expressions of this arm and the earlier ones, with the outcome that each needs.
    pub conditions: Vec<(String, bool)>,
    /// The lines of this arm.
    pub arm: Span,
    /// The lines from `#if` to `#endif`.
    pub group: Span,
    pub is_taken: bool,
}

#[derive(Debug)]
pub struct Include {
    pub name: Name,
    /// The line that asks for it.
    pub span: Span,
    pub from: Arc<SourceFile>,
    pub file: Option<Arc<SourceFile>>,
}

impl Include {
    /// The build generates an `.intfb.h`, and it holds nothing but an interface block.
    pub fn only_declares(&self) -> bool {
        self.name.to_ascii_lowercase().contains(".intfb") || self.prefix().is_some()
    }

    /// What all the names in a well-known header start with.
    pub fn prefix(&self) -> Option<&'static str> {
        let headers = [("omp_lib.h", "omp_"), ("openacc_lib.h", "acc_"), ("mpif.h", "mpi_"), ("netcdf.inc", "nf_")];
        headers.into_iter().find(|(name, _)| self.name == *name).map(|(_, prefix)| prefix)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Expansion {
    pub span: Span,
    /// It is the same in every configuration.
    pub is_settled: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label {
    pub number: u32,
    pub span: Span,
}

pub(crate) enum LineKind {
    Code(Option<Label>),
    Directive(Model),
    /// A compiler's own directive that belongs among the declarations.
    Attributes,
    /// An index into the includes. The file's lines follow, if it was found.
    Include(usize),
    /// Text that only another configuration has.
    Hidden,
    /// An include file that only another configuration has, and that was not found.
    HiddenInclude,
    /// Text beyond one of the limits.
    Limit(&'static str),
}

/// A statement in lower case, with the content of its strings masked. In fixed form it has no blanks.
pub(crate) struct Line {
    pub kind: LineKind,
    pub text: Mapped,
    pub span: Span,
    pub branch: Option<BranchId>,
}

/// What preprocessing a file has met.
#[derive(Debug, Default)]
pub struct Provenance {
    pub includes: Vec<Include>,
    pub branches: Vec<Branch>,
    /// In the order of each text.
    pub expansions: Vec<Expansion>,
    /// The names that are macros in some configuration.
    pub macros: Vec<Name>,
    /// It goes through the preprocessor, so any name in it may be a macro.
    pub is_preprocessed: bool,
}

impl Provenance {
    /// An include file was not found, which may define macros that stand for any text.
    pub(crate) fn may_lack_macros(&self) -> bool {
        self.is_preprocessed && self.includes.iter().any(|include| include.file.is_none() && !include.only_declares())
    }
}

pub(crate) fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$'
}

/// The names in a text, with their offsets.
pub fn words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let (bytes, mut at) = (text.as_bytes(), 0);
    std::iter::from_fn(move || {
        loop {
            let start = at + bytes[at..].iter().position(|&byte| is_word_byte(byte))?;
            at = bytes[start..]
                .iter()
                .position(|&byte| !is_word_byte(byte))
                .map_or(bytes.len(), |length| start + length);
            // The kind in `1.0_wp` is a name.
            let name = if bytes[start].is_ascii_digit() {
                text[start..at].find('_').map(|mark| start + mark + 1)
            } else {
                Some(start)
            };
            if let Some(start) = name.filter(|&start| start < at) {
                return Some((start, &text[start..at]));
            }
        }
    })
}
