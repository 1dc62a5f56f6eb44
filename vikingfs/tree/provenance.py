"""Tells what the user wrote on this machine from what arrived through git, which counts only once it is approved."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache

from ..hashing import content_hash
from ..patterns import lazy_regex
from .files import create_file, make_directories, stamp_at
from .git import ask_git, pathspec, repository_of

_LOG = ("-c", "log.showSignature=false", "-c", "log.follow=false", "log", "--no-color")
_MAKES_A_COMMIT = lazy_regex(
    r"(?:commit[^:]*|revert|cherry-pick|[^:]* \((?:pick|squash|fixup|reword|continue)\)): (?!fast-forward$)"
)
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
    """Some commit that was not made in this clone brought it in. If git cannot say, one did."""
    path = os.path.relpath(location, top).replace(os.sep, "/")
    options = "--all", "--reflog", "--full-history", "--root", "-c", "--raw", "--no-abbrev", "--no-renames"
    log = ask_git(top, *_LOG, *options, "--format=%H", "--", pathspec(top, location))
    if log is None:
        return True

    @cache
    def says(blob: str) -> bool:
        """As it is checked out, since an attribute can change the text on the way."""
        return bool(blob.strip("0")) and (
            (data := ask_git(top, "cat-file", "--filters", f"--path={path}", blob)) is None or holds(data)
        )

    bringing, commit = set(), ""
    for line in filter(None, log.decode(errors="replace").split("\n")):
        if not line.startswith(":"):
            commit = line
            continue
        fields = line.partition("\t")[0].split()[:-1]  # a mode for each parent and the commit, then as many blobs
        *old, new = fields[len(fields) // 2 :]
        bringing |= {commit} if says(new) and not any(map(says, old)) else set()
    return bool(bringing) and not bringing <= _made_here(top)


def _made_here(top: str) -> set[str]:
    """By the reflog, which no clone or fetch carries."""
    log, made = ask_git(top, *_LOG, "--walk-reflogs", "--all", "--format=%H %P%x09%gD%x09%gs") or b"", set[str]()
    for line in filter(None, log.decode(errors="replace").split("\n")):
        commits, reference, action = line.split("\t", 2)
        commit, *parents = commits.split()
        if reference.startswith("refs/stash@"):
            made.update([commit, *parents[1:]])
        elif _MAKES_A_COMMIT.match(action):
            made.add(commit)
    return made
