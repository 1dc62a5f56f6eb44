"""The mark that makes a folder the state folder of one workspace. Only in such a folder is anything ever deleted."""

import json
import os
from contextlib import suppress

from ..errors import ConfigError, UnreadableError
from .files import create_file, read_file, write_file

FOLDERS = ("history", "index", "locks", "state", "unfinished")

_MARK = "workspace.json"
_IGNORE_ALL = b"*\n!config.toml\n"
_SIGNS_OF_USE = ("index/catalog.sqlite", "history/@journal.jsonl", "state/sidecars", "state/writer", "state/live")


def check(directory: str, root: str, *, is_linked: bool = False) -> bool:
    """Raises unless the workspace may use the folder. Returns whether the mark is as it should be."""
    try:
        mark = json.loads(_read(directory, _MARK))
        relative, absolute, inode = str(mark["relative"]), str(mark["root"]), mark["inode"]
    except (ValueError, LookupError, TypeError):
        _require_vacant(directory, root, is_linked)
        return False
    if root == absolute or root == os.path.normpath(os.path.join(directory, relative)):
        return True
    if inode == os.stat(root).st_ino and not os.path.exists(absolute):
        return False  # it was renamed
    raise ConfigError(
        f"the state folder {directory} belongs to the workspace {absolute}; give this one a folder of its own, "
        f"or if it is that workspace in a new place, delete {os.path.join(directory, _MARK)}"
    )


def _require_vacant(directory: str, root: str, is_linked: bool) -> None:
    """A folder that an earlier release used has no mark, and is known by what it holds."""
    if directory == os.path.join(root, ".vikingfs") or _read(directory, ".gitignore") in (_IGNORE_ALL, _ignore_ours()):
        return
    if not any(os.path.lexists(os.path.join(directory, sign)) for sign in _SIGNS_OF_USE):
        # A link may have come with a clone, and then the user did not choose its target.
        names = _others_in(directory) if is_linked else (*FOLDERS, _MARK)
        if taken := next((name for name in names if os.path.lexists(os.path.join(directory, name))), None):
            raise ConfigError(
                f"{directory} cannot be the state folder, as it holds `{taken}`, which vikingfs did not make; "
                + ("remove the link .vikingfs" if is_linked else "choose an empty folder")
            )


def claim(directory: str, root: str) -> None:
    """In a folder that holds other things, git is told to ignore only ours."""
    if not os.path.lexists(ignore_file := os.path.join(directory, ".gitignore")):
        is_shared = os.path.basename(directory) != ".vikingfs" and _others_in(directory)
        create_file(ignore_file, _ignore_ours() if is_shared else _IGNORE_ALL)
    if not check(directory, root):
        relative = root
        with suppress(ValueError):  # on another drive
            relative = os.path.relpath(root, directory)
        mark = json.dumps({"root": root, "relative": relative, "inode": os.stat(root).st_ino}).encode()
        (write_file if _read(directory, _MARK) else create_file)(os.path.join(directory, _MARK), mark)
        check(directory, root)  # another workspace may have been quicker


def _ignore_ours() -> bytes:
    return "".join(f"/{name}\n" for name in (*FOLDERS, _MARK)).encode()


def _others_in(directory: str) -> list[str]:
    names = os.listdir(directory) if os.path.isdir(directory) else []
    return sorted(name for name in names if name != "config.toml" and not name.startswith(".vikingfs"))


def _read(directory: str, name: str) -> bytes:
    with suppress(OSError, UnreadableError):
        return read_file(os.path.join(directory, name)).data
    return b""
