//! One variable, in any of its three forms.

use haloscope_ir::{Diagnostic, Span, counted};

use super::mapping::{Entry, MAX_MISSPELT_BYTES, Mapping};
use super::numbers::{self, MAX_INDEX};
use super::{Reader, skeldump};
use crate::region::{Interval, Regions};
use crate::rules::INVALID_LAYOUT;
use crate::text::quoted;
use crate::yaml::Node;
use crate::{Array, Model, Shape, Type, Value, Variable, keys};

/// ADIOS's own tools stop at 16.
const MAX_DIMENSIONS: usize = 32;
const FORMS: &str = "give `dims: scalar`, or `dims` and `decomposition`, or `global-dims` and `decomp-procs`";

type Parsed<T> = Result<T, Box<Diagnostic>>;

/// A variable as it is written.
struct Written<'t, 'm> {
    mapping: Mapping<'t>,
    name: Option<&'t str>,
    head: Span,
    model: &'m Model,
}

impl Reader<'_> {
    pub(super) fn variable(&mut self, node: Node<'_>, model: &Model) -> Option<Variable> {
        let span = self.span(node);
        if !node.is_mapping() {
            let message = format!("a variable must be a mapping with `name` and `type`, not {}", node.describe());
            self.report(INVALID_LAYOUT.at(span, message));
            return None;
        }
        let mapping = self.mapping(node, &keys::OF_VARIABLE);
        let named = mapping.get("name").map(|entry| entry.value);
        // A name that an alias brings in is written elsewhere.
        let name_span = named.map(|name| self.span(name)).filter(|own| span.start <= own.start && own.end <= span.end);
        let name_span = name_span.unwrap_or_else(|| self.first_line(node.range()));
        let is_on_first_line = self.file.line_of(node.range().start) == self.file.line_of(name_span.range().start);
        let head = if is_on_first_line { name_span } else { Span { start: span.start, ..name_span } };
        self.reading.variables.push([head, span]);

        let name = named.and_then(Node::text).filter(|name| !name.trim().is_empty());
        let mut written = Written { mapping, name, head, model };
        let name = name.ok_or_else(|| written.lacks("name"));
        let data_type = written.data_type();
        let shape = written.shape(data_type.as_ref().is_ok_and(|own| own.is_string()));
        self.report_misspelt(written.mapping);
        let (name, data_type, shape) = (self.reported(name), self.reported(data_type), self.reported(shape));
        Some(Variable { name: name?.to_owned(), data_type: data_type?, shape: shape?, name_span, head, span })
    }

    fn reported<T>(&mut self, parsed: Parsed<T>) -> Option<T> {
        parsed.map_err(|diagnostic| self.report(*diagnostic)).ok()
    }
}

