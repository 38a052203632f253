//! Every definition, interface and call of some routines, in every configuration of the program.

use haloscope_fortran::syntax::ExprKind;
use haloscope_fortran::text::words;
use haloscope_fortran::unit::FaultKind;
use haloscope_fortran::{CallSite, Configurations, Dispatch, Program, ScopeRef, Texts};
use haloscope_grammars::Language;
use haloscope_ir::{FileId, Name, RoutineId};
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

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

/// The configurations and the files that a census must look at.
pub(super) struct Survey {
    pub configurations: Configurations,
    files: Vec<FileId>,
    home: (FileId, Name),
    /// The routines that it reaches are wanted too.
    with_callees: bool,
}

/// A survey takes long, and the fixes of one routine can share it.
#[derive(Default)]
pub struct LastSurvey(Option<(RoutineId, Result<Survey, Obstacle>)>);

impl LastSurvey {
    pub(super) fn of(&mut self, routine: ScopeRef<'_>) -> Result<&Survey, Obstacle> {
        self.0.take_if(|(surveyed, _)| *surveyed != routine.id());
        let (_, survey) = self.0.get_or_insert_with(|| (routine.id(), Survey::of(routine, false)));
        survey.as_ref().map_err(Obstacle::clone)
    }
}

impl Survey {
    pub fn of(routine: ScopeRef<'_>, with_callees: bool) -> Result<Survey, Obstacle> {
        let mut survey = Survey::of_one_configuration(routine, with_callees)?;
        while survey.configurations.cover(&survey.editable_files()) {
            survey.files = survey.relevant_files(texts(routine)?);
        }
        Ok(survey)
    }

    /// Only that of `routine`, which is quick, but too little for an edit.
    pub fn of_one_configuration(routine: ScopeRef<'_>, with_callees: bool) -> Result<Survey, Obstacle> {
        let (search, home) = (&routine.program.search, (routine.unit.file.id, routine.path()));
        let configurations = Configurations::new(search.clone(), routine.program.defines.clone());
        let mut survey = Survey { configurations, files: Vec::new(), home, with_callees };
        survey.files = survey.relevant_files(texts(routine)?);
        Ok(survey)
    }

    fn editable_files(&self) -> Vec<FileId> {
        let search = &self.configurations.base().search;
        self.files.iter().copied().filter(|&file| search.is_member(&search.sources().get(file).path)).collect()
    }

    fn relevant_files(&self, texts: &Texts) -> Vec<FileId> {
        let configurations = &self.configurations;
        let routines = self.routines();
        let scopes = || routines.values().flat_map(|routine| &routine.variants);
        let mut files: Vec<_> = scopes().map(|scope| scope.unit.file.id).collect();
        let mut names: Vec<_> = scopes().map(|scope| scope.name().clone()).collect();
        let mut searched = 0;
        while searched < names.len() {
            files.extend(texts.mentioning(&names[searched..]).iter().map(|file| file.id));
            files.sort_unstable();
            files.dedup();
            searched = names.len();
            let aliases: Vec<_> = scopes_in(configurations, &files).flat_map(|scope| aliases(scope, &names)).collect();
            names.extend(
                aliases
                    .into_iter()
                    .collect::<FxHashSet<_>>()
                    .into_iter()
                    .filter(|alias| !names[..searched].contains(alias))
                    .collect::<Vec<_>>(),
            );
        }
        // An include file is seen through the files that include it.
        let units = configurations.programs.iter().flat_map(|program| files.iter().map(|&file| program.unit(file)));
        let included: FxHashSet<_> = units
            .flat_map(|unit| &unit.provenance.includes)
            .filter_map(|include| Some(include.file.as_ref()?.id))
            .collect();
        files.retain(|file| !included.contains(file) || *file == self.home.0);
        files
    }

