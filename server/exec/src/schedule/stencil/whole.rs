//! Runs each nest of a stencil over the whole domain: on a device, and on a processor where tiles would meet.

use haloscope_ir::{BinaryOp, Order};

use super::Arrangement;
use super::fuse::{Fusion, Nest, Pass};
use super::nests::Writer;
use crate::plan::{Expr, Mode, Stmt, hull};
use crate::schedule::Schedule;
use crate::schedule::threads::POINTS_WORTH_THREADS;

pub(super) fn loops(schedule: &mut Schedule, arrangement: &Arrangement, fusion: Fusion) -> Vec<Stmt> {
    let writer = Writer::new(schedule, arrangement);
    let mut body = Vec::new();
    for pass in &arrangement.passes {
        if fusion == Fusion::Kernels && pass.order == Order::Parallel {
            for nest in &pass.nests {
                let plane = vec![plane(&writer, schedule, nest, fusion)];
                body.push(Stmt::counted(writer.point[2], writer.levels(nest.shape.levels), Mode::Independent, plane));
            }
        } else if fusion == Fusion::Kernels && !pass.is_sideways {
            body.push(columns(&writer, schedule, pass));
        } else {
            let planes = pass
                .nests
                .iter()
                .flat_map(|nest| writer.on_own_levels(pass, nest, vec![plane(&writer, schedule, nest, fusion)]));
            let planes = planes.collect();
            body.push(writer.level_loop(schedule, pass, writer.levels(pass.levels), planes));
        }
    }
    body
}

fn plane(writer: &Writer<'_>, schedule: &mut Schedule, nest: &Nest, fusion: Fusion) -> Stmt {
    let [columns, rows] = [0, 1].map(|axis| writer.range(nest.shape.extent, nest.shape.region, axis));
    let mut row = writer.row(schedule, nest, columns);
    let mode = if fusion == Fusion::Kernels {
        row.mode = Mode::Independent;
        Mode::Independent
    } else {
        let condition =
            (Expr::from(writer.domain[0]) * writer.domain[1]).binary(BinaryOp::Greater, POINTS_WORTH_THREADS);
        Mode::Threads { condition, is_uneven: false }
    };
    Stmt::counted(writer.point[1], rows, mode, vec![Stmt::Loop(Box::new(row))])
}

/// A thread for each column takes it through all the levels.
fn columns(writer: &Writer<'_>, schedule: &mut Schedule, pass: &Pass) -> Stmt {
    let widest = pass.nests.iter().map(|nest| nest.shape.extent).reduce(hull).expect("a pass has a nest");
    let levels = pass.nests.iter().flat_map(|nest| {
        let [in_i, in_j] = [0, 1].map(|axis| {
            let [first, end] = writer.range(nest.shape.extent, None, axis);
            Expr::from(writer.point[axis]).lies_within(first, end)
        });
        let body = writer.body(nest);
        let body = if nest.shape.extent == widest { body } else { vec![Stmt::when(in_i.and(in_j), body)] };
        writer.on_own_levels(pass, nest, body)
    });
    let column = writer.level_loop(schedule, pass, writer.levels(pass.levels), levels.collect());
    (0..2).fold(column, |inner, axis| {
        Stmt::counted(writer.point[axis], writer.range(widest, None, axis), Mode::Independent, vec![inner])
    })
}
