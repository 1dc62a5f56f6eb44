"""The part of a note that Obsidian's `^id` names."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from typing import Any, NamedTuple

from ..markdown import Document, prose_lines
from ..plain import BLOCK_ID

_STRUCTURES = ("Paragraph", "Heading", "Item", "List", "BlockQuote", "Table", "CodeBlock", "HtmlBlock")


class _Structure(NamedTuple):
    kind: str
    start: int
    end: int


def block_ids(document: Document) -> dict[str, int]:
    """The line of each, by its lower case. Of two that are equal, the first counts."""
    found: dict[str, int] = {}
    for number, line in prose_lines(document, "^", in_comments=True):
        if match := BLOCK_ID.search(line):
            found.setdefault(match[1].lower(), number)
    return found


def block_at(document: Document, line: int) -> tuple[int, int]:
    """The first and last line of what the id on that line names. A list item comes with those below it."""
    written = document.lines[line - 1]
    above = next((n for n in range(line - 1, document.frontmatter.line_count, -1) if document.lines[n - 1].strip()), 0)
    follows = bool(above) and not BLOCK_ID.sub("", written).strip() and written.startswith("^")
    around = [each for each in _structures(document) if each.start <= (above if follows else line) <= each.end]
    if follows:
        return around[0].start if around else above, above
    block = next((each for each in reversed(around) if each.kind == "Item"), around[-1] if around else None)
    return (block.start, block.end) if block else (line, line)


def _structures(document: Document) -> Iterator[_Structure]:
    """Each before those inside it."""
    from pyromark import Options, events_with_range

    top = document.frontmatter.line_count
    lines = [f"{line}\n".encode(errors="replace") for line in document.lines[top:]]
    source, starts = b"".join(lines), [0, *accumulate(map(len, lines))]
    events: Iterator[Any] = events_with_range(source.decode(), options=Options.ENABLE_TABLES)
    for event, span in events:
        tag = event.get("Start") if type(event) is dict else None
        if (kind := next(iter(tag)) if type(tag) is dict else tag) in _STRUCTURES:
            last = span["start"] + len(source[span["start"] : span["end"]].rstrip()) - 1
            yield _Structure(str(kind), top + bisect_right(starts, span["start"]), top + bisect_right(starts, last))
