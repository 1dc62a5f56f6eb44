"""Appends to a long text file, and hashes it, at the cost of what is added. This process remembers how each one ended."""

import errno
import hashlib
import os
import time
from contextlib import suppress
from typing import NamedTuple

from .files import UNTRUSTED, Content, CopyOf, StagedFile, open_file, patient, stamp_at, stamp_of

LONG_BYTES = 256 << 10
_REMEMBERED = 64
_BLOCK_BYTES = 4096  # the smallest page of memory


class Known(NamedTuple):
    """A file's content, for as long as it has this stamp."""

    stamp: int
    size: int
    hasher: "hashlib._Hash"
    is_plain: bool
    """It is UTF-8, with no NUL and no line end but LF."""
    grown_from: str = ""
    """The hash of a former content, with which this one begins."""

    @property
    def digest(self) -> str:
        return self.hasher.hexdigest()


_known: dict[str, Known] = {}


def recall(location: str, info: os.stat_result) -> Known | None:
    known = _known.get(location)
    return known if known and known.stamp == stamp_of(info) else None


def learn(location: str, content: Content, former_size: int = 0) -> Known:
    """One pass also gives the hash of the first `former_size` bytes."""
    data = memoryview(content.data)
    hasher = hashlib.sha256(data[:former_size])
    grown_from = hasher.hexdigest()
    hasher.update(data[former_size:])
    return _remember(location, Known(content.stamp, len(data), hasher, _is_plain(content.data), grown_from))


def _remember(location: str, known: Known) -> Known:
    if len(_known) >= _REMEMBERED:
        _known.clear()
    if known.stamp != UNTRUSTED:
        _known[location] = known
    return known


def _is_plain(data: bytes) -> bool:
    with suppress(UnicodeDecodeError):
        return b"\r" not in data and b"\0" not in data and bool(data.isascii() or data.decode())
    return False


def read_end(location: str, known: Known, start: int) -> bytes | None:
    """None if the file has changed."""
    with open_file(location, os.O_RDONLY) as file:
        file.seek(start)
        data = file.read(known.size - start)
        return data if stamp_of(os.fstat(file.fileno())) == known.stamp else None


def append(location: str, known: Known, added: bytes) -> Known | None:
    """Atomic and durable. None, with nothing done, if the file has changed. `added` must be plain too.

    The file is given a finer time than the system's clock tick. Any later save replaces that, so its stamp holds at once.
    """
    fits = len(added) <= -known.size % _BLOCK_BYTES
    now = (_add_in_place if fits and os.lstat(location).st_nlink == 1 else _add_to_copy)(location, known, added)
    if now is None:
        return None
    hasher, size, stamp = known.hasher.copy(), known.size + len(added), UNTRUSTED
    hasher.update(added)
    with suppress(OSError):
        if (info := os.lstat(location)).st_mtime_ns == now and info.st_size == size:
            stamp = stamp_of(info)
    return _remember(location, Known(stamp, size, hasher, True, known.digest))


def _add_in_place(location: str, known: Known, added: bytes) -> int | None:
    """Within the file's last block, a write is whole or nothing: for a reader, under a kill and on a full disk."""
    with open_file(location, os.O_WRONLY | os.O_APPEND) as file:
        if stamp_of(os.fstat(file.fileno())) != known.stamp:
            return None
        written = 0
        try:
            if (written := file.write(added)) != len(added):  # only a limit on the size of files does that
                raise OSError(errno.EFBIG, os.strerror(errno.EFBIG), location)
            now = _set_time(location)
            os.fsync(file.fileno())
        except OSError:
            if os.fstat(file.fileno()).st_size == known.size + written:  # or another program has added to it
                file.truncate(known.size)
            raise
    return now


@patient
def _add_to_copy(location: str, known: Known, added: bytes) -> int | None:
    with StagedFile(location, CopyOf(location, added), like=location) as staged:
        now = _set_time(staged.temp)
        if stamp_at(location) != known.stamp:
            return None
        staged.replace()
    return now


def _set_time(location: str) -> int:
    now = time.time_ns()
    with suppress(OSError):  # only its owner may
        os.utime(location, ns=(now, now))
    return now
