"""One search over one consistent view of the index."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ..index.analysis import analysis_for
from ..index.backend import Index
from ..index.records import Node, fold_value, node_of
from ..models.embedders import Embedding
from ..results import Step
from .confidence import confidence
from .evidence import Context, match_nodes, places_on_the_way, probe_keywords, probe_meaning, probed_scopes
from .question import Question, parse_question
from .request import Request
from .scoring import Scored, rank_files, rank_flat
from .terms import Vocabulary
from .trace import trace_of
from .walk import Visit, Walker


class Effort(NamedTuple):
    probe: int
    files: int
    shortlist: int


_SHORTLIST_FLOOR = 80
_LISTING = Effort(60, 16, 60)
_EFFORT = {"tree": Effort(100, 20, 300), "flat": Effort(200, 0, 0), "deep": Effort(600, 64, 1500)}


@dataclass
class Outcome:
    passages: list[Scored]
    nodes: dict[int, Node]
    """The files of those passages, by id."""
    confidence: float
    unmatched: list[str]
    """The question's words that occur nowhere in the scope."""
    question: Question | None = None
    has_model: bool = False
    trace: list[Step] = field(default_factory=list)
    files: list[Visit] = field(default_factory=list)
    directories: list[Visit] = field(default_factory=list)


Chooser = Callable[[Context, list[Scored], float], tuple[list[Scored], float]]
"""Has the last word on the passages and the confidence, while the view is still open."""


def search(
    index: Index,
    language: str,
    path: str,
    request: Request,
    embedding: Callable[[], Embedding | None],
    choose: Chooser | None = None,
) -> Outcome:
    """`embedding` waits for the query's vector, which is made while the keywords are looked up."""
    effort, is_flat = _EFFORT[request.mode], request.mode == "flat"
    wanted_files = request.limit // 6 if request.layer == "full" else request.limit
    depth = max(effort.probe, request.limit, 2 * wanted_files)
    shortlist = max(effort.shortlist, 2 * request.limit)
    if request.is_listing:
        effort, depth, shortlist = (
            _LISTING,
            max(_LISTING.probe, request.limit),
            max(_LISTING.shortlist, 2 * request.limit),
        )
    elif request.mode == "tree" and request.layer == "full":
        shortlist = min(shortlist, _SHORTLIST_FLOOR + 5 * request.limit)
    scope = replace(request.filters, path=path)
    with index.read() as view:
        question = parse_question(request.query, Vocabulary(analysis_for(language), view, scope))
        context = Context(view, analysis_for(language), scope, question, request.recent, fold_value(request.project))
        scopes = [scope] if is_flat else probed_scopes(context)
        probe = probe_keywords(context, scopes, depth, nodes=not is_flat)
        if not is_flat:
            match_nodes(context, (place.id for place in places_on_the_way(context, probe.node_ids)))
        context.embedding = embedding()
        if context.embedding and len(context.embedding.vector) != view.vector_space()[1]:
            context.embedding = None
        probe_meaning(context, scopes, depth, probe, nodes=not is_flat)
        if is_flat:
            walk, ranking = None, rank_flat(context, probe)
        else:
            walk = Walker(context, probe).walk(max(effort.files, wanted_files), request.limit)
            ranking = rank_files(context, walk.files, probe, shortlist)
        cosine = max([ranking.cosine, *probe.node_meaning.values()]) if context.embedding else None
        passages, sure = ranking.passages, confidence(question, ranking.coverage, cosine) if ranking.passages else 0.0
        if choose:
            passages, sure = choose(context, passages, sure)
        passages = passages[: request.limit] if request.layer == "full" else passages
        nodes = {node.id: node for node in view.nodes({node_of(scored.item) for scored in passages})}
    unmatched = [term.word for term in question.terms if not term.matches]
    outcome = Outcome(passages, nodes, sure, unmatched, question, context.embedding is not None)
    if walk:
        outcome.files, outcome.directories = walk.files, walk.directories
        outcome.trace = [] if request.is_listing or choose else trace_of(context, walk, ranking.words())
    return outcome
