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
from typing import Any, NamedTuple

from ..hashing import content_hash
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
_LONGEST_PAUSE_SECONDS = 300


class Queued:
    def __init__(self, home: Home, name: str):
        self.name, self.location = name, home.own("unfinished", f"{_FOLDER}/{name}")
        self.conversation = name.split("-")[-1]
        self.lock = file_lock(home.own("unfinished", f"{_FOLDER}/.{name}"))

    @classmethod
    def add(cls, home: Home, session: str, job: object) -> "Queued":
        """It is on disk, and locked."""
        home.make("unfinished", _FOLDER)
        entry = cls(home, f"{new_id()}-{os.urandom(4).hex()}-{content_hash(ascii(session).encode())[:16]}")
        entry.lock.acquire()
        try:
            write_file(entry.location, json.dumps(job).encode())
        except BaseException:
            entry.release()
            raise
        return entry

    def read(self) -> dict[str, Any]:
        """Empty once it is done."""
        with suppress(FileNotFoundError), open(self.location, "rb") as file:
            return dict(json.load(file))
        return {}

    def end(self) -> None:
        with suppress(FileNotFoundError):
            os.unlink(self.location)

    def release(self) -> None:
        self.lock.release()
        if not os.path.exists(self.location):
            with suppress(OSError):
                os.unlink(self.lock.lock_file)


class _Failure(NamedTuple):
    warning: str
    first: float
    retry_at: float


class Queue:
    def __init__(self) -> None:
        self._thread = threading.local()
        self._failures: dict[str, _Failure] = {}

    @contextmanager
    def working(self) -> Iterator[None]:
        """The verbs of the work itself wait for nothing."""
        self._thread.is_working = True
        try:
            yield
        finally:
            self._thread.is_working = False

    def finish(self, home: Home, before: Queued | None = None) -> list[str]:
        """All events, or the earlier ones of one conversation. Returns a warning for each conversation that is left."""
        try:
            names = sorted(name for name in os.listdir(home.own("unfinished", _FOLDER)) if name[0] != ".")
        except FileNotFoundError:
            return []
        if not names or holds_a_lock() or getattr(self._thread, "is_working", False):
            return []
        left: dict[str, str] = {}
        for entry in (Queued(home, name) for name in names):
            is_wanted = not before or (entry.name < before.name and entry.conversation == before.conversation)
            if is_wanted and entry.conversation not in left:
                try:
                    if warning := self._see_done(home, entry):
                        left[entry.conversation] = warning
                finally:
                    entry.release()
        return list(left.values())

    def _see_done(self, home: Home, entry: Queued) -> str:
        _wait_for(home, entry)
        last = self._failures.get(entry.name)
        if not os.path.exists(entry.location):
            return ""
        if last and time.monotonic() < last.retry_at:
            return last.warning
        obstacle = _obstacle(home, entry)
        if not (problem := obstacle or _run(home, entry)):
            return ""
        is_kept = os.path.exists(entry.location)
        warning = f"the last turns of a conversation {'cannot be stored yet' if is_kept else 'were lost'}: {problem}"
        if not last or warning != last.warning:
            log.warning("%s", warning)
        now = time.monotonic()
        first = last.first if last else now
        pause = 0 if obstacle else min(1 + now - first, _LONGEST_PAUSE_SECONDS)
        self._failures[entry.name] = _Failure(warning, first, now + pause)
        return warning if is_kept else ""


def _wait_for(home: Home, entry: Queued) -> None:
    """Not for ever: doing the work twice does no harm."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        with suppress(TimeoutError):
            entry.lock.acquire(_LOOK_UP_SECONDS)
            return
        if time.monotonic() > deadline or suspension(home):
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
