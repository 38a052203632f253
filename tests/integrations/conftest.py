import os
import shutil
import subprocess
from pathlib import Path

import pytest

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
def repository(tmp_path: Path) -> Path:
    """A clone of haloscope, with the changes that are not yet committed."""
    root, copy = Path(__file__).parents[2], tmp_path / "haloscope"
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=root, text=True).split("\0"):
        if (root / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(root / name, copy / name)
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
