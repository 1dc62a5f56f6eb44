"""`recall`: one search, packed into a token budget as text that is ready for a prompt."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from ..errors import InputError
from ..index.records import node_of
from ..layout import short_uri
from ..models.tokens import token_counter
from ..results import REFUSED_BELOW, Hit, Recalled
from ..retrieval.find import Checked, checked_search, passage_hits
from ..retrieval.request import Request
from ..retrieval.scoring import Scored
from ..retrieval.search import Outcome
from ..sync.engine import Engine
from ..tree.trust import Trust
from ..uri import to_path, to_uri
from .choosing import choose
from .masking import Masker
from .packing import Packer, Part
from .talk import Origin

_TOKENS_PER_HIT, _MOST_HITS = 12, 2000
_SPELLED_SPACE = re.compile(r"&#(?:9|10|13|32);")
_LINES = re.compile(r"(.*)#L(\d{1,9})(?:-L?(\d{1,9}))?", re.DOTALL)


class Seen:
    """What the caller already has: whole nodes by URI, or lines as `uri#L3-L9` or as earlier hits."""

    def __init__(self, exclude: str | Iterable[str | Hit]):
        self._nodes: list[str] = []
        self._lines: dict[str, list[tuple[int, int]]] = {}
        self.abstracts: set[str] = set()
        self.texts: list[str] = []
        if not isinstance(exclude, Iterable):
            raise InputError(f"exclude must be a list of URIs or hits, not {exclude!r}")
        for entry in [exclude] if isinstance(exclude, str) else exclude:
            if isinstance(entry, Hit) and entry.layer != "full":
                self.abstracts.add(entry.uri)
                self.texts.append(entry.text)
            elif isinstance(entry, Hit):
                self._lines.setdefault(entry.uri, []).append((entry.start_line, entry.end_line))
                self.texts.append(entry.text)
            elif isinstance(entry, str) and (span := _LINES.fullmatch(entry)):
                self._lines.setdefault(to_uri(to_path(span[1])), []).append((int(span[2]), int(span[3] or span[2])))
            else:
                self._nodes.append(to_path(entry))
        self.abstracts.update(self._lines)

    def covers(self, hit: Hit) -> bool:
        return any(first <= hit.start_line and hit.end_line <= last for first, last in self._lines.get(hit.uri, ()))

    @property
    def paths(self) -> tuple[str, ...]:
        return tuple(self._nodes)

    @property
    def spans(self) -> int:
        return sum(map(len, self._lines.values()))


def recall(engine: Engine, request: Request, budget: int, seen: Seen, fence: bool = False) -> Recalled:
    checked, unseen = _search_past(engine, request, max(budget // _TOKENS_PER_HIT, 30), seen)
    outcome = checked.outcome
    count = token_counter(engine.home.config.tokenizer).count
    packer = Packer(budget, count, seen.texts, fence, Trust(engine.home), request.project)
    reason = _refusal(request, outcome, seen)
    if not reason:
        masker = Masker(engine)
        worthy = [
            Part(
                _readable(masker.hit(hit)),
                Origin(outcome.nodes[node_of(scored.item)]),
                scored.item,
                scored.passage.speaker,
            )
            for hit, scored in unseen
        ]
        packer.pack(worthy, seen.abstracts)
        if not packer.text:
            reason = (
                f"a budget of {budget} tokens is too small for any hit"
                if worthy
                else "all that is relevant was excluded"
            )
    if outcome.lacking and not reason:
        checked.warnings.append(f"the answer may not be there: {_lack(outcome)}")
    return Recalled(
        text=packer.text,
        tokens=packer.tokens,
        refused=bool(reason),
        reason=reason,
        hits=packer.hits,
        budget=budget,
        confidence=outcome.confidence,
        pending=checked.pending,
        warnings=checked.warnings,
        unmatched=outcome.unmatched,
        searched_for=outcome.searched_for,
    )


def _search_past(engine: Engine, request: Request, wanted: int, seen: Seen) -> tuple[Checked, list[tuple[Hit, Scored]]]:
    """Also the hits that are not seen. A long conversation has seen much, but seldom much of what one search finds."""
    request, spare = replace(request, filters=replace(request.filters, without=seen.paths)), min(3 * seen.spans, 30)
    while True:
        limit = min(wanted + spare, _MOST_HITS)
        checked = checked_search(engine, replace(request, limit=limit), partial(choose, engine))
        found = list(zip(passage_hits(checked.outcome), checked.outcome.passages, strict=True))
        unseen = [(hit, scored) for hit, scored in found if not seen.covers(hit)]
        if len(found) - len(unseen) <= spare or limit == _MOST_HITS:
            return checked, unseen
        spare = 3 * (len(found) - len(unseen))


def _readable(hit: Hit) -> Hit:
    """A transcript spells out the white space at either end of a message."""
    return replace(hit, text=_SPELLED_SPACE.sub("", hit.text)) if short_uri(to_path(hit.uri)) else hit


def _refusal(request: Request, outcome: Outcome, seen: Seen) -> str:
    if not request.query:
        return "the query is empty"
    if outcome.confidence >= REFUSED_BELOW:
        return ""
    where = " or ".join(to_uri(to_path(under)) for under in request.subtrees)
    where += ", apart from what was excluded," if seen.paths else ""
    absent = f"; no note has the words {', '.join(outcome.unmatched[:5])}" if outcome.unmatched else ""
    if outcome.lacking:
        absent = f"; {_lack(outcome)}"
    return f"nothing in {where} seems relevant (confidence {outcome.confidence:.2f}){absent}"


def _lack(outcome: Outcome) -> str:
    return f"the passages on its subject have no word like {', '.join(outcome.lacking)}"
