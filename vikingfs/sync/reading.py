"""Turns a file's bytes into the record that the index stores."""

import json
import os
from dataclasses import fields
from datetime import date

from ..documents.formats import CANVAS, PDF, Converted, format_of
from ..documents.source_code import code_passages, definitions_in, is_code, opening_remark
from ..hashing import content_hash
from ..index.records import Node, Record
from ..layers.directories.profile import SUMMARY, Child, Profile
from ..layers.note import ABSTRACT_KEYS, FRONT_PAGES, Summary, summarise
from ..layers.replies import ReplyCache
from ..layers.sentences import closed, joined
from ..layers.shown import shown
from ..layers.words import some_of
from ..layout import CARD_PATH
from ..models.estimate import clip, estimate_tokens
from ..notes.dates import date_in
from ..notes.fact import EXTRACTED, is_fact
from ..notes.fact import parse as parse_fact
from ..notes.links import links_in
from ..notes.markdown import Document, parse
from ..notes.passages import DORMANT
from ..notes.syntax.packed import HOLDS_PACKED_DATA
from ..notes.text import decode
from ..patterns import lazy_regex
from ..screening.findings import Finding, masked, screen, screen_note, screen_path, without_flagged
from ..tree.files import Content
from ..tree.long_files import LONG_BYTES
from ..uri import name_of, stem_of
from .field_rows import field_rows, link_row
from .long_notes.records import with_stretches
from .long_notes.stretches import Start, stretches_of
from .shapes import Shape, around_packed_data, shape_of

_STAMP = lazy_regex(r"\d{4}-\d\d-\d\dT[\d:]{8}")
_OF_A_CHILD = {"draft", *(field.name for field in fields(Child))}
_PAGE_HEADING = lazy_regex(r"(?m)^## Page \d+$")


def read_record(
    path: str,
    content: Content,
    written: ReplyCache | None = None,
    converted: Converted | None = None,
    *,
    digest: str = "",
) -> Record:
    """Raises UnreadableError if the content is not text, and has not been `converted`. `digest` is its hash."""
    digest = digest or content_hash(content.data)
    if converted:
        return _record(path, converted.text, content, digest, written, converted)
    source = decode(content.data)
    if len(content.data) > LONG_BYTES and source.codec == "utf-8" and not (source.has_stray_bytes or is_code(path)):
        stretches = stretches_of(path, content.data, Start())
        if first := next(stretches, None):
            opening = _record(path, decode(first.window).text, content, digest, written)
            if _is_ordinary(opening):
                return with_stretches(opening, [first, *stretches])
    return _record(path, source.text, content, digest, written)


def _is_ordinary(record: Record) -> bool:
    """The notes of the memory layer are cut as a whole."""
    details = record.node.details
    has_roles = any(passage.role and passage.text != HOLDS_PACKED_DATA for passage in record.passages)
    return not (has_roles or "talk" in details or details.get("kind") == SUMMARY)


