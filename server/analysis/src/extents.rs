//! Horizontal extents, by GT4Py's backward pass, and the chain of accesses behind each.

use haloscope_ir::allowance::checkpoint;
use haloscope_ir::{Anchor, Axis, Edge, Name, Offset, Placement, Region, Role, Span};

use crate::config::Config;
use crate::effects::{Effects, Touch};

/// Stands for a reach that is not known. Anything near it is unknown too.
const UNBOUNDED: i64 = 1 << 50;
/// How far away GT4Py takes the opposite edge of the domain to be.
const FAR_EDGE: i64 = 10_000;
/// What further configurations need of a variable counts in all of them.
const MAX_CONFIGURATIONS: usize = 200;

/// How far something reaches past the domain in I and in J: below, then above. Outwards is positive.
#[derive(Clone, Copy, Debug, Default)]
pub struct Extent([[Side; 2]; 2]);

#[derive(Clone, Copy, Debug, Default)]
struct Side {
    points: i64,
    /// The touch that reaches this far.
    cause: Option<usize>,
}

impl Extent {
    /// `None` where an offset is not known.
    pub fn pair(&self, axis: Axis) -> Option<[i64; 2]> {
        let pair = self.0[axis as usize].map(|side| side.points);
        pair.iter().all(|points| *points < UNBOUNDED / 2).then_some(pair)
    }

    pub(crate) fn cause(&self, axis: Axis, side: usize) -> Option<usize> {
        self.0[axis as usize][side].cause
    }

    fn join(&mut self, other: &Extent) {
        for (own, other) in self.0.as_flattened_mut().iter_mut().zip(other.0.as_flattened()) {
            if other.points > own.points {
                *own = *other;
            }
        }
    }
}

/// One step of a chain: an access that widens what is needed.
#[derive(Clone, Debug, PartialEq)]
pub struct Link {
    pub name: Name,
    pub span: Span,
    /// The offset on the axis in question.
    pub offset: i64,
    pub is_write: bool,
    /// The source has no such name: it is an argument or a result of an inlined call.
    pub is_carrier: bool,
    /// The point, relative to the domain's edge, that is needed of this name.
    pub reach: i64,
}

impl Link {
    pub(crate) fn new(effects: &Effects<'_>, touch: &Touch<'_>, axis: Axis, reach: i64) -> Link {
        let (var, access) = (&effects.kernel[touch.access.var], touch.access);
        let (offset, is_carrier) = (access.offset(axis).unwrap_or(0), var.role == Role::Carrier);
        Link { name: var.name.clone(), span: access.span, offset, is_write: touch.is_write, is_carrier, reach }
    }

    /// What this step does, as a label at its place.
    pub fn describe(&self, axis: Axis) -> String {
        let Link { name, reach, .. } = self;
        match self.is_write {
            true => {
                format!("`{name}` is written at {axis}{reach:+} too, as one `if`, `while` or region has one extent")
            }
            false => format!("`{name}` is needed at {axis}{reach:+}"),
        }
    }
}

pub struct Extents {
    /// The extent on which each stage is computed.
    pub stages: Vec<Extent>,
    /// What each touch reaches; `None` in a region that misses its stage.
    pub(crate) touches: Vec<Option<Extent>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Widest,
    Certain,
}

impl Extents {
    /// The widest that any configuration has. For a kernel with nothing unknown, they are exact.
    pub fn widest(effects: &Effects<'_>) -> Extents {
        Extents::compute(effects, Mode::Widest)
    }

    /// What holds in every configuration, wherever a tile's edges lie.
    pub(crate) fn certain(effects: &Effects<'_>) -> Extents {
        Extents::compute(effects, Mode::Certain)
    }

    fn compute(effects: &Effects<'_>, mode: Mode) -> Extents {
        let mut needed: Vec<Vec<(Config, Extent)>> = vec![Vec::new(); effects.kernel.vars.len()];
        let mut result = Extents {
            stages: vec![Extent::default(); effects.stages.len()],
            touches: vec![None; effects.touches.len()],
        };
        let any = Config::default();
        for (number, stage) in effects.stages.iter().enumerate().rev() {
            let counts = |config: &Config| match mode {
                Mode::Widest => !stage.config.excludes(config),
                Mode::Certain => config.is_unconditional(),
            };
            let touches = &effects.touches[stage.touches.clone()];
            let mut extent = Extent::default();
            // GT4Py takes a field in the index of a target for written too.
            for write in touches.iter().filter(|touch| touch.place.in_target || touch.is_write) {
                let needs = needed[write.access.var.0]
                    .iter()
                    .filter(|(config, _)| counts(config) && counts(&write.place.config));
                needs.for_each(|(_, need)| extent.join(need));
            }
            result.stages[number] = extent;
            for touch in touches {
                checkpoint();
                result.touches[touch.index] = reach(touch, &extent, mode);
                let needs = &mut needed[touch.access.var.0];
                let own_column = (touch.is_write && needs.is_empty()).then(Extent::default);
                let own = if needs.len() < MAX_CONFIGURATIONS { &touch.place.config } else { &any };
                for need in own_column.iter().chain(&result.touches[touch.index]) {
                    match needs.iter_mut().find(|(config, _)| config == own) {
                        Some((_, known)) => known.join(need),
                        None => needs.push((own.clone(), *need)),
                    }
                }
            }
        }
        result
    }

