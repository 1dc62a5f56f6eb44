"""The process that the first hook leaves behind, so that later hooks and commands find the model and the index loaded."""

import faulthandler
import json
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import Any

import vikingfs
from vikingfs import VikingError, Workspace, limits
from vikingfs.agents.hook_queue import HookQueue
from vikingfs.errors import ConfigError
from vikingfs.importers.hook_event import RECORDING
from vikingfs.tree.presence import BEAT_SECONDS, RESIDENT, Beacon, announced
from vikingfs.verbs.internals import has_subject, home_of, hook_event, on_demand, unstored_turns

from .calling import residents_address
from .handoff import Listener, answer_verb

IDLE_VARIABLE = "VIKINGFS_IDLE_SECONDS"
_IDLE_SECONDS = 1800
_BEATS_BETWEEN_LOOKS = 4
_PAUSE_SECONDS = 0.3
_LEAVE_SECONDS = 10
_STUCK_SECONDS = 60
_WARM_UP = "load the model and the index"


def _idle_seconds() -> int:
    given = os.environ.get(IDLE_VARIABLE, "").strip() or str(_IDLE_SECONDS)
    if not given.isdecimal():
        raise ConfigError(f"{IDLE_VARIABLE} must be a whole number of seconds, not {given!r}")
    return int(given)


def _code_stamps() -> list[int]:
    """An editable installation changes file by file."""
    stamps = []
    with suppress(OSError):
        for package in os.path.dirname(vikingfs.__file__), os.path.dirname(__file__):
            for folder, _, names in os.walk(package):
                stamps += [os.stat(f"{folder}/{name}").st_mtime_ns for name in names if name.endswith(".py")]
    return sorted(stamps)


class Resident:
    def __init__(self, workspace: Workspace):
        self._workspace, self._code = workspace, _code_stamps()
        self._has_news, self._leaving = threading.Event(), threading.Event()
        self._queue = HookQueue(workspace, self._has_news.set)
        self._files = on_demand(workspace)
        self._last_used = time.monotonic()
        self._readying = threading.Thread(target=self._keep_ready, daemon=True)
        self._readying.start()

    def answer(self, verb: str, arguments: dict[str, Any]) -> object:
        self._last_used = time.monotonic()
        if verb == "hook":
            try:
                return self._on_hook(arguments)
            except (VikingError, OSError) as error:
                return {"error": str(error)}
        self._files.catch_up()
        return answer_verb(self._workspace, verb, arguments)

    def _on_hook(self, event: dict[str, Any]) -> dict[str, str]:
        if event.get("hook_event_name") in RECORDING:
            self._queue.add(hook_event(self._workspace, event))
            return {}
        from vikingfs.agents.hooks import on_hook

        self._files.catch_up()
        return {"text": on_hook(self._workspace, event), "error": "; ".join(unstored_turns(self._workspace))}

    def on_unheard(self, verb: str, event: dict[str, Any]) -> None:
        """What was recalled for a hook that had stopped waiting is not in the agent's context."""
        from vikingfs.agents.live import LiveContext

        if verb == "hook" and event.get("hook_event_name") == "UserPromptSubmit":
            LiveContext(self._workspace, str(event.get("session_id"))).rewound()

    def stay(self, listener: Listener, beacon: Beacon, idle_seconds: int) -> None:
        """Until it is idle or stuck, another has taken its place, the workspace is gone, or the package has changed."""
        self._has_news.set()
        self._last_used = time.monotonic()
        while time.monotonic() < self._last_used + idle_seconds and _code_stamps() == self._code:
            for _ in range(_BEATS_BETWEEN_LOOKS):
                is_wanted = listener.has_address and beacon.is_there and os.path.isdir(self._workspace.root)
                if not is_wanted or listener.longest_wait > _STUCK_SECONDS:
                    return
                time.sleep(BEAT_SECONDS)

    def _keep_ready(self) -> None:
        """Loads, describes and embeds between turns what the next prompt would have to wait for."""
        while self._has_news.wait() and not self._leaving.wait(_PAUSE_SECONDS):
            self._has_news.clear()
            with suppress(Exception):  # the next prompt meets it again, and tells
                self._files.catch_up()
                has_subject(self._workspace, _WARM_UP)
                self._workspace.recall(_WARM_UP)
                self._files.rescan_if_due()

    def close(self) -> None:
        self._leaving.set()
        self._has_news.set()
        self._queue.close()
        self._readying.join(_LEAVE_SECONDS)


@contextmanager
def _showing_life(workspace: Workspace) -> Iterator[Beacon]:
    """So that others do not wait for its locks while it is suspended."""
    with announced(home_of(workspace), RESIDENT) as beacon:

        def beat() -> None:
            with suppress(OSError):
                while True:
                    time.sleep(BEAT_SECONDS)
                    beacon.touch()

        threading.Thread(target=beat, daemon=True).start()
        yield beacon


def _tell(reply: object) -> bool:
    """False if the hook has stopped waiting."""
    with suppress(OSError):
        print(json.dumps(reply), flush=True)
        return True
    return False


def _main() -> None:
    root, state_dir, sidecars, event = json.load(sys.stdin)
    with ExitStack() as stack:
        try:
            idle_seconds = _idle_seconds()
            workspace = Workspace(root, state_dir=state_dir, sidecars=sidecars)
            address = residents_address(root, state_dir, sidecars) if idle_seconds else None
            beacon = stack.enter_context(_showing_life(workspace))
        except (VikingError, OSError) as error:
            _tell({"error": str(error)})
            return
        resident = stack.enter_context(closing(Resident(workspace)))
        listener = stack.enter_context(closing(Listener(address, resident.answer, resident.on_unheard)))
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        os.chdir(os.sep)  # or the project's drive could not be ejected
        if not _tell(resident.answer("hook", event)):
            resident.on_unheard("hook", event)
        with suppress(KeyboardInterrupt):
            resident.stay(listener, beacon, idle_seconds)
        faulthandler.dump_traceback_later(2 * limits.LOCK_SECONDS, exit=True)  # in case what is left to do hangs
    os._exit(0)  # a download of the model may still be running


if __name__ == "__main__":
    _main()
