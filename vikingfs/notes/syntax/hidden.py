"""Where a note's comments, struck words and placeholders are."""

import re

from ...patterns import lazy_regex

_MARKS = {"%": ("%%", "{%", "<%"), "~": ("~~",), "{": ("{{",)}  # a search for one character is far faster
_TAG = lazy_regex("<(?:!--|del|s)")
_OPENING = lazy_regex(
    r"`+|\\.|%%|(?<!~)~~(?=[^\s~])|\{\{(?!c\d+::|query |embed |video )|\{%|<%|<!--"
    r"|<(?:del|s|strike|script|style)(?:\s[^<>]{0,200})?>"
)
_CLOSING = {"%%": "%%", "~~": "~~", "{{": "}}", "{%": "%}", "<%": "%>", "<!": "-->"}
_SPANS_PARAGRAPHS = ("%%", "<%", "<!")
_LONGEST_INLINE = 4000


def may_hide(text: str) -> bool:
    has_mark = any(mark in text for cue, marks in _MARKS.items() if cue in text for mark in marks)
    return has_mark or bool(_TAG.search(text))


def hidden_spans(text: str) -> list[tuple[int, int]]:
    """Of a text whose blocks of code are blanked."""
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
