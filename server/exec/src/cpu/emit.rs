//! Prints a schedule as C. Variables go by number, so no text of the source reaches the compiler.

use std::collections::BTreeSet;

use haloscope_ir::{Anchor, Axis, BinaryOp, DType, Edge, Intrinsic, Order, Scalar, UnaryOp, VarId};

use super::schedule::{Nest, Pass, Schedule};
use crate::plan::{Address, Expr, ExprKind, Part, Plan, Stmt};

const DOMAIN: &str = "const int64_t ni = launch->domain[0], nj = launch->domain[1], nk = launch->domain[2];";
const SIZES: [&str; 3] = ["ni", "nj", "nk"];

pub(super) fn emit(plan: &Plan, schedule: &Schedule<'_>) -> String {
    let mut emitter =
        Emitter { plan, is_local: &schedule.is_local, text: include_str!("prelude.h").to_owned(), depth: 0 };
    for (number, nest) in schedule.passes.iter().flat_map(|pass| &pass.nests).enumerate() {
        emitter.row_function(number, nest);
    }
    emitter.line("");
    emitter.braced("void hs_run(hs_launch *launch, int threads)", |this| {
        this.line(DOMAIN);
        this.line("#pragma omp parallel num_threads(threads)");
        this.braced("", |this| {
            schedule.passes.iter().fold(0, |first, pass| {
                this.pass(first, pass);
                first + pass.nests.len()
            });
        });
    });
    emitter.text
}

struct Emitter<'a> {
    plan: &'a Plan,
    is_local: &'a [bool],
    text: String,
    depth: usize,
}

fn c_type(dtype: DType) -> &'static str {
    match dtype {
        DType::Bool | DType::Int8 => "int8_t",
        DType::Int16 => "int16_t",
        DType::Int32 => "int32_t",
        DType::Int64 => "int64_t",
        DType::Float32 => "float",
        DType::Float64 => "double",
    }
}

fn plus(base: &str, offset: i64) -> String {
    if offset == 0 {
        base.to_owned()
    } else {
        format!("({base} {} {})", if offset < 0 { '-' } else { '+' }, offset.abs())
    }
}

fn edge(edge: Edge, axis: usize) -> String {
    if edge.anchor == Anchor::Start { edge.offset.to_string() } else { plus(SIZES[axis], edge.offset) }
}

/// The loop of a nest over I or J.
fn horizontal_loop(nest: &Nest<'_>, axis: usize) -> String {
    let (name, [below, above]) = (["i", "j"][axis], nest.extent[axis]);
    let [low, high] = nest.region.map_or([None; 2], |edges| edges[axis]);
    let start = low.map_or((-below).to_string(), |low| format!("hs_max_int({}, {})", -below, edge(low, axis)));
    let end = plus(SIZES[axis], above);
    let end = high.map_or(end.clone(), |high| format!("hs_min_int({end}, {})", edge(high, axis)));
    format!("for (int64_t {name} = {start}; {name} < {end}; {name}++)")
}

