"""URIs, and the paths they stand for. A path is relative to the root, uses `/`, and is "" for the root."""

import os
import unicodedata
from collections.abc import Iterable

from .errors import InputError, UnsafePathError

ROOT = "viking://"


def to_uri(path: str) -> str:
    return ROOT + path


def to_path(uri: str | os.PathLike[str]) -> str:
    """Accept a URI or a path from the root, with or without a trailing slash."""
    given = os.fspath(uri) if isinstance(uri, os.PathLike) else uri
    if not isinstance(given, str):
        raise InputError(f"a URI is a string such as {ROOT}notes/a.md, not {type(given).__name__}")
    path = given.removeprefix(ROOT)
    if os.name == "nt":
        path = path.replace("\\", "/")
    if "\0" in path or not is_unicode(path):
        raise InputError(f"{given!r} holds a NUL or bytes that are not UTF-8; use a plain name")
    if path.startswith("viking:/") or "://" in path.partition("#")[0]:
        raise InputError(f"{given} is not a workspace URI; write {ROOT}folder/note.md or folder/note.md")
    parts = [part for part in path.split("/") if part not in ("", ".")]
    if (parts and path.startswith("/")) or (os.name == "nt" and ":" in path.partition("#")[0]):
        raise UnsafePathError(f"{given} is an absolute path; give a path from the workspace root")
    if ".." in parts:
        raise UnsafePathError(f"{given} contains '..'; give a path from the workspace root")
    return "/".join(parts)


def is_unicode(text: str) -> bool:
    """False for the lone surrogates that stand for undecodable bytes."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True


def join(directory: str, name: str) -> str:
    return f"{directory}/{name}" if directory else name


def parent_of(path: str) -> str:
    return path.rpartition("/")[0]


def name_of(path: str) -> str:
    return path.rpartition("/")[2]


def stem_of(path: str) -> str:
    name = name_of(path)
    return name.rpartition(".")[0] or name


def depth_of(path: str) -> int:
    return path.count("/") + 1 if path else 0


def ancestors_of(path: str) -> list[str]:
    """From the root down to the parent."""
    parts = path.split("/") if path else []
    return ["/".join(parts[:depth]) for depth in range(len(parts))]


def is_within(path: str, directory: str) -> bool:
    return not directory or path == directory or path.startswith(directory + "/")


class PathSet:
    """Paths that are looked up by what lies above or below them."""

    def __init__(self, paths: Iterable[str]):
        self._within: dict[str, set[str]] = {}
        for path in paths:
            self.add(path)

    def add(self, path: str) -> None:
        for above in *ancestors_of(path), path:
            self._within.setdefault(above, set()).add(path)

    def within(self, directory: str) -> set[str]:
        return self._within.get(directory, set())

    def covers(self, path: str) -> bool:
        """It is one of them, or lies in one."""
        return any(above in self.within(above) for above in (*ancestors_of(path), path))


def composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)
