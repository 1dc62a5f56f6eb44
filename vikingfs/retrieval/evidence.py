"""What the indexes hold on a question: the best passages and nodes anywhere in the scope."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from itertools import islice

from ..index.analysis import Analysis
from ..index.queries import Clause, Near, Scope, Search
from ..index.records import Node, Place, first_item, node_of
from ..index.view import Scores, View
from ..models.embedders import Embedding, Vectors
from ..tree.obsidian import lies_in_templates
from ..uri import name_of, parent_of, stem_of
from . import weights
from .confidence import Calibration
from .query.question import Question, any_of
from .query.terms import Term

Signals = dict[str, float]

UNRELATED_COSINE = 0.15
"""Texts on different subjects reach about this."""
_TEXTS_SCORED = 2  # times the depth of the probe
_BELOW_THE_LIST = 0.8  # of its last score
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
    embed: Callable[[str], Embedding | None] = lambda _: None
    """Another text, with the same model."""
    lacking: list[str] = field(default_factory=list)
    """The words for what is asked of someone, if the notes on them have nothing like it."""
    calibration: Calibration = field(default_factory=Calibration)
    places: dict[int, Place] = field(default_factory=dict)
    nodes: dict[int, Node] = field(default_factory=dict)
    _terms_in: dict[str, list[Term]] = field(default_factory=dict)

    @cached_property
    def favoured(self) -> frozenset[int]:
        return frozenset(self.view.select(Scope(project=self.project)) if self.project else ())

    def is_template(self, path: str) -> bool:
        return lies_in_templates(path, self.template_folders)

    def terms_in(self, name: str) -> list[Term]:
        """Those of the question that a name or path holds."""
        if name not in self._terms_in:
            stems = self.analysis.terms_in_name(name)
            self._terms_in[name] = [term for term in self.question.terms if stems.issuperset(term.forms[0])]
        return self._terms_in[name]

    def terms_in_name(self, place: Place) -> list[Term]:
        return self.terms_in((name_of if place.is_dir else stem_of)(place.path))


@dataclass
class Best:
    """The scores of a search of the nodes, as far as its limit let them through."""

    scores: Scores = field(default_factory=dict)
    ceiling: float = 0.0
    """No other node scores more. 0 if no other matches."""

    def add(self, found: Scores, limit: int) -> None:
        self.scores |= found
        if len(found) >= limit:
            self.ceiling = min(min(found.values()), self.ceiling or float("inf"))


@dataclass
class Probe:
    passage_words: Scores = field(default_factory=dict)
    passage_meaning: Scores = field(default_factory=dict)
    node_meaning: Scores = field(default_factory=dict)
    texts: Best = field(default_factory=Best)
    names: Best = field(default_factory=Best)
    words_by_node: dict[int, float] = field(default_factory=dict)
    meaning_by_node: dict[int, float] = field(default_factory=dict)
    """Of each node's best passage."""
    node_ids: set[int] = field(default_factory=set)
    """The candidates for the walk."""
    has_passage_vectors: bool = False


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


