"""The plan of a change to many files. It is on disk from before the first step until after the last.

Its maker holds the files lock all that time, so a plan that is found while the lock is free was interrupted.
"""

import json
import os
from contextlib import suppress
from typing import Any

from ..errors import UnreadableError
from ..tree.files import append_durably, flush_directory, write_file
from ..tree.git import is_tracked
from ..tree.home import Home
from .journal import new_id

COMMIT = "commit"


class Unfinished:
    def __init__(self, home: Home, name: str):
        self.name, self.kind = name, name.rpartition("-")[2]
        self._location = home.own("unfinished", name)

    @classmethod
    def begin(cls, home: Home, kind: str, plan: object) -> "Unfinished":
        home.make("unfinished")
        task = cls(home, f"{new_id()}-{kind}")
        write_file(task._location, json.dumps(plan).encode())
        return task

    def note(self, step: object) -> None:
        append_durably(self._location, b"\n" + json.dumps(step).encode())

    def read(self) -> tuple[Any, list[Any]]:
        """The plan, and the steps that were noted."""
        if is_tracked(self._location):
            raise UnreadableError("it came through git")
        with open(self._location, "rb") as file:
            plan, steps = json.loads(file.readline()), []
            for line in file:
                with suppress(ValueError):  # cut short
                    steps.append(json.loads(line))
        return plan, steps

    def end(self) -> None:
        os.unlink(self._location)
        flush_directory(os.path.dirname(self._location))


def tasks(home: Home) -> list[Unfinished]:
    """The latest first, since one task may begin another."""
    try:
        names = os.listdir(home.own("unfinished"))
    except FileNotFoundError:
        return []
    return [Unfinished(home, name) for name in sorted(names, reverse=True) if name[0] != "."]
