//! Branches and loops. Where a condition is not known, both paths are followed and what they leave is merged.

use super::{Interpreter, Object, State};

/// A longer range is followed only through its first and its last iteration.
const MAX_UNROLLED: i64 = 64;
/// Each pass forgets at least one more value, and real loops settle in two or three.
const MAX_PASSES: usize = 8;

pub(super) enum Flow {
    Next,
    Break,
    Continue,
    Return(Object),
    /// An exception, or the end of the budget.
    Stop,
}

type Body<'b, 'a> = dyn FnMut(&mut Interpreter<'a>, Object) -> Flow + 'b;

impl<'a> Interpreter<'a> {
    pub(super) fn branch(
        &mut self,
        truth: Option<bool>,
        then: impl FnOnce(&mut Self) -> Flow,
        otherwise: impl FnOnce(&mut Self) -> Flow,
    ) -> Flow {
        match truth {
            Some(true) => return then(self),
            Some(false) => return otherwise(self),
            None => {}
        }
        let (before, context) = (self.heap.state(), self.context);
        self.context.is_filtered |= context.is_in_loop;
        let (first, after_first) = (then(self), self.heap.state());
        self.heap.restore(before);
        let second = otherwise(self);
        self.context = context;
        match (first, second) {
            (Flow::Next, Flow::Next) => {
                self.heap.merge(&after_first);
                Flow::Next
            }
            (kept @ Flow::Next, left) | (kept, left @ Flow::Stop) => {
                self.suspend(left, self.heap.state());
                self.heap.restore(after_first);
                kept
            }
            (left, kept) => {
                self.suspend(left, after_first);
                kept
            }
        }
    }

    fn suspend(&mut self, flow: Flow, state: State) {
        if !matches!(flow, Flow::Stop) {
            self.suspended.push((flow, state));
        }
    }

    /// Joins the paths since `mark` that end here, with the one at hand if it does. Gives how each of them came.
    pub(super) fn rejoin(&mut self, mark: usize, flow: Flow, ends_here: fn(&Flow) -> bool) -> Result<Vec<Flow>, Flow> {
        let mut waiting: Vec<_> = self.suspended.extract_if(mark.., |(flow, _)| ends_here(flow)).collect();
        let mut joined = Vec::new();
        if matches!(flow, Flow::Next) || ends_here(&flow) {
            joined.push(flow);
        } else {
            let Some((other, state)) = waiting.pop() else { return Err(flow) };
            self.suspend(flow, self.heap.state());
            self.heap.restore(state);
            joined.push(other);
        }
        for (flow, state) in waiting {
            self.heap.merge(&state);
            joined.push(flow);
        }
        Ok(joined)
    }

    fn iteration(&mut self, item: Object, body: &mut Body<'_, 'a>) -> Flow {
        let (mark, flow) = (self.suspended.len(), body(self, item));
        self.rejoin(mark, flow, |flow| matches!(flow, Flow::Continue)).err().unwrap_or(Flow::Next)
    }

    /// Runs `body` for each item. `None` is a `while`.
    pub(super) fn repeat(&mut self, iterable: Option<&Object>, body: &mut Body<'_, 'a>) -> Flow {
        let (mark, context) = (self.suspended.len(), self.context);
        self.context.is_in_loop = true;
        let flow = match iterable.map(|own| (own, self.items(own))) {
            Some((&Object::Range([first, step, length]), _)) if length > MAX_UNROLLED => {
                match self.iteration(Object::int(first), body) {
                    Flow::Next => {
                        self.any_number_of_times(Object::NUMBER, body);
                        self.iteration(Object::int(first + step * (length - 1)), body)
                    }
                    left => left,
                }
            }
            Some((_, Ok(items))) => {
                let mut flows = items.into_iter().map(|item| self.iteration(item, body));
                flows.find(|flow| !matches!(flow, Flow::Next)).unwrap_or(Flow::Next)
            }
            Some((_, Err(doubt))) => self.any_number_of_times(Object::Unknown(doubt), body),
            None => self.any_number_of_times(Object::NUMBER, body),
        };
        self.context = context;
        self.rejoin(mark, flow, |flow| matches!(flow, Flow::Break)).err().unwrap_or(Flow::Next)
    }

    /// Only the last pass, in which nothing that the loop changes is known, keeps what it finds.
    fn any_number_of_times(&mut self, item: Object, body: &mut Body<'_, 'a>) -> Flow {
        let mark = self.script.mark();
        for pass in 1.. {
            self.script.rewind(mark);
            let before = self.heap.state();
            match self.iteration(item.clone(), body) {
                Flow::Next if self.heap.merge(&before) => {}
                Flow::Next => break,
                left => {
                    self.suspend(left, self.heap.state());
                    self.heap.restore(before);
                    break;
                }
            }
            if pass == MAX_PASSES {
                self.script.rewind(mark);
                self.steps_left = 0;
                return Flow::Stop;
            }
        }
        Flow::Next
    }
}
