//! What a file says of any routine. A census then need not go through the whole of a file that has many.

use std::sync::Arc;

use haloscope_fortran::syntax::ExprKind;
use haloscope_fortran::unit::FaultKind;
use haloscope_fortran::{Program, ScopeRef};
use haloscope_grammars::Language;
use haloscope_ir::allowance::checkpoint;
use haloscope_ir::{FileId, GapKind, Name, RoutineId, Span};
use rustc_hash::FxHashMap;

use super::{Obstacle, obstacle};

pub(super) enum Remark {
    /// The caller, and the position among its calls.
    Call(RoutineId, usize),
    Escape(Obstacle),
}

/// Those of one file in one configuration.
#[derive(Default)]
pub(super) struct Remarks {
    /// By the routines' paths.
    pub by_path: FxHashMap<Name, Vec<Remark>>,
    /// By their names, as finding out which routines they describe takes a look at other files.
    pub interfaces: FxHashMap<Name, Vec<RoutineId>>,
    /// The names in source that could not be read, and where that is.
    pub unread: FxHashMap<Name, Span>,
    /// Why it may use any routine in any way.
    pub hides_all: Option<Obstacle>,
    /// What a call may reach, each time that its text is read.
    pub targets: FxHashMap<Span, Vec<Vec<Name>>>,
}

/// The remarks of the files that have been looked at, in each configuration.
#[derive(Default)]
pub(super) struct Record(Vec<(Arc<Program>, FxHashMap<FileId, Remarks>)>);

impl Record {
    pub fn add(&mut self, program: &Arc<Program>, files: &[FileId]) {
        let known = self.0.iter().position(|(own, _)| Arc::ptr_eq(own, program));
        let (_, remarks) = match known {
            Some(position) => &mut self.0[position],
            None => self.0.push_mut((program.clone(), FxHashMap::default())),
        };
        files.iter().for_each(|&file| _ = remarks.entry(file).or_insert_with(|| Remarks::of(program, file)));
    }

    pub fn keep_only(&mut self, programs: &[Arc<Program>]) {
        self.0.retain(|(own, _)| programs.iter().any(|program| Arc::ptr_eq(own, program)));
    }

    /// Of a program that has been added.
    pub fn of(&self, program: &Arc<Program>) -> &FxHashMap<FileId, Remarks> {
        &self.0.iter().find(|(own, _)| Arc::ptr_eq(own, program)).expect("a survey records its programs").1
    }
}

impl Remarks {
    fn of(program: &Program, file: FileId) -> Remarks {
        let mut remarks = Remarks::default();
        for scope in program.scopes(file) {
            checkpoint();
            remarks.note_declarations(scope);
            remarks.note_unread_source(scope);
            if scope.has_body() {
                remarks.note_statements(scope);
            }
        }
        remarks
    }

    fn add(&mut self, path: Name, remark: Remark) {
        self.by_path.entry(path).or_default().push(remark);
    }

    fn note_statements(&mut self, scope: ScopeRef<'_>) {
        let (lowered, path) = (scope.program.lowered(scope.id()), |id: &RoutineId| scope.program.scope(*id).path());
        // A fault lists the names that it hides. Any other limit may hide any call.
        let limit = lowered.kernel.gaps.iter().find(|gap| gap.kind == GapKind::Limit);
        if let Some(gap) = limit.filter(|gap| scope.faults.iter().all(|fault| fault.message != gap.subject)) {
            self.hides_all.get_or_insert(obstacle(gap.span, "a routine that may use it is beyond a limit"));
        }
        for (id, span) in &lowered.escapes {
            self.add(path(id), Remark::Escape(obstacle(*span, "it is passed as an argument, or pointed to")));
        }
        for (position, site) in lowered.calls.iter().enumerate() {
            let paths: Vec<_> = site.candidates.iter().map(path).collect();
            paths.iter().for_each(|path| self.add(path.clone(), Remark::Call(scope.id(), position)));
            self.targets.entry(site.name_span.text_only()).or_default().push(paths);
        }
    }

    fn note_declarations(&mut self, scope: ScopeRef<'_>) {
        if scope.is_interface {
            self.interfaces.entry(scope.name().clone()).or_default().push(scope.id());
        }
        let bound = scope
            .bindings
            .values()
            .filter(|binding| !binding.is_generic)
            .flat_map(|binding| &binding.targets)
            .map(|name| (&name.name, name.span, "it is bound to a type"));
        let operators =
            scope.generics.iter().filter(|(name, _)| name.contains('(')).flat_map(|(_, specifics)| specifics);
        let models = scope.symbols.values().flat_map(|symbol| {
            let initial = symbol.value.iter().filter_map(|value| {
                if let ExprKind::Name(name) = &value.kind { Some((name, value.span)) } else { None }
            });
            symbol.interface.iter().map(|name| (&name.name, name.span)).chain(initial)
        });
        let uses = bound
            .chain(operators.map(|name| (&name.name, name.span, "it defines an operator")))
            .chain(models.map(|(name, span)| (name, span, "it is the interface or the target of another procedure")));
        for (name, span, reason) in uses {
            for id in scope.lookup_specific(name).into_iter().flat_map(ScopeRef::bodies) {
                self.add(scope.program.scope(id).path(), Remark::Escape(obstacle(span, reason)));
            }
        }
    }

    fn note_unread_source(&mut self, scope: ScopeRef<'_>) {
        // Its include files have not been read either.
        if scope.unit.refusal.is_some() {
            self.hides_all.get_or_insert(obstacle(scope.header.span, "a file that may use it is beyond a limit"));
        }
        let unread = scope.faults.iter().find(|fault| fault.kind != FaultKind::MissingInclude);
        let Some(fault) = unread.filter(|_| Language::of_path(&scope.unit.file.path).is_some()) else { return };
        for name in scope.hidden.iter().flat_map(|word| [word, word.trim_start_matches("call")]) {
            self.unread.entry(name.into()).or_insert(fault.span);
        }
    }
}
