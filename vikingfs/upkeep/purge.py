"""`rm --purge`: erases a node from the tree, history, the index and generated sidecars."""

import os
from dataclasses import replace

from ..errors import StorageError
from ..layers.sidecars import read_sidecar_at, read_sidecars, sidecar_path
from ..results import Change
from ..sync.engine import Engine
from ..sync.writer import apply
from ..tree.edits import Editor
from ..tree.files import TEMP_PREFIX, flush_directory
from ..tree.history import remove_whole
from ..tree.home import Home
from ..tree.ignore import SIDECAR_NAMES
from ..tree.paths import resolve
from ..tree.versions import Kept, erase, known_versions
from ..uri import ancestors_of, to_path, to_uri


def purge_node(engine: Engine, uri: str) -> Change:
    change = apply(engine, lambda editor: _erase(engine.home, editor, uri))
    if change.warnings:
        raise StorageError(
            f"{change.uri} is erased, but the index may still hold it; run `vikingfs clean`: {change.warnings[0]}"
        )
    engine.run(lambda: engine.index.scrub())
    return replace(change, warnings=_remaining_copies(engine, to_path(change.uri)))


def _erase(home: Home, editor: Editor, uri: str) -> Change:
    with editor.lock.held():
        target = resolve(home, uri)
        editor.require_movable(target, "purged")
        for kept in known_versions(home, uri):
            if kept.moved_from is None and kept.location != kept.whole:
                _erase_summaries_above(kept)
            if kept.moved_from is None or kept.location == kept.whole:
                erase(home, kept.location)
        if target.info is not None:
            remove_whole(target.location)
        folder = os.path.dirname(target.location)
        for name in os.listdir(folder) if os.path.isdir(folder) else ():
            if name.startswith(TEMP_PREFIX):  # a write that was killed may have left a copy
                remove_whole(os.path.join(folder, name))
        flush_directory(folder)
    return Change(target.uri, "purge")


def _erase_summaries_above(kept: Kept) -> None:
    """A removed directory went to history with its sidecars, which quote its notes."""
    folder = kept.location
    while folder != kept.whole:
        folder = os.path.dirname(folder)
        for name in SIDECAR_NAMES.values():
            sidecar = read_sidecar_at(location := os.path.join(folder, name))
            if sidecar.inputs and not sidecar.pinned:
                os.unlink(location)


def _remaining_copies(engine: Engine, path: str) -> list[str]:
    home, places = engine.home, []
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
    return [f"copies may remain in {place}" for place in (*places, "backups, and other notes that quote it")]
