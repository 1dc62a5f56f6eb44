"""A query as weighted terms. It is plain text: nothing in it is syntax."""

import re
from calendar import monthrange
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import pairwise

from ..index.analysis import prepare, word_analyzer
from ..index.backend import View
from ..index.queries import Clause, Scope, idf
from ..notes.dates import MONTHS, Mention, mentions_in
from ..notes.periods import Period, periods_in
from .wording import STOP_WORDS

_MOST_TERMS = 24
_MOST_PAIRS = 8
_CAMEL_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])")
_CONTRACTION = re.compile(r"(?<=\w)['’](?:s|t|m|d|ll|re|ve)\b", re.IGNORECASE)
_ANY_DOING = re.compile(
    r"(?:work|talk|discuss|ask|happen|chat|chang|add|finish|start|cover|look|us|mention|decid|writ|wrot|sa[yi]d?|tell|told"
    r"|get|got|go|went|mak|made|thing|stuff|summar[iy][sz]?|recap|show|list|note|day|night|morning|evening|afternoon|busy"
    r"|anything|everything|exactly|together|project)(?:e|e?[ds]|t?ing|ted)?"
)
_IN_A_DATE = 0.3  # of the weight of "yesterday", which stands in notes of any day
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
    periods: list[Period]
    """Counted from today."""

    @property
    def names_a_time(self) -> bool:
        return bool(self.dates or self.periods)

    @property
    def is_dated(self) -> bool:
        """It names days, and not only a month or a year."""
        return bool(self.periods or any(mention.day for mention in self.dates))

    @property
    def asks(self) -> bool:
        return not self.words.isdisjoint(("what", "whatd", "where", "who", "which", "how"))

    @property
    def has_subject(self) -> bool:
        """Apart from its dates, and from words for doing anything at all."""
        words = (term.word for term in self.terms if not term.word[0].isdigit() and term.word.title() not in MONTHS)
        of_dates = " ".join(period.words for period in self.periods).lower().split()
        return any(word not in STOP_WORDS and word not in of_dates and not _ANY_DOING.fullmatch(word) for word in words)

    def names(self, day: str) -> bool:
        on = date.fromisoformat(day)
        is_in_period = any(period.closeness(on) for period in self.periods)
        return is_in_period or any(mention.day and _closeness(mention, on) == 1 for mention in self.dates)

    def clauses(self, field: str) -> list[Clause]:
        """For a field that holds no positions, so identifiers count only by their parts."""
        return [Clause(field, term.stems, term.weight) for term in self.terms if len(term.stems) == 1]

    def date_match(self, day: str) -> float:
        if not day:
            return 0
        on = date.fromisoformat(day)
        return max([0, *(_closeness(mention, on) for mention in self.dates), *(p.closeness(on) for p in self.periods)])

    def told_match(self, text: str, day: str) -> float | None:
        """How well the days fit that a text counts from its own. None if it names none."""
        told = list(periods_in(text, date.fromisoformat(day)))
        days = (
            period.first + timedelta(n)
            for period in told
            for n in range(min((period.last - period.first).days, 31) + 1)
        )
        return max(self.date_match(each.isoformat()) for each in days) if told else None


def parse_question(text: str, language: str, view: View, scope: Scope) -> Question:
    stemmer, splitter = word_analyzer(language), word_analyzer("none")
    stop_words = STOP_WORDS if language == "english" else frozenset()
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
    dates = list(mentions_in(text))[:8]
    periods = [] if dates else list(periods_in(text, date.today()))[:8]  # as in "the day before 3 May"
    terms, total = _weighted(wanted, view, scope, " ".join(period.words for period in periods).lower().split())
    known = {term.stems[0] for term in terms if len(term.stems) == 1 and term.matches}
    pairs = [(a, b) for (_, a), (_, b) in pairwise(sequence) if a in known and b in known and (a, b) not in wanted]
    words_typed = frozenset(word for word, _ in sequence)
    asks_when = bool(_ASKS_WHEN.search(text.lower()))
    return Question(
        text,
        terms,
        list(dict.fromkeys(pairs))[:_MOST_PAIRS],
        words_typed,
        dates,
        asks_when,
        total,
        periods,
    )


def _weighted(
    wanted: dict[tuple[str, ...], str], view: View, scope: Scope, of_dates: list[str]
) -> tuple[list[Term], int]:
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
            found.append(
                (
                    word,
                    stems,
                    field,
                    idf(max(matches, 1), total + 10) * (_IN_A_DATE if word in of_dates else 1),
                    matches,
                )
            )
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
