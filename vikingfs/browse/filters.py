"""Reads a caller's filters into a scope, the one place where they are checked."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date

from ..errors import InputError
from ..index.queries import Condition, Scope
from ..patterns import lazy_regex
from ..uri import is_unicode

Day = str | date | None
Where = Mapping[str, object] | Sequence[str] | None

_DAY = lazy_regex(r"(\d{4})(?:-(\d\d?)(?:-(\d\d?)(?:[T ].*)?)?)?", re.ASCII)
_SIGN = lazy_regex(r"[<>!]=|[<>=]")
# A value that only starts with `=`, such as a formula, is itself. Before a sign, the `=` makes that sign plain text.
_LEADING_SIGN = lazy_regex(r"[<>!]=|[<>]|=(?==*(?:[<>]|!=))")


def parse_filters(tags: str | Sequence[str], where: Where, since: Day, until: Day) -> Scope:
    conditions = [_checked(*each) for each in _conditions(where)]
    filters = Scope(
        tags=_tags(tags) if tags else (),
        fields=tuple((key, value) for key, sign, value in conditions if sign == "="),
        comparisons=tuple(each for each in conditions if each.sign != "="),
        since=day_bound(since, "since"),
        until=day_bound(until, "until"),
    )
    if filters.until and filters.since[: len(filters.until)] > filters.until:
        raise InputError(f"since ({filters.since}) is later than until ({filters.until}); swap them")
    return filters


def _tags(tags: str | Sequence[str]) -> tuple[str, ...]:
    from ..notes.links import normal_tag  # a plain `ls` need not load it

    listed = [tags] if isinstance(tags, str) else tags
    if not isinstance(listed, list | tuple | set) or not all(
        isinstance(tag, str) and is_unicode(tag) and normal_tag(tag) for tag in listed
    ):
        raise InputError(f"tags must be words such as 'travel', not {tags!r}")
    return tuple(map(normal_tag, listed))


def _conditions(where: Where) -> Iterator[Condition]:
    if isinstance(where, list | tuple):
        yield from _written(where)
    elif isinstance(where, Mapping):
        for key, given in where.items():
            for value in given if isinstance(given, list | tuple | set) else [given]:
                if value is None or isinstance(value, Mapping):
                    raise InputError(f"a value in where must be text, a number or a list of those, not as in {where!r}")
                sign = _LEADING_SIGN.match(text := str(value).strip())
                yield Condition(str(key), sign[0], text[sign.end() :]) if sign else Condition(str(key), "=", text)
    elif where:
        raise InputError(f"where must map frontmatter keys to values, such as {{'status': 'open'}}, not {where!r}")


def _written(conditions: Iterable[object]) -> Iterator[Condition]:
    """As a command line or a query gives them. Two values for one key are refused, as either might be meant."""
    equal = set()
    for text in map(str, conditions):
        sign = _SIGN.search(text)
        key = text[: sign.start()].strip().lower() if sign else ""
        if not sign or not key or (sign[0] == "=" and key in equal):
            raise InputError(
                f"write `where` as KEY=VALUE, once for each key, or compare with >, >=, <, <= or !=; not {text!r}"
            )
        if sign[0] == "=":
            equal.add(key)
        yield Condition(key, sign[0], text[sign.end() :])


def _checked(key: str, sign: str, value: str) -> Condition:
    from ..notes.links import comparable  # a plain `ls` need not load it

    if not is_unicode(key + value):
        raise InputError("a frontmatter filter is not valid Unicode")
    if sign not in ("=", "!="):
        if not value.strip():
            raise InputError(f"{key}{sign} has nothing to compare with; add a number, a date or text")
        if not value.strip()[0].isdigit() or " " in value.strip():  # `5m` may as well be a length as five months
            value = _relative_day(value, first=sign in (">=", "<")) or value
    return Condition(key.strip().lower(), sign, comparable(value))


def _relative_day(text: str, *, first: bool) -> str:
    """The first or last day of `yesterday`, `last week` or `7d`; otherwise empty."""
    from ..notes.periods import bounds_of

    bounds = bounds_of(text.strip(), date.today())
    return bounds[not first].isoformat() if bounds else ""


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
    if day := _relative_day(str(value), first=name == "since"):
        return day
    raise InputError(
        f"{name} cannot be {value!r}; write a date as YYYY-MM-DD, YYYY-MM or YYYY, or as 7d, yesterday or 'last week'"
    )
