//! What a name means in a kernel: a variable, an external, or a constant of the function's module.

use haloscope_ir::rules::UNDEFINED_NAME;
use haloscope_ir::{self as ir, Access, Axes, Axis, CallId, GapKind, Name, Role, Span, Var, VarId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Activation, External, Lowering};
use crate::eval::{AXIS_OFFSETS, Definition, Place, Value, gtscript_name};
use crate::gtscript::builtins;
use crate::module::parse_expression;
use crate::syntax::{self, Expr, ExprKind, Import, StmtKind};

/// The outcome of evaluating an expression that must be known when the stencil is built.
pub(super) enum Constant {
    Known(Value),
    /// It depends on a field, a scalar parameter or a temporary.
    Runtime,
    Unknown,
}

pub(super) fn imports_externals(import: &Import) -> bool {
    import.member.is_some() && import.module.rsplit('.').next() == Some("__externals__")
}

fn assigned_name(target: &Expr) -> Option<&Name> {
    match &target.kind {
        ExprKind::Subscript(inner, _) => assigned_name(inner),
        _ => target.name(),
    }
}

/// In one file. Later undefined names are compared with the built-in functions alone.
const MAX_SUGGESTIONS: usize = 200;

impl Lowering<'_, '_> {
    /// Enters a function whose globals are read at byte `at` of the scope around it.
    pub(super) fn activate(&mut self, definition: Definition, call: Option<CallId>, at: usize) {
        let (function, module) = (self.evaluator.function(definition), self.evaluator.module(definition.frame).clone());
        let (mut assigned, mut imports) = (FxHashSet::default(), Vec::new());
        syntax::walk(&function.body, &mut |statement| {
            let targets = statement.targets().iter().flat_map(|target| target.elements());
            assigned.extend(targets.filter_map(|target| assigned_name(target).cloned()));
            if let StmtKind::Import(list) = &statement.kind {
                imports.extend(list.iter().filter(|import| imports_externals(import)));
            }
        });
        let frame = self.evaluator.outside_classes(definition.frame);
        let globals = if frame == definition.frame { Place { frame, at } } else { Place::end_of(frame) };
        let mut given: FxHashMap<_, _> =
            Axis::ALL.map(|axis| (Name::new(axis.name()), Value::Axis(axis, 0))).into_iter().collect();
        // An unbound `self` hides whatever the module calls by that name.
        given.extend(function.parameters.iter().map(|parameter| (parameter.name.clone(), Value::Unknown)));
        let mut externals = FxHashSet::default();
        for import in imports {
            let name = import.member.clone().unwrap_or_default();
            given.insert(import.alias.clone().unwrap_or(name.clone()), self.external_value(&name, globals));
            externals.insert(name.clone());
            if self.externals.iter().all(|external| external.name != name) {
                let origin = Span { call, ..module.file.span(import.range.clone()) };
                self.externals.push(External { name, span: self.in_own_file(origin), origin, is_used: false });
            }
        }
        let (place, variables) = (self.evaluator.overlay(globals, given), FxHashMap::default());
        self.activations.push(Activation {
            definition,
            module,
            call,
            place,
            variables,
            assigned,
            externals,
            results: Vec::new(),
        });
    }

    fn in_own_file(&self, span: Span) -> Span {
        let mut places = std::iter::once(span).chain(self.kernel.calls_to(span).map(|call| call.span));
        places.find(|place| place.file == self.kernel.span.file).unwrap_or(span).text_only()
    }

    fn external_value(&mut self, name: &Name, globals: Place) -> Value {
        let workspace = self.evaluator.project.workspace;
        let value = match workspace.define(&self.kernel.name, name) {
            _ if self.is_survey => Value::Unknown,
            Some(text) => self.defined_value(text, globals),
            None => self.build.options.externals.named(name).cloned().unwrap_or(Value::Unknown),
        };
        match AXIS_OFFSETS.iter().find(|(own, ..)| own == name) {
            Some(&(_, axis, edge)) if !value.is_known() => {
                self.assumed.insert(name.clone());
                Value::AxisIndex(axis, edge)
            }
            _ => value,
        }
    }

    /// The value of a `-D`: a literal, an axis offset, the name of a function, or else a string.
    fn defined_value(&mut self, text: &str, globals: Place) -> Value {
        let Some(expr) = parse_expression(text) else { return Value::Str(text.into()) };
        let axes = ["I", "J", "K"].into_iter().filter_map(|name| Some((name.into(), gtscript_name(name)?)));
        let place = self.evaluator.overlay(Place::end_of(globals.frame), axes.collect());
        match self.evaluator.eval(place, &expr) {
            value @ (Value::Function(_) | Value::Axis(..)) => value,
            value if expr.first_name().is_none() && value.is_known() => value,
            _ if expr.first_name().is_some() && expr.name().is_none() => {
                self.evaluator.import_dotted(globals.frame, text.trim())
            }
            _ => Value::Str(text.into()),
        }
    }

    pub(super) fn add_var(&mut self, name: Name, role: Role, span: Span) -> VarId {
        let (axes, data_dims) = (Some(Axes::IJK), Some(Vec::new()));
        self.kernel.vars.push(Var {
            name,
            role,
            dtype: None,
            axes,
            data_dims,
            default: None,
            dtype_is_inferred: true,
            declared: Default::default(),
            span,
        });
        self.is_typed.push(false);
        VarId(self.kernel.vars.len() - 1)
    }

    pub(super) fn is_variable(&self, name: &Name) -> bool {
        self.current().variables.contains_key(name) || self.current().assigned.contains(name)
    }

