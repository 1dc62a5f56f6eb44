"""Picks the sentences of a note that say something."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise, takewhile

from ..models.estimate import clip, estimate_tokens
from ..notes.markdown import LIST_ITEM, Block, Document
from ..notes.plain import BLOCK_ID, LINK, WIKILINK, plain
from ..notes.syntax.packed import without_encoded
from ..patterns import lazy_regex
from .languages import is_english

TASK = lazy_regex(
    r"[\s>]{0,40}(?:[-+*]|\d{1,4}[.)])\s+(?:\[([ xX/>!?-])\](?:\s+|$)|(TODO|DOING|NOW|LATER|WAITING|DONE|CANCELL?ED)\s+)"
)
FIELD_LINE = lazy_regex(r"[\s>]{0,40}(?:[-*] )?\**([^\W\d][\w -]{0,40})\**::(?:\s+|$)(.*)")

_STOP = lazy_regex(
    r"(?:[.!?…]+[\"”’“»)\]]* ?»?(?= )|[।॥؟۔։።။។]+[\"”»)]*|[。！？]+(?![。！？」』”）]))\s*|(?<=[。！？]”)"
)
_ASCII_STOP = lazy_regex(r"[.!?][.!?]*[\")\]]* ?(?= )\s*")  # the same, and several times faster
_WIDE_STOP = lazy_regex("(?<=[。！？]) ")
_THAI_CLAUSES = lazy_regex("(.{70,}?(?<=[\u0e01-\u0e4e]{12})(?= [\u0e01-\u0e4e]{12})|.+) ?")
_SHORT_FORMS = """mr mrs ms dr prof st vs no inc approx rd ave fig vol pp cf ca nr hr fr bzw ggf evtl inkl vgl str mind std mme mlle
    sr sra dra avda av sig dott ing ul tel ул пр им стр каб ст вул див डॉ श्री रु मि"""
_ABBREVIATIONS = frozenset(_SHORT_FORMS.split())
_OPENS_SMALL_PRINT = lazy_regex(
    r"(?:for (?:more|additional|further|detailed) |for (?:information|details|instructions|a (?:\w+ )?list)\b|to learn more|see |"
    r"click here|learn more|read more|last (?:updated|modified)|published on|table of contents|\[?toc\b|copyright\b|"
    r"(?:hi|hello|hey|dear|greetings|good (?:morning|afternoon|evening)|cheers)\b.{0,50}$|thanks?\b(?! to)|"
    r"welcome(?:\W*$| to\b.{0,90}$)|(?:advertisement|share(?: this\b.*)?|subscribe\b.*|sent from my .*|page \d+ of \d+)$|"
    r"(?:i )?hope (?:you|this|all)\b)",
    re.IGNORECASE,
)
_SMALL_PRINT_CUES = (
    "©",
    "reserved",
    "trademark",
    " under",
    "license",
    "request",
    "feedback",
    "://",
    " read",
    "cookies",
)
_HAS_SMALL_PRINT = lazy_regex(
    r"©|all rights reserved|trademarks?\b.{0,80}\b(?:may not|property of)|(?:available|licensed) under\b|\blicense file"
    r"|\b(?:submit|open|send)\w* .{0,40}(?:pull request|feedback)|https?://\S{40}|\bmin(?:ute)? read\b|\bwe use cookies",
    re.IGNORECASE,
)
_NOTICE = lazy_regex(r"\s*(?:>\s*)?(?:\*\*|\[!|!!! |:::)(?:note|important|warning|tip|caution|info)\b", re.IGNORECASE)
_CONTENTS = lazy_regex(
    r"(?:table of )?contents|toc|topics|on this page|in this \w+|see also|licen[sc]e.*", re.IGNORECASE
)
_POINTS_AHEAD = lazy_regex(r"\bfollow(?:ing|s)(?: \w+)?:$")
_NO_TEXT = lazy_regex(
    r"\[[^\]]{1,200}\]:\s|:(?:LOGBOOK|END|PROPERTIES):|(?:CLOCK|SCHEDULED|DEADLINE): |#\+[A-Z]|\$\$|\+\+\+"
)
_APP_MARKUP = lazy_regex(
    r"\[![\w-]+\][+-]?|\(\([\da-f-]{36}\)\)|\{:[^{}]{0,100}\}|`\$?=[^`]{1,300}`|^#{1,6} |\{\{(?:query|embed|video) [^{}]{0,300}\}\}|^: |^・|#\+(?:BEGIN|END)_\w+"
)
_APP_CUES = ("[!", "((", "{", "=", "#+")
_INLINE_FIELD = lazy_regex(r"\[([\w -]{1,40})::([^\[\]]{0,200})\]")
_CLOZE = lazy_regex(r"\{\{c\d+::([^{}:]{0,200})[^{}]{0,100}\}\}")
_ONLY_TAGS = lazy_regex(r"(?:#[^\s#]+ ?)+")
_ADDRESS = lazy_regex(r"https?://\S+")
_TABLE_RULE = lazy_regex(r"[\s|:-]+")
_GOES_ON = lazy_regex(r"(?:and|or|but|of|that|which|so)\b")
_NEVER_LAST = ("a", "an", "the", "not", "is", "are", "of", "to", "in", "for", "with", "and", "or", "than")
_CELL_WALL = lazy_regex(r"(?<!\\)\|(?![^\[\]|]{0,200}\]\])")
_NO_LABEL = ("about", "overview", "introduction", "description", "summary", "notes")
_ENDS = (*".!?…。！？।॥؟۔։።။។",)
_CHARS_READ = 1500
_LINES_READ = 30
_WRAPPED_FROM = 55


def split_sentences(text: str) -> list[str]:
    """Of one line of plain text, in any script. Thai has no stops, and parts its clauses with a space."""
    stops = (_ASCII_STOP if text.isascii() else _STOP).finditer(text)
    starts = [0, *(stop.end() for stop in stops if _ends_sentence(text, *stop.span())), len(text)]
    sentences = [text[start:end].strip() for start, end in pairwise(starts)]
    if not text.isascii():
        sentences = [clause for sentence in sentences for clause in _THAI_CLAUSES.findall(sentence)]
    return [*filter(None, sentences)]


def _ends_sentence(text: str, start: int, end: int) -> bool:
    if text[start : start + 1] not in (".", "!", "?", "…"):
        return True
    if (following := text[end : end + 1]).islower() or following in ",;:":
        return False
    if text[start:end] != ". ":
        return True
    word = text[max(start - 12, 0) : start].rpartition(" ")[2].lstrip('("“„«')
    if word.isdigit():  # "am 3. Mai"
        return len(word) > 2 or is_english(text)
    is_initial = word[-1:].isalpha() and (len(word) == 1 or word[-2] == "." or "\u0e00" < word[-1] < "\u0e80")
    is_short_form = word.lower() in _ABBREVIATIONS and (word.lower() != "no" or following.isdigit())
    is_unit = len(word) < 5 and following.isdigit() and not is_english(text)  # "стр. 2"
    return not (is_initial or is_short_form or is_unit)


def closed(sentence: str) -> str:
    sentence = sentence.rstrip(" :,;：，；、")
    if not sentence or sentence.rstrip("\"”“»' )」』）").endswith(_ENDS) or "\u0e00" < sentence[-1] < "\u0f00":
        return sentence
    return sentence + (
        "。" if "\u3040" < sentence[-1] < "\ua000" else "।" if "\u0900" < sentence[-1] < "\u0a00" else "."
    )


def after_title(abstract: str, title: str) -> list[str]:
    """The sentences of an abstract that follow its note's title."""
    return split_sentences(abstract.removeprefix(closed(title)))


