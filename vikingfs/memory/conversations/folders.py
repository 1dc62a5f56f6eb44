"""Where the sessions' folders lie. One may be moved within `sessions/` or renamed, as long as its name ends in its key."""

import os
import re
from functools import cached_property, lru_cache
from typing import NamedTuple

from ...editing.batch import entries_in
from ...hashing import content_hash
from ...layout import LADDER, SESSIONS
from ...tree.files import UNTRUSTED, trusted_stamp_at
from ...tree.home import Home
from ...tree.paths import resolve
from ...uri import is_unicode, name_of, parent_of

_ENDS_IN_KEY = re.compile(r"-[0-9a-f]{12}")


def key_of(session_id: str) -> str:
    return content_hash(session_id.encode())[:12]


def key_of_folder(folder: str) -> str:
    """Empty if it is not a session's."""
    return folder[-12:] if _ENDS_IN_KEY.fullmatch(folder[-13:]) else ""


def key_in(path: str) -> str:
    """Of the session whose folder holds a file, or else empty."""
    return key_of_folder(parent_of(path))


def names_in(home: Home, directory: str) -> tuple[list[str], list[str]]:
    """Those of its subdirectories and files, in order. It is `entries_in` made quick, for a walk from the top."""
    if (location := home.locate(directory)) == home.directory:
        return [], []
    if "/" not in directory:
        resolve(home, directory)  # refuses a link
    try:
        with os.scandir(location) as scan:
            entries = [
                entry for entry in scan if (name := entry.name)[0] != "." and (name.isascii() or is_unicode(name))
            ]
    except OSError:
        folders, notes = entries_in(home, directory)  # which says what is wrong
        return [*map(name_of, folders)], [*map(name_of, notes)]
    files = [entry.name for entry in entries if entry.is_file(follow_symlinks=False)]
    others = entries if len(files) < len(entries) else []
    return sorted(entry.name for entry in others if entry.is_dir(follow_symlinks=False)), sorted(files)


class _Listing(NamedTuple):
    stamp: int
    directories: list[tuple[str, str]]
    """(key, path)"""
    others: list[str]
    """Those with no key."""


class _Walk:
    """A directory that has not changed since an `earlier` one is not listed again."""

    def __init__(self, home: Home, earlier: "_Walk | None" = None):
        self._home, self._listings = home, dict[str, _Listing]()
        self._list(SESSIONS, earlier._listings if earlier else {})
        self.folders: dict[str, list[str]] = earlier.folders if earlier and earlier._listings == self._listings else {}
        if not self.folders:
            self._gather(SESSIONS)

    def _list(self, directory: str, earlier: dict[str, _Listing]) -> None:
        stamp, listing = trusted_stamp_at(self._home.locate(directory)), earlier.get(directory)
        if listing is None or not listing.stamp == stamp != UNTRUSTED:
            paths = (f"{directory}/{name}" for name in names_in(self._home, directory)[0])
            keyed = [(key_of_folder(path), path) for path in paths if path != LADDER]
            listing = _Listing(stamp, keyed, [path for key, path in keyed if not key])
        self._listings[directory] = listing
        for below in listing.others:
            self._list(below, earlier)

    def _gather(self, directory: str) -> None:
        for key, path in self._listings[directory].directories:
            self.folders.setdefault(key, []).append(path) if key else self._gather(path)


@lru_cache(maxsize=16)
def _last_walk(root: str) -> list[_Walk]:
    """At most one."""
    return []


class Folders:
    def __init__(self, home: Home):
        self._home = home

    @cached_property
    def by_key(self) -> dict[str, list[str]]:
        """In the order of their paths."""
        _last_walk(self._home.root)[:] = [walk := _Walk(self._home)]
        self._recent = walk.folders
        return walk.folders

    @cached_property
    def _recent(self) -> dict[str, list[str]]:
        if not (last := _last_walk(self._home.root)):
            return self.by_key
        last[:] = [walk := _Walk(self._home, last[0])]
        return walk.folders

    def of(self, key: str) -> list[str]:
        """An earlier walk is trusted only for what is there, as some drives keep no time for a directory."""
        found = self._recent.get(key)
        is_there = found and all(os.path.isdir(self._home.locate(folder)) for folder in found)
        return list(found if found and is_there else self.by_key.get(key, ()))

    def has(self, folder: str) -> bool:
        """Whether it was a session's a moment ago."""
        return folder in self._recent.get(folder[-12:], ())
