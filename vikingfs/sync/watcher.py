"""Keeps a workspace current. An event only means "look here"; what happened is read from the disk."""

import logging
import os
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver

from ..errors import ModelError, VikingError, reason_of
from ..results import SyncReport
from ..tree.files import TEMP_PREFIX
from ..tree.paths import RESERVED_NAMES
from ..uri import is_unicode, is_within, parent_of
from .embedding import check_stage, embed_some
from .engine import Engine
from .presence import announced
from .progress import Progress

log = logging.getLogger("vikingfs")

_QUIET_SECONDS = 0.04  # an editor's save is several events
_LONGEST_WAIT_SECONDS = 0.5
_DESCRIBE_AFTER_SECONDS = 0.15
_MOST_PUT_OFF = 3
_RESCAN_SECONDS = 60.0  # for events that never came, as on a network drive
_POLL_SECONDS = 2.0
_IDLE_SECONDS = 1.0
_EMBED_STEP = 8
_EVENTS: list[type[events.FileSystemEvent]] = [
    *(events.FileCreatedEvent, events.FileModifiedEvent, events.FileMovedEvent, events.FileDeletedEvent),
    *(events.DirCreatedEvent, events.DirMovedEvent, events.DirDeletedEvent),
    *(events.FileAttribEvent, events.DirAttribEvent, events.EventsLostEvent),
]


class _Stopped(Exception):
    pass


