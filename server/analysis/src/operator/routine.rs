//! From an operator to the routine that runs it. Its arguments have Devito's names, and its arrays have their halos.

use std::sync::Arc;

use haloscope_ir::exact::{self, Argument, Bounds, Expr, ExprKind, Form, Loop, Mode, Refusal, Routine, Stmt, Var};
use haloscope_ir::operator::{Access, Dimension, DimensionKind, Function, Part};
use haloscope_ir::{BinaryOp, DType, Name, Span, VarId};

use super::nests::{Nest, nests};
use super::{Statement, Uses};

/// Beyond these, the generated code takes minutes to build.
const MAX_EQUATIONS: usize = 256;
const MAX_NODES: u64 = 100_000;

pub(super) type Lowered<T> = Result<T, Refusal>;

pub(super) fn refusal<T>(span: Span, message: impl Into<String>) -> Lowered<T> {
    Err(Refusal { span, message: message.into(), related: None })
}

pub(super) struct Builder {
    routine: Routine,
    arrays: Vec<(Arc<Function>, VarId)>,
    /// The current value of each root dimension.
    points: Vec<(Name, Expr)>,
    /// The equation at hand.
    pub span: Span,
}

pub fn routine(uses: &Uses<'_>) -> Lowered<Routine> {
    refuse_the_unrunnable(uses)?;
    let (name, span) = (uses.operator.name.clone(), uses.operator.name_span);
    let (arguments, vars, body, arrays, points) = Default::default();
    let routine = Routine { name, span, arguments, vars, is_row_major: true, body };
    let mut builder = Builder { routine, arrays, points, span };
    uses.functions.iter().try_for_each(|function| builder.declare(function))?;
    builder.routine.body = builder.body(&nests(&uses.statements, 0))?;
    Ok(builder.routine)
}

fn refuse_the_unrunnable(uses: &Uses<'_>) -> Lowered<()> {
    let (operator, statements) = (uses.operator, &uses.statements);
    let sparse = |own: &&Statement<'_>| {
        own.equation.sparse.is_some() || own.touches.iter().any(|touch| touch.access.function.points.is_some())
    };
    if let Some(statement) = statements.iter().find(sparse) {
        return refusal(statement.equation.span, "an operation on a sparse function cannot be run");
    }
    let unknowns = uses.unknowns.iter().map(|own| (own.span, own.reason.to_string()));
    if let Some((span, reason)) = uses.gaps().into_iter().map(|gap| (gap.span, gap.message)).chain(unknowns).next() {
        return refusal(span, format!("`{}` cannot be run: {reason}", operator.name));
    }
    if operator.has_unseen_substitutions {
        return refusal(operator.span, "what `subs` replaces is not known");
    }
    let nodes: u64 = operator.equations.iter().map(|equation| u64::from(equation.value.size())).sum();
    if statements.len() > MAX_EQUATIONS || nodes > MAX_NODES {
        return refusal(operator.span, format!("it has more than {MAX_EQUATIONS} equations or {MAX_NODES} operations"));
    }
    let is_timed = |own: &Statement<'_>| own.loops.iter().any(|dimension| dimension.is_time());
    let timed = statements.iter().position(is_timed).unwrap_or(0)..statements.iter().rposition(is_timed).unwrap_or(0);
    match (statements[timed].iter().find(|own| !is_timed(own)), statements.iter().find(|own| own.is_tangled)) {
        (Some(between), _) => refusal(
            between.equation.span,
            "this equation does not depend on time, but stands between two that do; \
             move it, or give it `implicit_dims`",
        ),
        (_, Some(tangled)) => refusal(tangled.equation.span, "this equation runs over two parts of one dimension"),
        _ => Ok(()),
    }
}

/// A snapshot's condition is the same at every point, so it is tested once.
fn unswitched(mut own: Loop) -> Stmt {
    match &mut own.body[..] {
        [Stmt::If { condition, then, .. }] if !condition.mentions(own.counter) && !condition.reads_memory() => {
            let (condition, body) = (condition.clone(), std::mem::take(then));
            Stmt::If { condition, then: vec![Stmt::Loop(Box::new(Loop { body, ..own }))], otherwise: Vec::new() }
        }
        _ => Stmt::Loop(Box::new(own)),
    }
}

impl Builder {
    fn add(&mut self, name: &Name, span: Span, dtype: DType, bounds: Option<Vec<Bounds>>) -> VarId {
        self.routine.vars.push(Var { name: name.clone(), span, dtype, bounds });
        VarId(self.routine.vars.len() - 1)
    }

    fn add_argument(&mut self, name: &Name, span: Span, form: Form) {
        self.routine.arguments.push(Argument { name: name.clone(), span, form, presence: None, is_overwritten: false });
    }

    /// The value of the launch that has this name.
    pub fn given(&mut self, name: &Name, dtype: DType) -> Expr {
        let known = self.routine.arguments.iter().find_map(|argument| match argument.form {
            Form::Scalar { given, .. } if argument.name == *name => Some(given),
            _ => None,
        });
        let given = known.unwrap_or_else(|| {
            let (span, dtype) = (self.routine.span, if dtype.is_float() { dtype } else { DType::Int64 });
            let (given, result) = (self.add(name, span, dtype, None), self.add(name, span, dtype, Some(Vec::new())));
            self.add_argument(name, span, Form::Scalar { dtype, given, result });
            given
        });
        Expr { dtype: self.routine[given].dtype, kind: ExprKind::Given(given) }
    }

