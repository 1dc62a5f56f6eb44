"""A workspace's schema: its lock, its commits, and the moments that searches see."""

import json
import os
import socket
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

from ...errors import ConfigError, IndexDamagedError, StorageError
from ...hashing import content_hash
from ...tree import arrears
from ...tree.home import SHARED, Home
from ...tree.locks import Lock
from .. import records
from ..backend import Index
from ..documents import DocumentMaker
from ..embedded.backend import EmbeddedBackend
from ..sql.catalog import Catalog
from ..view import Rehearsal
from . import schema
from .address import Address
from .changes import Changes
from .connections import PassingError, Pool
from .ledger import Commit, Entry, Ledger
from .session import AnySession, Session, Snapshot
from .view import SnapshotView

_LATEST = "SELECT value FROM meta WHERE key = 'commit'"


def _commit_in(rows: list[tuple[str]]) -> Commit:
    return Commit(*json.loads(rows[0][0])) if rows else Commit()


class Schema:
    """What lasts from one build to the next."""

    def __init__(self, home: Home, address: Address):
        self.home, self.ledger = home, Ledger(home)
        self.name = self.ledger.schema
        self.primary = Pool(address, "read-write", self.name)
        self.pools = [Pool(address, "prefer-standby", self.name)] * address.has_replicas + [self.primary]
        """In the order in which a search tries them."""
        self.any = AnySession(self.primary)

    @contextmanager
    def holding(self, lock: str) -> Iterator[Session]:
        """The server gives a lock to the next as soon as its holder's connection ends."""
        key = int(content_hash(f"{self.name} {lock}".encode())[:15], 16)
        with Lock(self.home, lock).held(), self.any.session() as db:
            db.run("SELECT pg_advisory_lock(?)", key)
            try:
                yield db
            finally:
                db.run_or_close("SELECT pg_advisory_unlock(?)", key)

    def latest(self, db: Session) -> Commit:
        return _commit_in(db.rows(_LATEST)) if db.value("SELECT to_regclass('meta')") else Commit()

    @contextmanager
    def committing(self, db: Session, stored: Commit, build: str) -> Iterator[None]:
        """Under the lock. `stored` is the database's latest commit."""
        known, coming, _ = self.ledger.read()
        if stored.build and stored.mark not in (known.mark, coming):
            if known.number and stored.number >= known.number:
                raise ConfigError(
                    "another copy of this folder, as in a disk image, has written to the same index; "
                    f"to give this one its own, delete {self.home.own(SHARED)}"
                )
            arrears.note(self.home)  # a failover or a restore has lost commits
        new = Commit(build, max(stored.number, known.number) + 1, os.urandom(8).hex())
        db.run("BEGIN")
        try:
            yield
            vectors = *Catalog(db).vector_space(), *Catalog(db).backlog()
            db.set_meta("commit", json.dumps(new))
            self.ledger.write(Entry(stored if stored.mark == coming != "" else known, new.mark))
        except BaseException:
            db.run_or_close("ROLLBACK")
            raise
        db.run("COMMIT")
        self.ledger.write(Entry(new, vectors=vectors))

    def opened(self) -> "Store":
        """Made if need be."""
        signature = [schema.VERSION, records.VERSION, self.home.config.language]
        with self.any.session() as db:
            vector_schema, stored = schema.vector_schema(db), self.latest(db)
            if not stored.build or stored.build != self.ledger.read().latest.build:
                with self.holding("index"):
                    stored = self.latest(db)
                    with self.committing(db, stored, build := stored.build or os.urandom(8).hex()):
                        if not stored.build:
                            self._create(db, vector_schema, signature)
                    stored = Commit(build)
            found = json.loads(db.meta("signature") or "[]")
        if found[:2] > signature[:2]:  # two releases would else rebuild it in turns
            raise ConfigError("a later release of vikingfs has built this index; upgrade, or run `vikingfs clean`")
        return Store(self, stored.build, vector_schema, is_compatible=found == signature)

    def _create(self, db: Session, vector_schema: str, signature: object) -> None:
        schema.create_tables(db, self.name, vector_schema)
        db.run(f"COMMENT ON SCHEMA {self.name} IS ?", f"{socket.gethostname()}:{self.home.root}")
        db.run("DELETE FROM meta WHERE key != 'model'")
        db.set_meta("signature", json.dumps(signature))
        db.set_meta("generation", 0)
        if dimensions := Catalog(db).vector_space()[1]:
            schema.create_graphs(db, vector_schema, dimensions)

    def drop(self, *, keep_vectors: bool, only: str = "") -> None:
        """With `only`, not if another process has already replaced that build."""
        with self.holding("index") as db:
            stored = self.latest(db)
            if only and stored.build not in (only, ""):
                return
            self.ledger.write(Entry(Commit("", max(stored.number, self.ledger.read().latest.number) + 1), "dropped"))
            is_whole = all(db.value("SELECT to_regclass(?)", table) for table in schema.KEPT)
            if keep_vectors and is_whole:
                db.run(
                    f"DELETE FROM meta WHERE key != 'model'; DROP TABLE IF EXISTS {', '.join(schema.REBUILT)} CASCADE"
                )
            else:
                db.run(f"DROP SCHEMA IF EXISTS {self.name} CASCADE")

    def close(self) -> None:
        for pool in self.pools:
            pool.close()


