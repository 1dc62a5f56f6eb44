"""How the values of fields, which are stored as text, are compared and sorted."""

import operator
from decimal import Decimal
from typing import Any, NamedTuple

from ..notes.dates import date_in
from ..patterns import lazy_regex

NUMBER, DATE, TEXT = range(3)

_NUMBER = lazy_regex(r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d{1,3})?")
# `007` and `12e3` are more often names than amounts.
_AMOUNT = lazy_regex(r"[-+]?(?:(?:0|[1-9]\d*)(?:\.\d*)?|\.\d+)")
_MONTH = lazy_regex(r"\d{4}-(?:0[1-9]|1[0-2])")
_TIME = lazy_regex(r"[t ](\d\d?)(:\d\d(?::\d\d)?)")
_DATE_CHARS = 40
_OPERATORS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}


class Ordered(NamedTuple):
    kind: int
    key: Any
    """It can be compared with others of its kind."""


def ordered(value: str) -> Ordered:
    """Of a folded value. A date becomes ISO, as exact as it was written."""
    value = value.removeprefix("[[").removesuffix("]]")
    if _NUMBER.fullmatch(value):
        return Ordered(NUMBER, Decimal(value))
    if _MONTH.fullmatch(value):
        return Ordered(DATE, value)
    if len(value) <= _DATE_CHARS and (day := date_in(value)):
        time = _TIME.search(value)
        return Ordered(DATE, f"{day} {time[1]:0>2}{time[2]}" if time else day)
    return Ordered(TEXT, value)


def amount(value: str) -> Decimal | None:
    """What `12.5` and `12.50` have in common. None for a value that equals only itself."""
    return Decimal(value) if _AMOUNT.fullmatch(value) else None


def compares(value: Ordered, sign: str, bound: Ordered) -> bool:
    """Only values of one kind do. A year, month or day as the bound stands for all of it."""
    if value.kind == DATE and bound.kind == NUMBER and 1000 <= bound.key <= 9999:
        bound = Ordered(DATE, str(bound.key))
    if value.kind != bound.kind or value.key == "":
        return False
    return bool(_OPERATORS[sign](value.key[: len(bound.key)] if value.kind == DATE else value.key, bound.key))
