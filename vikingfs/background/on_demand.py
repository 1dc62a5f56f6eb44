"""Keeps an open workspace as fresh as one that was just opened, without a walk each time, and without being a watcher."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress

from ..sync.engine import Engine
from ..sync.touches import RESCAN_SECONDS, Touches, settings_of
from ..tree.presence import is_watched

_QUICK_SECONDS = 0.1


def _attempt(step: Callable[[], None]) -> bool:
    with suppress(Exception):  # then everything is looked at
        step()
        return True
    return False


class OnDemand:
    def __init__(self, engine: Engine):
        self._engine = engine
        self._lock = threading.Lock()
        self._touches: Touches | None = None
        self._level_with: object = None
        self._rescan_at, self._scan_cost = 0.0, float("inf")

    def catch_up(self) -> None:
        """Every save that was made before this call is in the index after it."""
        self._engine.run(lambda: None)  # it may wait for queued turns, and so must not hold the lock
        with self._lock:
            if self._touches is None:
                self._touches = Touches(self._engine.home, _attempt)
                if self._touches.can_flush:
                    with suppress(OSError):  # as when the system's limit is reached
                        self._touches.listen()
            was_level_with, self._level_with = self._level_with, None  # an error loses the paths that were taken
            settings, has_heard_all = settings_of(self._engine.home), self._touches.flush()
            touched = self._touches.take()
            if touched:
                self._engine.run(lambda: self._engine.reconcile(touched, distrust=all(touched.values())))
            is_due = time.monotonic() > self._rescan_at and self._scan_cost < _QUICK_SECONDS
            if is_due or not has_heard_all or settings != was_level_with:
                self._scan()
            self._level_with = settings

    def rescan_if_due(self) -> None:
        """For a tree too large to walk while someone waits."""
        if time.monotonic() > self._rescan_at and not is_watched(self._engine.home):
            self._scan()

    def _scan(self) -> None:
        started = time.monotonic()
        self._engine.run(self._engine.reconcile)
        self._scan_cost = min(self._scan_cost, time.monotonic() - started)  # a slow one had files to read
        self._rescan_at = time.monotonic() + RESCAN_SECONDS
