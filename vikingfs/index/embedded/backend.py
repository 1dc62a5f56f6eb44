"""Opens the index in its folder, and opens it anew when it is replaced, damaged, or locked by a suspended watcher."""

import logging
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING

from ...errors import IndexDamagedError, SuspendedError, VikingError
from ...tree.home import Home
from ...tree.locks import Lock, holds_a_lock
from ...tree.presence import suspension
from ..backend import Backend
from .audit import AUDITS
from .folder import CATALOG, RESCUED, erase_index, private_copy
from .rescue import set_vectors_aside
from .store import Store

if TYPE_CHECKING:
    from tempfile import TemporaryDirectory

log = logging.getLogger("vikingfs")

_PATIENCE_SECONDS = 0.2


class EmbeddedBackend(Backend):
    def __init__(self, home: Home):
        self._home = home
        self._store: Store | None = None
        self._copy: TemporaryDirectory[str] | None = None
        """The index in use while a suspended watcher holds the lock of the shared one."""
        self._copying = threading.Lock()

    @property
    def location(self) -> str:
        return self._home.own("index")

    def _place(self) -> tuple[str, Lock]:
        if copy := self._copy:
            return copy.name, Lock(self._home, "copy")
        return self.location, Lock(self._home, "index", _PATIENCE_SECONDS)

    def open(self) -> Store:
        store = self._store
        if store is None or store.is_replaced:
            self._home.create()
            store = self._store = Store(*self._place(), self._home.config.language)
            store.check_version()
        return store

    def locked(self) -> AbstractContextManager[None]:
        return self._place()[1].held()

    @contextmanager
    def attempt(self) -> Iterator[None]:
        if self._copy and not holds_a_lock() and not suspension(self._home):
            self._use_copy(False)
        before = self._store
        try:
            try:
                yield
            except SuspendedError:
                raise
            except (VikingError, OSError) as error:
                if not any(store and store.is_replaced for store in (before, self._store)):
                    if not isinstance(error, IndexDamagedError):
                        raise
                    # A record that kept the error would keep the files open, which Windows then cannot delete.
                    log.warning("rebuilding the index: %s", str(error))
                    self._discard(self._store, keep_vectors=True)
        except SuspendedError:
            if self._copy or self._place()[1].is_free:
                raise
            self._use_copy(True)

    def _use_copy(self, wanted: bool) -> None:
        with self._copying:
            if self._copy and not wanted:
                self._copy.cleanup()
                self._copy = self._store = None
            elif wanted and not self._copy:
                self._copy, self._store = private_copy(self._home.make("index")), None

    def require_shared(self) -> None:
        if self._copy:
            raise SuspendedError(suspension(self._home) or "a watcher was suspended just now; try again")

    def audits(self) -> dict[str, Callable[[], str]]:
        def run(audit: Callable[[Store], str]) -> Callable[[], str]:
            return lambda: audit(self.open())

        return {name: run(audit) for name, audit in AUDITS.items()}

    def discard(self, *, keep_vectors: bool = True) -> None:
        self._discard(None, keep_vectors)

    def _discard(self, damaged: Store | None, keep_vectors: bool) -> None:
        folder, lock = self._place()
        with lock.held():
            if damaged is None or not damaged.is_replaced:  # another process may have been quicker
                if os.name == "nt" and self._store:
                    self._store.close()  # an open file cannot be deleted there
                if keep_vectors:  # they can take hours to make again, and are seldom what is damaged
                    set_vectors_aside(os.path.join(folder, CATALOG), os.path.join(folder, RESCUED))
                erase_index(folder)
            self._store = None

    def close(self) -> None:
        store, self._store = self._store, None
        if store:
            store.close()
        self._use_copy(False)
