//! Sorts a file's statements into its scopes.

use std::sync::{Arc, OnceLock};

use haloscope_ir::allowance::{Exceeded, checkpoint};
use haloscope_ir::{Name, Span};
use haloscope_source::SourceFile;

use super::blocks::Blocks;
use super::{Fault, FaultKind, Item, ItemKind, Scope, Unit, hidden};
use crate::syntax::{
    Attributes, Cursor, Directive, Error, Expecting, Head, Header, ScopeKind, Specification, Statement,
};
use crate::text::{self, Defines, Form, Line, LineKind, Provenance, words};

const MAX_SCOPE_DEPTH: usize = 64;

impl Unit {
    pub(crate) fn parse(
        file: &Arc<SourceFile>,
        defines: &Defines,
        find: &dyn Fn(&str, &std::path::Path) -> Option<Arc<SourceFile>>,
    ) -> Unit {
        let form = Form::of(file);
        let (lines, provenance) = text::scan(file, form, defines, find);
        let mut builder =
            Builder { form, provenance: &provenance, scopes: Vec::new(), open: Vec::new(), lacks_include: false };
        lines.iter().for_each(|line| builder.line(line));
        while let Some(frame) = builder.open.last() {
            builder.close_unfinished(lines.last().map_or(builder.scopes[frame.scope].last, |line| line.span));
        }
        Unit {
            file: file.clone(),
            form,
            defines: defines.clone(),
            scopes: builder.scopes,
            provenance,
            refusal: None,
            directory: OnceLock::new(),
        }
    }

    pub(crate) fn unread(file: &Arc<SourceFile>, defines: &Defines, cause: Exceeded) -> Unit {
        let span = file.span(0..0);
        let mut scope = Scope::new(Header::nameless(ScopeKind::Program, span), None, None);
        scope.is_fragment = true;
        scope.hidden = words(&file.text.to_ascii_lowercase()).map(|(_, word)| Name::from(word)).collect();
        scope.faults.push(Fault { kind: FaultKind::Limit, span, message: cause.to_string().into() });
        let (form, provenance) = (Form::of(file), Provenance::default());
        Unit {
            directory: OnceLock::new(),
            file: file.clone(),
            form,
            defines: defines.clone(),
            scopes: vec![scope],
            provenance,
            refusal: Some(cause),
        }
    }
}

struct Builder<'a> {
    form: Form,
    provenance: &'a Provenance,
    scopes: Vec<Scope>,
    open: Vec<Frame>,
    /// A file that may define macros was not found.
    lacks_include: bool,
}

struct Frame {
    scope: usize,
    is_after_contains: bool,
    interface: Option<Interface>,
    blocks: Blocks,
}

struct Interface {
    generic: Option<Name>,
    is_abstract: bool,
}

