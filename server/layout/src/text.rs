//! Sizes and names as people read them.

const MAX_QUOTED_CHARS: usize = 80;

/// `648 B`, `1.5 MiB`.
pub fn bytes_text(bytes: u64) -> String {
    let step = bytes.checked_ilog(1024).unwrap_or(0);
    let amount = format!("{:.2}", bytes as f64 / 1024_f64.powi(step as i32));
    let unit = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"][step as usize];
    format!("{} {unit}", amount.trim_end_matches('0').trim_end_matches('.'))
}

/// `8 × 9`.
pub fn dims_text(dims: &[u64]) -> String {
    if dims.is_empty() { "scalar".to_owned() } else { dims.iter().map(u64::to_string).collect::<Vec<_>>().join(" × ") }
}

/// `(±2, -1+2, 0)`.
pub fn halo_text(widths: &[[u64; 2]]) -> String {
    let sides = widths.iter().map(|&pair| match pair {
        [0, 0] => "0".to_owned(),
        [below, 0] => format!("-{below}"),
        [0, above] => format!("+{above}"),
        [below, above] if below == above => format!("±{above}"),
        [below, above] => format!("-{below}+{above}"),
    });
    format!("({})", sides.collect::<Vec<_>>().join(", "))
}

/// Text of the model, short and on one line, for a message.
pub(crate) fn quoted(text: &str) -> String {
    let shown: String = text.chars().take(MAX_QUOTED_CHARS).collect();
    format!("`{}{}`", shown.replace(char::is_control, " "), if shown.len() < text.len() { "…" } else { "" })
}
