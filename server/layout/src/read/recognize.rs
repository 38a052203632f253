//! Whether YAML is a skel model. Nothing marks one, and many other formats have `variables` or a `group`, so several
//! signs must agree. No single one is required, or a model that lacks it would get no finding.

use crate::Language;
use crate::yaml::Node;

const SIGNS_NEEDED: usize = 3;
/// A model shows itself in its first variables.
const SAMPLED_VARIABLES: usize = 64;

/// Spares nearly all other YAML the parser.
pub(super) fn may_be_model(text: &str) -> bool {
    text.contains("procs") || text.contains("variables") && (text.contains("dims") || text.contains("lang"))
}

pub(super) fn is_model(root: Node<'_>) -> bool {
    let variables = root.get("variables").and_then(Node::items);
    let sample: Vec<_> = variables.clone().into_iter().flatten().take(SAMPLED_VARIABLES).collect();
    let has = |key: &str| sample.iter().any(|variable| variable.get(key).is_some());
    let is_scalar = |variable: &Node<'_>| variable.get("dims").and_then(Node::text) == Some("scalar");
    let is_split = has("decomp-procs") || has("global-dims") || has("decomposition") && has("dims");
    let signs = [
        root.get("lang").and_then(Node::text).and_then(Language::named).is_some(),
        root.get("procs").is_some(),
        root.get("group").is_some() && (root.get("lang").is_some() || has("dims") || is_split),
        variables.is_some() && (sample.is_empty() || has("type") || has("dims")),
        is_split || sample.iter().any(is_scalar),
        has("decomp-procs") && has("global-dims"),
    ];
    signs.into_iter().filter(|&sign| sign).count() >= SIGNS_NEEDED
}

/// For YAML that breaks off before it shows enough.
pub(super) fn has_lines_of_model(text: &str) -> bool {
    let has = |key: &str| text.split(['\n', '\r']).any(|line| line.starts_with(key));
    has("procs:") && ["lang:", "group:", "variables:"].into_iter().filter(|key| has(key)).count() + 1 >= SIGNS_NEEDED
}
