"""Nodes and passages in SQLite. This is the commit point; the other indexes can be brought level with it."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

from ..notes.passages import Passage
from ..uri import ancestors_of, parent_of
from .database import ANY_OF, Database, as_list, below
from .records import LinkRow, Node, Record, first_item, item_range, layer_key, passage_key

_NODE = f"SELECT {', '.join(Node._fields)} FROM nodes"
_INSERT_NODE = f"INSERT INTO nodes (parent, {', '.join(Node._fields)}) VALUES (?{', ?' * len(Node._fields)})"
_PASSAGE = "SELECT item, start, end, text, headings, speaker, role FROM passages"
_WITHIN = "(path = ? OR path > ? AND path < ?)"


class Known(NamedTuple):
    """What the catalog last saw at a path."""

    kind: str
    stamp: int


class Place(NamedTuple):
    """The little that a search needs to know of each of its many candidates."""

    id: int
    path: str
    is_dir: bool
    passages: int
    date: str
    dormant: bool


class Catalog:
    def __init__(self, database: Database):
        self._db = database

    def node(self, path: str) -> Node | None:
        return next(iter(self._nodes("path = ?", path)), None)

    def children(self, directory: str) -> list[Node]:
        return self._nodes("parent = ? ORDER BY path", directory)

    def nodes(self, ids: Iterable[int]) -> list[Node]:
        return self._nodes(f"id {ANY_OF}", as_list(ids))

    def nodes_at(self, paths: Iterable[str]) -> list[Node]:
        return self._nodes(f"path {ANY_OF}", as_list(paths))

    def _nodes(self, condition: str, *values: object) -> list[Node]:
        return list(map(Node._make, self._db.rows(f"{_NODE} WHERE {condition}", *values)))

    def places(self, column: str, values: Iterable[object]) -> list[Place]:
        """By `id` or by `path`."""
        rows = self._db.rows(f"SELECT {', '.join(Place._fields)} FROM nodes WHERE {column} {ANY_OF}", as_list(values))
        return list(map(Place._make, rows))

    def dates(self) -> list[str]:
        return self._db.column("SELECT DISTINCT date FROM nodes WHERE date != ''")

    def ids_dated(self, dates: Iterable[str]) -> list[int]:
        return self._db.column(f"SELECT id FROM nodes WHERE date {ANY_OF} AND NOT is_dir", as_list(dates))

    def ids_with(self, key: str, value: str, *, nested: bool = False) -> list[int]:
        """`nested` lets the value `a` stand for `a/b` too, as tags have it."""
        sql = "SELECT node FROM fields WHERE key = ? AND "
        ids = self._db.column(sql + "value = ?", key, value)
        return ids + self._db.column(sql + "value > ? AND value < ?", key, *below(value)) if nested else ids

    def values_of(self, node_id: int, key: str) -> list[str]:
        return self._db.column("SELECT value FROM fields WHERE node = ? AND key = ?", node_id, key)

    def links_to(self, keys: Iterable[str]) -> list[tuple[str, LinkRow]]:
        """Links that may lead to a note with one of these names, each with the path of its source."""
        sql = f"SELECT path, key, target, heading, line, is_wiki FROM links JOIN nodes ON id = node WHERE key {ANY_OF}"
        return [(row[0], LinkRow._make(row[1:])) for row in self._db.rows(sql + " ORDER BY path, line", as_list(keys))]

    def ids_within(self, path: str) -> list[int]:
        """As one value: the first search after each change asks for all of them, and rows cost far more."""
        condition, values = (_WITHIN, (path, *below(path))) if path else ("1", ())
        ids: list[int] = json.loads(
            self._db.value(f"SELECT json_group_array(id) FROM nodes WHERE {condition}", *values)
        )
        return ids

    def directories(self) -> list[str]:
        return self._db.column("SELECT path FROM nodes WHERE is_dir")

    def files_within(self, path: str) -> list[str]:
        return self._db.column(
            f"SELECT path FROM nodes WHERE {_WITHIN} AND NOT is_dir ORDER BY path", path, *below(path)
        )

    def known(self, column: str, value: str) -> dict[str, Known]:
        """By `path` or by `parent`."""
        rows = self._db.rows(
            f"SELECT path, iif(is_dir, 'directory', 'note'), stamp FROM nodes WHERE {column} = ?1 "
            f"UNION ALL SELECT path, 'skipped', stamp FROM skipped WHERE {column} = ?1",
            value,
        )
        return {path: Known(kind, stamp) for path, kind, stamp in rows}

    def overview(self, node: Node) -> str:
        return str(self._db.value("SELECT text FROM overviews WHERE node = ?", node.id) or "")

    def passages(self, items: Iterable[int]) -> dict[int, Passage]:
        return _passages(self._db.rows(f"{_PASSAGE} WHERE item {ANY_OF}", as_list(items)))

    def passages_of(self, node_id: int) -> dict[int, Passage]:
        return _passages(self._db.rows(f"{_PASSAGE} WHERE item BETWEEN ? AND ?", *item_range(node_id)))

    def links_from(self, node_id: int) -> list[LinkRow]:
        rows = self._db.rows("SELECT key, target, heading, line, is_wiki FROM links WHERE node = ?", node_id)
        return list(map(LinkRow._make, rows))

    def totals(self) -> tuple[int, int, int]:
        """Files, directories and passages."""
        sums = self._db.rows("SELECT total(NOT is_dir), total(is_dir AND path != ''), total(passages) FROM nodes")
        files, directories, passages = map(int, sums[0])
        return files, directories, passages

    def skipped(self) -> list[tuple[str, str]]:
        return self._db.rows("SELECT path, reason FROM skipped")

    def warnings(self) -> list[tuple[str, str]]:
        return self._db.rows("SELECT path, warning FROM nodes WHERE warning != '' ORDER BY path")

    def findings(self, path: str) -> list[tuple[str, int, str, str]]:
        """(path, line, kind, digest) of all that is flagged at or below a path."""
        join = "findings CROSS JOIN nodes ON id = node" if not path else "nodes CROSS JOIN findings ON id = node"
        sql = f"SELECT path, line, kind, digest FROM {join} WHERE {_WITHIN} ORDER BY path, line"
        return self._db.rows(sql, path, *below(path))

    def pins(self) -> list[tuple[str, str, bool]]:
        return self._db.rows("SELECT path, layer, stale FROM pins")

    def stale_directories(self) -> list[str]:
        return self._db.column("SELECT path FROM stale")

    # Changes. The caller holds the index lock and a transaction.

    def insert(self, record: Record) -> Node:
        node = record.node._replace(passages=len(record.passages))
        parent = parent_of(node.path) if node.path else None
        cursor = self._db.connection.execute(_INSERT_NODE, (parent, *node[:2], None, *node[3:]))
        node = node._replace(id=cursor.lastrowid or 0)
        if node.is_dir:
            self._db.run("INSERT INTO overviews VALUES (?, ?)", node.id, record.overview)
        self._db.run_many(
            "INSERT INTO passages VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            [
                (item, passage_key(p), p.start, p.end, p.speaker, p.role, "\n".join(p.headings), p.text)
                for item, p in enumerate(record.passages, first_item(node.id) + 1)
            ],
        )
        if record.links:
            self._db.run_many(f"INSERT OR IGNORE INTO links VALUES ({node.id}, ?, ?, ?, ?, ?)", record.links)
        self._db.run_many(f"INSERT OR IGNORE INTO fields VALUES ({node.id}, ?, ?)", record.fields)
        if record.findings:
            rows = [(finding.line, finding.kind, finding.digest) for finding in record.findings]
            self._db.run_many(f"INSERT OR IGNORE INTO findings VALUES ({node.id}, ?, ?, ?)", rows)
        self._db.run("INSERT INTO dirty VALUES (?)", node.id)
        self._reuse_vectors(node)
        return node

    def _reuse_vectors(self, node: Node) -> None:
        attach = "INSERT INTO embedded (item, key) SELECT "
        layers = 0
        if node.abstract:
            layers = 1 - self._db.run(
                attach + "?, key FROM vectors WHERE key = ?", first_item(node.id), layer_key(node)
            )
        passages = node.passages - self._db.run(
            attach + "item, key FROM passages CROSS JOIN vectors USING (key) WHERE item BETWEEN ? AND ?",
            *item_range(node.id),
        )
        if layers or passages:
            self._db.run("INSERT INTO backlog VALUES (?, ?, ?)", node.id, layers, passages)

    def delete(self, node_id: int) -> None:
        self._db.run("DELETE FROM nodes WHERE id = ?", node_id)
        for table in "overviews", "links", "fields", "findings", "backlog":
            self._db.run(f"DELETE FROM {table} WHERE node = ?", node_id)
        for table in "passages", "embedded":
            self._db.run(f"DELETE FROM {table} WHERE item BETWEEN ? AND ?", *item_range(node_id))
        self._db.run("INSERT OR IGNORE INTO dirty VALUES (?)", node_id)

    def forget_marks(self, path: str) -> None:
        for table in "skipped", "pins", "stale":
            self._db.run(f"DELETE FROM {table} WHERE {_WITHIN}", path, *below(path))

    def update(self, node: Node, overview: str | None = None) -> None:
        """For changes that leave the searchable text as it is."""
        self._db.run(
            "UPDATE nodes SET (stamp, hash, size, tokens, notes, date, details_json, warning, readers) "
            "= (?, ?, ?, ?, ?, ?, ?, ?, ?) WHERE id = ?",
            *(node.stamp, node.hash, node.size, node.tokens, node.notes, node.date, node.details_json, node.warning),
            *(node.readers, node.id),
        )
        if overview is not None:
            self._db.run("UPDATE overviews SET text = ? WHERE node = ?", overview, node.id)

    def skip(self, path: str, stamp: int, reason: str) -> None:
        self._db.run("INSERT OR REPLACE INTO skipped VALUES (?, ?, ?, ?)", path, parent_of(path), stamp, reason)

    def unskip(self, path: str) -> None:
        self._db.run("DELETE FROM skipped WHERE path = ?", path)

    def mark_stale(self, directories: Iterable[str], *, notes_changed: bool) -> None:
        paths = as_list({above for path in directories for above in (*ancestors_of(path), path)})
        self._db.run("INSERT OR IGNORE INTO stale SELECT value FROM json_each(?)", paths)
        if notes_changed:
            self._db.run(f"UPDATE pins SET stale = 1 WHERE path {ANY_OF}", paths)

    def mark_all_stale(self) -> None:
        self._db.run("INSERT OR IGNORE INTO stale SELECT path FROM nodes WHERE is_dir")

    def clear_stale(self) -> None:
        self._db.run("DELETE FROM stale")

    def set_pin(self, directory: str, layer: str, body_hash: str | None, stale_if_new: bool) -> None:
        """A pin is fresh again once its text changes."""
        if body_hash is None:
            self._db.run("DELETE FROM pins WHERE path = ? AND layer = ?", directory, layer)
        else:
            self._db.run(
                "INSERT INTO pins VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE "
                "SET stale = stale AND body_hash = excluded.body_hash, body_hash = excluded.body_hash",
                *(directory, layer, body_hash, stale_if_new),
            )


def _passages(rows: list[Any]) -> dict[int, Passage]:
    return {
        item: Passage(start, end, text, tuple(headings.split("\n")) if headings else (), speaker, role)
        for item, start, end, text, headings, speaker, role in rows
    }
