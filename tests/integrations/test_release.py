import subprocess

from manual import ROOT


def test_the_release_workflow_passes_actionlint():
    subprocess.run(["actionlint", ".github/workflows/release.yml"], cwd=ROOT, check=True)
