//! The names that a launch may give.

use haloscope_ir::Name;
use haloscope_ir::operator::{DimensionKind, Kind, Passed, Value};

use super::Checker;
use crate::launch::UNKNOWN_ARGUMENT;
use crate::launch::arguments::unknown;

/// They exist only in code that is built with OpenMP or for a device.
const PARALLEL_NAMES: [&str; 6] =
    ["nthreads", "nthreads_nested", "nthreads_nonaffine", "npthreads", "deviceid", "devicerm"];

impl Checker<'_> {
    pub(super) fn names(&mut self) {
        if self.launch.ignores_unknowns || self.uses.is_open() {
            return;
        }
        let (operator, names) = (self.uses.operator, self.accepted());
        let names: Vec<_> = names.iter().map(Name::as_str).collect();
        for passed @ Passed { name, span, .. } in &self.launch.arguments {
            let is_parallel = PARALLEL_NAMES.contains(&name.as_str());
            if names.contains(&name.as_str()) || self.is_block(name) || self.is_internal(name) {
                continue;
            }
            let stranger = unknown(&operator.name, *span, name, &names);
            let diagnostic = match operator.has_threads {
                _ if !is_parallel => {
                    self.explained(passed, &names).into_iter().fold(stranger, |own, help| own.help(help))
                }
                _ if self.is_run() && name == "nthreads" => continue,
                _ if self.is_run() => stranger,
                Some(true) => continue,
                Some(false) => stranger.help("build the operator with `language=\"openmp\"`"),
                None => {
                    let message = format!("`{name}` exists only in parallel code, which this file does not ask for");
                    let help = "set `DEVITO_LANGUAGE=openmp`, or build the operator with `language=\"openmp\"`";
                    UNKNOWN_ARGUMENT.at(*span, message).about(name.clone()).help(help).lowered_to_hint()
                }
            };
            self.report(diagnostic);
        }
    }

    fn accepted(&self) -> Vec<Name> {
        let mut names: Vec<_> = self.uses.functions.iter().map(|function| function.name.clone()).collect();
        names.extend(self.uses.symbols.iter().map(|symbol| symbol.name.clone()));
        let coordinates = self.uses.functions.iter().filter_map(|function| function.points.as_ref());
        let components: Vec<_> = coordinates.filter_map(|(own, _)| Some(&own.axes().get(1)?.dimension)).collect();
        for dimension in self.uses.dimensions.iter().filter(|own| !components.contains(own)) {
            match &dimension.kind {
                DimensionKind::Conditional { factor: Some(_), .. } if !self.is_run() => {
                    names.push(format!("{}f", dimension.name).into());
                }
                DimensionKind::Conditional { .. } | DimensionKind::Part(..) => {}
                kind => {
                    names.extend(dimension.bound_names().into_iter().chain([dimension.name.clone()]));
                    names.extend((!matches!(kind, DimensionKind::Stepping(_))).then(|| dimension.size_name()));
                }
            }
        }
        for grid in self.uses.functions.iter().filter_map(|function| function.grid.as_ref()) {
            for dimension in grid.dimensions.iter().chain([&grid.time]) {
                dimension.root().spacing.walk(&mut |part| {
                    if let Kind::Symbol(symbol) = part.kind() {
                        names.push(symbol.name.clone());
                    }
                });
            }
            names.extend(grid.dimensions.iter().map(|dimension| Name::from(format!("o_{}", dimension.name))));
        }
        names.push("autotune".into());
        let mut seen = rustc_hash::FxHashSet::default();
        names.retain(|name| seen.insert(name.clone()));
        names
    }

    /// Devito makes these up as it compiles, and accepts them too. A `save` that is not known may be a ring's.
    fn is_internal(&self, name: &str) -> bool {
        let mut axes = self.uses.functions.iter().filter(|own| own.points.is_none()).flat_map(|own| own.axes());
        let may_be_ring = axes.any(|axis| axis.dimension.is_time() && axis.size.is_none());
        let has_points = self.uses.functions.iter().any(|function| function.points.is_some());
        !self.is_run()
            && (name == "timers"
                || may_be_ring && ["t", "t_m", "t_M"].contains(&name)
                || has_points && name.starts_with("rp_")
                || self.uses.dimensions.iter().any(|dimension| is_thickness(name, &dimension.root().name)))
    }

    /// For the mistakes that no spelling distance finds.
    fn explained(&self, passed: &Passed, names: &[&str]) -> Option<String> {
        let name = passed.name.as_str();
        if name.contains("_blk") {
            return Some(
                "Devito blocks only time-stepping loops in three dimensions, and not the innermost".to_owned(),
            );
        }
        let ends = [("_max", "_M"), ("_min", "_m"), ("_end", "_M"), ("_start", "_m"), ("_e", "_M"), ("_s", "_m")];
        let bound = ends.iter().find_map(|(wrong, right)| Some(format!("{}{right}", name.strip_suffix(wrong)?)));
        let steps = ["nt", "steps", "nsteps", "timesteps"].contains(&name).then(|| "time_M".to_owned());
        // An override goes by the name of what it replaces, and so do its coordinates.
        let replaced = self.launch.arguments.iter().find_map(|other| match &other.value {
            Value::Function(own) => Some(format!(
                "{}{}",
                other.name,
                name.strip_prefix(own.name.as_str()).filter(|rest| *rest == "_coords")?
            )),
            _ => None,
        });
        let meant = bound.or(steps).or(replaced).filter(|meant| names.contains(&meant.as_str()))?;
        Some(format!("did you mean `{meant}`?"))
    }
}

/// As in `x_ltkn0`.
pub(super) fn is_thickness(name: &str, root: &str) -> bool {
    let rest = name.trim_end_matches(|c: char| c.is_ascii_digit()).strip_prefix(root);
    matches!(rest, Some("_ltkn" | "_rtkn"))
}
