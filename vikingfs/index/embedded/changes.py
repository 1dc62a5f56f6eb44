"""One transaction on the catalog, and what the keyword tables must do to match it."""

import json
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from ...uri import ancestors_of, parent_of
from ..reader import Milestone
from ..records import (
    NUMBER_BITS,
    NUMBER_MASK,
    Code,
    Node,
    Record,
    Unembedded,
    first_item,
    item_range,
    layer_key,
    passage_items,
    passage_key,
)
from ..writer import Writer
from .catalog import WITHIN, Catalog
from .database import ANY_OF, Database, as_list, below

if TYPE_CHECKING:
    from .keywords import KeywordIndex

_INSERT_NODE = f"INSERT INTO nodes (parent, {', '.join(Node._fields)}) VALUES (?{', ?' * len(Node._fields)})"
_ATTACH = "INSERT INTO embedded (item, key) SELECT"
_SPARE_VECTORS = 5000
_CARRIED_BYTES = 24_000


class Changes(Catalog, Writer):
    def __init__(self, database: Database, open_keywords: Callable[[], "KeywordIndex"]):
        super().__init__(database)
        self._open_keywords = open_keywords
        self.changed_keywords: KeywordIndex | None = None

    @property
    def _keywords(self) -> "KeywordIndex":
        self.changed_keywords = self.changed_keywords or self._open_keywords()
        return self.changed_keywords

    def repeat_owed(self) -> None:
        ids = self._db.column("SELECT node FROM dirty")
        for node_id in ids:
            self._keywords.remove(node_id)
        self._add_keywords(ids)

    def carry_recent(self) -> None:
        """Indexes the last few small writes again with this one, so that tantivy drops their segment.

        At eight segments it merges them with all others of under 17,000 documents, which can take seconds.
        """
        new = self._db.column("SELECT id FROM dirty CROSS JOIN nodes ON id = node")
        if new and self._is_little(new):
            recent = [each for each in json.loads(self._db.meta("recent") or "[]") if each not in new]
            carried = self._db.column(f"SELECT id FROM nodes WHERE id {ANY_OF}", as_list(recent))
            # As of a transcript, whose next turn drops this segment.
            is_rewrite = len(recent) - len(carried) >= len(new)
            carried = [] if is_rewrite or not self._is_little(carried) else carried
            for node_id in carried:
                self._keywords.remove(node_id)
            self._db.run_many("INSERT INTO dirty VALUES (?)", [(node_id,) for node_id in carried])
            self._add_keywords(carried)
            self._db.set_meta("recent", as_list(carried + new))

    def _is_little(self, ids: list[int]) -> bool:
        size = self._db.value(f"SELECT total(iif(is_dir, 0, size) + 1000) FROM nodes WHERE id {ANY_OF}", as_list(ids))
        return bool(size <= _CARRIED_BYTES)

    def rewrite_keywords(self) -> None:
        """tantivy keeps a deleted document's words in its files until they happen to be merged."""
        self._keywords.clear()
        self._db.run("INSERT OR IGNORE INTO dirty SELECT id FROM nodes")
        self._add_keywords(self._db.column("SELECT id FROM nodes"))

    def _add_keywords(self, ids: list[int]) -> None:
        for node in self.nodes(ids):
            self._keywords.add(node, list(self.passages(passage_items(node)).values()))

    def put_all(self, records: Sequence[tuple[Record, Node | None]]) -> None:
        if not records:
            return
        keywords = self._keywords
        for _, old in records:
            if old:
                keywords.remove(old.id, old.is_dir)
                self._delete(old.id)
        next_id = (self._db.value("SELECT seq FROM sqlite_sequence WHERE name = 'nodes'") or 0) + 1
        new = [
            record._replace(node=record.node._replace(id=node_id, passages=len(record.passages)))
            for node_id, (record, _) in enumerate(records, next_id)
        ]
        nodes = [record.node for record in new]
        self._db.run(f"DELETE FROM skipped WHERE path {ANY_OF}", as_list(node.path for node in nodes))
        self._db.run_many(_INSERT_NODE, [(parent_of(node.path) if node.path else None, *node) for node in nodes])
        self._db.run_many(
            "INSERT INTO overviews VALUES (?, ?)",
            [(record.node.id, record.overview) for record in new if record.node.is_dir or record.overview],
        )
        self._insert_parts(new, 0)
        self._reuse_vectors(nodes)
        for record in new:
            keywords.add(record.node, record.passages)

    def extend(self, record: Record, kept: int) -> None:
        node = record.node._replace(passages=kept + len(record.passages))
        first, last = first_item(node.id) + kept + 1, item_range(node.id)[1]
        self._keywords.replace_end(node, record.passages, first, lambda items: list(self.passages(items).values()))
        replaced = self._db.run("DELETE FROM passages WHERE item BETWEEN ? AND ?", first, last)
        had_vectors = self._db.run("DELETE FROM embedded WHERE item BETWEEN ? AND ?", first, last)
        self._db.run("UPDATE nodes SET passages = ? WHERE id = ?", node.passages, node.id)
        self.touch(node)
        self._insert_parts([record], kept)
        self._db.run(
            "INSERT INTO backlog VALUES (?, 0, ?) ON CONFLICT DO UPDATE SET passages = passages + excluded.passages",
            *(node.id, len(record.passages) - self._attach_vectors(first, last) - (replaced - had_vectors)),
        )
        self._db.run("DELETE FROM backlog WHERE node = ? AND layers + passages = 0", node.id)

    def remove(self, path: str) -> int:
        places = self.within(path)
        for place in places:
            self._keywords.remove(place.id, place.is_dir)
            self._delete(place.id)
        for table in "skipped", "pins", "stale":
            self._db.run(f"DELETE FROM {table} WHERE {WITHIN}", path, *below(path))
        return sum(not place.is_dir for place in places)

    def set_milestone(self, name: Milestone, value: str) -> None:
        self._db.set_meta(name, value)

    def _insert_parts(self, records: Sequence[Record], kept: int) -> None:
        """The passages of each come after its first `kept`."""
        self._db.run_many(
            "INSERT INTO passages VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            [
                (item, passage_key(p), p.start, p.end, p.speaker, p.role, "\n".join(p.headings), p.text)
                for record in records
                for item, p in enumerate(record.passages, first_item(record.node.id) + kept + 1)
            ],
        )
        self._db.run_many(
            "INSERT OR IGNORE INTO links VALUES (?, ?, ?, ?, ?, ?)",
            [(record.node.id, *link) for record in records for link in record.links],
        )
        self._db.run_many(
            "INSERT OR IGNORE INTO fields VALUES (?, ?, ?)",
            [(record.node.id, *field) for record in records for field in record.fields],
        )
        self._db.run_many(
            "INSERT OR IGNORE INTO findings VALUES (?, ?, ?, ?)",
            [(record.node.id, each.line, each.kind, each.digest) for record in records for each in record.findings],
        )
        self._db.run_many("INSERT OR IGNORE INTO dirty VALUES (?)", [(record.node.id,) for record in records])

    def _attach_vectors(self, first: int, last: int) -> int:
        """To those of these passages whose text has one already."""
        return self._db.run(
            f"{_ATTACH} item, key FROM passages CROSS JOIN vectors USING (key) WHERE item BETWEEN ? AND ?", first, last
        )

    def _reuse_vectors(self, nodes: list[Node]) -> None:
        has_vectors, backlog = self._db.value("SELECT 1 FROM vectors LIMIT 1"), []
        for node in nodes:
            layers, passages = int(bool(node.abstract)), node.passages
            if has_vectors and layers:
                layers -= self._db.run(
                    f"{_ATTACH} ?, key FROM vectors WHERE key = ?", first_item(node.id), layer_key(node)
                )
            if has_vectors and passages:
                passages -= self._attach_vectors(*item_range(node.id))
            if layers or passages:
                backlog.append((node.id, layers, passages))
        self._db.run_many("INSERT INTO backlog VALUES (?, ?, ?)", backlog)

    def _delete(self, node_id: int) -> None:
        self._db.run("DELETE FROM nodes WHERE id = ?", node_id)
        for table in "overviews", "links", "fields", "findings", "backlog":
            self._db.run(f"DELETE FROM {table} WHERE node = ?", node_id)
        for table in "passages", "embedded":
            self._db.run(f"DELETE FROM {table} WHERE item BETWEEN ? AND ?", *item_range(node_id))
        self._db.run("INSERT OR IGNORE INTO dirty VALUES (?)", node_id)

    def touch(self, node: Node, overview: str | None = None) -> None:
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

    def mark_stale(self, directories: Iterable[str] | None, *, notes_changed: bool = False) -> None:
        if directories is None:
            directories = self._db.column("SELECT path FROM nodes WHERE is_dir")
        paths = as_list({above for path in directories for above in (*ancestors_of(path), path)})
        self._db.run("INSERT OR IGNORE INTO stale SELECT value FROM json_each(?)", paths)
        if notes_changed:
            self._db.run(f"UPDATE pins SET stale = 1 WHERE path {ANY_OF}", paths)

    def clear_stale(self) -> None:
        self._db.run("DELETE FROM stale")

    def set_pin(self, directory: str, layer: str, body_hash: str | None, stale_if_new: bool) -> None:
        if body_hash is None:
            self._db.run("DELETE FROM pins WHERE path = ? AND layer = ?", directory, layer)
        else:
            self._db.run(
                "INSERT INTO pins VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE "
                "SET stale = stale AND body_hash = excluded.body_hash, body_hash = excluded.body_hash",
                *(directory, layer, body_hash, stale_if_new),
            )

    def put_vectors(self, texts: list[Unembedded], codes: dict[int, Code]) -> None:
        self._db.run_many("INSERT OR IGNORE INTO vectors VALUES (?, ?)", [(k, c.vector) for k, c in codes.items()])
        self._db.run_many(
            "INSERT OR IGNORE INTO word_vectors VALUES (?, ?)", [(k, c.words) for k, c in codes.items() if c.words]
        )
        for job in texts:
            node_id, kind = job.item >> NUMBER_BITS, "passages" if job.item & NUMBER_MASK else "layers"
            # The node may have changed while the model ran, or its last passage grown.
            if self._db.run(
                "INSERT OR IGNORE INTO embedded (item, key) SELECT ?, key FROM vectors, backlog WHERE key = ? AND node = ? "
                "AND NOT EXISTS (SELECT 1 FROM passages WHERE item = ? AND passages.key != vectors.key)",
                *(job.item, job.key, node_id, job.item),
            ):
                self._db.run(f"UPDATE backlog SET {kind} = {kind} - 1 WHERE node = ?", node_id)
                self._db.run("DELETE FROM backlog WHERE node = ? AND layers + passages = 0", node_id)

    def reset_vectors(self, model: str) -> None:
        for table in "vectors", "word_vectors", "embedded", "backlog":
            self._db.run(f"DELETE FROM {table}")
        self._db.run("INSERT INTO backlog SELECT id, 1, passages FROM nodes WHERE abstract != ''")
        self._db.set_meta("model", model)
        self._start_edition()

    def _start_edition(self) -> None:
        """Every copy of the vectors in memory is read anew."""
        self._db.run("DELETE FROM dropped")
        self._db.count_up("edition")

    def limit_dropped(self) -> None:
        """So that most of such a copy is in use."""
        dropped = self._db.value("SELECT max(number) FROM dropped") or 0
        if dropped > _SPARE_VECTORS and dropped > self._db.value("SELECT count(*) FROM embedded"):
            self._start_edition()

    def trim_vectors(self, spare: int = _SPARE_VECTORS) -> None:
        unused = "key NOT IN (SELECT key FROM embedded)"
        if self._db.value(f"SELECT count(*) FROM vectors WHERE {unused}") > spare:
            for table in "vectors", "word_vectors":
                self._db.run(f"DELETE FROM {table} WHERE {unused}")
