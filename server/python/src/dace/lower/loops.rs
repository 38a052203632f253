//! Maps, and the loops that run in order.

use haloscope_ir::exact::{self, CountedRange, Expr, ExprKind, Frame, Loop, Mode, Requirement, Sum};
use haloscope_ir::launch_rules::INVALID_RANGE;
use haloscope_ir::{BinaryOp, DType, Name, Span};
use haloscope_source::words;

use super::Lowering;
use super::index::{count, range_parts};
use super::value::{Tensor, Val};
use crate::syntax::{self, ArgumentKind, ExprRef, Operator, Stmt, StmtKind};

/// No program is meant only for smaller arrays.
const USUAL_SIZE: i64 = 4;

/// The values that one index takes.
pub(super) struct Steps {
    name: Name,
    /// The first, the end and the step.
    parts: [Expr; 3],
    span: Span,
}

fn contains(body: &[Stmt], is_wanted: fn(&StmtKind) -> bool) -> bool {
    let mut found = false;
    syntax::walk(body, &mut |statement| found |= is_wanted(&statement.kind));
    found
}

impl Lowering<'_, '_> {
    pub(super) fn for_loop(&mut self, target: &ExprRef, iterable: &ExprRef, body: &[Stmt], span: Span) {
        let names: Option<Vec<_>> = target.elements().iter().map(|own| own.name().cloned()).collect();
        let parallel = self.parallelism(iterable, &iterable.range);
        let iterable = if let syntax::ExprKind::Binary(Operator::MatrixMultiply, map, _) = &iterable.kind {
            map
        } else {
            iterable
        };
        match (&iterable.kind, &names) {
            (syntax::ExprKind::Tuple(items) | syntax::ExprKind::List(items), _)
                if !contains(body, |kind| matches!(kind, StmtKind::Break | StmtKind::Continue)) =>
            {
                for item in self.operands(items).into_iter().map(|item| self.snapshot(item, span)).collect::<Vec<_>>() {
                    self.bind_items(target, item);
                    self.statements(body);
                }
            }
            (syntax::ExprKind::Call(_, arguments), _)
                if let [only] = &arguments[..]
                    && self.is_dace(iterable, &["unroll", "nounroll"]) =>
            {
                self.for_loop(target, &only.value, body, span)
            }
            (syntax::ExprKind::Subscript(map, ranges), Some(names))
                if names.len() == ranges.elements().len() && self.is_dace(map, &["map"]) =>
            {
                let ranges = names
                    .iter()
                    .cloned()
                    .zip(ranges.elements())
                    .map(|(name, range)| self.map_range(name, range))
                    .collect();
                self.map(ranges, parallel, &mut |this| this.loop_body(body, None));
            }
            (_, Some(names)) if let ([name], Some(parts)) = (&names[..], self.range_call(iterable)) => {
                let (exit, steps) =
                    (self.label(), Steps { name: name.clone(), parts, span: self.span(&iterable.range) });
                self.check_order(&steps, false);
                let repeated =
                    self.nested(|this| this.counted(steps, None, &mut |this| this.loop_body(body, Some(exit))));
                self.labelled(exit, repeated);
            }
            _ => {
                self.refuse(self.span(&iterable.range), "only a loop over `range` or `dace.map` can be run");
                let (items, unknown) = (self.expression(iterable), self.unknown(DType::Int64, span));
                let item = Val::Opaque(items.aliases());
                self.read(items, span);
                self.frames.push(Frame::Unsure);
                let steps = Steps { name: Name::default(), parts: [0.into(), unknown, 1.into()], span };
                self.counted(steps, None, &mut |this| {
                    this.bind_targets(target, &item);
                    this.loop_body(body, None);
                });
                self.frames.pop();
            }
        }
    }

    /// The place of a map, unless its schedule keeps its iterations in order.
    pub(super) fn parallelism(&self, header: &syntax::Expr, place: &std::ops::Range<usize>) -> Option<Span> {
        (!words::spells(self.text(&header.range), "Sequential")).then(|| self.span(place))
    }

