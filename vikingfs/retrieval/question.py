"""A query as weighted terms. It is plain text: nothing in it is syntax."""

import re
from calendar import monthrange
from dataclasses import dataclass
from datetime import date
from itertools import pairwise

from ..index.analysis import prepare, word_analyzer
from ..index.backend import View
from ..index.queries import Clause, Scope, idf
from ..layers.words import FUNCTION_WORDS
from ..notes.dates import Mention, mentions_in

_MOST_TERMS = 24
_MOST_PAIRS = 8
_CAMEL_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])")
_CONTRACTION = re.compile(r"(?<=\w)['’](?:s|t|m|d|ll|re|ve)\b", re.IGNORECASE)
_ASKS_WHEN = re.compile(
    r"\b(?:when (?:did|was|is|will|does|do|were|are|has)|how long|(?:what|which) (?:year|month|day|date))\b"
)


@dataclass(frozen=True)
class Term:
    word: str
    """As it was typed, in lower case."""
    stems: tuple[str, ...]
    """More than one for an identifier such as `v3.8.1`, which must match in that order."""
    field: str
    weight: float
    """Its share of the query, by how rare it is in the scope."""
    matches: int

    def clause(self, weight: float = 1.0) -> Clause:
        return Clause(self.field, self.stems, weight)


@dataclass(frozen=True)
class Question:
    text: str
    terms: list[Term]
    pairs: list[tuple[str, str]]
    """Neighbouring stems, which count for more where they stand together."""
    words: frozenset[str]
    dates: list[Mention]
    asks_when: bool
    passages: int
    """How many the scope holds."""

    def clauses(self, field: str) -> list[Clause]:
        """For a field that holds no positions, so identifiers count only by their parts."""
        return [Clause(field, term.stems, term.weight) for term in self.terms if len(term.stems) == 1]

    def date_match(self, day: str) -> float:
        return max((_closeness(mention, date.fromisoformat(day)) for mention in self.dates), default=0) if day else 0


def parse_question(text: str, language: str, view: View, scope: Scope) -> Question:
    stemmer, splitter = word_analyzer(language), word_analyzer("none")
    stop_words = FUNCTION_WORDS if language == "english" else frozenset()
    sequence: list[tuple[str, str]] = []
    wanted: dict[tuple[str, ...], str] = {}
    for chunk in prepare(text).split():
        if chunk.lower().replace("’", "'").strip("?!.,") in stop_words and "'" in chunk.replace("’", "'"):
            continue
        chunk = _CONTRACTION.sub("", chunk)
        words, stems = splitter.analyze(chunk), stemmer.analyze(chunk)
        sequence += zip(words, stems, strict=True)
        is_acronym = chunk.isupper() and len(chunk) > 1 and not text.isupper()
        wanted |= {
            (stem,): word for word, stem in zip(words, stems, strict=True) if word not in stop_words or is_acronym
        }
        if len(stems) > 1:
            wanted[tuple(stems)] = chunk.strip("?!.,;:\"'()").lower()
        elif len(humps := stemmer.analyze(_CAMEL_HUMP.sub(" ", chunk))) > 1:
            # `GroundTruth` also stands for "Ground Truth", if that is how the notes write it.
            apart, joined = view.term_counts([Clause("body", tuple(humps)), Clause("body", tuple(stems))], scope)
            if apart > joined:
                wanted.pop(tuple(stems), None)
                wanted |= {(hump,): hump for hump in humps}
                sequence[-1:] = [(hump, hump) for hump in humps]
    wanted = wanted or {(stem,): stem for stem in stemmer.analyze(prepare(text))}
    terms, total = _weighted(wanted, view, scope)
    known = {term.stems[0] for term in terms if len(term.stems) == 1 and term.matches}
    pairs = [(a, b) for (_, a), (_, b) in pairwise(sequence) if a in known and b in known and (a, b) not in wanted]
    words_typed = frozenset(word for word, _ in sequence)
    asks_when = bool(_ASKS_WHEN.search(text.lower()))
    return Question(
        text,
        terms,
        list(dict.fromkeys(pairs))[:_MOST_PAIRS],
        words_typed,
        list(mentions_in(text))[:8],
        asks_when,
        total,
    )


def _weighted(wanted: dict[tuple[str, ...], str], view: View, scope: Scope) -> tuple[list[Term], int]:
    """Also the number of passages in the scope."""
    if len(wanted) > _MOST_TERMS:  # a pasted text: keep its rarest words that occur at all
        each = list({stem for stems in wanted for stem in stems})
        anywhere = dict(zip(each, view.term_counts([Clause("body", (stem,)) for stem in each], Scope()), strict=True))
        rarity = {stems: min(anywhere[stem] for stem in stems) or 1 << 40 for stems in wanted}
        wanted = {stems: wanted[stems] for stems in sorted(wanted, key=rarity.__getitem__)[:_MOST_TERMS]}
    total, *counts = view.term_counts([None, *(Clause("body", stems) for stems in wanted)], scope)
    absent = [
        Clause("targets", stems) for stems, count in zip(wanted, counts, strict=True) if not count and len(stems) == 1
    ]
    in_links = dict(zip((c.terms for c in absent), view.term_counts(absent, scope), strict=True)) if absent else {}
    found = []
    for (stems, word), count in zip(wanted.items(), counts, strict=True):
        field, matches = ("targets", in_links[stems]) if in_links.get(stems) else ("body", count)
        if matches or len(stems) == 1:
            # In a tiny scope, plain IDF would give all the weight to the words that are absent.
            found.append((word, stems, field, idf(max(matches, 1), total + 10), matches))
    whole = sum(weight for _, _, _, weight, _ in found)
    return [Term(word, stems, field, weight / whole, matches) for word, stems, field, weight, matches in found], total


def _closeness(mention: Mention, day: date) -> float:
    """1 within the period. People write of things afterwards more than before, so it fades slower after."""
    year = mention.year or day.year
    last_month = mention.month or 12
    days_in_month = monthrange(year, last_month)[1]
    first = date(year, mention.month or 1, min(mention.day or 1, days_in_month))
    last = first if mention.day else date(year, last_month, days_in_month)
    if day < first:
        closeness = 0.6 * 0.5 ** ((first - day).days / 2)
    else:
        closeness = 1.0 if day <= last else 0.8 * 0.5 ** ((day - last).days / 7)
    return float(closeness if mention.month else closeness / 2)
