"""English words that carry no topic, and English lists and plurals.

In other languages, topics rest on frequency and capitals alone.
"""

import os
from functools import lru_cache

from ..models.estimate import clip, estimate_tokens


def _read(name: str) -> frozenset[str]:
    with open(os.path.join(os.path.dirname(__file__), name), encoding="utf-8") as file:
        return frozenset(file.read().split())


EMPTY = "A directory with no notes."
FUNCTION_WORDS = _read("function_words.txt")
_COMMON_WORDS = _read("common_words.txt")
_ENDINGS = (("s", ""), ("es", ""), ("ies", "y"), ("ed", ""), ("ed", "e"), ("ied", "y"), ("ing", ""), ("ing", "e"))


@lru_cache(maxsize=100_000)
def topic_key(word: str) -> str:
    """The word in lower case and singular, or "" if it is too common to name a topic."""
    lower = word.lower().replace("’", "'")
    if lower in FUNCTION_WORDS and not (word.isupper() and lower in ("it", "us", "who", "can")):
        return ""
    lower = lower.removesuffix("'s")
    if len(lower) < 2 or len(lower) > 30 or "'" in lower or lower in _COMMON_WORDS or lower in FUNCTION_WORDS:
        return ""
    for ending, replacement in _ENDINGS:
        if lower.endswith(ending):
            stem = lower[: -len(ending)]
            if stem + replacement in _COMMON_WORDS or (stem[-1:] == stem[-2:-1] and stem[:-1] in _COMMON_WORDS):
                return ""
    if lower.endswith("ies") and len(lower) > 5:
        return lower[:-3] + "y"
    return lower[:-1] if lower.endswith("s") and len(lower) > 3 and not lower.endswith(("ss", "us", "is")) else lower


@lru_cache(maxsize=100_000)
def phrase_keys(phrase: str) -> tuple[str, ...]:
    return tuple(filter(None, map(topic_key, phrase.split())))


def listed(items: list[str]) -> str:
    if len(items) < 2:
        return "".join(items)
    return (
        "; ".join(items)
        if any("," in item.partition("(")[0] for item in items)
        else f"{', '.join(items[:-1])} and {items[-1]}"
    )


def some_of(items: list[str], tokens: int, total: int = 0, *, in_english: bool = True) -> str:
    """As many as fit, and how many more there are of `total`."""
    named: list[str] = []
    for item in items:
        tokens -= estimate_tokens(item := clip(item, 28)) + 1
        if tokens < 3 and named:
            break
        named.append(item)
    left = max(total, len(items)) - len(named)
    if not in_english:
        return ("; " if any("," in item for item in named) else ", ").join(named) + ("…" if left else "")
    return listed([*named, f"{left:,} more"] if left and named else named)


def singular(noun: str) -> str:
    if noun.lower().endswith("people"):
        return noun[:-5] + "erson"
    if not noun.endswith("s") or noun.lower().endswith(("ss", "us", "is", "ics", "series", "species", "news", "lens")):
        return noun
    if noun.endswith("ies") and not noun.lower().endswith(("movies", "cookies", "pies")):
        return noun[:-3] + "y"
    return noun[:-2] if noun.endswith(("sses", "shes", "ches", "xes")) else noun[:-1]


def plural(noun: str) -> str:
    if noun.endswith(("person", "series", "species", "news", "ics", "gear")):
        return noun.replace("person", "people")
    if noun.endswith("y") and not noun.endswith(("ay", "ey", "oy")):
        return noun[:-1] + "ies"
    return noun + ("es" if noun.endswith(("s", "sh", "ch", "x")) else "s")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun if number == 1 else plural(noun)}"
