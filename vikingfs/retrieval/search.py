"""One search over one consistent view of the index."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from ..index.analysis import analysis_for
from ..index.queries import Scope
from ..index.records import Node, fold_value, node_of
from ..index.view import View
from ..models.embedders import Vectors
from ..results import Step
from ..sync.engine import Engine
from ..tree.obsidian import template_folders
from .confidence import Calibration, calibration_for, confidence
from .deep import deepened
from .evidence import Context, nodes_of, probed
from .hits import grouped
from .models import Models
from .query.narrowing import Names, named_notes, narrowed
from .query.question import Question, parse_question
from .query.spelling import corrected
from .query.terms import Vocabulary
from .query.wording import without_manner
from .request import Request
from .scoring import Scored, in_place, rank_files, rank_flat
from .trace import trace_of, with_second_round
from .walk import Visit, Walker


class Effort(NamedTuple):
    probe: int
    files: int
    shortlist: int


_FOR_A_HIT, _FEWEST_HITS = Effort(5, 1, 6), 10
_IN_SIGHT = 1.6  # nodes, for each file that is opened
_NAMED = 0.9  # the confidence that a note's own name gives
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
    calibration: Calibration = field(default_factory=Calibration)
    searched_for: str = ""
    lacking: list[str] = field(default_factory=list)
    trace: list[Step] = field(default_factory=list)
    files: list[Visit] = field(default_factory=list)
    directories: list[Visit] = field(default_factory=list)


Chooser = Callable[[Context, list[Scored], float], tuple[list[Scored], float]]
"""Has the last word on the passages and the confidence, while the view is still open."""


def search(engine: Engine, models: Models, request: Request, choose: Chooser | None = None) -> Outcome:
    effort, is_flat = _effort(request), request.mode == "flat"
    typed = without_manner(request.query)
    models.embedding(typed)  # it is made while the keywords are looked up
    names = Names([request.query, typed])
    with engine.index.read(partial(_rehearse, engine, request, typed, names)) as view:
        context, unmatched, dimensions = _read_query(engine, models, request, typed, names, view)
        question, embedding = context.question, models.embedding(context.question.text)

        def vector() -> Vectors | None:
            # To a model that knows only English, all Russian is about the same thing.
            made = embedding() if question.is_english or not engine.models.is_default else None
            context.embedding = made if made and len(made.vector) == dimensions else None
            return context.embedding.vector if context.embedding else None

        probe = probed(context, vector, effort.probe, nodes=not is_flat)
        context.calibration = calibration_for(engine.home.config.embedding.model if context.embedding else "", question)
        if is_flat:
            walk, ranking = None, rank_flat(context, probe)
        else:
            walk = Walker(context, probe, _in_sight(context, request, effort)).walk(effort.files, request.limit)
            ranking = rank_files(context, walk.files, probe, effort.shortlist)
        cosine = max([ranking.cosine, *probe.node_meaning.values()]) if context.embedding else None
        passages, led_to = ranking.passages, dict[int, int]()
        if request.mode == "deep":
            passages, led_to = deepened(context, passages, partial(models.judge, is_english=question.is_english))
        passages = in_place(context, passages)
        sure = confidence(question, ranking.coverage, cosine, context.calibration)
        sure = max(sure, _NAMED * bool(context.named)) if passages else 0.0
        if choose:
            context.embed = lambda text: models.embedding(text)()
            passages, sure = choose(context, passages, sure)
        if choose or request.is_listing:
            passages = passages[: request.limit]
        elif request.layer == "full":
            shown = {each.item for group in grouped(passages, request.limit) for each in group.passages + group.copies}
            passages = [scored for scored in passages if scored.item in shown]
        nodes = nodes_of(context, {node_of(scored.item) for scored in passages})
    outcome = Outcome(passages, nodes, sure, unmatched, question, context.embedding is not None, context.calibration)
    outcome.lacking = context.lacking
    outcome.searched_for = "" if question.text == typed else question.text
    if walk:
        outcome.files, outcome.directories = walk.files, walk.directories
        if not (request.is_listing or choose):
            outcome.trace = with_second_round(trace_of(context, walk, ranking.words()), context, passages, led_to)
    return outcome


def _effort(request: Request) -> Effort:
    usual = _LISTING if request.is_listing else _EFFORT[request.mode]
    files = request.limit // 6 if request.layer == "full" else request.limit
    if usual is _EFFORT["tree"] and request.layer == "full":  # a short list needs less
        hits = max(request.limit, _FEWEST_HITS)
        usual = Effort(*(min(most, each * hits) for most, each in zip(usual, _FOR_A_HIT, strict=True)))
    shortlist = max(usual.shortlist, 2 * request.limit)
    return Effort(max(usual.probe, request.limit, 2 * files), max(usual.files, files), shortlist)


def _in_sight(context: Context, request: Request, effort: Effort) -> int | None:
    """No limit where a node's worth shows only in its date or path."""
    is_plain = not (context.question.names_a_time or context.recent or context.favoured or context.template_folders)
    return max(int(_IN_SIGHT * effort.files), request.limit) if is_plain and request.layer == "full" else None


def _rehearse(engine: Engine, request: Request, text: str, names: Names, view: View) -> None:
    languages = view.outline(names.fields).languages
    question = parse_question(
        text, Vocabulary(analysis_for(engine.home.config.language), view, request.filters, languages)
    )
    if question.names_a_time or request.recent:
        view.dates()
    if request.project:
        view.select(Scope(project=fold_value(request.project)))


def _read_query(
    engine: Engine, models: Models, request: Request, text: str, names: Names, view: View
) -> tuple[Context, list[str], int]:
    """Also the words, as they were typed, that occur nowhere in the scope, and the length of the stored vectors."""
    languages, dimensions, holders = view.outline(names.fields)
    vocabulary = Vocabulary(analysis_for(engine.home.config.language), view, request.filters, languages)
    question, scope = parse_question(text, vocabulary), narrowed(vocabulary, request.require, request.without)
    unmatched = [term.word for term in question.terms if not term.matches]
    named = named_notes(view, scope, names.paths_among(holders))
    if not named and (meant := corrected(question, vocabulary, models.is_word)):
        question, names = parse_question(meant, vocabulary), Names([meant])
        named = named_notes(view, scope, names.paths_among(view.holders(names.fields)))
    context = Context(view, vocabulary.analysis, scope, question, request.recent, fold_value(request.project), named)
    if question.words.isdisjoint(("template", "templates")):
        context.template_folders = template_folders(engine.home.root)
    return context, unmatched, dimensions
