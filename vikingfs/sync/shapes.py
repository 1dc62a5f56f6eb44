"""How each kind of note is summarised and cut. Those of the memory layer hold text that must not compete in a search."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from ..layers.directories.profile import FACT, SUMMARY
from ..layers.note import Summary, opening_of, summarise
from ..layers.shown import shown
from ..layers.speech import in_breaths
from ..layout import CARD_PATH
from ..models.estimate import clip
from ..notes.chat import spoken_text, turns_of, without_label
from ..notes.fact import ACTIVE, is_fact, status_warning
from ..notes.generated import EXTRACT, SOURCES_HEADING, read_generated
from ..notes.markdown import Document, blocks_between
from ..notes.passages import ASIDE, DORMANT, Passage, cut_blocks, split_header, split_passages
from ..notes.plain import plain
from ..notes.syntax.packed import HOLDS_PACKED_DATA, without_packed_data
from ..notes.transcript import NOT_SPEAKERS, commands_of, pieces_of
from ..screening.findings import Finding
from .field_rows import fact_of


class Shape(NamedTuple):
    summary: Summary
    passages: list[Passage]
    warning: str = ""
    hidden_lines: list[tuple[int, int]] | None = None


def shape_of(path: str, text: str, document: Document, findings: list[Finding]) -> Shape:
    """Flagged text stays out of the summary, which sidecars and prompts will quote."""
    seen = shown(document, path, findings)
    visible = seen.document
    turns = turns_of(document)
    if document.is_transcript:
        return Shape(summarise(seen, turns_of(visible), path), _transcript_passages(document))
    passages = _searchable_first(around_packed_data(document, lambda words: split_passages(words, turns)))
    if is_fact(path, document.frontmatter):
        return _fact(fact_of(path, document).status, visible, passages)
    if document.frontmatter.first("peer") and document.frontmatter.first("merged_into"):
        return Shape(Summary("", "A peer that was merged."), [passage._replace(role=DORMANT) for passage in passages])
    if CARD_PATH.fullmatch(path):  # no sidecar may quote a line whose fact is then retired
        return Shape(Summary(visible.title, f"{visible.title or 'A card'}."), passages)
    if generated := read_generated(text):
        sources = next((n for n, line in enumerate(document.lines, 1) if line == SOURCES_HEADING), len(document.lines))
        passages = [p._replace(role=DORMANT) if p.start in (1, sources) else p for p in passages]
        seen = seen._replace(document=replace(visible, blocks=[b for b in visible.blocks if b.start < sources]))
        if generated.by == EXTRACT:  # it says nothing that its messages do not
            summary = Summary(visible.title, opening_of(seen.document), kind=SUMMARY)
            return Shape(summary, [passage._replace(role=DORMANT) for passage in passages])
    summary = summarise(seen, turns if seen.document is document else turns_of(seen.document), path)
    if generated:
        summary = replace(summary, kind=SUMMARY)
    if findings:
        summary = replace(summary, topics=[topic for topic in summary.topics if "masked" not in topic])
    return Shape(summary, _searchable_first(passages), hidden_lines=seen.hidden_lines)


def around_packed_data(document: Document, cut: Callable[[Document], Iterable[Passage]]) -> list[Passage]:
    """The passages that `cut` makes of the rest."""
    words = without_packed_data(document)
    passages = list(cut(words))
    if words is not document:  # the fence around the data says nothing
        passages = [passage for passage in passages if any(map(str.isalnum, passage.text))] or passages
    return passages + _sign_for_grep(document, words)


def _sign_for_grep(document: Document, words: Document) -> list[Passage]:
    return [] if words is document else [Passage(1, len(document.lines), HOLDS_PACKED_DATA, role=DORMANT)]


def _fact(status: str, document: Document, passages: list[Passage]) -> Shape:
    top = document.frontmatter.line_count
    if status != ACTIVE:
        title = f"A {clip(status, 5)} fact"
        return Shape(Summary(title, f"{title}."), [p._replace(role=DORMANT) for p in passages], status_warning(status))
    statement, subject = document.text(top + 1, top + 20).strip(), document.frontmatter.first("subject")
    summary = Summary(
        clip(plain(spoken_text(statement)), 16), clip(plain(statement), 100) or "An empty fact.", kind=FACT
    )
    return Shape(
        summary,
        _searchable_first(
            [p._replace(role=DORMANT) if p.start <= top else p._replace(speaker=subject) for p in passages]
        ),
    )


def _transcript_passages(document: Document) -> list[Passage]:
    """No passage holds a message's comment, which would cost a reader more than a short message does."""
    pieces, passages = pieces_of(document.lines), []
    commands, words = commands_of(pieces, document.lines), without_packed_data(document)
    for piece in pieces:
        is_said = piece.speaker.partition(" ")[0] not in ("", *NOT_SPEAKERS)
        cut = cut_blocks(words, blocks_between(document.lines, piece.start, piece.end), short=bool(piece.speaker))
        for passage in chain.from_iterable(map(_in_breaths, cut)) if is_said else cut:
            role = ASIDE if not piece.speaker else "" if without_label(passage.text) else DORMANT
            headings = (commands[piece.number],) if piece.number in commands and not is_said else passage.headings
            passages.append(passage._replace(speaker=piece.speaker, role=role, headings=headings))
    spoken = {line for passage in passages for line in range(passage.start, passage.end + 1)}
    rest = [(number, line) for number, line in enumerate(words.lines, 1) if number not in spoken and line.strip()]
    top = document.title_block.start if document.title_block else document.frontmatter.line_count
    if document.title_block and not document.title_block.title.startswith("Session "):  # it was given a title
        top -= 1
    own = [Passage(n, n, line) for n, line in rest if n > top and not line.startswith("<!-- m")]
    markup = "\n".join(line for n, line in rest if n <= top or line.startswith("<!-- m"))
    passages += _sign_for_grep(document, words)
    return _searchable_first([*own, *passages, Passage(1, len(document.lines), markup, role=DORMANT)])


def _in_breaths(passage: Passage) -> Iterator[Passage]:
    """One sentence of a long message may be all that matters, and a vector of the whole would drown it."""
    start = passage.start
    if "```" in passage.text or "\n|" in passage.text or split_header(passage.text, start, passage.end)[0]:
        yield passage
        return
    for text in in_breaths(passage.text):
        yield passage._replace(start=start, end=start + text.rstrip("\n").count("\n"), text=text.rstrip("\n"))
        start += text.count("\n")


def _searchable_first(passages: list[Passage]) -> list[Passage]:
    """Passages score by their neighbours in this list, and a long tool output should not part a question from its answer."""
    return sorted(passages, key=lambda passage: passage.role)
