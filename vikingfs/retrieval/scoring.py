"""Scores the passages of the opened files, each in the light of its neighbours and its file."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate, compress, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..index.analysis import prepare
from ..index.codes import best_word_cosines, cosines_to
from ..index.queries import Clause
from ..index.records import Code, node_of, number_of, passage_items
from ..index.stemmers import word_analyzer
from ..layers.words import topic_key
from ..notes.passages import ASIDE, Passage
from ..uri import parent_of
from . import weights
from .evidence import UNRELATED_COSINE, Context, Probe, paths_of, total
from .query.question import QUOTED
from .query.wording import FRAME, heart_of
from .walk import Visit

Floats = NDArray[np.floating[Any]]

# How much of a neighbour's match a passage inherits, by distance. What came before counts more: it was the question.
_NEARBY = {1: 0.9, 2: 0.7, 3: 0.5, 4: 0.3, -1: 0.7, -2: 0.6, -3: 0.4}
_KEYWORDS_NEARBY = {1: 0.7, 2: 0.5, 3: 0.35, -1: 0.7, -2: 0.5, -3: 0.35}
_AROUND = 15
_OPENING = 2  # passages, as the first may be frontmatter
_A_STEP = 0.01
_USUAL_CHARS = 150
_EXACT_MATCH = 0.75
_LOOSE_PHRASE = 0.5  # its words have other endings, or a full stop between them
_SAME_WORD = 0.85
_MATCHES_READ = 6000
_USUAL_FREQUENCY, _MOST_FREQUENCY = 0.9, 2.2  # BM25's frequency part
_EVERYDAY_WORD, _AROUND_THE_QUESTION = 0.4, 0.25
_ON_THE_DAY = 0.74
_OWN_ACCOUNT = (" i ", " i'", " i’", " my ", " we ", " our ", " me ")
_TELLS_WHEN = re.compile(
    r"\b(?:yesterday|today|tomorrow|tonight|ago|recently|weekend|(?:19|20)\d\d|(?:mon|tues|wednes|thurs|fri|satur|sun)day"
    r"|(?:last|next|this) (?:week|month|year|night|summer|winter|spring|autumn|fall))"
)


@dataclass(slots=True)
class Scored:
    item: int
    score: float
    passage: Passage
    coverage: float = 0.0
    cosine: float = 0.0
    """As in `Ranking`, but its own."""
    words: float = 0.0
    """The share of the question's words that it matches without its neighbours."""
    on_the_day: bool = False
    """It is about a day that the question names."""
    has_a_word: bool = False
    outdated: bool = False


@dataclass
class Ranking:
    passages: list[Scored]
    """Best first."""
    coverage: float = 0.0
    """The largest share of the question's words that one passage and its neighbours match."""
    cosine: float = 0.0
    words: Callable[[], dict[int, list[str]]] = dict
    """By node, the question's words that its passages hold. Only a trace needs them."""


