//! From a routine and its callees to their exact meaning, or to the first construct that has none here.
//!
//! Only running needs this. The analysis reads a [`Kernel`], which goes on where this refuses.

mod assignment;
mod association;
mod call;
mod constructor;
mod declaration;
mod expression;
mod intrinsic;
mod known;
mod loops;
mod signature;
mod statement;
mod value;
mod view;

use haloscope_ir::allowance::checkpoint;
use haloscope_ir::exact::{self as ir, Bounds, Expr, ExprKind, Refusal, Routine, Stmt, Var};
use haloscope_ir::{Call, CallId, DType, Kernel, Name, RoutineId, Span, VarId};
use rustc_hash::FxHashMap;

use self::declaration::Binding;
use self::known::Known;
use self::value::Value;
use self::view::View;
use crate::{ScopeRef, unit};

/// The most expressions and statements of a routine, with its callees inlined.
const MAX_STEPS: usize = 400_000;

type Done<T = ()> = Result<T, Box<Refusal>>;

pub struct Exact {
    /// The routine's name and the calls that were inlined, by which a span is traced back to it.
    pub outline: Kernel,
    pub routine: Result<Routine, Refusal>,
}

struct Lowering<'p> {
    vars: Vec<Var>,
    calls: Vec<Call>,
    block: Vec<Stmt>,
    /// Gives the constants their values, before anything else runs.
    prologue: Vec<Stmt>,
    frame: Frame<'p>,
    /// The names of each routine and `BLOCK` that is being run.
    bindings: FxHashMap<RoutineId, FxHashMap<Name, Binding<'p>>>,
    constants: FxHashMap<(RoutineId, Name), Done<Value<'p>>>,
    /// The elements of the variables that never change.
    tables: FxHashMap<VarId, Vec<Expr>>,
    /// Extents that the launch does not let be negative.
    sizes: Vec<Expr>,
    known: Known,
    labels: usize,
    steps: usize,
    span: Span,
}

/// One call of a routine.
struct Frame<'p> {
    /// The routine, or a `BLOCK` in it.
    scope: ScopeRef<'p>,
    call: Option<CallId>,
    /// By the position of their dummies.
    actuals: Vec<Binding<'p>>,
    /// The arguments that were copied to make them contiguous, each with its copy.
    copies: Vec<(View, View)>,
    /// The names of `ASSOCIATE` and the like, innermost last.
    aliases: Vec<(Name, Value<'p>)>,
    statement_functions: Vec<(ScopeRef<'p>, &'p unit::Stmt)>,
    constructs: Vec<Open>,
    /// The label of the block that `RETURN` leaves.
    exit: usize,
}

/// A construct, with the labels of the blocks that `EXIT` and `CYCLE` leave.
struct Open {
    name: Option<Name>,
    exit: usize,
    next: Option<usize>,
}

impl<'p> Frame<'p> {
    fn of(scope: ScopeRef<'p>, call: Option<CallId>) -> Frame<'p> {
        let (actuals, copies, aliases, statement_functions, constructs) = Default::default();
        Frame { scope, call, actuals, copies, aliases, statement_functions, constructs, exit: 0 }
    }
}

impl ScopeRef<'_> {
    pub fn exact(self) -> Exact {
        let (vars, calls, block, prologue, bindings, constants, tables, sizes, known) = Default::default();
        let (name, name_span) = (self.name().clone(), self.header.name.span.text_only());
        let mut lowering = Lowering {
            vars,
            calls,
            block,
            prologue,
            frame: Frame::of(self, None),
            bindings,
            constants,
            tables,
            sizes,
            known,
            labels: 0,
            steps: 0,
            span: name_span,
        };
        let arguments = lowering.launched();
        let Lowering { vars, calls, block, mut prologue, .. } = lowering;
        prologue.extend(block);
        let routine = arguments
            .map(|arguments| Routine {
                name: name.clone(),
                span: name_span,
                arguments,
                vars,
                is_row_major: false,
                body: prologue,
            })
            .map_err(|refusal| *refusal);
        let (span, (vars, body, gaps)) = (self.header.span.text_only(), Default::default());
        Exact { outline: Kernel { name, name_span, span, vars, body, calls: calls.into(), gaps }, routine }
    }
}

impl<'p> Lowering<'p> {
    fn refusal(&self, message: impl Into<String>) -> Box<Refusal> {
        Box::new(Refusal { span: self.span, message: message.into(), related: None })
    }

    fn refuse<T>(&self, message: impl Into<String>) -> Done<T> {
        Err(self.refusal(message))
    }

    fn unsupported<T>(&self, what: impl std::fmt::Display) -> Done<T> {
        self.refuse(format!("no executor takes {what}"))
    }

