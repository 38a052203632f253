//! Which of a routine's local arrays can become Cray pointees, by what the routine itself says.

use haloscope_fortran::syntax::{Attributes, Category, Expr, ExprKind, ScopeKind};
use haloscope_fortran::unit::Symbol;
use haloscope_fortran::{Entity, ScopeRef};
use haloscope_ir::{Diagnostic, Role, Span, declare_rule};

declare_rule! {
    /// Marks a Fortran automatic array that `haloscope stack` can move.
    ///
    /// Allocating one on every call is slow on a GPU, where it is possible at all. Whether it does move also depends on
    /// the driver, which must be able to work its size out.
    ///
    /// ```fortran
    /// subroutine reverse(n, x)
    ///   integer, intent(in) :: n
    ///   real, intent(inout) :: x(n)
    ///   real :: copy(n)
    ///   copy = x
    ///   x = copy(n:1:-1)
    /// end subroutine
    /// ```
    ///
    /// Use the code action, or `haloscope stack PATH --driver NAME`. Or do without the array:
    ///
    /// ```fortran
    /// subroutine reverse(n, x)
    ///   integer, intent(in) :: n
    ///   real, intent(inout) :: x(n)
    ///   x = x(n:1:-1)
    /// end subroutine
    /// ```
    AUTOMATIC_ARRAY = "automatic-array", Hint
}

const FORBIDDEN: [(Attributes, &str); 9] = [
    (Attributes::ALLOCATABLE, "it is allocatable"),
    (Attributes::POINTER, "it is a pointer"),
    (Attributes::CRAY_POINTEE, "it has a Cray pointer already"),
    (Attributes::SAVE, "it keeps its values between calls"),
    (Attributes::COMMON, "it is in a common block"),
    (Attributes::EQUIVALENCE, "it is in an `EQUIVALENCE`"),
    (Attributes::TARGET, "it is a `TARGET`, which a Cray pointee cannot be"),
    (Attributes::VOLATILE, "it is volatile or asynchronous"),
    (Attributes::PLACED, "its declaration says where it lives"),
];

pub fn automatic_arrays(routine: ScopeRef<'_>) -> Vec<Diagnostic> {
    let hint = |symbol: &Symbol| {
        let name = &symbol.name.name;
        AUTOMATIC_ARRAY
            .at(symbol.name.span, format!("`{name}` is allocated on every call, and could move to a stack"))
            .about(name.clone())
    };
    let candidates =
        local_arrays(routine).into_iter().filter(|&(scope, symbol)| why_array_stays(routine, scope, symbol).is_none());
    if why_routine_stays(routine).is_some() || !routine.faults.is_empty() {
        Vec::new()
    } else {
        candidates.map(|(_, symbol)| hint(symbol)).collect()
    }
}

/// Each with the routine or the `BLOCK` that declares it.
pub(super) fn local_arrays<'p>(scope: ScopeRef<'p>) -> Vec<(ScopeRef<'p>, &'p Symbol)> {
    let own = scope.get().symbols.values().filter(|symbol| {
        symbol.shape.is_some() && symbol.dummy.is_none() && !symbol.has(Attributes::PARAMETER | Attributes::COMMON)
    });
    own.map(|symbol| (scope, symbol))
        .chain(scope.children().filter(|child| child.kind() == ScopeKind::Block).flat_map(local_arrays))
        .collect()
}

