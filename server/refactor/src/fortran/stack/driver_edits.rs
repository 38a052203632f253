//! The edits of the driver: each allocation, the slot that each caller takes, and the clauses for both.

use haloscope_fortran::ScopeRef;
use haloscope_fortran::syntax::Directive;
use haloscope_fortran::text::Model;
use haloscope_fortran::unit::{Stmt, StmtKind};
use haloscope_ir::{Name, Span};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

use super::allocation::Allocation;
use super::names::Names;
use super::regions::is_parallel;
use super::size_text::{Writer, block};
use super::slots::{DriverCall, Slot};
use super::term::Term;
use super::tree::Tree;
use super::{ALIGNMENT, AllocationReport, Order, aligned, kernel_edits};
use crate::fortran::Obstacle;
use crate::fortran::editor::Editor;
use crate::fortran::layout::Spelling;
use crate::fortran::places::{Places, lifted, range_in};

/// The variables of one allocation.
struct Variables {
    memory: Name,
    stack: Name,
    size: Name,
    /// The dimensions of `memory` after the first.
    rank: usize,
}

struct Edits<'a, 'p> {
    driver: ScopeRef<'p>,
    own: &'a Allocation<'p>,
    writer: Writer<'a, 'p>,
    variables: Variables,
    editor: &'a mut Editor,
}

/// Gives the stack that each call is to pass, and a report on each allocation.
pub(super) fn edit<'p>(
    tree: &Tree<'p>,
    allocations: &[Allocation<'p>],
    editor: &mut Editor,
) -> Result<(FxHashMap<Span, Name>, Vec<AllocationReport>), Obstacle> {
    let variants = &tree.driver().variants;
    let (driver, places) = (variants[0], Places::of(variants, |_| false)?);
    let (mut names, mut declared) = (Names::new(variants), IndexMap::new());
    driver.symbols.values().for_each(|symbol| names.spelling.keep(driver, &symbol.name.name, symbol.name.span));
    let stack_type = format!("type({})", names.stack_type());
    let rank = allocations.iter().map(|own| own.loops.len()).max().unwrap_or(0).max(1);
    let (mut passed, mut reports) = (FxHashMap::default(), Vec::new());
    for (position, own) in allocations.iter().enumerate() {
        // Those that span the same statements live at the same time.
        let earlier = allocations[..position].iter().rev().take_while(|other| other.range == own.range).count();
        let suffix = if earlier == 0 { String::new() } else { format!("_{}", earlier + 1) };
        let mut writer = Writer { names: &mut names, view: &own.view, declared: &mut declared };
        let memory_type = format!("real(kind=8), allocatable, target, dimension(:{})", ", :".repeat(rank));
        let stack = writer.variable(&format!("ystack{suffix}"), &stack_type);
        let (memory, size) = (
            writer.variable(&format!("zstack{suffix}"), &memory_type),
            writer.variable(&format!("istsz{suffix}"), "integer(kind=8)"),
        );
        passed.extend(own.calls.iter().map(|call| (call.site.call.name_span.text_only(), stack.clone())));
        let bytes = Edits { driver, own, writer, variables: Variables { memory, stack, size, rank }, editor }
            .allocate(tree, earlier);
        let line = driver.program.search.sources().get(driver.header.span.file).line_of(own.range.start);
        reports.push(AllocationReport { line, slot: own.slot, bytes_per_slot: names.spelling.apply(&bytes) });
    }
    let lists = declared.iter().flat_map(|(type_text, names): (&String, &IndexSet<Name>)| {
        let names = Vec::from_iter(names.iter().cloned());
        names.chunks(8).map(|names| format!("{type_text} :: {}", names.join(", "))).collect::<Vec<_>>()
    });
    kernel_edits::declare(driver, &places, &names, lists.collect(), editor);
    Ok((passed, reports))
}

