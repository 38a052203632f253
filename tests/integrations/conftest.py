import os
import shutil
import subprocess
from pathlib import Path

import pytest
from manual import ROOT

CARGO_HOME = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))

RACE = """from gt4py.cartesian.gtscript import PARALLEL, Field, computation, interval

def smooth(q: Field[float], spare: float):
    with computation(PARALLEL), interval(...):
        q = q[1, 0, 0]
"""
UNTIDY = "subroutine twice(x)\n  real :: x\n  x = 2 * x\nend subroutine\n"


def commit_all(folder: Path) -> None:
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init", "--quiet"], ["add", "--all"], [*identity, "commit", "--quiet", "--message=Start"]):
        subprocess.run(["git", *command], cwd=folder, check=True)


@pytest.fixture(autouse=True)
def isolated(monkeypatch: pytest.MonkeyPatch, tmp_path: Path) -> None:
    for name in ("GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "pre-commit"))


@pytest.fixture
def binary() -> Path:
    return Path(os.environ["HALOSCOPE_BINARY"])


@pytest.fixture
def on_path(binary: Path, monkeypatch: pytest.MonkeyPatch, tmp_path: Path) -> None:
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/haloscope").symlink_to(binary)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)


@pytest.fixture(params=["stand-in", pytest.param("rustc", marks=pytest.mark.builds)])
def builder(request: pytest.FixtureRequest, monkeypatch: pytest.MonkeyPatch, tmp_path: Path) -> None:
    """A Cargo that installs into the test's folder, and shares only its downloads with the user's."""
    home = tmp_path / "cargo"
    home.mkdir()
    for name in ("registry", "config.toml"):
        if (CARGO_HOME / name).exists():
            (home / name).symlink_to(CARGO_HOME / name)
    monkeypatch.setenv("CARGO_HOME", str(home))
    monkeypatch.delenv("CARGO_INSTALL_ROOT", raising=False)
    monkeypatch.setenv("PATH", str(home / "bin"), prepend=os.pathsep)
    # The tests share their dependencies' builds, but a stand-in's must never meet real ones.
    monkeypatch.setenv("CARGO_TARGET_DIR", str(tmp_path.parent / f"target-{request.param}"))
    monkeypatch.setenv("CARGO_BUILD_BUILD_DIR", os.environ["CARGO_TARGET_DIR"])
    if request.param == "stand-in":
        monkeypatch.setenv("RUSTC_WRAPPER", str(Path(__file__).with_name("rustc_stand_in")))


@pytest.fixture
def repository(tmp_path: Path) -> Path:
    """A clone of haloscope, with the changes that are not yet committed."""
    copy = tmp_path / "haloscope"
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0"):
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    commit_all(copy)
    return copy


@pytest.fixture
def project(tmp_path: Path) -> Path:
    """A user's repository, with an error, a finding that has a safe fix, and an excluded file."""
    folder = tmp_path / "model"
    files = {
        "dynamical core/é.py": RACE,
        "physics/twice.F90": UNTIDY,
        "old/race.py": RACE,
        "haloscope.toml": "exclude = ['old']\n",
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    commit_all(folder)
    return folder