class Sheet:
    """Signals as arrays with a column for each passage. The items are sorted, so neighbours lie side by side."""

    def __init__(self, context: Context, items: NDArray[np.int64], probe: Probe, in_folder: Floats | float = 0):
        """`in_folder` is 1 for each term (rows) that a passage's folder path holds."""
        self._context, self.items, self._in_folder = context, items, in_folder
        self._neighbours: dict[int, Floats] = {}
        nodes = node_of(items)
        self._starts = np.concatenate(([0], (nodes[1:] != nodes[:-1]).nonzero()[0] + 1))
        self._nodes: list[int] = nodes[self._starts].tolist()
        question = context.question
        self._shares = np.array([term.weight for term in question.terms], np.float32)
        phrases, pairs, words, headings = self._held()
        self._keywords = words * self._frequencies(words, probe)
        self._words: Floats = _EXACT_MATCH * words
        self._nearby = self._words
        self.matches_exactly: NDArray[np.bool_] = words.sum(axis=0) > 0
        self.signals: dict[str, Floats] = {
            # Within `lambda/`, to repeat "Lambda" shows nothing, and to leave it out costs nothing.
            "keywords": self._weighted(self._keywords * (1 - in_folder)),
            "pairs": pairs.sum(axis=0) / max(len(pairs), 1),
            "phrase": np.minimum(2 * phrases.sum(axis=0) / max(len(phrases), 1), 1),
            "headings": self._weighted(headings),
        }
        # Until a passage is embedded, its keywords are the best guess at its meaning.
        guess = 0.35 * (self._weighted(self._words)) / _EXACT_MATCH
        probed = self._column(probe.passage_meaning)
        self.signals["meaning"] = np.where(probed > 0, probed - UNRELATED_COSINE, guess)
        self.best_cosine, self.has_vectors = 0.0, probe.has_passage_vectors

    def _held(self) -> list[Floats]:
        """For phrases, pairs, words, and words in headings: a row for each, with 1 where a passage holds it."""
        question = self._context.question
        kinds = (
            [[Clause("body", form) for form in forms] for forms in question.phrases],
            [[Clause("body", form) for form in forms] for forms in question.pairs],
            [term.clauses() for term in question.terms],
            [[Clause("headings", form) for form in term.words_in("headings")] for term in question.terms],
        )
        groups = [group for kind in kinds for group in kind]
        # A very long note has more matches than are read. Its rarest words then decide which.
        rarity = [-1] * len(question.phrases) + [0] * len(question.pairs) + [term.matches for term in question.terms]
        order = [*sorted(range(len(rarity)), key=rarity.__getitem__), *range(len(rarity), len(groups))]
        found = self._context.view.holding([groups[row] for row in order], self._nodes, _MATCHES_READ)
        positions, present = self._positions(found.items)
        held = np.zeros((len(groups), len(self.items)), np.float32)
        held[np.array(order, np.intp)[:, None], positions[present]] = found.groups[:, present]
        return [held[start:end] for start, end in pairwise(accumulate(map(len, kinds), initial=0))]

    def _frequencies(self, words: Floats, probe: Probe) -> Floats:
        """How much a passage dwells on its words. The probe's scores tell that for the best, where it matters."""
        question, scores = self._context.question, self._column(probe.passage_words)
        asked = {term.word for term in question.telling}
        shares = np.array([term.weight * (term.word in asked) for term in question.terms], np.float32)
        once = np.einsum("t,tp->p", shares, words)
        return np.where(scores > 0, np.minimum(scores / np.maximum(once, 1e-9), _MOST_FREQUENCY), _USUAL_FREQUENCY)

    def _positions(self, items: NDArray[np.int64]) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
        """Their columns, and which of them have one."""
        positions = np.minimum(self.items.searchsorted(items), len(self.items) - 1)
        return positions, self.items[positions] == items

    def _weighted(self, by_term: Floats) -> Floats:
        column: Floats = np.einsum("t,tp->p", self._shares, by_term)
        return column

    def _column(self, scores: dict[int, float]) -> Floats:
        column = np.zeros(len(self.items), np.float32)
        if scores:
            positions, present = self._positions(np.fromiter(scores, np.int64, len(scores)))
            column[positions[present]] = np.fromiter(scores.values(), np.float32, len(scores))[present]
        return column

    def compare_vectors(self, codes: dict[int, Code]) -> None:
        """Whole-passage cosines, and for each word of the question its closest word in the passage."""
        embedding = self._context.embedding
        if embedding is None or not codes:
            return
        cosines = cosines_to(embedding.vector, [code.vector for code in codes.values()])
        self.signals["meaning"][np.searchsorted(self.items, list(codes))] = np.maximum(cosines - UNRELATED_COSINE, 0)
        self.best_cosine = float(cosines.max())
        terms = self._context.question.terms
        known = [number for number, term in enumerate(terms) if term.word in embedding.words]
        signs = {item: code.words for item, code in codes.items() if code.words}
        if known and signs:
            queries = np.stack([embedding.words[terms[number].word] for number in known])
            queries /= np.maximum(np.linalg.norm(queries, axis=1, keepdims=True), 1e-9)
            unrelated = self._context.calibration.unrelated_word
            likeness = (best_word_cosines(queries, list(signs.values())) - unrelated) / (_SAME_WORD - unrelated)
            cells = np.ix_(np.array(known), np.searchsorted(self.items, list(signs)))
            # To the model, "part77" is much the same as "part117".
            is_numbered = [[terms[n].matches > 0 and any(map(str.isdigit, terms[n].word))] for n in known]
            likeness = np.where(is_numbered, self._keywords[cells] > 0, likeness)
            self._words[cells] = np.maximum(self._words[cells], np.minimum(likeness, 1))
            self.signals.pop("words", None)

    def read_texts(self, passages: dict[int, Passage]) -> None:
        question = self._context.question
        split = word_analyzer("none").analyze
        speakers = {passage.speaker for passage in passages.values() if passage.speaker}
        named = {name for name in speakers if question.words.intersection(split(prepare(name))[:1])}
        columns: dict[str, list[float]] = {
            "length": [relative_length(passage.text) for passage in passages.values()],
            "asks": ["?" in passage.text for passage in passages.values()],
        }
        if speakers:
            columns["speaker"] = [len(named) == 1 and passage.speaker in named for passage in passages.values()]
            said = (passage.text.lower() if passage.speaker else "" for passage in passages.values())
            columns["own account"] = [min(sum(map(text.count, _OWN_ACCOUNT)) / 3, 1) for text in said]
        if question.asks_when:
            columns["tells when"] = [bool(_TELLS_WHEN.search(passage.text.lower())) for passage in passages.values()]
        positions = np.searchsorted(self.items, list(passages))
        if quoted := [" ".join(phrase[1:-1].lower().split()) for phrase in QUOTED.findall(question.text)]:
            texts = (" ".join(passage.text.lower().split()) for passage in passages.values())
            shares = [1 if any(phrase in text for phrase in quoted) else _LOOSE_PHRASE for text in texts]
            self.signals["phrase"][positions] *= shares
        for name, values in columns.items():
            self.signals[name] = np.zeros(len(self.items), np.float32)
            self.signals[name][positions] = values

    def score(self, table: dict[str, float]) -> Floats:
        signals = self.signals
        if "words" not in signals:
            signals["words"] = self._weighted(np.maximum(self._words, _EXACT_MATCH * self._in_folder))
            if "words nearby" in table:
                self._nearby = self._spread(self._words, _NEARBY)
                signals["words nearby"] = self._weighted(self._nearby)
        if "words around" in table:
            signals["keywords nearby"] = _relative(self._weighted(self._spread(self._keywords, _KEYWORDS_NEARBY)))
            signals["words around"] = self._weighted(self._widest(self._words))
            signals["meaning before"] = self._from(signals["meaning"], 1, signals["meaning"] / 2)
            signals["meaning after"] = self._from(signals["meaning"], -1, signals["meaning"] / 2)
            signals["answers"] = self._from(signals["words"] * signals["asks"], 1, np.zeros_like(signals["words"]))
        names = [name for name in table if name in signals]
        shares = np.array([table[name] for name in names], np.float32)
        scores: Floats = np.einsum("s,sp->p", shares, np.array([signals[name] for name in names], np.float32))
        return scores

    def coverage(self, *, nearby: bool) -> Floats:
        """Like `words`. But an everyday word counts for less, however rare it is here, and so does talk around a question."""
        terms, heart = self._context.question.terms, heart_of(self._context.question.text).lower()
        shares = self._shares * np.array([1 if topic_key(term.word) else _EVERYDAY_WORD for term in terms])
        if not FRAME.issuperset(term.word for term in terms):
            shares = shares * np.array([term.word not in FRAME for term in terms])
        at_heart = shares * np.array([1 if term.word in heart else _AROUND_THE_QUESTION for term in terms])
        words = self._nearby if nearby else self._words
        covered: Floats = np.maximum(
            *(np.einsum("t,tp->p", each / max(each.sum(), 1e-9), words) for each in (shares, at_heart))
        )
        return covered

    def words_by_node(self) -> dict[int, list[str]]:
        words = [term.word for term in self._context.question.terms]
        held = (np.maximum.reduceat(self._keywords, self._starts, axis=1) > 0).T.tolist()
        return {node: [*compress(words, flags)] for node, flags in zip(self._nodes, held, strict=True)}

    def _lie_apart(self, distance: int) -> Floats:
        """For each passage but the first `distance`, 1 if the one that far before it is in its file."""
        if distance not in self._neighbours:
            self._neighbours[distance] = (self.items[distance:] - self.items[:-distance] == distance).astype(np.float32)
        return self._neighbours[distance]

    def _from(self, values: Floats, distance: int, otherwise: Floats) -> Floats:
        """Each passage's view of the one `distance` before it in its file."""
        seen, (here, there) = otherwise.copy(), _offset(distance)
        np.copyto(seen[here], values[there], where=self._lie_apart(abs(distance)) > 0)
        return seen

    def _spread(self, values: Floats, shares: dict[int, float]) -> Floats:
        spread = values.copy()
        for distance, share in shares.items():
            here, there = _offset(distance)
            part = spread[:, here]
            np.maximum(part, values[:, there] * (share * self._lie_apart(abs(distance))), out=part)
        return spread

    def _widest(self, values: Floats) -> Floats:
        """The best within `_AROUND` passages: all of a short note, and a part of a long one."""
        distance = 1
        while distance <= (_AROUND + 1) / 2:
            values = self._spread(values, {distance: 1, -distance: 1})
            distance *= 2
        return values


