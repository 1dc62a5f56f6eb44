"""Duplicates and near-duplicates."""

import unicodedata
from difflib import SequenceMatcher
from functools import lru_cache


@lru_cache(maxsize=50_000)
def normal(text: str) -> str:
    """Equal for duplicates: case, spacing and the punctuation around words do not count."""
    spelled = unicodedata.normalize("NFKC", text).replace("’", "'").split()
    words = (word if word[0] == "-" else word.casefold() for word in spelled)  # -v is not -V
    return " ".join(word.rstrip(".,;:!\"'。").lstrip("\"'") or word for word in words)


def are_alike(first: str, second: str) -> bool:
    """For two texts in their `normal` form."""
    words, others = set(first.split()), set(second.split())
    shared = len(words & others)
    if shared >= 0.6 * len(words | others) or 3 <= shared == min(len(words), len(others)):
        return True
    matcher = SequenceMatcher(None, first[:400], second[:400], autojunk=False)
    return (shared > 0 or len(words) == 1) and matcher.quick_ratio() >= 0.8 and matcher.ratio() >= 0.8
