//! Arithmetic, mathematical functions and the methods of expressions.

use haloscope_ir::operator::{Doubt, Kind, Term};
use haloscope_ir::rules::INVALID_CONSTRUCT;
use haloscope_ir::{BinaryOp, Name, Span};

use super::{MATHEMATICS, free_symbol, lists};
use crate::devito::script::{Argument, Arguments, Interpreter, Object};
use crate::devito::symbolic::{self, blurred, functions, shifted, substitute};
use crate::syntax::Operator;

const METHODS: &str = "biharmonic diff div grad inject interpolate laplacian shift subs _subs xreplace";
/// Walking so many nodes costs about as much as a step.
pub(super) const NODES_PER_STEP: usize = 64;

fn call(name: &str, parts: Vec<Term>) -> Term {
    Kind::Call(name.into(), parts).into()
}

pub(super) fn operation(op: Operator, left: Term, right: Term) -> Option<Term> {
    Some(match op {
        Operator::Shared(BinaryOp::Add) => left + right,
        Operator::Shared(BinaryOp::Subtract) => left - right,
        Operator::Shared(BinaryOp::Multiply) => left * right,
        Operator::Shared(BinaryOp::Divide) => left / right,
        Operator::Shared(BinaryOp::Power) => left.power(right),
        Operator::Shared(BinaryOp::Modulo) => call("Mod", vec![left, right]),
        Operator::Shared(op) => Kind::Relation(op, [left, right]).into(),
        Operator::FloorDivide => call("floor", vec![left / right]),
        Operator::BitAnd => Kind::Relation(BinaryOp::And, [left, right]).into(),
        Operator::BitOr => Kind::Relation(BinaryOp::Or, [left, right]).into(),
        _ => return None,
    })
}

