"""Sets fields in frontmatter that a person may have edited too."""

import json
import re
from collections.abc import Mapping

from ..errors import InputError
from .frontmatter import load_toml, parse_frontmatter

_PLAIN = re.compile(r"[^\W\d_][\w./-]*(?: [\w./-]+)*|\d{4}-\d\d-\d\d|[01]\.\d+")
_YAML_WORDS = ("true", "false", "yes", "no", "on", "off", "null")


def with_fields(text: str, fields: Mapping[str, str | list[str]]) -> str:
    """Sets some keys, and removes those whose value is empty. Every other line stays as it is."""
    lines = text.split("\n")
    frontmatter = parse_frontmatter(lines)
    count = frontmatter.line_count
    block, rest = (lines[: count - 1], lines[count - 1 :]) if count else (["---"], ["---", *lines])
    if frontmatter.is_toml:
        top = next(number for number, line in enumerate(block, 1) if line.strip())
        return "\n".join([*block[:top], *_in_toml(block[top:], fields), *rest])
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


def _in_toml(lines: list[str], fields: Mapping[str, str | list[str]]) -> list[str]:
    """A new key goes above the first table, to which it would otherwise belong."""
    statements: list[str] = []
    done = 0
    while done < len(lines) and not lines[done].lstrip().startswith("["):
        texts = ("\n".join(lines[done:end]) for end in range(done + 1, len(lines) + 1))
        statements.append(next((text for text in texts if not load_toml(text)[1]), lines[done]))
        done += statements[-1].count("\n") + 1
    for key, value in fields.items():
        named = (n for n, old in enumerate(statements) if re.match(rf"\s*[\"']?{key}[\"']?\s*=", old, re.IGNORECASE))
        place = next(named, len(statements))
        written = _quoted(value) if isinstance(value, str) else f"[{', '.join(map(_quoted, value))}]"
        statements[place : place + 1] = [f"{key} = {written}"] if value else []
    changed = [*statements, *lines[done:]]
    if (fault := load_toml("\n".join(changed))[1]) and not load_toml("\n".join(lines))[1]:
        raise InputError(f"{', '.join(fields)} cannot be set, or else the note's {fault}; change it by hand")
    return changed


def _scalar(value: str) -> str:
    return value if _PLAIN.fullmatch(value) and value.lower() not in _YAML_WORDS else _quoted(value)


def _quoted(value: str) -> str:
    quoted = json.dumps(value, ensure_ascii=False)
    return "".join(char if char.isprintable() else f"\\U{ord(char):08x}" for char in quoted)
