"""What `deep` adds to a ranking: a reranker's verdict, and a second round by the words of the best passages."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from statistics import fmean, pstdev
from typing import NamedTuple

from ..index.analysis import prepare
from ..index.queries import Clause, Search
from ..index.records import node_of
from ..layers.topics import keys_in
from ..notes.chat import without_label
from ..notes.plain import plain
from ..uri import parent_of, stem_of
from .evidence import Context, paths_of
from .query.terms import Vocabulary
from .query.wording import asks_for_several
from .scoring import Scored, relative_length
from .weights import DEEP, DEEP_FOR_SEVERAL, DEEP_IN_NOTES

Judge = Callable[[str, Sequence[str]], list[float] | None]

_FIRST_JUDGED, _JUDGED = 20, 60
_MOST_CHARS = 24_000  # bounds the time where passages are long
_LEADS, _NOT_OVERTAKEN, _MOST_NEW = 8, 3, 10
_FOUND_BY_A_LEAD, _WORDS_OF_A_LEAD = 100, 30
_FOR_A_LEAD = 0.4  # the least weight of the verdict in choosing them
_BESIDE_THE_POINT = 0.4  # of the weight of a word in the part that answers
_COMMON_SHARE, _RAREST = 0.12, 4.0
_SHORTEST_STATEMENT, _MOST_STATEMENTS = 25, 8
_SENTENCE_END = re.compile(r"(?<=[.!?]) +")
_BRIDGED = 0.7, 0.55  # of the best score, at least
_RARE_NAME, _RARE_NAME_SHARE = 6, 0.002
_PROPER_NAME = re.compile(r"(?<=[\w,] )[A-ZÀ-ÞА-Я][^\W\d_]{2,}")
_NAME = re.compile(r'(?<=[a-z] )(?:"?[A-Z][a-z]|\d)')


class Deepened(NamedTuple):
    passages: list[Scored]
    led_to: dict[int, int]
    """The files that only the second round found, each with the file whose words led there."""


class _Verdicts(NamedTuple):
    above_average: dict[int, float]
    unjudged: float
    best_part: dict[int, str]

    def of(self, item: int) -> float:
        return self.above_average.get(item, self.unjudged)


def deepened(context: Context, ranked: list[Scored], judge: Judge) -> Deepened:
    if not ranked:
        return Deepened([], {})
    first = ranked[:_FIRST_JUDGED]
    is_talk = 2 * sum(bool(scored.passage.speaker) for scored in first) >= len(first)
    table = DEEP_IN_NOTES if not is_talk else DEEP_FOR_SEVERAL if asks_for_several(context.question.text) else DEEP
    verdicts = _verdicts(context, first, judge)
    leads = _adding(first, lambda scored: max(table["verdict"], _FOR_A_LEAD) * verdicts.of(scored.item))[:_LEADS]

    vocabulary = Vocabulary(context.analysis, context.view, context.scope, context.view.languages())
    echoes, sources = _echoes(context, vocabulary, leads, verdicts.best_part)
    bridged = _bridged(context, vocabulary, leads[0])
    sources |= dict.fromkeys(bridged, node_of(leads[0].item))
    floor, known = ranked[:_JUDGED][-1].score, {scored.item for scored in ranked}
    found = context.view.passages({*bridged, *dict(Counter(echoes).most_common(_MOST_NEW))} - known)
    new = [Scored(item, floor, passage) for item, passage in found.items() if not passage.role]
    paths_of(context, {node_of(scored.item) for scored in new})  # for the trace
    if not is_talk:  # pages repeat each other's words, and must not overtake the one that answers
        echoes |= {lead.item: max(echoes.values(), default=0) for lead in leads[:_NOT_OVERTAKEN]}
    ranked = _adding(
        ranked + new, lambda scored: table["echo"] * echoes.get(scored.item, 0) + _own_worth(scored, table)
    )

    verdicts = _verdicts(context, ranked[:_JUDGED], judge)
    ranked = _adding(
        ranked, lambda each: table["verdict"] * verdicts.of(each.item) + table["reply"] * verdicts.of(each.item + 1)
    )
    least = {item: ranked[0].score * share for item, share in zip(bridged, _BRIDGED, strict=False)}
    ranked = _adding(ranked, lambda scored: max(least.get(scored.item, scored.score) - scored.score, 0))
    return Deepened(ranked, {node_of(scored.item): sources[scored.item] for scored in reversed(new)})


def _adding(ranked: list[Scored], bonus: Callable[[Scored], float]) -> list[Scored]:
    added = (replace(scored, score=scored.score + bonus(scored)) for scored in ranked)
    return sorted(added, key=lambda scored: -scored.score)


def _own_worth(scored: Scored, table: dict[str, float]) -> float:
    text = scored.passage.text
    names = min(len(_NAME.findall(text)), 2) if scored.passage.speaker else 0
    return table["names"] * names + table["length"] * relative_length(text)


def _verdicts(context: Context, ranked: list[Scored], judge: Judge) -> _Verdicts:
    paths = paths_of(context, {node_of(each.item) for each in ranked})
    texts, room = dict[int, list[str]](), _MOST_CHARS
    for scored in ranked:
        if room > 0 and (path := paths.get(node_of(scored.item))):
            texts[scored.item] = _statements(scored) or [_with_its_place(path, scored)]
            room -= sum(map(len, texts[scored.item]))
    flat = [text for own in texts.values() for text in own]
    if not flat or (scores := judge(context.question.text, flat)) is None:
        return _Verdicts({}, 0, {})
    by_text = dict(zip(flat, scores, strict=True))
    parts = {item: max(own, key=by_text.__getitem__) for item, own in texts.items()}
    best = [by_text[part] for part in parts.values()]
    mean = fmean(best)
    return _Verdicts({item: by_text[part] - mean for item, part in parts.items()}, -pstdev(best) / 2, parts)


def _statements(scored: Scored) -> list[str]:
    """A short message moves from one matter to the next, so each of its statements is judged alone."""
    passage = scored.passage
    lines = (line for line in passage.text.split("\n") if passage.speaker and not line.startswith("#"))
    statements = [
        plain(line.removesuffix(said) or f"{passage.speaker}: ").strip() + f" {sentence}"
        for line in lines
        for said in [without_label(line)]
        for sentence in _SENTENCE_END.split(plain(said))
        if len(sentence) > _SHORTEST_STATEMENT and not sentence.endswith("?")
    ]
    return statements if len(statements) <= _MOST_STATEMENTS else []


def _with_its_place(path: str, scored: Scored) -> str:
    if scored.passage.speaker:
        return plain(scored.passage.text)
    place = re.sub("[/_-]", " ", f"{parent_of(path)} {stem_of(path)}").strip()
    return f"{place}. {' > '.join(scored.passage.headings)}: {plain(scored.passage.text)}"


def _bridged(context: Context, vocabulary: Vocabulary, lead: Scored) -> list[int]:
    """What other files say of a rare name in the best passage. It has none of the question's words, and no judge likes it."""
    asked, text = keys_in(context.question.text), plain(lead.passage.text)
    names = [name for name in dict.fromkeys(_PROPER_NAME.findall(text)) if keys_in(name) - asked]
    wanted = [forms for name in names[:_WORDS_OF_A_LEAD] if all(forms := vocabulary.forms(prepare(name)))]
    most = _RARE_NAME + _RARE_NAME_SHARE * context.question.passages
    rare = [forms for forms, count in zip(wanted, vocabulary.counts(wanted), strict=True) if 1 < count <= most]
    if not rare:
        return []
    clauses = [Clause("body", form) for forms in rare for form in forms]
    holders, fitting = context.view.match(
        [
            Search("passages", each, context.scope, _FOUND_BY_A_LEAD)
            for each in (clauses, clauses + context.question.clauses("body"))
        ]
    )
    others = [item for item in holders if node_of(item) != node_of(lead.item)]
    return sorted(others, key=lambda item: (-fitting.get(item, 0), item))[: len(_BRIDGED)]


