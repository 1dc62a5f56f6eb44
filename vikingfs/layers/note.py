"""A file's abstract, and the facts about it that its directory's layers are made from."""

import re
from dataclasses import dataclass, field

from ..models.estimate import clip, estimate_tokens
from ..notes.chat import ChatTurn
from ..notes.markdown import Block, Document, parse
from ..uri import stem_of
from .conversation import ANSWER, OPEN, Conversation, in_one_line
from .languages import is_english
from .parts.gathered import chapters_of, gathered_by, links_listed
from .parts.properties import Properties, properties_of
from .parts.tasks import tasks_of
from .sentences import (
    TASK,
    closed,
    digest,
    is_contents_heading,
    is_small_print,
    joined,
    prose_sentences,
    readable,
    take,
)
from .shown import Shown
from .topics import keys_in, topics_of
from .words import listed, some_of

ABSTRACT_TOKENS = 95
ABSTRACT_KEYS = ("abstract", "summary", "description")
FRONT_PAGES = ("readme", "index", "_index", "skill", "home", "overview", "about", "peer", "card")
CONVERSATION = "conversation"
_ENOUGH_TOKENS = 28
_DIGEST_TOKENS = 50
_SHORT_CHARS = 400
_TOPICS = 10
_OPENING_BLOCKS = 40
_TOPIC_CHARS = 1200
_SHARED_PROPERTIES = 6


@dataclass(frozen=True)
class Summary:
    title: str
    abstract: str
    topics: list[str] = field(default_factory=list)
    speakers: list[str] = field(default_factory=list)
    kind: str = ""
    """A noun, if it is more than a note: "movie", "task list"."""
    properties: list[str] = field(default_factory=list)
    """Some of them as `key: value`, which its siblings may share."""
    gists: list[str] = field(default_factory=list)
    """A conversation's main points, the foremost first."""
    rating: int = 0
    chapters: list[str] = field(default_factory=list)
    """What a front page lists."""


def summarise(seen: Shown, turns: list[ChatTurn], path: str) -> Summary:
    document, title = seen.document, _title(seen.document)
    given = " ".join(document.frontmatter.first(*ABSTRACT_KEYS).split())
    if turns:
        chat = Conversation.of_turns(document, turns)
        heading = closed(clip(title, 25))
        points = chat.points(ABSTRACT_TOKENS + 4 - estimate_tokens(heading), said=title)
        written = joined([heading, in_one_line(points)]) or f"{listed(chat.speakers[:4])} talk briefly."
        lasting = (point for point in points if point.label != OPEN)  # a directory would tell it long after it was done
        gists = [point.line for point in sorted(lasting, key=lambda point: (point.label == ANSWER, -point.weight))[:4]]
        topics, speakers = chat.topics(_TOPICS, chat.speakers, least=2), sorted(chat.speakers)[:8]
        return Summary(title, clip(given or written, ABSTRACT_TOKENS + 5), topics, speakers, CONVERSATION, [], gists)
    if "excalidraw-plugin" in document.frontmatter.fields:
        return Summary("", clip(given or _drawing(document), ABSTRACT_TOKENS), kind="drawing")
    if _is_template(seen, path):
        return Summary("", clip(given or _template(document, path), ABSTRACT_TOKENS), kind="template")
    properties = properties_of(document)
    written, kind = _abstract(document, title, properties, stem_of(path))
    pairs = [f"{key}: {value}" for key, values in properties.values.items() for value in values[:2] if len(value) < 30]
    return Summary(
        title,
        clip(given or written, ABSTRACT_TOKENS + 5),
        _topics(document, title) if is_english(written) else [],
        kind=properties.kind or kind,
        properties=pairs[:_SHARED_PROPERTIES],
        rating=properties.rating,
        chapters=chapters_of(document) if stem_of(path).lower() in FRONT_PAGES else [],
    )


def opening_of(document: Document) -> str:
    """The abstract of a note that is a summary already."""
    room = ABSTRACT_TOKENS - estimate_tokens(heading := closed(clip(document.title, 30)))
    return joined([heading, digest(document, _body(document), room, room)])


