"""Which names belong to the workspace, and which of them git leaves out."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Literal, NamedTuple

from ..documents.formats import TEXTUAL, can_convert, format_of
from ..errors import UnreadableError
from ..hashing import content_hash
from ..layout import MEMORY_FOLDERS, NOTE_SUFFIXES, RESOURCES, SIDECAR_NAMES
from ..notes.text import decode
from ..uri import composed, join, name_of, parent_of
from .files import TEMP_PREFIX, read_file, upwards
from .git import ask_git, repository_of
from .home import Home
from .obsidian import Excluded, excluded_filters
from .paths import RESERVED_NAMES

IGNORE_FILES = (".gitignore", ".vikingignore")

Form = Literal["text", "document", "code", ""]
"""Why a file is indexed. Empty for an attachment."""

_NEVER = RESERVED_NAMES | {*SIDECAR_NAMES.values(), *IGNORE_FILES}
_ALWAYS_RECALLED = frozenset(MEMORY_FOLDERS) - {RESOURCES}
_TOOL_FOLDERS = frozenset({"node_modules", "__pycache__", "site-packages"})
_SCRATCH_PREFIXES = (TEMP_PREFIX, "~$", ".#")
_SCRATCH_SUFFIXES = ("~", ".swp", ".swo", ".swx", ".tmp", ".bak", ".orig", ".crswap", ".md#", ".txt#")


class Pattern(NamedTuple):
    base: str
    text: str
    regex: re.Pattern[str]
    ignores: bool

    def matches(self, path: str) -> bool:
        """Like git, judge the entry itself: a match on one of its ancestors was judged there."""
        relative = path[len(self.base) :]
        match = self.regex.search(relative)
        return match is not None and not (match.groupdict().get("ps_d") and match.end() < len(relative))


@lru_cache(maxsize=256)
def compile_patterns(directory: str, text: str) -> tuple[Pattern, ...]:
    from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

    patterns = []
    for line in composed(text).split("\n"):
        try:
            regex, ignores = GitIgnoreSpecPattern.pattern_to_regex(line)
            if regex is not None:
                patterns.append(Pattern(composed(join(directory, "")), line, re.compile(regex), bool(ignores)))
        except (ValueError, re.error):
            continue  # git passes over a malformed pattern too
    return tuple(patterns)


def last_match(patterns: tuple[Pattern, ...], path: str) -> Pattern | None:
    return next((pattern for pattern in reversed(patterns) if pattern.matches(path)), None)


@dataclass(frozen=True)
class _Level:
    git: tuple[Pattern, ...] = ()
    own: tuple[Pattern, ...] = ()
    ignored: bool = False


class Rules:
    """Hidden files, `.gitignore`, `.vikingignore`, Obsidian's list and `include`.

    Reads each ignore file once, so make a new one for each pass over the tree.
    """

    def __init__(self, home: Home, *, with_excluded: bool = False):
        self._home = home
        self._reserved = home.reserved_path
        self._include = compile_patterns("", "\n".join(home.config.include)) if home.config.include else ()
        self._levels: dict[str, _Level] = {}
        self._can_convert = cache(can_convert)
        filters = () if with_excluded else excluded_filters(home.root)
        self._excluded = Excluded(filters) if filters else None

    def form_of(self, path: str) -> Form:
        if path.lower().endswith(NOTE_SUFFIXES):
            return "text"
        if self.is_converted(path):
            return "document" if self._can_convert(format_of(path)) else ""
        if self._is_included(path):
            return "text"
        if not self._home.config.source_code:
            return ""
        from ..documents.source_code import is_own_code  # slow to import

        return "code" if is_own_code(path) else ""

    def is_converted(self, path: str) -> bool:
        """Whether its text is other than what it holds. HTML is its source, if it is included or cannot be converted."""
        kind = format_of(path)
        return self._can_convert(kind) and not self._is_included(path) if kind in TEXTUAL else bool(kind)

    def _is_included(self, path: str) -> bool:
        verdicts = [pattern.ignores for pattern in self._include if pattern.regex.search(composed(path))]
        return bool(verdicts) and verdicts[-1]

    def admits(self, directory: str, name: str, is_dir: bool) -> bool:
        """Whether to look at this entry of a directory that was itself admitted."""
        path = join(directory, name)
        if name in _NEVER or path == self._reserved or name.startswith(_SCRATCH_PREFIXES):
            return False
        if not is_dir and name.endswith(_SCRATCH_SUFFIXES):
            return False
        level = self._level(directory)
        if not self._ignores(level, path, name, is_dir):
            return True
        # `!private/keep.md` reaches into an ignored `private/`.
        return is_dir and any(
            not pattern.ignores and (pattern.base + pattern.text[1:].lstrip("/")).startswith(composed(path) + "/")
            for pattern in level.own
        )

    def _ignores(self, level: _Level, path: str, name: str, is_dir: bool) -> bool:
        hidden = name[0] == "."
        if level.own or level.git:
            spelled = composed(path) + ("/" if is_dir else "")
            own = last_match(level.own, spelled)
            # A broad `!*.md` should not uncover hidden files; the pattern must spell the dot.
            if own and (own.ignores or not hidden or own.text.startswith("!.") or "/." in own.text):
                return own.ignores
            git = last_match(level.git, spelled)
            if git and git.ignores and path.partition("/")[0] not in MEMORY_FOLDERS:
                return True
        if self._excluded and self._excluded.covers(path, is_dir) and path.partition("/")[0] not in _ALWAYS_RECALLED:
            return True
        return hidden or level.ignored or (is_dir and name in _TOOL_FOLDERS)

    def _level(self, directory: str) -> _Level:
        level = self._levels.get(directory)
        if level is None:
            above = self._level(parent_of(directory)) if directory else _Level()
            ignored = bool(directory) and self._ignores(above, directory, name_of(directory), True)
            git, own = (self._read(directory, name) for name in IGNORE_FILES)
            level = self._levels[directory] = _Level(above.git + git, above.own + own, ignored)
        return level

    def _read(self, directory: str, name: str) -> tuple[Pattern, ...]:
        try:
            return compile_patterns(directory, decode(read_file(self._home.locate(join(directory, name))).data).text)
        except (OSError, UnreadableError):
            return ()


class GitRules:
    """What git leaves out of a commit. vikingfs indexes some of that, and must not quote it in a file that git takes.

    Reads each ignore file once. A folder in no repository is taken as the top of one that it may yet become.
    """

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
