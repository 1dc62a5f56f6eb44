"""Turns a document into markdown, in a process of its own: a parser may hang, crash or fill the memory."""

import faulthandler
import os
import pickle
import subprocess
import sys
import time
from contextlib import suppress
from importlib import import_module
from typing import Self

from .. import limits
from ..errors import UnreadableError
from ..notes.text import storable, unix_lines
from .formats import CANVAS, INSTALL, Converted, can_convert

SECONDS = 120.0
_MEMORY_BYTES = 4 << 30


class Converter:
    """Starts its process for the first document, and keeps it for the next."""

    def __init__(self) -> None:
        self._worker: subprocess.Popen[bytes] | None = None

    def convert(self, kind: str, data: bytes) -> Converted:
        """Raises UnreadableError with the cause."""
        if not can_convert(kind):
            raise UnreadableError(f"converting it needs {INSTALL}")
        result = _attempt(kind, data) if kind == CANVAS or not is_python() else self._ask(kind, data)
        if isinstance(result, str):
            raise UnreadableError(result)
        return result

    def _ask(self, kind: str, data: bytes) -> Converted | str:
        worker = self._worker = self._worker or start_module(__name__)
        assert worker.stdin and worker.stdout
        started = time.monotonic()
        try:
            pickle.dump((kind, data, SECONDS), worker.stdin)
            worker.stdin.flush()
            result: Converted | str = pickle.load(worker.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            self.__exit__()
            if time.monotonic() - started >= SECONDS:
                return f"converting it took more than {SECONDS:.0f} s; split it"
            return "the converter crashed on it; `vikingfs sync --rehash` tries again"
        return result

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        worker, self._worker = self._worker, None
        if worker:
            with suppress(OSError), worker:
                worker.kill()


def convert(kind: str, data: bytes) -> Converted:
    with Converter() as converter:
        return converter.convert(kind, data)


def is_python() -> bool:
    """False if this program is frozen, or embedded in another."""
    return os.path.basename(sys.executable or "").lower().startswith("python")


def start_module(name: str) -> "subprocess.Popen[bytes]":
    """Not `multiprocessing`, which would run the caller's main module again, or fork a process that has threads."""
    search = [os.path.abspath(os.path.join(__file__, "..", "..", "..")), os.environ.get("PYTHONPATH")]
    return subprocess.Popen(
        [sys.executable, "-P", "-m", name],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, search))},
        start_new_session=True,  # or Ctrl-C would look like a crash
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),  # the same on Windows
    )


def _attempt(kind: str, data: bytes) -> Converted | str:
    """The document's text, or why it has none."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # markitdown imports onnxruntime
    try:
        found: Converted = import_module(f"{__package__}.{kind}").convert(data)
    except UnreadableError as error:
        return str(error)
    except MemoryError:
        return "converting it takes too much memory; split it"
    except Exception as error:  # noqa: BLE001 - each library has errors of its own
        return f"it cannot be converted: {' '.join(str(error).split())[:200] or type(error).__name__}"
    text = storable(unix_lines(found.text)).strip()
    if len(text) > limits.FILE_BYTES:
        return f"its text is larger than the limit of {limits.FILE_BYTES >> 20} MB; split it"
    if not text and kind != CANVAS:
        return "it holds no text"
    return Converted(text and f"{text}\n", " ".join(storable(found.title).split()), found.warning)


def _serve() -> None:
    output, sys.stdout = sys.stdout.buffer, sys.stderr
    if sys.platform == "linux":
        import resource

        with suppress(ValueError):  # there is a lower limit already
            resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY_BYTES, _MEMORY_BYTES))
    while True:  # until there is no more input, which raises
        kind, data, seconds = pickle.load(sys.stdin.buffer)
        faulthandler.dump_traceback_later(seconds, exit=True)  # also ends C code, and a worker whose parent is gone
        pickle.dump(_attempt(kind, data), output)
        output.flush()
        faulthandler.cancel_dump_traceback_later()


if __name__ == "__main__":
    _serve()
