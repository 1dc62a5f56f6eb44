"""What git leaves out of a commit. vikingfs indexes some of that, and must not quote it in a file that git takes."""

import os
from contextlib import suppress
from functools import cache

from ..errors import UnreadableError
from ..hashing import content_hash
from ..notes.text import decode
from ..uri import composed
from .files import read_file, upwards
from .git import ask_git, repository_of
from .ignore import Pattern, compile_patterns, last_match


class GitRules:
    """Reads each ignore file once. A folder in no repository is taken as the top of one that it may yet become."""

    def __init__(self, folder: str):
        self._top = repository_of(folder) or folder
        self._levels: dict[str, tuple[tuple[Pattern, ...], bool]] = {}

    def digest_of(self, directory: str) -> str:
        """Of all the rules that hold there."""
        rules = [(pattern.base, pattern.text) for pattern in self._level(directory)[0]]
        return content_hash(repr(rules).encode(errors="replace"))[:16]

    def ignores(self, location: str, *, is_dir: bool = False) -> bool:
        patterns, is_ignored = self._level(os.path.dirname(location))
        if is_ignored or not patterns:
            return is_ignored
        match = last_match(patterns, _spelled(location) + ("/" if is_dir else ""))
        return match is not None and match.ignores

    def _level(self, directory: str) -> tuple[tuple[Pattern, ...], bool]:
        if directory not in self._levels:
            above, is_ignored, files = tuple[Pattern, ...](), False, [os.path.join(directory, ".gitignore")]
            if os.path.lexists(os.path.join(directory, ".git")):
                files = [*_exclude_files(directory), *files]
            elif self._top in upwards(directory)[1:]:
                above, is_ignored = self._level(os.path.dirname(directory))[0], self.ignores(directory, is_dir=True)
            own = (
                compile_patterns(_spelled(directory), text)
                if (text := "\n".join(map(_text_of, files)).strip("\n"))
                else ()
            )
            self._levels[directory] = above + own, is_ignored
        return self._levels[directory]


def _spelled(location: str) -> str:
    return composed(location.replace(os.sep, "/"))


@cache
def _exclude_files(top: str) -> list[str]:
    """The user's own, and this clone's."""
    own = os.fsdecode(ask_git(top, "config", "--path", "core.excludesFile") or b"").strip()
    default = os.path.join(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"), "git", "ignore")
    git = os.path.join(top, ".git")
    if not os.path.isdir(git):
        git = os.fsdecode(ask_git(top, "rev-parse", "--git-common-dir") or b"").strip()
    return [os.path.join(top, own or default), os.path.join(top, git, "info", "exclude")]


def _text_of(location: str) -> str:
    with suppress(OSError, UnreadableError):
        return decode(read_file(os.path.realpath(location)).data).text
    return ""
