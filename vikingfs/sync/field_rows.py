"""What a note can be looked up and filtered by."""

import json
from collections.abc import Iterator

from ..index.records import ALIAS, CALLED, CITES, NAME, TAG, LinkRow, fold_value
from ..layout import FACT_PATH, NOTE_SUFFIXES, part_key
from ..notes.fact import FactNote, fact_in, is_fact
from ..notes.links import WrittenLink, comparable, link_key, links_in, tags_in, wiki_target
from ..notes.markdown import Document
from ..notes.plain import WIKILINK, listed_links
from ..notes.syntax.inline_fields import inline_fields
from ..uri import stem_of

HIDDEN_LINK = "HIDDEN_LINK"
"""The key of a link in a comment. It does not count as a link, but a move must not break it."""
STATES = "STATES"
"""The key of all that a fact's file states, as JSON."""
SAID_IN = "SAID_IN"
"""The key of a transcript's project. It is empty for one that has none."""
_LONGEST_VALUE, _LONGEST_FACT = 500, 2000


def field_rows(path: str, document: Document, title: str) -> list[tuple[str, str]]:
    from ..index.analysis import name_key  # a plain `ls` need not load tantivy

    given = document.frontmatter.fields
    aliases = given.get("aliases", []) + given.get("alias", [])
    # A conversation's title is only its first words, and to ask that again is not to ask for it.
    names = [] if document.is_transcript or is_fact(path, document.frontmatter) else [stem_of(path), title, *aliases]
    return [
        (NAME, link_key(path)),
        *((CALLED, key) for key in dict.fromkeys(map(name_key, names)) if key),
        *((ALIAS, fold_value(alias)) for alias in aliases),
        *((CITES, part_key(uri)) for uri in given.get("evidence", ()) if is_fact(path, document.frontmatter)),
        *_memory_rows(path, document),
        *((TAG, tag) for tag in sorted(tags_in(document))),
        *((HIDDEN_LINK, key) for key in _hidden_links(document)),
        *dict.fromkeys((key, form) for key, value in _fields(path, document) for form in _forms(value)),
    ]


def link_row(link: WrittenLink, lines_before: int = 0) -> LinkRow:
    return LinkRow(link_key(link.target), link.target, link.heading, link.line + lines_before, link.is_wiki)


def fact_of(path: str, document: Document) -> FactNote:
    return fact_in(path, document.frontmatter, "\n".join(document.lines[document.frontmatter.line_count :]).strip())


def _memory_rows(path: str, document: Document) -> Iterator[tuple[str, str]]:
    if document.is_transcript:
        yield SAID_IN, fold_value(document.frontmatter.first("project"))
    is_in_its_folder = FACT_PATH.fullmatch(path) and path.lower().endswith(NOTE_SUFFIXES)
    if is_in_its_folder and len(stated := json.dumps(fact_of(path, document))) <= _LONGEST_FACT:
        yield STATES, stated


def _fields(path: str, document: Document) -> Iterator[tuple[str, str]]:
    """What someone said, in a transcript or a fact, sets no field."""
    written = document.text(1, document.frontmatter.line_count)
    has_links = "[[" in written
    for key, values in document.frontmatter.fields.items():
        # Without quotes, a link has lost its brackets to YAML.
        yield from ((key, f"[[{value}]]" if has_links and f"[[{value}]]" in written else value) for value in values)
    inline = list(inline_fields(document))
    if inline and not document.is_transcript and not is_fact(path, document.frontmatter):
        yield from inline
        yield from ((key.replace(" ", "-"), value) for key, value in inline)  # as Dataview's queries spell it


def _forms(value: str) -> list[str]:
    """A link by its name and by its path. Words around one are matched with it, brackets and all."""
    if len(value) >= _LONGEST_VALUE:
        return []
    if "[[" not in value:
        return [fold_value(value)]
    targets = [target for link in WIKILINK.finditer(value) if (target := wiki_target(link[1]))]
    whole = [] if targets and listed_links(value.strip()) else [comparable(value)]
    return [*whole, *map(link_key, targets), *(fold_value(target) for target in targets if "/" in target)]


def _hidden_links(document: Document) -> list[str]:
    if document.uncommented is document.lines:
        return []
    return sorted({link_key(link.target) for link in {*links_in(document, in_comments=True)} - {*links_in(document)}})
