"""Writes into both files what an edit of a card, or of a fact's file, has made of the other."""

from difflib import SequenceMatcher

from ...editing.batch import Batch
from ...layout import CARD_PATH, FACT_PATH, card_of
from ...notes.fact import ACTIVE, mark_of, parse
from ...notes.item_list import ItemList
from .facts import Facts
from .peers import Peers


def is_card_or_fact(path: str) -> bool:
    return bool(CARD_PATH.fullmatch(path) or FACT_PATH.fullmatch(path))


def as_believed(batch: Batch, path: str, text: str) -> str:
    """A file's text, as agents are told it."""
    if CARD_PATH.fullmatch(path):
        live = Peers(batch).live_card(path)
        return text if live.split() == text.split() else live
    if FACT_PATH.fullmatch(path) and (written := parse(path, text).text):
        head, _, tail = text.rpartition(written)
        return head + Peers(batch).fact_at(path).text + tail if head else text
    return text


def bring_in_step(batch: Batch, facts: Facts, path: str, before: str) -> None:
    """With the file's text from `before`, a line is followed however much it was changed."""
    is_card = bool(CARD_PATH.fullmatch(path))
    if not (peer := facts.peers.resolve(path.split("/")[1] if is_card else facts.get(path).subject)):
        return
    for fact, line in facts.amended(peer):
        facts.adopt(fact, line)
    if is_card:
        _follow_card(batch, facts, peer, before)
    for fact in facts.all(peer):
        note, is_this = facts.note(fact), not is_card and fact.id == facts.get(path).id
        old_text = parse(path, before).text if is_this and before else fact.text
        if fact.status == ACTIVE and {mark_of(old_text), note.mark or mark_of(fact.text)} != {mark_of(fact.text)}:
            facts.note_edit(fact, old_text)
    written = {mark_of(item.text) for item in ItemList(batch.peek(card_of(peer))).items}
    facts.peers.strike(peer, written - set(map(mark_of, facts.peers.card(peer))))


def _follow_card(batch: Batch, facts: Facts, peer: str, before: str) -> None:
    old, new = ([item.text for item in ItemList(text).items] for text in (before, batch.peek(card_of(peer))))
    for change, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        is_reworded = change == "replace" and end - start == new_end - new_start
        for place, line in enumerate(old[start:end] if change != "equal" else ()):
            for fact in (each for each in facts.saying(peer, line) if each.status == ACTIVE and line not in new):
                if is_reworded and (now := new[new_start + place]) not in old:
                    facts.correct(fact, now, "")
                else:
                    batch.warnings.append(f"{line!r} has left the card, but is still a fact; retract it if it is wrong")
