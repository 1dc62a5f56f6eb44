"""Reads an agent's transcript as it grows. A bookmark says how far that has come."""

import json
import os
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, BinaryIO, TypeVar

from ..config import CaptureConfig
from ..memory.conversations.capture import Cleaner
from ..memory.conversations.messages import Message, checked_all
from . import claude_code, codex
from .reading import Reading

Reader = Callable[[Iterable[dict[str, Any]], Iterable[str], Reading], Iterable[dict[str, Any]]]
"""Makes messages of one client's lines, without those of the excluded projects."""
READERS: dict[str, Reader] = {"claude-code": claude_code.messages_in, "codex": codex.messages_in}

_EDGE_BYTES = 1 << 18


@dataclass
class Bookmark:
    """It holds numbers, ids and hashes, but no words."""

    offset: int = 0
    checksum: int = 0
    """Of all before the offset."""
    edges: list[int] = field(default_factory=list)
    reading: Reading = field(default_factory=Reading)
    recalling: list[str] = field(default_factory=list)


Mark = TypeVar("Mark", bound=Bookmark)


class GrowingFile:
    def __init__(self, file: BinaryIO, settings: CaptureConfig, reader: Reader, end: int | None = None):
        self._file, self._settings, self._reader, self._end = file, settings, reader, end

    def bookmark(self, kind: type[Mark], data: bytes | None, *, check_all: bool) -> Mark | None:
        """The stored one, if the file has only grown. Without `check_all`, both ends of what was read decide that."""
        with suppress(ValueError, TypeError, LookupError):
            stored = json.loads(data or "")
            mark = kind(**stored | {"reading": Reading(**stored["reading"])})
            if mark.edges == self._edges(mark.offset) and (not check_all or mark.checksum == self._sum(0, mark.offset)):
                return mark
        return None

    def read(self, mark: Bookmark) -> list[Message]:
        """The messages after the bookmark, cleaned. It moves on."""
        cleaner = Cleaner(self._settings.exclude_tools, mark.recalling)
        given = self._reader(self._lines(mark), self._settings.exclude_projects, mark.reading)
        messages, mark.recalling = checked_all(cleaner.clean_all(given)), sorted(cleaner.recalling)
        mark.edges = self._edges(mark.offset)
        return messages

    def _lines(self, mark: Bookmark) -> Iterator[dict[str, Any]]:
        self._file.seek(mark.offset)
        for line in self._file:
            if self._end is not None and mark.offset >= self._end:
                return
            try:
                value = json.loads(line.decode("utf-8" if mark.offset else "utf-8-sig", "replace"))
            except (ValueError, RecursionError):
                value = None
            if not isinstance(value, dict) and not line.endswith(b"\n"):
                return  # it is still being written
            mark.offset, mark.checksum = mark.offset + len(line), zlib.crc32(line, mark.checksum)
            if isinstance(value, dict):
                yield value

    def _sum(self, start: int, end: int) -> int:
        self._file.seek(start)
        checksum = 0
        for at in range(start, end, _EDGE_BYTES):
            checksum = zlib.crc32(self._file.read(min(_EDGE_BYTES, end - at)), checksum)
        return checksum

    def _edges(self, offset: int) -> list[int]:
        first = min(offset, _EDGE_BYTES)
        inode = os.fstat(self._file.fileno()).st_ino
        return [inode, self._sum(0, first), self._sum(max(offset - _EDGE_BYTES, first), offset)]


def answers_an_earlier_call(messages: Sequence[Message]) -> bool:
    """What is kept of a result depends on its call."""
    calls = set[str]()
    for message in messages:
        calls.update(call["id"] for call in message.get("tool_calls", ()))
        if "tool_call_id" in message and message["tool_call_id"] not in calls:
            return True
    return False
