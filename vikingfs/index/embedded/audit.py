"""Thorough checks of the index against itself. Each returns what it saw, or raises IndexDamagedError."""

from ...errors import IndexDamagedError
from ..sql.audit import check_keywords, check_passages, check_vectors
from .store import Store


def audit_catalog(index: Store) -> str:
    db = index.db
    with index.lock.held():
        index.check_version()
        if (verdict := db.value("PRAGMA integrity_check(1)")) != "ok":
            raise IndexDamagedError(f"the catalog is damaged: {' '.join(verdict.split())}")
        return check_passages(db)


def audit_keywords(index: Store) -> str:
    with index.lock.held():
        if damaged := index.keywords.damaged_files():
            raise IndexDamagedError(f"{damaged[0]} does not match its checksum")
        with index.read() as view:
            return f"checksums hold, and {check_keywords(index.db, view.items_in('passages'), view.items_in('nodes'))}"


def audit_vectors(index: Store) -> str:
    with index.lock.held():
        return check_vectors(index.db)


AUDITS = {"catalog": audit_catalog, "keywords": audit_keywords, "vectors": audit_vectors}
