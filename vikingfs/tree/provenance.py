"""Tells what the user wrote on this machine from what arrived through git, which counts only once it is approved."""

import os
from collections.abc import Callable
from contextlib import suppress

from .files import content_hash, create_file, make_directories, stamp_at
from .git import ask_git, pathspec, repository_of

_LOG = ("-c", "log.showSignature=false", "-c", "log.follow=false", "log", "--no-color")
_refused: set[tuple[str, int]] = set()
"""Spares a running program asking git again, for as long as the file stays as it is."""


def _approval(location: str, claim: str) -> str:
    """Outside the workspace, where no repository can put one."""
    from platformdirs import user_state_dir

    return os.path.join(user_state_dir("vikingfs"), "approved", content_hash(os.fsencode(f"{location}\0{claim}")))


def counts(location: str, claim: str = "", holds: Callable[[bytes], bool] = lambda _: True) -> bool:
    """Whether to act on something that a file says. `holds` tells if a version of the file says it too."""
    location = os.path.realpath(location)
    if (top := repository_of(location)) is None or os.path.exists(approval := _approval(location, claim)):
        return True
    if (approval, stamp := stamp_at(location)) in _refused or _has_arrived(top, location, holds):
        _refused.add((approval, stamp))
        return False
    with suppress(OSError):
        approve(location, claim)  # git forgets after some months which commits were made here
    return True


def approve(location: str, claim: str = "") -> None:
    if repository_of(location := os.path.realpath(location)):
        make_directories(os.path.dirname(approval := _approval(location, claim)), 0o700)
        create_file(approval, b"")


def withdraw(location: str, claim: str = "") -> None:
    with suppress(FileNotFoundError):
        os.unlink(_approval(os.path.realpath(location), claim))


def _has_arrived(top: str, location: str, holds: Callable[[bytes], bool]) -> bool:
    """Some commit brought it in, and none that did was made in this clone. If git cannot say, it has."""
    path = os.path.relpath(location, top).replace(os.sep, "/")
    options = "--all", "--reflog", "--full-history", "--root", "-m", "--raw", "--no-abbrev", "--no-renames"
    log = ask_git(top, *_LOG, *options, "--format=%H", "--", pathspec(top, location))
    if log is None:
        return True
    changes, commit = [], ""
    for line in log.decode(errors="replace").split("\n"):
        if line.startswith(":"):
            changes.append((commit, *line.split()[2:4]))
        elif line:
            commit = line
    # As they are checked out, since an attribute can change the text on the way.
    blobs = {blob for _, *pair in changes for blob in pair if blob.strip("0")}
    contents = {blob: ask_git(top, "cat-file", "--filters", f"--path={path}", blob) for blob in blobs}
    saying = {blob for blob, data in contents.items() if data is None or holds(data)}
    bringing = {commit for commit, old, new in changes if new in saying and old not in saying}
    return bool(bringing) and bringing.isdisjoint(_made_here(top))


def _made_here(top: str) -> set[str]:
    """By the reflog, which no clone or fetch carries. A merge or an amended commit may hold another person's work."""
    log = ask_git(top, *_LOG, "--walk-reflogs", "--all", "--format=%H %gs") or b""
    entries = (line.partition(" ") for line in log.decode(errors="replace").split("\n"))
    return {commit for commit, _, action in entries if action.startswith(("commit: ", "commit (initial): "))}
