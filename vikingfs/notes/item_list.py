"""A markdown file as a list of entries, which can be changed without disturbing the text around them."""

import re
from collections.abc import Callable
from typing import NamedTuple

from .markdown import parse

_ITEM = re.compile(r" ?(?:[-+*•]|\d{1,4}[.)])[ \t\xa0]+(?=\S)")
_INSIDE = re.compile(rf"{_ITEM.pattern}|  |\t|>")


class ListEntry(NamedTuple):
    start: int
    end: int
    """A slice of the lines."""
    text: str
    marker: str = ""


class ItemList:
    """List items, or entries between lines of `§` as Hermes writes them."""

    def __init__(self, text: str):
        document = parse(text)
        self.lines, self._top = list(document.lines), document.frontmatter.line_count
        self._code = {n for b in document.blocks if b.kind in ("code", "comment") for n in range(b.start - 1, b.end)}
        # One that is indented, or follows a list marker, is part of an entry.
        headings = [
            block
            for block in document.blocks
            if block.kind == "heading" and not _INSIDE.match(self.lines[block.start - 1])
        ]
        self._headings = {block.start - 1 for block in headings}
        self._subheadings = {
            b.start - 1: b.title.rstrip(":")
            for b in headings
            if b.title and (b.level > 1 or b is not document.title_block)
        }
        self._prose = {
            n
            for block in document.blocks
            if block.kind in ("text", "heading") and block.start - 1 not in self._headings
            for n in range(block.start - 1, block.end)
        }
        self._closes_code = all(
            self.lines[b.end - 1].strip().endswith(("```", "~~~", "-->")) and b.end > b.start
            for b in document.blocks
            if b.kind in ("code", "comment")
        )
        self._separated = any(
            line.strip() == "§" and (n not in self._code or not self._closes_code) for n, line in enumerate(self.lines)
        )
        self.items = self._between_signs() if self._separated else self._list_items()
        if not self.items and not self._top and [block.kind for block in document.blocks] == ["text"]:
            self._separated, self.items = True, self._between_signs()  # with one entry, there is no sign

    def _between_signs(self) -> list[ListEntry]:
        signs = [n for n, line in enumerate(self.lines) if line.strip() == "§"]
        items: list[ListEntry] = []
        for start, end in zip([self._top, *(n + 1 for n in signs)], [*signs, len(self.lines)], strict=True):
            while start < end and (
                not self.lines[start].strip()
                or (start in self._headings and not items and any(map(str.strip, self.lines[start + 1 : end])))
            ):
                start += 1
            while start < end and not self.lines[end - 1].strip():
                end -= 1
            if start < end:
                items.append(ListEntry(start, end, "\n".join(self.lines[start:end]).strip().replace("\\§", "§")))
        return items

    def _list_items(self) -> list[ListEntry]:
        items: list[ListEntry] = []
        for start, line in enumerate(self.lines):
            if (not items or start >= items[-1].end) and start in self._prose and (marker := _ITEM.match(line)):
                end = start + 1
                for number in range(start + 1, len(self.lines)):
                    below = self.lines[number]
                    runs_on = number == end and number in self._prose and below[:1].islower()
                    if below.strip() and not (below.startswith(("  ", "\t")) or runs_on):
                        break
                    end = number + 1 if below.strip() else end
                rest = (re.sub(rf"^(?: {{1,{marker.end()}}}|\t)", "", below) for below in self.lines[start + 1 : end])
                text = "\n".join([line[marker.end() :], *rest]).strip()
                items.append(ListEntry(start, end, re.sub(r"(?m)^\\(?=§|```|~~~|<!--)", "", text), marker[0]))
        return items

    def _lines_of(self, text: str, marker: str) -> list[str]:
        """Nothing in an entry may end it early, or swallow those below it."""
        text = re.sub(r"(?m)^[ \t]*§[ \t]*$", r"\\§", text)
        if self._separated:
            return text.split("\n")
        if len(re.findall(r"(?m)^\s*(?:```|~~~)", text)) % 2 or text.startswith(("```", "~~~")):
            text = re.sub(r"(?m)^[ \t]*(?=```|~~~)", r"\\", text)
        first, *rest = text.split("\n")
        return [marker + first, *(line and " " * len(marker) + line for line in rest)]

    def with_added(self, text: str) -> str:
        last = self.items[-1] if self.items else None
        marker = last.marker if last and last.marker else "- "
        marker = re.sub(r"\d+", lambda number: str(int(number[0]) + 1), marker)
        new, place = self._lines_of(text, marker), last.end if last else len(self.lines)
        if last and self._separated:
            new = ["§", *new]
        elif not last and not self._closes_code:
            place = next(n for n in range(place - 1, -2, -1) if n not in self._code) + 1  # above an unclosed fence
            new = ["", *new, ""]
        elif not last and self.lines and self.lines[-1].strip():
            new = ["", *new]
        return self._joined(place, place, new)

    def with_replaced(self, item: ListEntry, text: str) -> str:
        return self._joined(item.start, item.end, self._lines_of(text, item.marker))

    def without(self, item: ListEntry) -> str:
        start, end, place = item.start, item.end, self.items.index(item)
        if self._separated and place + 1 < len(self.items):
            end = self.items[place + 1].start
        elif self._separated and place:
            start = self.items[place - 1].end
        rest = self._joined(start, end, [])
        is_misread = (
            self._separated
            and len(self.items) == 2
            and [other.text for other in ItemList(rest).items] != [self.items[1 - place].text]
        )
        return rest + "§\n" if is_misread else rest  # the last sign stays if the entry that is left needs it

    def _joined(self, start: int, end: int, new: list[str]) -> str:
        return "".join(f"{line}\n" for line in [*self.lines[:start], *new, *self.lines[end:]])

    def statements(self) -> list[str]:
        """The entries, and the paragraphs between them."""
        entries = {item.start + 1: item.text for item in self.items}
        texts = (
            entries.get(line) or re.sub(r"(?m)^(?:#{1,6}(?: .*)?|-{3,}|={3,})$", "", unit).strip()
            for line, unit, _ in self.units()
        )
        return list(filter(None, texts))

    def statements_in_context(self) -> list[str]:
        """Each after the subheading that it stands under, as "Vegan" means nothing without "Bob"."""
        if self._separated or not self._subheadings:
            return self.statements()
        starts = sorted(self._subheadings)
        found = ItemList("\n".join(self.lines[: starts[0]])).statements()
        for start, end in zip(starts, [*starts[1:], len(self.lines)], strict=True):
            below = ItemList("#\n" + "\n".join(self.lines[start + 1 : end])).statements()
            found += [f"{self._subheadings[start]}: {text}" for text in below]
        return found

    def units(self) -> list[tuple[int, str, bool]]:
        """All of the file in order, as (first line, markdown, whether it is an entry)."""
        units, starts, number = [], {item.start: item for item in self.items}, self._top
        while number < len(self.lines):
            item, end = starts.get(number), number + 1
            while not item and end < len(self.lines) and self.lines[end].strip() and end not in starts:
                end += 1
            text = "\n".join(self.lines[number : item.end if item else end]).strip("\n")
            if text.strip() not in ("", "§"):
                units.append((number + 1, f"- {text}" if item and self._separated else text, bool(item)))
            number = item.end if item else end
        return units


def without_entries(text: str, is_unwanted: Callable[[str], bool]) -> str:
    """And without such paragraphs."""
    listed = ItemList(text)
    while item := next((item for item in listed.items if is_unwanted(item.text)), None):
        listed = ItemList(text := listed.without(item))
    for paragraph in filter(is_unwanted, (unit for _, unit, _ in listed.units())):
        text = re.sub(rf"(?m)^{re.escape(paragraph)}$\n?", "", text)
    return text
