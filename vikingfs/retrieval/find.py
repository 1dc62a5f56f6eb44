"""`find`: gets the index and the model ready, searches, and checks the hits against the disk."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from ..browse.upper_layers import layer_of
from ..errors import ModelError, UnreadableError
from ..hashing import content_hash
from ..index.records import Node, node_of
from ..models.embedders import Embedder, Embedding
from ..results import Found, Hit
from ..sync.embedding import adopt_model, embed_if_quick, embed_jobs
from ..sync.engine import Engine
from ..tree.files import read_file, stamp_at
from ..tree.home import Home
from ..tree.paths import existing
from ..tree.scan import Scanner
from ..uri import is_within, parent_of, to_uri
from . import weights
from .cards import live_search
from .evidence import total
from .request import Request
from .scoring import Scored
from .search import Chooser, Outcome, search
from .wording import without_manner

_ROUNDS = 3
_DEEP_SECONDS = 0.6
_DEEP_PASSAGES = 60
_DEEP_STEP = 4


@dataclass
class Checked:
    outcome: Outcome
    pending: int
    warnings: list[str]


def find(engine: Engine, request: Request) -> Found:
    checked = checked_search(engine, request)
    outcome = checked.outcome
    hits = passage_hits(outcome) if request.layer == "full" else _node_hits(engine, request, outcome)
    return Found(hits, outcome.trace, outcome.confidence, checked.pending, checked.warnings)


def checked_search(engine: Engine, request: Request, choose: Chooser | None = None) -> Checked:
    target = existing(engine.home, request.subtrees[0])
    if not request.query:
        return Checked(Outcome([], {}, 0.0, []), 0, [])
    request = replace(request, query=without_manner(request.query))
    engine.catch_up()
    model = _Model(engine)
    if (top := engine.index.reader.node(target.path)) is None:
        engine.reconcile([target.path])
    model.embed_pending(top)
    embedding = engine.models.in_background(model.embed_query, request.query)
    model.check_width(embedding)
    if request.mode == "deep":
        model.embed_best(request, target.path, embedding)
    for rounds_left in reversed(range(_ROUNDS)):
        searching = partial(
            search, engine.index, engine.home.config.language, target.path, embedding=embedding, choose=choose
        )
        outcome = live_search(engine.home, request, searching)
        changed = _changed_on_disk(engine.home, list(outcome.nodes.values()))
        if not changed or not rounds_left:
            break
        # Their neighbours have probably changed too, and would come up in the next round.
        engine.reconcile([node.path for node in changed] if rounds_left == _ROUNDS - 1 else [target.path])
        model.embed_pending()
    stale = {node.id for node in changed}
    outcome.passages = [scored for scored in outcome.passages if node_of(scored.item) not in stale]
    warnings = [*model.warnings, *engine.unlistable_warnings()]
    warnings += [f"{to_uri(node.path)} is being changed or cannot be read, and is left out" for node in changed]
    return Checked(outcome, sum(engine.index.reader.backlog()) if engine.models.enabled else 0, warnings)


class _Model:
    """The embedder, for as long as it works. Without it, keywords answer and a warning says why."""

    def __init__(self, engine: Engine):
        self._engine = engine
        self.warnings: list[str] = []
        self._embedder: Embedder | None = None
        if engine.models.enabled:
            try:
                self._embedder = engine.models.embedder()
            except ModelError as error:
                self._fail(error)

    def _fail(self, error: ModelError) -> None:
        self._engine.models.note_failure(error)
        self._embedder = None
        self.warnings.append(f"searching by keywords only: {error}")

    def embed_query(self, query: str) -> Embedding | None:
        try:
            return self._embedder.embed_query(query) if self._embedder else None
        except ModelError as error:
            self._fail(error)
            return None

    def embed_pending(self, scope: Node | None = None) -> None:
        try:
            if self._embedder:
                embed_if_quick(self._engine.index, self._embedder, scope)
        except ModelError as error:
            self._fail(error)

    def check_width(self, embedding: Callable[[], Embedding | None]) -> None:
        """An endpoint can come to serve another model by the same name. A new width gives that away."""
        index = self._engine.index
        if self._engine.home.config.embedding.endpoint and (query := embedding()) and self._embedder:
            adopt_model(index, self._embedder, len(query.vector))
            self.embed_pending()

    def embed_best(self, request: Request, path: str, embedding: Callable[[], Embedding | None]) -> None:
        """Make the missing vectors of the most promising passages, for as long as `deep` may take."""
        index, deadline = self._engine.index, time.monotonic() + _DEEP_SECONDS
        if self._embedder is None or not any(index.reader.backlog()):
            return
        language = self._engine.home.config.language
        best = search(index, language, path, replace(request, limit=_DEEP_PASSAGES, layer="full"), embedding).passages
        jobs = index.reader.unembedded_among([scored.item for scored in best])
        try:
            for start in range(0, len(jobs), _DEEP_STEP):
                if time.monotonic() < deadline:
                    embed_jobs(index, self._embedder, jobs[start : start + _DEEP_STEP])
        except ModelError as error:
            self._fail(error)


def _changed_on_disk(home: Home, nodes: list[Node]) -> list[Node]:
    scanner = Scanner(home)

    def is_current(node: Node) -> bool:
        location = home.locate(node.path)
        with suppress(OSError, UnreadableError):
            return scanner.is_real_directory(parent_of(node.path)) and (
                stamp_at(location) == node.stamp or content_hash(read_file(location).data) == node.hash
            )
        return False

    return [node for node in nodes if not is_current(node)]


def passage_hit(node: Node, scored: Scored) -> Hit:
    passage = scored.passage
    return Hit(
        to_uri(node.path),
        passage.start,
        passage.end,
        round(scored.score / weights.SCALE, 4),
        passage.text,
        [*passage.headings],
        "full",
        node.date,
        node.details.get("talk", {}).get("project", "") if passage.speaker else "",
        scored.outdated,
    )


def passage_hits(outcome: Outcome) -> list[Hit]:
    return [passage_hit(outcome.nodes[node_of(scored.item)], scored) for scored in outcome.passages]


def _node_hits(engine: Engine, request: Request, outcome: Outcome) -> list[Hit]:
    """A file ranks by its best passage. A directory ranks near its best file if its own abstract matches as well."""
    best: dict[str, Hit] = {}
    for scored, hit in zip(outcome.passages, passage_hits(outcome), strict=True):
        best.setdefault(outcome.nodes[node_of(scored.item)].path, hit)
    hits = list(best.values())
    own = {
        visit.place.path: total(visit.signals, weights.DIRECTORY) for visit in outcome.files + outcome.directories[1:]
    }
    for place in (visit.place for visit in outcome.directories[1:]):
        below = max((hit.score for path, hit in best.items() if is_within(path, place.path)), default=None)
        likeness = own[place.path] / max(*own.values(), 1e-9)
        score = below * (0.55 + 0.47 * likeness) if below else own[place.path] / weights.SCALE
        hits.append(Hit(to_uri(place.path), 0, 0, round(score, 4), "", date=place.date))
    layered = []
    for hit in sorted(hits, key=lambda hit: -hit.score)[: request.limit]:
        with suppress(FileNotFoundError):  # removed just now
            text = layer_of(engine, request.layer, existing(engine.home, hit.uri), check_all=True)
            layered.append(replace(hit, text=text, layer=request.layer))
    return layered
