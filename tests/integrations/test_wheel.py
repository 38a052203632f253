import json
import os
import shutil
import subprocess
import sys
import zipfile

from manual import ROOT


def test_pip_builds_a_wheel_that_works_outside_the_checkout(binary, tmp_path):
    # With the profile of the binary under test, Cargo has nothing left to compile.
    profile = "dev" if binary.parent.name == "debug" else "release"
    build = ["--no-build-isolation", f"--config-settings=build-args=--profile={profile}", "--wheel-dir", tmp_path]
    subprocess.run([sys.executable, "-m", "pip", "wheel", *build, ROOT], check=True)
    (wheel,) = tmp_path.glob("haloscope-*.whl")
    with zipfile.ZipFile(wheel) as archive:
        (licence,) = (name for name in archive.namelist() if name.endswith("/LICENSE"))
        assert archive.read(licence) == (ROOT / "LICENSE").read_bytes()

    programs = tmp_path / "user é/bin"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", programs.parent], check=True)
    install = ["--python", programs / "python", "install", "--no-index", wheel]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)

    model = shutil.copytree(ROOT / "examples/diffusion", tmp_path / "model")
    environment = os.environ | {"HALOSCOPE_CACHE_DIR": str(tmp_path / "cache")}

    def answer(*arguments):
        command = [programs / "haloscope", *arguments, "stencils.py", "--kernel", "diffuse", "--format", "json"]
        return json.loads(subprocess.check_output(command, cwd=model, env=environment))

    assert answer("inspect")["kernels"][0]["fields"]["phi"]["boundary"] == [[2, 2], [2, 2], [0, 0]]
    assert [own["mismatches"] for own in answer("run", "--executor", "cpu", "--verify")["comparisons"]] == [0]
