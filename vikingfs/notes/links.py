"""The links and tags written in a note."""

import posixpath
import re
from bisect import bisect
from collections.abc import Iterator
from heapq import merge
from itertools import accumulate, chain
from typing import NamedTuple
from urllib.parse import unquote

from ..layout import NOTE_SUFFIXES
from ..patterns import lazy_regex
from ..uri import ROOT, composed, name_of, parent_of
from .markdown import Document, prose_lines, without_code
from .plain import LINK, WIKILINK, listed_links

_DEFINITION = lazy_regex(r" {0,3}\[(?!\^)[^\[\]]{1,200}\]:\s+(\S.*)")
_DESTINATION = lazy_regex(r"\s*(?:<([^<>]*)>|(.*?)(?:\s[\"'(][^\"]*[\"')])?\s*$)")
_HTML_TAG = lazy_regex(r"(?<!\\)<[A-Za-z]\w*+\s[^<>]*+>")
_ATTRIBUTE = lazy_regex(r"""([\w:-]++)(?:\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|([^\s"'>]++)))?""")
_HTML_PATH = lazy_regex(r" *+((?:&#|[^#?{\n])++)(?:\?[^#]*+)?(?:#(.*))?")  # `{` opens a template's blank
_LINKING_ATTRIBUTES = ("src", "href", "poster")
_SCHEME = lazy_regex(r"[A-Za-z][\w+.-]*:|//")
# As in Obsidian, all but spaces and punctuation: so also emoji, with their joiners, and the marks of any script.
_IN_A_TAG = (
    r"[^\s\x00-,.:-@\[-^`{-\xa9\xab\xbb\xbf\u060c\u061b\u061f\u0964\u0965\u2000-\u200b\u200e-\u206f\u2e00-\u2e7f"
    r"\u3001\u3002\u3008-\u301f\uff01-\uff0f\uff1a-\uff20]"
)
_TAG = lazy_regex(rf"#(?<!\S#)(?![/\ufe0f\u20e3])({_IN_A_TAG}{{1,100}})")
_TAG_KEYS = ("tags", "tag", "taxonomies.tags")  # the last is Zola's
_LINE_END = lazy_regex(r"\r\n|\r|\n")


class WrittenLink(NamedTuple):
    line: int
    start: int
    end: int
    """`start` and `end` are the columns of the target as it is written, without its heading."""
    target: str
    heading: str
    is_wiki: bool


class PlacedLink(NamedTuple):
    link: WrittenLink
    start: int
    end: int
    """The offsets of its target in the file's text as it is stored."""
    is_path: bool = False
    """A bare path from the root, with no markdown around it."""


def link_key(target: str) -> str:
    """What a link and the note it points to have in common: the name, without case or note suffix."""
    name = composed(name_of(target.rstrip("/"))).casefold()
    return name.rpartition(".")[0] if name.endswith(NOTE_SUFFIXES) else name


def linked_path(source: str, target: str) -> str:
    """Where a markdown link leads if it is taken literally. Starts with `..` if that is outside the root."""
    if target.startswith((ROOT, "/")):
        path = posixpath.normpath(target.removeprefix(ROOT).lstrip("/"))
    else:
        path = posixpath.normpath(posixpath.join(parent_of(source), target))
    return "" if path == "." else path


def comparable(value: str) -> str:
    """A field's value or a filter's. A wikilink counts by its name, whatever its folder, heading or alias."""
    links = listed_links(value.strip())
    return (link_key(wiki_target(links[0])) if len(links) == 1 else "") or composed(value).strip().casefold()


def wiki_target(inside: str) -> str:
    """Of what stands between the brackets."""
    return inside.partition("|")[0].removesuffix("\\").partition("#")[0].strip()


def _frontmatter_lines(document: Document) -> Iterator[tuple[int, str]]:
    """In TOML, double brackets are its own, unless they stand in a string."""
    frontmatter = document.frontmatter
    for number, line in enumerate(document.lines[: frontmatter.line_count], 1):
        if "]" not in line or (frontmatter.is_toml and line.lstrip().startswith("[[")):
            continue
        if frontmatter.is_toml:
            yield number, WIKILINK.sub(lambda link: link[0] if frontmatter.holds(link[0]) else " " * len(link[0]), line)
        else:
            yield number, without_code(line)


