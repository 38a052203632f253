//! Removing a parameter from the calls. `«…»` marks what goes, and `#?` a line that is reported as not updated.

use std::fs;

use haloscope_ide::{Environment, Host, Overrides, Workspace};

use crate::fixture::HEADER;

const KERNEL: &str = "def k(a: F, «x: F, »b: F):
    with computation(PARALLEL), interval(...):
        a = b
";

#[track_caller]
fn check(fixture: &str) {
    let (folder, mut files) = (tempfile::tempdir().unwrap(), Vec::new());
    for part in format!("main.py\n{}", fixture.replace("KERNEL\n", KERNEL)).split("#- ") {
        let (name, text) = part.split_once('\n').unwrap();
        fs::write(folder.path().join(name), format!("{HEADER}{text}").replace(['«', '»'], "")).unwrap();
        files.push((name.to_owned(), format!("{HEADER}{text}")));
    }
    let path = folder.path().join("main.py");
    let workspace = Workspace::discover(&path, &[], &Overrides::default(), &Environment::default()).unwrap();
    let analysis = Host::default().snapshot([]).analyze(&workspace.into(), &path, None).unwrap();
    let fix = analysis.findings().into_iter().find_map(|finding| finding.fix).unwrap();
    let change = analysis.change_for(&fix).unwrap();
    for (name, marked) in files {
        let edit = change.files.iter().find(|edit| edit.file.path.ends_with(&name));
        let result = edit.map_or(marked.replace(['«', '»'], ""), |edit| edit.result());
        assert_eq!(result, marked.split(['«', '»']).step_by(2).collect::<String>());
        let places = change.unresolved.iter().map(|&span| analysis.place(span));
        let mut reported: Vec<_> = places.filter(|own| own.file.path.ends_with(&name)).map(|own| own.line).collect();
        reported.sort_unstable();
        reported.dedup();
        let expected = (1..).zip(marked.lines()).filter(|(_, line)| line.ends_with("#?")).map(|(number, _)| number);
        assert_eq!(reported, expected.collect::<Vec<_>>(), "{name}");
    }
}

#[test]
fn arguments_go_by_position_and_by_keyword() {
    check(
        "@gtscript.stencil(backend='numpy')
KERNEL
k(p, «q, »r, origin=(0, 0, 0))
k(p, b=r«, x = q[0]»)
k(p, «q, »**rest)
k(
    p,  # kept
«    q,  # gone
»    r,
)
k(p, «q  # gone
  , »r)
k(p, b=r)
",
    );
}

#[test]
fn a_call_that_hides_the_argument_or_has_effects_is_reported() {
    check(
        "KERNEL
k(*three) #?
k(p, **rest) #?
k(p, fresh(), r) #?
k(p, (q), r) #?
[k(p, q, r) for k in others] #?
register(k) #?
",
    );
}

#[test]
fn imports_are_followed_and_namesakes_left_alone() {
    check(
        "KERNEL
def other(k):
    '''Not about k.'''
    k(p, q, r)  # k
    thing.k(p, q, r)
#- user.py
import main
from main import k as step
main.k(p, «q, »r)
step(p, «q, »r)
#- third.py
from user import step
step(p, «q, »r)
#- namesake.py
def k(a, x, b): pass
k(p, q, r)
#- broken.py
from main import k
k(p, q, r #?
",
    );
}

#[test]
fn a_built_stencil_is_followed_through_its_variable() {
    check(
        "KERNEL
built = gtscript.stencil(backend='numpy', definition=k)
built(p, «q, »r)
gtscript.stencil('numpy', k)(p, «q, »r)
def local():
    own = gtscript.stencil('numpy', k)
    own(p, «q, »r)
    return own #?
def shadow(built):
    built(p, q, r)
#- user.py
import main
from main import built
built(p, «q, »r)
main.built(p, «q, »r)
",
    );
}

#[test]
fn a_variable_that_may_hold_something_else_is_not_followed() {
    check(
        "KERNEL
either = gtscript.stencil('numpy', k) if fast else slow #?
either(p, q, r)
twice = gtscript.stencil('numpy', k) #?
twice = timed(twice)
twice(p, q, r)
def given(step=None):
    if step is None:
        step = gtscript.stencil('numpy', k) #?
    step(p, q, r)
configure(
    hook=gtscript.stencil('numpy', k) #?
)
hook(p, q, r)
",
    );
}

#[test]
fn an_attribute_is_followed_within_its_class() {
    check(
        "KERNEL
class Step:
    def __init__(self, factory):
        if wide:
            self._run = factory.from_dims_halo(k, dims)
        else:
            self._run = factory.from_origin_domain(func=k, origin=o, domain=d)
    def __call__(self):
        self._run(p, «q, »r)
class Unrelated(Base):
    def __init__(self):
        self._run = something
        self._run(p, q, r)
#- user.py
from main import Step
Step(factory)._run(p, q, r) #?
class Child(Step):
    def again(self):
        self._run(p, q, r) #?
",
    );
}

#[test]
fn an_attribute_that_a_subclass_replaces_is_not_followed() {
    check(
        "KERNEL
class Step:
    def __init__(self, factory):
        self._run = factory.from_dims_halo(k, dims) #?
        self._run(p, q, r)
class Child(Step):
    def __init__(self):
        self._run = something
",
    );
}

#[test]
fn an_unknown_decorator_may_take_other_arguments() {
    check("@with_grid\nKERNEL\nk(q, r) #?\n");
}