    fn routines(&self) -> Census<'_> {
        let configurations = &self.configurations;
        let (mut census, mut homes) = (Census::new(), vec![self.home.clone()]);
        let mut next = 0;
        while let Some((file, path)) = homes.get(next).cloned() {
            next += 1;
            let scopes = configurations.programs.iter().flat_map(|program| program.scopes(file));
            let name = path.split('@').next().unwrap_or_default();
            let variants: Vec<_> =
                scopes.filter(|scope| scope.has_body() && scope.name() == name && scope.path() == path).collect();
            for callee in variants.iter().filter(|_| self.with_callees).flat_map(|&scope| callees(scope)) {
                let home = (callee.unit.file.id, callee.path());
                if homes.iter().all(|(_, known)| *known != home.1) {
                    homes.push(home);
                }
            }
            census.insert(path, Routine { variants, ..Routine::default() });
        }
        census
    }

    pub fn census(&self) -> Census<'_> {
        let (configurations, files, mut census) = (&self.configurations, &self.files, self.routines());
        let mut names: Vec<_> =
            census.values().flat_map(|routine| &routine.variants).map(|scope| scope.name().clone()).collect();
        names.dedup();
        let mut targets = FxHashMap::<_, Vec<Vec<Name>>>::default();
        for scope in scopes_in(configurations, files) {
            let path = |id: &RoutineId| scope.program.scope(*id).path();
            note_declarations(&mut census, scope, &names);
            let Some(lowered) = scope.has_body().then(|| scope.program.lowered(scope.id())) else { continue };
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

fn texts(routine: ScopeRef<'_>) -> Result<&Texts, Obstacle> {
    routine.program.search.texts().map_err(|error| obstacle(routine.header.name.span, error))
}

fn scopes_in<'p>(configurations: &'p Configurations, files: &[FileId]) -> impl Iterator<Item = ScopeRef<'p>> {
    configurations.programs.iter().flat_map(|program: &'p Program| files.iter().flat_map(|&file| program.scopes(file)))
}

/// All that a routine may call, or hand to another to be called.
pub(super) fn callees(scope: ScopeRef<'_>) -> impl Iterator<Item = ScopeRef<'_>> {
    let lowered = scope.program.lowered(scope.id());
    let ids = lowered.calls.iter().flat_map(|site| &site.candidates).chain(lowered.escapes.iter().map(|(id, _)| id));
    ids.map(move |&id| scope.program.scope(id))
}

/// The other names that `scope` gives to any of `names`.
fn aliases(scope: ScopeRef<'_>, names: &[Name]) -> Vec<Name> {
    let renamed = scope
        .uses
        .iter()
        .flat_map(|statement| &statement.names)
        .filter(|(_, remote)| names.contains(remote))
        .map(|(local, _)| &local.name);
    let generics = scope.generics.iter().filter(|(name, specifics)| {
        !name.is_empty() && specifics.iter().any(|specific| names.contains(&specific.name))
    });
    renamed.chain(generics.map(|(name, _)| name)).cloned().collect()
}

/// What `scope` says of the routines other than by calling them.
fn note_declarations<'p>(census: &mut Census<'p>, scope: ScopeRef<'p>, names: &[Name]) {
    let paths =
        |procedure: ScopeRef<'p>| procedure.bodies().into_iter().map(move |id| procedure.program.scope(id).path());
    if scope.is_interface && names.contains(scope.name()) {
        let bodies: Vec<_> = paths(scope).collect();
        for path in &bodies {
            let Some(routine) = census.get_mut(path) else { continue };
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
    for routine in census.values_mut() {
        let is_named =
            |name: &Name| scope.hidden.iter().any(|word| word.trim_start_matches("call") == name || word == name);
        if let Some(fault) = unread.filter(|_| routine.variants.first().is_some_and(|own| is_named(own.name()))) {
            routine.block(obstacle(fault.span, "source that could not be read names it"));
        }
    }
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
        let closing = site.list.map_or(site.name_span, |list| haloscope_ir::Span { start: list.end - 1, ..list });
        let file = caller.program.search.sources().get(closing.file);
        let reason = match site.dispatch {
            Dispatch::Bound | Dispatch::AtRunTime => Some("it is bound to a type"),
            _ if site.candidates.len() > 1 => Some("a call may reach either it or another routine"),
            _ if site.is_wrong => Some("a call's arguments do not fit it"),
            _ if caller.unit.is_expanded(closing, |_| true)
                || site.list.is_some() && &file.text[closing.range()] != ")" =>
            {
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
            let closing =
                header.list.map_or(header.name.span, |list| haloscope_ir::Span { start: list.end - 1, ..list });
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
                None if scope.unit.is_expanded(closing, |_| true)
                    || header.list.is_some() && &file.text[closing.range()] != ")" =>
                {
                    format!("a macro or an include file writes the header of {what}")
                }
                None => continue,
            };
            self.block(obstacle(scope.faults.first().map_or(header.name.span, |fault| fault.span), reason));
        }
    }
}
