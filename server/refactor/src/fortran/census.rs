//! Every definition, interface and call of some routines, in every configuration of the program.

use haloscope_fortran::text::words;
use haloscope_fortran::unit::FaultKind;
use haloscope_fortran::{CallSite, Dispatch, ScopeRef};
use haloscope_grammars::Language;
use haloscope_ir::allowance::checkpoint;
use haloscope_ir::{Name, Span};
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::remarks::Remark;
use super::survey::Survey;
use super::{Obstacle, obstacle};

/// By the routines' paths. The one that was asked for is the first.
pub(super) type Census<'p> = IndexMap<Name, Routine<'p>>;

#[derive(Default)]
pub(super) struct Routine<'p> {
    /// Its definition in each configuration.
    pub variants: Vec<ScopeRef<'p>>,
    pub interfaces: Vec<ScopeRef<'p>>,
    pub calls: Vec<Call<'p>>,
    /// Why its arguments cannot change.
    pub obstacle: Option<Obstacle>,
    /// It is passed on, bound to a type or the like, so it must match an interface that is not its own.
    pub is_indirect: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Call<'p> {
    pub caller: ScopeRef<'p>,
    pub site: &'p CallSite,
}

impl Survey {
    pub fn census(&self) -> Census<'_> {
        let mut census = self.routines();
        self.add_remarks(&mut census);
        for routine in census.values_mut() {
            let mut seen = FxHashSet::default();
            let mut calls = routine.calls.iter().filter(|call| seen.insert(call.site.name_span.text_only()));
            if let Some(call) = calls.find(|call| self.varies(call)) {
                routine.block(obstacle(call.site.name_span, "a call reaches it in only some configurations"));
            }
            routine.check_signatures();
            for &arm in &self.uncovered {
                let own = routine.variants[0];
                let file = own.program.search.sources().get(arm.file);
                let is_inside = own.program.lowered(own.id()).kernel.span.touches(arm);
                if is_inside || words(&file.text[arm.range()]).any(|(_, word)| word.eq_ignore_ascii_case(own.name())) {
                    routine.block(obstacle(
                        arm,
                        "no configuration was found that takes a preprocessor branch which concerns it",
                    ));
                }
            }
        }
        census
    }

    fn add_remarks<'p>(&'p self, census: &mut Census<'p>) {
        let by_path: FxHashMap<_, _> = census.keys().cloned().zip(0..).collect();
        let mut by_name = FxHashMap::<_, Vec<usize>>::default();
        for (position, routine) in census.values().enumerate() {
            by_name.entry(routine.name().clone()).or_default().push(position);
        }
        let mut is_all_hidden = false;
        for program in &self.configurations.programs {
            let all = self.record.of(program);
            for remarks in self.files.iter().map(|file| &all[file]) {
                checkpoint();
                if let Some(hidden) = remarks.hides_all.as_ref().filter(|_| !is_all_hidden) {
                    census.values_mut().for_each(|routine| routine.escapes(hidden.clone()));
                    is_all_hidden = true;
                }
                for (_, interfaces) in joined(&by_name, &remarks.interfaces) {
                    interfaces.iter().for_each(|&id| add_interface(census, program.scope(id)));
                }
                for (named, &span) in joined(&by_name, &remarks.unread) {
                    named
                        .iter()
                        .for_each(|&at| census[at].block(obstacle(span, "source that could not be read names it")));
                }
                for (&at, own) in joined(&by_path, &remarks.by_path) {
                    own.iter().for_each(|remark| match *remark {
                        Remark::Escape(ref obstacle) => census[at].escapes(obstacle.clone()),
                        Remark::Call(id, call) => {
                            census[at].add(Call { caller: program.scope(id), site: &program.lowered(id).calls[call] })
                        }
                    });
                }
            }
        }
    }

    /// Whether the text of a call reaches other routines in another configuration, or where it is included again.
    fn varies(&self, call: &Call<'_>) -> bool {
        let span = call.site.name_span.text_only();
        let may_be_included = span.file != call.caller.unit.file.id || span.file == self.home.0;
        let readers = if may_be_included { &self.files[..] } else { std::slice::from_ref(&span.file) };
        let records = self.configurations.programs.iter().map(|program| self.record.of(program));
        let mut targets =
            records.flat_map(|all| readers.iter().filter_map(|file| all[file].targets.get(&span))).flatten();
        targets.next().is_some_and(|first| targets.any(|other| other != first))
    }
}

