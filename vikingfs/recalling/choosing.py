"""Chooses among a search's passages those that are worth a place in a prompt, and adds what the search cannot find."""

import re
from dataclasses import replace

from ..index.records import fold_value, node_of
from ..notes.chat import without_label
from ..notes.passages import Passage
from ..notes.periods import is_past
from ..notes.transcript import is_person
from ..results import REFUSED_BELOW
from ..retrieval.confidence import confidence
from ..retrieval.evidence import UNRELATED_COSINE, Context
from ..retrieval.scoring import Scored
from ..retrieval.weights import SCALE
from ..sync.engine import Engine
from .corrections import with_corrections
from .days import on_those_days
from .later import said_later
from .matter import chance_of_its_matter
from .talk import Origins

# Shares of the best hit's score that make a passage worth its tokens, and worth following into later talk.
_WORTH_TOKENS, _WORTH_IN_TALK, _WORTH_ELSEWHERE, _WORTH_FOLLOWING = 0.45, 0.5, 0.75, 0.75
_OWN_SHARE = 0.4
_USERS_WORD, _SAME_ANSWER = 1.5, 0.6
_EARLIER, _LATER = 2, 4
# What a later message needs to be added, and to mark the earlier one: its chance, and its closeness.
_WORTH_ADDING, _OUTDATES = 0.025, 0.1
_NEAR, _ON_THE_MATTER = 0.24, 0.3
_SOUNDS_CHANGED = -2.5
_TROUBLE = re.compile(r"error|exception|\bfail|\bfix|\bcrash|\bbroke|\bbug\b|traceback|\bstuck\b", re.IGNORECASE)
_ANSWER_WITHIN = 8
_SURE_OF_A_DAY = 0.995


def choose(engine: Engine, context: Context, ranked: list[Scored], sure: float) -> tuple[list[Scored], float]:
    """In the order in which they deserve room, with the confidence."""
    origins = Origins(context)
    origins.load(scored.item for scored in ranked)
    if sure >= REFUSED_BELOW and engine.models.is_default:  # for which its thresholds were set
        chance, context.lacking = chance_of_its_matter(context, ranked)
        sure = min(sure, chance)
    chosen, sure = _chosen(context, origins, ranked, sure, engine.models.is_default)
    chosen = with_corrections(context, origins, engine.home, chosen) if sure >= REFUSED_BELOW else chosen
    return _without_echoes(origins, _once_each(chosen)), sure


def _chosen(
    context: Context, origins: Origins, ranked: list[Scored], sure: float, is_default_model: bool
) -> tuple[list[Scored], float]:
    question = context.question
    ranked = _worthy(context, origins, _users_first(origins, _without_echoes(origins, ranked)))
    is_about_then = question.is_dated and (not question.has_subject or (question.asks and is_past(question.text)))
    if is_about_then and (told := [replace(scored, score=SCALE / 2) for scored in on_those_days(context, origins)]):
        found = ranked if question.has_subject and sure >= REFUSED_BELOW else []
        on_the_day = [scored for scored in found if scored.on_the_day]
        notes = [scored for scored in found if not origins[scored.item].is_said]  # their dates say less
        # Of a calendar day people often tell long afterwards, in ways that only the words find.
        first, last = (on_the_day[:3] or notes[:2], on_the_day) if question.periods else (found, [])
        return _once_each([*first, *told, *last]), max(sure, _SURE_OF_A_DAY)
    if question.is_dated and not question.has_subject and question.asks:
        return [], 0.0
    if not ranked:
        return [], 0.0
    if sure < REFUSED_BELOW:
        return ranked, sure
    later, outdated = ([], set()) if is_about_then else _changes(context, origins, ranked, is_default_model)
    is_trouble = bool(_TROUBLE.search(question.text))
    answers = [answer for scored in ranked[:2] for answer in _answers(context, origins, scored, is_trouble)]
    ordered = [ranked[0], *(answers if is_trouble else []), *later[:2], *ranked[1:2], *later, *answers, *ranked]
    own = {scored.item: scored for scored in (*ordered, *ranked)}
    return [replace(own[s.item], outdated=s.item in outdated) for s in _once_each(ordered)], sure