    /// The variable that a bare name stands for. A temporary is declared on its first mention.
    pub(super) fn variable(&mut self, expr: &Expr) -> Option<VarId> {
        let name = expr.name().filter(|name| self.is_variable(name))?;
        if let Some(&known) = self.current().variables.get(name) {
            return Some(known);
        }
        let var = self.add_var(name.clone(), Role::Temporary, self.span(&expr.range));
        self.current_mut().variables.insert(name.clone(), var);
        Some(var)
    }

    /// The value of a dotted name that is no variable; `None` once it has been reported as undefined.
    pub(super) fn global(&mut self, expr: &Expr) -> Option<Value> {
        let (first, place, span) = (expr.first_name()?, self.current().place, self.span(&expr.range));
        let own_span = self.in_own_file(span);
        let is_imported_here = self.current().externals.contains(first);
        let external = self.externals.iter_mut().find(|external| external.name == *first);
        let is_imported_elsewhere = external.is_some();
        if let Some(external) = external.filter(|external| is_imported_here && !external.is_used) {
            (external.span, external.origin, external.is_used) = (own_span, span, true);
        }
        if let Some(value) = self.evaluator.resolve(place, expr) {
            return Some(value);
        }
        // GT4Py lets a kernel use an external that only a function which it called earlier imports.
        if is_imported_elsewhere && self.activations.len() == 1 {
            return Some(expr.name().map_or(Value::Unknown, |name| self.external_value(name, place)));
        }
        if let Some(reserved) = expr.name().and_then(|name| gtscript_name(name)) {
            return Some(reserved);
        }
        let is_unbound = self.evaluator.lookup(place, first).is_none();
        self.evaluator.misspellings += usize::from(is_unbound);
        let name = if is_unbound { first.as_str() } else { self.text(&expr.range) };
        let is_searched = is_unbound && self.evaluator.misspellings <= MAX_SUGGESTIONS;
        let Activation { variables, assigned, externals, .. } = self.current();
        let visible = variables.keys().chain(assigned).chain(externals).chain(self.evaluator.visible_names(place));
        let builtins = builtins::function_names().map(|name| -> &str { name });
        let candidates = builtins.chain(visible.take_while(|_| is_searched).map(Name::as_str));
        let diagnostic =
            UNDEFINED_NAME.at(span, format!("`{name}` is not defined")).about(name).suggest(name, candidates);
        self.reject_in_any_branch(diagnostic);
        None
    }

    /// Records that the dotted name `expr` has no known value.
    pub(super) fn unresolved(&mut self, expr: &Expr, value: &Value, affects_facts: bool) {
        let external = expr.first_name().filter(|name| self.current().externals.contains(*name));
        let kind = if external.is_some() { GapKind::External } else { GapKind::Name };
        let subject = external.map_or_else(|| self.text(&expr.range).to_owned(), ToString::to_string);
        self.gap(kind, &subject, self.span(&expr.range), affects_facts).missing_package = value.missing_package();
    }

    pub(super) fn mentions(&self, expr: &Expr, test: &impl Fn(&Self, &Name) -> bool) -> bool {
        expr.any(&mut |part| part.name().is_some_and(|name| test(self, name)))
    }

    pub(super) fn constant(&mut self, expr: &Expr) -> Constant {
        if let ExprKind::Number(value) = expr.kind {
            return Constant::Known(Value::Number(value, None));
        }
        if self.mentions(expr, &Self::is_variable) {
            return Constant::Runtime;
        }
        let value = self.evaluator.eval(self.current().place, expr);
        self.check_names(expr, !value.is_known());
        if value.is_known() { Constant::Known(value) } else { Constant::Unknown }
    }

    /// Reports the undefined names of a constant expression and, if it `has_no_value`, the ones that are to blame.
    pub(super) fn check_names(&mut self, expr: &Expr, has_no_value: bool) {
        let gaps = self.kernel.gaps.len();
        self.for_each_name(expr, &mut |this, name| {
            if let Some(value) = this.global(name).filter(|value| has_no_value && !value.is_known()) {
                this.unresolved(name, &value, true);
            }
        });
        if has_no_value && self.kernel.gaps.len() == gaps {
            self.unresolved(expr, &Value::Unknown, true);
        }
    }

    fn for_each_name(&mut self, expr: &Expr, visit: &mut impl FnMut(&mut Self, &Expr)) {
        match expr.first_name() {
            Some(first) if expr.name().is_some() || !self.is_variable(first) => visit(self, expr),
            _ => expr.for_each_child(&mut |child| self.for_each_name(child, visit)),
        }
    }

    /// Every variable that `expr` names, as a read at any offset.
    pub(super) fn possible_reads(&mut self, expr: &Expr) -> Vec<Access> {
        let mut reads = Vec::new();
        self.for_each_name(expr, &mut |this, name| {
            reads.extend(this.variable(name).map(|var| Access::anywhere(var, this.span(&name.range))));
        });
        reads
    }

    /// Stands for an expression that is not understood.
    pub(super) fn unknown(&mut self, expr: &Expr) -> ir::Expr {
        let read =
            |access: Access| ir::Expr { dtype: None, span: access.span, kind: ir::ExprKind::Read(Box::new(access)) };
        let operands = self.possible_reads(expr).into_iter().map(read).collect();
        let kind = ir::ExprKind::unknown(self.text(&expr.range), operands);
        ir::Expr { kind, dtype: None, span: self.span(&expr.range) }
    }
}
