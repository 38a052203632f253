//! YAML as a flat tree with byte ranges. It is built without recursion, and an alias shares its anchor's children.

use std::ops::Range;

use granit_parser::{ErrorKind, Event, Parser, ScanError};
use rustc_hash::FxHashMap;

const MAX_DEPTH: usize = 64;
const MAX_NODES: usize = 8_000_000;
/// With every alias written out. A long scalar counts once for each `SCALAR_BYTES`.
const MAX_EXPANDED_NODES: u64 = 20_000_000;
const SCALAR_BYTES: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Null,
    Scalar,
    List,
    Mapping,
}

#[derive(Clone, Copy)]
struct Stored {
    kind: Kind,
    bytes: [u32; 2],
    /// In `Tree::scalars` or `Tree::children`.
    content: [u32; 2],
}

/// Why the text was not read to its end.
pub(crate) struct Stop {
    pub offset: usize,
    pub cause: String,
    /// The YAML may be valid.
    pub is_limit: bool,
}

#[derive(Default)]
pub(crate) struct Tree {
    nodes: Vec<Stored>,
    children: Vec<u32>,
    scalars: String,
    roots: Vec<u32>,
    anchored: Vec<usize>,
    pub comments: Vec<Range<usize>>,
    /// The tree then holds what came before.
    pub stop: Option<Stop>,
}

#[derive(Clone, Copy)]
pub(crate) struct Node<'t> {
    tree: &'t Tree,
    stored: Stored,
}

impl Tree {
    pub fn parse(text: &str) -> Tree {
        let mut builder = Builder::default();
        let options = granit_parser::options! {
            flow_nesting_limit: MAX_DEPTH,
            block_nesting_limit: MAX_DEPTH,
            max_buffered_comment_events: MAX_NODES,
        };
        let outcome = Parser::new_from_str_with_options(text, options).try_for_each(|next| {
            let (event, span) = next.map_err(Stop::of)?;
            builder.take(event, span.byte_range().unwrap_or_default())
        });
        while !builder.open.is_empty() {
            builder.close(0..0);
        }
        builder.tree.anchored.sort_unstable();
        Tree { stop: outcome.err(), ..builder.tree }
    }

    pub fn documents(&self) -> impl Iterator<Item = Node<'_>> {
        self.roots.iter().map(|&id| self.node(id))
    }

    fn node(&self, id: u32) -> Node<'_> {
        Node { tree: self, stored: self.nodes[id as usize] }
    }
}

impl Stop {
    fn of(error: ScanError) -> Stop {
        let is_limit = matches!(error.kind(), ErrorKind::RecursionLimitExceeded);
        let cause = if is_limit { format!("it is nested more than {MAX_DEPTH} deep") } else { error.info() };
        Stop { offset: error.marker().byte_offset().unwrap_or(0), cause, is_limit }
    }
}

impl<'t> Node<'t> {
    pub fn range(self) -> Range<usize> {
        widened(self.stored.bytes)
    }

    pub fn is_null(self) -> bool {
        self.stored.kind == Kind::Null
    }

    pub fn is_mapping(self) -> bool {
        self.stored.kind == Kind::Mapping
    }

    pub fn text(self) -> Option<&'t str> {
        (self.stored.kind == Kind::Scalar).then(|| &self.tree.scalars[widened(self.stored.content)])
    }

    pub fn items(self) -> Option<impl ExactSizeIterator<Item = Node<'t>> + Clone> {
        let ids = (self.stored.kind == Kind::List).then(|| &self.tree.children[widened(self.stored.content)])?;
        Some(ids.iter().map(move |&id| self.tree.node(id)))
    }

    /// The keys and values as written, with no merge followed.
    pub fn own_entries(self) -> impl DoubleEndedIterator<Item = (Node<'t>, Node<'t>)> {
        let ids = if self.is_mapping() { &self.tree.children[widened(self.stored.content)] } else { &[] };
        ids.as_chunks().0.iter().map(move |&[key, value]| (self.tree.node(key), self.tree.node(value)))
    }

    /// With those that `<<` merges in. Of equal keys, the one that counts comes first.
    pub fn entries(self) -> Vec<(&'t str, Node<'t>, Node<'t>)> {
        let (mut entries, mut mappings) = (Vec::new(), vec![self]);
        while let Some(mapping) = mappings.pop() {
            for (key, value) in mapping.own_entries().rev() {
                match key.text() {
                    Some("<<") => {
                        let merged = value.items().map_or(vec![value], Iterator::collect);
                        mappings.extend(merged.into_iter().rev());
                    }
                    name => entries.extend(name.map(|name| (name, key, value))),
                }
            }
        }
        entries
    }

    pub fn get(self, wanted: &str) -> Option<Node<'t>> {
        self.entries().into_iter().find(|&(name, ..)| name == wanted).map(|(.., value)| value)
    }

    pub fn holds_anchor(self) -> bool {
        let (range, anchored) = (self.range(), &self.tree.anchored);
        anchored.get(anchored.partition_point(|&at| at < range.start)).is_some_and(|at| range.contains(at))
    }

    /// For the end of a message: `…, not a list`.
    pub fn describe(self) -> String {
        match self.stored.kind {
            Kind::Null => "nothing".to_owned(),
            Kind::Scalar => crate::text::quoted(self.text().unwrap_or_default()),
            Kind::List if self.stored.content[0] == self.stored.content[1] => "an empty list".to_owned(),
            Kind::List => "a list".to_owned(),
            Kind::Mapping => "a mapping".to_owned(),
        }
    }
}

