"""Dates as people write them in names, frontmatter and questions."""

import re
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from ..patterns import lazy_regex

MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
_NUMBER_OF = {name[:3].lower(): number for number, name in enumerate(MONTHS, 1)}

_YEAR = r"(?P<year>(?:19|20)\d\d)"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_MONTH = rf"\b(?P<month>{'|'.join(MONTHS)}|{'|'.join(_NUMBER_OF)}|sept)(?![a-z])\.?"
_FORMS = [
    lazy_regex(rf"(?<!\d){form}(?!\d)", re.IGNORECASE | re.ASCII)
    for form in (
        rf"{_YEAR}(?P<mark>[-/._])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)",
        rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)(?:\d{{4}}|\d{{6}})?",
        rf"(?P<day>\d\d?)\.(?P<month>\d\d?)\.{_YEAR}",
        rf"(?P<day>1[3-9]|[23]\d)[-/](?P<month>\d\d?)[-/]{_YEAR}",
        rf"(?P<month>\d\d?)[-/](?P<day>1[3-9]|[23]\d)[-/]{_YEAR}",
        rf"{_DAY}[ -](?:of )?{_MONTH}(?:[, -]{{1,2}}{_YEAR})?",
        rf"{_MONTH}[ -]{_DAY}(?:[, -]{{1,2}}{_YEAR})?",
        rf"{_YEAR}-(?P<month>\d\d)(?!-\d)",
        rf"{_MONTH}[, -]{{1,2}}(?:of )?{_YEAR}",
        rf"\b(?:in|of|during|since|last|this|early|late|mid)[ -]{_MONTH}",
        rf"\b(?:in|of|during|since|summer|winter|spring|autumn|fall) {_YEAR}",
    )
]


class Mention(NamedTuple):
    """A day, month or year. Parts that were not given are 0."""

    year: int
    month: int
    day: int


def mentions_in(text: str) -> Iterator[Mention]:
    """The most exact forms first."""
    for form in _FORMS:
        for match in form.finditer(text):
            parts = match.groupdict()
            month = parts.get("month") or "0"
            number = int(month) if month.isdigit() else _NUMBER_OF[month[:3].lower()]
            mention = Mention(int(parts.get("year") or 0), number, int(parts.get("day") or 0))
            try:
                date(mention.year or 2000, number if "month" in parts else 1, mention.day if "day" in parts else 1)
            except ValueError:
                continue
            yield mention
            text = text.replace(match[0], " ")


def date_in(text: str) -> str:
    """The first whole, unambiguous date as YYYY-MM-DD, or ""."""
    if "20" not in text and "19" not in text:
        return ""
    return next((date(*found).isoformat() for found in mentions_in(text) if all(found)), "")


def period(first: str, last: str) -> str:
    if first == last:
        return f"on {spoken(first)}"
    shared_words = (first[:4] == last[:4]) + (first[:7] == last[:7])
    return f"from {' '.join(spoken(first).split()[: 3 - shared_words])} to {spoken(last)}"


def spoken(day: str) -> str:
    year, month, number = map(int, day.split("-"))
    return f"{number} {MONTHS[month - 1]} {year}"
