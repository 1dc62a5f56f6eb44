"""Who may read a file, and making a copy of it no easier to read."""

import os
import stat
import sys
from collections.abc import Iterable
from contextlib import suppress

Readers = int
"""Those besides its owner who may read something: EVERYONE, NOBODY, or the id of one group."""

EVERYONE, NOBODY = -1, -2

_ACL = "system.posix_acl_access"


def readers_of(location: str, info: os.stat_result) -> Readers:
    """A directory is read by passing through it. With an ACL, the mode does not say who is shut out."""
    bits = info.st_mode << 2 if stat.S_ISDIR(info.st_mode) else info.st_mode
    if not bits & stat.S_IRGRP or _ACL in _attributes(location):
        return NOBODY
    return EVERYONE if bits & stat.S_IROTH else info.st_gid


def readers_at(location: str) -> Readers:
    try:
        return readers_of(location, os.stat(location))
    except OSError:
        return EVERYONE  # there is nothing to quote


def narrowest(readers: Iterable[Readers]) -> Readers:
    limited = set(readers) - {EVERYONE}
    return NOBODY if len(limited) > 1 else next(iter(limited), EVERYONE)


def readers_from(source: str, destination: str) -> Readers:
    """For a copy: the folders above the source count too, except those that the copy lies in as well."""
    found = [readers_at(source)]
    while (above := os.path.dirname(source)) != source and not destination.startswith(os.path.join(above, "")):
        found.append(readers_at(source := above))
    return narrowest(found)


def restrict(location: str, readers: Readers) -> None:
    """Takes access away from all others, and gives none."""
    if readers == EVERYONE:
        return
    with suppress(OSError):  # some file systems have no modes
        info = os.lstat(location)
        keeps_group = readers == info.st_gid and _ACL not in _attributes(location)
        if not stat.S_ISLNK(info.st_mode) and (unwanted := info.st_mode & (0o007 if keeps_group else 0o077)):
            os.chmod(location, stat.S_IMODE(info.st_mode) & ~unwanted)


def copy_permissions(source: str, copy: str) -> None:
    """Owner, group, mode, ACL and extended attributes. If group or ACL cannot be kept, only the owner has access."""
    info, attributes = os.stat(source), _attributes(source)
    if sys.platform != "win32":
        with suppress(OSError):  # only root may give a file away
            os.chown(copy, info.st_uid if os.geteuid() == 0 else -1, info.st_gid)
    if sys.platform == "linux":
        if _ACL not in attributes and _ACL in _attributes(copy):
            os.removexattr(copy, _ACL)  # inherited from its folder
        for name in sorted(attributes, key=lambda name: name == _ACL):  # the ACL may take the right to set the others
            with suppress(OSError):
                os.setxattr(copy, name, os.getxattr(source, name))
    mode = stat.S_IMODE(info.st_mode)
    is_group_lost = os.stat(copy).st_gid != info.st_gid and (mode >> 3 ^ mode) & 0o7
    if is_group_lost or (_ACL in attributes and _ACL not in _attributes(copy)):
        mode &= ~0o077
    with suppress(OSError):
        os.chmod(copy, mode)


def _attributes(location: str) -> list[str]:
    """Python reaches them on Linux only."""
    if sys.platform == "linux":
        with suppress(OSError):
            return os.listxattr(location, follow_symlinks=False)
    return []
