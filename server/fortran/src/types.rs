//! As much of a value's type as can be known.

use std::borrow::Cow;

use haloscope_ir::{DType, Name};

use crate::constant::Evaluator;
use crate::syntax::{Attributes, Category, Expr, TypeSpec};
use crate::unit::Symbol;
use crate::{Entity, ScopeRef, intrinsics};

#[derive(Clone, Copy, Default)]
pub struct Type<'p> {
    pub category: Option<Category>,
    pub kind: Option<i64>,
    pub definition: Option<ScopeRef<'p>>,
    pub is_polymorphic: bool,
    pub rank: Option<usize>,
}

impl<'p> Type<'p> {
    pub(crate) fn scalar(category: Category, kind: Option<i64>) -> Type<'p> {
        Type { category: Some(category), kind, rank: Some(0), ..Type::default() }
    }

    /// NumPy's name for the element type.
    pub fn name(&self) -> Option<&'static str> {
        match (self.category?, self.kind) {
            (Category::Real, Some(10 | 16)) => Some("float128"),
            (Category::Complex, Some(4)) => Some("complex64"),
            (Category::Complex, Some(8)) => Some("complex128"),
            (Category::Complex, Some(10 | 16)) => Some("complex256"),
            _ => self.dtype().map(DType::name),
        }
    }

    pub(crate) fn dtype(&self) -> Option<DType> {
        Some(match (self.category?, self.kind) {
            (Category::Logical, _) => DType::Bool,
            (Category::Integer, Some(1)) => DType::Int8,
            (Category::Integer, Some(2)) => DType::Int16,
            (Category::Integer, Some(4)) => DType::Int32,
            (Category::Integer, Some(8)) => DType::Int64,
            (Category::Real, Some(4)) => DType::Float32,
            (Category::Real, Some(8)) => DType::Float64,
            _ => return None,
        })
    }

    /// Whether assigning `value` to this may call a routine of the user's, which can read both sides.
    pub(crate) fn may_define_assignment(&self, value: &Type<'_>) -> bool {
        const ASSIGNMENT: &str = "assignment(=)";
        let is_numeric = |category| matches!(category, Category::Integer | Category::Real | Category::Complex);
        let is_foreign = self
            .category
            .zip(value.category)
            .is_some_and(|(own, other)| own != other && !(is_numeric(own) && is_numeric(other)));
        let defines = |own: ScopeRef<'_>| {
            own.bindings
                .keys()
                .chain(own.parent().iter().flat_map(|home| home.get().generics.keys()))
                .any(|name| name.replace(' ', "") == ASSIGNMENT)
        };
        is_foreign || self.definition.is_some_and(|definition| definition.lineage().any(defines))
    }

    /// Whether a dummy of this type may take `actual`, ranks aside.
    pub(crate) fn may_take(&self, actual: &Type<'_>) -> bool {
        fn agree<T: PartialEq>(left: Option<T>, right: Option<T>) -> bool {
            left.zip(right).is_none_or(|(left, right)| left == right)
        }
        let is_related = match (self.definition, actual.definition) {
            (Some(own), Some(other)) if self.is_polymorphic => other.lineage().any(|base| base.id() == own.id()),
            (own, other) => agree(own.map(ScopeRef::id), other.map(ScopeRef::id)),
        };
        self.is_polymorphic && self.definition.is_none()
            || agree(self.category, actual.category) && agree(self.kind, actual.kind) && is_related
    }
}

impl<'p> ScopeRef<'p> {
    /// Declared or implicit.
    pub fn type_spec_of<'s>(self, symbol: &'s Symbol) -> Option<Cow<'s, TypeSpec>> {
        symbol.type_spec.as_ref().map(Cow::Borrowed).or_else(|| self.implicit_type(&symbol.name).map(Cow::Owned))
    }

    pub fn type_of(self, symbol: &Symbol) -> Type<'p> {
        let own = self.type_spec_of(symbol).map_or_else(Type::default, |spec| self.resolve_type(&spec));
        // `(..)` takes any rank.
        let is_any_rank = symbol
            .shape
            .iter()
            .flatten()
            .any(|dimension| matches!(&dimension.kind, crate::syntax::ExprKind::Other(parts) if parts.is_empty()));
        Type { rank: (!is_any_rank).then(|| symbol.rank()), ..own }
    }

    pub(crate) fn resolve_type(self, spec: &TypeSpec) -> Type<'p> {
        let definition = spec.name.as_ref().and_then(|name| self.lookup_type(&name.name));
        let kind = (spec.category != Category::Derived).then(|| Evaluator::new().kind(self, spec)).flatten();
        Type { definition, is_polymorphic: spec.is_polymorphic, ..Type::scalar(spec.category, kind) }
    }

    /// Whether `expr` has a name, other than an intrinsic function's, that stands for such an entity.
    pub fn names_any(self, expr: &Expr, is_such: fn(&Entity<'_>) -> bool) -> bool {
        expr.name().is_some_and(|name| is_such(&self.lookup(name)) && !self.means_intrinsic(name))
            || expr.children().into_iter().any(|child| self.names_any(child, is_such))
    }

    /// Whether `name`, before an argument list, is the intrinsic function of that name.
    pub fn means_intrinsic(self, name: &Name) -> bool {
        intrinsics::function(name).is_some()
            && match self.lookup(name) {
                Entity::Symbol(owner, symbol) => {
                    let is_text = symbol.type_spec.as_ref().is_some_and(|spec| spec.category == Category::Character);
                    let is_own = symbol.shape.is_some()
                        || symbol.dummy.is_some()
                        || is_text
                        || symbol.has(Attributes::EXTERNAL | Attributes::PARAMETER);
                    symbol.has(Attributes::INTRINSIC) || !is_own && owner.result() != Some(name)
                }
                Entity::Foreign { module, .. } => intrinsics::is_module(&module.name),
                Entity::Doubtful { .. } | Entity::Undeclared => true,
                _ => false,
            }
    }
}
