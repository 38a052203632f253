//! The functions that work on each element by itself.

use std::f64::consts::LN_2;

use haloscope_ir::exact::{Expr, Function};
use haloscope_ir::{BinaryOp, DType, Intrinsic, Scalar};

use super::Lowering;
use super::call::Arguments;
use super::expression::choice;
use super::operators::{apply, apply_prefix, common_type, real_type};
use super::value::{Tensor, Val, slots};
use crate::syntax::{Operator, Prefix};

/// The operator of one of NumPy's functions of two operands.
pub(super) fn operator(name: &str) -> Option<Operator> {
    Some(Operator::Shared(match name {
        "add" => BinaryOp::Add,
        "subtract" => BinaryOp::Subtract,
        "multiply" => BinaryOp::Multiply,
        "divide" | "true_divide" => BinaryOp::Divide,
        "power" | "pow" => BinaryOp::Power,
        "mod" | "remainder" => BinaryOp::Modulo,
        "minimum" => BinaryOp::Min,
        "maximum" => BinaryOp::Max,
        "less" => BinaryOp::Less,
        "less_equal" => BinaryOp::LessEqual,
        "greater" => BinaryOp::Greater,
        "greater_equal" => BinaryOp::GreaterEqual,
        "equal" => BinaryOp::Equal,
        "not_equal" => BinaryOp::NotEqual,
        "logical_and" => BinaryOp::And,
        "logical_or" => BinaryOp::Or,
        "floor_divide" | "int_floor" => return Some(Operator::FloorDivide),
        "bitwise_and" => return Some(Operator::BitAnd),
        "bitwise_or" => return Some(Operator::BitOr),
        "bitwise_xor" => return Some(Operator::BitXor),
        "left_shift" => return Some(Operator::ShiftLeft),
        "right_shift" => return Some(Operator::ShiftRight),
        _ => return None,
    }))
}

/// After so many operands, a function takes its `out`.
pub(super) fn operand_count(name: &str) -> Option<usize> {
    let sample = Tensor::scalar(0.into());
    of_one(name, sample.element.clone()).map(|_| 1).or(of_two(name, &sample, &sample).map(|_| 2))
}

fn of_one(name: &str, value: Expr) -> Option<Expr> {
    let (dtype, real) = (value.dtype, real_type(value.dtype));
    let number = |number: f64, dtype| Expr::constant(Scalar::Float(number), dtype);
    let name = match name {
        "absolute" => "abs",
        "fabs" => return Some(value.cast(real).intrinsic(Intrinsic::Abs)),
        "rint" => "round",
        name if let Some(inverse) = name.strip_prefix("arc") => &format!("a{inverse}"),
        name => name,
    };
    Some(match name {
        "negative" => apply_prefix(Prefix::Minus, value)?,
        "positive" | "conj" | "conjugate" => value,
        "log1p" => value.cast(real).intrinsic(Intrinsic::Log1p),
        "expm1" => value.cast(real).intrinsic(Intrinsic::Expm1),
        "signbit" => {
            number(1.0, real).function(Function::CopySign, value.cast(real)).binary(BinaryOp::Less, number(0.0, real))
        }
        "logical_not" => apply_prefix(Prefix::Not, value)?,
        "invert" | "bitwise_not" => apply_prefix(Prefix::Invert, value)?,
        "square" => value.clone().binary(BinaryOp::Multiply, value),
        "reciprocal" => number(1.0, dtype).binary(BinaryOp::Divide, value),
        "exp2" => number(2.0, real).binary(BinaryOp::Power, value.cast(real)),
        "log2" => value.cast(real).intrinsic(Intrinsic::Log).binary(BinaryOp::Divide, number(LN_2, real)),
        "deg2rad" | "radians" => value.cast(real).binary(BinaryOp::Multiply, number(1f64.to_radians(), real)),
        "rad2deg" | "degrees" => value.cast(real).binary(BinaryOp::Multiply, number(1f64.to_degrees(), real)),
        "sign" if dtype != DType::Bool => {
            let is = |op| value.clone().binary(op, number(0.0, dtype));
            is(BinaryOp::Greater).select(number(1.0, dtype), is(BinaryOp::Less).select(Expr::number(-1, dtype), value))
        }
        _ => match Intrinsic::from_name(name)? {
            Intrinsic::Abs if dtype.is_unsigned() || dtype == DType::Bool => value,
            Intrinsic::Abs => value.intrinsic(Intrinsic::Abs),
            function if function.is_rounding() && !dtype.is_float() => value,
            function => value.cast(real).intrinsic(function),
        },
    })
}

fn of_two(name: &str, left: &Tensor, right: &Tensor) -> Option<Expr> {
    let common = common_type(left, right);
    let both = |dtype| [left, right].map(|side| side.element.clone().cast(dtype));
    let function = |function, dtype| {
        let [left, right] = both(dtype);
        Some(left.function(function, right))
    };
    match name {
        "arctan2" | "atan2" => function(Function::Atan2, real_type(common)),
        "hypot" => function(Function::Hypot, real_type(common)),
        "copysign" => function(Function::CopySign, real_type(common)),
        "fmod" if !common.is_unsigned() && common != DType::Bool => function(Function::Remainder, common),
        "logical_xor" => {
            let [left, right] = both(DType::Bool).map(Tensor::scalar);
            apply(Operator::BitXor, &left, &right)
        }
        "float_power" => {
            let [left, right] = both(DType::Float64);
            Some(left.binary(BinaryOp::Power, right))
        }
        "heaviside" => {
            let [value, at_zero] = both(real_type(common));
            let [zero, one] = [0, 1].map(|own| Expr::number(own, value.dtype));
            let is = |op| value.clone().binary(op, zero.clone());
            Some(
                is(BinaryOp::Equal)
                    .select(at_zero, is(BinaryOp::Less).select(zero.clone(), is(BinaryOp::Greater).select(one, value))),
            )
        }
        // These pass over a NaN.
        "fmin" | "fmax" => {
            let extreme =
                apply(Operator::Shared(if name == "fmin" { BinaryOp::Min } else { BinaryOp::Max }), left, right)?;
            let [left, right] = both(extreme.dtype);
            let is_nan =
                |own: &Expr| if own.dtype.is_float() { own.clone().intrinsic(Intrinsic::IsNan) } else { false.into() };
            Some(is_nan(&left).select(right.clone(), is_nan(&right).select(left, extreme)))
        }
        "int_ceil" => {
            let negated = apply_prefix(Prefix::Minus, left.element.clone())?;
            apply_prefix(
                Prefix::Minus,
                apply(Operator::FloorDivide, &Tensor { element: negated, ..left.clone() }, right)?,
            )
        }
        _ => apply(operator(name)?, left, right),
    }
}

