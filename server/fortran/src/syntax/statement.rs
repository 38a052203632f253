//! Tells which statement a line is, and reads the executable ones.

use haloscope_ir::{Name, Span};

use super::{
    Action, Argument, Control, Cursor, Error, ExprKind, Head, Header, Ident, Jump, Parsed, Specification, Test,
};

pub(crate) enum Statement {
    Open(Box<Header>, Option<Error>),
    Interface {
        generic: Option<Name>,
        is_abstract: bool,
    },
    Contains,
    Entry(Ident, Vec<Ident>),
    /// With the keyword after `END`, if it has one.
    End(Option<&'static str>),
    Specification(Box<Specification>),
    Action(Action),
    /// An `IF`, a `WHERE` or a `FORALL` on one line, with the span of its action.
    Guarded(Head, Test, Box<Statement>, Span),
    Construct {
        name: Option<Name>,
        head: Head,
        test: Test,
        terminal: Option<u32>,
    },
    /// With the keyword of the construct that it belongs to.
    Arm(&'static str, Test),
    /// `FORMAT` and the like, which can stand anywhere and do nothing.
    Inert,
}

/// What can come at this point of the file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Expecting {
    Unit,
    /// After `CONTAINS`.
    Procedure,
    InterfaceItem,
    Other,
}

const ENDINGS: [&str; 19] = [
    "if",
    "do",
    "subroutine",
    "function",
    "module",
    "submodule",
    "program",
    "procedure",
    "select",
    "where",
    "forall",
    "associate",
    "block data",
    "block",
    "critical",
    "interface",
    "type",
    "enum",
    "team",
];
const VERBS: [&str; 11] =
    ["write", "read", "print", "open", "close", "inquire", "rewind", "backspace", "end file", "flush", "wait"];

impl Cursor<'_> {
    pub fn statement(mut self, expecting: Expecting) -> Parsed<Statement> {
        if let Some(assignment) = self.assignment() {
            return assignment.map(Statement::Action);
        }
        let is_top_level = expecting == Expecting::Unit;
        if let Some(header) =
            self.unit_header(is_top_level).filter(|_| is_top_level || expecting == Expecting::Procedure)
        {
            return Ok(Statement::Open(Box::new(header), None));
        }
        // In fixed form, `REAL FUNCTION F(N)` declares an array unless a routine can start there.
        if let Some((header, error)) = self.procedure_header(!self.is_squeezed || expecting != Expecting::Other) {
            return Ok(Statement::Open(Box::new(header), error));
        }
        let mut named = self;
        let name = named.name().filter(|_| !named.starts_with("::") && named.eat(":")).map(|name| name.name);
        if name.is_some() {
            self = named;
        }
        match self.block_statement(name) {
            Err(Error::Unknown) => {}
            known => return known,
        }
        if let Some(header) = self.type_header() {
            return Ok(Statement::Open(Box::new(header), None));
        }
        match self.action() {
            Err(Error::Unknown) => self.specification().map(Box::new).map(Statement::Specification),
            known => known.map(Statement::Action),
        }
    }

    fn assignment(mut self) -> Option<Parsed<Action>> {
        let target = self.designator()?;
        let is_pointer = self.eat("=>");
        // `DO10I=1,5` has a comma, and `DO10I=1.5` is an assignment.
        if !is_pointer && !self.eat("=") || self.is_squeezed && self.split_once(",").is_some() {
            return None;
        }
        let sides = target.expression().and_then(|target| Ok((target, self.expression()?)));
        Some(sides.map(|(target, value)| {
            if is_pointer { Action::Point { pointer: target, target: value } } else { Action::Assign { target, value } }
        }))
    }

