"""The SQLite file: its schema, one connection for each thread, and transactions."""

import json
import os
import sqlite3
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any, TypeVar

from ... import limits
from ...errors import IndexDamagedError, StorageError, VikingError
from ..sql.database import Database

T = TypeVar("T")

SCHEMA = """
CREATE TABLE meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID;
CREATE TABLE nodes (
    parent TEXT, path TEXT NOT NULL UNIQUE, is_dir, id INTEGER PRIMARY KEY, stamp, hash,
    size, tokens, notes, passages, date, title, abstract, details_json, warning, dormant, readers
);
CREATE INDEX nodes_by_parent ON nodes (parent, path, is_dir, stamp);
CREATE INDEX nodes_by_date ON nodes (date);
CREATE INDEX directories ON nodes (path, is_dir) WHERE is_dir;
CREATE TABLE overviews (node INTEGER PRIMARY KEY, text);
CREATE TABLE passages (item INTEGER PRIMARY KEY, key, start, end, speaker, role, headings, text);
CREATE TABLE findings (node, line, kind, digest, PRIMARY KEY (node, line, digest)) WITHOUT ROWID;
CREATE TABLE links (node, key, target, heading, line, is_wiki,
    PRIMARY KEY (node, line, target, heading, is_wiki)) WITHOUT ROWID;
CREATE INDEX links_by_key ON links (key);
CREATE TABLE fields (node, key, value, PRIMARY KEY (node, key, value)) WITHOUT ROWID;
CREATE INDEX fields_by_value ON fields (key, value);
CREATE TABLE skipped (path TEXT PRIMARY KEY, parent TEXT, stamp, reason) WITHOUT ROWID;
CREATE INDEX skipped_by_parent ON skipped (parent);
CREATE TABLE pins (path TEXT, layer, body_hash, stale, PRIMARY KEY (path, layer)) WITHOUT ROWID;

-- Work that is owed: directories to describe again, nodes that tantivy has yet to commit, and missing vectors.
CREATE TABLE stale (path TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE dirty (node INTEGER PRIMARY KEY);
CREATE TABLE backlog (node INTEGER PRIMARY KEY, layers, passages);
CREATE TABLE backlog_sums AS SELECT 0 AS layers, 0 AS passages;
CREATE TRIGGER backlog_grows AFTER INSERT ON backlog BEGIN
    UPDATE backlog_sums SET layers = layers + new.layers, passages = passages + new.passages; END;
CREATE TRIGGER backlog_changes AFTER UPDATE ON backlog BEGIN
    UPDATE backlog_sums SET layers = layers + new.layers - old.layers, passages = passages + new.passages - old.passages; END;
CREATE TRIGGER backlog_shrinks AFTER DELETE ON backlog BEGIN
    UPDATE backlog_sums SET layers = layers - old.layers, passages = passages - old.passages; END;

-- A vector belongs to a text, not to a place, so it survives moves and edits elsewhere in the file.
CREATE TABLE vectors (key INTEGER PRIMARY KEY, code BLOB);
CREATE TABLE word_vectors (key INTEGER PRIMARY KEY, signs BLOB);
CREATE TABLE embedded (sequence INTEGER PRIMARY KEY AUTOINCREMENT, item INTEGER UNIQUE, key);
-- With that, it lets a copy in memory follow at the cost of what has changed.
CREATE TABLE dropped (number INTEGER PRIMARY KEY, sequence);
CREATE TRIGGER embedded_shrinks AFTER DELETE ON embedded BEGIN INSERT INTO dropped VALUES (NULL, old.sequence); END;
"""


def _ours(error: sqlite3.Error) -> VikingError:
    """A lock, a full disk or a missing permission is not damage, and a rebuild would not help."""
    if isinstance(error, sqlite3.OperationalError):
        is_damage = getattr(error, "sqlite_errorname", "SQLITE_ERROR") in ("SQLITE_ERROR", "SQLITE_IOERR_SHORT_READ")
    else:
        is_damage = isinstance(error, sqlite3.IntegrityError) or type(error) is sqlite3.DatabaseError
    if is_damage:
        return IndexDamagedError(str(error))
    return StorageError(f"cannot use the index: {error}; check the free space and permissions of its folder")


class _Connection(sqlite3.Connection):
    """A subclass can be weakly referenced, so a thread's connection closes when the thread ends."""

    def __del__(self) -> None:
        self.close()


class SqliteDatabase(Database):
    def __init__(self, location: str):
        self._location = location
        self._thread = threading.local()
        self._connections: weakref.WeakSet[_Connection] = weakref.WeakSet()

    @staticmethod
    def create(location: str, meta: dict[str, Any]) -> None:
        """Built under another name, so that nobody opens half a schema."""
        try:
            with closing(sqlite3.connect(location + ".new", isolation_level=None)) as connection:
                connection.executescript(f"PRAGMA synchronous=OFF; BEGIN; {SCHEMA} COMMIT;")
                connection.executemany("INSERT INTO meta VALUES (?, ?)", meta.items())
                connection.execute("PRAGMA journal_mode=WAL")
        except sqlite3.Error as error:
            raise _ours(error) from None
        os.replace(location + ".new", location)

    @property
    def _connection(self) -> sqlite3.Connection:
        connection: _Connection | None = getattr(self._thread, "connection", None)
        if connection is None:
            if not os.path.exists(self._location):  # connecting would create an empty one
                raise sqlite3.DatabaseError("the catalog is missing")
            connection = sqlite3.connect(
                self._location,
                timeout=limits.LOCK_SECONDS,
                isolation_level=None,
                check_same_thread=False,
                factory=_Connection,
            )
            self._connections.add(connection)
            connection.execute("PRAGMA synchronous=NORMAL")
            connection.execute("PRAGMA secure_delete=FAST")
            connection.execute(f"PRAGMA journal_size_limit={16 << 20}")
            self._thread.connection = connection
        return connection

    def _call(self, call: Callable[[sqlite3.Connection], T]) -> T:
        try:
            return call(self._connection)
        except sqlite3.Error as error:
            raise _ours(error) from None

    def run(self, sql: str, *values: object) -> int:
        return self._call(lambda connection: connection.execute(sql, _bound(values)).rowcount)

    def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        self._call(lambda connection: connection.executemany(sql, rows))

    def insert(self, table: str, rows: Sequence[Sequence[object]]) -> None:
        if rows:
            self.run_many(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)

    def rows(self, sql: str, *values: object) -> list[Any]:
        return self._call(lambda connection: connection.execute(sql, _bound(values)).fetchall())

    def rollback(self) -> None:
        self._call(sqlite3.Connection.rollback)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.run("BEGIN IMMEDIATE")
        try:
            yield
            self._call(sqlite3.Connection.commit)
        finally:
            self.rollback()

    def close(self) -> None:
        for connection in list(self._connections):
            connection.close()


def _bound(values: Sequence[object]) -> list[object]:
    return [json.dumps(value) if isinstance(value, list) else value for value in values]
