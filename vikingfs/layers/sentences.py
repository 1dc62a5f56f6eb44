"""Picks the sentences of a note that say something."""

import re
from collections.abc import Iterable, Iterator

from ..models.estimate import clip, estimate_tokens
from ..notes.markdown import LIST_ITEM, Block, Document
from ..notes.plain import LINK, WIKILINK, plain
from ..patterns import lazy_regex

_BREAK = lazy_regex(
    r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\.[a-z]\.)(?<!\b(?:Mr|Ms|Dr|St|vs|No)\.)(?<!\b(?:Mrs|Inc)\.) (?=[^a-z])|(?<=[。！？])"
)
_SMALL_PRINT = lazy_regex(
    r"^(?:for (?:more|additional|further|detailed) |for (?:information|details|instructions|a (?:\w+ )?list)\b|to learn more|see |"
    r"click here|learn more|read more|last (?:updated|modified)|published on|table of contents|\[?toc\b|copyright\b|"
    r"(?:hi|hello|hey|dear|greetings|good (?:morning|afternoon|evening)|cheers)\b.{0,50}$|thanks?\b(?! to)|"
    r"welcome(?:\W*$| to\b.{0,90}$)|"
    r"(?:i )?hope (?:you|this|all)\b)"
    r"|©|all rights reserved|trademarks?\b.{0,80}\b(?:may not|property of)|(?:available|licensed) under\b|\blicense file"
    r"|\b(?:submit|open|send)\w* .{0,40}(?:pull request|feedback)|https?://\S{40}",
    re.IGNORECASE,
)
_CALLOUT = lazy_regex(r"\s*(?:>\s*)?(?:\*\*|\[!|!!! |:::)(?:note|important|warning|tip|caution|info)\b", re.IGNORECASE)
_CONTENTS = lazy_regex(
    r"(?:table of )?contents|toc|topics|on this page|in this \w+|see also|licen[sc]e.*", re.IGNORECASE
)
_POINTS_AHEAD = lazy_regex(r"\bfollow(?:ing|s)(?: \w+)?:$")
_LINK_DEFINITION = lazy_regex(r"\s*\[[^\]]{1,200}\]:\s")
_ONLY_TAGS = lazy_regex(r"(?:#[\w/-]+ ?)+")
_TABLE_RULE = lazy_regex(r"[\s|:-]+")
_CHARS_READ = 1500
_LINES_READ = 30


def split_sentences(text: str) -> list[str]:
    return [sentence.strip() for sentence in _BREAK.split(text) if sentence.strip()]


def closed(sentence: str) -> str:
    sentence = sentence.rstrip(" :,;")
    return sentence if not sentence or sentence.rstrip("\"”')").endswith((*".!?…。！？",)) else sentence + "."


def is_contents_heading(title: str) -> bool:
    return bool(_CONTENTS.fullmatch(title.strip(" :")))


def _parts(document: Document, block: Block) -> tuple[str, list[str]]:
    """A block's opening prose and its list items, still as markdown."""
    prose: list[str] = []
    items: list[str] = []
    for line in document.lines[block.start - 1 : min(block.end, block.start + _LINES_READ)]:
        line = line[:_CHARS_READ].lstrip("> \t")
        if marker := LIST_ITEM.match(line):
            items.append(line[marker.end() :])
        elif items:
            items[-1] += " " + line
        elif line.startswith("|") or _LINK_DEFINITION.match(line):
            break
        elif _is_label(line) and not prose:
            continue
        else:
            prose.append(
                line + ("." if prose and line[:1].isupper() and ": " in line[:30] and line[-1].isalnum() else "")
            )
    return " ".join(prose)[:_CHARS_READ], items


def _is_label(line: str) -> bool:
    """A short bold line, which stands in for a heading."""
    line = line.partition("<a ")[0].strip()
    return len(line) < 60 and line.startswith("**") and line.endswith("**") and line.count("**") == 2


def _is_navigation(markdown: str) -> bool:
    return "[" in markdown and sum(map(str.isalpha, plain(WIKILINK.sub("", LINK.sub("", markdown))))) < 4


def _useful(markdown: str) -> Iterator[str]:
    if not _is_navigation(markdown):
        for sentence in split_sentences(plain(markdown)):
            if (
                any(map(str.isalpha, sentence))
                and not _SMALL_PRINT.search(sentence)
                and not _ONLY_TAGS.fullmatch(sentence)
            ):
                yield sentence


def prose_sentences(document: Document, blocks: Iterable[Block]) -> Iterator[str]:
    """Whole sentences of running text, without callouts, notices and the lead-ins of lists."""
    started = False
    for block in blocks:
        if block.kind == "heading" and started:
            return  # the next section is about something narrower
        if block.kind == "text" and not _CALLOUT.match(document.lines[block.start - 1]):
            for sentence in _useful(_parts(document, block)[0]):
                words = sentence.count(" ") + 1
                is_lead_in = sentence.endswith(":") and (started or words < 9 or _POINTS_AHEAD.search(sentence))
                if (words >= 4 or not sentence.isascii()) and not is_lead_in:
                    started = True
                    yield closed(sentence)


def fragments(document: Document, blocks: Iterable[Block]) -> Iterator[str]:
    """Whatever can be read, list items included, for a note that has little running text."""
    for block in blocks:
        if block.kind == "text":
            prose, items = _parts(document, block)
            for part in prose, *items:
                yield from (closed(sentence) for sentence in _useful(part) if not is_contents_heading(sentence))


def link_labels(document: Document, blocks: Iterable[Block]) -> list[str]:
    """The entries of a list of links to other pages."""
    items = (item for block in blocks if block.kind == "text" for item in _parts(document, block)[1])
    return [label for item in items if _is_navigation(item) and "](#" not in item and (label := plain(item))]


def table_gist(document: Document, blocks: Iterable[Block]) -> str:
    for block in blocks:
        rows = document.lines[block.start - 1 : block.end] if block.kind == "text" else []
        for position, row in enumerate(rows[1:4], 1):
            if "|" in row and "--" in row and _TABLE_RULE.fullmatch(row):
                columns = [cell for cell in map(plain, rows[position - 1][:500].split("|")) if cell]
                firsts = [plain(line[:300].strip(" |").partition("|")[0]) for line in rows[position + 1 : position + 5]]
                examples = ", ".join(clip(cell, 10) for cell in dict.fromkeys(firsts) if cell)
                more = " and more" if len(rows) > position + 5 else ""
                return f"A table ({', '.join(columns[:5])})" + (f" for {examples}{more}." if examples else ".")
    return ""


def take(sentences: Iterable[str], enough: int, most: int) -> str:
    """Sentences in order until there are `enough` tokens. Only a first that is over `most` is cut."""
    taken: list[str] = []
    spent = 0
    for sentence in sentences:
        if sentence in taken:
            continue
        spent += estimate_tokens(sentence) + 1
        if spent > most:
            return " ".join(taken) or clip(sentence, most)
        taken.append(sentence)
        if spent >= enough:
            break
    return " ".join(taken)
