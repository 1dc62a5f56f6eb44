"""A file's overview: its outline, with each part's line range and gist."""

from bisect import bisect_left, bisect_right
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from ..models.estimate import clip, estimate_tokens
from ..notes.chat import ChatTurn, turns_of
from ..notes.markdown import Block, Document, Section, parse
from ..notes.text import lines_named
from .conversation import Conversation, in_one_line
from .note import summarise
from .parts.gathered import links_listed
from .parts.tasks import tasks_of
from .sentences import digest, prose_sentences, readable, table_gist, take
from .shown import shown
from .words import counted, listed

OVERVIEW_TOKENS = 1900
SHORT_TOKENS = 400
_STRETCH_CHARS = 1500
_MOST_ROWS = 90


class _Row(NamedTuple):
    indent: int
    start: int
    end: int
    title: str
    gist: str


def file_overview(text: str, path: str, by_model: str = "") -> str:
    document = parse(text, path)
    if given := document.frontmatter.first("overview"):
        return clip(given, OVERVIEW_TOKENS)
    return text if estimate_tokens(text) <= SHORT_TOKENS else Outline(text, document, path).whole(by_model)


class Outline:
    def __init__(self, text: str, document: Document, path: str):
        seen, self._tokens = shown(document, path), estimate_tokens(text)
        self._document, self._turns = seen.document, turns_of(seen.document)
        self._seen, self._path = seen, path
        self._size = f"{counted(len(document.lines), 'line')}, about {self._tokens:,} tokens:\n"

    def _rows(self, *, with_gists: bool) -> list[_Row]:
        if self._turns:
            return _chat_rows(self._document, self._turns, with_gists)
        return _section_rows(self._document, with_gists)

    def whole(self, by_model: str) -> str:
        opening = by_model or summarise(self._seen, self._turns, self._path).abstract
        head, rows = f"{opening}\n\n{self._size}", self._rows(with_gists=True)
        room = min(OVERVIEW_TOKENS, max(self._tokens // 2, 250)) - estimate_tokens(head)
        for gist_tokens in 60, 40, 25, 15, 0:
            body = "\n".join(_line(row, gist_tokens) for row in rows)
            if estimate_tokens(body) <= room:
                break
        while estimate_tokens(body) > OVERVIEW_TOKENS - estimate_tokens(head):
            rows = [_merged(rows[position : position + 2]) for position in range(0, len(rows), 2)]
            body = "\n".join(_line(row, 0) for row in rows)
        return head + body

    def with_opened(self, parts: list[tuple[int, int, str]], tokens: int) -> str:
        """Each part, given with its lines, stands below its row. The other rows are merged until all of it fits."""
        rows = self._rows(with_gists=False)
        below: dict[_Row, list[str]] = {}
        for start, end, text in parts:
            row = next((row for row in reversed(rows) if row.start <= start), rows[0])
            indent = "  " * (row.indent + 1)
            below.setdefault(row, []).extend(
                [f"{indent}[{lines_named(start, end)}]", *(f"{indent}> {line}" for line in text.split("\n"))]
            )
        while True:
            body = self._size + "\n".join(line for row in rows for line in (_line(row, 0), *below.get(row, ())))
            runs = [[*run] for _, run in groupby(rows, lambda row: row if row in below else None)]
            if estimate_tokens(body) <= tokens or len(runs) == len(rows):
                return body
            rows = [
                run[0] if run[0] in below else _merged(run[at : at + 2]) for run in runs for at in range(0, len(run), 2)
            ]


def _line(row: _Row, gist_tokens: int) -> str:
    gist = clip(row.gist, gist_tokens or 12) if gist_tokens or not row.title else ""
    return (
        f"{'  ' * row.indent}- {lines_named(row.start, row.end)} {' — '.join(filter(None, [row.title, gist]))}".rstrip()
    )


def _merged(rows: list[_Row]) -> _Row:
    first, last = (
        (rows[0].title or rows[0].gist).partition(" … ")[0],
        (rows[-1].title or rows[-1].gist).rpartition(" … ")[2],
    )
    title = first if first == last else f"{clip(first, 10)} … {clip(last, 10)}"
    return _Row(0, rows[0].start, max(row.end for row in rows), title, "")


def _chat_rows(document: Document, turns: list[ChatTurn], with_gists: bool) -> list[_Row]:
    size = max(6, len(turns) // 30 + 1)
    names = list(dict.fromkeys(turn.speaker for turn in turns))
    starts = range(0, max(len(turns) - size // 2, 1), size)
    rows = []
    for start, end in zip(starts, [*starts[1:], len(turns)], strict=True):
        chat = Conversation.of_turns(document, turns[start:end])
        title, gist = listed(chat.topics(4, names)) or "small talk", in_one_line(chat.points(40) if with_gists else ())
        rows.append(_Row(0, turns[start].start, turns[end - 1].end, title, gist))
    return rows


def _section_rows(document: Document, with_gists: bool) -> list[_Row]:
    sections = _shown_sections(document)
    if not document.blocks:
        return [_Row(0, 1, len(document.lines), "Frontmatter", "")]
    if not sections or sections[0].start > document.blocks[0].start:
        end = sections[0].start - 1 if sections else len(document.lines)
        sections.insert(
            0, Section("", min((section.level for section in sections), default=1), document.blocks[0].start, end)
        )
    levels = sorted({section.level for section in sections})
    starts = [block.start for block in document.blocks]
    # Where headings are few, long sections are divided, so that no range is too long to read.
    stretch = max(_STRETCH_CHARS, sum(map(len, document.lines)) // max(30 - len(sections), 2))
    rows = []
    for section, following in zip(sections, [*sections[1:], None], strict=True):
        own_end = min(section.end, following.start - 1) if following else section.end
        blocks = document.blocks[bisect_left(starts, section.start) : bisect_right(starts, own_end)]
        indent = levels.index(section.level)
        parts = _stretches(document, [block for block in blocks if block.kind != "heading"], stretch)
        if section.title or len(parts) < 2:
            gist = _gist(document, blocks) if with_gists or not section.title else ""
            rows.append(_Row(indent, section.start, section.end, section.title, gist))
            parts, indent = parts[1:], indent + 1
        rows += [_Row(indent, part[0].start, part[-1].end, "", _gist(document, part)) for part in parts]
    return rows


def _shown_sections(document: Document) -> list[Section]:
    """The upper levels of headings, as many as fit. One overfull level is thinned into runs."""
    sections = [section for section in document.sections() if section.title]
    while len(sections) > _MOST_ROWS:
        deepest = max(section.level for section in sections)
        upper = [section for section in sections if section.level < deepest]
        if len(upper) < 4:
            size = len(sections) // (_MOST_ROWS // 2) + 1
            runs = [sections[position : position + size] for position in range(0, len(sections), size)]
            ends = [run[0].start - 1 for run in runs[1:]] + [len(document.lines)]
            return [
                Section(f"{run[0].title} … {run[-1].title}", 1, run[0].start, end)
                for run, end in zip(runs, ends, strict=True)
            ]
        sections = upper
    return sections


def _stretches(document: Document, blocks: list[Block], chars: int) -> list[list[Block]]:
    parts: list[list[Block]] = [[]]
    size = 0
    for block in blocks:
        start = block.start
        for number in range(block.start, block.end + 1):
            size += len(document.lines[number - 1])
            if number == block.end or (size > 2 * chars and block.kind == "text"):
                parts[-1].append(block._replace(start=start, end=number))
                start = number + 1
                if size > chars:
                    parts.append([])
                    size = 0
    if len(parts) > 1 and size < chars / 3:
        parts[-2:] = [parts[-2] + parts[-1]]
    return [part for part in parts if part]


def _gist(document: Document, blocks: list[Block]) -> str:
    blocks = blocks[:10]
    gist = take(prose_sentences(document, blocks), 15, 60) or table_gist(document, blocks)
    gist = gist or digest(document, [block for block in blocks if block.kind != "heading"], 20, 60)
    if not gist and blocks and any(tasks := tasks_of(replace(document, blocks=blocks))):
        return tasks.sentence(50, in_english=True)
    if not gist and (labels := links_listed(document, blocks)):
        return f"Links to {listed(labels[:5])}."
    first = next((block for block in blocks if block.kind in ("text", "code")), None)
    if gist or first is None:
        return gist
    return "Code." if first.kind == "code" else clip(readable(document.lines[first.start - 1]), 25)
