//! Evaluates Python constants on demand, within a budget. What it cannot prove is `Unknown`.

mod arrays;
mod call;
mod expression;
mod library;
mod names;
mod operators;
#[cfg(test)]
mod tests;
mod value;

use std::path::PathBuf;
use std::sync::Arc;

use haloscope_ir::allowance::checkpoint;
use haloscope_ir::{FileId, Name};
use rustc_hash::FxHashMap;

pub(crate) use arrays::{ArrayType, Formula, dtype_name, size_text};
pub(crate) use call::Arguments;
pub(crate) use library::{AXIS_OFFSETS, builtin, call as library_call, gtscript_name, method as library_method};
pub(crate) use operators::{binary, compare};
pub(crate) use value::{Definition, Dict, FieldType, Value};

use crate::scope::{Scope, ScopeId};
use crate::syntax::{Expr, Function};
use crate::{Module, Project};

/// The most steps and the deepest recursion that one question may take.
const MAX_STEPS: u32 = 200_000;
const MAX_DEPTH: u32 = 1_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct FrameId(usize);

/// A point of execution: names have the values that they have at this byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    pub frame: FrameId,
    pub at: usize,
}

impl Place {
    pub fn end_of(frame: FrameId) -> Place {
        Place { frame, at: usize::MAX }
    }
}

struct Frame {
    module: Arc<Module>,
    /// An overlay has no scope, only `given` names.
    scope: Option<ScopeId>,
    given: FxHashMap<Name, Value>,
    parent: Option<Place>,
}

pub(crate) struct Evaluator<'a> {
    pub project: Project<'a>,
    frames: Vec<Frame>,
    static_frames: FxHashMap<(FileId, ScopeId), FrameId>,
    /// By the binding's address, which the frame's module keeps alive. `None` marks one that is being evaluated.
    bound: FxHashMap<(FrameId, usize), Option<Value>>,
    conditions: FxHashMap<(FrameId, usize), Option<bool>>,
    roots: FxHashMap<(FileId, Name), Option<PathBuf>>,
    steps: u32,
    /// For each, all the visible names were gone through.
    pub misspellings: usize,
    depth: u32,
}

impl<'a> Evaluator<'a> {
    pub fn new(project: Project<'a>) -> Evaluator<'a> {
        let (frames, static_frames, bound, conditions, roots) = Default::default();
        Evaluator { project, frames, static_frames, bound, conditions, roots, steps: 0, misspellings: 0, depth: 0 }
    }

    /// The frame of a scope on any of its runs: a function's parameters are unknown in it.
    pub fn static_frame(&mut self, module: &Arc<Module>, scope: ScopeId) -> FrameId {
        if let Some(&frame) = self.static_frames.get(&(module.file.id, scope)) {
            return frame;
        }
        let outer = module.scopes[scope].parent.map(|parent| self.static_frame(module, parent));
        let frame = self.enter(module.clone(), scope, outer, FxHashMap::default());
        self.static_frames.insert((module.file.id, scope), frame);
        frame
    }

    /// The function or class of a scope, on any run of the scope around it.
    pub fn definition(&mut self, module: &Arc<Module>, scope: ScopeId) -> Definition {
        Definition {
            frame: self.static_frame(module, module.scopes[scope].parent.unwrap_or(0)),
            scope,
            is_wrapped: false,
        }
    }

    fn enter(
        &mut self,
        module: Arc<Module>,
        scope: ScopeId,
        outer: Option<FrameId>,
        given: FxHashMap<Name, Value>,
    ) -> FrameId {
        let parent = outer.map(|frame| match module.scopes[scope].function() {
            Some(_) => Place::end_of(self.outside_classes(frame)),
            None => Place { frame, at: module.scopes[scope].range.start },
        });
        self.frames.push(Frame { module, scope: Some(scope), given, parent });
        FrameId(self.frames.len() - 1)
    }

    /// The frame that a function defined in `frame` closes over; a class body is not visible from its methods.
    pub fn outside_classes(&self, mut frame: FrameId) -> FrameId {
        while let Frame { module, scope: Some(scope), parent: Some(parent), .. } = &self.frames[frame.0]
            && module.scopes[*scope].function().is_none()
        {
            frame = parent.frame;
        }
        frame
    }

    /// A place at which `given` names hide those of `outer`.
    pub fn overlay(&mut self, outer: Place, given: FxHashMap<Name, Value>) -> Place {
        self.frames.push(Frame { module: self.module(outer.frame).clone(), scope: None, given, parent: Some(outer) });
        Place::end_of(FrameId(self.frames.len() - 1))
    }

    pub fn module(&self, frame: FrameId) -> &Arc<Module> {
        &self.frames[frame.0].module
    }

    pub fn scope(&self, definition: Definition) -> &Scope {
        &self.module(definition.frame).scopes[definition.scope]
    }

    pub fn function(&self, definition: Definition) -> Arc<Function> {
        self.scope(definition).function().expect("a function value comes from a def").clone()
    }

    /// Whether a plain function is ever passed to a call, which may be `gtscript.function`. That marks it in place.
    pub fn may_be_marked(&self, definition: Definition) -> bool {
        let (module, name) = (self.module(definition.frame), &self.function(definition).name);
        let around = &module.scopes[self.scope(definition).parent.unwrap_or(0)];
        let mut bindings = around.bindings.get(name).into_iter().flatten();
        definition.is_wrapped || around.shared.contains(name) || bindings.any(|binding| binding.source.is_in_place())
    }

    /// Where a definition's decorators, annotations and defaults are evaluated.
    pub fn place_of(&self, definition: Definition) -> Place {
        Place { frame: definition.frame, at: self.scope(definition).range.start }
    }

    /// Runs one step of a question, or gives `exhausted` once that question has used its budget.
    fn step<T>(&mut self, exhausted: T, work: impl FnOnce(&mut Self) -> T) -> T {
        checkpoint();
        if self.depth == 0 {
            self.steps = 0;
        }
        if self.steps >= MAX_STEPS || self.depth >= MAX_DEPTH {
            return exhausted;
        }
        self.steps += 1;
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        result
    }

    pub fn eval(&mut self, place: Place, expr: &Expr) -> Value {
        let value = self.step(Value::Unknown, |this| this.expression(place, expr));
        if expr.first_name().is_some() { value } else { value.bounded() }
    }
}
