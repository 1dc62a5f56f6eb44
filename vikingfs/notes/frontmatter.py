"""YAML or TOML frontmatter. Every value is text: `no` is not False, and no date can fail to load."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from .. import limits
from ..patterns import lazy_regex
from .dates import date_in
from .plain import listed_links
from .text import storable

_KEY_LINE = lazy_regex(r"([\w][\w .-]{0,60}):(?:[ \t]+(.*))?$")
_TOML_KEY_LINE = lazy_regex(r"([\w][\w.-]{0,60})[ \t]*=[ \t]*(.*)$")
# A block of text, which is passed over, or a value that starts with a wikilink and has no quotes around it.
_BARE_LINKS = lazy_regex(
    r"(?m)^( *+)[^\n]*[:-] [|>][+-]?\n(?:\1 [^\n]*+\n?|\n)*+|^( *+(?:- ++|\w[\w .-]{0,60}: ++){1,2})(\[\[[^\"'\n][^\n]*+)"
)
_LIST_LINE = lazy_regex(r"\s*-[ \t]+(.*)")
_DATE_KEYS = ("date", "created")


class Frontmatter(NamedTuple):
    fields: dict[str, list[str]]
    """Lower-case keys, nested ones joined by dots, each with its value or list of values."""
    line_count: int = 0
    warning: str = ""
    is_toml: bool = False

    def holds(self, text: str) -> bool:
        return any(text in value for values in self.fields.values() for value in values)

    def first(self, *keys: str) -> str:
        return next((value.strip() for key in keys for value in self.fields.get(key, ()) if value.strip()), "")

    @property
    def date(self) -> str:
        return date_in(self.first(*_DATE_KEYS))


def parse_frontmatter(lines: list[str]) -> Frontmatter:
    opening = next((number for number, line in enumerate(lines[:4]) if line.strip()), 0)
    if not lines or (fence := lines[opening].rstrip()) not in ("---", "+++"):
        return Frontmatter({})
    is_toml = fence == "+++"
    ends, key_line = ((fence,), _TOML_KEY_LINE) if is_toml else ((fence, "..."), _KEY_LINE)
    closing = next((n for n in range(opening + 1, len(lines)) if lines[n].rstrip() in ends), None)
    block = lines[opening + 1 : closing]
    looks_like_fields = bool(key_line.match(next((line for line in block if line.strip()), "")))
    if closing is None:
        warning = f"frontmatter has no closing {fence}, so it is read as text"
        return Frontmatter({}, 0, warning if looks_like_fields else "")
    text = "\n".join(block)
    if len(text) > limits.FRONTMATTER_CHARS:
        return Frontmatter({}, 0, f"frontmatter is over {limits.FRONTMATTER_CHARS >> 10} kB, so it is read as text")
    if not text.strip():
        return Frontmatter({}, closing + 1, is_toml=is_toml)
    if not is_toml and "[[" in text:
        text = _BARE_LINKS.sub(_with_links_quoted, text)
    loaded, warning = load_toml(text) if is_toml else _load_yaml(text)
    if warning and looks_like_fields:
        loaded, warning = _read_by_line(text.split("\n"), key_line), f"{warning}, so it is read line by line"
    if not isinstance(loaded, dict):
        form = "key = value" if is_toml else "key: value"
        return Frontmatter({}, 0, f"frontmatter is not a list of `{form}` lines, so it is read as text")
    fields: dict[str, list[str]] = {}
    for key, value in _flatten("", loaded):
        fields.setdefault(key, []).append(value)
    found = Frontmatter(fields, closing + 1, warning, is_toml)
    if found.first(*_DATE_KEYS) and not found.date:
        complaint = f"the date {found.first(*_DATE_KEYS)[:40]!r} is impossible or ambiguous; write it as YYYY-MM-DD"
        return found._replace(warning=warning or complaint)
    return found


def split_note(text: str) -> tuple[Frontmatter, str]:
    lines = text.split("\n")
    frontmatter = parse_frontmatter(lines)
    return frontmatter, "\n".join(lines[frontmatter.line_count :]).strip()


def _with_links_quoted(line: re.Match[str]) -> str:
    """YAML reads `[[Name]]` as a list of `Name`, but trips over a comma or a colon in it, and over two in a row."""
    value = (line[3] or "").rstrip()
    links = listed_links(value) or listed_links(value[1:-1])
    is_matrix = any(re.fullmatch(r"[\d\s.-]*,[\d\s.,-]*", link) for link in links)
    return f"{line[2]}{json.dumps(links, ensure_ascii=False)}" if links and not is_matrix else line[0]


def load_toml(text: str) -> tuple[Any, str]:
    """Its table, or None and what is wrong."""
    import tomllib

    try:
        loaded = tomllib.loads(text)
        sum(1 for _ in _flatten("", loaded))  # dotted keys nest without bound
    except RecursionError:
        return None, "frontmatter is nested too deeply"
    except ValueError as error:
        return None, f"frontmatter is not valid TOML ({str(error).partition(' (at ')[0][:80]})"
    return loaded, ""


def _load_yaml(text: str) -> tuple[Any, str]:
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


def _read_by_line(block: list[str], key_line: re.Pattern[str]) -> dict[str, list[str]]:
    fields: dict[str, list[str]] = {}
    values: list[str] = []
    for line in block:
        if match := key_line.match(line):
            values = fields.setdefault(match[1], [])
            value = (match[2] or "").strip()
            items = value[1:-1].split(",") if value.startswith("[") and value.endswith("]") else [value]
            values.extend(item.strip().strip("\"'") for item in items if item.strip())
        elif match := _LIST_LINE.match(line):
            values.append(match[1].strip().strip("\"'"))
    return fields


def _flatten(key: str, value: Any) -> Iterator[tuple[str, str]]:
    """YAML escapes can spell a NUL or half a surrogate pair."""
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _flatten(f"{key}.{storable(str(name))}".lstrip(".").strip().lower(), inner)
    elif isinstance(value, list):
        for inner in value:
            yield from _flatten(key, inner)
    else:
        yield key, json.dumps(value) if isinstance(value, bool) else storable(str(value))
