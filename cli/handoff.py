"""Lets `vikingfs find` ask a running `vikingfs watch`, which has the model loaded, over a socket only its owner can use."""

import dataclasses
import json
import os
import socket
import stat
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, get_args, get_origin

from vikingfs import VikingError, Workspace
from vikingfs.hashing import content_hash
from vikingfs.results import Ranked
from vikingfs.tree.home import Home
from vikingfs.tree.presence import suspension
from vikingfs.verbs.table import VERBS

_PROTOCOL = 5
_GREETING_SECONDS = 0.5
_PATIENCE_SECONDS = 20
_LARGEST_REQUEST = 1 << 20


def _address(home: Home, *, create: bool) -> str | None:
    """Outside the workspace, as a socket's path must be short. None unless its folder is ours alone."""
    if not hasattr(socket, "AF_UNIX") or not hasattr(os, "getuid"):
        return None
    base = os.environ.get("XDG_RUNTIME_DIR") or os.environ.get("TMPDIR") or "/tmp"
    folder = os.path.join(base, f"vikingfs-{os.getuid()}")
    try:
        if create:
            os.makedirs(folder, 0o700, exist_ok=True)
        info = os.lstat(folder)
    except OSError:
        return None
    if not stat.S_ISDIR(info.st_mode) or info.st_uid != os.getuid() or info.st_mode & 0o077:
        return None
    return os.path.join(folder, content_hash(os.fsencode(f"{_PROTOCOL}\0{home.root}\0{home.directory}"))[:16])


def ask_watcher(home: Home, verb: str, arguments: dict[str, Any]) -> Any:
    """The result's fields, or None if the caller should do the work itself. That also covers every error."""
    address = _address(home, create=False)
    if address is None or not os.path.exists(address) or suspension(home):
        return None
    with suppress(OSError, ValueError), socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(_GREETING_SECONDS)
        connection.connect(address)
        connection.recv(1)  # one that is stuck on another query is not waited for
        connection.sendall(json.dumps([verb, arguments]).encode() + b"\n")
        reply, deadline = b"", time.monotonic() + _PATIENCE_SECONDS
        while time.monotonic() < deadline:
            try:
                if not (more := connection.recv(1 << 20)):
                    return json.loads(reply)
                reply += more
            except TimeoutError:
                if suspension(home):
                    break
    return None


def result_from_watcher(home: Home, verb: str, arguments: dict[str, Any]) -> Any:
    """As the verb's method would return it, or None."""
    fields = ask_watcher(home, verb, arguments)
    kind = list[Ranked] if verb == "tree" else getattr(Workspace, verb).__annotations__["return"]
    return None if fields is None else _rebuilt(kind, fields)


def _rebuilt(kind: Any, value: Any) -> Any:
    """pydantic could do this, but importing it takes longer than the search."""
    if get_origin(kind) is list:
        return [_rebuilt(get_args(kind)[0], item) for item in value]
    if isinstance(value, dict):
        return kind(**{field.name: _rebuilt(field.type, value[field.name]) for field in dataclasses.fields(kind)})
    return value


def _on_hook(workspace: Workspace, event: dict[str, Any]) -> str:
    from vikingfs.agents.claude_code import on_hook

    return on_hook(workspace, event)


@contextmanager
def answering(home: Home, workspace: Workspace) -> Iterator[None]:
    address, server = _address(home, create=True), None
    if address is None:
        yield
        return
    from socketserver import StreamRequestHandler, UnixStreamServer  # the second does not exist on Windows

    class Handler(StreamRequestHandler):
        timeout = 2

        def handle(self) -> None:
            with suppress(VikingError, OSError, ValueError, TypeError):
                self.wfile.write(b"\n")
                verb, arguments = json.loads(self.rfile.readline(_LARGEST_REQUEST))
                if verb == "hook" or (verb in VERBS and VERBS[verb].handed_off):
                    result = (
                        _on_hook(workspace, **arguments) if verb == "hook" else getattr(workspace, verb)(**arguments)
                    )
                    self.wfile.write(json.dumps(result, default=dataclasses.asdict).encode())

    with suppress(OSError):
        if os.path.lexists(address):
            os.unlink(address)  # left by a watcher that was killed, or taken over from an older one
        server = UnixStreamServer(address, Handler)
        os.chmod(address, 0o600)
    if server is None:
        yield
        return
    inode = os.stat(address).st_ino
    threading.Thread(target=server.serve_forever, args=(0.2,), daemon=True).start()
    try:
        yield
    finally:
        server.shutdown()
        server.server_close()
        with suppress(OSError):
            if os.stat(address).st_ino == inode:
                os.unlink(address)
