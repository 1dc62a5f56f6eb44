"""What a search asks of the index, as plain data that any back end can turn into its own queries."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

Table = Literal["passages", "nodes"]


class Condition(NamedTuple):
    key: str
    sign: str
    value: str
    """Folded."""


@dataclass(frozen=True)
class Scope:
    """The nodes at or below `path` that meet every other condition. It applies before any list is cut."""

    path: str = ""
    tags: tuple[str, ...] = ()
    """Each also stands for the tags nested in it."""
    fields: tuple[tuple[str, str], ...] = ()
    since: str = ""
    until: str = ""
    """A day, a month or a year. Only files have a date."""
    without: tuple[str, ...] = ()
    days: tuple[str, ...] | None = None
    project: str = ""
    """Folded. Notes whose frontmatter names it, and all in a directory of that name."""
    nodes: tuple[int, ...] | None = None
    comparisons: tuple[Condition, ...] = ()
    """`!=` keeps the files without that value. The others on one key must hold for one value, by `ordering.py`."""
    subtrees: tuple[str, ...] = ()
    """If there are any, a node must lie in one of them."""

    def among(self, nodes: Iterable[int]) -> "Scope":
        allowed = None if self.nodes is None else set(self.nodes)
        return replace(self, nodes=tuple(node for node in nodes if allowed is None or node in allowed))


@dataclass(frozen=True)
class Clause:
    """A term, or a phrase of several, in one field. Its weight takes the place of BM25's IDF."""

    field: str
    terms: tuple[str, ...]
    weight: float = 1.0


class Search(NamedTuple):
    table: Table
    clauses: Sequence[Clause]
    scope: Scope
    limit: int


class Near(NamedTuple):
    table: Table
    scope: Scope
    limit: int


def idf(matches: int, total: int) -> float:
    return math.log(1 + (max(total - matches, 0) + 0.5) / (matches + 0.5))
