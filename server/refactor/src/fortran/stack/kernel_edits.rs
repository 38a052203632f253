//! The edits of the routines that take a stack, of their interfaces, and of the calls of them.

use haloscope_fortran::ScopeRef;
use haloscope_fortran::unit::ItemKind;
use haloscope_ir::{Name, Span};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

use super::names::Names;
use super::tree::Tree;
use super::{Order, aligned};
use crate::fortran::census::Call;
use crate::fortran::editor::Editor;
use crate::fortran::layout::Spelling;
use crate::fortran::places::{Places, by_text, lifted, range_in};
use crate::fortran::{Obstacle, obstacle};

/// A message that is longer may not fit on a line in fixed form.
const MAX_MESSAGE: usize = 60;

/// Edits every routine that takes a stack. `passed` names the stack that each of the driver's calls passes.
pub(super) fn edit(tree: &Tree<'_>, passed: &FxHashMap<Span, Name>, editor: &mut Editor) -> Result<(), Obstacle> {
    let routines = || tree.census.iter().filter(|(path, _)| tree.need_of.contains_key(*path));
    let (mut dummies, mut copies) = (FxHashMap::default(), FxHashMap::default());
    for (path, routine) in routines() {
        let dummy = Names::new(&[&routine.variants[..], &routine.interfaces].concat()).fresh("ydstack");

        let moved: IndexSet<_> = tree.moved(path).collect();
        for text in by_text(&routine.variants) {
            let mut names = Names::new(&routine.variants);
            names.reserve(&dummy);
            copies.insert(path, edit_routine(&text, &mut names, &dummy, &moved, editor)?);
        }
        for variants in by_text(&routine.interfaces) {
            let variants = &variants[..];
            let mut names = Names::new(variants);
            let declaration = format!("type({}), intent(in) :: {dummy}", names.stack_type());
            add_dummy(variants, &names, &dummy, editor)?;
            declare(variants[0], &Places::of(variants, |_| false)?, &names, vec![declaration], editor);
        }
        dummies.insert(path, dummy);
    }
    for (path, routine) in routines() {
        let mut sites = IndexMap::<_, Vec<_>>::new();
        routine
            .calls
            .iter()
            .for_each(|call| sites.entry(closing(call.site.list, call.site.name_span)).or_default().push(call));
        for calls in sites.values() {
            let stack = |call: &&Call<'_>| {
                passed
                    .get(&call.site.name_span.text_only())
                    .filter(|_| tree.census.get_index_of(&call.caller.path()) == Some(0))
                    .or(copies.get(&call.caller.path()))
            };
            let name = stack(&calls[0]).filter(|name| calls.iter().all(|call| stack(call) == Some(name)));
            let name = name.ok_or_else(|| {
                obstacle(
                    calls[0].site.name_span,
                    "the routines that share this call have different names for their stacks",
                )
            })?;
            let is_by_keyword =
                calls.iter().all(|call| call.site.interface.is_some()) || calls.iter().any(|call| needs_keyword(call));
            let argument = if is_by_keyword { format!("{}={name}", dummies[path]) } else { name.to_string() };
            let lists: Vec<_> =
                calls.iter().map(|call| (call.site.list, call.site.name_span, call.site.arguments.len())).collect();
            append(calls[0].caller, &lists, &Spelling::of(calls[0].caller).apply(&argument), editor)?;
        }
    }
    Ok(())
}

/// The position after its last argument is not the last dummy's.
fn needs_keyword(Call { caller, site }: &Call<'_>) -> bool {
    site.has_keywords || site.arguments.len() < caller.program.scope(site.candidates[0]).header.dummies.len()
}

fn closing(list: Option<Span>, name: Span) -> Span {
    list.map_or(Span { start: name.end, ..name }, |list| Span { start: list.end - 1, end: list.end - 1, ..list })
        .text_only()
}

/// Adds an item to a list, of which `variants` gives the parentheses, the name before them and the number of items.
fn append(
    scope: ScopeRef<'_>,
    variants: &[(Option<Span>, Span, usize)],
    item: &str,
    editor: &mut Editor,
) -> Result<(), Obstacle> {
    for &(list, name, count) in variants {
        let at = closing(list, name);
        if variants.iter().any(|&(list, name, other)| closing(list, name) == at && (other == 0) != (count == 0)) {
            return Err(obstacle(name, "this list is empty in only some configurations"));
        }
        let draft = editor.at(scope, at);
        let before = draft.file.line_before(at.range().start);
        // In `( a, b )`, the blank stays before the parenthesis.
        let blanks = if before.trim_end().ends_with(|c: char| c.is_ascii_alphanumeric() || c == ')') && before.len() > 7
        {
            before.len() - before.trim_end().len()
        } else {
            0
        };
        let offset = at.range().start - blanks;
        let text = if list.is_none() {
            format!("({item})")
        } else if count == 0 {
            item.to_owned()
        } else {
            format!(", {item}")
        };
        draft.replace(offset..offset, text);
    }
    Ok(())
}

