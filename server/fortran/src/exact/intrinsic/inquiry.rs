//! The functions that ask about a type or a shape, and read no value.

use haloscope_ir::exact::Expr;
use haloscope_ir::{BinaryOp, DType, Scalar};

use crate::exact::value::{Extent, Value};
use crate::exact::{Done, Lowering};
use crate::syntax::{self, Argument, Category, ExprKind};

pub(super) fn largest(dtype: DType) -> Expr {
    let value = match dtype {
        DType::Float32 => Scalar::Float(f32::MAX.into()),
        DType::Float64 => Scalar::Float(f64::MAX),
        _ => Scalar::Int(i64::MAX >> (64 - 8 * dtype.bytes())),
    };
    Expr::constant(value, dtype)
}

fn of_type(name: &str, dtype: DType) -> Option<Expr> {
    let (bits, is_single) = (8 * dtype.bytes() as i64, dtype == DType::Float32);
    let float =
        |single: f32, double: f64| Expr::constant(Scalar::Float(if is_single { single.into() } else { double }), dtype);
    let by_width = |single, double| if is_single { single } else { double };
    let number = match (name, dtype.is_float()) {
        _ if dtype == DType::Bool => return None,
        ("huge", _) => return Some(largest(dtype)),
        ("epsilon", true) => return Some(float(f32::EPSILON, f64::EPSILON)),
        ("tiny", true) => return Some(float(f32::MIN_POSITIVE, f64::MIN_POSITIVE)),
        ("kind", _) => bits / 8,
        ("radix", _) => 2,
        ("bit_size" | "storage_size", _) => bits,
        ("digits", false) => bits - 1,
        ("digits", true) => by_width(24, 53),
        ("precision", true) => by_width(6, 15),
        ("range", false) => largest(dtype).as_integer()?.ilog10().into(),
        ("range", true) => by_width(37, 307),
        ("minexponent", true) => by_width(-125, -1021),
        ("maxexponent", true) => by_width(128, 1024),
        _ => return None,
    };
    Some(Expr::number(number, if name == "bit_size" { dtype } else { DType::Int32 }))
}

impl<'p> Lowering<'p> {
    pub(super) fn inquiry(&mut self, name: &str, arguments: &'p [Argument]) -> Done<Option<Value<'p>>> {
        let value = match (name, arguments) {
            ("size" | "shape" | "lbound" | "ubound", _) => return self.of_shape(name, arguments).map(Some),
            ("present", [only]) if let Some(name) = only.value.name() => Some(self.binding(name).presence),
            ("selected_int_kind" | "selected_real_kind", _) => {
                let function = syntax::Expr { kind: ExprKind::Name(name.into()), span: self.span };
                let call =
                    syntax::Expr { kind: ExprKind::Apply(Box::new(function), arguments.to_vec()), span: self.span };
                self.frame.scope.integer(&call).map(|kind| Expr::number(kind, DType::Int32))
            }
            (_, [only]) if [DType::Int32, DType::Float64].iter().any(|&dtype| of_type(name, dtype).is_some()) => {
                let dtype = match only.value.name() {
                    // The variable itself may be one that cannot be run.
                    Some(own) => self.named(own).map(|own| own.dtype()).or_else(|_| self.dtype_of_name(own))?,
                    None => self.tentative(|lowering| lowering.value(&only.value))?.1.dtype(),
                };
                of_type(name, dtype)
            }
            _ => None,
        };
        Ok(value.map(Value::Scalar))
    }

    fn of_shape(&mut self, name: &str, arguments: &'p [Argument]) -> Done<Value<'p>> {
        let [array, dimension, kind] = match name {
            "shape" => self.sorted(["source", "kind"], arguments).map(|[array, kind]| [array, None, kind])?,
            _ => self.sorted(["array", "dim", "kind"], arguments)?,
        };
        let (array, dtype) = (self.required(array)?, self.of_kind(Category::Integer, kind)?);
        let answer = |(at, extent): (usize, Extent)| {
            let count = self.clamped(&extent.count);
            let lower = match &array {
                Value::View(view) if view.is_whole => view.origin[at].clone(),
                _ => 1.into(),
            };
            let has_elements = extent.count.clone().binary(BinaryOp::Greater, 0);
            match name {
                "lbound" if lower.as_integer() == Some(1) => lower,
                "ubound" if lower.as_integer() == Some(1) => count,
                "lbound" => has_elements.select(lower, 1.into()),
                "ubound" => has_elements.select(lower + extent.count - 1, 0.into()),
                _ => count,
            }
        };
        let mut answers: Vec<_> = array.shape().into_iter().enumerate().map(answer).collect();
        let answer = match self.optional(dimension)? {
            Some(given) => answers.remove(self.dimension(&given, array.rank())?),
            None if name == "size" => answers.into_iter().fold(1.into(), |size: Expr, count| size * count),
            None => return self.listed(dtype, answers),
        };
        Ok(Value::Scalar(answer.cast(dtype)))
    }
}
