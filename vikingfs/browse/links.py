"""`links`: what a note or directory points to, and what points to it."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from ..errors import UnreadableError
from ..index.linking import LinkResolver, OtherFiles
from ..index.reader import Reader
from ..index.records import ALIAS, NAME, LinkRow
from ..notes.links import link_key, linked_path, links_in
from ..notes.markdown import parse
from ..results import Link, Links
from ..sync.engine import Engine
from ..sync.field_rows import link_row
from ..tree.home import Home
from ..tree.paths import existing
from ..tree.scan import DiskEntry, excluded_entries
from ..uri import is_within, to_path, to_uri
from .texts import text_at


class LinkEnds(LinkResolver):
    """Where links lead at one moment: also to attachments, and to the notes that Obsidian excludes."""

    def __init__(self, home: Home, reader: Reader, excluded: list[DiskEntry], expected: Iterable[LinkRow] = ()):
        super().__init__(reader, expected)
        self._others, self._excluded = OtherFiles(home), dict[tuple[str, str], list[str]]()
        for item in excluded:
            if item.kind == "note":
                self._excluded.setdefault((NAME, link_key(item.path)), []).append(item.path)

    def _paths_with(self, key: str, value: str) -> list[str]:
        return list({*super()._paths_with(key, value), *self._excluded.get((key, value), ())})

    def of(self, source: str, target: str, is_wiki: bool) -> str | None:
        row = LinkRow(link_key(target), target, "", 0, is_wiki)
        return self.note(source, row) or self._others.find(source, row)


def links_of(engine: Engine, uri: str) -> Links:
    """For a directory, the links of all notes below it."""
    target = existing(engine.home, uri)
    engine.catch_up()
    engine.reconcile([target.path])
    excluded = excluded_entries(engine.home)
    found = _links(engine, target.path, excluded)
    # Each link is a claim about two files, so both are checked against the disk.
    ends = {end for link in (*found.outgoing, *found.incoming) for end in (link.source, link.target)}
    report = engine.reconcile(map(to_path, ends), levels=0)
    return _links(engine, target.path, excluded) if report.changed or report.removed else found


def _links(engine: Engine, path: str, excluded: list[DiskEntry]) -> Links:
    """What is excluded gives its own links only if it is named outright."""
    found, is_named = Links(to_uri(path), [], [], []), any(item.path == path for item in excluded)
    hidden = [item for item in excluded if is_named and is_within(item.path, path)]
    with engine.index.read() as view:
        notes = {place.id: place.path for place in view.within(path)}
        names = map(link_key, (*notes.values(), *(item.path for item in hidden), *view.values(notes, ALIAS)))
        outgoing, incoming = (
            [*view.links_from(notes), *_on_disk(engine, hidden)],
            [link for link in view.links_to(set(names)) if not is_within(link[0], path)],
        )
        resolver = LinkEnds(engine.home, view, excluded, (row for _, row in (*outgoing, *incoming)))
    for source, row in outgoing:
        end = resolver.of(source, row.target, row.is_wiki)
        link = Link(to_uri(source), row.line, row.target if end is None else to_uri(end), row.heading)
        (found.broken if end is None else found.outgoing).append(link)
    for source, row in incoming:
        end = resolver.note(source, row) or linked_path(source, row.target)
        if is_within(end, path) and (end == path or resolver.note(source, row)):
            found.incoming.append(Link(to_uri(source), row.line, to_uri(end), row.heading))
    return found


def _on_disk(engine: Engine, items: list[DiskEntry]) -> Iterator[tuple[str, LinkRow]]:
    for path in sorted(item.path for item in items if item.form == "text"):
        with suppress(OSError, UnreadableError):
            for link in links_in(parse(text_at(engine, path), path)):
                yield path, link_row(link)
