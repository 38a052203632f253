//! The answer of `layout`.

use indexmap::IndexMap;
use serde::Serialize;
use smallvec::SmallVec;

use crate::neighbours::Finder;
use crate::{Array, Halo, Language, Model, Picture, Shape, Value, Variable};

const MAX_LISTED_BLOCKS: u64 = 2_000_000;
const MAX_LISTED_NEIGHBOURS: usize = 20_000_000;
const MAX_DRAWN_TILES: usize = 2_000_000;
/// The blocks that are looked at for the totals of the exchanges. An array past them gets none.
const MAX_SUMMED_BLOCKS: u64 = 20_000_000;

/// What is left of the limits, which all the arrays of a report share.
struct Budget {
    neighbours: usize,
    tiles: usize,
    summed_blocks: u64,
}

/// How much a report says of each array.
#[derive(Clone, Copy)]
pub struct Detail {
    /// How many of its first blocks are listed.
    pub blocks: u64,
    /// The most rows and columns of its picture, if it is to have one.
    pub picture: Option<usize>,
}

#[derive(Debug, Serialize)]
pub struct Report {
    pub group: String,
    pub language: Language,
    pub procs: u64,
    pub steps: u64,
    pub method: String,
    pub parameters: String,
    pub buffer_mb: Value,
    pub variables: IndexMap<String, VariableReport>,
    pub bytes_per_step: u64,
    /// Those of the rank that writes the most in a step.
    pub max_rank_bytes: Option<u64>,
    pub imbalance: Option<f64>,
}

#[derive(Debug, Serialize)]
pub struct VariableReport {
    pub safe_name: String,
    pub c_type: &'static str,
    pub fortran_type: &'static str,
    pub adios_type: &'static str,
    pub unit_size: u64,
    pub global_dims: Vec<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<Value>,
    /// Those of all ranks in a step.
    pub bytes: u64,
    pub local: bool,
    pub imbalance: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub halo: Option<Vec<[u64; 2]>>,
    /// What all ranks receive in one exchange.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub halo_bytes: Option<u64>,
    pub block_count: u64,
    pub blocks: Vec<BlockReport>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub picture: Option<Picture>,
}

#[derive(Debug, Serialize)]
pub struct BlockReport {
    pub rank: u64,
    #[serde(serialize_with = "as_list")]
    pub offsets: SmallVec<[u64; 4]>,
    #[serde(serialize_with = "as_list")]
    pub dims: SmallVec<[u64; 4]>,
    pub bytes: u64,
    /// The ranks that it receives from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub neighbours: Option<Vec<u64>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub halo_bytes: Option<u64>,
}

fn as_list<S: serde::Serializer>(numbers: &[u64], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(numbers)
}

impl Report {
    /// Of a whole model. The error says what is too large to list.
    pub fn of(model: &Model, halo_of: impl Fn(&Variable) -> Option<Halo>, detail: Detail) -> Result<Report, String> {
        let listed = model.arrays().fold(0_u64, |sum, array| sum.saturating_add(array.block_count.min(detail.blocks)));
        if listed > MAX_LISTED_BLOCKS {
            return Err(format!("its {listed} blocks are more than the {MAX_LISTED_BLOCKS} that can be listed"));
        }
        let mut variables = IndexMap::new();
        let mut left =
            Budget { neighbours: MAX_LISTED_NEIGHBOURS, tiles: MAX_DRAWN_TILES, summed_blocks: MAX_SUMMED_BLOCKS };
        for variable in &model.variables {
            let mut report = VariableReport::of(model, variable, detail);
            let tiles = report.picture.as_ref().map_or(0, |picture| picture.tiles.len());
            let too_many = || format!("its pictures have more than the {MAX_DRAWN_TILES} blocks that can be drawn");
            left.tiles = left.tiles.checked_sub(tiles).ok_or_else(too_many)?;
            if let Some((array, halo)) = variable.array().zip(halo_of(variable)) {
                report.add_exchange(array, halo, &mut left).ok_or_else(|| {
                    format!("its ranks have more than the {MAX_LISTED_NEIGHBOURS} neighbours that can be listed")
                })?;
            }
            variables.insert(variable.name.clone(), report);
        }
        let buffer = model.buffer_mb.unwrap_or_default();
        Ok(Report {
            group: model.group.clone(),
            language: model.language,
            procs: model.procs.unwrap_or_default(),
            steps: model.steps,
            method: model.method.clone(),
            parameters: model.parameters.clone(),
            buffer_mb: if buffer == buffer as u64 as f64 {
                Value::Unsigned(buffer as u64)
            } else {
                Value::Float(buffer)
            },
            variables,
            bytes_per_step: model.bytes_per_step(),
            max_rank_bytes: model.busiest_rank().map(|(_, bytes)| bytes),
            imbalance: model.imbalance(),
        })
    }
}

impl VariableReport {
    fn of(model: &Model, variable: &Variable, detail: Detail) -> VariableReport {
        let (array, data_type) = (variable.array(), variable.data_type);
        let block_count = array.map_or(0, |array| array.block_count);
        let blocks = (0..block_count.min(detail.blocks)).filter_map(|rank| BlockReport::of(variable, rank));
        VariableReport {
            safe_name: variable.safe_name(),
            c_type: data_type.c,
            fortran_type: data_type.fortran,
            adios_type: data_type.adios,
            unit_size: data_type.size,
            global_dims: variable.global_dims().to_vec(),
            value: if let Shape::Scalar { value, .. } = &variable.shape { value.clone() } else { None },
            bytes: model.bytes_of(variable),
            local: array.is_some_and(|array| array.is_local),
            imbalance: model.imbalance_of(variable),
            halo: None,
            halo_bytes: None,
            block_count,
            blocks: blocks.collect(),
            picture: array.zip(detail.picture).and_then(|(array, most)| Picture::of(array, most)),
        }
    }

    /// Who sends a cell is only known in an array that is tiled. `None` where the neighbours are too many.
    fn add_exchange(&mut self, array: &Array, halo: Halo, left: &mut Budget) -> Option<()> {
        if array.is_tiled() {
            let (finder, unit_size) = (Finder::of(array), self.unit_size);
            let received = |rank| halo.received_cells(array, rank) * unit_size;
            for block in &mut self.blocks {
                let neighbours = halo.neighbours(array, &finder, block.rank, left.neighbours)?;
                left.neighbours -= neighbours.len();
                (block.neighbours, block.halo_bytes) = (Some(neighbours), Some(received(block.rank)));
            }
            if array.block_count <= left.summed_blocks.min(MAX_LISTED_BLOCKS) {
                left.summed_blocks -= array.block_count;
                self.halo_bytes = (0..array.block_count).try_fold(0_u64, |sum, rank| sum.checked_add(received(rank)));
            }
        }
        self.halo = Some(halo.0);
        Some(())
    }
}

impl BlockReport {
    /// With no exchange. `None` for a scalar.
    pub fn of(variable: &Variable, rank: u64) -> Option<BlockReport> {
        let block = variable.array()?.block(rank);
        Some(BlockReport {
            rank,
            offsets: block.iter().map(|interval| interval.start).collect(),
            dims: block.iter().map(|interval| interval.size()).collect(),
            bytes: variable.bytes_of(rank),
            neighbours: None,
            halo_bytes: None,
        })
    }
}
