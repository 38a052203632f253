//! The functions of numbers, which apply to each element of an array.

use haloscope_ir::exact::{Expr, Function};
use haloscope_ir::{BinaryOp, DType, Intrinsic, UnaryOp};

use crate::exact::value::Value;
use crate::exact::{Done, Lowering};
use crate::syntax::{Argument, Category};

/// The generic function behind a name of FORTRAN 77.
fn generic(name: &str) -> &str {
    match name {
        "dabs" | "dacos" | "dasin" | "datan" | "datan2" | "dcos" | "dcosh" | "ddim" | "derf" | "derfc" | "dexp"
        | "dlog" | "dlog10" | "dmod" | "dsign" | "dsin" | "dsinh" | "dsqrt" | "dtan" | "dtanh" | "alog" | "alog10"
        | "amod" | "iabs" | "idim" | "isign" => &name[1..],
        "max0" | "amax1" | "dmax1" => "max",
        "min0" | "amin1" | "dmin1" => "min",
        "ifix" | "idint" => "int",
        "idnint" => "nint",
        "dint" => "aint",
        "dnint" => "anint",
        "float" | "sngl" => "real",
        "dfloat" => "dble",
        "ieee_is_nan" => "isnan",
        "ieee_copy_sign" => "sign",
        "lshift" => "shiftl",
        _ => name,
    }
}

fn of_one_float(name: &str) -> Option<Intrinsic> {
    use Intrinsic::*;
    Some(match name {
        "sin" => Sin,
        "cos" => Cos,
        "tan" => Tan,
        "asin" => Asin,
        "acos" => Acos,
        "atan" => Atan,
        "sinh" => Sinh,
        "cosh" => Cosh,
        "tanh" => Tanh,
        "asinh" => Asinh,
        "acosh" => Acosh,
        "atanh" => Atanh,
        "sqrt" => Sqrt,
        "exp" => Exp,
        "log" => Log,
        "log10" => Log10,
        "gamma" => Gamma,
        "erf" => Erf,
        "erfc" => Erfc,
        "isnan" => IsNan,
        "ieee_is_finite" => IsFinite,
        _ => return None,
    })
}

fn keywords(name: &str) -> [&'static str; 3] {
    match name {
        "merge" => ["tsource", "fsource", "mask"],
        "mod" | "modulo" => ["a", "p", ""],
        "sign" | "abs" => ["a", "b", ""],
        "atan2" => ["y", "x", ""],
        "iand" | "ior" | "ieor" | "not" => ["i", "j", ""],
        "ishft" | "shiftl" | "shiftr" => ["i", "shift", ""],
        "btest" | "ibset" | "ibclr" => ["i", "pos", ""],
        // `ATAN(Y, X)` has its keywords the other way round.
        "atan" => ["", "", ""],
        _ => ["x", "y", ""],
    }
}

