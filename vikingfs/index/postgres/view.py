"""Searches one snapshot of the schema. A usual search takes five round trips."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from ..documents import trigrams_in
from ..languages import IN_LATIN
from ..linking import LinkResolver, fields_sought
from ..queries import Clause, Near, Scope, Search, Table
from ..records import ALIAS, NAME, NUMBER_BITS, NUMBER_MASK, Place, first_item
from ..sql.catalog import PLACE_COLUMNS
from ..sql.database import ANY_OF, WITHIN, within
from ..sql.view import LINKS_OF_PASSAGES, CatalogView, in_any
from ..view import Contents, Holding, Rehearsal, Scores, Surroundings, led_to, usable_links
from . import lexemes, matching, schema
from .session import Snapshot, Statement

if TYPE_CHECKING:
    from ...models.embedders import Vectors

_NARROW = 3000
"""Up to this many rows, a scope is read through. The indexes would pass over too much."""
_COUNTED = 500
_FEW_PATHS = 20
_COUNTS = f"SELECT lexeme, count FROM term_counts WHERE lexeme {ANY_OF}"
_BEGIN = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
_LANGUAGES = {language: lexemes.LETTERS["passages"]["language"] + language for language in IN_LATIN}
_GENERAL = [
    *(lexemes.of_path(table, "") for table in lexemes.TABLES),
    *(lexemes.of_length(letter) for letters in lexemes.LETTERS.values() for letter in letters.values()),
    *_LANGUAGES.values(),
]


class SnapshotView(CatalogView):
    def __init__(self, snapshot: Snapshot, vector_schema: str, likely_languages: Sequence[str]):
        super().__init__(snapshot)
        self._snapshot, self._vector_schema = snapshot, vector_schema
        self._counts: Counter[str] = Counter()
        self._languages = likely_languages

    def begin(self, rehearsal: Rehearsal | None, sql: str) -> list[Any]:
        """Takes the snapshot. Returns the rows of `sql`."""
        first: list[Statement] = [(_BEGIN, ()), (sql, ()), (_COUNTS, [_GENERAL])]
        _, rows, counts = self._snapshot.ahead(lambda: rehearsal and rehearsal(self), first)
        self._learn(_GENERAL, counts)
        self._languages = [language for language, lexeme in _LANGUAGES.items() if self._counts[lexeme]]
        return rows

    def languages(self) -> Sequence[str]:
        return self._languages

    def _learn(self, asked: list[str], counts: list[tuple[str, int]]) -> None:
        if not self._snapshot.is_rehearsing:
            dict.update(self._counts, dict.fromkeys(asked, 0) | dict(counts))

    def _chosen(self, table: Table, scope: Scope) -> Statement:
        """Names the scope's nodes `chosen`, and `narrow.is` whether they have few rows."""
        condition, values = self._where(scope)
        size = "count(*)" if table == "nodes" else "coalesce(sum(passages), 0)"
        return (
            f"WITH chosen AS MATERIALIZED (SELECT id, passages FROM nodes WHERE {condition}), "
            f"narrow AS (SELECT {size} <= {_NARROW} AS is FROM chosen)"
        ), values

    def _rows(self, table: Table, scope: Scope) -> matching.Rows:
        name, size = lexemes.TABLES[table], self._counts[lexemes.of_path(table, "")]
        plain = f"SELECT * FROM {name} WHERE terms @@ ?::tsquery"
        if _is_by_paths(scope):
            bounds = "".join(f"&!{lexemes.of_path(table, path)}" for path in scope.without)
            bounds += f"&{lexemes.of_path(table, scope.path)}" if scope.path else ""
            return matching.Rows(("", ()), lambda query: (plain, [f"({query}){bounds}"]), size)
        opening, values = self._chosen(table, scope)
        opening += f", few AS MATERIALIZED (SELECT own.* FROM chosen, {_of_each(name)} WHERE (TABLE narrow))"
        either = (
            f"SELECT * FROM few WHERE terms @@ ?::tsquery UNION ALL {plain} "
            f"AND NOT (TABLE narrow) AND (item >> {NUMBER_BITS} IN (SELECT id FROM chosen)) IS TRUE"
        )
        return matching.Rows((opening, values), lambda query: (either, [query, query]), size)

    def term_counts(self, clauses: Sequence[Clause | None], scope: Scope) -> list[int]:
        given = [clause for clause in clauses if clause]
        wanted = {lexeme for clause in given for lexeme in lexemes.lexemes_of("passages", clause)}
        if None in clauses:  # these are a question's words, and the probe will need to know of them in nodes too
            words = tuple(term for clause in given for term in clause.terms)
            wanted.update(*(lexemes.lexemes_of("nodes", Clause(field, words)) for field in lexemes.LETTERS["nodes"]))
        is_whole = _is_by_paths(scope) and not scope.path
        counted, counting = self._counting(given, scope, is_whole)
        counts, sizes = self._snapshot.together([(_COUNTS, [asked := sorted(wanted)]), counting])
        self._learn(asked, counts)
        size, *numbers = sizes[0] if sizes else [0]
        found, total = Counter(dict(zip(counted, numbers, strict=False))), self._counts[lexemes.of_path("passages", "")]

        def count(clause: Clause | None) -> int:
            if clause is None:
                return int(total - size if is_whole else size)
            everywhere = self._counts[lexemes.lexemes_of("passages", clause)[0]]
            if clause.terms[1:] or (not is_whole and found[clause] < _COUNTED):
                return found[clause]
            return everywhere - found[clause] if is_whole else int(max(_COUNTED, everywhere * size // total))

        return list(map(count, clauses))

    def _counting(self, clauses: list[Clause], scope: Scope, is_whole: bool) -> tuple[list[Clause], Statement]:
        """Selects the scope's passages, and those that match each of the returned clauses, up to `_COUNTED`.

        Of a scope that `is_whole` but for some paths, it counts for words and passages what is left out.
        """
        rows, everywhere = self._rows("passages", scope), self._rows("passages", Scope())
        left_out = "|".join(lexemes.of_path("passages", path) for path in scope.without)
        parts: dict[Clause, Statement] = {}
        for clause in clauses:
            query = lexemes.query_of("passages", clause)
            if clause.terms[1:] or not is_whole:
                sql, values = rows.matching(query)
                parts[clause] = f"{sql} LIMIT {_COUNTED}", values
            elif left_out:
                parts[clause] = everywhere.matching(f"{query}&({left_out})")
        condition, values = in_any(scope.without) if is_whole else self._where(scope)
        columns = [f"(SELECT coalesce(sum(passages), 0) FROM nodes WHERE {condition})"]
        columns += [f"(SELECT count(*) FROM ({sql}) AS found)" for sql, _ in parts.values()]
        values = [*rows.opening[1], *values, *(value for _, given in parts.values() for value in given)]
        return list(parts), (f"{rows.opening[0]} SELECT {', '.join(columns)}", values)

    def _matching(self, searches: Sequence[Search]) -> list[Statement]:
        wanted = {each for table, clauses, *_ in searches for c in clauses for each in lexemes.lexemes_of(table, c)}
        if unknown := sorted(wanted - self._counts.keys()):
            self._learn(unknown, self._db.rows(_COUNTS, unknown))
        return [
            matching.best(table, clauses, self._rows(table, scope), self._counts, limit)
            for table, clauses, scope, limit in searches
        ]

    def _nearing(self, vector: "Vectors", searches: Sequence[Near]) -> list[Statement]:
        """The graph is asked first. Where it gives too few, as it may under a filter, all are compared."""
        kind = f"{self._vector_schema}.halfvec({len(vector)})"
        written = str((1000 * vector).round().astype(int).tolist())
        distance = f"direction::{kind} OPERATOR({self._vector_schema}.<=>) '{written}'::{kind}"
        statements: list[Statement] = []
        for table, scope, limit in searches:
            select, ours = f"SELECT item, {distance} AS distance FROM", schema.of_kind(table)
            if scope == Scope(without=scope.without):
                condition, values = in_any(scope.without)
                opening: Statement = f"WITH left_out AS (SELECT id FROM nodes WHERE {condition})", values
                allowed = f"item >> {NUMBER_BITS} NOT IN (TABLE left_out)"
                every = f"{select} embedded WHERE {ours} AND {allowed}"
            else:
                opening = self._chosen(table, scope)
                allowed = f"NOT (TABLE narrow) AND (item >> {NUMBER_BITS} IN (SELECT id FROM chosen)) IS TRUE"
                every = f"{select} chosen, {_of_each('embedded', ours)}"
            sql = (
                f"{opening[0]}, quick AS ({select} embedded WHERE {schema.in_graph(table)} AND {allowed} ORDER BY distance LIMIT {limit}), "
                f"enough AS (SELECT count(*) = {limit} FROM quick) "
                "SELECT item, 1 - distance FROM (SELECT * FROM quick WHERE (TABLE enough) "
                f"UNION ALL SELECT * FROM ({every} OFFSET 0) AS every WHERE NOT (TABLE enough)) AS found "
                f"WHERE distance != 'NaN' ORDER BY distance, item LIMIT {limit}"
            )
            statements.append((sql, opening[1]))
        return statements

    def match(self, searches: Sequence[Search]) -> list[Scores]:
        return list(map(dict, self._snapshot.together(self._matching(searches))))

    def nearest(self, vector: "Vectors", searches: Sequence[Near]) -> list[Scores]:
        return list(self.probe([], searches, lambda: vector))

    def probe(
        self, searches: Sequence[Search], nears: Sequence[Near], vector: Callable[[], "Vectors | None"]
    ) -> Iterator[Scores]:
        statements = self._matching(searches)
        if (query := vector()) is not None and len(query) == self.vector_space()[1]:
            statements += self._nearing(query, nears)
        yield from map(dict, self._snapshot.together(statements))
        yield from ({} for _ in range(len(searches) + len(nears) - len(statements)))

    def cosines(self, vector: "Vectors", abstracts: Sequence[int]) -> Scores:
        return _cosines(vector, {item: code.vector for item, code in self.vectors(list(abstracts)).items()})

    def surroundings(
        self, ids: Iterable[int], scope: Scope, vector: "Vectors | None", linking: Sequence[int]
    ) -> Surroundings:
        on_the_way = f"""
            WITH found AS (SELECT string_to_array(path, '/') AS names FROM nodes WHERE id {ANY_OF} AND NOT dormant)
            SELECT {PLACE_COLUMNS}, (SELECT code FROM embedded JOIN vectors USING (key) WHERE item = id << {NUMBER_BITS})
            FROM nodes WHERE {WITHIN} IS TRUE AND path = ANY(ARRAY(
                SELECT DISTINCT array_to_string(names[:depth], '/') FROM found, generate_series(0, cardinality(names)) AS depth
            )) ORDER BY id"""
        condition, values = self._where(scope)
        linked = f"""
            SELECT key, value, {PLACE_COLUMNS}, {condition} FROM fields JOIN nodes ON id = node
            WHERE key || '' IN ('{NAME}', '{ALIAS}')
            AND value = ANY(ARRAY(SELECT links.key FROM {LINKS_OF_PASSAGES} WHERE item {ANY_OF})) ORDER BY id"""
        first: list[Statement] = [(on_the_way, [list(ids), *within(scope.path)]), (linked, [*values, list(linking)])]
        way, targets = self._snapshot.ahead(lambda: self.links_in(linking), first)
        places = [Place._make(row[:-1]) for row in way]
        codes = {first_item(place.id): row[-1] for place, row in zip(places, way, strict=True) if row[-1]}
        links = usable_links(linking, self.links_in(linking))
        named, notes = defaultdict[tuple[str, str], list[str]](list), dict[str, Place]()
        for key, value, *columns, is_allowed in targets:
            named[key, value].append((place := Place._make(columns)).path)
            notes |= {place.path: place} if is_allowed and not (place.is_dir or place.dormant) else {}
        known = {field: named[field] for *_, link in links for field in fields_sought(link)}
        led = led_to(links, LinkResolver(self, known=known))
        cosines = {} if vector is None else _cosines(vector, codes)
        return Surroundings(places, cosines, [(item, notes[path]) for item, path in led if path in notes])

    def holding(self, groups: Sequence[Sequence[Clause]], nodes: Sequence[int], limit: int) -> Holding:
        import numpy as np

        queries = ["|".join(lexemes.query_of("passages", clause) for clause in group) for group in groups]
        marks = " || ".join("(terms @@ ?::tsquery)::int::text" if query else "'0'" for query in queries) or "''"
        rows = self._db.rows(
            f"SELECT * FROM (SELECT item, {marks} AS marks FROM unnest(?::bigint[]) AS id, {_of_each('passage_terms')} "
            "OFFSET 0) AS every WHERE strpos(marks, '1') > 0 ORDER BY marks COLLATE \"C\" DESC, item LIMIT ?",
            *(*filter(None, queries), list(nodes), limit),
        )
        rows.sort()
        held = np.frombuffer("".join(marks for _, marks in rows).encode(), np.uint8) == ord("1")
        return Holding(np.array([item for item, _ in rows], np.int64), held.reshape(len(rows), len(groups)).T)

    def contents(self, items: list[int], *, with_codes: bool) -> Contents:
        self._snapshot.ahead(lambda: CatalogView.contents(self, items, with_codes=with_codes))
        return super().contents(items, with_codes=with_codes)

    def containing(self, literals: Sequence[str], path: str) -> list[str]:
        if not (trigrams := trigrams_in(literals)):
            return [place.path for place in self.within(path) if not place.is_dir]
        return self._db.column(
            f"SELECT path FROM node_trigrams JOIN nodes ON id = item >> {NUMBER_BITS} "
            f"WHERE bits & ?::varbit = ?::varbit AND NOT is_dir AND {WITHIN} ORDER BY path",
            *(*[lexemes.trigram_bits(trigrams)] * 2, *within(path)),
        )


def _of_each(table: str, condition: str = "TRUE") -> str:
    """The rows of each node `id`, as `own`. Written as a join, it may be planned as a pass over the table."""
    span = f"item BETWEEN id << {NUMBER_BITS} AND id << {NUMBER_BITS} | {NUMBER_MASK}"
    return f"LATERAL (SELECT * FROM {table} WHERE {span} AND {condition} OFFSET 0) AS own"


def _is_by_paths(scope: Scope) -> bool:
    return scope == Scope(scope.path, without=scope.without) and len(scope.without) <= _FEW_PATHS


def _cosines(vector: "Vectors", codes: dict[int, bytes]) -> Scores:
    from ..codes import cosines_to

    usable = {item: code for item, code in codes.items() if len(code) == len(vector)}
    return dict(zip(usable, cosines_to(vector, list(usable.values())).tolist(), strict=True)) if usable else {}
