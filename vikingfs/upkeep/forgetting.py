"""`forget`: finds the sentences that hold a text in every place, and erases just those."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from ..browse.texts import text_at
from ..documents.converter import convert
from ..documents.formats import format_of
from ..editing import journal
from ..editing.batch import notes_under, salvage
from ..editing.erased import Erased
from ..editing.history import erase, unfolded
from ..editing.unfinished import Unfinished
from ..editing.versions import VERSION_NAME, Archive
from ..errors import StorageError, UnreadableError, VikingError
from ..layers.sidecars import is_generated, remove_generated
from ..layers.striking import FORGOTTEN, Span, pattern_for, spans_holding, struck
from ..layout import CARD_PATH, FACT_PATH, LADDER, MEMORY_FOLDERS, RESOURCES, SESSIONS, SIDECAR_NAMES, is_curated
from ..memory.committing import refresh
from ..memory.prompt.snapshot import frozen_snapshots
from ..notes.fact import EXTRACTED, parse
from ..notes.generated import HAND, read_generated
from ..notes.likeness import normal
from ..results import Change, Forgotten, Holder
from ..sync.engine import Engine
from ..sync.writer import editing
from ..tree.files import read_file
from ..tree.ignore import Rules
from ..tree.scan import Scanner, excluded_entries
from ..uri import ROOT, is_within, join, name_of, to_uri
from .purge import remaining_copies, rewrite_version, sweep
from .traces import Copy, words_in

FORGET = "forget"
_ATTACHMENT_BYTES = 2_000_000


class _Held(NamedTuple):
    copy: Copy
    text: str
    spans: list[Span]
    goes_whole: bool = False

    @property
    def sentences(self) -> list[str]:
        return [self.text[start:end] for start, end in self.spans]

    @property
    def kind(self) -> str:
        path = self.copy.path
        if not self.copy.is_live:
            return "history"
        if name_of(path) in SIDECAR_NAMES.values():
            return "sidecar"
        if read_generated(self.text):
            return "rollup" if is_within(path, LADDER) else "summary"
        if FACT_PATH.fullmatch(path) or CARD_PATH.fullmatch(path):
            return "fact" if FACT_PATH.fullmatch(path) else "card"
        return "entry" if is_curated(path) else "transcript" if self.is_transcript else "note"

    @property
    def is_transcript(self) -> bool:
        return "\n<!-- messages from " in self.text

    @property
    def rest(self) -> str:
        """A conversation shows that something was said there."""
        return struck(self.text, self.spans, FORGOTTEN if self.is_transcript else "")


def forget(engine: Engine, text: str, apply: bool) -> Forgotten:
    pattern = pattern_for(text)
    if not apply:
        return engine.run(lambda: _preview(engine, pattern))
    if unstored := engine.queue.finish(engine.home):
        raise StorageError(f"{unstored[0]}; they may hold the text, so nothing was erased")
    with engine.changing("generated", "files"):
        engine.backend.require_shared()
        held = engine.run(lambda: _held(engine, pattern))
        if locked := [
            each.copy.path for each in held if each.copy.is_live and not os.access(each.copy.location, os.W_OK)
        ]:
            raise StorageError(f"{to_uri(locked[0])} holds the text but is read-only; nothing was erased")
        places = _places(engine, pattern, held)
        # The plan is one more copy of the text, until the last of the others is gone.
        task = Unfinished.begin(engine.home, FORGET, {"text": text})
        try:
            return Forgotten(places, True, _erase(engine, task, text, held))
        except (VikingError, OSError) as error:
            raise StorageError(f"the text is not yet erased everywhere; the next command goes on: {error}") from None


def finish_forgetting(engine: Engine, task: Unfinished, plan: dict[str, str]) -> Change:
    return Change(ROOT, FORGET, warnings=_erase(engine, task, plan["text"], _held(engine, pattern_for(plan["text"]))))


def _copies(engine: Engine) -> Iterator[Copy]:
    """What is indexed, what Obsidian excludes, the memory's files even if they are ignored, the sidecars, and all of history."""
    home = engine.home
    engine.reconcile()
    places = engine.index.reader.within("")
    paths = {place.path for place in places if not place.is_dir}
    paths.update(item.path for item in excluded_entries(home) if item.kind == "note")
    paths.update(note for folder in MEMORY_FOLDERS if folder != RESOURCES for note in notes_under(home, folder))
    paths.update(join(place.path, name) for place in places if place.is_dir for name in SIDECAR_NAMES.values())
    yield from (Copy(path, home.locate(path), True) for path in sorted(paths))
    for inner, location in sorted(unfolded("", home.own("history"), strict=False)):
        steps = [step for step in inner.split("/") if not VERSION_NAME.fullmatch(step)]
        if len(steps) <= inner.count("/") and os.path.isfile(location):
            yield Copy("/".join(steps), location, False)


