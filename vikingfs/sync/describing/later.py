"""Describes large directories in another process, once the writes to them pause. A thread would slow every verb."""

import gc
import os
import pickle
import sys
import threading
import time
from contextlib import suppress
from math import inf
from typing import TYPE_CHECKING

from ...documents.converter import is_python, start_module
from ...index.opening import backend_of
from ...index.reader import Reader
from ...layers.sidecars import SidecarSwitch
from ...results import SyncReport
from ...tree.files import file_lock
from ...tree.home import Home
from ...tree.presence import watchers
from ..progress import silent
from .directories import describe_within
from .drafts import Drafts

if TYPE_CHECKING:
    from filelock import BaseFileLock

_PAUSE_SECONDS, _LONGEST_WAIT_SECONDS = 2.0, 60.0
_started: dict[str, float] = {}
"""When this process last started a workspace's helper, which lives for a pause at least, and needs a moment to take its turn."""


def describe_later(home: Home, state_dir: str | None, allows_sidecars: bool) -> bool:
    """False if nothing will describe the stale directories unasked."""
    if time.monotonic() < _started.get(home.directory, -inf) + _PAUSE_SECONDS or watchers(home):
        return True
    try:
        with _turn(home).acquire(blocking=False):
            pass
    except TimeoutError:
        return True
    if not is_python():
        return False
    with suppress(OSError, RuntimeError):  # no thread may start while Python exits
        began, helper = time.monotonic(), start_module(__name__)
        assert helper.stdin and helper.stdout
        with helper.stdin, helper.stdout:
            pickle.dump((home.root, state_dir, allows_sidecars), helper.stdin)
        threading.Thread(target=helper.wait, name="vikingfs-helper", daemon=True).start()
        _started[home.directory] = began
        return True
    return False


def _turn(home: Home) -> "BaseFileLock":
    """Held by the one helper of a workspace."""
    return file_lock(home.own("locks", "describing.lock"))


def _serve(root: str, state_dir: str | None, allows_sidecars: bool) -> None:
    """It ends on any error, as when the workspace is gone. The directories then stay stale for the next verb."""
    home = Home(root, state_dir)
    if not os.path.isdir(home.own("locks")):
        return
    index = backend_of(home).open()
    while True:
        with _turn(home).acquire(_PAUSE_SECONDS):
            drafts = _prepared_in_a_pause(index.reader)
            if index.reader.stale_directories() and os.path.isdir(home.own("locks")):
                with index.write() as writer:
                    describe_within(
                        writer, home, SidecarSwitch(home, allows_sidecars), SyncReport(), silent, (), drafts
                    )
        # Only now, since a write that found the turn taken relies on this process.
        if not (os.path.isdir(home.own("locks")) and index.reader.stale_directories()):
            return


def _prepared_in_a_pause(reader: Reader) -> Drafts:
    drafts, deadline = Drafts(), time.monotonic() + _LONGEST_WAIT_SECONDS
    while time.monotonic() < deadline:
        revision = reader.revision()
        time.sleep(_PAUSE_SECONDS)
        if reader.revision() == revision:
            drafts.prepare(reader)
            if reader.revision() == revision:
                break
    return drafts


if __name__ == "__main__":
    gc.disable()  # it would go through the many children again and again, and find nothing
    _serve(*pickle.load(sys.stdin.buffer))
