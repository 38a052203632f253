//! The kernel's variables, and what the declarations say of them.

use haloscope_ir::{self as ir, Declaration, GapKind, Name, Role, Span, Var, VarId};

use super::{Lowering, integer, unknown};
use crate::syntax::{Attributes, Category, Expr, ExprKind, Ident, ScopeKind};
use crate::unit::Symbol;
use crate::{Entity, ScopeRef, Type, intrinsics};

/// Whether a dimension with one bound has a name that may be a macro for both, as `0:n` is.
fn may_be_a_range(scope: ScopeRef<'_>, dimension: &Expr) -> bool {
    !matches!(dimension.kind, ExprKind::Section(_))
        && scope.unit.provenance.may_lack_macros()
        && scope.names_any(dimension, |entity| matches!(entity, Entity::Doubtful { .. } | Entity::Undeclared))
}

impl<'p> Lowering<'p> {
    pub(super) fn var(&mut self, id: VarId) -> &mut Var {
        &mut self.result.kernel.vars[id.0]
    }

    pub(super) fn add_var(
        &mut self,
        name: Name,
        role: Role,
        span: Span,
        own: &Type<'_>,
        declared: Declaration,
    ) -> VarId {
        let id = VarId(self.result.kernel.vars.len());
        if !declared.key.is_empty() {
            self.by_key.insert(declared.key.clone(), id);
        }
        let is_structure = own.category.is_none_or(|category| category == Category::Derived);
        let declared = Declaration { is_integer: own.category == Some(Category::Integer), is_structure, ..declared };
        let var = Var {
            name,
            role,
            dtype: own.dtype(),
            axes: None,
            data_dims: None,
            default: None,
            dtype_is_inferred: false,
            declared,
            span,
        };
        self.result.kernel.vars.push(var);
        self.result.type_names.push(own.name());
        id
    }

