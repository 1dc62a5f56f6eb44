"""Collects the paths that the system says were touched. What happened there is read from the disk, by others."""

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver

from ..tree.files import TEMP_PREFIX, temp_name
from ..tree.home import Home
from ..tree.obsidian import excluded_filters
from ..tree.paths import RESERVED_NAMES
from ..uri import is_unicode, is_within, parent_of

RESCAN_SECONDS = 60.0  # for events that never came, as on a network drive

_ECHO_SECONDS = 1.0
_EVENTS: list[type[events.FileSystemEvent]] = [
    *(events.FileCreatedEvent, events.FileModifiedEvent, events.FileMovedEvent, events.FileDeletedEvent),
    *(events.DirCreatedEvent, events.DirMovedEvent, events.DirDeletedEvent),
    *(events.FileAttribEvent, events.DirAttribEvent, events.EventsLostEvent),
]


def settings_of(home: Home) -> object:
    """A change in them may concern any file."""
    return home.config, excluded_filters(home.root)


class Touches(events.FileSystemEventHandler):
    """`attempt` runs a step, and says whether it worked."""

    def __init__(self, home: Home, attempt: Callable[[Callable[[], None]], bool]):
        self._home, self._attempt = home, attempt
        self._lock = threading.Lock()
        self._touched: dict[str, bool] = {}
        self._observer: BaseObserver | None = None
        self._marker, self._echo = "", threading.Event()
        self.arrived = threading.Event()

    def listen(self) -> None:
        observer = Observer()
        observer.schedule(self, self._home.root, recursive=True, event_filter=_EVENTS)
        observer.start()
        self._observer = observer

    def stop(self) -> None:
        if self._observer:
            self._observer.stop()
            self._observer.join()

    @property
    def is_listening(self) -> bool:
        observer = self._observer
        return observer is not None and all(thread.is_alive() for thread in (observer, *observer.emitters))

    def take(self) -> dict[str, bool]:
        """Each path, and whether it is a file whose stamp should not be believed."""
        with self._lock:
            touched, self._touched = self._touched, {}
        return touched

    @property
    def can_flush(self) -> bool:
        return self._home.own("locks").startswith(os.path.join(self._home.root, ""))

    def flush(self) -> bool:
        """Whether all that happened until now has arrived. Events come in order, so it waits for one of its own."""
        if not self.is_listening:
            return False
        marker = temp_name(self._home.own("locks"))
        self._marker, self._echo = marker, threading.Event()
        with suppress(OSError):
            os.close(os.open(marker, os.O_CREAT | os.O_WRONLY, 0o600))
            os.unlink(marker)
            return self._echo.wait(_ECHO_SECONDS)
        return False

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        if event.src_path == self._marker and isinstance(event, events.FileDeletedEvent):
            self._echo.set()
        elif not self._attempt(partial(self._note, event)):
            self._add("", False)

    def _note(self, event: events.FileSystemEvent) -> None:
        home = self._home
        for location in filter(None, (event.src_path, event.dest_path)):
            path = home.path_of(os.fsdecode(location))
            if not RESERVED_NAMES.isdisjoint(path.split("/")) or TEMP_PREFIX in path:
                continue
            if home.reserved_path and is_within(path, home.reserved_path):
                continue
            is_file = not event.is_directory
            while not is_unicode(path):
                path, is_file = parent_of(path), False
            self._add(path, is_file)

    def _add(self, path: str, is_file: bool) -> None:
        with self._lock:
            self._touched[path] = is_file
        self.arrived.set()
