"""Progress on stderr: bars on a terminal, an occasional line elsewhere, and nothing for work that is soon over."""

import sys
import time
from typing import TYPE_CHECKING, Self

from .output import say

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

_PATIENCE_SECONDS = 0.5
_LINE_SECONDS = 10.0
_FEW = 5  # as in one write to a server that has been running for a while


class ProgressBars:
    def __init__(self) -> None:
        self._started = self._last_line = time.monotonic()
        self._bar: tuple[str, Progress, TaskID] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar[1].stop()
            self._bar = None

    def __call__(self, stage: str, done: int, total: int) -> None:
        now = time.monotonic()
        if not sys.stderr.isatty():
            if now - self._last_line > _LINE_SECONDS and total > _FEW:
                say(f"{stage}: {done:,} of {total:,}")
                self._last_line = now
            return
        if self._bar and (self._bar[0] != stage or done >= total):
            self.__exit__()
        if self._bar is None and done < total and now - self._started > _PATIENCE_SECONDS:
            self._bar = _start_bar(stage)
        if self._bar:
            self._bar[1].update(self._bar[2], completed=done, total=total)


def _start_bar(stage: str) -> tuple[str, "Progress", "TaskID"]:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False, refresh_per_second=4)
    bar.start()
    return stage, bar, bar.add_task(stage)
