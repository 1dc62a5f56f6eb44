"""Finds the tables among a PDF's lines, by the gaps that run down through them."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from .pdf_hyphens import BREAK

_LIST_MARK_CHARS = 3
_PROSE_WORDS = 5
_LAST_HYPHEN = re.compile(r"(?<=\w)-$", re.MULTILINE)


class Cell(NamedTuple):
    text: str
    left: float
    right: float
    is_far: bool
    """Further from the one before it than words ever are."""


class Line(NamedTuple):
    cells: list[Cell]
    opens_paragraph: bool


def laid_out(lines: Iterable[Line]) -> str:
    pieces, follows_table = [], False
    for _, group in groupby(lines, key=lambda line: len(line.cells) > 1):
        run = list(group)
        columns = _columns([line.cells for line in run])
        if prose := _prose(run, columns):
            pieces += ["\n\n", prose]
        elif columns:
            header, *rows = (_row(line.cells, columns) for line in run)
            pieces.append("\n".join(["\n", header, "| --- " * len(columns) + "|", *rows]))
        else:
            pieces += ["\n" * follows_table * (not run[0].opens_paragraph), *_plain(run)]
        follows_table = bool(columns)
    return "".join(pieces)


def _plain(lines: list[Line]) -> Iterator[str]:
    for (first, *rest), opens_paragraph in lines:
        yield "\n" * (1 + opens_paragraph) + first.text
        yield from ((" | " if cell.is_far else " ") + cell.text for cell in rest)


def _prose(lines: list[Line], columns: list[tuple[float, float]]) -> str:
    """One column after the other, if in each most lines are long and go on with a sentence. Otherwise empty."""
    stacks: list[list[str]] = [[] for _ in columns]
    for cell in (cell for line in lines for cell in line.cells) if columns else ():
        stacks[_places(cell, columns)[0]].append(cell.text)
    for texts in stacks:
        running_on = sum(text[:1].islower() and len(text.split()) >= _PROSE_WORDS for text in texts[1:])
        if 2 * running_on < len(texts):
            return ""
    return _LAST_HYPHEN.sub(BREAK, "\n\n".join(map("\n".join, stacks)))


def _columns(rows: list[list[Cell]]) -> list[tuple[float, float]]:
    """The edges of each, as the fullest rows have them. Empty for prose, a list, or a cell in no clear column."""
    count = max(map(len, rows))
    stacks = list(zip(*(row for row in rows if len(row) == count), strict=True))
    cells = [cell for row in rows for cell in row]
    least = 2 if count > 2 and any(cell.is_far for cell in cells) else 3
    is_list = count == 2 and all(len(cell.text) <= _LIST_MARK_CHARS for cell in stacks[0])
    if count == 1 or len(rows) < least or is_list or (len(rows[0]) < count and len(stacks[0]) < 2):
        return []
    edges = [(min(cell.left for cell in stack), max(cell.right for cell in stack)) for stack in stacks]
    return edges if all(len(_places(cell, edges)) == 1 for cell in cells) else []


def _places(cell: Cell, columns: list[tuple[float, float]]) -> list[int]:
    return [place for place, (left, right) in enumerate(columns) if left < cell.right and cell.left < right]


def _row(cells: list[Cell], columns: list[tuple[float, float]]) -> str:
    texts: list[list[str]] = [[] for _ in columns]
    for cell in cells:
        texts[_places(cell, columns)[0]].append(cell.text.replace("|", r"\|"))
    return f"| {' | '.join(map(' '.join, texts))} |"
