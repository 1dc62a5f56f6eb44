"""Checks on what callers give."""

import re
from collections.abc import Collection

from .errors import InputError
from .uri import is_unicode

_LABEL_CHARS = 200


def _text(value: object, what: str) -> str:
    if not isinstance(value, str) or not value.strip():
        raise InputError(f"{what} must be text that is not empty, not {value!r}")
    return value


def label(value: object, what: str) -> str:
    """An id, a name or an alias."""
    value = _text(value, what)
    if len(value) > _LABEL_CHARS or not is_unicode(value) or re.search("[\x00-\x1f\x7f-\x9f\u2028\u2029]", value):
        raise InputError(f"{what} must be one line of at most {_LABEL_CHARS} characters, not {value[:60]!r}")
    return value.strip()


def as_label(text: object, chars: int) -> str:
    """Whatever another program calls a thing, made fit for `label`. It may be empty."""
    return "".join(filter(str.isprintable, " ".join(str(text or "").split())))[:chars].strip()


def statement(value: object, what: str) -> str:
    return _text(value, what).replace("\r\n", "\n").replace("\r", "\n").strip()


def one_of(value: object, choices: Collection[str], what: str) -> str:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{what} cannot be {value!r}; use one of: {', '.join(choices)}")
    return value


def whole_number(value: object, what: str, least: int = 1) -> int:
    if not isinstance(value, int) or isinstance(value, bool) or value < least:
        raise InputError(f"{what} must be a whole number from {least}, not {value!r}")
    return value
