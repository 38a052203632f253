//! The routine that is launched, whose arguments come from outside.

use haloscope_ir::exact::{Access, Argument, Bounds, Expr, ExprKind, Form, Stmt, set_scalars};
use haloscope_ir::{DType, Intent, VarId};

use super::declaration::{Binding, Declared};
use super::value::Value;
use super::view::{Array, Memory, View};
use super::{Done, Lowering};
use crate::syntax::Attributes;
use crate::unit::Symbol;

impl<'p> Lowering<'p> {
    pub(super) fn launched(&mut self) -> Done<Vec<Argument>> {
        let (routine, mut arguments) = (self.frame.scope, Vec::new());
        if !routine.is_procedure() {
            return self.unsupported("a main program");
        }
        self.enter_scope(&mut |lowering, symbol| match symbol.dummy {
            None if routine.result() != Some(&symbol.name.name) => lowering.declare(symbol),
            position => arguments.push((position.unwrap_or(usize::MAX), symbol, lowering.argument(symbol))),
        })?;
        let (body, ()) = self.nested(Self::routine_body)?;
        let set = set_scalars(&body);
        self.block.extend(body);
        arguments.sort_by_key(|(position, ..)| *position);
        for (_, symbol, argument) in &arguments {
            if let (&Form::Scalar { result, .. }, Ok(Value::Variable(var, _))) =
                (&argument.form, self.binding(&argument.name).value)
                && set.contains(&var)
                && !symbol.has(Attributes::VALUE)
            {
                let value = self.read(var);
                self.block.push(Stmt::Put { target: Access::new(result, Vec::new(), argument.span), value });
            }
        }
        Ok(arguments.into_iter().map(|(.., argument)| argument).collect())
    }

    fn argument(&mut self, symbol: &'p Symbol) -> Argument {
        let (name, span) = (symbol.name.name.clone(), symbol.name.span.text_only());
        let presence = symbol.has(Attributes::OPTIONAL).then(|| self.add_var("", DType::Bool, None));
        let (form, value) = match self.at(span, |lowering| lowering.form(symbol)) {
            Ok((form, value)) => (form, Ok(value)),
            Err(refusal) => (Form::Ignored, Err(refusal)),
        };
        let binding = Binding { value, presence: presence.map_or(true.into(), |var| self.given(var)) };
        self.bind(self.frame.scope, &name, binding);
        let is_overwritten = symbol.dummy.is_none() || matches!(symbol.intent, Some((Intent::Out, _)));
        Argument { name, span, form, presence, is_overwritten }
    }

    fn given(&self, var: VarId) -> Expr {
        Expr { dtype: self.vars[var.0].dtype, kind: ExprKind::Given(var) }
    }

    fn form(&mut self, symbol: &'p Symbol) -> Done<(Form, Value<'p>)> {
        let (dtype, name) = (self.declared_dtype(symbol)?, &symbol.name.name);
        if symbol.shape.is_none() {
            let given = self.add_var(name, if dtype.is_integer() { DType::Int64 } else { dtype }, None);
            let result = self.add_var(name, dtype, Some(Vec::new()));
            let var = self.holding(name, self.given(given).cast(dtype));
            return Ok((Form::Scalar { dtype, given, result }, Value::Variable(var, dtype)));
        }
        let (mut bounds, mut open) = (Vec::new(), Vec::new());
        for Declared { lower, upper } in self.declared_bounds(symbol)? {
            let extent = upper.is_none().then(|| self.add_var("", DType::Int64, None));
            let upper = upper.or_else(|| Some(lower.clone() + self.given(extent?) - 1));
            let Some(upper) = upper.filter(|upper| upper.is_settled() && lower.is_settled()) else {
                return self.refuse(format!("the bounds of `{name}` depend on more than the integer arguments"));
            };
            bounds.push(Bounds { lower, upper });
            open.push(extent);
        }
        self.sizes.extend(open.iter().flatten().map(|&extent| self.given(extent)).collect::<Vec<_>>());
        let (array, rooms) =
            (self.add_var(name, dtype, Some(bounds.clone())), bounds.iter().map(|own| Some(own.extent())).collect());
        let own = Array { name: name.clone(), dtype, bounds, rooms, is_open: false, memory: Memory::Own(array) };
        Ok((Form::Array { array, open }, Value::View(View::whole(own, self.span))))
    }
}