impl Lowering<'_, '_> {
    /// `None` for a function that is not known, before anything is read.
    pub(super) fn elementwise(&mut self, library: &str, name: &str, arguments: &Arguments<'_>) -> Option<Val> {
        let (span, name) = (arguments.span, name.trim_start_matches("symbolic."));
        let operand = |at: usize| arguments.positional.get(at).cloned();
        let dtype =
            Self::dtype_argument(arguments, None).ok().filter(|_| arguments.has_only(&["out", "where", "dtype"]))?;
        let (value, operands) = match (library, name, arguments.positional.len()) {
            ("builtins" | "math", "min" | "max", 2..) => {
                let op = Operator::Shared(if name == "min" { BinaryOp::Min } else { BinaryOp::Max });
                return arguments
                    .positional
                    .iter()
                    .cloned()
                    .reduce(|left, right| self.operation(op, [left, right], span));
            }
            ("builtins" | "math", "round" | "floor" | "ceil" | "trunc", 1) if !self.current().is_in_tasklet => {
                return Some(self.combine([operand(0)?], span, |[own]| {
                    Some(of_one(name, own.element.clone())?.cast(DType::Int64))
                }));
            }
            ("dace", "elementwise", 2 | 3) => {
                let (lambda, value) = (&arguments.syntax.first()?.value, self.read(operand(1)?, span));
                let mapped = value
                    .and_then(|own| Some(Tensor { element: self.apply_lambda(lambda, [own.element.clone()])?, ..own }));
                (
                    mapped
                        .map_or_else(|| self.refuse(span, "this function of the elements cannot be run"), Val::Tensor),
                    2,
                )
            }
            ("numpy", "where", 3) => (
                self.combine([operand(0)?, operand(1)?, operand(2)?], span, |[mask, then, otherwise]| {
                    Some(choice(mask.element.clone(), then, otherwise))
                }),
                3,
            ),
            ("numpy", "clip", 3 | 4) => {
                let bounds = [(BinaryOp::Max, operand(1)?), (BinaryOp::Min, operand(2)?)]
                    .into_iter()
                    .filter(|(_, bound)| !bound.is_none());
                (
                    bounds.fold(operand(0)?, |value, (op, bound)| {
                        self.operation(Operator::Shared(op), [value, bound], span)
                    }),
                    3,
                )
            }
            ("numpy", _, 2) if let Some(name) = name.strip_suffix(".outer").filter(|own| operator(own).is_some()) => {
                let [left, right] = [operand(0)?, operand(1)?].map(|side| self.read(side, span));
                let (Some(left), Some(right)) = (left, right) else {
                    return self.deliver(Val::unknown(), 2, arguments);
                };
                let shape = [left.shape.clone(), right.shape.clone()].concat();
                let wide = Tensor { element: left.at(&slots(shape.len())[..left.shape.len()]), ..left };
                let element = of_two(name, &wide, &right);
                (
                    element.map_or_else(
                        || self.refuse(span, "this operation cannot be run on these types"),
                        |element| Val::Tensor(Tensor { shape, element, is_weak: false }),
                    ),
                    2,
                )
            }
            // Their second argument is no `out`.
            (_, "round" | "log", 2) if library != "numpy" || name == "round" => return None,
            (_, _, given) => match operand_count(name).filter(|&count| (count..=count + 1).contains(&given))? {
                1 => (self.combine([operand(0)?], span, |[own]| of_one(name, own.element.clone())), 1),
                2 => (self.combine([operand(0)?, operand(1)?], span, |[left, right]| of_two(name, left, right)), 2),
                _ => return None,
            },
        };
        let value = match dtype {
            Some(dtype) => self.converted(value, dtype, span),
            None => value,
        };
        self.deliver(value, operands, arguments)
    }

    /// Gives a function's value, after storing it in the `out` at `position` if there is one.
    pub(super) fn deliver(&mut self, value: Val, position: usize, arguments: &Arguments<'_>) -> Option<Val> {
        let span = arguments.span;
        let out = arguments.get(Some(position), "out").map(|out| {
            if let Val::Tuple(items) = &out
                && let [only] = &items[..]
            {
                only.clone()
            } else {
                out
            }
        });
        match (&out, arguments.get(None, "where")) {
            (Some(Val::View(out)), None) => self.store(out, None, value),
            (Some(Val::View(out)), Some(mask)) => self.store_where(out, None, value, mask),
            (None, None) => return Some(value),
            (out, mask) => {
                self.refuse(span, "this `out` or `where` cannot be run");
                out.iter().for_each(|out| self.overwrite(out, span));
                mask.into_iter().for_each(|mask| _ = self.read(mask, span));
            }
        }
        out.or(Some(Val::unknown()))
    }
}
