"""Reading a file safely, telling whether it changed, and replacing it in one step."""

import errno
import hashlib
import io
import os
import shutil
import stat
import time
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import TYPE_CHECKING, BinaryIO, NamedTuple, ParamSpec, TypeVar

from .. import limits
from ..errors import UnreadableError
from .permissions import EVERYONE, NOBODY, Readers, copy_permissions, restrict

if TYPE_CHECKING:
    from filelock import BaseFileLock

P = ParamSpec("P")
T = TypeVar("T")

ON_WINDOWS = os.name == "nt"
TEMP_PREFIX = ".vikingfs-tmp-"
UNTRUSTED = 0
MISSING = 1

_SAFE_FLAGS = sum(getattr(os, flag, 0) for flag in ("O_NOFOLLOW", "O_NONBLOCK", "O_BINARY"))
_IN_USE = (5, 32)  # Windows's ERROR_ACCESS_DENIED and ERROR_SHARING_VIOLATION
_TRIES, _PAUSE_SECONDS = 100, 0.02


class Content(NamedTuple):
    data: bytes
    info: os.stat_result
    stamp: int


def is_link(info: os.stat_result) -> bool:
    windows_junction = 0xA0000003
    return stat.S_ISLNK(info.st_mode) or getattr(info, "st_reparse_tag", 0) == windows_junction


def changed_at(info: os.stat_result) -> int:
    """On Windows, `st_ctime` is the time of creation by a file's name, and since Python 3.12 of change by a descriptor."""
    return info.st_mtime_ns if ON_WINDOWS else info.st_ctime_ns


def stamp_of(info: os.stat_result) -> int:
    """Differs after any change. The change time is in it because an editor can restore size and mtime."""
    inode = 0 if ON_WINDOWS else info.st_ino  # it reports none in a directory listing
    return hash((info.st_size, info.st_mtime_ns, changed_at(info), inode))


def trusted_stamp(info: os.stat_result) -> int:
    """A file written within the clock's last tick could be written again and keep its stamp."""
    changed = changed_at(info)
    tick_ns = 2_000_000_000 if changed % 10_000_000 == 0 else 20_000_000
    return UNTRUSTED if abs(time.time_ns() - changed) < tick_ns else stamp_of(info)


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


def patient(change: Callable[P, T]) -> Callable[P, T]:
    """Windows cannot replace, move or remove a file while a watcher, an editor or a virus scanner has it open.

    All of `change` is repeated, so its look at the file sees what was saved meanwhile.
    """

    @wraps(change)
    def repeat(*arguments: P.args, **options: P.kwargs) -> T:
        for _ in range(_TRIES):
            try:
                return change(*arguments, **options)
            except PermissionError as error:
                if getattr(error, "winerror", None) not in _IN_USE:
                    raise
            time.sleep(_PAUSE_SECONDS)
        return change(*arguments, **options)

    return repeat


def _open(location: str, flags: int = os.O_RDONLY) -> int:
    if ON_WINDOWS and os.path.islink(location):  # it has no O_NOFOLLOW
        raise OSError(errno.ELOOP, "Is a symbolic link", location)
    return os.open(location, flags | _SAFE_FLAGS)


def open_file(location: str, flags: int) -> io.FileIO:
    """Unbuffered. It never follows a link, and never waits on a pipe."""
    return io.FileIO(_open(location, flags), "w" if flags & os.O_WRONLY else "r")


def read_file(location: str) -> Content:
    """Never follows a link, and never waits on a pipe."""
    descriptor = _open(location)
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


