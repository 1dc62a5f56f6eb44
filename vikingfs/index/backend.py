"""What every back end provides. tests/test_index_contract.py holds each one to it.

A call takes a batch where it can, since it may be a round trip. It raises only IndexDamagedError, on which the index is
rebuilt, StorageError, or TooSlowError for a lock.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Literal

from ..notes.passages import Passage
from .queries import Clause, Near, Scope, Search
from .records import Backlog, Code, Known, LinkRow, Node, Place, Record, Unembedded

if TYPE_CHECKING:
    from ..models.embedders import Vectors

Milestone = Literal["complete", "sidecars", "sessions"]
"""Work on the whole workspace, whose doer notes what it was last done for."""


class Reader(ABC):
    """Each call sees the latest commit."""

    def node(self, path: str) -> Node | None:
        return next(iter(self.nodes_at([path])), None)

    @abstractmethod
    def nodes(self, ids: Iterable[int]) -> list[Node]: ...

    @abstractmethod
    def nodes_at(self, paths: Iterable[str]) -> list[Node]: ...

    @abstractmethod
    def children(self, directory: str) -> list[Node]:
        """By path."""

    @abstractmethod
    def within(self, path: str) -> list[Place]:
        """The node and all below it, by path."""

    @abstractmethod
    def places(self, ids: Iterable[int] = (), paths: Iterable[str] = ()) -> list[Place]: ...

    @abstractmethod
    def seen(self, paths: Iterable[str]) -> dict[str, Known]:
        """What was last found at these paths, skipped files too."""

    @abstractmethod
    def seen_below(self, directory: str, *, deep: bool) -> dict[str, dict[str, Known]]:
        """The same for its children, or for all below it, by their parent."""

    @abstractmethod
    def overview(self, directory: Node) -> str: ...

    @abstractmethod
    def passages(self, items: Iterable[int]) -> dict[int, Passage]: ...

    @abstractmethod
    def links_from(self, ids: Iterable[int]) -> list[tuple[str, LinkRow]]:
        """Each with the path of its source, by path and line."""

    @abstractmethod
    def links_to(self, keys: Iterable[str]) -> list[tuple[str, LinkRow]]:
        """The same for the links that may lead to a note with one of these names."""

    @abstractmethod
    def holders(self, fields: Iterable[tuple[str, str]]) -> dict[tuple[str, str], list[str]]:
        """For each (key, folded value) that some note has, the paths of those notes."""

    @abstractmethod
    def values(self, ids: Iterable[int], key: str) -> list[str]: ...

    @abstractmethod
    def field(self, key: str) -> list[tuple[str, str]]:
        """(path, folded value) for each value that any note has for a key."""

    @abstractmethod
    def findings(self, path: str) -> list[tuple[str, int, str, str]]:
        """(path, line, kind, digest) of all that is flagged at or below a path."""

    @abstractmethod
    def totals(self) -> tuple[int, int, int]:
        """Files, directories without the root, and passages."""

    @abstractmethod
    def skipped(self) -> list[tuple[str, str]]:
        """(path, reason)"""

    @abstractmethod
    def warnings(self) -> list[tuple[str, str]]:
        """(path, warning)"""

    @abstractmethod
    def pins(self) -> list[tuple[str, str, bool]]:
        """(directory, layer, whether its notes have changed since)"""

    @abstractmethod
    def stale_directories(self) -> list[str]: ...

    @abstractmethod
    def milestone(self, name: Milestone) -> str: ...

    @abstractmethod
    def revision(self) -> int:
        """Grows with each change that a search could see."""

    @abstractmethod
    def vector_space(self) -> tuple[str, int]:
        """The model that the vectors are from, and their length; that is 0 while there are none."""

    @abstractmethod
    def backlog(self) -> Backlog: ...

    @abstractmethod
    def unembedded(self, kind: str, limit: int) -> list[Unembedded]:
        """The next `layers` or `passages` to embed, those of the newest nodes first."""

    @abstractmethod
    def unembedded_among(self, items: list[int]) -> list[Unembedded]:
        """For those of these passages that lack a vector, in the order given."""

    @abstractmethod
    def embedded_keys(self, keys: list[int]) -> set[int]:
        """A vector belongs to a text, so it outlasts a move or an edit elsewhere in the note."""


class View(Reader):
    """All calls see one moment, and can search it."""

    @abstractmethod
    def select(self, scope: Scope) -> list[int]:
        """The ids of its nodes."""

    @abstractmethod
    def dates(self) -> list[str]:
        """Every day that some node has, in order."""

    @abstractmethod
    def term_counts(self, clauses: Sequence[Clause | None], scope: Scope) -> list[int]:
        """How many passages match each clause; None matches all. Removed ones may count for a while."""

    @abstractmethod
    def match(self, searches: Sequence[Search]) -> list[dict[int, float]]:
        """For each search its best items, with the sum over clauses of weight times BM25's frequency part."""

    @abstractmethod
    def nearest(self, vector: "Vectors", searches: Sequence[Near]) -> list[dict[int, float]]:
        """For each search its closest items, with their cosines."""

    @abstractmethod
    def vectors(self, items: list[int]) -> dict[int, Code]:
        """Of those that have been embedded."""

    @abstractmethod
    def containing(self, literals: Sequence[str], path: str) -> list[str]:
        """In order, the files at or below a path that may hold all the literals, in any case. None that does is missed."""


