use std::rc::Rc;

/// The answers to undecided compile-time questions under which a statement exists.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Config(Rc<[(u32, bool)]>);

impl Config {
    pub fn with(&self, question: u32, answer: bool) -> Config {
        Config([&self.0[..], &[(question, answer)]].concat().into())
    }

    pub fn is_unconditional(&self) -> bool {
        self.0.is_empty()
    }

    /// Wherever a statement under `self` exists, so does one under `other`.
    fn implies(&self, other: &Config) -> bool {
        other.0.iter().all(|answer| self.0.contains(answer))
    }

    /// No configuration has both.
    pub fn excludes(&self, other: &Config) -> bool {
        other.0.iter().any(|&(question, answer)| self.0.contains(&(question, !answer)))
    }

    /// Whether every configuration under `self` has one of the `others`; false once `budget` is spent.
    pub fn is_covered_by(&self, others: &[&Config], budget: &mut usize) -> bool {
        if others.iter().any(|other| self.implies(other)) {
            return true;
        }
        let mut answers = others.iter().filter(|other| !self.excludes(other)).flat_map(|other| other.0.iter());
        let Some(&(open, _)) = answers.find(|answer| !self.0.contains(answer)) else { return false };
        *budget = budget.saturating_sub(1);
        *budget > 0 && [true, false].into_iter().all(|answer| self.with(open, answer).is_covered_by(others, budget))
    }
}
