"""A file's overview for a question: its outline, with the parts that bear on it opened."""

from ..browse.upper_layers import overview_source
from ..index.queries import Scope
from ..layers.outline import SHORT_TOKENS, Outline
from ..models.estimate import clip, clip_lines, estimate_tokens
from ..notes.markdown import parse
from ..notes.syntax.packed import PACKED
from ..results import NOTHING_ON_IT, Hit
from ..retrieval.scoring import Scored
from ..sync.engine import Engine
from ..tree.paths import Target
from .matches import Matches

_MOST_OPENED = 6
_CLOSE_TO_THE_BEST = 0.72


def overview_of_file(engine: Engine, target: Target, about: str, budget: int) -> str:
    matches = Matches(engine, target, about, budget, Scope())
    text = overview_source(engine, target)[0]
    if estimate_tokens(text) <= min(budget, SHORT_TOKENS):
        return text
    outline = Outline(text, parse(text, target.path), target.path)
    found = [match for match in matches.best_first[:_MOST_OPENED] if matches.bears_on_it(match)]
    hits = [matches.hit(match) for match in found if _is_close(match.scored, found[0].scored)]
    note = matches.warning and f"Note: {matches.warning}" if hits else NOTHING_ON_IT
    opened, room = list[tuple[int, int, str]](), budget * 3 // 5
    for hit in hits:
        if room > 30:
            opened.append((hit.start_line, hit.end_line, words := _quoted(hit, room)))
            room -= estimate_tokens(words) + 12
    body = outline.with_opened(sorted(opened), budget * 19 // 20 - estimate_tokens(note))
    return "\n".join(filter(None, [clip_lines(body, budget), note]))


def _is_close(scored: Scored, best: Scored) -> bool:
    """A passage also scores by its neighbours. In a chat that finds the answer, and elsewhere only the next subject."""
    by_itself = scored.words >= best.words / 2 > 0 or scored.cosine >= best.cosine
    return scored.score >= _CLOSE_TO_THE_BEST * best.score and (by_itself or bool(scored.passage.speaker))


def _quoted(hit: Hit, tokens: int) -> str:
    lines = PACKED.sub("", hit.text).split("\n")
    return clip("\n".join(line for line in lines if line.strip()), tokens)
