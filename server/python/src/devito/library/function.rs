//! The constructors of functions, sparse functions and constants.

use std::sync::Arc;

use haloscope_ir::operator::{
    Access, Axis, Dimension, DimensionKind, Function, Grid, Kind, Role, Staggering, Symbol, Term,
};
use haloscope_ir::{DType, Span};

use super::{count, count_or, dimension, dtype_or};
use crate::devito::script::{Arguments, Interpreter, Object};

pub(super) fn at_centre(function: &Arc<Function>, span: Span) -> Object {
    Term::from(Kind::Access(Access::at_centre(function.clone(), span))).into()
}

/// The outer `None` is a grid that is not known.
fn grid_of(arguments: &Arguments) -> Option<Option<Arc<Grid>>> {
    match arguments.named("grid").map(|own| own.value) {
        None => Some(None),
        Some(Object::Grid(grid)) => Some(Some(grid)),
        Some(_) => None,
    }
}

fn without_halo(dimension: Arc<Dimension>, size: Option<i64>) -> Axis {
    Axis { dimension, size, halo: Some([0; 2]) }
}

impl Interpreter<'_> {
    /// What all functions have. Its axes are left unknown.
    fn outline(&self, is_timed: bool, space_order: Option<i64>, arguments: &Arguments) -> Function {
        let (given, grid) = (arguments.named("name"), grid_of(arguments));
        let name = given.as_ref().and_then(|own| own.value.as_text().cloned());
        let holder = self.frame().holder.as_ref().filter(|own| own.value == arguments.span.range());
        let label = || {
            holder
                .and_then(|own| Some(own.variable.as_ref()?.0.clone()))
                .unwrap_or(format!("function_{}", arguments.span.start).into())
        };
        let is_arithmetic = arguments.named("avg_mode").is_none_or(|own| own.value == Object::text("arithmetic"));
        Function {
            has_known_name: name.is_some(),
            name: name.unwrap_or_else(label),
            dtype: dtype_or(
                arguments.named("dtype"),
                grid.as_ref().and_then(|grid| grid.as_ref().map_or(Some(DType::Float32), |own| own.dtype)),
            ),
            axes: None,
            grid: grid.flatten(),
            space_order,
            time_order: if is_timed { count_or(arguments.named("time_order"), 1) } else { Some(0) },
            staggering: Staggering::Unspecified,
            interpolation_order: count_or(arguments.named("interp_order"), 2).filter(|_| is_arithmetic),
            points: None,
            span: arguments.span,
        }
    }

    pub(super) fn function(&mut self, is_timed: bool, arguments: &Arguments) -> Object {
        let orders = arguments.named("space_order").map_or(Some(vec![Object::int(1)]), |own| self.several(&own.value));
        let mut function = self.outline(is_timed, orders.as_ref().and_then(|own| count(own.first()?)), arguments);
        if let Some(mut axes) = self.axes(&function, is_timed, arguments) {
            for (at, axis) in axes.iter_mut().filter(|axis| axis.dimension.is_space()).enumerate() {
                axis.halo = orders.as_ref().and_then(|orders| self.halo(orders, at));
            }
            if arguments.named("halo").or(arguments.named("padding")).is_some() {
                axes.iter_mut().for_each(|axis| axis.halo = None);
            }
            if let Some(given) = arguments.named("staggered") {
                function.staggering = self.staggering(&given.value, &axes).unwrap_or(Staggering::Unknown);
            }
            function.axes = Some(axes);
        }
        at_centre(&Arc::new(function), arguments.span)
    }

    fn axes(&self, function: &Function, is_timed: bool, arguments: &Arguments) -> Option<Vec<Axis>> {
        let grid = grid_of(arguments)?;
        let given = arguments.named("dimensions").map(|own| self.dimensions(&own.value));
        let mut dimensions = given.clone().unwrap_or_else(|| Some(grid.as_ref()?.dimensions.clone()))?;
        let save = arguments.named("save").map(|own| own.value).filter(|own| own.as_int() != Some(0));
        if is_timed && given.is_none() {
            let time = match (arguments.named("time_dim"), &save) {
                (Some(own), _) => own.value.as_term()?.as_dimension()?.clone(),
                (None, None | Some(Object::Buffer(_))) => grid.as_ref()?.stepping.clone(),
                (None, Some(own)) if own.as_int().is_some() || *own == Object::NUMBER => grid.as_ref()?.time.clone(),
                // What comes from outside may be `None` or a `Buffer` as well.
                (None, Some(_)) => return None,
            };
            dimensions.insert(0, time);
        }
        let shape =
            arguments.named("shape").map(|own| self.several(&own.value).filter(|own| own.len() == dimensions.len()));
        let size = |at: usize, dimension: &Arc<Dimension>| {
            let on_grid =
                grid.iter().flat_map(|grid| grid.dimensions.iter().zip(&grid.shape)).find(|(own, _)| *own == dimension);
            match (on_grid, &shape, &save) {
                (Some((_, size)), ..) => *size,
                (_, Some(shape), _) => count(&shape.as_ref()?[at]),
                (.., Some(Object::Buffer(slots))) => *slots,
                (.., Some(steps)) => count(steps),
                (.., None) => function.time_order.map(|order| order + 1).filter(|_| is_timed),
            }
        };
        let is_ring = |own: &Arc<Dimension>| own.parent().is_some() && own.is_time();
        let axes = dimensions
            .iter()
            .enumerate()
            .map(|(at, own)| without_halo(own.clone(), size(at, own).filter(|&size| size > 0 || !is_ring(own))));
        // A function on a part of a dimension counts its indices from there.
        let has_parts = dimensions.iter().any(|own| matches!(own.kind, DimensionKind::Part(..)));
        (!has_parts).then(|| axes.collect())
    }

    /// From `space_order`, for the space axis with this number.
    fn halo(&self, orders: &[Object], axis: usize) -> Option<[i64; 2]> {
        let sides = match orders {
            [order] => vec![order.clone(); 2],
            [_, each] => self.items(self.items(each).ok()?.get(axis)?).ok()?,
            _ => orders.get(1..)?.to_vec(),
        };
        sides.iter().map(|side| count(side).filter(|&own| own >= 0)).collect::<Option<Vec<_>>>()?.try_into().ok()
    }

    fn staggering(&self, given: &Object, axes: &[Axis]) -> Option<Staggering> {
        if given.is_devito("NODE") || given.is_devito("CELL") {
            return Some(Staggering::Given(vec![given.is_devito("CELL").into(); axes.len()]));
        }
        let items = self.several(given)?;
        if items.is_empty() {
            return Some(Staggering::Unspecified);
        } else if let Some(halves) = items.iter().map(|own| own.as_int()?.try_into().ok()).collect::<Option<Vec<i8>>>()
        {
            return (halves.len() == axes.len()).then_some(Staggering::Given(halves));
        }
        let terms: Vec<_> = items.iter().map(|own| own.as_term().filter(|_| own.is_known())).collect::<Option<_>>()?;
        let half = |axis: &Axis| {
            let own = Term::from(&axis.dimension);
            i8::from(terms.contains(&&own)) - i8::from(terms.contains(&&-own))
        };
        Some(Staggering::Given(axes.iter().map(half).collect()))
    }

    pub(in crate::devito) fn sparse_function(&mut self, is_timed: bool, arguments: &Arguments) -> Object {
        let mut function = self.outline(is_timed, count_or(arguments.named("space_order"), 0), arguments);
        let shared =
            arguments.named("coordinates").and_then(|own| Some(own.value.as_term()?.as_access()?.function.clone()));
        let points = match shared.as_ref().and_then(|own| own.axes().first()) {
            Some(axis) => axis.clone(),
            None => without_halo(
                dimension::plain(&format!("p_{}", function.name)),
                arguments.named("npoint").and_then(|own| count(&own.value)),
            ),
        };
        let rank = function.grid.as_ref().map(|grid| grid.dimensions.len() as i64);
        let is_usual = arguments.named("dimensions").or(arguments.named("shape")).is_none();
        let coordinates = shared.unwrap_or_else(|| {
            let axes = is_usual.then(|| vec![points.clone(), without_halo(dimension::plain("d"), rank)]);
            let name = format!("{}_coords", function.name).into();
            Arc::new(Function { name, axes, grid: None, ..self.outline(false, Some(0), arguments) })
        });
        let time = match arguments.named("time_dim") {
            Some(given) => given.value.as_term().and_then(Term::as_dimension).cloned(),
            None => function.grid.as_ref().map(|grid| grid.time.clone()),
        };
        let steps = time.map(|time| without_halo(time, arguments.named("nt").and_then(|own| count(&own.value))));
        function.axes =
            if is_timed { steps.map(|steps| vec![steps, points]) } else { Some(vec![points]) }.filter(|_| is_usual);
        let radius = match arguments.named("interpolation").map(|own| own.value) {
            None => Some(1),
            Some(own) if own == Object::text("linear") => Some(1),
            Some(own) => count_or(arguments.named("r"), 4).filter(|_| own == Object::text("sinc")),
        };
        function.points = Some((coordinates, radius));
        at_centre(&Arc::new(function), arguments.span)
    }

    pub(super) fn constant(&mut self, arguments: &Arguments) -> Option<Object> {
        let dtype = dtype_or(arguments.named("dtype"), Some(DType::Float32));
        let value = arguments.named("value").map_or(Object::int(0), |own| own.value).as_scalar();
        let role = Role::Constant(value.zip(dtype).map(|(value, dtype)| value.cast(dtype)), arguments.span);
        Some(Term::from(Symbol { name: arguments.at(0, "name")?.value.as_text()?.clone(), dtype, role }).into())
    }
}
