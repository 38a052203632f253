"""Show that each hostile source gets an answer or a message within 5 s of CPU time and 1 GB."""

import argparse
import re
import sys
import tempfile
from pathlib import Path

from hostile_sources import LANGUAGES, filled
from usage import measured

MAX_SECONDS, MAX_MEGABYTES = 5.0, 1000.0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--haloscope", default="target/release/haloscope")
    parser.add_argument("--bytes", type=int, default=1_000_000, help="the size of each source")
    parser.add_argument("--only", default="", help="a pattern for `language: shape`")
    parser.add_argument("command", nargs="*", default=["check"], help="after `--`, such as `run --emit`")
    args = parser.parse_args()
    failures = 0
    for language, (shapes, file_name) in LANGUAGES.items():
        for name in [name for name in shapes if re.search(args.only, f"{language}: {name}")]:
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, file_name)
                path.write_text(filled(shapes[name], args.bytes))
                used = measured([args.haloscope, *args.command, str(path)])
            has_crashed = used.status not in (0, 1, 2) or "panicked" in used.errors or "run crashed" in used.output
            has_failed = has_crashed or used.seconds > MAX_SECONDS or used.megabytes > MAX_MEGABYTES
            failures += has_failed
            print(f"{language}: {name}: {used}{', stopped' * used.is_stopped}{', FAILED' * has_failed}", flush=True)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
