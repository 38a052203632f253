//! The ways to write a derivative: `f.dx2`, `f.dx(side=left)`, `f.laplace`, `Derivative(f, x)`.

use std::sync::Arc;

use haloscope_ir::operator::{Derivative, Dimension, Function, Kind, Term};
use haloscope_ir::rules::INVALID_CONSTRUCT;
use haloscope_ir::{Diagnostic, Name, Span};

use super::{Matrix, count};
use crate::devito::script::{Argument, Arguments, Interpreter, Object};
use crate::devito::symbolic::{blurred, functions, hides_functions, index, leading};

const UNFOLLOWED: &str = "the options of this derivative are not known, or not modelled";

fn short_name(dimension: &Arc<Dimension>) -> &str {
    if dimension.is_time() { "t" } else { &dimension.root().name }
}

/// The least of its functions' orders, with 0 counting as none. `None` where it is not known.
fn accuracy(term: &Term, dimension: &Arc<Dimension>) -> Option<i64> {
    let of = |function: &&Arc<Function>| if dimension.is_time() { function.time_order } else { function.space_order };
    let orders: Vec<_> = functions(term).iter().map(of).collect::<Option<_>>().filter(|_| !hides_functions(term))?;
    Some(orders.into_iter().filter(|&order| order != 0).min().unwrap_or(0))
}

fn derivative(of: &Term, orders: Vec<(Arc<Dimension>, i64)>, side: Option<i64>, span: Span) -> Derivative {
    let along =
        orders.into_iter().map(|(dimension, order)| (dimension.clone(), order, accuracy(of, &dimension))).collect();
    Derivative { of: of.clone(), along, side, is_transposed: false, at: Vec::new(), weights: None, span }
}

/// The dimensions and the orders of a name such as `dx2dy`.
fn parse(mut name: &str, dimensions: &[&Arc<Dimension>]) -> Option<Vec<(Arc<Dimension>, i64)>> {
    let mut orders = Vec::new();
    while !name.is_empty() {
        let rest = name.strip_prefix('d')?;
        let dimension = dimensions
            .iter()
            .filter(|own| rest.starts_with(short_name(own)))
            .max_by_key(|own| short_name(own).len())?;
        let rest = &rest[short_name(dimension).len()..];
        name = rest.strip_prefix(['2', '3', '4', '5', '6']).unwrap_or(rest);
        orders.push((Arc::clone(dimension), rest[..rest.len() - name.len()].parse().unwrap_or(1)));
    }
    Some(orders)
}

fn side_of(object: &Object) -> Option<i64> {
    ["left", "centered", "right"].iter().position(|name| object.is_devito(name)).map(|at| at as i64 - 1)
}

/// Those of the function that leads it. `None` where they are not known.
pub(super) fn space_dimensions(term: &Term) -> Option<Vec<Arc<Dimension>>> {
    let axes = leading(term).first()?.axes.as_ref()?;
    Some(axes.iter().map(|axis| axis.dimension.clone()).filter(|own| own.is_space()).collect())
}

