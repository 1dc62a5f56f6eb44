"""Lets a command ask a watcher or the hooks' resident process, either of which has the model loaded."""

import json
import os
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import Any

from vikingfs import Workspace
from vikingfs.rebuilding import rebuilt
from vikingfs.tree.home import Home
from vikingfs.tree.presence import suspension
from vikingfs.verbs.internals import home_of, unstored_turns
from vikingfs.verbs.table import VERBS

from .calling import call, residents_address, watchers_address

_PATIENCE_SECONDS = 20
_REQUEST_SECONDS = 2
_LARGEST_REQUEST = 1 << 26
_THREADS = 16
_BEAT_SECONDS = 0.5

Answer = Callable[[str, dict[str, Any]], object]


def handed_off(home: Home, sidecars: bool, verb: str, arguments: dict[str, Any]) -> Any:
    """As the verb's method would return it, or None if the caller should do the work. That also covers every error."""
    addresses = residents_address(home.root, home.directory, sidecars), watchers_address(home.root, home.directory)
    for address in addresses:
        if address and os.path.exists(address) and not suspension(home):
            fields = call(address, [verb, arguments], _PATIENCE_SECONDS)
            if fields is not None:
                kind = getattr(Workspace, verb).__annotations__["return"]
                return rebuilt(kind, fields)
    return None


def answer_verb(workspace: Workspace, verb: str, arguments: dict[str, Any]) -> object:
    """Not while turns cannot be stored: the command should try that itself, and say why it fails."""
    if verb not in VERBS or not VERBS[verb].handed_off or unstored_turns(workspace):
        return None
    return getattr(workspace, verb)(**arguments)


def answering(workspace: Workspace) -> "closing[Listener]":
    """For a watcher."""
    home = home_of(workspace)
    return closing(Listener(watchers_address(home.root, home.directory), partial(answer_verb, workspace)))


class Listener:
    """Takes the address from whoever had it. Where there can be no socket, it does nothing."""

    def __init__(self, address: str | None, answer: Answer, on_unheard: Answer = lambda *_: None):
        from concurrent.futures import ThreadPoolExecutor

        self._address, self._answer, self._inode = address or "", answer, 0
        self._threads = ThreadPoolExecutor(_THREADS, "vikingfs-answer")  # kept, with their connections to the index
        self._on_unheard = on_unheard
        self._begun: dict[socket.socket, float] = {}
        if address:
            with suppress(OSError):
                self._listen(address)

    def _listen(self, address: str) -> None:
        if sys.platform == "win32":
            return
        server, own = socket.socket(socket.AF_UNIX), f"{address}-{os.getpid()}"
        with suppress(FileNotFoundError):
            os.unlink(own)
        server.bind(own)
        server.listen(socket.SOMAXCONN)
        os.chmod(own, 0o600)
        self._inode = os.stat(own).st_ino
        os.replace(own, address)
        threading.Thread(target=self._accept, args=[server], daemon=True).start()

    @property
    def has_address(self) -> bool:
        with suppress(OSError):
            return os.stat(self._address).st_ino == self._inode
        return False

    @property
    def longest_wait(self) -> float:
        """Among the requests that are being worked on."""
        now = time.monotonic()
        return now - min(self._begun.copy().values(), default=now)

    def _accept(self, server: socket.socket) -> None:
        with server, suppress(OSError, RuntimeError):
            while True:
                self._threads.submit(self._reply, server.accept()[0])

    def _reply(self, connection: socket.socket) -> None:
        """On any error, the caller gets no reply and does the work itself."""
        connection.settimeout(_REQUEST_SECONDS)
        with connection, connection.makefile("rb") as stream:
            connection.sendall(b"\n")
            request = json.loads(stream.readline(_LARGEST_REQUEST))
            with self._at_work(connection):
                result = self._answer(*request)
            try:
                connection.sendall(json.dumps(result, default=vars).encode())
            except OSError:
                self._on_unheard(*request)

    @contextmanager
    def _at_work(self, connection: socket.socket) -> Iterator[None]:
        def beat() -> None:
            with suppress(OSError):
                while not done.wait(_BEAT_SECONDS):
                    connection.sendall(b"\n")

        done, self._begun[connection] = threading.Event(), time.monotonic()
        (beating := threading.Thread(target=beat, daemon=True)).start()
        try:
            yield
        finally:
            done.set()
            beating.join()
            del self._begun[connection]

    def close(self) -> None:
        if self.has_address:
            with suppress(OSError):
                os.unlink(self._address)
        self._threads.shutdown()
