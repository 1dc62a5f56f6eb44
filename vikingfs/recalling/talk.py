"""What was said in conversations, as the index knows it: by whom, when, and in which project."""

from collections.abc import Iterable
from functools import cached_property

from ..index.codes import vectors_of
from ..index.records import Node, fold_value, node_of
from ..models.embedders import Vectors
from ..notes.passages import Passage
from ..notes.transcript import is_person
from ..retrieval.evidence import Context, nodes_of


class Origin:
    """Of a passage. A fact counts as said too, since it holds from its day."""

    def __init__(self, node: Node):
        self.node = node

    @cached_property
    def _details(self) -> dict[str, str]:
        return dict(self.node.details.get("talk", {}))

    @property
    def is_said(self) -> bool:
        return bool(self._details)

    @property
    def is_fact(self) -> bool:
        return self._details.get("kind") in ("fact", "quote")

    @property
    def is_quote(self) -> bool:
        """A fact in the very words of a message."""
        return self._details.get("kind") == "quote"

    @property
    def is_conversation(self) -> bool:
        return self.is_said and not self.is_fact

    @property
    def project(self) -> str:
        return self._details.get("project", "")

    @property
    def moment(self) -> tuple[str, str]:
        """Sorts by time. A fact comes after the conversations of its day, which it may correct."""
        return self.node.date, "~" if self.is_fact else self._details.get("began", "")

    def is_in(self, project: str) -> bool:
        return fold_value(self.project) == fold_value(project)

    def is_by_user(self, passage: Passage) -> bool:
        return self.is_said and self._details["kind"] != "delegation" and is_person(passage.speaker)


class Origins:
    """Asks the index once for each file."""

    def __init__(self, context: Context):
        self._context, self._known = context, dict[int, Origin]()

    def load(self, items: Iterable[int]) -> None:
        if wanted := set(map(node_of, items)) - self._known.keys():
            self._known |= {node.id: Origin(node) for node in nodes_of(self._context, wanted).values()}

    def __getitem__(self, item: int) -> Origin:
        return self._known[node_of(item)]


def unit_vectors(context: Context, items: Iterable[int]) -> dict[int, Vectors]:
    codes = context.view.vectors(sorted(set(items))) if context.embedding else {}
    return dict(zip(codes, vectors_of([code.vector for code in codes.values()]), strict=True)) if codes else {}
