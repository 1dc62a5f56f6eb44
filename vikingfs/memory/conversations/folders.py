"""Where the sessions' folders lie. One may be moved within `sessions/` or renamed, as long as its name ends in its key."""

import os
import re
from functools import cached_property, lru_cache

from ...editing.batch import entries_in
from ...hashing import content_hash
from ...layout import LADDER, SESSIONS
from ...tree.files import stamp_at, trusted_stamp_at
from ...tree.home import Home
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
    """Those of its subdirectories and files, in order. It is `entries_in` made quick, for a way known to hold no link."""
    if (location := home.locate(directory)) == home.directory:
        return [], []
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


class _Walk:
    def __init__(self, home: Home):
        self.folders: dict[str, list[str]] = {}
        self._home, self._stamps = home, {home.locate(SESSIONS): trusted_stamp_at(home.locate(SESSIONS))}
        self._take(entries_in(home, SESSIONS)[0])

    def _take(self, folders: list[str]) -> None:
        for folder in folders:
            if key := key_of_folder(folder):
                self.folders.setdefault(key, []).append(folder)
            elif folder != LADDER:
                self._take(self._below(folder))

    def _below(self, directory: str) -> list[str]:
        location = self._home.locate(directory)
        self._stamps[location] = trusted_stamp_at(location)
        return [f"{directory}/{name}" for name in names_in(self._home, directory)[0]]

    @property
    def holds(self) -> bool:
        return all(stamp_at(location) == stamp for location, stamp in self._stamps.items())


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
        return next((walk.folders for walk in _last_walk(self._home.root) if walk.holds), None) or self.by_key

    def of(self, key: str) -> list[str]:
        """An earlier walk is trusted only for what is there, as some drives keep no time for a directory."""
        found = self._recent.get(key)
        is_there = found and all(os.path.isdir(self._home.locate(folder)) for folder in found)
        return list(found if found and is_there else self.by_key.get(key, ()))

    def has(self, folder: str) -> bool:
        """Whether it was a session's a moment ago."""
        return folder in self._recent.get(folder[-12:], ())
