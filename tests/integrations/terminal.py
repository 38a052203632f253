"""Runs a program on a terminal of its own."""

import os
import pty
import select
import subprocess
import termios
import time
from pathlib import Path

# Only a failing test waits this long.
PATIENCE_S = 60
# Helix waits two seconds for this answer.
ASK_TERMINAL, PLAIN_TERMINAL = b"\x1b[c", b"\x1b[?6c"


def drawn_until(word: bytes, command: list[Path | str], folder: Path) -> bytes:
    """What a program writes to its terminal, until it has written `word` or there is no hope that it will."""
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 160))
    program = subprocess.Popen(
        command, cwd=folder, stdin=terminal, stdout=terminal, stderr=terminal, start_new_session=True
    )
    drawn, deadline = b"", time.monotonic() + PATIENCE_S
    while word not in drawn and time.monotonic() < deadline and program.poll() is None:
        if select.select([screen], [], [], 0.1)[0]:
            drawn += (latest := os.read(screen, 65536))
            if ASK_TERMINAL in latest:
                os.write(screen, PLAIN_TERMINAL)
    program.kill()
    program.wait()
    os.close(screen)
    os.close(terminal)
    return drawn
