"""A JSON Canvas as markdown: its cards in reading order below their groups, and then its arrows."""

import json
from typing import Any

from ..errors import UnreadableError
from ..notes.plain import plain
from ..notes.text import decode
from ..uri import name_of
from .formats import Converted

_Item = dict[str, Any]
_NAME_CHARS = 60
_MOST_GROUPS = 200  # each card is tried against each group


def convert(data: bytes) -> Converted:
    try:
        canvas = json.loads(decode(data).text.strip() or "{}")
    except json.JSONDecodeError as error:
        raise UnreadableError(f"it is not valid JSON: {error}") from None
    if not isinstance(canvas, dict):
        raise UnreadableError("it is not a JSON Canvas")
    nodes = sorted(_items(canvas, "nodes"), key=lambda node: (_number(node, "y"), _number(node, "x")))
    groups = [node for node in nodes if node.get("type") == "group" and _text(node, "label")]
    smallest_first = sorted(groups, key=lambda group: _number(group, "width") * _number(group, "height"))[:_MOST_GROUPS]
    cards: dict[int, list[str]] = {}
    for node in nodes:
        group = next((group for group in smallest_first if _holds(group, node)), None)
        cards.setdefault(id(group), []).append(_card(node))
    parts = cards.get(id(None), [])
    for group in groups:
        parts += [f"## {_line(group, 'label')}", *cards.get(id(group), ())]
    names = {_text(node, "id"): _name(node) for node in nodes}
    if arrows := [_arrow(edge, names) for edge in _items(canvas, "edges")]:
        parts += ["## Connections", "\n".join(arrows)]
    return Converted("\n\n".join(filter(None, parts)))


def _items(canvas: _Item, key: str) -> list[_Item]:
    items = canvas.get(key)
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def _text(item: _Item, key: str) -> str:
    return value.strip() if isinstance(value := item.get(key), str) else ""


def _line(item: _Item, key: str) -> str:
    return " ".join(_text(item, key).split())


def _number(item: _Item, key: str) -> float:
    return value if isinstance(value := item.get(key), int | float) else 0


def _holds(group: _Item, node: _Item) -> bool:
    """A canvas has no list of members: a card is in the group that its middle lies in."""
    return all(
        0 <= _number(node, start) + _number(node, size) / 2 - _number(group, start) < _number(group, size)
        for start, size in (("x", "width"), ("y", "height"))
    )


def _card(node: _Item) -> str:
    if file := _text(node, "file"):
        return f"[[{file}{_text(node, 'subpath')}]]"
    text = _text(node, "text") or _text(node, "url")
    fences = sum(line.startswith("```") for line in text.split("\n"))
    return f"{text}\n```" if fences % 2 else text  # an open fence would swallow the cards after it


def _name(node: _Item) -> str:
    text = _text(node, "label") or name_of(_text(node, "file")).removesuffix(".md") or _card(node)
    name = plain(text.partition("\n")[0][:1000]).lstrip("# ")
    return name if len(name) <= _NAME_CHARS else f"{name[:_NAME_CHARS].rsplit(' ', 1)[0]}…"


def _arrow(edge: _Item, names: dict[str, str]) -> str:
    start, end = (names.get(_text(edge, key)) or "a card" for key in ("fromNode", "toNode"))
    sign = "—→←↔"[(edge.get("toEnd") != "none") + 2 * (edge.get("fromEnd") == "arrow")]
    return f"- {start} {sign} {end}" + (f": {label}" if (label := _line(edge, "label")) else "")
