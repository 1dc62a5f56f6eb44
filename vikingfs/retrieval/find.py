"""`find`: gets the index and the model ready, searches, and checks the hits against the disk."""

import posixpath
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple
from weakref import WeakKeyDictionary

from ..browse.personal import Others
from ..browse.upper_layers import layer_of
from ..errors import UnreadableError
from ..hashing import content_hash
from ..index.backend import Index
from ..index.records import Node, node_of
from ..results import Found, Hit
from ..sync.engine import Engine
from ..tree.files import read_file, stamp_at
from ..tree.home import Home
from ..tree.paths import existing
from ..tree.scan import Scanner
from ..uri import is_within, parent_of, to_uri
from . import weights
from .cards import live_search
from .evidence import total
from .hits import grouped, hit_of, passage_hit
from .models import Models
from .query.wording import without_manner
from .request import Request
from .search import Chooser, Outcome, search

_ROUNDS = 3
_DEEP_SECONDS = 0.6
_DEEP_PASSAGES = 60
_DEEP_STEP = 4


class _Ready(NamedTuple):
    stamp: int
    paths: list[str]
    pending: int


_READY: WeakKeyDictionary[Index, _Ready] = WeakKeyDictionary()


@dataclass
class Checked:
    outcome: Outcome
    pending: int
    warnings: list[str]


def find(engine: Engine, request: Request) -> Found:
    checked = checked_search(engine, request)
    outcome = checked.outcome
    if request.layer == "full":
        hits = [hit_of(outcome.nodes, group) for group in grouped(outcome.passages, request.limit)]
    else:
        hits = _node_hits(engine, request, outcome)
    return Found(hits, outcome.trace, outcome.confidence, checked.pending, checked.warnings, outcome.searched_for)


def checked_search(engine: Engine, request: Request, choose: Chooser | None = None) -> Checked:
    paths = [existing(engine.home, under).path for under in request.subtrees]
    if not request.query:
        return Checked(Outcome([], {}, 0.0, []), 0, [])
    top = posixpath.commonpath(paths)
    if any(paths):
        filters = replace(request.filters, path=top, subtrees=() if top in paths else (*paths,))
        request = replace(request, filters=filters)
    engine.catch_up()
    models = _made_ready(engine, paths)
    if others := Others(engine, paths).paths:
        request = replace(request, filters=replace(request.filters, without=(*request.filters.without, *others)))
    models.check_width(without_manner(request.query))
    if request.mode == "deep":
        _embed_best(engine, models, request)
    for rounds_left in reversed(range(_ROUNDS)):
        outcome = live_search(engine.home, request, partial(search, engine, models, choose=choose))
        changed = _changed_on_disk(engine.home, list(outcome.nodes.values()))
        if not changed or not rounds_left:
            break
        # Their neighbours have probably changed too, and would come up in the next round.
        engine.reconcile([node.path for node in changed] if rounds_left == _ROUNDS - 1 else paths)
        models.embed_pending()
    stale = {node.id for node in changed}
    outcome.passages = [scored for scored in outcome.passages if node_of(scored.item) not in stale]
    warnings = [*models.warnings, *engine.unlistable_warnings()]
    warnings += [f"{to_uri(node.path)} is being changed or cannot be read, and is left out" for node in changed]
    return Checked(outcome, _pending(engine), warnings)


def _made_ready(engine: Engine, paths: list[str]) -> Models:
    """Indexes and embeds what the search should not go without. Until the next commit, nothing more can come of that."""
    index = engine.index
    stamp, ready = index.stamp(), _READY.get(index)
    if ready and stamp is not None and (ready.stamp, ready.paths) == (stamp, paths):
        return Models(engine, is_chosen=True)
    nodes = index.reader.nodes_at(paths)
    if unindexed := sorted(set(paths) - {node.path for node in nodes}):
        engine.reconcile(unindexed)
        nodes = index.reader.nodes_at(paths)
    models = Models(engine)
    by_path = {node.path: node for node in nodes}
    for path in paths:
        models.embed_pending(by_path.get(path))
    if stamp is not None and not (unindexed or models.warnings):
        _READY[index] = _Ready(stamp, paths, _pending(engine))
    return models


def _pending(engine: Engine) -> int:
    if not engine.models.enabled:
        return 0
    ready = _READY.get(index := engine.index)
    return ready.pending if ready and ready.stamp == index.stamp() else sum(index.reader.backlog())


def _embed_best(engine: Engine, models: Models, request: Request) -> None:
    """Make the missing vectors of the most promising passages, for as long as `deep` may take."""
    reader, deadline = engine.index.reader, time.monotonic() + _DEEP_SECONDS
    if models.can_embed and any(reader.backlog()):
        best = search(engine, models, replace(request, limit=_DEEP_PASSAGES, layer="full", mode="tree")).passages
        jobs = reader.unembedded_among([scored.item for scored in best])
        for start in range(0, len(jobs), _DEEP_STEP):
            if time.monotonic() < deadline:
                models.embed(jobs[start : start + _DEEP_STEP])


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
