"""Tells which messages of a conversation that is sent again are new."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from .messages import Message, Stored, fingerprint, moment_of

_TELLING_CHARS = 200
_TELLING_RUN = 3
_CANDIDATES = 100
_LONGEST_GAP = 10_000


class _Mark(NamedTuple):
    fingerprint: str
    id: str
    time: object

    def matches(self, other: "_Mark") -> bool:
        """An id decides. Without one, two times that differ show that a thing was said twice."""
        if self.fingerprint != other.fingerprint:
            return False
        return (
            self.id == other.id if self.id and other.id else not (self.time and other.time) or self.time == other.time
        )


def _mark(print_: str, message: Message) -> _Mark:
    given_id, time = message.get("id"), message.get("timestamp")
    return _Mark(print_, "" if given_id is None else str(given_id), moment_of(time) or time)


def new_messages(stored: Sequence[Stored], incoming: Sequence[Message]) -> list[Message]:
    """The sender may start from the beginning, from a recent message, from a compaction, or with only what is new.

    Where it is unclear whether a message is known, it is taken as new: a repeat does less harm than a loss.
    """
    return _Alignment(stored, incoming).run()


class _Alignment:
    def __init__(self, stored: Sequence[Stored], incoming: Sequence[Message]):
        self._known, self._incoming = _with_gaps(stored), incoming
        self._marks = [_mark(fingerprint(message), message) for message in incoming]
        self._places: dict[object, list[int]] = defaultdict(list)
        self._used: set[int] = set()
        for place, mark in enumerate(self._known):
            if mark:
                self._places[mark.fingerprint].append(place)
                self._places[mark.fingerprint, mark.time].append(place)
                if mark.id:
                    self._places[mark.fingerprint, "id", mark.id].append(place)

    def run(self) -> list[Message]:
        new, position, in_step = list[int](), 0, True
        for start, mark in enumerate(self._marks):
            place = self._unused(self._places[mark.fingerprint, "id", mark.id])
            if place is None and in_step and (self._agree(position, start) or self._fills_gap(position, start)):
                place = position
            if place is None:
                place = self._resumption(position, start, after_new=not in_step)
            if place is None:
                new.append(start)
            else:
                self._used.add(place)
                position = place + 1
                if position == len(self._known):  # what comes before the last stored message was sent before
                    new = [earlier for earlier in new if not self._claim(earlier)]
            in_step = place is not None
        return [self._incoming[start] for start in new]

    def _unused(self, places: Iterable[int]) -> int | None:
        return next((place for place in places if place not in self._used), None)

    def _agree(self, place: int, start: int) -> bool:
        mark = self._known[place] if place < len(self._known) and place not in self._used else None
        return bool(mark and start < len(self._marks) and mark.matches(self._marks[start]))

    def _candidates(self, start: int) -> list[int]:
        print_, _, time = self._marks[start]
        return self._places[print_, time] or self._places[print_, None] if time else self._places[print_]

    def _claim(self, start: int) -> bool:
        place = next((place for place in self._candidates(start)[-_CANDIDATES:] if self._agree(place, start)), None)
        self._used.update([] if place is None else [place])
        return place is not None

    def _fills_gap(self, position: int, start: int) -> bool:
        """Only if the message after the gap is where it should be."""
        size = next((n for n in range(len(self._known) - position) if self._known[position + n]), 0)
        return bool(size) and self._agree(position + size, start + size)

    def _resumption(self, position: int, start: int, after_new: bool) -> int | None:
        """A message that also stands earlier may well have been said again, unless its neighbours agree too."""
        candidates = self._candidates(start)
        first = bisect_left(candidates, position)
        later = candidates[first : first + _CANDIDATES] + candidates[max(first, len(candidates) - _TELLING_RUN) :]
        for place in later + candidates[max(first - _CANDIDATES, 0) : first][::-1]:
            run = next(n for n in range(_TELLING_RUN + 1) if n == _TELLING_RUN or not self._agree(place + n, start + n))
            chars = sum(len(str(message.get("content"))) for message in self._incoming[start : start + run])
            mark, ends_known, ends_sent = (
                self._known[place],
                place + run == len(self._known),
                start + run == len(self._marks),
            )
            if run and mark and mark.time and self._marks[start].time:
                return place
            if run == _TELLING_RUN or (run > 1 and chars > _TELLING_CHARS):
                return place
            if (
                run
                and place >= position
                and (ends_known or (ends_sent and start + run > 1))
                and (run > 1 or not after_new)
            ):
                return place
        return None


def _with_gaps(stored: Sequence[Stored]) -> list[_Mark | None]:
    """None stands for a message that its owner has deleted. One that a crash cut short counts as absent."""
    known: list[_Mark | None] = []
    number = 0
    for before, message in zip([None, *stored], stored, strict=False):
        number = number if before and before.session == message.session else 0
        known += [None] * min(max(message.number - number - 1, 0), _LONGEST_GAP)
        number = max(number, message.number)
        if message is not stored[-1] or len(message.pieces) >= message.expected_pieces:
            known.append(_mark(message.fingerprint or fingerprint(message.message()), message.details))
    return known
