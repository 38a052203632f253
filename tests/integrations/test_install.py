"""The manual's commands of installation, each typed into a shell."""

import os
import shutil
import subprocess

import pytest
from manual import blocks

IN_A_CHECKOUT = blocks("README.md", "sh")[0].splitlines()[0]
FROM_GIT = [block.strip() for block in blocks("docs/install.md", "sh")]


@pytest.mark.parametrize("command", [IN_A_CHECKOUT, *FROM_GIT])
def test_the_command_installs_a_program_that_works(command, builder, repository, project, tmp_path, monkeypatch):
    subprocess.run(["virtualenv", "--quiet", tmp_path / "environment"], check=True)
    monkeypatch.setenv("PATH", str(tmp_path / "environment/bin"), prepend=os.pathsep)
    folder = repository if command == IN_A_CHECKOUT else tmp_path
    subprocess.run(["bash", "-ec", command.replace("URL", repository.as_uri())], cwd=folder, check=True)

    assert shutil.which("haloscope").startswith(str(tmp_path))
    done = subprocess.run(["haloscope", "check"], cwd=project, capture_output=True, text=True)
    assert "1 error, 2 warnings in 2 files" in done.stdout
