//! The sizes of nested blocks, and their check.

use std::fmt;
use std::str::FromStr;

use haloscope_analysis::launch::check_blocks;
use serde::{Deserialize, Serialize};

use crate::Failure;
use crate::setup::Setup;

const DEEPEST: usize = 4;

/// The outermost first, each with the fastest axis first. What is left out is the executor's choice.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Blocks(pub Vec<Vec<i64>>);

impl Blocks {
    pub fn nested(blocks: Vec<Vec<i64>>) -> Result<Blocks, String> {
        if blocks.len() > DEEPEST { Err(format!("blocks nest at most {DEEPEST} deep")) } else { Ok(Blocks(blocks)) }
    }

    pub(crate) fn size(&self, depth: usize, axis: usize) -> Option<i64> {
        self.0.get(depth)?.get(axis).copied()
    }

    pub(crate) fn nesting(&self) -> usize {
        self.0.len().max(1)
    }

    pub(crate) fn check(&self, setup: &Setup) -> Result<(), Failure> {
        let axes = setup.block_axes();
        let axes: Vec<_> = axes.iter().map(|(name, length)| (name.as_str(), *length)).collect();
        let errors = check_blocks(&self.0, &axes, setup.plan.span);
        if errors.is_empty() { Ok(()) } else { Err(Failure::Refused(errors)) }
    }
}

impl FromStr for Blocks {
    type Err = String;

    fn from_str(text: &str) -> Result<Blocks, String> {
        let size = |word: &str| {
            word.trim().parse().map_err(|_| format!("`{word}` is no whole number; write sizes as in 64,16/32,4"))
        };
        let sizes = |block: &str| block.split([',', 'x']).map(size).collect::<Result<Vec<_>, _>>();
        Blocks::nested(text.split(['/', ':']).map(sizes).collect::<Result<_, _>>()?)
    }
}

impl fmt::Display for Blocks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let block = |sizes: &Vec<i64>| sizes.iter().map(i64::to_string).collect::<Vec<_>>().join(",");
        f.write_str(&self.0.iter().map(block).collect::<Vec<_>>().join("/"))
    }
}
