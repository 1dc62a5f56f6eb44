"""A message stays as it was said. If a fact that rests on it was corrected or retired, `recall` has to say so."""

from dataclasses import replace

from ..browse.people import Roster
from ..editing.batch import Batch
from ..index.records import CITES, first_item, fold_value
from ..layout import part_key
from ..notes.fact import ACTIVE, CANDIDATE, FactNote, same_statement
from ..notes.likeness import normal
from ..notes.text import split_lines
from ..notes.transcript import pieces_of
from ..retrieval.evidence import Context
from ..retrieval.scoring import Scored
from ..tree.home import Home
from .talk import Origins


def with_corrections(context: Context, origins: Origins, home: Home, chosen: list[Scored]) -> list[Scored]:
    """Such a message is marked, and what holds now comes before it. Facts are read from their files."""
    keys = {s.item: (CITES, part_key(origins[s.item].node.path)) for s in chosen if origins[s.item].is_conversation}
    citing = context.view.holders(set(keys.values())) if keys else {}
    batch, corrected = Batch(home), list[Scored]()
    roster = Roster(batch)
    for scored in chosen:
        for path in citing.get(keys.get(scored.item, ("", "")), ()):
            fact = roster.fact_at(path)
            if fact.status == CANDIDATE or (fact.status == ACTIVE and not fact.is_edited):
                continue
            if _rests_on(fact, scored, origins[scored.item].node.path, batch):
                now_at, now = _latest(context, roster, path)
                if now.status == ACTIVE and not now.is_edited and same_statement(now.text, fact.text):
                    continue  # it was only a duplicate
                scored = replace(scored, outdated=True)
                corrected += _as_passage(context, now_at, now, scored.score) if now.status == ACTIVE else []
        corrected.append(scored)
    origins.load(scored.item for scored in corrected)
    return corrected


def _rests_on(fact: FactNote, scored: Scored, part: str, batch: Batch) -> bool:
    """One that quotes a long message rests only on its own words there."""
    anchors = {uri.partition("#")[2] for uri in fact.evidence if part_key(uri) == part_key(part)}
    lines = split_lines(batch.peek(part))
    piece = next((piece for piece in pieces_of(lines) if piece.start <= scored.passage.start <= piece.end), None)
    if piece is None or f"m{piece.number}" not in anchors:
        return False
    opening = normal(fact.text)[:40]
    return opening in normal(scored.passage.text) or opening not in normal(" ".join(lines[piece.start - 1 : piece.end]))


def _latest(context: Context, roster: Roster, path: str) -> tuple[str, FactNote]:
    passed = {path}
    while (fact := roster.fact_at(path)).status != ACTIVE and fact.superseded_by:
        field = "fact", fold_value(fact.superseded_by)
        if not (paths := set(context.view.holders([field]).get(field, ())) - passed):
            break
        passed.add(path := min(paths))
    return path, fact


def _as_passage(context: Context, path: str, fact: FactNote, score: float) -> list[Scored]:
    """Nothing if it lies outside the search's scope."""
    node = context.view.node(path)
    if node is None or node.dormant or not context.view.select(context.scope.among([node.id])):
        return []
    found = context.view.passages([first_item(node.id) + 1])
    return [
        Scored(item, score, passage._replace(text=f"**{fact.subject}:** {fact.text}"))
        for item, passage in found.items()
    ]
