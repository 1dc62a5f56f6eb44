"""Opens the index in its schema, and opens it anew when it is replaced or damaged, or the connection is lost."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ...errors import IndexDamagedError
from ...tree.home import Home
from ..backend import Backend
from ..sql.audit import check_keywords, check_passages, check_vectors
from ..sql.database import Database
from .address import Address
from .connections import PassingError
from .store import Schema, Store

log = logging.getLogger("vikingfs")

_PAUSE_SECONDS = 0.2


class PostgresBackend(Backend):
    def __init__(self, home: Home, url: str):
        self._home, self._address = home, Address(url)
        self._known: Schema | None = None
        self._store: Store | None = None
        self._lost_at = 0.0

    @property
    def _schema(self) -> Schema:
        if self._known is None or not self._known.ledger.is_there:
            self.close()
            self._known = Schema(self._home, self._address)
        return self._known

    @property
    def location(self) -> str:
        return f"PostgreSQL at {self._address.name}, schema {self._schema.name}"

    def open(self) -> Store:
        store = self._store
        if store is None or store.is_replaced:
            self._home.create()
            store = self._store = self._schema.opened()
        if not store.is_compatible:
            raise IndexDamagedError("the index was made by another version, or for another language")
        return store

    @contextmanager
    def locked(self) -> Iterator[None]:
        with self._schema.holding("index"):
            yield

    @contextmanager
    def attempt(self) -> Iterator[None]:
        before = self._store
        try:
            try:
                yield
            except IndexDamagedError as error:
                if not any(store and store.is_replaced for store in (before, self._store)):
                    log.warning("rebuilding the index: %s", error)
                    self._schema.drop(keep_vectors=True, only=self._store.build if self._store else "")
                    self._store = None
        except PassingError:
            if time.monotonic() < self._lost_at + 1:  # the first is mostly a kept connection that has ended
                time.sleep(_PAUSE_SECONDS)
            self._lost_at = time.monotonic()

    def require_shared(self) -> None:
        self._schema.any.value("SELECT 1")

    def audits(self) -> dict[str, Callable[[], str]]:
        def run(check: Callable[[Database], str]) -> Callable[[], str]:
            def audit() -> str:
                self.open()
                with self._schema.holding("index") as db:
                    return check(db)

            return audit

        return {"catalog": run(check_passages), "keywords": run(_check_keywords), "vectors": run(check_vectors)}

    def discard(self, *, keep_vectors: bool = True) -> None:
        self._schema.drop(keep_vectors=keep_vectors)
        self._store = None

    def close(self) -> None:
        self._store = None
        if self._known:
            self._known.close()


def _check_keywords(db: Database) -> str:
    counted = (
        "SELECT lexeme, count(*) FROM (SELECT terms FROM passage_terms UNION ALL SELECT terms FROM node_terms) AS every, "
        "unnest(tsvector_to_array(terms)) AS lexeme GROUP BY lexeme"
    )
    stored = "SELECT lexeme COLLATE \"default\", count FROM term_counts WHERE left(lexeme, 1) != '#'"
    if db.value(
        f"WITH counted AS ({counted}) (TABLE counted EXCEPT {stored}) UNION ALL ({stored} EXCEPT TABLE counted) LIMIT 1"
    ):
        raise IndexDamagedError("the counts of terms do not match the keyword index")
    items = (db.column(f"SELECT item FROM {table}") for table in ("passage_terms", "node_terms"))
    return f"the counts of terms hold, and {check_keywords(db, *items)}"
