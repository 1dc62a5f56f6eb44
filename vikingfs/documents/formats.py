"""Which files are documents, what converts them, and how their own form is told from their text."""

import json
import os
from importlib.util import find_spec
from typing import NamedTuple

from ..patterns import lazy_regex

PDF, DOCX, HTML, CANVAS = "pdf", "docx", "html", "canvas"
TEXTUAL = (HTML, CANVAS)
"""These are text underneath, so a program may write them, and `include` may make them plain notes."""
INSTALL = "`pip install 'vikingfs[documents]'`"

_FORMATS = {".pdf": PDF, ".docx": DOCX, ".html": HTML, ".htm": HTML, ".canvas": CANVAS}
_PACKAGES = {PDF: ("pypdfium2",), DOCX: ("markitdown", "mammoth", "lxml"), HTML: ("markitdown", "lxml"), CANVAS: ()}
_TAG = lazy_regex(r"(?<!\\)<(?:[!?]|/?[A-Za-z][\w-]{0,40}(?:\s|/?>))")


class Converted(NamedTuple):
    text: str
    """Markdown."""
    title: str = ""
    warning: str = ""
    """What the text lacks."""


def format_of(path: str) -> str:
    """Empty if it is no document."""
    return _FORMATS.get(os.path.splitext(path)[1].lower(), "")


def can_convert(kind: str) -> bool:
    return all(map(find_spec, _PACKAGES[kind]))


def is_source(kind: str, text: str) -> bool:
    """Whether it is written in that format, as converted text never is."""
    if kind == HTML:
        return bool(_TAG.search(text.partition("`")[0]))  # converted text has bare tags only in code
    if kind == CANVAS:
        try:
            return isinstance(json.loads(text.removeprefix("\ufeff")), dict)
        except (ValueError, RecursionError):
            return False
    return kind == PDF and "%PDF-" in text[:1024]