    pub(super) fn lookup(&mut self, name: &Name) -> Entity<'p> {
        let scope = self.scope;
        self.entities.entry((scope.index, name.clone())).or_insert_with(|| scope.lookup(name)).clone()
    }

    /// Notes that a name depends on a module that was not found.
    pub(super) fn missing_module(&mut self, module: &Ident, mention: Span) {
        if !intrinsics::is_module(&module.name) && self.scope.module(&module.name).is_none() {
            let is_near = self.scope.ancestors().flat_map(|scope| &scope.get().uses).any(|own| own.module == *module);
            self.gap(GapKind::Module, &module.name, if is_near { module.span } else { mention });
        }
    }

    pub(super) fn declare_arguments(&mut self) {
        let signature = self.routine.signature();
        for dummy in &signature.get().header.dummies {
            // A name that is listed twice, or `*`, still takes up a position.
            self.by_key.remove(&signature.key(&dummy.name));
            self.symbol_var(signature, &signature.get().symbols[&dummy.name]);
        }
        if signature != self.routine {
            self.declare_locals(signature);
        }
    }

    /// Declares the variables of the routine or of a `BLOCK`, and evaluates what their declarations hold.
    pub(super) fn declare_locals(&mut self, scope: ScopeRef<'p>) {
        let outer =
            std::mem::replace(&mut self.scope, if scope.kind() == ScopeKind::Block { scope } else { self.routine });
        for symbol in scope.get().symbols.values().filter(|symbol| !symbol.has(Attributes::INTRINSIC)) {
            let mut evaluated = Vec::new();
            let spec = symbol.type_spec.as_ref();
            for part in spec.and_then(|spec| spec.kind.as_ref()).into_iter().chain(&symbol.length).chain(&symbol.value)
            {
                evaluated.push(self.expression(part).expr);
            }
            if let Some(name) =
                spec.and_then(|spec| spec.name.as_ref()).filter(|name| scope.lookup_type(&name.name).is_none())
                && let Entity::Foreign { module, .. } | Entity::Doubtful { module: Some(module) } =
                    self.lookup(&name.name)
            {
                self.missing_module(module, name.span);
            }
            let shape = self.shape(symbol);
            evaluated.extend(shape.iter().flatten().flatten().cloned());
            evaluated.retain(|part| !matches!(part.kind, ir::ExprKind::Literal(_)));
            if !symbol.has(Attributes::PARAMETER) {
                let var = self.symbol_var(scope, symbol);
                // The bounds in a `BLOCK` are not those on entry to the routine.
                if scope.kind() == ScopeKind::Block {
                    self.block_locals.push(var);
                } else {
                    self.var(var).declared.shape = shape;
                }
                evaluated.into_iter().for_each(|part| self.emit(ir::StmtKind::Evaluate(part)));
            }
        }
        self.scope = outer;
    }

    fn shape(&mut self, symbol: &Symbol) -> Vec<[Option<ir::Expr>; 2]> {
        let is_deferred = symbol.has(Attributes::ALLOCATABLE | Attributes::POINTER);
        let dimensions = symbol.shape.iter().flatten().map(|dimension| match dimension.as_bounds() {
            _ if is_deferred => [None, None],
            _ if may_be_a_range(self.scope, dimension) => {
                let text = self.expression(dimension).expr;
                [Some(unknown("", vec![text.clone()], dimension.span)), Some(text)]
            }
            [lower, upper] => [
                Some(lower.map_or(integer(1, dimension.span), |lower| self.expression(lower).expr)),
                upper.map(|upper| self.expression(upper).expr),
            ],
        });
        dimensions.collect()
    }

    /// The bounds of an array that is declared elsewhere count only where they are constants.
    pub(super) fn constant_shape(owner: ScopeRef<'_>, symbol: &Symbol, span: Span) -> Vec<[Option<ir::Expr>; 2]> {
        let is_deferred = symbol.has(Attributes::ALLOCATABLE | Attributes::POINTER);
        let bounds = |dimension: &Expr| {
            let [lower, upper] = dimension.as_bounds();
            let first = (!may_be_a_range(owner, dimension)).then_some(1);
            [lower.map_or(first, |lower| owner.integer(lower)), upper.and_then(|upper| owner.integer(upper))]
        };
        symbol
            .shape
            .iter()
            .flatten()
            .map(|dimension| bounds(dimension).map(|bound| Some(integer(bound.filter(|_| !is_deferred)?, span))))
            .collect()
    }

    pub(super) fn symbol_var(&mut self, owner: ScopeRef<'p>, symbol: &'p Symbol) -> VarId {
        let name = &symbol.name.name;
        // A block in an include file is one memory for all the routines that include it.
        let key = if symbol.has(Attributes::COMMON) { format!("/:{name}").into() } else { owner.key(name) };
        if let Some(&known) = self.by_key.get(&key) {
            return known;
        }
        let is_own = owner == self.routine.signature()
            || owner.ancestors().find(|scope| scope.kind() != ScopeKind::Block) == Some(self.routine);
        let is_procedure = symbol.has(Attributes::EXTERNAL) || owner.procedures.contains_key(name) || name == "*";
        let role = match symbol.dummy {
            _ if !is_own || symbol.has(Attributes::COMMON) => Role::Outer,
            Some(_) if symbol.shape.is_some() => Role::Field,
            Some(_) => Role::Scalar,
            None if owner.result() == Some(name) => Role::Result,
            None => Role::Temporary,
        };
        let aliasing = Attributes::TARGET
            | Attributes::VOLATILE
            | Attributes::EQUIVALENCE
            | Attributes::COMMON
            | Attributes::CRAY_POINTER
            | Attributes::CRAY_POINTEE;
        let declared = Declaration {
            key,
            shape: Self::constant_shape(owner, symbol, symbol.name.span),
            intent: symbol.intent,
            is_referenced: name == "*",
            is_procedure,
            is_by_value: symbol.has(Attributes::VALUE),
            is_optional: symbol.has(Attributes::OPTIONAL),
            takes_shape: symbol.is_assumed_shape(),
            is_allocatable: symbol.has(Attributes::ALLOCATABLE),
            is_indirect: symbol.has(Attributes::POINTER | Attributes::CRAY_POINTEE),
            is_aliased: symbol.has(aliasing),
            is_volatile: symbol.has(Attributes::VOLATILE),
            is_saved: symbol.has(Attributes::SAVE)
                || symbol.value.is_some()
                || owner.saves_all && symbol.dummy.is_none(),
            is_captured: !is_own && !owner.is_module(),
            ..Declaration::default()
        };
        let var = self.add_var(
            name.clone(),
            role,
            symbol.name.span,
            &if is_procedure { Type::default() } else { owner.type_of(symbol) },
            declared,
        );
        let mut lists = owner.directives.iter().filter(|directive| directive.name == "threadprivate");
        if lists.any(|list| list.arguments.contains(name) || symbol.has(Attributes::COMMON)) {
            self.thread_private.push(var);
        }
        var
    }

    pub(super) fn mention(&mut self, var: VarId, span: Span) {
        self.var(var).declared.is_referenced = true;
        self.result.mentions.push((span, var));
    }

    /// The variable of a name that the routine or its host declares.
    pub(super) fn declared_var(&mut self, name: &Name) -> Option<VarId> {
        match self.lookup(name) {
            Entity::Symbol(owner, symbol) if !symbol.has(Attributes::PARAMETER | Attributes::INTRINSIC) => {
                Some(self.symbol_var(owner, symbol))
            }
            _ => self.by_key.get(&self.routine.key(name)).copied(),
        }
    }

    pub(super) fn may_use_missing_macros(&self) -> bool {
        self.result.has_unknown_names && self.routine.unit.provenance.may_lack_macros()
    }

    /// The uses that no statement of this routine shows.
    pub(super) fn note_other_uses(&mut self) {
        let routine = self.routine;
        for directive in &routine.get().directives {
            directive
                .mentions
                .iter()
                .for_each(|name| self.declared_var(name).into_iter().for_each(|var| self.mention(var, directive.text)));
        }
        let listed = routine.get().namelists.values().flatten().map(|member| &member.name);
        let inner = routine.children().filter(|child| child.has_body());
        let hidden =
            routine.get().hidden.iter().chain(inner.clone().flat_map(|child| &child.get().hidden)).chain(listed);
        for name in hidden {
            let blocks = self.block_locals.iter().copied().filter(|&var| self.result.kernel[var].name == *name);
            for var in blocks.collect::<Vec<_>>().into_iter().chain(self.declared_var(name)) {
                self.var(var).declared.has_hidden_uses = true;
            }
        }
        let mut is_blind = routine.has_hidden_include || self.may_use_missing_macros();
        for child in inner {
            let kernel = &routine.program.lowered(child.id()).kernel;
            is_blind |= child.has_hidden_include || kernel.has_unread_source();
            is_blind |=
                routine.program.lowered(child.id()).has_unknown_names && routine.unit.provenance.may_lack_macros();
            for seen in kernel.vars.iter().filter(|var| var.declared.is_captured) {
                if let Some(&var) = self.by_key.get(&seen.declared.key) {
                    let declared = &mut self.var(var).declared;
                    declared.is_captured = true;
                    declared.is_referenced |= seen.declared.is_referenced;
                    declared.is_aliased |= seen.declared.is_aliased;
                }
            }
        }
        self.result.kernel.vars.iter_mut().for_each(|var| var.declared.has_hidden_uses |= is_blind);
    }
}
