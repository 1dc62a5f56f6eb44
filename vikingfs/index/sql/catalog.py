"""Looks up nodes, passages and all that hangs on them."""

from collections.abc import Iterable
from typing import Any

from ...notes.passages import Passage
from ..reader import Milestone, Reader
from ..records import (
    Backlog,
    Known,
    LinkRow,
    Node,
    Place,
    Unembedded,
    first_item,
    item_range,
    layer_key,
    layer_text,
    passage_text,
)
from .database import ANY_OF, WITHIN, Queries, below, within

_NODE = f"SELECT {', '.join(Node._fields)} FROM nodes"
PLACE_COLUMNS = ", ".join(Place._fields)
_MISSING = "NOT EXISTS (SELECT 1 FROM embedded WHERE embedded.item = passages.item)"
_PASSAGE = 'SELECT item, start, "end", text, headings, speaker, role FROM passages'


class Catalog(Reader):
    def __init__(self, database: Queries):
        self._db = database

    def children(self, directory: str) -> list[Node]:
        return self._nodes("parent = ? ORDER BY path", directory)

    def nodes(self, ids: Iterable[int]) -> list[Node]:
        return self._nodes(f"id {ANY_OF} ORDER BY id", list(ids))

    def nodes_at(self, paths: Iterable[str]) -> list[Node]:
        return self._nodes(f"path {ANY_OF} ORDER BY path", list(paths))

    def _nodes(self, condition: str, *values: object) -> list[Node]:
        return list(map(Node._make, self._db.rows(f"{_NODE} WHERE {condition}", *values)))

    def _places(self, condition: str, *values: object) -> list[Place]:
        return list(map(Place._make, self._db.rows(f"SELECT {PLACE_COLUMNS} FROM nodes WHERE {condition}", *values)))

    def within(self, path: str) -> list[Place]:
        return self._places(f"{WITHIN} ORDER BY path", *within(path))

    def places(self, ids: Iterable[int] = (), paths: Iterable[str] = ()) -> list[Place]:
        return self._places(f"id {ANY_OF} OR path {ANY_OF}", list(ids), list(paths))

    def added_since(self, node_id: int) -> list[Place]:
        return self._places("id > ? ORDER BY id", node_id)

    def _seen(self, condition: str, *values: object) -> list[Any]:
        return self._db.rows(
            f"SELECT parent, path, CASE WHEN is_dir THEN 'directory' ELSE 'note' END, stamp FROM nodes WHERE {condition} "
            f"UNION ALL SELECT parent, path, 'skipped', stamp FROM skipped WHERE {condition}",
            *values * 2,
        )

    def seen(self, paths: Iterable[str]) -> dict[str, Known]:
        return {path: Known(kind, stamp) for _, path, kind, stamp in self._seen(f"path {ANY_OF}", list(paths))}

    def seen_below(self, directory: str, *, deep: bool) -> dict[str, dict[str, Known]]:
        bounds = below(directory) if deep else ("", "")
        found: dict[str, dict[str, Known]] = {}
        for parent, path, kind, stamp in self._seen("(parent = ? OR parent > ? AND parent < ?)", directory, *bounds):
            found.setdefault(parent, {})[path] = Known(kind, stamp)
        return found

    def _links(self, column: str, values: Iterable[object]) -> list[tuple[str, LinkRow]]:
        sql = f"SELECT path, {', '.join(LinkRow._fields)} FROM links JOIN nodes ON id = node WHERE {column} {ANY_OF}"
        return [
            (row[0], LinkRow._make(row[1:]))
            for row in self._db.rows(sql + " ORDER BY path, line, target, heading", list(values))
        ]

    def links_from(self, ids: Iterable[int]) -> list[tuple[str, LinkRow]]:
        return self._links("node", ids)

    def links_to(self, keys: Iterable[str]) -> list[tuple[str, LinkRow]]:
        return self._links("key", keys)

    def holders(self, fields: Iterable[tuple[str, str]]) -> dict[tuple[str, str], list[str]]:
        found: dict[tuple[str, str], list[str]] = {}
        if wanted := set(fields):
            keys, values = (sorted(set(column)) for column in zip(*wanted, strict=True))
            sql = f"SELECT key, value, path FROM fields CROSS JOIN nodes ON id = node WHERE key {ANY_OF} AND value {ANY_OF}"
            for key, value, path in self._db.rows(f"{sql} ORDER BY id", keys, values):
                if (key, value) in wanted:
                    found.setdefault((key, value), []).append(path)
        return found

    def values(self, ids: Iterable[int], key: str) -> list[str]:
        return self._db.column(f"SELECT value FROM fields WHERE node {ANY_OF} AND +key = ?", list(ids), key)

    def field(self, key: str) -> list[tuple[str, str]]:
        return self._db.rows("SELECT path, value FROM fields CROSS JOIN nodes ON id = node WHERE key = ?", key)

    def field_in(self, directory: str, key: str) -> list[tuple[str, int, str, str]]:
        sql = "SELECT path, stamp, hash, value FROM nodes CROSS JOIN fields ON id = node WHERE parent = ? AND key = ?"
        return self._db.rows(sql, directory, key)

    def overview(self, node: Node) -> str:
        return str(self._db.value("SELECT text FROM overviews WHERE node = ?", node.id) or "")

    def passages(self, items: Iterable[int]) -> dict[int, Passage]:
        return _passages(self._db.rows(f"{_PASSAGE} WHERE item {ANY_OF} ORDER BY item", list(items)))

    def totals(self) -> tuple[int, int, int]:
        counts = "count(*) FILTER (WHERE NOT is_dir), count(*) FILTER (WHERE is_dir AND path != '')"
        files, directories, passages = map(
            int, self._db.rows(f"SELECT {counts}, coalesce(sum(passages), 0) FROM nodes")[0]
        )
        return files, directories, passages

    def skipped(self) -> list[tuple[str, str]]:
        return self._db.rows("SELECT path, reason FROM skipped ORDER BY path")

    def warnings(self) -> list[tuple[str, str]]:
        return self._db.rows("SELECT path, warning FROM nodes WHERE warning != '' ORDER BY path")

    def findings(self, path: str) -> list[tuple[str, int, str, str]]:
        join = "findings CROSS JOIN nodes ON id = node" if not path else "nodes CROSS JOIN findings ON id = node"
        sql = f"SELECT path, line, kind, digest FROM {join} WHERE {WITHIN} ORDER BY path, line, digest"
        return self._db.rows(sql, *within(path))

    def pins(self) -> list[tuple[str, str, bool]]:
        return self._db.rows("SELECT path, layer, stale FROM pins ORDER BY path, layer")

    def stale_directories(self) -> list[str]:
        return self._db.column("SELECT path FROM stale ORDER BY path")

    def milestone(self, name: Milestone) -> str:
        return str(self._db.meta(name) or "")

    def milestones(self, prefix: str) -> list[Milestone]:
        sql = "SELECT key FROM meta WHERE key >= ? AND key < ? AND value != ''"
        return self._db.column(sql, prefix, prefix + "\U0010ffff")

    def revision(self) -> int:
        return int(self._db.meta("generation"))

    def vector_space(self) -> tuple[str, int]:
        sql = "SELECT (SELECT value FROM meta WHERE key = 'model'), (SELECT length(code) FROM vectors LIMIT 1)"
        [(model, dimensions)] = self._db.rows(sql) or [("", 0)]
        return model or "", dimensions or 0

    def backlog(self) -> Backlog:
        return Backlog(*self._db.rows("SELECT layers, passages FROM backlog_sums")[0])

    def unembedded(self, kind: str, limit: int) -> list[Unembedded]:
        ids = self._db.column(f"SELECT node FROM backlog WHERE {kind} > 0 ORDER BY node DESC LIMIT ?", limit)
        if kind == "layers":
            return [Unembedded(first_item(node.id), layer_key(node), layer_text(node)) for node in self.nodes(ids)]
        items: list[int] = []
        for node_id in ids:
            sql = f"SELECT item FROM passages WHERE item BETWEEN ? AND ? AND {_MISSING} ORDER BY item LIMIT ?"
            items += self._db.column(sql, *item_range(node_id), limit - len(items))
            if len(items) == limit:
                break
        return self.unembedded_among(items)

    def unembedded_among(self, items: list[int]) -> list[Unembedded]:
        keys = dict(self._db.rows(f"SELECT item, key FROM passages WHERE item {ANY_OF} AND {_MISSING}", list(items)))
        passages = self.passages(keys)
        return [Unembedded(item, keys[item], passage_text(passages[item])) for item in items if item in passages]

    def embedded_keys(self, keys: list[int]) -> set[int]:
        return set(self._db.column(f"SELECT key FROM vectors WHERE key {ANY_OF}", list(keys)))


def _passages(rows: list[Any]) -> dict[int, Passage]:
    return {
        item: Passage(start, end, text, tuple(headings.split("\n")) if headings else (), speaker, role)
        for item, start, end, text, headings, speaker, role in rows
    }
