//! What a command says of a kernel's name that matches none.

use haloscope_ide::Analysis;
use haloscope_ir::nearest_name;

pub(super) fn kernel_names(analysis: &Analysis) -> Vec<String> {
    analysis.kernels().map(|(name, _)| name.to_owned()).collect()
}

pub(super) fn no_such_kernel(wanted: &str, names: &[String]) -> String {
    let hint = match nearest_name(wanted, names.iter().map(String::as_str)) {
        Some(nearest) => format!("; did you mean `{nearest}`?"),
        None if (1..=20).contains(&names.len()) => format!("; the kernels are {}", names.join(", ")),
        None => String::new(),
    };
    format!("there is no kernel `{wanted}`{hint}")
}
