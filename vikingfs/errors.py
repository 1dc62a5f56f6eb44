"""Every error that a caller can cause. Each is also the matching built-in, where there is one."""

import errno
import os

_FIXES = {
    "overwrite": "use --overwrite (overwrite=True), `append` or `edit`",
    "replace_all": "include more of the text around it, or use --all (replace_all=True)",
    "fixed": "use -F (fixed=True) for plain text",
    "list_nodes": "`ls` and `glob` show what is there",
    "list_entries": "`memory list` shows them",
    "list_peers": "`peer list` shows them, and `peer add` makes one",
    "list_facts": "`fact list` shows the ids",
}


class VikingError(Exception):
    """The message is one line that names the cause and, where there is one, the fix.

    `hint` is the key of a fix that a face may put in its own words, after `cause`.
    """

    def __init__(self, *args: object, hint: str = ""):
        super().__init__(*args)
        self.cause, self.hint = str(self), hint
        if hint:
            self.args = (f"{self.cause}; {_FIXES[hint]}",)


class NotFoundError(VikingError, FileNotFoundError):
    pass


class ExistsError(VikingError, FileExistsError):
    pass


class IsDirectoryError(VikingError, IsADirectoryError):
    pass


class NotDirectoryError(VikingError, NotADirectoryError):
    pass


class AccessError(VikingError, PermissionError):
    pass


class InputError(VikingError, ValueError):
    pass


class UnsafePathError(InputError, PermissionError):
    """The path leaves the workspace, or enters a folder that is not the caller's to touch."""


class UnreadableError(InputError):
    """The file is not text, or is too large to be a note."""


class ConfigError(InputError):
    pass


class ConflictError(VikingError):
    """The file is no longer what the caller last read."""


class StorageError(VikingError, OSError):
    pass


class TooSlowError(VikingError, TimeoutError):
    pass


class SuspendedError(TooSlowError):
    """A lock cannot be had while a watcher is suspended."""


class ModelError(VikingError):
    """A model cannot be loaded or reached, or its answer is of no use."""


class ServerError(VikingError, ConnectionError):
    """What answers at a URL is no working vikingfs server."""


class UnreachableError(ServerError):
    """Nothing answered in time, or only a proxy did."""


class IndexDamagedError(VikingError):
    """Raised inside the package, where it starts a rebuild."""


_BY_ERRNO: dict[int | None, type[VikingError]] = {
    errno.ENOENT: NotFoundError,
    errno.EEXIST: ExistsError,
    errno.EISDIR: IsDirectoryError,
    errno.ENOTDIR: NotDirectoryError,
    errno.EACCES: AccessError,
    errno.EPERM: AccessError,
    errno.EROFS: AccessError,
}


def reason_of(error: Exception) -> str:
    return (error.strerror if isinstance(error, OSError) else None) or str(error)


def from_os_error(error: OSError | VikingError) -> VikingError:
    """One of ours stays as it is."""
    if isinstance(error, VikingError):
        return error
    where = f": {os.fsdecode(error.filename)}" if isinstance(error.filename, str | bytes | os.PathLike) else ""
    return _BY_ERRNO.get(error.errno, StorageError)(f"{reason_of(error)}{where}")
