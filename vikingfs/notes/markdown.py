"""A note's structure, by line number on disk. Where its headings and code are is for a CommonMark parser to say."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

from ..layout import DOCUMENT_SUFFIXES, NOTE_SUFFIXES
from ..patterns import lazy_regex
from ..uri import composed
from .frontmatter import Frontmatter, parse_frontmatter
from .plain import plain
from .syntax.hidden import hidden_spans
from .syntax.packed import packed_spans
from .text import split_lines

LIST_ITEM = lazy_regex(r"\s{0,40}(?:[-+*•]|\d{1,4}[.)])\s+(?:\[[ xX]\]\s+)?")
_HASHES = lazy_regex(r"#{1,6}(?:[ \t]+|$)")
_RULE = lazy_regex(r" {0,3}(?:=++|-{2,}+|\*{3,}+|_{3,}+)\s*+$")
_HEADING_ID = lazy_regex(r"\s\{#[\w-]{1,100}\}$")
_CODE_SPAN = lazy_regex(r"``[^`].{0,1000}?``|`[^`\n]{1,1000}`|\\\[")
_INERT = bytes.maketrans(b"\\[]&", b"%%%%")  # these shape no block, and each would cost an event
_TITLE_CHARS = 200


class Block(NamedTuple):
    kind: Literal["heading", "text", "code", "comment"]
    start: int
    end: int
    level: int = 0
    title: str = ""
    is_indented: bool = False
    """Code to CommonMark, but in notes as often prose."""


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
    emptied: frozenset[int] = frozenset()
    """The lines that had nothing left once packed data was taken out."""

    def text(self, start: int, end: int) -> str:
        return "\n".join(self.lines[start - 1 : end])

    @cached_property
    def whole(self) -> str:
        return "\n".join(self.lines)

    @cached_property
    def packed_spans(self) -> list[tuple[int, int]]:
        return packed_spans(self.whole)

    @property
    def body_offset(self) -> int:
        """Where the frontmatter ends in `whole`."""
        return sum(len(line) + 1 for line in self.lines[: self.frontmatter.line_count])

    @property
    def is_transcript(self) -> bool:
        return "session" in self.frontmatter.fields and any(line.startswith("<!-- m") for line in self.lines)

    def outside_code(self) -> str:
        """The text with its blocks of code blanked, so that offsets stay true."""
        lines = [*self.lines]
        for block in self.blocks:
            if block.kind == "code":
                lines[block.start - 1 : block.end] = [" " * len(line) for line in lines[block.start - 1 : block.end]]
        return "\n".join(lines)

    @cached_property
    def uncommented(self) -> list[str]:
        """The lines with Obsidian's `%%` comments blanked. One in a message hides nothing of the next."""
        text = self.whole
        if "%" not in text or "%%" not in text or self.is_transcript:
            return self.lines
        top = self.body_offset
        pieces, done, body = [text[:top]], 0, text[top:]
        for start, end in hidden_spans(self.outside_code()[top:]):
            if body.startswith("%%", start):
                pieces += body[done:start], re.sub(".", " ", body[start:end])
                done = end
        return "".join([*pieces, body[done:]]).split("\n")

    @cached_property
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
    if not path.lower().endswith(NOTE_SUFFIXES + DOCUMENT_SUFFIXES):
        return Document(lines, Frontmatter({}), _blocks(lines, 0, markup=False))  # `#` may well start a comment
    frontmatter = parse_frontmatter(lines)
    document = Document(lines, frontmatter, _blocks(lines, frontmatter.line_count, markup=True))
    if "%%" not in text:
        return document
    return replace(document, blocks=[_outside_comments(document, block) for block in document.blocks])


def _outside_comments(document: Document, block: Block) -> Block:
    """A heading in a comment is text, and a comment in a heading is no part of its title."""
    lines = slice(block.start - 1, block.end)
    if block.kind != "heading" or document.uncommented[lines] == document.lines[lines]:
        return block
    left = next((found for found in _marked(document.uncommented[lines], 0) if found.kind == "heading"), None)
    return block._replace(title=left.title) if left else Block("text", block.start, block.end)


