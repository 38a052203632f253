"""Long work shows on a terminal that it goes on."""

from terminal import drawn_until

ENDLESS = """from gt4py.cartesian.gtscript import *
def k(q: Field[float]):
    with computation(PARALLEL), interval(...):
        while True:
            q = 1.0
"""


def test_a_long_run_is_shown(binary, monkeypatch, tmp_path):
    monkeypatch.setenv("TERM", "xterm")
    (tmp_path / "k.py").write_text(ENDLESS)
    assert b"Running" in drawn_until(b"Running", [binary, "run", "k.py", "--executor", "interp"], tmp_path)