impl Emitter<'_> {
    fn line(&mut self, line: &str) {
        let indent = if line.starts_with('#') || line.is_empty() { 0 } else { 4 * self.depth };
        self.text += &format!("{:indent$}{line}\n", "");
    }

    fn braced(&mut self, header: &str, body: impl FnOnce(&mut Self)) {
        self.line(format!("{header} {{").trim_start());
        self.depth += 1;
        body(self);
        self.depth -= 1;
        self.line("}");
    }

    fn pass(&mut self, first: usize, pass: &Pass<'_>) {
        let [start, end] = pass.sweep.levels.map(|level| edge(level, 2));
        let levels = match pass.sweep.order {
            Order::Backward => format!("for (int64_t k = {end} - 1; k >= {start}; k--)"),
            _ => format!("for (int64_t k = {start}; k < {end}; k++)"),
        };
        let shared = |this: &mut Self, clause: &str, loops: &dyn Fn(String) -> String| {
            for (number, nest) in pass.nests.iter().enumerate() {
                this.line(&format!("#pragma omp for schedule(static){clause}"));
                this.line(&format!("{} row{}(launch, j, k);", loops(horizontal_loop(nest, 1)), first + number));
            }
        };
        if pass.sweep.order == Order::Parallel {
            shared(self, " collapse(2)", &|rows| format!("{levels} {rows}"));
        } else if pass.has_independent_columns() {
            shared(self, "", &|rows| format!("{rows} {levels}"));
        } else {
            self.braced(&levels, |this| shared(this, "", &|rows| rows));
        }
    }

    fn row_function(&mut self, number: usize, nest: &Nest<'_>) {
        let (mut fields, mut scalars, mut is_vectorizable) = (BTreeSet::new(), BTreeSet::new(), true);
        nest.walk(&mut |part| match part {
            Part::Load(address) | Part::Store(address) => _ = fields.insert(address.var.0),
            Part::Parameter(VarId(var)) => _ = scalars.insert(var),
            Part::Loop | Part::Check => is_vectorizable = false,
        });
        let (locals, arrays): (Vec<_>, Vec<_>) = fields.into_iter().partition(|&var| self.is_local[var]);
        self.line("");
        self.braced(&format!("static void row{number}(hs_launch *launch, int64_t j, int64_t k)"), |this| {
            this.line(DOMAIN);
            for var in arrays {
                let (element, raw) = (c_type(this.plan.vars[var].dtype), format!("launch->vars[{var}]"));
                this.line(&format!("{element} *restrict a{var} = ({element} *){raw}.data + {raw}.origin;"));
                this.line(&format!(
                    "const int64_t j{var} = {raw}.strides[1], k{var} = {raw}.strides[2], d{var} = {raw}.strides[3];"
                ));
            }
            for var in scalars {
                let dtype = this.plan.vars[var].dtype;
                let member = if dtype.is_float() { "real" } else { "integer" };
                this.line(&format!("const {} s{var} = launch->vars[{var}].{member};", c_type(dtype)));
            }
            if is_vectorizable {
                this.line("#pragma omp simd");
            }
            this.braced(&horizontal_loop(nest, 0), |this| {
                locals.iter().for_each(|&var| this.line(&format!("{} t{var} = 0;", c_type(this.plan.vars[var].dtype))));
                nest.body.iter().for_each(|statement| this.statement(statement));
            });
        });
    }

    fn block(&mut self, header: &str, body: &[Stmt]) {
        self.braced(header, |this| body.iter().for_each(|statement| this.statement(statement)));
    }

    fn statement(&mut self, statement: &Stmt) {
        match statement {
            Stmt::Store { address, value } => {
                self.line(&format!("{} = {};", self.cell(address), self.expression(value)))
            }
            Stmt::If { condition, then, otherwise } => {
                self.block(&format!("if ({})", self.expression(condition)), then);
                if !otherwise.is_empty() {
                    self.block("else", otherwise);
                }
            }
            // After a failed check the values mean nothing, and the loop might never end on them.
            Stmt::While { condition, body } => {
                self.block(&format!("while (!launch->fault[0] && {})", self.expression(condition)), body)
            }
            Stmt::Region { edges, body } => {
                let mut tests = vec!["1".to_owned()];
                for (axis, name) in ["i", "j"].into_iter().enumerate() {
                    let sides = edges[axis].into_iter().zip([">=", "<"]);
                    tests.extend(sides.filter_map(|(side, op)| Some(format!("{name} {op} {}", edge(side?, axis)))));
                }
                self.block(&format!("if ({})", tests.join(" && ")), body);
            }
        }
    }

    fn cell(&self, address: &Address) -> String {
        let (VarId(var), [di, dj, dk]) = (address.var, address.offsets);
        if self.is_local[var] {
            return format!("t{var}");
        }
        let storage = &self.plan.vars[var];
        let on_grid = storage.axes.iter().map(|axis| match axis {
            Axis::I => plus("i", di),
            Axis::J => format!("{} * j{var}", plus("j", dj)),
            Axis::K => format!(
                "{} * k{var}",
                address.level.as_ref().map_or_else(|| plus("k", dk), |level| self.expression(level))
            ),
        });
        let indices = address.indices.iter().enumerate();
        let in_data =
            indices.map(|(n, index)| format!("{} * {} * d{var}", self.expression(index), storage.elements_within(n)));
        let terms: Vec<_> = on_grid.chain(in_data).collect();
        format!("a{var}[{}]", if terms.is_empty() { "0".to_owned() } else { terms.join(" + ") })
    }

    fn expression(&self, expr: &Expr) -> String {
        // C computes narrow integers in `int`, so each result is wrapped back.
        let typed =
            |text: String| if expr.dtype.is_float() { text } else { format!("(({}){text})", c_type(expr.dtype)) };
        match &expr.kind {
            ExprKind::Constant(value) => literal(*value, expr.dtype),
            ExprKind::Parameter(VarId(var)) => format!("s{var}"),
            ExprKind::Level => typed("k".to_owned()),
            ExprKind::Levels => "nk".to_owned(),
            ExprKind::Load(address) => self.cell(address),
            ExprKind::Unary(UnaryOp::Not, value) => format!("(!{})", self.expression(value)),
            ExprKind::Unary(UnaryOp::Negate, value) => typed(format!("(-{})", self.expression(value))),
            ExprKind::Binary(op, left, right) => {
                let text = binary(*op, left.dtype, &self.expression(left), &self.expression(right));
                if expr.dtype == DType::Bool { text } else { typed(text) }
            }
            ExprKind::Select(parts) => {
                let [condition, then, otherwise] = parts.each_ref().map(|part| self.expression(part));
                format!("({condition} ? {then} : {otherwise})")
            }
            ExprKind::Intrinsic(function, value) => typed(intrinsic(*function, value.dtype, &self.expression(value))),
            ExprKind::Cast(value) => match (value.dtype.is_float(), expr.dtype, self.expression(value)) {
                (_, DType::Bool, text) => format!("({text} != 0)"),
                (true, DType::Int64, text) => format!("hs_to_i64({text})"),
                (true, dtype, text) if dtype.is_integer() => typed(format!("hs_to_i32({text})")),
                (_, dtype, text) => format!("(({}){text})", c_type(dtype)),
            },
            ExprKind::Checked(check, index) => {
                format!("hs_checked(launch, {check}, {}, i, j, k)", self.expression(index))
            }
        }
    }
}

