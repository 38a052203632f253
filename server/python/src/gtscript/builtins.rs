//! The names that GTScript reserves. GT4Py knows them by their spelling, whatever the module imports.

use haloscope_ir::{BinaryOp, DType, Intrinsic};

#[derive(Clone, Copy)]
pub(crate) enum Builtin {
    Unary(Intrinsic),
    Binary(BinaryOp),
    Cast(DType),
    /// `int` and `float`, whose width is an option of the build.
    DefaultInt,
    DefaultFloat,
}

const KEYWORDS: &str = "I J K IJ IK JK IJK PARALLEL FORWARD BACKWARD Field GlobalTable Sequence computation interval \
    horizontal region externals compile_assert __INLINED __externals__ __gtscript__ function stencil lazy_stencil";

pub(crate) fn function(name: &str) -> Option<Builtin> {
    Some(match name {
        "min" => Builtin::Binary(BinaryOp::Min),
        "max" => Builtin::Binary(BinaryOp::Max),
        "mod" => Builtin::Binary(BinaryOp::Modulo),
        "int" => Builtin::DefaultInt,
        "float" => Builtin::DefaultFloat,
        "int32" | "int64" | "float32" | "float64" => Builtin::Cast(DType::from_name(name)?),
        _ => Builtin::Unary(Intrinsic::from_name(name)?),
    })
}

pub(crate) fn function_names() -> impl Iterator<Item = &'static str> {
    Intrinsic::NAMED.iter().map(|(name, _)| *name).chain(["min", "max", "mod"])
}

pub(crate) fn is_reserved(name: &str) -> bool {
    function(name).is_some() || KEYWORDS.split_ascii_whitespace().any(|keyword| keyword == name)
}
