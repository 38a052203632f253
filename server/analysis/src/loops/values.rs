//! A symbolic value for every expression. Equal values are equal at run time.

use haloscope_ir::{BinaryOp, Expr, ExprKind, Kernel, MASK, Name, Scalar, UnaryOp, VarId};
use rustc_hash::FxHashMap;

use super::Touch;
use super::linear::{Atom, Linear};

/// The first atoms stand for the indices of a cell. The values on entry follow, in the order of the variables.
const MAX_RANK: u32 = 32;

/// A long chain of tests would otherwise cost its square.
const MAX_CONSULTED: usize = 32;
/// A longer sum becomes one atom, or each of a chain of assignments would cost more than the one before.
const MAX_TERMS: usize = 24;

/// From the one that says most to the one that says least.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Origin {
    /// What the caller gives, and elements of it.
    #[default]
    Input,
    /// It depends on a loop's counter other than through a subscript.
    Counter,
    Computed,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Traits {
    /// A bit for the depth of each loop whose iterations may see another value.
    pub varies: u64,
    pub origin: Origin,
    pub is_counter: bool,
    pub is_mask: bool,
}

#[derive(PartialEq, Eq, Hash)]
enum Operation {
    Named(Name),
    Binary(u8),
    Float(u64),
    Element,
    LongSum,
    Bound(VarId, usize, usize),
}

pub(crate) struct Values<'k> {
    kernel: &'k Kernel,
    atoms: Vec<Traits>,
    known: FxHashMap<(Operation, Vec<Linear>), Atom>,
    /// For an array, an atom that changes with every write.
    pub current: Vec<Linear>,
    /// The same, but only for writes that may change its bounds.
    pub memory: Vec<Linear>,
    pub bounds: Vec<Vec<[Option<Linear>; 2]>>,
    /// The bounds that an allocation has given, by the memory that it made.
    pub allocated: FxHashMap<Linear, Vec<[Option<Linear>; 2]>>,
    pub depth: usize,
}

pub(crate) fn cell_atom(dimension: usize) -> Atom {
    (dimension as u32).min(MAX_RANK - 1)
}

/// The variable whose value on entry an atom may be.
pub(crate) fn entry_var(atom: Atom) -> Option<usize> {
    atom.checked_sub(MAX_RANK).map(|index| index as usize)
}

pub(crate) fn depth_bit(depth: usize) -> u64 {
    1 << depth.min(63)
}

/// The bits of the loops at `depth` and inside it.
pub(crate) fn from_depth(depth: usize) -> u64 {
    !(depth_bit(depth) - 1)
}

