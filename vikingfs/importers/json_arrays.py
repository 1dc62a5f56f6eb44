"""Reads a JSON array that is too large to hold, one value at a time."""

import codecs
import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain

import ijson

_NOT_A_NUMBER = re.compile(r"NaN|-?Infinity")
_SURROGATES = re.compile(r"\\u[dD](?:([89abAB]\w\w\\u[dD][c-fC-F]\w\w)|[89a-fA-F]\w\w)")


def values_in(blocks: Iterator[bytes]) -> Iterator[object]:
    """Raises ValueError where the JSON breaks, after the values before it. Fractions are `Decimal`."""
    first = next(blocks, b"")
    texts = codecs.iterdecode(chain([first], blocks), json.detect_encoding(first), "replace")
    try:
        # With `use_float`, one long integer would end the file.
        yield from ijson.items(ijson.from_iter(_strict(texts)), "item")
    except (ijson.JSONError, ArithmeticError):
        raise ValueError("its JSON is cut off or broken") from None


def _strict(texts: Iterable[str]) -> Iterator[bytes]:
    """Python writes NaN and half an emoji into JSON, and ijson would stop for good at either."""
    in_string = False
    for text in _up_to_commas(texts):
        text = text.replace("\\\\", "\\u005c").replace('\\"', "\\u0022")  # so each quote opens or closes a string
        text = _SURROGATES.sub(lambda found: found[0] if found[1] else "\ufffd", text)
        quotes = text.count('"')
        if "NaN" in text or "Infinity" in text:
            pieces = text.split('"')
            pieces[in_string::2] = [_NOT_A_NUMBER.sub('"NaN"', piece) for piece in pieces[in_string::2]]
            text = '"'.join(pieces)
        in_string ^= bool(quotes % 2)
        yield text.encode()


def _up_to_commas(texts: Iterable[str]) -> Iterator[str]:
    """No escape and no number is cut in two."""
    held: list[str] = []
    for text in texts:
        head, comma, tail = text.rpartition(",")
        if comma:
            yield "".join([*held, head, comma])
            held.clear()
        held.append(tail)
    yield "".join(held)