def _once_each(passages: list[Scored]) -> list[Scored]:
    return list({scored.item: scored for scored in passages}.values())


def _without_echoes(origins: Origins, ranked: list[Scored]) -> list[Scored]:
    """A fact that only quotes a message adds nothing beside it."""
    said = [scored.passage for scored in ranked if origins[scored.item].is_conversation]

    def is_echo(fact: Passage) -> bool:
        return any(fold_value(p.speaker) == fact.speaker and without_label(fact.text) in p.text for p in said)

    return [s for s in ranked if not (origins[s.item].is_fact and is_echo(s.passage))]


def _users_first(origins: Origins, ranked: list[Scored]) -> list[Scored]:
    """An assistant repeats the user's subject at length, so each further line of its answers counts for less."""
    shown: dict[int, int] = {}
    adjusted = []
    for scored in ranked:
        origin, node = origins[scored.item], node_of(scored.item)
        if origin.is_conversation and not is_person(scored.passage.speaker):
            shown[node] = shown.get(node, -1) + 1
            scored = replace(scored, score=scored.score - _USERS_WORD - _SAME_ANSWER * shown[node])
        adjusted.append(scored)
    return sorted(adjusted, key=lambda scored: -scored.score)


def _worthy(context: Context, origins: Origins, ranked: list[Scored]) -> list[Scored]:
    """Talk from outside the project has to be about the question by itself."""

    def own_match(scored: Scored) -> float:
        return scored.words + scored.cosine - UNRELATED_COSINE

    best = max(map(own_match, ranked), default=0)

    def is_worthy(scored: Scored) -> bool:
        origin, share = origins[scored.item], scored.score / ranked[0].score
        if not origin.is_conversation:
            return share >= _WORTH_TOKENS
        if own_match(scored) < _OWN_SHARE * best and scored is not ranked[0]:  # it only stands near a match
            return False
        if not context.project or origin.is_in(context.project):
            return share >= _WORTH_IN_TALK
        cosine = scored.cosine if context.embedding else None
        sure = confidence(context.question, scored.coverage, cosine, context.calibration)
        return share >= _WORTH_ELSEWHERE and sure >= REFUSED_BELOW

    return list(filter(is_worthy, ranked)) if ranked and ranked[0].score > 0 else ranked[:1]


def _changes(
    context: Context, origins: Origins, ranked: list[Scored], is_default_model: bool
) -> tuple[list[Scored], set[int]]:
    """What may have changed the best statements since, and which of those it may have outdated."""
    said = [s for s in ranked[:10] if origins[s.item].is_said and s.score >= _WORTH_FOLLOWING * ranked[0].score]
    earlier = sorted(said, key=lambda scored: not is_person(scored.passage.speaker))[:_EARLIER]
    found = said_later(context, origins, earlier, ranked, is_default_model) if earlier else []
    found = [later for later in found if later.closeness >= _NEAR][:_LATER]
    changes = [
        later
        for later in found
        if later.chance >= _OUTDATES and later.closeness >= _ON_THE_MATTER and later.signals["change"] > _SOUNDS_CHANGED
    ]
    outdated = {
        s.item for s in earlier for later in changes if origins[s.item].moment < origins[later.scored.item].moment
    }
    return [later.scored for later in found if later.chance >= _WORTH_ADDING], outdated


def _answers(context: Context, origins: Origins, scored: Scored, is_trouble: bool) -> list[Scored]:
    """The reply to a match, and the reply to that if it asks back. A cure seldom has the words of the complaint."""
    if not origins[scored.item].is_conversation:
        return []
    following = context.view.passages(range(scored.item + 1, scored.item + _ANSWER_WITHIN))
    said = [Scored(item, scored.score, passage) for item, passage in sorted(following.items()) if not passage.role]
    if is_trouble or scored.passage.speaker.startswith("tool"):
        return [each for each in said if each.passage.speaker == "assistant"][:2]
    if scored.passage.speaker == "assistant" and not scored.passage.text.endswith("?"):
        return []
    replies = [each for each in said[:3] if each.passage.speaker != scored.passage.speaker][:1]
    asks_back = replies and replies[0].passage.text.endswith("?")
    return replies + [each for each in said if asks_back and each.item == replies[0].item + 1]
