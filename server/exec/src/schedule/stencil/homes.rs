//! Where each variable of a stencil lives, and how much of it a tile needs.

use haloscope_ir::{Axis, VarId};

use super::Stages;
use super::fuse::{Fusion, Pass};
use crate::plan::{Extent, NO_EXTENT, hull, moved};
use crate::stencil::flow::Flow;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Home {
    /// A scalar, or a variable that no stage names.
    Nowhere,
    Register,
    /// An array that covers the domain.
    Memory,
    /// A thread's own copy, which covers one tile.
    Tile {
        depth: Depth,
        is_cleared: bool,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Depth {
    /// The variable has no K axis.
    Surface,
    /// The latest levels of one pass, as many as this power of two.
    Ring {
        pass: usize,
        levels: i64,
    },
    Whole,
}

const LARGEST_RING: u64 = 16;
/// A halo that still grows after so many rounds feeds itself from level to level.
const ROUNDS: usize = 4;

/// For each step, how far around a tile it is needed. `None` if one tile would touch what another writes.
///
/// GT4Py's extents will not do: they leave out what a region reads away from the domain's edge.
pub(super) fn halos(stages: &Stages, flow: &Flow) -> Option<Vec<Extent>> {
    let (vars, mut needs) = (&stages.plan.vars, Vec::new());
    // After those of the steps, each variable has a halo, through which any read may need any of its writers.
    let of_var = |var: VarId| flow.steps.len() + var.0;
    for (reader, usage) in flow.steps.iter().enumerate().rev() {
        let temporaries = || usage.touches.iter().filter(|touch| vars[touch.var.0].is_temporary);
        let irregular = temporaries().filter(|touch| touch.is_write && !flow.is_regular[touch.var.0]);
        needs.extend(irregular.map(|write| (of_var(write.var), [0; 3], reader)));
        for read in temporaries().filter(|touch| touch.is_exposed) {
            let writers =
                if flow.is_regular[read.var.0] { flow.sources(reader, read).steps } else { vec![of_var(read.var)] };
            needs.extend(writers.into_iter().map(|writer| (reader, read.offsets, writer)));
        }
    }
    let mut halos = vec![NO_EXTENT; flow.steps.len() + vars.len()];
    (0..ROUNDS).find(|_| {
        let before = halos.clone();
        for &(reader, offsets, writer) in &needs {
            halos[writer] = hull(halos[writer], moved(halos[reader], offsets));
        }
        halos == before
    })?;
    halos.truncate(flow.steps.len());
    let can_be_tiled = |var: VarId| {
        let is_own = flow.touches(var).all(|(step, touch)| {
            halos[step] == NO_EXTENT
                && !touch.leaves_column()
                && (!touch.is_write || stages.steps[step].extent == NO_EXTENT)
        });
        let storage = &vars[var.0];
        storage.axes.has(Axis::I) && storage.axes.has(Axis::J) && (storage.is_temporary || is_own)
    };
    let is_private_or_written = |var: &VarId| {
        !flow.writers[var.0].is_empty() || vars[var.0].is_temporary && flow.touches(*var).next().is_some()
    };
    stages.plan.var_ids().filter(is_private_or_written).all(can_be_tiled).then_some(halos)
}

pub(super) fn homes(stages: &Stages, flow: &Flow, passes: &[Pass], fusion: Fusion) -> Vec<Home> {
    let mut places = vec![(0, 0); stages.steps.len()];
    for (pass, own) in passes.iter().enumerate() {
        for (nest, own) in own.nests.iter().enumerate() {
            own.steps.iter().for_each(|&step| places[step] = (pass, nest));
        }
    }
    let home = |var: VarId| {
        let storage = &stages.plan.vars[var.0];
        let Some((pass, nest)) = flow.touches(var).next().map(|(step, _)| places[step]) else { return Home::Nowhere };
        let stays_in_pass = flow.is_regular[var.0]
            && flow.touches(var).all(|(step, touch)| places[step].0 == pass && !touch.has_computed_level);
        let stays_in_nest = flow.touches(var).all(|(step, touch)| places[step].1 == nest && touch.is_centred());
        match fusion {
            _ if !storage.is_temporary => return Home::Memory,
            _ if stays_in_pass && stays_in_nest => return Home::Register,
            Fusion::Rows | Fusion::Kernels => return Home::Memory,
            Fusion::Tiles => {}
        }
        let is_cleared = flow.sees_initial(var);
        let reach = flow.touches(var).map(|(_, touch)| touch.offsets[2].unsigned_abs()).max().unwrap_or(0);
        let depth = if !storage.axes.has(Axis::K) {
            Depth::Surface
        } else if stays_in_pass && (reach == 0 || !is_cleared && reach < LARGEST_RING) {
            Depth::Ring { pass, levels: (reach + 1).next_power_of_two() as i64 }
        } else {
            Depth::Whole
        };
        Home::Tile { depth, is_cleared }
    };
    stages.plan.var_ids().map(home).collect()
}