    /// The statements that open, divide or close a construct or an interface block.
    fn block_statement(mut self, name: Option<Name>) -> Parsed<Statement> {
        let open = |head, test| Ok(Statement::Construct { name: name.clone(), head, test, terminal: None });
        let mut ending = self;
        if ending.eat("end")
            && let Some(keyword) = ending.one_of(&ENDINGS)
        {
            return Ok(Statement::End(Some(keyword)));
        }
        let keywords = [
            "if",
            "double",
            "do",
            "else if",
            "else where",
            "else",
            "where",
            "forall",
            "select case",
            "select type",
            "select rank",
            "case default",
            "case",
            "type is",
            "class is",
            "class default",
            "rank",
            "associate",
            "block",
            "critical",
            "contains",
            "interface",
            "abstract interface",
            "entry",
            "format",
            "enum",
        ];
        let keyword = if self.text() == "end" { return Ok(Statement::End(None)) } else { self.one_of(&keywords) };
        match keyword.ok_or(Error::Unknown)? {
            "if" => {
                let condition = self.expect_group()?.expression()?;
                if self.text() == "then" {
                    open(Head::If, Test::Condition(condition))
                } else if self.text().starts_with(|c: char| c.is_ascii_digit()) {
                    Ok(Statement::Action(Action::Jump(Jump::Goto(self.labels()?), vec![condition])))
                } else {
                    self.guarded(Head::If, Test::Condition(condition))
                }
            }
            "where" => match Test::Condition(self.expect_group()?.expression()?) {
                mask if self.is_done() => open(Head::Where, mask),
                mask => self.guarded(Head::Where, mask),
            },
            "forall" => match self.concurrent(true)? {
                (head, mask) if self.is_done() => open(head, mask),
                (head, mask) => self.guarded(head, mask),
            },
            "do" => self.do_statement(name),
            "else if" => {
                let condition = self.expect_group()?.expression()?;
                if self.starts_with("then") {
                    Ok(Statement::Arm("if", Test::Condition(condition)))
                } else {
                    Err(Error::Malformed)
                }
            }
            "else where" => Ok(Statement::Arm(
                "where",
                self.group().map_or(Ok(Test::Always), |mask| mask.expression().map(Test::Condition))?,
            )),
            "else" => {
                self.name();
                self.finish(Statement::Arm("if", Test::Always))
            }
            "select case" => open(Head::Case(self.expect_group()?.expression()?), Test::Cases(Vec::new())),
            "select type" | "select rank" => {
                let inside = self.expect_group()?;
                let (mut alias, selector) = inside.split_once("=>").unwrap_or((inside, inside));
                open(Head::Type(alias.expect_name()?, selector.expression()?), Test::Type(None))
            }
            "case default" => Ok(Statement::Arm("select", Test::Always)),
            "case" => Ok(Statement::Arm("select", Test::Cases(self.expect_group()?.expressions()?))),
            "type is" | "class is" => {
                Ok(Statement::Arm("select", Test::Type(self.group().ok_or(Error::Unknown)?.name())))
            }
            "class default" | "rank" => Ok(Statement::Arm("select", Test::Type(None))),
            "associate" => {
                let pair = |item: Cursor<'_>| {
                    let (mut alias, selector) = item.split_once("=>").ok_or(Error::Malformed)?;
                    Ok((alias.expect_name()?, selector.expression()?))
                };
                open(Head::Associate(self.expect_group()?.items().map(pair).collect::<Parsed<_>>()?), Test::Always)
            }
            "block" if self.is_done() => open(Head::Block(0), Test::Always),
            "critical" => open(Head::Critical, Test::Always),
            "contains" => self.finish(Statement::Contains),
            "interface" => Ok(Statement::Interface {
                generic: (!self.is_done()).then(|| self.text().replace(' ', "").into()),
                is_abstract: false,
            }),
            "abstract interface" => Ok(Statement::Interface { generic: None, is_abstract: true }),
            "entry" => Ok(Statement::Entry(
                self.expect_name()?,
                self.group().into_iter().flat_map(|list| list.items()).filter_map(|mut item| item.name()).collect(),
            )),
            "format" => Ok(Statement::Inert),
            "enum" if self.starts_with(",") => Ok(Statement::Inert),
            _ => Err(Error::Unknown),
        }
    }

    fn guarded(self, head: Head, test: Test) -> Parsed<Statement> {
        if self.is_done() {
            return Err(Error::Malformed);
        }
        // Only a `WHERE`, a `FORALL` or an arithmetic `IF` can follow an `IF`, which bounds the recursion.
        let mut inner = self;
        let is_nested = self.assignment().is_none() && inner.one_of(&["where", "forall"]).is_some();
        let action = match self.assignment() {
            Some(assignment) => Statement::Action(assignment?),
            None if is_nested && matches!(head, Head::If) => self.block_statement(None)?,
            None => Statement::Action(self.action()?),
        };
        Ok(Statement::Guarded(head, test, Box::new(action), self.span()))
    }

    fn do_statement(mut self, name: Option<Name>) -> Parsed<Statement> {
        let terminal = self.number();
        self.eat(",");
        let (head, test) = if self.is_done() {
            (Head::Do(None), Test::Always)
        } else if let Some((mut index, bounds)) = self.split_once("=") {
            let (index, mut bounds) = (index.expect_name()?, bounds.expressions()?.into_iter());
            let (first, last) =
                bounds.next().zip(bounds.next()).filter(|_| bounds.len() < 2).ok_or(Error::Malformed)?;
            (Head::Do(Some(Box::new(Control { index, first, last, step: bounds.next() }))), Test::Always)
        } else if self.keyword("while") {
            (Head::Do(None), Test::Condition(self.expect_group()?.expression()?))
        } else if self.keyword("concurrent") {
            self.concurrent(false)?
        } else {
            return Err(if self.is_squeezed { Error::Unknown } else { Error::Malformed });
        };
        Ok(Statement::Construct { name, head, test, terminal })
    }

    fn concurrent(&mut self, is_forall: bool) -> Parsed<(Head, Test)> {
        let (mut controls, mut locals, mut reduced, mut mask) = (Vec::new(), Vec::new(), Vec::new(), Test::Always);
        for item in self.expect_group()?.after_colons().items() {
            let mut range = item;
            match range.name().filter(|_| !range.starts_with("==") && range.eat("=")) {
                Some(index) => {
                    let ExprKind::Section(parts) = range.expression()?.kind else { return Err(Error::Malformed) };
                    let [Some(first), Some(last), step] = *parts else { return Err(Error::Malformed) };
                    controls.push(Control { index, first, last, step });
                }
                None => mask = Test::Condition(item.expression()?),
            }
        }
        while !is_forall && let Some(locality) = self.name() {
            let list = self.expect_group()?;
            let names = list.split_once(":").map_or(list, |(_, names)| names).names()?;
            reduced.extend(names.iter().filter(|_| locality.name == "reduce").cloned());
            locals.extend(names.into_iter().filter(|_| locality.name != "shared" && locality.name != "default"));
        }
        Ok((Head::Concurrent { controls, locals, reduced, is_forall }, mask))
    }

    fn labels(self) -> Parsed<Vec<u32>> {
        self.items().map(|mut item| item.number().ok_or(Error::Unknown)).collect()
    }

    fn action(mut self) -> Parsed<Action> {
        if let Some(verb) = self.one_of(&VERBS) {
            return self.input_output(verb);
        }
        let keywords = [
            "call",
            "continue",
            "return",
            "go to",
            "cycle",
            "exit",
            "stop",
            "error stop",
            "allocate",
            "deallocate",
            "nullify",
            "pause",
            "sync",
        ];
        let construct = |mut rest: Cursor<'_>| {
            let name = rest.name().map(|name| name.name);
            rest.finish(name)
        };
        Ok(match self.one_of(&keywords).ok_or(Error::Unknown)? {
            "call" => return self.call(),
            "continue" => self.finish(Action::Continue)?,
            "pause" | "sync" => Action::Continue,
            "return" => Action::Jump(Jump::Return, self.expressions()?),
            "stop" | "error stop" => {
                self.eat(",");
                Action::Jump(Jump::Stop, self.arguments()?.into_iter().map(|argument| argument.value).collect())
            }
            "cycle" => Action::Jump(Jump::Cycle(construct(self)?), Vec::new()),
            "exit" => Action::Jump(Jump::Exit(construct(self)?), Vec::new()),
            "go to" => match self.group() {
                Some(labels) => {
                    self.eat(",");
                    Action::Jump(Jump::Goto(labels.labels()?), vec![self.expression()?])
                }
                None => Action::Jump(Jump::Goto(self.labels()?), Vec::new()),
            },
            verb => {
                let arguments = self.expect_group()?.after_colons().arguments()?;
                self.finish(Action::Memory { verb, arguments })?
            }
        })
    }

    fn call(mut self) -> Parsed<Action> {
        let start = self;
        self.expect_name()?;
        loop {
            let mut next = self;
            next.group();
            if !next.eat("%") {
                break;
            }
            next.expect_name()?;
            self = next;
        }
        let callee = self.since(start).expression()?;
        if let Some(end) = self.text().find(">>>").filter(|_| self.starts_with("<<<")) {
            self = self.part(end + 3..self.text().len());
        }
        let list = (!self.is_done()).then(|| self.span());
        let arguments = self.group().map_or(Ok(Vec::new()), |inside| inside.arguments())?;
        self.finish(Action::Call { callee, arguments, list })
    }

    fn input_output(mut self, verb: &'static str) -> Parsed<Action> {
        let mut rest = self;
        // In `PRINT (a)//b, c` and `READ (a), b`, the parentheses are part of a format.
        let controls = match rest.group().filter(|_| verb != "print") {
            Some(list) => list.arguments()?,
            None => {
                let (format, items) = self.split_once(",").unwrap_or_else(|| (self.take_rest(), self));
                let keyword = matches!(verb, "print" | "read")
                    .then(|| Box::new(Ident { name: "fmt".into(), span: format.span() }));
                rest = items;
                vec![Argument { keyword, value: format.expression()? }]
            }
        };
        rest.eat(",");
        Ok(Action::InputOutput { verb, controls, items: rest.expressions()? })
    }
}
