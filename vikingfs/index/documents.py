"""What a keyword index holds of a node and of its passages: fields, each with its terms in order."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from ..notes.passages import ASIDE, Passage
from ..notes.plain import words_and_targets
from ..notes.syntax.packed import HOLDS_PACKED_DATA
from ..uri import name_of, parent_of, stem_of
from .analysis import analysis_for, fold_case
from .reader import Reader
from .records import OPENING, Node, passage_items
from .terms import Terms

Fields = dict[str, str]
"""Terms have spaces between them."""

_SAMPLED_PASSAGES, _SAMPLED_CHARS = 12, 1000


class Documents(NamedTuple):
    passages: list[Fields]
    node: Fields
    """Empty for a node with no abstract."""
    words: str
    """Each distinct run of characters in its text, folded. `grep` goes by their trigrams."""


class DocumentMaker:
    def __init__(self, language: str):
        self._analysis = analysis_for(language)
        self._terms = Terms(self._analysis)

    def of(self, node: Node, passages: Sequence[Passage]) -> Documents:
        language = self._language_of(node, passages)
        made = self._of_passages(passages, language)
        if not node.abstract:
            return Documents(made, {}, "")
        name = name_of(node.path) if node.is_dir else stem_of(node.path)
        labels = {"name": f"{name} {node.title}", "folder": parent_of(node.path), "abstract": node.abstract}
        opening = node.details.get(OPENING) if OPENING in node.details_json else None
        own = {field: self._terms.of(text, language) for field, text in labels.items() if not node.dormant}
        body = "\n".join([fields["body"] for fields in made if "body" in fields][:opening])
        words = HOLDS_PACKED_DATA if opening else " ".join(set(fold_case(_rejoined(passages)).split()))
        return Documents(made, {"body": body, **own}, words)

    def of_end(self, node: Node, passages: Sequence[Passage], reader: Reader) -> list[Fields]:
        """Of passages that follow those in the catalog."""
        opening = reader.passages(passage_items(node)[:_SAMPLED_PASSAGES])
        return self._of_passages(passages, self._language_of(node, list(opening.values())))

    def _language_of(self, node: Node, passages: Sequence[Passage]) -> str:
        sample = ""
        for passage in islice((passage for passage in passages if not passage.role), _SAMPLED_PASSAGES):
            if len(sample) <= _SAMPLED_CHARS:
                sample += words_and_targets(passage.text)[0] + " "
        return self._analysis.language_of(sample[:-1] or node.abstract)

    def _of_passages(self, passages: Sequence[Passage], language: str) -> list[Fields]:
        made, terms, trails = list[Fields](), self._terms.of, dict[tuple[str, ...], str]()
        for passage in passages:
            words, targets = words_and_targets(passage.text)
            if passage.role:  # link targets are searched only for words that no body has
                made.append({"targets": terms(f"{words} {targets}") if passage.role == ASIDE else ""})
                continue
            trail = () if passage.speaker else passage.headings
            if trail not in trails:
                trails[trail] = terms(" ".join(trail), language)
            targets = self._terms.of_indexed(targets) if targets.isascii() else terms(targets)
            body = terms(words, language)
            made.append({"body": body, "headings": trails[trail], "targets": targets, "language": language})
        return made


def trigrams_in(literals: Sequence[str]) -> set[str]:
    """Those that the `words` of every note with all of the literals have."""
    pieces = [piece for literal in literals for piece in fold_case(literal).split() if any(map(str.isalnum, piece))]
    trigrams = {piece[start : start + 3] for piece in pieces for start in range(len(piece) - 2)}
    return {trigram for trigram in trigrams if trigram.strip("-=*_")}  # rules and underlines are in no passage


def _rejoined(passages: Sequence[Passage]) -> str:
    """The note's text, with the parts of an overlong line put back together."""
    pieces, last_line = [], 0
    for passage in passages:
        pieces.append(passage.text if passage.start == last_line else "\n" + passage.text)
        last_line = passage.end
    return "".join(pieces)
