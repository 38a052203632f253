import hashlib
import json
import subprocess

import jsonschema
import pytest
from conftest import CARGO_HOME

CRATE, VERSION = "serde-sarif", "0.8.0"
SCHEMA_SHA256 = "af47e7b67f24efe74076621fd3a5fbe7398add9e84fe820c971219a385895cea"


@pytest.fixture(scope="module")
def validator(tmp_path_factory: pytest.TempPathFactory) -> jsonschema.Draft7Validator:
    """With OASIS's schema of SARIF 2.1.0, from a crate that `cargo info` unpacks."""
    subprocess.run(["cargo", "info", "--quiet", f"{CRATE}@{VERSION}"], cwd=tmp_path_factory.getbasetemp(), check=True)
    text = next(CARGO_HOME.glob(f"registry/src/*/{CRATE}-{VERSION}/src/schema.json")).read_bytes()
    assert hashlib.sha256(text).hexdigest() == SCHEMA_SHA256
    return jsonschema.Draft7Validator(json.loads(text), format_checker=jsonschema.FormatChecker())


@pytest.mark.parametrize(
    ("arguments", "count"), [([], 3), (["--select", "out-of-bounds"], 0), (["../model/physics"], 1)]
)
def test_a_report_is_valid(validator, binary, project, arguments, count):
    done = subprocess.run([binary, "check", "--format", "sarif", *arguments], cwd=project, capture_output=True)
    report = json.loads(done.stdout)
    validator.validate(report)
    assert len(report["runs"][0]["results"]) == count


def test_the_schema_can_fail(validator):
    assert not validator.is_valid({"version": "2.1.0", "runs": [{"tool": {}}]})
