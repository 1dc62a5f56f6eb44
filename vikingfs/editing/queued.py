"""Hook events that were acknowledged before their work was done. Every verb waits for them, so none sees a turn missing.

Whoever acknowledges one holds its lock until it is done. One that is found unlocked has lost its process.
"""

import json
import logging
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ..tree.files import file_lock, write_file
from ..tree.git import is_tracked
from ..tree.home import Home
from ..tree.locks import Lock, holds_a_lock
from ..tree.presence import suspension
from .journal import new_id

log = logging.getLogger("vikingfs")

_FOLDER = ".hooks"  # hidden from the other unfinished tasks
_WORKER = "vikingfs.agents.hook_queue"
_PATIENCE_SECONDS = 30.0
_LOOK_UP_SECONDS = 0.25
_RETRY_SECONDS = 60


class Queued:
    def __init__(self, home: Home, name: str):
        self.name, self.location = name, home.own("unfinished", f"{_FOLDER}/{name}")
        self.lock = file_lock(home.own("unfinished", f"{_FOLDER}/.{name}"))

    @classmethod
    def add(cls, home: Home, job: object) -> "Queued":
        """It is on disk, and locked."""
        home.make("unfinished", _FOLDER)
        entry = cls(home, f"{new_id()}-{os.urandom(4).hex()}")
        entry.lock.acquire()
        try:
            write_file(entry.location, json.dumps(job).encode())
        except BaseException:
            entry.release()
            raise
        return entry

    def read(self) -> bytes:
        """Empty once it is done."""
        with suppress(FileNotFoundError), open(self.location, "rb") as file:
            return file.read()
        return b""

    def end(self) -> None:
        with suppress(FileNotFoundError):
            os.unlink(self.location)

    def release(self) -> None:
        self.lock.release()
        if not os.path.exists(self.location):
            with suppress(OSError):
                os.unlink(self.lock.lock_file)


class Queue:
    def __init__(self) -> None:
        self._thread = threading.local()
        self._retry_at: dict[str, float] = {}

    @contextmanager
    def working(self) -> Iterator[None]:
        """The verbs of the work itself wait for nothing."""
        self._thread.is_working = True
        try:
            yield
        finally:
            self._thread.is_working = False

    def finish(self, home: Home, before: str = "~") -> None:
        try:
            names = sorted(name for name in os.listdir(home.own("unfinished", _FOLDER)) if name[0] != ".")
        except FileNotFoundError:
            return
        if not names or holds_a_lock() or getattr(self._thread, "is_working", False):
            return
        failed: set[bytes] = set()
        for name in names:
            if name < before and time.monotonic() >= self._retry_at.get(name, 0):
                entry = Queued(home, name)
                try:
                    _wait_for(home, entry)
                    self._take_over(home, entry, failed)
                finally:
                    entry.release()

    def _take_over(self, home: Home, entry: Queued, failed: set[bytes]) -> None:
        if not (job := entry.read()) or time.monotonic() < self._retry_at.get(entry.name, 0):
            return
        if job in failed:  # the earlier one will bring all that this one would
            entry.end()
        elif problem := _obstacle(home, entry) or _run(home, entry):
            failed.add(job)
            self._retry_at[entry.name] = time.monotonic() + _RETRY_SECONDS
            fate = "cannot be stored yet" if entry.read() else "were not stored"
            log.warning("the last turns of a conversation %s: %s", fate, problem)


def _wait_for(home: Home, entry: Queued) -> None:
    """Not for ever: doing the work twice does no harm."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline and not suspension(home):
        with suppress(TimeoutError):
            entry.lock.acquire(_LOOK_UP_SECONDS)
            return


def _obstacle(home: Home, entry: Queued) -> str:
    if is_tracked(entry.location):
        return f"{entry.location} came through git; delete it"
    return "" if Lock(home, "files").is_free else suspension(home)


def _run(home: Home, entry: Queued) -> str:
    """What went wrong, if anything. A process of its own can take the hook's time zone."""
    from ..documents.converter import start_module

    worker = start_module(_WORKER)
    reply = worker.communicate(json.dumps([home.root, home.directory, entry.name]).encode())[0]
    return reply.decode(errors="replace") or (
        f"code {worker.returncode}; see {entry.location}" * bool(worker.returncode)
    )
