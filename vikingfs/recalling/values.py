"""The kind of value that a question asks for, and the kinds that a text gives. It knows English only."""

import re

from ..layers.words import FUNCTION_WORDS
from ..notes.dates import MONTHS
from ..notes.periods import WEEKDAYS

_NUMBER = (
    r"(?:\d[\d.,]*|\b(?:two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|fifteen|twenty|thirty|forty|fifty"
    r"|sixty|seventy|eighty|ninety|hundred|thousand|half an?|a dozen)\b)"
)
_DAYS = "|".join([*WEEKDAYS, *(month for month in MONTHS if month != "May")])
_GIVES = {
    "number": re.compile(_NUMBER, re.IGNORECASE),
    "time": re.compile(
        rf"\b(?:(?:{_DAYS})s?|(?:of|in|\d) may|may \d|\d\d?(?:st|nd|rd|th)|\d\d?[:.]\d\d|\d\d? ?[ap]m|(?:19|20)\d\d|\d\d?/\d\d?"
        r"|quarter (?:to|past)|half past|o'clock|noon|midnight|spring|summer|autumn|winter|yesterday|tomorrow|today|ago"
        rf"|(?:every|each|next|last) \w+|daily|weekly|monthly|nightly|at {_NUMBER}|(?:after|before) \w+)\b",
        re.IGNORECASE,
    ),
    "name": re.compile(rf"(?<=[a-z,] )(?!I\b|(?i:{_DAYS}))[A-Z]\w+"),
}
_ASKS = {
    "number": re.compile(r"\bhow (?:many|much|long|old|big|far|heavy)\b|\b(?:number|price|cost|fee|rate|size|limit)\b"),
    "time": re.compile(r"\bwhen\b|\b(?:what|which) (?:time|day|year|month)\b|\b(?:date|deadline)\b"),
    "name": re.compile(r"\b(?:whos?|where|which|called|name|title)\b"),
}
_UNIT = re.compile(rf"([$£€])\d|{_NUMBER} ?([a-z%]+)", re.IGNORECASE)
_ALIKE = dict.fromkeys(("minute", "min", "hour", "day", "week", "month", "year"), "time")


def kind_asked(question: str) -> str:
    return next((kind for kind, pattern in _ASKS.items() if pattern.search(question.lower())), "")


def gives(text: str, kind: str) -> bool:
    return bool(kind and _GIVES[kind].search(text))


def units_in(text: str) -> set[str]:
    """What its numbers count: "6 digits" may be changed by "4 digits", and "72 hours" by "5 days"."""
    units = ((sign or word).lower().removesuffix("s") for sign, word in _UNIT.findall(text))
    return {_ALIKE.get(unit, unit) for unit in units} - FUNCTION_WORDS
