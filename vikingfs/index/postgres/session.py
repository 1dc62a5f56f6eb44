"""Runs the catalog's statements on PostgreSQL, several in one round trip where they allow it."""

import re
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, TypeVar

from psycopg import ClientCursor

from ...errors import VikingError
from ..sql.database import ANY_OF, Database, Queries
from .connections import Connection, Pool

T = TypeVar("T")
Statement = tuple[str, Sequence[object]]
_HINT = re.compile(r"CROSS (?=JOIN)|\+(?=[a-z(])")
_NUL = "\0", "\ufffd"  # no text there may hold one


@lru_cache(maxsize=256)
def _reworded(sql: str) -> str:
    return _HINT.sub("", sql.replace(ANY_OF, "= ANY(?)")).replace("?", "%s")


def _storable(value: object) -> object:
    if isinstance(value, str):
        return (value if value.isascii() else value.encode(errors="replace").decode()).replace(*_NUL)
    return [*map(_storable, value)] if isinstance(value, list) and value and isinstance(value[0], str) else value


class Session(Database):
    """One connection."""

    def __init__(self, pool: Pool, connection: Connection):
        self._pool, self._cursor = pool, ClientCursor(connection)

    def together(self, statements: Iterable[Statement]) -> list[list[Any]]:
        """The rows of each, in one round trip."""
        cursor = self._cursor
        with self._pool.translated():
            bound = [cursor.mogrify(_reworded(sql), [*map(_storable, values)]) for sql, values in statements]
            if not bound:
                return []
            cursor.execute(";".join(bound).encode())
            return [cursor.fetchall() if cursor.rownumber is not None else [] for _ in cursor.results()]

    def rows(self, sql: str, *values: object) -> list[Any]:
        return self.together([(sql, values)])[0]

    def run(self, sql: str, *values: object) -> int:
        self.together([(sql, values)])
        return self._cursor.rowcount

    def run_or_close(self, sql: str, *values: object) -> None:
        """For letting go of a lock or a transaction, as the end of the connection does too."""
        try:
            self.run(sql, *values)
        except BaseException as error:
            self._cursor.connection.close()
            if not isinstance(error, VikingError):
                raise

    def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        self.together((sql, row) for row in rows)

    def insert(self, table: str, rows: Sequence[Sequence[object]]) -> None:
        if rows:
            with self._pool.translated(), self._cursor.copy(f"COPY {table} FROM STDIN".encode()) as copy:
                for row in rows:
                    copy.write_row([value.replace(*_NUL) if isinstance(value, str) else value for value in row])


class Snapshot(Session):
    """Within one moment, so an answer can be fetched ahead of its question."""

    def __init__(self, pool: Pool, connection: Connection):
        super().__init__(pool, connection)
        self._answers: dict[str, list[Any]] = {}
        self._noted: list[Statement] | None = None

    @property
    def is_rehearsing(self) -> bool:
        return self._noted is not None

    def together(self, statements: Iterable[Statement]) -> list[list[Any]]:
        given = list(statements)
        if self._noted is not None:
            self._noted += given
            return [[] for _ in given]
        keys = [repr(statement) for statement in given]
        if new := {key: each for key, each in zip(keys, given, strict=True) if key not in self._answers}:
            self._answers |= zip(new, super().together(new.values()), strict=True)
        return [self._answers[key] for key in keys]

    def ahead(self, call: Callable[[], object], first: Sequence[Statement] = ()) -> list[list[Any]]:
        """Fetches all that `call` would ask if every answer were empty, in one round trip with `first`."""
        self._noted = noted = list[Statement]()
        try:
            call()
        finally:
            self._noted = None
        return self.together([*first, *noted])[: len(first)]


class AnySession(Queries):
    """That of the thread's transaction, if it is in one, or else one to the primary for each statement."""

    def __init__(self, primary: Pool):
        self._primary, self._thread = primary, threading.local()

    @contextmanager
    def session(self) -> Iterator[Session]:
        if held := getattr(self._thread, "session", None):
            yield held
        else:
            with self._primary.borrowed() as connection, self.using(Session(self._primary, connection)) as session:
                yield session

    @contextmanager
    def using(self, session: T) -> Iterator[T]:
        before, self._thread.session = getattr(self._thread, "session", None), session
        try:
            yield session
        finally:
            self._thread.session = before

    def rows(self, sql: str, *values: object) -> list[Any]:
        with self.session() as session:
            return session.rows(sql, *values)
