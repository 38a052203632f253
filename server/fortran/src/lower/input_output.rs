//! `READ`, `WRITE` and their kin.

use haloscope_ir as ir;

use super::{Lowering, unknown};
use crate::Entity;
use crate::syntax::{Action, Argument, Category, Expr, ExprKind, Jump};

impl<'p> Lowering<'p> {
    pub(super) fn input_output(&mut self, verb: &str, controls: &[Argument], items: &[Expr]) {
        let (span, is_input) = (self.statement, verb == "read");
        let mut results = Vec::new();
        for (position, Argument { keyword, value }) in controls.iter().enumerate() {
            let keyword =
                keyword.as_ref().map_or(if position == 0 { "unit" } else { "fmt" }, |keyword| keyword.name.as_str());
            if let Some(Entity::Namelist(owner, members)) = value.name().map(|name| self.lookup(name)) {
                for member in members {
                    let Entity::Symbol(owner, symbol) = owner.lookup(&member.name) else { continue };
                    let var = self.symbol_var(owner, symbol);
                    let access = vec![ir::Access::centre(var, value.span)];
                    self.emit(if is_input {
                        ir::StmtKind::Opaque { reads: Vec::new(), writes: access }
                    } else {
                        ir::StmtKind::Opaque { reads: access, writes: Vec::new() }
                    });
                }
                continue;
            }
            let value = self.expression(value);
            let is_result = match keyword {
                "iostat" | "iomsg" | "size" | "newunit" => true,
                "id" => matches!(verb, "read" | "write"),
                "unit" => verb == "write" && value.own.category == Some(Category::Character),
                "file" | "err" => false,
                _ => verb == "inquire",
            };
            match value.access() {
                _ if is_result => results.push(value),
                // A unit of unknown type may be an internal file.
                Some(access) if keyword == "unit" && verb == "write" && value.own.category.is_none() => {
                    self.emit(ir::StmtKind::Opaque { reads: vec![access.clone()], writes: vec![access.clone()] });
                }
                _ => self.emit(ir::StmtKind::Evaluate(value.expr)),
            }
        }
        // `INQUIRE (IOLENGTH=n)` only measures its items.
        let transfers = self.nested(|lowering| lowering.items(items, is_input));
        self.block.extend(transfers.into_iter().filter(|_| verb != "inquire"));
        results.into_iter().for_each(|result| self.store(result, unknown("", Vec::new(), span)));
        let labels = labels_among(controls);
        if !labels.is_empty() {
            self.jump(&Jump::Goto(labels), true);
        }
    }

    fn items(&mut self, items: &[Expr], is_input: bool) {
        for item in items {
            match &item.kind {
                ExprKind::ImpliedDo(inner, control) => {
                    let counter = Some(self.counter(control));
                    let body = self.nested(|lowering| lowering.items(inner, is_input));
                    self.emit(ir::StmtKind::Loop(Box::new(ir::Loop { counter, parallel: None, body })));
                }
                _ if is_input => {
                    let target = self.target(item);
                    // An error, or an empty field, leaves an item as it was.
                    target
                        .access()
                        .map(|access| access.var)
                        .into_iter()
                        .for_each(|var| self.var(var).declared.has_doubtful_write = true);
                    self.store(target, unknown("", Vec::new(), item.span));
                }
                _ => self.evaluate(item),
            }
        }
    }
}

fn labels_among(controls: &[Argument]) -> Vec<u32> {
    let jumps = controls.iter().filter(|control| {
        control.keyword.as_ref().is_some_and(|keyword| matches!(&*keyword.name, "err" | "end" | "eor"))
    });
    jumps
        .filter_map(
            |control| {
                if let ExprKind::Number { digits, .. } = &control.value.kind { digits.parse().ok() } else { None }
            },
        )
        .collect()
}

impl Action {
    /// The labels that it may jump to.
    pub fn labels(&self) -> Vec<u32> {
        match self {
            Action::Jump(Jump::Goto(labels), _) => labels.clone(),
            Action::InputOutput { controls, .. } => labels_among(controls),
            _ => Vec::new(),
        }
    }
}
