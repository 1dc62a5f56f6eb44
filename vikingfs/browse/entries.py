"""Describes what a scan found: from the catalog where that is current, and from the disk where it is not."""

from collections.abc import Iterable
from itertools import islice
from typing import Any

from ..documents.formats import INSTALL, format_of
from ..errors import UnreadableError, reason_of
from ..index.records import Node
from ..layers.sidecars import read_sidecar, sidecars_stamp
from ..layers.words import EMPTY, listed
from ..models.estimate import clip
from ..sync.engine import Engine
from ..tree.files import stamp_of
from ..tree.home import Home
from ..tree.scan import DiskEntry, Scanner
from ..uri import name_of, to_uri
from .texts import node_on_disk

LISTED_KINDS = ("note", "directory")
"""The others are listed only on request."""
_QUICK_ENTRIES = 600
_KINDS = {"note": "file", "skipped": "attachment"}


def is_catalogued(engine: Engine) -> bool:
    """A small new workspace is read on the spot. A large one is left to `sync`, and browsed from the disk."""
    if not engine.index.is_complete:
        if next(islice(Scanner(engine.home).walk(""), _QUICK_ENTRIES, None), None):
            return False
        engine.reconcile()
    return True


def current_nodes(engine: Engine, items: list[DiskEntry]) -> list[Node]:
    catalogued = is_catalogued(engine)
    reader = engine.index.reader
    known = {node.path: node for node in reader.nodes_at(item.path for item in items)}
    directories = [item.path for item in items if catalogued and item.kind == "directory"]
    moved_on = [
        path for path in directories if path not in known or known[path].stamp != sidecars_stamp(engine.home, path)
    ]
    if moved_on or (directories and reader.stale_directories()):  # an abstract also depends on its siblings
        engine.reconcile(moved_on, levels=0)
        known |= {node.path: node for node in reader.nodes_at(item.path for item in items)}
    return [_current(engine, item, known.get(item.path), catalogued) for item in items]


def _current(engine: Engine, item: DiskEntry, node: Node | None, catalogued: bool) -> Node:
    if item.kind == "directory":
        if node and node.is_dir and catalogued:
            return node if node.abstract else node._replace(abstract=EMPTY)
        return Node(item.path, is_dir=True, abstract=_provisional_abstract(engine.home, item.path, catalogued))
    if node and node.stamp == stamp_of(item.info):
        return node
    from ..sync.reading import modified_day  # slow to import, and seldom needed

    unread = f"converting it needs {INSTALL}" if format_of(item.path) else "its name matches no `include` pattern"
    reason = item.reason or unread
    if item.kind == "note":
        try:
            return node_on_disk(engine, item.path)
        except (OSError, UnreadableError) as error:
            reason = reason_of(error)
    return Node(item.path, size=item.info.st_size, date=modified_day(item.info), abstract=f"Not indexed: {reason}.")


def _provisional_abstract(home: Home, path: str, catalogued: bool) -> str:
    if catalogued:
        return "Not indexed: hidden or ignored."
    if body := read_sidecar(home, path, "abstract").body:
        return body
    try:
        names = sorted(name_of(item.path) for item in Scanner(home).children(path) if item.kind != "attachment")
    except OSError as error:
        return f"Cannot be listed: {reason_of(error)}."
    return f"Not yet summarised; run `vikingfs sync`. Holds {clip(listed(names[:20]), 40)}" if names else EMPTY


def entry_fields(item: DiskEntry, node: Node) -> dict[str, Any]:
    return node_fields(node) | {"kind": _KINDS.get(item.kind, item.kind)}


def node_fields(node: Node) -> dict[str, Any]:
    return {
        "uri": to_uri(node.path),
        "name": name_of(node.path),
        "kind": "directory" if node.is_dir else "file",
        "is_dir": bool(node.is_dir),
        "abstract": node.abstract,
        "title": node.title,
        "size": node.size,
        "tokens": node.tokens,
        "notes": node.notes,
        "date": node.date,
    }


def in_order(items: Iterable[DiskEntry]) -> list[DiskEntry]:
    return sorted(items, key=lambda item: (item.kind != "directory", item.path))
