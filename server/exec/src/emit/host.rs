//! What only C has: one entry point, OpenMP's threads, and vector loops.

use haloscope_ir::{BinaryOp, VarId};

use super::{Emitter, element_type};
use crate::placement::LINE;
use crate::plan::{Expr, Hints, Loop, Plan, Stmt};
use crate::schedule::Usage;

impl Emitter<'_> {
    pub(super) fn entry_point(&mut self) {
        let (plan, usage) = (self.plan, Usage::of(&self.plan.body, self.plan));
        self.line("");
        self.braced("void hs_run(int64_t *state, void **arrays, int threads)", |this| {
            for var in &usage.arrays {
                this.line(&format!("{} *restrict a{} = arrays[{1}];", element_type(this.dtype(*var)), var.0));
            }
            usage.given().for_each(|var| this.launch_value(var));
            this.declare(&plan.body, |_| false);
            let flush = |this: &mut Self, is_on: bool| {
                if plan.flushes_denormals {
                    this.line(&format!("hs_flush_denormals({is_on}, threads);"));
                }
            };
            flush(this, true);
            this.statements(&plan.body);
            flush(this, false);
        });
    }

    /// Prints `inside` where the loop's bounds have names, as OpenMP wants them simple.
    fn with_bounds(&mut self, own: &Loop, inside: impl FnOnce(&mut Self, usize)) {
        let (n, first, end) = (own.counter.0, self.index(&own.first), self.index(&own.end));
        self.braced("", |this| {
            this.line(&format!("int64_t first{n} = {first}, end{n} = {end};"));
            inside(this, n);
        });
    }

    fn declare_private(&mut self, own: &Loop) {
        self.declare(&own.body, |var| own.reductions.iter().any(|&(reduced, _)| reduced == var));
    }

    pub(super) fn threads(&mut self, own: &Loop, condition: &Expr, is_uneven: bool) {
        let usage = Usage::of(&own.body, self.plan);
        let scalars = usage.given().filter(|&var| var != own.counter).map(|var| format!("s{}", var.0));
        let copied: Vec<_> =
            scalars.chain(usage.arrays.iter().map(|var| format!("a{}", var.0))).chain(["state".to_owned()]).collect();
        let pragma = format!(
            "#pragma omp parallel for num_threads(threads) if({}) schedule({}){} firstprivate({})",
            self.index(condition),
            if is_uneven { "guided" } else { "static" },
            reduction_clauses(own, self.plan),
            copied.join(", "),
        );
        self.with_bounds(own, |this, n| {
            this.line(&pragma);
            this.braced(&format!("for (int64_t s{n} = first{n}; s{n} < end{n}; s{n}++)"), |this| {
                this.line("const int64_t thread = hs_thread();");
                this.declare_private(own);
                this.statements(&own.body);
                if this.has_streams {
                    this.line("hs_end_streams();");
                }
            });
        });
    }

    pub(super) fn lanes(&mut self, own: &Loop, hints: &Hints) {
        self.with_bounds(own, |this, n| {
            this.whole_lines(own, hints);
            this.line(&format!("#pragma omp simd{}", reduction_clauses(own, self.plan)));
            this.braced(&format!("for (int64_t s{n} = first{n}; s{n} < end{n}; s{n}++)"), |this| {
                this.declare_private(own);
                this.statements(&own.body);
            });
        });
    }

    /// Takes the loop a cache line at a time, as far as that goes.
    fn whole_lines(&mut self, own: &Loop, hints: &Hints) {
        let plan = self.plan;
        let per_line = |var: VarId| LINE / plan.vars[var.0].dtype.bytes().max(4);

        let hinted = hints.streamed.iter().chain(&hints.prefetched).map(|(var, _)| var);
        let (Some(width), n) = (hinted.map(|&var| per_line(var)).max(), own.counter.0) else { return };
        let streamed = |statement: &Stmt| match statement {
            Stmt::Put { array, .. } => hints.streamed.iter().find(|(var, _)| var == array),
            _ => None,
        };
        self.braced(&format!("for (; first{n} + {width} <= end{n}; first{n} += {width})"), |this| {
            this.line(&format!("const int64_t s{n} = first{n};"));
            for (var, index) in &hints.prefetched {
                for offset in (0..width).step_by(per_line(*var)) {
                    this.line(&format!("hs_prefetch(a{}, {} + {offset});", var.0, this.index(index)));
                }
            }
            for (var, _) in &hints.streamed {
                this.line(&format!("_Alignas({LINE}) {} line{}[{width}];", element_type(this.dtype(*var)), var.0));
            }
            this.line("#pragma omp simd");
            this.braced(&format!("for (int64_t lane = 0; lane < {width}; lane++)"), |this| {
                this.line(&format!("const int64_t s{n} = first{n} + lane;"));
                this.declare_private(own);
                for statement in &own.body {
                    match (statement, streamed(statement)) {
                        (Stmt::Put { value, .. }, Some((var, _))) => {
                            this.line(&format!("line{}[lane] = {};", var.0, this.value(value)))
                        }
                        _ => this.statement(statement),
                    }
                }
            });
            for statement in &own.body {
                if let (Stmt::Put { index, .. }, Some((VarId(var), flag))) = (statement, streamed(statement)) {
                    this.line(&format!(
                        "hs_stream(a{var} + {}, line{var}, sizeof line{var}, {});",
                        this.index(index),
                        this.index(flag)
                    ));
                }
            }
        });
    }
}

fn reduction_clauses(own: &Loop, plan: &Plan) -> String {
    let clause = |&(var, op): &(VarId, BinaryOp)| {
        let sign = match op {
            BinaryOp::Multiply => "*",
            BinaryOp::Min if plan.vars[var.0].dtype.is_float() => "hs_least",
            BinaryOp::Max if plan.vars[var.0].dtype.is_float() => "hs_most",
            BinaryOp::Min => "min",
            BinaryOp::Max => "max",
            BinaryOp::And => "&&",
            BinaryOp::Or => "||",
            _ => "+",
        };
        format!(" reduction({sign}:s{})", var.0)
    };
    own.reductions.iter().map(clause).collect()
}
