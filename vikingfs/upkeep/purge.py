"""`rm --purge`: erases a node from the tree, history, the index and all that was made from it."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any

from ..editing import journal
from ..editing.edits import Editor
from ..editing.erased import Erased, ErasedSession, text_mark
from ..editing.history import erase, remove_whole
from ..editing.unfinished import Unfinished
from ..editing.versions import VERSION_NAME, Archive, known_versions
from ..errors import StorageError, VikingError, reason_of
from ..index.records import passage_items
from ..layers.replies import ReplyCache
from ..layers.sidecars import read_sidecars, remove_generated, sidecar_path
from ..layout import AGENT, LADDER, PEERS, SESSIONS, USER
from ..memory.committing import refresh
from ..memory.conversations.folders import key_in
from ..memory.conversations.memos import discard_memos
from ..memory.conversations.regenerating import holds_own_words
from ..memory.prompt.snapshot import frozen_snapshots, snapshot
from ..notes.generated import read_generated
from ..notes.item_list import without_entries
from ..notes.text import in_the_form_of
from ..results import Change
from ..sync.engine import Engine
from ..sync.writer import editing
from ..tree.files import TEMP_PREFIX, StagedFile, flush_directory, patient, read_file, temp_name
from ..tree.git import repository_of
from ..tree.home import INDEX_VARIABLE, Home
from ..tree.locks import Lock
from ..tree.paths import RESERVED_NAMES, resolve
from ..uri import ROOT, PathSet, ancestors_of, is_within, to_uri
from .traces import PurgePlan, Traces, copies_of, stamp_of_all, words_in

PURGE = "purge"
_UNSEEN = "backups, other notes that quote it, and the history of a name that it had before a rename by hand"


def purge_node(engine: Engine, uri: str) -> Change:
    with engine.changing("generated", "files"):
        home, target = engine.home, resolve(engine.home, uri)
        Editor(home).require_movable(target, "purged")
        # A note that was just deleted by hand is still in the index.
        if not engine.run(lambda: engine.index.reader.node(target.path)):
            known_versions(home, uri)
        engine.backend.require_shared()
        traces = Traces(home, target.path, engine.run(lambda: _deleted_by_hand(engine, target.path)))
        task = Unfinished.begin(home, PURGE, asdict(traces.plan))
        try:
            _hide(home, target.path)
        except OSError:
            task.end()  # nothing has changed
            raise
        try:
            return _carry_out(engine, task, traces.plan, traces.words)
        except (VikingError, OSError) as error:
            raise StorageError(
                f"{target.uri} is not yet erased everywhere; the next command goes on: {error}"
            ) from None


def finish_purge(engine: Engine, task: Unfinished, stored: dict[str, Any]) -> Change:
    sessions = {key: ErasedSession(**fields) for key, fields in stored["sessions"].items()}
    return _carry_out(engine, task, replace(PurgePlan(**stored), sessions=sessions), None)


def _deleted_by_hand(engine: Engine, path: str) -> dict[str, str]:
    """By path, their passages. A transcript's last one holds its frontmatter and comments."""
    reader = engine.index.reader
    gone = [place for place in reader.within(path) if not os.path.lexists(engine.home.locate(place.path))]
    return {
        node.path: "\n".join(passage.text for passage in reversed(reader.passages(passage_items(node)).values()))
        for node in gone
    }


def _hide(home: Home, path: str) -> None:
    """In one step, so that what is found there after a kill is either all of it, or something new."""
    if os.path.lexists(location := home.locate(path)):
        patient(os.rename)(location, temp_name(os.path.dirname(location)))
        flush_directory(os.path.dirname(location))


def _carry_out(engine: Engine, task: Unfinished, plan: PurgePlan, words: set[str] | None) -> Change:
    """Each step can be repeated."""
    home, erased, left = engine.home, Erased(engine.home), list(plan.left)
    erased.add(plan.marks)
    for key, session in plan.sessions.items():
        erased.add_session(key, session)
    for path, stamp in plan.nodes.items():
        if words is not None or stamp_of_all(home, path) == stamp:
            _hide(home, path)
        if os.path.lexists(home.locate(path)):
            left.append(f"{to_uri(path)}, which was saved during the purge")
    directories = {directory for path in plan.nodes for directory in ancestors_of(path)}
    for directory in directories - {""} if engine.sidecars.is_on else ():
        remove_generated(home.locate(directory))  # those in ignored folders would not be rewritten
    if plan.sessions or is_within(plan.path, SESSIONS):
        left += map(to_uri, refresh(engine, extend=False, anew=True))
    cards = _strike_lines(engine, plan, left)
    left += _erase_history(home, plan)
    is_quoted_whole = plan.cards or plan.path.partition("/")[0] in (AGENT, USER, PEERS)
    left += engine.run(lambda: sweep(engine, plan.nodes, None if is_quoted_whole else words))
    task.end()
    updated = [to_uri(path) for path in (*plan.nodes, *cards) if path != plan.path]
    return Change(
        to_uri(plan.path), PURGE, updated=updated, warnings=remaining_copies(engine, plan.path, left, _UNSEEN)
    )


