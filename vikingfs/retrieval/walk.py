"""The walk from the top directory down, always opening the best node in sight.

A directory's score includes the best evidence that the indexes hold below it. Its summary can raise a branch,
but can never hide one.
"""

import heapq
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from ..index.records import Place, first_item, node_of
from ..index.view import MOST_LINKS
from ..uri import parent_of
from . import weights
from .evidence import UNRELATED_COSINE, Context, Probe, Signals, node_signals, text_signals, total

_WORTH_OPENING = 0.3  # of the best score
UNOPENED_FILE = weights.NODE | weights.PROBE
_SAME_IN_A_COPY = ("text", "passage words", "passage meaning")
_PASSED_SHOWN = 3
_STRONG, _STRONG_PASSAGES = 0.7, 3


@dataclass
class Visit:
    place: Place
    signals: Signals
    score: float = 0.0
    best_below: str = ""
    linked_from: str = ""


@dataclass
class Walk:
    files: list[Visit] = field(default_factory=list)
    directories: list[Visit] = field(default_factory=list)
    steps: list[tuple[Visit, str]] = field(default_factory=list)
    """In order, each with `opened`, `followed`, or the reason why it was passed."""


class Walker:
    def __init__(self, context: Context, probe: Probe, in_sight: int | None):
        """Only the `in_sight` most promising nodes are placed in the tree. With None, all that the probe found."""
        self._context, self._probe = context, probe
        self._top = context.scope.path
        self._children: dict[str, list[Visit]] = defaultdict(list)
        self._best_below: dict[str, tuple[float, str]] = {}
        self._walk = Walk()
        self._words, self._meaning = probe.words_by_node, probe.meaning_by_node
        self._best_words = max(self._words.values(), default=1)
        ids = probe.node_ids
        places, cosines, self._linked = context.view.surroundings(
            ids if in_sight is None or len(ids) <= in_sight else self._promising(ids, in_sight),
            context.scope,
            context.embedding.vector if context.embedding else None,
            self._strong_passages(),
        )
        context.places |= {place.id: place for place in places}
        self._signals = node_signals(context, probe, places, cosines)
        self._start = self._map_evidence(places)

    def _passage_signals(self, node: int) -> tuple[float, float]:
        words = self._words.get(node, 0) / self._best_words
        return words, self._meaning[node] - UNRELATED_COSINE if node in self._meaning else 0.3 * words

    def _promising(self, ids: set[int], count: int) -> list[int]:
        """By what the probe tells of them. Copies count as one."""
        probe, table = self._probe, UNOPENED_FILE
        texts, names, cosines = text_signals(probe, ids), probe.names.scores, probe.node_meaning
        usual_name, usual_cosine = probe.names.ceiling / 2, 0.8 * min(cosines.values(), default=0)
        scores, marks = {}, {}
        for node in ids:
            item, (words, meaning) = first_item(node), self._passage_signals(node)
            marks[node] = texts[node], words, meaning
            scores[node] = (
                table["text"] * texts[node]
                + table["name"] * names.get(item, usual_name)
                + table["meaning"] * cosines.get(item, usual_cosine)
                + table["passage words"] * words
                + table["passage meaning"] * meaning
            )
        chosen, distinct = list(self._context.named), set[tuple[float, ...]]()
        for node in sorted(scores, key=scores.__getitem__, reverse=True):
            distinct.add(marks[node])
            if len(distinct) > count:
                break
            chosen.append(node)
        return chosen

    def _strong_passages(self) -> list[int]:
        words, meaning, full = self._probe.passage_words, self._probe.passage_meaning, max(self._best_words, 0.6)
        strengths = {item: score / full for item, score in words.items() if score > _STRONG * full}
        strengths |= {
            item: max(cosine / 0.6, strengths.get(item, 0))
            for item, cosine in meaning.items()
            if cosine > _STRONG * 0.6
        }
        return sorted(strengths, key=strengths.__getitem__, reverse=True)[:_STRONG_PASSAGES]

    def _map_evidence(self, places: list[Place]) -> Visit | None:
        """Place each node in the tree, and hand its evidence up to its ancestors."""
        start = None
        for place in sorted(places, key=lambda place: place.path, reverse=True):  # children before their parents
            visit = Visit(place, self._signals[place.id])
            if not place.is_dir:
                visit.signals["passage words"], visit.signals["passage meaning"] = self._passage_signals(place.id)
                self._best_below[place.path] = total(visit.signals, UNOPENED_FILE), place.path
            if place.path == self._top:
                start = visit
                continue
            parent = parent_of(place.path)
            self._children[parent].append(visit)
            if place.path in self._best_below:
                self._best_below[parent] = max(self._best_below[place.path], self._best_below.get(parent, (0, "")))
        return start

    def walk(self, most_files: int, least_passages: int) -> Walk:
        """Open `most_files`, or more if they hold too few passages to fill the list."""
        if self._start is None:
            return self._walk
        frontier = [self._scored(self._start, 0)]
        best, passages, distinct = 0.0, 0, set[tuple[float, ...]]()
        while frontier and (
            passages < least_passages or (len(distinct) < most_files and -frontier[0][0] > best * _WORTH_OPENING)
        ):
            visit = heapq.heappop(frontier)[-1]
            best = max(best, visit.score)
            self._walk.steps.append((visit, "opened"))
            if visit.place.is_dir:
                self._walk.directories.append(visit)
                for child in self._children[visit.place.path]:
                    heapq.heappush(frontier, self._scored(child, visit.signals["directory"]))
            else:
                self._walk.files.append(visit)
                # Copies and templates take no other file's turn.
                marks = visit.place.passages, *(visit.signals.get(name, 0) for name in _SAME_IN_A_COPY)
                if marks not in distinct and not self._context.is_template(visit.place.path):
                    distinct.add(marks)
                    passages += visit.place.passages
        followed = self._follow_links()
        shown: Counter[str] = Counter()
        for *_, visit in sorted(frontier):
            shown[parent := parent_of(visit.place.path)] += 1
            if shown[parent] <= _PASSED_SHOWN and visit.place.id not in followed:
                cause = "enough better files are open" if visit.score > best * _WORTH_OPENING else "far below the best"
                self._walk.steps.append((visit, cause))
        return self._walk

    def _scored(self, visit: Visit, inherited: float) -> tuple[float, str, Visit]:
        """A node inherits the score of its best-matching ancestor. The top one sets nothing apart."""
        counts = visit.place.is_dir and visit is not self._start
        visit.signals["directory"] = max(inherited, total(visit.signals, weights.DIRECTORY) if counts else 0)
        below, visit.best_below = self._best_below.get(visit.place.path, (0, ""))
        visit.score = below + weights.NODE["directory"] * visit.signals["directory"]
        return -visit.score, visit.place.path, visit

    def _follow_links(self) -> set[int]:
        """One hop, by the links that stand in the strongest passages."""
        opened, followed = {visit.place.id: visit for visit in self._walk.files}, set[int]()
        sources: dict[Place, Visit] = {}
        for item, place in self._linked:
            if node_of(item) in opened and len(sources) < MOST_LINKS:
                sources.setdefault(place, opened[node_of(item)])
        for place, source in sources.items():
            if place.id not in opened:
                followed.add(place.id)
                opened[place.id] = Visit(place, self._signals.get(place.id, {}), source.score / 2)
                self._walk.files.append(opened[place.id])
                self._walk.steps.append((opened[place.id], "followed"))
            opened[place.id].signals["link"] = 1
            opened[place.id].linked_from = source.place.path
        return followed