def _offset(distance: int) -> tuple[slice, slice]:
    """The columns that have another `distance` before them, and those others."""
    later, earlier = slice(abs(distance), None), slice(-abs(distance))
    return (later, earlier) if distance > 0 else (earlier, later)


def _relative(scores: Floats) -> Floats:
    return scores / max(float(scores.max(initial=0)), 1e-9)


def relative_length(text: str) -> float:
    return math.log(len(text) / _USUAL_CHARS)


def rank_files(context: Context, files: list[Visit], probe: Probe, shortlist: int) -> Ranking:
    files = sorted((visit for visit in files if visit.place.passages), key=lambda visit: visit.place.id)
    if not files:
        return Ranking([])
    counts = [visit.place.passages for visit in files]
    firsts = np.array([passage_items(visit.place).start for visit in files]) - np.cumsum([0, *counts[:-1]])
    items = np.repeat(firsts, counts) + np.arange(sum(counts))
    inherited = np.repeat([total(visit.signals, weights.NODE) for visit in files], counts).astype(np.float32)
    folders = [{term.forms for term in context.terms_in(parent_of(visit.place.path))} for visit in files]
    held = np.array([[term.forms in folder for folder in folders] for term in context.question.terms], np.float32)
    in_folder = np.repeat(held.reshape(-1, len(files)), counts, axis=1)
    return _rank(context, Sheet(context, items, probe, in_folder), inherited, weights.PASSAGE, shortlist)


