"""Finds what the user said later about the same matter. A change seldom has the words of the question, or of what it ends."""

import math
from dataclasses import replace
from typing import NamedTuple

from ..index.queries import Near
from ..index.records import fold_value, node_of
from ..layers.topics import keys_in
from ..models.judges import chances
from ..notes.chat import without_label
from ..retrieval.evidence import Context
from ..retrieval.scoring import Scored
from .talk import Origins, unit_vectors
from .values import gives, kind_asked, units_in

# Log odds that a message changes the answer. docs/benchmarks.md says how they were fitted.
WEIGHTS = {
    "question": 7,
    "earlier": 2,
    "reply": 2.3,
    "change": 0.5,
    "unit": 0.8,
    "value": 2,
    "found": 1,
    "elsewhere": -3,
}
_OFFSET = -5
_NEAREST = 50


class Later(NamedTuple):
    scored: Scored
    signals: dict[str, float]

    @property
    def closeness(self) -> float:
        """To sound like a change is not enough: it has to be near the matter in some way."""
        return max(self.signals[name] for name in ("question", "earlier", "reply"))

    @property
    def chance(self) -> float:
        return 1 / (1 + math.exp(-_OFFSET - sum(WEIGHTS[name] * value for name, value in self.signals.items())))


def said_later(
    context: Context, origins: Origins, earlier: list[Scored], ranked: list[Scored], is_default_model: bool
) -> list[Later]:
    """The user's messages after one of the `earlier` that lie near it or the question, the likeliest change first."""
    near = {scored.item for scored in ranked} | _near(context, origins, earlier)
    origins.load(near)
    near = {item for item in near if origins[item].is_said and not origins[item].is_quote}
    passages = context.view.passages({item + step for item in near for step in (-1, 0, 1, 2)})
    vectors = unit_vectors(context, [*passages, *(scored.item for scored in earlier)])
    scores, asked = {scored.item: scored.score for scored in ranked}, context.embedding
    keys = {old.item: keys_in(f"{context.question.text} {without_label(old.passage.text)}") for old in earlier}
    found, kind = [], kind_asked(context.question.text)
    for item, passage in passages.items():
        if near.isdisjoint((item, item + 1)) or passage.role or not origins[item].is_by_user(passage):
            continue
        text, vector, options = without_label(passage.text), vectors.get(item), []
        reply = next((n for n in (item + 1, item + 2) if n in passages and passages[n].speaker == "assistant"), item)
        for old in earlier:
            if _is_after(origins, item, old.item):
                words = min(len(keys[old.item] & keys_in(text)), 3) / 3
                signals = {"elsewhere": float(not origins[item].is_in(origins[old.item].project))}
                signals["unit"] = float(bool(units_in(text) & units_in(old.passage.text)))
                if asked is None or vector is None or old.item not in vectors:  # its words are the best guess
                    signals |= dict.fromkeys(("question", "earlier", "reply"), 0.5 * words)
                else:
                    signals["question"], signals["earlier"] = (
                        float(vector @ asked.vector),
                        float(vector @ vectors[old.item]),
                    )
                    signals["reply"] = float(vectors.get(reply, vector) @ asked.vector)
                options.append(Later(Scored(item, old.score, passage), signals))
        if options:
            best = max(options, key=lambda option: option.chance)
            change = chances("change", text, vector if is_default_model else None)["change"]
            best.signals.update(
                change=math.log((change + 0.01) / (1.01 - change)), found=scores.get(item, 0) / ranked[0].score
            )
            best.signals["value"] = float(gives(text, kind)) - 0.5 if kind else 0
            found.append(best)
    return sorted(found, key=lambda later: -later.chance)


def _is_after(origins: Origins, item: int, other: int) -> bool:
    return item > other + 1 if node_of(item) == node_of(other) else origins[item].moment >= origins[other].moment


def _near(context: Context, origins: Origins, earlier: list[Scored]) -> set[int]:
    """The project is searched apart, so that the rest cannot crowd it out."""
    if context.embedding is None:
        return set()
    between = context.embedding.vector + sum(unit_vectors(context, [old.item for old in earlier]).values()) / (
        2 * len(earlier)
    )
    after = replace(context.scope, since=max(context.scope.since, min(origins[old.item].node.date for old in earlier)))
    projects = {"", *(fold_value(origins[old.item].project) for old in earlier)}
    searches = [Near("passages", replace(after, project=project), _NEAREST) for project in projects]
    return set().union(*context.view.nearest(between / math.sqrt(between @ between), searches))
