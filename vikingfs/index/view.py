"""The searches that every back end provides."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ..notes.passages import Passage
from ..uri import ancestors_of, is_within, parent_of
from .linking import LinkResolver
from .queries import Clause, Near, Scope, Search
from .reader import Reader
from .records import Code, LinkRow, Node, Place, first_item, node_of

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from ..models.embedders import Vectors

Scores = dict[int, float]
"""By item."""

MOST_LINKS = 4
"""A passage with more is a table of contents."""


class Outline(NamedTuple):
    languages: Sequence[str]
    dimensions: int
    holders: dict[tuple[str, str], list[str]]


class Surroundings(NamedTuple):
    places: list[Place]
    cosines: Scores
    linked: list[tuple[int, Place]]
    """Each with the passage that links to it."""


class Holding(NamedTuple):
    items: "NDArray[np.int64]"
    groups: "NDArray[np.bool_]"
    """A row for each group, and a column for each item."""


class Contents(NamedTuple):
    passages: dict[int, Passage]
    codes: dict[int, Code]
    nodes: list[Node]


class View(Reader):
    """All calls see one moment, and can search it.

    A usual search makes six: `outline`, `term_counts`, `probe`, `surroundings`, `holding` and `contents`. Four of them
    only bundle others, and a back end across a network makes each one round trip.
    """

    def outline(self, fields: Iterable[tuple[str, str]]) -> Outline:
        return Outline(self.languages(), self.vector_space()[1], self.holders(fields))

    def probe(
        self, searches: Sequence[Search], nears: Sequence[Near], vector: Callable[[], "Vectors | None"]
    ) -> Iterator[Scores]:
        """The results of both, in order. `vector` waits for the model, so it is called last. With none, nothing is near."""
        yield from self.match(searches)
        yield from [{} for _ in nears] if (query := vector()) is None else self.nearest(query, nears)

    def surroundings(
        self, ids: Iterable[int], scope: Scope, vector: "Vectors | None", linking: Sequence[int]
    ) -> Surroundings:
        """The way to some nodes, the cosines of its abstracts, and the notes in the scope that some passages link to."""
        places = self.way_to(ids, scope.path)
        cosines = {} if vector is None else self.cosines(vector, [first_item(place.id) for place in places])
        return Surroundings(places, cosines, self._linked(linking, scope) if linking else [])

    def contents(self, items: list[int], *, with_codes: bool) -> Contents:
        codes = self.vectors(items) if with_codes else {}
        return Contents(self.passages(items), codes, self.nodes(set(map(node_of, items))))

    def way_to(self, ids: Iterable[int], top: str) -> list[Place]:
        """Those of the nodes that are not dormant, and the directories from `top` down to them."""
        found = [place for place in self.places(ids) if not place.dormant]
        parents = {parent_of(place.path) for place in found}
        above = {path for parent in parents for path in (*ancestors_of(parent), parent) if is_within(path, top)}
        return found + self.places(paths=above - {place.path for place in found})

    def _linked(self, items: Sequence[int], scope: Scope) -> list[tuple[int, Place]]:
        links = usable_links(items, self.links_in(items))
        if not (led := led_to(links, LinkResolver(self, (link for *_, link in links)))):
            return []
        notes = {p.path: p for p in self.places(paths={path for _, path in led}) if not (p.is_dir or p.dormant)}
        allowed = self.select(scope.among(place.id for place in notes.values()))
        return [(item, notes[path]) for item, path in led if path in notes and notes[path].id in allowed]

    @abstractmethod
    def select(self, scope: Scope) -> list[int]:
        """The ids of its nodes."""

    @abstractmethod
    def dates(self) -> list[str]:
        """Every day that some node has, in order."""

    @abstractmethod
    def languages(self) -> Sequence[str]:
        """Those of `IN_LATIN`, in its order, by which some passage is stemmed. Removed ones may count for a while."""

    @abstractmethod
    def links_in(self, items: Iterable[int]) -> dict[int, list[tuple[str, LinkRow]]]:
        """For those of these passages that have links, each with the path of its source, by line."""

    @abstractmethod
    def term_counts(self, clauses: Sequence[Clause | None], scope: Scope) -> list[int]:
        """How many passages match each clause; None matches all.

        A large count may be a little off, since it only sets a weight.
        """

    @abstractmethod
    def match(self, searches: Sequence[Search]) -> list[Scores]:
        """For each search its best items, with the sum over clauses of weight times BM25's frequency part."""

    @abstractmethod
    def holding(self, groups: Sequence[Sequence[Clause]], nodes: Sequence[int], limit: int) -> Holding:
        """Which passages of the nodes match a clause of each group. Past `limit`, those of later groups may be left out."""

    @abstractmethod
    def nearest(self, vector: "Vectors", searches: Sequence[Near]) -> list[Scores]:
        """For each search its closest items, with their cosines. Among very many, a few may be missed."""

    @abstractmethod
    def cosines(self, vector: "Vectors", abstracts: Sequence[int]) -> Scores:
        """Of those that have been embedded."""

    @abstractmethod
    def vectors(self, items: list[int]) -> dict[int, Code]:
        """Of those that have been embedded."""

    @abstractmethod
    def containing(self, literals: Sequence[str], path: str) -> list[str]:
        """In order, the files at or below a path that may hold all the literals, in any case. None that does is missed."""


Rehearsal = Callable[[View], object]
"""A search's first calls. A back end may run them on empty answers, to fetch the real ones as the view begins."""


def usable_links(items: Sequence[int], found: dict[int, list[tuple[str, LinkRow]]]) -> list[tuple[int, str, LinkRow]]:
    """Each with its passage and the path of its source."""
    return [(item, *row) for item in items if len(rows := found.get(item, ())) <= MOST_LINKS for row in rows]


def led_to(links: list[tuple[int, str, LinkRow]], resolver: LinkResolver) -> list[tuple[int, str]]:
    return [(item, path) for item, source, link in links if (path := resolver.note(source, link)) and path != source]
