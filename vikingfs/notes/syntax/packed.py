"""Encoded data in a text: images, drawings, certificates. No one searches for it, and it drowns the words beside it."""

import re
import string
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from ...patterns import lazy_regex

if TYPE_CHECKING:
    from ..markdown import Document

LEFT_OUT = "[…]"
"""Stands where packed data stood."""
HOLDS_PACKED_DATA = "vikingfs:holds-packed-data"
"""Indexed for `grep` in place of the data, so that it knows to read the file."""

_LONG = 160  # a SHA-512 has 128 digits, and a signature a few more
_LONGEST_ADDRESS = 2000
_WRAPPED_FROM = 60
_HASH_DIGITS, _MOST_HASHES = (64, 96, 128), 50

PACKED = lazy_regex(
    r"data:(?:[\w.+-]{1,40}/[\w.+-]{1,80})?(?:;[\w=.-]{1,60}){0,4}"
    r"(?:(?<=;base64),[\w+/=%-]++|,<svg(?:(?!</svg>|data:).)*+</svg>|,[^\s\"<>()]{60,}+)"
    rf"|(?<![\w+/-])(?=[\w+/.-]{{{_LONG}}})[\w+/-]{{20,}}+(?:\.[\w+/-]{{20,}}+)*+=*"
    r"|(?<![\w+/=])(?=(?:[A-Za-z+/]{0,40}\d){3})[A-Za-z\d+/]{40,}=*",
    re.ASCII,
)
"""All that looks encoded within a line. An abstract has no room for any of it, not even for a hash."""

_WRAPPED = lazy_regex(
    rf"(?m)(?:^[ \t>]*+|(?<=;base64,)(?=[A-Za-z\d+/]*+\n))(?P<data>(?:(?<=,)[A-Za-z\d+/]*+\s++)?"
    rf"(?P<first>[A-Za-z\d+/]{{{_WRAPPED_FROM},}}+)(?:[ \t]*+\n[ \t>]*+[A-Za-z\d+/]{{{_WRAPPED_FROM},}}+(?=[\s=)\"']|\Z))++"
    r"(?:[ \t]*+\n[ \t>]*+(?![A-Z]?[a-z]++[ \t]*+$)[A-Za-z\d+/]++(?==*+(?:[)\"']|[ \t]*+$)))?=*+)"
)
_ARMOURED = lazy_regex(
    r"-----BEGIN [A-Z\d ]{1,40}-----(?:[\s>]++[\w-]{1,40}: [^\n]{0,200}){0,8}(?:[\s>]|\\[rn])*+"
    r"(?P<data>[A-Za-z\d+/=]{40,}+(?:(?:[\s>]|\\[rn])++[A-Za-z\d+/=]++)*+)(?:[\s>]|\\[rn])*+-----END "
)
_DRAWING = lazy_regex(
    r'(?m)^```(?:compressed-json|json(?=\s*+\{\s*+"type":\s*+"excalidraw))[ \t]*+\n(?P<data>(?:(?!\n```)[\s\S])*+)'
)
_WORD = lazy_regex("[a-z]{4,}")
_HEX = lazy_regex(r"[\da-fA-F]+")
_BASE64 = string.ascii_letters + string.digits + "+/"
_AS_RUNS, _AS_LINES = (
    bytes(ord("x") if chr(byte) in alphabet else byte for byte in range(256)) for alphabet in (_BASE64 + "_-.", _BASE64)
)


def without_encoded(line: str) -> str:
    """Without all that `PACKED` matches. Most lines have no run that is long enough to try it."""
    may_match = "data:" in line or b"x" * 40 in line.encode("ascii", "replace").translate(_AS_RUNS)
    return PACKED.sub("", line) if may_match else line


def packed_spans(text: str) -> list[tuple[int, int]]:
    """In order, and without overlaps. A hash, a key id and an address are not among them."""
    found = [*_in_runs(text)]
    for cue, pattern in ("-----BEGIN ", _ARMOURED), ("```compressed-json", _DRAWING), ('"excalidraw', _DRAWING):
        found += [match.span("data") for match in pattern.finditer(text)] if cue in text else []
    spans: list[tuple[int, int]] = []
    for start, end in sorted(found):
        if spans and start <= spans[-1][1]:
            start, end = spans[-1][0], max(end, spans.pop()[1])
        spans.append((start, end))
    return spans


def _in_runs(text: str) -> Iterator[tuple[int, int]]:
    """The patterns are slow, so a search of the bytes says where they are needed. In most notes, that is nowhere."""
    narrow = text.encode("ascii", "replace")
    for line in {*_lines_with(b"data:", narrow), *_lines_with(b"x" * _LONG, narrow.translate(_AS_RUNS))}:
        for match in PACKED.finditer(text, *line):
            if match[0].startswith("data:") or (
                len(match[0]) >= _LONG and _is_encoded(match[0]) and not _is_in_address(text, *match.span())
            ):
                yield match.span()
    is_wrapped = b"\n".join([b"x" * _WRAPPED_FROM] * 2) in narrow.translate(_AS_LINES, delete=b" \t>")
    for match in _WRAPPED.finditer(text) if is_wrapped else ():
        data, first = match["data"], match["first"]
        are_hashes = len(first) in _HASH_DIGITS and _HEX.fullmatch(first) and data.count("\n") < _MOST_HASHES
        if len(data) >= _LONG and _is_encoded(data) and not are_hashes:
            yield match.span("data")


def _lines_with(cue: bytes, text: bytes) -> Iterator[tuple[int, int]]:
    end = 0
    while (found := text.find(cue, end)) >= 0:
        start, end = text.rfind(b"\n", 0, found) + 1, text.find(b"\n", found) + 1 or len(text)
        yield start, end


def _is_encoded(run: str) -> bool:
    """Or else it is a long path, a name or a rule."""
    sample = run[:2000]
    return sum(map(len, _WORD.findall(sample))) < 0.4 * len(sample) and len(sample.strip("+/_-")) > len(sample) / 2


def _is_in_address(text: str, start: int, end: int) -> bool:
    before = text[max(end - _LONGEST_ADDRESS, 0) : start]
    _, scheme, rest = before.rpartition("://")
    return before.endswith(("http:", "https:")) or bool(scheme and not re.search(r"[\s\"<>)]", rest))


def without_packed_data(document: "Document") -> "Document":
    """Each line keeps its number. The same document if it has none."""
    text = document.whole
    if not (spans := document.packed_spans):
        return document
    pieces, done = list[str](), 0
    for start, end in spans:
        pieces += text[done:start], LEFT_OUT, "\n" * text.count("\n", start, end)
        done = end
    lines = "".join([*pieces, text[done:]]).split("\n")
    pairs = enumerate(zip(lines, document.lines, strict=True), 1)
    emptied = frozenset(number for number, (line, written) in pairs if line != written and not line.strip())
    return replace(document, lines=lines, emptied=emptied)
