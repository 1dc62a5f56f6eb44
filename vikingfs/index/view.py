"""The searches that every back end provides."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING

from .queries import Clause, Near, Scope, Search
from .reader import Reader
from .records import Code

if TYPE_CHECKING:
    from ..models.embedders import Vectors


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
