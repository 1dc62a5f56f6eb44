"""Searches one generation of the catalog and the keyword tables."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from ..languages import IN_LATIN
from ..queries import Clause, Near, Scope, Search, Table
from ..records import node_of
from ..sql.database import Database
from ..sql.view import CatalogView
from ..view import Holding, Scores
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


class GenerationView(CatalogView):
    def __init__(self, database: Database, generation: Generation, nearest: dict[Table, "NearestIndex"]):
        super().__init__(database)
        self._generation, self._tables, self._nearest = generation, generation.tables, nearest
        self._selected: dict[Scope, tuple[int, ...]] = {}

    def _among(self, scope: Scope) -> Among:
        """Listing a scope takes longer the larger it is, so the keyword tables find a path by themselves."""
        if scope == Scope(scope.path, nodes=scope.nodes, without=scope.without):
            return Among(scope.path, scope.nodes, scope.without)
        if scope not in self._selected:
            self._selected[scope] = tuple(self.select(scope))
        return Among(scope.path, self._selected[scope])

    def languages(self) -> Sequence[str]:
        return self._generation.languages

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
        return ids, [node for path in scope.without for node in self.select(Scope(path))]

    def containing(self, literals: Sequence[str], path: str) -> list[str]:
        items = self._tables["nodes"].containing(literals, Among(path))
        places = self.within(path) if items is None else self.places(map(node_of, items))
        return sorted(place.path for place in places if not place.is_dir)

    def items_in(self, table: Table) -> list[int]:
        return self._tables[table].items()
