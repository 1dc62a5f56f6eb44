"""Whether a watcher is keeping the workspace current. Each holds a lock of its own, which dies with it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ..tree.home import Home
from ..tree.locks import file_lock

_PREFIX = "watcher-"


@contextmanager
def announced(home: Home) -> Iterator[None]:
    location = os.path.join(home.locks, f"{_PREFIX}{os.getpid()}-{os.urandom(4).hex()}")
    with file_lock(location + ".lock"):
        open(location + ".ready", "w").close()
        try:
            yield
        finally:
            _forget(location)


def is_watched(home: Home) -> bool:
    try:
        names = [name for name in os.listdir(home.locks) if name.startswith(_PREFIX) and name.endswith(".ready")]
    except FileNotFoundError:
        return False
    return any(_is_alive(os.path.join(home.locks, name.removesuffix(".ready"))) for name in names)


def _is_alive(location: str) -> bool:
    try:
        with file_lock(location + ".lock").acquire(blocking=False):
            _forget(location)
    except TimeoutError:
        return True
    return False


def _forget(location: str) -> None:
    for suffix in ".ready", ".lock":
        with suppress(OSError):
            os.unlink(location + suffix)