def joined(sentences: Iterable[str]) -> str:
    text = " ".join(filter(None, sentences))
    return text if text.isascii() else _WIDE_STOP.sub("", text)


def readable(markdown: str) -> str:
    """Like `plain`, but also without packed data and what only an app reads."""
    if len(markdown) >= 40:
        markdown = without_encoded(markdown)[:_CHARS_READ]
    if "::" in markdown:
        markdown = _CLOZE.sub(r"\1", markdown)
        markdown = _INLINE_FIELD.sub(r"\1:\2", markdown)
    if markdown.startswith(("#", ": ", "・")) or any(cue in markdown for cue in _APP_CUES):
        markdown = _APP_MARKUP.sub("", markdown)
    return plain(markdown.replace(":: ", ": "))


def is_small_print(sentence: str) -> bool:
    is_cued = any(map(sentence.lower().__contains__, _SMALL_PRINT_CUES))
    return bool(_OPENS_SMALL_PRINT.match(sentence) or (is_cued and _HAS_SMALL_PRINT.search(sentence)))


def is_contents_heading(title: str) -> bool:
    return bool(_CONTENTS.fullmatch(title.strip(" :")))


def _parts(document: Document, block: Block) -> tuple[list[str], list[str]]:
    """A block's opening lines, joined where they were wrapped, and its list items. Tasks and fields are in neither."""
    prose: list[str] = []
    items: list[str] = []
    going_on: list[str] | None = None
    indent = 0
    lines = document.lines[block.start - 1 : min(block.end, block.start + _LINES_READ)]
    in_list = is_bare_list(lines)
    for whole in lines:
        line = whole[:_CHARS_READ].lstrip("> \t")
        line = BLOCK_ID.sub("", line) if "^" in line else line
        if line.startswith("|"):
            break
        if TASK.match(line):
            going_on = []
        elif _NO_TEXT.match(line) or ("::" in line and FIELD_LINE.match(line)) or (not prose and _is_label(line)):
            continue
        elif line.startswith("[!"):  # a callout's title
            prose += [title if closed(title) == title else f"{title}:"] if (title := readable(line)) else []
        elif marker := LIST_ITEM.match(line):
            above, indent = indent, len(whole) - len(whole.lstrip())
            if going_on is items and indent > above and len(items[-1]) < 30 and items[-1][-1:].isalpha():
                items[-1] += ":"  # it heads the items below it
            (going_on := items).append(line[marker.end() :])
        elif going_on is not None and (going_on is not prose or was_wrapped(prose[-1], line, in_list=in_list)):
            going_on[-1:] = [" ".join([*going_on[-1:], line])]
        elif line and in_list and going_on is prose and closed(prose[-1]) == f"{prose[-1].rstrip()}.":
            prose[-1] = f"{prose[-1].rstrip()}; {line}"  # alone, a short item would be passed over as no sentence
        elif line:
            (going_on := prose).append(line)
    return prose, items


