//! Names, with their subscripts and components, and the aliases that stand for them.

use haloscope_ir::rules::{INVALID_CONSTRUCT, UNDEFINED_NAME};
use haloscope_ir::{self as ir, Access, BinaryOp, Declaration, GapKind, Name, Role, Span, VarId, counted};

use super::{Lowering, binary, integer, node, unknown};
use crate::syntax::{Argument, Attributes, Category, Expr, ExprKind, Ident};
use crate::{Entity, Type, intrinsics};

#[derive(Clone)]
pub(super) struct Value<'p> {
    pub expr: ir::Expr,
    pub own: Type<'p>,
    /// The indices that a list of subscripts would fill.
    pub open: Vec<usize>,
    /// It names a section, whose elements are counted from 1.
    pub is_rebased: bool,
}

impl<'p> Value<'p> {
    pub fn of(expr: ir::Expr, own: Type<'p>) -> Value<'p> {
        Value { expr, own, open: Vec::new(), is_rebased: false }
    }

    pub fn access(&self) -> Option<&Access> {
        if let ir::ExprKind::Read(access) = &self.expr.kind { Some(access) } else { None }
    }

    fn access_mut(&mut self) -> Option<&mut Access> {
        if let ir::ExprKind::Read(access) = &mut self.expr.kind { Some(access) } else { None }
    }

    pub fn at(mut self, span: Span) -> Value<'p> {
        self.expr.span = span;
        self.access_mut().into_iter().for_each(|access| access.span = span);
        self
    }
}

pub(super) fn read(var: VarId, span: Span) -> ir::Expr {
    node(ir::ExprKind::Read(Box::new(Access::centre(var, span))), span)
}

fn whole_dimension(span: Span) -> ir::Expr {
    node(ir::ExprKind::Section(Box::default()), span)
}

fn is_section(index: &ir::Expr) -> bool {
    matches!(index.kind, ir::ExprKind::Section(_))
}

