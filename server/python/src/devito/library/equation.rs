//! Equations as the script writes them, `solve`, and the operations of sparse functions.

use std::rc::Rc;
use std::sync::Arc;

use haloscope_ir::operator::{Dimension, Doubt, Equation, Function, Kind, Term};
use haloscope_ir::rules::INVALID_CONSTRUCT;
use haloscope_ir::{BinaryOp, Label, Span};

use super::terms::{NODES_PER_STEP, operation};
use crate::devito::script::{Argument, Arguments, Interpreter, Object};
use crate::devito::symbolic::{at_points_of, blurred, bounded, functions, solve, substitute};
use crate::syntax::Operator;

/// Its sides can still be matrices, and hold derivatives.
pub(crate) struct Draft {
    sides: [Argument; 2],
    /// All of the equation but its sides.
    outline: Equation,
    has_own_coefficients: bool,
}

impl Draft {
    pub(super) fn attribute(&self, name: &str) -> Option<Object> {
        let [left, right] = self.sides.clone().map(|side| side.value);
        match name {
            "lhs" => Some(left),
            "rhs" => Some(right),
            "args" => Some(Object::tuple([left, right])),
            _ => None,
        }
    }
}

fn outline(reduction: Option<BinaryOp>, span: Span) -> Equation {
    let (region, implicit, unknown_region, sparse) = Default::default();
    Equation { target: 0.into(), value: 0.into(), reduction, region, implicit, unknown_region, sparse, span }
}