/// Why a routine cannot take a stack, whoever calls it.
pub(super) fn why_routine_stays(routine: ScopeRef<'_>) -> Option<&'static str> {
    let has_stack = |symbol: &Symbol| {
        let definition =
            symbol.type_spec.as_ref().and_then(|spec| spec.name.as_ref()).map(|name| routine.lookup(&name.name));
        match definition.filter(|_| symbol.dummy.is_some()) {
            Some(Entity::Type(definition)) => {
                definition.name() == "stack"
                    && definition.parent().is_some_and(|module| module.name() == super::module::NAME)
            }
            Some(Entity::Foreign { module, name }) => name == "stack" && module.name == super::module::NAME,
            _ => false,
        }
    };
    Some(match routine.kind() {
        ScopeKind::Function => "it is a function",
        ScopeKind::Program => "it is the main program",
        _ if routine.header.is_elemental => "it is elemental",
        _ if routine.saves_all => "it saves all its variables, so threads would share its pointers",
        _ if routine.symbols.values().any(has_stack) => "it takes a stack already, whose size has been fixed",
        _ => return None,
    })
}

pub(super) fn why_array_stays(routine: ScopeRef<'_>, scope: ScopeRef<'_>, symbol: &Symbol) -> Option<&'static str> {
    let (name, own) = (&symbol.name.name, scope.type_of(symbol));
    if let Some((_, reason)) = FORBIDDEN.iter().find(|(attribute, _)| symbol.has(*attribute)) {
        return Some(reason);
    }
    let mut users = std::iter::once(routine).chain(routine.children().filter(|child| child.has_body()));
    let dimensions = || symbol.shape.iter().flatten();
    Some(match own.category {
        _ if routine.result() == Some(name) => "it is the function's result",
        _ if symbol.value.is_some() => "it keeps its values between calls",
        Some(Category::Character) if symbol.length.as_ref().is_some_and(|length| scope.integer(length).is_none()) => {
            "its length is not a constant"
        }
        _ if !dimensions().any(|dimension| varies(scope, dimension)) => {
            match dimensions().any(|dimension| scope.names_any(dimension, is_unseen)) {
                true => "its size has a name whose declaration was not found, and may be a constant",
                false => "its size is a constant",
            }
        }
        _ if scope != routine => "it is declared in a `BLOCK`",
        _ if symbol.is_conditional => "only some configurations declare it",
        None => "its type is not known",
        Some(Category::Derived)
            if own.is_polymorphic || !own.definition.is_some_and(|definition| is_plain(definition, 0)) =>
        {
            "its type is not known to be free of default values, allocatable components and finalizers"
        }
        _ if users.clone().any(|user| user.has_loose_directive) => "a directive in its routine could not be read",
        _ if users
            .clone()
            .flat_map(|user| &user.get().directives)
            .any(|directive| directive.mentions.contains(name)) =>
        {
            "a directive names it, which it cannot do with a Cray pointee"
        }
        _ if users.any(|user| is_in_strict_region(user, &scope.key(name))) => {
            "it is used in a task or under a `DEFAULT` clause, whose rules would apply to its pointer"
        }
        _ => return None,
    })
}

fn is_unseen(entity: &Entity<'_>) -> bool {
    matches!(entity, Entity::Foreign { .. } | Entity::Doubtful { .. } | Entity::Undeclared)
}

/// Whether `expr` holds something that is known to be a variable.
fn varies(scope: ScopeRef<'_>, expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Name(name) => match scope.lookup(name) {
            Entity::Symbol(_, symbol) => !symbol.has(Attributes::PARAMETER | Attributes::INTRINSIC),
            // An internal procedure sees the implicit variables of its host.
            entity => {
                matches!(entity, Entity::Undeclared)
                    && !scope.means_intrinsic(name)
                    && scope.parent().is_some_and(|host| host.has_body())
            }
        },
        _ => expr.children().into_iter().any(|child| varies(scope, child)),
    }
}

fn is_plain(definition: ScopeRef<'_>, depth: usize) -> bool {
    let is_plain_component = |symbol: &Symbol| {
        let own = definition.type_of(symbol);
        let is_nested = own.category == Some(Category::Derived) && !symbol.has(Attributes::POINTER);
        symbol.value.is_none()
            && !symbol.has(Attributes::ALLOCATABLE)
            && (!is_nested || own.definition.is_some_and(|inner| is_plain(inner, depth + 1)))
    };
    let is_known = depth < 32
        && definition.header.list.is_none()
        && definition.hidden.is_empty()
        && definition.faults.is_empty()
        && !definition.bindings.contains_key("");
    let base = definition.header.base.as_ref().map(|base| definition.lookup_type(&base.name));
    is_known
        && definition.symbols.values().all(is_plain_component)
        && base.is_none_or(|base| base.is_some_and(|base| is_plain(base, depth + 1)))
}

fn is_in_strict_region(user: ScopeRef<'_>, key: &str) -> bool {
    let mut strict = user.directives.iter().filter(|directive| {
        directive.default().is_some_and(|default| default != "shared")
            || matches!(&*directive.name, "task" | "taskloop" | "taskloopsimd")
    });
    strict.any(|directive| {
        let lowered = user.program.lowered(user.id());
        let mut mentions = lowered
            .mentions
            .iter()
            .filter(|(_, var)| lowered.kernel[*var].declared.key == key && lowered.kernel[*var].role != Role::Part);
        let is_inside = |span: Span| {
            user.unit
                .beside(span, directive.span)
                .is_none_or(|span| directive.span.start <= span.start && span.start <= directive.last.end)
        };
        mentions.any(|(span, _)| is_inside(*span))
    })
}
