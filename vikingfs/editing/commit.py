"""The one way in which a file of the tree is replaced: all is written beside its target, kept, checked and renamed."""

import os
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import NamedTuple

from .. import limits
from ..errors import AccessError, ConflictError, InputError
from ..hashing import content_hash
from ..tree.files import Content, CopyOf, StagedFile, hash_at, make_directories, remove_seen
from ..tree.home import Home
from ..tree.paths import Target
from ..tree.permissions import EVERYONE, Readers
from ..uri import to_uri
from . import history
from .unfinished import COMMIT, Unfinished


class FileChange(NamedTuple):
    path: str
    seen: str
    """The hash of the content that the change was made from; empty if there was no file."""
    new: bytes | CopyOf | None
    """None removes the file."""
    keep: str = ""
    """The action under which the old content goes to history. Only what destroys nothing goes without."""
    durable: bool = True
    readers: Readers = EVERYONE
    executable: bool = False
    old: bytes | None = None

    @classmethod
    def of(cls, target: Target, old: Content | None, new: bytes | None, keep: str) -> "FileChange":
        """For a change to a note."""
        if new is not None and len(new) > limits.FILE_BYTES:
            raise InputError(f"{target.uri} would exceed the limit of {limits.FILE_BYTES >> 20} MB; split it")
        if old is None:
            return cls(target.path, "", new)
        if os.path.lexists(target.location) and not os.access(target.location, os.W_OK):
            raise AccessError(f"{target.uri} is read-only; change its permissions to edit it")
        return cls(target.path, content_hash(old.data), new, keep, old=old.data)


def commit(home: Home, steps: Sequence[FileChange]) -> dict[str, str]:
    """All of the steps, or none. Returns where the old versions lie, by path. The caller holds the files lock."""
    with ExitStack() as undo:
        staged, kept = [], {}
        for step in steps:
            try:
                staged.append(_stage(home, step, undo))
                if step.seen and step.keep:
                    kept[step.path] = history.keep_copy(home, step.path, step.keep)
                    undo.callback(history.erase, home, kept[step.path])
            except FileNotFoundError:
                raise _saved(step) from None
        task = None
        if len(steps) > 1:
            for step in steps:
                if hash_at(home.locate(step.path)) != step.seen:
                    raise _saved(step)
            if any(step.durable for step in steps):
                temps = (file and os.path.basename(file.temp) for file in staged)
                task = Unfinished.begin(
                    home, COMMIT, [(s.path, s.seen, temp) for s, temp in zip(steps, temps, strict=True)]
                )
                undo.callback(task.end)
        done: list[FileChange] = []
        try:
            for step, file in zip(steps, staged, strict=True):
                if not (file.take_place_of(step.seen) if file else remove_seen(home.locate(step.path), step.seen)):
                    raise _saved(step)
                done.append(step)
        except (OSError, ConflictError):
            if not all([_take_back(home, step, kept.get(step.path)) for step in done]):  # noqa: C419 - each is tried
                undo.pop_all()  # the next run goes on instead
            raise
        except BaseException:
            undo.pop_all()  # as after a kill
            raise
        undo.pop_all()
    if task:
        task.end()
    return kept


def _saved(step: FileChange) -> ConflictError:
    return ConflictError(f"{to_uri(step.path)} was changed by another program just now; try again")


def _stage(home: Home, step: FileChange, undo: ExitStack) -> StagedFile | None:
    if step.new is None:
        return None
    location = home.locate(step.path)
    make_directories(os.path.dirname(location))
    like = location if step.seen else step.new.location if isinstance(step.new, CopyOf) else ""
    file = undo.enter_context(StagedFile(location, step.new, durable=step.durable, like=like, readers=step.readers))
    if step.executable:
        file.make_executable()
    return file


def _take_back(home: Home, step: FileChange, kept: str | None) -> bool:
    location = home.locate(step.path)
    new = (
        hash_at(step.new.location)
        if isinstance(step.new, CopyOf)
        else ""
        if step.new is None
        else content_hash(step.new)
    )
    with suppress(OSError):
        if not step.seen:
            return remove_seen(location, new)
        with StagedFile(
            location, CopyOf(kept) if kept else step.old or b"", like=location if new else kept or ""
        ) as old:
            return old.take_place_of(new)
    return False


def finish_commit(home: Home, plan: list[tuple[str, str, str | None]]) -> list[str]:
    """After a kill. Returns the paths that were left as they are, since someone has saved them in between."""
    left = []
    for path, seen, temp in plan:
        location = home.locate(path)
        if temp is None:
            is_done = remove_seen(location, seen)
        else:
            file = StagedFile(location)
            file.temp = os.path.join(os.path.dirname(location), temp)
            is_done = not os.path.lexists(file.temp) or file.take_place_of(seen)
            file.__exit__()
        left += [] if is_done else [path]
    return left
