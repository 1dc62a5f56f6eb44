"""The moves, removals and restores that decide which note a kept version belongs to. One JSON object a line."""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from ..uri import is_within, to_path
from .files import make_directories, write_file
from .home import Home

NAME = "@journal.jsonl"


class Event(NamedTuple):
    id: str
    action: str
    path: str
    to: str = ""


def new_id() -> str:
    return f"{datetime.now(UTC):%Y%m%dT%H%M%S.%f}Z"


def record(home: Home, action: str, path: str, to: str = "") -> None:
    """Called after the change. If it cannot be written, as on a full disk, versions just stay under their old name."""
    with suppress(OSError):
        make_directories(home.history)
        with open(os.path.join(home.history, NAME), "ab") as file:
            file.write(_line(Event(new_id(), action, path, to)))
            file.flush()
            os.fsync(file.fileno())


def _line(event: Event) -> bytes:
    return b"\n" + json.dumps(event._asdict()).encode()  # the line end comes first, to close a torn line


def read_events(home: Home) -> list[Event]:
    events = []
    with suppress(FileNotFoundError), open(os.path.join(home.history, NAME), "rb") as file:
        for line in file:
            with suppress(ValueError, TypeError):
                event = Event(**json.loads(line))
                events.append(event._replace(path=to_path(event.path), to=to_path(event.to)))
    return events


def rewrite(home: Home, events: Iterable[Event]) -> None:
    location = os.path.join(home.history, NAME)
    if data := b"".join(map(_line, events)):
        write_file(location, data)
    elif os.path.exists(location):
        os.unlink(location)


def path_now(events: list[Event], path: str, since: str) -> str:
    """Where the node that was at `path` then is now. A removed one stays put, whatever moves under its name later."""
    is_removed = False
    for event in events:
        if event.id >= since and is_within(path, event.path):
            if event.action != "mv":
                is_removed = event.action == "rm"
            elif not is_removed:
                path = event.to + path[len(event.path) :]
    return path


def former_paths(events: list[Event], path: str) -> set[str]:
    """Every place where the node, or anything in it, may once have been."""
    paths = {path}
    for event in reversed(events):
        if event.action == "mv":
            paths |= {event.path + known[len(event.to) :] for known in paths if is_within(known, event.to)}
            if any(is_within(event.to, known) for known in paths):
                paths.add(event.path)
    return paths
