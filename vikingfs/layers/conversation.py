"""What a stretch of chat is about."""

from ..models.estimate import estimate_tokens
from ..patterns import lazy_regex
from ..tree.chat import Turn, spoken_text
from ..tree.markdown import Document
from ..tree.plain import plain
from .sentences import closed, split_sentences
from .topics import keys_in, topics_of
from .words import phrase_keys

_ASIDE = lazy_regex(r"\[[^\[\]]{0,400}\]|https?://\S+")
_OWN_NEWS = lazy_regex(r"\b(?:I|[Ww]e|[Mm]y|[Oo]ur)\b")
_EVENT = lazy_regex(r"\b(?:\w{3,}ed|went|got|took|made|won|lost|had|met|began|yesterday|last|recently|next)\b")
_TURNS_READ = 600
_TURN_CHARS = 1500
_QUOTE_TOKENS = 42


class Conversation:
    def __init__(self, document: Document, turns: list[Turn]):
        self.speakers = list(dict.fromkeys(turn.speaker for turn in turns))
        sample = turns[:: len(turns) // _TURNS_READ + 1]
        self._said = [(turn.speaker, _words_of(document, turn)) for turn in sample]

    def topics(self, count: int, names: list[str]) -> list[str]:
        return topics_of(((text, 1) for _, text in self._said), count, leave_out=names)

    def key_line(self, topics: list[str]) -> str:
        """The statement that covers the topics best, preferring someone's own news."""
        weights = {key: 1 / (rank + 3) for rank, topic in enumerate(topics) for key in phrase_keys(topic)}
        best, best_score = "", 0.0
        for speaker, text in self._said:
            for sentence in split_sentences(text):
                if sentence.endswith("?") or sentence.count(" ") < 5 or estimate_tokens(sentence) > _QUOTE_TOKENS:
                    continue
                score = sum(weights.get(key, 0.02) for key in sorted(keys_in(sentence)))
                score *= (2 if _OWN_NEWS.search(sentence) else 1) * (1.7 if _EVENT.search(sentence) else 1)
                if score > best_score:
                    best, best_score = f"{speaker}: “{closed(sentence)}”", score
        return best


def _words_of(document: Document, turn: Turn) -> str:
    lines = document.lines[turn.start - 1 : min(turn.end, turn.start + 30)]
    text = spoken_text("\n".join(line for line in lines if not line.startswith("#")))
    return _ASIDE.sub("", plain(text[:_TURN_CHARS].partition("```")[0]))
