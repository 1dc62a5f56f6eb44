"""The ladder's outline in the index: the shape of each block, so that it need not be opened until it is shown or changes."""

from collections.abc import Iterable
from typing import Any

from ....editing.batch import Batch
from ....notes.generated import Generated
from ..memos import Memos
from ..messages import Stored
from ..transcripts import Library
from .rollups import Rollup, mark_of, read_rollup

LADDER_MEMO = "ladder"


class OutlineError(Exception):
    """The outline does not match the files."""


def rows_of(blocks: Iterable[Rollup]) -> list[tuple[object, ...]]:
    return [
        (b.level, b.key, b.inputs, b.order, b.began, b.since, b.until, b.projects, b.size, b.path, b.mark)
        for b in blocks
    ]


class Outline:
    """Whatever it reads from a file is checked against what it expects there."""

    def __init__(self, memos: Memos, batch: Batch, library: Library):
        self._memos, self._batch, self._library = memos, batch, library
        self._messages: dict[str, Stored] = {}

    def blocks(self, rows: list[Any]) -> list[Rollup]:
        return [
            Rollup(level, key, inputs, tuple(order), began, since, until, tuple(projects), size, path, mark, self)
            for level, key, inputs, order, began, since, until, projects, size, path, mark in rows
        ]

    def children(self, block: Rollup) -> list[Rollup]:
        if (rows := self._memos.get(LADDER_MEMO, block.path)) is None:
            raise OutlineError(block.path)
        return self.blocks(rows)

    def note(self, block: Rollup) -> Generated:
        if (note := read_rollup(self._batch, block.path)) is None or mark_of(note) != block.mark:
            raise OutlineError(block.path)
        return note

    def message(self, block: Rollup) -> Stored:
        if not self._has(block) and (session := self._library.holding(block.path)) and block.path in session.parts:
            self._messages |= {message.key: message for message in session.messages_around(block.path)}
            if not self._has(block):  # the parts of two machines may take turns
                self._messages |= {message.key: message for message in session.messages}
        if not self._has(block):
            raise OutlineError(block.path)
        return self._messages[block.key]

    def _has(self, block: Rollup) -> bool:
        return block.key in self._messages and self._messages[block.key].digest == block.inputs
