//! Finds the places that build a stencil, and the externals and types that each gives it.

use std::sync::Arc;

use haloscope_ir::{DType, FileId, Name, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Module;
use crate::eval::{AXIS_OFFSETS, Arguments, Dict, Evaluator, Place, Value};
use crate::scope::{ScopeId, Source};
use crate::syntax::{Argument, ArgumentKind, Expr, ExprKind, ExprRef};

/// NDSL's builders: the name, the position of `externals`, and whether it adds the axis offsets by itself.
const FACTORIES: [(&str, usize, bool); 4] = [
    ("from_origin_domain", 3, false),
    ("from_dims_halo", 3, true),
    ("get_stencils_with_varied_bounds", 4, true),
    ("FrozenStencil", 4, false),
];

pub(crate) fn mentions_a_builder(text: &str) -> bool {
    ["externals", "stencil("].into_iter().chain(FACTORIES.map(|(name, ..)| name)).any(|word| text.contains(word))
}

/// One place that builds a stencil.
#[derive(Clone)]
pub(super) struct Build {
    pub options: Options,
    pub site: Option<Span>,
    /// `options.externals` has every name that the site gives, with a known value or not.
    pub lists_all_externals: bool,
    /// Where the stencil's globals are read, if that is in the scope that defines it.
    pub at: Option<usize>,
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct Options {
    pub externals: Dict,
    pub dtypes: Dict,
    /// The width of integer and of float literals, where the site sets it.
    pub precisions: [Option<Value>; 2],
}

impl Build {
    pub fn unseen() -> Build {
        let dtypes = Dict { entries: Vec::new(), is_open: true };
        Build { options: Options { dtypes, ..Options::default() }, site: None, lists_all_externals: false, at: None }
    }
}

/// The calls in one module that build stencils.
#[derive(Default)]
pub(crate) struct BuildCalls {
    /// By the stencil's file, and then with its scope.
    certain: FxHashMap<FileId, FxHashMap<ScopeId, Vec<BuildCall>>>,
    /// An argument such as `self.advect` or `a if c else b` may be any stencil that it names, built in any way.
    possible: FxHashMap<Name, Vec<usize>>,
}

struct BuildCall {
    /// Its place among the module's builds.
    order: usize,
    scope: ScopeId,
    call: ExprRef,
    builder: Builder,
    is_nested: bool,
    /// It stands in the scope that defines the stencil.
    is_beside_stencil: bool,
}

/// The builds of each of the `stencils`, in the module first and then in the rest of the workspace.
pub(super) fn find(evaluator: &mut Evaluator<'_>, module: &Arc<Module>, stencils: &[ScopeId]) -> Vec<Vec<Build>> {
    let (project, mut search) = (evaluator.project, Search { evaluator });
    let name_of = |scope: ScopeId| module.scopes[scope].function().map(|function| &function.name);
    let importable = stencils.iter().filter(|&&scope| module.scopes[scope].parent == Some(0));
    let names: Vec<_> = importable.filter_map(|&scope| name_of(scope)).collect();
    let others = if names.is_empty() { Vec::new() } else { project.builders_spelling(&names) };
    let others = others.into_iter().filter(|file| file.id != module.file.id);
    let own = search.calls_in(module);
    let of_one = |&scope: &ScopeId| {
        let possible = name_of(scope).and_then(|name| own.possible.get(name)).into_iter().flatten();
        let mut called: Vec<_> = possible.map(|&order| (order, Build::unseen())).collect();
        let certain = own.certain.get(&module.file.id).and_then(|calls| calls.get(&scope)).into_iter().flatten();
        called.extend(certain.map(|call| (call.order, search.build_of(module, call))));
        called.sort_by_key(|&(order, _)| order);
        search.decorators(module, scope).into_iter().chain(called.into_iter().map(|(_, build)| build)).collect()
    };
    let mut builds: Vec<Vec<_>> = stencils.iter().map(of_one).collect();
    for other in others.filter_map(|file| project.load(&file.path)) {
        let calls = search.calls_in(&other);
        let Some(ours) = calls.certain.get(&module.file.id) else { continue };
        for (scope, builds) in stencils.iter().zip(&mut builds) {
            builds.extend(ours.get(scope).into_iter().flatten().map(|call| search.build_of(&other, call)));
        }
    }
    builds
}

struct Search<'a, 'e> {
    evaluator: &'a mut Evaluator<'e>,
}

#[derive(Clone, Copy)]
enum Builder {
    Gt4py,
    Ndsl {
        externals_position: usize,
        adds_offsets: bool,
    },
    /// Some wrapper that takes `externals=`, and may add more.
    Other,
}

impl Search<'_, '_> {
    fn decorators(&mut self, module: &Arc<Module>, stencil: ScopeId) -> Vec<Build> {
        let definition = self.evaluator.definition(module, stencil);
        let (function, place) = (self.evaluator.function(definition), self.evaluator.place_of(definition));
        let build = |decorator: &ExprRef| {
            let ExprKind::Call(callee, arguments) = &decorator.kind else { return None };
            let builder = self.builder(place, callee, arguments)?;
            Some(self.build(place, builder, decorator, arguments, Some(place.at)))
        };
        function.decorators.iter().filter_map(build).collect()
    }

    fn calls_in(&mut self, module: &Arc<Module>) -> Arc<BuildCalls> {
        let kept = &self.evaluator.project.catalog.build_calls;
        if let Some(known) = kept.get(&module.file.id) {
            return known.clone();
        }
        let mut found = BuildCalls::default();
        let calls = module.scopes.iter().enumerate().flat_map(|(id, own)| own.calls.iter().map(move |it| (id, it)));
        for (order, (scope, &(ref call, is_nested))) in calls.enumerate() {
            let Some(parts) = Parts::of(call).filter(|own| could_build(module, own.callee, own.options)) else {
                continue;
            };
            let place = Place { frame: self.evaluator.static_frame(module, scope), at: call.range.start };
            let Some(builder) = self.builder(place, parts.callee, parts.options) else { continue };
            let Some(argument) = parts.definition(builder) else { continue };
            if let Value::Function(stencil) = self.evaluator.eval(place, argument) {
                let (call, is_beside_stencil) = (call.clone(), stencil.frame == place.frame);
                let of_file = found.certain.entry(self.evaluator.module(stencil.frame).file.id).or_default();
                let call = BuildCall { order, scope, call, builder, is_nested, is_beside_stencil };
                of_file.entry(stencil.scope).or_default().push(call);
            } else {
                let mut names = FxHashSet::default();
                argument.walk(&mut |part| names.extend(part.last_name()));
                names.into_iter().for_each(|name| found.possible.entry(name.clone()).or_default().push(order));
            }
        }
        kept.entry(module.file.id).or_insert(Arc::new(found)).clone()
    }

    fn build_of(&mut self, module: &Arc<Module>, own: &BuildCall) -> Build {
        let Some(parts) = Parts::of(&own.call).filter(|_| !own.is_nested) else { return Build::unseen() };
        let place = Place { frame: self.evaluator.static_frame(module, own.scope), at: own.call.range.start };
        self.build(place, own.builder, &own.call, parts.options, own.is_beside_stencil.then_some(place.at))
    }

    fn builder(&mut self, place: Place, callee: &Expr, arguments: &[Argument]) -> Option<Builder> {
        let name = callee.last_name()?;
        if let Some(&(_, externals_position, adds_offsets)) = FACTORIES.iter().find(|(own, ..)| own == name) {
            return Some(Builder::Ndsl { externals_position, adds_offsets });
        }
        match self.evaluator.eval(place, callee) {
            Value::Library(path) if path == "gtscript.stencil" || path == "gtscript.lazy_stencil" => {
                Some(Builder::Gt4py)
            }
            _ => has_externals(arguments).then_some(Builder::Other),
        }
    }

    fn build(&mut self, place: Place, builder: Builder, site: &Expr, syntax: &[Argument], at: Option<usize>) -> Build {
        let arguments = self.evaluator.arguments(place, syntax);
        let position = match builder {
            Builder::Ndsl { externals_position, .. } => Some(externals_position),
            _ => None,
        };
        let mut externals = dictionary(&arguments, position, "externals");
        let mut dtypes = dictionary(&arguments, None, "dtypes");
        dtypes.is_open |= !matches!(builder, Builder::Gt4py);
        if let Builder::Ndsl { adds_offsets: true, .. } = builder {
            for name in AXIS_OFFSETS.iter().map(|(name, ..)| *name).chain(["k_start", "k_end"]) {
                if externals.named(name).is_none() {
                    externals.insert(Value::Str(name.into()), Value::Unknown);
                }
            }
        }
        let lists_all_externals = !externals.is_open && !matches!(builder, Builder::Other);
        let precisions =
            ["literal_int_precision", "literal_float_precision"].map(|key| arguments.keywords.named(key).cloned());
        let site = Some(self.evaluator.module(place.frame).file.span(site.range.clone()));
        Build { options: Options { externals, dtypes, precisions }, site, lists_all_externals, at }
    }
}

/// Those of a call that may build a stencil.
struct Parts<'c> {
    callee: &'c Expr,
    options: &'c [Argument],
    /// In `stencil(backend=…)(definition)`, which spells the decorator out, the last arguments.
    curried: Option<&'c [Argument]>,
}

impl<'c> Parts<'c> {
    fn of(call: &'c Expr) -> Option<Parts<'c>> {
        let ExprKind::Call(callee, outer) = &call.kind else { return None };
        Some(match &callee.kind {
            ExprKind::Call(callee, options) => Parts { callee, options, curried: Some(outer) },
            _ => Parts { callee, options: outer, curried: None },
        })
    }

    fn definition(&self, builder: Builder) -> Option<&'c Expr> {
        let arguments = self.curried.unwrap_or(self.options);
        let position = usize::from(matches!(builder, Builder::Gt4py) && self.curried.is_none());
        let is_named = |argument: &&Argument| argument.is_keyword("func") || argument.is_keyword("definition");
        let positional = arguments.get(position).filter(|argument| argument.kind == ArgumentKind::Positional);
        Some(&arguments.iter().find(is_named).or(positional)?.value)
    }
}

fn has_externals(arguments: &[Argument]) -> bool {
    arguments.iter().any(|argument| argument.is_keyword("externals"))
}

pub(super) fn is_builder(name: &str) -> bool {
    name == "stencil" || name == "lazy_stencil" || FACTORIES.iter().any(|(own, ..)| *own == name)
}

/// Goes by spelling alone, so that no other call makes the evaluator follow an import.
fn could_build(module: &Module, callee: &Expr, arguments: &[Argument]) -> bool {
    let Some(name) = callee.last_name() else { return false };
    let mut bindings = module.scopes[0].bindings.get(name).into_iter().flatten();
    is_builder(name)
        || has_externals(arguments)
        || bindings
            .any(|binding| matches!(&binding.source, Source::Import(i) if i.member.as_deref().is_some_and(is_builder)))
}

fn dictionary(arguments: &Arguments, position: Option<usize>, keyword: &str) -> Dict {
    let mut dict = Dict::default();
    if let Some(value) = arguments.get(position, keyword).filter(|value| *value != Value::None) {
        dict.update(&value);
    }
    dict
}

/// The types of a build's literals, and of its `int(…)` and `float(…)`. Each is the integer type, then the float.
#[derive(Clone, Copy)]
pub(super) struct Widths {
    pub literal: [Option<DType>; 2],
    pub cast: [Option<DType>; 2],
}

impl Widths {
    pub fn of(options: &Options, evaluator: &Evaluator<'_>) -> Widths {
        let kinds = [
            ("GT4PY_LITERAL_INT_PRECISION", DType::Int32, DType::Int64),
            ("GT4PY_LITERAL_FLOAT_PRECISION", DType::Float32, DType::Float64),
        ];
        let defines = &evaluator.project.workspace.defines;
        let mut widths = Widths { literal: [None; 2], cast: [None; 2] };
        for (index, (variable, narrow, wide)) in kinds.into_iter().enumerate() {
            let defined = defines.get("NDSL_LITERAL_PRECISION").or(defines.get(variable));
            let bits = match &options.precisions[index] {
                Some(given) => given.as_int(),
                None => defined.map_or(Some(64), |bits| bits.parse().ok()),
            };
            widths.cast[index] = bits.map(|bits| if bits == 32 { narrow } else { wide });
            widths.literal[index] = match options.dtypes.get(&Value::DType { dtype: wide, is_builtin: true }) {
                Some(Value::DType { dtype, .. }) => Some(*dtype),
                Some(_) => None,
                None => widths.cast[index],
            };
        }
        widths
    }
}
