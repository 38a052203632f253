//! Takes each tile of the domain through the whole stencil, so that its temporaries stay in the cache.

use haloscope_ir::{Axis, BinaryOp, Order, VarId};

use super::Arrangement;
use super::fuse::{Nest, Pass};
use super::homes::{Depth, Home};
use super::nests::{Indexing, Writer};
use crate::placement::{LINE, Layout};
use crate::plan::{Address, Expr, ExprKind, Extent, Hints, Loop, Mode, NO_EXTENT, Part, Stmt, hull, moved};
use crate::schedule::threads::{Blocks, POINTS_WORTH_THREADS};
use crate::schedule::{Binding, Room, Schedule, Usage};
use crate::stencil::flow::Step;

/// What decides the size of a tile.
pub(crate) struct Tiling {
    /// No level depends on another, so a tile need not have them all.
    pub splits_levels: bool,
    /// Points that are computed around each tile, on both sides together, in I and in J.
    pub overlap: [i64; 2],
    /// What should stay in the cache for each column of a tile: bytes at any depth, and bytes for each level.
    pub kept: [i64; 2],
    /// Some field is read at more than one level.
    pub revisits_levels: bool,
}

/// A row of any type starts on a cache line if it starts at a multiple of this.
const ALIGNED: i64 = LINE as i64 / 4;

/// In statements. A longer loop waits for arithmetic and not for memory, and hints would double its build.
const LONGEST_HINTED: usize = 150;

struct Tiler<'a> {
    writer: Writer<'a>,
    /// The first index and the end of the current tile.
    tile: Vec<[Expr; 2]>,
    /// The elements of a temporary on one level of a tile.
    plane: Expr,
    /// For each variable in a tile, where this thread's copy starts, and its size.
    copies: Vec<(VarId, Expr, Expr)>,
    /// Whether the next row is the next in J, and not in K.
    has_rows: Expr,
    streams: Option<VarId>,
}

pub(super) fn loops(schedule: &mut Schedule, arrangement: &Arrangement, nesting: usize) -> Vec<Stmt> {
    let writer = Writer::new(schedule, arrangement);
    let tiling = tiling(arrangement);
    // With one row in each tile, a column's levels then follow each other in memory.
    schedule.layout = if tiling.splits_levels || tiling.overlap[1] > 0 { Layout::Planes } else { Layout::Walls };
    schedule.tiling = Some(tiling);
    let sizes = schedule.bind_blocks(nesting);
    let innermost = sizes[nesting - 1];
    let points = writer.domain.into_iter().fold(Expr::from(1), |points, size| points * size);
    let has_while = |step: &Step| Part::any(&step.body, |part| part.is_loop());
    let blocks = Blocks {
        ranges: writer.domain.map(|size| [0.into(), size.into()]).into(),
        sizes: sizes.into_iter().map(|sizes| sizes.map(Expr::from).into()).collect(),
        mode: Mode::Threads {
            condition: points.binary(BinaryOp::Greater, POINTS_WORTH_THREADS),
            is_uneven: arrangement.stages.steps.iter().any(has_while),
        },
        reductions: Vec::new(),
    };
    blocks.around(schedule, |schedule, tile| {
        let has_rows = Expr::from(innermost[1]).binary(BinaryOp::Greater, 1);
        let mut tiler = Tiler { writer, tile, plane: 0.into(), copies: Vec::new(), has_rows, streams: None };
        let mut body = tiler.place_temporaries(schedule, innermost);
        body.extend(tiler.clear(schedule, None));
        body.extend(arrangement.passes.iter().enumerate().map(|(number, pass)| tiler.pass(schedule, number, pass)));
        body
    })
}

