//! Expressions, which are the same in every dialect but for a few names.

use haloscope_ir::allowance::checkpoint;
use haloscope_ir::{BinaryOp, DType, Intrinsic, Scalar, UnaryOp};

use super::{Dialect, Emitter, scalar_type};
use crate::plan::{Expr, ExprKind, Function};

impl Emitter<'_> {
    pub(super) fn value(&self, expr: &Expr) -> String {
        self.expression(expr, true)
    }

    /// An index is in range, so its arithmetic need not be made to wrap.
    pub(super) fn index(&self, expr: &Expr) -> String {
        self.expression(expr, false)
    }

    fn expression(&self, expr: &Expr, may_wrap: bool) -> String {
        let of = |operand: &Expr| {
            let text = self.expression(operand, may_wrap || operand.dtype != DType::Int64);
            checkpoint();
            text
        };
        // C computes narrow integers in `int`, so each result is wrapped back.
        let narrowed = |text: String| match expr.dtype {
            dtype if dtype.is_integer() && dtype != DType::Int64 => format!("(({}){text})", scalar_type(expr.dtype)),
            _ => text,
        };
        // Only the host's compiler has a flag that makes signed integers wrap.
        let is_unsigned = may_wrap && self.dialect != Dialect::C && expr.dtype.is_integer();
        let unsigned = |text: String| format!("(({})((uint64_t){text}))", scalar_type(expr.dtype));
        match &expr.kind {
            ExprKind::Constant(value) => literal(value.cast(expr.dtype), expr.dtype),
            ExprKind::Scalar(var) => format!("s{}", var.0),
            ExprKind::Thread => "thread".to_owned(),
            ExprKind::Element(array, index) if expr.dtype == DType::Bool => {
                format!("(a{}[{}] != 0)", array.0, self.index(index))
            }
            ExprKind::Element(array, index) => format!("a{}[{}]", array.0, self.index(index)),
            ExprKind::Unary(UnaryOp::Not, value) => format!("(!{})", of(value)),
            ExprKind::Unary(UnaryOp::Negate, value) if is_unsigned => unsigned(format!("0 - {}", of(value))),
            ExprKind::Unary(UnaryOp::Negate, value) => narrowed(format!("(-{})", of(value))),
            ExprKind::Binary(op, left, right) => match spelling(*op, left.dtype, right) {
                Spelling::Infix(sign @ ("+" | "-" | "*")) if is_unsigned => {
                    unsigned(format!("{} {sign} {}", of(left), of(right)))
                }
                Spelling::Infix(sign) => narrowed(format!("({} {sign} {})", of(left), of(right))),
                Spelling::Helper(name) => {
                    narrowed(format!("hs_{name}_{}({}, {})", family(left.dtype), of(left), of(right)))
                }
                Spelling::OfLeft(name) => format!("hs_{name}_{}({})", family(left.dtype), of(left)),
            },
            ExprKind::Function(function, left, right) => {
                narrowed(self.function(*function, expr.dtype, &of(left), &of(right)))
            }
            ExprKind::Select(parts) => {
                let [condition, then, otherwise] = parts.each_ref().map(of);
                format!("({condition} ? {then} : {otherwise})")
            }
            ExprKind::Intrinsic(function, value) => match self.intrinsic(*function, value.dtype, &of(value)) {
                text if value.dtype == expr.dtype || function.is_test() => narrowed(text),
                text => cast(&text, value.dtype, expr.dtype),
            },
            ExprKind::Cast(value) => cast(&of(value), value.dtype, expr.dtype),
            ExprKind::Checked(check, index) => {
                let point = self.plan.checks[*check].point.iter().map(|var| format!("s{}", var.0));
                let point: Vec<_> = point.chain(std::iter::repeat("0".to_owned())).take(3).collect();
                format!("hs_checked(state, {check}, {}, {})", self.value(index), point.join(", "))
            }
            ExprKind::Level | ExprKind::Levels | ExprKind::Load(_) => unreachable!("the schedule leaves none to print"),
        }
    }

    fn library(&self, name: &str, dtype: DType) -> String {
        format!("{name}{}", if dtype == DType::Float32 && self.dialect != Dialect::OpenCl { "f" } else { "" })
    }

    fn function(&self, function: Function, dtype: DType, left: &str, right: &str) -> String {
        let name = match function {
            Function::BitAnd => return format!("({left} & {right})"),
            Function::BitOr => return format!("({left} | {right})"),
            Function::BitXor => return format!("({left} ^ {right})"),
            Function::Shift => return format!("hs_shift({left}, {right}, {})", 8 * dtype.bytes()),
            Function::Remainder if dtype.is_integer() => "hs_rem_int".to_owned(),
            Function::CopySign if dtype.is_integer() => "hs_copysign_int".to_owned(),
            Function::Remainder => self.library("fmod", dtype),
            Function::CopySign => self.library("copysign", dtype),
            Function::Atan2 => self.library("atan2", dtype),
            Function::Hypot => self.library("hypot", dtype),
        };
        format!("{name}({left}, {right})")
    }

    fn intrinsic(&self, function: Intrinsic, operand: DType, value: &str) -> String {
        // Most functions have their own name in C.
        let own = format!("{function:?}").to_lowercase();
        let name = match function {
            _ if function.is_test() => return format!("hs_{own}_{}({value})", family(operand)),
            Intrinsic::Abs if !operand.is_float() => return format!("hs_abs_int({value})"),
            Intrinsic::Abs => "fabs",
            Intrinsic::Gamma => "tgamma",
            Intrinsic::RoundToEven => "rint",
            Intrinsic::RoundAwayFromZero => "round",
            _ => &own,
        };
        format!("{}({value})", self.library(name, operand))
    }
}

