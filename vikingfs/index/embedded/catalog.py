"""Nodes and passages in SQLite. This is the commit point; the other indexes can be brought level with it."""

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
from .database import ANY_OF, Database, as_list, below

_NODE = f"SELECT {', '.join(Node._fields)} FROM nodes"
_PLACE = f"SELECT {', '.join(Place._fields)} FROM nodes"
_MISSING = "item NOT IN (SELECT item FROM embedded)"
_PASSAGE = "SELECT item, start, end, text, headings, speaker, role FROM passages"
WITHIN = "(path = ? OR path > ? AND path < ?)"


class Catalog(Reader):
    def __init__(self, database: Database):
        self._db = database

    def children(self, directory: str) -> list[Node]:
        return self._nodes("parent = ? ORDER BY path", directory)

    def nodes(self, ids: Iterable[int]) -> list[Node]:
        return self._nodes(f"id {ANY_OF}", as_list(ids))

    def nodes_at(self, paths: Iterable[str]) -> list[Node]:
        return self._nodes(f"path {ANY_OF}", as_list(paths))

    def _nodes(self, condition: str, *values: object) -> list[Node]:
        return list(map(Node._make, self._db.rows(f"{_NODE} WHERE {condition}", *values)))

    def _places(self, condition: str, *values: object) -> list[Place]:
        return list(map(Place._make, self._db.rows(f"{_PLACE} WHERE {condition}", *values)))

    def within(self, path: str) -> list[Place]:
        return self._places(f"{WITHIN} ORDER BY path", path, *below(path))

    def places(self, ids: Iterable[int] = (), paths: Iterable[str] = ()) -> list[Place]:
        return self._places(f"id {ANY_OF} OR path {ANY_OF}", as_list(ids), as_list(paths))

    def added_since(self, node_id: int) -> list[Place]:
        return self._places("id > ?", node_id)

    def _seen(self, condition: str, *values: object) -> list[Any]:
        return self._db.rows(
            f"SELECT parent, path, iif(is_dir, 'directory', 'note'), stamp FROM nodes WHERE {condition} "
            f"UNION ALL SELECT parent, path, 'skipped', stamp FROM skipped WHERE {condition}",
            *values * 2,
        )

    def seen(self, paths: Iterable[str]) -> dict[str, Known]:
        return {path: Known(kind, stamp) for _, path, kind, stamp in self._seen(f"path {ANY_OF}", as_list(paths))}

    def seen_below(self, directory: str, *, deep: bool) -> dict[str, dict[str, Known]]:
        bounds = below(directory) if deep else ("", "")
        found: dict[str, dict[str, Known]] = {}
        for parent, path, kind, stamp in self._seen("(parent = ? OR parent > ? AND parent < ?)", directory, *bounds):
            found.setdefault(parent, {})[path] = Known(kind, stamp)
        return found

    def _links(self, column: str, values: Iterable[object]) -> list[tuple[str, LinkRow]]:
        sql = f"SELECT path, {', '.join(LinkRow._fields)} FROM links JOIN nodes ON id = node WHERE {column} {ANY_OF}"
        return [
            (row[0], LinkRow._make(row[1:])) for row in self._db.rows(sql + " ORDER BY path, line", as_list(values))
        ]

    def links_from(self, ids: Iterable[int]) -> list[tuple[str, LinkRow]]:
        return self._links("node", ids)

    def links_to(self, keys: Iterable[str]) -> list[tuple[str, LinkRow]]:
        return self._links("key", keys)

    def holders(self, fields: Iterable[tuple[str, str]]) -> dict[tuple[str, str], list[str]]:
        found: dict[tuple[str, str], list[str]] = {}
        for key, value, path in self._db.rows(
            "SELECT f.key, f.value, nodes.path FROM json_each(?) wanted CROSS JOIN fields f CROSS JOIN nodes ON nodes.id = node "
            "WHERE f.key = json_extract(wanted.value, '$[0]') AND f.value = json_extract(wanted.value, '$[1]')",
            as_list(set(fields)),
        ):
            found.setdefault((key, value), []).append(path)
        return found

    def values(self, ids: Iterable[int], key: str) -> list[str]:
        return self._db.column(f"SELECT value FROM fields WHERE node {ANY_OF} AND +key = ?", as_list(ids), key)

    def field(self, key: str) -> list[tuple[str, str]]:
        return self._db.rows("SELECT path, value FROM fields CROSS JOIN nodes ON id = node WHERE key = ?", key)

    def field_in(self, directory: str, key: str) -> list[tuple[str, int, str, str]]:
        sql = "SELECT path, stamp, hash, value FROM nodes CROSS JOIN fields ON id = node WHERE parent = ? AND key = ?"
        return self._db.rows(sql, directory, key)

    def overview(self, directory: Node) -> str:
        return str(self._db.value("SELECT text FROM overviews WHERE node = ?", directory.id) or "")

    def passages(self, items: Iterable[int]) -> dict[int, Passage]:
        return _passages(self._db.rows(f"{_PASSAGE} WHERE item {ANY_OF}", as_list(items)))

    def totals(self) -> tuple[int, int, int]:
        sums = self._db.rows("SELECT total(NOT is_dir), total(is_dir AND path != ''), total(passages) FROM nodes")
        files, directories, passages = map(int, sums[0])
        return files, directories, passages

    def skipped(self) -> list[tuple[str, str]]:
        return self._db.rows("SELECT path, reason FROM skipped")

    def warnings(self) -> list[tuple[str, str]]:
        return self._db.rows("SELECT path, warning FROM nodes WHERE warning != '' ORDER BY path")

    def findings(self, path: str) -> list[tuple[str, int, str, str]]:
        join = "findings CROSS JOIN nodes ON id = node" if not path else "nodes CROSS JOIN findings ON id = node"
        sql = f"SELECT path, line, kind, digest FROM {join} WHERE {WITHIN} ORDER BY path, line"
        return self._db.rows(sql, path, *below(path))

    def pins(self) -> list[tuple[str, str, bool]]:
        return self._db.rows("SELECT path, layer, stale FROM pins")

    def stale_directories(self) -> list[str]:
        return self._db.column("SELECT path FROM stale")

    def milestone(self, name: Milestone) -> str:
        return str(self._db.meta(name) or "")

    def milestones(self, prefix: str) -> list[Milestone]:
        sql = "SELECT key FROM meta WHERE key >= ? AND key < ? AND value != ''"
        return self._db.column(sql, prefix, prefix + "\U0010ffff")

    def revision(self) -> int:
        return int(self._db.meta("generation"))

    def vector_space(self) -> tuple[str, int]:
        sql = "SELECT (SELECT value FROM meta WHERE key = 'model'), (SELECT length(code) FROM vectors LIMIT 1)"
        [(model, dimensions)] = self._db.rows(sql)
        return model or "", dimensions or 0

    def backlog(self) -> Backlog:
        return Backlog(*self._db.rows("SELECT layers, passages FROM backlog_sums")[0])

    def unembedded(self, kind: str, limit: int) -> list[Unembedded]:
        ids = self._db.column(f"SELECT node FROM backlog WHERE {kind} > 0 ORDER BY node DESC LIMIT ?", limit)
        if kind == "layers":
            return [Unembedded(first_item(node.id), layer_key(node), layer_text(node)) for node in self.nodes(ids)]
        items: list[int] = []
        for node_id in ids:
            sql = f"SELECT item FROM passages WHERE item BETWEEN ? AND ? AND {_MISSING} LIMIT ?"
            items += self._db.column(sql, *item_range(node_id), limit - len(items))
        return self.unembedded_among(items)

    def unembedded_among(self, items: list[int]) -> list[Unembedded]:
        keys = dict(self._db.rows(f"SELECT item, key FROM passages WHERE item {ANY_OF} AND {_MISSING}", as_list(items)))
        passages = self.passages(keys)
        return [Unembedded(item, keys[item], passage_text(passages[item])) for item in items if item in passages]

    def embedded_keys(self, keys: list[int]) -> set[int]:
        return set(self._db.column(f"SELECT key FROM vectors WHERE key {ANY_OF}", as_list(keys)))


def _passages(rows: list[Any]) -> dict[int, Passage]:
    return {
        item: Passage(start, end, text, tuple(headings.split("\n")) if headings else (), speaker, role)
        for item, start, end, text, headings, speaker, role in rows
    }