fn tiling(arrangement: &Arrangement) -> Tiling {
    let Arrangement { stages, flow, homes, passes, halos } = arrangement;
    let widest = halos.iter().flatten().copied().fold(NO_EXTENT, hull);
    let (mut kept, mut revisits_levels) = ([0; 2], false);
    for var in stages.plan.var_ids() {
        let storage = &stages.plan.vars[var.0];
        let bytes = storage.elements().saturating_mul(storage.dtype.bytes() as i64);
        match homes[var.0] {
            Home::Tile { depth: Depth::Surface, .. } => kept[0] += bytes,
            Home::Tile { depth: Depth::Ring { levels, .. }, .. } => kept[0] += bytes * levels,
            Home::Tile { depth: Depth::Whole, .. } => kept[1] += bytes,
            Home::Memory => {
                let offsets = || flow.touches(var).map(|(_, touch)| touch.offsets[2]);
                let span = offsets().max().unwrap_or(0) - offsets().min().unwrap_or(0);
                kept[0] += bytes * (span.min(8) + 1);
                revisits_levels |= span > 0 || !storage.axes.has(Axis::K) && storage.axes.has(Axis::I);
            }
            Home::Nowhere | Home::Register => {}
        }
    }
    let splits_levels = passes.len() <= 1 && passes.iter().all(|pass| pass.order == Order::Parallel);
    Tiling { splits_levels, overlap: widest.map(|[below, above]| below + above), kept, revisits_levels }
}

