//! `Operator(…)`, and the calls that launch one.

use std::rc::Rc;
use std::sync::Arc;

use haloscope_ir::operator::{Application, Blocking, Kind, Operator, Passed, Role, Value as Given};
use haloscope_ir::rules::INVALID_CONSTRUCT;
use haloscope_ir::{DType, Label, Name, Span};

use super::Draft;
use super::terms::NODES_PER_STEP;
use crate::devito::Launch;
use crate::devito::script::{Argument, Arguments, Interpreter, Object};
use crate::eval::Value;

/// The name of an operator that is given none.
const DEFAULT_NAME: &str = "Kernel";
const MAX_EQUATIONS: usize = 1024;
/// Lists of equations are not meant to nest at all.
const MAX_NESTING: usize = 3;

impl Interpreter<'_> {
    pub(super) fn operator(&mut self, arguments: &Arguments) -> Object {
        let substitutions = arguments.named("subs").map_or(Some(Vec::new()), |own| self.substitutions(&own));
        let is_modelled = arguments.keywords.iter().all(|(keyword, own)| keyword != "sym_opt" || own.value.is_none());
        let (mut drafts, mut unseen) = (Vec::new(), None);
        if let Some(Argument { value, span }) = arguments.at(0, "expressions") {
            let is_whole = self.gather(&value, MAX_NESTING, &mut drafts);
            unseen = (!is_whole).then(|| Label { span, message: format!("not all of {} is known", self.quote(span)) });
        }
        let pairs = substitutions.as_deref().unwrap_or_default();
        let equations = drafts.iter().flat_map(|draft| self.finished(draft, pairs, is_modelled)).collect();
        let (names, name_span, span) = self.names_of_operator(arguments);
        let (blocking, has_threads) = self.options(arguments).unwrap_or((Blocking::Unknown, Some(true)));
        let (name, has_unseen_substitutions) = (names[0].clone(), substitutions.is_none());
        let operator = Arc::new(Operator {
            name,
            name_span,
            span,
            equations,
            unseen,
            has_unseen_substitutions,
            blocking,
            has_threads,
        });
        if self.is_in_own_file() {
            self.script.operators.push(operator.clone());
            self.script.names.extend(names.into_iter().map(|name| (name, operator.clone())));
        }
        Object::Operator(operator)
    }

    /// Gives whether that is all of them.
    fn gather(&self, object: &Object, depth: usize, drafts: &mut Vec<Rc<Draft>>) -> bool {
        match object {
            _ if drafts.len() >= MAX_EQUATIONS => false,
            Object::Equation(draft) => {
                drafts.push(draft.clone());
                true
            }
            Object::List(_) | Object::Tuple(_) if depth > 0 => {
                let (items, unseen) = self.seen_items(object);
                items.iter().filter(|item| !self.gather(item, depth - 1, drafts)).count() == 0 && unseen.is_none()
            }
            _ => false,
        }
    }

    /// The variable that holds it, its `name=` and the function that returns it, as far as it has them; the place of
    /// the first; and the statement.
    fn names_of_operator(&self, arguments: &Arguments) -> (Vec<Name>, Span, Span) {
        let (frame, call) = (self.frame(), arguments.span);
        let holder = frame.holder.as_ref().filter(|own| own.value == call.range());
        let variable = holder.and_then(|own| own.variable.clone());
        let given = arguments.named("name").and_then(|own| own.value.as_text().cloned());
        let function = frame.function.as_ref().and_then(|own| Some(own.function()?.name.clone()));
        let names = [variable.as_ref().map(|(name, _)| name.clone()), given, function];
        let mut names: Vec<_> = names.into_iter().flatten().collect();
        if names.is_empty() {
            names.push(DEFAULT_NAME.into());
        }
        (
            names,
            variable.map_or(self.callee(call), |(_, span)| span),
            holder.map_or(call, |own| self.span(&own.statement)),
        )
    }

    /// What the call at hand calls.
    fn callee(&self, call: Span) -> Span {
        self.frame().callee.filter(|own| own.start == call.start).unwrap_or(call)
    }

    /// `None` where anything may be switched on.
    fn options(&mut self, arguments: &Arguments) -> Option<(Blocking, Option<bool>)> {
        let settings = self.entries(&self.settings).0;
        let setting = |keyword: &str| {
            let configured =
                settings.iter().find(|(key, _)| *key == Object::text(keyword)).map(|(_, value)| value.clone());
            arguments.named(keyword).map(|own| own.value).or(configured)
        };
        if ["platform", "opt-options", "dle", "openmp"].into_iter().any(|own| setting(own).is_some())
            || self.switches_configuration()
        {
            return None;
        }
        let mut has_threads = setting("language").map(|own| own.as_text().is_none_or(|own| own != "C" && own != "CXX"));
        let (mut levels, mut has_inner, mut modes) = (1, false, Vec::new());
        for part in setting("opt").map_or(Some(Vec::new()), |own| self.several(&own))? {
            let (entries, unseen) = if let Object::Dict(_) = part {
                self.entries(&part)
            } else {
                modes.push(part.as_text()?.clone());
                continue;
            };
            for (key, value) in unseen.is_none().then_some(entries)? {
                match key.as_text()?.as_str() {
                    "blocklevels" => levels = value.as_int()?.try_into().ok()?,
                    "blockinner" => has_inner = self.truth(&value)?,
                    "openmp" => has_threads = Some(self.truth(&value)?),
                    "blockrelax" | "par-tile" | "skewing" | "blocklazy" | "blockeager" => return None,
                    _ => {}
                }
            }
        }
        if modes.iter().any(|mode| mode.contains("openmp")) {
            has_threads = Some(true);
        }
        let blocks =
            modes.is_empty() || modes.iter().any(|mode| mode.contains("advanced") || mode.contains("blocking"));
        Some((Blocking::Usual { levels: if blocks { levels } else { 0 }, has_inner }, has_threads))
    }

    pub(super) fn launch(&mut self, operator: &Arc<Operator>, arguments: &Arguments) -> Object {
        if let Some(first) = arguments.positional.first() {
            self.report(INVALID_CONSTRUCT.at(first.span, "an operator takes its arguments by keyword only"));
        } else if self.is_in_own_file() {
            // Devito takes a bound of `None` for one that is not given.
            let given = arguments.keywords.iter().filter(|(_, own)| !own.value.is_none());
            let passed =
                given.map(|(name, own)| Passed { name: name.clone(), span: own.span, value: self.given(&own.value) });
            let ignores =
                self.entries(&self.settings).0.into_iter().find(|(key, _)| *key == Object::text("ignore-unknowns"));
            let application = Application {
                operator: operator.clone(),
                span: arguments.span,
                arguments: passed.collect(),
                is_open: arguments.unseen[1].is_some(),
                reassigned: self.reassigned.clone(),
                ignores_unknowns: ignores.is_some_and(|(_, value)| self.truth(&value) != Some(false)),
            };
            let (callee, expects_errors) = (self.callee(arguments.span), self.frame().expects_errors);
            self.spend(operator.equations.iter().map(|own| own.value.size() as usize).sum::<usize>() / NODES_PER_STEP);
            self.script.launches.push(Launch { application, callee, expects_errors });
        }
        Object::FOREIGN
    }

    fn given(&self, object: &Object) -> Given {
        match object {
            Object::Constant(Value::Number(value, dtype)) => {
                Given::Scalar((!self.is_filtered()).then_some(*value), *dtype)
            }
            Object::Constant(Value::Array(array)) if let Some(shape) = &array.shape => {
                let sizes = shape.iter().map(|size| size.as_int().filter(|&own| i32::try_from(own).is_ok()));
                Given::Allocation(sizes.collect(), array.dtype.and_then(DType::from_name))
            }
            Object::Term(term) => match term.kind() {
                Kind::Access(access) => Given::Function(access.function.clone()),
                Kind::Symbol(symbol) if let Role::Constant(value, _) = symbol.role => {
                    Given::Scalar(value.filter(|_| !self.reassigned.contains(&symbol.name)), symbol.dtype)
                }
                _ => Given::Unknown,
            },
            _ => Given::Unknown,
        }
    }
}
