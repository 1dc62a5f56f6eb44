"""`rm --purge`: erases a node from the tree, history, the index and generated sidecars."""

import os
from dataclasses import replace

from ..errors import StorageError
from ..layers.sidecars import read_sidecars, remove_generated, sidecar_path
from ..results import Change
from ..sync.engine import Engine
from ..sync.writer import apply
from ..tree import journal
from ..tree.edits import Editor
from ..tree.files import TEMP_PREFIX, flush_directory
from ..tree.history import remove_whole
from ..tree.paths import resolve
from ..tree.versions import erase, known_versions, versions_of
from ..uri import ancestors_of, is_within, to_path, to_uri
from .forgetting import Traces


def purge_node(engine: Engine, uri: str) -> Change:
    traces = engine.run(lambda: Traces(engine, resolve(engine.home, uri)))
    change = apply(engine, lambda editor: _erase(engine, editor, uri))
    if change.warnings:
        raise StorageError(
            f"{change.uri} is erased, but the index may still hold it; run `vikingfs clean`: {change.warnings[0]}"
        )
    quoting = traces.erase()
    engine.run(lambda: engine.reconcile(ancestors_of(to_path(change.uri)), levels=0))
    engine.run(lambda: engine.index.scrub())
    return replace(change, warnings=_remaining_copies(engine, to_path(change.uri), quoting))


def _erase(engine: Engine, editor: Editor, uri: str) -> Change:
    home = engine.home
    with editor.lock.held():
        target = resolve(home, uri)
        editor.require_movable(target, "purged")
        # A note that was just deleted by hand is still in the index.
        is_indexed = engine.run(lambda: engine.index.catalog.node(target.path))
        versions = versions_of(home, target.path) if is_indexed else known_versions(home, uri)
        for kept in versions:
            folder = kept.location
            while folder != kept.whole:  # a removed directory went to history with sidecars that quote its notes
                remove_generated(folder := os.path.dirname(folder))
            if kept.location:
                erase(home, kept.location)
        moves = {(kept.id, kept.path) for kept in versions}
        events = journal.read_events(home)
        journal.rewrite(
            home, (e for e in events if (e.id, e.to) not in moves and (e.to or not is_within(e.path, target.path)))
        )
        for directory in ancestors_of(target.path)[1:] if engine.sidecars.is_on else ():
            remove_generated(home.locate(directory))  # those in ignored folders would not be rewritten
        if target.info is not None:
            remove_whole(target.location)
        folder = os.path.dirname(target.location)
        for name in os.listdir(folder) if os.path.isdir(folder) else ():
            if name.startswith(TEMP_PREFIX):  # a write that was killed may have left a copy
                remove_whole(os.path.join(folder, name))
        flush_directory(folder)
    return Change(target.uri, "purge")


def _remaining_copies(engine: Engine, path: str, places: list[str]) -> list[str]:
    home = engine.home
    for directory in ancestors_of(path):
        for layer, sidecar in read_sidecars(home, directory).items():
            sidecar_uri = to_uri(sidecar_path(directory, layer))
            if sidecar.pinned or (sidecar.body and not engine.sidecars.is_on):
                places.append(f"the {'pinned' if sidecar.pinned else 'unmaintained'} sidecar {sidecar_uri}")
            if os.path.isdir(os.path.join(home.history, sidecar_path(directory, layer))):
                places.append(f"the history of {sidecar_uri}")
    folder = home.root
    while not os.path.exists(os.path.join(folder, ".git")) and folder != os.path.dirname(folder):
        folder = os.path.dirname(folder)
    if os.path.exists(os.path.join(folder, ".git")):
        places.append(f"the git repository at {folder} and its clones")
    places.append("backups, other notes that quote it, and the history of a name that it had before a rename by hand")
    return [f"copies may remain in {place}" for place in places]
