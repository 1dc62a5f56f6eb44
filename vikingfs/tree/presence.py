"""Whether a watcher is keeping the workspace current. Each holds a lock that dies with it, and shows signs of life."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from .files import file_lock, write_file
from .home import Home

STARTING, CURRENT, BEHIND, SUSPENDED = "starting", "current", "behind", "suspended"
RESIDENT = "resident"
"""The hooks' process. Nobody relies on it to watch, so it is seen only while it is suspended."""
BEAT_SECONDS = 0.5

_PREFIX, _ON_A_SERVER = "watcher-", "-shared"
_SILENT_SECONDS = 3.0


class Sighting(NamedTuple):
    state: str
    problem: str = ""


class Beacon:
    def __init__(self, location: str):
        self._location, self._shown = location, Sighting("")

    def beat(self, now: Sighting) -> None:
        if now != self._shown or not os.path.exists(self._location):
            write_file(self._location, "\n".join(now).encode(errors="replace"), durable=False)
            self._shown = now
        self.touch()

    @property
    def is_there(self) -> bool:
        return os.path.exists(self._location)

    def touch(self) -> None:
        os.utime(self._location, (time.time(), time.time()))  # by our clock, not a file server's


@contextmanager
def announced(home: Home, state: str = STARTING) -> Iterator[Beacon]:
    location = os.path.join(home.make("locks"), f"{_PREFIX}{os.getpid()}-{os.urandom(4).hex()}{_index_mark(home)}")
    with file_lock(location + ".lock"):
        try:
            (beacon := Beacon(location + ".ready")).beat(Sighting(state))
            yield beacon
        finally:
            _forget(location)


def watchers(home: Home) -> list[Sighting]:
    try:
        names = [name for name in os.listdir(home.own("locks")) if name.startswith(_PREFIX) and name.endswith(".ready")]
    except FileNotFoundError:
        return []
    sightings = (_sight(home, name.removesuffix(".ready")) for name in names)
    return [found for found in sightings if found and found.state != RESIDENT]


def is_watched(home: Home) -> bool:
    return any(found.state == CURRENT for found in watchers(home))


def suspension(home: Home) -> str:
    """Says which watcher is suspended, if one is."""
    return next((found.problem for found in watchers(home) if found.state == SUSPENDED), "")


def _sight(home: Home, name: str) -> Sighting | None:
    location, process = home.own("locks", name), name.split("-")[1]
    with suppress(TimeoutError), file_lock(home.own("locks", f"{name}.lock")).acquire(blocking=False):
        _forget(location)
    try:
        with open(home.own("locks", f"{name}.ready"), encoding="utf-8", errors="replace") as file:
            silent, (state, _, problem) = time.time() - os.fstat(file.fileno()).st_mtime, file.read().partition("\n")
    except FileNotFoundError:
        return None
    if silent > _SILENT_SECONDS or is_stopped(process):
        who = "the hooks' resident" if state == RESIDENT else "the watcher in"
        return Sighting(SUSPENDED, f"{who} process {process} is suspended or hangs; resume it or end it")
    is_of_our_index = name.endswith(_ON_A_SERVER) == bool(_index_mark(home))
    return Sighting(state, problem) if is_of_our_index else None


def _index_mark(home: Home) -> str:
    return _ON_A_SERVER if home.index_address else ""


def is_stopped(process: str | int) -> bool:
    """Linux tells at once."""
    with suppress(OSError), open(f"/proc/{process}/stat", "rb") as file:
        return file.read().rpartition(b") ")[2].startswith(b"T")
    return False


def _forget(location: str) -> None:
    for suffix in ".ready", ".lock":
        with suppress(OSError):
            os.unlink(location + suffix)
