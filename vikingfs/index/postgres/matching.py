"""BM25 on a GIN index. GIN finds and does not rank, so it is asked in tiers, first for the rows with most of the query."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..queries import Clause, Table
from . import lexemes
from .session import Statement

_K1, _B = 1.2, 0.75
# A tier gives at most the first number of rows, and the next is asked while there are fewer than the second.
_ROWS = {"passages": (700, 100), "nodes": (200, 50)}
_TELLING_CLAUSES = 5
_EXPECTED = (0.015, 0.25)
"""Of the most rows, the share that each tier but the last would have if words did not go together."""


class Rows(NamedTuple):
    """Those of a keyword table in one scope."""

    opening: Statement
    """A WITH clause, or nothing."""
    matching: Callable[[str], Statement]
    """Selects those that match a tsquery."""
    size: int
    """At most."""


class _Word(NamedTuple):
    query: str
    weight: float
    share: float
    """Of all rows, those that hold it."""


def best(table: Table, clauses: Sequence[Clause], rows: Rows, counts: Counter[str], limit: int) -> Statement:
    """Selects items and their scores. `counts` has the clauses' lexemes, the lengths and the root's path."""
    total = max(counts[lexemes.of_path(table, "")], 1)
    holders = {clause: min(map(counts.__getitem__, lexemes.lexemes_of(table, clause))) for clause in clauses}
    if not (held := [clause for clause in clauses if holders[clause]]):
        return "SELECT WHERE FALSE", ()
    words = [_Word(lexemes.query_of(table, clause), clause.weight, holders[clause] / total) for clause in held]
    most, enough = max(_ROWS[table][0], 2 * limit), max(_ROWS[table][1], limit)
    opening, values = _candidates(rows, _tiers(words, most / max(rows.size, 1)), most, enough)
    weights: dict[str, float] = {}
    for clause in held:
        for lexeme in lexemes.lexemes_of(table, clause):
            weights[lexeme] = weights.get(lexeme, 0) + (0 if clause.terms[1:] else clause.weight)
    phrases = [word for word, clause in zip(words, held, strict=True) if clause.terms[1:]]  # each counts once
    letters = list(lexemes.LETTERS[table].values())
    sql = f"""{opening}
        SELECT item, max(phrased) + sum(weight * {_K1 + 1} * times / (times + {_K1} * ({1 - _B} + {_B} * lengths[field] / usual)))
        FROM (
            SELECT item, lengths, 0::float8{" + (terms @@ ?::tsquery)::int * ?" * len(phrases)} AS phrased,
                unnest(ts_filter(setweight(terms, 'A', ?::text[]), '{{a}}')) AS term
            FROM candidates
        ) AS found
        JOIN unnest(?::text[], ?::float8[], ?::int[], ?::float8[]) AS asked (lexeme, weight, field, usual)
            ON lexeme = (term).lexeme,
        LATERAL (
            SELECT CASE WHEN starts_with(lexeme, '{lexemes.POSITIONED}') THEN cardinality((term).positions)
                ELSE (term).positions[1] END::float8 AS times
        ) AS counted
        GROUP BY item ORDER BY 2 DESC, item LIMIT {limit}"""
    return sql, [
        *values,
        *(value for word in phrases for value in (word.query, word.weight)),
        list(weights),
        list(weights),
        list(map(float, weights.values())),
        [letters.index(lexeme[0]) + 1 for lexeme in weights],
        [counts[lexemes.of_length(lexeme[0])] / total for lexeme in weights],
    ]


def _candidates(rows: Rows, tiers: list[str], most: int, enough: int) -> Statement:
    """A WITH clause that names them. Each tier holds all of the one before."""
    names, values = [rows.opening[0].removeprefix("WITH ")], [*rows.opening[1]]
    for number, query in enumerate(tiers):
        sql, given = rows.matching(query)
        earlier = f"tier{number - 1}"
        new = f"WHERE (SELECT count(*) FROM {earlier}) < {enough} AND item NOT IN (SELECT item FROM {earlier})"
        select = f"SELECT * FROM ({sql} OFFSET 0) AS matching"
        names.append(
            f"tier{number} AS ({f'TABLE {earlier} UNION ALL {select} {new}' if number else select} LIMIT {most})"
        )
        values += given
    return f"WITH {', '.join(filter(None, names))}, candidates AS (TABLE tier{len(tiers) - 1})", values


def _tiers(words: list[_Word], affordable: float) -> list[str]:
    """Ever wider queries, up to one for any of the words. `affordable` is a share of all rows."""
    anything = "|".join(word.query for word in words)
    if min(sum(word.share for word in words), 1) <= affordable:
        return [anything]
    telling = sorted(words, key=lambda word: -word.weight)[:_TELLING_CLAUSES]
    subsets = [(0.0, 1.0)]  # the weight of each, and the chance that a row has just those words
    for _, weight, share in telling:
        subsets = [each for w, p in subsets for each in [(w, p * (1 - share)), (w + weight, p * share)]]
    subsets = sorted((each for each in subsets if each[0] > 0), reverse=True)
    least, share = dict.fromkeys(_EXPECTED, subsets[0][0]) if subsets else {}, 0.0
    for weight, chance in subsets:
        share += chance
        least |= {step: weight for step in _EXPECTED if share <= step * affordable}
    return [*(_at_least(telling, weight - 1e-9) for weight in dict.fromkeys(least.values())), anything]


def _at_least(words: Sequence[_Word], weight: float) -> str:
    """Matches the rows whose words weigh that much together. Empty if none can."""
    if sum(word.weight for word in words) < weight:
        return ""
    first, rest = words[0], words[1:]
    with_it = first.query if first.weight >= weight else f"{first.query}&({_at_least(rest, weight - first.weight)})"
    return "|".join(filter(None, [with_it, _at_least(rest, weight)]))
