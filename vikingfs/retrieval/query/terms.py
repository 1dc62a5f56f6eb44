"""The words of a query as the index's terms, each weighted by how rare it is."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import compress, islice, pairwise
from typing import NamedTuple

from ...index.analysis import Analysis, parts_of, prepare
from ...index.languages import BY_SCRIPT, IN_LATIN, by_its_words, without_fillers
from ...index.queries import Clause, Scope, idf
from ...index.scripts import UNSPACED, units_of
from ...index.stemmers import word_analyzer
from ...index.view import View
from ...patterns import lazy_regex
from .wording import STOP_WORDS, UNSPACED_FILLERS

Forms = tuple[tuple[str, ...], ...]
"""A word or phrase as terms, once for each way in which notes are stemmed here. The index's own way is first."""

_MOST_TERMS, _MOST_PIECES = 24, 64
_MOST_PAIRS = 8
_CONTRACTION = re.compile(r"(?<=\w)['’](?:s|t|m|d|ll|re|ve)\b", re.IGNORECASE)
_ELISION = re.compile(r"\b(?:[cdjlmnst]|qu|dell|all|nell|un)['’](?=[aeiouyhàâéèêîôû])", re.IGNORECASE)
_WORD = re.compile(r"(?:[^\W_]|[\u0900-\u0963\u0981-\u0df3])+")
_CHUNK = re.compile(rf"{UNSPACED.pattern}|[^\s{UNSPACED.pattern[1:]}")
_IDEOGRAPH = lazy_regex("[\u3400-\u9fff\uac00-\ud7a3]")
_IN_A_DATE = 0.3  # of the weight of "yesterday", which stands in notes of any day
_FILLER, _LONE_CHARACTER = 0.15, 0.5
_SHORT_RUN = 6


@dataclass(frozen=True)
class Term:
    word: str
    """As it was typed, in lower case."""
    forms: Forms
    field: str
    weight: float
    """Its share of the query, by how rare it is in the scope."""
    matches: int
    held: Forms
    """Those of its forms that the scope has. One foreign note adds a form to every word, and few of those occur."""

    @property
    def stems(self) -> tuple[str, ...]:
        """More than one for an identifier such as `v3.8.1`, which must match in that order."""
        return self.forms[0]

    def words_in(self, field: str) -> Forms:
        """Its forms of one word that may occur there. Apart from a path, what a note is called is taken from its text."""
        forms = self.forms if field in ("name", "folder") else self.held or self.forms[:1]
        return tuple([form for form in forms if len(form) == 1])

    def clauses(self, weight: float = 1.0) -> list[Clause]:
        return [Clause(self.field, form, weight) for form in self.held]


def _forms(analysis: Analysis, languages: tuple[str, ...], prepared: str) -> Forms:
    return tuple([tuple(analysis.terms(prepared, language)) for language in languages])


_word_forms = lru_cache(maxsize=2000)(_forms)


class Vocabulary:
    """How the notes in one scope are indexed."""

    def __init__(self, analysis: Analysis, view: View, scope: Scope, languages: Sequence[str]):
        self.analysis, self.view, self.scope = analysis, view, scope
        self._languages = ("", *languages)

    def forms(self, prepared: str) -> Forms:
        return (_word_forms if prepared.isalnum() else _forms)(self.analysis, self._languages, prepared)

    def counts(self, wanted: Sequence[Forms], scope: Scope | None = None) -> list[int]:
        """The passages that hold each."""
        clauses = [Clause("body", form) for forms in wanted for form in forms]
        counts = iter(self.view.term_counts(clauses, scope or self.scope))
        return [sum(islice(counts, len(forms))) for forms in wanted]


class _Wanted(NamedTuple):
    word: str
    share: float = 1.0
    """Of the weight that its rarity gives it."""
    place: tuple[int, int] | None = None
    """For a pair of units in a script without spaces, the number of its run and its place in it."""


