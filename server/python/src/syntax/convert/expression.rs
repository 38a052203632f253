//! Expressions, with their literals and operators.

use std::sync::Arc;

use haloscope_ir::{BinaryOp, Name, Scalar};
use rustc_hash::FxHashSet;
use tree_sitter::Node;

use super::{Converter, MAX_DEPTH};
use crate::syntax::*;

impl<'a> Converter<'a> {
    pub(super) fn field(&mut self, node: Node<'a>, name: &str) -> ExprRef {
        match node.child_by_field_name(name) {
            Some(child) => self.expr(child),
            None => Arc::new(Expr { kind: ExprKind::Other(Vec::new()), range: self.range(node) }),
        }
    }

    pub(super) fn exprs(&mut self, nodes: &[Node<'a>]) -> Vec<ExprRef> {
        nodes.iter().map(|&node| self.expr(node)).collect()
    }

    pub(super) fn expr(&mut self, mut node: Node<'a>) -> ExprRef {
        while matches!(node.kind(), "parenthesized_expression" | "type" | "as_pattern_target")
            && let Some(inner) = node.named_child(0)
        {
            node = inner;
        }
        self.depth += 1;
        let kind = if self.depth > MAX_DEPTH {
            self.too_deep.push(self.range(node));
            ExprKind::Other(Vec::new())
        } else {
            self.leaf(node).unwrap_or_else(|| self.compound(node))
        };
        self.depth -= 1;
        Arc::new(Expr { kind, range: self.range(node) })
    }

    fn leaf(&self, node: Node<'a>) -> Option<ExprKind> {
        let other = || ExprKind::Other(Vec::new());
        Some(match node.kind() {
            "identifier" => ExprKind::Name(self.text(node).into()),
            "integer" => integer(self.text(node))
                .and_then(|own| own.try_into().ok())
                .map(Scalar::Int)
                .map_or_else(other, ExprKind::Number),
            "float" => self.text(node).replace('_', "").parse().map(Scalar::Float).map_or(other(), ExprKind::Number),
            "true" => ExprKind::Number(Scalar::Bool(true)),
            "false" => ExprKind::Number(Scalar::Bool(false)),
            "none" => ExprKind::None,
            "ellipsis" => ExprKind::Ellipsis,
            "string" => plain_string(self.text(node)).map_or_else(other, ExprKind::Str),
            _ => return None,
        })
    }

    fn compound(&mut self, node: Node<'a>) -> ExprKind {
        let all = self.children(node);
        let named: Vec<_> = all.iter().copied().filter(Node::is_named).collect();
        match (node.kind(), &named[..]) {
            ("attribute" | "member_type", &[object, name]) => {
                ExprKind::Attribute(self.expr(object), self.text(name).into())
            }
            ("subscript", &[value, ref indices @ ..]) => self.subscript(value, indices, &all),
            ("generic_type", &[value, list]) => {
                let (indices, all) = (self.named(list), self.children(list));
                self.subscript(value, &indices, &all)
            }
            ("slice", _) => self.slice(&all),
            // In an annotation, the grammar takes a slice for a type with a bound.
            ("constrained_type", &[start, rest]) => {
                let (start, rest) = (Some(self.expr(start)), self.expr(rest));
                match &rest.kind {
                    ExprKind::Slice(end, step, None) => ExprKind::Slice(start, end.clone(), step.clone()),
                    _ => ExprKind::Slice(start, Some(rest), None),
                }
            }
            ("list_splat" | "list_splat_pattern", &[inner]) => ExprKind::Starred(self.expr(inner)),
            ("lambda", &[ref list @ .., body]) if let Some(names) = self.plain_parameters(list) => {
                ExprKind::Lambda(names, self.expr(body))
            }
            ("list_comprehension" | "generator_expression", &[element, ref rest @ ..])
                if let Some(clauses) = self.clauses(rest) =>
            {
                ExprKind::Comprehension(self.expr(element), clauses)
            }
            ("dictionary_comprehension", &[pair, ref rest @ ..]) if let Some(clauses) = self.clauses(rest) => {
                let parts = ExprKind::Tuple(vec![self.field(pair, "key"), self.field(pair, "value")]);
                let pairs = ExprKind::Comprehension(Arc::new(Expr { kind: parts, range: self.range(pair) }), clauses);
                ExprKind::DictComprehension(Arc::new(Expr { kind: pairs, range: self.range(node) }))
            }
            ("call", &[callee, list]) => ExprKind::Call(self.expr(callee), self.arguments(list)),
            ("unary_operator" | "not_operator", &[operand]) => match all[0].kind() {
                "+" => ExprKind::Unary(Prefix::Plus, self.expr(operand)),
                "-" => ExprKind::Unary(Prefix::Minus, self.expr(operand)),
                "not" => ExprKind::Unary(Prefix::Not, self.expr(operand)),
                _ => ExprKind::Unary(Prefix::Invert, self.expr(operand)),
            },
            ("binary_operator" | "boolean_operator", &[left, right]) => {
                ExprKind::Binary(operator(all[1].kind()), self.expr(left), self.expr(right))
            }
            ("comparison_operator", &[first, ref rest @ ..]) => {
                let operators = all.iter().filter(|part| !part.is_named()).map(|part| operator(part.kind()));
                ExprKind::Compare(self.expr(first), operators.zip(self.exprs(rest)).collect())
            }
            ("conditional_expression", &[then, condition, otherwise]) => ExprKind::IfElse {
                then: self.expr(then),
                condition: self.expr(condition),
                otherwise: self.expr(otherwise),
            },
            ("tuple_pattern", &[only]) if all.len() == 3 && only.kind() == "identifier" => {
                ExprKind::Name(self.text(only).into())
            }
            ("tuple" | "expression_list" | "pattern_list" | "tuple_pattern" | "list_pattern", _) => {
                ExprKind::Tuple(self.exprs(&named))
            }
            ("list", _) => ExprKind::List(self.exprs(&named)),
            ("dictionary", _) => ExprKind::Dict(named.iter().map(|&entry| self.entry(entry)).collect()),
            _ => ExprKind::Other(self.exprs(&named)),
        }
    }

    fn subscript(&mut self, value: Node<'a>, indices: &[Node<'a>], all: &[Node<'a>]) -> ExprKind {
        let index = match indices {
            &[only] if all.iter().all(|part| part.kind() != ",") => self.expr(only),
            _ => {
                let bounds = indices.first().zip(indices.last());
                let range = bounds.map_or(self.range(value), |(first, last)| first.start_byte()..last.end_byte());
                Arc::new(Expr { kind: ExprKind::Tuple(self.exprs(indices)), range })
            }
        };
        ExprKind::Subscript(self.expr(value), index)
    }

    fn plain_parameters(&mut self, list: &[Node<'a>]) -> Option<Vec<Name>> {
        let parameters = list.first().map(|&list| self.named(list)).unwrap_or_default();
        parameters.into_iter().map(|own| (own.kind() == "identifier").then(|| self.text(own).into())).collect()
    }

    fn clauses(&mut self, nodes: &[Node<'a>]) -> Option<Vec<Clause>> {
        let parts: Vec<_> = nodes.iter().map(|&node| (node.kind(), self.named(node))).collect();
        // Nothing is converted before all is known to fit, as a second try at each depth would take exponential time.
        let fits =
            |(kind, parts): &(&str, Vec<_>)| matches!((*kind, parts.len()), ("for_in_clause", 2) | ("if_clause", 1));
        if parts.first()?.0 != "for_in_clause" || !parts.iter().all(fits) {
            return None;
        }
        let mut clauses: Vec<Clause> = Vec::new();
        for (_, parts) in parts {
            match parts[..] {
                [target, iterable] => clauses.push(Clause {
                    target: self.expr(target),
                    iterable: self.expr(iterable),
                    conditions: Vec::new(),
                }),
                _ => clauses.last_mut()?.conditions.push(self.expr(parts[0])),
            }
        }
        Some(clauses)
    }

    fn slice(&mut self, all: &[Node<'a>]) -> ExprKind {
        let mut parts = all.split(|part| part.kind() == ":").map(|part| part.first().copied());
        let [start, end, step] = [(); 3].map(|()| parts.next().flatten().map(|part| self.expr(part)));
        ExprKind::Slice(start, end, step)
    }

    fn entry(&mut self, node: Node<'a>) -> (Option<ExprRef>, ExprRef) {
        match node.kind() {
            "pair" => (Some(self.field(node, "key")), self.field(node, "value")),
            _ => (None, self.expr(node.named_child(0).unwrap_or(node))),
        }
    }

    fn arguments(&mut self, list: Node<'a>) -> Vec<Argument> {
        let nodes = if list.kind() == "argument_list" { self.named(list) } else { vec![list] };
        let (mut arguments, mut keywords) = (Vec::<Argument>::new(), FxHashSet::default());
        for node in nodes {
            let (kind, value) = match (node.kind(), &self.named(node)[..]) {
                ("keyword_argument", &[name, value]) => (ArgumentKind::Keyword(self.text(name).into()), value),
                ("list_splat", &[value]) => (ArgumentKind::Splat, value),
                ("dictionary_splat", &[value]) => (ArgumentKind::KeywordSplat, value),
                _ => (ArgumentKind::Positional, node),
            };
            match (&kind, arguments.last().map(|last| &last.kind)) {
                (ArgumentKind::Positional, Some(ArgumentKind::Keyword(_) | ArgumentKind::KeywordSplat)) => {
                    self.error(node, "a positional argument follows a keyword argument");
                }
                (ArgumentKind::Keyword(name), _) if !keywords.insert(name.clone()) => {
                    self.error(node, "this keyword argument is repeated");
                }
                _ => {}
            }
            arguments.push(Argument { kind, value: self.expr(value) });
        }
        arguments
    }
}

pub(super) fn operator(symbol: &str) -> Operator {
    Operator::Shared(match symbol {
        "+" => BinaryOp::Add,
        "-" => BinaryOp::Subtract,
        "*" => BinaryOp::Multiply,
        "/" => BinaryOp::Divide,
        "%" => BinaryOp::Modulo,
        "**" => BinaryOp::Power,
        "<" => BinaryOp::Less,
        "<=" => BinaryOp::LessEqual,
        ">" => BinaryOp::Greater,
        ">=" => BinaryOp::GreaterEqual,
        "==" => BinaryOp::Equal,
        "!=" => BinaryOp::NotEqual,
        "and" => BinaryOp::And,
        "or" => BinaryOp::Or,
        "//" => return Operator::FloorDivide,
        "@" => return Operator::MatrixMultiply,
        "|" => return Operator::BitOr,
        "&" => return Operator::BitAnd,
        "^" => return Operator::BitXor,
        "<<" => return Operator::ShiftLeft,
        ">>" => return Operator::ShiftRight,
        "in" => return Operator::In,
        "not in" => return Operator::NotIn,
        "is" => return Operator::Is,
        "is not" => return Operator::IsNot,
        _ => return Operator::Other,
    })
}

pub(crate) fn integer(text: &str) -> Option<i128> {
    let digits = text.replace('_', "").to_ascii_lowercase();
    let prefixed = [("0x", 16), ("0o", 8), ("0b", 2)];
    let found = prefixed.into_iter().find_map(|(prefix, radix)| Some((digits.strip_prefix(prefix)?, radix)));
    let (digits, radix) = found.unwrap_or((&digits, 10));
    i128::from_str_radix(digits, radix).ok()
}

/// The value of a string that needs no interpolation or unescaping.
fn plain_string(text: &str) -> Option<Name> {
    let quoted = text.trim_start_matches(['r', 'R', 'u', 'U']);
    let quote = ["\"\"\"", "'''", "\"", "'"].into_iter().find(|quote| quoted.starts_with(quote))?;
    let inside = quoted.strip_prefix(quote)?.strip_suffix(quote)?;
    (!inside.contains('\\')).then(|| inside.into())
}
