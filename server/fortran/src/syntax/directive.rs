//! OpenMP and OpenACC directives.

use haloscope_grammars::directives;
use haloscope_ir::allowance::interruptible;
use haloscope_ir::{Name, Span};
use tree_sitter::Node;

use super::{Cursor, Expr, ExprKind};
use crate::text::{Model, words};

#[derive(Clone, Debug)]
pub struct Directive {
    pub model: Model,
    /// Its keywords without blanks, as `paralleldo`, and without `end`.
    pub name: Name,
    pub is_end: bool,
    /// The names in parentheses after its keywords.
    pub arguments: Vec<Name>,
    pub clauses: Vec<Clause>,
    /// Every name in parentheses.
    pub mentions: Vec<Name>,
    /// From its first keyword to its last clause.
    pub text: Span,
    /// From the start of its first line.
    pub span: Span,
    /// The end of the last statement or directive that belongs to it.
    pub last: Span,
}

#[derive(Clone, Debug)]
pub struct Clause {
    pub name: Name,
    pub names: Vec<Name>,
    /// Only of the clauses that count threads or loops.
    pub values: Vec<Expr>,
}

const REGIONS: [&str; 22] = [
    "parallel",
    "parallelsections",
    "parallelworkshare",
    "parallelmaster",
    "parallelmasked",
    "kernels",
    "serial",
    "data",
    "host_data",
    "target",
    "targetdata",
    "teams",
    "targetteams",
    "targetparallel",
    "critical",
    "master",
    "masked",
    "single",
    "sections",
    "workshare",
    "task",
    "taskgroup",
];
const PRIVATIZING: [&str; 6] = ["private", "firstprivate", "lastprivate", "reduction", "linear", "in_reduction"];

impl Directive {
    /// `text` follows the sentinel. `None` if it is malformed.
    pub(crate) fn parse(model: Model, text: Cursor<'_>, span: Span) -> Option<Directive> {
        const SENTINEL: &str = "!$omp ";
        let tree = interruptible(|must_stop| directives::parse(&format!("{SENTINEL}{}", text.text()), must_stop))?;
        let part = |node: Node<'_>| text.part(node.start_byte() - SENTINEL.len()..node.end_byte() - SENTINEL.len());
        let (mut name, mut arguments, mut clauses, mut mentions) = (String::new(), Vec::new(), Vec::new(), Vec::new());
        let root = tree.root_node().named_child(0)?;
        for node in root.named_children(&mut root.walk()).skip(1) {
            let (word, list) = (part(node.child_by_field_name("name")?).text(), node.named_child(1));
            let listed = list.iter().flat_map(|list| list.named_children(&mut list.walk()).collect::<Vec<_>>());
            let names =
                listed.filter(|item| item.kind() == "identifier").map(|item| Name::from(part(item).text())).collect();
            mentions.extend(list.iter().flat_map(|&list| words(part(list).text())).map(|(_, word)| Name::from(word)));
            // These are constructs where they come first, and clauses after another.
            let is_clause =
                !matches!(&*name, "" | "end" | "target" | "task") && matches!(word, "ordered" | "wait" | "update");
            if node.kind() == "construct" && !is_clause {
                (name, arguments) = (name + word, names);
            } else {
                let counts = list.filter(|_| matches!(word, "num_threads" | "collapse" | "tile"));
                let values = counts.and_then(|list| part(list).group()?.expressions().ok()).unwrap_or_default();
                clauses.push(Clause { name: word.into(), names, values });
            }
        }
        let (is_end, name) = (name.starts_with("end"), name.trim_start_matches("end").into());
        Some(Directive { model, name, is_end, arguments, clauses, mentions, text: text.span(), span, last: span })
    }

    pub fn clause(&self, name: &str) -> Option<&Clause> {
        self.clauses.iter().find(|clause| clause.name == name)
    }

    /// As `none` for `default(none)`.
    pub fn default(&self) -> Option<&str> {
        Some(self.clause("default")?.names.first()?)
    }

    pub fn privatized(&self) -> impl Iterator<Item = &Name> {
        self.clauses
            .iter()
            .filter(|clause| PRIVATIZING.contains(&clause.name.as_str()))
            .flat_map(|clause| &clause.names)
    }

    pub fn is_declarative(&self) -> bool {
        matches!(&*self.name, "routine" | "threadprivate") || self.name.starts_with("declare")
    }

    pub fn is_loop(&self) -> bool {
        !self.is_declarative()
            && ["do", "simd", "loop", "distribute"].iter().any(|ending| self.name.ends_with(ending))
            && self.name != "orderedsimd"
    }

    pub fn is_region(&self) -> bool {
        REGIONS.contains(&&*self.name)
            || self.name == "ordered" && self.clause("depend").is_none()
            || self.name == "atomic" && self.clause("capture").is_some()
    }

    /// How many nested loops it applies to.
    pub fn depth(&self) -> usize {
        match (
            self.clause("collapse").map(|clause| clause.values.first().map(|value| &value.kind)),
            self.clause("tile"),
        ) {
            (Some(Some(ExprKind::Number { digits, .. })), _) => digits.parse().unwrap_or(1),
            (Some(_), _) => usize::MAX,
            (None, tile) => tile.map_or(1, |tile| tile.values.len().max(1)),
        }
    }

    /// It starts threads, gangs or tasks, or moves what it holds to a device.
    pub fn is_compute(&self) -> bool {
        let starts =
            ["parallel", "kernels", "serial", "teams", "task", "target"].iter().any(|word| self.name.starts_with(word));
        starts && !matches!(&*self.name, "targetdata" | "taskgroup")
    }

    /// It is a loop whose iterations may run at once.
    pub fn spreads_iterations(&self) -> bool {
        self.is_loop() && self.clause("seq").is_none()
    }

    /// Threads take turns in it, or only one enters.
    pub fn is_exclusive(&self) -> bool {
        matches!(&*self.name, "critical" | "atomic" | "ordered" | "master" | "masked" | "single")
    }
}
