"""A JSON object as a note: its prose is the body, and the rest is frontmatter. docs/langgraph.md has the format."""

import json
import math
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal

import yaml

from ...errors import InputError
from ...uri import is_unicode

_MOST_LEVELS = 100
_BELOW, _BELOW_CRLF = "see://below", "see://below/crlf"  # abstracts leave out a value that looks like an address
_OURS = "created_at|updated_at|index|full_id"
# A value's key gets an underscore more if it could be taken for ours, or would make `_BELOW` the note's abstract.
_SHOWN = re.compile(r"(?i:abstract|summary|description|overview|title)")
_ESCAPED = re.compile(rf"_+(?:{_OURS}|{_SHOWN.pattern})")
_FRONTMATTER = re.compile(r"---[ \t]*\n(.*?)^---[ \t]*(?:\n|\Z)", re.DOTALL | re.MULTILINE)
_JSON_WORD = re.compile(r"true|false|null|-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?")
_YAML_WORDS = {"": None, "~": None, "Null": None, "True": True, "False": False}

_Path = tuple[str | int, ...]


@dataclass(frozen=True)
class ItemFile:
    value: dict[str, Any]
    created_at: datetime | None = None
    updated_at: datetime | None = None
    index: Literal[False] | list[str] | None = None
    full_id: list[str] = field(default_factory=list)
    """The labels and the key whose names were cut."""
    body_line: int = 1


class _Plain(str):
    """Written without quotes."""


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.ScalarNode:
        """PyYAML quotes what YAML 1.1 would misread; this adds what `_loaded` would."""
        style = "|" if "\n" in text else None
        if text in (_BELOW, _BELOW_CRLF) or _JSON_WORD.fullmatch(text) or not text.replace("\n", "").isprintable():
            style = '"'
        return self.represent_scalar("tag:yaml.org,2002:str", str(text), None if isinstance(text, _Plain) else style)


_Dumper.add_representer(str, _Dumper.represent_text)
_Dumper.add_representer(_Plain, _Dumper.represent_text)


def checked(value: object) -> dict[str, Any]:
    """A copy made of dicts and lists. Raises for what would not come back as it is."""

    def copy(part: object, where: str, level: int) -> Any:
        if level > _MOST_LEVELS:
            raise InputError(f"the value holds itself, or is nested more than {_MOST_LEVELS} levels deep")
        if isinstance(part, Mapping):
            if others := [key for key in part if type(key) is not str or not is_unicode(key)]:
                raise InputError(f"{where} has the key {others[0]!r}; JSON keys are strings of valid Unicode")
            return {key: copy(inner, f"{where}[{key!r}]", level + 1) for key, inner in part.items()}
        if isinstance(part, list):
            return [copy(inner, f"{where}[{place}]", level + 1) for place, inner in enumerate(part)]
        if part is not None and type(part) not in (str, bool, int, float):
            raise InputError(f"{where} is of type {type(part).__name__}, which is not JSON; convert it first")
        if (isinstance(part, float) and not math.isfinite(part)) or (isinstance(part, str) and not is_unicode(part)):
            raise InputError(f"{where} is {part!r:.40}, which is not JSON; give a finite number or valid Unicode")
        return part

    if not isinstance(value, Mapping):
        raise InputError(f"an item's value is a dict, not {type(value).__name__}")
    return dict(copy(value, "value", 0))


def render(item: ItemFile, indexed: Collection[str] = ()) -> str:
    """The body is one of the `indexed` strings, if there are any."""
    fields, body = checked(item.value), ""
    texts = [(path, text) for path, text in _strings(fields, ()) if _fits_a_body(text)]
    texts = [each for each in texts if _is_among(each[1], indexed)] or [each for each in texts if _is_prose(*each)]
    if texts:
        path, body = max(texts, key=lambda each: len(each[1]))
        holder: Any = fields
        for step in path[:-1]:
            holder = holder[step]
        holder[path[-1]] = _Plain(_BELOW_CRLF if "\r" in body else _BELOW)
        body = body.replace("\r", "") + "\n"
    fields = {
        f"_{key}" if _ESCAPED.fullmatch(key) or (isinstance(value, _Plain) and _SHOWN.fullmatch(key)) else key: value
        for key, value in fields.items()
    }
    ours = {"_index": item.index, "_full_id": item.full_id or None}
    times = {"_created_at": item.created_at, "_updated_at": item.updated_at}
    fields |= {key: value for key, value in ours.items() if value is not None}
    fields |= {key: time.isoformat() for key, time in times.items() if time}
    frontmatter = yaml.dump(fields, Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=math.inf)
    return f"---\n{frontmatter}---\n{body}"


