"""One build of the index: keeps the catalog and the keyword tables at the same moment, for writers and for readers."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from ...errors import IndexDamagedError
from ...tree.files import UNTRUSTED, make_directories, trusted_stamp_at
from ...tree.locks import Lock
from ..backend import Index
from ..queries import Table
from ..records import VERSION
from ..sql.catalog import Catalog
from ..view import Rehearsal
from .changes import Changes
from .database import SqliteDatabase
from .folder import CATALOG, RESCUED, birth_of, drop_links, erase_copies, erase_index, mark_birth
from .rescue import take_back_vectors

if TYPE_CHECKING:
    from .keywords import KeywordIndex
    from .nearest import NearestIndex
    from .view import Generation, GenerationView

_COMMIT_SECONDS = 0.3


class Store(Index):
    def __init__(self, directory: str, lock: Lock, language: str):
        self.lock, self._language, self._directory = lock, language, directory
        self._location = os.path.join(directory, CATALOG)
        self._generation: Generation | None = None
        self._opening = threading.Lock()
        self._keywords: KeywordIndex | None = None
        self._nearest: dict[Table, NearestIndex] = {}
        drop_links(directory)
        if not os.path.exists(self._location):
            with lock.held():
                if not os.path.exists(self._location):
                    self._create()
        self._inode = os.stat(self._location).st_ino
        self.db = SqliteDatabase(self._location)
        self.reader = Catalog(self.db)

    @property
    def _signature(self) -> str:
        return f"{VERSION} {self._language} {birth_of(self._directory)}"

    def _create(self) -> None:
        from .keywords import KeywordIndex

        erase_index(self._directory)
        make_directories(self._directory, 0o700)
        mark_birth(self._directory)
        self._keywords = KeywordIndex(self._directory, self._language, create=True)
        SqliteDatabase.create(self._location, {"signature": self._signature, "generation": 0, "commits": 0})
        take_back_vectors(self._location, os.path.join(self._directory, RESCUED))

    def check_version(self) -> None:
        if self.db.meta("signature") != self._signature:
            raise IndexDamagedError("the index was made by another version, for another language or in another place")

    @property
    def is_replaced(self) -> bool:
        """Someone deleted or rebuilt the index since it was opened."""
        try:
            return os.stat(self._location).st_ino != self._inode
        except OSError:
            return True

    def stamp(self) -> int | None:
        stamp = trusted_stamp_at(self._location + "-wal")  # every commit touches it
        return None if stamp == UNTRUSTED else stamp

    @property
    def keywords(self) -> "KeywordIndex":
        from .keywords import KeywordIndex

        with self._opening:
            if self._keywords is None:
                self._keywords = KeywordIndex(self._directory, self._language)
            return self._keywords

    def _is_owed(self) -> bool:
        return bool(self.db.value("SELECT 1 FROM dirty LIMIT 1"))

    def _level_keywords(self) -> "KeywordIndex":
        expected, found = self.db.meta("commits"), self.keywords.commits
        if found < expected or (found > expected and not self._is_owed()):
            raise IndexDamagedError("the keyword index and the catalog disagree")
        return self.keywords

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        if self.is_replaced:
            raise IndexDamagedError("the index was replaced")
        with self.db.transaction():
            yield

    @contextmanager
    def write(self) -> Iterator[Changes]:
        """The catalog commits first and lists what tantivy owes it, so a crash between the two loses nothing."""
        with self.lock.held():
            changes = Changes(self.db, self._level_keywords)
            try:
                with self._transaction():
                    changes.repeat_owed()
                    yield changes
                    if changes.changed_keywords:
                        changes.carry_recent()
                        changes.limit_dropped()
                        self.db.count_up("generation")
                if keywords := changes.changed_keywords:
                    keywords.commit()
                    with self._transaction():
                        self.db.run("DELETE FROM dirty")
                        self.db.set_meta("commits", keywords.commits)
                    keywords.finish_merges()
            finally:
                if self._keywords:
                    self._keywords.abandon()

    @contextmanager
    def read(self, rehearsal: Rehearsal | None = None) -> Iterator["GenerationView"]:
        from .view import GenerationView

        try:
            self.db.run("BEGIN")
            generation = self._generation
            if generation is None or generation.number != self.db.meta("generation"):
                self.db.rollback()
                generation = self._generation = self._pin()
            yield GenerationView(self.db, generation, self._nearest)
        finally:
            self.db.rollback()

    def _pin(self) -> "Generation":
        """A writer is soon through a commit, but may hold the lock much longer, to merge segments."""
        from .view import Generation

        deadline = time.monotonic() + _COMMIT_SECONDS
        while time.monotonic() < deadline:
            self.db.run("BEGIN")
            if not self._is_owed():
                with suppress(IndexDamagedError):  # only under the lock is that a verdict
                    generation = Generation(self.db.meta("generation"), self.keywords.tables())
                    if self.keywords.commits == self.db.meta("commits"):
                        return generation
            self.db.rollback()
            time.sleep(0.004)
        with self.lock.held():
            with self.write():
                self._level_keywords()
            self.db.run("BEGIN")
            return Generation(self.db.meta("generation"), self.keywords.tables())

    def scrub(self) -> list[str]:
        with self.lock.held():
            with self.write() as changes:
                changes.trim_vectors(spare=0)
                changes.rewrite_keywords()
            self._generation = None
            erase_copies(self._directory)
            self.db.run("VACUUM")
            self.db.rows("PRAGMA wal_checkpoint(TRUNCATE)")
        return []

    def close(self) -> None:
        self.db.close()
        self._generation = self._keywords = None