    /// Does `work` on the source at `span`.
    fn at<T>(&mut self, span: Span, work: impl FnOnce(&mut Self) -> Done<T>) -> Done<T> {
        checkpoint();
        self.steps += 1;
        if self.steps > MAX_STEPS {
            return self.refuse("the routine is too large to run, once its calls are inlined");
        }
        let outer = std::mem::replace(&mut self.span, Span { call: self.frame.call, ..span });
        let done = work(self);
        self.span = outer;
        done
    }

    fn add_var(&mut self, name: &str, dtype: DType, bounds: Option<Vec<Bounds>>) -> VarId {
        self.vars.push(Var { name: name.into(), span: self.span, dtype, bounds });
        VarId(self.vars.len() - 1)
    }

    fn label(&mut self) -> usize {
        self.labels += 1;
        self.labels
    }

    /// The statements that `lower` emits, and its result.
    fn nested<T>(&mut self, lower: impl FnOnce(&mut Self) -> Done<T>) -> Done<(Vec<Stmt>, T)> {
        let outer = std::mem::take(&mut self.block);
        let done = lower(self);
        let inner = std::mem::replace(&mut self.block, outer);
        Ok((inner, done?))
    }

    /// The same, for statements that may never be emitted.
    fn tentative<T>(&mut self, lower: impl FnOnce(&mut Self) -> Done<T>) -> Done<(Vec<Stmt>, T)> {
        let before = self.known.mark();
        let done = self.nested(lower);
        self.known.undo(before);
        done
    }

    fn read(&mut self, var: VarId) -> Expr {
        let constant = self.tables.get(&var).map(|table| table[0].clone());
        let unknown = Expr { dtype: self.vars[var.0].dtype, kind: ExprKind::Scalar(var) };
        constant.or_else(|| self.known.consult(var)).unwrap_or(unknown)
    }

    fn set(&mut self, var: VarId, value: Expr) {
        self.known.learn(var, &value);
        self.block.push(Stmt::Set { var, value });
    }

    /// A new scalar that starts with `value`.
    fn holding(&mut self, name: &str, value: Expr) -> VarId {
        let var = self.add_var(name, value.dtype, None);
        self.set(var, value);
        var
    }

    /// Evaluates `value` now, so that what follows cannot change it.
    fn fixed(&mut self, value: Expr) -> Expr {
        if value.as_constant().is_some() || known::is_worth_knowing(&value) {
            return value;
        }
        let var = self.holding("", value);
        self.read(var)
    }

    /// Makes `value` cheap to repeat within one statement.
    fn shared(&mut self, value: Expr) -> Expr {
        if value.operands().is_empty() { value } else { self.fixed(value) }
    }

    fn require(&mut self, condition: Expr, requirement: ir::Requirement) {
        if condition.as_truth() != Some(true) {
            self.block.push(Stmt::Require { condition, requirement, span: self.span });
        }
    }

    /// A branch that a constant rules out is not looked at.
    fn branch(
        &mut self,
        condition: Expr,
        then: impl FnOnce(&mut Self) -> Done,
        otherwise: impl FnOnce(&mut Self) -> Done,
    ) -> Done {
        if let Some(truth) = condition.as_truth() {
            return if truth { then(self) } else { otherwise(self) };
        }
        let before = self.known.mark();
        let (then, ()) = self.nested(then)?;
        let after_then = self.known.undo(before);
        let (otherwise, ()) = self.nested(otherwise)?;
        let after_otherwise = self.known.undo(before);
        match [&then, &otherwise].map(|arm| matches!(arm.last(), Some(Stmt::Leave(_)))) {
            [true, _] => self.known.redo(after_otherwise),
            [_, true] => self.known.redo(after_then),
            _ => self.known.join(&condition, [after_then, after_otherwise]),
        }
        self.block.push(Stmt::If { condition, then, otherwise });
        Ok(())
    }

    fn when(&mut self, condition: Expr, then: impl FnOnce(&mut Self) -> Done) -> Done {
        self.branch(condition, then, |_| Ok(()))
    }

    /// Statements that a `Leave` with this label ends.
    fn leavable(&mut self, label: usize, lower: impl FnOnce(&mut Self) -> Done) -> Done {
        let (mut body, ()) = self.nested(lower)?;
        body.pop_if(|last| matches!(last, Stmt::Leave(own) if *own == label));
        if ir::escapes(&body).contains(&label) {
            self.known.forget(&ir::set_scalars(&body));
            self.block.push(Stmt::Block { label, body });
        } else {
            self.block.extend(body);
        }
        Ok(())
    }
}
