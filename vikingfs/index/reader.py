"""The lookups that every back end provides."""

from abc import ABC, abstractmethod
from collections.abc import Iterable

from ..notes.passages import Passage
from .records import Backlog, Known, LinkRow, Node, Place, Unembedded

Milestone = str
"""Names some work on many files. Its doer notes there what it was last done for, or what came of it."""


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
    def added_since(self, node_id: int) -> list[Place]:
        """The nodes that were put after that one."""

    @abstractmethod
    def seen(self, paths: Iterable[str]) -> dict[str, Known]:
        """What was last found at these paths, skipped files too."""

    @abstractmethod
    def seen_below(self, directory: str, *, deep: bool) -> dict[str, dict[str, Known]]:
        """The same for its children, or for all below it, by their parent."""

    @abstractmethod
    def overview(self, node: Node) -> str:
        """A directory's, or a document's converted text. Empty for any other node."""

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
    def field_in(self, directory: str, key: str) -> list[tuple[str, int, str, str]]:
        """(path, stamp, hash, value) for each value that a directory's own notes have for a key."""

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
    def milestone(self, name: Milestone) -> str:
        """Empty if it was never set. It may be megabytes long."""

    @abstractmethod
    def milestones(self, prefix: str) -> list[Milestone]:
        """The names that begin so, of those that are not empty."""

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