def _echoes(
    context: Context, vocabulary: Vocabulary, leads: list[Scored], parts: dict[int, str]
) -> tuple[dict[int, float], dict[int, int]]:
    """Passages in other files that share rare words with the best ones, beyond the question's. Also their leads' files."""
    asked = keys_in(context.question.text)
    common, searches = _COMMON_SHARE * max(context.question.passages, 100), []
    for lead in leads:
        keys, to_the_point = keys_in(lead.passage.text) - asked, keys_in(parts.get(lead.item, lead.passage.text))
        words = {forms: key for key in sorted(keys) if all(forms := vocabulary.forms(prepare(key)))}
        counted = sorted(zip(vocabulary.counts(list(words)), words, strict=True))
        clauses = [
            Clause("body", form, min(math.log(common / count), _RAREST) * share)
            for count, forms in [each for each in counted if 1 < each[0] < common][:_WORDS_OF_A_LEAD]
            for share in [1 if words[forms] in to_the_point else _BESIDE_THE_POINT]
            for form in forms
        ]
        searches.append(Search("passages", clauses, context.scope, _FOUND_BY_A_LEAD))
    shares = [math.exp((lead.score - leads[0].score) / 3) for lead in leads]
    summed, sources = defaultdict[int, float](float), dict[int, int]()
    for lead, share, found in zip(leads, shares, context.view.match(searches), strict=True):
        for item, score in found.items():
            if node_of(item) != node_of(lead.item):
                summed[item] += share * score
                sources.setdefault(item, node_of(lead.item))
    return {item: math.log1p(score / sum(shares)) for item, score in summed.items()}, sources
