"""Processes that search for a server, since one Python process uses one core. The server itself does the writing.

They share nothing but the index, in which each search pins the latest commit.
"""

import copy
import logging
import os
import pickle
import queue
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import wraps
from typing import Any

from .. import limits
from ..browse.personal import acting_for, person
from ..documents.converter import is_python, start_module
from ..errors import InputError, VikingError
from ..tree.presence import is_stopped
from ..verbs.internals import place_of
from ..verbs.table import VERBS
from ..workspace import Workspace

log = logging.getLogger("vikingfs")

_MOST_BY_DEFAULT = 8  # each holds the model and the vectors
_LOOK_SECONDS = 0.5
_LONGEST_PAUSE_SECONDS = 30
_LOST = (EOFError, OSError, pickle.UnpicklingError)


def worker_count(wanted: int | None) -> int:
    """One for each core, but two at least, so that a slow search does not hold up all others."""
    if wanted is None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        return min(max(cores, 2), _MOST_BY_DEFAULT) if is_python() else 0
    if not isinstance(wanted, int) or wanted < 0:
        raise InputError(f"workers must be a whole number, 0 or more, not {wanted!r}")
    return wanted


@dataclass
class _Search:
    call: bytes
    result: Future[Any] = field(default_factory=Future)
    has_killed: bool = False


class _Worker:
    """A thread that keeps one process running, and gives it searches."""

    def __init__(self, place: dict[str, Any], searches: "queue.SimpleQueue[_Search]", ended: threading.Event):
        self._place, self._searches, self._ended = pickle.dumps(place), searches, ended
        self._process = start_module(__name__)
        self._deadline = float("inf")
        self.is_broken = False
        """Its process cannot even start."""
        self.thread = threading.Thread(target=self._keep_running, name="vikingfs-searcher", daemon=True)
        self.thread.start()

    def _keep_running(self) -> None:
        pause = 0.0
        while True:
            with suppress(*_LOST), self._process:
                try:
                    self._work()
                finally:
                    self._process.kill()
            if self._ended.is_set():
                return
            log.warning("a search process ended with code %s, and is replaced", self._process.wait())
            pause = min(2 * pause + _LOOK_SECONDS, _LONGEST_PAUSE_SECONDS) if self.is_broken else 0
            if self._ended.wait(pause):
                return
            with suppress(OSError):  # then the old one fails again, after a longer pause
                self._process = start_module(__name__)

    def _work(self) -> None:
        try:
            self.is_broken = bool(problem := self._exchange(self._place))
        except (*_LOST, ValueError):
            self.is_broken = True
            return
        if problem:
            log.warning("a search process cannot start: %s", problem)
        while not problem and self._process.poll() is None and not self._ended.is_set():
            with suppress(queue.Empty):
                self._run(self._searches.get(timeout=_LOOK_SECONDS))

    def _run(self, search: _Search) -> None:
        was_alive = self._process.poll() is None
        try:
            result, error = self._exchange(search.call)
        except _LOST:
            if search.has_killed and was_alive:
                search.result.set_exception(RuntimeError("two search processes have ended while on this search"))
            else:
                search.has_killed |= was_alive
                self._searches.put(search)
            raise
        search.result.set_exception(error) if error else search.result.set_result(result)

    def _exchange(self, message: bytes) -> Any:
        assert self._process.stdin and self._process.stdout
        self._deadline = time.monotonic() + limits.LOCK_SECONDS + 10
        try:
            self._process.stdin.write(message)
            self._process.stdin.flush()
            return pickle.load(self._process.stdout)
        finally:
            self._deadline = float("inf")

    @property
    def is_stuck(self) -> bool:
        return self._deadline < float("inf") and (time.monotonic() > self._deadline or is_stopped(self._process.pid))

    def kill(self) -> None:
        self._process.kill()


@contextmanager
def searching_in_processes(workspace: Workspace, count: int) -> Iterator[Workspace]:
    """The same workspace, but that its searches go to the first of `count` processes that is free."""
    searches, ended = queue.SimpleQueue[_Search](), threading.Event()
    workers = [_Worker(place_of(workspace), searches, ended) for _ in range(count)]

    def can_search() -> bool:
        return not ended.is_set() and not all(worker.is_broken for worker in workers)

    def handed_off(method: Callable[..., Any], only_with: str) -> Callable[..., Any]:
        @wraps(method)
        def call(*arguments: Any, **options: Any) -> Any:
            if (only_with and not options.get(only_with)) or not can_search():
                return method(*arguments, **options)
            searches.put(search := _Search(pickle.dumps((method.__name__, arguments, options, person()))))
            while can_search():
                if wait([search.result], _LOOK_SECONDS).done:
                    return search.result.result()
                for worker in workers:
                    if worker.is_stuck:
                        worker.kill()
            return method(*arguments, **options)

        return call

    front = copy.copy(workspace)
    for verb in VERBS.values():
        if verb.handed_off:
            setattr(front, verb.name, handed_off(getattr(workspace, verb.name), verb.searches_with))
    try:
        yield front
    finally:
        ended.set()
        for worker in workers:
            worker.kill()
        for worker in workers:
            worker.thread.join()


def _serve() -> None:
    output, sys.stdout = sys.stdout.buffer, sys.stderr
    reply: object = None
    try:
        workspace = Workspace(**pickle.load(sys.stdin.buffer))
        with suppress(VikingError):
            workspace.recall("load the model")
    except VikingError as error:
        reply = str(error)
    while True:  # until the server is gone, which raises
        output.write(pickle.dumps(reply))
        output.flush()
        verb, arguments, options, peer = pickle.load(sys.stdin.buffer)
        try:
            with acting_for(peer):
                reply = getattr(workspace, verb)(*arguments, **options), None
        except VikingError as error:
            reply = None, error
        except Exception:  # noqa: BLE001 - the server logs it
            reply = None, RuntimeError(traceback.format_exc())


if __name__ == "__main__":
    _serve()
