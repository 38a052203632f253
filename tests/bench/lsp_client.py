"""As much of an editor as it takes to type into a language server and pull its diagnostics."""

import json
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Keystroke:
    """Replaces `deleted` characters, from a line and a column that count from 0."""

    line: int
    column: int
    deleted: int
    text: str


class Client:
    def __init__(self, command: list[str], folder: Path) -> None:
        self._server = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
        self._serial = 1
        capabilities: dict[str, Any] = {"textDocument": {"diagnostic": {}}}
        listed = [{"uri": folder.as_uri(), "name": folder.name}]
        self._request("initialize", {"processId": None, "capabilities": capabilities, "workspaceFolders": listed})
        self._send({"method": "initialized", "params": {}})

    def open(self, path: Path) -> None:
        language = "python" if path.suffix == ".py" else "fortran"
        text = path.read_text(errors="replace")
        document = {"uri": path.as_uri(), "languageId": language, "version": self._serial, "text": text}
        self._send({"method": "textDocument/didOpen", "params": {"textDocument": document}})

    def diagnostics(self, path: Path) -> tuple[list[Any], float]:
        """With the moment at which their last byte came, so that decoding them is charged to no server."""
        report, arrival = self._request("textDocument/diagnostic", {"textDocument": {"uri": path.as_uri()}})
        return report["items"], arrival

    def press(self, path: Path, key: Keystroke) -> tuple[list[Any], float]:
        """The diagnostics after a keystroke, and the seconds that they took."""
        start, end = ({"line": key.line, "character": column} for column in (key.column, key.column + key.deleted))
        self._serial += 1
        change = {
            "textDocument": {"uri": path.as_uri(), "version": self._serial},
            "contentChanges": [{"range": {"start": start, "end": end}, "text": key.text}],
        }
        started = time.perf_counter()
        self._send({"method": "textDocument/didChange", "params": change})
        found, arrival = self.diagnostics(path)
        return found, arrival - started

    def megabytes(self, field: str) -> float:
        """`VmRSS` is the resident memory, and `VmHWM` its peak. Only Linux tells."""
        lines = Path(f"/proc/{self._server.pid}/status").read_text().splitlines()
        return next(int(line.split()[1]) for line in lines if line.startswith(field)) * 1024 / 1e6

    def close(self) -> None:
        self._request("shutdown", None)
        self._send({"method": "exit"})
        self._server.communicate()

    def _send(self, message: dict[str, Any]) -> None:
        assert self._server.stdin
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self._server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self._server.stdin.flush()

    def _request(self, method: str, params: dict[str, Any] | None) -> tuple[Any, float]:
        self._serial += 1
        self._send({"id": self._serial, "method": method, **({} if params is None else {"params": params})})
        while True:
            body = self._receive()
            arrival = time.perf_counter()
            message = json.loads(body)
            if "method" not in message:
                if "error" in message:
                    raise RuntimeError(f"{method} failed: {message['error']}")
                return message["result"], arrival
            if "id" in message:
                self._send({"id": message["id"], "result": None})

    def _receive(self) -> bytes:
        assert self._server.stdout
        length = None
        while header := self._server.stdout.readline().strip():
            if header.lower().startswith(b"content-length:"):
                length = int(header.split(b":")[1])
        if length is None:
            raise RuntimeError("the server has ended")
        return self._server.stdout.read(length)