class Terms:
    def __init__(self, text: str, vocabulary: Vocabulary, of_dates: Sequence[str]):
        self._vocabulary, self._wanted = vocabulary, dict[Forms, _Wanted]()
        self._sequence: list[tuple[str, Forms]] = []
        self._is_shouted, text = text.isupper(), prepare(text)
        setting = vocabulary.analysis.setting
        self._stop_words = STOP_WORDS if setting in ("auto", "english") else frozenset()
        words = _WORD.findall(text.lower())
        self.language = by_its_words(words) if setting == "auto" else setting if setting in IN_LATIN else ""
        for language in filter(None, [self.language, *(() if text.isascii() or setting == "none" else BY_SCRIPT)]):
            self._stop_words |= set(words) - set(without_fillers(words, language))
        for number, chunk in enumerate(_CHUNK.findall(_ELISION.sub("", text) if self.language else text)):
            self._add_run(chunk, number) if UNSPACED.match(chunk) else self._add_chunk(chunk)
        if not self._wanted:
            self._wanted = {forms: _Wanted(word) for word in words if all(forms := vocabulary.forms(word))}
        self.typed = frozenset(folded for word, _ in self._sequence for folded in word_analyzer("none").analyze(word))
        self.passages, self.terms = self._weighted(of_dates)

    def _add_chunk(self, chunk: str) -> None:
        if chunk.lower().replace("’", "'").strip("?!.,") in self._stop_words and "'" in chunk.replace("’", "'"):
            return
        chunk, forms_of = _CONTRACTION.sub("", chunk), self._vocabulary.forms
        is_acronym = chunk.isupper() and len(chunk) > 1 and not self._is_shouted
        words = [part for word in _WORD.findall(chunk) for part in self._as_notes_write(word)]
        for word in map(str.lower, words):
            if all(forms := forms_of(word)):
                self._sequence.append((word, forms))
                if word not in self._stop_words or is_acronym:
                    self._wanted[forms] = _Wanted(word)
        if len(words) > 1 and all(forms := forms_of(" ".join(words))):
            self._wanted[forms] = _Wanted(chunk.strip("?!.,;:\"'()“”«»„").lower())

    def _as_notes_write(self, name: str) -> list[str]:
        """`GroundTruth` also stands for "Ground Truth" or `ground_truth`, if that is how the notes mostly have it."""
        if (parts := parts_of(name)) == name:
            return [name]
        forms = [self._vocabulary.forms(parts), self._vocabulary.forms(name)]
        either_way, joined = self._vocabulary.counts(forms) if all(map(all, forms)) else (0, 0)
        return parts.split() if either_way > 2 * joined else [name]

    def _add_run(self, run: str, number: int) -> None:
        units, forms_of = units_of(run), self._vocabulary.forms
        fillers = {place for found in UNSPACED_FILLERS.finditer(run) for place in range(*found.span())}
        shares = [_FILLER if unit.start() in fillers else 1.0 for unit in units]
        self._sequence.append((run, forms_of(run)))
        for place, (first, second) in enumerate(pairwise(units)):
            pair = tuple(form[1:2] for form in forms_of(first[0] + second[0]))
            self._wanted[pair] = _Wanted(first[0] + second[0], min(shares[place : place + 2]), (number, place))
        for unit, share in zip(units, shares, strict=True):
            if len(units) == 1 or (share == 1 and _IDEOGRAPH.match(unit[0])):
                self._wanted[forms_of(unit[0])] = _Wanted(unit[0], share * (_LONE_CHARACTER if units[1:] else 1))
        if 2 < len(units) <= _SHORT_RUN:
            self._wanted[forms_of(run)] = _Wanted(run)

    def _weighted(self, of_dates: Sequence[str]) -> tuple[int, list[Term]]:
        """With the number of passages in the scope."""
        vocabulary, wanted = self._vocabulary, {forms: each for forms, each in self._wanted.items() if all(forms)}
        most = _MOST_PIECES if any(each.place for each in wanted.values()) else _MOST_TERMS
        if len(wanted) > most:  # a pasted text: keep its rarest words that occur at all
            firsts = [tuple(form[:1] for form in forms) for forms in wanted]
            rarity = dict(zip(wanted, vocabulary.counts(firsts, Scope()), strict=True))
            wanted = {forms: wanted[forms] for forms in sorted(wanted, key=lambda f: rarity[f] or 1 << 40)[:most]}
        words = [forms for forms in wanted if len(forms[0]) == 1]
        clauses = [Clause("body", form) for forms in wanted for form in forms]
        clauses += [Clause("targets", forms[0]) for forms in words]
        found = iter(vocabulary.view.term_counts([None, *clauses], vocabulary.scope))
        passages, by_form = next(found), {forms: list(islice(found, len(forms))) for forms in wanted}
        counts = {forms: sum(each) for forms, each in by_form.items()}
        linked = {forms: count for forms, count in zip(words, found, strict=True) if count and not counts[forms]}
        held = {wanted[forms].place for forms, count in counts.items() if count}
        weights = {}
        for forms, (word, share, place) in wanted.items():
            matches = linked.get(forms, counts[forms])
            is_between_words = place and {(place[0], place[1] - 1), (place[0], place[1] + 1)} <= held
            if matches or (len(forms[0]) == 1 and not is_between_words):
                # In a tiny scope, plain IDF would give all the weight to the words that are absent.
                weights[forms] = idf(max(matches, 1), passages + 10) * (_IN_A_DATE if word in of_dates else share)
        whole, terms = sum(weights.values()), []
        for forms, weight in weights.items():
            field, present = (
                ("targets", forms[:1]) if forms in linked else ("body", (*compress(forms, by_form[forms]),))
            )
            terms.append(
                Term(wanted[forms].word, forms, field, weight / whole, linked.get(forms, counts[forms]), present)
            )
        return passages, terms

    def pairs(self) -> list[Forms]:
        """Neighbouring words, which count for more where they stand together."""
        held = {term.forms: term.held for term in self.terms if len(term.stems) == 1 and term.matches}
        pairs = {
            tuple(a + b for a, b in forms): tuple(a + b for a, b in forms if a in held[first] and b in held[second])
            for (_, first), (_, second) in pairwise(self._sequence)
            if first in held and second in held
            for forms in [list(zip(first, second, strict=True))]
        }
        return [possible for pair, possible in pairs.items() if pair not in self._wanted][:_MOST_PAIRS]
