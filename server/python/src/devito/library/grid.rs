//! Grids and their subdomains.

use std::sync::Arc;

use haloscope_ir::operator::{Dimension, DimensionKind, Grid, Part};
use haloscope_ir::{DType, Span};

use super::attributes::dtype_object;
use super::{count, dimension, dtype_or, free_symbol, real};
use crate::devito::script::{Argument, Arguments, Interpreter, Object};

impl Interpreter<'_> {
    pub(super) fn grid(&mut self, arguments: &Arguments) -> Option<Object> {
        let (dtype, sizes) =
            (dtype_or(arguments.at(6, "dtype"), Some(DType::Float32)), self.several(&arguments.at(0, "shape")?.value));
        let dimensions = match arguments.at(3, "dimensions") {
            Some(given) => self.dimensions(&given.value)?,
            None => {
                let of_space =
                    |name: &&str| dimension::root(name, DimensionKind::Space, free_symbol(&format!("h_{name}"), dtype));
                let others =
                    [(1, "extent"), (2, "origin")].map(|(at, own)| self.items(&arguments.at(at, own)?.value).ok());
                let rank = sizes.iter().chain(others.iter().flatten()).next()?.len();
                ["x", "y", "z"].get(..rank)?.iter().map(of_space).collect()
            }
        };
        let rank = dimensions.len();
        let each =
            |values: Option<Vec<Object>>| values.filter(|own| own.len() == rank).unwrap_or(vec![Object::NUMBER; rank]);
        let reals = |own: Argument| {
            Vec::from_iter(each(self.several(&own.value)).iter().map(|own| Some(own.as_scalar()?.to_f64())))
        };
        let (time, stepping) = match arguments.at(5, "time_dimension") {
            Some(given) => given.value.as_term()?.as_dimension().map(|own| (own.clone(), format!("{}_s", own.name)))?,
            None => (dimension::root("time", DimensionKind::Time, free_symbol("dt", dtype)), "t".to_owned()),
        };
        let spacing = arguments.at(4, "spacing").map(reals);
        let grid = Arc::new(Grid {
            dimensions,
            shape: each(sizes).iter().map(count).collect(),
            extent: arguments.at(1, "extent").map_or(vec![spacing.is_none().then_some(1.0); rank], reals),
            spacing,
            origin: arguments.at(2, "origin").map_or(vec![Some(0.0); rank], reals),
            dtype,
            stepping: dimension::stepping(&stepping, &time),
            time,
            span: arguments.span,
        });
        let subdomains = self.named_subdomains(&grid, arguments.at(7, "subdomains"));
        self.subdomains.push((grid.clone(), subdomains));
        Some(Object::Grid(grid))
    }

    fn named_subdomains(&mut self, grid: &Arc<Grid>, given: Option<Argument>) -> Object {
        let inner = |own: &Arc<Dimension>| dimension::part(&format!("i{}", own.name), own, Part::Middle([Some(1); 2]));
        let mut entries = Vec::new();
        for (name, dimensions) in
            [("domain", grid.dimensions.clone()), ("interior", grid.dimensions.iter().map(inner).collect())]
        {
            let attributes =
                [("name", Object::text(name)), ("dimensions", Object::tuple(dimensions.iter().map(dimension::object)))];
            entries.push((Object::text(name), self.namespace(attributes.map(|(name, value)| (name.into(), value)))));
        }
        let others = given.as_ref().map_or(Some(Vec::new()), |own| self.several(&own.value));
        let mut is_open = others.is_none();
        for own in others.into_iter().flatten() {
            self.attach(&own, &Object::Grid(grid.clone()), grid.span);
            match self.attribute(&own, &"name".into(), grid.span) {
                name if name.as_text().is_some() => entries.push((name, own)),
                _ => is_open = true,
            }
        }
        self.dict(entries, is_open)
    }

    /// Gives an instance of a `SubDomain` its grid, and the dimensions that its `define` asks for.
    pub(super) fn attach(&mut self, subdomain: &Object, grid: &Object, span: Span) {
        let dimensions = if let Object::Grid(grid) = grid { self.defined_parts(subdomain, grid, span) } else { None };
        self.set_attribute(subdomain, &"grid".into(), grid.clone());
        self.set_attribute(subdomain, &"dimensions".into(), dimensions.map_or(Object::FOREIGN, Object::tuple));
    }

    fn defined_parts(&mut self, subdomain: &Object, grid: &Grid, span: Span) -> Option<Vec<Object>> {
        let define = self.attribute(subdomain, &"define".into(), span);
        let value = Object::tuple(grid.dimensions.iter().map(dimension::object));
        let defined = self.call(&define, &Arguments::of(vec![Argument { value, span }], span));
        let (entries, None) = self.entries(&defined) else { return None };
        let part = |(key, value): (Object, Object)| {
            let parent = key.as_term()?.as_dimension()?;
            if value.as_term().is_some_and(|own| own.as_dimension().is_some()) {
                return Some(value);
            }
            let items = self.items(&value).ok()?;
            let part = dimension::part_of(items.first()?.as_text()?, &items[1..])?;
            Some(dimension::object(&dimension::part(&format!("i{}", parent.name), parent, part)))
        };
        entries.into_iter().map(part).collect()
    }

    pub(super) fn grid_attribute(&mut self, grid: &Arc<Grid>, name: &str) -> Option<Object> {
        let axes = || 0..grid.dimensions.len();
        let spacing = |axis: usize| real(grid.spacing_at(axis, grid.shape[axis]), grid.dtype);
        let subdomains = || self.subdomains.iter().rfind(|(own, _)| Arc::ptr_eq(own, grid)).map(|(_, own)| own.clone());
        Some(match name {
            "dimensions" => Object::tuple(grid.dimensions.iter().map(dimension::object)),
            "dim" => Object::int(grid.dimensions.len() as i64),
            "shape" | "shape_local" => Object::tuple(grid.shape.iter().map(|&size| Object::int(size))),
            "extent" => Object::tuple(grid.extent.iter().map(|&own| real(own, grid.dtype))),
            "origin" => Object::tuple(grid.origin.iter().map(|&own| real(own, grid.dtype))),
            "spacing" => Object::tuple(axes().map(spacing)),
            "spacing_symbols" => Object::tuple(grid.dimensions.iter().map(|own| own.root().spacing.clone().into())),
            "spacing_map" if grid.dimensions.iter().all(|own| own.parent().is_none()) => self.dict(
                axes().map(|axis| (grid.dimensions[axis].spacing.clone().into(), spacing(axis))).collect(),
                false,
            ),
            "time_dim" => dimension::object(&grid.time),
            "stepping_dim" => dimension::object(&grid.stepping),
            "dtype" => dtype_object(grid.dtype),
            "subdomains" => subdomains()?,
            "interior" => self.item(&subdomains()?, &Object::text(name))?,
            _ => return None,
        })
    }
}
