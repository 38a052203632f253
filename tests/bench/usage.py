"""The CPU time and the peak memory of a command, with those of its children."""

import os
import resource
import subprocess
import sys
from typing import NamedTuple

# A command that hangs is killed after so much CPU time.
MAX_SECONDS = 60


class Usage(NamedTuple):
    seconds: float
    megabytes: float
    status: int
    output: str
    errors: str

    @property
    def is_stopped(self) -> bool:
        """By the limit on one file's analysis, or by the one above."""
        return "for one file" in self.output + self.errors or self.seconds >= MAX_SECONDS - 1

    def __str__(self) -> str:
        return f"{self.seconds * 1e3:,.0f} ms, {self.megabytes:.0f} MB"


def measured(command: list[str]) -> Usage:
    # A child starts with its parent's peak memory, so a small process in between takes the measure.
    done = subprocess.run([sys.executable, __file__, *command], capture_output=True, text=True, check=True)
    errors, _, figures = done.stderr.rpartition("\n")
    seconds, kibibytes, status = figures.split()
    return Usage(float(seconds), int(kibibytes) * 1024 / 1e6, int(status), done.stdout, errors)


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CPU, (MAX_SECONDS, MAX_SECONDS))
    _, ended, used = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
    sys.stderr.write(f"\n{used.ru_utime + used.ru_stime} {used.ru_maxrss} {os.waitstatus_to_exitcode(ended)}")
