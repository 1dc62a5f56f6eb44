"""Acknowledges the hooks that only record, and does their work afterwards.

As a program, it does the work of one whose process has died; editing/queued.py starts it.
"""

import json
import os
import sys
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from ..editing.queued import Queued
from ..errors import InputError, VikingError
from ..tree.home import Home
from ..verbs.internals import home_of, place_of, queue_of
from ..workspace import Workspace

RECORDING = ("Stop", "PreCompact", "SessionEnd")
_KEPT = (
    "hook_event_name",
    "session_id",
    "cwd",
    "transcript_path",
)  # no words of the conversation, which are unscreened


class HookQueue:
    def __init__(self, workspace: Workspace, on_done: Callable[[], object]):
        self._workspace, self._on_done = workspace, on_done
        self._worker, self._adding = ThreadPoolExecutor(1, "vikingfs-hooks"), threading.Lock()

    def add(self, event: Mapping[str, Any]) -> None:
        """Once this returns, the event outlasts the process."""
        job = {
            "event": {key: event.get(key) for key in _KEPT},
            "sidecars": place_of(self._workspace)["sidecars"],
            "zone": os.environ.get("TZ"),
        }
        with self._adding:
            entry = Queued.add(home_of(self._workspace), job)
            with suppress(OSError, ValueError, TypeError):
                os.makedirs(os.path.dirname(spare := _spare(entry)), 0o700, exist_ok=True)
                os.link(event.get("transcript_path") or "", spare)
            self._worker.submit(self._work, entry)

    def _work(self, entry: Queued) -> None:
        """If it fails, the next verb tries again and says why."""
        try:
            queue_of(self._workspace).finish(home_of(self._workspace), before=entry.name)
            _carry_out(self._workspace, entry)
        finally:
            entry.release()
        self._on_done()

    def close(self) -> None:
        self._worker.shutdown()


def _spare(entry: Queued) -> str:
    """A second name for the transcript, in case the client deletes it. It may hold secrets, so not in the workspace."""
    from platformdirs import user_state_dir

    return os.path.join(user_state_dir("vikingfs"), "queued", entry.name)


def _carry_out(workspace: Workspace, entry: Queued) -> None:
    from .claude_code import on_hook

    if job := entry.read():
        event = json.loads(job)["event"]
        if os.path.exists(spare := _spare(entry)) and not os.path.exists(event["transcript_path"]):
            event["transcript_path"] = spare
        with queue_of(workspace).working():
            on_hook(workspace, event)
    _end(entry)


def _end(entry: Queued) -> None:
    entry.end()
    with suppress(OSError):
        os.unlink(_spare(entry))


def _main() -> None:
    root, directory, name = json.load(sys.stdin)
    entry = Queued(Home(root, directory), name)
    job = json.loads(entry.read())
    os.environ.pop("TZ", None) if job["zone"] is None else os.environ.update(TZ=job["zone"])
    if hasattr(time, "tzset"):
        time.tzset()
    try:
        with Workspace(root, state_dir=directory, sidecars=job["sidecars"]) as workspace:
            _carry_out(workspace, entry)
    except (VikingError, OSError) as error:
        if type(error) is InputError:  # the event itself is wrong, and will stay so
            _end(entry)
        sys.stdout.buffer.write(str(error).encode(errors="replace"))


if __name__ == "__main__":
    _main()
