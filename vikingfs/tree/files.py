"""Reading a file safely, telling whether it changed, and replacing it in one step."""

import errno
import hashlib
import os
import stat
import time
from contextlib import suppress
from typing import NamedTuple

from .. import limits
from ..errors import UnreadableError

TEMP_PREFIX = ".vikingfs-tmp-"
UNTRUSTED = 0
MISSING = 1

_HAS_INODES = os.name != "nt"  # Windows reports none in a directory listing
_READ_FLAGS = os.O_RDONLY | sum(getattr(os, flag, 0) for flag in ("O_NOFOLLOW", "O_NONBLOCK", "O_BINARY"))


class Content(NamedTuple):
    data: bytes
    info: os.stat_result
    stamp: int


def stamp_of(info: os.stat_result) -> int:
    """Differs after any change. The change time is in it because an editor can restore size and mtime."""
    return hash((info.st_size, info.st_mtime_ns, info.st_ctime_ns, info.st_ino if _HAS_INODES else 0))


def trusted_stamp(info: os.stat_result) -> int:
    """A file written within the clock's last tick could be written again and keep its stamp."""
    tick_ns = 2_000_000_000 if info.st_ctime_ns % 10_000_000 == 0 else 20_000_000
    return UNTRUSTED if abs(time.time_ns() - info.st_ctime_ns) < tick_ns else stamp_of(info)


def stamp_at(location: str) -> int:
    try:
        return stamp_of(os.lstat(location))
    except OSError:
        return MISSING


def trusted_stamp_at(location: str) -> int:
    try:
        return trusted_stamp(os.lstat(location))
    except OSError:
        return MISSING


def content_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def read_file(location: str) -> Content:
    """Never follows a link, and never waits on a pipe."""
    descriptor = os.open(location, _READ_FLAGS)
    try:
        info = os.fstat(descriptor)
        if not stat.S_ISREG(info.st_mode):
            raise UnreadableError("not a regular file")
        if info.st_size > limits.FILE_BYTES:
            raise UnreadableError(f"larger than the limit of {limits.FILE_BYTES >> 20} MB; split it")
        stamp = trusted_stamp(info)
        data = os.read(descriptor, info.st_size + 1)
        while len(data) != info.st_size and len(data) <= limits.FILE_BYTES and (more := os.read(descriptor, 1 << 20)):
            data += more
        return Content(data, info, stamp)
    finally:
        os.close(descriptor)


def write_file(location: str, data: bytes, *, durable: bool = True) -> None:
    with StagedFile(location, data, durable=durable) as staged:
        staged.replace()


class StagedFile:
    """New content, complete on disk beside its target, that takes the target's place in one step."""

    def __init__(self, location: str, data: bytes, *, durable: bool = True, like: os.stat_result | None = None):
        self._location, self._data, self._durable, self._like = location, data, durable, like
        self._directory = os.path.dirname(location)
        self._temp = temp_name(self._directory)

    def __enter__(self) -> "StagedFile":
        mode = stat.S_IMODE(self._like.st_mode) if self._like else 0o666
        try:
            with open(self._temp, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
                if self._like:
                    self._copy_permissions(self._like)
                file.write(self._data)
                file.flush()
                if self._durable:
                    os.fsync(file.fileno())
        except BaseException as error:
            self.__exit__()
            if isinstance(error, OSError):
                error.filename = self._location
            raise
        return self

    def _copy_permissions(self, like: os.stat_result) -> None:
        # Only root may give a file away, and some file systems have no modes.
        if hasattr(os, "chown"):
            with suppress(OSError):
                os.chown(self._temp, like.st_uid if os.geteuid() == 0 else -1, like.st_gid)
        with suppress(OSError):
            os.chmod(self._temp, stat.S_IMODE(like.st_mode))

    def make_executable(self) -> None:
        mode = stat.S_IMODE(os.stat(self._temp).st_mode)
        os.chmod(self._temp, mode | (mode & 0o444) >> 2)

    def replace(self) -> None:
        os.replace(self._temp, self._location)
        self._settle()

    def create(self) -> None:
        """Raises FileExistsError rather than replace a file that appeared meanwhile."""
        try:
            os.link(self._temp, self._location)
            os.unlink(self._temp)
        except OSError:
            if os.path.lexists(self._location):
                raise FileExistsError(errno.EEXIST, "File exists", self._location) from None
            os.replace(self._temp, self._location)  # a file system without hard links
        self._settle()

    def _settle(self) -> None:
        if self._durable:
            flush_directory(self._directory)

    def __exit__(self, *_: object) -> None:
        with suppress(OSError):
            os.unlink(self._temp)


def temp_name(directory: str) -> str:
    return os.path.join(directory, TEMP_PREFIX + os.urandom(6).hex())


def flush_directory(location: str) -> None:
    """Make a rename survive a power cut. Windows and some network drives cannot do this."""
    with suppress(OSError):
        descriptor = os.open(location, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def make_directories(location: str) -> None:
    if not os.path.isdir(location):
        parent = os.path.dirname(location)
        make_directories(parent)
        os.makedirs(location, exist_ok=True)
        flush_directory(parent)
