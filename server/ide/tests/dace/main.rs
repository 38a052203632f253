//! DaCe programs from source text to findings, facts and hovers.

mod calls;
mod facts;
mod findings;
#[path = "../gtscript/fixture.rs"]
#[expect(dead_code, reason = "some of it is for stencils")]
mod fixture;
mod limits;

pub const HEADER: &str = "import dace
N, M = (dace.symbol(name) for name in ('N', 'M'))
Row = dace.float64[N]
";

/// A program with these statements in its body, and a stock of parameters that need not all be used.
pub fn program(body: &str) -> String {
    let body: String = body.lines().map(|line| format!("    {line}\n")).collect();
    format!(
        "{HEADER}@dace.program\ndef k(a: Row, b: Row, m: dace.float64[N, M], c: dace.float64[8], n: dace.int32[N], \
         s: dace.int64):  # haloscope: ignore[unused-parameter]\n{body}"
    )
}

#[track_caller]
pub fn check_body(body: &str) {
    fixture::check(&program(body));
}
