"""What the disk holds, as the workspace sees it."""

import os
import stat
import sys
from collections.abc import Iterator
from typing import Literal, NamedTuple

from .. import limits
from ..uri import ancestors_of, depth_of, is_unicode, join, name_of, parent_of
from .files import is_link
from .home import NAMES_ARE_UTF8, NOT_IN_THIS_LOCALE, Home
from .ignore import Form, Rules
from .obsidian import excluded_filters

Kind = Literal["note", "directory", "attachment", "skipped"]


class DiskEntry(NamedTuple):
    path: str
    kind: Kind
    info: os.stat_result
    reason: str = ""
    form: Form = ""


class Scanner:
    """One pass over the tree, or a part of it."""

    def __init__(self, home: Home, *, with_excluded: bool = False):
        """`with_excluded` also shows what Obsidian excludes from its searches, where links still lead."""
        self._home = home
        self._rules = Rules(home, with_excluded=with_excluded)
        self._real_directories = {"": True}

    def children(self, directory: str) -> list[DiskEntry]:
        """Raises OSError if the directory cannot be listed, which must not be taken for an empty one."""
        items = []
        with os.scandir(self._home.locate(directory)) as entries:
            for entry in entries:
                try:
                    info = entry.stat(follow_symlinks=False)
                except FileNotFoundError:
                    continue
                if item := self._classify(directory, entry.name, info):
                    items.append(item)
        return items

    def child(self, path: str) -> DiskEntry | None:
        """One entry of a directory that is known to be in the workspace."""
        if not path:
            return DiskEntry("", "directory", os.stat(self._home.root))
        try:
            info = os.lstat(self._home.locate(path))
        except (FileNotFoundError, NotADirectoryError):
            return None
        return self._classify(parent_of(path), name_of(path), info)

    def item(self, path: str) -> DiskEntry | None:
        """None if the path is missing, or it or an ancestor is left out."""
        for ancestor in ancestors_of(path)[1:]:
            found = self.child(ancestor)
            if found is None or found.kind != "directory":
                return None
        return self.child(path)

    def is_real_directory(self, path: str) -> bool:
        """False if it or an ancestor is gone, or has become a link."""
        if path not in self._real_directories:
            try:
                info = os.lstat(self._home.locate(path))
                is_real = stat.S_ISDIR(info.st_mode) and not is_link(info) and self.is_real_directory(parent_of(path))
            except OSError:
                is_real = False
            self._real_directories[path] = is_real
        return self._real_directories[path]

    def walk(self, directory: str) -> Iterator[DiskEntry]:
        """Everything below a directory that can be listed."""
        try:
            items = self.children(directory)
        except OSError:
            return
        for item in items:
            yield item
            if item.kind == "directory":
                yield from self.walk(item.path)

    def _classify(self, directory: str, name: str, info: os.stat_result) -> DiskEntry | None:
        is_dir = stat.S_ISDIR(info.st_mode)
        if not self._rules.admits(directory, name, is_dir):
            return None
        path = join(directory, name)
        form = "" if is_dir else self._rules.form_of(path)
        if not is_dir and not stat.S_ISLNK(info.st_mode) and not form:
            return DiskEntry(path, "attachment", info) if is_unicode(name) else None
        if not name.isascii() and not is_unicode(name):
            shown = os.fsencode(name).decode(sys.getfilesystemencoding(), "backslashreplace")
            reason = "its name is not UTF-8; rename it" if NAMES_ARE_UTF8 else NOT_IN_THIS_LOCALE
            return DiskEntry(join(directory, shown), "skipped", info, reason)
        if stat.S_ISREG(info.st_mode):
            return DiskEntry(path, "note", info, form=form)
        if is_link(info):
            return DiskEntry(path, "skipped", info, "a symbolic link, which is not followed")
        if not is_dir:
            return DiskEntry(path, "skipped", info, "not a regular file")
        if depth_of(path) >= limits.DEPTH:
            return DiskEntry(path, "skipped", info, f"nested deeper than the limit of {limits.DEPTH} levels")
        return DiskEntry(path, "directory", info)


def excluded_entries(home: Home) -> list[DiskEntry]:
    """What only Obsidian's list leaves out. It is hidden from searches, but is still linked to, and still holds text."""
    if not excluded_filters(home.root):
        return []
    shown = {item.path for item in Scanner(home).walk("")}
    return [item for item in Scanner(home, with_excluded=True).walk("") if item.path not in shown]
