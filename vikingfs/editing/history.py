"""Earlier versions, kept as plain copies: `history/<path>/@<time>-<action>`, a file or a whole directory."""

import errno
import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import suppress

from ..errors import ConflictError
from ..tree.files import (
    ON_WINDOWS,
    CopyOf,
    StagedFile,
    flush_directory,
    hash_at,
    is_link,
    patient,
    remove_file,
    remove_seen,
    temp_name,
)
from ..tree.home import Home
from ..uri import join
from .journal import new_id


def _new_version(home: Home, path: str, action: str) -> str:
    directory = home.make("history", path)
    while os.path.lexists(location := os.path.join(directory, f"@{new_id()}-{action}")):
        pass  # the clock was set back
    return location


def keep_copy(home: Home, path: str, action: str) -> str:
    location = _new_version(home, path, action)
    _copy_file(home.locate(path), location)
    return location


def take(home: Home, path: str, action: str) -> str:
    """Move a file or directory out of the tree and into history."""
    source, location = home.locate(path), _new_version(home, path, action)
    try:
        patient(os.rename)(source, location)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        _move_across(source, location)
    flush_directory(os.path.dirname(location))
    flush_directory(os.path.dirname(source))
    return location


def _move_across(source: str, destination: str) -> None:
    """To another file system. The copy appears whole or not at all, and what is saved meanwhile stays where it is."""
    temp, copied = temp_name(os.path.dirname(destination)), {}

    def copy_file(original: str, copy: str) -> None:
        _copy_file(original, copy)
        copied[original] = hash_at(copy)

    try:
        if os.path.islink(source):
            os.symlink(os.readlink(source), temp)
        elif os.path.isdir(source):
            shutil.copytree(source, temp, symlinks=True, copy_function=copy_file)
        else:
            copy_file(source, temp)
        os.replace(temp, destination)
    finally:
        if os.path.lexists(temp):
            remove_whole(temp)
    flush_directory(os.path.dirname(destination))
    _remove_copied(source, copied)


def _remove_copied(location: str, copied: dict[str, str]) -> None:
    if is_directory(location):
        for name in os.listdir(location):
            _remove_copied(os.path.join(location, name), copied)
        os.rmdir(location)
    elif os.path.islink(location):
        os.unlink(location)
    elif not remove_seen(location, copied.get(location, "")):
        raise ConflictError(f"{location} was changed by another program just now, and is still there; try again")


def _copy_file(source: str, destination: str) -> None:
    with StagedFile(destination, CopyOf(source), like=source) as staged:
        staged.replace()


def erase(home: Home, location: str) -> None:
    """Also the folders that this leaves empty, since their names say what was there."""
    if os.path.lexists(location):
        remove_whole(location)
    with suppress(OSError):
        while (location := os.path.dirname(location)) != home.own("history"):
            os.rmdir(location)


def unfolded(path: str, location: str, *, strict: bool = True) -> Iterator[tuple[str, str]]:
    """(path, location) of a node and all in it. Unless `strict`, a folder that cannot be listed counts as empty."""
    yield path, location
    if is_directory(location) and (strict or os.access(location, os.R_OK | os.X_OK)):
        for name in os.listdir(location):
            yield from unfolded(join(path, name), os.path.join(location, name), strict=strict)


def is_directory(location: str) -> bool:
    with suppress(OSError):
        info = os.lstat(location)
        return stat.S_ISDIR(info.st_mode) and not is_link(info)
    return False


@patient
def remove_whole(location: str) -> None:
    if not is_directory(location):
        remove_file(location)
        return
    for _, inner in unfolded("", location):
        if is_directory(inner) and not os.access(inner, os.R_OK | os.W_OK | os.X_OK):
            os.chmod(inner, 0o700)
        elif ON_WINDOWS and not os.access(inner, os.W_OK):
            remove_file(inner)
    shutil.rmtree(location)
