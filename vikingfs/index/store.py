"""The index as the rest of the package sees it: one way to change it, and one way to read it consistently."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ..errors import IndexDamagedError
from ..tree.files import make_directories
from ..tree.locks import Lock
from .catalog import Catalog
from .database import Database
from .folder import CATALOG, RESCUED, birth_of, drop_links, erase_copies, erase_index, mark_birth
from .records import Node, Record
from .rescue import set_vectors_aside, take_back_vectors
from .vectors import VectorStore

if TYPE_CHECKING:
    from .keywords import KeywordIndex, Table
    from .nearest import NearestIndex

VERSION = 3
"""Raise it with any change to the schemas, the passages, the analysis or the extractive layers."""

_COMMIT_SECONDS = 0.3


@dataclass
class View:
    """The keyword tables of one generation of the catalog."""

    generation: int
    passages: "Table"
    nodes: "Table"
    memo: dict[Any, Any] = field(default_factory=dict)


class Index:
    def __init__(self, directory: str, language: str, lock: Lock):
        self.lock, self.language, self._directory = lock, language, directory
        self._location = os.path.join(directory, CATALOG)
        self._view: View | None = None
        self._opening = threading.Lock()
        self._keywords: KeywordIndex | None = None
        drop_links(directory)
        if not os.path.exists(self._location):
            with lock.held():
                if not os.path.exists(self._location):
                    self._create()
        self._inode = os.stat(self._location).st_ino
        self.db = Database(self._location)
        self.catalog = Catalog(self.db)
        self.vectors = VectorStore(self.db)

    @property
    def _signature(self) -> str:
        return f"{VERSION} {self.language} {birth_of(self._directory)}"

    def _create(self) -> None:
        from .keywords import KeywordIndex

        erase_index(self._directory)
        make_directories(self._directory, 0o700)
        mark_birth(self._directory)
        self._keywords = KeywordIndex(self._directory, self.language, create=True)
        Database.create(self._location, {"signature": self._signature, "generation": 0, "commits": 0})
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

    @property
    def is_complete(self) -> bool:
        """The whole tree has been read at least once."""
        return bool(self.db.meta("complete"))

    @property
    def log_location(self) -> str:
        """A file that every commit touches."""
        return self._location + "-wal"

    @property
    def keywords(self) -> "KeywordIndex":
        from .keywords import KeywordIndex

        with self._opening:
            if self._keywords is None:
                self._keywords = KeywordIndex(self._directory, self.language)
            return self._keywords

    @cached_property
    def nearest(self) -> tuple["NearestIndex", "NearestIndex"]:
        """For passages, and for abstracts."""
        from .nearest import NearestIndex

        return NearestIndex(layers=False), NearestIndex(layers=True)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """A transaction on the catalog alone."""
        with self.lock.held():
            if self.is_replaced:
                raise IndexDamagedError("the index was replaced")
            with self.db.transaction():
                yield

    @contextmanager
    def changing(self) -> Iterator["Changes"]:
        """The catalog commits first and lists what tantivy owes it, so a crash between the two loses nothing."""
        with self.lock.held():
            changes = Changes(self)
            try:
                with self.writing():
                    if self.db.value("SELECT 1 FROM dirty LIMIT 1"):
                        changes.repeat_owed()
                    yield changes
                    if changes.searchable:
                        self.db.count_up("generation")
                if changes.searchable:
                    self.keywords.commit()
                    with self.writing():
                        self.db.run("DELETE FROM dirty")
                        self.db.set_meta("commits", self.keywords.commits)
                    self.keywords.finish_merges()
            finally:
                if self._keywords:
                    self._keywords.abandon()

    @contextmanager
    def reading(self) -> Iterator[View]:
        """Within this, the catalog and the keyword tables show the same moment. Nothing may be changed in it."""
        connection = self.db.connection
        try:
            connection.execute("BEGIN")
            view = self._view
            if view is None or view.generation != self.db.meta("generation"):
                connection.rollback()
                view = self._pin()
            yield view
        finally:
            connection.rollback()

    def _pin(self) -> View:
        """A writer is soon through a commit, but may hold the lock much longer, to merge segments."""
        deadline = time.monotonic() + _COMMIT_SECONDS
        while time.monotonic() < deadline:
            self.db.connection.execute("BEGIN")
            if not self.db.value("SELECT 1 FROM dirty LIMIT 1"):
                with suppress(IndexDamagedError):  # only under the lock is that a verdict
                    view = View(self.db.meta("generation"), *self.keywords.tables())
                    if self.keywords.commits == self.db.meta("commits"):
                        self._view = view
                        return view
            self.db.connection.rollback()
            time.sleep(0.004)
        with self.lock.held():
            with self.changing():
                self.check_level()
            self.db.connection.execute("BEGIN")
            view = self._view = View(self.db.meta("generation"), *self.keywords.tables())
            return view

    def scrub(self) -> None:
        """Leave no trace of removed text in any file of the index."""
        with self.lock.held():
            with self.changing() as changes:
                self.vectors.drop_unused(spare=0)
                changes.rewrite_keywords()
            self._view = None
            erase_copies(self._directory)
            self.db.run("VACUUM")
            self.db.rows("PRAGMA wal_checkpoint(TRUNCATE)")

    def check_level(self) -> None:
        expected, found = self.db.meta("commits"), self.keywords.commits
        if found < expected or (found > expected and not self.db.value("SELECT 1 FROM dirty LIMIT 1")):
            raise IndexDamagedError("the keyword index and the catalog disagree")

    def close(self) -> None:
        self.db.close()
        self._view = self._keywords = None


class Changes:
    def __init__(self, index: Index):
        self._index = index
        self.catalog = index.catalog
        self.searchable = False

    @property
    def _keywords(self) -> "KeywordIndex":
        if not self.searchable:
            self._index.check_level()
            self.searchable = True
        return self._index.keywords

    def repeat_owed(self) -> None:
        ids = self._index.db.column("SELECT node FROM dirty")
        for node_id in ids:
            self._keywords.remove(node_id)
        for node in self.catalog.nodes(ids):
            self._keywords.add(node, list(self.catalog.passages_of(node.id).values()))

    def rewrite_keywords(self) -> None:
        """tantivy keeps a deleted document's words in its files until they happen to be merged."""
        self._keywords.clear()
        self._index.db.run("INSERT OR IGNORE INTO dirty SELECT id FROM nodes")
        for node_id in self.catalog.ids_within(""):
            [node] = self.catalog.nodes([node_id])
            self._keywords.add(node, list(self.catalog.passages_of(node_id).values()))

    def put(self, record: Record, old: Node | None) -> Node:
        keywords = self._keywords
        if old:
            keywords.remove(old.id, old.is_dir)
            self.catalog.delete(old.id)
        node = self.catalog.insert(record)
        keywords.add(node, record.passages)
        return node

    def remove(self, path: str) -> int:
        """A node and all below it. Returns the number of files."""
        nodes = self.catalog.places("id", self.catalog.ids_within(path))
        for node in nodes:
            self._keywords.remove(node.id, node.is_dir)
            self.catalog.delete(node.id)
        self.catalog.forget_marks(path)
        return sum(not node.is_dir for node in nodes)


def rescue_vectors(directory: str) -> None:
    """Before a rebuild: vectors can take hours to make again, and are seldom what is damaged."""
    set_vectors_aside(os.path.join(directory, CATALOG), os.path.join(directory, RESCUED))


def is_damage(error: Exception) -> bool:
    """A lock, a full disk or a missing permission is not damage, and a rebuild would not help."""
    if isinstance(error, sqlite3.OperationalError):
        return (
            error.sqlite_errorname in ("SQLITE_ERROR", "SQLITE_IOERR_SHORT_READ")
            if hasattr(error, "sqlite_errorname")
            else True
        )
    return isinstance(error, IndexDamagedError | sqlite3.IntegrityError) or type(error) is sqlite3.DatabaseError
