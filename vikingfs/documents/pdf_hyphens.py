"""Tells a hyphen that belongs to a word from one that only breaks it at the end of a line."""

import re

BREAK = "\x02"
"""Stands for a hyphen at the end of a line."""

_BROKEN = re.compile(rf"\b(\w++){BREAK}\n++(?=(\w++)(-\w)?)")
_WHOLE_OR_BROKEN = re.compile(rf"\w++(?:{BREAK}\n++\w++)*+")
_PAIR = re.compile(r"\b(\w++)-(?=(\w++))")
_OPENERS = ("well", "self", "non", "half", "cross")


def rejoined(text: str) -> str:
    """By how the rest of the text spells the word, as there is no dictionary."""
    folded = text.casefold()
    words, pairs = set(_WHOLE_OR_BROKEN.findall(folded)), set(_PAIR.findall(folded))

    def has_hyphen(broken: re.Match[str]) -> bool:
        first, second = broken[1].casefold(), broken[2].casefold()
        if (first, second) in pairs or first + second in words:
            return (first, second) in pairs
        is_in_a_chain = bool(broken[3]) or text.endswith("-", 0, broken.start())
        has_digit = first[-1].isdigit() or second[0].isdigit()
        are_words = len(first) > 2 and len(second) > 2 and {first, second} <= words
        return is_in_a_chain or has_digit or broken[2].istitle() or are_words or (first in _OPENERS and len(second) > 4)

    return _BROKEN.sub(lambda broken: broken[1] + "-" * has_hyphen(broken), text).replace(BREAK, "-")
