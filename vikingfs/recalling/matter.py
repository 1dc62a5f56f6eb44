"""Whether the notes say anything on what a short question asks of someone. A known name matches well by itself."""

import math
import re

import numpy as np

from ..index.codes import best_word_cosines, cosines_to
from ..index.records import node_of
from ..layers.topics import keys_in
from ..layers.words import topic_key
from ..retrieval.evidence import Context
from ..retrieval.query.question import is_any_doing
from ..retrieval.query.wording import FRAME
from ..retrieval.scoring import Scored

# Whoever asks what to do, or how, is helped by anything on the person. So only a question for a fact counts.
_FOR_A_FACT = re.compile(r"(?i)\W*(?:what|which|who|where|when|how|does|did|is|was|has)\b(?!.*\b(?:i|we|you|should)\b)")
_OF_EVERYTHING = keys_in(
    "known info information detail fact background summary overview profile news latest update status opinion "
    "important relation relationship connection common role describe"
)
_MOST_WORDS, _PASSAGES, _NEAR = 3, 20, 2
_CLOSE_WORD, _CLOSE_TEXT, _STEEPNESS = 0.42, 0.15, 30  # the first two are cosines


def chance_of_its_matter(context: Context, ranked: list[Scored]) -> tuple[float, list[str]]:
    """And the words that it rests on: the question without its names and its frame. 1 if there is no doubt."""
    question = context.question
    if not context.embedding or question.names_a_time or not _FOR_A_FACT.match(question.text):
        return 1, []
    words = [term.word for term in question.terms]
    names = [word for word in words if _is_a_name(word, ranked)]
    own = [word for word in words if word not in names and word not in FRAME]
    matter = [word for word in own if (key := topic_key(word)) and key not in _OF_EVERYTHING and not is_any_doing(word)]
    if not matter or len(own) > _MOST_WORDS or own == words:
        return 1, []
    about = _about(context, names, ranked)[:_PASSAGES]
    if not about or any(keys_in(" ".join(matter)) & keys_in(scored.passage.text) for scored in about):
        return 1, []
    codes = list(context.view.contents([scored.item for scored in about], with_codes=True)[1].values())
    meanings = [context.embedding.words[word] for word in matter if word in context.embedding.words]
    if len(codes) < len(about) or not meanings or not all(code.words for code in codes):
        return 1, []
    units = np.stack([meaning / np.linalg.norm(meaning) for meaning in meanings])
    if best_word_cosines(units, [code.words for code in codes]).max() >= _CLOSE_WORD or not (
        alone := context.embed(" ".join(own))
    ):
        return 1, []
    closeness = float(cosines_to(alone.vector, [code.vector for code in codes]).max())
    return round(1 / (1 + math.exp(_STEEPNESS * (_CLOSE_TEXT - closeness))), 3), matter


def _is_a_name(word: str, ranked: list[Scored]) -> bool:
    """The notes mostly write it with a capital, also within a sentence. The question need not."""
    text = "\n".join(scored.passage.text for scored in ranked[:_PASSAGES])
    within = re.findall(rf"(?<=[\w,] )(?i:{re.escape(word)})\b(?!@)", text)
    return 2 * sum(each[0].isupper() for each in within) > len(within)


def _about(context: Context, names: list[str], ranked: list[Scored]) -> list[Scored]:
    """The passages that name one of them, those beside these, and those of a note that is named for one."""

    def is_named(scored: Scored) -> bool:
        node = context.nodes[node_of(scored.item)]
        text = f"{node.path} {node.title} {scored.passage.speaker} {scored.passage.text}".lower()
        return not names or any(name in text for name in names)

    naming = {scored.item for scored in ranked if is_named(scored)}
    return [s for s in ranked if not naming.isdisjoint(range(s.item - _NEAR, s.item + _NEAR + 1))]