def rank_flat(context: Context, probe: Probe) -> Ranking:
    """The control: the same passages, keywords and vectors, with nothing from files, neighbours or directories."""
    items = np.array(sorted({*probe.passage_words, *probe.passage_meaning}), np.int64)
    if not len(items):
        return Ranking([])
    return _rank(context, Sheet(context, items, probe), np.zeros(len(items), np.float32), weights.FLAT, len(items))


def _rank(context: Context, sheet: Sheet, inherited: Floats, table: dict[str, float], shortlist: int) -> Ranking:
    in_context = table is weights.PASSAGE
    chosen = np.arange(len(sheet.items))
    if len(chosen) > shortlist:
        rough = _taking_turns(sheet.items, sheet.score(weights.SHORTLIST) + inherited)
        chosen = np.sort(np.argpartition(-rough, shortlist)[:shortlist])
        if context.named:
            chosen = np.union1d(chosen, np.flatnonzero(_opens_a_named_note(context, sheet.items)))
    items = sheet.items[chosen]
    passages, codes, nodes = context.view.contents(items.tolist(), with_codes=sheet.has_vectors)
    context.nodes |= {node.id: node for node in nodes}
    sheet.compare_vectors(codes)
    sheet.read_texts(passages)
    scores: Floats = (sheet.score(table) + inherited)[chosen]
    words = sheet.signals["words nearby" if in_context else "words"][chosen]
    # A file that matched as a whole, by its name or by a link, is represented by its opening.
    has_evidence = (words > 0.02) | (sheet.signals["meaning"][chosen] > 0) | (in_context & (number_of(items) == 1))
    if context.named:
        has_evidence |= _opens_a_named_note(context, items)
    on_the_day = np.zeros(len(items), np.float32)
    if in_context and context.question.names_a_time:
        of_file, on_the_day = np.array([_date_matches(context, item, passages[item]) for item in items.tolist()]).T
        scores += weights.NODE["date"] * (on_the_day - of_file)
    if in_context:
        scores = _taking_turns(items, scores)
    covered, cosines = sheet.coverage(nearby=in_context)[chosen], sheet.signals["meaning"][chosen] + UNRELATED_COSINE
    columns = (
        items,
        scores,
        covered,
        cosines,
        sheet.signals["words"][chosen],
        on_the_day > _ON_THE_DAY,
        sheet.matches_exactly[chosen],
    )
    order = np.argsort(-scores, kind="stable")
    order = order[has_evidence[order]]
    ranked = [
        Scored(item, score, passage, coverage, cosine, own_words, is_of_the_day, has_a_word)
        for item, score, coverage, cosine, own_words, is_of_the_day, has_a_word in zip(
            *(column[order].tolist() for column in columns), strict=True
        )
        if not (passage := passages[item]).role or (passage.role == ASIDE and has_a_word)
    ]
    return Ranking(ranked, float(covered.max()), sheet.best_cosine, sheet.words_by_node)


