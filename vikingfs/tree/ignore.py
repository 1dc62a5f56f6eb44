"""Which names belong to the workspace: hidden files, `.gitignore`, `.vikingignore`, Obsidian's list and `include`."""

import re
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Literal, NamedTuple

from ..documents.formats import TEXTUAL, can_convert, format_of
from ..errors import UnreadableError
from ..layout import MEMORY_FOLDERS, NOTE_SUFFIXES, RESOURCES, SIDECAR_NAMES
from ..notes.text import decode
from ..uri import composed, join, parent_of
from .files import TEMP_PREFIX, read_file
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
    """Reads each ignore file once, so make a new one for each pass over the tree."""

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
            ignored = bool(directory) and self._ignores(above, directory, directory.rpartition("/")[2], True)
            git, own = (self._read(directory, name) for name in IGNORE_FILES)
            level = self._levels[directory] = _Level(above.git + git, above.own + own, ignored)
        return level

    def _read(self, directory: str, name: str) -> tuple[Pattern, ...]:
        try:
            return compile_patterns(directory, decode(read_file(self._home.locate(join(directory, name))).data).text)
        except (OSError, UnreadableError):
            return ()