impl<'p> Lowering<'p> {
    pub(super) fn elemental(&mut self, name: &str, arguments: &'p [Argument]) -> Done<Value<'p>> {
        let name = generic(name).to_owned();
        let sources: Vec<_> = match name.as_str() {
            "int" | "nint" | "floor" | "ceiling" | "real" | "dble" | "aint" | "anint" | "logical" => {
                return self.conversion(&name, arguments);
            }
            "max" | "min" => arguments.iter().map(|argument| &argument.value).collect(),
            _ => self.sorted(keywords(&name), arguments)?.into_iter().flatten().collect(),
        };
        let values = sources.into_iter().map(|source| self.value(source)).collect::<Done<_>>()?;
        self.elementwise(values, move |lowering, operands| {
            lowering
                .of_scalars(&name, operands)
                .ok_or_else(|| lowering.refusal(format!("no executor takes this `{}`", name.to_uppercase())))
        })
    }

    fn conversion(&mut self, name: &str, arguments: &'p [Argument]) -> Done<Value<'p>> {
        let [value, kind] = self.sorted(["a", "kind"], arguments)?;
        let value = self.required(value)?;
        let dtype = match name {
            "logical" => DType::Bool,
            "dble" => DType::Float64,
            "aint" | "anint" if kind.is_none() => value.dtype(),
            "real" | "aint" | "anint" => self.of_kind(Category::Real, kind)?,
            _ => self.of_kind(Category::Integer, kind)?,
        };
        let rounding = match name {
            _ if !value.dtype().is_float() => None,
            "nint" | "anint" => Some(Intrinsic::RoundAwayFromZero),
            "floor" => Some(Intrinsic::Floor),
            "ceiling" => Some(Intrinsic::Ceil),
            "aint" => Some(Intrinsic::Trunc),
            _ => None,
        };
        self.elementwise(vec![value], move |lowering, mut own| {
            lowering.converted(rounding.into_iter().fold(own.remove(0), Expr::intrinsic), dtype)
        })
    }

    fn of_scalars(&mut self, name: &str, operands: Vec<Expr>) -> Option<Expr> {
        if let ("merge", [then, otherwise, mask]) = (name, &operands[..]) {
            let fits = then.dtype == otherwise.dtype && mask.dtype == DType::Bool;
            return fits.then(|| mask.clone().select(then.clone(), otherwise.clone()));
        } else if operands.iter().any(|operand| operand.dtype == DType::Bool) {
            return None;
        }
        let (first, widest) = (operands.first()?.dtype, operands.iter().map(|operand| operand.dtype).max()?);
        let dtype = match name {
            "ishft" | "shiftl" | "shiftr" | "btest" | "ibset" | "ibclr" | "sign"
                if first.is_float() == widest.is_float() =>
            {
                first
            }
            "dprod" => DType::Float64,
            _ => widest,
        };
        let number = |value| Expr::number(value, dtype);
        let mut operands = operands.into_iter().map(|operand| operand.cast(dtype));
        if let "max" | "min" = name {
            return operands.reduce(|left, right| if name == "max" { left.max(right) } else { left.min(right) });
        }
        let (left, right, None) = (operands.next()?, operands.next(), operands.next()) else { return None };
        let bit = |position: Expr| number(1).function(Function::Shift, position);
        Some(match (name, right, dtype.is_float()) {
            ("abs", None, _) => left.intrinsic(Intrinsic::Abs),
            ("not", None, false) => left.function(Function::BitXor, number(-1)),
            (_, None, true) => left.intrinsic(of_one_float(name)?),
            ("mod", Some(right), _) => left.function(Function::Remainder, right),
            ("modulo", Some(right), _) => left.binary(BinaryOp::Modulo, right),
            ("dim", Some(right), _) => left.binary(BinaryOp::Subtract, right).max(number(0)),
            ("dprod", Some(right), _) => left.binary(BinaryOp::Multiply, right),
            ("atan2" | "atan", Some(right), true) => left.function(Function::Atan2, right),
            ("hypot", Some(right), true) => left.function(Function::Hypot, right),
            ("sign", Some(right), true) => left.function(Function::CopySign, right),
            ("sign", Some(right), false) => {
                let size = self.shared(left.intrinsic(Intrinsic::Abs));
                right.binary(BinaryOp::Less, number(0)).select(size.clone().unary(UnaryOp::Negate), size)
            }
            ("iand", Some(right), false) => left.function(Function::BitAnd, right),
            ("ior", Some(right), false) => left.function(Function::BitOr, right),
            ("ieor" | "xor", Some(right), false) => left.function(Function::BitXor, right),
            ("ishft" | "shiftl", Some(right), false) => left.function(Function::Shift, right),
            ("shiftr", Some(right), false) => left.function(Function::Shift, right.unary(UnaryOp::Negate)),
            ("btest", Some(right), false) => {
                left.function(Function::BitAnd, bit(right)).binary(BinaryOp::NotEqual, number(0))
            }
            ("ibset", Some(right), false) => left.function(Function::BitOr, bit(right)),
            ("ibclr", Some(right), false) => {
                left.function(Function::BitAnd, bit(right).function(Function::BitXor, number(-1)))
            }
            _ => return None,
        })
    }
}