def is_bare_list(paragraph: Iterable[str]) -> bool:
    """An item a line, with no marks. Wrapped prose fills its lines, and ends with a stop."""
    lines = [line.strip() for line in takewhile(lambda line: not LIST_ITEM.match(line), paragraph)]
    if len(lines) < 3 or lines[-1].endswith(":") or closed(lines[-1]) == lines[-1]:
        return False
    width = max((len(line) for line in lines if "://" not in line and "](" not in line), default=0)
    return any(
        len(line) + len(following.partition(" ")[0]) < 0.75 * width and closed(line) != line
        for line, following in pairwise(lines)
    )


def was_wrapped(line: str, following: str, *, in_list: bool) -> bool:
    """Or else each line is a thought of its own."""
    if following[:1].isupper() and ": " in following[:30]:
        return False
    hangs = line.count(" ") > 1 and (line.endswith(",") or line.rpartition(" ")[2] in _NEVER_LAST)
    if hangs or _GOES_ON.match(following):
        return True
    is_one_sentence = len(line) > 42 or (line[:1].isupper() and following.endswith("."))
    return not in_list and (len(line) > _WRAPPED_FROM or (following[:1].islower() and is_one_sentence))


def _is_label(line: str) -> bool:
    """A short bold line, which stands in for a heading."""
    line = line.partition("<a ")[0].strip()
    return len(line) < 60 and line.startswith("**") and line.endswith("**") and line.count("**") == 2


