use std::fs;

use haloscope_ir::{Axes, DType, Scalar};
use haloscope_source::{Environment, Overrides, Sources, Workspace};

use super::*;
use crate::ModuleCache;

/// The value of `X` in the first file.
fn x_in(files: &[(&str, &str)], defines: &[(&str, &str)]) -> Option<Value> {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        fs::create_dir_all(folder.path().join(name).parent().unwrap()).unwrap();
        fs::write(folder.path().join(name), text).unwrap();
    }
    let defines = defines.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
    let overrides = Overrides { defines, include: Vec::new() };
    let workspace = Workspace::discover(folder.path(), &[], &overrides, &Environment::default()).unwrap();
    let (sources, modules) = (Sources::new(Arc::default(), []), ModuleCache::default());
    let project =
        Project { sources: &sources, modules: &modules, workspace: &workspace, catalog: &crate::Catalog::default() };
    let module = project.load(&folder.path().join(files[0].0)).unwrap();
    let mut evaluator = Evaluator::new(project);
    let frame = evaluator.static_frame(&module, 0);
    evaluator.lookup(Place::end_of(frame), &"X".into())
}

fn x(text: &str) -> Value {
    x_in(&[("main.py", text)], &[]).unwrap()
}

#[test]
fn arithmetic_is_pythons() {
    assert_eq!(x("X = -7 // 2 * 10 + -7 % 2"), Value::int(-39));
    assert_eq!(x("X = 2 ** -1 + 1 / 4"), Value::float(0.75));
    assert_eq!(x("X = 1 < 2 <= 2 and 'a' in ('a', 'b') and None is None"), Value::bool(true));
    assert_eq!(x("X = 2 ** 64"), Value::Unknown);
    assert_eq!(x("X = 1 / 0"), Value::Unknown);
    let single = Value::Number(Scalar::Float(f64::from(0.1f32 * 2.0)), Some(DType::Float32));
    assert_eq!(x("import numpy as np\nX = np.float32(0.1) * 2"), single);
}

#[test]
fn a_name_has_the_value_that_it_had_at_that_line() {
    assert_eq!(x("A = 1\nB = A + 1\nA = 10\nA += 5\nX = A + B"), Value::int(17));
    assert_eq!(x("A, (B, X) = 1, (2, 3)"), Value::int(3));
}

#[test]
fn a_branch_that_cannot_be_decided_counts_only_if_it_agrees() {
    assert_eq!(x("import m\nX = 1\nif m.flag:\n    X = 2"), Value::Unknown);
    assert_eq!(
        x("import m\nif m.flag:\n    X = 2\nelif m.other:\n    X = 2\nelse:\n    raise ValueError"),
        Value::int(2)
    );
    assert_eq!(x("import m\nX = 1\nif m.flag and False:\n    X = 2"), Value::int(1));
}

#[test]
fn what_can_change_unseen_is_unknown() {
    assert_eq!(x("X = 0\nfor n in range(3):\n    X += n"), Value::Unknown);
    assert_eq!(x("X = 0\ndef f():\n    global X\n    X = 1"), Value::Unknown);
    assert_eq!(x("import m\nD = {'a': 1}\nm.fill(D)\nX = D['a']"), Value::Unknown);
    assert_eq!(x("import m\nX = {'a': 1, **m.more}['a']"), Value::Unknown);
    assert_eq!(x("X = 1\nfrom absent import *"), Value::Unknown);
    assert_eq!(x("from math import *\nA = 2\nfrom math import *\nX = A * floor(pi)"), Value::int(6));
    assert_eq!(x("D = {'a': 1}\ndef setup():\n    D['a'] = 2\nsetup()\nX = D['a']"), Value::Unknown);
    assert_eq!(x("D = {'a': 1}\nE = D\nE['a'] = 2\nX = D['a']"), Value::Unknown);
    for change in ["n = D.setdefault('b', 2)", "fill(into=D)", "E = self.all = D\nE['a'] = 2"] {
        assert_eq!(x(&format!("D = {{'a': 1}}\n{change}\nX = D['a']")), Value::Unknown, "{change}");
    }
    assert_eq!(x("D = {'a': 1}\nE = {'d': D}\nD['a'] = 2\nX = E['d']['a']"), Value::Unknown);
    assert_eq!(x("class C:\n    N = 1\nsetattr(C, 'N', 2)\nX = C.N"), Value::Unknown);
    assert_eq!(x("N, T = 1, (2, 3)\nfor i in range(2):\n    f(N)\ny = g(T)\nX = N + T[1]"), Value::int(4));
    let patched = [("main.py", "import settings\nsettings.N = 2\nX = settings.N"), ("settings.py", "N = 1")];
    assert_eq!(x_in(&patched, &[]), Some(Value::Unknown));
    assert_eq!(x("try:\n    import cupy\n    X = True\nexcept ImportError:\n    X = False"), Value::Unknown);
}

