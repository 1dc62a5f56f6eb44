"""Reads a caller's filters into a scope, the one place where they are checked."""

import re
from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

from ..checks import conditions
from ..errors import InputError
from ..index.queries import Scope
from ..index.records import fold_value
from ..notes.links import normal_tag
from ..notes.periods import bounds_of
from ..uri import is_unicode

Day = str | date | None

_DAY = re.compile(r"(\d{4})(?:-(\d\d?)(?:-(\d\d?)(?:[T ].*)?)?)?", re.ASCII)


def parse_filters(tags: str | Sequence[str], where: Any, since: Day, until: Day) -> Scope:
    where = conditions(where) if isinstance(where, list | tuple) else where
    listed = [tags] if isinstance(tags, str) else tags or ()
    if not isinstance(listed, list | tuple | set) or not all(
        isinstance(tag, str) and normal_tag(tag) for tag in listed
    ):
        raise InputError(f"tags must be words such as 'travel', not {tags!r}")
    if not isinstance(where or {}, Mapping):
        raise InputError(f"where must map frontmatter keys to values, such as {{'status': 'open'}}, not {where!r}")
    if not is_unicode(f"{''.join(listed)}{''.join(f'{key}{value}' for key, value in (where or {}).items())}"):
        raise InputError("a tag or frontmatter filter is not valid Unicode")
    if any(value is None or isinstance(value, Mapping) for value in (where or {}).values()):
        raise InputError(f"a value in where must be text, a number or a list of those, not as in {where!r}")
    fields = tuple(
        (str(key).strip().lower(), fold_value(str(value)))
        for key, given in (where or {}).items()
        for value in (given if isinstance(given, list | tuple | set) else [given])
    )
    filters = Scope("", tuple(map(normal_tag, listed)), fields, day_bound(since, "since"), day_bound(until, "until"))
    if filters.until and filters.since[: len(filters.until)] > filters.until:
        raise InputError(f"since ({filters.since}) is later than until ({filters.until}); swap them")
    return filters


def day_bound(value: Day, name: str) -> str:
    """A day, month or year in ISO form, which sorts as text."""
    if value is None:
        return ""
    if match := _DAY.fullmatch(str(value).strip()):
        parts = [int(part) for part in match.groups() if part]
        try:
            return date(*parts, *[1] * (3 - len(parts))).isoformat()[: 1 + 3 * len(parts)]
        except ValueError:
            pass
    if bounds := bounds_of(str(value).strip(), date.today()):
        return bounds[name != "since"].isoformat()
    raise InputError(
        f"{name} cannot be {value!r}; write a date as YYYY-MM-DD, YYYY-MM or YYYY, or as 7d, yesterday or 'last week'"
    )
