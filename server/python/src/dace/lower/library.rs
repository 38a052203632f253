//! Calls of NumPy, of DaCe and of Python's built-in functions. One that is not known reads its arguments, and writes
//! its `out`.

use haloscope_ir::exact::{Expr, Frame, Sum};
use haloscope_ir::{BinaryOp, DType, Span};

use super::Lowering;
use super::call::Arguments;
use super::elementwise::operand_count;
use super::index::{count, range_parts};
use super::value::{Extent, Tensor, Val, slots};
use crate::eval::{Value, dtype_name};

/// They give another view of their first argument.
const VIEWS: [&str; 12] = [
    "reshape",
    "ravel",
    "view",
    "squeeze",
    "expand_dims",
    "swapaxes",
    "moveaxis",
    "asarray",
    "real",
    "imag",
    "diagonal",
    "broadcast_to",
];
/// They change their first argument. The second value says whether they read it too.
const MUTATORS: [(&str, bool); 10] = [
    ("copyto", false),
    ("fill_diagonal", false),
    ("put", false),
    ("putmask", false),
    ("place", false),
    ("put_along_axis", false),
    ("shuffle", true),
    ("at", true),
    ("push", false),
    ("append", false),
];

impl Lowering<'_, '_> {
    pub(super) fn library_call(&mut self, path: &str, arguments: Arguments<'_>) -> Val {
        let (library, name) = path.split_once('.').unwrap_or((path, ""));
        let known = match library {
            _ if let (Some(dtype), [only]) =
                (dtype_name(&Value::Library(path.into())).and_then(DType::from_name), &arguments.positional[..]) =>
            {
                Some(self.converted(only.clone(), dtype, arguments.span))
            }
            "numpy" | "dace" if let Some(made) = self.creation(name, &arguments) => Some(made),
            "numpy" | "dace" | "builtins" if let Some(reduced) = self.reduction(library, name, &arguments) => {
                Some(reduced)
            }
            "numpy" | "builtins" if let Some(other) = self.rearrangement(name, &arguments) => Some(other),
            _ => self.elementwise(library, name.trim_start_matches("math."), &arguments),
        };
        match known {
            Some(value) => value,
            None if library == "dace" => self.unknown_call(path, &arguments, None),
            None => self.opaque_call(path.trim_start_matches("builtins."), &arguments),
        }
    }

    pub(super) fn method_call(&mut self, receiver: Val, name: &str, mut arguments: Arguments<'_>) -> Val {
        let span = arguments.span;
        match (name, &receiver, &arguments.positional[..]) {
            ("astype", _, [Val::Static(dtype)]) if let Some(dtype) = dtype_name(dtype).and_then(DType::from_name) => {
                self.converted(receiver, dtype, span)
            }
            ("fill", Val::View(view), [value]) => {
                self.store(view, None, value.clone());
                Val::Static(Value::None)
            }
            ("fill" | "sort" | "resize", ..) => {
                self.overwrite(&receiver, span);
                arguments.positional.extend((name != "fill").then_some(receiver));
                self.opaque_call(name, &arguments)
            }
            _ => {
                if name == "transpose" && arguments.positional.len() > 1 {
                    arguments.positional = vec![Val::Tuple(std::mem::take(&mut arguments.positional))];
                }
                arguments.positional.insert(0, receiver);
                self.library_call(&format!("numpy.{name}"), arguments)
            }
        }
    }

    fn opaque_call(&mut self, path: &str, arguments: &Arguments<'_>) -> Val {
        let (span, name) = (arguments.span, path.rsplit('.').next().unwrap_or(path));
        self.refuse(span, format!("`{path}` cannot be run"));
        let is_view = VIEWS.contains(&name);
        let mutator = MUTATORS
            .iter()
            .find(|(own, _)| *own == name && (name != "append" || arguments.syntax.len() < arguments.positional.len()));
        let out_position = match name {
            "dot" | "matmul" | "outer" => Some(2),
            _ => mutator.map(|_| 0).or(operand_count(name)),
        };
        for (at, value) in arguments.positional.iter().enumerate() {
            if Some(at) == out_position {
                self.overwrite(&Val::Opaque(value.aliases()), span);
            }
            if !(is_view && at == 0) && (Some(at) != out_position || mutator.is_some_and(|own| own.1)) {
                self.read(value.clone(), span);
            }
        }
        for (keyword, value) in &arguments.keywords {
            match keyword == "out" {
                true => self.overwrite(&Val::Opaque(value.aliases()), span),
                false => _ = self.read(value.clone(), span),
            }
        }
        Val::Opaque(arguments.positional.first().filter(|_| is_view).map(Val::aliases).unwrap_or_default())
    }

