"""The full text of a file, or a part of it."""

import re
from urllib.parse import unquote

from ..errors import InputError, NotFoundError
from ..notes.markdown import Document, Section, parse, slug
from ..notes.syntax.block_ids import block_at, block_ids
from ..notes.text import split_lines
from ..notes.transcript import pieces_of
from ..patterns import lazy_regex
from ..tree.paths import Target

Lines = str | tuple[int | None, int | None]

_RANGE = lazy_regex(r"\s*(\d{0,12})\s*(?:([:-])\s*(\d{0,12}))?\s*")
_ANCHOR = lazy_regex(r"""(?:<a\s+(?:name|id)=["']|\{#)([^"'}]+)""")


def excerpt(target: Target, text: str, heading: str | None, lines: Lines | None) -> str:
    if heading is None and lines is None:
        return text
    first, last = lines_of(target, text, heading, lines)
    all_lines = split_lines(text)
    return "\n".join(all_lines[first - 1 : last]) + ("\n" if last < len(all_lines) or text.endswith("\n") else "")


def lines_of(target: Target, text: str, heading: str | None, lines: Lines | None) -> tuple[int, int]:
    """The first and the last."""
    if heading is not None and lines is not None:
        raise InputError("give either a #heading or lines, not both")
    all_lines = split_lines(text)
    if heading and (span := re.fullmatch(r"L(\d+)-L?(\d+)", heading)):
        lines = f"{span[1]}:{span[2]}"
    if heading and re.fullmatch(r"m\d{1,12}", heading):
        pieces = [piece for piece in pieces_of(all_lines) if piece.number == int(heading[1:])]
        lines = (pieces[0].start, max(pieces[-1].end, pieces[0].start)) if pieces else None
    if heading and unquote(heading).startswith("^"):
        lines = _block_lines(parse(text, target.path), unquote(heading), target.uri)
    if lines is None:
        section = find_section(parse(text, target.path), heading or "", target.uri)
        return section.start, section.end
    return parse_range(lines, len(all_lines), target.uri, "line")


def _block_lines(document: Document, name: str, uri: str) -> tuple[int, int] | None:
    """None if it is a heading that starts like an id."""
    ids = block_ids(document)
    if line := ids.get(name[1:].lower()):
        return block_at(document, line)
    if any(section.title == name for section in document.sections()):
        return None
    known = ", ".join(f"^{each}" for each in list(ids)[:5]) + (" and more" if len(ids) > 5 else "")
    raise NotFoundError(
        f"{uri} has no block {name[:100]!r}; " + (f"it has {known}" if ids else "no line ends in an id")
    )


def parse_range(lines: Lines, count: int, whole: str, unit: str) -> tuple[int, int]:
    bounds: object = lines
    if isinstance(lines, str) and (match := _RANGE.fullmatch(lines)) and lines.strip():
        first, last = (int(number) if number else None for number in (match[1], match[3] if match[2] else match[1]))
        bounds = first, last
    if not isinstance(bounds, tuple | list) or len(bounds) != 2 or not all(isinstance(n, int | None) for n in bounds):
        raise InputError(f"{lines!r} is not a {unit} range; write FIRST:LAST, such as 10:25, 10: or :25")
    first, last = bounds
    first = 1 if first is None else first
    if first < 1 or (last is not None and last < first):
        raise InputError(f"{lines!r} is not a {unit} range; {unit}s count from 1, and the first comes before the last")
    if first > max(count, 1):
        raise InputError(f"{whole} has only {count} {unit}s; start at or before {unit} {count}")
    return first, count if last is None else min(last, count)


def find_section(document: Document, heading: str, uri: str) -> Section:
    """By its text, its anchor, or the anchor with `-1`, `-2` for a heading that is repeated."""
    from difflib import get_close_matches

    sections = document.sections()
    for section in sections:
        if section.title == heading or heading in _ANCHOR.findall(document.lines[section.start - 1]):
            return section
    name, _, repeat = heading.rpartition("-")
    for wanted, skipped in (heading, 0), (unquote(heading), 0), (name, int(repeat[:6]) if repeat.isdecimal() else -1):
        matching = [section for section in sections if slug(section.title) == slug(wanted) != ""]
        if 0 <= skipped < len(matching):
            return matching[skipped]
    close = get_close_matches(heading[:200], [section.title for section in sections], 1, 0.5)
    fix = f"did you mean {uri}#{close[0]}?" if close else "`overview` shows its outline"
    raise NotFoundError(f"{uri} has no heading {heading!r}; {fix}")
