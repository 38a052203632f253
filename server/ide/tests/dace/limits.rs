//! Programs that grow in one way.

use crate::fixture::analyze;
use crate::program;

fn findings(body: &str) -> Vec<String> {
    analyze(&program(body)).findings().iter().map(|own| format!("{}: {}", own.code, own.message)).collect()
}

#[test]
fn a_race_is_found_after_hundreds_of_maps_over_the_same_array() {
    let harmless = "for i in dace.map[0:N]:\n    b[i] = b[i] + 1\n".repeat(400);
    let found = findings(&format!("{harmless}for i in dace.map[0:N]:\n    b[0] = a[i]"));
    assert!(matches!(&found[..], [only] if only.starts_with("data-race")), "{found:?}");
}

#[test]
fn a_map_with_too_many_pairs_of_accesses_says_so() {
    let found = findings(&format!("for i in dace.map[0:N]:\n{}", "    b[i] = b[i] + 1\n".repeat(300)));
    assert!(matches!(&found[..], [only] if only.starts_with("not-analyzed: the search for races")), "{found:?}");
}

#[test]
fn a_view_of_views_without_end_meets_a_limit() {
    let views: String = (1..600).map(|n| format!("v{n} = v{}[::2]\n", n - 1)).collect();
    let found = findings(&format!("v0 = a[1:]\n{views}b[0] = v599[0]"));
    assert!(matches!(&found[..], [only] if only.contains("more than 2000 parts")), "{found:?}");
}
