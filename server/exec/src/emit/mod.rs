//! Prints a schedule as C, OpenCL C or CUDA. Variables go by number, so no text of the source reaches a compiler.

mod device;
mod expression;
mod host;

use std::collections::BTreeSet;

use haloscope_ir::{DType, VarId};

pub(crate) use device::kernel_name;

use crate::plan::{Expr, Loop, Mode, Plan, Stmt};
use crate::schedule::Schedule;
use crate::state;

/// Deeper code is indented no further, or its blanks would grow with the square of its depth.
const MAX_INDENTS: usize = 32;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Dialect {
    C,
    OpenCl,
    Cuda,
}

pub(crate) fn source(schedule: &Schedule, dialect: Dialect) -> String {
    let prelude = match dialect {
        Dialect::C => include_str!("host.h"),
        Dialect::OpenCl => include_str!("opencl.h"),
        Dialect::Cuda => include_str!("cuda.h"),
    };
    let text = format!("{prelude}\n{}", include_str!("common.h"));
    let has_streams = schedule.streaming_flag().is_some();
    let mut emitter = Emitter { plan: &schedule.plan, dialect, text, depth: 0, has_streams };
    match dialect {
        Dialect::C => emitter.entry_point(),
        Dialect::OpenCl | Dialect::Cuda => emitter.kernels(schedule),
    }
    emitter.text
}

struct Emitter<'a> {
    plan: &'a Plan,
    dialect: Dialect,
    text: String,
    depth: usize,
    has_streams: bool,
}

fn scalar_type(dtype: DType) -> &'static str {
    if dtype == DType::Bool { "bool" } else { element_type(dtype) }
}

fn element_type(dtype: DType) -> &'static str {
    match dtype {
        DType::Bool | DType::Int8 => "int8_t",
        DType::Int16 => "int16_t",
        DType::Int32 => "int32_t",
        DType::Int64 => "int64_t",
        DType::UInt8 => "uint8_t",
        DType::UInt16 => "uint16_t",
        DType::UInt32 => "uint32_t",
        DType::UInt64 => "uint64_t",
        DType::Float32 => "float",
        DType::Float64 => "double",
    }
}

/// The scalars that `body` sets, without those that belong to the iterations of a loop in it.
fn own_scalars(body: &[Stmt], found: &mut BTreeSet<VarId>) {
    for statement in body {
        match statement {
            Stmt::Set { var, .. } => _ = found.insert(*var),
            Stmt::Loop(inner) if matches!(inner.mode, Mode::Threads { .. } | Mode::Lanes(_)) => {
                found.extend(inner.reductions.iter().map(|&(var, _)| var));
            }
            _ => statement.blocks().into_iter().for_each(|block| own_scalars(block, found)),
        }
    }
}

impl Emitter<'_> {
    fn line(&mut self, line: &str) {
        let indent = if line.starts_with('#') || line.is_empty() { 0 } else { 4 * self.depth.min(MAX_INDENTS) };
        self.text += &format!("{:indent$}{line}\n", "");
    }

    fn braced(&mut self, header: &str, body: impl FnOnce(&mut Self)) {
        self.line(format!("{header} {{").trim_start());
        self.depth += 1;
        body(self);
        self.depth -= 1;
        self.line("}");
    }

    /// A chain stays flat, as clang refuses more than 256 nested braces.
    fn branches(&mut self, keywords: &str, condition: &Expr, then: &[Stmt], otherwise: &[Stmt]) {
        self.braced(&format!("{keywords} ({})", self.value(condition)), |this| this.statements(then));
        match otherwise {
            [] => {}
            [Stmt::If { condition, then, otherwise }] => self.branches("else if", condition, then, otherwise),
            _ => self.braced("else", |this| this.statements(otherwise)),
        }
    }

    fn dtype(&self, var: VarId) -> DType {
        self.plan.vars[var.0].dtype
    }

    /// Declares a scalar with the value that a word holds; see [`state::word`].
    fn unpack(&mut self, qualifier: &str, var: VarId, word: &str) {
        let value = match self.dtype(var) {
            DType::Float32 => format!("hs_unpack_f32({word})"),
            DType::Float64 => format!("hs_unpack_f64({word})"),
            _ => word.to_owned(),
        };
        self.line(&format!("{qualifier}{} s{} = {value};", scalar_type(self.dtype(var)), var.0));
    }

    fn launch_value(&mut self, var: VarId) {
        self.unpack("const ", var, &format!("state[{}]", state::scalar_position(self.plan, var)));
    }

    /// Declares the scalars that `body` sets, but for those that are `outside`.
    fn declare(&mut self, body: &[Stmt], outside: impl Fn(VarId) -> bool) {
        let mut scalars = BTreeSet::new();
        own_scalars(body, &mut scalars);
        for dtype in DType::ALL {
            let own = scalars.iter().filter(|&&var| self.dtype(var) == dtype && !outside(var));
            let names: Vec<_> = own.map(|var| format!("s{} = 0", var.0)).collect();
            names.chunks(8).for_each(|names| self.line(&format!("{} {};", scalar_type(dtype), names.join(", "))));
        }
    }

    fn statements(&mut self, body: &[Stmt]) {
        body.iter().for_each(|statement| self.statement(statement));
    }

    fn statement(&mut self, statement: &Stmt) {
        match statement {
            Stmt::Set { var, value } => self.line(&format!("s{} = {};", var.0, self.value(value))),
            Stmt::Put { array, index, value } => {
                self.line(&format!("a{}[{}] = {};", array.0, self.index(index), self.value(value)));
            }
            Stmt::If { condition, then, otherwise } => self.branches("if", condition, then, otherwise),
            Stmt::While { condition, body } => {
                // After a failed check the values mean nothing, and the loop might never end on them.
                let is_sound = if self.plan.checks.is_empty() { "" } else { "!hs_has_failed(state) && " };
                self.braced(&format!("while ({is_sound}{})", self.value(condition)), |this| this.statements(body));
            }
            Stmt::Loop(own) => match &own.mode {
                Mode::Threads { condition, is_uneven } => self.threads(own, condition, *is_uneven),
                Mode::Lanes(hints) => self.lanes(own, hints),
                Mode::Sequential | Mode::Columns | Mode::Independent => self.sequential(own),
            },
            Stmt::Block { label, body } => {
                self.braced("", |this| this.statements(body));
                self.line(&format!("after{label}:;"));
            }
            Stmt::Leave(label) => self.line(&format!("goto after{label};")),
            Stmt::Store { .. } | Stmt::Region { .. } | Stmt::Launch(_) => {
                unreachable!("the schedule leaves none to print")
            }
        }
    }

    fn sequential(&mut self, own: &Loop) {
        let (n, first, end) = (own.counter.0, self.index(&own.first), self.index(&own.end));
        let header = format!("for (int64_t s{n} = {first}, end{n} = {end}; s{n} < end{n}; s{n}++)");
        self.braced(&header, |this| this.statements(&own.body));
    }
}
