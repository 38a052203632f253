//! The ways to name an element: `q`, `q[1, 0, 0]`, `q[I + 1]`, `q[0, 0, 0][2]`, `q.A[2]` and `q.at(K=0)`.

use haloscope_ir::rules::INVALID_CONSTRUCT;
use haloscope_ir::{self as ir, Access, Axes, Axis, Offset, Role, counted};

use super::Lowering;
use super::names::Constant;
use crate::eval::Value;
use crate::syntax::{Argument, Expr, ExprKind, ExprRef, Prefix};

/// No array is this large, and sums of such offsets cannot overflow.
pub(super) const MAX_OFFSET: i64 = 1 << 24;

impl Lowering<'_, '_> {
    /// The access that `expr` spells, if it is one. Its data indices may still be missing.
    pub(super) fn access(&mut self, expr: &Expr) -> Option<Access> {
        let mut access = match &expr.kind {
            ExprKind::Name(_) => Access::centre(self.variable(expr)?, self.span(&expr.range)),
            ExprKind::Subscript(base, index) => match &base.kind {
                ExprKind::Attribute(table, name) if name == "A" => {
                    let access = self.access(table)?;
                    self.with_indices(access, index.elements(), expr)
                }
                ExprKind::Subscript(..) => {
                    let access = self.access(base)?;
                    self.with_indices(access, index.elements(), expr)
                }
                _ => {
                    let access = self.access(base).or_else(|| self.call_result(base))?;
                    self.with_offsets(access, index)
                }
            },
            ExprKind::Call(callee, arguments) => match &callee.kind {
                ExprKind::Attribute(field, name) if name == "at" => {
                    let access = self.access(field)?;
                    self.at_level(access, arguments, expr)
                }
                _ => return None,
            },
            _ => return None,
        };
        access.span = self.span(&expr.range);
        Some(access)
    }

    /// Reports an access that stands for a whole vector or matrix where one element is needed.
    pub(super) fn require_element(&mut self, access: &Access) {
        // Offsets that made no sense have had their error.
        if self.is_whole_vector(access) && !matches!(access.offsets[0], Offset::Unknown) {
            self.invalid_use(access.var, access.span, "has data dimensions, and needs an index for each of them here");
        }
    }

    fn with_offsets(&mut self, mut access: Access, index: &ExprRef) -> Access {
        let (var, indices) = (&mut self.kernel.vars[access.var.0], index.elements());
        if var.axes.is_none() && var.is_parameter() {
            var.role = Role::Field;
        }
        // GT4Py ignores the offsets of a scalar, so that one function can take a field or a scalar.
        if var.role == Role::Scalar || indices.iter().any(|index| matches!(index.kind, ExprKind::Ellipsis)) {
            return access;
        }
        let axes = var.axes;
        // With too few offsets, an external that has no value may well be an axis.
        let is_short = axes.is_some_and(|axes| indices.len() < axes.count());
        if self.names_an_axis(index, is_short) {
            return self.with_named_offsets(access, indices);
        }
        let Some(axes) = axes.or((indices.len() == 3).then_some(Axes::IJK)) else {
            let offsets: Vec<_> = indices.iter().map(|index| self.offset(Axis::K, index)).collect();
            let is_centre = offsets.iter().all(|offset| matches!(offset, Offset::Constant(0)));
            self.keep_reads(index);
            return if is_centre { access } else { Access { offsets: [const { Offset::Unknown }; 3], ..access } };
        };
        if indices.len() != axes.count() {
            let problem = match axes {
                Axes::NONE => "is a table, and takes its indices as `.A[…]`".to_owned(),
                _ => format!("has the axes {axes}, but is given {}", counted(indices.len(), "offset")),
            };
            self.invalid_use(access.var, self.span(&index.range), &problem);
            self.keep_reads(index);
            return Access { offsets: [const { Offset::Unknown }; 3], ..access };
        }
        for (axis, index) in axes.iter().zip(indices) {
            access.offsets[axis as usize] = self.offset(axis, index);
        }
        if matches!(access.offsets[2], Offset::Variable(_)) && access.leaves_column() {
            let name = self.kernel[access.var].name.clone();
            let message = format!("with a variable offset in K, GT4Py drops the offsets of `{name}` in I and J");
            let diagnostic = INVALID_CONSTRUCT.at(self.span(&index.range), message).about(name);
            // The facts stay GT4Py's, and so stay complete.
            self.report(diagnostic.help("copy the shifted field to a temporary, and index that in K"));
            access.offsets[..2].fill(Offset::Constant(0));
        }
        access
    }

    /// Keeps the variables of an index that was not understood in use.
    fn keep_reads(&mut self, index: &Expr) {
        let reads = self.possible_reads(index);
        if !reads.is_empty() {
            self.emit(ir::StmtKind::Opaque { reads, writes: Vec::new() }, self.span(&index.range));
        }
    }

    fn names_an_axis(&mut self, expr: &Expr, or_may: bool) -> bool {
        match &expr.kind {
            _ if expr.first_name().is_some_and(|name| !self.is_variable(name)) => {
                let value = self.evaluator.resolve(self.current().place, expr);
                value.is_some_and(|value| matches!(value, Value::Axis(..)) || or_may && !value.is_known())
            }
            ExprKind::Tuple(_) | ExprKind::Binary(..) => {
                let mut found = false;
                expr.for_each_child(&mut |child| found = found || self.names_an_axis(child, or_may));
                found
            }
            _ => false,
        }
    }

