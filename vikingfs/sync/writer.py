"""Makes each change to the files visible to the next query."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial

from ..editing.batch import Batch
from ..editing.edits import Editor
from ..errors import VikingError
from ..layout import SIDECAR_NAMES
from ..results import Change
from ..tree import arrears
from ..tree.home import Home
from ..tree.ignore import IGNORE_FILES, GitRules
from ..tree.scan import Scanner
from ..uri import name_of, to_path
from .engine import Engine
from .progress import Progress, silent

_MANY_FILES = 100


def apply(engine: Engine, edit: Callable[[Editor], Change]) -> Change:
    with engine.changing("files"):
        change = edit(Editor(engine.home))
    paths = [to_path(uri) for uri in (change.uri, change.moved_from, *change.updated) if uri]
    return replace(
        change,
        warnings=[
            *change.warnings,
            *indexed(engine, paths),
            *_left_out(engine.home, change, paths[0]),
            *_taken_by_git(engine.home, change),
        ],
    )


def indexed(engine: Engine, paths: list[str], *, describe: bool = True, progress: Progress | None = None) -> list[str]:
    """Returns warnings. The change is on disk, and raising would invite a retry that appends twice."""
    may_put_off = not any(name_of(path) in IGNORE_FILES for path in paths)  # a sidecar may quote what is now private
    try:
        return engine.run(
            lambda: engine.reconcile(paths, describe=describe, progress=progress, may_put_off=may_put_off)
        ).warnings
    except VikingError as error:
        with suppress(VikingError, OSError):
            arrears.note(engine.home)
        return [f"saved, but not yet indexed: {error}"]


def _left_out(home: Home, change: Change, path: str) -> list[str]:
    if change.action in ("rm", "restore") or name_of(path) in (*IGNORE_FILES, *SIDECAR_NAMES.values()):
        return []
    with suppress(OSError):
        if (item := Scanner(home).item(path)) is None:
            return [f"{change.uri} is hidden or ignored, so it is not indexed; see .vikingignore"]
        if item.kind == "attachment" and change.action != "mv":
            return [f"{change.uri} is not indexed; name it .md or .txt, or add it to `include` in config.toml"]
    return []


def _taken_by_git(home: Home, change: Change) -> list[str]:
    if change.moved_from is None:
        return []
    before, now = (home.locate(to_path(uri)) for uri in (change.moved_from, change.uri))
    is_ignored = partial(GitRules(home.root).ignores, is_dir=os.path.isdir(now))
    return (
        [f"git ignored {change.moved_from}, but does not ignore {change.uri}"]
        if is_ignored(before) and not is_ignored(now)
        else []
    )


@contextmanager
def editing(engine: Engine, *, describe: bool = True, slow: bool = False) -> Iterator[Batch]:
    """Commits the batch and indexes it. `slow` work on generated files holds up other writers only while it commits."""
    with engine.changing("generated" if slow else "files"):
        yield (batch := Batch(engine.home))
        with engine.changing("files"):
            paths = batch.commit()
    if paths:
        progress = engine.progress if len(paths) > _MANY_FILES else silent
        batch.warnings += indexed(engine, paths, describe=describe, progress=progress)
