"""The moves, removals and restores that decide which note a kept version belongs to. One JSON object a line."""

import json
import os
from bisect import bisect_left
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from itertools import accumulate
from typing import NamedTuple

from ..tree.files import append_durably, write_file
from ..tree.home import Home
from ..uri import PathSet, ancestors_of, to_path

NAME = "@journal.jsonl"


class Event(NamedTuple):
    id: str
    action: str
    path: str
    to: str = ""


def new_id() -> str:
    """Later than any before it, though before Python 3.13 the clock of Windows stands still for 16 ms at a time."""
    before = datetime.now(UTC)
    while (now := datetime.now(UTC)) == before:
        pass
    return f"{now:%Y%m%dT%H%M%S.%f}Z"


def record(home: Home, action: str, path: str, to: str = "") -> None:
    """Called after the change. If it cannot be written, as on a full disk, versions just stay under their old name."""
    with suppress(OSError):
        home.make("history")
        append_durably(home.own("history", NAME), _line(Event(new_id(), action, path, to)))


def _line(event: Event) -> bytes:
    return b"\n" + json.dumps(event._asdict()).encode()  # the line end comes first, to close a torn line


def read_events(home: Home) -> list[Event]:
    events = []
    with suppress(FileNotFoundError), open(home.own("history", NAME), "rb") as file:
        for line in file:
            with suppress(ValueError, TypeError):
                event = Event(**json.loads(line))
                events.append(event._replace(path=to_path(event.path), to=to_path(event.to)))
    return events


def rewrite(home: Home, events: Iterable[Event]) -> None:
    location = home.own("history", NAME)
    if data := b"".join(map(_line, events)):
        write_file(location, data)
    elif os.path.exists(location):
        os.unlink(location)


class Timeline:
    """The events, found by the paths that they concern, so that following one node does not read them all."""

    def __init__(self, events: list[Event]):
        self.events = events
        self._latest_ids = list(accumulate((event.id for event in events), max))  # a clock may have been set back
        self._places: dict[str, list[int]] = {}
        self._ends: dict[tuple[str, int, bool], str] = {}
        for place, event in enumerate(events):
            self._places.setdefault(event.path, []).append(place)

    def path_now(self, path: str, since: str) -> str:
        """Where the node that was at `path` then is now. A removed one stays put, whatever moves under its name later."""
        place, is_removed, passed = self._next(path, bisect_left(self._latest_ids, since)), False, []
        while place < len(self.events) and (path, place, is_removed) not in self._ends:
            passed.append((path, place, is_removed))
            event = self.events[place]
            if event.action != "mv":
                is_removed = event.action == "rm"
            elif not is_removed:
                path = event.to + path[len(event.path) :]
            place = self._next(path, place + 1)
        end = self._ends.get((path, place, is_removed), path)
        self._ends.update(dict.fromkeys(passed, end))
        return end

    def _next(self, path: str, start: int) -> int:
        """The place of the first event from `start` on that concerns the path, or a directory above it."""
        lists = (self._places.get(above, []) for above in (*ancestors_of(path), path))
        later = (places[at] for places in lists if (at := bisect_left(places, start)) < len(places))
        return min(later, default=len(self.events))

    def former_paths(self, path: str) -> PathSet:
        """Every place where the node, or anything in it, may once have been."""
        paths = PathSet([path])
        for event in reversed(self.events):
            if event.action == "mv":
                for known in list(paths.within(event.to)):
                    paths.add(event.path + known[len(event.to) :])
                if paths.covers(event.to):
                    paths.add(event.path)
        return paths
