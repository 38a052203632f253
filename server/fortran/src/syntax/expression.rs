//! Expressions, from tree-sitter's nodes.

use haloscope_grammars::fortran::{List, Refusal, kind_of};
use haloscope_ir::allowance::checkpoint_now;
use haloscope_ir::{Name, Span};
use tree_sitter::Node;

use super::{Category, Cursor, Error, Parsed, TypeSpec, skeleton};

const MAX_DESIGNATOR_PARTS: usize = 64;

/// In lower case.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ident {
    pub name: Name,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    Number {
        digits: Name,
        kind: Option<Box<Expr>>,
    },
    Logical(bool),
    Text {
        length: usize,
    },
    Name(Name),
    /// An element, a section, a substring or a call: only the declarations tell.
    Apply(Box<Expr>, Vec<Argument>),
    Member(Box<Expr>, Box<Ident>),
    /// Comparisons are spelt with symbols, as `<` for `.lt.`.
    Unary(Name, Box<Expr>),
    Binary(Name, Box<Expr>, Box<Expr>),
    Parenthesized(Box<Expr>),
    Section(Box<[Option<Expr>; 3]>),
    Star,
    /// With the type before its `::`, if it has one.
    Array(Vec<Expr>, Option<Box<TypeSpec>>),
    ImpliedDo(Vec<Expr>, Box<Control>),
    /// A complex literal, an image selector and the like, with its operands.
    Other(Vec<Expr>),
}

#[derive(Clone, Debug)]
pub struct Argument {
    pub keyword: Option<Box<Ident>>,
    pub value: Expr,
}

/// `index = first, last, step`.
#[derive(Clone, Debug)]
pub struct Control {
    pub index: Ident,
    pub first: Expr,
    pub last: Expr,
    pub step: Option<Expr>,
}

impl Control {
    pub fn bounds(&self) -> impl Iterator<Item = &Expr> {
        [&self.first, &self.last].into_iter().chain(&self.step)
    }
}

impl Argument {
    pub fn span(&self) -> Span {
        Span {
            start: self.keyword.as_ref().map_or(self.value.span.start, |keyword| keyword.span.start),
            ..self.value.span
        }
    }
}

impl Expr {
    pub fn integer(value: u32, span: Span) -> Expr {
        Expr { kind: ExprKind::Number { digits: value.to_string().into(), kind: None }, span }
    }

    pub fn name(&self) -> Option<&Name> {
        if let ExprKind::Name(name) = &self.kind { Some(name) } else { None }
    }

    /// The name that a designator starts with.
    pub fn root(&self) -> Option<&Expr> {
        match &self.kind {
            ExprKind::Name(_) => Some(self),
            ExprKind::Apply(inner, _) | ExprKind::Member(inner, _) => inner.root(),
            _ => None,
        }
    }

    pub fn children(&self) -> Vec<&Expr> {
        match &self.kind {
            ExprKind::Logical(_) | ExprKind::Text { .. } | ExprKind::Name(_) | ExprKind::Star => Vec::new(),
            ExprKind::Number { kind, .. } => kind.as_deref().into_iter().collect(),
            ExprKind::Apply(callee, arguments) => {
                std::iter::once(&**callee).chain(arguments.iter().map(|argument| &argument.value)).collect()
            }
            ExprKind::Member(inner, _) | ExprKind::Unary(_, inner) | ExprKind::Parenthesized(inner) => vec![inner],
            ExprKind::Binary(_, left, right) => vec![left, right],
            ExprKind::Section(parts) => parts.iter().flatten().collect(),
            ExprKind::Array(items, _) | ExprKind::Other(items) => items.iter().collect(),
            ExprKind::ImpliedDo(items, control) => items.iter().chain(control.bounds()).collect(),
        }
    }

    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        visit(self);
        match &self.kind {
            // The common ones do without a list of their children.
            ExprKind::Binary(_, left, right) => [left, right].into_iter().for_each(|operand| operand.walk(visit)),
            ExprKind::Apply(callee, arguments) => {
                callee.walk(visit);
                arguments.iter().for_each(|argument| argument.value.walk(visit));
            }
            _ => self.children().into_iter().for_each(|child| child.walk(visit)),
        }
    }

    /// The lower and the upper bound, where this is a dimension in a declaration. `None` is a bound that is left out.
    pub fn as_bounds(&self) -> [Option<&Expr>; 2] {
        let bounds = match &self.kind {
            ExprKind::Section(parts) => [parts[0].as_ref(), parts[1].as_ref()],
            _ => [None, Some(self)],
        };
        bounds.map(|bound| bound.filter(|bound| !matches!(bound.kind, ExprKind::Star)))
    }
}

