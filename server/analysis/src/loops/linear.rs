//! Sums of multiples of unknown integers, and whether inequalities between them can hold.

use std::ops::{Add, Mul, Sub};

use smallvec::SmallVec;

pub(crate) type Atom = u32;

/// Past this many inequalities, a system counts as one that can hold.
const MAX_INEQUALITIES: usize = 160;
/// Larger numbers are treated as unknown, so that no sum or product of two overflows.
const MAX_MAGNITUDE: i64 = 1 << 30;

/// As a condition, it says that its value is not negative.
#[derive(Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Linear {
    /// Sorted, and none is zero.
    terms: SmallVec<[(Atom, i64); 2]>,
    pub constant: i64,
}

/// The derived one would copy term by term.
impl Clone for Linear {
    fn clone(&self) -> Linear {
        Linear { terms: SmallVec::from_slice(&self.terms), constant: self.constant }
    }
}

impl Linear {
    pub fn number(constant: i64) -> Linear {
        Linear { terms: SmallVec::new(), constant }
    }

    pub fn atom(atom: Atom) -> Linear {
        Linear { terms: SmallVec::from_slice(&[(atom, 1)]), constant: 0 }
    }

    pub fn as_number(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    /// The atom, where this is one plus a constant.
    pub fn as_shifted_atom(&self) -> Option<Atom> {
        if let [(atom, 1)] = self.terms[..] { Some(atom) } else { None }
    }

    pub fn atoms(&self) -> impl Iterator<Item = Atom> + '_ {
        self.terms.iter().map(|&(atom, _)| atom)
    }

    pub fn coefficient(&self, atom: Atom) -> i64 {
        self.terms.iter().find(|term| term.0 == atom).map_or(0, |term| term.1)
    }

    pub fn is_small(&self) -> bool {
        self.terms
            .iter()
            .map(|term| term.1)
            .chain([self.constant])
            .all(|number| number.unsigned_abs() < MAX_MAGNITUDE as u64)
    }

    /// How far this lies above `other`, if that is a constant.
    pub fn distance(&self, other: &Linear) -> Option<i64> {
        (self.terms == other.terms).then(|| self.constant.wrapping_sub(other.constant))
    }

    /// The condition that holds where this one does not.
    pub fn negated(&self) -> Linear {
        self * -1 + -1
    }

    pub fn substitute(&self, atom: Atom, value: &Linear) -> Linear {
        match self.coefficient(atom) {
            0 => self.clone(),
            factor => self.plus(&Linear::atom(atom), factor.wrapping_neg()).plus(value, factor),
        }
    }

    /// Replaces every atom at once.
    pub fn map(&self, mut value: impl FnMut(Atom) -> Option<Linear>) -> Option<Linear> {
        self.terms
            .iter()
            .try_fold(Linear::number(self.constant), |sum, &(atom, factor)| Some(sum.plus(&value(atom)?, factor)))
    }

    fn plus(&self, other: &Linear, factor: i64) -> Linear {
        let (mut terms, mut own) = (SmallVec::new(), &self.terms[..]);
        for &(atom, coefficient) in &other.terms {
            let mut sum = coefficient.wrapping_mul(factor);
            while let [first, rest @ ..] = own
                && first.0 <= atom
            {
                match first.0 == atom {
                    true => sum = sum.wrapping_add(first.1),
                    false => terms.push(*first),
                }
                own = rest;
            }
            if sum != 0 {
                terms.push((atom, sum));
            }
        }
        own.iter().for_each(|&term| terms.push(term));
        Linear { terms, constant: self.constant.wrapping_add(other.constant.wrapping_mul(factor)) }
    }

    /// The same condition on integers, with the least coefficients.
    fn tightened(mut self) -> Linear {
        let divisor = self.terms.iter().fold(0, |divisor, term| greatest_common_divisor(divisor, term.1.abs()));
        if divisor > 1 {
            self.terms.iter_mut().for_each(|term| term.1 /= divisor);
            self.constant = self.constant.div_euclid(divisor);
        }
        self
    }
}

fn greatest_common_divisor(a: i64, b: i64) -> i64 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}

impl Add for &Linear {
    type Output = Linear;

    fn add(self, other: &Linear) -> Linear {
        self.plus(other, 1)
    }
}

impl Sub for &Linear {
    type Output = Linear;

    fn sub(self, other: &Linear) -> Linear {
        self.plus(other, -1)
    }
}

impl Mul<i64> for &Linear {
    type Output = Linear;

    fn mul(self, factor: i64) -> Linear {
        Linear::default().plus(self, factor)
    }
}

impl Add<i64> for Linear {
    type Output = Linear;

    fn add(self, number: i64) -> Linear {
        Linear { constant: self.constant.wrapping_add(number), ..self }
    }
}

/// Fourier–Motzkin elimination. False is a proof; true may be for want of one.
pub(crate) fn can_hold(mut conditions: Vec<Linear>) -> bool {
    loop {
        haloscope_ir::allowance::checkpoint();
        if conditions.iter().any(|condition| condition.as_number().is_some_and(|number| number < 0)) {
            return false;
        }
        // A condition is of no use unless another bounds each of its atoms from the other side.
        let mut signs: SmallVec<[(Atom, usize, usize); 16]> = SmallVec::new();
        for &(atom, coefficient) in conditions.iter().flat_map(|condition| &condition.terms) {
            let at = signs.iter().position(|sign| sign.0 == atom).unwrap_or_else(|| {
                signs.push((atom, 0, 0));
                signs.len() - 1
            });
            *(if coefficient > 0 { &mut signs[at].1 } else { &mut signs[at].2 }) += 1;
        }
        let before = conditions.len();
        let is_bounded = |atom| signs.iter().any(|&(own, below, above)| own == atom && below * above > 0);
        conditions.retain(|condition| !condition.terms.is_empty() && condition.atoms().all(is_bounded));
        if conditions.is_empty() || conditions.len() > MAX_INEQUALITIES || !conditions.iter().all(Linear::is_small) {
            return true;
        }
        if conditions.len() == before
            && let Some(&(atom, ..)) = signs.iter().min_by_key(|&&(_, below, above)| below * above)
        {
            let lower: Vec<_> = conditions.extract_if(.., |condition| condition.coefficient(atom) > 0).collect();
            let upper: Vec<_> = conditions.extract_if(.., |condition| condition.coefficient(atom) < 0).collect();
            for (low, high) in lower.iter().flat_map(|low| upper.iter().map(move |high| (low, high))) {
                conditions.push((low * -high.coefficient(atom)).plus(high, low.coefficient(atom)).tightened());
            }
            conditions.sort_unstable();
            conditions.dedup_by(|weaker, kept| weaker.terms == kept.terms);
        }
    }
}

pub(crate) fn implies(conditions: &[Linear], conclusion: &Linear) -> bool {
    conditions.iter().any(|known| conclusion.distance(known).is_some_and(|slack| slack >= 0))
        || !can_hold([conditions, &[conclusion.negated()]].concat())
}
