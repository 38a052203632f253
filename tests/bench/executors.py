"""Time stencils on an executor from a cold cache: the run, its share of the bandwidth, the wait and the memory."""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

BYTES = {"float64": 8, "float32": 4}


def measured(command: list[str], cache: str) -> tuple[dict[str, Any], float, int]:
    """The command's JSON, its seconds, and the peak bytes of its largest process."""
    started = time.perf_counter()
    environment = {**os.environ, "HALOSCOPE_CACHE_DIR": cache}
    with subprocess.Popen([*command, "--format", "json"], stdout=subprocess.PIPE, env=environment) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{' '.join(command)} failed: {output.decode()}")
    return json.loads(output), time.perf_counter() - started, usage.ru_maxrss * 1024


def argument_bytes(kernel: dict[str, Any], domain: list[int]) -> int:
    def size(field: dict[str, Any]) -> int:
        lengths = (length + sum(halo) for length, halo in zip(domain, field["boundary"], strict=True))
        return BYTES[field["dtype"]] * int(math.prod(lengths))

    return sum(map(size, kernel["fields"].values()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", default=[str(Path(__file__).with_name("stencils.py"))])
    parser.add_argument("--haloscope", default="target/release/haloscope")
    parser.add_argument("--executor", default="cpu")
    parser.add_argument("--domain", default="256,256,80")
    parser.add_argument("--verify", action="store_true", help="also hold each result against the interpreter's")
    args = parser.parse_args()
    print("| Kernel | ms | GB/s | Share of a copy | Cold start to result, s | Peak memory / arguments |")
    print("|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as cache:
        for file in args.files:
            for kernel in measured([args.haloscope, "inspect", file], cache)[0]["kernels"]:
                run = [args.haloscope, "run", file, "--kernel", kernel["name"], "--executor", args.executor]
                run += ["--domain", args.domain, *(f"--arg={name}=0.1" for name in kernel["parameters"])]
                _, wait, peak = measured(run, cache)
                report = measured([*run, "--repeat", "20", *["--verify"] * args.verify], cache)[0]
                memory = peak / argument_bytes(kernel, report["domain"])
                print(
                    f"| `{kernel['name']}` | {report['median_ms']:.2f} | {report['gb_per_s']:.0f} "
                    f"| {report['bandwidth_share']:.0%} | {wait:.2f} | {memory:.2f} |",
                    flush=True,
                )
    print(f"\n{report['device']}; a plain copy gives {report['peak_gb_per_s']:.0f} GB/s.")


if __name__ == "__main__":
    main()
