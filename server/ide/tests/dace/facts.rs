use serde_json::json;

use crate::fixture::{analyze, facts};
use crate::{HEADER, program};

#[test]
fn accesses_follow_views_libraries_and_memlets() {
    for (body, a, b) in [
        ("v = b[1:]\nv[:] = a[1:]", "read", "write"),
        ("np.reshape(b, (1, N))[0, :] = a @ a", "read", "write"),
        ("np.subtract(a, b, out=a)", "read_write", "read"),
        ("np.matmul(m, a, b)", "read", "write"),
        ("b.fill(a.shape[0])", "none", "write"),
        ("a[1:] >> b[:-1]", "read", "write"),
        ("a = b + 1", "write", "read"),
        ("b[a > 0] = 0", "read", "write"),
        ("dace.reduce(lambda x, y: x + y, a, b[0], identity=0)", "read", "write"),
        (
            "with dace.tasklet(dace.Language.CPP):\n    v << a[:]\n    w >> b[:]\n    '''w[0] = v[0];'''",
            "read",
            "write",
        ),
        ("with dace.tasklet:\n    a[0] >> v\n    b[0] << w\n    w = v", "read", "write"),
    ] {
        let kernel = facts(&program(body));
        assert_eq!([&kernel["fields"]["a"]["access"], &kernel["fields"]["b"]["access"]], [a, b], "{body}");
        assert_eq!(kernel["complete"], true, "{body}");
    }
}

#[test]
fn a_call_that_cannot_be_followed_may_do_anything_to_its_arrays() {
    let kernel = facts(&format!("from elsewhere import solve\n{}", program("solve(a, b[0])")));
    assert_eq!([&kernel["fields"]["a"]["access"], &kernel["fields"]["b"]["access"]], ["read_write", "read"]);
    assert_eq!((&kernel["complete"], &kernel["unresolved"]), (&json!(false), &json!(["`elsewhere` was not found"])));
}

#[test]
fn a_reduction_is_named_only_in_a_map_or_a_memlet() {
    let tasklet = |function: &str| format!("with dace.tasklet:\n    w >> b(1, lambda x, y: {function})[0]\n    w = 1");
    for (body, reduction) in [
        ("for i in dace.map[0:N]:\n    b[0] *= a[i]".to_owned(), json!("product")),
        ("for i in range(N):\n    b[0] += a[i]".to_owned(), json!(null)),
        (tasklet("y + x"), json!("sum")),
        (tasklet("x if x > y else y"), json!("max")),
        (tasklet("np.minimum(x, y)"), json!("min")),
        (tasklet("x + 2 * y"), json!(null)),
    ] {
        let field = &facts(&program(&body))["fields"]["b"];
        assert_eq!((&field["access"], &field["reduction"]), (&json!("read_write"), &reduction), "{body}");
    }
}

#[test]
fn types_come_through_aliases_and_imports() {
    let kernel = facts(
        "from dace import program as compiled, complex128
from sizes import K, Halo
@compiled(auto_optimize=True)
def k(a: Halo, z: complex128[(K + 1) * 2, K**2], w: 'float', untyped):
    for i in range(1, K):
        a[i] = a[i - 1] + a[i + 2] * w + untyped[i]
#- sizes.py
import dace as dc
K = dc.symbol('nk', dc.int64)
Halo = dc.uint8[K + 2] @ dc.StorageType.GPU_Global
",
    );
    let [a, z] = ["a", "z"].map(|name| &kernel["fields"][name]);
    assert_eq!([&a["dtype"], &a["shape"], &a["boundary"]], [&json!("uint8"), &json!(["nk + 2"]), &json!([[1, 2]])]);
    assert_eq!([&z["dtype"], &z["shape"]], [&json!("complex128"), &json!(["(nk + 1)*2", "nk**2"])]);
    assert_eq!([&kernel["fields"]["untyped"]["access"], &kernel["parameters"]["w"]["dtype"]], ["read", "float64"]);
    assert_eq!([&kernel["language"], &kernel["unreferenced"]], [&json!("dace"), &json!(["z"])]);
}

#[test]
fn the_editor_gets_hovers_hints_and_highlights() {
    let analysis = analyze(&format!(
        "{HEADER}@dace.program
def k(a: Row, total: dace.float64[1]):
    for i in dace.map[1:N]:
        total[0] += a[i] - a[i - 1]
"
    ));
    let at = |text: &str| analysis.file.text.rfind(text).unwrap();
    assert!(analysis.hover(at("k(")).unwrap().markdown.contains("| `total` | read_write (sum) | `float64(1)` |"));
    assert_eq!(analysis.hover(at("a[i]")).unwrap().markdown, "`a` · read (-1) · `float64(N)`");
    let labels: Vec<_> = analysis.inlay_hints().into_iter().map(|hint| hint.label).collect();
    assert_eq!(labels, ["read (-1)", "read_write (sum)"]);
    let writes: Vec<_> = analysis.highlights(at("total")).iter().map(|own| own.is_write).collect();
    assert_eq!(writes, [None, Some(true)]);
    assert_eq!(analysis.runnable_at(at("total")..at("total")).map(|(name, _)| name), Some("k"));
    assert!(analyze(&program("b[0] = a @ a")).runnable_at(at("total")..at("total")).is_none());
}

#[test]
fn a_transient_shows_its_type_where_that_is_known() {
    let hovers = |annotation: &str| {
        let body = "    twice = a + a\n    first = a[0]\n    a[:] = twice * first\n";
        let analysis = analyze(&format!("{HEADER}@dace.program\ndef k(a: dace.float32[N], b{annotation}):\n{body}"));
        ["twice", "first"].map(|name| analysis.hover(analysis.file.text.rfind(name).unwrap()).unwrap().markdown)
    };
    assert_eq!(hovers(": Row"), ["`twice` · transient · `float32(N)`", "`first` · transient · `float32`"]);
    let analysis = analyze(&program("twice = a + a\nb[:] = (twice)"));
    let found = analysis.highlights(analysis.file.text.find("twice").unwrap());
    let found: Vec<_> = found.iter().map(|own| (&analysis.file.text[own.start..own.end], own.is_write)).collect();
    assert_eq!(found, [("twice", Some(true)), ("twice", Some(false))]);
    assert_eq!(hovers("")[0], "`twice` · transient · `?(N)`");
}
