//! The keywords of Devito's constructors. Most of them take any, and silently ignore what they do not know.

use haloscope_ir::rules::INVALID_CONSTRUCT;
use haloscope_ir::{Severity, nearest_name};

use crate::devito::script::{Arguments, Interpreter};

const FUNCTION: &str = "\
    name grid space_order time_order save shape dimensions dtype staggered time_dim interp_order initializer allocator \
    padding halo ghost coefficients avg_mode first_touch is_transient parameter space alias function distributor \
    shape_global";
const SPARSE: &str = "npoint nt coordinates coordinates_data interpolation r npoint_global init_subfunc";
const TENSOR: &str = "symmetric diagonal components";
const GRID: &str = "shape extent origin dimensions spacing time_dimension dtype subdomains comm topology";
const CONSTANT: &str = "name value dtype is_const";
const EQUATION: &str = "lhs rhs subdomain coefficients implicit_dims evaluate";
const OPERATOR: &str = "expressions name subs opt sym_opt platform language compiler openmp dse dle";
const CONDITIONAL: &str = "name parent factor condition indirect relation";

impl Interpreter<'_> {
    pub(super) fn check_keywords(&mut self, constructor: &str, arguments: &Arguments) {
        let lists: &[&str] = match constructor {
            "Function" | "TimeFunction" => &[FUNCTION],
            "SparseFunction" | "SparseTimeFunction" => &[FUNCTION, SPARSE],
            "VectorFunction" | "VectorTimeFunction" | "TensorFunction" | "TensorTimeFunction" => &[FUNCTION, TENSOR],
            "Grid" => &[GRID],
            "Constant" => &[CONSTANT],
            "Eq" | "Inc" => &[EQUATION],
            "Operator" => &[OPERATOR],
            "ConditionalDimension" => &[CONDITIONAL],
            _ => return,
        };
        let known = || lists.iter().flat_map(|list| list.split_ascii_whitespace());
        for (keyword, argument) in arguments.keywords.iter().filter(|(keyword, _)| known().all(|own| own != keyword)) {
            let is_refused = constructor == "Grid";
            let effect = if is_refused { "" } else { ", and ignores it" };
            let message = format!("`{constructor}` has no keyword `{keyword}`{effect}");
            let mut diagnostic =
                INVALID_CONSTRUCT.at(argument.span, message).about(keyword.clone()).suggest(keyword, known());
            match nearest_name(keyword, known()) {
                // Extensions of Devito add options to these.
                None if ["Operator", "Constant"].contains(&constructor) => continue,
                None if !is_refused => diagnostic.severity = Severity::Warning,
                _ => {}
            }
            self.report(diagnostic);
        }
    }
}
