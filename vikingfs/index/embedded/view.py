"""Searches one generation of the catalog and the keyword tables."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from ..languages import IN_LATIN
from ..ordering import amount, compares, ordered
from ..queries import Clause, Condition, Near, Scope, Search, Table
from ..records import NUMBER_BITS, TAG, Code, LinkRow, fold_value, node_of
from ..view import Holding, Scores, View
from .catalog import WITHIN, Catalog
from .database import ANY_OF, Database, as_list, below
from .frozen import Among, FrozenTable

if TYPE_CHECKING:
    from ...models.embedders import Vectors
    from .nearest import Ids, NearestIndex, Stage

_PATHS_REMEMBERED = 64


@dataclass
class Generation:
    """What all searches share until the next change."""

    number: int
    tables: dict[Table, FrozenTable]
    ids_within: dict[str, "Ids"] = field(default_factory=dict)

    @cached_property
    def languages(self) -> list[str]:
        return [language for language in IN_LATIN if self.tables["passages"].frequency("language", language)]


class GenerationView(Catalog, View):
    def __init__(self, database: Database, generation: Generation, nearest: dict[Table, "NearestIndex"]):
        super().__init__(database)
        self._generation, self._tables, self._nearest = generation, generation.tables, nearest
        self._selected: dict[Scope, tuple[int, ...]] = {}
        self._ranges: dict[tuple[Condition, ...], list[str]] = {}

    def _ids(self, condition: str, *values: object) -> list[int]:
        """As one value, since rows cost far more."""
        ids: list[int] = json.loads(
            self._db.value(f"SELECT json_group_array(id) FROM nodes WHERE {condition}", *values)
        )
        return ids

    def _conditions(self, scope: Scope) -> Iterator[tuple[object, ...]]:
        """Each as SQL, followed by its values."""
        has_field = "id IN (SELECT node FROM fields WHERE key = ? AND ({}))"
        has_any = has_field.format(f"value {ANY_OF}")
        if scope.path:
            yield WITHIN, scope.path, *below(scope.path)
        if scope.subtrees:
            edges = (bound for path in scope.subtrees for bound in (path, *below(path)))
            yield f"({' OR '.join([WITHIN] * len(scope.subtrees))})", *edges
        for path in scope.without:
            yield f"NOT {WITHIN}", path, *below(path)
        for tag in scope.tags:
            yield has_field.format("value = ? OR value > ? AND value < ?"), TAG, tag, *below(tag)
        for key, value in scope.fields:
            yield has_any, key, as_list(self._spellings(key, value))
        ranges: dict[str, list[Condition]] = {}
        for each in scope.comparisons:
            if each.sign == "!=":
                yield f"NOT is_dir AND NOT {has_any}", each.key, as_list(self._spellings(each.key, each.value))
            else:
                ranges.setdefault(each.key, []).append(each)
        for key, bounds in ranges.items():
            yield has_any, key, as_list(self._values_within(tuple(bounds)))
        if scope.since or scope.until:
            yield (
                "NOT is_dir AND date != '' AND date >= ? AND substr(date, 1, ?) <= ?",
                scope.since,
                len(scope.until),
                scope.until,
            )
        if scope.days is not None:
            yield f"NOT is_dir AND date {ANY_OF}", as_list(scope.days)
        if scope.project:
            directories = self._db.column("SELECT path FROM nodes INDEXED BY directories WHERE is_dir")
            named = (path for path in directories if f"/{fold_value(path)}".endswith(f"/{scope.project}"))
            inside = [node for path in named for node in self._ids(WITHIN, path, *below(path))]
            yield f"(id {ANY_OF} OR {has_field.format('value = ?')})", as_list(inside), "project", scope.project
        if scope.nodes is not None:
            yield f"id {ANY_OF}", as_list(scope.nodes)

    def _values_of(self, key: str) -> list[str]:
        return self._db.column("SELECT DISTINCT value FROM fields WHERE key = ?", key)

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
        conditions = list(self._conditions(scope))
        sql = " AND ".join(str(condition[0]) for condition in conditions) or "1"
        return self._ids(sql, *(value for condition in conditions for value in condition[1:]))

    def _among(self, scope: Scope) -> Among:
        """Listing a scope takes longer the larger it is, so the keyword tables find a path by themselves."""
        if scope == Scope(scope.path, nodes=scope.nodes, without=scope.without):
            return Among(scope.path, scope.nodes, scope.without)
        if scope not in self._selected:
            self._selected[scope] = tuple(self.select(scope))
        return Among(scope.path, self._selected[scope])

    def dates(self) -> list[str]:
        return self._db.column("SELECT DISTINCT date FROM nodes WHERE date != '' ORDER BY date")

    def languages(self) -> Sequence[str]:
        return self._generation.languages

    def links_in(self, items: Iterable[int]) -> dict[int, list[tuple[str, LinkRow]]]:
        found: dict[int, list[tuple[str, LinkRow]]] = {}
        for item, path, *link in self._db.rows(
            f"SELECT item, path, links.{', '.join(LinkRow._fields)} FROM passages CROSS JOIN links CROSS JOIN nodes ON id = node "
            f"WHERE item {ANY_OF} AND node = +(item >> {NUMBER_BITS}) AND line BETWEEN start AND end",
            as_list(items),
        ):
            found.setdefault(item, []).append((path, LinkRow._make(link)))
        return found

    def term_counts(self, clauses: Sequence[Clause | None], scope: Scope) -> list[int]:
        return self._tables["passages"].counts(clauses, self._among(scope))

    def match(self, searches: Sequence[Search]) -> list[Scores]:
        return [
            self._tables[table].search(clauses, self._among(scope), limit) for table, clauses, scope, limit in searches
        ]

    def holding(self, groups: Sequence[Sequence[Clause]], nodes: Sequence[int], limit: int) -> Holding:
        return self._tables["passages"].holding(groups, Among(nodes=tuple(nodes)), limit)

    def nearest(self, vector: "Vectors", searches: Sequence[Near]) -> list[Scores]:
        return [
            self._vectors_of(table).search(vector, self._stage, *self._arrays_of(scope), limit)
            for table, scope, limit in searches
        ]

    def cosines(self, vector: "Vectors", abstracts: Sequence[int]) -> Scores:
        return self._vectors_of("nodes").cosines(vector, abstracts)

    @cached_property
    def _stage(self) -> "Stage":
        from .nearest import stage_of  # faiss is slow to import, and keywords do without it

        return stage_of(self._db)

    def _vectors_of(self, table: Table) -> "NearestIndex":
        from .nearest import NearestIndex

        if table not in self._nearest:
            self._nearest.setdefault(table, NearestIndex(layers=table == "nodes"))
        self._nearest[table].follow(self._db, self._stage)
        return self._nearest[table]

    def _arrays_of(self, scope: Scope) -> tuple["Ids | None", list[int]]:
        """Some nodes or all, and those of them to leave out. The first stay the same from one search to the next."""
        import numpy as np

        if scope != Scope(scope.path, without=scope.without):
            return np.array(self._among(scope).nodes if scope.nodes is None else self.select(scope), np.int64), []
        known = self._generation.ids_within
        if (ids := known.get(scope.path)) is None and scope.path:
            if len(known) > _PATHS_REMEMBERED:
                known.clear()
            ids = known[scope.path] = np.array(self.select(Scope(scope.path)), np.int64)
        return ids, [node for path in scope.without for node in self._ids(WITHIN, path, *below(path))]

    def vectors(self, items: list[int]) -> dict[int, Code]:
        rows = self._db.rows(
            "SELECT item, code, signs FROM embedded JOIN vectors USING (key) LEFT JOIN word_vectors USING (key) "
            f"WHERE item {ANY_OF}",
            as_list(items),
        )
        return {item: Code(vector, words or b"") for item, vector, words in rows}

    def containing(self, literals: Sequence[str], path: str) -> list[str]:
        items = self._tables["nodes"].containing(literals, Among(path))
        places = self.within(path) if items is None else self.places(map(node_of, items))
        return sorted(place.path for place in places if not place.is_dir)

    def items_in(self, table: Table) -> list[int]:
        return self._tables[table].items()
