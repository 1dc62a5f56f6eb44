"""What the indexes hold on a question: the best passages and nodes anywhere in the scope."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date

import numpy as np

from ..index.catalog import Place
from ..index.codes import cosines_to
from ..index.keywords import Among, Clause
from ..index.records import NUMBER_BITS, first_item
from ..index.store import Index, View
from ..models.embedders import Embedding
from ..uri import ancestors_of, is_within, parent_of
from . import weights
from .question import Question
from .scope import Scope

Signals = dict[str, float]

UNRELATED_COSINE = 0.15
"""Texts on different subjects reach about this."""
_VERY_COMMON = 40_000
_NEWEST_DAYS = 30
_RECENT_HALF_LIFE_DAYS = 90


@dataclass
class Context:
    """What every stage of one search shares."""

    index: Index
    view: View
    scope: Scope
    question: Question
    recent: bool
    favoured: frozenset[int]
    embedding: Embedding | None = None
    node_keywords: dict[int, Signals] = field(default_factory=dict)

    def nearest(self, scope: Scope, limit: int, *, layers: bool) -> dict[int, float]:
        if self.embedding is None:
            return {}
        edition = self.index.db.meta("model_changes")
        found = self.index.nearest[layers].search(self.index.vectors, edition, self.embedding.vector, scope.ids, limit)
        return {item: cosine for item, cosine in found.items() if cosine > UNRELATED_COSINE}


@dataclass
class Probe:
    """Scores by item."""

    passage_words: dict[int, float] = field(default_factory=dict)
    node_words: dict[int, float] = field(default_factory=dict)
    passage_meaning: dict[int, float] = field(default_factory=dict)
    node_meaning: dict[int, float] = field(default_factory=dict)

    @property
    def node_ids(self) -> set[int]:
        return {item >> NUMBER_BITS for found in vars(self).values() for item in found}


def probed_scopes(context: Context) -> list[Scope]:
    """Notes that their date or project favours are probed apart, so that the rest cannot crowd them out."""
    scopes, catalog = [context.scope], context.index.catalog
    if context.question.dates:
        days = [day for day in catalog.dates() if context.question.date_match(day) > 0.3]
        scopes.append(context.scope.narrowed(catalog.ids_dated(days)))
    if context.recent:
        scopes.append(context.scope.narrowed(catalog.ids_dated(sorted(catalog.dates())[-_NEWEST_DAYS:])))
    if context.favoured:
        scopes.append(context.scope.narrowed(list(context.favoured)))
    return scopes


def _label_clauses(question: Question) -> list[Clause]:
    return [
        Clause(name, clause.terms, clause.weight * weight)
        for name, weight in weights.LABELS.items()
        for clause in question.clauses(name)
    ]


def probe_keywords(context: Context, scopes: list[Scope], depth: int, *, nodes: bool) -> Probe:
    probe, question = Probe(), context.question
    # Very common words cost the most to look up and decide the least. They count again once files are open.
    telling = [term for term in question.terms if 0 < term.matches < _VERY_COMMON]
    terms = telling if len(telling) > 1 else [term for term in question.terms if term.matches]
    in_passages = [term.clause(term.weight) for term in terms]
    in_nodes = [*question.clauses("body"), *_label_clauses(question)]
    for scope in scopes:
        probe.passage_words |= context.view.passages.search(in_passages, scope.among, depth)
        if nodes:
            probe.node_words |= context.view.nodes.search(in_nodes, scope.among, depth // 2)
    return probe


def probe_meaning(context: Context, scopes: list[Scope], depth: int, probe: Probe, *, nodes: bool) -> None:
    for scope in scopes:
        probe.passage_meaning |= context.nearest(scope, depth, layers=False)
        if nodes:
            probe.node_meaning |= context.nearest(scope, depth // 3, layers=True)


def places_on_the_way(context: Context, ids: Iterable[int]) -> list[Place]:
    """The nodes, and the directories between them and the top of the scope."""
    catalog, top = context.index.catalog, context.scope.among.path
    found = [place for place in catalog.places("id", ids) if not place.dormant]
    above = {path for parent in {parent_of(place.path) for place in found} for path in (*ancestors_of(parent), parent)}
    return found + catalog.places(
        "path", {path for path in above if is_within(path, top)} - {place.path for place in found}
    )


def match_nodes(context: Context, ids: Iterable[int]) -> None:
    """Fills in `context.node_keywords`. Most of this is done while the query is still being embedded."""
    known = context.node_keywords
    if new := tuple(node_id for node_id in ids if node_id not in known):
        known |= {node_id: {} for node_id in new}
        for name, clauses in ("text", context.question.clauses("body")), ("name", _label_clauses(context.question)):
            for item, score in context.view.nodes.search(clauses, Among(nodes=new), len(new)).items():
                known[item >> NUMBER_BITS][name] = score


def node_signals(context: Context, places: Sequence[Place]) -> dict[int, Signals]:
    """How well each node itself matches, by node id."""
    match_nodes(context, (place.id for place in places))
    signals = {place.id: dict(context.node_keywords[place.id]) for place in places}
    best = max((own.get("text", 0) for own in signals.values()), default=0)
    for own in signals.values():
        if "text" in own:
            own["text"] /= best
    if context.embedding and (rows := context.index.vectors.codes([first_item(place.id) for place in places])):
        cosines = cosines_to(context.embedding.vector, [row[1] for row in rows])
        for row, cosine in zip(rows, np.maximum(cosines - UNRELATED_COSINE, 0).tolist(), strict=True):
            signals[row[0] >> NUMBER_BITS]["meaning"] = cosine
    files = [place for place in places if not place.is_dir]
    newest = max((place.date for place in files), default="")
    for place in places:
        own = signals[place.id]
        own.setdefault("meaning", 0.3 * min(own.get("name", 0), 1))  # a guess, until it is embedded
        if context.question.dates and not place.is_dir:
            own["date"] = context.question.date_match(place.date)
        if place.id in context.favoured and not place.is_dir:
            own["project"] = 1
        if context.recent and not place.is_dir:
            age = (date.fromisoformat(newest) - date.fromisoformat(place.date)).days
            own["recent"] = 1 / (1 + age / _RECENT_HALF_LIFE_DAYS)
    return signals


def best_by_node(scores: dict[int, float]) -> dict[int, float]:
    return {item >> NUMBER_BITS: score for item, score in sorted(scores.items(), key=lambda pair: pair[1])}


def total(signals: Signals, table: dict[str, float]) -> float:
    return sum([value * table[name] for name, value in signals.items() if name in table])
