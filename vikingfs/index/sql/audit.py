"""Thorough checks of the catalog against itself. Each returns what it saw, or raises IndexDamagedError."""

from ...errors import IndexDamagedError
from ..records import NUMBER_BITS, NUMBER_MASK
from .catalog import Catalog
from .database import Database


def check_passages(db: Database) -> str:
    files, _, passages = Catalog(db).totals()
    if passages != db.value("SELECT count(*) FROM passages"):
        raise IndexDamagedError("the catalog's passages do not match its files")
    return f"{files:,} files and {passages:,} passages"


def check_keywords(db: Database, passages: list[int], nodes: list[int]) -> str:
    """Given the items that the keyword index holds."""
    abstracts = db.column(f"SELECT id << {NUMBER_BITS} FROM nodes WHERE abstract != '' ORDER BY id")
    if sorted(passages) != db.column("SELECT item FROM passages ORDER BY item") or sorted(nodes) != abstracts:
        raise IndexDamagedError("the keyword index does not hold what the catalog does")
    return "every passage is there once"


def check_vectors(db: Database) -> str:
    if db.value("SELECT count(DISTINCT length(code)) FROM vectors") > 1:
        raise IndexDamagedError("the vectors differ in length")
    sound = db.value(
        "SELECT count(*) FROM embedded JOIN vectors USING (key) LEFT JOIN passages USING (item) "
        f"JOIN nodes ON id = item >> {NUMBER_BITS} WHERE item & {NUMBER_MASK} = 0 OR passages.key = embedded.key"
    )
    wanted = db.value("SELECT coalesce(sum(passages), 0) + count(*) FILTER (WHERE abstract != '') FROM nodes")
    pending = sum(Catalog(db).backlog())
    if sound != db.value("SELECT count(*) FROM embedded") or sound + pending != wanted:
        raise IndexDamagedError("some vectors are missing or belong to no text")
    return f"{sound:,} made, {pending:,} pending"
