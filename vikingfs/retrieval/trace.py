"""Puts a walk into words."""

from ..index.records import node_of
from ..results import Step
from ..uri import to_uri
from . import weights
from .evidence import Context
from .scoring import Scored
from .walk import UNOPENED_FILE, Visit, Walk

_REASONS = {
    "meaning": "abstract close in meaning",
    "passage meaning": "a passage close in meaning",
    "date": "its date",
    "recent": "being recent",
    "project": "its project",
    "directory": "its directory",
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
    in_text = [word for word in in_text if word not in in_name]
    why = [] if action in ("opened", "followed") else [action]
    if action != "followed":
        why += [f"{_quoted(words)} in its {part}" for part, words in (("name", in_name), ("text", in_text)) if words]
        why += _other_reasons(context, visit, has_words=bool(in_name or in_text))
    why += [f"linked from {source}"] if source else []
    return Step(
        to_uri(place.path),
        round(visit.score / weights.SCALE, 4),
        action if action in ("opened", "followed") else "passed",
        "; ".join(why) or "a faint match",
        bool(place.is_dir),
        in_name + in_text,
        source,
    )


def _quoted(words: list[str]) -> str:
    return ", ".join(f"“{word}”" for word in words[:6]) + ("…" if words[6:] else "")


def _other_reasons(context: Context, visit: Visit, *, has_words: bool) -> list[str]:
    table = weights.DIRECTORY if visit.place.is_dir else UNOPENED_FILE
    parts = {name: value * table.get(name, 0) for name, value in visit.signals.items()}
    if context.embedding is None:  # these are then guesses from the keywords
        parts["meaning"] = parts["passage meaning"] = 0
    named = sorted(
        (name for name in parts.keys() & _REASONS if parts[name] > _WORTH_NAMING), key=lambda name: (-parts[name], name)
    )
    reasons = [_REASONS[name] for name in named[:2]]
    if visit.place.is_dir:
        return [f"best below is {visit.best_below[len(visit.place.path) :].lstrip('/')}"] * bool(
            visit.best_below
        ) + reasons
    return ["some of the words"] * (not has_words and any(parts.get(name, 0) > 0.1 for name in _WORDS)) + reasons
