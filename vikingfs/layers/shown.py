"""A note as its reader sees it: without comments, struck words and the placeholders of a template."""

import re
from typing import NamedTuple

from ..layout import NOTE_SUFFIXES
from ..notes.markdown import Document, parse
from ..patterns import lazy_regex

_MARKS = ("%%", "~~", "{{", "{%", "<%", "<!--", "<del", "<s>", "<strike")
_OPENING = lazy_regex(r"`+|\\.|%%|(?<!~)~~(?=[^\s~])|\{[{%]|<%|<!--|<(?:del|s|strike)(?:\s[^<>]{0,200})?>")
_CLOSING = {"%%": "%%", "~~": "~~", "{{": "}}", "{%": "%}", "<%": "%>", "<!": "-->", "<d": "</del>"}
_SPANS_PARAGRAPHS = ("%%", "<%", "<!")
_PLACEHOLDERS = ("{{", "<%")
_LONGEST_INLINE = 4000


class Shown(NamedTuple):
    document: Document
    """Its line numbers are those on disk."""
    hidden_lines: list[tuple[int, int]]
    """The first and last line of each hidden stretch that has several."""
    placeholders: int = 0


def shown(document: Document, path: str) -> Shown:
    text = "\n".join(document.lines)
    # A transcript's comments part its messages, and a `%%` in one message hides nothing of the next.
    if not path.lower().endswith(NOTE_SUFFIXES) or not any(mark in text for mark in _MARKS) or document.is_transcript:
        return Shown(document, [])
    lines = [*document.lines]
    for block in document.blocks:
        if block.kind == "code":
            lines[block.start - 1 : block.end] = [" " * len(line) for line in lines[block.start - 1 : block.end]]
    spans = _hidden_spans("\n".join(lines))
    hidden_lines, line, done = [], 1, 0
    for start, end in spans:
        first = line + text.count("\n", done, start)
        line, done = first + text.count("\n", start, end), end
        hidden_lines += [(first, line)] if line > first else []
    placeholders = sum(text.startswith(_PLACEHOLDERS, start) for start, _ in spans)
    return Shown(parse(_without(text, spans), path) if spans else document, hidden_lines, placeholders)


def without_hidden(markdown: str) -> str:
    """Of a part of a note."""
    return _without(markdown, _hidden_spans(markdown)) if any(mark in markdown for mark in _MARKS) else markdown


def _without(text: str, spans: list[tuple[int, int]]) -> str:
    pieces, done = list[str](), 0
    for start, end in spans:
        pieces += text[done:start], "\n" * text.count("\n", start, end)
        opens_line = text[start - 1 : start] in ("", "\n")
        done = end + (text[end : end + 1] == " " and (opens_line or text[start - 1] == " "))
    return "".join([*pieces, text[done:]])


def _hidden_spans(text: str) -> list[tuple[int, int]]:
    spans, position, unclosed = [], 0, set[str]()
    while opening := _OPENING.search(text, position):
        mark, start, position = opening[0], *opening.span()
        closing = mark if mark[0] == "`" else _CLOSING.get(mark[:2]) or re.sub(r"<(\w+).*", r"</\1>", mark)
        if mark[0] == "\\" or closing in unclosed:
            continue
        is_long = mark[:2] in _SPANS_PARAGRAPHS
        found = text.find(closing, position, None if is_long else position + _LONGEST_INLINE)
        if found >= 0 and (is_long or "\n\n" not in text[position:found]):
            position = found + len(closing)
            spans += [] if mark[0] == "`" else [(start, position)]
        elif mark == "%%" and text[start - 1 : start] in ("", "\n"):  # Obsidian hides the rest of the note
            return [*spans, (start, len(text))]
        elif is_long:
            unclosed.add(closing)
    return spans