def prose_lines(document: Document, mark: str, *, in_comments: bool = False) -> Iterator[tuple[int, str]]:
    """The lines with a mark, below the frontmatter and outside code. Code spans are blanked, so columns stay true."""
    lines = document.lines if in_comments else document.uncommented
    if mark not in document.whole:
        return
    blocks = iter(document.blocks)
    block = next(blocks, None)
    for number in [number for number, line in enumerate(lines, 1) if mark in line]:
        while block and block.end < number:
            block = next(blocks, None)
        if not block or block.start > number or block.kind not in ("text", "heading"):
            continue
        if not block.is_indented or LIST_ITEM.match(lines[block.start - 1]):
            yield number, without_code(lines[number - 1])


def without_code(line: str) -> str:
    return _CODE_SPAN.sub(lambda span: "`" * len(span[0]), line) if "`" in line or "\\[" in line else line


def blocks_between(lines: list[str], first: int, last: int) -> list[Block]:
    """As if those lines were a note of their own."""
    blocks = _blocks(lines[first - 1 : last], 0, markup=True)
    return [block._replace(start=block.start + first - 1, end=block.end + first - 1) for block in blocks]


def _blocks(lines: list[str], skipped: int, markup: bool) -> list[Block]:
    """All that the parser does not mark is text, in runs between blank lines and rules."""
    blocks: list[Block] = []

    def add_text(start: int, end: int, is_indented: bool = False) -> None:
        opened = 0
        for number, line in enumerate([*lines[start - 1 : end], ""], start):
            first = line and line.lstrip()[:1]
            if first and not (markup and first in "=-*_" and _RULE.match(line)):
                opened = opened or number
            elif opened:
                blocks.append(Block("text", opened, number - 1, 0, "", is_indented))
                opened = 0

    for block in _marked(lines, skipped) if markup else ():
        add_text(skipped + 1, block.start - 1)
        add_text(block.start, block.end, block.is_indented) if block.kind == "text" else blocks.append(block)
        skipped = block.end
    add_text(skipped + 1, len(lines))
    return blocks


def _marked(lines: list[str], skipped: int) -> Iterator[Block]:
    from pyromark import events_with_range

    # Editors put a no-break space after `#` where a space was typed.
    source = "\n".join([*lines[skipped:], ""]).replace("\xa0", " ").encode(errors="replace")
    has_bracketed_blocks = b"]:" in source or b"<![" in source
    events: Iterator[Any] = events_with_range((source if has_bracketed_blocks else source.translate(_INERT)).decode())
    start, offset = skipped + 1, 0
    for event, span in events:
        if type(event) is not dict or "Start" not in event:
            continue
        tag = event["Start"]
        if tag == "HtmlBlock" or (type(tag) is dict and ("Heading" in tag or "CodeBlock" in tag)):
            start, offset = start + source.count(b"\n", offset, span["start"]), span["start"]
            text = source[offset : span["end"]].decode()
            text = text[: text.rfind("\n")] if not text.rpartition("\n")[2].strip() else text
            if block := _block_of(tag, text, start):
                yield block


def _block_of(tag: Any, text: str, start: int) -> Block | None:
    end = start + text.count("\n")
    if tag == "HtmlBlock" and end > start and text.lower().startswith(("<pre", "<script", "<style")):
        return Block("code", start, end)
    if tag == "HtmlBlock":
        return Block("comment", start, end) if end > start and text.startswith("<!--") else None
    if "CodeBlock" in tag:
        is_indented = tag["CodeBlock"] == "Indented" and not text.lstrip().startswith(("```", "~~~"))
        return Block("text" if is_indented else "code", start, end, is_indented=is_indented)
    level = int(tag["Heading"]["level"][1])
    if hashes := _HASHES.match(text):
        title = text[hashes.end() : 2000].rstrip()
        title = title.rstrip("#") if title.rstrip("#").endswith(" ") else title
    else:
        title = " ".join(line.lstrip("> ") for line in text.split("\n")[:-1])
        if len(title) > _TITLE_CHARS or (level == 2 and end > start + 1) or title.startswith(("|", "•")):
            return None  # a paragraph with a rule below it
    return Block("heading", start, end, level, _HEADING_ID.sub("", plain(title))[:_TITLE_CHARS])


def slug(title: str) -> str:
    """Equal for a heading and for the anchors that GitHub and Obsidian make of it."""
    return "".join(char for char in composed(title).casefold() if char.isalnum())