impl<'p> Edits<'_, 'p> {
    /// Gives the bytes of a slot, as an expression.
    fn allocate(&mut self, tree: &Tree<'p>, depth: usize) -> String {
        let (own, memory, size) = (self.own, self.variables.memory.clone(), self.variables.size.clone());
        let roots = Vec::from_iter(own.needs.iter().copied());
        let (mut before, bytes) = self.writer.size(&tree.needs, &roots, &size);
        // A loop without iterations evaluates none of its calls' arguments.
        let below = tree.needs.below(&roots);
        if below
            .into_iter()
            .flat_map(|need| &tree.needs[need].arrays)
            .flat_map(|array| array.terms())
            .any(Term::can_fail)
            && let Some(condition) = self.has_iterations()
        {
            before = [vec![format!("{size} = 0")], block(format!("if ({condition}) then"), before, "end if")].concat();
        }
        let counts = match own.slot {
            Slot::Thread => vec![self.count_threads(&mut before)],
            _ => own
                .loops
                .iter()
                .enumerate()
                .rev()
                .map(|(depth, (_, counter))| self.writer.iterations(counter, depth, &mut before))
                .collect(),
        };
        // The spare words let a slot start on a boundary, and give an empty one an address.
        before.push(format!("allocate({memory}({size}/8 + {}, {}))", ALIGNMENT / 8, self.padded(counts)));
        let mut after = vec![format!("deallocate({memory})")];
        for (model, start, end) in [
            (Model::OpenAcc, "!$acc data create(", "!$acc end data"),
            (Model::OpenMp, "!$omp target data map(alloc: ", "!$omp end target data"),
        ] {
            if own.calls.iter().any(|call| call.is_on_device(model)) {
                before.push(format!("{start}{memory})"));
                after.insert(0, end.to_owned());
            }
        }
        // Work that is still under way uses the memory.
        for (model, clause, wait) in
            [(Model::OpenAcc, "async", "!$acc wait"), (Model::OpenMp, "nowait", "!$omp taskwait")]
        {
            let mut directives = own
                .calls
                .iter()
                .flat_map(DriverCall::directives)
                .filter(|directive| directive.model == model && directive.is_compute());
            if directives.any(|directive| directive.clause(clause).is_some()) {
                after.insert(0, wait.to_owned());
            }
        }
        if own.calls.iter().all(DriverCall::is_serial) {
            before.extend(self.take_slot(Vec::new()));
        } else {
            own.calls.iter().for_each(|call| self.give_slot(call));
        }
        let indent = self.indent();
        let draft = self.editor.at(self.driver, self.driver.header.span);
        if let Some(label) = own.label.filter(|_| depth == 0) {
            before.insert(0, format!("{} continue", label.number));
            draft.replace(label.span.range(), " ".repeat(label.span.range().len()));
        }
        let depth = depth.min(50) as u8;
        draft.insert(
            draft.before_pragmas(own.range.start),
            Order::Allocate as u8 + depth,
            &indent,
            &self.writer.names.spelt(before),
        );
        draft.insert(own.range.end, Order::Free as u8 - depth, &indent, &self.writer.names.spelt(after));
        bytes
    }

    /// That some call's outermost parallel loop runs. `None` if a call has none.
    fn has_iterations(&mut self) -> Option<String> {
        let own = self.own;
        let mut tests = Vec::new();
        for call in &own.calls {
            let (_, Some(Term::Counter(counter))) = call.parallel_loops().first()? else { return None };
            let count = Some(Term::count(counter.bounds.clone()))
                .filter(|count| call.site.is_steady(count) && !count.any(&|part| matches!(part, Term::Counter(_))))?;
            tests.push(format!("{} > 0", self.writer.term(&count, &[])));
        }
        tests.dedup();
        Some(tests.join(" .or. "))
    }

    /// That of the first statement which the allocation spans.
    fn indent(&mut self) -> String {
        let call = &self.own.calls[0];
        let first = call.site.nest.first().map_or(call.site.statement, |(outermost, _)| outermost);
        let offset = range_in(call.driver, first.span).map_or(self.own.range.start, |range| range.start);
        self.editor.at(self.driver, self.driver.header.span).indent(offset)
    }

    fn padded(&self, mut values: Vec<String>) -> String {
        values.resize(self.variables.rank, "1".to_owned());
        values.join(", ")
    }

    fn count_threads(&mut self, statements: &mut Vec<String>) -> String {
        let (count, max) = (self.writer.variable("istnum", "integer"), self.writer.names.intrinsic("max"));
        let mut asked = Vec::new();
        for team in self.own.calls.iter().filter_map(DriverCall::team) {
            let text = team.map(|term| self.writer.term(&term, &[]));
            asked.push(
                text.unwrap_or_else(|| format!("{}()", self.writer.names.import("omp_lib", "omp_get_max_threads"))),
            );
        }
        asked.sort();
        asked.dedup();
        statements.push(format!("{count} = 1"));
        statements.extend(asked.iter().map(|asked| format!("!$ {count} = {max}({count}, {asked})")));
        count.to_string()
    }

    fn address(&mut self, indices: Vec<String>) -> String {
        let loc = self.writer.names.intrinsic("loc");
        let Variables { memory, stack, .. } = &self.variables;
        format!("{stack}%l = {}", aligned(&format!("{loc}({memory}(1, {}))", self.padded(indices))))
    }

    fn take_slot(&mut self, indices: Vec<String>) -> Vec<String> {
        let mut statements = vec![self.address(indices)];
        if self.own.slot == Slot::Thread {
            let number = self.writer.names.import("omp_lib", "omp_get_thread_num");
            statements.push(format!("!$ {}", self.address(vec![format!("{number}() + 1")])));
        }
        statements.push(format!("{0}%u = {0}%l + {1}", self.variables.stack, self.variables.size));
        statements
    }

    /// Points the stack at a slot, at the top of the loop that owns one, or else before the call.
    fn give_slot(&mut self, call: &DriverCall<'p>) {
        let own = self.own;
        let position = |counter: &Term| {
            let Term::Counter(inner) = counter else { return counter.clone() };
            let [first, _, step] = inner.bounds.clone();
            Term::binary("+", Term::binary("/", Term::binary("-", counter.clone(), first), step), Term::Integer(1))
        };
        let indices = own.loops.iter().rev().map(|(_, counter)| self.writer.term(&position(counter), &[])).collect();
        let statements = self.take_slot(indices);
        let is_owner = |statement: &&Stmt| own.loops.last().is_some_and(|(owner, _)| owner.span == statement.span);
        let mut nest = call.site.nest.iter().map(|(statement, _)| *statement);
        let owner = if own.slot == Slot::Thread {
            call.parallel_loops().last().map(|(statement, _)| *statement)
        } else {
            nest.clone().find(is_owner)
        };
        let alone = nest
            .find(|outer| outer.construct().is_some_and(|construct| construct.is_inline))
            .unwrap_or(call.site.statement);
        let inner = owner.and_then(|owner| {
            owner.construct()?.arms.first()?.body.iter().find(|inner| !matches!(inner.kind, StmtKind::Directive(_)))
        });
        let place = |span| range_in(call.driver, span).unwrap_or_default();
        let offset = owner.map_or(place(alone.span).start, |owner| {
            lifted(call.driver, place(owner.span).end..place(owner.span).end, &place(owner.last)).end
        });
        // A call that is serial in this configuration gets its slot from those in which it is not.
        if !call.is_serial() || own.slot != Slot::Thread {
            let draft = self.editor.at(self.driver, self.driver.header.span);
            draft.insert(
                offset,
                Order::Slot as u8,
                &draft.indent(place(inner.unwrap_or(alone).span).start),
                &self.writer.names.spelt(statements),
            );
        }
        for directive in call
            .directives()
            .filter(|directive| is_parallel(directive) || own.slot != Slot::Thread && directive.spreads_iterations())
        {
            let clauses = self.clauses(directive, place(directive.span).start < offset);
            let (end, text) = (directive.text.range().end, self.spelt_like(directive, &clauses));
            if !text.is_empty() {
                self.editor.at(call.driver, directive.text).replace(end..end, text);
            }
        }
    }

    /// `holds_slot` where the stack gets its value inside the directive's construct.
    fn clauses(&self, directive: &Directive, holds_slot: bool) -> String {
        let Variables { memory, stack, size, .. } = &self.variables;
        let is_strict = directive.default().is_some_and(|default| default != "shared" && default != "present");
        let mut clauses = String::new();
        if holds_slot && directive.name != "kernels" {
            clauses += &format!(" private({stack})");
        }
        match directive.model {
            Model::OpenMp if is_strict && holds_slot => clauses += &format!(" shared({memory}, {size})"),
            Model::OpenMp if is_strict => clauses += &format!(" shared({stack})"),
            Model::OpenAcc if is_strict && directive.name.starts_with("kernels") => {
                clauses += &format!(" copyin({size})")
            }
            Model::OpenAcc if is_strict => clauses += &format!(" firstprivate({size})"),
            _ => {}
        }
        clauses
    }

    fn spelt_like(&self, directive: &Directive, text: &str) -> String {
        let file = self.driver.program.search.sources().get(directive.text.file);
        let (Variables { memory, stack, size, .. }, own) = (&self.variables, &self.writer.names.spelling);
        let names = [memory, stack, size].into_iter().map(|name| (name.clone(), own.apply(name))).collect();
        let is_upper = file.text[directive.text.range()].starts_with(|c: char| c.is_ascii_uppercase());
        Spelling { is_upper, names, macros: own.macros.clone() }.apply(text)
    }
}
