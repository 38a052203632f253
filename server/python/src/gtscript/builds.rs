//! Finds the places that build a stencil, and the externals and types that each gives it.

use std::sync::Arc;

use haloscope_grammars::Language;
use haloscope_ir::{DType, Span};

use crate::Module;
use crate::eval::{AXIS_OFFSETS, Arguments, Dict, Evaluator, Place, Value};
use crate::scope::{ScopeId, Source};
use crate::syntax::{Argument, ArgumentKind, Expr, ExprKind};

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

/// The builds of each of the `stencils`, in the module first and then in the rest of the workspace.
pub(super) fn find(evaluator: &mut Evaluator<'_>, module: &Arc<Module>, stencils: &[ScopeId]) -> Vec<Vec<Build>> {
    let mut search = Search { evaluator, module, stencils, builds: vec![Vec::new(); stencils.len()] };
    search.decorators();
    search.calls_in(module);
    let project = search.evaluator.project;
    let names: Vec<_> = stencils.iter().filter(|&&scope| module.scopes[scope].parent == Some(0)).collect();
    let names: Arc<[_]> =
        names.into_iter().filter_map(|&scope| Some(module.scopes[scope].function()?.name.clone())).collect();
    for path in if names.is_empty() { &[] } else { project.workspace.files() } {
        if Language::of_path(path) == Some(Language::Python)
            && let Some(file) = project.sources.skim(path)
            && file.id != module.file.id
            && project.modules.may_build(&file, &names)
            && let Some(other) = project.load(path)
        {
            search.calls_in(&other);
        }
    }
    search.builds
}

struct Search<'a, 'e> {
    evaluator: &'a mut Evaluator<'e>,
    module: &'a Arc<Module>,
    stencils: &'a [ScopeId],
    builds: Vec<Vec<Build>>,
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
    fn decorators(&mut self) {
        for (index, &scope) in self.stencils.iter().enumerate() {
            let definition = self.evaluator.definition(self.module, scope);
            let place = self.evaluator.place_of(definition);
            for decorator in &self.evaluator.function(definition).decorators {
                if let ExprKind::Call(callee, arguments) = &decorator.kind
                    && let Some(builder) = self.builder(place, callee, arguments)
                {
                    let build = self.build(place, builder, decorator, arguments, Some(place.at));
                    self.builds[index].push(build);
                }
            }
        }
    }

    fn calls_in(&mut self, module: &Arc<Module>) {
        for (scope, (call, is_nested)) in
            module.scopes.iter().enumerate().flat_map(|(id, s)| s.calls.iter().map(move |c| (id, c)))
        {
            let ExprKind::Call(callee, outer) = &call.kind else { continue };
            // `stencil(backend=…)(definition)` spells the decorator out.
            let (callee, options, is_curried) = match &callee.kind {
                ExprKind::Call(inner, options) => (inner, options, true),
                _ => (callee, outer, false),
            };
            if !could_build(module, callee, options) {
                continue;
            }
            let place = Place { frame: self.evaluator.static_frame(module, scope), at: call.range.start };
            let Some(builder) = self.builder(place, callee, options) else { continue };
            let position = usize::from(matches!(builder, Builder::Gt4py) && !is_curried);
            let is_named = |argument: &&Argument| argument.is_keyword("func") || argument.is_keyword("definition");
            let positional = outer.get(position).filter(|argument| argument.kind == ArgumentKind::Positional);
            let Some(argument) = outer.iter().find(is_named).or(positional) else { continue };
            match self.evaluator.eval(place, &argument.value) {
                Value::Function(definition) => {
                    let is_ours = self.evaluator.module(definition.frame).file.id == self.module.file.id;
                    let Some(index) = self.stencils.iter().position(|&scope| is_ours && scope == definition.scope)
                    else {
                        continue;
                    };
                    let at = (definition.frame == place.frame).then_some(place.at);
                    let build =
                        if *is_nested { Build::unseen() } else { self.build(place, builder, call, options, at) };
                    self.builds[index].push(build);
                }
                _ if Arc::ptr_eq(module, self.module) => self.possible_builds(&argument.value),
                _ => {}
            }
        }
    }

    /// An argument such as `self.advect` or `a if c else b` may be any stencil that it names, built in any way.
    fn possible_builds(&mut self, argument: &Expr) {
        for (index, &scope) in self.stencils.iter().enumerate() {
            if self.module.scopes[scope].function().is_some_and(|function| argument.last_name() == Some(&function.name))
            {
                self.builds[index].push(Build::unseen());
            }
        }
        argument.for_each_child(&mut |child| self.possible_builds(child));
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
