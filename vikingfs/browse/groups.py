"""Opens the groups of a large directory, which a URI names as `directory/#group`."""

from typing import NamedTuple

from ..errors import NotFoundError
from ..layers.directories.groups import groups_of
from ..layers.directories.profile import Child
from ..sync.engine import Engine
from ..sync.reading import as_child
from ..tree.paths import Target
from ..tree.scan import DiskEntry, Scanner
from ..uri import composed, name_of
from .entries import LISTED_KINDS, current_nodes, in_order, is_catalogued


class Opened(NamedTuple):
    title: str
    children: list[Child]
    items: list[DiskEntry]


def open_group(engine: Engine, directory: Target, names: list[str]) -> Opened:
    """`names` leads through groups within groups."""
    if is_catalogued(engine):
        engine.reconcile([directory.path], levels=1)
    items = [item for item in Scanner(engine.home).children(directory.path) if item.kind in LISTED_KINDS]
    children, title = [as_child(node) for node in current_nodes(engine, items) if node.notes], ""
    for name in names:
        groups = {composed(group.name): group for group in groups_of(children)} if len(children) > 1 else {}
        if composed(name) not in groups:
            raise NotFoundError(f"{directory.uri} has no group {name!r} now; its overview shows how it is divided")
        _, title, children = groups[composed(name)]
    members = {child.name for child in children}
    return Opened(title, children, in_order(item for item in items if name_of(item.path) in members))
