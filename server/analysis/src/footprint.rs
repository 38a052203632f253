//! The exact points of a field that one point of the result depends on.

use std::collections::BTreeSet;

use haloscope_ir::Axis;
use haloscope_ir::allowance::checkpoint;
use serde::Serialize;

use crate::effects::Effects;
use crate::extents::Extents;

/// A stencil with more points than this has no picture worth drawing.
const MAX_POINTS: usize = 1024;

/// Offsets in I, J and K. Those in I and J add up through temporaries; the one in K is that of the access itself.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Footprint {
    pub reads: BTreeSet<[i64; 3]>,
    pub writes: BTreeSet<[i64; 3]>,
}

/// One for each variable; `None` where an offset is not known. A computed index in K counts as 0.
pub fn footprints(effects: &Effects<'_>, extents: &Extents) -> Vec<Option<Footprint>> {
    let mut result = vec![Some(Footprint::default()); effects.kernel.vars.len()];
    for stage in effects.stages.iter().rev() {
        let touches = effects.touches[stage.touches.clone()].iter().filter(|touch| extents.happens(touch));
        // The columns for which the stage is computed: those at which later stages read its temporaries.
        let mut columns = Some(BTreeSet::new());
        for write in touches.clone().filter(|touch| touch.is_write) {
            columns = columns.zip(result[write.access.var.0].as_ref()).map(|(mut columns, footprint)| {
                columns.extend(footprint.reads.iter().map(|&[i, j, _]| [i, j]));
                if footprint.reads.is_empty() || effects.kernel[write.access.var].is_parameter() {
                    columns.insert([0, 0]);
                }
                columns
            });
        }
        for touch in touches {
            checkpoint();
            let (access, slot) = (touch.access, &mut result[touch.access.var.0]);
            let axes = effects.kernel[access.var].axes.map_or([true; 3], |axes| axes.0).map(i64::from);
            let shift = access.offset(Axis::I).zip(access.offset(Axis::J));
            *slot = slot.take().zip(columns.as_ref()).zip(shift).and_then(|((mut footprint, columns), (di, dj))| {
                let points = if touch.is_write { &mut footprint.writes } else { &mut footprint.reads };
                let level = access.offset(Axis::K).unwrap_or(0);
                points.extend(columns.iter().map(|[i, j]| [(i + di) * axes[0], (j + dj) * axes[1], level]));
                (points.len() <= MAX_POINTS).then_some(footprint)
            });
        }
    }
    result
}