class _Reader(Catalog):
    def __init__(self, place: Schema):
        super().__init__(place.any)
        self._ledger = place.ledger

    def vector_space(self) -> tuple[str, int]:
        return (known[0], known[1]) if (known := self._ledger.read().vectors) else super().vector_space()

    def backlog(self) -> records.Backlog:
        return records.Backlog(*known[2:]) if (known := self._ledger.read().vectors) else super().backlog()


class Store(Index):
    def __init__(self, place: Schema, build: str, vector_schema: str, *, is_compatible: bool):
        self._schema, self.build, self._vector_schema, self.is_compatible = place, build, vector_schema, is_compatible
        self.reader = _Reader(place)
        self._maker: DocumentMaker | None = None
        self._is_complete = False
        self._languages: Sequence[str] = ()
        """As the last search found them."""

    @property
    def is_complete(self) -> bool:
        self._is_complete = self._is_complete or super().is_complete
        return self._is_complete

    @property
    def is_replaced(self) -> bool:
        return self._schema.ledger.read().latest.build != self.build

    def stamp(self) -> int | None:
        latest, coming, _ = self._schema.ledger.read()
        return None if coming else latest.number

    @contextmanager
    def write(self) -> Iterator[Changes]:
        place = self._schema
        with place.holding("index") as db:
            if (stored := _commit_in(db.rows(_LATEST))).build != self.build:
                raise IndexDamagedError("the index was replaced")
            self._maker = self._maker or DocumentMaker(place.home.config.language)
            with place.committing(db, stored, self.build):
                yield (changes := Changes(db, self._maker, self._vector_schema))
                changes.finish()

    @contextmanager
    def embedding(self) -> Iterator[None]:
        with self._schema.holding("embedding"):
            yield

    @contextmanager
    def read(self, rehearsal: Rehearsal | None = None) -> Iterator[SnapshotView]:
        """From a replica only if it has all that has been acknowledged, by whichever machine."""
        place = self._schema
        known = place.ledger.read().latest
        for pool in place.pools:
            with ExitStack() as stack:
                try:
                    db = Snapshot(pool, stack.enter_context(pool.borrowed()))
                    view = SnapshotView(db, self._vector_schema, self._languages)
                    seen = _commit_in(view.begin(rehearsal, _LATEST))
                    self._languages = view.languages()
                except (IndexDamagedError, StorageError):
                    if pool is place.primary:
                        raise
                    continue
                if seen.build == self.build and self._is_ours(seen, known):
                    with place.any.using(db):
                        yield view
                    return
        with self.write():  # which finds out what is wrong
            pass
        raise PassingError("the index is behind the files, as after a failover; try again")

    def _is_ours(self, seen: Commit, known: Commit) -> bool:
        """`known` was in the ledger before the moment began."""
        if seen.number <= known.number:
            return seen == known
        latest, coming, _ = self._schema.ledger.read()
        return seen.mark in (latest.mark, coming) or seen.number < latest.number

    def scrub(self) -> list[str]:
        with self._schema.holding("index") as db:
            with self.write() as changes:
                changes.trim_vectors(spare=0)
            with suppress(IndexDamagedError):  # it has been dropped meanwhile
                db.run(f"VACUUM (FULL, ANALYZE) {', '.join((*schema.KEPT, *schema.REBUILT))}")
            EmbeddedBackend(self._schema.home).discard(keep_vectors=False)  # one may be left from before
        return ["PostgreSQL's write-ahead log, statistics and backups", "the state folders of other machines"]
