//! Definitions, highlights and dimmed branches.

use crate::fixture::analyze;

const STEP: &str = "subroutine step(n, x)
  use helpers, only: twice => double
  integer, intent(in) :: n
  real, intent(inout) :: x(n)
  real :: z(n)
  z(:) = twice(X(1))
#ifdef DEBUG
  print *, n
#else
  call fill(z, x)
#endif
contains
  subroutine fill(from, to)
    real, intent(in) :: from(:)
    real, intent(out) :: to(:)
    to = from
  end subroutine
end subroutine
module helpers
contains
  real function double(x)
    real, intent(in) :: x
    double = 2 * x
  end function
end module
";

#[test]
fn callees_and_variables_lead_to_their_definitions() {
    let fixture = analyze(STEP);
    let analysis = &fixture.analysis;
    let rest = |at: &str| {
        let place = analysis.definitions(analysis.file.text.find(at).unwrap()).pop()?;
        place.file.text[place.range.start..].lines().next().map(str::to_owned)
    };
    assert_eq!(["twice(X", "fill(z", "z(:)"].map(|at| rest(at).unwrap()), ["double(x)", "fill(from, to)", "z(n)"]);
    assert_eq!(rest("contains"), None);
}

#[test]
fn highlights_follow_what_a_callee_does() {
    let fixture = analyze(STEP);
    let analysis = &fixture.analysis;
    let marked = |at: &str| {
        let found = analysis.highlights(analysis.file.text.find(at).unwrap()).into_iter();
        found.map(|own| own.is_write.map_or('d', |is_write| if is_write { 'w' } else { 'r' })).collect::<String>()
    };
    assert_eq!([marked("X(1)"), marked("z(:)")], ["ddrw", "dwr"]);
}

#[test]
fn the_branch_that_the_macros_switch_off_is_dimmed() {
    let fixture = analyze(STEP);
    let analysis = &fixture.analysis;
    let dimmed: Vec<_> = analysis.inactive_ranges().into_iter().map(|range| analysis.file.text[range].trim()).collect();
    assert_eq!(dimmed, ["print *, n"]);
}