impl<'p> Lowering<'p> {
    pub(super) fn alias(&self, name: &Name) -> Option<&Value<'p>> {
        self.aliases.get(name)
    }

    /// A name alone. A pointer stands for itself.
    pub(super) fn name(&mut self, name: &Name, span: Span) -> Value<'p> {
        if let Some(value) = self.alias(name) {
            return value.clone().at(span);
        }
        let key = (self.scope.index, name.clone());
        let value = match self.values.get(&key) {
            Some(known) => known.clone(),
            None => {
                let value = self.resolve(&Ident { name: name.clone(), span });
                self.values.insert(key, value.clone());
                value
            }
        };
        value.access().map(|access| access.var).into_iter().for_each(|var| self.mention(var, span));
        value.at(span)
    }

    fn variable(&self, var: VarId, own: Type<'p>, span: Span) -> Value<'p> {
        Value { open: (0..own.rank.unwrap_or(0)).collect(), ..Value::of(read(var, span), own) }
    }

    fn resolve(&mut self, ident: &Ident) -> Value<'p> {
        let (name, span) = (&ident.name, ident.span);
        let entity = self.lookup(name);
        self.result.has_unknown_names |=
            matches!(entity, Entity::Doubtful { .. } | Entity::Undeclared) && !name.starts_with("__");
        let (key, role) = match entity {
            Entity::Symbol(owner, symbol) if symbol.has(Attributes::PARAMETER) => {
                let constant = self.scope.constant(&Expr { kind: ExprKind::Name(name.clone()), span });
                let literal = constant.map(|constant| node(ir::ExprKind::Literal(constant), span));
                return Value::of(
                    literal.unwrap_or_else(|| unknown(&owner.key(&symbol.name.name), Vec::new(), span)),
                    owner.type_of(symbol),
                );
            }
            Entity::Symbol(owner, symbol) => {
                if symbol.has(Attributes::EXTERNAL) && symbol.dummy.is_none() {
                    self.escape(name, span);
                }
                let var = self.symbol_var(owner, symbol);
                return self.variable(
                    var,
                    if symbol.has(Attributes::EXTERNAL) { Type::default() } else { owner.type_of(symbol) },
                    span,
                );
            }
            Entity::Procedure(_) | Entity::Generic(_) => {
                self.escape(name, span);
                return Value::of(unknown(name, Vec::new(), span), Type::default());
            }
            Entity::Type(_) | Entity::Namelist(..) => {
                return Value::of(unknown(name, Vec::new(), span), Type::default());
            }
            Entity::Foreign { module, name } => {
                if let Some(constant) = intrinsics::constant(&name).filter(|_| intrinsics::is_module(&module.name)) {
                    return Value::of(integer(constant, span), Type::scalar(Category::Integer, Some(4)));
                }
                self.missing_module(module, span);
                (format!("{}:{name}", module.name).into(), None)
            }
            // The preprocessor's own, such as `__LINE__`.
            _ if name.starts_with("__") => return Value::of(unknown("", Vec::new(), span), Type::default()),
            Entity::Doubtful { module } => {
                module.into_iter().for_each(|module| self.missing_module(module, span));
                (self.outermost_routine().key(name), None)
            }
            Entity::Undeclared => {
                (self.outermost_routine().key(name), self.scope.implicit_type(ident).or_else(|| self.undefined(ident)))
            }
        };
        let own = role.as_ref().map_or_else(Type::default, |spec| self.scope.resolve_type(spec));
        let var = self.by_key.get(&key).copied().unwrap_or_else(|| {
            // An internal procedure shares its implicit variables with its host, if that has them too.
            let is_internal = self.outermost_routine() != self.routine;
            let is_local = role.is_some() && !is_internal;
            let declared = Declaration {
                key,
                is_captured: is_internal,
                is_aliased: role.is_none(),
                is_saved: self.routine.saves_all,
                ..Declaration::default()
            };
            self.add_var(name.clone(), if is_local { Role::Temporary } else { Role::Outer }, span, &own, declared)
        });
        self.variable(var, own, span)
    }

    fn outermost_routine(&self) -> crate::ScopeRef<'p> {
        self.routine.ancestors().filter(|scope| scope.has_body()).last().unwrap_or(self.routine)
    }

    fn undefined<T>(&mut self, Ident { name, span }: &Ident) -> Option<T> {
        if self.routine.unit.provenance.is_preprocessed {
            // The build may define it as a macro.
            self.gap(GapKind::Undeclared, name, *span);
        } else {
            let known = self.scope.ancestors().flat_map(|scope| scope.get().symbols.keys()).map(Name::as_str);
            let diagnostic = UNDEFINED_NAME.at(*span, format!("`{name}` is not declared")).about(name.clone());
            self.result.diagnostics.push(diagnostic.suggest(name, known));
            self.gap(GapKind::Invalid, name, *span);
        }
        None
    }

    /// What a pointer points to, where that is known.
    pub(super) fn dereference(&self, value: Value<'p>) -> Value<'p> {
        let target =
            value.access().filter(|access| access.indices.is_empty()).and_then(|access| self.pointing.get(&access.var));
        match target {
            Some(target) => target.clone().at(value.expr.span),
            None => value,
        }
    }

    pub(super) fn subscript(&mut self, value: Value<'p>, arguments: &[Argument], span: Span) -> Value<'p> {
        let mut rank = Some(0);
        let mut subscripts = Vec::with_capacity(arguments.len());
        for argument in arguments {
            let subscript = self.expression(&argument.value);
            // A name of unknown rank is far more often a scalar than a vector.
            let is_vector = subscript.own.rank.is_some_and(|rank| rank > 0);
            rank = rank.map(|rank| rank + usize::from(is_vector || is_section(&subscript.expr)));
            subscripts.push(if is_vector {
                unknown("", vec![subscript.expr], argument.value.span)
            } else {
                subscript.expr
            });
        }
        let mut value = value.at(span);
        let (open, is_rebased) = (std::mem::take(&mut value.open), std::mem::take(&mut value.is_rebased));
        let is_substring = open.is_empty() && value.own.rank.is_some();
        let Some(var) = value.access().map(|access| access.var) else {
            subscripts.insert(0, value.expr);
            return Value::of(
                unknown("()", subscripts, span),
                if is_substring { value.own } else { Type { rank, ..value.own } },
            );
        };
        if !open.is_empty() && open.len() != subscripts.len() {
            let name = self.result.kernel[var].name.clone();
            let message = format!(
                "`{name}` has {}, but is given {}",
                counted(open.len(), "dimension"),
                counted(subscripts.len(), "subscript")
            );
            self.result.diagnostics.push(INVALID_CONSTRUCT.at(span, message).about(name.clone()));
            self.gap(GapKind::Invalid, &name, span);
        }
        if open.len() != subscripts.len() {
            subscripts.into_iter().for_each(|subscript| self.emit(ir::StmtKind::Evaluate(subscript)));
            let piece = self.fragment_of(var);
            value.access_mut().into_iter().for_each(|access| access.var = piece);
            return Value { own: if is_substring { value.own } else { Type { rank, ..value.own } }, ..value };
        }
        let dimensions = self.result.kernel[var].declared.shape.len();
        if let Some(access) = value.access_mut() {
            if access.indices.is_empty() && !is_rebased && open.len() == dimensions {
                access.indices = subscripts;
                return Value { own: Type { rank, ..value.own }, ..value };
            }
            access.indices.resize_with(dimensions, || whole_dimension(span));
            for (slot, subscript) in open.into_iter().zip(subscripts) {
                access.indices[slot] =
                    if is_rebased { rebase(&access.indices[slot], subscript, var, slot) } else { subscript };
            }
        }
        Value { own: Type { rank, ..value.own }, ..value }
    }

    /// Less than a whole element counts as a component of it.
    fn fragment_of(&mut self, var: VarId) -> VarId {
        let whole = self.result.kernel[var].clone();
        let key: Name = format!("{}%", whole.declared.key).into();
        self.by_key.get(&key).copied().unwrap_or_else(|| {
            let declared = Declaration {
                key,
                whole: whole.declared.whole.or(Some(var)),
                is_fragment: true,
                is_allocatable: false,
                ..whole.declared
            };
            self.add_var(whole.name, Role::Part, whole.span, &Type::default(), declared)
        })
    }

    pub(super) fn member(&mut self, mut value: Value<'p>, member: &Ident, span: Span) -> Value<'p> {
        let component = value.own.definition.and_then(|definition| definition.component(&member.name));
        let base =
            value.own.definition.and_then(|definition| definition.lineage().find(|base| *base.name() == member.name));
        let mut own =
            component.map_or(Type { definition: base, ..Type::default() }, |(owner, symbol)| owner.type_of(symbol));
        let added = own.rank.unwrap_or(0);
        own.rank = own.rank.zip(value.own.rank).map(|(own, outer)| own + outer);
        let Some(outer) = value.access().map(|access| access.var) else {
            return Value::of(unknown(&format!("%{}", member.name), vec![value.expr], span), own);
        };
        let whole = &self.result.kernel[outer];
        let key: Name = format!("{}%{}", whole.declared.key, member.name).into();
        let dimensions = whole.declared.shape.len();
        let part = self.by_key.get(&key).copied().unwrap_or_else(|| {
            let whole = self.result.kernel[outer].clone();
            let mut shape = whole.declared.shape;
            shape.extend(component.into_iter().flat_map(|(owner, symbol)| Self::constant_shape(owner, symbol, span)));
            let has = |attributes| component.is_none_or(|(_, symbol)| symbol.has(attributes));
            let declared = Declaration {
                key,
                shape,
                whole: whole.declared.whole.or(Some(outer)),
                is_indirect: whole.declared.is_indirect || has(Attributes::POINTER),
                is_allocatable: has(Attributes::ALLOCATABLE),
                is_aliased: whole.declared.is_aliased,
                is_fragment: whole.declared.is_fragment,
                ..Declaration::default()
            };
            self.add_var(format!("{}%{}", whole.name, member.name).into(), Role::Part, whole.span, &own, declared)
        });
        if let Some(access) = value.access_mut() {
            access.var = part;
            if !access.indices.is_empty() {
                access.indices.resize_with(dimensions + added, || whole_dimension(span));
            }
        }
        Value { own, open: (dimensions..dimensions + added).collect(), is_rebased: false, ..value }.at(span)
    }

    /// Evaluates `value` now, so that a name can stand for it from here on.
    pub(super) fn fixed(&mut self, mut value: Value<'p>) -> Value<'p> {
        let Some(access) = value.access_mut() else {
            let own = value.own;
            let carrier = self.carry(value.expr, &own);
            // The elements of an array expression are not told apart.
            return Value::of(if own.rank == Some(0) { carrier } else { unknown("", Vec::new(), carrier.span) }, own);
        };
        let counting = Type::scalar(Category::Integer, None);
        for index in &mut access.indices {
            match &mut index.kind {
                ir::ExprKind::Section(parts) => {
                    parts.iter_mut().flatten().for_each(|part| *part = self.carry(part.clone(), &counting))
                }
                _ => *index = self.carry(index.clone(), &counting),
            }
        }
        let sections: Vec<_> = (0..access.indices.len()).filter(|&slot| is_section(&access.indices[slot])).collect();
        if value.open.is_empty() && !sections.is_empty() {
            (value.open, value.is_rebased) = (sections, true);
        }
        value
    }

    /// A variable that keeps the value of `expr`.
    pub(super) fn carry(&mut self, expr: ir::Expr, own: &Type<'_>) -> ir::Expr {
        if matches!(expr.kind, ir::ExprKind::Literal(_)) {
            return expr;
        }
        let (span, key) = (expr.span, format!("#{}", self.result.kernel.vars.len()).into());
        let var =
            self.add_var(Name::default(), Role::Carrier, span, own, Declaration { key, ..Declaration::default() });
        self.emit(ir::StmtKind::Assign { target: Access::centre(var, span), value: expr });
        read(var, span)
    }
}

/// The index into an array that `subscript` of a `section` of it stands for.
fn rebase(section: &ir::Expr, subscript: ir::Expr, var: VarId, dimension: usize) -> ir::Expr {
    let span = subscript.span;
    let ir::ExprKind::Section(outer) = &section.kind else { return subscript };
    let [first, last, None] = (**outer).clone() else { return unknown("", vec![subscript], span) };
    let start = first.clone().unwrap_or(node(ir::ExprKind::Bound { var, dimension, side: 0 }, span));
    let shift = |index| binary(BinaryOp::Add, binary(BinaryOp::Subtract, index, integer(1, span)), start.clone());
    match subscript.kind {
        ir::ExprKind::Section(inner) => {
            let [from, to, step] = *inner;
            node(ir::ExprKind::Section(Box::new([from.map(shift).or(first), to.map(shift).or(last), step])), span)
        }
        _ => shift(subscript),
    }
}
