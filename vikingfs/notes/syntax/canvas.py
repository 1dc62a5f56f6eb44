"""The links in a JSON Canvas, by their place in its text, so that one can be changed and no other byte."""

import json
from collections.abc import Iterator
from itertools import accumulate

from ...errors import UnreadableError
from ...patterns import lazy_regex
from ...uri import ROOT
from ..links import PlacedLink, WrittenLink, placed_links
from ..markdown import parse
from ..text import unix_lines

_TOKEN = lazy_regex(r'("(?:[^"\\]++|\\.)*+")(\s*+:)?|[\[\]{}]')
_CHARACTER = lazy_regex(r"\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|\\u\w{4}|\\.|.")
_PATH_KEYS = ("file", "background")


def canvas_links(raw: str) -> Iterator[PlacedLink]:
    """The path of a file card or of a background is given as a URI, since it too leads to just one place."""
    for key, start, literal in _texts_of_cards(raw):
        if key in _PATH_KEYS and (path := json.loads(literal)):
            link = WrittenLink(raw.count("\n", 0, start) + 1, 0, 0, ROOT + path.lstrip("/"), "", False)
            yield PlacedLink(link, start + 1, start + len(literal) - 1, is_path=True)
        elif key == "text" and ("]" in (text := json.loads(literal)) or "<" in text):
            offsets = list(accumulate(map(len, _CHARACTER.findall(literal[1:-1])), initial=start + 1))
            line = raw.count("\n", 0, start) + 1
            for link, first, last, _ in placed_links(text, parse(unix_lines(text))):
                yield PlacedLink(link._replace(line=line), offsets[first], offsets[last])


def in_json(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)[1:-1]


def _texts_of_cards(raw: str) -> Iterator[tuple[str, int, str]]:
    """The key, offset and literal of each string that a card holds. `json` gives no offsets."""
    try:
        json.loads(raw.strip() or "{}")
    except (ValueError, RecursionError):
        raise UnreadableError("it is not valid JSON") from None
    keys: list[str] = []
    for token in _TOKEN.finditer(raw):
        if token[2]:
            keys[-1] = json.loads(token[1])
        elif token[1]:
            if keys[:-1] == ["nodes", ""]:
                yield keys[-1], token.start(), token[1]
        elif token[0] in "[{":
            keys.append("")
        else:
            keys.pop()
