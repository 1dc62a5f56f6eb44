"""`links`: what a note or directory points to, and what points to it."""

from ..index.linking import LinkResolver, OtherFiles
from ..index.records import ALIAS
from ..notes.links import link_key, linked_path
from ..results import Link, Links
from ..sync.engine import Engine
from ..tree.paths import existing
from ..uri import is_within, to_path, to_uri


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
