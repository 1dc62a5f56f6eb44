"""Takes single sentences out of a note, and leaves its structure whole."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

from ..errors import InputError
from ..notes.markdown import LIST_ITEM
from ..patterns import lazy_regex
from .speech import in_breaths

Span = tuple[int, int]

FORGOTTEN = "(forgotten)"
_OUR_COMMENT = lazy_regex(r"<!-- (?:m\d|messages from |vikingfs )")
_OPENING = lazy_regex(rf"[\s>]*(?:#+ |{LIST_ITEM.pattern})?(?:\*\*[^*\n]{{1,300}}:\*\*\s*|\*[^*\n]{{1,300}}:\*$)?")
_FIELD = lazy_regex(r"([\w .-]+):\s*")
_TOML_FIELD = lazy_regex(r"([\w.-]+)\s*=\s*")
_TOML_STRING = lazy_regex(r"""\"((?:[^"\\]|\\.)++)"|'([^']++)'""")
_STRUCTURE = (
    "session",
    "parent",
    "relation",
    "fact",
    "subject",
    "observer",
    "status",
    "date",
    "peer",
    "source",
    "mark",
)
_JSON_TEXT = lazy_regex(r'\\+(?:u[0-9a-f]{4}|.)|"[^"\\]*\\*":|([^"\\]+)')
_JSON = lazy_regex(r'"[\w-]+": ?["\[{\d]')
# In doubt a sentence ends here: to leave half of one does less harm than to erase its neighbour.
_STOP = lazy_regex(
    r"(?<=[.!?…।؟])(?<!\b(?:[Mm]r|[Mm]s|[Dd]r)\.)(?<!\b(?:[Mm]rs|e\.g|i\.e)\.)\s+|(?<=[.!?][\"”)*_])\s+|(?<=[。！？])"
)
_WALLS = lazy_regex(r"<!--|-->|</?[a-z][^<>]*>|\||%%|\s(?:#|//)\s|\t|[\u2600-\u27bf\U0001f000-\U0001faff]+")
_LIST_WALLS = lazy_regex(r"[\[\],]")
_WRAPPED_FROM = 55
_UNSPACED_SCRIPTS = "\u0e00"


def pattern_for(text: object) -> re.Pattern[str]:
    """Whole words in this order, in any case, whatever punctuation, markup or line break parts them."""
    words = re.findall(r"[^\s!-/:-@\[-`{-~“”‘’]+", text) if isinstance(text, str) else []
    if sum(map(len, words)) < 3 and "".join(words).isascii():
        raise InputError(f"the text to forget needs at least three letters or digits, not {text!r}")
    forms = ({re.escape(unicodedata.normalize(form, word)) for form in ("NFC", "NFD")} for word in words)
    body = r"(?:[\W_]|\\+[nt]|&#\d+;){1,8}?".join(f"(?:{'|'.join(sorted(each))})" for each in forms)
    before = r"(?:(?<![^\W_])|(?<=\\[nt]))" if words[0][0] < _UNSPACED_SCRIPTS else ""
    return re.compile(before + body + (r"(?![^\W_])" if words[-1][-1] < _UNSPACED_SCRIPTS else ""), re.IGNORECASE)


def sentence_spans(text: str) -> Iterator[Span]:
    """Each lies within one line. Labels, list marks, keys and the comments of vikingfs are in none."""
    offset, in_fields, is_data = 0, False, False
    is_toml = text.startswith("+++\n")
    ends, key = (("+++",), _TOML_FIELD) if is_toml else (("---", "..."), _FIELD)
    for number, line in enumerate(text.split("\n")):
        in_fields = (line == ends[0] and not number) or (in_fields and line not in ends)
        field, is_comment = key.match(line) if in_fields else None, _OUR_COMMENT.match(line)
        is_data = line.split()[2] == "data" if is_comment and line.count(" ") > 2 else is_data
        start = opening.end() if (opening := field or _OPENING.match(line)) else 0
        if is_comment or (field and field[1] in _STRUCTURE) or line.lstrip().startswith(("```", "~~~")):
            stretches = []
        elif in_fields and is_toml and (strings := [*_TOML_STRING.finditer(line, start)]):
            stretches = [found.span(found.lastindex) for found in strings if found.lastindex]
        elif is_data or (field and line.endswith('"')) or _JSON.search(line):
            stretches = [found.span(1) for found in _JSON_TEXT.finditer(line, start) if found[1]]
        else:
            walls = _LIST_WALLS if field and line.endswith("]") else _WALLS
            edges = [start, *(at for wall in walls.finditer(line, start) for at in wall.span()), len(line)]
            stretches = list(zip(edges[::2], edges[1::2], strict=True))
        for first, last in stretches:
            for unit in (
                breath.strip() for sentence in _STOP.split(line[first:last]) for breath in in_breaths(sentence)
            ):
                first = line.index(unit, first) + len(unit)
                if any(map(str.isalnum, unit)):
                    yield offset + first - len(unit), offset + first
        offset += len(line) + 1


def spans_holding(text: str, pattern: re.Pattern[str]) -> list[Span]:
    """With the rest of a sentence that was wrapped over several lines."""
    matches = [match.span() for match in pattern.finditer(text)]
    sentences: list[list[Span]] = []
    for span in sentence_spans(text) if matches else ():
        if sentences and _runs_on(text, sentences[-1][-1][1], span[0]):
            sentences[-1].append(span)
        else:
            sentences.append([span])
    held = (each for each in sentences if any(start < each[-1][1] and each[0][0] < end for start, end in matches))
    return [span for each in held for span in each]


def _runs_on(text: str, end: int, start: int) -> bool:
    is_wrapped = re.fullmatch(r" *\n[ >]{0,3}", text[end:start]) and end - text.rfind("\n", 0, end) > _WRAPPED_FROM
    return bool(is_wrapped) and text[end - 1] not in '.!?…।؟。！？:"”' and not _FIELD.match(text, start)


def struck(text: str, spans: Iterable[Span], mark: str) -> str:
    """With no `mark` in their place, a line that has no word left goes too."""
    for start, end in sorted(spans, reverse=True):
        top, bottom = text.rfind("\n", 0, start) + 1, (text + "\n").index("\n", end)
        before, after = text[top:start], text[end:bottom]
        if mark or before.startswith("|") or before.rstrip().endswith(("[", ",")):  # a cell or an item keeps its place
            text = f"{text[:start]}{mark or FORGOTTEN}{text[end:]}"
        elif _OPENING.fullmatch(before) and not after.strip():
            text = text[:top] + text[bottom + 1 :]
        else:
            text = text[:start] + text[end:].lstrip(" ") if after.strip() else text[:start].rstrip(" ") + text[bottom:]
    return text
