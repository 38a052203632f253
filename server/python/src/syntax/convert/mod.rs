//! From tree-sitter's tree to ours, with the syntax checks that its grammar leaves out.

mod expression;

use std::ops::Range;
use std::sync::Arc;

use haloscope_grammars::python::SyntaxError;
use tree_sitter::{Node, Tree, TreeCursor};

pub(crate) use self::expression::integer;
use self::expression::operator;
use super::*;

/// Deeper expressions and `elif` chains are cut off, so that no walk can overflow the stack.
pub(crate) const MAX_DEPTH: usize = 500;

pub(super) struct Converted {
    pub body: Vec<Stmt>,
    pub errors: Vec<SyntaxError>,
    pub too_deep: Vec<Range<usize>>,
}

/// Adds to the `errors` of the parse.
pub(super) fn convert(tree: &Tree, text: &str, errors: Vec<SyntaxError>) -> Converted {
    let mut converter = Converter { text, cursor: tree.walk(), depth: 0, errors, too_deep: Vec::new() };
    let body = converter.block(Some(tree.root_node()));
    Converted { body, errors: converter.errors, too_deep: converter.too_deep }
}

struct Converter<'a> {
    text: &'a str,
    cursor: TreeCursor<'a>,
    depth: usize,
    errors: Vec<SyntaxError>,
    too_deep: Vec<Range<usize>>,
}

impl<'a> Converter<'a> {
    /// What stands in for a broken line can end inside one of the line's characters.
    fn range(&self, node: Node<'_>) -> Range<usize> {
        self.text.floor_char_boundary(node.start_byte())..self.text.ceil_char_boundary(node.end_byte())
    }