def sweep(engine: Engine, paths: Iterable[str], words: set[str] | None) -> list[str]:
    """Clears temporary files, caches and the index of what is gone from the files. Returns what it could not.

    `words` are those that went; if None, any frozen snapshot may hold some.
    """
    left = []
    with engine.backend.locked():  # no sidecar is being written
        for location in _leftovers(engine.home):
            try:
                remove_whole(location)
            except OSError as error:
                left.append(f"{location}, which cannot be deleted ({reason_of(error)})")
    engine.reconcile()
    _discard_caches(engine, PathSet(paths), words)
    discard_memos(engine.index)
    left += engine.index.scrub()
    if engine.home.has_unused_shared_index:
        left.append(f"this folder's index in PostgreSQL, which `clean` drops when {INDEX_VARIABLE} is set")
    engine.backend.require_shared()
    return left


def _leftovers(home: Home) -> Iterator[str]:
    """What `_hide` has put away, and the copies that killed writes have left."""
    for top in home.root, home.own("history"), home.own("unfinished"):
        for folder, directories, files in os.walk(top):
            yield from (os.path.join(folder, name) for name in directories + files if name.startswith(TEMP_PREFIX))
            directories[:] = [
                d for d in directories if d not in RESERVED_NAMES and os.path.join(folder, d) != home.directory
            ]


def _strike_lines(engine: Engine, plan: PurgePlan, left: list[str]) -> list[str]:
    """From the cards, and from their earlier versions. Returns the cards in the tree that changed."""
    archive, changed = Archive(engine.home), []
    with editing(engine) as batch:
        for card, marks in plan.cards.items():
            for copy in copies_of(engine.home, archive, card):
                text = batch.peek(card) if copy.is_live else copy.text or ""
                if (rest := without_entries(text, lambda line: text_mark(line) in marks)) == text:  # noqa: B023
                    continue
                if copy.is_live and not os.access(copy.location, os.W_OK):
                    left.append(f"{to_uri(card)}, which is read-only")
                elif copy.is_live:
                    batch.put(card, rest, keep=False)
                    changed.append(card)
                else:
                    rewrite_version(engine.home, copy.location, rest)
    return changed


def _erase_history(home: Home, plan: PurgePlan) -> list[str]:
    """Returns the versions of summaries and rollups that stay, since a person has written in them."""
    archive, left = Archive(home), []
    locations = [os.path.join(home.own("history"), version) for version in plan.versions]
    nodes = PathSet(plan.nodes)
    for copy in copies_of(home, archive, SESSIONS) if plan.sessions else ():
        may_quote = is_within(copy.path, LADDER) or key_in(copy.path) in plan.sessions
        if may_quote and not (copy.is_live or nodes.covers(copy.path)) and read_generated(text := copy.text or ""):
            if holds_own_words(text):
                left.append(copy.place)
            else:
                locations.append(copy.location)
    for location in locations:
        rewrite_version(home, location, None)
    journal.rewrite(home, (event for event in archive.timeline.events if event.id not in plan.events))
    return left


def rewrite_version(home: Home, location: str, text: str | None) -> None:
    """None erases it. The sidecars go first: after a kill, only the version itself would show that they must."""
    _drop_sidecars_above(home, location)
    if text is None:
        erase(home, location)
    else:
        with StagedFile(location, in_the_form_of(read_file(location).data, text), like=location) as staged:
            staged.replace()


def _drop_sidecars_above(home: Home, location: str) -> None:
    """A removed directory went to history with sidecars that quote its notes."""
    top = home.own("history")
    while any(map(VERSION_NAME.fullmatch, (location := os.path.dirname(location))[len(top) :].split(os.sep))):
        remove_generated(location)


def _discard_caches(engine: Engine, nodes: PathSet, words: set[str] | None) -> None:
    home, reader = engine.home, engine.index.reader
    ReplyCache(home).keep_only({node.hash for node in reader.nodes(place.id for place in reader.within(""))})
    if frozen := dict(frozen_snapshots(home)):
        gone = None if words is None else words - words_in(snapshot(engine, None, None, (), "", ()).text)
        for name, text in frozen.items():
            if gone is None or not text or gone & words_in(text):
                home.drop_state(name)
    with Lock(home, "live").held():
        for name in home.list_state("live"):  # a name can tell as much as the text
            with suppress(ValueError, LookupError, TypeError, AttributeError):
                state = json.loads(home.read_state(f"live/{name}") or "")
                rest = [span for span in state["injected"] if not nodes.covers(span[0].removeprefix(ROOT))]
                if rest != state["injected"]:
                    home.write_state(f"live/{name}", json.dumps(state | {"injected": rest}).encode())


def remaining_copies(engine: Engine, path: str, places: list[str], unseen: str) -> list[str]:
    home = engine.home
    for directory in ancestors_of(path):
        for layer, sidecar in read_sidecars(home, directory).items():
            sidecar_uri = to_uri(sidecar_path(directory, layer))
            if sidecar.pinned or (sidecar.body and not engine.sidecars.is_on):
                places.append(f"the {'pinned' if sidecar.pinned else 'unmaintained'} sidecar {sidecar_uri}")
            if os.path.isdir(home.own("history", sidecar_path(directory, layer))):
                places.append(f"the history of {sidecar_uri}")
    if repository := repository_of(home.root):
        places.append(f"the git repository at {repository} and its clones")
    if os.path.isdir(home.locate(SESSIONS)) and (not path or is_within(path, SESSIONS)):
        places.append("the transcripts that an agent's own program keeps, and any export that you imported")
    places.append(unseen)
    return [f"copies may remain in {place}" for place in dict.fromkeys(places)]
