"""The notes that a query names outright, and those that its required and excluded words leave."""

from collections.abc import Iterable, Sequence

from ...index.analysis import name_key, prepare
from ...index.queries import Clause, Scope, Search
from ...index.records import CALLED, fold_value, node_of
from ...index.view import View
from ...uri import ROOT, stem_of
from .terms import Vocabulary

_ALL = 1 << 40
_MOST_NAMED = 20
_LONGEST_NAME = 300


def narrowed(vocabulary: Vocabulary, require: Sequence[str], without: Sequence[str]) -> Scope:
    if not (require or without):
        return vocabulary.scope
    nodes = set(vocabulary.view.select(vocabulary.scope))
    for phrase in require:
        nodes &= _holders(vocabulary, phrase)
    for phrase in without:
        nodes -= _holders(vocabulary, phrase)
    return vocabulary.scope.among(sorted(nodes))


def _holders(vocabulary: Vocabulary, phrase: str) -> set[int]:
    """A single word counts in a note's name and properties too."""
    forms = [form for form in vocabulary.forms(prepare(phrase)) if form]
    words = [form for form in forms if len(form) == 1]
    in_text = [Clause("body", form) for form in forms] + [Clause("targets", word) for word in words]
    searches = [
        Search("passages", in_text, vocabulary.scope, _ALL),
        Search("nodes", [Clause("name", word) for word in words], vocabulary.scope, _ALL),
    ]
    return {node_of(item) for found in vocabulary.view.match(searches) for item in found}


class Names:
    """The fields by which notes may be called what a query says."""

    def __init__(self, queries: Iterable[str]):
        queries = {query for query in queries if len(query) < _LONGEST_NAME}
        self._whole = [(CALLED, name_key(query)) for query in queries]
        self._stems = {query: (CALLED, name_key(stem_of(query))) for query in queries}
        self.fields = [*self._whole, *self._stems.values()]

    def paths_among(self, holders: dict[tuple[str, str], list[str]]) -> set[str]:
        """Those whose title, file name or alias is the whole query, or that end in it."""
        paths = {path for key in self._whole for path in holders.get(key, ())}
        for query, key in self._stems.items():
            ending = "/" + fold_value(query).removeprefix(ROOT).lstrip("/")
            paths.update(path for path in holders.get(key, ()) if f"/{fold_value(path)}".endswith(ending))
        return paths


def named_notes(view: View, scope: Scope, paths: set[str]) -> frozenset[int]:
    if not paths:
        return frozenset()
    places = sorted(view.places(paths=paths), key=lambda place: (place.path.count("/"), place.path))
    allowed = set(view.select(scope.among(place.id for place in places)))
    return frozenset([place.id for place in places if place.id in allowed][:_MOST_NAMED])
