"""A token estimate that needs no vocabulary, so layers come out the same on every machine."""

from string import ascii_letters

_WORD_BYTES = (ascii_letters + " ").encode()


def estimate_tokens(text: str) -> int:
    data = text.encode(errors="replace")
    symbols = len(data.translate(None, _WORD_BYTES))
    return ((len(data) - symbols) * 22 + symbols * 70 + 99) // 100


def clip(text: str, tokens: int) -> str:
    """The text, or as many of its words as fit, followed by an ellipsis."""
    if len(text) <= tokens * 5 and estimate_tokens(text) <= tokens:
        return text
    text = text[: tokens * 5]
    while text and (cost := estimate_tokens(text)) > tokens - 2:
        text = text[: min(len(text) - 1, len(text) * (tokens - 2) // cost)] if tokens > 2 else ""
    whole_words = text.rpartition(" ")[0]
    return (whole_words if len(whole_words) > len(text) / 2 else text).rstrip(" ,;:.") + "…"


def clip_lines(text: str, tokens: int) -> str:
    """The text, or as many of its lines as fit, followed by a line that says so."""
    lines = text.split("\n")
    if len(lines) == 1 or estimate_tokens(text) <= tokens:
        return text
    kept = len(lines) - 1
    while kept > 1 and estimate_tokens("\n".join(lines[:kept])) > tokens - 12:
        kept -= 1
    return "\n".join([*lines[:kept], f"… and {len(lines) - kept} more lines"])
