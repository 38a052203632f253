//! Finite-difference weights, by Fornberg's recurrence.

/// Devito keeps so many significant digits.
const DIGITS: usize = 9;

/// For the derivative of this `order` at `centre`, from the values at `points`. Order 0 interpolates.
pub(super) fn weights(order: usize, points: &[f64], centre: f64) -> Vec<f64> {
    // Row `i` has the derivatives, at the centre, of the polynomial that is 1 at point `i` and 0 at the others.
    let of_point = |(at, &own): (usize, &f64)| {
        let mut row = vec![0.0; order + 1];
        row[0] = 1.0;
        for (_, &other) in points.iter().enumerate().filter(|&(other, _)| other != at) {
            for degree in (0..=order).rev() {
                let lower = degree.checked_sub(1).map_or(0.0, |lower| row[lower] * degree as f64);
                row[degree] = (lower + row[degree] * (centre - other)) / (own - other);
            }
        }
        row[order]
    };
    let exact: Vec<_> = points.iter().enumerate().map(of_point).collect();
    // What should cancel leaves only rounding errors. Far points have weights as small, but never the middle one.
    let is_cancelled = |at: usize| points[at] == centre && exact[at].abs() < 1e-11;
    (0..points.len()).map(|at| if is_cancelled(at) { 0.0 } else { rounded(exact[at]) }).collect()
}

pub(super) fn rounded(weight: f64) -> f64 {
    format!("{weight:.*e}", DIGITS - 1).parse().unwrap_or(weight)
}