def _held(engine: Engine, pattern: re.Pattern[str]) -> list[_Held]:
    """A learned fact goes whole, since its name quotes it. It may quote a part of the sentence that lacks the text."""
    held, facts, rules = [], [], Rules(engine.home)
    for copy in _copies(engine):
        text = "" if rules.is_converted(copy.path) else copy.text or ""
        found = _Held(copy, text, spans_holding(text, pattern))
        if FACT_PATH.fullmatch(copy.path):
            facts.append(found)
        elif found.spans:
            held.append(found)
    said = "\n".join(normal(sentence) for each in held if each.is_transcript for sentence in each.sentences)
    for each in facts:
        fact = parse(each.copy.path, each.text)
        if fact.source == EXTRACTED and fact.text and (each.spans or normal(fact.text) in said):
            start = each.text.rfind(fact.text)
            held.append(each._replace(spans=[(start, start + len(fact.text))], goes_whole=True))
        elif each.spans:
            is_named = bool(pattern.search(name_of(each.copy.path)))
            held.append(each._replace(goes_whole=is_named or not parse(each.copy.path, each.rest).text))
    return held


def _places(engine: Engine, pattern: re.Pattern[str], held: list[_Held]) -> list[Holder]:
    places = [
        Holder(each.kind, to_uri(each.copy.path), each.text.count("\n", 0, start) + 1, each.text[start:end])
        for each in held
        for start, end in each.spans
    ]
    for _, text in frozen_snapshots(engine.home):
        places += [Holder("snapshot", "", 0, text[start:end]) for start, end in spans_holding(text, pattern)]
    indexed = engine.index.reader.nodes_at({each.copy.path for each in held if each.copy.is_live})
    return places + [Holder("index", to_uri(node.path), 0, "") for node in sorted(indexed)]


def _preview(engine: Engine, pattern: re.Pattern[str]) -> Forgotten:
    places = _places(engine, pattern, _held(engine, pattern))
    return Forgotten(places, False, [f"it cannot be erased from {place}" for place in _out_of_reach(engine, pattern)])


def _out_of_reach(engine: Engine, pattern: re.Pattern[str]) -> Iterator[str]:
    unread = dict(engine.index.reader.skipped())
    for item in Scanner(engine.home, with_excluded=True).walk(""):
        is_read = (item.kind == "attachment" or item.path in unread) and item.info.st_size <= _ATTACHMENT_BYTES
        if is_read and pattern.search(salvage(engine.home.locate(item.path))):
            yield f"{to_uri(item.path)}, which is not a note"
    rules = Rules(engine.home)
    for copy in _copies(engine):
        if not os.path.lexists(copy.location):
            continue
        if pattern.search(copy.path) and not FACT_PATH.fullmatch(copy.path):
            yield f"the name of {copy.place}; `rm --purge` erases that"
        elif rules.is_converted(copy.path):
            if pattern.search(_text_of_document(engine, copy)) or pattern.search(salvage(copy.location)):
                yield f"{copy.place}, as a document is never changed; `rm --purge` erases all of it"
        elif (text := copy.text) is None and pattern.search(copy.remains):
            yield f"{copy.place}, which is not readable text"
        elif text and pattern.search(struck(text, spans_holding(text, pattern), FORGOTTEN)):
            yield f"the labels or fields of {copy.place}"


def _text_of_document(engine: Engine, copy: Copy) -> str:
    with suppress(OSError, UnreadableError):
        if copy.is_live:
            return text_at(engine, copy.path)
        return convert(format_of(copy.path), read_file(copy.location).data).text
    return ""


def _erase(engine: Engine, task: Unfinished, text: str, held: list[_Held]) -> list[str]:
    """Each step can be repeated. Returns warnings."""
    home, erased, pattern = engine.home, Erased(engine.home), pattern_for(text)
    sentences = [sentence for each in held if each.kind != "sidecar" for sentence in each.sentences]
    # The end of a wrapped sentence may be two everyday words, which must not be barred for good.
    erased.add_sentences(s for s in sentences if pattern.search(s) or s.count(" ") > 3 or words_in(s) & words_in(text))
    gone = {each.copy.path for each in held if each.goes_whole and each.copy.is_live}
    # Summaries are made anew from what is left. What then still holds the text was written by someone.
    _rewrite(engine, [each for each in held if not ((note := read_generated(each.text)) and note.by != HAND)])
    if os.path.isdir(home.locate(SESSIONS)):
        refresh(engine, extend=False, anew=True)
    _rewrite(engine, _held(engine, pattern))
    archive = Archive(home)
    for kept in (kept for path in gone for kept in archive.versions_of(path) if kept.location):
        erase(home, kept.location)
    journal.rewrite(home, (event for event in archive.timeline.events if gone.isdisjoint((event.path, event.to))))
    for name, frozen in frozen_snapshots(home):
        if pattern.search(frozen):
            home.drop_state(name)
    left = engine.run(lambda: sweep(engine, gone, words_in(" ".join(sentences))))
    task.end()
    return remaining_copies(
        engine, "", [*left, *_out_of_reach(engine, pattern)], "backups, and text that says it in other words"
    )


def _rewrite(engine: Engine, held: list[_Held]) -> None:
    with editing(engine) as batch:
        for each in held:
            copy = each.copy
            if name_of(copy.path) in SIDECAR_NAMES.values() and (
                is_generated(copy.location) or not os.path.exists(copy.location)
            ):
                remove_generated(os.path.dirname(copy.location))
            elif not copy.is_live:
                rewrite_version(engine.home, copy.location, None if each.goes_whole else each.rest)
            elif batch.read(copy.path) == each.text:  # or else it was saved just now, and the next round has it
                batch.put(copy.path, None if each.goes_whole else each.rest, keep=False)
