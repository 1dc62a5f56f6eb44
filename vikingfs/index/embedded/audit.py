"""Thorough checks of the index against itself. Each returns what it saw, or raises IndexDamagedError."""

from ...errors import IndexDamagedError
from ..records import NUMBER_BITS, NUMBER_MASK
from .store import Store


def audit_catalog(index: Store) -> str:
    db = index.db
    with index.lock.held():
        index.check_version()
        if (verdict := db.value("PRAGMA integrity_check(1)")) != "ok":
            raise IndexDamagedError(f"the catalog is damaged: {' '.join(verdict.split())}")
        files, _, passages = index.reader.totals()
        if passages != db.value("SELECT count(*) FROM passages"):
            raise IndexDamagedError("the catalog's passages do not match its files")
    return f"{files:,} files and {passages:,} passages"


def audit_keywords(index: Store) -> str:
    with index.lock.held():
        if damaged := index.keywords.damaged_files():
            raise IndexDamagedError(f"{damaged[0]} does not match its checksum")
        with index.read() as view:
            passages = index.db.column("SELECT item FROM passages")
            nodes = index.db.column(f"SELECT id << {NUMBER_BITS} FROM nodes WHERE abstract != ''")
            if sorted(view.items_in("passages")) != sorted(passages) or sorted(view.items_in("nodes")) != sorted(nodes):
                raise IndexDamagedError("the keyword index does not hold what the catalog does")
    return "checksums hold, and every passage is there once"


def audit_vectors(index: Store) -> str:
    db = index.db
    with index.lock.held():
        if db.value("SELECT count(DISTINCT length(code)) FROM vectors") > 1:
            raise IndexDamagedError("the vectors differ in length")
        sound = db.value(
            "SELECT count(*) FROM embedded JOIN vectors USING (key) LEFT JOIN passages USING (item) "
            f"JOIN nodes ON id = item >> {NUMBER_BITS} WHERE item & {NUMBER_MASK} = 0 OR passages.key = embedded.key"
        )
        wanted = db.value("SELECT total(passages + (abstract != '')) FROM nodes")
        pending = sum(index.reader.backlog())
        if sound != db.value("SELECT count(*) FROM embedded") or sound + pending != wanted:
            raise IndexDamagedError("some vectors are missing or belong to no text")
    return f"{sound:,} made, {pending:,} pending"


AUDITS = {"catalog": audit_catalog, "keywords": audit_keywords, "vectors": audit_vectors}