def _opens_a_named_note(context: Context, items: NDArray[np.int64]) -> NDArray[np.bool_]:
    return np.isin(node_of(items), list(context.named)) & (number_of(items) <= _OPENING)


def in_place(context: Context, ranked: list[Scored]) -> list[Scored]:
    """A note that the query names comes first. A template comes after every note that has one of the words."""
    if not ranked or not (context.named or context.template_folders):
        return ranked
    paths = paths_of(context, {node_of(each.item) for each in ranked})
    templates = {node for node, path in paths.items() if context.is_template(path)}
    matching = [each.score for each in ranked if each.has_a_word and node_of(each.item) not in templates]
    top, ceiling, waiting = ranked[0].score, min(matching, default=math.inf) - _A_STEP, set(context.named)
    for scored in ranked:
        node = node_of(scored.item)
        if node in templates:
            scored.score = min(scored.score, ceiling)
        elif node in waiting:
            waiting.remove(node)
            scored.score = top + _A_STEP * (len(waiting) + 1)
    return sorted(ranked, key=lambda scored: -scored.score)


def _date_matches(context: Context, item: int, passage: Passage) -> tuple[float, float]:
    """Of its file's day, and of the day that it tells of: "yesterday I swam" is about the day before."""
    day = context.places[node_of(item)].date if node_of(item) in context.places else ""
    own = context.question.date_match(day)
    told = context.question.told_match(passage.text, day) if day else None
    return own, own if told is None else max(told, 0.4 * own)


def _taking_turns(items: NDArray[np.int64], scores: Floats) -> Floats:
    nodes = node_of(items)
    rank_in_file = np.empty(len(items), np.float32)
    rank_in_file[np.lexsort((-scores, nodes))] = np.arange(len(items)) - np.searchsorted(nodes, nodes)
    lowered: Floats = scores - weights.REPEATED_FILE * np.log1p(rank_in_file)
    return lowered
