"""The searches that the catalog answers by itself, and a scope as a condition on its nodes."""

from collections.abc import Iterable, Iterator, Sequence

from ..ordering import amount, compares, ordered
from ..queries import Condition, Scope
from ..records import NUMBER_BITS, TAG, Code, LinkRow, fold_value
from ..view import View
from .catalog import Catalog
from .database import ANY_OF, WITHIN, Database, below, within

LINKS_OF_PASSAGES = f'passages CROSS JOIN links ON node = +(item >> {NUMBER_BITS}) AND line BETWEEN start AND "end"'
_FEW_PATHS = 20


class CatalogView(Catalog, View):
    def __init__(self, database: Database):
        super().__init__(database)
        self._ranges: dict[tuple[Condition, ...], list[str]] = {}

    def _where(self, scope: Scope) -> tuple[str, list[object]]:
        conditions = list(self._conditions(scope))
        sql = " AND ".join(str(condition[0]) for condition in conditions) or "TRUE"
        return sql, [value for condition in conditions for value in condition[1:]]

    def _conditions(self, scope: Scope) -> Iterator[tuple[object, ...]]:
        """Each as SQL, followed by its values."""
        has_field = "id IN (SELECT node FROM fields WHERE key = ? AND ({}))"
        has_any = has_field.format(f"value {ANY_OF}")
        if scope.path:
            yield WITHIN, *within(scope.path)
        if scope.subtrees:
            inside, bounds = in_any(scope.subtrees)
            yield inside, *bounds
        if scope.without:
            inside, bounds = in_any(scope.without)
            yield f"NOT {inside}", *bounds
        for tag in scope.tags:
            yield has_field.format("value = ? OR value > ? AND value < ?"), TAG, tag, *below(tag)
        for key, value in scope.fields:
            yield has_any, key, self._spellings(key, value)
        ranges: dict[str, list[Condition]] = {}
        for each in scope.comparisons:
            if each.sign == "!=":
                yield f"NOT is_dir AND NOT {has_any}", each.key, self._spellings(each.key, each.value)
            else:
                ranges.setdefault(each.key, []).append(each)
        for key, limits in ranges.items():
            yield has_any, key, self._values_within(tuple(limits))
        if scope.since or scope.until:
            yield (
                "NOT is_dir AND date != '' AND date >= ? AND substr(date, 1, ?) <= ?",
                *(scope.since, len(scope.until), scope.until),
            )
        if scope.days is not None:
            yield f"NOT is_dir AND date {ANY_OF}", list(scope.days)
        if scope.project:
            yield f"id {ANY_OF}", self._of_project(scope.project)
        if scope.nodes is not None:
            yield f"id {ANY_OF}", list(scope.nodes)

    def _of_project(self, project: str) -> list[int]:
        directories = self._db.column("SELECT path FROM nodes WHERE is_dir")
        named = tuple(path for path in directories if f"/{fold_value(path)}".endswith(f"/{project}"))
        marked = self._db.column("SELECT node FROM fields WHERE key = 'project' AND value = ?", project)
        return list({*marked, *(self.select(Scope(subtrees=named)) if named else ())})

    def _values_of(self, key: str) -> list[str]:
        return self._db.column("SELECT DISTINCT value FROM fields WHERE key = ? ORDER BY value", key)

    def _spellings(self, key: str, value: str) -> list[str]:
        wanted = amount(value)
        return [value] if wanted is None else [each for each in self._values_of(key) if amount(each) == wanted]

    def _values_within(self, bounds: tuple[Condition, ...]) -> list[str]:
        if not self._ranges.get(bounds):  # a rehearsal leaves none
            limits = [(bound.sign, ordered(bound.value)) for bound in bounds]
            values = self._values_of(bounds[0].key)
            self._ranges[bounds] = [
                value for value in values if all(compares(ordered(value), *limit) for limit in limits)
            ]
        return self._ranges[bounds]

    def select(self, scope: Scope) -> list[int]:
        if scope.project and scope == Scope(project=scope.project):
            return self._of_project(scope.project)
        condition, values = self._where(scope)
        return self._db.column(f"SELECT id FROM nodes WHERE {condition}", *values)

    def dates(self) -> list[str]:
        return self._db.column("SELECT DISTINCT date FROM nodes WHERE date != '' ORDER BY date")

    def links_in(self, items: Iterable[int]) -> dict[int, list[tuple[str, LinkRow]]]:
        found: dict[int, list[tuple[str, LinkRow]]] = {}
        for item, path, *link in self._db.rows(
            f"SELECT item, path, links.{', '.join(LinkRow._fields)} FROM {LINKS_OF_PASSAGES} "
            f"CROSS JOIN nodes ON id = node WHERE item {ANY_OF} ORDER BY item, line, target, heading",
            list(items),
        ):
            found.setdefault(item, []).append((path, LinkRow._make(link)))
        return found

    def vectors(self, items: list[int]) -> dict[int, Code]:
        rows = self._db.rows(
            "SELECT item, code, signs FROM embedded JOIN vectors USING (key) LEFT JOIN word_vectors USING (key) "
            f"WHERE item {ANY_OF} ORDER BY item",
            items,
        )
        return {item: Code(vector, words or b"") for item, vector, words in rows}


def in_any(paths: Sequence[str]) -> tuple[str, list[object]]:
    """A condition on nodes, with its values. There may be thousands of paths."""
    if len(paths) <= _FEW_PATHS:
        return f"({' OR '.join([WITHIN] * len(paths)) or 'FALSE'})", [bound for path in paths for bound in within(path)]
    rows = ", ".join(["(?, ?, ?)"] * len(paths))
    return (
        f"id IN (WITH tops (top, low, high) AS (VALUES {rows}) "
        "SELECT id FROM tops CROSS JOIN nodes ON path = top OR path > low AND path < high)"
    ), [bound for path in paths for bound in within(path)]