fn widened([start, end]: [u32; 2]) -> Range<usize> {
    start as usize..end as usize
}

fn narrowed(range: Range<usize>) -> [u32; 2] {
    [range.start as u32, range.end as u32]
}

/// A collection whose end has not come yet.
struct Open {
    kind: Kind,
    start: usize,
    anchor: usize,
    first_pending: usize,
    expanded_before: u64,
}

#[derive(Default)]
struct Builder {
    tree: Tree,
    open: Vec<Open>,
    /// The children of the open collections.
    pending: Vec<u32>,
    /// Each with its expanded size.
    anchors: FxHashMap<usize, (Stored, u64)>,
    expanded: u64,
}

impl Builder {
    fn take(&mut self, event: Event<'_>, range: Range<usize>) -> Result<(), Stop> {
        let offset = range.start;
        let refusal = |cause: String| Err(Stop { offset, cause, is_limit: true });
        match event {
            Event::Comment { .. } => self.tree.comments.push(range),
            Event::Scalar { value, style, anchor_id, .. } => {
                let is_null = style.is_plain() && matches!(&*value, "" | "~" | "null" | "Null" | "NULL");
                let (kind, first) = (if is_null { Kind::Null } else { Kind::Scalar }, self.tree.scalars.len());
                self.tree.scalars.push_str(&value);
                let size = 1 + (value.len() / SCALAR_BYTES) as u64;
                self.expanded += size;
                let content = narrowed(first..self.tree.scalars.len());
                self.add(Stored { kind, bytes: narrowed(range), content }, anchor_id, size);
            }
            Event::SequenceStart { anchor_id, .. } => self.begin(Kind::List, offset, anchor_id),
            Event::MappingStart { anchor_id, .. } => self.begin(Kind::Mapping, offset, anchor_id),
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => self.close(range),
            Event::Alias { anchor_id, .. } => {
                let Some(&(target, size)) = self.anchors.get(&anchor_id) else {
                    return refusal("this alias stands inside what it names".to_owned());
                };
                self.expanded += size;
                if self.expanded > MAX_EXPANDED_NODES {
                    return refusal(format!("its aliases expand to more than {MAX_EXPANDED_NODES} values"));
                }
                self.add(Stored { bytes: narrowed(range), ..target }, 0, size);
            }
            _ => {}
        }
        if self.tree.nodes.len() + self.tree.comments.len() > MAX_NODES {
            return refusal(format!("it has more than {MAX_NODES} values"));
        }
        Ok(())
    }

    fn begin(&mut self, kind: Kind, start: usize, anchor: usize) {
        self.open.push(Open { kind, start, anchor, first_pending: self.pending.len(), expanded_before: self.expanded });
        self.expanded += 1;
    }

    /// `bracket` is empty in block style, where a collection ends with its last child.
    fn close(&mut self, bracket: Range<usize>) {
        let Some(open) = self.open.pop() else { return };
        let last = self.pending[open.first_pending..].last().map(|&id| self.tree.nodes[id as usize].bytes[1] as usize);
        let end = if bracket.is_empty() { last.unwrap_or(open.start) } else { bracket.end };
        let first = self.tree.children.len();
        self.tree.children.extend(self.pending.drain(open.first_pending..));
        let (bytes, content) = (narrowed(open.start..end.max(open.start)), narrowed(first..self.tree.children.len()));
        self.add(Stored { kind: open.kind, bytes, content }, open.anchor, self.expanded - open.expanded_before);
    }

    fn add(&mut self, node: Stored, anchor: usize, size: u64) {
        if anchor != 0 {
            self.anchors.insert(anchor, (node, size));
            self.tree.anchored.push(node.bytes[0] as usize);
        }
        let siblings = if self.open.is_empty() { &mut self.tree.roots } else { &mut self.pending };
        siblings.push(self.tree.nodes.len() as u32);
        self.tree.nodes.push(node);
    }
}
