"""Which entries a listing keeps, and in what order."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from ..errors import InputError
from ..index.ordering import TEXT, Ordered, compares, ordered
from ..index.queries import Condition, Scope
from ..index.records import fold_value
from ..results import Entry
from ..sync.engine import Engine
from ..uri import ROOT, ancestors_of, is_unicode, parent_of

_OWN_KEYS = ("", "name", "date")
_KINDS = ("a number", "a date", "text")


@dataclass(frozen=True)
class Arrangement:
    filters: Scope
    sort: str
    """`name`, `date` or a field's key; after a `-`, from the greatest down."""

    def __post_init__(self) -> None:
        if not isinstance(self.sort, str) or not is_unicode(self.sort) or (self.sort and not self._key):
            raise InputError(f"sort by date, name or a property, with - before it to descend; not by {self.sort!r}")

    @property
    def _key(self) -> str:
        return self.sort.strip().removeprefix("-").strip().lower()

    def matching(self, engine: Engine, tops: Iterable[str], *, directories: bool) -> Callable[[str], bool]:
        """Tells whether a path is a note that meets the filters, or one of the `directories` above such a note."""
        if self.filters != Scope() or self._key not in _OWN_KEYS:
            engine.reconcile(tops)  # a note that is not listed may have come to match
        if self.filters == Scope():
            return lambda _: True
        kept = notes_in(engine, self.filters)
        return (kept | {above for path in kept if directories for above in ancestors_of(path)}).__contains__

    def hints(self, engine: Engine) -> list[str]:
        """Why a condition or the sort can have no use, whichever notes are listed."""
        equal = (Condition(key, "=", value) for key, value in self.filters.fields)
        hints = [_hint(engine, each) for each in (*equal, *self.filters.comparisons)]
        if self._key not in _OWN_KEYS and not engine.index.reader.field(self._key):
            hints.append(f"no indexed note has the property {self._key!r}; sort by name, date or a property")
        return list(dict.fromkeys(filter(None, hints)))

    def flat(self, engine: Engine, entries: list[Entry]) -> list[Entry]:
        """Numbers come first, then dates, then text, and last what has no value, whichever way each is sorted."""
        if not self.sort:
            return entries
        values, descends = self._values(engine, entries), self.sort.strip().startswith("-")
        by_kind: dict[int, list[tuple[Ordered, Entry]]] = defaultdict(list)
        for entry in entries:
            own = values.get(_path(entry), [Ordered(TEXT + 1, "")])
            kind = min(own).kind
            by_kind[kind].append(((max if descends else min)(each for each in own if each.kind == kind), entry))
        runs = (sorted(by_kind[kind], key=lambda pair: pair[0], reverse=descends) for kind in sorted(by_kind))
        return [entry for run in runs for _, entry in run]

    def nested(self, engine: Engine, entries: list[Entry]) -> list[Entry]:
        """Each directory is still followed by its contents."""
        if not self.sort or not entries:
            return entries
        children = defaultdict(list)
        for entry in self.flat(engine, entries):
            children[parent_of(_path(entry))].append(entry)

        def below(directory: str) -> Iterator[Entry]:
            for entry in children[directory]:
                yield entry
                yield from below(_path(entry))

        return list(below(parent_of(_path(entries[0]))))

    def _values(self, engine: Engine, entries: list[Entry]) -> dict[str, list[Ordered]]:
        if self._key in _OWN_KEYS:
            own = ((_path(entry), getattr(entry, self._key)) for entry in entries)
            return {path: [_naturally(Ordered(TEXT, fold_value(value)))] for path, value in own if value}
        values = defaultdict(list)
        for path, value in engine.index.reader.field(self._key):
            if value:
                values[path].append(_naturally(ordered(value)))
        return values


UNARRANGED = Arrangement(Scope(), "")


def _naturally(value: Ordered) -> Ordered:
    """So that `ch 2` sorts before `ch 10`."""
    return Ordered(TEXT, re.sub(r"\d+", lambda digits: digits[0].zfill(20), value.key)) if value.kind == TEXT else value


def _hint(engine: Engine, condition: Condition) -> str:
    key, sign, wanted = condition
    values = {value for _, value in engine.index.reader.field(key)}
    if not values:
        return f"no indexed note has the property {key!r}"
    if sign in ("=", "!="):
        if wanted.startswith(("=", "<", ">")) and wanted not in values:
            return f"{key} is matched with the text {wanted!r}; the signs are =, !=, >, >=, < and <="
    elif not any(compares(ordered(value), way, ordered(wanted)) for value in values for way in ("<", ">=")):
        return f"{wanted!r} is {_KINDS[ordered(wanted).kind]}, and no value of {key} is; one is {max(values)!r}"
    return ""


def notes_in(engine: Engine, scope: Scope) -> set[str]:
    with engine.index.read() as view:
        return {place.path for place in view.places(view.select(scope)) if not place.is_dir}


def _path(entry: Entry) -> str:
    return entry.uri.removeprefix(ROOT)
