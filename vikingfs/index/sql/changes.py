"""One transaction on the catalog. Each back end adds what its keyword index must do to match it."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence

from ...notes.passages import Passage
from ...uri import ancestors_of, parent_of
from ..reader import Milestone
from ..records import (
    Code,
    Node,
    Record,
    Unembedded,
    first_item,
    item_range,
    layer_key,
    node_of,
    number_of,
    passage_key,
)
from ..writer import Writer
from .catalog import Catalog
from .database import ANY_OF, WITHIN, Database, within

SPARE_VECTORS = 5000
_ATTACH = "INSERT INTO embedded (item, key) SELECT"


class CatalogChanges(Catalog, Writer):
    _db: Database

    @abstractmethod
    def _add_keywords(self, records: Sequence[Record]) -> None: ...

    @abstractmethod
    def _remove_keywords(self, node_id: int, is_dir: bool) -> None: ...

    @abstractmethod
    def _replace_keywords(self, node: Node, passages: Sequence[Passage], first: int) -> None:
        """Those of its passages from the item `first` on. The catalog still has the old ones."""

    def put_all(self, records: Sequence[tuple[Record, Node | None]]) -> None:
        if not records:
            return
        for _, old in records:
            if old:
                self._delete(old.id, old.is_dir)
        next_id = self._db.count_up("last node", len(records)) - len(records) + 1
        new = [
            record._replace(node=record.node._replace(id=node_id, passages=len(record.passages)))
            for node_id, (record, _) in enumerate(records, next_id)
        ]
        nodes = [record.node for record in new]
        self._db.run(f"DELETE FROM skipped WHERE path {ANY_OF}", [node.path for node in nodes])
        self._db.insert("nodes", [(parent_of(node.path) if node.path else None, *node) for node in nodes])
        self._db.insert("overviews", [(r.node.id, r.overview) for r in new if r.node.is_dir or r.overview])
        self._insert_passages(new, 0)
        for table, rows in _lookup_rows(new).items():
            self._db.insert(table, rows)
        self._reuse_vectors(nodes)
        self._add_keywords(new)

    def extend(self, record: Record, kept: int) -> None:
        node = record.node._replace(passages=kept + len(record.passages))
        first, last = first_item(node.id) + kept + 1, item_range(node.id)[1]
        self._replace_keywords(node, record.passages, first)
        replaced = self._db.run("DELETE FROM passages WHERE item BETWEEN ? AND ?", first, last)
        had_vectors = self._db.run("DELETE FROM embedded WHERE item BETWEEN ? AND ?", first, last)
        self._db.run("UPDATE nodes SET passages = ? WHERE id = ?", node.passages, node.id)
        self.touch(node)
        self._insert_passages([record], kept)
        for table, rows in _lookup_rows([record]).items():
            columns = _LOOKUP_COLUMNS[table]
            self._db.run_many(f"DELETE FROM {table} WHERE {' AND '.join(f'{name} = ?' for name in columns)}", rows)
            self._db.insert(table, rows)
        self._db.run(
            "INSERT INTO backlog VALUES (?, 0, ?) ON CONFLICT (node) "
            "DO UPDATE SET passages = backlog.passages + excluded.passages",
            *(node.id, len(record.passages) - self._attach_vectors(first, last) - (replaced - had_vectors)),
        )
        self._db.run("DELETE FROM backlog WHERE node = ? AND layers + passages = 0", node.id)

    def remove(self, path: str) -> int:
        places = self.within(path)
        for place in places:
            self._delete(place.id, place.is_dir)
        for table in "skipped", "pins", "stale":
            self._db.run(f"DELETE FROM {table} WHERE {WITHIN}", *within(path))
        return sum(not place.is_dir for place in places)

    def set_milestone(self, name: Milestone, value: str) -> None:
        self._db.set_meta(name, value)

    def _insert_passages(self, records: Sequence[Record], kept: int) -> None:
        """Those of each come after its first `kept`."""
        rows = [
            (item, passage_key(p), p.start, p.end, p.speaker, p.role, "\n".join(p.headings), p.text)
            for record in records
            for item, p in enumerate(record.passages, first_item(record.node.id) + kept + 1)
        ]
        self._db.insert("passages", rows)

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
        self._db.insert("backlog", backlog)

    def _delete(self, node_id: int, is_dir: bool) -> None:
        self._remove_keywords(node_id, is_dir)
        self._db.run("DELETE FROM nodes WHERE id = ?", node_id)
        for table in "overviews", "backlog", *_LOOKUP_COLUMNS:
            self._db.run(f"DELETE FROM {table} WHERE node = ?", node_id)
        for table in "passages", "embedded":
            self._db.run(f"DELETE FROM {table} WHERE item BETWEEN ? AND ?", *item_range(node_id))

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
        self._db.run("DELETE FROM skipped WHERE path = ?", path)
        self._db.insert("skipped", [(path, parent_of(path), stamp, reason)])

    def mark_stale(self, directories: Iterable[str] | None, *, notes_changed: bool = False) -> None:
        if directories is None:
            directories = self._db.column("SELECT path FROM nodes WHERE is_dir")
        if paths := list({above for path in directories for above in (*ancestors_of(path), path)}):
            self._db.run(f"DELETE FROM stale WHERE path {ANY_OF}", paths)
            self._db.insert("stale", [(path,) for path in paths])
            if notes_changed:
                self._db.run(f"UPDATE pins SET stale = TRUE WHERE path {ANY_OF}", paths)

    def clear_stale(self) -> None:
        self._db.run("DELETE FROM stale")

    def set_pin(self, directory: str, layer: str, body_hash: str | None, stale_if_new: bool) -> None:
        where = "WHERE path = ? AND layer = ?"
        if body_hash is None:
            self._db.run(f"DELETE FROM pins {where}", directory, layer)
        elif not self._db.run(
            f"UPDATE pins SET stale = stale AND body_hash = ?, body_hash = ? {where}",
            *(body_hash, body_hash, directory, layer),
        ):
            self._db.insert("pins", [(directory, layer, body_hash, stale_if_new)])

    def put_vectors(self, texts: list[Unembedded], codes: dict[int, Code]) -> None:
        known = self.embedded_keys(list(codes))
        new = {key: code for key, code in codes.items() if key not in known}
        self._db.insert("vectors", [(key, code.vector) for key, code in new.items()])
        self._db.insert("word_vectors", [(key, code.words) for key, code in new.items() if code.words])
        for job in texts:
            node_id, kind = node_of(job.item), "passages" if number_of(job.item) else "layers"
            # The node may have changed while the model ran, or its last passage grown.
            if self._db.run(
                f"{_ATTACH} ?, key FROM vectors, backlog WHERE key = ? AND node = ? "
                "AND NOT EXISTS (SELECT 1 FROM passages WHERE item = ? AND passages.key != vectors.key) "
                "ON CONFLICT DO NOTHING",
                *(job.item, job.key, node_id, job.item),
            ):
                self._db.run(f"UPDATE backlog SET {kind} = {kind} - 1 WHERE node = ?", node_id)
                self._db.run("DELETE FROM backlog WHERE node = ? AND layers + passages = 0", node_id)

    def reset_vectors(self, model: str) -> None:
        for table in "vectors", "word_vectors", "embedded", "backlog":
            self._db.run(f"DELETE FROM {table}")
        self._db.run("INSERT INTO backlog SELECT id, 1, passages FROM nodes WHERE abstract != ''")
        self._db.set_meta("model", model)

    def trim_vectors(self, spare: int = SPARE_VECTORS) -> None:
        if len(unused := self._db.column("SELECT key FROM vectors EXCEPT SELECT key FROM embedded")) > spare:
            for table in "vectors", "word_vectors":
                self._db.run(f"DELETE FROM {table} WHERE key {ANY_OF}", unused)


_LOOKUP_COLUMNS = {
    "links": ("node", "key", "target", "heading", "line", "is_wiki"),
    "fields": ("node", "key", "value"),
    "findings": ("node", "line", "kind", "digest"),
}


def _lookup_rows(records: Sequence[Record]) -> dict[str, list[tuple[object, ...]]]:
    """By table, and each once."""
    findings = {(r.node.id, each.line, each.digest): each.kind for r in records for each in reversed(r.findings)}
    return {
        "links": list(dict.fromkeys((r.node.id, *link) for r in records for link in r.links)),
        "fields": list(dict.fromkeys((r.node.id, *field) for r in records for field in r.fields)),
        "findings": [(node, line, kind, digest) for (node, line, digest), kind in findings.items()],
    }
