//! Where new statements can go in a routine, whichever branches the preprocessor takes.

use std::ops::Range;

use haloscope_fortran::ScopeRef;
use haloscope_fortran::syntax::Declare;
use haloscope_fortran::unit::{Item, ItemKind};
use haloscope_ir::Span;
use haloscope_ir::allowance::checkpoint;
use rustc_hash::FxHashMap;

use super::layout::Spelling;
use super::{Obstacle, obstacle};

/// Offsets in the file that holds the routine's header, each with one whose line has the indent to follow.
pub(super) struct Places {
    pub uses: [usize; 2],
    pub declarations: [usize; 2],
    /// After the specification part and the statement functions.
    pub statements: [usize; 2],
}

/// Where `span` stands in the text of the routine itself.
pub(super) fn range_in(scope: ScopeRef<'_>, span: Span) -> Option<Range<usize>> {
    scope.unit.beside(span, scope.header.span).map(Span::range)
}

/// Widens `range` over each conditional that it reaches into, unless that holds all of `range` and of `whole` in one arm.
pub(super) fn lifted(scope: ScopeRef<'_>, mut range: Range<usize>, whole: &Range<usize>) -> Range<usize> {
    checkpoint();
    let near = [range.start, range.end].map(|offset| scope.unit.branches_up_to(offset, scope.header.span));
    let mut branches: Vec<_> = near.into_iter().flatten().collect();
    branches.sort_by_key(|branch| std::cmp::Reverse(branch.arm.start));
    for group in branches.iter().map(|branch| branch.group.range()) {
        let cuts = |offset: usize| group.start < offset && offset < group.end;
        let holds_all =
            |arm: Range<usize>| arm.start <= range.start.min(whole.start) && range.end.max(whole.end) <= arm.end;
        if (cuts(range.start) || cuts(range.end))
            && !branches.iter().any(|branch| branch.group.range() == group && holds_all(branch.arm.range()))
        {
            range = range.start.min(group.start)..range.end.max(group.end);
        }
    }
    range
}

/// One routine can be written out in several arms of a conditional. Gives the configurations of each such text.
pub(super) fn by_text<'p>(variants: &[ScopeRef<'p>]) -> impl Iterator<Item = Vec<ScopeRef<'p>>> + use<'p> {
    let mut texts = indexmap::IndexMap::<_, Vec<_>>::new();
    variants.iter().for_each(|&scope| texts.entry(scope.last.text_only()).or_default().push(scope));
    texts.into_values()
}

impl Places {
    /// `variants` are one routine in several configurations. New declarations follow those that `must_follow`, also
    /// where an include file holds them.
    pub fn of(variants: &[ScopeRef<'_>], must_follow: impl Fn(&Declare) -> bool) -> Result<Places, Obstacle> {
        let header = variants[0].header.span;
        let mixed =
            |span| obstacle(span, "a conditional or an include file here holds both declarations and statements");
        let (mut uses, mut declarations, mut statements) = ([0; 2], [0; 2], [0; 2]);
        let (mut after_header, mut first_other, mut first_statement) = ([0; 2], usize::MAX, usize::MAX);
        for &scope in variants {
            let end = range_in(scope, scope.last)
                .filter(|_| scope.header.span.file == header.file)
                .ok_or_else(|| mixed(header))?;
            let place = |span: Span| range_in(scope, span).ok_or_else(|| mixed(span));
            let after = |span: Span| place(span).map(|own| [lifted(scope, own.end..own.end, &end).end, own.start]);
            let functions = scope.statement_functions();
            let start = scope
                .body
                .get(functions.len())
                .map_or(Ok(end.start), |first| place(first.span).map(|own| own.start))?;
            first_statement = first_statement.min(start);
            after_header = after_header.max(after(scope.header.span)?);
            let by_span: FxHashMap<_, _> = scope.declarations.iter().rev().map(|own| (own.span, own)).collect();
            for Item { kind, span } in &scope.items {
                let declare = by_span.get(span).copied();
                let is_late = place(*span)?.start >= start;
                if is_late
                    && (*kind == ItemKind::Preamble
                        || declare.is_some_and(|declare| declare.type_spec.is_some() || declare.shape.is_some())
                        || *kind == ItemKind::Block)
                {
                    return Err(mixed(*span));
                } else if is_late {
                    continue;
                }
                let is_own = span.call == scope.header.span.call;
                let is_use = scope
                    .uses
                    .iter()
                    .any(|statement| statement.module.span.call == span.call && statement.module.span.touches(*span));
                if is_use && is_own {
                    uses = uses.max(after(*span)?);
                } else if !is_use && !matches!(kind, ItemKind::Include | ItemKind::Directive(_)) {
                    first_other = first_other.min(place(*span)?.start);
                }
                if *kind == ItemKind::Preamble || declare.is_some_and(|declare| is_own || must_follow(declare)) {
                    declarations = declarations.max(after(*span)?);
                }
                statements = statements.max(after(*span)?);
            }
            functions
                .iter()
                .try_for_each(|function| after(function.span).map(|own| statements = statements.max(own)))?;
        }
        let is_indented = uses > after_header && uses[0] <= first_other;
        let uses = if is_indented { uses } else { [after_header[0], first_other.min(first_statement)] };
        let declarations = if declarations[0] > uses[0] { declarations } else { uses };
        let statements = [statements[0].max(declarations[0]), first_statement];
        if after_header[0] > first_other || statements[0] > first_statement {
            Err(mixed(header))
        } else {
            Ok(Places { uses, declarations, statements })
        }
    }
}

impl Spelling {
    /// That of the routine's header.
    pub fn of(scope: ScopeRef<'_>) -> Spelling {
        let header = scope.header.span;
        let file = scope.program.search.sources().get(header.file);
        let keyword = file.text[header.range()].split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default();
        Spelling {
            is_upper: !keyword.contains(|c: char| c.is_ascii_lowercase()),
            macros: scope.unit.provenance.macros.clone(),
            ..Spelling::default()
        }
    }

    /// Spells `name` as the text at `span` does, unless a macro or a continuation stands there.
    pub fn keep(&mut self, scope: ScopeRef<'_>, name: &str, span: Span) {
        let file = scope.program.search.sources().get(span.file);
        let text = Some(&file.text[span.range()]).filter(|text| text.eq_ignore_ascii_case(name));
        self.names.extend(text.map(|text| (name.into(), text.to_owned())));
    }
}
