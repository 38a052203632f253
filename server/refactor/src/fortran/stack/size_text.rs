//! The Fortran that works a size out in the driver.

use haloscope_ir::Name;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

use super::aligned;
use super::names::Names;
use super::need::{Array, NeedId, Needs};
use super::term::Term;
use super::visibility::{Access, View};

/// The one expression for a size repeats what several paths share, so it can outgrow any use.
const MAX_EXPRESSION_BYTES: usize = 100_000;

pub(super) struct Writer<'a, 'p> {
    pub names: &'a mut Names<'p>,
    pub view: &'a View<'p>,
    /// The driver's new variables, by their types.
    pub declared: &'a mut IndexMap<String, IndexSet<Name>>,
}

/// A `value` that holds after some `statements`, and the same as an `expression` alone.
#[derive(PartialEq, Eq, Hash)]
struct Computed {
    statements: Vec<String>,
    value: String,
    expression: String,
}

pub(super) fn block(head: String, body: Vec<String>, end: &str) -> Vec<String> {
    std::iter::once(head)
        .chain(body.into_iter().map(|statement| format!("  {statement}")))
        .chain([end.to_owned()])
        .collect()
}

impl Writer<'_, '_> {
    pub fn variable(&mut self, wanted: &str, type_text: &str) -> Name {
        let name = self.names.fresh(wanted);
        self.declared.entry(type_text.to_owned()).or_default().insert(name.clone());
        name
    }

    /// The `counters` are those of implied loops. Any other is the variable of its own loop.
    pub fn term(&mut self, term: &Term, counters: &[(&Term, Name)]) -> String {
        term.print(&mut |part| match part {
            Term::Variable(variable) | Term::Mold(variable) => {
                let is_mold = matches!(part, Term::Mold(_));
                let name = match self.view.access(variable, is_mold) {
                    Some(Access::Import(module)) => self.names.import(&module, &variable.name),
                    _ => variable.name.clone(),
                };
                if is_mold { self.variable(&format!("ylmold_{name}"), &format!("type({name})")) } else { name }
                    .to_string()
            }
            Term::Counter(own) => {
                counters.iter().find(|(known, _)| *known == part).map_or(&own.name, |(_, name)| name).to_string()
            }
            Term::Call(name, _) => self.names.intrinsic(name).to_string(),
            Term::Bound(name, ..) => self.names.intrinsic(name).to_string(),
            _ => String::new(),
        })
    }

