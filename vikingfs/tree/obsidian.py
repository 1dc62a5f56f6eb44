"""What a vault's own Obsidian settings say: where its templates lie, and which files it excludes."""

import json
import os
import re
from functools import lru_cache
from math import prod
from typing import Any

from .. import limits
from ..errors import UnreadableError
from ..notes.text import decode
from ..uri import composed, is_within
from .files import UNTRUSTED, read_file, trusted_stamp_at

_TEMPLATE_SETTINGS = (
    (".obsidian/templates.json", "folder"),
    (".obsidian/plugins/templater-obsidian/data.json", "templates_folder"),
)
_REGEX_SECONDS = 0.1
_LOOKS_AHEAD = ("$", "(?!", "\\b", "\\B")


def template_folders(root: str) -> tuple[str, ...]:
    """Workspace paths, from the core plugin and from Templater. The root itself is never one."""
    named = (_setting(root, file, key) for file, key in _TEMPLATE_SETTINGS)
    folders = (name.replace("\\", "/").strip().removeprefix("./").strip("/") for name in named if isinstance(name, str))
    return tuple(dict.fromkeys(composed(folder) for folder in folders if folder not in ("", ".")))


def lies_in_templates(path: str, folders: tuple[str, ...]) -> bool:
    """Given the `template_folders`."""
    return any(is_within(composed(path), folder) for folder in folders)


def excluded_filters(root: str) -> tuple[str, ...]:
    """Settings, Files and links, Excluded files."""
    filters = _setting(root, ".obsidian/app.json", "userIgnoreFilters")
    if not isinstance(filters, list):
        return ()
    return tuple(composed(text.strip()) for text in filters if isinstance(text, str) and text.strip())


class Excluded:
    """Each filter is the start of a path or a /regular expression/, in any case."""

    def __init__(self, filters: tuple[str, ...]):
        expressions = [text for text in filters if len(text) > 2 and text[0] == text[-1] == "/"]
        self._prefixes = tuple(text.lower() for text in filters if text not in expressions)
        self._expressions = [compiled for text in expressions if (compiled := _compiled(text[1:-1]))]

    def covers(self, path: str, is_dir: bool) -> bool:
        """A directory only if all that could lie in it is excluded."""
        spelled = composed(path) + "/" * is_dir
        if spelled.lower().startswith(self._prefixes):
            return True
        for expression in self._expressions:
            if not (is_dir and any(mark in expression.pattern for mark in _LOOKS_AHEAD)):
                try:
                    if expression.search(spelled, timeout=_REGEX_SECONDS):
                        return True
                except TimeoutError:
                    self._expressions = [other for other in self._expressions if other is not expression]
        return False


@lru_cache(maxsize=256)
def _compiled(expression: str) -> Any:
    import regex  # slow to import; unlike `re`, it has a time limit and JavaScript's named groups

    if prod(int(count[:9]) or 1 for count in re.findall(r"\{(\d+)", expression)) > limits.REGEX_REPEATS:
        return None  # it unrolls those when it compiles
    try:
        return regex.compile(expression, regex.IGNORECASE)
    except (regex.error, RecursionError, OverflowError, ValueError, KeyError):
        return None


def _setting(root: str, file: str, key: str) -> Any:
    location = os.path.join(root, file)
    stamp = trusted_stamp_at(location)
    return (_settings.__wrapped__ if stamp == UNTRUSTED else _settings)(location, stamp).get(key)


@lru_cache(maxsize=32)
def _settings(location: str, _stamp: int) -> dict[str, Any]:
    try:
        settings = json.loads(decode(read_file(location).data).text)
    except (OSError, UnreadableError, ValueError, RecursionError):
        return {}
    return settings if isinstance(settings, dict) else {}
