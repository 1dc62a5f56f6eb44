"""The searches that the catalog answers by itself, and a scope as a condition on its nodes."""

from collections.abc import Iterable, Iterator

from ..ordering import amount, compares, ordered
from ..queries import Condition, Scope
from ..records import NUMBER_BITS, TAG, Code, LinkRow, fold_value
from ..view import View
from .catalog import Catalog
from .database import ANY_OF, WITHIN, Database, below, within

LINKS_OF_PASSAGES = f'passages CROSS JOIN links ON node = +(item >> {NUMBER_BITS}) AND line BETWEEN start AND "end"'


class CatalogView(Catalog, View):
    def __init__(self, database: Database):
        super().__init__(database)
        self._ranges: dict[tuple[Condition, ...], list[str]] = {}
        self._values: dict[str, list[str]] = {}
        self._directories: list[str] | None = None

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
            yield in_any(scope.subtrees)
        for path in scope.without:
            yield f"NOT {WITHIN}", *within(path)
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
        for key, bounds in ranges.items():
            yield has_any, key, self._values_within(tuple(bounds))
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
        if self._directories is None:
            self._directories = self._db.column("SELECT path FROM nodes WHERE is_dir")
        named = (path for path in self._directories if f"/{fold_value(path)}".endswith(f"/{project}"))
        inside = [node for path in named for node in self.select(Scope(path))]
        return inside + self._db.column("SELECT node FROM fields WHERE key = 'project' AND value = ?", project)

    def _values_of(self, key: str) -> list[str]:
        if key not in self._values:
            self._values[key] = self._db.column("SELECT DISTINCT value FROM fields WHERE key = ?", key)
        return self._values[key]

    def _spellings(self, key: str, value: str) -> list[str]:
        wanted = amount(value)
        return [value] if wanted is None else [each for each in self._values_of(key) if amount(each) == wanted]

    def _values_within(self, bounds: tuple[Condition, ...]) -> list[str]:
        if bounds not in self._ranges:
            limits = [(bound.sign, ordered(bound.value)) for bound in bounds]
            values = self._values_of(bounds[0].key)
            self._ranges[bounds] = [
                value for value in values if all(compares(ordered(value), *limit) for limit in limits)
            ]
        return self._ranges[bounds]

    def select(self, scope: Scope) -> list[int]:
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


def in_any(paths: tuple[str, ...]) -> tuple[str, ...]:
    """A condition on nodes, followed by its values."""
    return f"({' OR '.join([WITHIN] * len(paths))})", *(bound for path in paths for bound in within(path))