def _title(document: Document) -> str:
    """A lower heading that opens a note may only be the first of its sections, such as "Ingredients"."""
    block = document.title_block
    if block is None or block.level == 1 or document.frontmatter.first("title"):
        return document.title
    is_section = document.frontmatter.fields or sum(other.level == block.level for other in document.blocks) > 1
    return "" if is_section and block.title.count(" ") < 2 else block.title


def _drawing(document: Document) -> str:
    ends = (block.start for block in document.blocks if block.title.lower() in ("drawing", "embedded files"))
    lines = document.lines[document.frontmatter.line_count : next(ends, len(document.lines))][:400]
    labels = [readable(line) for line in lines if re.search(r" \^[\w-]+$", line)]
    return closed(f"A drawing, labelled {some_of([*filter(None, labels)], 60)}" if any(labels) else "A drawing")


def _is_template(seen: Shown, path: str) -> bool:
    """It is kept as one, or it has blanks to fill in and little else."""
    if re.search(r"(?i)(?:^|/)[\W\d_]*templates?/|\btemplate\.md$", path):
        return _size(seen.document, seen.document.blocks) < (3000 if seen.has_blanks else _SHORT_CHARS)
    return seen.placeholders > 1 and _size(seen.document, seen.document.blocks) < 30 * seen.placeholders


def _template(document: Document, path: str) -> str:
    document = parse("\n".join(document.lines).lstrip())  # a script may have stood above the frontmatter
    properties, name = properties_of(document), re.sub(r"(?i)[ _-]*\b(?:template|tpl)\b[ _-]*", "", stem_of(path))
    fields = [key for key in (*properties.blank, *properties.values) if key != "tags"]
    sections = [block.title.strip(" :-–—") for block in document.blocks if block.level > 1 and keys_in(block.title)]
    parts = [f"{label}: {some_of(names, 30)}" for label, names in (("Fields", fields), ("Sections", sections)) if names]
    opening = f"Template for {properties.kind or name} notes" if properties.kind or name else "A template"
    return joined(map(closed, [opening, *parts]))


def _size(document: Document, blocks: list[Block]) -> int:
    texts = (document.lines[block.start - 1 : block.end] for block in blocks if block.kind == "text")
    return sum(len(line) for lines in texts for line in lines)


def _body(document: Document) -> list[Block]:
    """The opening blocks, without banners above the title and without a table of contents or a licence."""
    title = document.title_block if _title(document) else None
    blocks = document.blocks[:_OPENING_BLOCKS]
    below = [block for block in blocks if title is None or block.start > title.start] or blocks
    kept, skipping = [], False
    for block in below:
        if block.kind == "heading":
            skipping = is_contents_heading(block.title)
        if not skipping:
            kept.append(block)
    return kept


def _subheadings(document: Document, title: str) -> list[str]:
    headings = [b for b in document.blocks if b.title and b.title != title and not is_contents_heading(b.title)]
    levels = sorted({block.level for block in headings})
    level = next((level for level in levels if sum(block.level == level for block in headings) > 1), 0)
    return list(dict.fromkeys(block.title for block in headings if block.level == level))


