"""Searches one commit of a keyword table."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import tantivy
from tantivy import Occur, Query

from ...errors import IndexDamagedError, StorageError
from ..analysis import fold_case
from ..queries import Clause, idf

_MOST_TRIGRAMS = 24
_FEW_NODES = 200  # up to about here, a union of terms is several times faster than a term set


@contextmanager
def translated() -> Iterator[None]:
    """tantivy raises ValueError for everything, or panics, which is not even an Exception."""
    try:
        yield
    except BaseException as error:
        if type(error) is not ValueError and type(error).__name__ != "PanicException":
            raise
        if any(
            cause in str(error)
            for cause in ("No space", "StorageFull", "uota", "ermission", "too large", "LockBusy", "worker thread")
        ):
            raise StorageError(f"cannot write the keyword index ({error}); is the disk full?") from None
        raise IndexDamagedError(f"the keyword index is damaged ({error})") from None


@dataclass(frozen=True)
class Among:
    """The part of a table to look at: at or below a path, and among some nodes."""

    path: str = ""
    nodes: tuple[int, ...] | None = None


class FrozenTable:
    def __init__(self, index: tantivy.Index):
        index.reload()
        self._searcher = index.searcher()
        self._schema = index.schema
        self.size = self._searcher.num_docs
        self._last_nodes: tuple[tuple[int, ...], Query] | None = None
        self._stored = self._searcher.doc_freq("within", "/")  # tantivy's own IDF counts deleted documents too

    def frequency(self, field: str, term: str) -> int:
        """Counts deleted documents too, until a merge."""
        with translated():
            return self._searcher.doc_freq(field, term)

    def count(self, clause: Clause | None, among: Among) -> int:
        if among == Among() and (clause is None or len(clause.terms) == 1):
            return self.frequency(clause.field, clause.terms[0]) if clause else self._stored
        with translated():
            query = self._restricted(self._match(clause) if clause else Query.all_query(), among)
            return int(self._searcher.search(query, 1).count)  # type: ignore[attr-defined]

    def search(self, clauses: Sequence[Clause], among: Among, limit: int) -> dict[int, float]:
        """The best items, each with the sum over its clauses of weight times BM25's frequency part."""
        if not clauses or not self.size:
            return {}
        with translated():
            query = Query.boolean_query([(Occur.Should, self._weighted(clause)) for clause in clauses])
            return self._items(self._restricted(query, among), limit)

    def containing(self, literals: Sequence[str], among: Among) -> list[int] | None:
        """Items that may hold all the literals, or None if they are too short to tell."""
        pieces = [piece for literal in literals for piece in fold_case(literal).split() if any(map(str.isalnum, piece))]
        trigrams = {piece[start : start + 3] for piece in pieces for start in range(len(piece) - 2)}
        # Rules and underlines are in no passage.
        trigrams = {trigram for trigram in trigrams if trigram.strip("-=*_")}
        if not trigrams:
            return None
        rarest = sorted(trigrams, key=lambda trigram: self.frequency("trigrams", trigram))[:_MOST_TRIGRAMS]
        with translated():
            required = [(Occur.Must, Query.term_query(self._schema, "trigrams", term, "basic")) for term in rarest]
            return list(self._items(self._restricted(Query.boolean_query(required), among), self.size))

    def items(self) -> list[int]:
        with translated():
            return list(self._items(Query.all_query(), self.size))

    def _items(self, query: Query, limit: int) -> dict[int, float]:
        hits = self._searcher.search(query, max(min(limit, self.size), 1), count=False).hits
        items = self._searcher.fast_field_values("item", [address for _, address in hits])
        return {int(item or 0): hit[0] for item, hit in zip(items, hits, strict=True)}

    def _match(self, clause: Clause) -> Query:
        if len(clause.terms) > 1:
            return Query.phrase_query(self._schema, clause.field, list(clause.terms))
        return Query.term_query(self._schema, clause.field, clause.terms[0], "freq")

    def _weighted(self, clause: Clause) -> Query:
        own_idf = sum(idf(self._searcher.doc_freq(clause.field, term), self._stored) for term in clause.terms)
        return Query.boost_query(self._match(clause), clause.weight / own_idf)

    def _any_node(self, nodes: tuple[int, ...]) -> Query:
        last = self._last_nodes  # one search asks about the same nodes many times
        if last is None or last[0] is not nodes:
            if len(nodes) > _FEW_NODES:
                query = Query.term_set_query(self._schema, "node", nodes)
            else:
                terms = (Query.term_query(self._schema, "node", node, "basic") for node in nodes)
                query = Query.boolean_query([(Occur.Should, term) for term in terms])
            last = self._last_nodes = nodes, query
        return last[1]

    def _restricted(self, query: Query, among: Among) -> Query:
        filters = [Query.term_query(self._schema, "within", f"/{among.path}", "basic")] if among.path else []
        if among.nodes is not None:
            filters.append(self._any_node(among.nodes))
        if not filters:
            return query
        return Query.boolean_query(
            [(Occur.Must, query), *((Occur.Must, Query.const_score_query(f, 0)) for f in filters)]
        )