def parse(text: str) -> ItemFile:
    """Any text is an item. Without frontmatter that can be read, all of it is the field `text`."""
    whole = ItemFile({"text": text.removesuffix("\n")})
    if not (found := _FRONTMATTER.match(text)):
        return whole
    body = text[found.end() :].removesuffix("\n")
    try:
        fields, has_placed_body = _loaded(found[1], body)
    except (yaml.YAMLError, ValueError, RecursionError):
        return whole
    created_at, updated_at, index, full_id = (fields.pop(f"_{key}", None) for key in _OURS.split("|"))
    value = {key[1:] if _ESCAPED.fullmatch(key) else key: each for key, each in fields.items()}
    if body.strip() and not has_placed_body:
        key = "text"
        while key in value:
            key += "_"
        value[key] = body
    times, body_line = (_time(created_at), _time(updated_at)), found[0].count("\n") + 1
    return ItemFile(value, *times, False if index is False else _texts(index), _texts(full_id) or [], body_line)


def _loaded(frontmatter: str, body: str) -> tuple[dict[str, Any], bool]:
    """Only JSON's types, so that `no` and `2026-01-02` stay text when a person types them. Also whether `body` is in it."""
    events = yaml.parse(frontmatter, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    bodies, placed = {_BELOW: body, _BELOW_CRLF: body.replace("\n", "\r\n")}, set[str]()

    def members() -> Iterator[yaml.Event]:
        while not isinstance(event := next(events), yaml.CollectionEndEvent):
            yield event

    def key_of(event: yaml.Event) -> str:
        if not isinstance(event, yaml.ScalarEvent):
            raise ValueError("not a string")
        return str(event.value)

    def value_of(event: yaml.Event) -> Any:
        if isinstance(event, yaml.MappingStartEvent):
            return {key_of(key): value_of(next(events)) for key in members()}
        if isinstance(event, yaml.SequenceStartEvent):
            return [value_of(inner) for inner in members()]
        word = key_of(event)
        if getattr(event, "style", None):
            return word
        if word in bodies:
            placed.add(word)
            return bodies[word]
        return json.loads(word) if _JSON_WORD.fullmatch(word) else _YAML_WORDS.get(word, word)

    documents = [value_of(event) for event in events if isinstance(event, yaml.NodeEvent)] or [{}]
    if len(documents) > 1 or not isinstance(documents[0], dict):
        raise ValueError("not a mapping")
    return documents[0], bool(placed)


def _strings(value: object, path: _Path) -> Iterator[tuple[_Path, str]]:
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, dict | list):
        for step, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _strings(inner, (*path, step))


def _fits_a_body(text: str) -> bool:
    """Editors and `read` even out line ends, so they must be of one kind."""
    is_even = "\r" not in text or text.count("\r") == text.count("\r\n") == text.count("\n")
    return is_even and "\0" not in text and bool(text.strip())


def _is_among(text: str, indexed: Collection[str]) -> bool:
    """A path to a list or a dict gives its JSON."""
    return any(text == each or json.dumps(text, ensure_ascii=False) in each for each in indexed)


def _is_prose(path: _Path, text: str) -> bool:
    is_unspaced_script = len(text) > 12 and not text.isascii()
    return path[-1] in ("text", "content", "memory") or len(text.split(maxsplit=1)) > 1 or is_unspaced_script


def _texts(value: object) -> list[str] | None:
    return value if isinstance(value, list) and all(isinstance(each, str) for each in value) else None


def _time(value: object) -> datetime | None:
    with suppress(ValueError, OverflowError):
        return datetime.fromisoformat(str(value)).astimezone(UTC)
    return None
