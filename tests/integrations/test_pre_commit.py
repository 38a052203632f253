import json
import os
import subprocess
from pathlib import Path

import pytest


def run_hook(repository: Path, project: Path, hook: dict[str, object]) -> subprocess.CompletedProcess[str]:
    revision = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=repository, text=True).strip()
    configuration = project.parent / "hooks.yaml"
    configuration.write_text(json.dumps({"repos": [{"repo": str(repository), "rev": revision, "hooks": [hook]}]}))
    command = ["pre-commit", "run", "--all-files", "--config", str(configuration)]
    return subprocess.run(command, cwd=project, capture_output=True, text=True)


@pytest.fixture
def on_path(binary, monkeypatch, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/haloscope").symlink_to(binary)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)


@pytest.mark.parametrize("hook", ["haloscope-system", pytest.param("haloscope", marks=pytest.mark.builds)])
def test_a_finding_fails_the_hook_unless_its_file_is_excluded(repository, project, hook, request):
    if hook == "haloscope-system":
        request.getfixturevalue("on_path")
    done = run_hook(repository, project, {"id": hook})
    assert done.returncode == 1 and "1 error, 2 warnings in 2 files" in done.stdout, done.stdout


def test_the_hook_can_fix(repository, project, on_path):
    hook = {"id": "haloscope-system", "args": ["--fix", "--select=missing-intent"]}
    assert "files were modified" in run_hook(repository, project, hook).stdout
    assert "intent(inout)" in (project / "physics/twice.F90").read_text()
    assert run_hook(repository, project, hook).returncode == 0