impl Interpreter<'_> {
    /// Pays for a new term, and cuts it off if it has grown too large.
    pub(super) fn bounded(&mut self, term: Term, span: Span) -> Object {
        let term = symbolic::bounded(term, span);
        self.spend(term.size() as usize / NODES_PER_STEP + term.summands().len() / 4);
        term.into()
    }

    pub(in crate::devito) fn arithmetic(&mut self, op: Operator, left: &Argument, right: &Argument) -> Option<Object> {
        let span = Span { end: right.span.end.max(left.span.end), ..left.span };
        if [left, right].iter().any(|own| matches!(own.value, Object::Matrix(_))) {
            return self.matrix_arithmetic(op, left, right, span);
        }
        operation(op, self.term(left), self.term(right)).map(|term| self.bounded(term, span))
    }

    /// The functions and the relations that Devito and SymPy both have.
    pub(super) fn mathematics(&mut self, name: &str, arguments: &Arguments) -> Option<Object> {
        let mut parts = Vec::new();
        for own in arguments.unseen[0].is_none().then_some(&arguments.positional)? {
            let values = if name == "Piecewise" { self.items(&own.value).ok()? } else { vec![own.value.clone()] };
            parts.extend(values.into_iter().map(|value| self.term(&Argument { value, span: own.span })));
        }
        let relation = match name {
            "Lt" => BinaryOp::Less,
            "Le" => BinaryOp::LessEqual,
            "Gt" => BinaryOp::Greater,
            "Ge" => BinaryOp::GreaterEqual,
            "Eq" | "CondEq" => BinaryOp::Equal,
            "Ne" | "CondNe" => BinaryOp::NotEqual,
            "And" => BinaryOp::And,
            "Or" => BinaryOp::Or,
            "sqrt" => return Some(self.bounded(parts.pop()?.power(0.5.into()), arguments.span)),
            _ if lists(MATHEMATICS, name) || ["INT", "Mod", "Not"].contains(&name) => {
                return Some(self.bounded(call(name, parts), arguments.span));
            }
            _ => return None,
        };
        if parts.len() == 1 && relation.is_comparison() {
            parts.push(0.into());
        }
        let joined = parts.into_iter().reduce(|left, right| Kind::Relation(relation, [left, right]).into())?;
        Some(self.bounded(joined, arguments.span))
    }

    pub(super) fn sympy_call(&mut self, name: &str, arguments: &Arguments) -> Option<Object> {
        match (name, &arguments.positional[..]) {
            ("Symbol", [own]) => Some(free_symbol(own.value.as_text()?, None).into()),
            ("symbols", [own]) => {
                let text = own.value.as_text().filter(|text| !text.contains(':'))?;
                let mut all: Vec<Object> = text
                    .split([' ', ','])
                    .filter(|own| !own.is_empty())
                    .map(|own| free_symbol(own, None).into())
                    .collect();
                if all.len() == 1 && !text.contains(',') { all.pop() } else { Some(Object::tuple(all)) }
            }
            ("Rational", [above, below]) => self.arithmetic(Operator::Shared(BinaryOp::Divide), above, below),
            ("Rational" | "Float" | "Integer" | "S" | "sympify", [only]) if only.value.as_text().is_none() => {
                Some(self.term(only).into())
            }
            _ => self.mathematics(name, arguments),
        }
    }

    pub(super) fn term_attribute(&mut self, term: &Term, name: &Name, span: Span) -> Option<Object> {
        if let Some(known) = term.as_access().and_then(|access| self.function_attribute(&access.function, name, span)) {
            return Some(known);
        }
        self.spend(term.size() as usize / NODES_PER_STEP);
        match (name.as_str(), term.kind()) {
            (_, Kind::Unknown(own)) if own.parts.is_empty() => None,
            ("forward" | "backward", Kind::Access(_)) => self.stepped(term, name, span),
            ("T", Kind::Derivative(own)) => Some(own.transposed().into()),
            ("laplace", _) => self.term_method(term, "laplacian", &Arguments::of(Vec::new(), span)),
            ("evaluate", _) => Some(self.expansion.expand(term).into()),
            ("grid", _) => symbolic::leading(term).first()?.grid.clone().map(Object::Grid),
            _ if lists(METHODS, name) => Some(Object::Term(term.clone()).method(name)),
            _ => self.shorthand(term, name, span),
        }
    }

    fn stepped(&mut self, term: &Term, name: &str, span: Span) -> Option<Object> {
        let mut access = term.as_access()?.clone();
        let function = access.function.clone();
        access.span = span;
        let term = Term::from(Kind::Access(access));
        // A time function can be given any dimension as its first.
        let first = function.axes().first().filter(|_| function.time_order != Some(0));
        let Some(time) = function.axes().iter().find(|axis| axis.dimension.is_time()).or(first) else {
            if function.axes.is_none() {
                return Some(term.into());
            }
            let diagnostic = INVALID_CONSTRUCT
                .at(span, format!("`{}` does not depend on time, so it has no `{name}`", function.name));
            return Some(self.report(diagnostic.about(function.name.clone()).help("make it a `TimeFunction`")));
        };
        let steps = match function.time_order {
            Some(order) => Term::from((order / 2).max(1)),
            None => Term::unknown(
                Doubt::Number,
                function.span,
                format!("the time order of `{}` is not known", function.name),
                Vec::new(),
            ),
        };
        Some(shifted(&term, &time.dimension, if name == "forward" { steps } else { -steps }).into())
    }

    pub(super) fn term_method(&mut self, term: &Term, name: &str, arguments: &Arguments) -> Option<Object> {
        let span = arguments.span;
        let pairs = match (name, &arguments.positional[..]) {
            ("shift", [dimension, by]) => vec![(self.term(dimension), self.term(dimension) + self.term(by))],
            ("subs" | "_subs", [old, new]) => vec![(self.term(old), self.term(new))],
            ("subs" | "xreplace", [all]) => self.substitutions(all)?,
            ("diff", _) => return self.explicit_derivative(&arguments.after(term.clone().into())),
            _ => return self.calculus(term, name, arguments),
        };
        // A spacing is also part of every shifted index, where Devito would lose it.
        let is_spacing =
            |old: &Term| functions(term).iter().flat_map(|own| own.axes()).any(|axis| axis.dimension.spacing == *old);
        let is_followed = |(old, _): &(Term, Term)| match old.kind() {
            Kind::Dimension(_) | Kind::Access(_) | Kind::Derivative(_) => true,
            Kind::Symbol(_) => !is_spacing(old),
            _ => false,
        };
        if !pairs.iter().all(is_followed) {
            let parts = Term::sum(pairs.into_iter().map(|(_, new)| new).chain([term.clone()]));
            return Some(self.bounded(blurred(&parts, span, "this substitution is not followed"), span));
        }
        let mut result = term.clone();
        for step in pairs.chunks(if name == "xreplace" { pairs.len().max(1) } else { 1 }) {
            result = self.bounded(substitute(&result, step), span).as_term()?.clone();
        }
        Some(result.into())
    }

    /// Of a dictionary or a list of pairs. `None` where there may be more.
    pub(super) fn substitutions(&self, all: &Argument) -> Option<Vec<(Term, Term)>> {
        let (entries, None) = self.entries(&all.value) else { return None };
        entries
            .into_iter()
            .map(|(old, value)| Some((old.as_term()?.clone(), self.term(&Argument { value, span: all.span }))))
            .collect()
    }
}
