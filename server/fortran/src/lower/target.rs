//! Which procedure a call reaches, and which dummy takes each argument.

use haloscope_ir::{Name, RoutineId};

use super::Dispatch;
use crate::syntax::{Argument, Attributes, Binding, Ident};
use crate::unit::Symbol;
use crate::{Entity, ScopeRef, Type};

#[derive(Clone)]
pub(crate) struct Target<'p> {
    pub interface: Option<ScopeRef<'p>>,
    /// More than one where definitions are equally near.
    pub bodies: Vec<RoutineId>,
    /// The dummy that takes the object of a bound procedure.
    pub object: Option<usize>,
    pub dispatch: Dispatch,
}

pub(crate) enum Mismatch {
    TooMany,
    UnknownKeyword(Name),
    Twice(Name),
    Missing(Name),
}

impl<'p> Target<'p> {
    pub fn unknown(dispatch: Dispatch) -> Target<'p> {
        Target { interface: None, bodies: Vec::new(), object: None, dispatch }
    }

    pub fn external(scope: ScopeRef<'p>, name: &Name) -> Target<'p> {
        Target { bodies: scope.program.externals(name, scope.unit.file.id), ..Target::unknown(Dispatch::Direct) }
    }

    pub fn of_procedure(procedure: ScopeRef<'p>) -> Target<'p> {
        Target {
            interface: Some(procedure.signature()),
            bodies: procedure.bodies(),
            ..Target::unknown(Dispatch::Direct)
        }
    }

    /// A name that is declared, but not by a body of its own.
    pub fn of_symbol(owner: ScopeRef<'p>, symbol: &Symbol) -> Target<'p> {
        let own = owner.procedures.get(&symbol.name.name).map(|&index| owner.at(index));
        let interface = own.or_else(|| owner.lookup_specific(&symbol.interface.as_ref()?.name));
        let is_variable = symbol.dummy.is_some() || symbol.has(Attributes::POINTER);
        Target {
            interface,
            ..if is_variable {
                Target::unknown(Dispatch::AtRunTime)
            } else {
                Target::external(owner, &symbol.name.name)
            }
        }
    }

    pub fn of_generic(specifics: &[(ScopeRef<'p>, &Ident)]) -> Vec<Target<'p>> {
        let target = |(scope, name): &(ScopeRef<'p>, &Ident)| match (
            scope.lookup_specific(&name.name),
            scope.lookup(&name.name),
        ) {
            (Some(procedure), _) => Target::of_procedure(procedure),
            (_, Entity::Symbol(owner, symbol)) => Target::of_symbol(owner, symbol),
            _ => Target::unknown(Dispatch::Generic),
        };
        let mut targets: Vec<_> =
            specifics.iter().map(|specific| Target { dispatch: Dispatch::Generic, ..target(specific) }).collect();
        targets.dedup_by(|a, b| a.interface.is_some() && a.interface == b.interface);
        targets
    }

    pub fn of_binding(object: &Type<'p>, name: &Name) -> Vec<Target<'p>> {
        let Some(definition) = object.definition else { return Vec::new() };
        let bindings = |name| definition.lineage().filter_map(move |own| Some((own, own.get().bindings.get(name)?)));
        let may_be_overridden = object.is_polymorphic && definition.program.is_extended(definition.name());
        let specific = |(owner, binding): (ScopeRef<'p>, &Binding)| {
            let procedure = binding.targets.first().and_then(|target| owner.lookup_specific(&target.name));
            let target = procedure.map_or(Target::unknown(Dispatch::Bound), Target::of_procedure);
            let position = |name: &Ident| target.interface?.symbols.get(&name.name)?.dummy;
            let object = binding.passes_object.then(|| binding.passed_as.as_ref().and_then(position).unwrap_or(0));
            match may_be_overridden || binding.is_deferred {
                true => Target { object, bodies: Vec::new(), dispatch: Dispatch::AtRunTime, ..target },
                false => Target { object, dispatch: Dispatch::Bound, ..target },
            }
        };
        match bindings(name).next() {
            Some((_, binding)) if binding.is_generic => bindings(name)
                .flat_map(|(_, generic)| &generic.targets)
                .filter_map(|target| bindings(&target.name).next())
                .map(specific)
                .collect(),
            found => found.map(specific).into_iter().collect(),
        }
    }

    /// The routine whose dummies are known, if there is just one.
    pub fn signature(&self, scope: ScopeRef<'p>) -> Option<ScopeRef<'p>> {
        self.interface.or_else(|| self.body().map(|body| scope.program.scope(body).signature()))
    }

    pub fn body(&self) -> Option<RoutineId> {
        if let [only] = self.bodies[..] { Some(only) } else { None }
    }

    /// The position of the dummy that takes each argument.
    pub fn bind(&self, signature: ScopeRef<'_>, arguments: &[Argument]) -> Result<Vec<usize>, Mismatch> {
        let dummies = &signature.header.dummies;
        let mut free = (0..dummies.len()).filter(|&position| Some(position) != self.object);
        let mut positions: Vec<usize> = Vec::new();
        for argument in arguments {
            let position = match &argument.keyword {
                Some(keyword) => dummies
                    .iter()
                    .position(|dummy| dummy.name == keyword.name)
                    .ok_or_else(|| Mismatch::UnknownKeyword(keyword.name.clone()))?,
                None => free.next().ok_or(Mismatch::TooMany)?,
            };
            if argument.keyword.is_some() && positions.contains(&position) {
                return Err(Mismatch::Twice(dummies[position].name.clone()));
            }
            positions.push(position);
        }
        let is_missing = |&position: &usize| {
            !positions.contains(&position) && !signature.symbols[&dummies[position].name].has(Attributes::OPTIONAL)
        };
        free.find(is_missing).map_or(Ok(()), |position| Err(Mismatch::Missing(dummies[position].name.clone())))?;
        Ok(positions)
    }

    /// Whether a generic call with these arguments may select this procedure.
    pub fn may_take(&self, arguments: &[Argument], types: &[Type<'_>], allows_elemental: bool) -> bool {
        let Some(signature) = self.interface else { return true };
        let fits = |(position, actual): (usize, &Type<'_>)| {
            let symbol = &signature.symbols[&signature.header.dummies[position].name];
            let (dummy, is_procedure) = (
                signature.type_of(symbol),
                symbol.has(Attributes::EXTERNAL) || signature.procedures.contains_key(&symbol.name.name),
            );
            let has_rank = dummy.rank.zip(actual.rank).is_none_or(|(own, other)| own == other)
                || allows_elemental && signature.header.is_elemental;
            is_procedure || has_rank && dummy.may_take(actual)
        };
        self.bind(signature, arguments).is_ok_and(|positions| positions.into_iter().zip(types).all(fits))
    }
}

impl ScopeRef<'_> {
    /// The definitions that this procedure, or this interface, stands for.
    pub fn bodies(self) -> Vec<RoutineId> {
        let is_variable = self
            .parent()
            .and_then(|parent| parent.get().symbols.get(self.name()))
            .is_some_and(|symbol| symbol.dummy.is_some() || symbol.has(Attributes::POINTER));
        match self.is_interface {
            false => vec![self.id()],
            true if self.is_abstract || is_variable => Vec::new(),
            true if self.header.is_separate => self.program.implementations(self.name(), self.unit.file.id),
            true => self.program.externals(self.name(), self.unit.file.id),
        }
    }
}
