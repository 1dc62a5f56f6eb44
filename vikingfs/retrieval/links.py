"""Where links lead. Wikilinks resolve as in Obsidian: by path, then by name, then by alias."""

from contextlib import suppress
from functools import cached_property

from ..errors import VikingError
from ..index.catalog import Catalog
from ..index.records import LinkRow
from ..results import Link, Links
from ..sync.engine import Engine
from ..sync.reading import ALIAS, NAME, fold_value
from ..tree.home import Home
from ..tree.ignore import NOTE_SUFFIXES
from ..tree.links import link_key, linked_path
from ..tree.paths import existing, resolve
from ..tree.scan import Scanner
from ..uri import depth_of, is_within, parent_of, to_path, to_uri


class LinkResolver:
    def __init__(self, catalog: Catalog):
        self._catalog = catalog
        self._named: dict[tuple[str, str], list[str]] = {}

    def note(self, source: str, link: LinkRow) -> str | None:
        """The path of the indexed note that a link in `source` leads to."""
        named = self._paths_with(NAME, link.key)
        literal = linked_path(source, link.target)
        if not link.is_wiki and literal in named:
            return literal
        wanted = _comparable(link.target.lstrip("/"))
        ranked = [
            (_comparable(path) != _comparable(literal), _comparable(path) != wanted, *_nearness(source, path))
            for path in named
            if _comparable(path) == _comparable(literal) or f"/{_comparable(path)}".endswith(f"/{wanted}")
        ]
        if not link.is_wiki:  # Obsidian also writes markdown links from the root, or by a unique name
            ranked = [rank for rank in ranked if not rank[0] or not rank[1] or len(named) == 1]
        if ranked:
            return min(ranked)[-1]
        aliased = self._paths_with(ALIAS, fold_value(link.target)) if link.is_wiki else []
        return min(aliased, key=lambda path: _nearness(source, path), default=None)

    def _paths_with(self, key: str, value: str) -> list[str]:
        if (key, value) not in self._named:
            places = self._catalog.places("id", self._catalog.ids_with(key, value))
            self._named[key, value] = [place.path for place in places]
        return self._named[key, value]


def _comparable(path: str) -> str:
    folded = fold_value(path)
    return folded.rpartition(".")[0] if folded.endswith(NOTE_SUFFIXES) else folded


def _nearness(source: str, path: str) -> tuple[bool, int, bool, str]:
    return not path.startswith(parent_of(source) + "/"), depth_of(path), not path.endswith(".md"), path


def links_of(engine: Engine, uri: str) -> Links:
    """For a directory, the links of all notes below it."""
    target = existing(engine.home, uri)
    engine.catch_up()
    engine.reconcile([target.path])
    found = _links(engine, target.path)
    # Each link is a claim about two files, so both are checked against the disk.
    ends = {end for link in (*found.outgoing, *found.incoming) for end in (link.source, link.target)}
    report = engine.reconcile(map(to_path, ends), levels=0)
    return _links(engine, target.path) if report.changed or report.removed else found


def _links(engine: Engine, path: str) -> Links:
    catalog, found = engine.index.catalog, Links(to_uri(path), [], [], [])
    resolver, others = LinkResolver(catalog), OtherFiles(engine.home)
    with engine.index.reading():
        notes = sorted(catalog.places("id", catalog.ids_within(path)), key=lambda place: place.path)
        for note in notes:
            for row in catalog.links_from(note.id):
                end = resolver.note(note.path, row) or others.find(note.path, row)
                link = Link(to_uri(note.path), row.line, row.target if end is None else to_uri(end), row.heading)
                (found.broken if end is None else found.outgoing).append(link)
        aliases = {link_key(alias) for note in notes for alias in catalog.values_of(note.id, ALIAS)}
        for source, row in catalog.links_to({link_key(note.path) for note in notes} | aliases):
            if not is_within(source, path):
                end = resolver.note(source, row) or linked_path(source, row.target)
                if is_within(end, path) and (end == path or resolver.note(source, row)):
                    found.incoming.append(Link(to_uri(source), row.line, to_uri(end), row.heading))
    return found


class OtherFiles:
    """Attachments and directories, which the catalog does not list by name."""

    def __init__(self, home: Home):
        self._home = home

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        named: dict[str, list[str]] = {}
        for item in Scanner(self._home).walk(""):
            if item.kind == "attachment":
                named.setdefault(link_key(item.path), []).append(item.path)
        return named

    def find(self, source: str, link: LinkRow) -> str | None:
        for path in linked_path(source, link.target), linked_path("", link.target):
            with suppress(VikingError, OSError):
                if (target := resolve(self._home, path)).info and not (link.is_wiki and target.is_dir):
                    return target.path
        if link.key.rpartition(".")[0] and (link.is_wiki or "/" not in link.target):
            named = [
                path
                for path in self._by_name.get(link.key, ())
                if fold_value(f"/{path}").endswith(fold_value(f"/{link.target}"))
            ]
            return min(named, key=lambda path: _nearness(source, path), default=None)
        return None
