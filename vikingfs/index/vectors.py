"""Vectors as the catalog stores them, and the work of making the missing ones."""

from collections.abc import Iterator
from typing import NamedTuple

from .catalog import Catalog
from .database import ANY_OF, Database, as_list
from .records import NUMBER_BITS, NUMBER_MASK, first_item, item_range, layer_key, layer_text, passage_text

_SPARE_VECTORS = 5000
_MISSING = "item NOT IN (SELECT item FROM embedded)"


class Unembedded(NamedTuple):
    item: int
    key: int
    text: str


class Code(NamedTuple):
    """A text's vector at a byte for each dimension, and those of its words at a bit for each."""

    vector: bytes
    words: bytes


class Backlog(NamedTuple):
    layers: int
    passages: int


class VectorStore:
    def __init__(self, database: Database):
        self._db = database
        self._catalog = Catalog(database)
        self._backlog: tuple[object, Backlog] | None = None

    @property
    def model(self) -> str | None:
        model: str | None = self._db.meta("model")
        return model

    def backlog(self) -> Backlog:
        """Every search asks, so the sums are kept until something changes."""
        state = self._db.meta("generation"), self._db.meta("model_changes"), self.last_sequence
        known = self._backlog
        if known is None or known[0] != state:
            sums = self._db.rows("SELECT total(layers), total(passages) FROM backlog")[0]
            known = self._backlog = state, Backlog(*map(int, sums))
        return known[1]

    @property
    def pending(self) -> int:
        return sum(self.backlog())

    def jobs(self, kind: str, limit: int) -> list[Unembedded]:
        """The next `layers` or `passages` to embed. The newest nodes come first, and directories are made last."""
        ids = self._db.column(f"SELECT node FROM backlog WHERE {kind} > 0 ORDER BY node DESC LIMIT ?", limit)
        if kind == "layers":
            return [
                Unembedded(first_item(node.id), layer_key(node), layer_text(node)) for node in self._catalog.nodes(ids)
            ]
        items: list[int] = []
        for node_id in ids:
            sql = f"SELECT item FROM passages WHERE item BETWEEN ? AND ? AND {_MISSING} LIMIT ?"
            items += self._db.column(sql, *item_range(node_id), limit - len(items))
        return self.jobs_for(items)

    def known_keys(self, keys: list[int]) -> set[int]:
        return set(self._db.column(f"SELECT key FROM vectors WHERE key {ANY_OF}", as_list(keys)))

    def codes(self, items: list[int]) -> list[tuple[int, bytes, bytes | None]]:
        """(item, vector, words) for those of the items that have been embedded."""
        return self._db.rows(
            "SELECT item, code, signs FROM embedded JOIN vectors USING (key) LEFT JOIN word_vectors USING (key) "
            f"WHERE item {ANY_OF}",
            as_list(items),
        )

    def jobs_for(self, items: list[int]) -> list[Unembedded]:
        """For those of these passages that lack a vector, in the order given."""
        keys = dict(self._db.rows(f"SELECT item, key FROM passages WHERE item {ANY_OF} AND {_MISSING}", as_list(items)))
        passages = self._catalog.passages(keys)
        return [Unembedded(item, keys[item], passage_text(passages[item])) for item in items if item in passages]

    def since(self, sequence: int, *, layers: bool) -> Iterator[list[tuple[int, int, bytes]]]:
        """Batches of (sequence, item, code), in the order in which they were stored."""
        cursor = self._db.connection.execute(
            "SELECT sequence, item, code FROM embedded CROSS JOIN vectors USING (key) "
            f"WHERE sequence > ? AND (item & {NUMBER_MASK} = 0) = ? ORDER BY sequence",
            (sequence, layers),
        )
        while batch := cursor.fetchmany(8192):
            yield batch

    @property
    def dimensions(self) -> int:
        return int(self._db.value("SELECT length(code) FROM vectors LIMIT 1") or 0)

    @property
    def size(self) -> int:
        return int(self._db.value("SELECT count(*) FROM embedded"))

    @property
    def last_sequence(self) -> int:
        return int(self._db.value("SELECT seq FROM sqlite_sequence WHERE name = 'embedded'") or 0)

    # Changes. The caller holds the index lock and a transaction.

    def store(self, jobs: list[Unembedded], codes: dict[int, Code]) -> None:
        self._db.run_many("INSERT OR IGNORE INTO vectors VALUES (?, ?)", [(k, c.vector) for k, c in codes.items()])
        self._db.run_many(
            "INSERT OR IGNORE INTO word_vectors VALUES (?, ?)", [(k, c.words) for k, c in codes.items() if c.words]
        )
        for job in jobs:
            node_id, kind = job.item >> NUMBER_BITS, "passages" if job.item & NUMBER_MASK else "layers"
            # The node may have changed while the model ran.
            if self._db.run(
                "INSERT OR IGNORE INTO embedded (item, key) SELECT ?, key FROM vectors, backlog WHERE key = ? AND node = ?",
                *(job.item, job.key, node_id),
            ):
                self._db.run(f"UPDATE backlog SET {kind} = {kind} - 1 WHERE node = ?", node_id)
                self._db.run("DELETE FROM backlog WHERE node = ? AND layers + passages = 0", node_id)

    def start_over(self, model: str) -> None:
        for table in "vectors", "word_vectors", "embedded", "backlog":
            self._db.run(f"DELETE FROM {table}")
        self._db.run("INSERT INTO backlog SELECT id, 1, passages FROM nodes WHERE abstract != ''")
        self._db.set_meta("model", model)
        self._db.count_up("model_changes")

    def drop_unused(self, spare: int = _SPARE_VECTORS) -> None:
        """Some are spared, since text that was removed often comes back: a move, an undo, a checkout."""
        unused = "key NOT IN (SELECT key FROM embedded)"
        if self._db.value(f"SELECT count(*) FROM vectors WHERE {unused}") > spare:
            for table in "vectors", "word_vectors":
                self._db.run(f"DELETE FROM {table} WHERE {unused}")
