"""YAML frontmatter. Every value stays the text that was typed: `no` is not False, and no date can fail to load."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from .. import limits
from ..patterns import lazy_regex
from .dates import date_in

_KEY_LINE = lazy_regex(r"([\w][\w .-]{0,60}):(?:[ \t]+(.*))?$")
_LIST_LINE = lazy_regex(r"\s*-[ \t]+(.*)")
_DATE_KEYS = ("date", "created")


class Frontmatter(NamedTuple):
    fields: dict[str, list[str]]
    """Lower-case keys, nested ones joined by dots, each with its value or list of values."""
    line_count: int = 0
    warning: str = ""

    def first(self, *keys: str) -> str:
        return next((value.strip() for key in keys for value in self.fields.get(key, ()) if value.strip()), "")

    @property
    def date(self) -> str:
        return date_in(self.first(*_DATE_KEYS))


def parse_frontmatter(lines: list[str]) -> Frontmatter:
    opening = next((number for number, line in enumerate(lines[:4]) if line.strip()), 0)
    if not lines or lines[opening].rstrip() != "---":
        return Frontmatter({})
    closing = next((n for n in range(opening + 1, len(lines)) if lines[n].rstrip() in ("---", "...")), None)
    block = lines[opening + 1 : closing]
    looks_like_fields = bool(_KEY_LINE.match(next((line for line in block if line.strip()), "")))
    if closing is None:
        return Frontmatter({}, 0, "frontmatter has no closing ---, so it is read as text" if looks_like_fields else "")
    text = "\n".join(block)
    if len(text) > limits.FRONTMATTER_CHARS:
        return Frontmatter({}, 0, f"frontmatter is over {limits.FRONTMATTER_CHARS >> 10} kB, so it is read as text")
    if not text.strip():
        return Frontmatter({}, closing + 1)
    loaded, warning = _load(text)
    if warning and looks_like_fields:
        loaded, warning = _read_by_line(block), f"{warning}, so it is read line by line"
    if not isinstance(loaded, dict):
        return Frontmatter({}, 0, "frontmatter is not a list of `key: value` lines, so it is read as text")
    fields: dict[str, list[str]] = {}
    for key, value in _flatten("", loaded):
        fields.setdefault(key, []).append(value)
    found = Frontmatter(fields, closing + 1, warning)
    if found.first(*_DATE_KEYS) and not found.date:
        complaint = f"the date {found.first(*_DATE_KEYS)[:40]!r} is impossible or ambiguous; write it as YYYY-MM-DD"
        return found._replace(warning=warning or complaint)
    return found


def split_note(text: str) -> tuple[Frontmatter, str]:
    lines = text.split("\n")
    frontmatter = parse_frontmatter(lines)
    return frontmatter, "\n".join(lines[frontmatter.line_count :]).strip()


def _load(text: str) -> tuple[Any, str]:
    import yaml

    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    depth = 0
    try:
        # Aliases can expand without bound, and deep nesting overflows the loader's stack.
        for event in yaml.parse(text, loader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if isinstance(event, yaml.AliasEvent):
                return None, "frontmatter uses YAML aliases"
            if depth > limits.FRONTMATTER_DEPTH:
                return None, f"frontmatter is nested more than {limits.FRONTMATTER_DEPTH} levels deep"
        return yaml.load(text, loader), ""
    except (yaml.YAMLError, ValueError) as error:
        return None, f"frontmatter is not valid YAML ({getattr(error, 'problem', None) or 'a bad character'})"


def _read_by_line(block: list[str]) -> dict[str, list[str]]:
    fields: dict[str, list[str]] = {}
    values: list[str] = []
    for line in block:
        if match := _KEY_LINE.match(line):
            values = fields.setdefault(match[1], [])
            value = (match[2] or "").strip()
            items = value[1:-1].split(",") if value.startswith("[") and value.endswith("]") else [value]
            values.extend(item.strip().strip("\"'") for item in items if item.strip())
        elif match := _LIST_LINE.match(line):
            values.append(match[1].strip().strip("\"'"))
    return fields


def _flatten(key: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _flatten(f"{key}.{_valid(name)}".lstrip(".").strip().lower(), inner)
    elif isinstance(value, list):
        for inner in value:
            yield from _flatten(key, inner)
    else:
        yield key, _valid(value)


def _valid(value: object) -> str:
    """YAML escapes can spell a NUL or half a surrogate pair."""
    return str(value).encode(errors="replace").decode().replace("\0", "")
