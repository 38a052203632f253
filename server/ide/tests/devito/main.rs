//! Devito scripts from source text to facts, findings and hovers.

mod editing;
mod facts;
#[path = "../gtscript/fixture.rs"]
#[expect(dead_code, reason = "some of it is for stencils")]
mod fixture;
mod launches;
mod scripts;

use serde_json::Value;

/// A stock of functions on a grid of 12 by 10 points.
const STOCK: &str = "from devito import *
grid = Grid(shape=(12, 10))
x, y = grid.dimensions
f, g = Function(name='f', grid=grid), Function(name='g', grid=grid, space_order=4)
u = TimeFunction(name='u', grid=grid, space_order=2)
kept = TimeFunction(name='kept', grid=grid, time_order=2, space_order=2, save=10)
";

#[track_caller]
fn check(script: &str) {
    fixture::check(&format!("{STOCK}{script}"));
}

/// What `inspect` says of the first operator.
fn facts(script: &str) -> Value {
    fixture::facts(&format!("{STOCK}{script}"))
}
