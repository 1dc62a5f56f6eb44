"""Searches one commit of a keyword table."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import chain
from operator import itemgetter
from typing import cast

import tantivy
from tantivy import Occur, Query

from ...errors import IndexDamagedError, StorageError
from ..documents import trigrams_in
from ..queries import Clause, idf
from ..view import Holding, Scores

_MOST_TRIGRAMS = 24
_TERMS_REMEMBERED = 2000
_SCORE_BITS = 24  # a score is a 32-bit float, which holds whole numbers of this size exactly
_NEGLIGIBLE = 0.05  # of a count, which only sets a weight by its logarithm
_QUICKLY_COUNTED = 5000
_FEW_NODES = 200  # up to about here, a union of terms is several times faster than a term set
_NO_DAMAGE = (
    *("No space", "StorageFull", "uota", "ermission", "too large", "LockBusy", "worker thread"),
    *("not enough space", "Access is denied", "used by another process"),  # as Windows says it
)


@contextmanager
def translated() -> Iterator[None]:
    """tantivy raises ValueError for everything, or panics, which is not even an Exception."""
    try:
        yield
    except BaseException as error:
        if type(error) is not ValueError and type(error).__name__ != "PanicException":
            raise
        if any(cause in str(error) for cause in _NO_DAMAGE):
            raise StorageError(f"cannot write the keyword index ({error}); is the disk full?") from None
        raise IndexDamagedError(f"the keyword index is damaged ({error})") from None


@dataclass(frozen=True)
class Among:
    """The part of a table to look at: at or below a path, among some nodes, and outside some paths."""

    path: str = ""
    nodes: tuple[int, ...] | None = None
    without: tuple[str, ...] = ()


class FrozenTable:
    def __init__(self, index: tantivy.Index):
        index.reload()
        self._searcher = index.searcher()
        self._schema = index.schema
        self._frequency = lru_cache(_TERMS_REMEMBERED)(self._searcher.doc_freq)
        self.size = self._searcher.num_docs
        self._last_nodes: tuple[tuple[int, ...], Query] | None = None
        self._stored = self._searcher.doc_freq("within", "/")  # tantivy's own IDF counts deleted documents too

    def frequency(self, field: str, term: str) -> int:
        """Counts deleted documents too, until a merge."""
        with translated():
            return self._frequency(field, term)

    def counts(self, clauses: Sequence[Clause | None], among: Among) -> list[int]:
        with translated():
            among = replace(among, without=tuple(self._occupied(among.without)))
            return [self._count(clause, among) for clause in clauses]

    def _count(self, clause: Clause | None, among: Among) -> int:
        most = min([self._frequency(clause.field, term) for term in clause.terms]) if clause else self._stored
        is_plain = not (among.path or among.nodes is not None or (clause and clause.terms[1:]))
        left_out = sum(self._frequency("within", f"/{path}") for path in among.without)
        may_be_gone = most <= min(self._stored - self.size, _QUICKLY_COUNTED)
        if not most or (is_plain and not may_be_gone and left_out <= most * _NEGLIGIBLE):
            return most
        query = self._restricted(self._match(clause) if clause else Query.all_query(), among)
        return int(self._searcher.search(query, 1).count)  # type: ignore[attr-defined]

    def search(self, clauses: Sequence[Clause], among: Among, limit: int) -> Scores:
        """The best items, each with the sum over its clauses of weight times BM25's frequency part."""
        if not clauses or not self.size:
            return {}
        with translated():
            weighted = [query for clause in clauses if (query := self._weighted(clause))]
            return self._items(self._restricted(_union(weighted), among), limit) if weighted else {}

    def holding(self, groups: Sequence[Sequence[Clause]], among: Among, limit: int) -> Holding:
        """Phrases take as long as all the words, so another core looks for them if it can."""
        import numpy as np

        words = {row: group for row, group in enumerate(groups) if group and not group[0].terms[1:]}
        phrases = {row: group for row, group in enumerate(groups) if group and row not in words}
        beside = _helper().submit(self._as_bits, phrases, among, limit) if words and phrases else None
        searched = self._as_bits(words, among, limit)
        searched += beside.result() if beside and not beside.cancel() else self._as_bits(phrases, among, limit)
        items = np.fromiter(chain.from_iterable(found for _, found in searched), np.int64)
        distinct, columns = np.unique(items, return_inverse=True)
        held, start = np.zeros((len(groups), len(distinct)), bool), 0
        for rows, found in searched:
            bits = np.fromiter(found.values(), np.float32, len(found)).astype(np.int32)
            cells = np.array(rows)[:, None], columns[start : start + len(found)]
            held[cells] = bits >> np.arange(len(rows), dtype=np.int32)[::-1, None] & 1
            start += len(found)
        return Holding(distinct, held)

    def _as_bits(self, groups: dict[int, Sequence[Clause]], among: Among, limit: int) -> list[tuple[list[int], Scores]]:
        """Each group scores another power of two, so one search tells which of them an item matches."""
        searched, every = [], list(groups) if self.size else []
        for start in range(0, len(every), _SCORE_BITS):
            rows = every[start : start + _SCORE_BITS]
            with translated():
                scored = (
                    Query.const_score_query(self._any(groups[row]), 1 << bit) for bit, row in enumerate(rows[::-1])
                )
                searched.append((rows, self._items(self._restricted(_union(scored), among), limit)))
        return searched

    def containing(self, literals: Sequence[str], among: Among) -> list[int] | None:
        """Items that may hold all the literals, or None if they are too short to tell."""
        if not (trigrams := trigrams_in(literals)):
            return None
        rarest = sorted(trigrams, key=lambda trigram: self.frequency("trigrams", trigram))[:_MOST_TRIGRAMS]
        with translated():
            required = [(Occur.Must, Query.term_query(self._schema, "trigrams", term, "basic")) for term in rarest]
            return list(self._items(self._restricted(Query.boolean_query(required), among), self.size))

    def items(self) -> list[int]:
        with translated():
            return list(self._items(Query.all_query(), self.size))

    def _items(self, query: Query, limit: int) -> Scores:
        hits = self._searcher.search(query, max(min(limit, self.size), 1), count=False).hits
        items = cast(list[int], self._searcher.fast_field_values("item", list(map(itemgetter(1), hits))))
        return dict(zip(items, map(itemgetter(0), hits), strict=True))

    def _match(self, clause: Clause, option: str = "basic") -> Query:
        if len(clause.terms) > 1:
            return Query.phrase_query(self._schema, clause.field, list(clause.terms))
        return Query.term_query(self._schema, clause.field, clause.terms[0], option)

    def _any(self, clauses: Sequence[Clause]) -> Query:
        return _union(map(self._match, clauses)) if clauses[1:] else self._match(clauses[0])

    def _weighted(self, clause: Clause) -> Query | None:
        own_idf = 0.0
        for term in clause.terms:
            if not (count := self._frequency(clause.field, term)):
                return None
            own_idf += idf(count, self._stored)
        return Query.boost_query(self._match(clause, "freq"), clause.weight / own_idf)

    def _any_node(self, nodes: tuple[int, ...]) -> Query:
        last = self._last_nodes  # one search asks about the same nodes many times
        if last is None or last[0] is not nodes:
            if len(nodes) > _FEW_NODES:
                query = Query.term_set_query(self._schema, "node", nodes)
            else:
                query = _union(Query.term_query(self._schema, "node", node, "basic") for node in nodes)
            last = self._last_nodes = nodes, query
        return last[1]

    def _occupied(self, paths: Iterable[str]) -> list[str]:
        return [path for path in paths if self._frequency("within", f"/{path}")]

    def _within(self, path: str) -> Query:
        return Query.term_query(self._schema, "within", f"/{path}", "basic")

    def _restricted(self, query: Query, among: Among) -> Query:
        filters = [self._within(among.path)] if among.path else []
        if among.nodes is not None:
            filters.append(self._any_node(among.nodes))
        conditions = [(Occur.Must, Query.const_score_query(each, 0)) for each in filters]
        conditions += [(Occur.MustNot, self._within(path)) for path in self._occupied(among.without)]
        return Query.boolean_query([(Occur.Must, query), *conditions]) if conditions else query


def _union(queries: Iterable[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries])


@cache
def _helper() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(1, "vikingfs-phrases")