def _abstract(document: Document, title: str, properties: Properties, name: str) -> tuple[str, str]:
    """Also the kind of note that its contents make it."""
    blocks, tasks = _body(document), tasks_of(document)
    is_short = _size(document, blocks) <= _SHORT_CHARS
    heading = closed(clip(title, 30))
    room = ABSTRACT_TOKENS - estimate_tokens(heading) - 1
    facts = _facts(properties, is_short, room // 2)
    room -= estimate_tokens(facts) + (min(35, 8 + 8 * len(tasks.open)) if tasks.open else 0)
    lead = "" if is_short else take(prose_sentences(document, blocks), _ENOUGH_TOKENS, max(room, 12))
    if estimate_tokens(lead) < _ENOUGH_TOKENS / 3:
        lead = digest(document, blocks, _DIGEST_TOKENS, max(room, 12)) or lead
    in_english = is_english(" ".join([title, lead, *tasks.open[:5], *tasks.done[:5]]) if lead or any(tasks) else facts)
    if facts and not (lead and in_english):
        facts = _facts(properties, is_short, room // 2 if lead else ABSTRACT_TOKENS - 25, in_english=in_english)
    if title and not facts and lead.casefold().startswith(title.casefold()):
        heading = ""
    room = ABSTRACT_TOKENS - estimate_tokens(" ".join([heading, facts, lead]))
    more = kind = ""
    if tasks.open or (tasks.done and room > 25 and (is_short or not lead)):
        more = tasks.sentence(room, in_english=in_english)
        kind = "task list" if len(tasks.open) + len(tasks.done) > max(estimate_tokens(lead) / 8, 1) else ""
    elif estimate_tokens(lead) < _ENOUGH_TOKENS / 2 and room > 15:
        more, kind = _pointers(document, name, room, has_lead=bool(lead), in_english=in_english)
    body = joined([facts, lead, more])
    if not body and (sections := _subheadings(document, title)) and not any(_has_words(document, b) for b in blocks):
        body = closed(f"Only headings: {some_of(sections, 40)}")
    elif not is_short or not body:
        parts = _subheadings(document, title) or ([] if more else links_listed(document, document.blocks[:4]))
        room = min(30 if lead else 50, room - estimate_tokens(more) - 20)
        body = joined([body, _covers(parts, keys_in(f"{heading} {body}"), room, in_english)])
    return joined([heading, body or _last_resort(document, properties)]), kind


def _has_words(document: Document, block: Block) -> bool:
    return block.kind != "heading" and any(map(str.isalpha, document.text(block.start, block.end)[:2000]))


def _pointers(document: Document, name: str, tokens: int, *, has_lead: bool, in_english: bool) -> tuple[str, str]:
    """What a note with few words of its own links to and gathers, and whether that makes it an index."""
    gathered = gathered_by(document, name, images=not has_lead)
    links = links_listed(document, _body(document) if has_lead else document.blocks[:_OPENING_BLOCKS])
    listing = [closed(f"Links to {some_of(links, 45, in_english=in_english)}")] if links else []
    is_index = not has_lead and (len(links) > 2 or any(sentence.startswith("Gathers") for sentence in gathered))
    return take([*listing, *gathered], tokens, tokens), "index note" if is_index else ""


def _facts(properties: Properties, is_short: bool, tokens: int, *, in_english: bool = True) -> str:
    """A long note has more to say than its properties."""
    clauses = (
        properties.headline() + (properties.details() if is_short else []) if in_english else properties.as_written()
    )
    kept = [clause for clause in clauses if (tokens := tokens - estimate_tokens(clause) - 1) >= 0] or clauses[:1]
    text = "; ".join(kept)
    return closed(text[:1].upper() + text[1:])


def _covers(parts: list[str], said: set[str], room: int, in_english: bool) -> str:
    chosen: list[str] = []
    for part in parts[:30]:
        if keys_in(part) - said and estimate_tokens(part) < room:
            chosen.append(part.rstrip(".:"))
            room -= estimate_tokens(part) + 1
    if len(chosen) < 2:
        return ""
    if not in_english:
        return closed(" · ".join(chosen))
    return closed(f"Covers {listed([*chosen, 'more'] if len(chosen) < len(parts) else chosen)}")


def _last_resort(document: Document, properties: Properties) -> str:
    for block in document.blocks[:_OPENING_BLOCKS]:
        opening = document.text(block.start + (block.kind == "code"), min(block.end, block.start + 5))
        if (task := TASK.match(opening)) and readable(opening[task.end() :]).strip("- []"):
            return "A task list with nothing open."
        words = readable(opening).strip(" :,;~") if block.kind in ("code", "text") else ""
        if any(map(str.isalnum, words)) and not words.startswith("#") and not is_small_print(words):
            return closed(clip(f"Code: {words}" if block.kind == "code" else words, 40))
    tags = properties.values.get("tags", [])
    what = "Nothing else is written yet" if _title(document) else "An empty note"
    return closed(f"{what}, tagged {some_of(tags, 15)}" if tags else what)


def _topics(document: Document, title: str) -> list[str]:
    """A title's phrases are real ones. Those of running text are wanted only where there is no title."""
    if title:
        return topics_of(["about " + re.sub(r"(?i)(?:^|(?<=and )|(?<=: ))\w{2,}ing\b", "about", title)], _TOPICS)
    blocks = (block for block in _body(document)[:8] if block.kind == "text")
    text = "\n".join(readable(document.text(block.start, min(block.end, block.start + 30))) for block in blocks)
    return topics_of([text[:_TOPIC_CHARS]], _TOPICS)
