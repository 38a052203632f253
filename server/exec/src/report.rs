//! What a run has to say.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use haloscope_analysis::launch::Slot;
use haloscope_ir::Diagnostic;
use indexmap::IndexMap;
use serde::Serialize;

use crate::array::Array;
use crate::blocks::Blocks;
use crate::compare::Comparison;
use crate::executor::Executor;
use crate::filling::Generated;
use crate::npy;
use crate::setup::Setup;
use crate::summary::Summary;

#[derive(Serialize)]
pub struct Report {
    pub kernel: String,
    pub executor: Executor,
    pub device: String,
    pub domain: Vec<i64>,
    /// Neither the launch nor an array gave some size of the domain.
    pub default_domain: bool,
    /// Some region rests on axis offsets that were not given, and were taken to be those of a whole tile.
    pub whole_tile: bool,
    pub cached: bool,
    pub build_ms: f64,
    pub median_ms: f64,
    pub min_ms: f64,
    /// The bytes of [`traffic`] over the median time.
    pub gb_per_s: f64,
    /// That of a plain copy on the same device.
    pub peak_gb_per_s: Option<f64>,
    pub bandwidth_share: Option<f64>,
    /// Empty where each loop chooses its own.
    pub block: Blocks,
    pub block_source: BlockSource,
    /// How many sizes this run's search timed.
    pub blocks_tried: usize,
    pub seed: u64,
    pub generated: Generated,
    pub outputs: IndexMap<String, Summary>,
    pub comparisons: Vec<Comparison>,
    #[serde(skip)]
    pub warnings: Vec<Diagnostic>,
    #[serde(skip)]
    pub(crate) files: Vec<(PathBuf, Array)>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum BlockSource {
    Default,
    Given,
    Tuned,
    Remembered,
}

impl Report {
    /// The files for [`crate::Options::out`], each with what writes it. Writing is a step of its own, so that a time-out
    /// cannot cut it short.
    pub fn output_files(&self) -> impl Iterator<Item = (&Path, impl FnOnce(&mut dyn Write) -> io::Result<()>)> {
        self.files.iter().map(|(path, array)| (path.as_path(), |out: &mut dyn Write| npy::write(out, array)))
    }
}

/// The bytes of the arguments on the domain, each read once and written once at most.
pub(crate) fn traffic(setup: &Setup) -> f64 {
    setup.fields().fold(0.0, |total, var| {
        let storage = &setup.plan.vars[var.0];
        let elements = match &setup.slots[var.0] {
            Slot::Flat(shape) => shape.iter().map(|&size| size as f64).product(),
            _ => storage
                .axes
                .iter()
                .fold(storage.elements() as f64, |count, axis| count * setup.grid()[axis as usize] as f64),
        };
        total + elements * storage.dtype.bytes() as f64 * (f64::from(storage.is_input) + f64::from(storage.is_output))
    })
}
