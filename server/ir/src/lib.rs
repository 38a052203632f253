//! What every front end produces, and what the analysis and the executors read.

pub mod allowance;
pub mod arithmetic;
mod call;
mod control;
mod declaration;
mod diagnostic;
mod dtype;
pub mod exact;
mod expr;
mod grid;
mod kernel;
pub mod launch_rules;
pub mod operator;
pub mod rules;
mod span;

pub use call::{Known, SourceCall};
pub use control::{Argument, Counter, Invocation, Jump, Loop, Parallel, RoutineId, Routines, Sharing};
pub use declaration::{Declaration, Intent};
pub use diagnostic::{Diagnostic, Label, Rule, Severity, counted, did_you_mean, nearest_name};
pub use dtype::{DType, Scalar};
pub use expr::{Access, BinaryOp, Expr, ExprKind, Intrinsic, MASK, Offset, UnaryOp, Unknown};
pub use grid::{Anchor, Axes, Axis, Bound, Edge, Interval, Order, Placement, Region};
pub use kernel::{Call, Gap, GapKind, Kernel, Role, Stmt, StmtKind, Sweep, Var, VarId};
pub use span::{CallId, FileId, Span};

pub type Name = smol_str::SmolStr;