impl<'k> Values<'k> {
    pub fn on_entry(kernel: &'k Kernel) -> Values<'k> {
        let count = kernel.vars.len() as u32;
        let current: Vec<_> = (MAX_RANK..MAX_RANK + count).map(Linear::atom).collect();
        let atoms = vec![Traits::default(); (MAX_RANK + count) as usize];
        let mut values = Values {
            kernel,
            atoms,
            known: FxHashMap::default(),
            memory: current.clone(),
            current,
            bounds: Vec::new(),
            allocated: FxHashMap::default(),
            depth: 0,
        };
        for (id, var) in kernel.var_ids().zip(&kernel.vars) {
            let bounds = var
                .declared
                .shape
                .iter()
                .map(|bounds| bounds.each_ref().map(|bound| bound.as_ref().map(|bound| values.of(bound))))
                .collect();
            values.bounds.push(bounds);
            for dimension in (0..var.declared.shape.len()).filter(|_| var.declared.takes_shape) {
                values.bounds[id.0][dimension][1] = Some(values.bound(id, dimension, 1));
            }
        }
        values
    }

    pub fn traits(&self, atom: Atom) -> Traits {
        self.atoms.get(atom as usize).copied().unwrap_or_default()
    }

    pub fn varies(&self, value: &Linear) -> u64 {
        value.atoms().fold(0, |varies, atom| varies | self.traits(atom).varies)
    }

    /// The same, without the counters that it holds as such.
    pub fn varies_opaquely(&self, value: &Linear) -> u64 {
        value
            .atoms()
            .map(|atom| self.traits(atom))
            .filter(|traits| !traits.is_counter)
            .fold(0, |varies, traits| varies | traits.varies)
    }

    pub fn origin(&self, value: &Linear) -> Origin {
        value.atoms().map(|atom| self.traits(atom).origin).max().unwrap_or_default()
    }

    fn add(&mut self, traits: Traits) -> Atom {
        self.atoms.push(traits);
        self.atoms.len() as u32 - 1
    }

    pub fn fresh(&mut self) -> Linear {
        let varies = if self.depth > 63 { u64::MAX } else { depth_bit(self.depth) - 1 };
        Linear::atom(self.add(Traits { varies, origin: Origin::Computed, ..Traits::default() }))
    }

    /// A condition that may hold for some elements and not for others, so nothing is proven under it.
    pub fn fresh_mask(&mut self) -> Linear {
        let mask = self.fresh();
        mask.atoms().for_each(|atom| self.atoms[atom as usize].is_mask = true);
        mask + -1
    }

    /// For the loop that starts at the current depth.
    pub fn counter(&mut self) -> Atom {
        self.add(Traits { varies: depth_bit(self.depth), origin: Origin::Counter, is_counter: true, is_mask: false })
    }

    fn apply(&mut self, operation: Operation, operands: Vec<Linear>) -> Linear {
        let origins = operands.iter().map(|operand| self.origin(operand));
        let origin = origins
            .filter(|&origin| operation != Operation::Element || origin != Origin::Counter)
            .max()
            .unwrap_or_default();
        let traits = Traits {
            varies: operands.iter().fold(0, |varies, operand| varies | self.varies(operand)),
            origin,
            is_counter: false,
            is_mask: matches!(&operation, Operation::Named(name) if name == MASK),
        };
        let next = self.atoms.len() as u32;
        let atom = *self.known.entry((operation, operands)).or_insert(next);
        Linear::atom(if atom == next { self.add(traits) } else { atom })
    }

    /// Those that `touch` finds.
    pub fn bounds_at(&self, touch: &Touch<'_>) -> &[[Option<Linear>; 2]] {
        self.allocated.get(&touch.memory).unwrap_or(&self.bounds[touch.var.0])
    }

    pub fn bound(&mut self, var: VarId, dimension: usize, side: usize) -> Linear {
        let declared = self
            .allocated
            .get(&self.memory[var.0])
            .or(self.bounds.get(var.0))
            .and_then(|bounds| bounds.get(dimension)?[side].clone());
        declared.unwrap_or_else(|| self.apply(Operation::Bound(var, dimension, side), vec![self.memory[var.0].clone()]))
    }

    /// A condition's value is 1 where it holds, and 0 where not.
    pub fn of(&mut self, expr: &Expr) -> Linear {
        let value = match &expr.kind {
            ExprKind::Literal(Scalar::Float(value)) => self.apply(Operation::Float(value.to_bits()), Vec::new()),
            ExprKind::Literal(value) => Linear::number(value.as_int().unwrap_or_default()),
            ExprKind::Read(access) if self.kernel[access.var].declared.is_fragment => self.fresh(),
            ExprKind::Read(access) if access.indices.is_empty() => self.current[access.var.0].clone(),
            ExprKind::Read(access) => {
                let mut operands: Vec<_> = access.indices.iter().map(|index| self.of(index)).collect();
                operands.push(self.current[access.var.0].clone());
                self.apply(Operation::Element, operands)
            }
            ExprKind::Bound { var, dimension, side } => self.bound(*var, *dimension, usize::from(*side)),
            ExprKind::Cast { value, .. } => self.of(value),
            ExprKind::Unary(UnaryOp::Negate, value) => &self.of(value) * -1,
            ExprKind::Unary(UnaryOp::Not, value) => &self.of(value) * -1 + 1,
            ExprKind::Binary(operator, left, right) => {
                let (left, right) = (self.of(left), self.of(right));
                self.binary(*operator, left, right)
            }
            ExprKind::Invoke(_) => self.fresh(),
            ExprKind::Unknown(unknown) if unknown.name.is_empty() => self.fresh(),
            other => {
                let operands = expr.operands().into_iter().map(|operand| self.of(operand)).collect();
                let name = match other {
                    ExprKind::Unknown(unknown) => unknown.name.clone(),
                    ExprKind::Section(parts) => format!("{:?}", parts.each_ref().map(Option::is_some)).into(),
                    ExprKind::Intrinsic(function, _) => format!("{function:?}").into(),
                    _ => Name::default(),
                };
                self.apply(Operation::Named(name), operands)
            }
        };
        match value.atoms().count() {
            _ if !value.is_small() => self.fresh(),
            ..=MAX_TERMS => value,
            _ => self.apply(Operation::LongSum, vec![value]),
        }
    }

    fn binary(&mut self, operator: BinaryOp, left: Linear, right: Linear) -> Linear {
        match (operator, left.as_number(), right.as_number()) {
            (BinaryOp::Add, ..) => &left + &right,
            (BinaryOp::Subtract, ..) => &left - &right,
            (BinaryOp::Multiply, Some(factor), _) => &right * factor,
            (BinaryOp::Multiply, _, Some(factor)) => &left * factor,
            (BinaryOp::Divide, Some(left), Some(right)) if right != 0 => Linear::number(left / right),
            (BinaryOp::And, Some(0), _) | (BinaryOp::And, _, Some(0)) => Linear::number(0),
            (BinaryOp::Or, Some(1), _) | (BinaryOp::Or, _, Some(1)) => Linear::number(1),
            (BinaryOp::And | BinaryOp::Or, Some(_), _) => right,
            (BinaryOp::And | BinaryOp::Or, _, Some(_)) => left,
            (_, Some(left), Some(right)) if operator.is_comparison() => {
                Linear::number(operator.compare(left, right).into())
            }
            (BinaryOp::Greater, ..) => self.binary(BinaryOp::Less, right, left),
            (BinaryOp::GreaterEqual, ..) => &self.binary(BinaryOp::Less, left, right) * -1 + 1,
            (BinaryOp::LessEqual, ..) => &self.binary(BinaryOp::Less, right, left) * -1 + 1,
            (BinaryOp::NotEqual, ..) => &self.binary(BinaryOp::Equal, left, right) * -1 + 1,
            _ => self.apply(Operation::Binary(operator as u8), vec![left, right]),
        }
    }

    /// Whether arithmetic on `expr` is that of integers.
    fn is_integer(&self, expr: &Expr) -> bool {
        match &expr.kind {
            ExprKind::Literal(value) => matches!(value, Scalar::Int(_)),
            ExprKind::Read(access) => self.kernel[access.var].declared.is_integer,
            ExprKind::Bound { .. } => true,
            ExprKind::Cast { .. } | ExprKind::Unary(UnaryOp::Negate, _) => {
                expr.operands().into_iter().all(|operand| self.is_integer(operand))
            }
            ExprKind::Binary(operator, left, right) => {
                !operator.is_comparison() && self.is_integer(left) && self.is_integer(right)
            }
            _ => false,
        }
    }

    /// Adds to `known` the conditions that together say that `condition` is `outcome`.
    pub fn assume(&mut self, condition: &Expr, outcome: bool, known: &mut Vec<Linear>) {
        use BinaryOp::*;
        match &condition.kind {
            ExprKind::Unary(UnaryOp::Not, inner) => return self.assume(inner, !outcome, known),
            ExprKind::Binary(operator @ (And | Or), left, right) if (*operator == And) == outcome => {
                self.assume(left, outcome, known);
                return self.assume(right, outcome, known);
            }
            ExprKind::Binary(operator, left, right)
                if operator.is_comparison() && self.is_integer(left) && self.is_integer(right) =>
            {
                let above = &self.of(left) - &self.of(right);
                let below = &above * -1;
                let (at_least, at_most) =
                    (|| super::linear::implies(known, &above), || super::linear::implies(known, &below));
                match (operator, outcome) {
                    (GreaterEqual, true) | (Less, false) => return known.push(above),
                    (LessEqual, true) | (Greater, false) => return known.push(below),
                    (Greater, true) | (LessEqual, false) => return known.push(above + -1),
                    (Less, true) | (GreaterEqual, false) => return known.push(below + -1),
                    (Equal, true) | (NotEqual, false) => return known.extend([above, below]),
                    _ if known.len() > MAX_CONSULTED => {}
                    // What differs from the end of its range lies beyond it.
                    _ if at_least() => return known.push(above + -1),
                    _ if at_most() => return known.push(below + -1),
                    _ => {}
                }
            }
            _ => {}
        }
        let holds = self.of(condition) + -1;
        known.push(if outcome { holds } else { holds.negated() });
    }
}
