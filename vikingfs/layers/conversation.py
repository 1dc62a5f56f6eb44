"""What a stretch of chat is about."""

from collections.abc import Iterable, Iterator

from ..models.estimate import estimate_tokens
from ..notes.chat import ChatTurn, spoken_text
from ..notes.markdown import Document
from ..notes.plain import plain
from ..patterns import lazy_regex
from .sentences import closed, split_sentences
from .topics import keys_in, topics_of
from .words import phrase_keys

_ASIDE = lazy_regex(r"\[[^\[\]]{0,400}\]|https?://\S+|\(masked [\w ]{1,20}\)|&#\d{1,7};")
_OWN_NEWS = lazy_regex(r"\b(?:I|[Ww]e|[Mm]y|[Oo]ur)\b")
_EVENT = lazy_regex(r"\b(?:\w{3,}ed|went|got|took|made|won|lost|had|met|began|yesterday|last|recently|next)\b")
_TURNS_READ = 600
_TURN_CHARS = 1500
_QUOTE_TOKENS = 42


class Conversation:
    def __init__(self, said: list[tuple[str, str]]):
        """Each turn as its speaker and its markdown."""
        self.speakers = list(dict.fromkeys(speaker for speaker, _ in said))
        self._said = [
            (speaker, _ASIDE.sub("", plain(text[:_TURN_CHARS].partition("```")[0])))
            for speaker, text in said[:: len(said) // _TURNS_READ + 1]
        ]

    @classmethod
    def of_turns(cls, document: Document, turns: list[ChatTurn]) -> "Conversation":
        def text_of(turn: ChatTurn) -> str:
            lines = document.lines[turn.start - 1 : min(turn.end, turn.start + 30)]
            return spoken_text("\n".join(line for line in lines if not line.startswith("#")))

        return cls([(turn.speaker, text_of(turn)) for turn in turns])

    def topics(self, count: int, names: list[str]) -> list[str]:
        return topics_of(((text, 1) for _, text in self._said), count, leave_out=names)

    def key_line(self, topics: list[str]) -> str:
        return next(iter(key_lines(self.statements(), topics, 1)), "")

    def statements(self, least_words: int = 6) -> Iterator[str]:
        for speaker, text in self._said:
            for sentence in split_sentences(text):
                is_quotable = least_words <= sentence.count(" ") + 1 and estimate_tokens(sentence) <= _QUOTE_TOKENS
                if is_quotable and not sentence.endswith("?"):
                    yield f"{speaker}: “{closed(sentence)}”"


def key_lines(lines: Iterable[str], topics: list[str], count: int) -> list[str]:
    """Those that cover the topics best, preferring someone's own news. The best comes first."""
    weights = {key: 1 / (rank + 3) for rank, topic in enumerate(topics) for key in phrase_keys(topic)}
    candidates = {}
    for line in lines:
        sentence = line.partition(": “")[2] or line
        boost = (2 if _OWN_NEWS.search(sentence) else 1) * (1.7 if _EVENT.search(sentence) else 1)
        if keys := sorted(keys_in(sentence)):
            candidates[line] = keys, boost
    chosen: list[str] = []
    while candidates and len(chosen) < count:
        chosen.append(
            max(candidates, key=lambda at: sum(weights.get(k, 0.02) for k in candidates[at][0]) * candidates[at][1])
        )
        weights |= dict.fromkeys(candidates.pop(chosen[-1])[0], 0.0)
    return chosen