/// The values of the names that both have. It goes through the shorter, as either may have thousands.
fn joined<'m, A, B>(left: &'m FxHashMap<Name, A>, right: &'m FxHashMap<Name, B>) -> Vec<(&'m A, &'m B)> {
    if left.len() <= right.len() {
        left.iter().filter_map(|(name, own)| Some((own, right.get(name)?))).collect()
    } else {
        right.iter().filter_map(|(name, own)| Some((left.get(name)?, own))).collect()
    }
}

fn add_interface<'p>(census: &mut Census<'p>, scope: ScopeRef<'p>) {
    let bodies: Vec<_> = scope.bodies().into_iter().map(|id| scope.program.scope(id).path()).collect();
    for path in &bodies {
        let Some(routine) = census.get_mut(path) else { continue };
        // An outdated header is of no use to anyone as it is. A source that includes it is visited by itself.
        let is_outdated = |own: &ScopeRef<'_>| own.header.dummies.len() != scope.header.dummies.len();
        if Language::of_path(&scope.unit.file.path).is_none()
            && scope.faults.is_empty()
            && routine.variants.iter().all(is_outdated)
        {
            continue;
        }
        routine.interfaces.push(scope);
        if bodies.len() > 1 {
            routine.block(obstacle(scope.header.name.span, "an interface may be that of a namesake"));
        }
    }
}

/// Whether the end of a list of arguments, or of the name that lacks one, is plain text.
fn can_be_extended(scope: ScopeRef<'_>, name: Span, list: Option<Span>) -> bool {
    let end = list.map_or(name, |list| Span { start: list.end - 1, ..list });
    let file = scope.program.search.sources().get(end.file);
    !scope.unit.is_expanded(end, |_| true) && (list.is_none() || &file.text[end.range()] == ")")
}

impl<'p> Routine<'p> {
    pub fn name(&self) -> &'p Name {
        self.variants[0].get().name()
    }

    fn block(&mut self, obstacle: Obstacle) {
        self.obstacle.get_or_insert(obstacle);
    }

    fn escapes(&mut self, obstacle: Obstacle) {
        self.is_indirect = true;
        self.block(obstacle);
    }

    fn add(&mut self, call @ Call { caller, site }: Call<'p>) {
        let file = caller.program.search.sources().get(site.list.unwrap_or(site.name_span).file);
        let reason = match site.dispatch {
            Dispatch::Bound | Dispatch::AtRunTime => Some("it is bound to a type"),
            _ if site.candidates.len() > 1 => Some("a call may reach either it or another routine"),
            _ if site.is_wrong => Some("a call's arguments do not fit it"),
            _ if !can_be_extended(caller, site.name_span, site.list) => {
                Some("a macro or an include file writes a call of it")
            }
            _ => None,
        };
        reason.into_iter().for_each(|reason| self.block(obstacle(site.name_span, reason)));
        // A caller outside the program cannot be edited.
        if !caller.program.search.is_member(&file.path) {
            self.block(obstacle(site.name_span, "it is called from a file outside the program"));
        }
        self.calls.push(call);
    }

    fn check_signatures(&mut self) {
        for scope in self.variants.iter().chain(&self.interfaces).copied().collect::<Vec<_>>() {
            let (header, search) = (&scope.header, &scope.program.search);

            let (file, what) =
                (search.sources().get(header.span.file), if scope.is_interface { "an interface of it" } else { "it" });
            let own =
                self.variants.iter().find(|own| std::ptr::eq(own.program, scope.program)).unwrap_or(&self.variants[0]);
            let reason = match scope.faults.first() {
                Some(fault) if fault.kind == FaultKind::MissingInclude => {
                    format!("its include file `{}` was not found", fault.message)
                }
                Some(fault) => format!("{what} could not be read: {}", fault.message),
                None if !search.is_member(&file.path) => format!("{what} is in a file outside the program"),
                None if header.is_foreign => "code in another language may call it".to_owned(),
                None if !scope.entries.is_empty() => "it has an `ENTRY`".to_owned(),
                None if scope.signature() != scope => "its arguments are declared in its module".to_owned(),
                None if header.dummies.iter().any(|dummy| dummy.name == "*") => "it has an alternate return".to_owned(),
                None if header.dummies.len() != own.header.dummies.len() => {
                    "an interface of it has other arguments".to_owned()
                }
                None if !can_be_extended(scope, header.name.span, header.list) => {
                    format!("a macro or an include file writes the header of {what}")
                }
                None => continue,
            };
            self.block(obstacle(scope.faults.first().map_or(header.name.span, |fault| fault.span), reason));
        }
    }
}
