"""Earlier versions, kept as plain copies: `history/<path>/@<time>-<action>`, a file or a whole directory."""

import errno
import os
import shutil

from .files import StagedFile, flush_directory, make_directories, temp_name
from .home import Home
from .journal import new_id


def _new_version(home: Home, path: str, action: str) -> str:
    directory = os.path.join(home.history, path)
    make_directories(directory)
    while os.path.lexists(location := os.path.join(directory, f"@{new_id()}-{action}")):
        pass  # the clock has not ticked since the last one
    return location


def keep_content(home: Home, path: str, action: str, data: bytes, like: os.stat_result) -> str:
    location = _new_version(home, path, action)
    with StagedFile(location, data, like=like) as staged:
        staged.replace()
    return location


def keep_copy(home: Home, path: str, action: str) -> str:
    location = _new_version(home, path, action)
    copy_whole(home.locate(path), location)
    return location


def take(home: Home, path: str, action: str) -> str:
    """Move a file or directory out of the tree and into history."""
    source, location = home.locate(path), _new_version(home, path, action)
    try:
        os.rename(source, location)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        copy_whole(source, location)
        remove_whole(source)
    flush_directory(os.path.dirname(location))
    flush_directory(os.path.dirname(source))
    return location


def copy_whole(source: str, destination: str) -> None:
    """The copy appears complete and on disk, or not at all."""
    temp = temp_name(os.path.dirname(destination))
    try:
        if os.path.islink(source):
            os.symlink(os.readlink(source), temp)
        elif os.path.isdir(source):
            shutil.copytree(source, temp, symlinks=True, copy_function=_copy_file)
        else:
            _copy_file(source, temp)
        os.replace(temp, destination)
    finally:
        if os.path.lexists(temp):
            remove_whole(temp)
    flush_directory(os.path.dirname(destination))


def _copy_file(source: str, destination: str) -> None:
    shutil.copyfile(source, destination)
    with open(destination, "rb+") as file:
        os.fsync(file.fileno())
    shutil.copystat(source, destination)


def is_directory(location: str) -> bool:
    return os.path.isdir(location) and not os.path.islink(location)


def remove_whole(location: str) -> None:
    if is_directory(location):
        shutil.rmtree(location)
    else:
        os.unlink(location)
