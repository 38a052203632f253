//! From a scope's expressions to terms.

use std::rc::Rc;

use haloscope_fortran::intrinsics::{self, Function};
use haloscope_fortran::syntax::{Argument, Attributes, Category, Expr, ExprKind, Ident, ScopeKind, TypeSpec};
use haloscope_fortran::unit::Symbol;
use haloscope_fortran::{Configurations, Entity, ScopeRef};
use haloscope_ir::Name;
use rpds::RedBlackTreeMap;

use super::term::{Term, Variable};

/// Declarations can refer to each other in a circle.
const MAX_DEPTH: usize = 24;

/// What is known of an expression, or of the argument for a dummy.
#[derive(Clone, Default)]
pub(super) struct Value<'p> {
    /// A scalar, or an array whose indices start at 1.
    pub term: Option<Term>,
    pub extents: Vec<Option<Term>>,
    /// The variable or component that it names, as a whole, with its declaration.
    whole: Option<(Term, ScopeRef<'p>, &'p Symbol)>,
    definition: Option<ScopeRef<'p>>,
}

#[derive(Clone)]
pub(super) struct Translator<'p> {
    pub scope: ScopeRef<'p>,
    pub aliases: Vec<(Name, Value<'p>)>,
    /// The scalars whose values are known, by their keys.
    pub assigned: RedBlackTreeMap<Name, Term>,
    depth: usize,
}

impl Value<'_> {
    pub fn scalar(term: Option<Term>) -> Self {
        Value { term, ..Value::default() }
    }

    pub fn is_integer(&self) -> bool {
        self.whole.as_ref().is_some_and(|(_, owner, symbol)| owner.type_of(symbol).category == Some(Category::Integer))
    }
}

impl<'p> Translator<'p> {
    pub fn new(scope: ScopeRef<'p>) -> Translator<'p> {
        Translator { scope, aliases: Vec::new(), assigned: RedBlackTreeMap::new(), depth: 0 }
    }

    /// For what a declaration in `scope` says, which is evaluated on entry.
    fn declaring(&self, scope: ScopeRef<'p>) -> Option<Translator<'p>> {
        (self.depth < MAX_DEPTH).then(|| Translator { depth: self.depth + 1, ..Translator::new(scope) })
    }

    /// The same, but variables stand for themselves.
    pub fn without_values(&self) -> Translator<'p> {
        Translator { assigned: RedBlackTreeMap::new(), ..self.clone() }
    }

    pub fn scalar(&self, expr: &Expr) -> Option<Term> {
        let value = self.value(expr)?;
        value.term.filter(|term| value.extents.is_empty() && term.is_small())
    }

    pub fn value(&self, expr: &Expr) -> Option<Value<'p>> {
        // Another build may give the macro another value.
        if self.scope.unit.is_expanded(expr.span, |is_settled| !is_settled) {
            return None;
        }
        let term = match &expr.kind {
            ExprKind::Name(name) => return self.named(name),
            ExprKind::Parenthesized(inner) => return self.value(inner),
            ExprKind::Member(whole, member) => {
                let whole = self.value(whole).filter(|whole| whole.extents.is_empty())?;
                let (owner, symbol) = whole
                    .definition?
                    .component(&member.name)
                    .filter(|(owner, symbol)| is_everywhere(*owner, symbol) && !owner.is_private(&member.name))?;
                let term = Term::Member(
                    Rc::new(whole.term?),
                    member.name.clone(),
                    symbol.has(Attributes::POINTER | Attributes::ALLOCATABLE),
                );
                let known = term.plain_path().and_then(|path| self.assigned.get(&*path)).cloned();
                return Some(self.declared(known.unwrap_or(term), owner, symbol));
            }
            ExprKind::Apply(callee, arguments) => {
                match callee.name().filter(|name| self.alias(name).is_none() && self.scope.means_intrinsic(name)) {
                    Some(name) => self.intrinsic(name, arguments)?,
                    None => return self.subscripted(self.value(callee)?, arguments),
                }
            }
            ExprKind::Number { digits, kind: None } => digits.parse().map_or(Term::literal(digits), Term::Integer),
            ExprKind::Number { digits, kind: Some(kind) } => {
                let kind = self
                    .scalar(kind)
                    .filter(|kind| matches!(kind, Term::Integer(_) | Term::Variable(_)))
                    .or_else(|| self.scope.integer(kind).map(Term::Integer))?;
                Term::Literal(digits.clone(), Some(Rc::new(kind)))
            }
            ExprKind::Logical(value) => Term::literal(if *value { ".true." } else { ".false." }),
            ExprKind::Unary(operator, inner) if operator == "+" => self.scalar(inner)?,
            ExprKind::Unary(operator, inner) if operator == "-" => match self.scalar(inner)? {
                Term::Integer(number) => Term::Integer(number.checked_neg()?),
                inner => Term::Negated(Rc::new(inner)),
            },
            ExprKind::Binary(operator, left, right) if !operator.starts_with('.') && operator != "//" => {
                Term::binary(operator, self.scalar(left)?, self.scalar(right)?)
            }
            _ => return None,
        };
        Some(Value::scalar(Some(term)))
    }

