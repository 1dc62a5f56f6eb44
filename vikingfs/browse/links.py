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
    found, others = Links(to_uri(path), [], [], []), OtherFiles(engine.home)
    with engine.index.read() as view:
        notes = {place.id: place.path for place in view.within(path)}
        names = map(link_key, (*notes.values(), *view.values(notes, ALIAS)))
        outgoing, incoming = (
            view.links_from(notes),
            [link for link in view.links_to(set(names)) if not is_within(link[0], path)],
        )
        resolver = LinkResolver(view, (row for _, row in (*outgoing, *incoming)))
    for source, row in outgoing:
        end = resolver.note(source, row) or others.find(source, row)
        link = Link(to_uri(source), row.line, row.target if end is None else to_uri(end), row.heading)
        (found.broken if end is None else found.outgoing).append(link)
    for source, row in incoming:
        end = resolver.note(source, row) or linked_path(source, row.target)
        if is_within(end, path) and (end == path or resolver.note(source, row)):
            found.incoming.append(Link(to_uri(source), row.line, to_uri(end), row.heading))
    return found
