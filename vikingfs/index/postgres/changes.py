"""What the keyword tables must do to match a transaction on the catalog. It commits them all."""

from collections import Counter
from collections.abc import Iterable, Sequence

from ...notes.passages import Passage
from ..documents import DocumentMaker, Fields
from ..queries import Table
from ..records import Code, Node, Record, Unembedded, first_item, item_range
from ..sql.changes import CatalogChanges
from ..sql.database import ANY_OF
from . import lexemes, schema
from .session import Session

_WORTH_ANALYSING = 0.1  # of all nodes
_FEW_NODES = 100


class Changes(CatalogChanges):
    def __init__(self, session: Session, maker: DocumentMaker, vector_schema: str):
        super().__init__(session)
        self._session, self._maker, self._vector_schema = session, maker, vector_schema
        self._counts: Counter[str] = Counter()
        """What is to be added to `term_counts`."""
        self._nodes_changed = 0

    def _count(self, table: Table, lengths: list[int], distinct: Iterable[str], sign: int) -> None:
        self._counts.update(distinct) if sign > 0 else self._counts.subtract(distinct)
        for letter, length in zip(lexemes.LETTERS[table].values(), lengths, strict=True):
            self._counts[lexemes.of_length(letter)] += sign * length

    def _rows(self, table: Table, node: Node, first: int, documents: Sequence[Fields]) -> list[tuple[object, ...]]:
        rows, paths = list[tuple[object, ...]](), lexemes.of_paths_to(table, node.path)
        for item, fields in enumerate(documents, first):
            vector, lengths, distinct = lexemes.vector_of(table, fields, paths)
            self._count(table, lengths, distinct, 1)
            rows.append((item, f"{{{','.join(map(str, lengths))}}}", vector))
        return rows

    def _add_keywords(self, records: Sequence[Record]) -> None:
        of_passages, of_nodes, trigrams = [], [], []
        for node, passages, *_ in records:
            made, item = self._maker.of(node, passages), first_item(node.id)
            of_passages += self._rows("passages", node, item + 1, made.passages)
            if made.node:
                of_nodes += self._rows("nodes", node, item, [made.node])
                trigrams.append((item, lexemes.trigram_bits([made.words])))
        for table, rows in ("passage_terms", of_passages), ("node_terms", of_nodes), ("node_trigrams", trigrams):
            self._db.insert(table, rows)
        self._nodes_changed += len(records)

    def _remove_between(self, table: Table, first: int, last: int) -> None:
        sql = f"DELETE FROM {lexemes.TABLES[table]} WHERE item BETWEEN ? AND ? RETURNING lengths, tsvector_to_array(terms)"
        for lengths, distinct in self._db.rows(sql, first, last):
            self._count(table, lengths, distinct, -1)
        self._nodes_changed += 1

    def _remove_keywords(self, node_id: int, is_dir: bool) -> None:
        for table in lexemes.TABLES:
            self._remove_between(table, *item_range(node_id))
        self._db.run("DELETE FROM node_trigrams WHERE item = ?", first_item(node_id))

    def _replace_keywords(self, node: Node, passages: Sequence[Passage], first: int) -> None:
        made = self._maker.of_end(node, passages, self)
        self._remove_between("passages", first, item_range(node.id)[1])
        self._db.insert("passage_terms", self._rows("passages", node, first, made))

    def put_vectors(self, texts: list[Unembedded], codes: dict[int, Code]) -> None:
        if codes and not self.vector_space()[1]:
            schema.create_graphs(self._session, self._vector_schema, len(next(iter(codes.values())).vector))
        super().put_vectors(texts, codes)

    def reset_vectors(self, model: str) -> None:
        schema.drop_graphs(self._session)
        super().reset_vectors(model)

    def finish(self) -> None:
        if not self._nodes_changed:
            return
        changed = {lexeme: count for lexeme, count in self._counts.items() if count}
        self._db.run(
            "INSERT INTO term_counts SELECT * FROM unnest(?::text[], ?::bigint[]) "
            "ON CONFLICT (lexeme) DO UPDATE SET count = term_counts.count + excluded.count",
            *(list(changed), list(changed.values())),
        )
        fewer = [lexeme for lexeme, count in changed.items() if count < 0]
        self._db.run(f"DELETE FROM term_counts WHERE lexeme {ANY_OF} AND count = 0", fewer)
        # Or every search would read through what GIN has put off.
        self._db.run("SELECT gin_clean_pending_list('passages_by_term'), gin_clean_pending_list('nodes_by_term')")
        self._db.count_up("generation")
        nodes = self._db.value("SELECT reltuples FROM pg_class WHERE oid = 'nodes'::regclass")
        if self._nodes_changed > _FEW_NODES + _WORTH_ANALYSING * nodes:  # the next search cannot wait for autovacuum
            self._db.run("ANALYZE nodes, fields, links, passages, passage_terms, node_terms, backlog")