    fn declare(&mut self, function: &Arc<Function>) -> Lowered<()> {
        let unknown = |part: &str| refusal(function.span, format!("the {part} of `{}` is not known", function.name));
        let Some(dtype) = function.dtype else { return unknown("dtype") };
        let mut bounds = Vec::new();
        for axis in function.axes() {
            let Some([below, above]) = axis.halo else { return unknown("halo") };
            let size = match axis.size {
                Some(slots) if axis.is_ring() => slots.into(),
                None if axis.is_ring() => return unknown("time buffer"),
                _ => self.given(&axis.dimension.size_name(), DType::Int64),
            };
            bounds.push(Bounds { lower: (-below).into(), upper: size + (above - 1) });
        }
        let open = vec![None; bounds.len()];
        let array = self.add(&function.name, function.span, dtype, Some(bounds));
        self.add_argument(&function.name, function.span, Form::Array { array, open });
        self.arrays.push((function.clone(), array));
        Ok(())
    }

    fn body(&mut self, nests: &[Nest<'_>]) -> Lowered<Vec<Stmt>> {
        let lower = |nest: &Nest<'_>| match nest {
            Nest::Statement(statement) => self.statement(statement),
            Nest::Loop { dimension, is_backward, body } => {
                let ([first, last], root, span) = (self.range(dimension)?, dimension.root(), self.routine.span);
                let counter =
                    self.add(&if *is_backward { Name::default() } else { root.name.clone() }, span, DType::Int64, None);
                let mirrored = first.clone() + last.clone() - Expr::counter(counter);
                self.points.push((root.name.clone(), if *is_backward { mirrored } else { Expr::counter(counter) }));
                let body = self.body(body)?;
                self.points.pop();
                let (end, locals, mode) = (last + 1, 0..0, Mode::Sequential);
                Ok(unswitched(Loop { counter, first, end, span, body, locals, mode }))
            }
        };
        nests.iter().map(lower).collect()
    }

    /// Both ends are included.
    fn range(&mut self, dimension: &Arc<Dimension>) -> Lowered<[Expr; 2]> {
        let DimensionKind::Part(parent, part) = &dimension.kind else {
            return Ok(dimension.root().bound_names().map(|name| self.given(&name, DType::Int64)));
        };
        let [first, last] = self.range(parent)?;
        match *part {
            Part::Left(Some(points)) => Ok([first.clone(), first + (points - 1)]),
            Part::Right(Some(points)) => Ok([last.clone() - (points - 1), last]),
            Part::Middle([Some(left), Some(right)]) => Ok([first + left, last - right]),
            _ => refusal(self.routine.span, format!("the thickness of `{}` is not known", dimension.name)),
        }
    }

    fn statement(&mut self, statement: &Statement<'_>) -> Lowered<Stmt> {
        let equation = statement.equation;
        self.span = equation.span;
        let Some(access) = equation.target.as_access() else {
            return refusal(equation.span, "an equation that assigns a symbol cannot be run");
        };
        let target = self.element(access)?;
        let dtype = self.routine[target.array].dtype;
        let mut value = self.assigned(&equation.value, dtype)?;
        if let Some(op) = equation.reduction {
            value =
                Expr { dtype, kind: ExprKind::Element(Box::new(target.clone())) }.cast(value.dtype).binary(op, value);
        }
        let mut body = Stmt::Put { target, value: value.cast(dtype) };
        for guard in &statement.guards {
            let DimensionKind::Conditional { parent, factor, condition } = &guard.kind else { continue };
            let mut holds = Expr::from(true);
            if let Some(factor) = factor {
                holds = self.point(parent)?.binary(BinaryOp::Modulo, self.index(factor)?).binary(BinaryOp::Equal, 0);
            }
            if let Some(condition) = condition {
                holds = holds.and(self.condition(condition)?);
            }
            body = Stmt::If { condition: holds, then: vec![body], otherwise: Vec::new() };
        }
        Ok(body)
    }

    /// The current value of a dimension.
    pub fn point(&mut self, dimension: &Arc<Dimension>) -> Lowered<Expr> {
        match (&dimension.kind, dimension.parent()) {
            (DimensionKind::Conditional { parent, factor: Some(factor), .. }, _) => {
                Ok(self.point(parent)?.binary(BinaryOp::Divide, self.index(factor)?))
            }
            (_, Some(parent)) => self.point(parent),
            (_, None) => match self.points.iter().find(|(name, _)| *name == dimension.name) {
                Some((_, point)) => Ok(point.clone()),
                None => refusal(self.span, format!("no loop runs over `{}` here", dimension.name)),
            },
        }
    }

    pub fn element(&mut self, access: &Access) -> Lowered<exact::Access> {
        let function = &access.function;
        let Some(&(_, array)) = self.arrays.iter().find(|(own, _)| own == function) else {
            return refusal(function.span, format!("two different functions are called `{}`", function.name));
        };
        let mut subscripts = Vec::new();
        for (index, axis) in access.indices.iter().zip(function.axes()) {
            let mut value = Expr::from(index.offset as i64);
            if let Some(dimension) = &index.dimension {
                value = self.point(dimension)? + value;
            }
            if let Some(rest) = &index.rest {
                value = value + self.index(rest)?;
            }
            let wraps = index.dimension.as_ref().is_some_and(|own| matches!(own.kind, DimensionKind::Stepping(_)));
            subscripts.push(match axis.size.filter(|_| axis.is_ring()) {
                Some(slots) if wraps => value.binary(BinaryOp::Modulo, slots),
                None if wraps => value.binary(BinaryOp::Modulo, self.given(&axis.dimension.size_name(), DType::Int64)),
                _ => value,
            });
        }
        Ok(exact::Access::new(array, subscripts, access.span))
    }
}
