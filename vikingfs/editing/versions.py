"""Reads the history folder: which versions belong to a node, across moves and removed directories."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cache
from typing import NamedTuple

from ..errors import InputError, NotFoundError
from ..results import Pruned, Version
from ..tree.home import Home
from ..tree.locks import Lock
from ..tree.paths import existing, resolve
from ..uri import PathSet, ancestors_of, composed, is_within, join, to_uri
from .history import erase, is_directory
from .journal import Timeline, read_events

VERSION_NAME = re.compile(r"@(\d{8}T\d{6}\.\d{6}Z)-([a-z]+)")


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


class Archive:
    """One look at the history folder. Each directory in it is listed once."""

    def __init__(self, home: Home):
        self._top, self.timeline = home.own("history"), Timeline(read_events(home))
        self._names = cache(self._list)
        self._own = cache(self._versions_at)

    def versions_of(self, path: str) -> list[Kept]:
        """Newest first. A version follows its note through each move, and is not left to the next note of that name."""
        formers, found = self.timeline.former_paths(path), set()
        recorded = (kept for former in formers.within("") for kept in self._recorded(former))
        for kept in (*recorded, *self._moves_to(formers)):
            # A move is carried along only by what came after it.
            now = self.timeline.path_now(kept.path, kept.id if kept.location else kept.id + "+")
            if is_within(now, path):
                found.add(kept._replace(path_now=now))
        whole = {kept.location for kept in found if kept.location == kept.whole != ""}
        return sorted((kept for kept in found if kept.location == kept.whole or kept.whole not in whole), reverse=True)

    def _moves_to(self, formers: PathSet) -> Iterator[Kept]:
        for event in self.timeline.events:
            if event.action == "mv":
                for path in formers.within(event.to) | ({event.to} if formers.covers(event.to) else set()):
                    yield Kept(event.id, "mv", path, path, moved_from=event.path + path[len(event.to) :])

    def _recorded(self, path: str) -> Iterator[Kept]:
        for ancestor in ancestors_of(path)[1:]:
            for kept in self._own(ancestor):
                if inner := self._inside(kept.location, path[len(ancestor) :]):
                    yield kept._replace(path=path, location=inner)
        yield from self._below(path)

    def _below(self, path: str) -> Iterator[Kept]:
        yield from self._own(path)
        for name in set(self._names(self._inside(self._top, path)).values()):
            if not VERSION_NAME.fullmatch(name):
                yield from self._below(join(path, name))

    def _versions_at(self, path: str) -> list[Kept]:
        folder = self._inside(self._top, path)
        found = (
            (match, os.path.join(folder, name))
            for name in set(self._names(folder).values())
            if (match := VERSION_NAME.fullmatch(name))
        )
        return [Kept(match[1], match[2], path, path, location, location) for match, location in found]

    def _inside(self, directory: str, rest: str) -> str:
        """The entry at a relative path, typed composed or not, without going through a link. Empty if there is none."""
        for name in filter(None, rest.split("/")):
            names = self._names(directory)
            if not (stored := names.get(name) or names.get(composed(name))):
                return ""
            directory = os.path.join(directory, stored)
        return directory

    @staticmethod
    def _list(directory: str) -> dict[str, str]:
        names = os.listdir(directory) if is_directory(directory) else []
        return {composed(name): name for name in names} | {name: name for name in names}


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
    target, archive = resolve(home, uri), Archive(home)
    versions = archive.versions_of(target.path)
    if target.info is None and not any(kept.location for kept in versions):
        for event in reversed(archive.timeline.events):
            if event.action == "mv" and is_within(target.path, event.path):
                now = archive.timeline.path_now(target.path, event.id)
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
    with Lock(home, "files").held():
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
