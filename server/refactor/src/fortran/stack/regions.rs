//! The stretches of the driver that each get an allocation.

use std::ops::Range;

use haloscope_fortran::ScopeRef;
use haloscope_fortran::syntax::{Action, Directive, Jump};
use haloscope_fortran::unit::{Stmt, StmtKind, walk};
use haloscope_ir::Span;
use rustc_hash::FxHashSet;

use crate::fortran::places::{lifted, range_in};

/// It makes several threads, gangs or lanes run what it holds, or moves that to a device.
pub(super) fn is_parallel(directive: &Directive) -> bool {
    directive.is_compute() || directive.spreads_iterations() && directive.name != "do"
}

/// A statement with its label, and with the directives that apply to it.
pub(super) fn extent(driver: ScopeRef<'_>, statement: &Stmt) -> Option<Range<usize>> {
    let directives = statement
        .construct()
        .into_iter()
        .flat_map(|construct| &construct.directives)
        .map(|&index| &driver.directives[index]);
    let spans = directives
        .flat_map(|directive| [directive.span, directive.last])
        .chain([statement.span, statement.last])
        .chain(statement.label.map(|label| label.span));
    hull(driver, spans)
}

fn hull(driver: ScopeRef<'_>, spans: impl Iterator<Item = Span>) -> Option<Range<usize>> {
    let ranges = spans.map(|span| range_in(driver, span)).collect::<Option<Vec<_>>>()?;
    let range = ranges.iter().map(|range| range.start).min()?..ranges.iter().map(|range| range.end).max()?;
    Some(lifted(driver, range.clone(), &range))
}

/// The least that an allocation for a call must span: its parallel construct, or else its statement.
pub(super) fn least(driver: ScopeRef<'_>, path: &[&Stmt]) -> Option<Range<usize>> {
    let call = path.last()?;
    let directives =
        call.within.iter().map(|&index| &driver.directives[index]).filter(|directive| is_parallel(directive));
    let own = path.iter().find(|outer| outer.construct().is_none_or(|construct| construct.is_inline))?;
    let mut range = hull(
        driver,
        directives
            .flat_map(|directive| [directive.span, directive.last])
            .chain([own.span])
            .chain(own.label.map(|label| label.span)),
    )?;
    // Nothing can stand between a loop and its directives, nor after a statement that ends a loop.
    for outer in path.iter().rev() {
        let (whole, head, last) =
            (extent(driver, outer)?, range_in(driver, outer.span)?, range_in(driver, outer.last)?);
        if range.start <= head.start || range.end >= last.end {
            range = range.start.min(whole.start)..range.end.max(whole.end);
        }
    }
    Some(range)
}

/// The loops around a call that an allocation could span as well, outermost first.
pub(super) fn wider(driver: ScopeRef<'_>, path: &[&Stmt]) -> Vec<Range<usize>> {
    let is_whole = |(depth, statement): &(usize, &&Stmt)| {
        let outer = depth.checked_sub(1).map(|depth| path[depth]);
        let directives =
            |statement: &Stmt| statement.construct().and_then(|construct| construct.directives.first().copied());
        let is_joined = outer.is_some_and(|outer| {
            outer.last == statement.last || directives(outer).is_some() && directives(outer) == directives(statement)
        });
        statement.construct().is_some_and(|construct| construct.head.is_loop()) && !is_joined
    };
    path.iter().enumerate().filter(is_whole).filter_map(|(_, statement)| extent(driver, statement)).collect()
}

/// The statements that `range` spans, and the constructs around them. `None` if it cuts through a construct.
pub(super) fn statements_in<'p>(driver: ScopeRef<'p>, range: &Range<usize>) -> Option<(Vec<&'p Stmt>, &'p [Stmt])> {
    let (mut outer, mut bodies) = (Vec::new(), vec![&driver.get().body[..]]);
    let place = |statement: &Stmt| {
        range_in(driver, statement.span)
            .zip(range_in(driver, statement.last))
            .map(|(first, last)| first.start..last.end)
    };
    // The statements of a block are in the order of the text, and those of an include file share its line.
    let overlapping = |body: &'p [Stmt]| {
        let rest = &body[body.partition_point(|own| place(own).is_some_and(|own| own.end <= range.start))..];
        &rest[..rest.partition_point(|own| place(own).is_none_or(|own| own.start < range.end))]
    };
    loop {
        let mut there = bodies.into_iter().map(overlapping).filter(|found| !found.is_empty());
        let Some(found) = there.next() else { return Some((outer, &[])) };
        let is_inside =
            |statement: &Stmt| place(statement).is_some_and(|own| range.start <= own.start && own.end <= range.end);
        match found {
            _ if there.next().is_some() => return None,
            _ if found.iter().all(is_inside) => return Some((outer, found)),
            [around]
                if range_in(driver, around.span)?.end <= range.start
                    && range.end <= range_in(driver, around.last)?.start =>
            {
                bodies = around.construct()?.arms.iter().map(|arm| &arm.body[..]).collect();
                outer.push(around);
            }
            _ => return None,
        }
    }
}

/// Whether control can leave `body` other than at its end, and so skip what follows it.
pub(super) fn can_be_left(body: &[Stmt]) -> bool {
    let (mut labels, mut names, mut jumps) = (FxHashSet::default(), FxHashSet::default(), Vec::new());
    walk(body, &mut |statement| match &statement.kind {
        StmtKind::Action(action) => {
            labels.extend(statement.label.map(|label| label.number));
            jumps.push(action);
        }
        _ => {
            labels.extend(statement.label.map(|label| label.number));
            names.extend(statement.construct().and_then(|construct| construct.name.as_ref()));
        }
    });
    // A jump to the first statement's label comes back from outside the allocation.
    labels.retain(|&number| body.first().and_then(|first| first.label).is_none_or(|label| label.number != number));
    jumps.into_iter().any(|action| match action {
        Action::Jump(Jump::Return, _) => true,
        Action::Jump(Jump::Cycle(Some(name)) | Jump::Exit(Some(name)), _) => !names.contains(&name),
        _ => action.labels().iter().any(|label| !labels.contains(label)),
    })
}
