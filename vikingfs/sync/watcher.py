"""Keeps a workspace current. An event only means "look here"; what happened is read from the disk."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial

from ..errors import ModelError, VikingError, reason_of
from ..results import SyncReport
from ..tree import arrears
from ..tree.presence import BEAT_SECONDS, BEHIND, CURRENT, STARTING, Beacon, Sighting, announced
from .embedding import check_stage, embed_some
from .engine import Engine
from .progress import Progress
from .touches import RESCAN_SECONDS, Touches, settings_of

log = logging.getLogger("vikingfs")

_QUIET_SECONDS = 0.04  # an editor's save is several events
_LONGEST_WAIT_SECONDS = 0.5
_DESCRIBE_AFTER_SECONDS = 0.15
_MOST_PUT_OFF = 3
_POLL_SECONDS = 2.0
_IDLE_SECONDS = 1.0
_EMBED_STEP = 8
_STUCK_SECONDS = 3.0
_FOLLOWING = "following the files"
_STOP_SECONDS = 10.0


class _Stopped(Exception):
    pass


def _started(work: Callable[..., None], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, name="vikingfs-watcher", daemon=True)
    thread.start()
    return thread


class Watcher:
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
        self._touches = Touches(engine.home, partial(self._attempt, "reading an event"))
        self._woken, self._stopping, self._may_embed = self._touches.arrived, threading.Event(), threading.Event()
        self._busy = threading.Lock()
        self._cleanup = ExitStack()
        self._starter: threading.Thread | None = None
        self._troubles: dict[str, str] = {}
        """By duty, the error that it met the last time."""
        self._put_off = 0
        self._has_caught_up, self._last_step, self._scan_cost = False, time.monotonic(), 0.0
        self._last_scan, self._scanned_settings = time.monotonic(), settings_of(engine.home)
        self._beacon: Beacon | None = None
        self._beating = threading.Lock()

    def start(self) -> None:
        """Returns once the index is level with the disk."""
        with ExitStack() as cleanup:
            self._engine.run(lambda: self._engine.index)
            self._engine.sidecars.turn_on()
            self._beacon, ended = cleanup.enter_context(announced(self._engine.home)), threading.Event()
            cleanup.callback(setattr, self, "_beacon", None)
            cleanup.callback(_started(self._show_life, ended).join)
            cleanup.callback(ended.set)
            cleanup.callback(self._touches.stop)
            self._observe()
            self._report(self._engine.run(lambda: self._engine.reconcile(progress=self._while_catching_up)))
            self._check_stopping("", 0, 0)
            self._has_caught_up, self._last_step, self._last_scan = True, time.monotonic(), time.monotonic()
            self._troubles.clear()
            self._beat()
            cleanup.callback(_started(self._follow).join, _STOP_SECONDS)
            cleanup.callback(_started(self._embed_when_idle).join, _STOP_SECONDS)
            cleanup.callback(_started(self._tend).join, _IDLE_SECONDS)  # a chat model may take minutes
            self._cleanup = cleanup.pop_all()

    def start_in_background(self) -> None:
        def start() -> None:
            while not (self._stopping.is_set() or self._attempt("starting", self.start)):
                self._stopping.wait(_POLL_SECONDS)

        self._starter = _started(start)

    def _attempt(self, duty: str, work: Callable[[], object]) -> bool:
        """A thread that died would leave every answer stale, so any error is reported and survived."""
        try:
            work()
        except _Stopped:
            return False
        except Exception as error:
            is_expected = isinstance(error, VikingError)
            trouble = f"{duty} failed, and will be tried again: {error if is_expected else repr(error)}"
            if trouble != self._troubles.get(duty):
                self._troubles[duty] = trouble
                self._beat()
                log.warning("%s", trouble, exc_info=not is_expected)
            return False
        self._troubles.pop(duty, None)
        return True

    def _show_life(self, ended: threading.Event) -> None:
        while not ended.wait(BEAT_SECONDS):
            self._beat()

    def _beat(self) -> None:
        """While it is behind, each search catches up by itself."""
        troubles = dict(self._troubles)
        if time.monotonic() - self._last_step > max(_STUCK_SECONDS, 3 * self._scan_cost):
            troubles[_FOLLOWING] = "the watcher is held up, so searches check the files themselves"
        if self._has_caught_up:
            seen = Sighting(BEHIND if _FOLLOWING in troubles else CURRENT, "; ".join(troubles.values()))
        else:
            seen = Sighting(STARTING, "the watcher is still catching up")
        with self._beating, suppress(OSError):  # silence tells the others enough
            if self._beacon:
                self._beacon.beat(seen)

    def _while_catching_up(self, stage: str, done: int, total: int) -> None:
        self._step(stage, done, total)
        self._engine.progress(stage, done, total)

    def stop(self) -> None:
        for signal in self._stopping, self._woken, self._may_embed:
            signal.set()
        if self._starter:
            self._starter.join(_STOP_SECONDS)
        self._cleanup.close()

    def _observe(self) -> None:
        try:
            if not self._polls:
                self._touches.listen()
        except OSError as error:
            log.warning("cannot watch for events (%s), so polling every %.0f s", reason_of(error), _POLL_SECONDS)

    def _follow(self) -> None:
        while not self._stopping.is_set():
            self._last_step = time.monotonic()
            if not self._attempt(_FOLLOWING, self._follow_once):
                self._stopping.wait(max(_IDLE_SECONDS, 5 * self._scan_cost))

    def _follow_once(self) -> None:
        touched, engine = self._next_burst(), self._engine
        is_due = time.monotonic() - self._last_scan > max(
            RESCAN_SECONDS if self._touches.is_listening else _POLL_SECONDS, 5 * self._scan_cost
        )
        with self._busy:
            engine.run(partial(self._sync, touched))
            # After an error, the events that came with it are lost.
            is_behind = _FOLLOWING in self._troubles or arrears.noted(engine.home)
            if is_due or is_behind or self._scanned_settings != settings_of(engine.home):
                started, self._scanned_settings = time.monotonic(), settings_of(engine.home)
                engine.run(partial(self._sync, {"": False}))
                self._last_scan = time.monotonic()
                self._scan_cost = min(self._last_scan - started, 10)

    def _next_burst(self) -> dict[str, bool]:
        if self._woken.wait(_IDLE_SECONDS):
            deadline = time.monotonic() + _LONGEST_WAIT_SECONDS
            while self._woken.is_set() and time.monotonic() < deadline:
                self._woken.clear()
                self._stopping.wait(_QUIET_SECONDS)
        return self._touches.take()

    def _sync(self, touched: dict[str, bool]) -> None:
        if not touched and not self._put_off and self._engine.index.is_complete:
            return
        reconcile = partial(self._engine.reconcile, progress=self._step)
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

    def _step(self, stage: str, done: int, total: int) -> None:
        self._last_step = time.monotonic()
        self._check_stopping(stage, done, total)

    def _check_stopping(self, stage: str, done: int, total: int) -> None:
        if self._stopping.is_set():
            raise _Stopped

    def _report(self, report: SyncReport) -> None:
        self._may_embed.set()
        if self._on_sync and (report.added or report.changed or report.removed or report.sidecars):
            self._on_sync(report)

    def _embed_when_idle(self) -> None:
        while not self._stopping.is_set():
            self._may_embed.wait(5 * _IDLE_SECONDS)
            self._may_embed.clear()
            self._attempt("embedding", self._embed_backlog)

    def _embed_backlog(self) -> None:
        engine = self._engine
        try:
            while self._embed != "none" and engine.models.enabled and not self._stopping.is_set():
                with self._busy:
                    pass  # edits come first
                if not engine.run(lambda: embed_some(engine.index, engine.embedder(), self._embed, _EMBED_STEP)):
                    break
        except ModelError as error:
            engine.models.note_failure(error)
            raise ModelError(f"searching by keywords only: {error}") from None

    def _tend(self) -> None:
        def tend() -> None:
            self._engine.run(lambda: self._when_idle(self._check_stopping))

        pause = _IDLE_SECONDS
        while not self._stopping.wait(pause):
            pause = _IDLE_SECONDS if self._attempt("tending summaries", tend) else min(4 * pause, RESCAN_SECONDS)
