import json
import subprocess
from pathlib import Path

from manual import block_with


def run_hooks(repository: Path, project: Path, configuration: str) -> subprocess.CompletedProcess[str]:
    revision = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=repository, text=True).strip()
    path = project.parent / "hooks.yaml"
    path.write_text(configuration.replace("COMMIT", revision).replace("URL", repository.as_uri()))
    command = ["pre-commit", "run", "--all-files", "--config", str(path)]
    return subprocess.run(command, cwd=project, capture_output=True, text=True)


def test_a_finding_fails_the_hook_unless_its_file_is_excluded(repository, project, on_path):
    configuration = {"repos": [{"repo": "URL", "rev": "COMMIT", "hooks": [{"id": "haloscope-system"}]}]}
    done = run_hooks(repository, project, json.dumps(configuration))
    assert done.returncode == 1 and "1 error, 2 warnings in 2 files" in done.stdout, done.stdout


def test_the_manuals_hook_is_built_and_fixes(builder, repository, project):
    configuration = block_with("repos:", "docs/ci.md", "yaml")
    subprocess.run(["git", "rm", "-r", "--quiet", "dynamical core"], cwd=project, check=True)
    done = run_hooks(repository, project, configuration)
    assert "files were modified" in done.stdout, done.stdout
    assert "intent(inout)" in (project / "physics/twice.F90").read_text()
    assert run_hooks(repository, project, configuration).returncode == 0
