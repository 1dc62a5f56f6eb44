"""`mv --update-links`: after a move, every link still leads to the node that it led to before."""

import os
import posixpath
import re
from functools import partial
from typing import Any

from ..editing import journal
from ..editing.edits import Editor
from ..editing.unfinished import Unfinished
from ..errors import VikingError
from ..hashing import content_hash
from ..index.linking import LinkResolver, OtherFiles
from ..index.records import LinkRow
from ..layout import NOTE_SUFFIXES
from ..notes.generated import is_source, read_generated
from ..notes.links import WrittenLink, link_key, linked_path, links_in
from ..notes.markdown import parse
from ..results import Change
from ..tree.contents import text_source
from ..tree.home import Home
from ..tree.paths import Target
from ..tree.scan import Scanner
from ..uri import ROOT, is_within, name_of, parent_of, to_uri
from .engine import Engine

MOVE = "move"

_Written = tuple[str, bool]
"""A link's target as written, and whether it is a wikilink."""

_LINE_END = re.compile(r"\r\n|\r|\n")
_NOT_IN_A_WIKILINK = re.compile(r"[#|\[\]\n]")
_NEEDS_ESCAPE = re.compile(r"""[ %#()<>:|'"\\]""")


class _Ends:
    """Where links lead at one moment."""

    def __init__(self, engine: Engine):
        self._notes, self._others = LinkResolver(engine.index.reader), OtherFiles(engine.home)

    def of(self, source: str, target: str, is_wiki: bool) -> str | None:
        row = LinkRow(link_key(target), target, "", 0, is_wiki)
        return self._notes.note(source, row) or self._others.find(source, row)


def move_with_links(engine: Engine, src: str, dst: str, editor: Editor) -> Change:
    source, destination = editor.move_targets(src, dst)
    at_stake = engine.run(partial(_links_at_stake, engine, source.path, destination.path))
    links = {path: [(*written, end) for written, end in ends.items()] for path, ends in at_stake.items()}
    plan = {"source": source.path, "destination": destination.path, "links": links}
    return finish_move(engine, Unfinished.begin(engine.home, MOVE, plan), plan, [], editor)


def finish_move(engine: Engine, task: Unfinished, plan: dict[str, Any], steps: list[Any], editor: Editor) -> Change:
    """Each step is a note that was about to be mended, with the hash that this gives it. Mending one twice could misdirect it."""
    source, destination, begun = plan["source"], plan["destination"], dict(steps)
    if not steps:
        _move(engine.home, task, source, destination, editor)
        task.note(["", ""])

    def moved(path: str) -> str:
        return str(destination + path[len(source) :]) if is_within(path, source) else path

    def mend(wanted: dict[_Written, tuple[str, bool]], note: Target, data: bytes | None) -> bytes:
        if data is None:
            raise FileNotFoundError("it was removed meanwhile")
        if note.path in begun and (note.path != steps[-1][0] or begun[note.path] == content_hash(data)):
            return data
        if (mended := _mended(ends, wanted, warnings, note, data)) != data:
            task.note([note.path, content_hash(mended)])
        return mended

    updated: list[str] = []
    warnings: list[str] = []
    engine.run(lambda: engine.reconcile([source, destination]))
    ends = _Ends(engine)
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


def _links_at_stake(engine: Engine, source: str, destination: str) -> dict[str, dict[_Written, str]]:
    """By note: the links in what moves, and those that share a name with it."""
    engine.reconcile()
    reader, ends = engine.index.reader, _Ends(engine)
    names = [source, destination, *(item.path for item in Scanner(engine.home).walk(source))]
    rows = reader.links_to(set(map(link_key, names)))
    rows += reader.links_from(place.id for place in reader.within(source))
    found: dict[str, dict[_Written, str]] = {}
    for path, row in rows:
        if (end := ends.of(path, row.target, row.is_wiki)) is not None:
            found.setdefault(path, {})[row.target, bool(row.is_wiki)] = end
    return found


def _mended(
    ends: _Ends, wanted: dict[_Written, tuple[str, bool]], warnings: list[str], note: Target, data: bytes
) -> bytes:
    source = text_source(note, data)
    line_starts = [0, *(match.end() for match in _LINE_END.finditer(source.raw))]
    replacements = []
    document = parse(source.text, note.path)
    is_generated = read_generated(source.text) is not None
    for link in links_in(document):
        # What was said stays as it was said, also where a summary quotes it.
        is_quote = document.is_transcript or (is_generated and not is_source(document.lines[link.line - 1]))
        if (link.target, link.is_wiki) in wanted and not is_quote:
            end, was_literal = wanted[link.target, link.is_wiki]
            leads = (
                linked_path(note.path, link.target)
                if was_literal and not link.is_wiki
                else ends.of(note.path, link.target, link.is_wiki)
            )
            if leads == end:
                continue
            spelled = _spelled(ends, note.path, link, end)
            is_verbatim = link.is_wiki or link.target.startswith(ROOT)
            breaks_yaml = link.line <= document.frontmatter.line_count and any(quote in spelled for quote in "'\"")
            if (is_verbatim and _NOT_IN_A_WIKILINK.search(spelled)) or breaks_yaml:
                warnings.append(
                    f"the link in {note.uri}, line {link.line}, cannot spell the name {name_of(end)}; mend it by hand"
                )
            else:
                start = line_starts[link.line - 1]
                replacements.append((start + link.start, start + link.end, spelled))
    return source.replaced(sorted(replacements))


def _spelled(ends: _Ends, note: str, link: WrittenLink, end: str) -> str:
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