def placed_links(raw: str, document: Document) -> Iterator[PlacedLink]:
    """All that a move must keep true, so also those in comments."""
    starts = [0, *(match.end() for match in _LINE_END.finditer(raw))]
    for link in links_in(document, in_comments=True):
        yield PlacedLink(link, starts[link.line - 1] + link.start, starts[link.line - 1] + link.end)


def links_in(document: Document, *, in_comments: bool = False) -> Iterator[WrittenLink]:
    """Links within the workspace. Web addresses and links to the note's own headings are left out."""
    return merge(_markdown_links(document, in_comments), _html_links(document, in_comments), key=lambda link: link.line)


def _html_links(document: Document, in_comments: bool) -> Iterator[WrittenLink]:
    """A tag may run over several lines."""
    if "<" not in document.whole or not any(map(document.whole.lower().__contains__, _LINKING_ATTRIBUTES)):
        return
    from html import unescape  # slow to import

    prose = dict(prose_lines(document, "", in_comments=in_comments))
    lines = [prose.get(number, "") for number in range(1, len(document.lines) + 1)]
    text, starts = "\n".join(lines), list(accumulate((len(line) + 1 for line in lines), initial=0))
    for tag in _HTML_TAG.finditer(text):
        for attribute in _ATTRIBUTE.finditer(text, *tag.span()):
            value = attribute.lastindex or 1
            is_link = value > 1 and attribute[1].lower() in _LINKING_ATTRIBUTES
            if is_link and (url := _HTML_PATH.fullmatch(text, *attribute.span(value))) and not _SCHEME.match(url[1]):
                number = bisect(starts, url.start(1))
                start, path = url.start(1) - starts[number - 1], unquote(unescape(url[1])).replace("\0", "")
                yield WrittenLink(number, start, start + len(url[1]), path, unquote(url[2] or ""), False)


def _markdown_links(document: Document, in_comments: bool) -> Iterator[WrittenLink]:
    for number, line in chain(_frontmatter_lines(document), prose_lines(document, "]", in_comments=in_comments)):
        for match in WIKILINK.finditer(line) if "[[" in line else ():
            target, _, heading = match[1].removesuffix("\\").partition("#")  # in a table, `\|` precedes the label
            if target.strip():
                yield WrittenLink(number, match.start(1), match.start(1) + len(target), target.strip(), heading, True)
        for start, written in _destinations(line, 0):
            if written.startswith(("#", "http")) and (written[0] == "#" or "://" in written[:8]):
                continue
            destination = _DESTINATION.match(written[:2000])
            if destination is None:
                continue
            group = 1 if destination[1] is not None else 2
            target, _, heading = destination[group].partition("#")
            start += destination.start(group)
            if target.startswith(ROOT):
                yield WrittenLink(number, start, start + len(target), target, heading, False)
            elif target and not _SCHEME.match(target):
                path = unquote(target.replace("\\", "")).replace("\0", "")
                yield WrittenLink(number, start, start + len(target), path, unquote(heading), False)


def _destinations(line: str, offset: int) -> Iterator[tuple[int, str]]:
    if "]:" in line and (definition := _DEFINITION.match(line)):
        if " " not in definition[1].partition(' "')[0].strip() or definition[1].startswith("<"):
            yield definition.start(1), definition[1]
        return
    for match in LINK.finditer(line) if "](" in line else ():
        if "](" in match[1]:  # an image that is also a link
            yield from _destinations(match[1], offset + match.start(1))
        yield offset + match.start(2), match[2]


def tags_in(document: Document) -> set[str]:
    fields = document.frontmatter.fields
    listed = (tag for key in _TAG_KEYS for value in fields.get(key, ()) for tag in _split_tags(value))
    may_have_tags = document.uncommented is not document.lines or _TAG.search(document.whole)
    lines = prose_lines(document, "#") if may_have_tags else ()
    written = (tag for _, line in lines for tag in _TAG.findall(line))
    inline = (tag for tag in written if not tag.isdigit() and tag.strip("/_-"))
    return {normal_tag(tag) for tag in (*listed, *inline)} - {""}


def _split_tags(value: str) -> list[str]:
    return re.split(r"[,;]|\s(?=#)", value)


def normal_tag(tag: str) -> str:
    return composed(tag).strip().lstrip("#").rstrip("/").casefold()
