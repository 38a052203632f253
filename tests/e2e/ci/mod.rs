//! `check` as a pipeline uses it.

mod baseline;
mod configuration;
mod fixes;
mod formats;
mod stdin;

use serde_json::Value;

/// An error, and a warning about `spare` whose fix is unsafe.
const RACE: &str = "def smooth(q: F, spare: float):
    with computation(PARALLEL), interval(...):
        q = q[1, 0, 0]
";

/// Three safe fixes on one line, and a local that is dead once another has gone.
const UNTIDY: &str = "subroutine twice(n, x, y)
  integer, intent(in) :: n
  real :: x(n), y(n), first(n), second(n)
  first = x
  second = first
  y = 2 * x
end subroutine
";

const TIDY: &str = "subroutine twice(n, x, y)
  integer, intent(in) :: n
  real :: x(n), y(n)
  intent(in) :: x
  intent(out) :: y
  y = 2 * x
end subroutine
";

/// Each finding as its values under `keys`.
fn found(report: &Value, keys: &[&str]) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or(value.to_string(), str::to_owned);
    let line = |finding: &Value| keys.iter().map(|key| text(&finding[key])).collect::<Vec<_>>().join(" ");
    report["diagnostics"].as_array().unwrap().iter().map(line).collect()
}