#[test]
fn dictionaries_follow_their_updates() {
    assert_eq!(
        x("D = dict(a=1)\nD['b'] = 2\nD.update(c=4)\nE = {**D, 'a': 8}\nX = E['a'] + E['b'] + E['c']"),
        Value::int(14)
    );
}

#[test]
fn a_plain_dataclass_holds_its_arguments_and_defaults() {
    let class = "from dataclasses import asdict, dataclass
@dataclass
class Config:
    order: int
    halo: int = 3
";
    assert_eq!(x(&format!("{class}X = Config(4).order + asdict(Config(order=2))['halo']")), Value::int(7));
    assert_eq!(x(&format!("{class}C = Config(4)\nC.order = 2\nX = C.order")), Value::Unknown);
    assert_eq!(x(&format!("{class}    def __post_init__(self): ...\nX = Config(4).order")), Value::Unknown);
}

#[test]
fn a_precision_chosen_by_an_environment_variable_takes_its_default_or_a_define() {
    let types = "import os\nimport numpy as np\ndef pick():\n    bits = int(os.getenv('BITS', '64'))\n    \
                 if bits == 64:\n        return np.float64, np.int64\n    if bits == 32:\n        \
                 return np.float32, np.int32\n    raise ValueError\nFloat, Int = pick()\n";
    let main = "from gt4py.cartesian import gtscript\nfrom lib import Float\nX = gtscript.Field[gtscript.IJ, Float]";
    let files = [("main.py", main), ("lib/__init__.py", "from .types import *"), ("lib/types.py", types)];
    for (defines, dtype) in [(&[][..], DType::Float64), (&[("BITS", "32")], DType::Float32)] {
        let element = Value::DType { dtype, is_builtin: false };
        let field = FieldType { axes: Axes::IJ, element, data_dims: Some(Vec::new()) };
        assert_eq!(x_in(&files, defines), Some(Value::Field(field.into())));
    }
}

#[test]
fn constants_chosen_by_an_enum_resolve() {
    let text = "import os\nfrom enum import Enum\nclass Set(Enum):\n    A = 'a'\n    B = 'b'\ntry:\n    \
                S = Set[os.environ.get('SET', 'B')]\nexcept KeyError:\n    raise\nif S == Set.A:\n    X = 1\n\
                elif S == Set.B:\n    X = 2\n";
    assert_eq!(x(text), Value::int(2));
}

#[test]
fn imports_find_the_nearest_module_and_roots_deep_in_the_workspace() {
    let main =
        ("a/b/main.py", "import consts, deep.inner\nfrom . import sibling\nX = consts.N + deep.inner.N + sibling.N");
    let files = [
        main,
        ("a/b/sibling.py", "N = 100"),
        ("a/consts.py", "N = 1"),
        ("consts.py", "N = 2"),
        ("other/src/deep/__init__.py", "from . import inner"),
        ("other/src/deep/inner.py", "N = 10"),
    ];
    assert_eq!(x_in(&files, &[]), Some(Value::int(111)));
}

#[test]
fn a_package_is_not_hidden_by_its_namesake_and_exports_its_submodules() {
    let files = [
        ("physics/k.py", "from physics import *\nX = N + constants.N"),
        ("physics/__init__.py", "__all__ = ['N', 'constants']\nN = 2"),
        ("physics/physics.py", "N = 1"),
        ("physics/constants.py", "N = 10"),
    ];
    assert_eq!(x_in(&files, &[]), Some(Value::int(12)));
}

#[test]
fn only_a_name_that_nothing_could_bind_is_undefined() {
    let undefined = |text| x_in(&[("main.py", text), ("lib.py", "__all__ = ['A']\nA = X = 1")], &[]).is_none();
    assert!(undefined("from gt4py.cartesian.gtscript import *\nY = 1"));
    assert!(undefined("from lib import *"));
    assert!(!undefined("from absent import *"));
    assert!(!undefined("globals().update(X=1)"));
    assert!(!undefined("X = = 1"));
}

#[test]
fn cycles_and_endless_recursion_end_as_unknown() {
    let deep = |work: fn()| std::thread::Builder::new().stack_size(64 << 20).spawn(work).unwrap().join().unwrap();
    deep(|| {
        assert_eq!(x_in(&[("a.py", "from b import X"), ("b.py", "from a import X")], &[]), Some(Value::Unknown));
        assert_eq!(x_in(&[("a.py", "from b import *"), ("b.py", "from a import *")], &[]), Some(Value::Unknown));
        assert_eq!(x("def f(n):\n    return f(n + 1) + f(n + 2)\nX = f(0)"), Value::Unknown);
    });
}
