"""`abstract` and `overview`, remembered together with the stamps of the files that they rest on."""

import os
import time
from dataclasses import dataclass

from ..documents.formats import format_of
from ..documents.source_code import is_code, outlined
from ..hashing import content_hash
from ..index.backend import Index
from ..layers.directories.abstract import Siblings
from ..layers.directories.listing import directory_overview
from ..layers.directories.profile import profile_of
from ..layers.outline import SHORT_TOKENS, Outline, file_overview
from ..layers.replies import ReplyCache
from ..layers.sidecars import read_sidecar, sidecar_path
from ..layout import CARD_PATH
from ..models.estimate import clip, estimate_tokens
from ..notes.markdown import parse
from ..sync.describing.drafts import LARGE
from ..sync.engine import Engine
from ..sync.reading import as_child, markdown_name
from ..tree.contents import read_content
from ..tree.files import UNTRUSTED, stamp_at, trusted_stamp, trusted_stamp_at
from ..tree.home import Home
from ..tree.paths import Target, existing, spelled_out, split_groups
from ..tree.scan import Scanner
from .entries import LISTED_KINDS, current_nodes, is_catalogued
from .groups import open_group
from .lookups import item_of
from .texts import is_document, node_on_disk, text_of

_REMEMBERED = 4096
_NOTES_ALWAYS_CHECKED = 12
_NOTES_CHECKED_TO_THE_BOTTOM = 300
_RECHECK_SECONDS = 1.0

_Stamps = list[tuple[str, int]]


@dataclass(slots=True)
class _Answer:
    text: str
    stamps: _Stamps
    note_stamps: _Stamps
    """Of a larger directory's notes. Only an edit in place shows nowhere else, so these are checked less often."""
    checked: float
    index: tuple[Index, int | None] | None
    """With its stamp, if the text may change with no file changing."""


class UpperLayers:
    def __init__(self, engine: Engine):
        self._engine = engine
        self._answers: dict[tuple[str, str], _Answer] = {}

    def get(self, layer: str, uri: str) -> str:
        answer = self._answers.get((layer, uri)) if isinstance(uri, str) else None
        if answer is not None and _unchanged(answer.stamps) and (not answer.index or _is_as_it_was(*answer.index)):
            if not answer.note_stamps or time.monotonic() < answer.checked + _RECHECK_SECONDS:
                return answer.text
            if _unchanged(answer.note_stamps):
                answer.checked = time.monotonic()
                return answer.text
        if group := self._engine.run(lambda: split_groups(self._engine.home, uri)):
            return self._engine.run(lambda: _layer_of_group(self._engine, layer, *group))
        answer = self._engine.run(
            lambda: self._answer(layer, existing(self._engine.home, spelled_out(self._engine.home, uri)))
        )
        if len(self._answers) >= _REMEMBERED:
            self._answers.clear()
        self._answers[layer, uri] = answer
        return answer.text

    def _answer(self, layer: str, target: Target) -> _Answer:
        engine = self._engine
        stamps, notes = [(target.location, trusted_stamp_at(target.location))], []
        # The model may write a file's at any time, and the settings say how a document is read.
        is_from_index = not target.is_dir and bool(engine.home.chat or format_of(target.path))
        if layer == "overview" and CARD_PATH.fullmatch(target.path):  # it rests on facts too, so it is made anew
            stamps.append((target.location, UNTRUSTED))
        if target.is_dir:
            sidecar = engine.home.locate(sidecar_path(target.path, layer))
            stamps.append((sidecar, trusted_stamp_at(sidecar)))
            is_from_index = (
                not engine.sidecars.is_on
                or not os.path.exists(sidecar)
                or _lists_more(engine, target.path)
                or _sidecars_may_lag(engine)
            )
            scanner, is_small = Scanner(engine.home), _is_small(engine, target.path)
            below = scanner.walk(target.path) if is_small else scanner.children(target.path)
            notes = [(engine.home.locate(item.path), trusted_stamp(item.info)) for item in below]
            if len(notes) <= _NOTES_ALWAYS_CHECKED:
                stamps, notes = stamps + notes, []
        index = (engine.index, engine.index.stamp()) if is_from_index else None
        return _Answer(layer_of(engine, layer, target), stamps, notes, time.monotonic(), index)


def _is_as_it_was(index: Index, stamp: int | None) -> bool:
    return stamp is not None and index.stamp() == stamp


def _lists_more(engine: Engine, directory: str) -> bool:
    """Than its sidecar, which leaves out what git ignores."""
    node = engine.index.reader.node(directory)
    return node is not None and bool(node.details.get("withheld"))


def _sidecars_may_lag(engine: Engine) -> bool:
    """Behind a write, as they do where a directory is large."""
    root = engine.index.reader.node("")
    return root is not None and root.notes > LARGE


def _unchanged(stamps: _Stamps) -> bool:
    for location, stamp in stamps:  # noqa: SIM110 - a generator would double the cost of a warm call
        if stamp_at(location) != stamp:
            return False
    return True


def _is_small(engine: Engine, directory: str) -> bool:
    node = engine.index.reader.node(directory)
    return node is not None and node.notes <= _NOTES_CHECKED_TO_THE_BOTTOM


def live_card(home: Home, path: str) -> str:
    from ..editing.batch import Batch  # slow to import, and few reads meet a card
    from .people import Roster

    return Roster(Batch(home)).live_card(path)


def overview_source(engine: Engine, target: Target) -> tuple[str, str]:
    """A file's text, and what a model has written of it."""
    content = read_content(target)
    if CARD_PATH.fullmatch(target.path):
        return live_card(engine.home, target.path), ""
    by_model = ReplyCache(engine.home).layers(content_hash(content.data))
    return text_of(engine, target, content), " ".join(by_model or ()).strip()


def _layer_of_group(engine: Engine, layer: str, directory: Target, names: list[str]) -> str:
    title, children, _ = open_group(engine, directory, names)
    profile = profile_of("", children)
    abstract = f"{title[:1].upper()}{title[1:]}. {Siblings([profile]).abstract(profile)}"
    return clip(abstract, 100) if layer == "abstract" else directory_overview(abstract, children)


def _overview_of_file(engine: Engine, target: Target) -> str:
    text, by_model = overview_source(engine, target)
    is_converted = is_document(engine, target.path)
    if not (is_converted or is_code(target.path)) or estimate_tokens(text) <= SHORT_TOKENS:
        return file_overview(text, target.path, by_model)
    opening = by_model or node_on_disk(engine, target.path).abstract
    if is_converted:
        return file_overview(text, markdown_name(target.path), opening)
    return Outline(text, outlined(parse(text, target.path), target.path), target.path).whole(opening)


def layer_of(engine: Engine, layer: str, target: Target, *, check_all: bool = False) -> str:
    """A large directory is checked against its own entries only, unless `check_all` is set."""
    if layer == "overview" and not target.is_dir:
        return _overview_of_file(engine, target)
    if target.is_dir and is_catalogued(engine):
        engine.reconcile([target.path], levels=None if check_all or _is_small(engine, target.path) else 1)
    [node] = current_nodes(engine, [item_of(engine.home, target)])
    if layer == "abstract":
        return node.abstract
    if node.id and (overview := engine.index.reader.overview(node)):
        return overview
    if body := read_sidecar(engine.home, target.path, layer).body:
        return body
    children = [item for item in Scanner(engine.home).children(target.path) if item.kind in LISTED_KINDS]
    return directory_overview(node.abstract, [as_child(child) for child in current_nodes(engine, children)])