    fn with_named_offsets(&mut self, mut access: Access, indices: &[ExprRef]) -> Access {
        let mut last = None;
        for index in indices {
            let axes = self.kernel[access.var].axes.unwrap_or(Axes::IJK);
            let problem = match self.constant(index) {
                Constant::Known(Value::Axis(axis, shift))
                    if axes.has(axis) && last < Some(axis) && shift.abs() <= MAX_OFFSET =>
                {
                    (access.offsets[axis as usize], last) = (Offset::Constant(shift), Some(axis));
                    continue;
                }
                // GT4Py ignores an axis that the field lacks if an external names it.
                Constant::Known(Value::Axis(axis, _))
                    if !axes.has(axis) && !self.mentions(index, &|_, name| name == axis.name()) =>
                {
                    continue;
                }
                Constant::Known(Value::Axis(axis, _)) if !axes.has(axis) => Some(format!("has no {axis} axis")),
                Constant::Known(Value::Axis(..)) => {
                    Some("must name its axes in the order I, J, K, each once".to_owned())
                }
                Constant::Known(_) | Constant::Runtime => {
                    Some("is indexed by axis, so each index must be an axis plus a constant, as `K - 1` is".to_owned())
                }
                Constant::Unknown => None,
            };
            if let Some(problem) = problem {
                self.invalid_use(access.var, self.span(&index.range), &problem);
                self.keep_reads(index);
            }
            let is_named = |axis: &Axis| self.mentions(index, &|_, name| name == axis.name());
            match Axis::ALL.iter().copied().find(is_named) {
                Some(axis) => access.offsets[axis as usize] = Offset::Unknown,
                None => access.offsets.fill(Offset::Unknown),
            }
        }
        access
    }

    /// GT4Py takes a constant with at most one sign for a fixed offset; anything else, `N + 1` too, is a variable one.
    fn offset(&mut self, axis: Axis, index: &Expr) -> Offset {
        let unsigned = match &index.kind {
            ExprKind::Unary(Prefix::Minus | Prefix::Plus, inner) => inner,
            _ => index,
        };
        let is_constant = |name| !self.is_variable(name);
        if matches!(unsigned.kind, ExprKind::Number(_)) || unsigned.first_name().is_some_and(is_constant) {
            match self.constant(index) {
                Constant::Known(value) => match value.as_int() {
                    Some(offset) if offset.unsigned_abs() <= MAX_OFFSET as u64 => return Offset::Constant(offset),
                    Some(_) => self.invalid(&index.range, format!("an offset cannot exceed {MAX_OFFSET}")),
                    None => self.invalid(&index.range, "an offset must be an integer"),
                },
                Constant::Runtime | Constant::Unknown => {}
            }
            return Offset::Unknown;
        }
        if axis != Axis::K || matches!(index.kind, ExprKind::Slice(_, _, None)) {
            self.invalid(&index.range, format!("an offset in {axis} must be one integer constant, with no arithmetic"));
            self.keep_reads(index);
            return Offset::Unknown;
        }
        Offset::Variable(Box::new(self.integer(index)))
    }

    fn integer(&mut self, index: &Expr) -> ir::Expr {
        let lowered = self.expression(index);
        if let Some(dtype) = lowered.dtype.filter(|dtype| !dtype.is_integer()) {
            self.invalid(&index.range, format!("an index must be an integer, and this is {dtype}"));
        }
        lowered
    }

    fn with_indices(&mut self, mut access: Access, indices: &[ExprRef], whole: &Expr) -> Access {
        let is_repeated = !access.indices.is_empty();
        let lowered: Vec<_> = indices.iter().map(|index| self.integer(index)).collect();
        access.indices.extend(lowered);
        let expected = self.kernel[access.var].data_dims.as_ref().map(Vec::len);
        if let Some(expected) = expected.filter(|&expected| expected != indices.len() || is_repeated) {
            let problem = format!(
                "has {}, but is given {}",
                counted(expected, "data dimension"),
                counted(indices.len(), "subscript")
            );
            self.invalid_use(access.var, self.span(&whole.range), &problem);
        }
        access
    }

    fn at_level(&mut self, mut access: Access, arguments: &[Argument], whole: &Expr) -> Access {
        let (level, indices) = match arguments {
            [level] if level.is_keyword("K") => (level, None),
            [level, ddim]
                if level.is_keyword("K")
                    && ddim.is_keyword("ddim")
                    && let ExprKind::List(indices) = &ddim.value.kind =>
            {
                (level, Some(indices))
            }
            _ => {
                self.invalid(&whole.range, "expected `.at(K=…)` or `.at(K=…, ddim=[…])`");
                self.keep_reads(whole);
                return Access::anywhere(access.var, access.span);
            }
        };
        let index = self.integer(&level.value);
        if self.kernel[access.var].axes.is_some_and(|axes| !axes.has(Axis::K)) {
            self.invalid_use(access.var, self.span(&whole.range), "has no K axis");
        } else if matches!(index.kind, ir::ExprKind::Level) {
            self.invalid(&whole.range, "`.at(K=K)` is not allowed; it would be the field itself");
        }
        access.offsets = [Offset::Constant(0), Offset::Constant(0), Offset::Absolute(Box::new(index))];
        match indices {
            Some(indices) => self.with_indices(access, indices, whole),
            None => access,
        }
    }
}
