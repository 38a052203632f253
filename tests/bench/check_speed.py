"""Time `haloscope check` beside Ruff or Fortitude on one tree, in turns and on all cores."""

import argparse
import statistics
import subprocess
import sys
import time

# Each with the largest ratio that passes. Ruff is silent, so that it is not charged for printing thousands of findings.
PEERS = {
    "ruff": (["--select", "ALL", "--no-cache", "--silent"], 5.0),
    "fortitude": (["--output-format", "concise"], 1.0),
}


def seconds(command: list[str]) -> float:
    started = time.perf_counter()
    done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, check=False)
    elapsed = time.perf_counter() - started
    if done.returncode not in (0, 1):
        sys.exit(f"{command[0]} failed: {done.stderr}")
    return elapsed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree")
    parser.add_argument("-I", dest="roots", action="append", default=[], help="an import root for haloscope")
    parser.add_argument("--haloscope", default="target/release/haloscope")
    parser.add_argument("--peer", choices=PEERS, default="ruff")
    parser.add_argument("--tools", default=".venv/bin", help="the folder that holds the peer")
    parser.add_argument("--rounds", type=int, default=21)
    args = parser.parse_args()
    ours = [args.haloscope, "check", args.tree, "--format", "concise", *(f"-I{root}" for root in args.roots)]
    flags, limit = PEERS[args.peer]
    peer = [f"{args.tools}/{args.peer}", "check", args.tree, *flags]
    rounds = [(seconds(ours), seconds(peer)) for _ in range(args.rounds)]
    our_time, peer_time = (statistics.median(times) for times in zip(*rounds, strict=True))
    print(f"haloscope {our_time * 1e3:.0f} ms, {args.peer} {peer_time * 1e3:.0f} ms, ratio {our_time / peer_time:.2f}")
    return 0 if our_time <= limit * peer_time else 1


if __name__ == "__main__":
    sys.exit(main())
