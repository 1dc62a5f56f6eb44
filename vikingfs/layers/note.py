"""A file's abstract, and the facts about it that its directory's layers are made from."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from ..models.estimate import clip, estimate_tokens
from ..notes.chat import ChatTurn
from ..notes.markdown import Block, Document
from ..notes.plain import plain
from .conversation import Conversation
from .sentences import closed, fragments, is_contents_heading, link_labels, prose_sentences, table_gist, take
from .topics import keys_in, topics_of
from .words import listed

ABSTRACT_TOKENS = 95
ABSTRACT_KEYS = ("abstract", "summary", "description")
_ENOUGH_TOKENS = 28
_TOPICS = 10
_OPENING_BLOCKS = 40
_TOPIC_CHARS = 1200


@dataclass(frozen=True)
class Summary:
    title: str
    abstract: str
    topics: list[str] = field(default_factory=list)
    speakers: list[str] = field(default_factory=list)


def summarise(document: Document, turns: list[ChatTurn]) -> Summary:
    title = document.title
    if turns:
        chat = Conversation.of_turns(document, turns)
        topics = chat.topics(_TOPICS, chat.speakers)
        speakers = sorted(chat.speakers)[:8]
        written = _chat_abstract(title, chat, topics)
    else:
        topics, speakers = _topics(document, title), []
        written = _prose_abstract(document, title)
    given = " ".join(document.frontmatter.first(*ABSTRACT_KEYS).split())
    return Summary(title, clip(given or written, ABSTRACT_TOKENS + 5), topics, speakers)


def _chat_abstract(title: str, chat: Conversation, topics: list[str]) -> str:
    named = all(speaker in title for speaker in chat.speakers)
    opening = f"{closed(clip(title, 25))} " if title else ""
    opening += "They talk" if named else f"{listed(chat.speakers[:4])} talk"
    sentence = f"{opening} about {listed(topics[:6])}." if topics else f"{opening} briefly."
    return take(filter(None, [sentence, chat.key_line(topics)]), ABSTRACT_TOKENS, ABSTRACT_TOKENS)


def _body(document: Document) -> list[Block]:
    """The opening blocks, without banners above the title and without a table of contents or a licence."""
    title = document.title_block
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


def _prose_abstract(document: Document, title: str) -> str:
    blocks = _body(document)
    heading = closed(clip(title, 30))
    room = ABSTRACT_TOKENS - estimate_tokens(heading) - 1
    lead = take(prose_sentences(document, blocks), _ENOUGH_TOKENS, room)
    parts = _subheadings(document, title) or link_labels(document, document.blocks[:4])
    if estimate_tokens(lead) < _ENOUGH_TOKENS / 3:
        lead = take(fragments(document, blocks), _ENOUGH_TOKENS + 10, room) or lead
        if (table := table_gist(document, blocks)) and not parts:
            lead = take(filter(None, [lead, table]), room, room)
    if title and lead.casefold().startswith(title.casefold()):
        heading = ""
    abstract = " ".join(filter(None, [heading, lead]))
    covers = _covers(
        parts, keys_in(abstract), min(30 if lead else 50, ABSTRACT_TOKENS - 20 - estimate_tokens(abstract))
    )
    return " ".join(filter(None, [abstract, covers])) or _last_resort(document)


def _covers(parts: list[str], said: set[str], room: int) -> str:
    chosen: list[str] = []
    for part in parts[:30]:
        if keys_in(part) - said and estimate_tokens(part) < room:
            chosen.append(part.rstrip(".:"))
            room -= estimate_tokens(part) + 1
    if len(chosen) < 2:
        return ""
    return closed(f"Covers {listed([*chosen, 'more'] if len(chosen) < len(parts) else chosen)}")


def _last_resort(document: Document) -> str:
    for block in document.blocks[:_OPENING_BLOCKS]:
        opening = document.text(block.start + (block.kind == "code"), min(block.end, block.start + 5))
        if words := plain(opening[:600]).strip(" :,;"):
            return closed(clip(f"Code: {words}" if block.kind == "code" else words, 40))
    if document.frontmatter.fields:
        return f"Only frontmatter: {listed(list(document.frontmatter.fields)[:8])}."
    return "A note with no readable text." if document.blocks else "An empty note."


def _topics(document: Document, title: str) -> list[str]:
    def texts() -> Iterator[tuple[str, float]]:
        yield f"about {title}", 3
        yield "\n".join([f"about {block.title}" for block in document.blocks if block.title][1:12]), 0.5
        left = _TOPIC_CHARS
        for block in _body(document):
            if block.kind == "text" and left > 0:
                text = plain(document.text(block.start, min(block.end, block.start + 30))[: 2 * left])[:left]
                left -= len(text) + 40
                yield text, 1

    return topics_of(texts(), _TOPICS)
