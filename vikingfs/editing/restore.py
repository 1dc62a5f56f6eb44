"""Compares a node with how it was just before a change, and puts it back that way."""

import filecmp
import os
from collections.abc import Callable
from contextlib import suppress
from difflib import unified_diff

from ..errors import InputError, NotFoundError, UnreadableError
from ..layout import SIDECAR_NAMES
from ..notes.text import decode, split_lines
from ..results import Change
from ..tree.files import CopyOf, flush_directory, hash_at, make_directories, read_file
from ..tree.home import Home
from ..tree.paths import RESERVED_NAMES, resolve
from ..tree.permissions import EVERYONE, copy_permissions, readers_at
from ..uri import name_of, to_uri
from . import history, journal
from .commit import FileChange, commit
from .versions import VERSION_NAME, known_versions

Admits = Callable[[str], bool]


def _as_it_was(home: Home, uri: str, version: str | int, admits: Admits) -> dict[str, str]:
    """For each path changed by that version or since, the kept copy that is closest to that moment."""
    versions = known_versions(home, uri)
    shown = resolve(home, uri).uri
    wanted = str(version)
    chosen = [kept for place, kept in enumerate(versions, 1) if wanted in (str(place), kept.id)]
    if chosen and chosen[0].moved_from is not None:
        raise InputError(
            f"version {wanted} of {shown} is a move from {to_uri(chosen[0].moved_from)}; "
            "undo it with `mv`, or name an earlier version from `history`"
        )
    if not versions:
        raise NotFoundError(
            f"{shown} has no earlier version; history holds only what vikingfs itself overwrote or removed"
        )
    if not chosen:
        raise InputError(f"{shown} has no version {wanted!r}; `history` lists the versions")
    copies: dict[str, str] = {}
    for kept in versions:
        is_reserved = not RESERVED_NAMES.isdisjoint(kept.path_now.lower().split("/"))  # by a journal from a clone
        if kept.id >= chosen[0].id and kept.moved_from is None and admits(kept.path) and not is_reserved:
            copies.update(history.unfolded(kept.path_now, kept.location))
    return {path: copy for path, copy in sorted(copies.items()) if admits(path)}


def _is_same(copy: str, location: str) -> bool:
    if os.path.islink(copy) or os.path.islink(location):
        return os.path.islink(copy) and os.path.islink(location) and os.readlink(copy) == os.readlink(location)
    if os.path.isdir(copy) or not os.path.isfile(location):
        return os.path.isdir(copy) and os.path.isdir(location)
    filecmp.clear_cache()
    return filecmp.cmp(copy, location, shallow=False)


def restore(
    home: Home, uri: str, version: str | int, is_generated: Callable[[str], bool], admits: Admits = lambda _: True
) -> Change:
    """Files that were added since stay. The caller holds the files lock."""
    target, kept, steps = resolve(home, uri), None, []
    for path, copy in _as_it_was(home, uri, version, admits).items():
        location = home.locate(path)
        parent = os.path.dirname(location)
        if os.path.realpath(parent) != os.path.normpath(parent):
            raise InputError(f"a folder above {to_uri(path)} is now a symbolic link; remove it and restore again")
        if _is_same(copy, location) or not (os.path.islink(copy) or os.path.isdir(copy) or os.path.isfile(copy)):
            continue
        if name_of(path) in SIDECAR_NAMES.values() and is_generated(copy):
            continue  # it will be made again, and must not displace one that a person wrote
        if os.path.lexists(location) and not (_is_file(copy) and _is_file(location)):
            kept = history.take(home, path, "restore")
        _make_directory(parent, os.path.dirname(copy), home.own("history"))
        if _is_file(copy):
            steps.append(
                FileChange(
                    path,
                    hash_at(location),
                    CopyOf(copy),
                    "restore",
                    readers=readers_at(copy) if os.path.lexists(location) else EVERYONE,
                )
            )
        elif os.path.islink(copy):
            os.symlink(os.readlink(copy), location)
        else:
            _make_directory(location, copy, home.own("history"))
    kept = next(reversed(commit(home, steps).values()), kept)
    journal.record(home, "restore", target.path)
    return Change(target.uri, "restore", kept=kept)


def _is_file(location: str) -> bool:
    return os.path.isfile(location) and not os.path.islink(location)


def _make_directory(location: str, copy: str, top: str) -> None:
    """One that went to history comes back as private as it was."""
    if os.path.isdir(location):
        return
    if not any(map(VERSION_NAME.fullmatch, copy[len(top) :].split(os.sep))):
        make_directories(location)
        return
    _make_directory(os.path.dirname(location), os.path.dirname(copy), top)
    os.mkdir(location, 0o700)
    copy_permissions(copy, location)
    with suppress(OSError):
        os.chmod(location, os.stat(location).st_mode | 0o700)
    flush_directory(os.path.dirname(location))


def diff(home: Home, uri: str, version: str | int, admits: Admits = lambda _: True) -> str:
    lines: list[str] = []
    asked = resolve(home, uri).path
    for path, copy in _as_it_was(home, uri, version, admits).items():
        location = home.locate(path)
        is_noise = name_of(path) in SIDECAR_NAMES.values() and path != asked
        if is_noise or history.is_directory(copy) or _is_same(copy, location):
            continue
        try:
            is_there = os.path.isfile(location) and os.path.realpath(location) == os.path.normpath(location)
            then, now = _lines(copy), _lines(location) if is_there else []
        except (OSError, UnreadableError):
            lines.append(f"{to_uri(path)} differs, and is not text")
            continue
        if then == now:
            lines.append(
                f"{to_uri(path)} differs only in encoding or line ends" if is_there else f"{to_uri(path)} was empty"
            )
        lines += unified_diff(then, now, f"{to_uri(path)} (then)", f"{to_uri(path)} (now)", lineterm="")
    return "".join(f"{line}\n" for line in lines)


def _lines(location: str) -> list[str]:
    return split_lines(decode(read_file(location).data).text)
