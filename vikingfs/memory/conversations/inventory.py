"""Tells what has changed among the memory's files since an earlier look, at a fraction of the cost of a sync."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from ...layout import LADDER, SESSIONS
from ...tree.files import UNTRUSTED, stamp_at, stamp_of, trusted_stamp_at
from ...tree.home import Home
from ...uri import is_within
from .folders import names_in


class Listing(NamedTuple):
    stamp: int
    directories: list[str]
    notes: dict[str, int]
    """By name, their stamps. Summaries and rollups are many and follow from the rest, so the directory's must do."""


class Inventory:
    def __init__(self, home: Home, tops: Iterable[str], before: dict[str, Listing], suspects: Iterable[str] = ()):
        """`before` is an earlier one's `listings`, as JSON gave them back. `suspects` are listed in any case."""
        self._home, self._before, self._suspects = home, before, set(suspects)
        self.listings: dict[str, Listing] = {}
        self.changed: list[str] = []
        """The directories in which something may differ."""
        self.notes: list[str] = []
        """Those among the listings' notes that are new, changed or gone."""
        for top in tops:
            self._visit(top)
        self.gone = [directory for directory in before if directory not in self.listings]

    def _visit(self, directory: str) -> None:
        listing = self._before.get(directory)
        if listing is None or directory in self._suspects or not self._holds(self._home.locate(directory), *listing):
            old, listing = listing[2] if listing else {}, self._list(directory)
            self.changed.append(directory)
            same = {name for name, stamp in listing.notes.items() if stamp == old.get(name) != UNTRUSTED}
            self.notes += [f"{directory}/{name}" for name in old | listing.notes if name not in same]
        self.listings[directory] = listing
        for name in listing[1]:
            self._visit(f"{directory}/{name}")

    @staticmethod
    def _holds(location: str, stamp: int, _: list[str], notes: dict[str, int]) -> bool:
        if stamp_at(location) != stamp:
            return False
        try:
            return [stamp_of(os.lstat(f"{location}/{name}")) for name in notes] == [*notes.values()]
        except OSError:
            return False

    def _list(self, directory: str) -> Listing:
        stamp = trusted_stamp_at(self._home.locate(directory))
        location, (directories, names) = self._home.locate(directory), names_in(self._home, directory)
        stamps = {}
        for name in () if is_within(directory, LADDER) else names:
            if not (name.startswith("summary-") and is_within(directory, SESSIONS)):
                stamps[name] = trusted_stamp_at(f"{location}/{name}")
        return Listing(stamp, directories, stamps)
