"""The part of a workspace that a search may see. It applies before any list is cut."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..index.catalog import Catalog
from ..index.keywords import Among
from ..index.records import TAG, fold_value
from ..index.store import View
from ..notes.links import normal_tag
from ..uri import is_unicode

Day = str | date | None

_DAY = re.compile(r"(\d{4})(?:-(\d\d?)(?:-(\d\d?)(?:[T ].*)?)?)?", re.ASCII)
_SCOPES_REMEMBERED = 64


@dataclass(frozen=True)
class Filters:
    tags: tuple[str, ...] = ()
    fields: tuple[tuple[str, str], ...] = ()
    since: str = ""
    until: str = ""
    without: tuple[str, ...] = ()


def parse_filters(tags: str | Sequence[str], where: Mapping[str, object] | None, since: Day, until: Day) -> Filters:
    listed = [tags] if isinstance(tags, str) else tags or ()
    if not isinstance(listed, list | tuple | set) or not all(
        isinstance(tag, str) and normal_tag(tag) for tag in listed
    ):
        raise InputError(f"tags must be words such as 'travel', not {tags!r}")
    if not isinstance(where or {}, Mapping):
        raise InputError(f"where must map frontmatter keys to values, such as {{'status': 'open'}}, not {where!r}")
    if not is_unicode(f"{''.join(listed)}{''.join(f'{key}{value}' for key, value in (where or {}).items())}"):
        raise InputError("a tag or frontmatter filter is not valid Unicode")
    fields = tuple((str(key).strip().lower(), fold_value(str(value))) for key, value in (where or {}).items())
    filters = Filters(tuple(map(normal_tag, listed)), fields, _day(since, "since"), _day(until, "until"))
    if filters.until and filters.since[: len(filters.until)] > filters.until:
        raise InputError(f"since ({filters.since}) is later than until ({filters.until}); swap them")
    return filters


def _day(value: Day, name: str) -> str:
    """A day, month or year in ISO form, which sorts as text."""
    if value is None:
        return ""
    if match := _DAY.fullmatch(str(value).strip()):
        parts = [int(part) for part in match.groups() if part]
        try:
            return date(*parts, *[1] * (3 - len(parts))).isoformat()[: 1 + 3 * len(parts)]
        except ValueError:
            pass
    raise InputError(f"{name} cannot be {value!r}; write a date as YYYY-MM-DD, YYYY-MM or YYYY")


class Scope:
    def __init__(self, among: Among, list_ids: Callable[[], Sequence[int] | NDArray[np.int64]]):
        self.among, self._list_ids = among, list_ids

    @cached_property
    def ids(self) -> NDArray[np.int64]:
        """Listing them takes longer the more there are, and a search by keywords alone can do without."""
        return np.array(self._list_ids(), np.int64)

    def narrowed(self, ids: Sequence[int]) -> "Scope":
        shared = np.intersect1d(self.ids, np.array(ids, np.int64))
        return Scope(Among(self.among.path, tuple(shared.tolist())), lambda: shared)


def scope_of(catalog: Catalog, view: View, path: str, filters: Filters) -> Scope:
    scope: Scope | None = view.memo.get(path)
    if scope is None:
        if len(view.memo) > _SCOPES_REMEMBERED:
            view.memo.clear()
        scope = view.memo[path] = Scope(Among(path), lambda: catalog.ids_within(path))
    if filters.without:
        unwanted = [node for excluded in filters.without for node in catalog.ids_within(excluded)]
        scope = scope.narrowed(np.setdiff1d(scope.ids, unwanted).tolist())
    for tag in filters.tags:
        scope = scope.narrowed(catalog.ids_with(TAG, tag, nested=True))
    for key, value in filters.fields:
        scope = scope.narrowed(catalog.ids_with(key, value))
    if filters.since or filters.until:
        days = [day for day in catalog.dates() if day >= filters.since and day[: len(filters.until)] <= filters.until]
        scope = scope.narrowed(catalog.ids_dated(days))
    return scope


def ids_of_project(catalog: Catalog, name: str) -> frozenset[int]:
    """Notes whose frontmatter names the project, and those in a directory of that name."""
    wanted = fold_value(name)
    if not wanted:
        return frozenset()
    named = (path for path in catalog.directories() if f"/{fold_value(path)}".endswith(f"/{wanted}"))
    below = (node for path in named for node in catalog.ids_within(path))
    return frozenset([*catalog.ids_with("project", wanted), *below])
