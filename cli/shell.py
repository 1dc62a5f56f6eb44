"""Between the shell's paths, which start from the current directory, and the workspace's, which start from its root."""

import os
import posixpath
import sys
from collections.abc import Iterable

from vikingfs.errors import UnsafePathError
from vikingfs.uri import ROOT, to_uri

from .output import print_json, safe, wants_json


def _slashed(path: str) -> str:
    return path.replace(os.sep, "/")


def is_shell_path(given: str) -> bool:
    """`/` alone is the workspace's root."""
    path = _slashed(given)
    return path.partition("/")[0] in (".", "..") or (os.path.isabs(given) and bool(set(path.split("/")) - {"", "."}))


def is_also_here(given: str) -> bool:
    """Whether a bare path, with or without its heading or lines, names something in the current directory."""
    if given.startswith(("viking:", "/")) or is_shell_path(given):
        return False
    names = {given, given.partition("#")[0], given.partition(":")[0]} - {""}
    return any(os.path.lexists(name + suffix) for name in names for suffix in ("", ".md"))


def _within(root: str, location: str) -> str | None:
    return (
        _slashed(location[len(root) :]).strip("/") if (location + os.sep).startswith(os.path.join(root, "")) else None
    )


def current_folder(root: str) -> str | None:
    """Its path in the workspace, or None outside it."""
    try:
        return _within(root, os.getcwd())
    except FileNotFoundError:
        return None


def _follow(root: str, given: str) -> tuple[str | None, str]:
    """Links are followed only on the way in. The rest stays as it was typed, since it may be a pattern or a heading."""
    drive, path = os.path.splitdrive(given)
    location, steps = drive + os.sep if os.path.isabs(given) else os.getcwd(), _slashed(path).split("/")
    for taken, step in enumerate(steps):
        following = os.path.join(location, step)
        is_passed = step in ("", ".", "..") or (
            any(steps[taken + 1 :]) and os.path.isdir(following) and not os.path.islink(following)
        )
        if not is_passed and (folder := _within(root, location)) is not None:
            return folder, "/".join(steps[taken:])
        location = os.path.realpath(following)
    return _within(root, location), ""


def split(root: str, given: str) -> tuple[str, str]:
    """A shell's path, as a place in the workspace and what is left of it from there."""
    first = next((step for step in _slashed(given).split("/") if step not in ("", ".")), "")
    # From outside, `./a.md` is the workspace's, unless it leads into the workspace and names nothing there.
    from_outside = given.startswith(".") and first != ".." and current_folder(root) is None
    if from_outside and os.path.lexists(os.path.join(root, first)):
        return "", given
    folder, rest = _follow(root, given)
    if folder is not None:
        return folder, rest
    if from_outside:
        return "", given
    raise UnsafePathError(
        f"{given} is outside the workspace {root}; give a path inside it, or one from its root with no / or . before it"
    )


def as_uri(root: str, given: str) -> str:
    if not is_shell_path(given):
        return given
    folder, rest = split(root, given)
    return given if rest == given else to_uri("/".join(filter(None, (folder, rest))))


def from_here(root: str | None, uri: str) -> str:
    """A path that means the same to vikingfs and to any other program. With no `root` here, it starts from the server's."""
    path, folder = uri.removeprefix(ROOT), current_folder(root) if root else ""
    if root and folder is None:
        return os.path.join(root, path)
    relative = posixpath.relpath(f"/{path}", f"/{folder}")
    is_plain = not folder and not relative.startswith(("-", "viking:"))
    return relative if is_plain or is_shell_path(relative) else f"./{relative}"


def print_paths(root: str | None, uris: Iterable[str], null: bool) -> None:
    paths = [from_here(root, uri) for uri in uris]
    if wants_json():
        print_json(paths)
        return
    for path in paths:
        # A line break in a name would make two paths of it.
        is_exact = not sys.stdout.isatty() and (null or "\n" not in path)
        sys.stdout.buffer.write(os.fsencode(path if is_exact else safe(path)) + (b"\0" if null else b"\n"))