fn add_dummy(variants: &[ScopeRef<'_>], names: &Names<'_>, dummy: &str, editor: &mut Editor) -> Result<(), Obstacle> {
    let lists: Vec<_> =
        variants.iter().map(|scope| (scope.header.list, scope.header.name.span, scope.header.dummies.len())).collect();
    append(variants[0], &lists, &names.spelling.apply(dummy), editor)
}

pub(super) fn declare(
    scope: ScopeRef<'_>,
    places: &Places,
    names: &Names<'_>,
    declarations: Vec<String>,
    editor: &mut Editor,
) {
    let draft = editor.at(scope, scope.header.span);
    draft.insert(places.uses[0], Order::Use as u8, &draft.indent(places.uses[1]), &names.use_statements());
    draft.insert(
        places.declarations[0],
        Order::Declaration as u8,
        &draft.indent(places.declarations[1]),
        &names.spelt(declarations),
    );
}

/// Gives the name of the routine's own copy of the stack.
fn edit_routine(
    variants: &[ScopeRef<'_>],
    names: &mut Names<'_>,
    dummy: &Name,
    moved: &IndexSet<&Name>,
    editor: &mut Editor,
) -> Result<Name, Obstacle> {
    let scope = variants[0];
    let places =
        Places::of(variants, |declare| declare.entities.iter().any(|entity| moved.contains(&entity.name.name)))?;
    let (stack_type, copy) = (names.stack_type(), names.fresh("ylstack"));
    let mut declarations =
        vec![format!("type({stack_type}), intent(in) :: {dummy}"), format!("type({stack_type}) :: {copy}")];
    let mut statements = vec![format!("{copy} = {dummy}")];
    for &array in moved {
        names.spelling.keep(scope, array, scope.symbols[array].name.span);
        // An internal procedure must not take its host's pointer for its own.
        let is_hosts = scope.parent().is_some_and(|host| host.has_body() && host.symbols.contains_key(array));
        let (pointer, sizeof) =
            (names.fresh(&format!("ip_{array}_{}", if is_hosts { "2" } else { "" })), names.intrinsic("sizeof"));
        declarations.push(format!("pointer({pointer}, {array})"));
        statements.push(format!("{pointer} = {copy}%l"));
        statements.push(format!("{copy}%l = {copy}%l + {}", aligned(&format!("{sizeof}({array})"))));
    }
    if !moved.is_empty() {
        let mut own = Spelling::of(scope);
        own.keep(scope, scope.name(), scope.header.name.span);
        let name = own.apply(scope.name());
        let message = Some(format!("'stack overflow in {name}'")).filter(|message| message.len() <= MAX_MESSAGE);
        statements.push(format!(
            "if ({copy}%l > {copy}%u) error stop {}",
            message.unwrap_or(format!("'stack overflow in ' // '{name}'"))
        ));
    }
    add_dummy(variants, names, dummy, editor)?;
    declare(scope, &places, names, declarations, editor);
    move_routine_directive(scope, &places, editor);
    let draft = editor.at(scope, scope.header.span);
    draft.insert(
        places.statements[0],
        Order::Statement as u8,
        &draft.indent(places.statements[1]),
        &names.spelt(statements),
    );
    Ok(copy)
}

/// Some compilers want `!$acc routine` after the declarations.
fn move_routine_directive(scope: ScopeRef<'_>, places: &Places, editor: &mut Editor) {
    for item in &scope.items {
        let ItemKind::Directive(index) = item.kind else { continue };
        let directive = &scope.directives[index];
        let is_own = directive.name == "routine" && directive.arguments.iter().all(|name| name == scope.name());
        let Some(range) = range_in(scope, directive.span)
            .filter(|range| is_own && *range == directive.span.range() && range.end < places.declarations[0])
        else {
            continue;
        };
        let end = range_in(scope, scope.last).unwrap_or_default();
        if lifted(scope, range.end..range.end, &end).is_empty() {
            editor.at(scope, directive.span).move_lines(range, places.declarations[0], Order::Directive as u8);
        }
    }
}
