"""What tantivy must do to match a transaction on the catalog, which lists that as owed until it is done."""

import json
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from ...notes.passages import Passage
from ..records import Node, Record, passage_items
from ..sql.changes import SPARE_VECTORS, CatalogChanges
from ..sql.database import ANY_OF, Database

if TYPE_CHECKING:
    from .keywords import KeywordIndex

_CARRIED_BYTES = 24_000


class Changes(CatalogChanges):
    def __init__(self, database: Database, open_keywords: Callable[[], "KeywordIndex"]):
        super().__init__(database)
        self._open_keywords = open_keywords
        self.changed_keywords: KeywordIndex | None = None

    @property
    def _keywords(self) -> "KeywordIndex":
        self.changed_keywords = self.changed_keywords or self._open_keywords()
        return self.changed_keywords

    def _owe(self, ids: Iterable[int]) -> None:
        self._db.run_many("INSERT OR IGNORE INTO dirty VALUES (?)", [(node_id,) for node_id in ids])

    def _add_keywords(self, records: Sequence[Record]) -> None:
        for record in records:
            self._keywords.add(record.node, record.passages)
        self._owe(record.node.id for record in records)

    def _remove_keywords(self, node_id: int, is_dir: bool) -> None:
        self._keywords.remove(node_id, is_dir)
        self._owe([node_id])

    def _replace_keywords(self, node: Node, passages: Sequence[Passage], first: int) -> None:
        self._keywords.replace_end(node, passages, first, self)
        self._owe([node.id])

    def _add_again(self, ids: list[int]) -> None:
        for node in self.nodes(ids):
            self._add_keywords([Record(node, list(self.passages(passage_items(node)).values()))])

    def _index_again(self, ids: list[int]) -> None:
        for node_id in ids:
            self._keywords.remove(node_id)
        self._add_again(ids)

    def repeat_owed(self) -> None:
        self._index_again(self._db.column("SELECT node FROM dirty"))

    def carry_recent(self) -> None:
        """Indexes the last few small writes again with this one, so that tantivy drops their segment.

        At eight segments it merges them with all others of under 17,000 documents, which can take seconds.
        """
        new = self._db.column("SELECT id FROM dirty CROSS JOIN nodes ON id = node")
        if new and self._is_little(new):
            recent = [each for each in json.loads(self._db.meta("recent") or "[]") if each not in new]
            carried = self._db.column(f"SELECT id FROM nodes WHERE id {ANY_OF}", recent)
            # As of a transcript, whose next turn drops this segment.
            is_rewrite = len(recent) - len(carried) >= len(new)
            carried = [] if is_rewrite or not self._is_little(carried) else carried
            self._index_again(carried)
            self._db.set_meta("recent", json.dumps(carried + new))

    def _is_little(self, ids: list[int]) -> bool:
        size = self._db.value(f"SELECT total(iif(is_dir, 0, size) + 1000) FROM nodes WHERE id {ANY_OF}", ids)
        return bool(size <= _CARRIED_BYTES)

    def rewrite_keywords(self) -> None:
        """tantivy keeps a deleted document's words in its files until they happen to be merged."""
        self._keywords.clear()
        self._add_again(self._db.column("SELECT id FROM nodes"))

    def reset_vectors(self, model: str) -> None:
        super().reset_vectors(model)
        self._start_edition()

    def _start_edition(self) -> None:
        """Every copy of the vectors in memory is read anew."""
        self._db.run("DELETE FROM dropped")
        self._db.count_up("edition")

    def limit_dropped(self) -> None:
        """So that most of such a copy is in use."""
        dropped = self._db.value("SELECT max(number) FROM dropped") or 0
        if dropped > SPARE_VECTORS and dropped > self._db.value("SELECT count(*) FROM embedded"):
            self._start_edition()
