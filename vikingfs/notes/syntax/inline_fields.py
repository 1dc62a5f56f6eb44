"""Dataview's fields: `key:: value` as a line or a list item, and `[key:: value]` or `(key:: value)` within one."""

from collections.abc import Iterator

from ...patterns import lazy_regex
from ..markdown import LIST_ITEM, Document, prose_lines
from ..plain import BLOCK_ID, listed_links, plain

_KEY = r"([^\[\](){}<>:`|=\"/\\,;]{1,60}(?:/[\w /-]{1,40})?)"
_NO_NAME_FOLLOWS = r"(?![^\W\d]|[:~<{]|\*\w)"  # as it does in `std::vector`
_WHOLE_LINE = lazy_regex(rf"[\s>]{{0,40}}+(?:{LIST_ITEM.pattern}(?:\[.\] )?)?+{_KEY}::{_NO_NAME_FOLLOWS}(.*)")
_BRACKETED = lazy_regex(
    rf"(?<![\[a-z\d])\[{_KEY}::((?:[^\[\]]|\[\[[^\[\]]{{0,300}}\]\]|\[[^\[\]]{{0,300}}\]){{0,500}}+)\](?!\()"
    rf"|(?<![\]a-z\d])\({_KEY}::{_NO_NAME_FOLLOWS}((?:[^()]|\([^()]{{0,300}}\)){{0,500}}+)\)"
)
_ADDRESS = lazy_regex(r"f[cde][\da-f]{2}::[\da-f]")
_ITEM = lazy_regex(r'"([^"]*)"|(-?\d+(?:\.\d+)?)')
_ITEMS = lazy_regex(rf"(?:{_ITEM.pattern})(?:, +(?:{_ITEM.pattern})|,(?=\")(?:{_ITEM.pattern}))*")
_LONGEST_VALUE = 2000


def inline_fields(document: Document) -> Iterator[tuple[str, str]]:
    """Each key in lower case and without markup, with a value as it is written, or with each item of a list."""
    for number, line in prose_lines(document, "::"):
        spans = [
            (match[match.lastindex - 1], match.span(match.lastindex))
            for match in _BRACKETED.finditer(line)
            if match.lastindex
        ]
        if not spans and (match := _WHOLE_LINE.match(line)) and not _ADDRESS.match(line, match.start(1)):
            spans = [(match[1], match.span(2))]
        for written, (start, end) in spans:
            key = plain(written).strip("*_~ ").lower()
            value = document.uncommented[number - 1][start:end]  # with its code spans
            if (
                any(map(str.isalpha, key))
                and not key.startswith("# ")
                and len(value := _bare(written, value)) < _LONGEST_VALUE
            ):
                yield from ((key, item) for item in _items(value))


def _bare(key: str, value: str) -> str:
    """Without the end of emphasis that began before the key, as in `**key::** value`."""
    value, opening = BLOCK_ID.sub("", value).strip(), key[: len(key) - len(key.lstrip("*_"))]
    if opening and not key.rstrip().endswith(opening):
        value = value.removeprefix(opening) if value.startswith(opening) else value.removesuffix(opening)
    return value.strip()


def _items(value: str) -> list[str]:
    """As in Dataview, commas part links, numbers and quoted texts, and nothing else."""
    if _ITEMS.fullmatch(value):
        return [text or number for text, number in _ITEM.findall(value)]
    return [f"[[{link}]]" for link in listed_links(value)] or [value]