    /// Whether GT4Py counts the touch: it does unless its region misses its stage.
    pub(crate) fn happens(&self, touch: &Touch<'_>) -> bool {
        touch.stage.zip(touch.place.region).is_none_or(|(stage, region)| {
            (0..2).all(|axis| within(region, axis, self.stages[stage].0[axis].map(|side| side.points)).is_some())
        })
    }

    /// The hull of what the touches reach.
    pub(crate) fn hull<'a>(&self, touches: impl Iterator<Item = &'a Touch<'a>>) -> Extent {
        let mut reached = touches.filter_map(|touch| self.touches[touch.index]);
        let mut hull = reached.next().unwrap_or_default();
        reached.for_each(|extent| hull.join(&extent));
        hull
    }

    /// Why a touch reaches as far as it does on one side: the access nearest the output first, and itself last.
    pub(crate) fn chain(&self, effects: &Effects<'_>, touch: usize, axis: Axis, side: usize) -> Vec<Link> {
        let (mut links, mut next, outwards) = (Vec::new(), Some(touch), [-1, 1][side]);
        while let Some(touch) = next.map(|index| &effects.touches[index])
            && let (Some(stage), Some(reached)) = (touch.stage, self.touches[touch.index])
        {
            let (own, inherited) = (reached.0[axis as usize][side], self.stages[stage].0[axis as usize][side]);
            let link = Link::new(effects, touch, axis, outwards * own.points);
            // A region that stops short of the stage's extent does not pass that extent on.
            next = inherited.cause.filter(|_| own.points == inherited.points + outwards * link.offset);
            if links.is_empty() || link.offset != 0 || !link.is_carrier {
                links.push(link);
            }
        }
        links.reverse();
        links
    }
}

fn reach(touch: &Touch<'_>, stage: &Extent, mode: Mode) -> Option<Extent> {
    let is_placed = touch.place.region.is_none_or(|region| region.placement == Placement::Exact);
    if mode == Mode::Certain && !(touch.is_certain() && is_placed) {
        return None;
    }
    // GT4Py forgets the region for a field that is read inside an index.
    let region = touch.place.region.filter(|_| !touch.place.in_index);
    let mut extent = *stage;
    for (axis, sides) in extent.0.iter_mut().enumerate() {
        let mut points = sides.map(|side| side.points);
        if let Some(region) = region {
            points = within(region, axis, points)?;
        }
        let shifts = match touch.access.offsets[axis] {
            Offset::Constant(offset) => [-offset, offset],
            _ if mode == Mode::Certain => return None,
            _ => [UNBOUNDED; 2],
        };
        let least = if region.is_some() { 0 } else { i64::MIN };
        *sides = [0, 1].map(|side| Side {
            points: (points[side] + shifts[side]).clamp(least, UNBOUNDED),
            cause: Some(touch.index),
        });
    }
    Some(extent)
}

/// The part of an extent that a region covers on one axis; `None` where GT4Py finds that they do not meet.
fn within(region: &Region, axis: usize, [below, above]: [i64; 2]) -> Option<[i64; 2]> {
    if region.placement == Placement::Unknown {
        return Some([below, above]);
    }
    let [start, end] = region.edges[axis];
    let at = |edge: Option<Edge>, anchor| edge.filter(|edge| edge.anchor == anchor).map(|edge| edge.offset);
    let starts_outside = start.is_none() || at(start, Anchor::Start).is_some_and(|start| start < -below);
    let ends_outside = end.is_none() || at(end, Anchor::End).is_some_and(|end| end > above);
    // GT4Py's test is lopsided: the first point past the upper edge still counts.
    if starts_outside && at(end, Anchor::Start).is_some_and(|end| end <= -below)
        || ends_outside && at(start, Anchor::End).is_some_and(|start| start > above)
    {
        return None;
    }
    Some([
        start.map_or(below, |_| at(start, Anchor::Start).map_or(below - FAR_EDGE, |start| below.min(-start))),
        end.map_or(above, |_| at(end, Anchor::End).map_or(above - FAR_EDGE, |end| above.min(end))),
    ])
}