    fn text(&self, node: Node<'_>) -> &'a str {
        &self.text[self.range(node)]
    }

    fn children(&mut self, node: Node<'a>) -> Vec<Node<'a>> {
        node.children(&mut self.cursor).collect()
    }

    fn named(&mut self, node: Node<'a>) -> Vec<Node<'a>> {
        node.children(&mut self.cursor).filter(Node::is_named).collect()
    }

    fn error(&mut self, node: Node<'_>, message: &str) {
        self.errors.push(SyntaxError { range: self.range(node), message: message.to_owned() });
    }

    fn block(&mut self, node: Option<Node<'a>>) -> Vec<Stmt> {
        let mut statements = Vec::new();
        for child in node.map(|node| self.named(node)).unwrap_or_default() {
            let kind = self.statement(child);
            statements.push(Stmt { kind, range: self.range(child) });
        }
        statements
    }

    fn body(&mut self, node: Node<'a>) -> Vec<Stmt> {
        let block = self.named(node).into_iter().find(|child| child.kind() == "block");
        self.block(block)
    }

    fn statement(&mut self, node: Node<'a>) -> StmtKind {
        let parts = self.named(node);
        match (node.kind(), &parts[..]) {
            ("expression_statement", &[only]) => self.simple_statement(only),
            ("if_statement", _) => self.if_chain(node, &parts[parts.len().min(2)..]),
            ("while_statement", &[condition, _]) => {
                StmtKind::While { condition: self.expr(condition), body: self.body(node) }
            }
            ("for_statement", &[target, iterable, _]) => {
                StmtKind::For { target: self.expr(target), iterable: self.expr(iterable), body: self.body(node) }
            }
            ("break_statement", _) => StmtKind::Break,
            ("continue_statement", _) => StmtKind::Continue,
            ("pass_statement", _) => StmtKind::Pass,
            ("with_statement", &[clause, ..]) => self.with(node, clause),
            ("try_statement", _) => self.try_statement(node, &parts),
            ("function_definition" | "class_definition", _) => self.definition(node, Vec::new()),
            ("decorated_definition", &[ref decorators @ .., definition]) => {
                let values: Vec<_> = decorators.iter().filter_map(|decorator| decorator.named_child(0)).collect();
                let decorators = self.exprs(&values);
                self.definition(definition, decorators)
            }
            ("import_statement", _) => StmtKind::Import(parts.iter().map(|&name| self.import(None, name)).collect()),
            ("import_from_statement", &[module, ref names @ ..]) => {
                StmtKind::Import(names.iter().map(|&name| self.import(Some(module), name)).collect())
            }
            ("return_statement", _) => StmtKind::Return(parts.first().map(|&value| self.expr(value))),
            ("raise_statement", _) => StmtKind::Raise,
            ("global_statement" | "nonlocal_statement", _) => {
                StmtKind::Outer(parts.iter().map(|&name| self.text(name).into()).collect())
            }
            _ => self.other_statement(node, &parts),
        }
    }

    fn other_statement(&mut self, node: Node<'a>, parts: &[Node<'a>]) -> StmtKind {
        let kind = node.kind();
        if kind == "exec_statement" || kind == "print_statement" && parts.first().is_some_and(|p| p.kind() != "chevron")
        {
            self.error(node, "this call lacks its parentheses");
        }
        let (mut targets, mut values, mut body) = (Vec::new(), Vec::new(), Vec::new());
        for (index, &part) in parts.iter().enumerate() {
            match (kind, part.kind()) {
                (_, "block") => body.extend(self.block(Some(part))),
                (_, "else_clause") => body.extend(self.body(part)),
                ("delete_statement", _) | (_, "case_pattern" | "as_pattern") => targets.push(self.expr(part)),
                ("for_statement" | "type_alias_statement", _) if index == 0 => targets.push(self.expr(part)),
                ("ERROR", inner) if inner.ends_with("_statement") || inner.ends_with("_definition") => {
                    body.push(Stmt { kind: self.statement(part), range: self.range(part) });
                }
                _ => values.push(self.expr(part)),
            }
        }
        StmtKind::Other { targets, values, body }
    }

    fn simple_statement(&mut self, mut node: Node<'a>) -> StmtKind {
        match node.kind() {
            "assignment" => {
                let annotation = node.child_by_field_name("type").map(|annotation| self.expr(annotation));
                let mut targets = Vec::new();
                loop {
                    targets.push(self.field(node, "left"));
                    match node.child_by_field_name("right") {
                        Some(right) if right.kind() == "assignment" => node = right,
                        right => return StmtKind::Assign { targets, annotation, value: right.map(|v| self.expr(v)) },
                    }
                }
            }
            "augmented_assignment" => {
                let (target, right) = (self.field(node, "left"), self.field(node, "right"));
                let symbol = node.child_by_field_name("operator").map_or("", |operator| operator.kind());
                let kind = ExprKind::Binary(operator(symbol.trim_end_matches('=')), target.clone(), right);
                StmtKind::AugAssign { target, value: Arc::new(Expr { kind, range: self.range(node) }) }
            }
            _ => StmtKind::Expr(self.expr(node)),
        }
    }

    fn if_chain(&mut self, node: Node<'a>, clauses: &[Node<'a>]) -> StmtKind {
        let (condition, then) = (self.field(node, "condition"), self.body(node));
        self.depth += 1;
        let otherwise = match clauses {
            [] => Vec::new(),
            [clause, ..] if self.depth > MAX_DEPTH => {
                self.too_deep.push(self.range(*clause));
                Vec::new()
            }
            [clause, rest @ ..] if clause.kind() == "elif_clause" => {
                let range = self.range(*clause).start..self.range(*rest.last().unwrap_or(clause)).end;
                vec![Stmt { kind: self.if_chain(*clause, rest), range }]
            }
            [clause, ..] => self.body(*clause),
        };
        self.depth -= 1;
        StmtKind::If { condition, then, otherwise }
    }

    fn with(&mut self, node: Node<'a>, clause: Node<'a>) -> StmtKind {
        let (mut items, mut targets) = (Vec::new(), Vec::new());
        for value in self.named(clause).into_iter().filter_map(|item| item.named_child(0)) {
            match (value.kind(), &self.named(value)[..]) {
                ("as_pattern", &[item, target]) => {
                    items.push(self.expr(item));
                    targets.push(self.expr(target));
                }
                _ => items.extend_from_slice(self.expr(value).elements()),
            }
        }
        StmtKind::With { items, targets, body: self.body(node) }
    }

    fn try_statement(&mut self, node: Node<'a>, parts: &[Node<'a>]) -> StmtKind {
        let (mut handlers, mut rest) = (Vec::new(), Vec::new());
        for &clause in parts.iter().skip(1) {
            let clause_parts = self.named(clause);
            let list = if clause.kind() == "finally_clause" { &mut rest } else { &mut handlers };
            list.push(Stmt { kind: self.other_statement(clause, &clause_parts), range: self.range(clause) });
        }
        StmtKind::Try { body: self.body(node), handlers, rest }
    }