impl Cursor<'_> {
    /// All that is left, as a list.
    pub fn arguments(&self) -> Parsed<Vec<Argument>> {
        skeleton::arguments(*self).map_or_else(|| self.parse_whole(), Ok)
    }

    pub(super) fn parse_whole(&self) -> Parsed<Vec<Argument>> {
        checkpoint_now();
        let list = List::parse(self.text())
            .map_err(|refusal| if refusal == Refusal::TooLarge { Error::TooLarge } else { Error::Malformed })?;
        self.convert_list(list.node().ok_or(Error::Malformed)?)
    }

    pub fn expressions(&self) -> Parsed<Vec<Expr>> {
        let bare =
            |argument: Argument| if argument.keyword.is_none() { Ok(argument.value) } else { Err(Error::Malformed) };
        self.arguments()?.into_iter().map(bare).collect()
    }

    pub fn expression(&self) -> Parsed<Expr> {
        match <[_; 1]>::try_from(self.arguments()?) {
            Ok([Argument { keyword: None, value }]) => Ok(value),
            _ => Err(Error::Malformed),
        }
    }

    /// What follows the `_` of a number.
    pub(super) fn literal_kind(mut self) -> Option<Expr> {
        let (digits, span) = (self.text(), self.span());
        let name = self.name().map(|ident| ExprKind::Name(ident.name));
        let kind = name.or_else(|| self.number().map(|_| ExprKind::Number { digits: digits.into(), kind: None }))?;
        self.is_done().then_some(Expr { kind, span })
    }

    fn type_of_constructor(self) -> Option<Box<TypeSpec>> {
        let opening = if self.starts_with("[") { 1 } else { 2 };
        let (mut name, _) = self.part(opening..self.text().len()).split_once("::")?;
        let derived = TypeSpec::plain(Category::Derived, name.span());
        Some(Box::new(name.type_spec().ok().flatten().unwrap_or(derived)))
    }

    fn source(&self, node: Node<'_>) -> &str {
        self.text().get(List::range(node)).unwrap_or_default()
    }

    fn ident(&self, node: Node<'_>) -> Ident {
        Ident { name: self.source(node).into(), span: self.span_of(List::range(node)) }
    }

    fn convert_list(&self, list: Node<'_>) -> Parsed<Vec<Argument>> {
        let argument = |node: Node<'_>| match (kind_of(node), &children(node)[..]) {
            ("keyword_argument", &[keyword, _, value]) => {
                Ok(Argument { keyword: Some(Box::new(self.ident(keyword))), value: self.convert(value)? })
            }
            _ => Ok(Argument { keyword: None, value: self.convert(node)? }),
        };
        children(list).into_iter().filter(Node::is_named).map(argument).collect()
    }

    fn convert(&self, node: Node<'_>) -> Parsed<Expr> {
        let (text, span) = (self.source(node), self.span_of(List::range(node)));
        let leaf = |kind| Ok(Expr { kind, span });
        match kind_of(node) {
            "identifier" => return leaf(ExprKind::Name(text.into())),
            "boolean_literal" => return leaf(ExprKind::Logical(text.starts_with(".t"))),
            "string_literal" => return leaf(ExprKind::Text { length: text.len().saturating_sub(2) }),
            "assumed_size" => return leaf(ExprKind::Star),
            "assumed_shape" => return leaf(ExprKind::Section(Box::default())),
            "number_literal" => {
                let (digits, kind) = text.split_once('_').unwrap_or((text, ""));
                let end = List::range(node).end;
                return leaf(ExprKind::Number {
                    digits: digits.into(),
                    kind: self.part(end - kind.len()..end).literal_kind().map(Box::new),
                });
            }
            _ => {}
        }
        let parts = children(node);
        let boxed = |node| self.convert(node).map(Box::new);
        let all = |nodes: &[Node<'_>]| {
            nodes.iter().filter(|node| node.is_named()).map(|&node| self.convert(node)).collect::<Parsed<Vec<_>>>()
        };
        let kind = match (kind_of(node), &parts[..]) {
            ("call_expression", [callee, lists @ ..]) => {
                return lists.iter().try_fold(self.convert(*callee)?, |callee, &list| {
                    let span = self.span_of(List::range(node).start..List::range(list).end);
                    Ok(Expr { kind: ExprKind::Apply(extensible(Box::new(callee))?, self.convert_list(list)?), span })
                });
            }
            ("derived_type_member_expression", &[whole, _, member]) => {
                ExprKind::Member(extensible(boxed(whole)?)?, Box::new(self.ident(member)))
            }
            ("parenthesized_expression", &[_, inner, _]) => ExprKind::Parenthesized(boxed(inner)?),
            ("unary_expression" | "logical_expression", &[operator, operand]) => {
                ExprKind::Unary(self.source(operator).into(), boxed(operand)?)
            }
            ("math_expression", &[_, operator, _]) if self.source(operator) == "**" => return self.powers(node),
            (
                "math_expression" | "logical_expression" | "relational_expression" | "concatenation_expression",
                &[left, operator, right],
            ) => ExprKind::Binary(symbol_of(self.source(operator)).into(), boxed(left)?, boxed(right)?),
            ("extent_specifier", _) => {
                let (mut section, mut index) = (Box::<[Option<Expr>; 3]>::default(), 0);
                for &part in &parts {
                    match part.is_named() {
                        true => section[index] = Some(self.convert(part)?),
                        false => index += 1,
                    }
                }
                ExprKind::Section(section)
            }
            ("array_literal", _) => ExprKind::Array(all(&parts)?, self.part(List::range(node)).type_of_constructor()),
            ("implied_do_loop_expression", [items @ .., control, _]) => {
                let control = children(*control);
                let mut bounds = all(&control[1..])?.into_iter();
                let (first, last) = bounds.next().zip(bounds.next()).ok_or(Error::Malformed)?;
                ExprKind::ImpliedDo(
                    all(items)?,
                    Box::new(Control { index: self.ident(control[0]), first, last, step: bounds.next() }),
                )
            }
            _ => ExprKind::Other(all(&parts)?),
        };
        leaf(kind)
    }

    /// The grammar groups `**` from the left, and Fortran from the right.
    fn powers(&self, mut node: Node<'_>) -> Parsed<Expr> {
        let (end, mut operands) = (List::range(node).end, Vec::new());
        while let ("math_expression", &[left, operator, right]) = (kind_of(node), &children(node)[..])
            && self.source(operator) == "**"
        {
            operands.push(right);
            node = left;
        }
        operands.push(node);
        operands[1..].iter().try_fold(self.convert(operands[0])?, |power, &base| {
            let kind = ExprKind::Binary("**".into(), Box::new(self.convert(base)?), Box::new(power));
            Ok(Expr { kind, span: self.span_of(List::range(base).start..end) })
        })
    }
}

/// Refuses one more component or list of subscripts on a designator that has too many. Each is a variable, with all the
/// earlier ones in its name.
fn extensible(designator: Box<Expr>) -> Parsed<Box<Expr>> {
    let mut parts = std::iter::successors(Some(&designator), |part| match &part.kind {
        ExprKind::Apply(inner, _) | ExprKind::Member(inner, _) => Some(inner),
        _ => None,
    });
    if parts.nth(MAX_DESIGNATOR_PARTS).is_some() { Err(Error::TooLarge) } else { Ok(designator) }
}

/// A cursor costs an allocation, and pays only for a long list.
fn children(node: Node<'_>) -> Vec<Node<'_>> {
    match node.child_count() {
        count @ ..=4 => (0..count).filter_map(|index| node.child(index as _)).collect(),
        _ => node.children(&mut node.walk()).collect(),
    }
}

fn symbol_of(operator: &str) -> &str {
    let symbols = [(".lt.", "<"), (".le.", "<="), (".gt.", ">"), (".ge.", ">="), (".eq.", "=="), (".ne.", "/=")];
    symbols.into_iter().find(|(word, _)| *word == operator).map_or(operator, |(_, symbol)| symbol)
}
