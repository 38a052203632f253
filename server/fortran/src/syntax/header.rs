//! The statements that open a scope.

use haloscope_ir::Span;

use super::{Cursor, Error, Ident, Parsed, TypeSpec};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScopeKind {
    Program,
    Module,
    Submodule,
    BlockData,
    Subroutine,
    Function,
    /// `MODULE PROCEDURE`, whose interface declares its arguments.
    Separate,
    Block,
    Type,
}

#[derive(Clone, Debug)]
pub struct Header {
    pub kind: ScopeKind,
    pub name: Ident,
    /// An alternate return is named `*`.
    pub dummies: Vec<Ident>,
    /// The dummies with their parentheses, or the parameters of a type.
    pub list: Option<Span>,
    pub result: Option<Ident>,
    pub result_type: Option<TypeSpec>,
    /// The module of a submodule, or the type that a type extends.
    pub base: Option<Ident>,
    pub is_pure: bool,
    pub is_elemental: bool,
    /// It has `BIND(C)` or CUDA's attributes, so code in another language or a launch may call it.
    pub is_foreign: bool,
    /// It has the prefix `MODULE`.
    pub is_separate: bool,
    pub is_private: Option<bool>,
    pub span: Span,
}

impl Header {
    pub(crate) fn nameless(kind: ScopeKind, span: Span) -> Header {
        Header::new(kind, Ident { name: "".into(), span }, span)
    }

    pub fn new(kind: ScopeKind, name: Ident, span: Span) -> Header {
        let (dummies, list, result, result_type, base, is_private) = Default::default();
        let (is_pure, is_elemental, is_foreign, is_separate) = Default::default();
        Header {
            kind,
            name,
            dummies,
            list,
            result,
            result_type,
            base,
            is_pure,
            is_elemental,
            is_foreign,
            is_separate,
            is_private,
            span,
        }
    }
}

impl Cursor<'_> {
    /// A subroutine or a function. One that is broken after its name still opens a scope, and comes with its error.
    pub fn procedure_header(mut self, takes_typed: bool) -> Option<(Header, Option<Error>)> {
        let span = self.span();
        let mut header = Header::new(ScopeKind::Subroutine, Ident { name: Default::default(), span }, span);
        loop {
            match self.one_of(&[
                "subroutine",
                "function",
                "pure",
                "simple",
                "elemental",
                "impure",
                "recursive",
                "non_recursive",
                "module",
                "attributes",
            ]) {
                Some("subroutine") => break,
                Some("function") => {
                    header.kind = ScopeKind::Function;
                    break;
                }
                Some("pure" | "simple") => header.is_pure = true,
                Some("elemental") => header.is_elemental = true,
                Some("module") => header.is_separate = true,
                Some("attributes") => header.is_foreign = self.group().is_some(),
                Some(_) => {}
                None if takes_typed && header.result_type.is_none() => {
                    header.result_type = Some(self.type_spec().ok()??)
                }
                None => return None,
            }
        }
        header.name = self.name()?;
        let error = self.signature(&mut header).err();
        Some((header, error))
    }

    fn signature(&mut self, header: &mut Header) -> Parsed<()> {
        if self.eat("*") {
            self.number().map(drop).or(self.group().map(drop)).ok_or(Error::Unknown)?;
        }
        let start = *self;
        if let Some(list) = self.group() {
            header.list = Some(self.since(start).span());
            for mut item in list.items() {
                let span = item.span();
                let name = if item.eat("*") { Ident { name: "*".into(), span } } else { item.expect_name()? };
                header.dummies.push(item.finish(name)?);
            }
        }
        while let Some(keyword) = self.one_of(&["result", "bind"]) {
            match (keyword, self.expect_group()?) {
                ("result", mut inside) => header.result = Some(inside.expect_name()?),
                _ => header.is_foreign = true,
            }
        }
        self.finish(())
    }

    pub fn unit_header(mut self, is_top_level: bool) -> Option<Header> {
        let span = self.span();
        let keywords: &[_] =
            if is_top_level { &["program", "module", "submodule", "block data"] } else { &["module procedure"] };
        let kind = match self.one_of(keywords)? {
            "program" => ScopeKind::Program,
            "module" => ScopeKind::Module,
            "submodule" => ScopeKind::Submodule,
            "block data" => ScopeKind::BlockData,
            _ => ScopeKind::Separate,
        };
        let base = self.group().and_then(|mut inside| inside.name());
        let name = self.name().or((kind == ScopeKind::BlockData).then(|| Ident { name: Default::default(), span }))?;
        self.is_done().then(|| Header { base, ..Header::new(kind, name, span) })
    }

    pub fn type_header(mut self) -> Option<Header> {
        let span = self.span();
        if !self.keyword("type") || self.starts_with("(") {
            return None;
        }
        let mut rest = self.after_colons();
        let mut header = Header::new(ScopeKind::Type, rest.name()?, span);
        for mut attribute in self.split_once("::").into_iter().flat_map(|(attributes, _)| attributes.items()) {
            match attribute.one_of(&["extends", "private", "public"]) {
                Some("extends") => header.base = attribute.group()?.name(),
                Some(access) => header.is_private = Some(access == "private"),
                None => {}
            }
        }
        header.list = rest.group().map(|parameters| parameters.span());
        rest.is_done().then_some(header)
    }
}
