"""The slow steps of describing a directory. They need no lock, and are not repeated while their input stays the same."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar

from ...index.reader import Reader
from ...index.records import Node
from ...layers.directories.abstract import Siblings
from ...layers.directories.groups import groups_of
from ...layers.directories.listing import directory_overview
from ...layers.directories.profile import Child, Profile, profile_of
from ...uri import name_of
from ..reading import as_child

T = TypeVar("T")
_Made = dict[tuple[str, str], tuple[object, Any]]

LARGE = 1000
"""With more entries than this, a directory takes longer to describe than a write should wait."""

# One write after another meets the same neighbours, and most change nothing in the directories far above them.
_recent_child = lru_cache(maxsize=2 * LARGE)(as_child)
_recent: _Made = {}
_RECENT_STEPS = 64


def large_and_stale(reader: Reader) -> list[str]:
    stale = reader.nodes_at(reader.stale_directories())
    return [node.path for node in stale if node.notes > LARGE and node.details.get("entries", 0) > LARGE]


class Drafts:
    """Of a large directory, it holds what was made only for as long as it lives itself."""

    def __init__(self) -> None:
        self._children: dict[Node, Child] = {}
        self._of_large: _Made = {}

    def prepare(self, reader: Reader) -> None:
        """For the large directories, before the lock is taken. What has changed by then is made again."""
        for path in large_and_stale(reader):
            nodes = reader.children(path)
            self._children |= {node: as_child(node) for node in nodes if node not in self._children}
            children = [child for child in self.children(nodes) if child.abstract]
            self.profile(path, children)
            self.overview(path, "", children)

    def children(self, nodes: list[Node]) -> list[Child]:
        return [self._children.get(node) or _recent_child(node) for node in nodes]

    def siblings(self, path: str, children: list[Child]) -> Siblings:
        return self._once("siblings", path, children, lambda: Siblings([c.profile for c in children if c.profile]))

    def profile(self, path: str, children: list[Child]) -> Profile:
        return self._once("profile", path, children, lambda: profile_of(name_of(path), children))

    def overview(self, path: str, opening: str, children: list[Child], *opening_tokens: int) -> str:
        def make() -> str:
            return directory_overview(
                opening,
                children,
                *opening_tokens,
                grouped=lambda: self._once("groups", path, children, lambda: groups_of(children)),
            )

        return self._once("overview", path, children, make, opening, *opening_tokens)

    def _once(self, step: str, path: str, children: list[Child], make: Callable[[], T], *more: object) -> T:
        made = self._of_large if len(children) > LARGE else _recent
        # Dicts are equal in any order, but here their order breaks ties.
        orders = [[*each.kinds, *each.topics, *each.examples] for child in children if (each := child.profile)]
        known, inputs = made.get((step, path)), ([*children], orders, more)
        if known is None or known[0] != inputs:
            if len(_recent) >= _RECENT_STEPS:
                _recent.clear()
            known = made[step, path] = inputs, make()
        result: T = known[1]
        return result
