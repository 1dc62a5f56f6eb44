"""Makes hits on cards and on facts agree. The index cannot: the one's file stays as it is when the other's changes."""

from collections.abc import Callable
from dataclasses import replace

from ..browse.people import Roster
from ..editing.batch import Batch
from ..index.records import node_of
from ..layers.topics import keys_in
from ..layout import CARD_PATH
from ..notes.chat import without_label
from ..tree.home import Home
from .request import Request
from .scoring import Scored
from .search import Outcome


def live_search(home: Home, request: Request, search: Callable[[Request], Outcome]) -> Outcome:
    outcome = search(request)
    count, kept = len(outcome.passages), _live_passages(home, request.query, outcome)
    if len(kept) < count:  # the next best take their places
        outcome = search(replace(request, limit=request.limit + count - len(kept)))
        kept = _live_passages(home, request.query, outcome)[:count]
        outcome.confidence = outcome.confidence if kept else 0.0
    outcome.passages = kept
    return outcome


def _is_amended(roster: Roster, path: str, scored: Scored) -> bool:
    """Its line on the card was reworded, and is a hit in its place."""
    return without_label(scored.passage.text) not in roster.fact_at(path).text


def _live_passages(home: Home, query: str, outcome: Outcome) -> list[Scored]:
    """One that only a retired line made a hit is dropped."""
    ranked = [(outcome.nodes[node_of(scored.item)].path, scored) for scored in outcome.passages]
    card_paths = list(filter(CARD_PATH.fullmatch, dict(ranked)))
    on_cards = {node.id for node in outcome.nodes.values() if node.details.get("on_card")}
    if not (card_paths or on_cards):
        return outcome.passages
    roster = Roster(Batch(home))
    cards = {path: roster.live_card(path).split("\n") for path in card_paths}
    kept = []
    for path, scored in ranked:
        if node_of(scored.item) in on_cards and _is_amended(roster, path, scored):
            continue
        passage = scored.passage
        text = "\n".join(cards[path][passage.start - 1 : passage.end]) if path in cards else passage.text
        if passage.text not in text:
            has_body = any(line.strip() and not line.startswith("#") for line in text.split("\n"))
            asked = keys_in(query)
            if not has_body or (asked & keys_in(passage.text) and not asked & keys_in(text)):
                continue
            start = passage.start + len(text) - len(text.lstrip("\n"))
            text = text.strip("\n")
            scored = replace(scored, passage=passage._replace(start=start, end=start + text.count("\n"), text=text))
        kept.append(scored)
    return kept