impl Tiler<'_> {
    fn place_temporaries(&mut self, schedule: &mut Schedule, size: [VarId; 3]) -> Vec<Stmt> {
        let Arrangement { stages, flow, homes, halos, .. } = self.writer.arrangement;
        let in_tile = || {
            stages.plan.var_ids().filter_map(|var| match homes[var.0] {
                Home::Tile { depth, .. } => Some((var, depth)),
                _ => None,
            })
        };
        let halo = |step: usize| halos.as_ref().expect("the stencil is tiled")[step];
        let reaches =
            in_tile().flat_map(|(var, _)| flow.touches(var)).map(|(step, touch)| moved(halo(step), touch.offsets));
        let [[west, east], [south, north]]: Extent = reaches.fold(NO_EXTENT, hull);
        let west = (west + ALIGNED - 1) / ALIGNED * ALIGNED;
        let row = (Expr::from(size[0]) + (west + east)).div_ceil(ALIGNED.into()) * ALIGNED;
        let row = Expr::from(schedule.bind(Binding::Derived(row)));
        self.plane = schedule.bind(Binding::Derived(row.clone() * (Expr::from(size[1]) + (south + north)))).into();
        let corner = schedule.integer();
        let value = (Expr::from(south) - self.tile[1][0].clone()) * row.clone() + west - self.tile[0][0].clone();
        for (var, depth) in in_tile() {
            let (levels, ring) = match depth {
                Depth::Surface => (1.into(), None),
                Depth::Ring { levels, .. } => (levels.into(), Some(levels)),
                Depth::Whole => (Expr::from(self.writer.domain[2]), None),
            };
            let element = self.plane.clone() * levels;
            let size =
                Expr::from(schedule.bind(Binding::Derived(element.clone() * stages.plan.vars[var.0].elements())));
            let start = Expr { kind: ExprKind::Thread, ..size.clone() } * size.clone();
            let strides = [row.clone(), self.plane.clone(), element];
            self.writer.indexing[var.0] = Some(Indexing { origin: start.clone() + corner, strides, ring });
            schedule.rooms.push((var, Room::PerThread(size.clone())));
            self.copies.push((var, start, size));
        }
        vec![Stmt::Set { var: corner, value }]
    }

    /// Zeros what may be read unwritten: the planes of one pass, or else all that lasts for the whole tile.
    fn clear(&self, schedule: &mut Schedule, of_pass: Option<usize>) -> Vec<Stmt> {
        let is_due = |var: VarId| match self.writer.arrangement.homes[var.0] {
            Home::Tile { depth: Depth::Ring { pass, .. }, is_cleared } => is_cleared && of_pass == Some(pass),
            Home::Tile { is_cleared, .. } => is_cleared && of_pass.is_none(),
            _ => false,
        };
        let due = self.copies.iter().filter(|(var, ..)| is_due(*var)).cloned();
        due.map(|(array, start, size)| {
            let (counter, value) = (schedule.integer(), Expr::zero(schedule.plan.vars[array.0].dtype));
            let put = Stmt::Put { array, index: start + counter, value };
            Stmt::counted(counter, [0.into(), size], Mode::Lanes(Hints::default()), vec![put])
        })
        .collect()
    }

    fn pass(&mut self, schedule: &mut Schedule, number: usize, pass: &Pass) -> Stmt {
        let mut body = self.clear(schedule, Some(number));
        for (at, nest) in pass.nests.iter().enumerate() {
            let [columns, rows] = [0, 1].map(|axis| {
                let [first, end] = self.writer.range(nest.shape.extent, nest.shape.region, axis);
                let ([low, high], [below, above]) = (self.tile[axis].clone(), nest.shape.halo[axis]);
                [first.max(low - below), end.min(high + above)]
            });
            let mut row = self.writer.row(schedule, nest, columns);
            if nest.shape.fits_lanes && self.is_main(nest) && row.body.len() <= LONGEST_HINTED {
                let streamed = self.streamed(schedule, nest, &row);
                let arrays = Usage::of(&row.body, &schedule.plan).arrays.into_iter();
                let cached = arrays.filter(|&var| streamed.iter().all(|&(other, _)| other != var));
                let prefetched = self.prefetched(pass, at, cached);
                row.mode = Mode::Lanes(Hints { streamed, prefetched });
            }
            let rows = Stmt::counted(self.writer.point[1], rows, Mode::Sequential, vec![Stmt::Loop(Box::new(row))]);
            body.extend(self.writer.on_own_levels(pass, nest, vec![rows]));
        }
        let ([first, end], [low, high]) = (self.writer.levels(pass.levels), self.tile[2].clone());
        self.writer.level_loop(schedule, pass, [first.max(low), end.min(high)], body)
    }

    /// Whether it covers enough of the domain to be worth the longer build that hints bring.
    fn is_main(&self, nest: &Nest) -> bool {
        let [first, end] = nest.shape.levels;
        nest.shape.region.is_none() && (first.anchor != end.anchor || end.offset - first.offset > 4)
    }

    fn streamed(&mut self, schedule: &mut Schedule, nest: &Nest, row: &Loop) -> Vec<(VarId, Expr)> {
        let Arrangement { stages, flow, .. } = self.writer.arrangement;
        let is_only_written = |var: VarId| {
            let storage = &stages.plan.vars[var.0];
            !storage.is_temporary
                && storage.dtype.bytes() >= 4
                && flow.is_written_once(var)
                && flow.exposed_reads(var).next().is_none()
                && nest.steps.iter().any(|&step| flow.steps[step].certain.contains(&var))
        };
        let arrays = row.body.iter().filter_map(|statement| match statement {
            Stmt::Put { array, .. } if is_only_written(*array) => Some(*array),
            _ => None,
        });
        arrays
            .map(|array| (array, (*self.streams.get_or_insert_with(|| schedule.bind(Binding::Streams))).into()))
            .collect()
    }

    /// For each field among `arrays` that this nest is the first to touch, the row that it will be the first to touch next.
    fn prefetched(&self, pass: &Pass, at: usize, arrays: impl Iterator<Item = VarId>) -> Vec<(VarId, Expr)> {
        let Arrangement { stages, flow, homes, .. } = self.writer.arrangement;
        let direction = if pass.order == Order::Backward { -1 } else { 1 };
        let fields = arrays.filter(|var| homes[var.0] == Home::Memory && flow.is_regular[var.0]);
        let ahead = fields.filter_map(|var| {
            let touches_in = |nest: &Nest| {
                flow.touches(var).filter(|(step, _)| nest.steps.binary_search(step).is_ok()).collect::<Vec<_>>()
            };
            let is_first = pass.nests[..at].iter().all(|nest| !self.is_main(nest) || touches_in(nest).is_empty());
            let offsets = touches_in(&pass.nests[at]).into_iter().map(|(_, touch)| touch.offsets);
            let [_, j, k] = offsets.max_by_key(|&[_, j, k]| (k * direction, j)).filter(|_| is_first)?;
            let address = Address { var, offsets: [0, j, k], level: None, indices: Vec::new(), span: stages.plan.span };
            let [row, plane, _] = self.writer.indexing[var.0].clone()?.strides;
            Some((var, self.writer.index(&address)? + self.has_rows.clone().select(row, plane * direction)))
        });
        ahead.collect()
    }
}