    /// The most that `value` is in any iteration of the loops that `terms` depend on.
    fn most<'t>(
        &mut self,
        terms: impl Iterator<Item = &'t Term>,
        variable: &str,
        value: impl FnOnce(&mut Self, &[(&Term, Name)]) -> String,
    ) -> Computed {
        let mut counters = Vec::<(&Term, Name)>::new();
        for term in terms {
            term.walk(&mut |part| {
                if matches!(part, Term::Counter(_)) && counters.iter().all(|(known, _)| *known != part) {
                    let wanted =
                        if counters.is_empty() { "jstk".to_owned() } else { format!("jstk{}", counters.len() + 1) };
                    counters.push((part, self.variable(&wanted, "integer")));
                }
            });
        }
        let mut expression = value(self, &counters);
        if counters.is_empty() {
            return Computed { statements: Vec::new(), value: expression.clone(), expression };
        }
        // A compiler would expand an implied loop with constant bounds, so the statements use a real one.
        let (variable, max) = (self.variable(variable, "integer(kind=8)"), self.names.intrinsic("max"));
        let mut statements = vec![format!("{variable} = {max}({variable}, {expression})")];
        for (counter, name) in counters.iter().rev() {
            let bounds: Vec<_> = counter.parts().into_iter().map(|bound| self.term(bound, &counters)).collect();
            let control = format!("{name} = {}", bounds[..if bounds[2] == "1" { 2 } else { 3 }].join(", "));
            expression = format!("({expression}, {control})");
            statements = block(format!("do {control}"), statements, "end do");
        }
        statements.insert(0, format!("{variable} = 0"));
        Computed { statements, value: variable.to_string(), expression: format!("maxval([0_8, {expression}])") }
    }

    /// The most iterations that a loop has. The statements that work that out are added to `statements`.
    pub fn iterations(&mut self, counter: &Term, depth: usize, statements: &mut Vec<String>) -> String {
        let Term::Counter(own) = counter else { return "1".to_owned() };
        let count = Term::count(own.bounds.clone());
        let computed = self.most(std::iter::once(&count), &format!("istnum{}", depth + 1), |writer, counters| {
            writer.term(&count, counters) + if counters.is_empty() { "" } else { " + 0_8" }
        });
        statements.extend(computed.statements);
        computed.value
    }

    fn bytes(&mut self, array: &Array) -> Computed {
        self.most(array.terms(), "istmax", |writer, counters| {
            let extents: Vec<_> = array.extents.iter().map(|extent| writer.term(extent, counters)).collect();
            let [storage_size, product, max] =
                ["storage_size", "product", "max"].map(|name| writer.names.intrinsic(name));
            let (sample, extents) = (writer.term(&array.sample, counters), extents.join(", "));
            aligned(&format!("{storage_size}({sample})/8*{product}({max}(0_8, [integer(8) :: {extents}]))"))
        })
    }

    /// One summand for each type and shape.
    fn summands(&mut self, arrays: &[Array]) -> Vec<Computed> {
        let mut counts = IndexMap::<_, usize>::new();
        arrays.iter().for_each(|array| *counts.entry(self.bytes(array)).or_default() += 1);
        let times = |text: String, count: usize| if count == 1 { text } else { format!("{text}*{count}") };
        counts
            .into_iter()
            .map(|(one, count)| Computed {
                value: times(one.value, count),
                expression: times(one.expression, count),
                ..one
            })
            .collect()
    }

    fn largest(&mut self, values: Vec<String>) -> Option<String> {
        if values.len() > 1 {
            Some(format!("{}({})", self.names.intrinsic("max"), values.join(", ")))
        } else {
            values.into_iter().next()
        }
    }

    /// The statements that leave the bytes of a slot in `total`, and the same as one expression.
    pub fn size(&mut self, needs: &Needs, roots: &[NeedId], total: &Name) -> (Vec<String>, String) {
        let (mut statements, mut known) = (Vec::new(), IndexMap::<NeedId, (Name, Option<String>)>::new());
        let mut counts = FxHashMap::<_, usize>::default();
        for id in needs.below(roots) {
            let need = &needs[id];
            let count = *counts.entry(&need.routine).and_modify(|count| *count += 1).or_insert(1);
            let wanted =
                format!("istsz{}_{}", if count == 1 { String::new() } else { count.to_string() }, need.routine);
            let name = if roots == [id] { total.clone() } else { self.variable(&wanted, "integer(kind=8)") };
            let own = self.summands(&need.arrays);
            let deepest = self.largest(need.callees.iter().map(|callee| known[callee].0.to_string()).collect());
            let summands = deepest
                .iter()
                .map(|deepest| (&[][..], deepest))
                .chain(own.iter().map(|own| (&own.statements[..], &own.value)));
            for (position, (before, summand)) in summands.enumerate() {
                statements.extend_from_slice(before);
                statements.push(if position == 0 {
                    format!("{name} = {summand}")
                } else {
                    format!("{name} = {name} + {summand}")
                });
            }
            let inner = need.callees.iter().map(|callee| known[callee].1.clone()).collect::<Option<Vec<_>>>();
            let whole = inner.map(|inner| {
                own.into_iter().map(|own| own.expression).chain(self.largest(inner)).collect::<Vec<_>>().join(" + ")
            });
            known.insert(id, (name, whole.filter(|whole| whole.len() <= MAX_EXPRESSION_BYTES)));
        }
        if roots.len() > 1 {
            statements.extend(
                self.largest(roots.iter().map(|root| known[root].0.to_string()).collect())
                    .map(|deepest| format!("{total} = {deepest}")),
            );
        }
        let whole = roots
            .iter()
            .map(|root| known[root].1.clone())
            .collect::<Option<Vec<_>>>()
            .and_then(|all| self.largest(all));
        (statements, whole.unwrap_or(total.to_string()))
    }
}
