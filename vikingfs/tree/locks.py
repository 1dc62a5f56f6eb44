"""Locks across threads and processes. The system releases them when their holder dies."""

import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING

from .. import limits
from ..errors import SuspendedError, TooSlowError
from .files import file_lock
from .home import SHARED, Home
from .presence import suspension

if TYPE_CHECKING:
    from filelock import BaseFileLock

_LOOK_UP_SECONDS = 0.25
_ON_THE_TREE = ("generated", "files")


class _Held(threading.local):
    def __init__(self) -> None:
        self.names: set[tuple[str, str]] = set()


_held = _Held()


def holds_a_lock() -> bool:
    return bool(_held.names)


class Lock:
    """Re-entrant, and fair enough that a long job which works in batches lets others in between them.

    While a watcher is suspended, and so may hold it for hours, nobody waits longer than `patience`.
    """

    def __init__(self, home: Home, name: str, patience: float = 5.0):
        self._home, self._name, self._patience = home, name, patience

    def _file(self, folder: str, suffix: str) -> "BaseFileLock":
        self._home.make(folder)
        return file_lock(self._home.own(folder, self._name + suffix))

    @property
    def _folders(self) -> list[str]:
        """Machines that share an index also share the files, though each may have a state folder of its own."""
        is_shared = self._name in _ON_THE_TREE and (self._home.index_address or self._home.has_unused_shared_index)
        return ["locks", SHARED] if is_shared else ["locks"]

    @property
    def is_free(self) -> bool:
        with suppress(TimeoutError), self._file("locks", ".lock").acquire(blocking=False):
            return True
        return False

    @contextmanager
    def held(self) -> Iterator[None]:
        if (key := (self._home.directory, self._name)) in _held.names:
            yield
            return
        with ExitStack() as stack:
            for folder in self._folders:
                self._wait_for(lock := self._file(folder, ".lock"), self._file(folder, ".gate"))
                stack.callback(lock.release)
            _held.names.add(key)
            stack.callback(_held.names.discard, key)
            yield

    def _wait_for(self, lock: "BaseFileLock", gate: "BaseFileLock") -> None:
        """The next in line waits inside the gate, so the last holder cannot overtake it."""
        began = time.monotonic()
        try:
            while True:
                with suppress(TimeoutError):
                    if not gate.is_locked:
                        gate.acquire(_LOOK_UP_SECONDS)
                suspended = "" if gate.is_locked else suspension(self._home)  # it may be standing in the gate
                with suppress(TimeoutError):
                    if gate.is_locked or suspended:
                        lock.acquire(_LOOK_UP_SECONDS)
                        return
                waited = time.monotonic() - began
                if waited > self._patience and (suspended := suspension(self._home)):
                    raise SuspendedError(suspended)
                if waited > limits.LOCK_SECONDS:
                    raise TooSlowError(
                        f"another process has held {lock.lock_file} for {limits.LOCK_SECONDS:.0f} s; let it end or stop it"
                    )
        finally:
            gate.release()
