"""A PDF as markdown, with a heading for each page. By PDFium: markitdown is many times slower, and tells no pages."""

import ctypes
import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any, NamedTuple

import pypdfium2
from pypdfium2 import raw

from ..errors import UnreadableError
from .formats import Converted
from .pdf_hyphens import BREAK, rejoined
from .pdf_tables import Cell, Line, laid_out
from .scripts import as_script

_MARKUP = re.compile(r"^(?=#|```|~~~|<|%%|[-=]+$)", re.MULTILINE)
_LINE_END_HYPHENS, _SOFT_HYPHEN = "\x02\ufffe", "\xad"
_NO_COMMENT = (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP)
_PAGES_NAMED = 10
_GAP, _WIDE_GAP = "\t", "\t\t"


class _Glyph(NamedTuple):
    text: str
    before: str
    """The space or line break that PDFium sees before it."""
    baseline: float
    left: float
    right: float
    height: float
    shift: int = 0
    """1 if it is raised, and -1 if it is lowered."""


def convert(data: bytes) -> Converted:
    try:
        document = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise UnreadableError("it is encrypted; save a copy with no password") from None
        raise UnreadableError("it is damaged, or not a PDF") from None
    pages, unread = [], []
    with document:
        for number in range(1, len(document) + 1):
            text, is_read = _page(document, number)
            pages += [f"## Page {number}\n\n{_MARKUP.sub(chr(92) * 2, text)}"] if text else []
            unread += [] if is_read else [str(number)]
    if not pages:
        raise UnreadableError("it holds no text; a scan needs OCR first")
    named = ", ".join(unread[:_PAGES_NAMED]) + ", …" * (len(unread) > _PAGES_NAMED)
    warning = f"no text can be read on page{'s' * (len(unread) > 1)} {named}; a scan needs OCR first"
    return Converted(rejoined("\n\n".join(pages)), warning=warning if unread else "")


def _page(document: Any, number: int) -> tuple[str, bool]:
    """Its text, and False if it is damaged or shows only pictures."""
    try:
        page = document[number - 1]
    except pypdfium2.PdfiumError:
        return "", False
    body = laid_out(_lines(_placed(_glyphs(page.get_textpage()))))
    body = body.encode("utf-16", "surrogatepass").decode("utf-16", "replace").strip()
    is_read = bool(body) or not any(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
    text = "\n\n".join(filter(None, [body, *_annotations(page)]))
    page.close()
    return text, is_read


def _glyphs(text_page: Any) -> Iterator[_Glyph]:
    handle, box, x, y, before = text_page.raw, raw.FS_RECTF(), ctypes.c_double(), ctypes.c_double(), ""
    for index in range(text_page.count_chars()):
        char = chr(min(raw.FPDFText_GetUnicode(handle, index), 0x10FFFF))
        if char.isspace():
            before = "\n" if char in "\r\n" or before == "\n" else " "
        elif (is_break := char in _LINE_END_HYPHENS) or (char >= " " and char != _SOFT_HYPHEN):
            raw.FPDFText_GetCharOrigin(handle, index, x, y)
            raw.FPDFText_GetLooseCharBox(handle, index, box)
            yield _Glyph(BREAK if is_break else char, before, y.value, box.left, box.right, box.top - box.bottom)
            before = "\n" * is_break  # PDFium gives none there


def _placed(glyphs: Iterator[_Glyph]) -> Iterator[_Glyph]:
    """With their shifts, and the gaps and paragraphs before them. A PDF has only places, so all is told from those."""
    base = last = None
    for glyph in glyphs:
        shift, before = 0, glyph.before
        if base and last:
            rise, gap, size = glyph.baseline - base.baseline, glyph.left - last.right, base.height
            follows = -size < gap < (0.3 * size if last is base else 0.7 * size) and abs(rise) < 0.7 * size
            if follows and glyph.height < 0.9 * size and abs(rise) > 0.08 * size:
                shift = 1 if rise > 0 else -1
            if follows and (shift or last is not base):  # PDFium may take the step for a new line
                before = " " * (gap > 0.15 * size)
            elif before == "\n" and abs(rise) > 1.6 * max(size, glyph.height):
                before = "\n\n"
            elif before and gap > 0.7 * size and abs(rise) < 0.3 * size:
                before = _WIDE_GAP if gap > 2 * size else _GAP
        yield glyph._replace(before=before, shift=shift)
        base, last = base if shift else glyph, glyph


def _lines(glyphs: Iterator[_Glyph]) -> Iterator[Line]:
    for line in _parted(glyphs, "\n"):
        yield Line([_cell(part) for part in _parted(line, _GAP)], line[0].before == "\n\n")


def _parted(glyphs: Iterable[_Glyph], mark: str) -> list[list[_Glyph]]:
    parts: list[list[_Glyph]] = []
    for glyph in glyphs:
        if not parts or mark in glyph.before:
            parts.append([])
        parts[-1].append(glyph)
    return parts


def _cell(glyphs: list[_Glyph]) -> Cell:
    text = ""
    for shift, run in groupby(glyphs, key=lambda glyph: glyph.shift):
        written = "".join(glyph.before + glyph.text for glyph in run)
        text += as_script(written, is_raised=shift > 0) if shift else written
    return Cell(text.lstrip(), glyphs[0].left, glyphs[-1].right, glyphs[0].before == _WIDE_GAP)


def _annotations(page: Any) -> Iterator[str]:
    """Comments, and what is filled in on a form."""
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        kind, name = raw.FPDFAnnot_GetSubtype(annotation), _value(annotation, b"T")
        if kind == raw.FPDF_ANNOT_WIDGET:
            if (value := _value(annotation, b"V")) not in ("", "Off"):
                yield f"({name or 'Field'}: {value})"
        elif kind not in _NO_COMMENT and (words := _value(annotation, b"Contents")):
            yield f"(Comment{name and f' by {name}'}: {words})"
        raw.FPDFPage_CloseAnnot(annotation)


def _value(annotation: Any, key: bytes) -> str:
    size = raw.FPDFAnnot_GetStringValue(annotation, key, None, 0)
    buffer = ctypes.create_string_buffer(size)
    raw.FPDFAnnot_GetStringValue(annotation, key, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return " ".join(buffer.raw[:-2].decode("utf-16-le", "replace").split())
