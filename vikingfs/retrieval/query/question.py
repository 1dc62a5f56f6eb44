"""A query as weighted terms. It is plain text: nothing in it is syntax, though words in quotes are preferred as a phrase."""

import re
from calendar import monthrange
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property

from ...index.analysis import prepare
from ...index.queries import Clause
from ...layers.languages import is_english
from ...notes.dates import MONTHS, Mention, mentions_in
from ...notes.periods import Period, periods_in
from .terms import Forms, Term, Terms, Vocabulary
from .wording import STOP_WORDS

QUOTED = re.compile(r'"[^"]{1,300}"|[“„][^“”„]{1,300}[”“]|«[^«»]{1,300}»|「[^「」]{1,300}」')
_MOST_PHRASES = 4
_VERY_COMMON = 40_000
_ANY_DOING = re.compile(
    r"(?:work|talk|discuss|ask|happen|chat|chang|add|finish|start|cover|look|us|mention|decid|writ|wrot|sa[yi]d?|tell|told"
    r"|get|got|go|went|mak|made|thing|stuff|summar[iy][sz]?|recap|show|list|note|day|night|morning|evening|afternoon|busy"
    r"|anything|everything|exactly|together|project)(?:e|e?[ds]|t?ing|ted)?"
)
_ASKS_WHEN = re.compile(
    r"\b(?:when (?:did|was|is|will|does|do|were|are|has)|how long|(?:what|which) (?:year|month|day|date))\b"
)


@dataclass(frozen=True)
class Question:
    text: str
    terms: list[Term]
    pairs: list[Forms]
    phrases: list[Forms]
    is_english: bool
    words: frozenset[str]
    dates: list[Mention]
    asks_when: bool
    passages: int
    """How many the scope holds."""
    periods: list[Period]
    """Counted from today."""

    @cached_property
    def telling(self) -> list[Term]:
        """Very common words cost the most to look up and decide the least. They count again once files are open."""
        rest = [term for term in self.terms if term.matches < _VERY_COMMON]
        return rest if sum(term.matches > 0 for term in rest) > 1 else self.terms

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
        return any(word not in STOP_WORDS and word not in of_dates and not is_any_doing(word) for word in words)

    def names(self, day: str) -> bool:
        on = date.fromisoformat(day)
        is_in_period = any(period.closeness(on) for period in self.periods)
        return is_in_period or any(mention.day and _closeness(mention, on) == 1 for mention in self.dates)

    def clauses(self, field: str) -> list[Clause]:
        """For a field that holds no positions, so identifiers count only by their parts."""
        return [Clause(field, form, term.weight) for term in self.terms for form in term.words_in(field)]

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


def parse_question(text: str, vocabulary: Vocabulary) -> Question:
    dates = list(mentions_in(text))[:8]
    periods = [] if dates else list(periods_in(text, date.today()))[:8]  # as in "the day before 3 May"
    terms = Terms(text, vocabulary, " ".join(period.words for period in periods).lower().split())
    quoted = [vocabulary.forms(prepare(phrase)) for phrase in QUOTED.findall(text)[:_MOST_PHRASES]]
    return Question(
        text,
        terms.terms,
        terms.pairs(),
        [forms for forms in quoted if all(forms)],
        is_english(text) and not terms.language,
        terms.typed,
        dates,
        bool(_ASKS_WHEN.search(text.lower())),
        terms.passages,
        periods,
    )


def is_any_doing(word: str) -> bool:
    return bool(_ANY_DOING.fullmatch(word))


def any_of(phrases: list[Forms]) -> list[Clause]:
    return [Clause("body", form, 1 / len(phrases)) for forms in phrases for form in forms]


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