fn literal(value: Scalar, dtype: DType) -> String {
    let digits = match (value.as_int(), value.to_f64()) {
        (Some(i64::MIN), _) => "INT64_MIN".to_owned(),
        (Some(whole), _) => whole.to_string(),
        (None, real) if real.is_nan() => "NAN".to_owned(),
        (None, real) if real.is_infinite() => if real < 0.0 { "-INFINITY" } else { "INFINITY" }.to_owned(),
        (None, real) => format!("{real:?}"),
    };
    format!("(({}){digits})", c_type(dtype))
}

fn binary(op: BinaryOp, operands: DType, left: &str, right: &str) -> String {
    let helper = |name: &str| {
        let suffix = match operands {
            DType::Float32 => "f32",
            DType::Float64 => "f64",
            _ => "int",
        };
        format!("hs_{name}_{suffix}({left}, {right})")
    };
    let symbol = match op {
        BinaryOp::Modulo => return helper("mod"),
        BinaryOp::Power => return helper("pow"),
        BinaryOp::Min => return helper("min"),
        BinaryOp::Max => return helper("max"),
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
    };
    format!("({left} {symbol} {right})")
}

fn intrinsic(function: Intrinsic, operand: DType, value: &str) -> String {
    // Most functions have their own name in C.
    let own = format!("{function:?}").to_lowercase();
    let name = match function {
        _ if function.is_test() => return format!("({own}({value}) != 0)"),
        Intrinsic::Abs if !operand.is_float() => "hs_abs_int",
        Intrinsic::Abs => "fabs",
        Intrinsic::Gamma => "tgamma",
        Intrinsic::RoundToEven => "nearbyint",
        Intrinsic::RoundAwayFromZero => "round",
        _ => &own,
    };
    format!("{name}{}({value})", if operand == DType::Float32 { "f" } else { "" })
}
