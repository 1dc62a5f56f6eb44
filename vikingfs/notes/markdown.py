"""A note's structure, by line number on disk.

This is a line scanner, not a CommonMark parser: it needs only blocks and headings, and it reads every file.
"""

import unicodedata
from dataclasses import dataclass
from typing import Literal, NamedTuple

from ..layout import NOTE_SUFFIXES
from ..patterns import lazy_regex
from .frontmatter import Frontmatter, parse_frontmatter
from .plain import plain
from .text import split_lines

LIST_ITEM = lazy_regex(r"\s{0,40}(?:[-+*•]|\d{1,4}[.)])\s+(?:\[[ xX]\]\s+)?")
_HEADING = lazy_regex(r" {0,3}(#{1,6})(?:[ \t\xa0]+|$)")
_FENCE = lazy_regex(r"[\s>]{0,40}(?:(?:[-+*]|\d{1,4}[.)])\s{1,4})?(`{3,}+(?=[^`]*+$)|~{3,})")
_RULE = lazy_regex(r" {0,3}(?:=++|-{2,}+|\*{3,}+|_{3,}+)\s*+$")
_HEADING_ID = lazy_regex(r"\s\{#[\w-]{1,100}\}$")
_TITLE_CHARS = 200


class Block(NamedTuple):
    kind: Literal["heading", "text", "code", "comment"]
    start: int
    end: int
    level: int = 0
    title: str = ""


class Section(NamedTuple):
    """A heading with everything below it, subsections included."""

    title: str
    level: int
    start: int
    end: int


@dataclass(frozen=True)
class Document:
    lines: list[str]
    frontmatter: Frontmatter
    blocks: list[Block]

    def text(self, start: int, end: int) -> str:
        return "\n".join(self.lines[start - 1 : end])

    @property
    def is_transcript(self) -> bool:
        return "session" in self.frontmatter.fields and any(line.startswith("<!-- m") for line in self.lines)

    @property
    def title_block(self) -> Block | None:
        """The first top-level heading, unless it comes so late that it only opens a section."""
        headings = [block for block in self.blocks[:8] if block.title]
        first = next((block for block in headings if block.level == 1), None)
        return first or (headings[0] if headings and headings[0] is self.blocks[0] else None)

    @property
    def title(self) -> str:
        block = self.title_block
        return plain(self.frontmatter.first("title"))[:_TITLE_CHARS] or (block.title if block else "")

    def sections(self) -> list[Section]:
        sections: list[Section] = []
        unclosed: list[int] = []
        last_line = 0
        for block in self.blocks:
            if block.kind == "heading":
                while unclosed and sections[unclosed[-1]].level >= block.level:
                    position = unclosed.pop()
                    sections[position] = sections[position]._replace(end=last_line)
                unclosed.append(len(sections))
                sections.append(Section(block.title, block.level, block.start, self.blocks[-1].end))
            last_line = block.end
        return sections


def parse(text: str, path: str = "note.md") -> Document:
    lines = split_lines(text)
    if not path.lower().endswith(NOTE_SUFFIXES):
        return Document(lines, Frontmatter({}), _blocks(lines, 0, markup=False))  # `#` may well start a comment
    frontmatter = parse_frontmatter(lines)
    return Document(lines, frontmatter, _blocks(lines, frontmatter.line_count, markup=True))


def blocks_between(lines: list[str], first: int, last: int) -> list[Block]:
    """As if those lines were a note of their own."""
    blocks = _blocks(lines[first - 1 : last], 0, markup=True)
    return [block._replace(start=block.start + first - 1, end=block.end + first - 1) for block in blocks]


def _blocks(lines: list[str], skipped: int, markup: bool) -> list[Block]:
    blocks: list[Block] = []
    opened = 0  # the first line of the paragraph being read
    resume = skipped
    for number, line in enumerate(lines, 1):
        if number <= resume:
            continue
        first = line.lstrip()[:1]
        block = None
        if first and markup and (first in "#<" or "```" in line or "~~~" in line):
            block = _block_at(lines, number)
        if block is None and first and not (markup and first in "=-*_" and _RULE.match(line)):
            opened = opened or number
            continue
        if opened:
            underlines = (
                block is None and first in ("=", "-") and opened == number - 1 and _may_be_title(lines[opened - 1])
            )
            if underlines:
                blocks.append(Block("heading", opened, number, 1 if first == "=" else 2, plain(lines[opened - 1])))
            else:
                blocks.append(Block("text", opened, number - 1))
            opened = 0
        if block:
            blocks.append(block)
            resume = block.end
    if opened:
        blocks.append(Block("text", opened, len(lines)))
    return blocks


def _may_be_title(line: str) -> bool:
    return len(line) <= _TITLE_CHARS and not LIST_ITEM.match(line) and not line.startswith(("|", ">", "    "))


def _block_at(lines: list[str], number: int) -> Block | None:
    line = lines[number - 1]
    if heading := _HEADING.match(line):
        title = line[heading.end() : 2000].rstrip()
        if title.rstrip("#").endswith(" "):
            title = title.rstrip("#")
        return Block("heading", number, number, len(heading[1]), _HEADING_ID.sub("", plain(title))[:_TITLE_CHARS])
    if fence := _FENCE.match(line):
        marker = fence[1]
        for end in range(number, len(lines)):
            if marker in lines[end] and not lines[end].strip(" \t>\xa0").strip(marker[0]):
                return Block("code", number, end + 1)
        return Block("code", number, len(lines))
    if line.startswith("<!--") and "-->" not in line:
        closing = next((end + 1 for end in range(number, len(lines)) if "-->" in lines[end]), len(lines))
        return Block("comment", number, closing)
    return None


def slug(title: str) -> str:
    """Equal for a heading and for the anchors that GitHub and Obsidian make of it."""
    return "".join(char for char in unicodedata.normalize("NFC", title).casefold() if char.isalnum())
