"""BM25 on a GIN index. GIN finds and does not rank, so it is asked for the rows that hold most of the query first."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from ..queries import Clause, Table
from . import lexemes
from .session import Statement

_K1, _B = 1.2, 0.75
_SCORED_AT_LEAST, _SCORED_FOR_EACH = {"passages": 700, "nodes": 200}, 4
_TELLING_CLAUSES = 6
_EXPECTED = (0.02, 0.3)  # in each tier but the last, as a share of what is scored. Words go together, so more come


class Rows(NamedTuple):
    """Those of a keyword table in one scope."""

    opening: Statement
    """Goes before the statement."""
    matching: Callable[[str], Statement]
    """Selects those that match a tsquery."""
    size: int
    """At most."""


class _Word(NamedTuple):
    query: str
    weight: float
    share: float
    """Of all rows, those that hold it."""


def best(table: Table, clauses: Sequence[Clause], rows: Rows, counts: dict[str, int], limit: int) -> Statement:
    """Selects items and their scores. `counts` has the clauses' lexemes, the lengths and the root's path."""
    total = max(counts[lexemes.of_path(table, "")], 1)
    scored = max(_SCORED_AT_LEAST[table], _SCORED_FOR_EACH * limit)
    held = [(clause, min(counts[each] for each in lexemes.lexemes_of(table, clause))) for clause in clauses]
    words = [_Word(lexemes.query_of(table, clause), clause.weight, count / total) for clause, count in held if count]
    if not words:
        return "SELECT WHERE FALSE", ()
    tiers = [rows.matching(query) for query in _tiers(words, scored / max(rows.size, 1))]
    fields = list(lexemes.LETTERS[table])
    weights: dict[str, tuple[float, int, float]] = {}
    phrases = [clause for clause, count in held if count and clause.terms[1:]]
    for clause in (clause for clause, count in held if count):
        for lexeme in lexemes.lexemes_of(table, clause):
            weight = weights.get(lexeme, (0,))[0] + (0 if clause.terms[1:] else clause.weight)
            usual = counts[lexemes.of_length(lexeme[0])] / total
            weights[lexeme] = weight, fields.index(clause.field) + 1, usual
    in_phrases = "".join(" + (terms @@ ?::tsquery)::int * ?" for _ in phrases)
    sql = f"""{rows.opening[0]}
    SELECT item, sum(weight * {_K1 + 1} * count / (count + {_K1} * ({1 - _B} + {_B} * lengths[field] / usual)))
        + max(phrased) AS score
    FROM (
        SELECT item, lengths, 0::float8{in_phrases} AS phrased, unnest(ts_filter(setweight(terms, 'A', ?::text[]), '{{a}}')) AS term
        FROM ({" UNION ALL ".join(f"({tier})" for tier, _ in tiers)} LIMIT {scored}) AS candidates
    ) AS found
    JOIN unnest(?::text[], ?::float8[], ?::int[], ?::float8[]) AS asked (lexeme, weight, field, usual) ON lexeme = (term).lexeme,
    LATERAL (SELECT CASE WHEN starts_with(lexeme, '{lexemes.POSITIONED}') THEN cardinality((term).positions)
        ELSE (term).positions[1] END::float8 AS count) AS counted
    GROUP BY item ORDER BY score DESC, item LIMIT {limit}"""
    return sql, [
        *rows.opening[1],
        *(value for clause in phrases for value in (lexemes.query_of(table, clause), clause.weight)),
        list(weights),
        *(value for _, values in tiers for value in values),
        list(weights),
        *(
            [float(each) if place != 1 else each for each in column]
            for place, column in enumerate(zip(*weights.values(), strict=True))
        ),
    ]


def _tiers(words: list[_Word], affordable: float) -> list[str]:
    """Queries that no row matches twice, the best rows first. Together they match all that hold a word."""
    anything = "|".join(word.query for word in words)
    if sum(word.share for word in words) <= affordable or affordable >= 1:
        return [anything]
    telling = sorted(words, key=lambda word: -word.weight)[:_TELLING_CLAUSES]
    sums = [(0.0, 1.0)]
    for word in telling:
        sums = [
            (w + held * word.weight, p * (word.share if held else 1 - word.share)) for w, p in sums for held in (0, 1)
        ]
    sums = sorted((each for each in sums if each[0]), reverse=True)
    queries, share, steps = list[str](), 0.0, [each * affordable for each in _EXPECTED]
    for (weight, chance), (_, next_chance) in zip(sums, [*sums[1:], (0, math.inf)], strict=True):
        share += chance
        if steps and share + next_chance > steps[0]:
            queries.append(_at_least(telling, weight - 1e-9))
            steps = [step for step in steps if step >= share + next_chance]
    queries.append(anything)
    return [queries[0], *(f"({query})&!({before})" for before, query in pairwise(queries))]


def _at_least(words: Sequence[_Word], weight: float) -> str:
    """Matches the rows whose words weigh that much together. Empty if none can."""
    if sum(word.weight for word in words) < weight:
        return ""
    first, rest = words[0], words[1:]
    with_it = first.query if first.weight >= weight else f"{first.query}&({_at_least(rest, weight - first.weight)})"
    return "|".join(filter(None, [with_it, _at_least(rest, weight)]))
