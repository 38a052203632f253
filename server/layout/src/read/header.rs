//! The top level of a model.

use haloscope_ir::rules::SYNTAX_ERROR;
use haloscope_ir::{Span, counted};
use rustc_hash::FxHashMap;

use super::mapping::{Entry, Mapping};
use super::skeldump::SteppedDump;
use super::{Reader, numbers};
use crate::rules::INVALID_LAYOUT;
use crate::text::quoted;
use crate::yaml::Node;
use crate::{Language, Model, keys};

const DEFAULT_METHOD: &str = "POSIX";
const DEFAULT_BUFFER_MB: f64 = 50.0;
/// MPI counts ranks in an `int`.
const MAX_PROCS: i64 = i32::MAX as i64;
const MAX_VARIABLES: usize = 100_000;
const MAX_RELATED_MARKS: usize = 8;

impl Reader<'_> {
    pub(super) fn model(&mut self, root: Node<'_>, dump: Option<&SteppedDump>) -> Model {
        let mut mapping = self.mapping(root, &keys::OF_MODEL);
        let span = self.first_line(0..self.file.text.len());
        let [lang, procs, group, variables] =
            ["lang", "procs", "group", "variables"].map(|name| self.required(&mut mapping, name, span));
        let [steps, method, parameters, buffer] =
            ["steps", "method", "parameters", "buf_size_mb"].map(|name| mapping.get(name));
        self.report_misspelt(mapping);
        let mut model = Model {
            language: self.parsed(lang, language).unwrap_or(Language::C),
            procs: self.parsed(procs, |node| numbers::integer(node, 1, MAX_PROCS)).map(i64::unsigned_abs),
            steps: self.parsed(steps, |node| numbers::integer(node, 1, i64::MAX)).map_or(1, i64::unsigned_abs),
            group: self.parsed(group, text).unwrap_or_default(),
            method: self.parsed(method, text).filter(|own| !own.is_empty()).unwrap_or(DEFAULT_METHOD.to_owned()),
            parameters: self.parsed(parameters, text).unwrap_or_default(),
            buffer_mb: if buffer.is_some() { self.parsed(buffer, mebibytes) } else { Some(DEFAULT_BUFFER_MB) },
            variables: Vec::new(),
            span,
            procs_span: procs.map(Entry::span),
            buffer_span: buffer.map(Entry::span),
        };
        if let Some(dump) = dump {
            self.undo_steps(&mut model, dump, steps.is_some());
        }
        let listed = self.parsed(variables, |node| match node.items() {
            Some(items) if items.len() <= MAX_VARIABLES => Ok(items),
            Some(items) => Err(format!("a list of at most {MAX_VARIABLES} variables, not {}", items.len())),
            None => Err(format!("a list, not {}", node.describe())),
        });
        self.add_variables(&mut model, listed.into_iter().flatten());
        model
    }

    fn required<'t>(&mut self, mapping: &mut Mapping<'t>, name: &str, first_line: Span) -> Option<Entry<'t>> {
        let entry = mapping.get(name);
        if entry.is_none() {
            let diagnostic = INVALID_LAYOUT.at(first_line, format!("the model has no `{name}`")).about(name);
            self.report(mapping.explain_absence(name, diagnostic));
        }
        entry
    }

    /// The error of `parse` completes "… must be".
    fn parsed<'t, T>(&mut self, entry: Option<Entry<'t>>, parse: impl Fn(Node<'t>) -> Result<T, String>) -> Option<T> {
        let entry = entry?;
        let span = if entry.value.text().is_some() { entry.span() } else { entry.key };
        let diagnostic = |wanted| INVALID_LAYOUT.at(span, format!("`{}` must be {wanted}", entry.name));
        parse(entry.value).map_err(|wanted| self.report(diagnostic(wanted).about(entry.name))).ok()
    }

    fn undo_steps(&mut self, model: &mut Model, dump: &SteppedDump, gives_steps: bool) {
        // With `steps` there, someone has begun to mend the file, and `procs` may be right already.
        if !gives_steps {
            model.steps = dump.steps;
            model.procs = model.procs.map(|procs| if procs % dump.steps == 0 { procs / dump.steps } else { procs });
        }
        let marks: Vec<_> = dump.marks.iter().take(MAX_RELATED_MARKS).map(|own| self.file.span(own.clone())).collect();
        let message =
            format!("`skeldump` wrote this for a file of {}, and skel cannot load it", counted(dump.steps, "step"));
        let help = format!(
            "delete each `{}*` and each line on instances, and write `steps: {}` and `procs: {}`, as it is read here",
            dump.steps,
            model.steps,
            model.procs.unwrap_or(1)
        );
        let diagnostic = SYNTAX_ERROR.at(marks[0], message).help(help);
        self.warn(marks[1..].iter().fold(diagnostic, |own, &mark| own.related(mark, "and this")));
    }

    fn add_variables<'t>(&mut self, model: &mut Model, nodes: impl Iterator<Item = Node<'t>>) {
        let (mut seen, mut bytes) = (FxHashMap::default(), 0_u64);
        for node in nodes {
            let Some(variable) = self.variable(node, model) else { continue };
            let (name, at) = (quoted(&variable.name), |message| INVALID_LAYOUT.at(variable.head, message));
            let first = seen.get(&variable.name).copied();
            seen.entry(variable.name.clone()).or_insert(variable.head);
            let diagnostic = match (first, variable.checked_bytes(model.procs).and_then(|own| own.checked_add(bytes))) {
                (Some(first), _) => at(format!("there is a variable {name} already"))
                    .related(first, "it is defined here")
                    .help("rename or delete one: skel would drop all but the last"),
                (None, Some(sum)) if sum <= i64::MAX as u64 => {
                    bytes = sum;
                    model.variables.push(variable);
                    continue;
                }
                _ => at(format!("{name} is too large: with it, the bytes of a step overflow 64 bits")),
            };
            self.report(diagnostic.about(variable.name.as_str()));
        }
    }
}

fn language(node: Node<'_>) -> Result<Language, String> {
    node.text().and_then(Language::named).ok_or_else(|| format!("C or Fortran, not {}", node.describe()))
}

fn text(node: Node<'_>) -> Result<String, String> {
    node.text().map(str::to_owned).ok_or_else(|| format!("a string, not {}", node.describe()))
}

fn mebibytes(node: Node<'_>) -> Result<f64, String> {
    let size = node.text().and_then(numbers::float).filter(|&size| size >= 0.0);
    size.ok_or_else(|| format!("a number of MiB, not {}", node.describe()))
}
