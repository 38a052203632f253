"""The manual's lines for Helix and Emacs, in those editors with no other configuration."""

import os
import subprocess
from pathlib import Path

import pytest
from manual import block_with
from terminal import PATIENCE_S, drawn_until

EDITORS = Path(os.environ["HALOSCOPE_EDITORS"])

# Helix shows the message of the line that has the cursor, which will be the third.
SOURCES = {
    "k.py": (
        "from gt4py.cartesian.gtscript import *\ndef k(\nspare: float, q: Field[float]):\n"
        "    with computation(PARALLEL), interval(...):\n        q = 1.0\n",
        "`spare` is never used",
    ),
    "k.F90": ("subroutine k(spare)\nreal, intent(in) :: &\nspare\nend\n", "`spare` is never used"),
    "k.f": ("      subroutine k(spare)\n      real, intent(in) :: spare\n      end\n", "`spare` is never used"),
    "m.yaml": ("group: g\nvariables: []\nlang: Basic\nprocs: 1\n", "`Basic`"),
}

SHOW_DIAGNOSTICS = f"""
(call-interactively #'eglot)
(with-timeout ({PATIENCE_S})
  (while (not (flymake-diagnostics))
    (flymake-start)
    (accept-process-output nil 0.1)))
(dolist (diagnostic (flymake-diagnostics))
  (princ (flymake-diagnostic-text diagnostic)))
"""


@pytest.fixture
def home(on_path, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    for kind in ("CONFIG", "CACHE", "DATA"):
        monkeypatch.setenv(f"XDG_{kind}_HOME", str(tmp_path))
    return tmp_path


@pytest.mark.parametrize("name", ["k.py", "k.F90", "m.yaml"])
def test_helix_shows_a_finding(home, name):
    text, message = SOURCES[name]
    (home / name).write_text(text)
    (home / "helix").mkdir()
    (home / "helix/languages.toml").write_text(block_with("language-server", "editors/README.md", "toml"))

    # Helix moves the cursor over blanks, and does not write them.
    word = message.split()[0].encode()
    assert word in drawn_until(word, [EDITORS / "hx", f"{name}:3"], home)


@pytest.mark.parametrize("name", ["k.py", "k.F90", "k.f"])
def test_emacs_shows_a_finding(home, name):
    text, message = SOURCES[name]
    (home / name).write_text(text)
    (home / "init.el").write_text(block_with("eglot", "editors/README.md", "elisp"))
    command = [EDITORS / "emacs", "--batch", "--load", "init.el", name, "--eval", f"(progn {SHOW_DIAGNOSTICS})"]
    done = subprocess.run(command, cwd=home, capture_output=True, text=True)
    assert message in done.stdout, done.stderr
