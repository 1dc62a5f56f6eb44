"""The stored keyword indexes. Passages and whole nodes are kept apart, as BM25 compares lengths within one index."""

import json
import os
import threading
import zlib
from collections.abc import Callable, Sequence
from itertools import islice

import tantivy
from tantivy import Document, IndexWriter, Occur, Query, TextAnalyzerBuilder, Tokenizer

from ...errors import IndexDamagedError
from ...notes.passages import ASIDE, Passage
from ...notes.plain import words_and_targets
from ...notes.syntax.packed import HOLDS_PACKED_DATA
from ...uri import ancestors_of, name_of, parent_of, stem_of
from ..analysis import analysis_for, fold_case, trigram_analyzer
from ..queries import Table
from ..records import OPENING, Node, first_item, item_range, passage_items
from ..terms import Terms
from .frozen import FrozenTable, translated

_TEXT_FIELDS = {
    "passages": {"body": "position", "headings": "freq", "targets": "freq"},
    "nodes": {"body": "freq", "name": "freq", "folder": "freq", "abstract": "freq"},
}
_WRITER_BYTES = 64_000_000
_DOCUMENTS_AT_ONCE = 400
_SAMPLED_PASSAGES, _SAMPLED_CHARS = 12, 1000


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
        self._terms = Terms(self._analysis)
        self._indexes: dict[str, tantivy.Index] = {}
        self._writers: dict[str, IndexWriter] = {}
        self._unsent: list[tuple[str, Document]] = []
        self._reloading = threading.Lock()
        with translated():
            for name in _TEXT_FIELDS:
                location = os.path.join(directory, name)
                if create:
                    os.makedirs(location)
                index = tantivy.Index(_schema(name), location) if create else tantivy.Index.open(location)
                index.register_tokenizer("words", TextAnalyzerBuilder(Tokenizer.whitespace()).build())
                index.register_tokenizer("trigrams", trigram_analyzer())
                index.config_reader("manual")
                self._indexes[name] = index
        self._schemas = {name: index.schema for name, index in self._indexes.items()}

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
        with translated():
            for name in ["nodes"] if is_dir else self._indexes:
                self._delete(name, Query.term_query(self._schemas[name], "node", node_id))

    def clear(self) -> None:
        with translated():
            for name, index in self._indexes.items():
                self._delete(name, Query.term_query(index.schema, "within", "/", "basic"))

    def add(self, node: Node, passages: Sequence[Passage]) -> None:
        language = self._language_of(node, passages)
        with translated():
            bodies = self._add_passages(node, passages, first_item(node.id) + 1, language)
            if node.abstract:
                name = name_of(node.path) if node.is_dir else stem_of(node.path)
                labels = {"name": f"{name} {node.title}", "folder": parent_of(node.path), "abstract": node.abstract}
                opening = node.details.get(OPENING) if OPENING in node.details_json else None
                texts = {
                    "body": "\n".join(bodies[:opening]),
                    "trigrams": HOLDS_PACKED_DATA if opening else " ".join(set(fold_case(_rejoined(passages)).split())),
                    **{field: self._terms.of(text, language) for field, text in labels.items() if not node.dormant},
                }
                self._add("nodes", [{"item": first_item(node.id), "node": node.id, "within": _within(node), **texts}])

    def replace_end(
        self, node: Node, passages: Sequence[Passage], first: int, stored: Callable[[range], Sequence[Passage]]
    ) -> None:
        """From the item `first` on. `stored` gives earlier passages."""
        language = self._language_of(node, stored(passage_items(node)[:_SAMPLED_PASSAGES]))
        schema = self._schemas["passages"]
        with translated():
            own = Query.term_query(schema, "node", node.id)
            end = Query.range_query(schema, "item", tantivy.FieldType.Unsigned, first, item_range(node.id)[1])
            self._delete("passages", Query.boolean_query([(Occur.Must, own), (Occur.Must, end)]))
            self._add_passages(node, passages, first, language)

    def _language_of(self, node: Node, passages: Sequence[Passage]) -> str:
        sample = ""
        for passage in islice((passage for passage in passages if not passage.role), _SAMPLED_PASSAGES):
            if len(sample) <= _SAMPLED_CHARS:
                sample += words_and_targets(passage.text)[0] + " "
        return self._analysis.language_of(sample[:-1] or node.abstract)

    def _add_passages(self, node: Node, passages: Sequence[Passage], first: int, language: str) -> list[str]:
        """Returns the terms of their bodies."""
        bodies, terms, within = [], self._terms.of, _within(node)
        documents: list[dict[str, object]] = []
        trails: dict[tuple[str, ...], str] = {}
        for item, passage in enumerate(passages, first):
            words, targets = words_and_targets(passage.text)
            if passage.role:  # link targets are searched only for words that no body has
                fields = {"targets": terms(f"{words} {targets}") if passage.role == ASIDE else ""}
            else:
                bodies.append(terms(words, language))
                trail = () if passage.speaker else passage.headings
                if trail not in trails:
                    trails[trail] = terms(" ".join(trail), language)
                targets = self._terms.of_indexed(targets) if targets.isascii() else terms(targets)
                fields = {"body": bodies[-1], "headings": trails[trail], "targets": targets, "language": language}
            documents.append({"item": item, "node": node.id, "within": within, **fields})
        self._add("passages", documents)
        return bodies

    def _add(self, name: str, documents: list[dict[str, object]]) -> None:
        schema = self._schemas[name]
        for fields in documents:
            given = {key: value for key, value in fields.items() if value}
            self._unsent.append((name, Document.from_dict(given, schema)))
        if len(self._unsent) >= _DOCUMENTS_AT_ONCE:
            self._send()

    def _send(self) -> None:
        """One by one, each would wake tantivy's thread."""
        unsent, self._unsent = self._unsent, []
        for name, document in unsent:
            self._writer(name).add_document(document)

    def _delete(self, name: str, query: Query) -> None:
        self._send()
        self._writer(name).delete_documents_by_query(query)

    def commit(self) -> None:
        with translated():
            self._send()
            for writer in self._writers.values():
                writer.commit()

    def finish_merges(self) -> None:
        with translated():
            while self._writers:
                self._writers.popitem()[1].wait_merging_threads()

    def abandon(self) -> None:
        """Drop what is not committed, and give up tantivy's own lock."""
        self._unsent = []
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

    def tables(self) -> dict[Table, FrozenTable]:
        """The passages and the nodes, frozen as of the last commit."""
        with translated(), self._reloading:
            return {"passages": FrozenTable(self._indexes["passages"]), "nodes": FrozenTable(self._indexes["nodes"])}


def _within(node: Node) -> list[str]:
    return [f"/{path}" for path in (*ancestors_of(node.path), node.path)]


def _rejoined(passages: Sequence[Passage]) -> str:
    """The note's text, with the parts of an overlong line put back together."""
    pieces, last_line = [], 0
    for passage in passages:
        pieces.append(passage.text if passage.start == last_line else "\n" + passage.text)
        last_line = passage.end
    return "".join(pieces)
