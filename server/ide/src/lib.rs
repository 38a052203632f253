//! The one API that the command line and the language server call.

mod analysis;
mod dace;
mod devito;
mod finding;
mod fix;
mod fix_all;
mod fortran;
mod gtscript;
mod host;
mod launches;
mod layout;
mod limits;
mod markdown;
mod navigation;
mod python;
mod report;
mod rules;
mod suppression;

use serde::Serialize;

pub use analysis::Analysis;
pub use devito::OperatorSite;
pub use finding::{Finding, Place, Related, relative_to_current_folder};
pub use fix::Fix;
pub use fix_all::{Fixed, Reach};
pub use fortran::{Driver, Procedure, StackFailure, StackReport, Transformed};
pub use haloscope_analysis::{AccessKind, Footprint};
pub use haloscope_fortran::Exact;
pub use haloscope_grammars::{
    FIXED_FORM_EXTENSIONS, FREE_FORM_EXTENSIONS, INCLUDE_EXTENSIONS, Language, has_extension,
};
pub use haloscope_ir::Severity;
pub use haloscope_layout::{
    BlockReport, Detail, Picture, Report as LayoutReport, TileKind, VariableReport, bytes_text, dims_text, halo_text,
};
pub use haloscope_python::dace::{Actual, Program};
pub use haloscope_python::gtscript::Variant;
pub use haloscope_refactor::{Change, FileEdit, TextEdit};
pub use haloscope_source::words::is_word_part;
pub use haloscope_source::{
    ConfigError, Environment, Overrides, SourceFile, Workspace, canonical, decode, edit_encoded, files_under,
};
pub use haloscope_source::{KernelLink, Listing, Policy, YAML_EXTENSIONS, is_yaml};
pub use host::{Host, Snapshot};
pub use layout::{Completion, Layout};
pub use markdown::Hover;
pub use navigation::{Highlight, InlayHint, Symbol};
pub use report::{FieldReport, Inspection, KernelReport};
pub use rules::{RULES, workspace_of};

/// An answer in JSON: the keys of `body`, after the version of their schema.
#[derive(Serialize)]
pub struct Versioned<T> {
    schema: u32,
    #[serde(flatten)]
    body: T,
}

impl<T> Versioned<T> {
    pub fn new(body: T) -> Versioned<T> {
        Versioned { schema: 1, body }
    }
}

/// The stack that a thread needs to analyze anything within the limits. Little of it is ever touched.
pub const STACK_BYTES: usize = 256 << 20;
