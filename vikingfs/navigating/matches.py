"""The passages below a node that bear on a question, as a reader may be shown them."""

from dataclasses import replace
from typing import NamedTuple

from ..index.analysis import analysis_for
from ..index.queries import Scope
from ..index.records import Node, node_of
from ..layers.shown import without_hidden
from ..notes.passages import split_header
from ..recalling.masking import Masker
from ..results import REFUSED_BELOW, Hit
from ..retrieval.confidence import confidence
from ..retrieval.find import checked_search
from ..retrieval.hits import passage_hit
from ..retrieval.request import Request
from ..retrieval.scoring import Scored
from ..sync.engine import Engine
from ..tree.paths import Target
from ..uri import ROOT

_USUAL_BUDGET, _USUAL_PASSAGES = 1000, 30
_NOTHING_ON_IT = 0.04
"""Far less confidence than `recall` asks for, since the reader sees the quotation and judges it."""
_SOME_WORDS, _NAMED = 0.06, 0.3
_SAME_SUBJECT = 0.4
_FAR_BELOW = 0.45
_DOUBT = "these may have nothing to do with the question"


class Match(NamedTuple):
    node: Node
    scored: Scored


class Matches:
    def __init__(self, engine: Engine, target: Target, about: str, budget: int, filters: Scope):
        wanted = _USUAL_PASSAGES * max(budget // _USUAL_BUDGET, 1)
        checked = checked_search(engine, Request(about, target.uri, wanted, "tree", filters=filters, is_listing=True))
        self._outcome, self._masker, self._top = checked.outcome, Masker(engine), target.path
        self._lacks_vectors = checked.pending > 0 or not self._outcome.has_model
        self._analysis = analysis_for(engine.home.config.language)
        passages, question = self._outcome.passages, self._outcome.question
        self._terms = [(set(term.stems), term.weight) for term in question.terms] if question else []
        matches = (Match(self._outcome.nodes[node_of(scored.item)], scored) for scored in passages)
        self.best_first = [m for m in matches if m.scored.score >= _FAR_BELOW * passages[0].score and self._is_shown(m)]
        # A warning that names a node may name one outside the listing.
        warnings = [warning for warning in checked.warnings if ROOT not in warning]
        self.warning = "; ".join(warnings + [_DOUBT] * (self._outcome.confidence < REFUSED_BELOW))

    def share_in(self, text: str) -> float:
        """Of the question's words, by their rarity."""
        stems = self._analysis.terms_in(text)
        return sum(weight for wanted, weight in self._terms if wanted <= stems)

    def bears_on_it(self, match: Match) -> bool:
        outcome, scored = self._outcome, match.scored
        assert outcome.question is not None
        cosine = scored.cosine if outcome.has_model else None
        return (
            (self._lacks_vectors and scored.coverage >= _SOME_WORDS)
            or confidence(outcome.question, scored.coverage, cosine, outcome.calibration) >= _NOTHING_ON_IT
            or self.share_in(match.node.path.removeprefix(self._top)) >= _NAMED
        )

    def hit(self, match: Match) -> Hit:
        """Without what its note hides, and with flagged text masked."""
        return self._masker.hit(replace(passage_hit(*match), text=_visible(match)))

    def _is_shown(self, match: Match) -> bool:
        """What matched may be a comment or struck words, in this passage or beside it."""
        if '"hides"' not in match.node.details_json:
            return True
        visible, written = _visible(match), _own_lines(match)
        if visible == written:
            return self.share_in(f"{match.node.path} {visible}") > 0 or match.scored.cosine > _SAME_SUBJECT
        return any(map(str.isalnum, visible)) and self.share_in(visible) >= self.share_in(written) / 2


def _own_lines(match: Match) -> str:
    passage = match.scored.passage
    return split_header(passage.text, passage.start, passage.end)[1]


def _visible(match: Match) -> str:
    passage, hidden = match.scored.passage, match.node.details.get("hides", {}).get("lines", ())
    lines = enumerate(_own_lines(match).split("\n"), passage.start)
    return without_hidden("\n".join("" if any(a <= n <= b for a, b in hidden) else line for n, line in lines))
