"""Cuts a note into the passages that a search returns."""

from collections.abc import Iterator
from typing import NamedTuple

from .chat import ChatTurn
from .markdown import LIST_ITEM, Block, Document

MAX_CHARS = 900
_PROSE_CHARS = 280  # a shorter paragraph is joined to the next
_TURN_CHARS = 60  # the same for a chat, where each turn is apt to be a fact of its own

ASIDE = "aside"
"""Found only by words that stand nowhere else, and never embedded."""
DORMANT = "dormant"
"""Found only by `grep`."""


class Passage(NamedTuple):
    start: int
    end: int
    text: str
    headings: tuple[str, ...] = ()
    speaker: str = ""
    role: str = ""


class _Piece(NamedTuple):
    start: int
    end: int
    size: int
    excerpt: str = ""
    """Set for a part of one overlong line."""


def split_passages(document: Document, turns: list[ChatTurn]) -> list[Passage]:
    cutter = _Cutter(document, turns, short=bool(turns))
    if document.frontmatter.line_count > 2:
        cutter.add(Block("code", 1, document.frontmatter.line_count))
        cutter.flush()
    for block in document.blocks:
        cutter.add(block)
    cutter.flush()
    return cutter.passages


def cut_blocks(document: Document, blocks: list[Block], *, short: bool) -> list[Passage]:
    cutter = _Cutter(document, [], short)
    for block in blocks:
        cutter.add(block)
    cutter.flush()
    return cutter.passages


class _Cutter:
    def __init__(self, document: Document, turns: list[ChatTurn], short: bool):
        self.passages: list[Passage] = []
        self._document = document
        self._speaker_at = {turn.start: turn.speaker for turn in turns}
        self._enough = _TURN_CHARS if short else _PROSE_CHARS
        self._trail: list[Block] = []
        self._speaker = ""
        self._start = self._end = self._size = 0
        self._said: dict[str, int] = {}
        """Characters of body text in the open passage, by speaker."""

    def add(self, block: Block) -> None:
        is_heading = block.kind == "heading"
        if is_heading:
            if self._said:
                self.flush()
            self._trail = [*(above for above in self._trail if above.level < block.level), block]
        for piece in self._pieces(block):
            # Blank lines and rules between two pieces count too.
            gap = len(self._document.text(self._end + 1, piece.start - 1)) + 2 if self._start else 0
            if piece.excerpt or sum(self._said.values()) >= self._enough or self._size + gap + piece.size > MAX_CHARS:
                self.flush()
                gap = 0
            self._speaker = self._speaker_at.get(piece.start, self._speaker)
            self._start, self._end = self._start or piece.start, piece.end
            self._size += gap + piece.size
            if not is_heading:
                self._said[self._speaker] = self._said.get(self._speaker, 0) + piece.size
            if piece.excerpt:
                self.flush(piece.excerpt)

    def flush(self, excerpt: str = "") -> None:
        if self._start:
            text = excerpt or self._document.text(self._start, self._end)
            speaker = max(self._said, key=self._said.__getitem__, default="")
            headings = tuple(block.title for block in self._trail if block.title)
            if not text.isspace():
                self.passages.append(Passage(self._start, self._end, text, headings, speaker))
        self._start = self._size = 0
        self._said = {}

    def _pieces(self, block: Block) -> Iterator[_Piece]:
        """A block in parts that fit, broken at each turn and at each item of a list."""
        start, size = block.start, 0
        for number, line in enumerate(self._document.lines[block.start - 1 : block.end], block.start):
            if size and (size + len(line) > MAX_CHARS or (block.kind == "text" and self._opens_item(number, line))):
                yield _Piece(start, number - 1, size - 1)
                start, size = number, 0
            if len(line) > MAX_CHARS:
                yield from (_Piece(number, number, len(part), part) for part in _split_line(line))
                start = number + 1
            else:
                size += len(line) + 1
        if size:
            yield _Piece(start, block.end, size - 1)

    def _opens_item(self, number: int, line: str) -> bool:
        return number in self._speaker_at or (
            line[0] in "-+*•123456789§" and (line == "§" or bool(LIST_ITEM.match(line)))
        )


def _split_line(line: str) -> Iterator[str]:
    position = 0
    while len(line) - position > MAX_CHARS:
        window = line[position : position + MAX_CHARS * 3 // 4]
        floor = len(window) // 2
        breaks = (
            window.rfind(mark, floor) + len(mark) for mark in (". ", "。", "; ", ", ", " ", ",", ";", "/", "-", ".")
        )
        cut = next((cut for cut in breaks if cut > floor), len(window))
        yield window[:cut]
        position += cut
    yield line[position:]
