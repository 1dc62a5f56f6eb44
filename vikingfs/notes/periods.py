"""Days that are named by their distance from another: "yesterday", "three days ago", "last week", "on Tuesday"."""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from typing import NamedTuple

from ..patterns import lazy_regex

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_COUNTS = {word: count for count, word in enumerate(_NUMBERS, 1)} | {"a": 1, "couple": 2, "few": 3}
_DAYS_IN = {"day": 1, "week": 7, "fortnight": 14, "month": 30}
_OFFSETS = {
    "day before yesterday": -2,
    "day after tomorrow": 2,
    **dict.fromkeys(("yesterday", "yday", "last night"), -1),
    **dict.fromkeys(("today", "tonight", "this morning", "this afternoon", "this evening"), 0),
    **dict.fromkeys(("tomorrow", "tmrw"), 1),
}
_COUNT = rf"(?:a )?(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)})(?: of)? (?P<unit>{'|'.join(_DAYS_IN)})s?"
_PHRASE = lazy_regex(
    rf"\b(?:(?P<near>{'|'.join(_OFFSETS)})|{_COUNT} (?:ago|back)"
    rf"|(?:last|past) (?P<recent>(?:\d{{1,3}}|{'|'.join(_COUNTS)}) )(?:of )?(?P<units>day|week|month)s"
    rf"|(?:(?P<which>last|this|next|past|on|at the|over the) )?(?P<name>{'|'.join(WEEKDAYS)}|weekend)"
    r"|(?P<whose>last|this|next|past) (?P<whole>week|month))\b",
    re.IGNORECASE | re.ASCII,
)
_PAST = lazy_regex(r"\b(?:did|was|were|had|went|got|said|took|made|saw|came|\w{2,}[^e\W]ed)\b", re.IGNORECASE)


class Period(NamedTuple):
    first: date
    last: date
    slack: int
    """Nobody means "two weeks ago" to the day."""
    words: str

    def closeness(self, day: date) -> float:
        away = max((self.first - day).days, (day - self.last).days, 0)
        return 1 - 0.3 * away / (self.slack + 1) if away <= self.slack else 0.0


def is_past(text: str) -> bool:
    return bool(_PAST.search(text))


def periods_in(text: str, today: date) -> Iterator[Period]:
    """A bare weekday counts only in a text about the past: "the bins go out on Tuesday" names no one day."""
    for match in _PHRASE.finditer(text) if 1000 < today.year < 9000 else ():
        part = {name: (value or "").lower().strip() for name, value in match.groupdict().items()}
        if span := _span(part, today, text):
            yield Period(today + timedelta(span[0]), today + timedelta(span[1]), span[2], match[0])


def _span(part: dict[str, str], today: date, text: str) -> tuple[int, int, int] | None:
    """The first and last day as counted from today, and the slack."""
    if part["near"]:
        return _OFFSETS[part["near"]], _OFFSETS[part["near"]], 0
    if part["count"]:
        unit = _DAYS_IN[part["unit"]]
        back = unit * (_COUNTS.get(part["count"]) or int(part["count"]))
        return -back, -back, {1: 0, 30: 10}.get(unit, 3) + {"couple": 1, "few": 2}.get(part["count"], 0)
    if part["recent"]:
        return -_DAYS_IN[part["units"]] * (_COUNTS.get(part["recent"]) or int(part["recent"])), 0, 0
    if part["name"]:
        weekday, more = (5, 1) if part["name"] == "weekend" else (WEEKDAYS.index(part["name"]), 0)
        ahead = (weekday - today.weekday()) % 7
        if part["which"] in ("last", "past") or (part["which"] != "next" and is_past(text)):
            is_today = part["which"] == "this" and not ahead
            return (0, more, 0) if is_today else (ahead - 7, ahead - 7 + more, 0)
        return (ahead or 7, (ahead or 7) + more, 0) if part["which"] == "next" else None
    if part["whose"] == "past":
        return -_DAYS_IN[part["whole"]], 0, 0
    step = {"last": -1, "this": 0, "next": 1}[part["whose"]]
    if part["whole"] == "week":
        monday = 7 * step - today.weekday()
        return monday, monday + 6, 0
    year, month = divmod(today.year * 12 + today.month - 1 + step, 12)
    first = date(year, month + 1, 1)
    return (first - today).days, ((first + timedelta(31)).replace(day=1) - today).days - 1, 0


def bounds_of(text: str, today: date) -> tuple[date, date] | None:
    """For a filter: `7d`, `2w`, `3m`, `1y`, or one whole phrase such as `yesterday` or `last week`."""
    if short := re.fullmatch(r"(\d{1,3}) ?([dwmy])", text.lower(), re.ASCII):
        day = today - timedelta(int(short[1]) * {"d": 1, "w": 7, "m": 30, "y": 365}[short[2]])
        return day, day
    phrase = f"last {text}" if text.lower() in WEEKDAYS else text
    return next(((found.first, found.last) for found in periods_in(phrase, today) if found.words == phrase), None)
