"""The stored keyword indexes. Passages and whole nodes are kept apart, as BM25 compares lengths within one index."""

import json
import os
import threading
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import tantivy
from tantivy import Document, IndexWriter, Occur, Query

from ...errors import IndexDamagedError, StorageError
from ...notes.passages import ASIDE, Passage
from ...notes.plain import words_and_targets
from ...uri import ancestors_of, name_of, parent_of, stem_of
from ..analysis import analysis_for, fold_case, trigram_analyzer
from ..queries import Clause, Table, idf
from ..records import Node, first_item

_TEXT_FIELDS = {
    "passages": {"body": "position", "headings": "freq", "targets": "freq"},
    "nodes": {"body": "freq", "name": "freq", "folder": "freq", "abstract": "freq"},
}
_WRITER_BYTES = 64_000_000
_MOST_TRIGRAMS = 24
_SAMPLED_PASSAGES = 12
_FEW_NODES = 200  # up to about here, a union of terms is several times faster than a term set


@contextmanager
def _translated() -> Iterator[None]:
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


def _schema(name: str) -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_unsigned_field("item", fast=True)
    builder.add_unsigned_field("node", indexed=True)
    builder.add_text_field("within", tokenizer_name="raw", index_option="basic")
    for field, option in _TEXT_FIELDS[name].items():
        builder.add_text_field(field, tokenizer_name="words", index_option=option)
    if name == "passages":
        builder.add_text_field("language", tokenizer_name="raw", index_option="basic")
    else:
        builder.add_text_field("trigrams", tokenizer_name="trigrams", index_option="basic")
    return builder.build()


