"""Acknowledges the hooks that only record, and does their work afterwards.

As a program, it does the work of one whose process has died; editing/queued.py starts it.
"""

import faulthandler
import json
import os
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from .. import limits
from ..editing.queued import Queued
from ..errors import InputError, VikingError
from ..importers.hook_event import HookEvent
from ..tree.home import Home
from ..verbs.internals import home_of, queue_of, writes_sidecars
from ..workspace import Workspace

_SPARE_SECONDS = 30 * 86400


class HookQueue:
    def __init__(self, workspace: Workspace, on_done: Callable[[], object]):
        from platformdirs import user_state_dir

        self._workspace, self._on_done = workspace, on_done
        self._worker, self._adding = ThreadPoolExecutor(1, "vikingfs-hooks"), threading.Lock()
        self._spares = os.path.join(user_state_dir("vikingfs"), "queued")
        """Second names for transcripts, in case the client deletes one. They may hold secrets, so not in the workspace."""
        with suppress(OSError):
            for spare in os.scandir(self._spares):  # of workspaces that were never opened again
                if spare.stat().st_ctime < time.time() - _SPARE_SECONDS:
                    os.unlink(spare)

    def add(self, event: HookEvent) -> None:
        """Once this returns, the event outlasts the process."""
        setting = {"sidecars": writes_sidecars(self._workspace), "zone": os.environ.get("TZ"), "spares": self._spares}
        with self._adding:
            entry = Queued.add(home_of(self._workspace), event.session, {"event": event, **setting})
            with suppress(OSError):
                os.makedirs(self._spares, 0o700, exist_ok=True)
                os.link(event.transcript, os.path.join(self._spares, entry.name))
            self._worker.submit(self._work, entry)

    def _work(self, entry: Queued) -> None:
        """If it fails, the next verb tries again and says why."""
        try:
            if not queue_of(self._workspace).finish(home_of(self._workspace), before=entry) and (job := entry.read()):
                _carry_out(self._workspace, entry, job)
                entry.end()
        finally:
            _drop_spare(self._spares, entry)
            entry.release()
        self._on_done()

    def close(self) -> None:
        self._worker.shutdown()


def _carry_out(workspace: Workspace, entry: Queued, job: dict[str, Any]) -> None:
    from .hooks import record

    event = HookEvent(*job["event"])
    if event.transcript and not os.path.exists(event.transcript):
        if not os.path.exists(spare := os.path.join(job["spares"], entry.name)):
            raise InputError(f"{event.transcript} was deleted first")
        event = event._replace(transcript=spare)
    with queue_of(workspace).working():
        record(workspace, event)


def _drop_spare(spares: str, entry: Queued) -> None:
    if not os.path.exists(entry.location):
        with suppress(OSError):
            os.unlink(os.path.join(spares, entry.name))


def _main() -> None:
    faulthandler.dump_traceback_later(2 * limits.LOCK_SECONDS, exit=True)
    root, directory, name = json.load(sys.stdin)
    if not (job := (entry := Queued(Home(root, directory), name)).read()):
        return
    os.environ.pop("TZ", None) if job["zone"] is None else os.environ.update(TZ=job["zone"])
    if hasattr(time, "tzset"):
        time.tzset()
    try:
        with Workspace(root, state_dir=directory, sidecars=job["sidecars"]) as workspace:
            _carry_out(workspace, entry, job)
        entry.end()
    except (VikingError, OSError) as error:
        if type(error) is InputError:  # the event itself is wrong, and will stay so
            entry.end()
        sys.stdout.buffer.write(str(error).encode(errors="replace"))
    _drop_spare(job["spares"], entry)


if __name__ == "__main__":
    _main()
