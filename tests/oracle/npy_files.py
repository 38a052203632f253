"""Every .npy file that NumPy writes for a supported type loads, and any other is refused with its cause.

usage: npy_files.py BINARY
"""

import itertools
import pickle
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

TYPES = ["b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"]


def copy(binary: Path, folder: Path, names: list[str]) -> subprocess.CompletedProcess[str]:
    """Runs a stencil that copies each NAME.npy to out/NAME_copy.npy."""
    fields = ", ".join(f"{name}: Field[float], {name}_copy: Field[float]" for name in names)
    copies = "".join(f"        {name}_copy = {name}\n" for name in names)
    header = "from gt4py.cartesian.gtscript import *\n"
    (folder / "k.py").write_text(f"{header}def k({fields}):\n    with computation(PARALLEL), interval(...):\n{copies}")
    arguments = [f"--arg={name}={name}.npy" for name in names]
    command = [str(binary), "run", "k.py", "--executor=interp", "--out=out", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def check_supported(binary: Path, folder: Path) -> int:
    forms = list(itertools.product("<>", "CF", [1, 2, 3]))
    for endianness, order, version in forms:
        arrange = np.asfortranarray if order == "F" else np.ascontiguousarray
        values = np.arange(-5, 19).reshape(2, 3, 4) * 37
        arrays = {name: arrange(values.astype(endianness + name)) for name in TYPES}
        for name, array in arrays.items():
            with (folder / f"{name}.npy").open("wb") as file:
                np.lib.format.write_array(file, array, (version, 0))
        done = copy(binary, folder, TYPES)
        assert done.returncode == 0, done.stderr
        for name, array in arrays.items():
            form = f"{endianness}{name}, order {order}, version {version}"
            np.testing.assert_array_equal(np.load(folder / f"out/{name}_copy.npy"), array.astype(float), form)
    return len(forms) * len(TYPES)


def check_refused(binary: Path, folder: Path) -> int:
    def saved(array: np.ndarray, save=np.save) -> bytes:
        with tempfile.TemporaryFile() as file:
            save(file, array)
            file.seek(0)
            return file.read()

    array = np.zeros((2, 3, 4))
    cases = [
        (b"", "it is empty"),
        *((saved(array)[:length], "cut short") for length in [3, 9, 40, 128, -1]),
        (saved(array.astype(object)), "pickled"),
        (pickle.dumps(array), "pickled"),
        (saved(array, np.savez), ".npz archive"),
        (saved(array.astype([("x", float)])), "records"),
        (saved(array.astype(complex)), "<c16"),
    ]
    for content, cause in cases:
        (folder / "a.npy").write_bytes(content)
        done = copy(binary, folder, ["a"])
        assert done.returncode == 2 and "a.npy" in done.stderr and cause in done.stderr, (cause, done.stderr)
    return len(cases)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        counts = [check(Path(sys.argv[1]).resolve(), Path(scratch)) for check in (check_supported, check_refused)]
    print(f"npy: {sum(counts)} passed, 0 failed")
