//! How far the subscripts of one dimension stray from their loop's counter.

use haloscope_ir::{Name, Span};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reach {
    /// The lowest and the highest offset from a counter.
    pub from_counter: Option<[Cause; 2]>,
    /// The same from each parameter that is used as an index. A caller may pass its counter for it.
    pub from_parameters: Vec<(usize, [Cause; 2])>,
    /// A subscript that is neither.
    pub irregular: Option<Cause>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Cause {
    pub offset: i64,
    pub span: Span,
    /// The routine that `span` is an argument of.
    pub callee: Option<Name>,
}

pub(crate) enum Base {
    Counter,
    Parameter(usize),
    Irregular,
}

impl Reach {
    /// The points below and above the counter.
    pub fn boundary(&self) -> Option<[i64; 2]> {
        let points =
            self.from_counter.as_ref().map_or([0, 0], |[low, high]| [(-low.offset).max(0), high.offset.max(0)]);
        (self.irregular.is_none() && self.from_parameters.is_empty()).then_some(points)
    }

    /// The parameter that every subscript equals.
    pub fn only_parameter(&self) -> Option<usize> {
        match &self.from_parameters[..] {
            [(parameter, [low, high])]
                if self.from_counter.is_none() && self.irregular.is_none() && low.offset == 0 && high.offset == 0 =>
            {
                Some(*parameter)
            }
            _ => None,
        }
    }

    pub(crate) fn add(&mut self, base: Base, cause: Cause) {
        let ends = match base {
            Base::Irregular => {
                self.irregular.get_or_insert(cause);
                return;
            }
            Base::Counter => self.from_counter.get_or_insert_with(|| [cause.clone(), cause.clone()]),
            Base::Parameter(parameter) => match self.from_parameters.iter().position(|(own, _)| *own == parameter) {
                Some(position) => &mut self.from_parameters[position].1,
                None => return self.from_parameters.push((parameter, [cause.clone(), cause])),
            },
        };
        if cause.offset < ends[0].offset {
            ends[0] = cause;
        } else if cause.offset > ends[1].offset {
            ends[1] = cause;
        }
    }
}
