"""Tells which messages of a conversation that is sent again are new."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from .messages import Message, Stored, fingerprint, moment_of

_TELLING_CHARS = 200
_TELLING_RUN = 3
_CANDIDATES = 100
_EARLY = "early-"
_LATEST_LINE = timedelta(minutes=1)


def early(message: Message) -> Message:
    """Marks one that is stored before its client has written it down, with an id and a time of the client's own."""
    now = datetime.now().astimezone().isoformat(timespec="milliseconds")
    return message | {"id": _EARLY + now, "timestamp": now}


def is_early(message: Message) -> bool:
    return str(message.get("id")).startswith(_EARLY)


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


def new_messages(given: Sequence[Stored], incoming: Sequence[Message]) -> list[Message]:
    """The sender may start from the beginning, from a recent message, from a compaction, or with only what is new.

    Where it is unclear whether a message is known, it is taken as new: a repeat does less harm than a loss.
    """
    is_cut_short = bool(given) and len(given[-1].pieces) < given[-1].expected_pieces  # by a crash
    return _Alignment(given[: len(given) - is_cut_short], incoming).run()


class _Alignment:
    def __init__(self, given: Sequence[Stored], incoming: Sequence[Message]):
        self._known = [_mark(each.fingerprint or fingerprint(each.message()), each.details) for each in given]
        self._deleted = {place for place, each in enumerate(given) if not each.pieces}
        self._incoming, self._marks = incoming, [_mark(fingerprint(message), message) for message in incoming]
        self._places: dict[object, list[int]] = defaultdict(list)
        self._used: set[int] = set()
        self._all_are_known = True
        """Every message so far stands somewhere in the transcript, as after a compaction."""
        for place, mark in enumerate(self._known):
            by_id = [(mark.fingerprint, "id", mark.id)] if mark.id else []
            by_mark = [(mark.fingerprint, _EARLY)] if mark.id.startswith(_EARLY) else []
            for key in mark.fingerprint, (mark.fingerprint, mark.time), *by_id, *by_mark:
                self._places[key].append(place)

    def run(self) -> list[Message]:
        new, position, in_step = list[int](), 0, False
        for start, mark in enumerate(self._marks):
            place = next((at for at in self._surely_at(mark) if at not in self._used), None)
            if place is None:
                place = (
                    position if in_step and self._agree(position, start) else self._resumption(position, start, in_step)
                )
            if place is None:
                new.append(start)
                self._all_are_known &= bool(self._candidates(start))
            else:
                self._used.add(place)
                position = place + 1
                if position == len(self._known):  # what comes before the last stored message was sent before
                    new = [earlier for earlier in new if not self._claim(earlier)]
            in_step = place is not None
        return [self._incoming[start] for start in new]

    def _surely_at(self, mark: _Mark) -> Iterator[int]:
        yield from self._places[mark.fingerprint, "id", mark.id]
        for place in self._places[mark.fingerprint, _EARLY]:
            told, written = self._known[place].time, mark.time
            if not (isinstance(told, datetime) and isinstance(written, datetime)) or written < told + _LATEST_LINE:
                yield place

    def _agree(self, place: int, start: int) -> bool:
        is_free = place < len(self._known) and start < len(self._marks) and place not in self._used
        return is_free and self._known[place].matches(self._marks[start])

    def _candidates(self, start: int) -> list[int]:
        print_, _, time = self._marks[start]
        return self._places[print_, time] or self._places[print_, None] if time else self._places[print_]

    def _claim(self, start: int) -> bool:
        place = next((place for place in self._candidates(start)[-_CANDIDATES:] if self._agree(place, start)), None)
        self._used.update([] if place is None else [place])
        return place is not None

    def _resumption(self, position: int, start: int, in_step: bool) -> int | None:
        """Of the places where the message stands already, the one from which the most messages agree."""
        candidates = self._candidates(start)
        first = bisect_left(candidates, position)
        best, longest = None, 0
        for place in dict.fromkeys(
            candidates[max(first - _CANDIDATES, 0) : first + _CANDIDATES] + candidates[-_CANDIDATES:]
        ):
            run = next(n for n in range(len(self._marks) + 1) if not self._agree(place + n, start + n))
            if run > longest and self._is_convincing(place, start, run, in_step, place >= position):
                best, longest = place, run
            if start + longest == len(self._marks):
                break
        return best

    def _is_convincing(self, place: int, start: int, run: int, in_step: bool, is_ahead: bool) -> bool:
        """A short message that also stands earlier may well have been said again, and so may its reply."""
        mark, is_anchored = self._marks[start], bool(self._used)
        ends_known, ends_sent = place + run == len(self._known), start + run == len(self._marks)
        chars = sum(len(str(message.get("content"))) for message in self._incoming[start : start + min(run, 20)])
        if (mark.time and self._known[place].time) or (place in self._deleted and (mark.id or mark.time)):
            return True
        if run > 1 and chars > _TELLING_CHARS:
            return True
        if not start:
            return ends_known or (ends_sent and (run > 1 or not place)) or (run > 1 and not place)
        if ends_known and self._all_are_known and start + run > _TELLING_RUN:
            return True
        if in_step and is_ahead and (ends_known or ends_sent):
            return True
        return (run >= _TELLING_RUN and (ends_known or is_anchored)) or (
            run > 1 and is_anchored and is_ahead and ends_known
        )
