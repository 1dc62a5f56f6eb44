"""Puts a walk into words."""

from ..index.records import node_of
from ..results import Step
from ..uri import to_uri
from . import weights
from .evidence import Context
from .scoring import Scored
from .walk import UNOPENED_FILE, Visit, Walk

_REASONS_WITHOUT_MEANING = {
    "date": "its date",
    "recent": "being recent",
    "project": "its project",
    "directory": "its directory",
}
# With no model, these two are guesses from the keywords.
_REASONS = _REASONS_WITHOUT_MEANING | {
    "meaning": "abstract close in meaning",
    "passage meaning": "a passage close in meaning",
}
_WORDS = ("text", "name", "passage words")
_WORTH_NAMING = 0.6


def trace_of(context: Context, walk: Walk, words_by_node: dict[int, list[str]]) -> list[Step]:
    if not walk.steps:
        return [Step(to_uri(context.scope.path), 0, "opened", "nothing in it matches", is_dir=True)]
    return [_step(context, visit, action, words_by_node.get(visit.place.id, [])) for visit, action in walk.steps]


def with_second_round(steps: list[Step], context: Context, hits: list[Scored], led_to: dict[int, int]) -> list[Step]:
    reached, added = {step.uri for step in steps if step.action != "passed"}, dict[str, Step]()
    for hit in hits if led_to else ():
        if (node := node_of(hit.item)) in led_to and (uri := to_uri(context.places[node].path)) not in reached:
            source = to_uri(context.places[led_to[node]].path)
            why = f"shares rare words with {source}"
            added.setdefault(uri, Step(uri, round(hit.score / weights.SCALE, 4), "followed", why, False, [], source))
    return [step for step in steps if step.uri not in added] + list(added.values())


def _step(context: Context, visit: Visit, action: str, in_text: list[str]) -> Step:
    place, source = visit.place, visit.linked_from and to_uri(visit.linked_from)
    in_name = [term.word for term in context.terms_in_name(place)]
    in_text = [word for word in in_text if word not in in_name] if in_name else in_text
    is_passed = action not in ("opened", "followed")
    why = [action] if is_passed else []
    if action != "followed":
        if in_name:
            why.append(f"{_quoted(in_name)} in its name")
        if in_text:
            why.append(f"{_quoted(in_text)} in its text")
        if place.is_dir and visit.best_below:
            why.append(f"best below is {visit.best_below[len(place.path) :].lstrip('/')}")
        if not (place.is_dir or in_name or in_text) and _has_some_words(visit):
            why.append("some of the words")
        why += _other_reasons(context, visit)
    if source:
        why.append(f"linked from {source}")
    score, reason = round(visit.score / weights.SCALE, 4), "; ".join(why) or "a faint match"
    words = in_name + in_text
    return Step(to_uri(place.path), score, "passed" if is_passed else action, reason, bool(place.is_dir), words, source)


def _quoted(words: list[str]) -> str:
    return f"“{'”, “'.join(words[:6])}”{'…' if words[6:] else ''}"


def _has_some_words(visit: Visit) -> bool:
    return any(visit.signals.get(name, 0) * UNOPENED_FILE[name] > 0.1 for name in _WORDS)


def _other_reasons(context: Context, visit: Visit) -> list[str]:
    table = weights.DIRECTORY if visit.place.is_dir else UNOPENED_FILE
    reasons = _REASONS if context.embedding else _REASONS_WITHOUT_MEANING
    named = [
        (-part, name)
        for name, value in visit.signals.items()
        if name in reasons and name in table and (part := value * table[name]) > _WORTH_NAMING
    ]
    return [reasons[name] for _, name in sorted(named)[:2]] if named else []
