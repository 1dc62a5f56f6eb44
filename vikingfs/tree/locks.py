"""Locks across threads and processes. The system releases them when their holder dies."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from .. import limits
from ..errors import TooSlowError

if TYPE_CHECKING:
    from filelock import BaseFileLock


def file_lock(location: str) -> "BaseFileLock":
    from filelock import FileLock  # slow to import, and most commands only read

    os.makedirs(os.path.dirname(location), exist_ok=True)
    return FileLock(location, timeout=limits.LOCK_SECONDS, poll_interval=0.003, thread_local=False)


class Lock:
    """Re-entrant, and fair enough that a long job which works in batches lets others in between them."""

    def __init__(self, directory: str, name: str):
        self._location = os.path.join(directory, name)
        self._thread = threading.local()

    @contextmanager
    def held(self) -> Iterator[None]:
        from filelock import Timeout

        if getattr(self._thread, "holds", False):
            yield
            return
        lock = file_lock(self._location + ".lock")
        try:
            # The next in line waits inside the gate, so the last holder cannot overtake it.
            with file_lock(self._location + ".gate"):
                lock.acquire()
        except Timeout:
            raise TooSlowError(
                f"another process has held {self._location}.lock for {limits.LOCK_SECONDS:.0f} s; let it end or stop it"
            ) from None
        self._thread.holds = True
        try:
            yield
        finally:
            self._thread.holds = False
            lock.release()
