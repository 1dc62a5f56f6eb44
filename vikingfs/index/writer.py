"""The changes that every back end provides."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence

from .reader import Milestone, Reader
from .records import Code, Node, Record, Unembedded


class Writer(Reader):
    """One transaction, which sees its own changes."""

    def put(self, record: Record, old: Node | None) -> None:
        self.put_all([(record, old)])

    @abstractmethod
    def put_all(self, records: Sequence[tuple[Record, Node | None]]) -> None:
        """Each with the node that it replaces. They get ids above all earlier ones, in their order."""

    @abstractmethod
    def extend(self, record: Record, kept: int) -> None:
        """The record's passages follow the first `kept` of its node, which keeps its id, opening and abstract.

        Each that replaces a passage begins with that one's text. Links, fields and findings are added.
        """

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
