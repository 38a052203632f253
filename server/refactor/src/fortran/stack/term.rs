//! The expressions that sizes are made of, apart from the scope that wrote them.

use std::rc::Rc;

use haloscope_ir::{Name, Span};

/// An expression with more parts than this is not followed further.
const MAX_PARTS: usize = 400;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Term {
    Integer(i64),
    /// Any other literal as it is spelt, with its kind.
    Literal(Name, Option<Rc<Term>>),
    Variable(Rc<Variable>),
    /// A variable of this derived type.
    Mold(Rc<Variable>),
    Counter(Rc<Counter>),
    /// With whether the component may be without memory.
    Member(Rc<Term>, Name, bool),
    Element(Rc<Term>, Vec<Term>),
    /// `size`, `lbound` or `ubound` of a dimension, from 0.
    Bound(&'static str, Rc<Term>, usize),
    /// An intrinsic function, with the keywords of its arguments.
    Call(Name, Vec<(Option<Name>, Term)>),
    Negated(Rc<Term>),
    Binary(Name, Rc<Term>, Rc<Term>),
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct Variable {
    pub key: Name,
    pub name: Name,
    /// The module that exports it.
    pub module: Option<Name>,
    /// Others than the routine at hand can write it.
    pub is_global: bool,
    /// It is optional, or may be without memory.
    pub may_be_absent: bool,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct Counter {
    /// The loop's first statement.
    pub span: Span,
    pub name: Name,
    /// The first value, the last and the step.
    pub bounds: [Term; 3],
    /// The program is sure to evaluate them.
    pub is_certain: bool,
}

impl Term {
    pub fn call(name: &str, arguments: impl IntoIterator<Item = Term>) -> Term {
        Term::Call(name.into(), arguments.into_iter().map(|argument| (None, argument)).collect())
    }

    pub fn literal(text: &str) -> Term {
        Term::Literal(text.into(), None)
    }

    /// With its constants gathered, so that `n - 1 + 1` is `n`.
    pub fn binary(operator: &str, left: Term, right: Term) -> Term {
        let folded = match (operator, &left, &right) {
            ("+", _, Term::Integer(number)) => left.plus(*number),
            ("-", _, Term::Integer(number)) => number.checked_neg().and_then(|number| left.plus(number)),
            ("*", Term::Integer(left), Term::Integer(right)) => {
                left.checked_mul(*right).filter(|product| i32::try_from(*product).is_ok()).map(Term::Integer)
            }
            ("*" | "/", _, Term::Integer(1)) => Some(left.clone()),
            _ => None,
        };
        folded.unwrap_or_else(|| Term::Binary(operator.into(), Rc::new(left), Rc::new(right)))
    }

    fn plus(&self, number: i64) -> Option<Term> {
        let (base, offset) = match self {
            Term::Integer(own) => return own.checked_add(number).map(Term::Integer),
            Term::Binary(operator, base, own) => match (operator.as_str(), &**own) {
                ("+", Term::Integer(own)) => (&**base, own.checked_add(number)?),
                ("-", Term::Integer(own)) => (&**base, number.checked_sub(*own)?),
                _ => (self, number),
            },
            _ => (self, number),
        };
        let operator = if offset < 0 { "-" } else { "+" };
        Some(if offset == 0 {
            base.clone()
        } else {
            Term::Binary(operator.into(), Rc::new(base.clone()), Rc::new(Term::Integer(offset.checked_abs()?)))
        })
    }

    /// The number of steps from `first` to `last`, which is negative where there are none.
    pub fn count([first, last, step]: [Term; 3]) -> Term {
        Term::binary("/", Term::binary("+", Term::binary("-", last, first), step.clone()), step)
    }

    pub fn parts(&self) -> Vec<&Term> {
        match self {
            Term::Integer(_) | Term::Variable(_) | Term::Mold(_) => Vec::new(),
            Term::Literal(_, kind) => kind.as_deref().into_iter().collect(),
            Term::Counter(counter) => counter.bounds.iter().collect(),
            Term::Member(inner, ..) | Term::Bound(_, inner, _) | Term::Negated(inner) => vec![inner],
            Term::Element(array, subscripts) => std::iter::once(&**array).chain(subscripts).collect(),
            Term::Call(_, arguments) => arguments.iter().map(|(_, argument)| argument).collect(),
            Term::Binary(_, left, right) => vec![left, right],
        }
    }

    /// Visits the parts, and then the term.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Term)) {
        self.parts().into_iter().for_each(|part| part.walk(visit));
        visit(self);
    }

    pub fn any(&self, is_it: &impl Fn(&Term) -> bool) -> bool {
        is_it(self) || self.parts().into_iter().any(|part| part.any(is_it))
    }

    pub fn is_small(&self) -> bool {
        let mut count = 0;
        self.walk(&mut |_| count += 1);
        count <= MAX_PARTS
    }

    /// Whether it can fail where the program would not have evaluated it.
    pub fn can_fail(&self) -> bool {
        let is_number = |term: &Term| matches!(term, Term::Integer(_));
        let can_itself = match self {
            Term::Counter(counter) if counter.is_certain => return false,
            Term::Counter(counter) => !is_number(&counter.bounds[2]),
            Term::Variable(variable) => variable.may_be_absent,
            Term::Member(_, _, may_be_absent) => *may_be_absent,
            Term::Element(_, subscripts) => !subscripts.iter().all(is_number),
            Term::Binary(operator, _, divisor) => operator == "/" && !is_number(divisor),
            Term::Call(name, arguments) => {
                name.starts_with("mod") && !arguments.last().is_some_and(|(_, divisor)| is_number(divisor))
            }
            _ => false,
        };
        can_itself || self.parts().into_iter().any(Term::can_fail)
    }

    /// The key of the variable or the component that this names, or is an element of.
    pub fn path(&self) -> Option<String> {
        match self {
            Term::Variable(variable) => Some(variable.key.to_string()),
            Term::Member(whole, member, _) => Some(format!("{}%{member}", whole.path()?)),
            Term::Element(array, _) => array.path(),
            _ => None,
        }
    }

    /// The same where it has no subscripts.
    pub fn plain_path(&self) -> Option<String> {
        self.path().filter(|_| !self.any(&|part| matches!(part, Term::Element(..))))
    }

    /// The same with each of its parts replaced.
    pub fn map(&self, replace: &mut impl FnMut(&Term) -> Option<Term>) -> Option<Term> {
        let mut parts = self.parts().into_iter().map(replace).collect::<Option<Vec<_>>>()?.into_iter();
        let mut next = || parts.next().map(Rc::new);
        Some(match self {
            Term::Integer(_) | Term::Variable(_) | Term::Mold(_) => self.clone(),
            Term::Literal(text, _) => Term::Literal(text.clone(), next()),
            Term::Member(_, member, may_be_absent) => Term::Member(next()?, member.clone(), *may_be_absent),
            Term::Bound(function, _, dimension) => Term::Bound(function, next()?, *dimension),
            Term::Negated(_) => Term::Negated(next()?),
            Term::Element(..) => Term::Element(next()?, parts.collect()),
            Term::Counter(counter) => Term::Counter(Rc::new(Counter {
                span: counter.span,
                name: counter.name.clone(),
                is_certain: counter.is_certain,
                bounds: parts.collect::<Vec<_>>().try_into().ok()?,
            })),
            Term::Call(name, arguments) => {
                Term::Call(name.clone(), arguments.iter().map(|(keyword, _)| keyword.clone()).zip(parts).collect())
            }
            Term::Binary(operator, ..) => Term::binary(operator, parts.next()?, parts.next()?),
        })
    }

    /// Fortran for it. `spell` gives the names of variables, molds and counters, and for any other term that of its
    /// intrinsic function.
    pub fn print(&self, spell: &mut impl FnMut(&Term) -> String) -> String {
        match self {
            Term::Integer(number) if i32::try_from(*number).is_ok() => number.to_string(),
            Term::Integer(number) => format!("{number}_8"),
            Term::Literal(text, kind) => {
                kind.iter().fold(text.to_string(), |text, kind| format!("{text}_{}", kind.print(spell)))
            }
            Term::Variable(_) | Term::Mold(_) | Term::Counter(_) => spell(self),
            Term::Member(whole, member, _) => format!("{}%{member}", whole.print(spell)),
            Term::Element(array, subscripts) => format!(
                "{}({})",
                array.print(spell),
                subscripts.iter().map(|part| part.print(spell)).collect::<Vec<_>>().join(", ")
            ),
            Term::Bound(_, array, dimension) => format!("{}({}, {})", spell(self), array.print(spell), dimension + 1),
            Term::Call(_, arguments) => {
                let print = |(keyword, value): &(Option<Name>, Term)| {
                    keyword.iter().fold(value.print(spell), |value, keyword| format!("{keyword}={value}"))
                };
                let arguments = arguments.iter().map(print).collect::<Vec<_>>().join(", ");
                format!("{}({arguments})", spell(self))
            }
            Term::Negated(inner) => format!("-{}", inner.operand(2, spell)),
            Term::Binary(operator, left, right) => {
                let (level, is_power) = (self.precedence(), operator == "**");
                let (left, right) = (left.operand(level + u8::from(is_power), spell), right.operand(level + 1, spell));
                if level <= 1 { format!("{left} {operator} {right}") } else { format!("{left}{operator}{right}") }
            }
        }
    }

    fn operand(&self, least: u8, spell: &mut impl FnMut(&Term) -> String) -> String {
        if self.precedence() < least { format!("({})", self.print(spell)) } else { self.print(spell) }
    }

    fn precedence(&self) -> u8 {
        match self {
            Term::Binary(operator, ..) => match operator.as_str() {
                "**" => 3,
                "*" | "/" => 2,
                "+" | "-" => 1,
                _ => 0,
            },
            Term::Negated(_) | Term::Integer(..0) => 1,
            _ => 4,
        }
    }
}
