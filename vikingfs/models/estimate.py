"""A token estimate that needs no vocabulary, so layers come out the same on every machine."""

import unicodedata
from string import ascii_letters

from ..patterns import lazy_regex

# Hundredths of a token for each byte of UTF-8. Beyond ASCII, a character's first byte tells its script.
_COSTS = bytes(
    [22 if chr(byte) in f"{ascii_letters} " else 70 for byte in range(0x80)]
    + [0] * 0x40
    + [70] * 0x0E  # accents
    + [40] * 0x12  # Greek, Cyrillic, Hebrew, Arabic
    + [45]  # the scripts of India, and Thai
    + [95] * 0x0F  # Chinese, Japanese, Korean, punctuation
    + [200] * 0x10  # emoji
)
_WORD_BYTES = (ascii_letters + " ").encode()
_PAUSE = lazy_regex(r"[,;:](?= )|[，、；：،؛]| [-–—](?= )| \(")


def estimate_tokens(text: str) -> int:
    data = text.encode(errors="replace")
    others = data.translate(None, _WORD_BYTES)
    cost = 70 * len(others) if others.isascii() else sum(others.translate(_COSTS))
    return ((len(data) - len(others)) * 22 + cost + 99) // 100


def clip(text: str, tokens: int) -> str:
    """The text, or as much as fits and an ellipsis. It is cut at a late pause, or else between words."""
    if len(text) <= tokens * 5 and estimate_tokens(text) <= tokens:
        return text
    whole, text = text, text[: tokens * 5]
    while text and (cost := estimate_tokens(text)) > tokens - 2:
        text = text[: min(len(text) - 1, len(text) * (tokens - 2) // cost)] if tokens > 2 else ""
    while text and len(text) < len(whole) and unicodedata.category(whole[len(text)])[0] == "M":
        text = text[:-1]
    pauses = [pause.start() for pause in _PAUSE.finditer(text, len(text) * 7 // 10)]
    cut = pauses[-1] if pauses else text.rfind(" ")
    return (text[:cut] if cut > len(text) / 2 else text).rstrip(" ,;:.") + "…"


def clip_lines(text: str, tokens: int) -> str:
    """The text, or as many of its lines as fit, followed by a line that says so."""
    lines = text.split("\n")
    if len(lines) == 1 or estimate_tokens(text) <= tokens:
        return text
    kept = len(lines) - 1
    while kept > 1 and estimate_tokens("\n".join(lines[:kept])) > tokens - 12:
        kept -= 1
    return "\n".join([*lines[:kept], f"… and {len(lines) - kept} more lines"])