impl Interpreter<'_> {
    pub(super) fn equation(&mut self, constructor: &str, arguments: &Arguments) -> Option<Object> {
        let (span, zero) = (arguments.span, Argument { value: Object::int(0), span: arguments.span });
        let reductions = [("Inc", BinaryOp::Add), ("ReduceMax", BinaryOp::Max), ("ReduceMin", BinaryOp::Min)];
        let mut outline = outline(reductions.iter().find(|(own, _)| *own == constructor).map(|&(_, op)| op), span);
        if let Some(given) = arguments.at(2, "subdomain") {
            let dimensions = self.attribute(&given.value, &"dimensions".into(), span);
            outline.region =
                self.known_dimensions(&Argument { value: dimensions, ..given }, &mut outline.unknown_region);
        }
        if let Some(given) = arguments.at(4, "implicit_dims") {
            outline.implicit = self.known_dimensions(&given, &mut outline.unknown_region);
        }
        let sides = [arguments.at(0, "lhs")?, arguments.at(1, "rhs").unwrap_or(zero)];
        Some(Object::Equation(Rc::new(Draft {
            sides,
            outline,
            has_own_coefficients: arguments.at(3, "coefficients").is_some(),
        })))
    }

    fn known_dimensions(&self, given: &Argument, gap: &mut Option<Label>) -> Vec<Arc<Dimension>> {
        self.dimensions(&given.value).unwrap_or_else(|| {
            *gap = Some(Label { span: given.span, message: format!("{} is not known", self.quote(given.span)) });
            Vec::new()
        })
    }

    /// An `Eq` can also be a condition.
    pub(super) fn as_relation(&self, draft: &Draft) -> Option<Term> {
        let is_scalar = draft.sides.iter().all(|side| !matches!(side.value, Object::Equation(_) | Object::Matrix(_)));
        is_scalar.then(|| Kind::Relation(BinaryOp::Equal, draft.sides.each_ref().map(|side| self.term(side))).into())
    }

    pub(super) fn solution(&mut self, arguments: &Arguments) -> Option<Object> {
        let (equation, target, span) = (arguments.at(0, "eq")?, arguments.at(1, "target")?, arguments.span);
        let subtract = Operator::Shared(BinaryOp::Subtract);
        let residual = match &equation.value {
            Object::Equation(draft) if draft.sides[1].value.as_int() == Some(0) => draft.sides[0].value.clone(),
            Object::Equation(draft) => self.binary(subtract, &draft.sides[0], &draft.sides[1]),
            Object::Term(own) if let Kind::Relation(BinaryOp::Equal, [left, right]) = own.kind() => {
                operation(subtract, left.clone(), right.clone())?.into()
            }
            other => other.clone(),
        };
        match (&residual, &target.value) {
            (Object::Term(residual), Object::Term(target)) => {
                Some(solve(residual, target, &mut self.expansion, span).into())
            }
            (Object::Matrix(residuals), Object::Matrix(targets))
                if residuals.entries.len() == targets.entries.len() =>
            {
                let mut residuals = residuals.entries.iter();
                targets
                    .map(|target| Some(solve(residuals.next()?, target, &mut self.expansion, span)))
                    .map(Object::from)
            }
            _ => None,
        }
    }

    /// `inject` or `interpolate`.
    pub(super) fn sparse_operation(&mut self, sparse: &Term, name: &str, arguments: &Arguments) -> Option<Object> {
        let (function, span) = (&sparse.as_access()?.function, arguments.span);
        let (injects, (_, radius)) = (name == "inject", function.points.as_ref()?);
        let (value, shift) = (arguments.at(injects.into(), "expr")?, usize::from(injects));
        let target = if injects { arguments.at(0, "field")? } else { Argument { value: sparse.clone().into(), span } };
        let increments =
            arguments.at(if function.time_order == Some(0) { 1 } else { 3 }, "increment").filter(|_| !injects);
        let mut outline = outline(
            (injects || increments.map_or(Some(false), |own| self.truth(&own.value))?).then_some(BinaryOp::Add),
            span,
        );
        outline.implicit = function.axes().iter().map(|axis| axis.dimension.clone()).collect();
        if let Some(given) = arguments.named("implicit_dims") {
            let more = self.known_dimensions(&given, &mut outline.unknown_region);
            outline.implicit.extend(more);
        }
        outline.sparse = Some(function.clone());
        let [targets, values] = [&target, &value].map(|own| match &own.value {
            Object::Tuple(_) | Object::List(_) | Object::Matrix(_) => self.items(&own.value).ok(),
            only => Some(vec![only.clone()]),
        });
        let (targets, values, mut drafts) = (targets?, values.filter(|own| !own.is_empty())?, Vec::new());
        for (own, other) in targets.into_iter().zip(values.into_iter().cycle()) {
            let mut sides =
                [Argument { value: own, ..target }, Argument { value: other, ..value }].map(|side| self.term(&side));
            // `u_t` replaces the time of the side that is on the grid, and `p_t` that of the other.
            for (at, keyword) in ["u_t", "p_t"].into_iter().enumerate().filter(|_| function.time_order != Some(0)) {
                let Some(time) = arguments.at(1 + shift + at, keyword).map(|own| self.term(&own)) else { continue };
                let side = &mut sides[usize::from(injects == (at == 1))];
                let axes =
                    functions(side).into_iter().flat_map(|own| own.axes()).filter(|axis| axis.dimension.is_time());
                *side = substitute(side, &Vec::from_iter(axes.map(|axis| (Term::from(&axis.dimension), time.clone()))));
            }
            self.check_radius(function, *radius, &sides[usize::from(!injects)], span);
            let sides = sides.map(|side| Argument { value: side.into(), span });
            drafts.push(Object::Equation(Rc::new(Draft {
                sides,
                outline: outline.clone(),
                has_own_coefficients: false,
            })));
        }
        if drafts.len() == 1 { drafts.pop() } else { Some(self.list(drafts)) }
    }

    fn check_radius(&mut self, sparse: &Function, radius: Option<i64>, on_grid: &Term, span: Span) {
        let dense = functions(on_grid).into_iter().filter(|own| own.points.is_none() && own.grid.is_some());
        let Some((order, name)) = dense.filter_map(|own| Some((own.space_order?, &own.name))).min() else { return };
        if let Some(radius) = radius.filter(|&radius| radius > order) {
            let message = format!(
                "`{}` reaches {radius} around each point, but the `space_order` of `{name}` is {order}",
                sparse.name
            );
            self.report(INVALID_CONSTRUCT.at(span, message).about(name.clone()));
        }
    }

    /// One equation for each component, with its derivatives expanded and `pairs` replaced.
    pub(super) fn finished(&mut self, draft: &Draft, pairs: &[(Term, Term)], is_modelled: bool) -> Vec<Equation> {
        let ([left, right], span) = (&draft.sides, draft.outline.span);
        let targets = if let Object::Matrix(own) = &left.value { own.entries.clone() } else { vec![self.term(left)] };
        let values = match &right.value {
            Object::Matrix(own) if own.entries.len() == targets.len() => own.entries.clone(),
            _ => vec![self.term(right); targets.len()],
        };
        let mut equations = Vec::new();
        for (at, target) in targets.iter().enumerate().filter(|(at, own)| !targets[..*at].contains(own)) {
            // Of the two places that a symmetric tensor has for a component, the last gives its value.
            let mut value = values[targets.iter().rposition(|own| own == target).unwrap_or(at)].clone();
            match target.kind() {
                Kind::Integer(0) if targets.len() > 1 => continue,
                Kind::Access(access) if !access.is_explicit => value = at_points_of(&value, &access.function),
                _ => {}
            }
            if draft.has_own_coefficients || !is_modelled {
                value = blurred(&value, span, "`coefficients` and `sym_opt` are not modelled");
            }
            let [target, value] = [target, &value].map(|side| substitute(&self.expansion.expand(side), pairs));
            self.spend(value.size() as usize / NODES_PER_STEP);
            let target = self.assignable(target, left.span);
            equations.push(Equation { target, value: bounded(value, span), ..draft.outline.clone() });
        }
        equations
    }

    fn assignable(&mut self, target: Term, span: Span) -> Term {
        match target.kind() {
            Kind::Access(_) | Kind::Symbol(_) => return target,
            Kind::Unknown(own) if own.parts.is_empty() => return target,
            _ if target.any(&|part| matches!(part.kind(), Kind::Unknown(_))) || target.as_dimension().is_some() => {}
            _ => {
                let diagnostic =
                    INVALID_CONSTRUCT.at(span, "an operator can assign only a function, and this left side is none");
                self.report(
                    diagnostic.help("get the update from `solve`, as in `Eq(u.forward, solve(equation, u.forward))`"),
                );
            }
        }
        Term::unknown(Doubt::Anything, span, "what this equation assigns is not known", vec![target])
    }
}