impl Builder<'_> {
    fn line(&mut self, line: &Line) {
        checkpoint();
        let text = Cursor::new(&line.text, self.form.is_fixed());
        match line.kind {
            LineKind::Code(_) => match text.statement(self.expecting()) {
                Ok(statement) => self.statement(statement, line),
                Err(error) => self.unreadable(error, line),
            },
            LineKind::Limit(cause) => self.fault(FaultKind::Limit, line, cause),
            LineKind::Include(index) => {
                let include = &self.provenance.includes[index];
                let is_missed = include.file.is_none() && !include.only_declares();
                self.lacks_include |= is_missed;
                if !self.open.is_empty() {
                    self.item(ItemKind::Include, line);
                    self.owner(line).foreign_prefixes.extend(include.prefix().filter(|_| include.file.is_none()));
                    if is_missed {
                        self.fault(FaultKind::MissingInclude, line, &include.name);
                    }
                }
            }
            _ if self.open.is_empty() => {}
            LineKind::Directive(model) => self.directive(Directive::parse(model, text, line.span), line),
            LineKind::Hidden => {
                let is_fixed = self.form.is_fixed();
                self.owner(line).hidden.extend(hidden::uses(&line.text.text, is_fixed));
            }
            LineKind::HiddenInclude => self.owner(line).has_hidden_include = true,
            LineKind::Attributes => {
                self.hide(line);
                self.item(ItemKind::Declaration, line);
            }
        }
    }

    fn expecting(&self) -> Expecting {
        match self.open.last() {
            None => Expecting::Unit,
            Some(frame) if frame.interface.is_some() => Expecting::InterfaceItem,
            Some(frame) if frame.is_after_contains && self.scopes[frame.scope].kind() != ScopeKind::Type => {
                Expecting::Procedure
            }
            Some(_) => Expecting::Other,
        }
    }

    /// Statements outside any unit are a main program without a name.
    fn frame(&mut self, line: &Line) -> &mut Frame {
        if self.open.is_empty() {
            self.open_scope(Header::nameless(ScopeKind::Program, line.span), line);
            self.scopes.last_mut().into_iter().for_each(|scope| scope.is_fragment = true);
        }
        self.open.last_mut().expect("a scope is open")
    }

    /// The routine or the module that the line is in.
    fn owner(&mut self, line: &Line) -> &mut Scope {
        let index = self.frame(line).scope;
        &mut self.scopes[index]
    }

    /// The scope that the line declares names in.
    fn innermost(&mut self, line: &Line) -> usize {
        let frame = self.frame(line);
        frame.blocks.block_scope().unwrap_or(frame.scope)
    }

    fn item(&mut self, kind: ItemKind, line: &Line) {
        let scope = self.innermost(line);
        self.scopes[scope].items.push(Item { kind, span: line.span });
    }

    fn hide(&mut self, line: &Line) {
        self.owner(line).hidden.extend(words(&line.text.text).map(|(_, word)| Name::from(word)));
    }

    fn fault(&mut self, kind: FaultKind, line: &Line, message: &str) {
        self.owner(line).faults.push(Fault { kind, span: line.span, message: message.into() });
    }

    /// A statement that could not be read may have opened or closed a block, so only a scope's first fault counts.
    fn misplaced(&mut self, scope: usize, span: Span, message: String) {
        let (kind, faults) = (
            if self.lacks_include { FaultKind::NotUnderstood } else { FaultKind::Malformed },
            &mut self.scopes[scope].faults,
        );
        if faults.iter().all(|fault| fault.kind == FaultKind::MissingInclude) {
            faults.push(Fault { kind, span, message: message.into() });
        }
    }

    fn unreadable(&mut self, error: Error, line: &Line) {
        let (kind, message) = hidden::judge(error, &line.text, self.provenance.is_preprocessed, self.lacks_include);
        self.hide(line);
        self.fault(kind, line, message);
    }

    fn directive(&mut self, directive: Option<Directive>, line: &Line) {
        let Some(directive) = directive else {
            self.hide(line);
            self.owner(line).has_loose_directive = true;
            return;
        };
        let Some(frame) = self.open.last_mut() else { return };
        let scope = &mut self.scopes[frame.scope];
        let index = scope.directives.len();
        if scope.directives.push_mut(directive).is_declarative() {
            self.item(ItemKind::Directive(index), line);
        } else {
            frame.blocks.directive(index, scope, line);
        }
    }

    fn statement(&mut self, statement: Statement, line: &Line) {
        match statement {
            Statement::Open(header, error) => {
                let is_unit = !matches!(header.kind, ScopeKind::Type);
                while is_unit && self.expecting() == Expecting::Other {
                    self.close_unfinished(line.span);
                }
                if self.open.len() == MAX_SCOPE_DEPTH {
                    return self.fault(FaultKind::Limit, line, "its scopes are nested too deeply");
                }
                if !is_unit {
                    self.frame(line);
                }
                self.open_scope(*header, line);
                error.into_iter().for_each(|error| self.unreadable(error, line));
            }
            Statement::Interface { generic, is_abstract } => {
                self.frame(line).interface = Some(Interface { generic, is_abstract })
            }
            Statement::Contains => self.frame(line).is_after_contains = true,
            Statement::Entry(name, dummies) => {
                let scope = self.owner(line);
                scope.hidden.extend(dummies.into_iter().map(|dummy| dummy.name));
                scope.entries.push(name);
            }
            Statement::End(Some("interface")) => {
                self.frame(line).interface = None;
                self.item(ItemKind::Block, line);
            }
            Statement::End(Some("enum")) => self.item(ItemKind::Block, line),
            Statement::End(
                None
                | Some(
                    "subroutine" | "function" | "module" | "submodule" | "program" | "procedure" | "block data"
                    | "type",
                ),
            ) => self.end(&statement, line),
            Statement::Specification(specification) => self.specify(*specification, line),
            Statement::Inert => {}
            mut executable => {
                if let Statement::Construct { head: Head::Block(scope), .. } = &mut executable {
                    self.frame(line);
                    *scope = self.add_scope(Header::nameless(ScopeKind::Block, line.span), line);
                }
                let scope = self.frame(line).scope;
                let Some(frame) = self.open.last_mut() else { return };
                if let Err((kind, span, message)) = frame.blocks.statement(executable, &mut self.scopes[scope], line) {
                    match kind {
                        FaultKind::Limit => self.fault(kind, line, &message),
                        _ => self.misplaced(scope, span, message),
                    }
                }
            }
        }
    }

    fn specify(&mut self, specification: Specification, line: &Line) {
        let index = self.innermost(line);
        let frame = self.frame(line);
        let (is_after_contains, generic) =
            (frame.is_after_contains, frame.interface.as_ref().map(|interface| interface.generic.clone()));
        let scope = &mut self.scopes[index];
        match (specification, generic) {
            (Specification::Declare(listed), Some(generic)) if listed.attributes.contains(Attributes::EXTERNAL) => {
                scope
                    .generics
                    .entry(generic.unwrap_or_default())
                    .or_default()
                    .extend(listed.entities.into_iter().map(|entity| entity.name));
            }
            (specification, _) if is_after_contains && scope.kind() == ScopeKind::Type => scope.bind(specification),
            (specification, _) => scope.specify(specification, line),
        }
    }

    fn add_scope(&mut self, header: Header, line: &Line) -> usize {
        let (index, parent) = (self.scopes.len(), (!self.open.is_empty()).then(|| self.innermost(line)));
        let mut scope = Scope::new(header, parent, line.branch);
        if let Some(parent) = parent.map(|parent| &mut self.scopes[parent]) {
            parent.children.push(index);
            let name = scope.name().clone();
            if scope.kind() == ScopeKind::Type {
                parent.privacy.extend(scope.header.is_private.map(|is_private| (name.clone(), is_private)));
                parent.types.insert(name, index);
            } else if scope.is_procedure() {
                parent.procedures.insert(name, index);
                if let Some(interface) = self.open.last().and_then(|frame| frame.interface.as_ref()) {
                    (scope.is_interface, scope.is_abstract) = (true, interface.is_abstract);
                    interface.generic.iter().for_each(|generic| {
                        parent.generics.entry(generic.clone()).or_default().push(scope.header.name.clone())
                    });
                }
            }
        }
        self.scopes.push(scope);
        index
    }

    fn open_scope(&mut self, header: Header, line: &Line) {
        let scope = self.add_scope(header, line);
        self.open.push(Frame { scope, is_after_contains: false, interface: None, blocks: Blocks::default() });
    }

    fn end(&mut self, statement: &Statement, line: &Line) {
        let Statement::End(keyword) = *statement else { return };
        let closes = |kind: ScopeKind| keyword.map_or(kind != ScopeKind::Type, |keyword| keyword == kind_keyword(kind));
        let index = self.frame(line).scope;
        match self.open.iter().rposition(|frame| closes(self.scopes[frame.scope].kind())) {
            Some(depth) => {
                while self.open.len() > depth + 1 {
                    self.close_unfinished(line.span);
                }
                self.owner(line).is_fragment = false;
                self.close(line.span, line.label());
            }
            None => {
                self.misplaced(
                    index,
                    line.span,
                    format!("there is no {} for this `END` to close", keyword.unwrap_or_default()),
                );
                if self.scopes[index].is_procedure() && keyword != Some("type") {
                    self.close(line.span, None);
                }
            }
        }
    }

    fn close_unfinished(&mut self, at: Span) {
        let Some(index) = self.open.last().map(|frame| frame.scope) else { return };
        let header = &self.scopes[index].header;
        let is_explained = self.scopes[index + 1..].iter().any(|inner| !inner.faults.is_empty());
        if !is_explained {
            self.misplaced(index, header.span, format!("this {} has no `END`", kind_keyword(header.kind)));
        }
        self.close(Span { end: at.start, ..at }, None);
    }

    fn close(&mut self, last: Span, label: Option<text::Label>) {
        let Some(frame) = self.open.pop() else { return };
        let scope = &mut self.scopes[frame.scope];
        scope.last = last;
        let (is_type, parent) = (scope.kind() == ScopeKind::Type, scope.parent);
        if let Some((span, message)) = frame.blocks.finish(scope, last, label) {
            self.misplaced(frame.scope, span, message);
        }
        if let Some(parent) = parent.filter(|_| is_type) {
            self.scopes[parent].items.push(Item { kind: ItemKind::Block, span: last });
        }
    }
}

fn kind_keyword(kind: ScopeKind) -> &'static str {
    match kind {
        ScopeKind::Program => "program",
        ScopeKind::Module => "module",
        ScopeKind::Submodule => "submodule",
        ScopeKind::BlockData => "block data",
        ScopeKind::Subroutine => "subroutine",
        ScopeKind::Function => "function",
        ScopeKind::Separate => "procedure",
        ScopeKind::Block => "block",
        ScopeKind::Type => "type",
    }
}

impl Line {
    pub(super) fn label(&self) -> Option<text::Label> {
        if let LineKind::Code(label) = self.kind { label } else { None }
    }
}
