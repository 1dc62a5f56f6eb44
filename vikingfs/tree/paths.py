"""The one resolver from a caller's URI to a path that is safe to touch."""

import os
import stat
import sys
from collections.abc import Sequence
from typing import NamedTuple, cast

from .. import limits
from ..errors import InputError, IsDirectoryError, NotDirectoryError, NotFoundError, UnsafePathError
from ..layout import GROUP_MARK, SESSIONS, SHORT_PATH
from ..uri import ROOT, ancestors_of, composed, depth_of, is_within, join, name_of, parent_of, stem_of, to_path, to_uri
from .files import ON_WINDOWS, is_link
from .home import HOME_NAME, Home

RESERVED_NAMES = frozenset({HOME_NAME, ".git"})
_DISK_FOLDS_NAMES = sys.platform in ("darwin", "win32")
_NAME_BYTES = 255
_NOT_ON_WINDOWS = frozenset('<>:"|?*' + "".join(map(chr, range(32))))
_NAMES_SEARCHED_FOR_A_TYPO = 50_000


class Target(NamedTuple):
    path: str
    location: str
    info: os.stat_result | None

    @property
    def uri(self) -> str:
        return to_uri(self.path)

    @property
    def is_dir(self) -> bool:
        return self.info is not None and stat.S_ISDIR(self.info.st_mode)


def resolve(home: Home, uri: str) -> Target:
    """The path as it is spelled on disk. It need not exist."""
    wanted = to_path(uri)
    if depth_of(wanted) > limits.DEPTH:
        raise InputError(f"the path is nested deeper than the limit of {limits.DEPTH} levels; use a shorter one")
    home.locate(wanted)  # refuses a name that the locale cannot spell
    path = ""
    info: os.stat_result | None = os.stat(home.root)
    for name in filter(None, wanted.split("/")):
        if len(name.encode()) > _NAME_BYTES and (not _DISK_FOLDS_NAMES or len(name) > _NAME_BYTES):
            raise InputError(f"the name {name[:40]}… is too long for the file system; use a shorter one")
        # It would refuse such a name, or take it for another file's, or for a hidden stream of one.
        if ON_WINDOWS and (not _NOT_ON_WINDOWS.isdisjoint(name) or name.endswith((".", " "))):
            raise InputError(f'Windows allows no name such as {name!r}; leave out <>:"|?* and a last dot or space')
        if info is not None:
            if not stat.S_ISDIR(info.st_mode):
                raise NotDirectoryError(f"{to_uri(path)} is a file, so nothing lies below it")
            name, info = _look_up(home.locate(path), name)
        path = join(path, name)
        # Windows drops trailing dots and spaces, and two systems ignore case.
        if name.casefold().rstrip(". ") in RESERVED_NAMES or path == home.reserved_path:
            raise UnsafePathError(f"{to_uri(path)} is reserved and holds no notes; choose another path")
        if info is not None and is_link(info):
            raise UnsafePathError(f"{to_uri(path)} is a symbolic link, and links are not followed; use the real path")
    return Target(path, home.locate(path), info)


def _look_up(directory: str, name: str) -> tuple[str, os.stat_result | None]:
    try:
        info = os.lstat(os.path.join(directory, name))
    except FileNotFoundError:
        info = None
    if _DISK_FOLDS_NAMES if info else not name.isascii():
        names = os.listdir(directory)
        if name not in names:
            fold = (lambda text: composed(text).casefold()) if info else composed
            for stored in names:
                if fold(stored) == fold(name):
                    return stored, os.lstat(os.path.join(directory, stored))
            if info and "~" in name:  # on Windows, GIT~1 is .git
                raise UnsafePathError(f"{name} is the short name of another file or folder; use its full name")
    return name, info


def existing(home: Home, uri: str) -> Target:
    target = resolve(home, uri)
    if target.info is None:
        if nearest := _nearest(home, target.path):
            raise NotFoundError(f"{target.uri} does not exist; did you mean {to_uri(nearest)}?")
        raise NotFoundError(f"{target.uri} does not exist", hint="list_nodes")
    return target


