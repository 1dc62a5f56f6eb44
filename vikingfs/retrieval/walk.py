"""The walk from the top directory down, always opening the best node in sight.

A directory's score includes the best evidence that the indexes hold below it. Its summary can raise a branch,
but can never hide one.
"""

import heapq
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from ..index.linking import LinkResolver
from ..index.records import Place, node_of
from ..uri import parent_of
from . import weights
from .evidence import UNRELATED_COSINE, Context, Probe, Signals, best_by_node, node_signals, places_on_the_way, total

_WORTH_OPENING = 0.3  # of the best score
UNOPENED_FILE = weights.NODE | weights.PROBE
_SAME_IN_A_COPY = ("text", "passage words", "passage meaning")
_PASSED_SHOWN = 3
_STRONG_PASSAGES = 3
_MOST_FOLLOWED = 4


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
    def __init__(self, context: Context, probe: Probe):
        self._context, self._probe = context, probe
        self._top = context.scope.path
        self._children: dict[str, list[Visit]] = defaultdict(list)
        self._best_below: dict[str, tuple[float, str]] = {}
        self._walk = Walk()
        self._start = self._map_evidence()

    def _map_evidence(self) -> Visit | None:
        """Place each node that the probes found in the tree, and hand its evidence up to its ancestors."""
        places = places_on_the_way(self._context, self._probe.node_ids)
        signals = node_signals(self._context, places)
        words, meaning = best_by_node(self._probe.passage_words), best_by_node(self._probe.passage_meaning)
        best_words = max(words.values(), default=1)
        start = None
        for place in sorted(places, key=lambda place: place.path, reverse=True):  # children before their parents
            visit = Visit(place, signals[place.id])
            if not place.is_dir:
                visit.signals["passage words"] = words.get(place.id, 0) / best_words
                guess = UNRELATED_COSINE + 0.3 * visit.signals["passage words"]
                visit.signals["passage meaning"] = meaning.get(place.id, guess) - UNRELATED_COSINE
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
        view, probe = self._context.view, self._probe
        opened = {visit.place.id: visit for visit in self._walk.files}
        leaders = {visit.place.id for visit in self._walk.files[:_STRONG_PASSAGES]}
        best_words = max(probe.passage_words.values(), default=1)
        strengths = {
            item: max(probe.passage_words.get(item, 0) / max(best_words, 0.6), probe.passage_meaning.get(item, 0) / 0.6)
            for item in (*probe.passage_words, *probe.passage_meaning)
            if node_of(item) in leaders
        }
        strong = [
            item for item in heapq.nlargest(_STRONG_PASSAGES, strengths, strengths.__getitem__) if strengths[item] > 0.7
        ]
        sources = self._linked_from(strong, opened) if strong else {}
        places = view.places(paths=list(sources)[:_MOST_FOLLOWED]) if sources else []
        allowed = view.select(self._context.scope.among(place.id for place in places)) if places else []
        places = [place for place in places if not (place.is_dir or place.dormant) and place.id in allowed]
        unopened = [place for place in places if place.id not in opened]
        known = {visit.place.id: visit.signals for visits in self._children.values() for visit in visits}
        for place in unopened:
            source = sources[place.path]
            opened[place.id] = Visit(place, known.get(place.id, {}), source.score / 2)
            self._walk.files.append(opened[place.id])
            self._walk.steps.append((opened[place.id], "followed"))
        for place in places:
            opened[place.id].signals["link"] = 1
            opened[place.id].linked_from = sources[place.path].place.path
        return {place.id for place in unopened}

    def _linked_from(self, items: list[int], opened: dict[int, Visit]) -> dict[str, Visit]:
        """The paths that these passages link to, each with the file that does."""
        view, sources = self._context.view, dict[str, Visit]()
        rows, worthy = view.links_from(set(map(node_of, items))), []
        for item, passage in view.passages(items).items() if rows else ():
            source = opened[node_of(item)]
            links = [
                link for path, link in rows if path == source.place.path and passage.start <= link.line <= passage.end
            ]
            if len(links) <= _MOST_FOLLOWED:  # a longer list is a table of contents
                worthy += [(source, link) for link in links]
        resolver = LinkResolver(view, (link for _, link in worthy))
        for source, link in worthy:
            if (path := resolver.note(source.place.path, link)) and path != source.place.path:
                sources.setdefault(path, source)
        return sources