def is_navigation(markdown: str) -> bool:
    if "[" not in markdown and "://" not in markdown:
        return False
    letters = filter(str.isalpha, plain(_ADDRESS.sub("", WIKILINK.sub("", LINK.sub("", markdown)))))
    return next(islice(letters, 2, None), None) is None


def _useful(markdown: str) -> Iterator[str]:
    if not is_navigation(markdown):
        for sentence in split_sentences(readable(markdown)):
            if any(map(str.isalnum, sentence)) and not (is_small_print(sentence) or _ONLY_TAGS.fullmatch(sentence)):
                yield sentence


def prose_sentences(document: Document, blocks: Iterable[Block]) -> Iterator[str]:
    """Whole sentences of running text, without notices and the lead-ins of lists."""
    started = False
    for block in blocks:
        if block.kind == "heading" and started:
            return  # the next section is about something narrower
        if block.kind == "text" and not _NOTICE.match(document.lines[block.start - 1]):
            for sentence in (sentence for line in _parts(document, block)[0] for sentence in _useful(line)):
                words = sentence.count(" ") + 1
                is_lead_in = sentence.endswith(":") and (started or words < 9 or _POINTS_AHEAD.search(sentence))
                if (words >= 4 or len(sentence.encode(errors="replace")) > 2 * len(sentence)) and not is_lead_in:
                    started = True
                    yield closed(sentence)


def digest(document: Document, blocks: Iterable[Block], enough: int, most: int) -> str:
    """Whatever can be read, in order, for a note that has little running text. Headings become labels."""
    text = label = ""
    for block in blocks:
        label = "" if is_contents_heading(block.title) or block.title.lower() in _NO_LABEL else block.title or label
        prose, items = _parts(document, block) if block.kind == "text" else ([], [])
        pieces = [piece for part in (*prose, *items) for piece in _useful(part) if not _is_aside(piece)]
        for place, piece in enumerate([*pieces, *filter(None, [table_gist(document, [block])])]):
            if text.endswith((":", "：")) and not label:
                before = f"{text} "
            else:
                before = (
                    f"{text.rstrip(',;')}; "
                    if place and not text.rstrip('"”»」').endswith(_ENDS)
                    else f"{closed(text)} ".lstrip()
                )
            longer = before + (f"{label.rstrip(':')}: {piece}" if label else piece)
            if estimate_tokens(longer) >= most:
                return closed(text if estimate_tokens(text) > enough / 2 else clip(longer, most))
            text, label = longer, ""
            if estimate_tokens(text) >= enough:
                return closed(text)
    return closed(text)


def _is_aside(piece: str) -> bool:
    return is_contents_heading(piece) or (piece.startswith("(") and piece.endswith(")"))


def cells_of(row: str) -> list[str]:
    return [readable(cell.replace("\\|", "|")) for cell in _CELL_WALL.split(row.strip().removeprefix("|"))]


def table_gist(document: Document, blocks: Iterable[Block]) -> str:
    for block in blocks:
        rows = document.lines[block.start - 1 : block.end] if block.kind == "text" else []
        for position, row in enumerate(rows[1:4], 1):
            if "|" in row and "-" in row and _TABLE_RULE.fullmatch(row):
                columns = ", ".join([cell for cell in cells_of(rows[position - 1][:500]) if cell][:5])
                firsts = [cells_of(line[:300])[0] for line in rows[position + 1 :][:4]]
                examples = ", ".join(clip(cell, 10) for cell in dict.fromkeys(firsts) if cell)
                is_cut = len(rows) > position + 5
                if not is_english(" ".join(rows[:5])):
                    return closed(f"{columns}: {examples}{'…' if is_cut else ''}")
                return f"A table ({columns})" + (
                    f" for {examples}{' and more' if is_cut else ''}." if examples else "."
                )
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