class Writer(Reader):
    """One transaction, which sees its own changes."""

    @abstractmethod
    def put(self, record: Record, old: Node | None) -> None:
        """The node gets an id above all earlier ones."""

    @abstractmethod
    def touch(self, node: Node, overview: str | None = None) -> None:
        """For changes that leave the searchable text as it is."""

    @abstractmethod
    def remove(self, path: str) -> int:
        """A node, all below it, and their marks. Returns the number of files."""

    @abstractmethod
    def skip(self, path: str, stamp: int, reason: str) -> None:
        """The mark lasts until the path is put or removed."""

    @abstractmethod
    def mark_stale(self, directories: Iterable[str] | None, *, notes_changed: bool = False) -> None:
        """These and those above them, or else all, are to be described again."""

    @abstractmethod
    def clear_stale(self) -> None: ...

    @abstractmethod
    def set_pin(self, directory: str, layer: str, body_hash: str | None, stale_if_new: bool) -> None:
        """None unpins. A pin is fresh again once its text changes."""

    @abstractmethod
    def set_milestone(self, name: Milestone, value: str) -> None: ...

    @abstractmethod
    def put_vectors(self, texts: list[Unembedded], codes: dict[int, Code]) -> None:
        """`codes` is by key. A node that has changed meanwhile is passed over."""

    @abstractmethod
    def reset_vectors(self, model: str) -> None: ...

    @abstractmethod
    def trim_vectors(self) -> None:
        """Drops those of removed texts, once there are many. Such text often comes back: a move, an undo, a checkout."""


class Index(ABC):
    """One build of the index. Once that is discarded, it is never silently taken for the next."""

    reader: Reader

    @property
    def is_complete(self) -> bool:
        """The whole tree has been read at least once."""
        return bool(self.reader.milestone("complete"))

    @abstractmethod
    def read(self) -> AbstractContextManager[View]:
        """Waits for no writer. Nothing may be changed within it."""

    @abstractmethod
    def write(self) -> AbstractContextManager[Writer]:
        """Holds the lock. All of it is committed, or on an error none."""

    @abstractmethod
    def stamp(self) -> int | None:
        """Far cheaper than a query, and differs after any commit. None if it cannot be relied on just now."""

    @abstractmethod
    def scrub(self) -> None:
        """Leaves no trace of removed text."""


class Backend(ABC):
    """Where a workspace's index lives."""

    @property
    @abstractmethod
    def location(self) -> str:
        """For a person to read."""

    @abstractmethod
    def open(self) -> Index:
        """The same object for as long as it is the same build. It is made if need be."""

    @abstractmethod
    def locked(self) -> AbstractContextManager[None]:
        """Keeps out other writers."""

    @abstractmethod
    def attempt(self) -> AbstractContextManager[object]:
        """Swallows an error once it has mended the cause, such as damage, so that the caller can try again."""

    @abstractmethod
    def require_shared(self) -> None:
        """Raises while this process works on a copy, and so cannot erase what the others see."""

    @abstractmethod
    def audits(self) -> dict[str, Callable[[], str]]:
        """Thorough checks by name. Each says what it saw, or raises IndexDamagedError."""

    @abstractmethod
    def discard(self, *, keep_vectors: bool = True) -> None: ...

    @abstractmethod
    def close(self) -> None: ...
