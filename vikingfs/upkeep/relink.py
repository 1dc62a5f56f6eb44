"""A move and its links: either each still leads to the node that it led to before, or a warning says which do not."""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import filterfalse
from typing import Any

from ..browse.links import LinkEnds
from ..documents.formats import CANVAS, format_of
from ..documents.source_code import is_code
from ..editing import journal
from ..editing.edits import Editor
from ..editing.unfinished import Unfinished
from ..errors import VikingError
from ..hashing import content_hash
from ..layers.words import counted
from ..layout import NOTE_SUFFIXES
from ..notes.frontmatter import parse_frontmatter
from ..notes.generated import is_source, read_generated
from ..notes.links import PlacedLink, WrittenLink, link_key, linked_path, placed_links
from ..notes.markdown import parse
from ..notes.syntax.canvas import canvas_links, in_json
from ..notes.text import Source, decode, split_lines
from ..results import Change
from ..sync.engine import Engine
from ..sync.field_rows import HIDDEN_LINK
from ..tree.contents import text_source
from ..tree.files import read_file
from ..tree.home import Home
from ..tree.paths import Target
from ..tree.scan import Scanner, excluded_entries
from ..uri import ROOT, is_within, name_of, parent_of, to_uri

MOVE = "move"

_Written = tuple[str, bool]
"""A link's target as written, and whether it is a wikilink."""

_Link = tuple[str, bool, str]
"""The same, and the path that it leads to."""

_NOTES_NAMED = 10
_NOT_IN_A_WIKILINK = re.compile(r"[#|\[\]\n]")
_NEEDS_ESCAPE = re.compile(r"""[ %#?{()<>:|'"\\]""")


def _ends_now(engine: Engine) -> LinkEnds:
    return LinkEnds(engine.home, engine.index.reader, excluded_entries(engine.home))


def move_without_links(engine: Engine, src: str, dst: str, editor: Editor) -> Change:
    """Each note has a warning of its own, so that a caller who sees only a subtree can be given just those."""
    source, destination = (target.path for target in editor.move_targets(src, dst))
    links: dict[str, list[_Link]] = {}
    with suppress(VikingError):  # a move needs no index, and the caller hears that it was not indexed
        if engine.run(lambda: engine.index.is_complete):  # a first sync may take minutes
            engine.run(engine.catch_up)
        links = engine.run(partial(_links_at_stake, engine, source, destination))[0]
    change = editor.mv(src, dst)
    broken = Counter[str]()
    with suppress(VikingError):
        broken = engine.run(partial(_broken, engine, source, destination, links)) if links else broken
    warnings = [
        f"the move broke {counted(n, 'link')} in {to_uri(path)}" for path, n in broken.most_common(_NOTES_NAMED)
    ]
    if len(broken) > _NOTES_NAMED:
        warnings.append(f"in all of {ROOT}, it broke {broken.total():,} links in {len(broken):,} notes")
    return replace(change, warnings=warnings)


def _broken(engine: Engine, source: str, destination: str, links: dict[str, list[_Link]]) -> Counter[str]:
    engine.reconcile([source, destination])
    ends, moved = _ends_now(engine), partial(_moved, source, destination)
    return Counter(
        moved(path)
        for path, written in links.items()
        for target, is_wiki, end in written
        if ends.of(moved(path), target, is_wiki) != moved(end)
    )


def _moved(source: str, destination: str, path: str) -> str:
    return destination + path[len(source) :] if is_within(path, source) else path


def move_with_links(engine: Engine, src: str, dst: str, editor: Editor) -> Change:
    source, destination = editor.move_targets(src, dst)
    engine.run(engine.reconcile)
    links, warnings = engine.run(partial(_links_at_stake, engine, source.path, destination.path))
    plan = {"source": source.path, "destination": destination.path, "links": links, "warnings": warnings}
    return finish_move(engine, Unfinished.begin(engine.home, MOVE, plan), plan, [], editor)


def finish_move(engine: Engine, task: Unfinished, plan: dict[str, Any], steps: list[Any], editor: Editor) -> Change:
    """Each step is a note that was about to be mended, with the hash that this gives it. Mending one twice could misdirect it."""
    source, destination, begun = plan["source"], plan["destination"], dict(steps)
    if not steps:
        _move(engine.home, task, source, destination, editor)
        task.note(["", ""])

    moved = partial(_moved, source, destination)

    def mend(wanted: dict[_Written, tuple[str, bool]], note: Target, data: bytes | None) -> bytes:
        if data is None:
            raise FileNotFoundError("it was removed meanwhile")
        if note.path in begun and (note.path != steps[-1][0] or begun[note.path] == content_hash(data)):
            return data
        if (mended := _mended(ends, wanted, warnings, note, data)) != data:
            task.note([note.path, content_hash(mended)])
        return mended

    updated: list[str] = []
    warnings: list[str] = [*plan.get("warnings", ())]
    engine.run(lambda: engine.reconcile([source, destination]))
    ends = _ends_now(engine)
    for path, links in plan["links"].items():
        # A link that was a true relative path stays one, even if its name alone would still find the note.
        wanted = {(target, is_wiki): (moved(end), linked_path(path, target) == end) for target, is_wiki, end in links}
        try:
            if editor.change(to_uri(moved(path)), "edit", partial(mend, wanted)).kept or moved(path) in begun:
                updated.append(to_uri(moved(path)))
        except (VikingError, OSError) as error:
            warnings.append(f"the links in {to_uri(moved(path))} were not updated: {error}")
    task.end()
    return Change(to_uri(destination), "mv", moved_from=to_uri(source), updated=updated, warnings=warnings)