impl<'t> Written<'t, '_> {
    fn title(&self) -> String {
        self.name.map_or("this variable".to_owned(), quoted)
    }

    fn finding(&self, span: Span, message: String) -> Diagnostic {
        Diagnostic { subject: self.name.map(Into::into), ..INVALID_LAYOUT.at(span, message) }
    }

    fn span(&self, node: Node<'_>) -> Span {
        Span::new(self.head.file, node.range())
    }

    fn lacks(&mut self, key: &str) -> Box<Diagnostic> {
        let diagnostic = self.finding(self.head, format!("{} has no `{key}`", self.title()));
        self.mapping.explain_absence(key, diagnostic).into()
    }

    /// `wanted` completes "… must be".
    fn wrong(&self, what: &str, node: Node<'_>, wanted: String) -> Box<Diagnostic> {
        let message = format!("{what} of {} must be {wanted}", self.title());
        self.finding(self.head, message).related(self.span(node), "here").into()
    }

    fn data_type(&mut self) -> Parsed<&'static Type> {
        let entry = self.mapping.get("type").ok_or_else(|| self.lacks("type"))?;
        let name = entry.value.text().unwrap_or_default().trim();
        Type::named(name).ok_or_else(|| {
            let meant = (name.len() <= MAX_MISSPELT_BYTES).then(|| Type::meant_by(name)).flatten();
            let help = meant.map_or(
                "the types include `double`, `real`, `integer`, `long`, `byte`, `complex` and `string`".to_owned(),
                |meant| format!("did you mean `{meant}`?"),
            );
            self.finding(entry.span(), format!("{} is not a type of skel", entry.value.describe())).help(help).into()
        })
    }

    /// Of several forms, skel takes the first in this order.
    fn shape(&mut self, is_string: bool) -> Parsed<Shape> {
        let [dims, blocks, global, parts] =
            ["dims", "decomposition", "global-dims", "decomp-procs"].map(|key| self.mapping.get(key));
        let array = match (dims, blocks, global, parts) {
            (Some(dims), ..) if dims.value.text().map(str::trim) == Some("scalar") => return self.scalar(is_string),
            (Some(dims), ..) if dims.value.items().is_none() => {
                let wanted = format!("`scalar` or a list of sizes, not {}", dims.value.describe());
                return Err(self.wrong("`dims`", dims.value, wanted));
            }
            (_, Some(blocks), ..) => self.listed(blocks, dims)?,
            (.., Some(global), Some(parts)) => self.regular(global, parts)?,
            _ => {
                let absent = match (dims, global, parts) {
                    (_, Some(_), _) => &["decomp-procs"][..],
                    (.., Some(_)) => &["global-dims"],
                    (Some(_), ..) => &["decomposition"],
                    _ => &["dims", "global-dims", "decomp-procs", "decomposition"],
                };
                let diagnostic =
                    self.finding(self.head, format!("{} has no `{}`", self.title(), absent[0])).help(FORMS);
                return Err(absent.iter().fold(diagnostic, |own, key| self.mapping.explain_absence(key, own)).into());
            }
        };
        let too_large =
            || self.finding(self.head, format!("{} is too large: its size overflows 64 bits", self.title()));
        Ok(Shape::Array(array.ok_or_else(too_large)?))
    }

    fn scalar(&self, is_string: bool) -> Parsed<Shape> {
        let given = match (self.mapping.get("value"), self.mapping.get("values")) {
            (Some(entry), _) => Some(entry.value),
            (None, Some(Entry { value: list, .. })) => {
                let wrong = || self.wrong("`values`", list, "a list of mappings, as in `[{val: 1}]`".to_owned());
                let first = list.items().ok_or_else(wrong)?.next();
                first.map(|first| first.get("val").ok_or_else(wrong)).transpose()?.filter(|node| !node.is_null())
            }
            (None, None) => None,
        };
        let text_of = |node: Node<'t>| {
            node.text()
                .ok_or_else(|| self.wrong("the value", node, format!("a number or a string, not {}", node.describe())))
        };
        let text = given.map(text_of).transpose()?;
        let length = match self.mapping.get("len") {
            _ if !is_string => 1,
            Some(entry) => self.integer("`len`", entry.value, 0)? as u64,
            None => text.map_or(1, |text| text.len() as u64),
        };
        let value = text.map(|text| if is_string { Value::Text(text.to_owned()) } else { numbers::value(text) });
        Ok(Shape::Scalar { value, length })
    }

    fn integer(&self, what: &str, node: Node<'_>, least: i64) -> Parsed<i64> {
        numbers::integer(node, least, MAX_INDEX).map_err(|wanted| self.wrong(what, node, wanted))
    }

    fn per_dimension<'n>(
        &self,
        what: &str,
        node: Node<'n>,
    ) -> Parsed<impl ExactSizeIterator<Item = Node<'n>> + use<'n>> {
        match node.items().filter(|items| items.len() > 0) {
            Some(items) if items.len() <= MAX_DIMENSIONS => Ok(items),
            Some(items) => {
                Err(self.wrong(what, node, format!("of at most {MAX_DIMENSIONS} dimensions, not {}", items.len())))
            }
            None => {
                Err(self.wrong(what, node, format!("a list with an entry for each dimension, not {}", node.describe())))
            }
        }
    }

    fn sizes(&self, entry: Entry<'_>) -> Parsed<Vec<u64>> {
        let (list, item) = (format!("`{}`", entry.name), format!("each entry in `{}`", entry.name));
        let sizes =
            self.per_dimension(&list, entry.value)?.map(|node| self.integer(&item, node, 1).map(i64::unsigned_abs));
        let mut sizes = sizes.collect::<Parsed<Vec<_>>>()?;
        self.model.language.reorder(&mut sizes);
        Ok(sizes)
    }

    fn disagreement(&self, sides: [(String, Span, usize); 2]) -> Box<Diagnostic> {
        let [(one, _, own), (other, _, others)] = &sides;
        let message = format!("{} has {} in {one}, but {others} in {other}", self.title(), counted(own, "dimension"));
        let related = |own: Diagnostic, (_, span, count)| own.related(span, counted(count, "dimension"));
        sides.into_iter().fold(self.finding(self.head, message), related).into()
    }

    fn regular(&self, global: Entry<'_>, parts: Entry<'_>) -> Parsed<Option<Array>> {
        let (dims, counts) = (self.sizes(global)?, self.sizes(parts)?);
        if dims.len() != counts.len() {
            let side =
                |(entry, count): (Entry<'_>, usize)| (format!("`{}`", entry.name), self.span(entry.value), count);
            return Err(self.disagreement([(global, dims.len()), (parts, counts.len())].map(side)));
        }
        Ok(Array::regular(dims, counts, parts.span()))
    }

    /// `dims` is only the first block's size, so it says no more than the number of dimensions.
    fn listed(&self, entry: Entry<'_>, dims: Option<Entry<'_>>) -> Parsed<Option<Array>> {
        let wrong =
            || self.wrong("`decomposition`", entry.value, format!("a list of blocks, not {}", entry.value.describe()));
        let nodes = entry.value.items().ok_or_else(wrong)?;
        let (source, model_node) = match dims {
            Some(dims) => ("`dims`", dims.value),
            None => ("rank 0's block", nodes.clone().next().ok_or_else(wrong)?),
        };
        let ndim = self.per_dimension(source, model_node)?.len();
        let (mut intervals, mut places) = (Vec::new(), Vec::with_capacity(nodes.len()));
        for (rank, node) in nodes.enumerate() {
            let first = intervals.len();
            for pair in self.per_dimension("each block", node)? {
                intervals.push(self.interval(pair)?);
            }
            let (span, count) = (self.span(node), intervals.len() - first);
            if count != ndim {
                let expected = (source.to_owned(), self.span(model_node), ndim);
                return Err(self.disagreement([expected, (format!("rank {rank}'s block"), span, count)]));
            }
            self.model.language.reorder(&mut intervals[first..]);
            places.push(span.start..span.end);
        }
        if places.is_empty() {
            return Err(wrong());
        }
        Ok(Array::listed(Regions { ndim, intervals }, places, self.model.group == skeldump::GROUP, entry.key))
    }

    /// `[4, 3]` has no cells: that is how `skeldump` shows a rank that writes none.
    fn interval(&self, pair: Node<'_>) -> Parsed<Interval> {
        let mut ends = pair.items().into_iter().flatten();
        let (Some(first), Some(last), None) = (ends.next(), ends.next(), ends.next()) else {
            return Err(self.wrong("each dimension in a block", pair, "a pair `[first, last]`".to_owned()));
        };
        let (first, last) = (self.integer("a first index", first, 0)?, self.integer("a last index", last, -1)?);
        if last + 1 < first {
            return Err(self.wrong("a range", pair, format!("in rising order, not from {first} to {last}")));
        }
        Ok(Interval { start: first as u64, end: (last + 1) as u64 })
    }
}
