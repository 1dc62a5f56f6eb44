"""HTML as markdown. markitdown writes it, once all that it would garble has been spelled out."""

import copy
import re
from contextlib import suppress

from bs4 import BeautifulSoup, Tag
from bs4.dammit import EncodingDetector
from bs4.element import NavigableString
from markitdown.converters import HtmlConverter

from ..notes.text import decode
from .formats import Converted
from .scripts import as_script

_SHIFTED = re.compile(r"vertical-align\s*:\s*(super|sub)", re.IGNORECASE)
_LIKE_A_TAG = re.compile(r"<(?=[A-Za-z/!?])")
_PAGE_END = re.compile(r"</(?:body|html)\s*>", re.IGNORECASE)
_SPAN = re.compile(r"\s*(\d{1,4})")
# markitdown runs the text of these into that of their neighbours.
_BLOCKS = re.compile(
    "address|aside|center|details|dialog|dir|fieldset|figure|footer|form|header|hgroup|legend|main|menu|nav|search|summary"
)
_BOXES = ("button", "iframe", "label", "noscript", "option", "output", "select", "textarea")
_MATHML = {
    "msup": "{}^({})",
    "msub": "{}_({})",
    "msubsup": "{}_({})^({})",
    "mfrac": "({})/({})",
    "mroot": "({})^(1/{})",
}


def convert(data: bytes) -> Converted:
    page = _PAGE_END.sub("", _decoded(data))  # a browser shows what follows the end; lxml drops it
    soup = BeautifulSoup(page, "lxml")
    title = " ".join(soup.head.title.get_text().split()) if soup.head and soup.head.title else ""
    if title and soup.body and not soup.h1:
        soup.body.insert(0, soup.new_tag("h1", string=title))
    return Converted(as_markdown(soup), title)


def _decoded(data: bytes) -> str:
    """What a page declares counts only if it is not Unicode: editors convert a file and leave that line."""
    source = decode(data)
    declared = EncodingDetector.find_declared_encoding(data, is_html=True) if source.has_stray_bytes else None
    if declared and not declared.startswith("utf") and declared not in ("iso-8859-1", "us-ascii"):
        with suppress(LookupError):
            return data.decode(declared, "replace")
    return source.text


def as_markdown(soup: BeautifulSoup) -> str:
    for unseen in soup.find_all(["head", "script", "style", "template"]):
        unseen.extract()
    for formula in soup.find_all("math"):
        formula.replace_with(_formula(formula))
    for tag in reversed(soup.find_all(True)):  # the innermost first
        _spell_out(tag)
    for text in soup.find_all(string=_LIKE_A_TAG):
        if type(text) is NavigableString and not text.find_parent(["pre", "code", "kbd", "samp"]):
            text.replace_with(_LIKE_A_TAG.sub(r"\\<", text))
    for table in soup.find_all("table"):
        _square(soup, table)
    options = {"escape_underscores": False, "table_infer_header": True}
    markdown: str = HtmlConverter().convert_string(str(soup), **options).markdown
    return markdown.removeprefix("---\n")  # a rule there would open frontmatter


def _spell_out(tag: Tag) -> None:
    shifted = _SHIFTED.search(str(tag.get("style", ""))) if tag.name == "span" else None
    if shifted or tag.name in ("sup", "sub"):
        tag.replace_with(as_script(tag.get_text(), is_raised=(shifted[1].lower() if shifted else tag.name) != "sub"))
    elif tag.name == "img" and str(tag.get("src") or "data:").startswith("data:") and not tag.get("data-src"):
        tag.replace_with(str(tag.get("alt", "")))
    elif tag.name == "u" or (tag.name == "a" and str(tag.get("href", "")).startswith("#")):
        tag.name = "span"
    elif _BLOCKS.fullmatch(tag.name):
        tag.name = "div"
    elif tag.name in _BOXES:
        tag.insert_before(" ")
        tag.insert_after(" ")


def _formula(math: Tag) -> str:
    tex = math.find("annotation", encoding="application/x-tex")
    if given := (tex.get_text() if tex else str(math.get("alttext", ""))).strip():
        return f"${given}$"
    for tag in reversed(math.find_all([*_MATHML, "msqrt"])):
        parts = [part.get_text(strip=True) for part in tag.find_all(True, recursive=False)]
        tag.string = _MATHML[tag.name].format(*parts, "", "", "") if tag.name in _MATHML else f"√({''.join(parts)})"
    return math.get_text(strip=True)


def _square(soup: BeautifulSoup, table: Tag) -> None:
    """Markdown has no merged cells, so each place that one covers gets its value."""
    rows = [row for row in table.find_all("tr") if row.find_parent("table") is table]
    lines = [[cell for cell in row.find_all(["td", "th"]) if cell.find_parent("tr") is row] for row in rows]
    if table.table or all(len(cells) < 2 for cells in lines):  # it only lays out the page
        for tag in (table, *rows, *(cell for cells in lines for cell in cells)):
            tag.name = "div"
        return
    grid: list[dict[int, Tag]] = [{} for _ in rows]
    for number, cells in enumerate(lines):
        column = 0
        for cell in cells:
            for text in cell.find_all(string=re.compile(r"\|")):
                if type(text) is NavigableString:
                    text.replace_with(text.replace("|", r"\|"))
            while column in grid[number]:
                column += 1
            down, across = _span(cell, "rowspan") or len(rows), _span(cell, "colspan") or 1
            if len(cells) == 1 and not grid[number] and down == 1:
                across = 1  # a heading across the table is said once
            for covered in grid[number : number + down]:
                covered.update(dict.fromkeys(range(column, column + across), cell))
    width, squared = max(max(places, default=0) for places in grid) + 1, soup.new_tag("table")
    for places in filter(None, grid):
        squared.append(row := soup.new_tag("tr"))
        row.extend([copy.copy(places[at]) if at in places else soup.new_tag("td") for at in range(width)])
    for row in rows:
        row.extract()
    table.insert_after(squared)
    table.name = "div"  # what is left is its caption


def _span(cell: Tag, name: str) -> int:
    found = _SPAN.match(str(cell.attrs.pop(name, "")))
    return int(found[1]) if found else 1