def hash_at(location: str) -> str:
    """Of a file of any size; empty if there is none. One that is being written, or is no file, matches no hash."""
    try:
        before = os.lstat(location)
        if not stat.S_ISREG(before.st_mode):
            return "not a file"
        with open(_open(location), "rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
    except FileNotFoundError:
        return ""
    return digest if stamp_at(location) == stamp_of(before) else f"changing {os.urandom(8).hex()}"


def write_file(location: str, data: bytes, *, durable: bool = True) -> None:
    with StagedFile(location, data, durable=durable) as staged:
        patient(staged.replace)()


def append_durably(location: str, data: bytes) -> None:
    """For a log of our own, whose reader passes over a torn line."""
    with open(location, "ab") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def create_file(location: str, data: bytes) -> None:
    """Does nothing if there is a file by that name."""
    if not os.path.lexists(location):
        with suppress(FileExistsError), StagedFile(location, data) as staged:
            staged.create()


class CopyOf(NamedTuple):
    location: str
    added: bytes = b""


class StagedFile:
    """New content, complete on disk beside its target, that takes the target's place in one step.

    It has the permissions of the file at `like`, or else those of any new file, and no more than `readers`.
    """

    def __init__(
        self,
        location: str,
        data: bytes | CopyOf = b"",
        *,
        durable: bool = True,
        like: str = "",
        readers: Readers = EVERYONE,
    ):
        self._location, self._data, self._durable, self._like, self._readers = location, data, durable, like, readers
        self._directory = os.path.dirname(location)
        self.temp = temp_name(self._directory)

    def __enter__(self) -> "StagedFile":
        mode = 0o600 if self._like or self._readers == NOBODY else 0o666
        try:
            with open(self.temp, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
                if self._like:
                    copy_permissions(self._like, self.temp)
                restrict(self.temp, self._readers)
                self._fill(file)
                if self._durable:
                    os.fsync(file.fileno())
        except BaseException as error:
            self.__exit__()
            if isinstance(error, OSError):
                error.filename = self._location
            raise
        return self

    def _fill(self, file: BinaryIO) -> None:
        if isinstance(self._data, bytes):
            file.write(self._data)
            file.flush()
            return
        with open(_open(self._data.location), "rb") as source:
            shutil.copyfileobj(source, file)
            file.write(self._data.added)
            file.flush()
            info = os.fstat(source.fileno())
        if not self._data.added:
            with suppress(OSError):
                os.utime(self.temp, ns=(info.st_atime_ns, info.st_mtime_ns))

    def make_executable(self) -> None:
        mode = stat.S_IMODE(os.stat(self.temp).st_mode)
        os.chmod(self.temp, mode | (mode & 0o444) >> 2)

    @patient
    def take_place_of(self, seen: str) -> bool:
        """Editors take no lock, so the last thing before the rename is a look at the file. `seen` is its `hash_at`."""
        if hash_at(self._location) != seen:
            return False
        try:
            self.replace() if seen else self.create()
        except FileExistsError:
            return False
        return True

    def replace(self) -> None:
        os.replace(self.temp, self._location)
        self._settle()

    def create(self) -> None:
        """Raises FileExistsError rather than replace a file that appeared meanwhile."""
        if ON_WINDOWS:
            os.rename(self.temp, self._location)  # there, that is what a rename does
            return
        try:
            os.link(self.temp, self._location)
            os.unlink(self.temp)
        except OSError:
            if os.path.lexists(self._location):
                raise FileExistsError(errno.EEXIST, "File exists", self._location) from None
            os.replace(self.temp, self._location)  # a file system without hard links
        self._settle()

    def _settle(self) -> None:
        if self._durable:
            flush_directory(self._directory)

    def __exit__(self, *_: object) -> None:
        with suppress(OSError):
            remove_file(self.temp)


def file_lock(location: str) -> "BaseFileLock":
    from filelock import FileLock  # slow to import, and most commands only read

    return FileLock(location, poll_interval=0.003, thread_local=False)


def upwards(location: str) -> list[str]:
    parent = os.path.dirname(location)
    return [location] if parent == location else [location, *upwards(parent)]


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


def make_directories(location: str, mode: int = 0o777) -> None:
    if not os.path.isdir(location):
        parent = os.path.dirname(location)
        if parent != location:  # a drive may be missing
            make_directories(parent, mode)
        os.makedirs(location, mode, exist_ok=True)
        flush_directory(parent)


def remove_file(location: str) -> None:
    if ON_WINDOWS and not os.access(location, os.W_OK):
        os.chmod(location, stat.S_IREAD | stat.S_IWRITE)  # a read-only file cannot be removed there
    os.unlink(location)


@patient
def remove_seen(location: str, seen: str) -> bool:
    """Unless it has been saved since."""
    if (now := hash_at(location)) and now == seen:
        remove_file(location)
    return now in ("", seen)
