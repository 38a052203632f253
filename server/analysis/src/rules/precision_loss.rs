use haloscope_ir::{BinaryOp, DType, Diagnostic, Expr, ExprKind, Intrinsic, VarId, declare_rule};

use crate::Effects;

declare_rule! {
    /// Finds a float stored in a temporary that its first assignment made an integer.
    ///
    /// A temporary keeps the type of its first value, so after `total = 0` every later store is truncated, silently.
    /// A value that is provably whole, such as `1.0` or `floor(x)`, is not reported.
    ///
    /// ```python
    /// def accumulate(src: Field[float], out: Field[float]):
    ///     with computation(PARALLEL), interval(...):
    ///         total = 0
    ///         total = total + src
    ///         out = total
    /// ```
    ///
    /// Start with a float, or write `int(…)` where truncation is meant:
    ///
    /// ```python
    /// def accumulate(src: Field[float], out: Field[float]):
    ///     with computation(PARALLEL), interval(...):
    ///         total = 0.0
    ///         total = total + src
    ///         out = total
    /// ```
    PRECISION_LOSS = "precision-loss", Warning
}

pub(super) fn check(effects: &Effects<'_>, report: &mut Vec<Diagnostic>) {
    for write in
        effects.touches.iter().filter(|touch| touch.is_certain() && effects.kernel[touch.access.var].dtype_is_inferred)
    {
        let Some(Expr { kind: ExprKind::Cast { value, implicit: true }, dtype: Some(dtype), .. }) = write.value else {
            continue;
        };
        if dtype.is_float() || !value.dtype.is_some_and(DType::is_float) || is_whole(effects, value, &mut Vec::new()) {
            continue;
        }
        let name = &effects.kernel[write.access.var].name;
        let first = effects.writes(write.access.var).next();
        let diagnostic = PRECISION_LOSS
            .at(write.access.span, format!("`{name}` is {dtype}, so the float stored here loses its fraction"))
            .about(name.clone())
            .related(first.unwrap_or(write).access.span, format!("its first assignment makes it {dtype}"));
        report.push(diagnostic.help("make the first value a float, as in `0.0`"));
    }
}

/// `seen` has the temporaries that are being looked into, or have been found whole.
fn is_whole(effects: &Effects<'_>, expr: &Expr, seen: &mut Vec<VarId>) -> bool {
    use BinaryOp::{Add, Max, Min, Modulo, Multiply, Subtract};
    let parts = match &expr.kind {
        _ if expr.dtype.is_some_and(|dtype| !dtype.is_float()) => return true,
        ExprKind::Literal(value) => return value.to_f64().fract() == 0.0,
        ExprKind::Intrinsic(function, _) if function.is_rounding() => return true,
        ExprKind::Read(read) if seen.contains(&read.var) => return true,
        ExprKind::Read(read) if !effects.kernel[read.var].is_parameter() => {
            seen.push(read.var);
            effects.writes(read.var).filter_map(|write| write.value).collect()
        }
        ExprKind::Select(parts) => vec![&parts[1], &parts[2]],
        ExprKind::Cast { .. }
        | ExprKind::Unary(..)
        | ExprKind::Intrinsic(Intrinsic::Abs, _)
        | ExprKind::Binary(Add | Subtract | Multiply | Modulo | Min | Max, ..) => expr.operands().to_vec(),
        _ => return false,
    };
    parts.into_iter().all(|part| is_whole(effects, part, seen))
}
