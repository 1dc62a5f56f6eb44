"""Summaries and rollups: notes that vikingfs wrote, which end in a comment that says from what."""

import json
from typing import Any, NamedTuple

from ..hashing import text_hash
from ..patterns import lazy_regex
from .frontmatter import split_note
from .text import storable

SOURCES_HEADING = "## Covers"
EXTRACT, HAND = "extract", "hand"

_TRAILER = lazy_regex(r"<!-- vikingfs (summary|rollup) (\{.*\}) -->")
_SOURCE = lazy_regex(r"- \[(?:\d{4,9}-\w+\.md|messages [\d, ]+|[\d,]+ messages? [^\]]*)\]\([^()]*\)\s*")


class Generated(NamedTuple):
    kind: str
    title: str
    text: str
    """What lies between the title and the list of sources."""
    record: dict[str, Any]
    by: str
    """`extract`, `model`, `review`, `import`, or `hand` once someone has edited it."""
    is_as_written: bool = True
    """Nobody has changed it since vikingfs last wrote it, apart from its frontmatter."""


def render_generated(note: Generated, sources: list[str]) -> str:
    """Without frontmatter."""
    text = storable(note.text).replace("<!--", "&lt;!--").replace(SOURCES_HEADING, "Covers")
    record = json.dumps(note.record | {"by": note.by, "body": text_hash(note.title + text)})
    listed = "".join(f"- {source}\n" for source in sources)
    return f"# {note.title}\n\n{text}\n\n{SOURCES_HEADING}\n\n{listed}\n<!-- vikingfs {note.kind} {record} -->\n"


def read_generated(text: str) -> Generated | None:
    start = text.rfind("\n<!-- vikingfs ")
    trailer = _TRAILER.match(text, start + 1) if start >= 0 else None
    if trailer is None:
        return None
    try:
        record = json.loads(trailer[2])
    except (ValueError, RecursionError):
        return None
    if "\n<<<<<<< " in text:  # a merge conflict; git has both sides
        return Generated(trailer[1], "", "", record | {"inputs": ""}, EXTRACT, is_as_written=False)
    above, _, sources = text[:start].partition(f"\n{SOURCES_HEADING}\n")
    added = [line for line in sources.split("\n") if line.strip() and not is_source(line)]
    body = split_note(above)[1]
    title, _, rest = body.partition("\n") if body.startswith("# ") else ("", "", body)
    words = "\n".join([rest, *added, text[trailer.end() :]]).strip()
    by, is_as_written = str(record.pop("by", HAND)), record.pop("body", "") == text_hash(title[2:] + words)
    return Generated(trailer[1], title[2:], words, record, by if is_as_written else HAND, is_as_written)


def is_source(line: str) -> bool:
    """One of the links that vikingfs lists below the text."""
    return bool(_SOURCE.fullmatch(line))
