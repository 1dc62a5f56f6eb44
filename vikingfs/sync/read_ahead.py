"""Parses the notes of a large sync in other processes, while this one stores them. It only ever saves time."""

import gc
import os
import pickle
import queue
import subprocess
import sys
import threading
from contextlib import suppress
from typing import IO, Self

from ..documents.converter import is_python, start_module
from ..errors import UnreadableError
from ..index.records import Record
from ..tree.files import read_file
from ..tree.home import Home
from ..tree.long_files import LONG_BYTES
from .reading import read_record

_WORTH_A_PROCESS = 1000
_MOST_PROCESSES = 3  # storing is a third of the work, and cannot be shared
_PIECE_BYTES, _PIECES_AHEAD = 16 << 10, 2500  # enough to go on through a commit


class ReadAhead:
    def __init__(self, home: Home, paths: list[str]):
        self._next = 0
        self._places = {path: place for place, path in enumerate(paths)}
        self._workers: list[subprocess.Popen[bytes]] = []
        count = min(len(paths) // _WORTH_A_PROCESS, (os.cpu_count() or 1) - 1, _MOST_PROCESSES)
        if not is_python():
            return
        try:
            for number in range(count):
                self._start([(path, home.locate(path)) for path in paths[number::count]])
        except OSError:
            self.__exit__()

    def _start(self, notes: list[tuple[str, str]]) -> None:
        worker = start_module(__name__)
        self._workers.append(worker)
        assert worker.stdin
        with worker.stdin:
            pickle.dump(notes, worker.stdin)

    def take(self, path: str) -> Record | None:
        """The note as it was a moment ago. Ask in the order given; passing some over is fine."""
        record = None
        try:
            while self._workers and self._next <= self._places.get(path, -1):
                output = self._workers[self._next % len(self._workers)].stdout
                assert output
                record, self._next = pickle.load(output), self._next + 1
        except (EOFError, pickle.UnpicklingError):
            self.__exit__()
            return None
        return record

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        while self._workers:
            with self._workers.pop() as worker:
                worker.kill()


def _serve(notes: list[tuple[str, str]], output: IO[bytes]) -> None:
    ready: queue.Queue[bytes] = queue.Queue(_PIECES_AHEAD)

    def parse() -> None:
        try:
            for path, location in notes:
                record = None
                with suppress(OSError, UnreadableError):
                    if os.path.getsize(location) <= LONG_BYTES:
                        record = read_record(path, read_file(location))
                data = pickle.dumps(record)
                for start in range(0, len(data), _PIECE_BYTES):
                    ready.put(data[start : start + _PIECE_BYTES])
        finally:
            ready.put(b"")

    threading.Thread(target=parse, daemon=True).start()
    for data in iter(ready.get, b""):
        output.write(data)
        output.flush()


if __name__ == "__main__":
    gc.set_threshold(50_000)  # parsing makes many objects, and next to no cycles
    _serve(pickle.load(sys.stdin.buffer), sys.stdout.buffer)
