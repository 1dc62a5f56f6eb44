"""Bytes to text and back, without disturbing a byte that an edit does not touch.

A detector such as charset-normalizer misreads short cp1252 notes and those of mixed encodings, and an edit would then
store its guess.
"""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import accumulate

from ..errors import InputError, UnreadableError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
# Bytes that are not UTF-8 decode to surrogates; show each as the cp1252 character it most likely is.
_STRAY_BYTES = {0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(0x80, 0x100)}
_CONTROL_BYTES = bytes([*range(1, 7), *range(14, 26), *range(28, 32)])
_LINE = r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+"
_LINE_END = r"(?:\r\n|\r(?!\n)|(?<!\r)\n)"


@dataclass(frozen=True)
class Source:
    """A text file as it is stored."""

    mark: bytes
    codec: str
    raw: str
    has_stray_bytes: bool = False

    @property
    def text(self) -> str:
        """What a clean UTF-8 file with the same words would hold."""
        return unix_lines(self.shown)

    @property
    def shown(self) -> str:
        """As long as `raw`, with each stray byte as the character that it most likely is."""
        return self.raw.translate(_STRAY_BYTES) if self.has_stray_bytes else self.raw

    def spans_of(self, text: str, *, overlapping: bool) -> list[tuple[int, int]]:
        pattern = _LINE_END.join(map(re.escape, unix_lines(text).split("\n")))
        return [
            match.span(1) for match in re.finditer(f"(?=({pattern}))" if overlapping else f"({pattern})", self.shown)
        ]

    def changes_to(self, text: str) -> Iterator[tuple[int, int, str]]:
        """The replacements that turn it into a text, found line by line and then narrowed."""
        from difflib import SequenceMatcher

        stored, new = re.findall(_LINE, self.shown), re.findall(_LINE, text)
        starts = [0, *accumulate(map(len, stored))]
        for kind, first, last, new_first, new_last in SequenceMatcher(
            None, list(map(unix_lines, stored)), new
        ).get_opcodes():
            if kind != "equal":
                before, after = "".join(stored[first:last]), "".join(new[new_first:new_last])
                head = _shared(before, after)
                tail = _shared(before[head:][::-1], after[head:][::-1])
                tail -= bool(tail) and before[-tail - 1 :].startswith("\r\n")  # a line end is not split
                yield starts[first] + head, starts[last] - tail, after[head : len(after) - tail]

    def replaced(self, replacements: list[tuple[int, int, str]]) -> bytes:
        """The file's bytes with each (start, end, text) put in, in the file's encoding and line ends."""
        crlf = self.raw.count("\r\n")
        counts = {"\n": self.raw.count("\n") - crlf, "\r\n": crlf, "\r": self.raw.count("\r") - crlf}
        line_end = max(counts, key=counts.__getitem__)
        is_cp1252 = self.has_stray_bytes and self.raw.encode(errors="ignore").isascii()
        pieces, position = [self.mark], 0
        for start, end, text in replacements:
            pieces.append(self.raw[position:start].encode(self.codec, "surrogateescape"))
            pieces.append(encode(unix_lines(text).replace("\n", line_end), "cp1252" if is_cp1252 else self.codec))
            position = end
        return b"".join([*pieces, self.raw[position:].encode(self.codec, "surrogateescape")])


def in_the_form_of(old: bytes, text: str) -> bytes:
    """New text for a file, in its encoding and line ends. What stays the same keeps its bytes, or this raises."""
    try:
        source = decode(old)
    except UnreadableError:
        return encode(text)
    if not (source.mark or source.has_stray_bytes or "\r" in source.raw or source.codec != "utf-8"):
        return encode(text)
    changes = list(source.changes_to(unix_lines(text)))
    try:
        data = source.replaced(changes)
    except InputError:
        ends = [0, *(at for start, end, _ in changes for at in (start, end)), len(source.raw)]
        if not all(source.raw[start:end].isascii() for start, end in zip(ends[::2], ends[1::2], strict=True)):
            raise
        data = replace(source, has_stray_bytes=False).replaced(changes)  # nothing is left of the old encoding
    if "\r" in source.raw and decode(data).text.count("\n") != unix_lines(text).count("\n"):
        raise InputError("it mixes CR and LF line ends, two of which would join; save it with one kind")
    return data


def _shared(first: str, second: str) -> int:
    """The length of the start that they have in common."""
    return next(
        (at for at, (a, b) in enumerate(zip(first, second, strict=False)) if a != b), min(len(first), len(second))
    )


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def storable(text: str) -> str:
    """Without NULs, and with a `?` for each half of a surrogate pair."""
    return text.encode(errors="replace").decode().replace("\0", "")


def split_lines(text: str) -> list[str]:
    """Lines as an editor counts them: `str.splitlines` also breaks at form feeds and the like."""
    return text.removesuffix("\n").split("\n") if text else []


def encode(text: str, codec: str = "utf-8") -> bytes:
    if "\0" in text:
        raise InputError("the text holds a NUL character, which would make the note a binary file; remove it")
    try:
        return text.encode(codec)
    except UnicodeEncodeError as error:
        fix = "save the note as UTF-8 first" if codec == "cp1252" else "pass valid Unicode"
        raise InputError(f"{text[error.start]!r} cannot be stored as {codec}; {fix}") from None


def decode(data: bytes) -> Source:
    mark, codec = next((known for known in _MARKS if data.startswith(known[0])), None) or (b"", _guess_codec(data))
    body = data[len(mark) :]
    try:
        source = Source(mark, codec, body.decode(codec))
    except UnicodeDecodeError:
        if codec != "utf-8":
            raise UnreadableError(f"binary content, or damaged {codec}") from None
        if len(body.translate(None, _CONTROL_BYTES)) < 0.98 * len(body):
            raise UnreadableError("binary content") from None
        source = Source(mark, codec, body.decode(codec, "surrogateescape"), has_stray_bytes=True)
    if "\0" in source.raw:
        raise UnreadableError("binary content (it holds NUL bytes)")
    return source


def _guess_codec(data: bytes) -> str:
    """UTF-16 without a mark shows as printable ASCII with a NUL in every other byte."""
    sample = data[:512]
    if b"\0" in sample:
        for codec, high, low in ("utf-16-le", sample[1::2], sample[::2]), ("utf-16-be", sample[::2], sample[1::2]):
            if high.count(0) > 0.7 * len(high) and len(low.translate(None, b"\0" + _CONTROL_BYTES)) > 0.9 * len(low):
                return codec
    return "utf-8"


def lines_named(first: int, last: int) -> str:
    """As `read` takes them. With a colon, they would look like a time."""
    return f"line {first}" if first == last else f"lines {first}-{last}"
