//! The functions of the mathematical library.

use haloscope_ir::Intrinsic;

pub(super) fn float_function(function: Intrinsic) -> fn(f64) -> f64 {
    match function {
        Intrinsic::Abs => f64::abs,
        Intrinsic::Sin => f64::sin,
        Intrinsic::Cos => f64::cos,
        Intrinsic::Tan => f64::tan,
        Intrinsic::Asin => f64::asin,
        Intrinsic::Acos => f64::acos,
        Intrinsic::Atan => f64::atan,
        Intrinsic::Sinh => f64::sinh,
        Intrinsic::Cosh => f64::cosh,
        Intrinsic::Tanh => f64::tanh,
        Intrinsic::Asinh => libm::asinh,
        Intrinsic::Acosh => libm::acosh,
        Intrinsic::Atanh => libm::atanh,
        Intrinsic::Sqrt => f64::sqrt,
        Intrinsic::Cbrt => f64::cbrt,
        Intrinsic::Exp => f64::exp,
        Intrinsic::Log => f64::ln,
        Intrinsic::Log10 => f64::log10,
        Intrinsic::Log1p => f64::ln_1p,
        Intrinsic::Expm1 => f64::exp_m1,
        Intrinsic::Gamma => libm::tgamma,
        Intrinsic::Erf => libm::erf,
        Intrinsic::Erfc => libm::erfc,
        Intrinsic::Floor => f64::floor,
        Intrinsic::Ceil => f64::ceil,
        Intrinsic::Trunc => f64::trunc,
        Intrinsic::RoundToEven => f64::round_ties_even,
        Intrinsic::RoundAwayFromZero => f64::round,
        Intrinsic::IsFinite => |value| f64::from(value.is_finite()),
        Intrinsic::IsInf => |value| f64::from(value.is_infinite()),
        Intrinsic::IsNan => |value| f64::from(value.is_nan()),
    }
}