class Watcher(events.FileSystemEventHandler):
    def __init__(
        self,
        engine: Engine,
        embed: str,
        poll: bool,
        on_sync: Callable[[SyncReport], None] | None,
        when_idle: Callable[[Progress], None],
    ):
        check_stage(embed)
        self._engine, self._embed, self._polls, self._on_sync = engine, embed, poll, on_sync
        self._when_idle = when_idle
        self._lock = threading.Lock()
        self._touched: dict[str, bool] = {}
        """Each path, and whether it is a file whose stamp should not be believed."""
        self._woken, self._stopping, self._may_embed = threading.Event(), threading.Event(), threading.Event()
        self._busy = threading.Lock()
        self._cleanup = ExitStack()
        self._observer: BaseObserver | None = None
        self._starter: threading.Thread | None = None
        self._last_complaint = ""
        self._put_off = 0

    def start(self) -> None:
        """Returns once the index is level with the disk."""
        with ExitStack() as cleanup:
            self._engine.run(lambda: self._engine.index)
            self._engine.sidecars.turn_on()
            cleanup.callback(self._stop_observing)
            self._observe()
            self._report(self._engine.run(lambda: self._engine.reconcile(progress=self._while_catching_up)))
            cleanup.enter_context(announced(self._engine.home))
            for work in self._follow, self._embed_when_idle, self._tend:
                thread = threading.Thread(target=work, name="vikingfs-watcher", daemon=True)
                thread.start()
                cleanup.callback(thread.join, _IDLE_SECONDS if work == self._tend else None)  # a model may take minutes
            self._cleanup = cleanup.pop_all()

    def start_in_background(self) -> None:
        def start() -> None:
            while not self._stopping.is_set():
                try:
                    return self.start()
                except _Stopped:
                    return None
                except VikingError as error:
                    self._complain(error)
                    self._stopping.wait(_POLL_SECONDS)
            return None

        self._starter = threading.Thread(target=start, name="vikingfs-watcher", daemon=True)
        self._starter.start()

    def _while_catching_up(self, stage: str, done: int, total: int) -> None:
        self._check_stopping(stage, done, total)
        self._engine.progress(stage, done, total)

    def stop(self) -> None:
        for signal in self._stopping, self._woken, self._may_embed:
            signal.set()
        if self._starter:
            self._starter.join()
        self._cleanup.close()

    def _observe(self) -> None:
        if self._polls:
            return
        observer = Observer()
        try:
            observer.schedule(self, self._engine.home.root, recursive=True, event_filter=_EVENTS)
            observer.start()
            self._observer = observer
        except OSError as error:
            log.warning("cannot watch for events (%s), so polling every %.0f s", reason_of(error), _POLL_SECONDS)

    def _stop_observing(self) -> None:
        if self._observer:
            self._observer.stop()
            self._observer.join()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        home = self._engine.home
        for location in filter(None, (event.src_path, event.dest_path)):
            path = os.fsdecode(location)[len(home.root) :].replace(os.sep, "/").strip("/")
            if not RESERVED_NAMES.isdisjoint(path.split("/")) or TEMP_PREFIX in path:
                continue
            if home.reserved_path and is_within(path, home.reserved_path):
                continue
            is_file = not event.is_directory
            while not is_unicode(path):
                path, is_file = parent_of(path), False
            with self._lock:
                self._touched[path] = is_file
            self._woken.set()

    def _follow(self) -> None:
        last_scan, scan_cost, config = time.monotonic(), 0.0, self._engine.home.config
        while not self._stopping.is_set():
            touched = self._next_burst()
            hears_events = self._observer is not None and all(emitter.is_alive() for emitter in self._observer.emitters)
            pause = max(_RESCAN_SECONDS if hears_events and not self._last_complaint else _POLL_SECONDS, 5 * scan_cost)
            rescans = time.monotonic() - last_scan > pause or config != self._engine.home.config
            try:
                with self._busy:
                    self._engine.run(partial(self._sync, touched))
                    if rescans:
                        started, config = time.monotonic(), self._engine.home.config
                        self._engine.run(partial(self._sync, {"": False}))
                        last_scan, self._last_complaint = time.monotonic(), ""
                        scan_cost = min(last_scan - started, 10)
            except _Stopped:
                return
            except Exception as error:  # noqa: BLE001 - a watcher that died would leave every answer stale
                self._complain(error)

    def _next_burst(self) -> dict[str, bool]:
        if self._woken.wait(_IDLE_SECONDS):
            deadline = time.monotonic() + _LONGEST_WAIT_SECONDS
            while self._woken.is_set() and time.monotonic() < deadline:
                self._woken.clear()
                self._stopping.wait(_QUIET_SECONDS)
        with self._lock:
            touched, self._touched = self._touched, {}
        return touched

    def _sync(self, touched: dict[str, bool]) -> None:
        if not touched and not self._put_off and self._engine.index.is_complete:
            return
        reconcile = partial(self._engine.reconcile, progress=self._check_stopping)
        due = time.monotonic() + _DESCRIBE_AFTER_SECONDS
        report = reconcile(touched, distrust=all(touched.values()), describe=False)
        # The save is searchable now. Its directories can wait a moment, for a search or for the next save to go first.
        is_busy = self._woken.wait(max(due - time.monotonic(), 0) if report.added or report.changed else 0)
        self._put_off = self._put_off + 1 if is_busy and self._put_off < _MOST_PUT_OFF else 0
        described = SyncReport() if self._put_off else reconcile([])
        self._report(
            replace(
                report, sidecars=report.sidecars + described.sidecars, warnings=report.warnings + described.warnings
            )
        )

    def _check_stopping(self, stage: str, done: int, total: int) -> None:
        if self._stopping.is_set():
            raise _Stopped

    def _report(self, report: SyncReport) -> None:
        self._may_embed.set()
        if self._on_sync and (report.added or report.changed or report.removed or report.sidecars):
            self._on_sync(report)

    def _embed_when_idle(self) -> None:
        engine, model_complaint = self._engine, ""
        while not self._stopping.is_set():
            self._may_embed.wait(5 * _IDLE_SECONDS)
            self._may_embed.clear()
            try:
                while self._embed != "none" and engine.models.enabled and not self._stopping.is_set():
                    with self._busy:
                        pass  # edits come first
                    if not engine.run(
                        lambda: embed_some(engine.index, engine.models.embedder(), self._embed, _EMBED_STEP)
                    ):
                        break
            except ModelError as error:
                engine.models.note_failure(error)
                if str(error) != model_complaint:
                    log.warning("searching by keywords only: %s", error)
                model_complaint = str(error)
            except VikingError as error:
                self._complain(error)

    def _tend(self) -> None:
        pause = _IDLE_SECONDS
        while not self._stopping.wait(pause):
            try:
                self._engine.run(lambda: self._when_idle(self._check_stopping))
                pause = _IDLE_SECONDS
            except _Stopped:
                return
            except VikingError as error:
                self._complain(error)
                pause = _RESCAN_SECONDS

    def _complain(self, error: Exception) -> None:
        if str(error) != self._last_complaint:
            log.warning("the watcher will try again: %s", error, exc_info=not isinstance(error, VikingError))
        self._last_complaint = str(error)