fn family(dtype: DType) -> &'static str {
    match dtype {
        DType::Float32 => "f32",
        DType::Float64 => "f64",
        _ => "int",
    }
}

fn cast(value: &str, from: DType, to: DType) -> String {
    match to {
        DType::Bool => format!("({value} != 0)"),
        DType::Int64 if from.is_float() => format!("hs_to_i64_{}({value})", family(from)),
        _ if from.is_float() && to.is_integer() => {
            format!("(({})hs_to_i32_{}({value}))", scalar_type(to), family(from))
        }
        _ => format!("(({}){value})", scalar_type(to)),
    }
}

pub(super) fn literal(value: Scalar, dtype: DType) -> String {
    let (real, is_single) = (value.to_f64(), dtype == DType::Float32);
    let digits = match value.as_int() {
        Some(i64::MIN) => "(-9223372036854775807 - 1)".to_owned(),
        Some(whole) if dtype == DType::Int64 && (0..=i64::from(i16::MAX)).contains(&whole) => {
            return format!("{whole}L");
        }
        Some(whole) => whole.to_string(),
        None if real.is_nan() => "NAN".to_owned(),
        None if real.is_infinite() => if real < 0.0 { "-INFINITY" } else { "INFINITY" }.to_owned(),
        None => {
            // A device with no float64 takes no such literal.
            let digits = if is_single { format!("{:?}f", real as f32) } else { format!("{real:?}") };
            return if real.is_sign_negative() { format!("({digits})") } else { digits };
        }
    };
    format!("(({}){digits})", scalar_type(dtype))
}

enum Spelling {
    Infix(&'static str),
    Helper(&'static str),
    /// A helper that takes the left operand alone.
    OfLeft(&'static str),
}

fn spelling(op: BinaryOp, operands: DType, right: &Expr) -> Spelling {
    Spelling::Infix(match op {
        BinaryOp::Power => {
            return match constant(right).filter(|_| operands.is_float()) {
                Some(2.0) => Spelling::OfLeft("square"),
                Some(3.0) => Spelling::OfLeft("cube"),
                Some(4.0) => Spelling::OfLeft("fourth"),
                _ => Spelling::Helper("pow"),
            };
        }
        BinaryOp::Modulo => return Spelling::Helper("mod"),
        BinaryOp::Min => return Spelling::Helper("min"),
        BinaryOp::Max => return Spelling::Helper("max"),
        BinaryOp::Divide if !operands.is_float() => return Spelling::Helper("div"),
        BinaryOp::Add => "+",
        BinaryOp::Subtract => "-",
        BinaryOp::Multiply => "*",
        BinaryOp::Divide => "/",
        BinaryOp::Less => "<",
        BinaryOp::LessEqual => "<=",
        BinaryOp::Greater => ">",
        BinaryOp::GreaterEqual => ">=",
        BinaryOp::Equal => "==",
        BinaryOp::NotEqual => "!=",
        BinaryOp::And => "&&",
        BinaryOp::Or => "||",
    })
}

fn constant(expr: &Expr) -> Option<f64> {
    match &expr.kind {
        ExprKind::Constant(value) => Some(value.cast(expr.dtype).to_f64()),
        ExprKind::Cast(value) => Some(Scalar::Float(constant(value)?).cast(expr.dtype).to_f64()),
        _ => None,
    }
}
