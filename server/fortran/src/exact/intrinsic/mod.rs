//! The intrinsic functions.

mod elemental;
mod inquiry;
mod rearranging;
mod reduction;

use haloscope_ir::{DType, Name};

use super::value::Value;
use super::{Done, Lowering};
use crate::Type;
use crate::syntax::{self, Argument, Category};

/// The arguments of a call, in the order of the function's keywords.
type Sorted<'p, const N: usize> = [Option<&'p syntax::Expr>; N];

impl<'p> Lowering<'p> {
    pub(super) fn intrinsic(&mut self, name: &Name, arguments: &'p [Argument]) -> Done<Value<'p>> {
        for family in [Self::inquiry, Self::reduction, Self::rearranging] {
            if let Some(value) = family(self, name, arguments)? {
                return Ok(value);
            }
        }
        self.elemental(name, arguments)
    }

    fn sorted<const N: usize>(&self, keywords: [&str; N], arguments: &'p [Argument]) -> Done<Sorted<'p, N>> {
        let mut sorted = [None; N];
        for (position, Argument { keyword, value }) in arguments.iter().enumerate() {
            let named = |keyword: &syntax::Ident| keywords.iter().position(|own| keyword.name == *own);
            match keyword.as_deref().map_or(Some(position), named).and_then(|position| sorted.get_mut(position)) {
                Some(place @ None) => *place = Some(value),
                _ => return self.unsupported("this function with these arguments"),
            }
        }
        Ok(sorted)
    }

    fn required(&mut self, argument: Option<&'p syntax::Expr>) -> Done<Value<'p>> {
        self.value(argument.ok_or_else(|| self.refusal("an argument is missing"))?)
    }

    fn optional(&mut self, argument: Option<&'p syntax::Expr>) -> Done<Option<Value<'p>>> {
        argument.map(|argument| self.value(argument)).transpose()
    }

    /// Counted from 0.
    fn dimension(&mut self, given: &Value<'p>, rank: usize) -> Done<usize> {
        let number = self.only(given)?.as_integer().filter(|number| (1..=rank as i64).contains(number));
        number
            .map(|number| number as usize - 1)
            .ok_or_else(|| self.refusal(format!("`DIM` must be a constant from 1 to {rank}")))
    }

    fn of_kind(&mut self, category: Category, kind: Option<&'p syntax::Expr>) -> Done<DType> {
        let kind = kind.map_or(Ok(Some(4)), |kind| self.scalar(kind).map(|kind| kind.as_integer()))?;
        self.dtype_of(&Type::scalar(category, kind), "KIND")
    }
}
