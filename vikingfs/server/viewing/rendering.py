"""Markdown as a tree of the few elements that the page knows. It is never HTML, so a note's text cannot become markup."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from itertools import accumulate, takewhile
from typing import Any
from urllib.parse import unquote

from pyromark import Options, events_with_range

from ...notes.markdown import Document
from ...notes.plain import BLOCK_ID, WIKILINK
from ...notes.transcript import NOT_SPEAKERS, pieces_of, unescaped, written
from ...uri import ROOT

Element = dict[str, Any]
"""`tag`, `children` that are text or elements, and for a block its first and last line as `lines`."""
Resolve = Callable[[str, bool], str | None]
"""From what a link names, and whether it is a wikilink, to a URI."""

IMAGE_TYPES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".gif": "image/gif",
    ".webp": "image/webp",
    ".avif": "image/avif",
    ".bmp": "image/bmp",
    ".svg": "image/svg+xml",
}

_OPTIONS = (
    Options.ENABLE_TABLES
    | Options.ENABLE_TASKLISTS
    | Options.ENABLE_STRIKETHROUGH
    | Options.ENABLE_FOOTNOTES
    | Options.ENABLE_WIKILINKS
)
_BLOCKS = {"Paragraph": "p", "BlockQuote": "blockquote", "CodeBlock": "pre", "HtmlBlock": "pre", "Item": "li"}
_BLOCKS |= {"Table": "table", "TableHead": "tr", "TableRow": "tr", "FootnoteDefinition": "aside"}
_INLINE = {"Emphasis": "em", "Strong": "strong", "Strikethrough": "del"}
_ELSEWHERE = re.compile(r"(?:https?://|mailto:)", re.IGNORECASE)
_SCHEME = re.compile(r"[A-Za-z][\w+.-]*:|//")
_BARE_ADDRESS = re.compile(r"(https?://[^\s<>]*[^\s<>.,;:!?)\]'\"])")
_HIGHLIGHT = re.compile(r"(?<![\w=])==([^\s=][^=]{0,500})(?<!\s)==(?![\w=])")
_COMMENTS = re.compile(r"(?s)\s*(?:<!--(?:(?!-->).)*+-->\s*)*+")
_BREAK = re.compile(r"<br\s*/?>", re.IGNORECASE)
_CALLOUT = re.compile(r"\[!(\w+)\][+-]?\s*")
_WRAPPED_FROM = 66  # a line this long was broken to fit an editor, and a shorter one on purpose
_DEEPEST = 60


class TooDeepError(Exception):
    """No browser would lay it out."""


def _element(tag: str, *children: Element | str, **more: Any) -> Element:
    return {"tag": tag, "children": list(children), **more}


def rendered(document: Document, resolve: Resolve) -> list[Element | str]:
    top = document.frontmatter.line_count
    if not document.is_transcript:
        return [*_properties(document, resolve), *_Renderer(document.uncommented[top:], top + 1, resolve).run()]
    first = next((piece.start - 2 for piece in pieces_of(document.lines)), len(document.lines))
    return [*_Renderer(document.lines[top:first], top + 1, resolve).run(), *_messages(document.lines, resolve)]


def _properties(document: Document, resolve: Resolve) -> Iterator[Element]:
    rows = []
    for key, values in document.frontmatter.fields.items():
        shown = (_element("span", *_with_links(value, resolve), style="value") for value in values if value)
        rows.append(_element("tr", _element("th", key), _element("td", *shown)))
    if rows:
        yield _element("table", *rows, style="properties", lines=[1, document.frontmatter.line_count])


def _with_links(value: str, resolve: Resolve) -> Iterator[Element | str]:
    if value.startswith(ROOT):
        yield _link(value, False, resolve) | {"children": [value]}
        return
    done = 0
    for link in WIKILINK.finditer(value):
        yield value[done : link.start()]
        label = link[0].strip("![]").rpartition("|")[2]
        yield _link(link[1], True, resolve) | {"children": [label]}
        done = link.end()
    yield from _with_addresses(value[done:])


def _with_addresses(text: str) -> Iterator[Element | str]:
    for place, piece in enumerate(_BARE_ADDRESS.split(text)):
        yield _element("a", piece, url=piece) if place % 2 else piece


def _with_highlights(text: str) -> Iterator[Element | str]:
    for place, piece in enumerate(_HIGHLIGHT.split(text)):
        yield from [_element("mark", piece)] if place % 2 else _with_addresses(piece)


def _link(target: str, is_wiki: bool, resolve: Resolve) -> Element:
    if not is_wiki and _ELSEWHERE.match(target):
        return _element("a", url=target)
    name, _, part = target.removesuffix("\\").partition("#")  # in a table, `\|` precedes a wikilink's label
    is_ours = name.startswith(ROOT)
    if not (is_wiki or is_ours):
        name, part = unquote(name), unquote(part)
    uri = resolve(name.strip().replace("\0", ""), is_wiki) if is_wiki or is_ours or not _SCHEME.match(name) else None
    return (
        _element("a", uri=uri, part=part.rpartition("#")[2]) if uri else _element("span", style="broken", title=target)
    )


def _messages(lines: list[str], resolve: Resolve) -> Iterator[Element]:
    for piece in pieces_of(lines):
        text, role, span = written(piece, lines), piece.speaker.partition(" ")[0], [piece.start, piece.end]
        if not piece.speaker or role in NOT_SPEAKERS:
            label = piece.speaker or lines[piece.start - 1].strip("*: ")
            yield _element("details", _element("summary", label), _element("pre", unescaped(text)), lines=span)
        elif text:
            own = text.split("\n")
            said = _Renderer(own, piece.end - len(own) + 1, resolve).run()
            style = "reply" if role == "assistant" else "prompt"
            yield _element("article", _element("h6", piece.speaker), *said, style=style, lines=span)


class _Renderer:
    def __init__(self, lines: list[str], first: int, resolve: Resolve):
        self._lines, self._first, self._resolve = lines, first, resolve
        encoded = [f"{line}\n".encode(errors="replace") for line in lines]
        self._source, self._starts = b"".join(encoded), [0, *accumulate(map(len, encoded))]
        self._open, self._alignments = [_element("")], list[str]()

    def run(self) -> list[Element | str]:
        events: Iterator[Any] = events_with_range(self._source.decode(), options=_OPTIONS)
        for event, span in events:
            (kind, value), line = _named(event), self._line_at(span["start"])
            if kind == "End":
                self._close(self._open.pop())
            elif kind == "Start":
                if len(self._open) > _DEEPEST:
                    raise TooDeepError
                last = span["start"] + len(self._source[span["start"] : span["end"]].rstrip()) - 1
                self._open.append(self._opened(*_named(value), [line, max(line, self._line_at(last))]))
            else:
                self._add(self._leaf(kind, value, line))
        children: list[Element | str] = self._open[0]["children"]
        return children

    def _line_at(self, offset: int) -> int:
        return self._first + bisect_right(self._starts, offset) - 1

    def _add(self, child: Element | str) -> None:
        children = self._open[-1]["children"]
        if isinstance(child, str) and children and isinstance(children[-1], str):
            children[-1] += child
        else:
            children.append(child)

    def _leaf(self, kind: str, value: Any, line: int) -> Element | str:
        match kind:
            case "Code":
                return _element("code", value)
            case "SoftBreak" if len(self._lines[line - self._first]) >= _WRAPPED_FROM:
                return " "
            case "SoftBreak" | "HardBreak":
                return _element("br")
            case "InlineHtml":
                is_comment = _COMMENTS.fullmatch(value)
                return _element("br") if _BREAK.fullmatch(value) else "" if is_comment else _element("code", value)
            case "Rule":
                return _element("hr")
            case "TaskListMarker":
                return _element("task", done=value, line=line)
            case "FootnoteReference":
                return _element("sup", value)
        return str(value)

    def _opened(self, kind: str, details: Any, lines: list[int]) -> Element:
        match kind:
            case "Heading":
                return _element(details["level"].lower(), lines=lines)
            case "List":
                return _element("ul") if details is None else _element("ol", start=details)
            case "FootnoteDefinition":
                return _element("aside", _element("sup", details), lines=lines)
            case "Table" | "TableHead":
                self._alignments = [each.lower() for each in details] if details else self._alignments
            case "TableCell":
                row, table = self._open[-1], self._open[-2]
                return _element("td" if table["children"] else "th", style=self._alignments[len(row["children"])])
            case "Link" | "Image":
                form, target = _named(details["link_type"])[0], details["dest_url"]
                link = _link(f"mailto:{target}" if form == "Email" else target, form == "WikiLink", self._resolve)
                is_image = kind == "Image" and link.get("uri", "").lower().endswith(tuple(IMAGE_TYPES))
                return link | {"tag": "img"} if is_image else link | {"embeds": target} if kind == "Image" else link
        if kind in _BLOCKS:
            return _element(_BLOCKS[kind], lines=lines, is_html=kind == "HtmlBlock")
        return _element(_INLINE.get(kind, "span"))

    def _close(self, element: Element) -> None:
        children = element["children"]
        if element.pop("is_html", False) and _COMMENTS.fullmatch("".join(children)):
            return
        if (target := element.pop("embeds", "")) and not children:
            children.append(target)
        if "lines" in element and element["tag"] != "pre":
            _without_block_id(children)
        if element["tag"] == "blockquote":
            _as_callout(element)
        if not any(each["tag"] in ("a", "img", "pre") for each in (*self._open, element)):
            pieces = (_with_highlights(each) if isinstance(each, str) else [each] for each in children)
            element["children"] = [each for piece in pieces for each in piece if each]
        self._add(element)


def _named(value: Any) -> tuple[str, Any]:
    """The parser gives a name alone, or a name with its details."""
    return next(iter(value.items())) if isinstance(value, dict) else (value, None)


def _without_block_id(children: list[Element | str]) -> None:
    own = list(takewhile(lambda child: isinstance(child, str) or child["tag"] not in ("ul", "ol"), children))
    if own and isinstance(last := own[-1], str):
        children[len(own) - 1] = BLOCK_ID.sub("", last)


def _as_callout(quote: Element) -> None:
    opening = quote["children"][0].get("children", []) if quote["children"] else []
    if opening and isinstance(opening[0], str) and (mark := _CALLOUT.match(opening[0])):
        opening[0] = _element("strong", opening[0][mark.end() :] or mark[1].capitalize())
        quote["style"] = "callout"
