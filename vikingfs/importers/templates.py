"""Tells what a person or their agent wrote from the template that a runtime put there."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from ..hashing import content_hash
from ..notes.frontmatter import split_note
from ..notes.item_list import ItemList
from ..notes.markdown import parse
from .items import Curated, Note, Skipped, SourceItem

# By `_mark`, from nanobot-ai 0.3.5, hermes-agent 0.19.0, and openclaw 2026.2.26, 2026.5.28 and 2026.9.6.
# The whole of SOUL.md, AGENTS.md, TOOLS.md and HEARTBEAT.md, below the frontmatter:
_FILES = """
094e5c562a 121cf9ac83 18ac8a93af 22d021f6b6 25423b8207 2765a846e1 35cb0e42bc 3745b875c7 6ade1909fc 7375d9fe52
8b43c1443f 8e418a8fe6 c79a1dea89 ca9f29dd3b de78991bfa ea77e8fe39 eee7b69238 f538093fab
""".split()  # noqa: SIM905
# Each line of text and each block of code in USER.md, MEMORY.md and IDENTITY.md, unless `_BLANK` finds it:
_LINES = """
10b0476a7e 16319b647e 1cbcc60532 1e22c25b1f 21fb60feea 272afc3f80 2986a8d8e1 347ccf3776 352034059f 354fcca73a
3796237555 38c02839fe 3ca0e6c20a 44b1594d64 4cba97a3da 5fdcdd9c97 60a823970a 665228b69e 68c0c36fcc 9896b53637
a8796cdf5a aa4323feb9 ac1488c774 b445fb218d bef2d8ee97 c2f03fe67e c91ff66b05 cbed1c5047 cd8f6bedb9 d8499f1425
da4f7ea58d db6ed6c547 e12b6ce06d e27415e792 e3b42baf02 e847d386c1 eb647ddc35 eff4cf7691 f0e4aaf46d f50a6559fc
f833fe7ebd fb118c4817 fc4d1eab47
""".split()  # noqa: SIM905

_HINT = r"[_*]\(.*\)[_*]|\((?:your |[^()]*\be\.g\.)[^()]*\)"
_BLANK = re.compile(rf"\s*(?:[-*+](?:\s+|$))?(?:(\*\*[^*]+(?::\*\*|\*\*:))\s*)?(?:{_HINT})?\s*")
_MARKER = re.compile(r"\s*<!--\s*observed:[^|>]*\|\s*status:\s*(\w+)[^>]*-->\s*")
_UNTOUCHED = "it is a template that nobody has filled in"


def _mark(text: str) -> str:
    return content_hash(" ".join(text.split()).encode(errors="replace"))[:10]


def unless_untouched(items: Iterable[SourceItem]) -> Iterator[SourceItem]:
    """For prose, which is kept whole once any of it was changed."""
    for item in items:
        if isinstance(item, Note) and _mark(split_note(item.text)[1]) in _FILES:
            item = Skipped(item.origin, _UNTOUCHED)
        yield item


def filled_in(items: Iterable[SourceItem], location: str) -> Iterator[SourceItem]:
    """For forms, of which only the answers are kept, under their headings."""
    for item in items:
        if not isinstance(item, Curated | Note):
            yield item
            continue
        text, superseded = _without_superseded(item.text)
        if superseded:
            yield Skipped(f"{superseded} entries of {location}", "they are marked as superseded")
        if ItemList(text := _without_blanks(text)).statements():
            yield replace(item, text=text)
        elif not superseded:
            yield Skipped(location, _UNTOUCHED)


def _without_superseded(text: str) -> tuple[str, int]:
    """OpenClaw puts a comment with a status above an entry. Returns how many entries were left out, too."""
    document = parse(text)
    code = {n for block in document.blocks if block.kind == "code" for n in range(block.start - 1, block.end)}
    markers = {
        n: found[1] for n, line in enumerate(document.lines) if (found := _MARKER.fullmatch(line)) and n not in code
    }
    lines = ["" if n in markers else line for n, line in enumerate(document.lines)]
    # The heading keeps a lone paragraph from being read as one of Hermes's entries.
    units = {line - 2: unit.count("\n") + 1 for line, unit, _ in ItemList("\n".join(["#", *lines])).units()}
    gone, count = set(markers), 0
    for place in (place for place, status in markers.items() if status.lower() == "superseded"):
        start = next((n for n in range(place + 1, len(lines)) if document.lines[n].strip()), place)
        if start in units and not lines[start].startswith("#"):
            gone.update(range(start, start + units[start]))
            count += 1
    return "".join(f"{line}\n" for n, line in enumerate(lines) if n in markers or n not in gone), count


def _without_blanks(text: str) -> str:
    document, gone = parse(text), set[int]()
    for block in document.blocks:
        numbers = range(block.start, block.end + 1)
        if block.kind == "code" and _mark(document.text(block.start, block.end)) in _LINES:
            gone.update(numbers)
        elif block.kind == "text":
            lines = {number: document.lines[number - 1] for number in numbers}
            gone.update(n for n, line in lines.items() if _BLANK.fullmatch(line) or _mark(line) in _LINES)
    kept, below = list[str](), ""
    for number, line in reversed(list(enumerate(document.lines, 1))):
        blank = _BLANK.fullmatch(line) if number in gone else None
        # A label's answer may stand below it: indented, or in any form if the label is not in a list.
        is_answered = blank and blank[1] and (below[:1].isspace() or (line.startswith("**") and below[:1] not in "#*"))
        if number not in gone or is_answered:
            kept.append(f"{line}\n")
        if line.strip() and (number not in gone or not line[0].isspace()):
            below = "" if number in gone else line
    return "".join(reversed(kept))