def all_existing(home: Home, uris: str | Sequence[str]) -> list[Target]:
    """One place, or each of several once."""
    listed = uris if isinstance(uris, list | tuple) else [cast(str, uris)]
    if not listed:
        raise InputError("the list of places to look in is empty; name one, or leave `under` out")
    return list({target.path: target for target in (existing(home, uri) for uri in listed)}.values())


def outermost(home: Home, uris: str | Sequence[str]) -> list[Target]:
    """Without those that lie in another."""
    targets = all_existing(home, uris)
    paths = {target.path for target in targets}
    return [target for target in targets if paths.isdisjoint(ancestors_of(target.path))]


def require_file(target: Target) -> Target:
    if target.is_dir:
        raise IsDirectoryError(f"{target.uri} is a directory; name a file in it")
    return target


def spelled_out(home: Home, uri: str) -> str:
    """The whole URI of a transcript's part, for its short one. Any other is left as it is."""
    name, mark, anchor = uri.partition("#") if isinstance(uri, str) else ("", "", "")
    short = SHORT_PATH.fullmatch(name.removeprefix(ROOT))
    if not short or os.path.lexists(home.locate(short[0])):
        return uri
    from pathlib import Path  # slow to import

    pattern = f"{SESSIONS}/**/*-{short[1]}??????/{int(short[2] or 1):04}-*.md"
    paths = sorted(path.relative_to(home.root).as_posix() for path in Path(home.root).glob(pattern))
    if len(paths) > 1:
        raise InputError(f"{name} stands for several files; `find` gives their whole URIs")
    return to_uri(paths[0]) + mark + anchor if paths else uri


def split_heading(home: Home, uri: str) -> tuple[Target, str | None]:
    """In `a.md#setup`, an existing path with that whole name wins over the heading."""
    uri = spelled_out(home, uri)
    if isinstance(uri, str) and "#" in uri:
        cuts = [position for position, char in enumerate(uri[:4096]) if char == "#"]
        for cut in [len(uri), *reversed(cuts)]:
            try:
                target = resolve(home, uri[:cut])
            except (InputError, NotDirectoryError):
                continue  # a heading may hold anything; the path is judged below
            if target.info is not None and (cut == len(uri) or not target.is_dir):
                return target, uri[cut + 1 :] or None
        uri = next((uri[:cut] for cut in cuts if "." in name_of(uri[:cut])), uri)
    return existing(home, uri), None


def split_groups(home: Home, uri: str) -> tuple[Target, list[str]] | None:
    """For `directory/#group/#inner`, unless something on disk has that name."""
    if not isinstance(uri, str) or not uri.rstrip("/").rpartition("/")[2].startswith(GROUP_MARK):
        return None
    path, names = to_path(uri), list[str]()
    while name_of(path).startswith(GROUP_MARK) and resolve(home, path).info is None:
        path, names = parent_of(path), [name_of(path), *names]
    return (existing(home, path), names) if names else None


def _nearest(home: Home, path: str) -> str | None:
    """Mend each misspelt step of the path, or else look for the name elsewhere."""
    from difflib import get_close_matches

    mended = ""
    for name in path.split("/"):
        try:
            names = {other.casefold(): other for other in os.listdir(home.locate(mended)) if other[0] != "."}
        except OSError:
            names = {}
        by_stem = {stem_of(folded): other for folded, other in names.items()}
        wanted = name.casefold()
        close = [stem_of(wanted)] if stem_of(wanted) in by_stem else get_close_matches(stem_of(wanted), by_stem, 1)
        if wanted not in names and not close:
            return _same_name_elsewhere(home, stem_of(path).casefold()) or mended or None
        mended = join(mended, names.get(wanted) or by_stem[close[0]])
    return mended if mended != path else parent_of(path) or None


def _same_name_elsewhere(home: Home, stem: str) -> str | None:
    seen = 0
    for folder, directories, files in os.walk(home.root):
        directories[:] = sorted(name for name in directories if name[0] != ".")
        for name in [*directories, *sorted(files)]:
            if stem_of(name).casefold() == stem:
                path = home.path_of(os.path.join(folder, name))
                if not (home.reserved_path and is_within(path, home.reserved_path)):
                    return path
        seen += len(files) + 1
        if seen > _NAMES_SEARCHED_FOR_A_TYPO:
            break
    return None