    fn bind_items(&mut self, target: &ExprRef, item: Val) {
        match target.name() {
            Some(name) => self.bind(name, item, false),
            None => self.assign(target, item),
        }
    }

    fn bind_targets(&mut self, target: &syntax::Expr, value: &Val) {
        match target.name() {
            Some(name) => self.bind(name, value.clone(), false),
            None => target.for_each_child(&mut |part| self.bind_targets(part, value)),
        }
    }

    fn range_call(&mut self, call: &syntax::Expr) -> Option<[Expr; 3]> {
        let arguments = call
            .call_of("range")
            .filter(|all| (1..=3).contains(&all.len()) && all.iter().all(|own| own.kind == ArgumentKind::Positional))?;
        let given: Vec<_> =
            arguments.iter().map(|argument| self.bound(Some(&argument.value))).collect::<Option<_>>()?;
        range_parts(&given)
    }

    pub(super) fn map_range(&mut self, name: Name, range: &syntax::Expr) -> Steps {
        let span = self.span(&range.range);
        let parts = match &range.kind {
            syntax::ExprKind::Slice(first, end @ Some(_), step) => {
                let [first, end, step] = [first, end, step].map(|part| self.bound(part.as_deref()));
                [first.unwrap_or(0.into()), end.unwrap_or(0.into()), step.unwrap_or(1.into())]
            }
            syntax::ExprKind::Slice(..) => {
                self.opaque(range);
                [0.into(), self.unknown(DType::Int64, span), 1.into()]
            }
            _ => {
                let point = self.bound(Some(range)).unwrap_or(0.into());
                [point.clone(), point + 1, 1.into()]
            }
        };
        Steps { name, parts, span }
    }

    /// Reports a range that is reversed whatever the sizes are. A map's is also held against each launch.
    fn check_order(&mut self, Steps { parts: [first, end, step], span, .. }: &Steps, is_map: bool) {
        self.require_step(step, *span);
        let Some(sign) = step.as_integer().map(i64::signum).filter(|_| first.is_settled() && end.is_settled()) else {
            return;
        };
        let excess = (first.clone() - end.clone()) * sign;
        let Sum { terms, constant } = Sum::of(excess.clone());
        let is_size = |(term, factor): &(Expr, i64)| {
            *factor > 0 && matches!(term.kind, ExprKind::Given(var) if self.sizes_an_array(var))
        };
        // A call's own sizes, or a test of the sizes, may be what empties a loop on purpose.
        let tests_a_size = |frame: &Frame| matches!(frame, Frame::Guard(condition) if condition.is_settled());
        let is_plain = self.activations.len() == 1 && !self.frames.iter().any(tests_a_size);
        // Between a size and a greater number there may be padding to do.
        let is_near_start = [first, end].iter().any(|bound| bound.as_integer().is_some_and(|own| own <= 1));
        let size = if is_near_start { USUAL_SIZE } else { 1 };
        if is_plain
            && terms.iter().all(is_size)
            && terms.iter().fold(constant, |least, term| least.saturating_add(term.1.saturating_mul(size))) > 0
        {
            let [first, end] = [first, end].map(|bound| self.routine.spell(bound));
            let diagnostic = INVALID_RANGE.at(
                *span,
                format!(
                    "this range goes from {first} to {end} in steps of {}, so it runs nothing",
                    self.routine.spell(step)
                ),
            );
            self.report(diagnostic.help("swap its ends, or change the sign of its step"));
        } else if is_map && !terms.is_empty() {
            self.block.push(exact::Stmt::Require {
                condition: excess.binary(BinaryOp::LessEqual, 0),
                requirement: Requirement::Order,
                span: *span,
            });
        }
    }

