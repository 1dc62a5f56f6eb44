"""The links and tags written in a note."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from ..layout import NOTE_SUFFIXES
from ..patterns import lazy_regex
from ..uri import ROOT, composed, name_of, parent_of
from .markdown import LIST_ITEM, Document
from .plain import LINK, WIKILINK

_CODE_SPAN = lazy_regex(r"``[^`].{0,1000}?``|`[^`\n]{1,1000}`|\\\[")
_DEFINITION = lazy_regex(r" {0,3}\[(?!\^)[^\[\]]{1,200}\]:\s+(\S.*)")
_DESTINATION = lazy_regex(r"\s*(?:<([^<>]*)>|(.*?)(?:\s[\"'(][^\"]*[\"')])?\s*$)")
_SCHEME = lazy_regex(r"[A-Za-z][\w+.-]*:|//")
_TAG = lazy_regex(r"#(?<!\S#)(?=[\d/_-]{0,40}[^\W\d_])(\w[\w/-]{0,80})")


class WrittenLink(NamedTuple):
    line: int
    start: int
    end: int
    """`start` and `end` are the columns of the target as it is written, without its heading."""
    target: str
    heading: str
    is_wiki: bool


def link_key(target: str) -> str:
    """What a link and the note it points to have in common: the name, without case or note suffix."""
    name = composed(name_of(target.rstrip("/"))).casefold()
    return name.rpartition(".")[0] if name.endswith(NOTE_SUFFIXES) else name


def linked_path(source: str, target: str) -> str:
    """Where a markdown link leads if it is taken literally. Starts with `..` if that is outside the root."""
    if target.startswith((ROOT, "/")):
        path = posixpath.normpath(target.removeprefix(ROOT).lstrip("/"))
    else:
        path = posixpath.normpath(posixpath.join(parent_of(source), target))
    return "" if path == "." else path


def _prose_lines(document: Document, marks: tuple[str, ...]) -> Iterator[tuple[int, str]]:
    """Lines with one of the marks, outside code. Code spans are blanked, so columns stay true."""
    spans = [
        (block.start, block.end)
        for block in document.blocks
        if block.kind in ("text", "heading")
        and (not block.is_indented or LIST_ITEM.match(document.lines[block.start - 1]))
    ]
    for start, end in [(1, document.frontmatter.line_count), *spans]:
        lines = document.lines[start - 1 : end]
        if marks[0] in "".join(lines):
            for number, line in enumerate(lines, start):
                if any(mark in line for mark in marks[1:] or marks):
                    yield (
                        number,
                        _CODE_SPAN.sub(lambda span: "`" * len(span[0]), line) if "`" in line or "\\[" in line else line,
                    )


def links_in(document: Document) -> Iterator[WrittenLink]:
    """Links within the workspace. Web addresses and links to the note's own headings are left out."""
    for number, line in _prose_lines(document, ("]", "](", "]]", "]:")):
        for match in WIKILINK.finditer(line) if "[[" in line else ():
            target, _, heading = match[1].removesuffix("\\").partition("#")  # in a table, `\|` precedes the label
            if target.strip():
                yield WrittenLink(number, match.start(1), match.start(1) + len(target), target.strip(), heading, True)
        for start, written in _destinations(line, 0):
            if written.startswith(("#", "http")) and (written[0] == "#" or "://" in written[:8]):
                continue
            destination = _DESTINATION.match(written[:2000])
            if destination is None:
                continue
            group = 1 if destination[1] is not None else 2
            target, _, heading = destination[group].partition("#")
            start += destination.start(group)
            if target.startswith(ROOT):
                yield WrittenLink(number, start, start + len(target), target, heading, False)
            elif target and not _SCHEME.match(target):
                path = unquote(target.replace("\\", "")).replace("\0", "")
                yield WrittenLink(number, start, start + len(target), path, unquote(heading), False)


def _destinations(line: str, offset: int) -> Iterator[tuple[int, str]]:
    if definition := _DEFINITION.match(line):
        if " " not in definition[1].partition(' "')[0].strip() or definition[1].startswith("<"):
            yield definition.start(1), definition[1]
        return
    for match in LINK.finditer(line):
        if "](" in match[1]:  # an image that is also a link
            yield from _destinations(match[1], offset + match.start(1))
        yield offset + match.start(2), match[2]


def tags_in(document: Document) -> set[str]:
    fields = document.frontmatter.fields
    listed = (tag for value in fields.get("tags", []) + fields.get("tag", []) for tag in _split_tags(value))
    inline = (
        match[1]
        for number, line in _prose_lines(document, ("#",))
        if number > document.frontmatter.line_count
        for match in _TAG.finditer(line)
    )
    return {normal_tag(tag) for tag in (*listed, *inline)} - {""}


def _split_tags(value: str) -> list[str]:
    return re.split(r"[,;]|\s(?=#)", value)


def normal_tag(tag: str) -> str:
    return composed(tag).strip().lstrip("#").rstrip("/").casefold()