impl Interpreter<'_> {
    pub(super) fn shorthand(&mut self, term: &Term, name: &Name, span: Span) -> Option<Object> {
        let all = functions(term);
        let mut dimensions: Vec<_> = all.iter().flat_map(|own| own.axes()).map(|axis| &axis.dimension).collect();
        let usual = ["x", "y", "z", "t"].map(super::dimension::plain);
        let (plain, side) = match name.char_indices().last()? {
            (at, letter @ ('l' | 'c' | 'r')) if parse(name, &dimensions).is_none() => {
                (&name[..at], "lcr".find(letter).map(|at| at as i64 - 1))
            }
            _ => (name.strip_suffix("45").unwrap_or(name), None),
        };
        let Some(orders) = parse(plain, &dimensions).filter(|own| !own.is_empty()) else {
            dimensions.extend(&usual);
            let (missing, _) = parse(plain, &dimensions)?.into_iter().find(|(own, _)| usual.contains(own))?;
            return Some(match term.as_access().map(|access| &access.function).filter(|own| own.axes.is_some()) {
                Some(function) => {
                    let message =
                        format!("`{}` has no dimension `{}`, so it has no `{name}`", function.name, missing.name);
                    self.report(INVALID_CONSTRUCT.at(span, message).about(function.name.clone()))
                }
                None => blurred(term, span, "the dimensions of this derivative are not known").into(),
            });
        };
        let is_ambiguous = |own: &Arc<Dimension>| {
            dimensions.iter().any(|other| short_name(other) == short_name(own) && other.name != own.name)
        };
        if name.ends_with("45") || orders.iter().any(|(own, _)| is_ambiguous(own)) {
            return Some(blurred(term, span, "this kind of derivative is not modelled").into());
        }
        Some(self.checked(derivative(term, orders, side, span), side.is_none()))
    }

    /// Devito has a shorthand only up to the order of its functions.
    fn checked(&mut self, own: Derivative, is_limited: bool) -> Object {
        let span = own.span;
        let Some((dimension, order, Some(most))) =
            own.along.iter().find(|(_, order, most)| is_limited && most.is_some_and(|most| most < *order))
        else {
            return self.bounded(own.into(), span);
        };
        let keyword = if dimension.is_time() { "time_order" } else { "space_order" };
        let message = format!(
            "a derivative of order {order} in `{}` needs a `{keyword}` of at least {order}, and this has {most}",
            dimension.name
        );
        let subject = own.of.as_access().map(|access| access.function.name.clone());
        self.report(Diagnostic { subject, ..INVALID_CONSTRUCT.at(span, message) })
    }

    /// The call of a derivative, as in `f.dx(fd_order=2)`.
    pub(super) fn refined(&mut self, term: &Term, arguments: &Arguments) -> Option<Object> {
        match term.kind() {
            Kind::Derivative(own) => {
                let given = ["x0", "fd_order", "side", "method"]
                    .into_iter()
                    .enumerate()
                    .map(|(at, own)| (own, arguments.at(at, own)));
                Some(self.with_options(Derivative { span: arguments.span, ..*own.clone() }, given.collect(), arguments))
            }
            Kind::Unknown(_) => Some(term.clone().into()),
            _ => None,
        }
    }

    fn with_options(
        &mut self,
        mut own: Derivative,
        given: Vec<(&str, Option<Argument>)>,
        arguments: &Arguments,
    ) -> Object {
        let weights = ("weights", arguments.named("weights").or(arguments.named("w")));
        for (keyword, argument) in given.into_iter().chain([weights]).filter_map(|(keyword, own)| Some((keyword, own?)))
        {
            if self.set_option(&mut own, keyword, &argument).is_none() {
                let parts = own.of + if keyword == "weights" { self.term(&argument) } else { 0.into() };
                return self.bounded(blurred(&parts, own.span, UNFOLLOWED), own.span);
            }
        }
        let is_excess = |(dimension, _, given): &&(Arc<Dimension>, i64, Option<i64>)| {
            given.zip(accuracy(&own.of, dimension)).is_some_and(|(given, most)| given > most && most > 1)
        };
        if let Some((dimension, _, Some(given))) = own.along.iter().find(is_excess) {
            let most = accuracy(&own.of, dimension).unwrap_or(0);
            let message =
                format!("`fd_order` is {given} in `{}`, but the order of the function is only {most}", dimension.name);
            return self.report(INVALID_CONSTRUCT.at(own.span, message));
        }
        self.bounded(own.into(), arguments.span)
    }

    /// `None` where the option cannot be followed.
    fn set_option(&self, own: &mut Derivative, keyword: &str, Argument { value, span }: &Argument) -> Option<()> {
        let by_dimension = || match (value, self.entries(value)) {
            (Object::Dict(_), (entries, None)) => {
                entries.into_iter().map(|(key, value)| Some((key.as_term()?.as_dimension()?.clone(), value))).collect()
            }
            (Object::Tuple(items), _) if items.len() == own.along.len() => {
                Some(own.along.iter().map(|(own, ..)| own.clone()).zip(items.iter().cloned()).collect())
            }
            _ => (own.along.len() == 1).then(|| vec![(own.along[0].0.clone(), value.clone())]),
        };
        match keyword {
            "x0" => {
                for (dimension, place) in by_dimension()? {
                    let place = Some(index(place.as_term()?, &dimension))
                        .filter(|own| own.dimension.as_ref() == Some(&dimension) && own.rest.is_none())?;
                    // A bare dimension asks for no place at all.
                    if place.offset != 0.0 || matches!(value, Object::Dict(_)) {
                        own.at.retain(|(other, _)| *other != dimension);
                        own.at.push((dimension, place.offset));
                    }
                }
            }
            "fd_order" => {
                let given: Vec<_> = by_dimension()?;
                for (dimension, _, accuracy) in &mut own.along {
                    *accuracy = count(&given.iter().find(|(own, _)| own == dimension)?.1);
                }
            }
            "side" => own.side = Some(side_of(value)?),
            "transpose" => own.is_transposed = value.is_devito("transpose").then_some(true)?,
            "weights" => {
                own.weights = Some(
                    self.items(value)
                        .ok()
                        .filter(|_| own.along.len() == 1)?
                        .into_iter()
                        .map(|value| self.term(&Argument { value, span: *span }))
                        .collect(),
                )
            }
            _ => (*value == Object::text("FD")).then_some(())?,
        }
        Some(())
    }

    /// `Derivative(f, x, deriv_order=2)` or `Derivative(f, (x, 2), y)`.
    pub(super) fn explicit_derivative(&mut self, arguments: &Arguments) -> Option<Object> {
        let (of, mut written) = (self.term(arguments.positional.first()?), arguments.values()?.split_off(1));
        if matches!(&written[..], [_, order] if order.as_int().is_some()) {
            written = vec![Object::tuple(written)];
        }
        let given = arguments
            .named("deriv_order")
            .map_or(Some(vec![Object::int(1); written.len()]), |own| self.several(&own.value))?;
        let mut orders: Vec<(Arc<Dimension>, i64)> = Vec::new();
        for (own, order) in written.iter().zip(&given) {
            let parts = self.several(own)?;
            let (dimension, order) = (
                parts.first()?.as_term()?.as_dimension()?,
                count(parts.get(1).unwrap_or(order)).filter(|&own| own >= 0)?,
            );
            match orders.iter_mut().find(|(own, _)| own == dimension) {
                Some((_, total)) => *total += order,
                None => orders.push((dimension.clone(), order)),
            }
        }
        let given = ["x0", "fd_order", "side", "method", "transpose"].map(|own| (own, arguments.named(own)));
        (!functions(&of).is_empty())
            .then(|| self.with_options(derivative(&of, orders, None, arguments.span), given.into(), arguments))
    }

    pub(super) fn first_derivative(&mut self, arguments: &Arguments) -> Option<Object> {
        let (of, dimension) =
            (self.term(&arguments.at(0, "expr")?), arguments.at(1, "dim")?.value.as_term()?.as_dimension()?.clone());
        let given = [("fd_order", arguments.at(2, "fd_order")), ("transpose", arguments.named("matvec"))];
        let given = given.into_iter().chain(["x0", "side"].map(|own| (own, arguments.named(own)))).collect();
        let own = self.with_options(derivative(&of, vec![(dimension, 1)], None, arguments.span), given, arguments);
        Some(own.as_term().map_or(own.clone(), |term| self.expansion.expand(term).into()))
    }

    /// One derivative of a gradient, a divergence or a Laplacian, with the options of that call.
    pub(super) fn component(
        &mut self,
        of: &Term,
        dimension: &Arc<Dimension>,
        order: i64,
        arguments: &Arguments,
    ) -> Option<Term> {
        let span = arguments.span;
        if of.as_number().is_some() {
            return Some(0.into());
        }
        let checked = self.checked(derivative(of, vec![(dimension.clone(), order)], None, span), true);
        let Kind::Derivative(own) = checked.as_term()?.kind() else { return checked.as_term().cloned() };
        let place = |shift: Argument| {
            let place = Term::from(dimension) + self.term(&shift) * dimension.spacing.clone();
            Argument { value: place.into(), span }
        };
        let given = vec![
            ("x0", arguments.at(0, "shift").map(place)),
            ("fd_order", arguments.at(1, "order")),
            ("method", arguments.at(2, "method")),
            ("side", arguments.at(3, "side")),
        ];
        self.with_options(*own.clone(), given, arguments).as_term().cloned()
    }

    pub(super) fn calculus(&mut self, term: &Term, name: &str, arguments: &Arguments) -> Option<Object> {
        let span = arguments.span;
        let Some(dimensions) = space_dimensions(term) else {
            let reason = "the dimensions of this derivative are not known";
            return ["laplacian", "div", "biharmonic"].contains(&name).then(|| blurred(term, span, reason).into());
        };
        let mut each = |term: &Term, order, arguments| {
            dimensions.iter().map(|own| self.component(term, own, order, arguments)).collect::<Option<Vec<_>>>()
        };
        let plain = Arguments::of(Vec::new(), span);
        let result = match name {
            "laplacian" => Term::sum(each(term, 2, arguments)?),
            "div" => Term::sum(each(term, 1, arguments)?),
            "grad" => return Some(Matrix::column(each(term, 1, arguments)?).into()),
            "diag" => {
                return Some(Matrix::diagonal(vec![term.clone(); dimensions.len()]).into())
                    .filter(|_| arguments.at(0, "size").is_none());
            }
            "biharmonic" => {
                let inner = Term::sum(each(term, 2, &plain)?)
                    * arguments.at(0, "weight").map_or(1.into(), |own| self.term(&own));
                Term::sum(
                    dimensions.iter().map(|own| self.component(&inner, own, 2, &plain)).collect::<Option<Vec<_>>>()?,
                )
            }
            _ => return None,
        };
        Some(self.bounded(result, span))
    }
}