    fn alias(&self, name: &Name) -> Option<&Value<'p>> {
        self.aliases.iter().rfind(|(own, _)| own == name).map(|(_, value)| value)
    }

    /// The key of the variable or the constant that a name stands for.
    pub fn key_of(&self, name: &Name) -> Option<Name> {
        let value = self.named(name)?;
        if let Term::Variable(variable) = value.whole.map(|(term, ..)| term).or(value.term)? {
            Some(variable.key.clone())
        } else {
            None
        }
    }

    /// The same for a scalar integer that only its routine can write.
    pub fn integer_key(&self, name: &Name) -> Option<Name> {
        match self.alias(name).map_or_else(|| Some(self.scope.lookup(name)), |_| None)? {
            Entity::Symbol(owner, symbol) => {
                let is_local = !owner.is_module()
                    && symbol.shape.is_none()
                    && !symbol.has(Attributes::COMMON | Attributes::TARGET | Attributes::POINTER);
                (is_local && owner.type_of(symbol).category == Some(Category::Integer))
                    .then(|| owner.key(&symbol.name.name))
            }
            Entity::Undeclared => self.implicit(name).map(|variable| variable.key),
            _ => None,
        }
    }

    /// The same for an integer component of a variable that only its routine can write.
    pub fn member_key(&self, expr: &Expr) -> Option<Name> {
        let value = self.without_values().value(expr).filter(|value| value.is_integer() && value.extents.is_empty())?;
        let term = value.term.filter(|term| {
            !term.can_fail() && !term.any(&|part| matches!(part, Term::Variable(variable) if variable.is_global))
        })?;
        term.plain_path().map(Name::from)
    }

    fn implicit(&self, name: &Name) -> Option<Variable> {
        let host = self.scope.ancestors().filter(|scope| scope.has_body()).last()?;
        let spec = self.scope.implicit_type(&Ident { name: name.clone(), span: host.header.span })?;
        (spec.category == Category::Integer).then(|| Variable {
            key: host.key(name),
            name: name.clone(),
            module: None,
            is_global: false,
            may_be_absent: false,
        })
    }

    pub fn named(&self, name: &Name) -> Option<Value<'p>> {
        if let Some(value) = self.alias(name) {
            return Some(value.clone());
        }
        let known = |variable: Variable| {
            self.assigned.get(&variable.key).cloned().unwrap_or_else(|| Term::Variable(Rc::new(variable)))
        };
        match self.scope.lookup(name) {
            Entity::Symbol(owner, symbol) => {
                let (own, is_constant) = (&symbol.name.name, symbol.has(Attributes::PARAMETER));
                // It is a declaration, so it comes before the first parallel construct.
                let is_per_thread = owner
                    .directives
                    .iter()
                    .take_while(|directive| !directive.is_compute() && !directive.spreads_iterations())
                    .any(|directive| directive.name == "threadprivate" && directive.arguments.contains(own));
                let module = exporter(owner, own).filter(|_| is_everywhere(owner, symbol));
                if is_constant && module.is_none() {
                    let value = symbol.value.as_ref().filter(|_| {
                        !symbol.is_conditional
                            && symbol.shape.is_none()
                            && owner.type_of(symbol).category == Some(Category::Integer)
                    })?;
                    return Some(Value::scalar(self.declaring(owner)?.scalar(value)));
                } else if is_per_thread
                    || symbol.has(Attributes::TARGET)
                        && owner.is_module()
                        && symbol.shape.is_none()
                        && owner.type_of(symbol).definition.is_none()
                    || symbol.has(Attributes::EQUIVALENCE | Attributes::VOLATILE | Attributes::EXTERNAL)
                {
                    return None;
                }
                let is_common = symbol.has(Attributes::COMMON);
                // A block in an include file is the same variable wherever that file is included.
                let key = if is_common {
                    format!("/:{own}@{}:{}", symbol.name.span.file.0, symbol.name.span.start).into()
                } else {
                    owner.key(own)
                };
                let may_be_absent = symbol.has(Attributes::OPTIONAL | Attributes::POINTER | Attributes::ALLOCATABLE);
                let variable = Variable {
                    key,
                    name: own.clone(),
                    module,
                    is_global: !is_constant && (owner.is_module() || is_common),
                    may_be_absent,
                };
                Some(self.declared(known(variable), owner, symbol))
            }
            Entity::Foreign { module, name } => {
                // A module that only some configurations use need not exist in the others.
                let is_optional =
                    self.scope.unit.provenance.branches.iter().any(|branch| branch.arm.touches(module.span));
                let (key, is_global) = (format!("{}:{name}", module.name).into(), !intrinsics::is_module(&module.name));
                Some(Value::scalar(Some(known(Variable {
                    key,
                    name,
                    module: (!is_optional).then(|| module.name.clone()),
                    is_global,
                    may_be_absent: false,
                }))))
            }
            Entity::Undeclared => Some(Value::scalar(self.implicit(name).map(known))),
            _ => None,
        }
    }

    fn declared(&self, term: Term, owner: ScopeRef<'p>, symbol: &'p Symbol) -> Value<'p> {
        let is_deferred = symbol.has(Attributes::POINTER | Attributes::ALLOCATABLE);
        let extent = |(position, dimension): (usize, &Expr)| match dimension.as_bounds() {
            _ if is_deferred || symbol.is_assumed_shape() || owner.kind() == ScopeKind::Type || owner.is_module() => {
                Some(Term::Bound("size", Rc::new(term.clone()), position))
            }
            _ => Some(Term::call("max", [Term::Integer(0), self.declaring(owner)?.extent(dimension)?])),
        };
        let dimensions = symbol.shape.iter().flatten();
        let starts_at_one = !is_deferred && dimensions.clone().all(|dimension| dimension.as_bounds()[0].is_none());
        let extents = dimensions.enumerate().map(extent).collect();
        Value {
            term: (symbol.shape.is_none() || starts_at_one).then(|| term.clone()),
            extents,
            whole: Some((term, owner, symbol)),
            definition: owner.type_of(symbol).definition,
        }
    }

    /// Of a dimension in a declaration. It is negative where the dimension is empty.
    pub fn extent(&self, dimension: &Expr) -> Option<Term> {
        let [lower, upper] = dimension.as_bounds();
        Some(Term::count([
            lower.map_or(Some(Term::Integer(1)), |lower| self.scalar(lower))?,
            self.scalar(upper?)?,
            Term::Integer(1),
        ]))
    }

    fn bound(&self, array: &Value<'p>, position: usize, function: &'static str) -> Option<Term> {
        let lower = match &array.whole {
            Some((term, _, symbol)) if symbol.has(Attributes::POINTER | Attributes::ALLOCATABLE) => {
                return Some(Term::Bound(function, Rc::new(term.clone()), position));
            }
            Some((_, owner, symbol)) => symbol.shape.as_ref()?.get(position)?.as_bounds()[0]
                .map_or(Some(Term::Integer(1)), |lower| self.declaring(*owner)?.scalar(lower))?,
            None => Term::Integer(1),
        };
        let upper = || {
            Some(Term::binary(
                "+",
                array.extents.get(position)?.clone()?,
                Term::binary("-", lower.clone(), Term::Integer(1)),
            ))
        };
        if function == "lbound" { Some(lower.clone()) } else { upper() }
    }

    fn subscripted(&self, array: Value<'p>, arguments: &[Argument]) -> Option<Value<'p>> {
        if arguments.len() != array.extents.len() || arguments.is_empty() {
            return None;
        }
        let (mut extents, mut subscripts) = (Vec::new(), Vec::new());
        for (position, Argument { value, .. }) in arguments.iter().enumerate() {
            match &value.kind {
                ExprKind::Section(parts) if parts.iter().all(Option::is_none) => {
                    extents.push(array.extents[position].clone())
                }
                ExprKind::Section(parts) => {
                    let part =
                        |index: usize, or: Option<Term>| parts[index].as_ref().map_or(or, |part| self.scalar(part));
                    let count = || {
                        Some(Term::count([
                            part(0, self.bound(&array, position, "lbound"))?,
                            part(1, self.bound(&array, position, "ubound"))?,
                            part(2, Some(Term::Integer(1)))?,
                        ]))
                    };
                    extents.push(count().map(|count| Term::call("max", [Term::Integer(0), count])));
                }
                _ if self.is_vector(value) => extents.push(None),
                _ => subscripts.push(self.scalar(value)),
            }
        }
        let whole = array.whole.map(|(term, ..)| term).or(array.term).filter(|_| extents.is_empty());
        let term = whole
            .zip(subscripts.into_iter().collect())
            .map(|(whole, subscripts)| Term::Element(Rc::new(whole), subscripts));
        Some(Value { term, extents, whole: None, definition: array.definition })
    }

    fn is_vector(&self, subscript: &Expr) -> bool {
        matches!(subscript.kind, ExprKind::Array(..))
            || self.value(subscript).is_some_and(|value| !value.extents.is_empty())
    }

    /// Assigning anything else to an integer would convert it.
    pub fn is_integer(&self, expr: &Expr) -> bool {
        match &expr.kind {
            ExprKind::Number { digits, .. } => digits.parse::<i64>().is_ok(),
            ExprKind::Name(name)
                if self.integer_key(name).is_some()
                    || self.alias(name).is_none() && self.scope.integer(expr).is_some() =>
            {
                true
            }
            ExprKind::Name(_) | ExprKind::Member(..) => self.value(expr).is_some_and(|value| value.is_integer()),
            ExprKind::Apply(callee, arguments) => {
                match callee.name().filter(|name| self.scope.means_intrinsic(name)).map(Name::as_str) {
                    Some("size" | "lbound" | "ubound" | "int" | "nint" | "ceiling" | "floor") => true,
                    Some("min" | "max" | "mod" | "modulo" | "abs" | "merge") => {
                        arguments.first().is_some_and(|first| self.is_integer(&first.value))
                    }
                    Some(_) => false,
                    None => self.is_integer(callee),
                }
            }
            _ => expr.children().into_iter().all(|child| self.is_integer(child)),
        }
    }

    fn intrinsic(&self, name: &Name, arguments: &[Argument]) -> Option<Term> {
        let dimension =
            arguments.get(1).filter(|second| second.keyword.as_ref().is_none_or(|keyword| keyword.name == "dim"));
        let position = || usize::try_from(self.scope.integer(&dimension?.value)?).ok()?.checked_sub(1);
        let subject = || arguments.first().filter(|first| first.keyword.is_none()).map(|first| &first.value);
        match name.as_str() {
            "size" if dimension.is_none() => self
                .value(subject()?)?
                .extents
                .into_iter()
                .reduce(|product, extent| Some(Term::binary("*", product?, extent?)))?,
            "size" => self.value(subject()?)?.extents.get(position()?)?.clone(),
            "lbound" => self.bound(&self.value(subject()?)?, position()?, "lbound"),
            "ubound" => self.bound(&self.value(subject()?)?, position()?, "ubound"),
            "kind" => match subject()?.root().and_then(Expr::name).map(|name| self.scope.lookup(name)) {
                Some(Entity::Symbol(owner, symbol)) if !symbol.is_conditional && subject()?.name().is_some() => {
                    Some(Term::call("kind", [self.declaring(owner)?.sample(&*owner.type_spec_of(symbol)?)?]))
                }
                _ => Some(Term::call(
                    "kind",
                    [self.scalar(subject()?).filter(|term| matches!(term, Term::Integer(_) | Term::Literal(..)))?],
                )),
            },
            _ if name.starts_with("selected_")
                || intrinsics::function(name) == Some(Function::Elemental)
                    && super::module::INTRINSICS.contains(&name.as_str()) =>
            {
                let argument = |Argument { keyword, value }: &Argument| {
                    Some((keyword.as_ref().map(|keyword| keyword.name.clone()), self.scalar(value)?))
                };
                Some(Term::Call(name.clone(), arguments.iter().map(argument).collect::<Option<_>>()?))
            }
            _ => None,
        }
    }

    /// A value of the type, whose storage size is that of an element.
    pub fn sample(&self, spec: &TypeSpec) -> Option<Term> {
        if self.scope.unit.is_expanded(spec.span, |is_settled| !is_settled) {
            return None;
        }
        let (function, value, single, double) = match spec.category {
            Category::Integer => ("int", "0", "0", "0"),
            Category::Real => ("real", "0", "0.0", "0d0"),
            Category::Complex => ("cmplx", "0", "(0.0, 0.0)", "(0d0, 0d0)"),
            Category::Logical => ("logical", ".true.", ".true.", ".true."),
            Category::Character => return spec.kind.is_none().then(|| Term::literal("' '")),
            Category::Derived => {
                let definition = self.scope.lookup_type(&spec.name.as_ref()?.name)?;
                let (owner, name) = (definition.parent()?, definition.name().clone());
                let module = exporter(owner, &name).filter(|_| definition.branch == owner.branch);
                return Some(Term::Mold(Rc::new(Variable {
                    key: owner.key(&name),
                    name,
                    module,
                    is_global: false,
                    may_be_absent: false,
                })));
            }
        };
        Some(match &spec.kind {
            Some(kind) => Term::Call(
                function.into(),
                vec![(None, Term::literal(value)), (Some("kind".into()), self.scalar(kind)?)],
            ),
            None => Term::literal(if spec.is_double { double } else { single }),
        })
    }
}

fn exporter(owner: ScopeRef<'_>, name: &Name) -> Option<Name> {
    (owner.kind() == ScopeKind::Module && owner.branch.is_none() && !owner.is_private(name))
        .then(|| owner.name().clone())
}

/// Whether every configuration of its file declares it.
fn is_everywhere(owner: ScopeRef<'_>, symbol: &Symbol) -> bool {
    !symbol.is_conditional || {
        let (file, path) = (owner.unit.file.id, owner.path());
        let mut configurations = Configurations::new(owner.program.search.clone(), owner.program.defines.clone());
        configurations.cover(&[file]);
        configurations.programs.iter().all(|program| {
            program
                .scopes_named(file, owner.name())
                .any(|scope| scope.path() == path && scope.symbols.contains_key(&symbol.name.name))
        })
    }
}