    /// `Err` names a type that no executor has, or says that the type is not known.
    pub(super) fn dtype_argument(
        arguments: &Arguments<'_>,
        position: Option<usize>,
    ) -> Result<Option<DType>, &'static str> {
        let Some(given) = arguments.get(position, "dtype") else { return Ok(None) };
        let name =
            if let Val::Static(own) = &given { dtype_name(own) } else { None }.ok_or("a type that is not known")?;
        DType::from_name(name).map(Some).ok_or(name)
    }

    fn shape_argument(&mut self, value: Val, span: Span) -> Option<Vec<Extent>> {
        let sizes = match value {
            Val::Tuple(sizes) => sizes,
            only if only.shape().is_some() => vec![only],
            _ => return None,
        };
        let extent = |size| {
            let length = self.integer(size, span);
            Extent { room: self.room(&length), length }
        };
        Some(sizes.into_iter().map(extent).collect())
    }

    /// The most that a sum of counters can be, in terms of the launch.
    fn room(&self, length: &Expr) -> Option<Expr> {
        let mut most = length.clone();
        for frame in self.frames.iter().rev() {
            if let Frame::Loop(range) = frame {
                let counter = Expr::counter(range.counter);
                let factor = Sum::of(most.clone()).factor_of(&counter);
                most = most + (if factor > 0 { range.end.clone() - 1 } else { range.first.clone() } - counter) * factor;
            }
        }
        most.is_settled().then_some(most)
    }

    fn creation(&mut self, name: &str, arguments: &Arguments<'_>) -> Option<Val> {
        let (span, first) = (arguments.span, arguments.get(Some(0), "shape"));
        let kind = name.trim_end_matches("_like");
        let (filling, dtype_position) = match kind {
            "empty" | "ndarray" | "define_local" => (None, 1),
            "define_local_scalar" | "scalar" => (None, 0),
            "zeros" | "ones" => {
                (Some(Val::Tensor(Tensor::scalar(Expr::number((kind == "ones").into(), DType::Float64)))), 1)
            }
            "full" => (arguments.get(Some(1), "fill_value"), 2),
            _ => return None,
        };
        let like = first.as_ref().filter(|_| kind != name);
        let shape = match like {
            _ if dtype_position == 0 => Some(Vec::new()),
            Some(like) if arguments.get(None, "shape").is_none() => like.shape(),
            _ => arguments.get(None, "shape").or(first.clone()).and_then(|own| self.shape_argument(own, span)),
        };
        let filling = filling.map(|own| self.scalar(own, span));
        let (Some(shape), None | Some(Some(_))) = (shape, &filling) else {
            return Some(self.refuse(span, "the shape of this array is not known"));
        };
        let (filling, foreign) = (
            filling.flatten(),
            like.iter().flat_map(|own| own.aliases()).find_map(|var| self.foreign.get(&var).copied()),
        );
        let default =
            like.and_then(Val::dtype).or(filling.as_ref().map(|own| own.element.dtype)).unwrap_or(DType::Float64);
        let dtype = Self::dtype_argument(arguments, Some(dtype_position))
            .and_then(|given| given.map_or(foreign.map_or(Ok(default), Err), Ok));
        let array = self.allocate(dtype.unwrap_or(DType::Float64), &shape, span);
        self.foreign.extend(dtype.err().map(|name| (array.var, name)));
        filling.into_iter().for_each(|value| self.fill(&array, &value));
        Some(Val::View(array))
    }

    fn rearrangement(&mut self, name: &str, arguments: &Arguments<'_>) -> Option<Val> {
        let (span, first) = (arguments.span, arguments.positional.first().cloned());
        Some(match (name, arguments.positional.len()) {
            ("len", 1) => match first? {
                Val::Tuple(items) => Val::Tensor(Tensor::weak((items.len() as i64).into())),
                other => other
                    .shape()
                    .and_then(|shape| Some(Tensor::weak(shape.first()?.length.clone())))
                    .map_or(Val::Static(Value::Unknown), Val::Tensor),
            },
            ("copy" | "array", 1) if arguments.keywords.is_empty() => {
                let value = self.read(first.filter(|own| own.shape().is_some())?, span)?;
                Val::Tensor(value)
            }
            ("transpose", 1 | 2) => {
                let order = arguments.get(Some(1), "axes").map(|axes| integers(&axes).ok_or(())).transpose().ok()?;
                self.transposed(first?, order.map(|axes| axes.into_iter().map(|axis| axis as usize).collect()), span)
            }
            ("arange", 1..=3)
                if arguments.positional.iter().all(|own| own.dtype().is_some_and(DType::is_integer))
                    && arguments.has_only(&["dtype"]) =>
            {
                let dtype = Self::dtype_argument(arguments, None).ok()?.unwrap_or(DType::Int64);
                let given: Vec<_> = arguments.positional.iter().map(|own| self.integer(own.clone(), span)).collect();
                let [first, end, step] = range_parts(&given)?;
                self.require_step(&step, span);
                let extent = Extent::of(count(&first, &end, &step));
                let index = if extent.is_one() { 0.into() } else { slots(1).remove(0) };
                let element = first.binary(BinaryOp::Add, index * step).cast(dtype);
                Val::Tensor(Tensor { shape: vec![extent], element, is_weak: false })
            }
            _ => return None,
        })
    }
}

/// A constant, or a tuple of them.
pub(super) fn integers(value: &Val) -> Option<Vec<i64>> {
    match value {
        Val::Tuple(items) => Some(items.iter().map(integers).collect::<Option<Vec<_>>>()?.concat()),
        Val::Tensor(own) if own.shape.is_empty() => Some(vec![own.element.as_constant()?.as_int()?]),
        _ => None,
    }
}