def _record(
    path: str, text: str, content: Content, digest: str, written: ReplyCache | None, converted: Converted | None = None
) -> Record:
    read_as = markdown_name(path) if converted else path
    document = parse(text, read_as)
    findings = screen_note(path, text, document.frontmatter)
    summary, passages, warning, hidden_lines = _shape(
        path, read_as, text, document, [finding for finding in findings if finding.end]
    )
    # What looks like a tag or a link in a PDF is seldom meant as one, and `mv` could not mend it.
    marked = parse("") if converted and format_of(path) != CANVAS else document
    title, abstract = summary.title, summary.abstract
    if screen(f"{title}\n\n{abstract}"):  # once markup and escapes are gone, the words may say more
        title, abstract = without_flagged(title), without_flagged(abstract)
    is_given = bool(document.frontmatter.first(*ABSTRACT_KEYS) or CARD_PATH.fullmatch(path))  # a model would quote it
    by_model = written.layers(digest) if written and not is_given else None
    links = [link_row(link) for link in links_in(marked)]
    written_date = document.frontmatter.date or date_in(name_of(path)) or date_in(path)
    details = {
        "topics": summary.topics,
        "speakers": summary.speakers,
        "kind": summary.kind,
        "properties": summary.properties,
        "gists": [without_flagged(gist) for gist in summary.gists],
        "chapters": [without_flagged(chapter) for chapter in summary.chapters],
        "rating": summary.rating,
        "hides": hidden_lines is not None and {"lines": hidden_lines},
        "date": written_date,
        "is_name_flagged": bool(findings and screen_path(name_of(path))),
        "draft": abstract if by_model or is_given else "",  # set when there is nothing for a model to write
        "converted": bool(converted),
        "talk": _talk(path, document),
        "on_card": is_fact(path, document.frontmatter) and document.frontmatter.first("on_card").lower() == "true",
        "first_link": links[0].target if links and stem_of(path).lower() in FRONT_PAGES else "",
    }
    node = Node(
        path,
        stamp=content.stamp,
        hash=digest,
        size=len(content.data),
        tokens=estimate_tokens(text),
        notes=1,
        date=written_date or modified_day(content.info),
        title=title,
        abstract=without_flagged(by_model.abstract) if by_model else abstract,
        details_json=json.dumps({key: value for key, value in details.items() if value}),
        warning=(converted and converted.warning) or warning or document.frontmatter.warning,
        dormant=bool(passages) and passages[0].role == DORMANT,
    )
    return Record(node, passages, links, field_rows(path, marked, title), text if converted else "", findings)


def markdown_name(path: str) -> str:
    """By which a document's text is parsed."""
    return f"{os.path.splitext(path)[0]}.md"


def _shape(path: str, read_as: str, text: str, document: Document, findings: list[Finding]) -> Shape:
    if is_code(path):
        definitions = definitions_in(document.lines, path)
        foremost = sorted((each.names for each in definitions), key=lambda names: (names[-1][0] == "_", len(names)))
        names = list(dict.fromkeys(names[-1] for names in foremost))
        said = [clip(opening_remark(masked(text, findings)), 55), names and f"Defines {some_of(names, 40)}"]
        abstract = joined([closed(part) for part in said if part]) or "Source code with no definitions."
        passages = around_packed_data(document, lambda words: code_passages(words, definitions))
        return Shape(Summary("", abstract, kind="source file"), passages)
    shape = shape_of(read_as, text, document, findings)
    if format_of(path) == PDF:  # "Page 1" is no title, and no topic
        unpaged = parse(_PAGE_HEADING.sub(lambda heading: " " * len(heading[0]), text))
        return shape._replace(summary=summarise(shown(unpaged, read_as, findings), [], read_as))
    return shape


def _talk(path: str, document: Document) -> dict[str, str]:
    """What `recall` needs to know of a transcript or a fact, which both say what held on their day."""
    given = document.frontmatter
    if document.is_transcript:
        began = next(filter(None, map(_STAMP.search, document.lines[:40])), [""])[0]
        return {"kind": given.first("relation") or "session", "project": given.first("project"), "began": began}
    if not is_fact(path, given):
        return {}
    fact = parse_fact(path, "\n".join(document.lines))
    return {"kind": "quote" if fact.source == EXTRACTED and not fact.is_edited else "fact", "project": fact.project}


def modified_day(info: os.stat_result) -> str:
    try:
        return date.fromtimestamp(info.st_mtime).isoformat()
    except (OverflowError, OSError, ValueError):
        return date.min.isoformat()


def as_child(node: Node) -> Child:
    if node.is_dir:
        name, own = name_of(node.path), node.details
        profile, extract = Profile(**own.get("profile", {})), own.get("extract", "")
        return Child(
            name, node.title, node.abstract, profile=profile, extract=extract, is_name_flagged=bool(screen_path(name))
        )
    details = {key: value for key, value in node.details.items() if key in _OF_A_CHILD}
    # With the extractive abstract, so that a machine with no model makes the same sidecars.
    return Child(
        name_of(node.path),
        node.title,
        details.pop("draft", node.abstract),
        dormant=bool(node.dormant),
        tokens=node.tokens,
        **details,
    )
