"""Frontmatter that a person may have edited too, and the checks on values that go into it."""

import json
import re
import unicodedata
from collections.abc import Collection, Mapping
from difflib import SequenceMatcher
from functools import lru_cache

from ..errors import InputError
from ..tree.frontmatter import parse_frontmatter
from ..uri import is_unicode

_PLAIN = re.compile(r"[^\W\d_][\w./-]*(?: [\w./-]+)*|\d{4}-\d\d-\d\d|[01]\.\d+")
_YAML_WORDS = ("true", "false", "yes", "no", "on", "off", "null")
_LABEL_CHARS = 200


def with_fields(text: str, fields: Mapping[str, str | list[str]]) -> str:
    """Sets some keys, and removes those whose value is empty. Every other line stays as it is."""
    lines = text.split("\n")
    count = parse_frontmatter(lines).line_count
    block, rest = (lines[: count - 1], lines[count - 1 :]) if count else (["---"], ["---", *lines])
    for key, value in fields.items():
        start = next((n for n, line in enumerate(block) if re.match(rf"{key}\s*:", line, re.IGNORECASE)), len(block))
        end = next((n for n in range(start + 1, len(block)) if not block[n].startswith((" ", "\t", "- "))), len(block))
        new = (
            [f"{key}: {_scalar(value)}"]
            if isinstance(value, str)
            else [f"{key}:", *(f"  - {_scalar(v)}" for v in value)]
        )
        block[start:end] = new if value else []
    return "\n".join([*block, *rest])


def _scalar(value: str) -> str:
    if _PLAIN.fullmatch(value) and value.lower() not in _YAML_WORDS:
        return value
    quoted = json.dumps(value, ensure_ascii=False)
    return "".join(char if char.isprintable() else f"\\U{ord(char):08x}" for char in quoted)


def label(value: object, what: str) -> str:
    """An id, a name or an alias."""
    if not isinstance(value, str) or not value.strip():
        raise InputError(f"{what} must be text that is not empty, not {value!r}")
    if len(value) > _LABEL_CHARS or not is_unicode(value) or re.search("[\x00-\x1f\x7f-\x9f\u2028\u2029]", value):
        raise InputError(f"{what} must be one line of at most {_LABEL_CHARS} characters, not {value[:60]!r}")
    return value.strip()


def statement(value: object, what: str) -> str:
    if not isinstance(value, str) or not value.strip():
        raise InputError(f"{what} must be text that is not empty, not {value!r}")
    return value.replace("\r\n", "\n").replace("\r", "\n").strip()


def one_of(value: object, choices: Collection[str], what: str) -> str:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{what} cannot be {value!r}; use one of: {', '.join(choices)}")
    return value


def whole_number(value: object, what: str, least: int = 1) -> int:
    if not isinstance(value, int) or isinstance(value, bool) or value < least:
        raise InputError(f"{what} must be a whole number from {least}, not {value!r}")
    return value


@lru_cache(maxsize=50_000)
def normal(text: str) -> str:
    """Equal for duplicates: case, spacing and the punctuation around words do not count."""
    words = unicodedata.normalize("NFKC", text).casefold().replace("’", "'").split()
    return " ".join(word.rstrip(".,;:!\"'。").lstrip("\"'") or word for word in words)


def are_alike(first: str, second: str) -> bool:
    """For two texts in their `normal` form."""
    words, others = set(first.split()), set(second.split())
    shared = len(words & others)
    if shared >= 0.6 * len(words | others) or 3 <= shared == min(len(words), len(others)):
        return True
    matcher = SequenceMatcher(None, first[:400], second[:400], autojunk=False)
    return (shared > 0 or len(words) == 1) and matcher.quick_ratio() >= 0.8 and matcher.ratio() >= 0.8
