//! The list of all rules, which a configuration is held against.

use std::path::{Path, PathBuf};

use haloscope_analysis::{launch, loops, rules};
use haloscope_ir::{Rule, rules as front_end};
use haloscope_layout::rules as models;
use haloscope_refactor::fortran::stack;
use haloscope_source::{ConfigError, Environment, Overrides, Workspace};

use crate::suppression;

pub static RULES: [&Rule; 29] = [
    &front_end::SYNTAX_ERROR,
    &front_end::NOT_ANALYZED,
    &front_end::INVALID_CONSTRUCT,
    &front_end::UNDEFINED_NAME,
    &rules::INVALID_INTERVAL,
    &rules::UNUSED_PARAMETER,
    &rules::UNUSED_TEMPORARY,
    &rules::UNINITIALIZED_READ,
    &rules::DATA_RACE,
    &rules::OUT_OF_BOUNDS,
    &rules::PRECISION_LOSS,
    &loops::rules::INTENT_MISMATCH,
    &loops::rules::MISSING_INTENT,
    &stack::AUTOMATIC_ARRAY,
    &stack::NOT_TRANSFORMED,
    &models::INVALID_LAYOUT,
    &models::BLOCK_OVERLAP,
    &models::BLOCK_GAP,
    &models::PROCESS_COUNT_MISMATCH,
    &models::HALO_EXCEEDS_BLOCK,
    &models::BUFFER_TOO_SMALL,
    &suppression::UNUSED_SUPPRESSION,
    &launch::UNKNOWN_ARGUMENT,
    &launch::MISSING_ARGUMENT,
    &launch::SHAPE_MISMATCH,
    &launch::TIME_SIZE_MISMATCH,
    &launch::DTYPE_MISMATCH,
    &launch::INVALID_RANGE,
    &launch::INVALID_BLOCK_SIZE,
];

/// As [`Workspace::discover`], with the process's environment, and with the names of rules checked.
pub fn workspace_of(path: &Path, folders: &[PathBuf], overrides: &Overrides) -> Result<Workspace, ConfigError> {
    let workspace = Workspace::discover(path, folders, overrides, &Environment::of_process())?;
    workspace.policy.check_rules(&RULES.map(|rule| rule.name)).map(|()| workspace)
}
