"""Which project a folder belongs to: its repository, or else the folder itself."""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path

from ..checks import as_label
from ..index.records import fold_value
from ..tree.files import upwards
from ..tree.git import ask_git, repository_of
from ..tree.home import Home
from ..tree.locks import Lock

_NAMES = "projects"


def _main_folder(cwd: str) -> str:
    """A worktree's is that of its repository. A repository of dotfiles does not make all of a home one project."""
    folder = os.path.realpath(cwd)
    top = repository_of(folder)
    if top is None or _is_no_project(top):
        return folder
    with suppress(OSError, ValueError):  # only a worktree has both files
        own = Path(top, Path(top, ".git").read_text("utf-8").removeprefix("gitdir:").strip())
        common = (own / (own / "commondir").read_text("utf-8").strip()).resolve()
        return str(common.parent if common.name.startswith(".") else common)
    return top


def _is_no_project(folder: str) -> bool:
    return folder in (os.path.dirname(folder), os.path.realpath(os.path.expanduser("~")))


def is_excluded(cwd: str, patterns: Iterable[str]) -> bool:
    """A pattern may fit a folder's name or its path, and covers all below it and all its worktrees."""
    wanted = [os.path.normpath(os.path.expanduser(pattern)) for pattern in patterns]
    if not wanted or not cwd or "\0" in cwd:
        return False
    main = _main_folder(cwd)
    starts = os.path.normpath(cwd), os.path.realpath(cwd), main, main.removesuffix(".git")
    folders = {folder for start in starts for folder in upwards(start) if folder}
    return any(
        fnmatch(name, each) for folder in folders for name in (folder, os.path.basename(folder)) for each in wanted
    )


class Projects:
    """The first `service` that is seen keeps that name, and the next becomes `south/service`."""

    def __init__(self, home: Home, *, remember: bool):
        self._home, self._remember = home, remember
        self._names: dict[str, str] = {}
        self._load()

    def _load(self) -> None:
        with suppress(ValueError, TypeError, AttributeError):
            stored = json.loads(self._home.read_state(_NAMES) or "{}")
            self._names |= {folder: str(name) for folder, name in stored.items()}

    def name(self, cwd: str) -> str:
        """Empty for the home folder, where people chat."""
        if not cwd or "\0" in cwd or _is_no_project(folder := _main_folder(cwd)):
            return ""
        if folder not in self._names and self._remember:
            with Lock(self._home, _NAMES).held():
                self._load()
                self._names.setdefault(folder, self._free_name(folder))
                self._home.write_state(_NAMES, json.dumps(self._names).encode())
        return self._names.get(folder) or self._names.setdefault(folder, self._free_name(folder))

    def _free_name(self, folder: str) -> str:
        steps = [as_label(step, 100) for step in Path(folder.removesuffix(".git")).parts[1:]]
        names = ["/".join(steps[-count:])[-200:] for count in range(1, len(steps) + 1)]
        for name in names:
            holders = [other for other, given in self._names.items() if fold_value(given) == fold_value(name)]
            if all(_is_same_project(folder, other) for other in holders):
                return name
        return as_label(folder, 200)


def _is_same_project(folder: str, other: str) -> bool:
    """One was moved, or both are clones of one repository."""
    if not (os.path.isdir(folder) and os.path.isdir(other)):
        return True
    origin, others = (ask_git(top, "config", "remote.origin.url") for top in (folder, other))
    return bool(origin) and origin == others
