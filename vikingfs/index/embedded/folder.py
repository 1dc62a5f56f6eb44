"""The files of the index, by name: nothing else in its folder is ever deleted."""

import os
import shutil
import sqlite3
from contextlib import closing, suppress
from typing import TYPE_CHECKING

from ...editing.history import remove_whole

if TYPE_CHECKING:
    from tempfile import TemporaryDirectory

CATALOG = "catalog.sqlite"
RESCUED = "rescued.sqlite"

_BIRTHMARK = "birthmark"
_TABLES = ("passages", "nodes")
_COPY_PREFIX = ".vikingfs-copy-"


def mark_birth(directory: str) -> None:
    open(os.path.join(directory, _BIRTHMARK), "xb").close()


def birth_of(directory: str) -> int:
    """git carries no times. An index that came through it could name any text, and any file for tantivy to delete."""
    with suppress(FileNotFoundError):
        return int(os.lstat(os.path.join(directory, _BIRTHMARK)).st_mtime)
    return 0


def drop_links(directory: str) -> None:
    """SQLite and tantivy would write through them."""
    with suppress(FileNotFoundError):
        for name in os.listdir(directory):
            if name.startswith((CATALOG, RESCUED, *_TABLES)) and os.path.islink(link := os.path.join(directory, name)):
                os.unlink(link)


def erase_index(directory: str) -> None:
    """The catalog goes first: while it exists, the rest is taken to be there."""
    _remove(directory, *(CATALOG + suffix for suffix in ("", "-wal", "-shm", "-journal", ".new")), *_TABLES, _BIRTHMARK)
    erase_copies(directory)
    with suppress(OSError):
        os.rmdir(directory)


def erase_copies(directory: str) -> None:
    with suppress(FileNotFoundError):
        _remove(directory, *(name for name in os.listdir(directory) if name.startswith(_COPY_PREFIX)))


def _remove(directory: str, *names: str) -> None:
    for location in (os.path.join(directory, name) for name in names):
        with suppress(FileNotFoundError):
            remove_whole(location)


def private_copy(directory: str) -> "TemporaryDirectory[str]":
    """As a crash at this moment would leave the index. It is gone when the object is."""
    from tempfile import TemporaryDirectory

    copy = TemporaryDirectory(prefix=_COPY_PREFIX, dir=directory, ignore_cleanup_errors=True)
    try:
        shutil.copy2(os.path.join(directory, _BIRTHMARK), copy.name)
        for name in _TABLES:
            shutil.copytree(os.path.join(directory, name), os.path.join(copy.name, name))
        os.stat(catalog := os.path.join(directory, CATALOG))
        with (
            closing(sqlite3.connect(catalog)) as ours,
            closing(sqlite3.connect(os.path.join(copy.name, CATALOG))) as new,
        ):
            ours.backup(new)
    except (OSError, sqlite3.Error):
        erase_index(copy.name)  # it is made anew
    return copy
