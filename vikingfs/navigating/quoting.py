"""The sentences of a passage that speak to a question."""

import re
from collections.abc import Callable, Iterator
from itertools import count, groupby
from typing import NamedTuple

from ..layers.sentences import TASK, cells_of, closed, is_bare_list, joined, readable, split_sentences, was_wrapped
from ..models.estimate import clip, estimate_tokens
from ..notes.chat import spoken_text
from ..notes.markdown import LIST_ITEM
from ..patterns import lazy_regex
from ..results import Hit

_NO_WORDS = lazy_regex(r"[\s|:+=*_-]*|\s*(?:```|~~~).*|<!--.*")
_HEADING = lazy_regex(r"#{1,6}\s")
_STANDS_ALONE = lazy_regex(r"#{1,6}\s|\s*\|")
_OPENS = lazy_regex(rf"[\s>]*(?:$|[#|<`~]|\*\*|---|{LIST_ITEM.pattern}|\w+::? )")
_SENTENCE_TOKENS = 45


class Quote(NamedTuple):
    start: int
    end: int
    text: str


class _Sentence(NamedTuple):
    start: int
    end: int
    speaker: str
    text: str
    is_heading: bool


def quote_from(hit: Hit, tokens: int, weight: Callable[[str], float]) -> Quote | None:
    """Its best sentence, and those beside it while there is room. What was matched by meaning is quoted from its start."""
    sentences = list(_sentences(hit))
    if all(each.is_heading for each in sentences):
        return None
    scores = [
        (weight(each.text) + min(len(each.text), 60) / 600) * (0.4 if each.is_heading or each.text[-1] == "?" else 1)
        for each in sentences
    ]
    first = last = best = scores.index(max(scores))
    texts = {first: _around_match(sentences[first].text, min(tokens, _SENTENCE_TOKENS), weight)}
    room = tokens - estimate_tokens(texts[first])
    while room > 0 and not texts[first].startswith("…") and not texts[last].endswith("…"):
        beside = [place for place in (last + 1, first - 1) if 0 <= place < len(sentences)]
        # The rest of its paragraph often completes an answer. Anything else is quoted only if it matches too.
        goes_on = sentences[last].is_heading or len(texts[last]) < 30 or texts[last].endswith("?")
        fitting = [
            place
            for place in beside
            if estimate_tokens(sentences[place].text) < room
            and (
                scores[place] > scores[best] / 2
                or (place > last and (goes_on or sentences[place].start == sentences[last].start))
            )
        ]
        if not fitting:
            break
        place = max(fitting, key=scores.__getitem__)
        texts[place], first, last = sentences[place].text, min(first, place), max(last, place)
        room -= estimate_tokens(texts[place]) + 1
    parts = (
        f"{speaker}: {texts[place]}"
        if speaker and (place == first or speaker != sentences[place - 1].speaker)
        else texts[place]
        for place in range(first, last + 1)
        for speaker in [sentences[place].speaker]
    )
    return Quote(sentences[first].start, sentences[last].end, joined(parts))


def _around_match(sentence: str, tokens: int, weight: Callable[[str], float]) -> str:
    """A long one may start at a later clause, if that keeps more of the question's words."""
    if estimate_tokens(sentence) <= tokens:
        return sentence
    starts = [0, *(pause.end() for pause in re.finditer(r"[,;:،] |[，、；]", sentence))][:12]
    return max((("…" if start else "") + clip(sentence[start:], tokens) for start in starts), key=weight)


def _sentences(hit: Hit) -> Iterator[_Sentence]:
    """Lines that were wrapped are read as one."""
    speaker, held, start = "", "", 0
    lines = hit.text.split("\n")
    paragraphs = [[*run] for _, run in groupby(lines, lambda line: not _NO_WORDS.fullmatch(line))]
    in_lists = [in_list for paragraph in paragraphs for in_list in [is_bare_list(paragraph)] * len(paragraph)]
    for number, line, following, in_list in zip(count(hit.start_line), lines, [*lines[1:], ""], in_lists):
        if _NO_WORDS.fullmatch(line):
            continue
        if line.startswith("**") and (said := spoken_text(line)) != line:
            speaker, line = line.removesuffix(said).strip().strip("*:"), said
        held, start = f"{held} {line}" if held else line, start if held else number
        may_go_on = not _STANDS_ALONE.match(held) and not _OPENS.match(following)
        if may_go_on and was_wrapped(line, following.lstrip("> "), in_list=in_list):
            continue
        for text in split_sentences(_as_prose(held)):
            if any(map(str.isalnum, text)):
                yield _Sentence(start, number, speaker, closed(text), bool(_HEADING.match(held)))
        held = ""


def _as_prose(line: str) -> str:
    line = line.lstrip("> \t")
    if (task := TASK.match(line)) and task[1]:
        return f"[{task[1]}] {readable(line[task.end() :])}"
    if line.startswith("|"):
        return "; ".join(filter(None, cells_of(line)))
    return readable(line[item.end() :] if (item := LIST_ITEM.match(line)) else line)
