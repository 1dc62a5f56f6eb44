"""The stored keyword indexes. Passages and whole nodes are kept apart, as BM25 compares lengths within one index."""

import json
import os
import threading
import zlib
from collections.abc import Mapping, Sequence

import tantivy
from tantivy import Document, IndexWriter, Occur, Query, TextAnalyzerBuilder, Tokenizer

from ...errors import IndexDamagedError
from ...notes.passages import Passage
from ...uri import ancestors_of
from ..analysis import trigram_analyzer
from ..documents import DocumentMaker
from ..queries import Table
from ..reader import Reader
from ..records import Node, first_item, item_range
from .frozen import FrozenTable, translated

_TEXT_FIELDS = {
    "passages": {"body": "position", "headings": "freq", "targets": "freq"},
    "nodes": {"body": "freq", "name": "freq", "folder": "freq", "abstract": "freq"},
}
_WRITER_BYTES = 64_000_000
_DOCUMENTS_AT_ONCE = 400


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
        self._directory, self._maker = directory, DocumentMaker(language)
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
        made = self._maker.of(node, passages)
        with translated():
            self._add("passages", node, first_item(node.id) + 1, made.passages)
            if made.node:
                self._add("nodes", node, first_item(node.id), [made.node | {"trigrams": made.words}])

    def replace_end(self, node: Node, passages: Sequence[Passage], first: int, reader: Reader) -> None:
        """From the item `first` on."""
        made, schema = self._maker.of_end(node, passages, reader), self._schemas["passages"]
        with translated():
            own = Query.term_query(schema, "node", node.id)
            end = Query.range_query(schema, "item", tantivy.FieldType.Unsigned, first, item_range(node.id)[1])
            self._delete("passages", Query.boolean_query([(Occur.Must, own), (Occur.Must, end)]))
            self._add("passages", node, first, made)

    def _add(self, name: str, node: Node, first: int, documents: Sequence[Mapping[str, object]]) -> None:
        schema, within = self._schemas[name], [f"/{path}" for path in (*ancestors_of(node.path), node.path)]
        for item, fields in enumerate(documents, first):
            given = {key: value for key, value in fields.items() if value}
            self._unsent.append(
                (name, Document.from_dict({"item": item, "node": node.id, "within": within, **given}, schema))
            )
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
