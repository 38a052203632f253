//! Shares independent loops among a processor's threads, in blocks.

use haloscope_ir::{BinaryOp, VarId};

use super::Schedule;
use super::kernels::{Range, collapse};
use super::lanes::{self, Cells};
use crate::plan::{Expr, Loop, Mode, Part, Stmt};

/// Fewer points take less time than waking the threads does.
pub(super) const POINTS_WORTH_THREADS: i64 = 4096;
/// Along each of the two outer dimensions.
const FEWEST_TILES: i64 = 8;
const LARGEST_TILE: i64 = 16;

/// One loop over all the blocks of a space, the first dimension fastest, with loops over the sub-blocks inside it.
pub(super) struct Blocks {
    pub ranges: Vec<[Expr; 2]>,
    /// For each depth, a positive size for each dimension.
    pub sizes: Vec<Vec<Expr>>,
    pub mode: Mode,
    pub reductions: Vec<(VarId, BinaryOp)>,
}

impl Blocks {
    /// `inside` is given the first index and the end of the innermost block.
    pub fn around(
        mut self,
        schedule: &mut Schedule,
        inside: impl FnOnce(&mut Schedule, Vec<[Expr; 2]>) -> Vec<Stmt>,
    ) -> Vec<Stmt> {
        if self.sizes.is_empty() {
            return inside(schedule, self.ranges);
        }
        let (counter, mut before, mut body, mut own) = (schedule.integer(), Vec::new(), Vec::new(), Vec::new());
        let mut blocks = Expr::from(1);
        for ([first, end], size) in self.ranges.into_iter().zip(self.sizes.remove(0)) {
            let [count, low, high] = [(); 3].map(|()| schedule.integer());
            before.push(Stmt::Set { var: count, value: (end.clone() - first.clone()).max(0).div_ceil(size.clone()) });
            let place = Expr::from(counter).binary(BinaryOp::Divide, blocks.clone()).binary(BinaryOp::Modulo, count);
            body.push(Stmt::Set { var: low, value: first + place * size.clone() });
            body.push(Stmt::Set { var: high, value: (size + low).min(end) });
            own.push([low.into(), high.into()]);
            blocks = blocks * count;
        }
        let inner = Blocks { ranges: own, sizes: self.sizes, mode: Mode::Sequential, reductions: Vec::new() };
        body.extend(inner.around(schedule, inside));
        let (mode, reductions) = (self.mode, self.reductions);
        before.push(Stmt::Loop(Box::new(Loop { counter, first: 0.into(), end: blocks, mode, reductions, body })));
        before
    }
}

/// Gives each outermost independent nest of a routine to the threads, and each innermost loop to the vector lanes.
pub(super) fn share(schedule: &mut Schedule, body: Vec<Stmt>, nesting: usize) -> Vec<Stmt> {
    let blocks = schedule.bind_blocks(nesting);
    Sharing { schedule, blocks }.block(body, Place::Top)
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Top,
    InLoop,
    InThread,
}

struct Sharing<'a> {
    schedule: &'a mut Schedule,
    blocks: Vec<[VarId; 3]>,
}

impl Sharing<'_> {
    fn block(&mut self, body: Vec<Stmt>, place: Place) -> Vec<Stmt> {
        body.into_iter().flat_map(|statement| self.statement(statement, place)).collect()
    }

    fn statement(&mut self, mut statement: Stmt, place: Place) -> Vec<Stmt> {
        match statement {
            Stmt::Loop(own) if matches!(own.mode, Mode::Independent) => {
                // A single row inside a sequential loop is too little to wake the threads for.
                let has_loops = Part::any(&own.body, |part| part.is_loop());
                if place == Place::Top || place == Place::InLoop && has_loops {
                    self.threaded(*own, place)
                } else {
                    vec![self.on_one_thread(*own)]
                }
            }
            _ => {
                let inner = if place == Place::Top && Part::Stmt(&statement).is_loop() { Place::InLoop } else { place };
                for block in statement.blocks_mut() {
                    *block = self.block(std::mem::take(block), inner);
                }
                vec![statement]
            }
        }
    }

    fn on_one_thread(&mut self, mut own: Loop) -> Stmt {
        if lanes::fits(&own.body) {
            lanes::vectorize(&mut self.schedule.plan, &mut own, Cells::MayMeet);
        } else {
            own = Loop { mode: Mode::Sequential, body: self.block(own.body, Place::InThread), ..own };
        }
        Stmt::Loop(Box::new(own))
    }

    fn threaded(&mut self, outer: Loop, place: Place) -> Vec<Stmt> {
        let reductions = outer.reductions.clone();
        let (ranges, body) = collapse(outer, &self.schedule.plan);
        let has_loops = Part::any(&body, |part| part.is_loop());
        let is_uneven = Part::any(&body, |part| matches!(part, Part::Stmt(Stmt::While { .. })));
        let mut statements = Vec::new();
        let mut fixed = |value: &Expr| {
            let var = self.schedule.integer();
            statements.push(Stmt::Set { var, value: value.clone() });
            Expr::from(var)
        };
        let bounds: Vec<_> = ranges.iter().map(|range| range.bounds.each_ref().map(&mut fixed)).collect();
        let lengths: Vec<_> = bounds.iter().map(|[first, end]| end.clone() - first.clone()).collect();
        let mut parent: Vec<Expr> = vec![1.into(); ranges.len()];
        if !has_loops {
            parent[0] = POINTS_WORTH_THREADS.into();
        }
        // A step in time is most often a stencil, whose neighbouring planes stay in the cache only in tiles.
        if !has_loops && place == Place::InLoop && ranges.len() == 3 && self.schedule.plan.is_row_major() {
            for (size, length) in parent.iter_mut().zip(&lengths).skip(1) {
                *size = length.clone().binary(BinaryOp::Divide, FEWEST_TILES).max(1).min(LARGEST_TILE);
            }
        }
        let sizes = self.blocks.iter().map(|given| {
            for (size, &given) in parent.iter_mut().zip(given) {
                *size = Expr::from(given).binary(BinaryOp::Greater, 0).select(given.into(), size.clone());
            }
            parent.clone()
        });
        let points = lengths.into_iter().fold(Expr::from(1), |points, length| points * length);
        let condition = points.binary(BinaryOp::Greater, if has_loops { 1 } else { POINTS_WORTH_THREADS });
        let mode = Mode::Threads { condition, is_uneven };
        let blocks = Blocks { ranges: bounds, sizes: sizes.collect(), mode, reductions: reductions.clone() };
        statements.extend(blocks.around(self.schedule, |schedule, bounds| {
            let mut loops = ranges.into_iter().zip(bounds);
            let (Range { counter, .. }, [first, end]) = loops.next().expect("a nest has a loop");
            let row = Loop { counter, first, end, mode: Mode::Independent, reductions, body };
            let row = Sharing { schedule, blocks: Vec::new() }.on_one_thread(row);
            vec![loops.fold(row, |inner, (range, bounds)| {
                Stmt::counted(range.counter, bounds, Mode::Sequential, vec![inner])
            })]
        }));
        statements
    }
}
