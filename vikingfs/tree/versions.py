"""Reads the history folder: which versions belong to a node, across moves and removed directories."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from ..errors import InputError, NotFoundError
from ..results import Pruned, Version
from ..uri import ancestors_of, is_within, join, to_uri
from .edits import Editor
from .history import is_directory, remove_whole
from .home import Home
from .journal import Event, former_paths, path_now, read_events
from .paths import composed, existing, resolve

_NAME = re.compile(r"@(\d{8}T\d{6}\.\d{6}Z)-([a-z]+)")


class Kept(NamedTuple):
    id: str
    action: str
    path: str
    """Where it was then."""
    path_now: str
    location: str = ""
    whole: str = ""
    """The version that `location` is, or lies in."""
    moved_from: str | None = None
    """Set for a move, which has no location."""

    @property
    def time(self) -> datetime:
        return datetime.strptime(self.id, "%Y%m%dT%H%M%S.%fZ").replace(tzinfo=UTC)


def versions_of(home: Home, path: str) -> list[Kept]:
    """Newest first. A version follows its note through each move, and is not left to the next note of that name."""
    events, found = read_events(home), set()
    for former in former_paths(events, path):
        for kept in (*_recorded(home, former), *_moves_to(events, former)):
            # A move is carried along only by what came after it.
            now = path_now(events, kept.path, kept.id if kept.location else kept.id + "+")
            if is_within(now, path):
                found.add(kept._replace(path_now=now))
    whole = {kept.location for kept in found if kept.location == kept.whole != ""}
    return sorted((kept for kept in found if kept.location == kept.whole or kept.whole not in whole), reverse=True)


def _moves_to(events: list[Event], path: str) -> Iterator[Kept]:
    for event in events:
        if event.action == "mv" and is_within(event.to, path):
            yield Kept(event.id, "mv", event.to, event.to, moved_from=event.path)
        elif event.action == "mv" and is_within(path, event.to):
            yield Kept(event.id, "mv", path, path, moved_from=event.path + path[len(event.to) :])


def _recorded(home: Home, path: str) -> Iterator[Kept]:
    for ancestor in ancestors_of(path)[1:]:
        for kept in _entries(home, ancestor, deep=False):
            if is_directory(kept.location) and (inner := _inside(kept.location, path[len(ancestor) :])):
                yield kept._replace(path=path, location=inner)
    yield from _entries(home, path, deep=True)


def _inside(directory: str, rest: str) -> str | None:
    """The entry at a relative path, typed composed or not, without going through a link."""
    for name in filter(None, rest.split("/")):
        if not is_directory(directory):
            return None
        if not os.path.lexists(os.path.join(directory, name)):
            name = next((other for other in os.listdir(directory) if composed(other) == composed(name)), "")
        if not name:
            return None
        directory = os.path.join(directory, name)
    return directory


def _entries(home: Home, path: str, *, deep: bool) -> Iterator[Kept]:
    folder = _inside(home.history, path)
    for name in os.listdir(folder) if folder and is_directory(folder) else ():
        location = os.path.join(folder or "", name)
        if match := _NAME.fullmatch(name):
            yield Kept(match[1], match[2], path, path, location, location)
        elif deep:
            yield from _entries(home, join(path, name), deep=True)


def history_of(home: Home, uri: str) -> list[Version]:
    return [
        Version(
            kept.id,
            kept.time.astimezone().isoformat(timespec="seconds"),
            kept.action,
            to_uri(kept.path),
            is_directory(kept.location),
            0 if kept.moved_from is not None else size_of(kept.location),
            kept.location,
            None if kept.moved_from is None else to_uri(kept.moved_from),
        )
        for kept in known_versions(home, uri)
    ]


def known_versions(home: Home, uri: str) -> list[Kept]:
    """Raises for a path that is neither on disk nor in history."""
    target = resolve(home, uri)
    versions = versions_of(home, target.path)
    if target.info is None and not any(kept.location for kept in versions):
        events = read_events(home)
        for event in reversed(events):
            if event.action == "mv" and is_within(target.path, event.path):
                now = path_now(events, target.path, event.id)
                if os.path.lexists(home.locate(now)):
                    raise NotFoundError(f"{target.uri} was moved, and its history with it; ask for {to_uri(now)}")
        existing(home, uri)
    return versions


def size_of(location: str) -> int:
    if not is_directory(location):
        return os.lstat(location).st_size
    return sum(size_of(os.path.join(location, name)) for name in os.listdir(location))


def prune(home: Home, uri: str, older_than_days: float | None, keep: int | None) -> Pruned:
    limits = [limit for limit in (older_than_days, keep) if limit is not None]
    if not limits or not all(isinstance(limit, int | float) and limit >= 0 for limit in limits):
        raise InputError("say what to drop: --older-than DAYS, --keep N (0 drops all), or both; neither below 0")
    now, dropped, freed = datetime.now(UTC), 0, 0
    seen: Counter[str] = Counter()
    with Editor(home).lock.held():
        for kept in known_versions(home, uri):
            # A move costs nothing and leads to older versions. A removed ancestor is not this node's to drop.
            if kept.moved_from is None and kept.location == kept.whole:
                seen[kept.path_now] += 1
                if seen[kept.path_now] > (keep or 0) and (now - kept.time).total_seconds() >= 86400 * (
                    older_than_days or 0
                ):
                    dropped, freed = dropped + 1, freed + size_of(kept.location)
                    erase(home, kept.location)
    return Pruned(dropped, freed)


def erase(home: Home, location: str) -> None:
    """Also the folders that this leaves empty, since their names say what was there."""
    if os.path.lexists(location):
        remove_whole(location)
    with suppress(OSError):
        while (location := os.path.dirname(location)) != home.history:
            os.rmdir(location)