def probed(context: Context, vector: Callable[[], Vectors | None], depth: int, *, nodes: bool) -> Probe:
    probe, question = Probe(), context.question
    scopes = probed_scopes(context) if nodes else [context.scope]
    terms = question.telling
    in_passages = [clause for term in terms if term.matches for clause in term.clauses(term.weight)]
    in_texts, in_labels = (
        [
            Clause(field, form, term.weight * share)
            for field, share in fields.items()
            for term in terms
            for form in term.words_in(field)
        ]
        for fields in ({"body": 1.0}, weights.LABELS)
    )
    of_passages = [Search("passages", in_passages, scope, depth) for scope in scopes]
    if question.phrases:
        of_passages.append(Search("passages", in_passages + any_of(question.phrases), scopes[0], depth // 2))
    of_nodes = [
        Search("nodes", clauses, scope, limit)
        for scope in scopes
        if nodes
        for clauses, limit in [(in_texts, _TEXTS_SCORED * depth), (in_labels, depth)]
    ]
    nears = [Near("passages", scope, depth) for scope in scopes]
    nears += [Near("nodes", scope, depth // 3) for scope in scopes if nodes]
    results = context.view.probe(of_passages + of_nodes, nears, vector)
    for found in islice(results, len(of_passages)):
        probe.passage_words |= found
    probe.words_by_node = _best_by_node(probe.passage_words)
    for _ in scopes if nodes else ():
        probe.texts.add(texts := next(results), _TEXTS_SCORED * depth)
        probe.names.add(names := next(results), depth)
        guess = _BELOW_THE_LIST * probe.texts.ceiling
        both = texts | {item: score + texts.get(item, guess) for item, score in names.items()}
        best = sorted(both, key=both.__getitem__, reverse=True)[: depth // 2]
        probe.node_ids.update(map(node_of, best), context.named)
    for near, found in zip(nears, results, strict=True):  # only these wait for the model
        related = {item: cosine for item, cosine in found.items() if cosine > UNRELATED_COSINE}
        (probe.node_meaning if near.table == "nodes" else probe.passage_meaning).update(related)
        probe.has_passage_vectors |= near.table == "passages" and bool(found)
    probe.meaning_by_node = _best_by_node(probe.passage_meaning)
    probe.node_ids.update(map(node_of, probe.node_meaning), probe.words_by_node, probe.meaning_by_node)
    return probe


def paths_of(context: Context, ids: set[int]) -> dict[int, str]:
    """Only those that are not yet known are asked for."""
    known = context.places
    if unknown := ids - known.keys():
        known |= {place.id: place for place in context.view.places(unknown)}
    return {node: known[node].path for node in ids if node in known and not known[node].dormant}


def nodes_of(context: Context, ids: set[int]) -> dict[int, Node]:
    """The same for whole nodes."""
    known = context.nodes
    if unknown := ids - known.keys():
        known |= {node.id: node for node in context.view.nodes(unknown)}
    return {node: known[node] for node in sorted(ids) if node in known}


def _name_signal(context: Context, names: Best, place: Place, asked: set[str]) -> float:
    """For a node that is not among the best, its path tells nearly as much as another search."""
    if (item := first_item(place.id)) in names.scores or not names.ceiling:
        return names.scores.get(item, 0)
    in_folder = sum([term.weight for term in context.terms_in(parent_of(place.path)) if term.word in asked])
    in_name = sum([term.weight for term in context.terms_in_name(place) if term.word in asked])
    return min(weights.LABELS["folder"] * in_folder + weights.LABELS["name"] * in_name, names.ceiling)


def text_signals(probe: Probe, ids: set[int]) -> dict[int, float]:
    """Relative to the best of these nodes. For one that is not among the best of all, it is a guess."""
    guess = _BELOW_THE_LIST * probe.texts.ceiling
    scores = {node: probe.texts.scores.get(first_item(node), guess) for node in ids}
    best = max(scores.values(), default=0) or 1
    return {node: score / best for node, score in scores.items()}


def node_signals(context: Context, probe: Probe, places: Sequence[Place], cosines: Scores) -> dict[int, Signals]:
    """How well each node itself matches, by node id."""
    texts, signals = text_signals(probe, {place.id for place in places if not place.is_dir}), dict[int, Signals]()
    asked = {term.word for term in context.question.telling}
    files = [place for place in places if not place.is_dir]
    newest = max((place.date for place in files), default="")
    for place in places:
        name, cosine = _name_signal(context, probe.names, place, asked), cosines.get(first_item(place.id))
        # Until it is embedded, its name is the best guess at its meaning.
        meaning = 0.3 * min(name, 1) if cosine is None else max(cosine - UNRELATED_COSINE, 0)
        own = signals[place.id] = {"text": texts.get(place.id, 0), "name": name, "meaning": meaning}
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


def _best_by_node(scores: Scores) -> dict[int, float]:
    return {node_of(item): scores[item] for item in sorted(scores, key=scores.__getitem__)}


def total(signals: Signals, table: dict[str, float]) -> float:
    summed = 0.0
    for name, value in signals.items():
        if name in table:
            summed += value * table[name]
    return summed
