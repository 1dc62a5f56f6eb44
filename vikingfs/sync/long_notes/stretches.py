"""Reads a long note in stretches, each without those before it. After an append, only the last is read again."""

from bisect import bisect
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from ...index.records import LinkRow
from ...layers.shown import hidden_lines_of
from ...models.estimate import estimate_tokens
from ...notes.chat import turns_of
from ...notes.links import links_in
from ...notes.markdown import Block, Document, parse
from ...notes.passages import Passage, split_header, split_passages
from ...notes.text import unix_lines
from ...screening.findings import Finding, screen
from ...tree.long_files import LONG_BYTES
from ..field_rows import field_rows, link_row
from ..shapes import around_packed_data

_WINDOW_BYTES = 12 << 10
_LOOKAHEAD_BYTES = 2 << 10  # what follows a line by more than this does not change how it is read


class Start(NamedTuple):
    """All that a stretch needs of those before it."""

    offset: int = 0
    lines: int = 0
    passages: int = 0
    tokens: int = 0
    headings: tuple[tuple[int, str], ...] = ()
    speaker: str = ""
    is_chat: bool = False


class Stretch(NamedTuple):
    start: Start
    window: bytes
    """What was read: the stretch, and some of the next."""
    tokens: int
    passages: list[Passage]
    links: list[LinkRow]
    fields: list[tuple[str, str]]
    findings: list[Finding]
    hidden_lines: list[tuple[int, int]] | None


def stretches_of(path: str, data: bytes, start: Start) -> Iterator[Stretch]:
    """`data` is UTF-8, from `start` to the end of the note. No stretch but the last depends on where that is.

    There are none if the note cannot be cut.
    """
    position, width = 0, _WINDOW_BYTES if start.offset else LONG_BYTES
    while True:
        end = data.find(b"\n", position + width) + 1 or len(data)
        if end == len(data) and not start.offset:
            return
        window = _Window(path, data[position:end], start)
        if end == len(data):
            yield window.stretch(None)[0]
            return
        if cut := window.last_cut():
            stretch, start = window.stretch(cut)
            yield stretch
            position, width = position + start.offset - stretch.start.offset, _WINDOW_BYTES
        else:
            width = 4 * (end - position)


class _Window:
    def __init__(self, path: str, data: bytes, start: Start):
        self._path, self._data, self._start = path, data, start
        self._added = int(start.offset > 0)  # a blank line, so that nothing is taken for frontmatter
        text = "\n" * self._added + unix_lines(data.decode("utf-8" if start.offset else "utf-8-sig"))
        self._document = document = parse(text, path)
        self._turns = turns_of(document) if start.is_chat or not start.offset else []
        self._above = [Block("heading", 0, 0, level, title) for level, title in start.headings]
        self._passages = [passage for passage in around_packed_data(document, self._cut) if not passage.role]
        self._findings, self._hidden = screen(text), hidden_lines_of(document, path)

    def _cut(self, words: Document) -> list[Passage]:
        return split_passages(words, self._turns, above=self._above, speaker=self._start.speaker)

    def last_cut(self) -> int | None:
        """The number of passages before a late one from which the rest reads the same without them."""
        document = self._document
        spans = [*document.packed_spans, *((finding.start, finding.end) for finding in self._findings)]
        starts = list(accumulate((len(line) + 1 for line in document.lines), initial=0))
        unbroken = [
            *((bisect(starts, start), bisect(starts, end)) for start, end in spans),
            *((block.start, block.end) for block in document.blocks if block.kind != "text"),
            *(self._hidden or ()),
        ]
        inside = {line for first, last in unbroken for line in range(first + 1, last + 1)}
        earliest, latest = (
            self._data.count(b"\n", 0, end) + self._added for end in (len(self._data) // 2, -_LOOKAHEAD_BYTES)
        )
        for count in range(len(self._passages) - 1, 0, -1):
            before, passage = self._passages[count - 1 : count + 1]
            if (
                max(earliest, before.end) < passage.start <= latest
                and passage.start not in inside
                and not document.lines[passage.start - 1].startswith((" ", "\t"))
                and not split_header(passage.text, passage.start, passage.end)[0]
            ):
                return count
        return None

    def stretch(self, count: int | None) -> tuple[Stretch, Start]:
        """With that many passages, or all. Also the start of the next."""
        start, document, shift = self._start, self._document, self._start.lines - self._added
        end = len(document.lines) + 1 if count is None else self._passages[count].start
        own = self._data.splitlines(keepends=True)[: end - 1 - self._added]
        stretch = Stretch(
            start,
            self._data,
            estimate_tokens("\n".join(document.lines[self._added : end - 1]) + "\n"),
            [
                passage._replace(start=passage.start + shift, end=passage.end + shift)
                for passage in self._passages[:count]
            ],
            [link_row(link, shift) for link in links_in(document) if link.line < end],
            field_rows(self._path, document, ""),
            [finding._replace(line=finding.line + shift) for finding in self._findings if finding.line < end],
            self._hidden and [(first + shift, last + shift) for first, last in self._hidden if first < end],
        )
        above = self._above
        for block in document.blocks:
            if block.kind == "heading" and block.start < end:
                above = [*(each for each in above if each.level < block.level), block]
        return stretch, Start(
            start.offset + sum(map(len, own)),
            start.lines + len(own),
            start.passages + len(stretch.passages),
            start.tokens + stretch.tokens,
            tuple((block.level, block.title) for block in above),
            next((turn.speaker for turn in reversed(self._turns) if turn.start < end), start.speaker),
            start.is_chat or bool(self._turns),
        )
