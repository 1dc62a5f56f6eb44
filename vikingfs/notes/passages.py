"""Cuts a note into the passages that a search returns."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from .chat import ChatTurn
from .markdown import LIST_ITEM, Block, Document
from .syntax.tables import as_carried, is_rule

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
    """Its lines, without packed data. Rows from within a table come below its header, which `start` does not count."""
    headings: tuple[str, ...] = ()
    speaker: str = ""
    role: str = ""


_Piece = tuple[int, int, int, str, str]
"""Its first and last line, its size, its text if it is part of one overlong line, and the header of the table that it starts in."""


def split_header(text: str, start: int, end: int) -> tuple[str, str]:
    """The header that a passage's text carries along, if any, and what stands on the passage's own lines."""
    carried = text.count("\n") - (end - start)
    if carried not in (1, 2) or not is_rule(text.split("\n", 2)[1]):
        return "", text
    own = text.split("\n", carried)[-1]
    return text.removesuffix(own), own


def text_of_run(passages: Sequence[Passage]) -> str:
    """The text of neighbours in one note, in their order. A table's header is given once."""
    pieces = [passages[0].text]
    for before, passage in pairwise(passages):
        pieces += "\n" * min(passage.start - before.end, 2), split_header(passage.text, passage.start, passage.end)[1]
    return "".join(pieces)


def split_passages(
    document: Document, turns: list[ChatTurn], *, above: Sequence[Block] = (), speaker: str = ""
) -> list[Passage]:
    """For a later part of a note, `above` has the headings that it lies under, and `speaker` whoever spoke last."""
    cutter = _Cutter(document, turns, bool(turns or speaker), above, speaker)
    if document.frontmatter.line_count > 2:
        cutter.cut([Block("code", 1, document.frontmatter.line_count)])
    return cutter.cut(document.blocks)


def cut_blocks(document: Document, blocks: list[Block], *, short: bool) -> list[Passage]:
    return _Cutter(document, [], short).cut(blocks)


class _Cutter:
    def __init__(
        self, document: Document, turns: list[ChatTurn], short: bool, above: Sequence[Block] = (), speaker: str = ""
    ):
        self.passages: list[Passage] = []
        self._document = document
        self._speaker_at = {turn.start: turn.speaker for turn in turns}
        self._enough = _TURN_CHARS if short else _PROSE_CHARS
        self._trail, self._headings = list(above), tuple(block.title for block in above if block.title)
        self._speaker, self._header = speaker, ""
        self._start = self._end = self._size = 0
        self._said: dict[str, int] = {}
        """Characters of body text in the open passage, by speaker."""

    def cut(self, blocks: list[Block]) -> list[Passage]:
        """Returns all passages so far."""
        for block in blocks:
            self.add(block)
        self.flush()
        return self.passages

    def add(self, block: Block) -> None:
        is_heading = block.kind == "heading"
        if is_heading:
            if self._said:
                self.flush()
            self._trail = [*(above for above in self._trail if above.level < block.level), block]
            self._headings = tuple(above.title for above in self._trail if above.title)
        lines, emptied = self._document.lines, self._document.emptied
        for start, end, size, excerpt, header in self._pieces(block):
            if self._start:
                # Blank lines and rules between two pieces count too.
                self._size += len("\n".join(lines[self._end : start - 1])) + 2
                is_full = sum(self._said.values()) >= self._enough or self._size + size > MAX_CHARS
                if excerpt or is_full or (emptied and not emptied.isdisjoint(range(self._end, start))):
                    self.flush()
            if not self._start:
                self._start, self._header = start, header
            self._speaker = speaker = self._speaker_at.get(start, self._speaker)
            self._end = end
            self._size += size
            if not is_heading:
                self._said[speaker] = self._said.get(speaker, 0) + size
            if excerpt:
                self.flush(excerpt)

    def flush(self, excerpt: str = "") -> None:
        if self._start:
            text = excerpt or self._document.text(self._start, self._end)
            speaker = max(self._said, key=self._said.__getitem__) if len(self._said) > 1 else "".join(self._said)
            if not text.isspace():
                self.passages.append(Passage(self._start, self._end, self._header + text, self._headings, speaker))
        self._start = self._size = 0
        self._said = {}

    def _pieces(self, block: Block) -> Iterator[_Piece]:
        """A block in parts that fit, broken at each turn and at each item of a list."""
        lines, emptied = self._document.lines, self._document.emptied
        start, size, header, carried = block.start, 0, "", ""
        for number, line in enumerate(lines[block.start - 1 : block.end], block.start):
            if size and (
                number in emptied
                or size + len(line) > MAX_CHARS
                or (block.kind == "text" and self._opens_item(number, line))
            ):
                yield start, number - 1, size - 1, "", carried
                start, size = number, 0
            opens_table = "|" in line and not header and number > block.start and block.kind == "text" and is_rule(line)
            header = f"{as_carried(lines[number - 2])}\n" if opens_table else header if "|" in line else ""
            if not size:
                carried = header
            if opens_table:
                header += f"{as_carried(line)}\n"
            if number in emptied:
                start = number + 1
            elif len(line) > MAX_CHARS:
                for place, part in enumerate(_split_line(line)):  # only the first still lines up with the columns
                    yield number, number, len(part), part, "" if place or opens_table else carried
                start = number + 1
            else:
                size += len(line) + 1
        if size:
            yield start, block.end, size - 1, "", carried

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
