"""Lines that match a pattern. The index only says which files to read; matches come from the disk."""

import re
import time
from collections.abc import Iterator
from itertools import islice
from math import prod

import regex

from .. import limits
from ..errors import InputError, TooSlowError, UnreadableError
from ..index.analysis import fold_case
from ..notes.syntax.packed import HOLDS_PACKED_DATA
from ..notes.text import split_lines
from ..results import Match
from ..sync.engine import Engine
from ..tree.paths import existing
from ..tree.scan import Scanner
from ..uri import is_unicode, parent_of, to_uri
from .texts import text_at, text_of

_SPECIAL = frozenset(".^$*+?{}[]\\|()")
_PIECE = re.compile(r"\\.|.", re.DOTALL)
_REPEAT = re.compile(r"\{(\d+)")


class _Pattern:
    def __init__(self, pattern: str, fixed: bool, ignore_case: bool):
        if not isinstance(pattern, str) or not pattern or not is_unicode(pattern):
            raise InputError("the pattern is empty or not text; give a word or a regular expression")
        if len(pattern) > limits.QUERY_CHARS:
            raise InputError(f"the pattern is longer than the limit of {limits.QUERY_CHARS:,} characters; shorten it")
        is_literal = fixed or _SPECIAL.isdisjoint(pattern)
        self.literals = [pattern] if is_literal else _required_literals(pattern)
        self._ignore_case = ignore_case
        self._needle = max(self.literals, key=len, default="")
        self._regex = None
        if ignore_case or not is_literal:
            self._regex = _compile(regex.escape(pattern) if is_literal else pattern, ignore_case)
            self._needle = fold_case(self._needle) if ignore_case else self._needle

    def matching_lines(self, text: str) -> Iterator[tuple[int, str]]:
        folded = fold_case(text) if self._ignore_case else text
        if self._needle not in folded:
            return
        if self._regex is None:
            yield from _lines_holding(text, self._needle)
            return
        deadline = time.monotonic() + limits.REGEX_SECONDS
        for number, (line, comparable) in enumerate(zip(split_lines(text), split_lines(folded), strict=True), 1):
            if self._needle in comparable and self._regex.search(line, timeout=max(deadline - time.monotonic(), 1e-6)):
                yield number, line


def _lines_holding(text: str, needle: str) -> Iterator[tuple[int, str]]:
    number, counted, position = 1, 0, -1 if "\n" in needle else text.find(needle)
    while position >= 0:
        start, end = text.rfind("\n", 0, position) + 1, text.find("\n", position)
        number, counted = number + text.count("\n", counted, start), start
        yield number, text[start:end] if end >= 0 else text[start:]
        position = text.find(needle, end) if end >= 0 else -1


def _compile(pattern: str, ignore_case: bool) -> "regex.Pattern[str]":
    # The library unrolls counted repeats when it compiles, where no time limit applies.
    counts = [int(count[:9]) or 1 for count in _REPEAT.findall(pattern)]
    if (prod(counts) if "){" in pattern else sum(counts)) > limits.REGEX_REPEATS:
        raise InputError(f"the pattern repeats more than the limit of {limits.REGEX_REPEATS:,} times; use * or +")
    try:
        return regex.compile(pattern, regex.IGNORECASE if ignore_case else 0)
    except (regex.error, RecursionError, OverflowError, ValueError, KeyError) as error:
        raise InputError(f"bad regular expression {pattern[:80]!r}: {error}", hint="fixed") from None


def _required_literals(pattern: str) -> list[str]:
    """Text that every match must hold. It stops at the first construct that it is not sure of."""
    if "|" in pattern or "(?" in pattern:
        return []
    runs = [""]
    for piece in _PIECE.findall(pattern):
        if piece in ("?", "*", "{"):
            runs[-1] = runs[-1][:-1]
        if piece in ("(", "[", "{") or (len(piece) == 2 and piece[1].isalnum() and piece[1] not in "bBdDsSwW"):
            break
        if piece in _SPECIAL or (len(piece) == 2 and piece[1].isalnum()):
            runs.append("")
        else:
            runs[-1] += piece[-1]
    return [run for run in runs if run]


def grep(
    engine: Engine, pattern: str, under: str, ignore_case: bool, fixed: bool, context: int, limit: int | None
) -> list[Match]:
    compiled = _Pattern(pattern, fixed, ignore_case)
    if not isinstance(context, int) or context < 0 or (limit is not None and (not isinstance(limit, int) or limit < 1)):
        raise InputError("context must be 0 or more, and limit 1 or more")
    target = existing(engine.home, under)
    texts = (
        _texts(engine, target.path, compiled)
        if target.is_dir
        else [(target.path, text_of(engine, target, source=True))]
    )
    return list(
        islice(
            (match for path, text in texts for match in _matches(compiled, path, text, context)),
            limit and min(limit, 10**9),
        )
    )


def _texts(engine: Engine, directory: str, pattern: _Pattern) -> Iterator[tuple[str, str]]:
    engine.catch_up()
    with engine.index.read() as view:
        paths = sorted(
            {*view.containing(pattern.literals, directory), *view.containing([HOLDS_PACKED_DATA], directory)}
        )
    scanner = Scanner(engine.home)
    for path in paths:
        try:
            if scanner.is_real_directory(parent_of(path)):
                yield path, text_at(engine, path)
        except (OSError, UnreadableError):
            continue  # gone or unreadable since the last sync; `status` says which


def _matches(pattern: _Pattern, path: str, text: str, context: int) -> Iterator[Match]:
    lines: list[str] = []
    uri = to_uri(path)
    try:
        for number, line in pattern.matching_lines(text):
            if context and not lines:
                lines = split_lines(text)
            yield Match(
                uri, number, line, lines[max(number - 1 - context, 0) : number - 1], lines[number : number + context]
            )
    except (TimeoutError, MemoryError):
        raise TooSlowError(
            f"the pattern took more than {limits.REGEX_SECONDS:.0f} s on {uri}; avoid nested repeats, or use -F"
        ) from None