    fn import(&mut self, from: Option<Node<'a>>, node: Node<'a>) -> Import {
        // Blanks and line continuations may stand between the parts of a dotted name.
        let dotted = |node| self.text(node).replace(|c: char| c.is_whitespace() || c == '\\', "");
        let alias = node.child_by_field_name("alias").map(|alias| self.text(alias).into());
        let name = dotted(if alias.is_some() { node.named_child(0).unwrap_or(node) } else { node });
        let (module, member) = match from {
            Some(module) => (dotted(module), Some(name.into())),
            None => (name, None),
        };
        let absolute = module.trim_start_matches('.');
        Import { level: module.len() - absolute.len(), module: absolute.into(), member, alias, range: self.range(node) }
    }

    fn definition(&mut self, node: Node<'a>, decorators: Vec<ExprRef>) -> StmtKind {
        let name_node = node.child_by_field_name("name").unwrap_or(node);
        let (name, body) = (self.text(name_node).into(), self.body(node));
        if node.kind() == "class_definition" {
            let bases = node.child_by_field_name("superclasses").map(|list| self.named(list)).unwrap_or_default();
            return StmtKind::Class(Arc::new(Class { name, decorators, bases: self.exprs(&bases), body }));
        }
        let (parameters, signature) = (Vec::new(), Vec::new());
        let mut function =
            Function { name, name_range: self.range(name_node), decorators, parameters, signature, body };
        if let Some(list) = node.child_by_field_name("parameters") {
            self.parameters(list, &mut function);
        }
        StmtKind::Function(Arc::new(function))
    }

    fn parameters(&mut self, list: Node<'a>, function: &mut Function) {
        let (mut kind, mut names) = (ParameterKind::Positional, rustc_hash::FxHashSet::default());
        for node in self.children(list) {
            let item = match node.kind() {
                "(" | ")" => continue,
                "," => {
                    function.signature.last_mut().into_iter().for_each(|item| item.comma = Some(node.start_byte()));
                    continue;
                }
                "keyword_separator" => SignatureItemKind::Star,
                "positional_separator" => SignatureItemKind::Slash,
                _ => SignatureItemKind::Parameter,
            };
            function.signature.push(SignatureItem { kind: item, range: self.range(node), comma: None });
            let is_starred = self.text(node).starts_with('*');
            if is_starred {
                kind = ParameterKind::KeywordOnly;
            }
            if item != SignatureItemKind::Parameter {
                continue;
            }
            let name_node = std::iter::successors(Some(node), |node| node.named_child(0)).last().unwrap_or(node);
            let parameter = Parameter {
                name: self.text(name_node).into(),
                name_range: self.range(name_node),
                kind: if is_starred { ParameterKind::Variadic } else { kind },
                annotation: node.child_by_field_name("type").map(|annotation| self.expr(annotation)),
                default: node.child_by_field_name("value").map(|value| self.expr(value)),
            };
            let follows_default = function.parameters.last().is_some_and(|last| last.default.is_some());
            if !names.insert(parameter.name.clone()) {
                self.error(name_node, "this parameter is already in the list");
            } else if parameter.kind == ParameterKind::Positional && parameter.default.is_none() && follows_default {
                self.error(name_node, "a parameter with no default follows one that has a default");
            }
            function.parameters.push(parameter);
        }
        if let Some(star) = function.signature.last().filter(|item| item.kind == SignatureItemKind::Star) {
            let message = "a parameter must follow `*`".to_owned();
            self.errors.push(SyntaxError { range: star.range.clone(), message });
        }
    }
}
