"""How likely it is that the scope holds anything on a question's subject."""

import math
from typing import NamedTuple

from ..config import MULTILINGUAL_MODEL
from .query.question import Question
from .query.terms import Term


class Calibration(NamedTuple):
    """Log odds. docs/benchmarks.md says how they were fitted."""

    coverage: float = 14.0
    cosine: float = 12.9
    offset: float = -10.3
    unrelated_word: float = 0.25
    """The cosine that a word reaches with any other."""


_BY_MODEL = {MULTILINGUAL_MODEL: Calibration(9.6, 15.0, -10.7, 0.45)}
_FOREIGN_KEYWORDS = Calibration(offset=-8.2)  # compounds and endings hide more of the words than in English
_SHORT_QUESTION = 0.8
_RARE_MATCHES = 10


def calibration_for(model: str, question: Question) -> Calibration:
    """`model` is empty if none has read the question."""
    return _BY_MODEL.get(model, Calibration()) if model or question.is_english else _FOREIGN_KEYWORDS


def confidence(question: Question, coverage: float, cosine: float | None, fitted: Calibration) -> float:
    """`coverage` is the best share of the question's words in one place; `cosine` is None without a model."""
    if cosine is None:
        cosine = 0.15 + coverage / 2
    odds = fitted.coverage * coverage + fitted.cosine * cosine + fitted.offset
    # Among few passages a match is less likely to be chance, and a few words cannot match as much as many.
    odds += max(0.4 * math.log(500 / max(question.passages, 3)), -0.3)
    odds += _SHORT_QUESTION * (len(question.terms) <= 2)
    if any(map(_is_rare_identifier, question.terms)):
        odds = max(odds, 1.0)
    return round(1 / (1 + math.exp(-odds)), 3)


def _is_rare_identifier(term: Term) -> bool:
    """Whoever types `ZX81Q` wants the note that holds it, whatever else they typed."""
    mixed = any(map(str.isdigit, term.word)) and any(map(str.isalpha, term.word))
    return mixed and len(term.word) > 4 and 0 < term.matches <= _RARE_MATCHES
