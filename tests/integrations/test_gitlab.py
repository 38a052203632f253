import json
import subprocess
import tomllib

import yaml
from manual import ROOT, block_with

PIPELINE = block_with("codequality", "docs/ci.md", "yaml")
JOB = yaml.safe_load(PIPELINE)["haloscope"]


def test_the_manuals_job_fits_gitlabs_schema_and_has_our_oldest_rust():
    subprocess.run(
        ["check-jsonschema", "--builtin-schema", "gitlab-ci", "--default-filetype", "yaml", "-"],
        input=PIPELINE,
        text=True,
        check=True,
    )
    package = tomllib.loads((ROOT / "Cargo.toml").read_text())["workspace"]["package"]
    assert JOB["image"] == f"rust:{package['rust-version']}"


def test_the_manuals_job_fails_and_leaves_its_report(builder, repository, project):
    script = "\n".join(JOB["script"]).replace("URL", repository.as_uri())
    assert subprocess.run(["bash", "-ec", script], cwd=project).returncode == 1
    report = json.loads((project / JOB["artifacts"]["reports"]["codequality"]).read_text())
    assert sorted(finding["check_name"] for finding in report) == ["data-race", "missing-intent", "unused-parameter"]
