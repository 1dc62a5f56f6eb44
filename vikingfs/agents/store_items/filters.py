"""LangGraph's filters, on an item's value and on its namespace."""

import operator
from collections.abc import Mapping
from typing import Any

from ...errors import InputError

_ORDERS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}
_EQUALITIES = {"$eq": operator.eq, "$ne": operator.ne}


def passes(value: Mapping[str, Any], wanted: Mapping[str, Any]) -> bool:
    return all(_matches(value.get(key), inner) for key, inner in wanted.items())


def fits(namespace: tuple[str, ...], end: str, path: tuple[str, ...]) -> bool:
    if end not in ("prefix", "suffix"):
        raise InputError(f"a namespace is matched by prefix or suffix, not by {end!r}")
    labels = namespace if end == "prefix" else namespace[len(namespace) - len(path) :]
    return len(namespace) >= len(path) and all(each in ("*", label) for each, label in zip(path, labels, strict=False))


def _matches(value: Any, wanted: Any) -> bool:
    if isinstance(wanted, dict):
        if any(key.startswith("$") for key in wanted):
            return all(_holds(value, name, operand) for name, operand in wanted.items())
        return isinstance(value, dict) and passes(value, wanted)
    if isinstance(wanted, list | tuple):
        return isinstance(value, list) and len(value) == len(wanted) and all(map(_matches, value, wanted))
    return bool(value == wanted)


def _holds(value: Any, name: str, operand: Any) -> bool:
    if name in _EQUALITIES:
        return bool(_EQUALITIES[name](value, operand))
    if name not in _ORDERS:
        raise InputError(f"{name} is no operator; use one of: {', '.join([*_EQUALITIES, *_ORDERS])}")
    if (bound := _number(operand)) is None:
        raise InputError(f"{name} compares numbers, and {operand!r} is none")
    # One note that lacks the field must not fail the search.
    return (number := _number(value)) is not None and bool(_ORDERS[name](number, bound))


def _number(value: Any) -> float | None:
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return None
