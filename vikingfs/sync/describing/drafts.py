"""The slow steps of describing a directory, each done once. They need no lock, so a large one's are done beforehand."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar

from ...index.records import Node
from ...layers.directories.groups import Group, groups_of
from ...layers.directories.profile import Child, Profile, profile_of
from ...uri import name_of
from ..reading import as_child

T = TypeVar("T")

LARGE = 1000
"""With more entries than this, a directory takes longer to describe than a write should wait."""

_recent_child = lru_cache(maxsize=2 * LARGE)(as_child)  # one write after another meets the same neighbours


class Drafts:
    def __init__(self) -> None:
        self._children: dict[Node, Child] = {}
        self._made: dict[tuple[str, str], tuple[list[Child], Any]] = {}
        self._prepared: set[str] = set()

    def prepare(self, path: str, nodes: list[Node]) -> None:
        """What has changed by the time that it is needed is made again."""
        self._prepared.add(path)
        self._children |= {node: as_child(node) for node in nodes}
        children = [child for child in self.children(nodes) if child.abstract]
        self.profile(path, children)
        self.groups(path, children)

    def children(self, nodes: list[Node]) -> list[Child]:
        return [self._children.get(node) or _recent_child(node) for node in nodes]

    def profile(self, path: str, children: list[Child]) -> Profile:
        return self._once("profile", path, children, lambda: profile_of(name_of(path), children))

    def groups(self, path: str, children: list[Child]) -> list[Group]:
        return self._once("groups", path, children, lambda: groups_of(children))

    def _once(self, step: str, path: str, children: list[Child], make: Callable[[], T]) -> T:
        if path not in self._prepared:
            return make()
        known = self._made.get((step, path))
        if known is None or known[0] != children:
            known = self._made[step, path] = children, make()
        made: T = known[1]
        return made
