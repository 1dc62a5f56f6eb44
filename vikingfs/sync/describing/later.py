"""Describes large directories in another process, once the writes to them pause. A thread would slow every verb."""

import gc
import os
import pickle
import signal
import subprocess
import sys
import time
from contextlib import suppress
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


class Later:
    def __init__(self) -> None:
        self._helpers: list[subprocess.Popen[bytes]] = []
        self._started = -_PAUSE_SECONDS

    def arrange(self, home: Home, state_dir: str | None, allows_sidecars: bool) -> bool:
        """False if nothing will describe the stale directories unasked."""
        self._helpers = [helper for helper in self._helpers if helper.poll() is None]
        if (self._helpers and time.monotonic() < self._started + _PAUSE_SECONDS) or watchers(home):
            return True
        try:
            with _turn(home).acquire(blocking=False):
                pass
        except TimeoutError:
            return True
        if not is_python():
            return False
        with suppress(OSError):
            helper = start_module(__name__)
            self._helpers.append(helper)
            self._started = time.monotonic()
            assert helper.stdin and helper.stdout
            with helper.stdin, helper.stdout:
                pickle.dump((home.root, state_dir, allows_sidecars), helper.stdin)
            return True
        return False

    def cancel(self) -> bool:
        """Whether a helper had been started."""
        helpers, self._helpers = self._helpers, []
        for helper in helpers:
            with helper:
                helper.terminate()
        return bool(helpers)


def _turn(home: Home) -> "BaseFileLock":
    """Held by the one helper of a workspace."""
    return file_lock(home.own("locks", "describing.lock"))


def _serve(root: str, state_dir: str | None, allows_sidecars: bool) -> None:
    """It ends on any error, as when the workspace is gone. The directories then stay stale for the next verb."""
    home = Home(root, state_dir)
    if not os.path.isdir(home.own("locks")):
        return
    index = backend_of(home).open()
    while index.reader.stale_directories():  # a write may have seen the turn taken just before it was given up
        with _turn(home).acquire(_PAUSE_SECONDS / 4):
            drafts = _prepared_in_a_pause(index.reader)
            if not os.path.isdir(home.own("locks")):
                return
            with index.write() as writer:
                describe_within(writer, home, SidecarSwitch(home, allows_sidecars), SyncReport(), silent, (), drafts)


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
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # so that no temporary file is left
    gc.disable()  # it would go through the many children again and again, and find nothing
    _serve(*pickle.load(sys.stdin.buffer))
