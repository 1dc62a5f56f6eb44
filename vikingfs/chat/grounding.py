"""Whether a model's reply has anything to do with what it was given."""

import re

from ..errors import ModelError
from ..layers.words import FUNCTION_WORDS
from ..screening.findings import screen

_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")
_LEAST_SHARE = 0.3
_QUOTABLE_WORDS = 40


def _stems(text: str) -> list[str]:
    words = re.findall(r"\w+", _UNSPACED.sub(r" \g<0> ", text.casefold()))
    return [word[:5] for word in words if word not in FUNCTION_WORDS]


def _runs(text: str) -> set[tuple[str, ...]]:
    words = re.findall(r"\w+", text.casefold())
    return {tuple(words[start : start + 5]) for start in range(len(words) - 4)}


def _figures(text: str) -> set[str]:
    """Smaller numbers may have been counted, or spelled out."""
    return set(re.findall(r"\d{3,}", re.sub(r"(?<=\d)[,. ](?=\d{3}\b)", "", text)))


def share_found_in(reply: str, source: str) -> float:
    stems = set(_stems(reply))
    return len(stems & set(_stems(source))) / len(stems) if stems else 0.0


def checked_summary(reply: str, source: str) -> str:
    """This catches a refusal, a loop, an echo or an error page. It cannot catch a wrong claim in the right words."""
    stems = _stems(reply)
    if len(stems) < 2 or share_found_in(reply, source) < _LEAST_SHARE:
        raise ModelError(f"its reply shares too few words with the text: {reply[:80]!r}")
    if len(set(stems)) < 0.35 * len(stems) - 2:
        raise ModelError(f"its reply repeats itself: {reply[:80]!r}")
    runs, given = (_runs(text) for text in (reply, source))
    is_more_than_a_quote = len(runs) > _QUOTABLE_WORDS or reply.split()[:4] == source.split()[:4]
    if is_more_than_a_quote and len(runs & given) > 0.6 * len(runs):
        raise ModelError(f"its reply copies the text: {reply[:80]!r}")
    if invented := _figures(reply) - _figures(source) - set(re.findall(r"\d+", source)):
        raise ModelError(f"its reply has the number {min(invented)}, which the text does not")
    if findings := screen(reply):
        raise ModelError(f"its reply was flagged ({findings[0].kind})")
    return " ".join(reply.split())
