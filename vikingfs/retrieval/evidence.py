"""What the indexes hold on a question: the best passages and nodes anywhere in the scope."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property

import numpy as np

from ..index.analysis import Analysis
from ..index.codes import cosines_to
from ..index.queries import Clause, Near, Scope, Search
from ..index.records import Place, first_item, node_of
from ..index.view import View
from ..models.embedders import Embedding
from ..uri import ancestors_of, composed, is_within, parent_of
from . import weights
from .confidence import Calibration
from .query.question import Question, any_of

Signals = dict[str, float]

UNRELATED_COSINE = 0.15
"""Texts on different subjects reach about this."""
_VERY_COMMON = 40_000
_NEWEST_DAYS = 30
_RECENT_HALF_LIFE_DAYS = 90


@dataclass
class Context:
    """What every stage of one search shares."""

    view: View
    analysis: Analysis
    scope: Scope
    question: Question
    recent: bool
    project: str
    named: frozenset[int]
    """The notes whose name is the query."""
    template_folders: tuple[str, ...] = ()
    embedding: Embedding | None = None
    calibration: Calibration = field(default_factory=Calibration)
    places: dict[int, Place] = field(default_factory=dict)
    node_keywords: dict[int, Signals] = field(default_factory=dict)

    @cached_property
    def favoured(self) -> frozenset[int]:
        return frozenset(self.view.select(Scope(project=self.project)) if self.project else ())

    def is_template(self, path: str) -> bool:
        return any(is_within(composed(path), folder) for folder in self.template_folders)


@dataclass
class Probe:
    """Scores by item."""

    passage_words: dict[int, float] = field(default_factory=dict)
    node_words: dict[int, float] = field(default_factory=dict)
    passage_meaning: dict[int, float] = field(default_factory=dict)
    node_meaning: dict[int, float] = field(default_factory=dict)

    @property
    def node_ids(self) -> set[int]:
        return {node_of(item) for found in vars(self).values() for item in found}


def probed_scopes(context: Context) -> list[Scope]:
    """Notes that their date or project favours are probed apart, so that the rest cannot crowd them out."""
    scopes, scope, question = [context.scope], context.scope, context.question
    days = context.view.dates() if question.names_a_time or context.recent else []
    if question.names_a_time:
        scopes.append(replace(scope, days=tuple(day for day in days if question.date_match(day) > 0.3)))
    if context.recent:
        scopes.append(replace(scope, days=tuple(days[-_NEWEST_DAYS:])))
    if context.favoured:
        scopes.append(scope.among(context.favoured))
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
    in_passages = [clause for term in terms for clause in term.clauses(term.weight)]
    in_nodes = [*question.clauses("body"), *_label_clauses(question)]
    searches = [Search("passages", in_passages, scope, depth) for scope in scopes]
    searches += [Search("passages", in_passages + any_of(question.phrases), scopes[0], depth // 2)] * bool(
        question.phrases
    )
    searches += [Search("nodes", in_nodes, scope, depth // 2) for scope in scopes if nodes]
    for search, found in zip(searches, context.view.match(searches), strict=True):
        (probe.node_words if search.table == "nodes" else probe.passage_words).update(found)
    probe.node_words |= {first_item(node): 1.0 for node in context.named if nodes}
    return probe


def probe_meaning(context: Context, scopes: list[Scope], depth: int, probe: Probe, *, nodes: bool) -> None:
    if context.embedding is None:
        return
    searches = [Near("passages", scope, depth) for scope in scopes]
    searches += [Near("nodes", scope, depth // 3) for scope in scopes if nodes]
    for search, found in zip(searches, context.view.nearest(context.embedding.vector, searches), strict=True):
        related = {item: cosine for item, cosine in found.items() if cosine > UNRELATED_COSINE}
        (probe.node_meaning if search.table == "nodes" else probe.passage_meaning).update(related)


def places_on_the_way(context: Context, ids: set[int]) -> list[Place]:
    """The nodes, and the directories between them and the top of the scope. Only those not yet known are asked for."""
    known, top = context.places, context.scope.path
    if unknown := ids - known.keys():
        known |= {place.id: place for place in context.view.places(unknown)}
    found = [known[node] for node in sorted(ids & known.keys()) if not known[node].dormant]
    above = {path for parent in {parent_of(place.path) for place in found} for path in (*ancestors_of(parent), parent)}
    above = {path for path in above if is_within(path, top)} - {place.path for place in found}
    if unseen := above - {place.path for place in known.values()}:
        known |= {place.id: place for place in context.view.places(paths=unseen)}
    return found + [place for place in known.values() if place.path in above]


def match_nodes(context: Context, ids: Iterable[int]) -> None:
    """Fills in `context.node_keywords`. Most of this is done while the query is still being embedded."""
    known = context.node_keywords
    if new := tuple(node_id for node_id in ids if node_id not in known):
        known |= {node_id: {} for node_id in new}
        clauses = {"text": context.question.clauses("body"), "name": _label_clauses(context.question)}
        searches = [Search("nodes", each, Scope(nodes=new), len(new)) for each in clauses.values()]
        for name, found in zip(clauses, context.view.match(searches), strict=True):
            for item, score in found.items():
                known[node_of(item)][name] = score


def node_signals(context: Context, places: Sequence[Place]) -> dict[int, Signals]:
    """How well each node itself matches, by node id."""
    match_nodes(context, (place.id for place in places))
    signals = {place.id: dict(context.node_keywords[place.id]) for place in places}
    best = max((own.get("text", 0) for own in signals.values()), default=0)
    for own in signals.values():
        if "text" in own:
            own["text"] /= best
    if context.embedding and (codes := context.view.vectors([first_item(place.id) for place in places])):
        cosines = cosines_to(context.embedding.vector, [code.vector for code in codes.values()])
        for item, cosine in zip(codes, np.maximum(cosines - UNRELATED_COSINE, 0).tolist(), strict=True):
            signals[node_of(item)]["meaning"] = cosine
    files = [place for place in places if not place.is_dir]
    newest = max((place.date for place in files), default="")
    for place in places:
        own = signals[place.id]
        own.setdefault("meaning", 0.3 * min(own.get("name", 0), 1))  # a guess, until it is embedded
        if context.question.names_a_time and not place.is_dir:
            own["date"] = context.question.date_match(place.date)
        if place.id in context.named:
            own["named"] = 1
        if place.id in context.favoured and not place.is_dir:
            own["project"] = 1
        if context.recent and not place.is_dir:
            age = (date.fromisoformat(newest) - date.fromisoformat(place.date)).days
            own["recent"] = 1 / (1 + age / _RECENT_HALF_LIFE_DAYS)
    return signals


def best_by_node(scores: dict[int, float]) -> dict[int, float]:
    return {node_of(item): score for item, score in sorted(scores.items(), key=lambda pair: pair[1])}


def total(signals: Signals, table: dict[str, float]) -> float:
    return sum([value * table[name] for name, value in signals.items() if name in table])