    fn sizes_an_array(&self, symbol: haloscope_ir::VarId) -> bool {
        let is_it = |bounds: &exact::Bounds| bounds.extent().kind == ExprKind::Given(symbol);
        self.routine.vars.iter().any(|var| var.dimensions().iter().any(is_it))
    }

    /// The names that a map binds end with it.
    pub(super) fn map(&mut self, ranges: Vec<Steps>, parallel: Option<Span>, body: &mut dyn FnMut(&mut Self)) {
        fn nest<'a, 'e>(
            this: &mut Lowering<'a, 'e>,
            mut ranges: std::vec::IntoIter<Steps>,
            parallel: Option<Span>,
            body: &mut dyn FnMut(&mut Lowering<'a, 'e>),
        ) {
            match ranges.next() {
                Some(steps) => {
                    this.counted(steps, parallel, &mut |this| nest(this, std::mem::take(&mut ranges), parallel, body))
                }
                None => body(this),
            }
        }
        if ranges.first().is_some_and(|first| !self.allows_rank(ranges.len(), first.span)) {
            return;
        }
        ranges.iter().for_each(|steps| self.check_order(steps, true));
        self.current_mut().bindings.open_scope();
        nest(self, ranges.into_iter(), parallel, body);
        for (name, binding) in self.current_mut().bindings.close_scope() {
            if self.outer_name(&name).is_none() {
                self.current_mut().bindings.insert(name, binding.ended());
            }
        }
    }

    fn counted(
        &mut self,
        Steps { name, parts: [first, end, step], span }: Steps,
        parallel: Option<Span>,
        body: &mut dyn FnMut(&mut Self),
    ) {
        let is_plain = step.as_integer() == Some(1);
        let counter = self.add_var(if is_plain { name.clone() } else { Name::default() }, DType::Int64, None, span);
        let (index, first, end) = match is_plain {
            true => (Expr::counter(counter), first, end),
            false => (first.clone() + Expr::counter(counter) * step.clone(), 0.into(), count(&first, &end, &step)),
        };
        self.frames.push(Frame::Loop(CountedRange { counter, first: first.clone(), end: end.clone(), parallel }));
        self.depth += 1;
        let body = self.nested(|this| {
            this.bind_lasting(&name, Val::Tensor(Tensor::weak(index)), false, span);
            body(this);
        });
        self.leave_block(Some(counter));
        self.frames.pop();
        let locals = if parallel.is_some() { counter.0..self.routine.vars.len() } else { 0..0 };
        self.block.push(exact::Stmt::Loop(Box::new(Loop {
            counter,
            first,
            end,
            span,
            body,
            locals,
            mode: Mode::Sequential,
        })));
    }

    /// `exit` is where a `break` goes.
    fn loop_body(&mut self, body: &[Stmt], exit: Option<usize>) {
        let (next, frames) = (self.label(), self.frames.len());
        self.current_mut().loops.push([exit.unwrap_or(next), next]);
        if contains(body, |kind| matches!(kind, StmtKind::Break | StmtKind::Return(_))) {
            self.may_have_left(self.kernel.span);
        }
        let statements = self.nested(|this| this.statements(body));
        self.frames.truncate(frames);
        self.current_mut().loops.pop();
        self.labelled(next, statements);
    }

    pub(super) fn while_loop(&mut self, condition: &ExprRef, body: &[Stmt]) {
        let (exit, mut holds) = (self.label(), Expr::from(true));
        let mut test = self.nested(|this| holds = this.condition(condition));
        let mut repeated = self.guarded(&holds, true, |this| this.loop_body(body, Some(exit)));
        // A condition that needs statements of its own is tested inside the loop.
        if !test.is_empty() {
            test.push(exact::Stmt::If {
                condition: std::mem::replace(&mut holds, true.into()),
                then: Vec::new(),
                otherwise: vec![exact::Stmt::Leave(exit)],
            });
            repeated.splice(0..0, test);
        }
        self.labelled(exit, vec![exact::Stmt::While { condition: holds, body: repeated }]);
    }
}
