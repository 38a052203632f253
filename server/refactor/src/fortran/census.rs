//! Every definition, interface and call of some routines, in every configuration of the program.

use haloscope_fortran::syntax::ExprKind;
use haloscope_fortran::text::words;
use haloscope_fortran::unit::FaultKind;
use haloscope_fortran::{CallSite, Dispatch, ScopeRef};
use haloscope_grammars::Language;
use haloscope_ir::allowance::checkpoint;
use haloscope_ir::{GapKind, Name, RoutineId, Span};
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::survey::{Survey, scopes_in};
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
        let (configurations, files, mut census) = (&self.configurations, &self.files, self.routines());
        let mut names: Vec<_> =
            census.values().flat_map(|routine| &routine.variants).map(|scope| scope.name().clone()).collect();
        names.dedup();
        let mut targets = FxHashMap::<_, Vec<Vec<Name>>>::default();
        for scope in scopes_in(configurations, files) {
            checkpoint();
            let path = |id: &RoutineId| scope.program.scope(*id).path();
            note_declarations(&mut census, scope, &names);
            // Its include files have not been read either.
            if scope.unit.refusal.is_some() {
                let hidden = obstacle(scope.header.span, "a file that may use it is beyond a limit");
                census.values_mut().for_each(|routine| routine.escapes(hidden.clone()));
            }
            let Some(lowered) = scope.has_body().then(|| scope.program.lowered(scope.id())) else { continue };
            // A fault lists the names that it hides. Any other limit may hide any call.
            let limit = lowered.kernel.gaps.iter().find(|gap| gap.kind == GapKind::Limit);
            if let Some(gap) = limit.filter(|gap| scope.faults.iter().all(|fault| fault.message != gap.subject)) {
                let hidden = obstacle(gap.span, "a routine that may use it is beyond a limit");
                census.values_mut().for_each(|routine| routine.escapes(hidden.clone()));
            }
            for (id, span) in &lowered.escapes {
                census
                    .get_mut(&path(id))
                    .into_iter()
                    .for_each(|routine| routine.escapes(obstacle(*span, "it is passed as an argument, or pointed to")));
            }
            for site in &lowered.calls {
                let paths: Vec<_> = site.candidates.iter().map(path).collect();
                paths.iter().for_each(|path| {
                    census.get_mut(path).into_iter().for_each(|routine| routine.add(Call { caller: scope, site }))
                });
                targets.entry(site.name_span.text_only()).or_default().push(paths);
            }
        }
        for (span, variants) in
            targets.iter().filter(|(_, variants)| variants.iter().any(|paths| *paths != variants[0]))
        {
            let reason = "a call reaches it in only some configurations";
            variants.iter().flatten().for_each(|path| {
                census.get_mut(path).into_iter().for_each(|routine| routine.block(obstacle(*span, reason)))
            });
        }
        let uncovered = configurations.uncovered(&self.editable_files());
        for routine in census.values_mut() {
            routine.check_signatures();
            for arm in uncovered.iter().filter(|branch| !branch.is_dead).map(|branch| branch.arm) {
                let (own, file) = (routine.variants[0], configurations.base().search.sources().get(arm.file));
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
}

/// What `scope` says of the routines other than by calling them.
fn note_declarations<'p>(census: &mut Census<'p>, scope: ScopeRef<'p>, names: &[Name]) {
    let paths =
        |procedure: ScopeRef<'p>| procedure.bodies().into_iter().map(move |id| procedure.program.scope(id).path());
    if scope.is_interface && names.contains(scope.name()) {
        let bodies: Vec<_> = paths(scope).collect();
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
    let bound = scope
        .get()
        .bindings
        .values()
        .filter(|binding| !binding.is_generic)
        .flat_map(|binding| &binding.targets)
        .map(|name| (&name.name, name.span, "it is bound to a type"));
    let operators =
        scope.get().generics.iter().filter(|(name, _)| name.contains('(')).flat_map(|(_, specifics)| specifics);
    let models = scope.get().symbols.values().flat_map(|symbol| {
        let initial = symbol
            .value
            .iter()
            .filter_map(|value| if let ExprKind::Name(name) = &value.kind { Some((name, value.span)) } else { None });
        symbol.interface.iter().map(|name| (&name.name, name.span)).chain(initial)
    });
    let uses = bound
        .chain(operators.map(|name| (&name.name, name.span, "it defines an operator")))
        .chain(models.map(|(name, span)| (name, span, "it is the interface or the target of another procedure")));
    for (name, span, reason) in uses {
        for path in scope.lookup_specific(name).into_iter().flat_map(paths) {
            census.get_mut(&path).into_iter().for_each(|routine| routine.escapes(obstacle(span, reason)));
        }
    }
    let unread = scope
        .faults
        .iter()
        .find(|fault| fault.kind != FaultKind::MissingInclude)
        .filter(|_| Language::of_path(&scope.unit.file.path).is_some());
    let Some(fault) = unread else { return };
    for routine in census.values_mut() {
        let is_named =
            |name: &Name| scope.hidden.iter().any(|word| word.trim_start_matches("call") == name || word == name);
        if routine.variants.first().is_some_and(|own| is_named(own.name())) {
            routine.block(obstacle(fault.span, "source that could not be read names it"));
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
