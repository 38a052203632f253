import subprocess
from pathlib import Path


def test_the_release_workflow_passes_actionlint():
    subprocess.run(["actionlint", ".github/workflows/release.yml"], cwd=Path(__file__).parents[2], check=True)
