"""What a note gathers from elsewhere: by queries, embeds and lists of links."""

import re
from collections.abc import Iterator
from itertools import islice
from urllib.parse import unquote

from ...models.estimate import clip
from ...notes.frontmatter import parse_frontmatter
from ...notes.markdown import Block, Document
from ...notes.plain import LINK, WIKILINK
from ...patterns import lazy_regex
from ...uri import name_of
from ..sentences import closed, is_navigation, readable
from ..words import counted, some_of

_EMBED = lazy_regex(r"!\[\[([^\[\]|\n]{1,300})(?:\|[^\[\]]{0,300})?\]\]|!\[([^\[\]]{0,300})\]\(([^()\s]{1,300})")
_IMAGE = lazy_regex(r"(?i).*\.(?:png|jpe?g|gif|webp|svg|heic|bmp|avif)|data:image.*|https?:.*")
_ADDRESS = lazy_regex(r"https?://(?:www\.)?([^\s?#<>()]{1,60})")
_DATAVIEW_PART = lazy_regex(r"(?i)\b(FROM|WHERE|SORT|GROUP BY|LIMIT|FLATTEN)\s")
_TASK_LAYOUT = ("sort ", "group ", "hide ", "show ", "short", "limit ", "#")
_CONDITION_WORDS = (
    (r"!\w*contains\(([^(),]+), ?([^()]+)\)", r"\1 lacks \2"),
    (r"\w*contains\(([^(),]+), ?([^()]+)\)", r"\1 includes \2"),
    (r"!(?:file\.)?hasTag\(([^()]+)\)", r"the tag is not \1"),
    (r"(?:file\.)?hasTag\(([^()]+)\)", r"the tag is \1"),
    (r"(?:file\.)?inFolder\(([^()]+)\)", r"the folder is \1"),
    (r"([\w.]+)\.contains\w*\((?:link\()?([^()]+)\)+", r"\1 includes \2"),
    (r"\b(?:date|dur|link)\(([^()]+)\)", r"\1"),
    (r" ?!= ?", " is not "),
    (r"!(?=\w)", "not "),
    (r"(?<![<>]) ?(?<![<>])==? ?", " is "),
    (r"\bAND\b|&&", "and"),
    (r"\bOR\b|\|\|", "or"),
    (r"\bfile\.mtime|\bfile\.mday", "last change"),
    (r"\bfile\.|[\"']", ""),
)
_MACRO = lazy_regex(r"\{\{(query|embed|video) ([^{}]{0,300})\}\}")
_MACROS = {"query": "Gathers what matches", "embed": "Embeds", "video": "Shows the video"}
_BLOCKS_READ = 40
_MOST_CHAPTERS = 24


def gathered_by(document: Document, name: str, *, images: bool) -> list[str]:
    """Sentences on its queries and embeds. `name` is what a query calls `this`."""
    blocks = document.blocks[:_BLOCKS_READ]
    queries = (_query(document, block, name) for block in blocks if block.kind == "code")
    texts = [document.text(block.start, min(block.end, block.start + 60)) for block in blocks if block.kind == "text"]
    macros = [
        f"{_MACROS[word]} {readable(rest)}" for text in texts if "{{" in text for word, rest in _MACRO.findall(text)
    ]
    embeds = [embed for text in texts if "![" in text for embed in _EMBED.findall(text)]
    return [
        closed(clip(readable(sentence), 45))
        for sentence in dict.fromkeys([*queries, *macros, *_embeds(embeds, images)])
        if sentence
    ]


def links_listed(document: Document, blocks: list[Block]) -> list[str]:
    """The names on lines that hold nothing but links to other pages."""
    names: list[str] = []
    for block in blocks:
        for line in document.lines[block.start - 1 : min(block.end, block.start + 200)] if block.kind == "text" else ():
            if len(line) < 1500 and line[0] != "|" and "![" not in line and "](#" not in line and is_navigation(line):
                found = [link[0] for pattern in (WIKILINK, LINK) for link in pattern.finditer(line)]
                names += map(readable, found) if found else _ADDRESS.findall(line)
    return [name for name in dict.fromkeys(names) if name]


