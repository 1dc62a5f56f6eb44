"""Sets fields in frontmatter that a person may have edited too."""

import json
import re
from collections.abc import Mapping

from .frontmatter import parse_frontmatter

_PLAIN = re.compile(r"[^\W\d_][\w./-]*(?: [\w./-]+)*|\d{4}-\d\d-\d\d|[01]\.\d+")
_YAML_WORDS = ("true", "false", "yes", "no", "on", "off", "null")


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
