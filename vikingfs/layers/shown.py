"""A note as its reader sees it: without comments, struck words, packed data and the placeholders of a template."""

from collections.abc import Sequence
from typing import NamedTuple

from ..layout import NOTE_SUFFIXES
from ..notes.markdown import Document, parse
from ..notes.syntax.hidden import hidden_spans, may_hide
from ..patterns import lazy_regex
from ..screening.findings import Finding

_AFTER_INDENT = lazy_regex(r"[^\s>].*")  # without its indent, what follows the data would leave its list
_PLACEHOLDERS = ("{{", "<%")

_Cut = tuple[int, int, str]
"""Where it starts and ends, and what stands in its place."""


class Shown(NamedTuple):
    document: Document
    """Its line numbers are those on disk."""
    hidden_lines: list[tuple[int, int]] | None = None
    """The first and last line of each hidden stretch that has several. None if nothing at all is hidden."""
    placeholders: int = 0
    """Below the frontmatter."""
    has_blanks: bool = False


def shown(document: Document, path: str, findings: Sequence[Finding] = ()) -> Shown:
    """Flagged text is masked in the same pass, since a mask may cover the mark that ends a comment."""
    text = document.whole
    masks = [(finding.start, finding.end, finding.mask) for finding in findings]
    masks += [(*line.span(), "") for span in document.packed_spans for line in _AFTER_INDENT.finditer(text, *span)]
    cuts = _cuts(document, path)
    if not cuts and not masks:
        return Shown(document)
    top = document.body_offset
    blanks = [start >= top for start, _, _ in cuts if text.startswith(_PLACEHOLDERS, start)]
    visible = parse(_without(text, sorted(cuts + masks)), path)
    return Shown(visible, _lines_of(cuts, text), sum(blanks), bool(blanks))


def hidden_lines_of(document: Document, path: str) -> list[tuple[int, int]] | None:
    return _lines_of(_cuts(document, path), document.whole)


def _cuts(document: Document, path: str) -> list[_Cut]:
    # A transcript's comments part its messages, and a `%%` in one message hides nothing of the next.
    if path.lower().endswith(NOTE_SUFFIXES) and may_hide(document.whole) and not document.is_transcript:
        return _hidden_spans(document.outside_code())
    return []


def _lines_of(cuts: list[_Cut], text: str) -> list[tuple[int, int]] | None:
    hidden_lines, line, done = [], 1, 0
    for start, end, _ in cuts:
        first = line + text.count("\n", done, start)
        line, done = first + text.count("\n", start, end), end
        hidden_lines += [(first, line)] if line > first else []
    return hidden_lines if cuts else None


def without_hidden(markdown: str) -> str:
    """Of a part of a note."""
    return _without(markdown, _hidden_spans(markdown)) if may_hide(markdown) else markdown


def _without(text: str, cuts: list[_Cut]) -> str:
    pieces, done = list[str](), 0
    for start, end, mark in cuts:
        if end > done:
            start = max(start, done)
            pieces += text[done:start], mark, "\n" * text.count("\n", start, end)
            done = end + (not mark and text[end : end + 1] == " " and text[start - 1 : start] in ("", "\n", " "))
    return "".join([*pieces, text[done:]])


def _hidden_spans(text: str) -> list[_Cut]:
    return [(start, end, "") for start, end in hidden_spans(text)]