def chapters_of(document: Document) -> list[str]:
    """The top level of a table of contents."""
    lines = (
        line
        for block in document.blocks
        if block.kind == "text"
        for line in document.lines[block.start - 1 : block.end]
    )
    own = (line for line in lines if line[:2] in ("+ ", "- ", "* ") and len(line) < 400 and "](#" not in line)
    return [readable(line[2:]) for line in islice(filter(is_navigation, own), _MOST_CHAPTERS) if "://" not in line]


def _embeds(embeds: list[tuple[str, str, str]], with_images: bool) -> Iterator[str]:
    notes, images = [], []
    for wiki, caption, target in embeds:
        file, _, part = (wiki or target).partition("#")
        if file.endswith(".base"):
            yield f"Gathers the notes of the {name_of(file)[:-5]} base{f', in its {part} view' if part else ''}"
        elif _IMAGE.fullmatch(file):
            images.append(readable(caption) or ("" if file.startswith("data:") else name_of(unquote(file))))
        else:
            notes.append(readable(name_of(file).removesuffix(".md") + ("" if part[:1] in "^" else f" ({part})")))
    if notes := [*filter(None, notes)]:
        yield f"Embeds {some_of(notes, 35)}"
    if images and with_images:
        named = some_of([*filter(None, images)], 25)
        yield f"Shows {counted(len(images), 'image')}{f': {named}' if named else ''}"


def _query(document: Document, block: Block, name: str) -> str:
    language = document.lines[block.start - 1].strip(" >`~").lower()
    lines = [line.lstrip("> ").strip() for line in document.lines[block.start : min(block.end - 1, block.start + 40)]]
    text = " ".join(" ".join(lines)[:1000].split())
    if language == "dataview":
        return _dataview(text, name)
    if language == "dataviewjs":
        sources = _sources(found[2]) if (found := re.search(r"dv\.pages\((['\"`])(.*?)\1\)", text)) else ""
        return f"Gathers the notes {sources}, by a script" if sources else "Gathers notes by a script"
    if language == "tasks":
        return (
            f"Gathers tasks: {', '.join(line for line in lines if line and not line.startswith(_TASK_LAYOUT)) or 'all'}"
        )
    if language == "query":
        return f"Gathers the notes that match {text}"
    if language == "base":
        return _base(document.lines[block.start : block.end - 1][:60], name)
    return ""


def _base(lines: list[str], name: str) -> str:
    parts: list[str] = []
    for key, conditions in parse_frontmatter(["---", *lines, "---"]).fields.items():
        if "filters" in (path := key.split(".")):
            either = (" or " if path[-1] in ("or", "not") else " and ").join(conditions[:4])
            parts.append(
                f"not ({either})" if "not" in path else f"({either})" if parts and path[-1] == "or" else either
            )
    return f"Gathers notes where {_condition(' and '.join(parts), name)}" if parts else "Gathers notes in a base"


def _dataview(query: str, name: str) -> str:
    head, *rest = _DATAVIEW_PART.split(query)
    parts = {word.upper(): text.strip() for word, text in zip(rest[::2], rest[1::2], strict=True)}
    form, _, columns = re.sub(r"(?i)\bwithout id\b", "", head).strip().partition(" ")
    labels = (
        re.split(r"(?i) as ", column)[-1].strip('" ') for column in columns.split(",") if "file.link" not in column
    )
    shown = some_of([label for label in labels if re.fullmatch(r"[\w -]+", label)], 12)
    words = [
        f"Gathers the {'tasks' if form.upper() == 'TASK' else 'notes'}",
        _sources(parts.get("FROM", "")),
        f"where {_condition(parts['WHERE'], name)}" if "WHERE" in parts else "",
    ]
    return " ".join(filter(None, words)) + (f", with {shown}" if shown else "")


def _sources(text: str) -> str:
    found = re.findall(r"(-|!)?(?:#([^\s()]+)|\"([^\"]+)\"|\[\[([^\[\]]*)\]\])", text)
    words = [
        "not " * bool(negated)
        + (f"tagged {tag}" if tag else f"in {folder}" if folder else f"linking to {link or 'this one'}")
        for negated, tag, folder, link in found
        if not (negated and "template" in folder.lower())
    ]
    return (" or " if " or " in text.lower() else " and ").join(words)


def _condition(text: str, name: str) -> str:
    text = re.sub(r"\bthis\.file\.(?:link|name)\b", lambda _: name, text)
    for pattern, words in _CONDITION_WORDS:
        text = re.sub(pattern, words, text)
    return readable(text)