def _move(home: Home, task: Unfinished, source: str, destination: str, editor: Editor) -> None:
    try:
        if os.path.lexists(home.locate(source)) or not os.path.lexists(home.locate(destination)):
            editor.mv(source, destination)
        elif [event[1:] for event in journal.read_events(home)[-1:]] != [("mv", source, destination)]:
            journal.record(home, "mv", source, destination)
    except (VikingError, OSError):
        task.end()  # nothing has changed
        raise


def _links_at_stake(engine: Engine, source: str, destination: str) -> tuple[dict[str, list[_Link]], list[str]]:
    """By file: the links in what moves, and those that share a name with it. Also warnings."""
    reader, excluded = engine.index.reader, excluded_entries(engine.home)
    ends = LinkEnds(engine.home, reader, excluded)
    files = [item.path for item in (*Scanner(engine.home).walk(""), *excluded)]
    names = set(map(link_key, [source, destination, *(path for path in files if is_within(path, source))]))
    own = reader.within(source)
    rows = reader.links_to(names) + reader.links_from(place.id for place in own)
    holders = {path for path, _ in rows} | {path for path in files if format_of(path) == CANVAS}
    holders |= {place.path for place in own if place.path.lower().endswith(NOTE_SUFFIXES)}
    holders |= {item.path for item in excluded if item.form == "text"}
    holders.update(*reader.holders((HIDDEN_LINK, name) for name in names).values())

    found, warnings = dict[str, list[_Link]](), []
    for path in sorted(filterfalse(is_code, holders)):  # there, `a[[b]]` is no link
        try:
            for placed in _links_in(path, decode(read_file(engine.home.locate(path)).data)):
                target, is_wiki = placed.link.target, placed.link.is_wiki
                if (is_within(path, source) or link_key(target) in names) and (
                    end := ends.of(path, target, is_wiki)
                ) is not None:
                    found.setdefault(path, []).append((target, is_wiki, end))
        except (VikingError, OSError) as error:
            warnings.append(f"the links in {to_uri(_moved(source, destination, path))} were not updated: {error}")
    return found, warnings


def _links_in(path: str, source: Source) -> Iterator[PlacedLink]:
    """What was said stays as it was said, also where a summary quotes it."""
    if format_of(path) == CANVAS:
        yield from canvas_links(source.shown)
    elif not (document := parse(source.text, path)).is_transcript:
        is_generated = read_generated(source.text) is not None
        for placed in placed_links(source.raw, document):
            if not is_generated or is_source(document.lines[placed.link.line - 1]):
                yield placed


def _mended(
    ends: LinkEnds, wanted: dict[_Written, tuple[str, bool]], warnings: list[str], note: Target, data: bytes
) -> bytes:
    source, is_canvas = text_source(note, data), format_of(note.path) == CANVAS
    top = parse_frontmatter(split_lines(source.text)).line_count
    replacements = []
    for link, start, stop, is_path in _links_in(note.path, source):
        if (link.target, link.is_wiki) not in wanted:
            continue
        end, was_literal = wanted[link.target, link.is_wiki]
        is_literal = was_literal and not link.is_wiki
        leads = linked_path(note.path, link.target) if is_literal else ends.of(note.path, link.target, link.is_wiki)
        if leads == end:
            continue
        spelled = end if is_path else _spelled(ends, note.path, link, end)
        is_verbatim = not is_path and (link.is_wiki or link.target.startswith(ROOT))
        breaks_frontmatter = link.line <= top and not _fits_its_string(spelled, source.raw[start - link.start : start])
        if (is_verbatim and _NOT_IN_A_WIKILINK.search(spelled)) or breaks_frontmatter:
            warnings.append(
                f"the link in {note.uri}, line {link.line}, cannot spell the name {name_of(end)}; mend it by hand"
            )
        else:
            replacements.append((start, stop, in_json(spelled) if is_canvas else spelled))
    return source.replaced(sorted(replacements))


def _fits_its_string(name: str, before: str) -> bool:
    """In frontmatter, after that much of its line."""
    return '"' not in name and "\\" not in name and ("'" not in name or not re.search(r"(?<!\w)'", before))


def _spelled(ends: LinkEnds, note: str, link: WrittenLink, end: str) -> str:
    """In the style of the old link."""
    if end.lower().endswith(NOTE_SUFFIXES) and not link.target.lower().endswith(NOTE_SUFFIXES):
        bare = end.rpartition(".")[0]
    else:
        bare = end
    if link.is_wiki:
        return name_of(bare) if "/" not in link.target and ends.of(note, name_of(bare), True) == end else bare
    if link.target.startswith(ROOT):
        return to_uri(end)
    path = f"/{bare}" if link.target.startswith("/") else posixpath.relpath(f"/{bare}", f"/{parent_of(note)}")
    return _NEEDS_ESCAPE.sub(lambda char: f"%{ord(char[0]):02X}", path) + "/" * link.target.endswith("/")
