"""The action's scripts, run as GitHub's runner would run them."""

import json
import os
import subprocess
from pathlib import Path

import pytest
import yaml
from manual import block_with


class Runner:
    def __init__(self, action: Path, workspace: Path, temporary: Path) -> None:
        self.action, self.workspace, self.temporary = action, workspace, temporary
        self.definition = yaml.safe_load((action / "action.yml").read_text())

    def step(self, name: str, **given: str) -> subprocess.CompletedProcess[str]:
        step = next(step for step in self.definition["runs"]["steps"] if step.get("id") == name)
        inputs = {
            f"${{{{ inputs.{key} }}}}": given.get(key.replace("-", "_"), own["default"])
            for key, own in self.definition["inputs"].items()
        }
        environment = {
            **os.environ,
            **{variable: inputs[expression] for variable, expression in step.get("env", {}).items()},
            "GITHUB_ACTION_PATH": str(self.action),
            "GITHUB_OUTPUT": str(self.temporary / "output"),
            "RUNNER_TEMP": str(self.temporary),
        }
        command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
        return subprocess.run(command, cwd=self.workspace, env=environment, capture_output=True, text=True)


@pytest.fixture
def runner(repository, project, tmp_path):
    (tmp_path / "runner").mkdir()
    # The runner unpacks an archive of the action.
    (repository / ".git").rename(tmp_path / "history")
    return Runner(repository, project, tmp_path / "runner")


@pytest.fixture
def cached(runner, binary):
    (runner.temporary / "haloscope/bin").mkdir(parents=True)
    (runner.temporary / "haloscope/bin/haloscope").symlink_to(binary)


def test_the_definition_fits_githubs_schema(repository):
    subprocess.run(["check-jsonschema", "--builtin-schema", "github-actions", repository / "action.yml"], check=True)


def test_the_cache_key_follows_the_sources(runner):
    for changed in ("README.md", "README.md", "server/cli/src/main.rs"):
        with (runner.action / changed).open("a") as file:
            file.write("\n")
        assert runner.step("sources").returncode == 0
    first, same, other = (runner.temporary / "output").read_text().splitlines()
    assert first == same != other


def test_findings_are_annotated_and_reported_and_fail_the_job(runner, cached):
    done = runner.step("check", paths="dynamical core\nphysics\n", sarif_file="out.sarif")
    assert done.returncode == 1 and "::error file=dynamical core/é.py,line=5," in done.stdout
    assert len(json.loads((runner.workspace / "out.sarif").read_text())["runs"][0]["results"]) == 3


def test_flags_are_passed_on(runner, cached):
    assert runner.step("check", args="--ignore data-race\n--fail-on error -D i_start=I[0]+3").returncode == 0
    assert runner.step("check", args="--no-such-flag", sarif_file="out.sarif").returncode == 2


def test_the_manuals_workflow_is_valid_and_builds_and_checks(runner, builder):
    # actionlint holds a step against the inputs of its action only where that is local.
    workflow = block_with("runs-on", "docs/ci.md", "yaml").replace("OWNER/haloscope@COMMIT", "./")
    (runner.action / ".git").mkdir()
    (runner.action / ".github/workflows/haloscope.yml").write_text(workflow)
    subprocess.run(["actionlint", ".github/workflows/haloscope.yml"], cwd=runner.action, check=True)
    (runner.action / ".git").rmdir()

    built = runner.step("build")
    assert built.returncode == 0, built.stderr
    done = runner.step("check", **yaml.safe_load(workflow)["jobs"]["haloscope"]["steps"][-1]["with"])
    assert done.returncode == 1 and "1 error, 2 warnings in 2 files" in done.stdout
