"""A note as the page shows it, and where a note has gone."""

import os
from dataclasses import dataclass
from functools import cache

from ...browse.links import LinkEnds
from ...browse.reading import lines_of
from ...documents.formats import TEXTUAL, format_of
from ...editing.batch import Batch
from ...editing.versions import Archive
from ...errors import NotFoundError, VikingError
from ...layout import NOTE_SUFFIXES
from ...memory.conversations.transcripts import Library
from ...memory.people.agreeing import as_believed
from ...models.estimate import estimate_tokens
from ...notes.markdown import parse
from ...results import Version
from ...sync.engine import Engine
from ...tree.paths import Target
from ...tree.scan import Scanner, excluded_entries
from ...uri import to_path, to_uri
from ...verbs.access import Access
from .rendering import Element, Resolve, TooDeepError, rendered

_RENDERED_CHARS = 400_000


@dataclass
class Shown:
    text: str
    tokens: int
    body: list[Element | str] | None
    """None if it is shown as its source."""
    hash: str = ""
    is_editable: bool = False
    is_out_of_step: bool = False
    """The body is what agents are told, which a card's or a fact's file does not yet say."""
    part: tuple[int, int] | None = None
    """The lines of the heading, block or message that was asked for."""
    parts: tuple[str, ...] = ()
    """The files of its conversation."""


def show_overview(engine: Engine, access: Access, uri: str) -> Shown:
    text = access.call("overview", {"uri": uri})
    return Shown(text, estimate_tokens(text), _body(engine, access, text, f"{access.node(uri).path}/overview.md"))


def show_note(engine: Engine, access: Access, uri: str, part: str) -> Shown:
    target = access.node(uri)
    # The hash is taken first: if the file changes in between, a save fails rather than overwrites.
    digest, text = access.call("stat", {"uri": target.uri}).hash, access.call("read", {"uri": target.uri})
    path, form = target.path, format_of(target.path)
    believed = as_believed(Batch(engine.home), path, text)
    is_markdown = bool(form) or (path.lower().endswith(NOTE_SUFFIXES) and not path.lower().endswith(".txt"))
    body = _body(engine, access, believed, path) if is_markdown else None
    shown = Shown(text, estimate_tokens(text), body, digest, not form or form in TEXTUAL, believed != text)
    if session := Library(Batch(engine.home)).holding(path):
        shown.parts = tuple(filter(access.sees, map(to_uri, session.parts)))
    try:
        shown.part = lines_of(target, text, part, None) if part else None
    except VikingError:
        shown.part = None  # the page says so
    return shown


def _body(engine: Engine, access: Access, text: str, path: str) -> list[Element | str] | None:
    if len(text) > _RENDERED_CHARS:
        return None
    try:
        return rendered(parse(text, path), _resolver(engine, access, path.lstrip("/")))
    except TooDeepError:
        return None


def _resolver(engine: Engine, access: Access, source: str) -> Resolve:
    """What the token may not see is like what is not there."""
    ends = cache(lambda: LinkEnds(engine.home, engine.index.reader, excluded_entries(engine.home)))

    @cache
    def resolve(name: str, is_wiki: bool) -> str | None:
        path = ends().of(source, name, is_wiki) if name else source
        return to_uri(path) if path is not None and access.reaches(to_uri(path)) else None

    return resolve


def trace_of(target: Target) -> str:
    """What a file or folder keeps when it is moved by hand."""
    return _trace(os.lstat(target.location), target.is_dir)


def _trace(info: os.stat_result, is_dir: bool) -> str:
    return f"{info.st_ino}/" if is_dir else f"{info.st_ino}/{info.st_size}/{info.st_mtime_ns}"


def whereabouts(engine: Engine, access: Access, uri: str, trace: str) -> str:
    """Where what was at `uri` is now: the same file or folder, or where `mv` last took it."""
    home, path = engine.home, to_path(access.place(uri))
    items = [each for each in Scanner(home).walk(access.top) if each.kind in ("note", "directory")]
    same = [each.path for each in items if _trace(each.info, each.kind == "directory") == trace]
    if not same:
        timeline = Archive(home).timeline
        events = (each for each in reversed(timeline.events) if f"{path}/".startswith(f"{each.path}/"))
        if (last := next(events, None)) and last.action == "mv":
            same = [each.path for each in items if each.path == timeline.path_now(path, last.id)]
    if len(same) != 1 or not access.reaches(to_uri(same[0])):
        raise NotFoundError(f"{uri} is not there")
    return to_uri(same[0])


def versions_of(engine: Engine, access: Access, uri: str) -> list[dict[str, object]]:
    """Each with `now`: where its note is today, under which its diff is asked for."""
    versions: list[Version] = access.call("history", {"uri": uri})
    timeline = Archive(engine.home).timeline
    return [vars(each) | {"now": to_uri(timeline.path_now(to_path(each.uri), each.id))} for each in versions]