class KeywordIndex:
    def __init__(self, directory: str, language: str, *, create: bool = False):
        self._directory, self._analysis = directory, analysis_for(language)
        self._indexes: dict[str, tantivy.Index] = {}
        self._writers: dict[str, IndexWriter] = {}
        self._reloading = threading.Lock()
        with _translated():
            for name in _TEXT_FIELDS:
                location = os.path.join(directory, name)
                if create:
                    os.makedirs(location)
                index = tantivy.Index(_schema(name), location) if create else tantivy.Index.open(location)
                index.register_tokenizer("words", self._analysis.analyzer)
                index.register_tokenizer("trigrams", trigram_analyzer())
                index.config_reader("manual")
                self._indexes[name] = index

    @property
    def commits(self) -> int:
        """Grows with each commit, which lets the catalog notice an index that is not the one it left."""
        total = 0
        for name in self._indexes:
            try:
                with open(os.path.join(self._directory, name, "meta.json"), "rb") as file:
                    total += json.load(file)["opstamp"]
            except (FileNotFoundError, ValueError, KeyError) as error:
                raise IndexDamagedError(f"the keyword index is damaged ({error})") from None
        return total

    def _writer(self, name: str) -> IndexWriter:
        if name not in self._writers:
            self._writers[name] = self._indexes[name].writer(_WRITER_BYTES, 1)
        return self._writers[name]

    def remove(self, node_id: int, is_dir: bool = False) -> None:
        with _translated():
            for name in ["nodes"] if is_dir else self._indexes:
                query = Query.term_query(self._indexes[name].schema, "node", node_id)
                self._writer(name).delete_documents_by_query(query)

    def clear(self) -> None:
        with _translated():
            for name, index in self._indexes.items():
                self._writer(name).delete_documents_by_query(Query.term_query(index.schema, "within", "/", "basic"))

    def add(self, node: Node, passages: Sequence[Passage]) -> None:
        within = [f"/{path}" for path in (*ancestors_of(node.path), node.path)]

        def document(item: int, **texts: str) -> Document:
            made = Document()
            made.add_unsigned("item", item)
            made.add_unsigned("node", node.id)
            for path in within:
                made.add_text("within", path)
            for field, text in texts.items():
                if text:
                    made.add_text(field, text)
            return made

        bodies, indexed = [], self._analysis.indexed
        split = [words_and_targets(passage.text) for passage in passages]
        prose = [words for passage, (words, _) in zip(passages, split, strict=True) if not passage.role]
        language = self._analysis.language_of(" ".join(prose[:_SAMPLED_PASSAGES]) or node.abstract)
        with _translated():
            for item, (passage, (words, targets)) in enumerate(
                zip(passages, split, strict=True), first_item(node.id) + 1
            ):
                if passage.role:  # link targets are searched only for words that no body has
                    fields = {"targets": indexed(f"{words} {targets}") if passage.role == ASIDE else ""}
                else:
                    bodies.append(indexed(words, language))
                    headings = "" if passage.speaker else indexed(" ".join(passage.headings), language)
                    targets = targets if targets.isascii() else indexed(targets)
                    fields = {"body": bodies[-1], "headings": headings, "targets": targets, "language": language}
                self._writer("passages").add_document(document(item, **fields))
            if node.abstract:
                name = name_of(node.path) if node.is_dir else stem_of(node.path)
                labels = {"name": f"{name} {node.title}", "folder": parent_of(node.path), "abstract": node.abstract}
                self._writer("nodes").add_document(
                    document(
                        first_item(node.id),
                        body="\n".join(bodies),
                        trigrams=" ".join(set(fold_case(_rejoined(passages)).split())),
                        **{field: indexed(text, language) for field, text in labels.items() if not node.dormant},
                    )
                )

    def commit(self) -> None:
        with _translated():
            for writer in self._writers.values():
                writer.commit()

    def finish_merges(self) -> None:
        with _translated():
            while self._writers:
                self._writers.popitem()[1].wait_merging_threads()

    def abandon(self) -> None:
        """Drop what is not committed, and give up tantivy's own lock."""
        while self._writers:
            writer = self._writers.popitem()[1]
            try:
                writer.rollback()
                writer.wait_merging_threads()
            except (ValueError, RuntimeError):
                continue

    def damaged_files(self) -> list[str]:
        """Each segment file ends in a JSON footer with a checksum, the footer's length, and four more bytes."""
        damaged = []
        for name in self._indexes:
            for entry in os.scandir(os.path.join(self._directory, name)):
                if not entry.name.startswith(".") and entry.name != "meta.json":
                    with open(entry.path, "rb") as file:
                        data = file.read()
                    end = len(data) - 8 - int.from_bytes(data[-8:-4], "little")
                    if f'"crc":{zlib.crc32(memoryview(data)[:end])}'.encode() not in data[end:]:
                        damaged.append(f"{name}/{entry.name}")
        return damaged

    def tables(self) -> dict[Table, "FrozenTable"]:
        """The passages and the nodes, frozen as of the last commit."""
        with _translated(), self._reloading:
            return {"passages": FrozenTable(self._indexes["passages"]), "nodes": FrozenTable(self._indexes["nodes"])}


def _rejoined(passages: Sequence[Passage]) -> str:
    """The note's text, with the parts of an overlong line put back together."""
    pieces, last_line = [], 0
    for passage in passages:
        pieces.append(passage.text if passage.start == last_line else "\n" + passage.text)
        last_line = passage.end
    return "".join(pieces)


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
        with _translated():
            return self._searcher.doc_freq(field, term)

    def count(self, clause: Clause | None, among: Among) -> int:
        if among == Among() and (clause is None or len(clause.terms) == 1):
            return self.frequency(clause.field, clause.terms[0]) if clause else self._stored
        with _translated():
            query = self._restricted(self._match(clause) if clause else Query.all_query(), among)
            return int(self._searcher.search(query, 1).count)  # type: ignore[attr-defined]

    def search(self, clauses: Sequence[Clause], among: Among, limit: int) -> dict[int, float]:
        """The best items, each with the sum over its clauses of weight times BM25's frequency part."""
        if not clauses or not self.size:
            return {}
        with _translated():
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
        with _translated():
            required = [(Occur.Must, Query.term_query(self._schema, "trigrams", term, "basic")) for term in rarest]
            return list(self._items(self._restricted(Query.boolean_query(required), among), self.size))

    def items(self) -> list[int]:
        with _translated():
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
