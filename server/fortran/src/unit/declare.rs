//! Gathers what the declarations of a scope say of each name.

use haloscope_ir::Name;

use super::{Item, ItemKind, Scope, Symbol};
use crate::syntax::{
    Attributes, Binding, Category, Declare, Expr, ExprKind, Header, Ident, ScopeKind, Specification, TypeSpec,
};
use crate::text::{BranchId, Line};

impl Symbol {
    fn bare(name: Ident) -> Symbol {
        let (type_spec, shape, length, value, attributes, intent, interface, dummy) = Default::default();
        Symbol {
            name,
            type_spec,
            shape,
            length,
            value,
            attributes,
            intent,
            interface,
            dummy,
            is_conditional: false,
            declared_in: Vec::new(),
        }
    }
}

impl Scope {
    pub(super) fn new(header: Header, parent: Option<usize>, branch: Option<BranchId>) -> Scope {
        let (children, symbols, procedures, types, generics, bindings, namelists, uses, implicit, privacy) =
            Default::default();
        let (entries, declarations, items, body, directives, hidden, faults) = Default::default();
        let mut scope = Scope {
            last: header.span,
            header,
            parent,
            branch,
            children,
            symbols,
            procedures,
            types,
            generics,
            bindings,
            namelists,
            uses,
            imports: Default::default(),
            implicit,
            privacy,
            entries,
            declarations,
            items,
            body,
            directives,
            hidden,
            faults,
            is_interface: false,
            is_abstract: false,
            is_fragment: false,
            is_implicit_none: false,
            is_private_by_default: false,
            saves_all: false,
            has_loose_directive: false,
            has_hidden_include: false,
            foreign_prefixes: Vec::new(),
        };
        for (position, dummy) in scope.header.dummies.iter().enumerate() {
            scope.symbols.insert(dummy.name.clone(), Symbol { dummy: Some(position), ..Symbol::bare(dummy.clone()) });
        }
        if scope.kind() == ScopeKind::Function {
            let name = scope.header.result.as_ref().unwrap_or(&scope.header.name);
            scope.symbols.insert(
                name.name.clone(),
                Symbol { type_spec: scope.header.result_type.clone(), ..Symbol::bare(name.clone()) },
            );
        }
        scope
    }

    pub(super) fn specify(&mut self, specification: Specification, line: &Line) {
        let is_preamble =
            matches!(specification, Specification::Use(_) | Specification::Implicit(_) | Specification::Import);
        self.items
            .push(Item { kind: if is_preamble { ItemKind::Preamble } else { ItemKind::Declaration }, span: line.span });
        match specification {
            Specification::Use(statement) => self.uses.push(statement),
            Specification::Implicit(rules) if rules.is_empty() => self.is_implicit_none = true,
            Specification::Implicit(rules) => self.implicit.extend(rules),
            Specification::Import => {}
            Specification::Generic(name, specifics) => self.generics.entry(name).or_default().extend(specifics),
            Specification::Namelists(groups) => {
                groups
                    .into_iter()
                    .for_each(|(name, members)| self.namelists.entry(name.name).or_default().extend(members));
            }
            Specification::Enumerators(mut declare) => {
                declare.type_spec = Some(TypeSpec::plain(Category::Integer, declare.span));
                self.declare(declare, line);
            }
            Specification::Declare(declare) if declare.entities.is_empty() => {
                self.is_private_by_default |= declare.attributes == Attributes::PRIVATE;
                self.saves_all |= declare.attributes == Attributes::SAVE;
            }
            Specification::Declare(declare) => self.declare(declare, line),
        }
    }

    fn declare(&mut self, declare: Declare, line: &Line) {
        let access = declare.attributes & (Attributes::PUBLIC | Attributes::PRIVATE);
        if !access.is_empty() {
            self.privacy.extend(
                declare.entities.iter().map(|entity| (entity.name.name.clone(), access == Attributes::PRIVATE)),
            );
            // An access statement can name what another module declares.
            if declare.type_spec.is_none() && access == declare.attributes {
                return;
            }
        }
        for (position, entity) in declare.entities.iter().enumerate() {
            let symbol =
                self.symbols.entry(entity.name.name.clone()).or_insert_with(|| Symbol::bare(entity.name.clone()));
            let shape = entity.shape.as_ref().or(declare.shape.as_ref());
            if declare.type_spec.is_some() || symbol.declared_in.is_empty() {
                symbol.name = entity.name.clone();
            }
            symbol.is_conditional |= line.branch.is_some()
                && line.branch != self.branch
                && (declare.type_spec.is_some() || shape.is_some() || entity.value.is_some());
            symbol.attributes |= declare.attributes | entity.attributes;
            symbol.type_spec = declare.type_spec.clone().or(symbol.type_spec.take());
            symbol.shape = shape.cloned().or(symbol.shape.take());
            symbol.length = entity
                .length
                .clone()
                .or(declare.type_spec.as_ref().and_then(|spec| spec.length.clone()))
                .or(symbol.length.take());
            symbol.value = entity.value.clone().or(symbol.value.take());
            symbol.intent = declare.intent.or(symbol.intent);
            symbol.interface = declare.interface.clone().or(symbol.interface.take());
            symbol.declared_in.push((self.declarations.len(), position));
        }
        self.declarations.push(declare);
    }

    /// A statement after the `CONTAINS` of a type.
    pub(super) fn bind(&mut self, specification: Specification) {
        match specification {
            Specification::Generic(name, targets) => {
                let is_generic = name != Name::default();
                let empty = Binding {
                    targets: Vec::new(),
                    is_generic,
                    is_deferred: false,
                    passes_object: true,
                    passed_as: None,
                };
                self.bindings.entry(name).or_insert(empty).targets.extend(targets);
            }
            Specification::Declare(declare) => {
                for entity in declare.entities {
                    let named = match entity.value {
                        Some(Expr { kind: ExprKind::Name(name), span }) => Ident { name, span },
                        _ => entity.name.clone(),
                    };
                    let binding = Binding {
                        targets: vec![declare.interface.clone().unwrap_or(named)],
                        is_generic: false,
                        is_deferred: declare.interface.is_some(),
                        passes_object: !declare.attributes.contains(Attributes::NO_PASS),
                        passed_as: declare.passed_as.clone(),
                    };
                    self.bindings.insert(entity.name.name, binding);
                }
            }
            _ => {}
        }
    }
}
