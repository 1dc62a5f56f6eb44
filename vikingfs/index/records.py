"""What the index stores about a node."""

import json
from collections.abc import Sequence
from hashlib import blake2b
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from ..notes.passages import Passage
from ..notes.plain import plain
from ..tree.permissions import EVERYONE, Readers
from ..uri import composed, name_of, stem_of

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from ..screening.findings import Finding

VERSION = 14
"""Raise it with any change to a schema, the passages, the analysis or the extractive layers."""

# An item is a node's abstract (number 0) or one of its passages (from 1): node id and number in one integer.
NUMBER_BITS = 24
NUMBER_MASK = (1 << NUMBER_BITS) - 1
Items = TypeVar("Items", int, "NDArray[np.int64]")
# Field keys of our own. They hold capitals, which frontmatter keys never do once they are read.
TAG, NAME, ALIAS, CITES, CALLED = "TAG", "NAME", "ALIAS", "CITES", "CALLED"
OPENING = "opening"
"""In a long note's details, the number of passages that stand for it as a whole. `grep` always reads such a note."""
_NO_MEANING = "~"  # all that is not to be found by meaning shares this text, and so one vector


class Node(NamedTuple):
    path: str
    is_dir: bool = False
    id: int = 0
    """New for each version of the node and never reused, so an index entry cannot outlive its text.

    Only `Writer.extend` keeps it, for an append to a long note: passages are added, and the last may grow.
    """
    stamp: int = 0
    hash: str = ""
    """Of the file's bytes, or of a directory's two sidecars."""
    size: int = 0
    tokens: int = 0
    notes: int = 0
    passages: int = 0
    date: str = ""
    title: str = ""
    abstract: str = ""
    details_json: str = "{}"
    warning: str = ""
    dormant: bool = False
    """No search may return it."""
    readers: Readers = EVERYONE
    """For a directory, those who may read all that its layers quote."""

    @property
    def details(self) -> dict[str, Any]:
        details: dict[str, Any] = json.loads(self.details_json)
        return details


class LinkRow(NamedTuple):
    key: str
    target: str
    heading: str
    line: int
    is_wiki: bool


class Record(NamedTuple):
    node: Node
    passages: Sequence[Passage] = ()
    links: Sequence[LinkRow] = ()
    fields: Sequence[tuple[str, str]] = ()
    """All that it can be looked up by, such as frontmatter, tags and names, as (key, value)."""
    overview: str = ""
    """A directory's, or a document's converted text. A file's overview is made when it is asked for."""
    findings: Sequence["Finding"] = ()


def first_item(node_id: int) -> int:
    return node_id << NUMBER_BITS


def node_of(item: Items) -> Items:
    return item >> NUMBER_BITS


def number_of(item: Items) -> Items:
    """0 for an abstract, and from 1 for the passages in their order."""
    return item & NUMBER_MASK


def passage_items(node: "Node | Place") -> range:
    """Neighbours in a note are neighbours here."""
    return range(first_item(node.id) + 1, first_item(node.id) + node.passages + 1)


def item_range(node_id: int) -> tuple[int, int]:
    return first_item(node_id), first_item(node_id) | NUMBER_MASK


def layer_text(node: Node) -> str:
    """What is embedded for a node. It leaves out the folder, so that moving a note keeps its vector."""
    if node.dormant:
        return _NO_MEANING
    if node.is_dir:
        return f"{name_of(node.path)}: {node.abstract}"
    name = node.title or stem_of(node.path).replace("_", " ")
    return node.abstract if node.abstract.startswith(name[:40]) else f"{name}. {node.abstract}"


def passage_text(passage: Passage) -> str:
    if passage.role:
        return _NO_MEANING
    words = plain(passage.text).lstrip("# ") or passage.text
    heading = _heading_of(passage)
    return f"{heading}: {words}" if heading else words


def _heading_of(passage: Passage) -> str:
    return passage.headings[-1] if passage.headings and not passage.speaker and passage.text[0] != "#" else ""


def layer_key(node: Node) -> int:
    return _key(layer_text(node))


def passage_key(passage: Passage) -> int:
    """Equal whenever `passage_text` is, and cheaper."""
    return _key("" if passage.role else f"{_heading_of(passage)}\0{passage.text}")


def _key(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), signed=True)


def fold_value(value: str) -> str:
    return composed(value).strip().casefold()


class Known(NamedTuple):
    """What the catalog last saw at a path."""

    kind: str
    stamp: int


class Place(NamedTuple):
    """The little that a search needs to know of each of its many candidates."""

    id: int
    path: str
    is_dir: bool
    passages: int
    date: str
    dormant: bool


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
