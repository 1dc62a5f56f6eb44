"""Fills a token budget: the best passages in full, with neighbours merged, then lesser notes as abstracts."""

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from functools import cache
from itertools import groupby
from typing import NamedTuple

from ..layout import short_uri
from ..notes.chat import without_label
from ..notes.passages import Passage, split_header, text_of_run
from ..notes.text import lines_named
from ..notes.transcript import is_person
from ..results import Hit
from ..screening.findings import fenced, for_prompt, unable_to_close_fence
from ..tree.trust import Trust
from ..uri import to_path
from .talk import Origin

_ABSTRACTS_SHARE = 0.12
_WORD = re.compile(r"\w+")
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")
_LOOKS_LIKE_A_HEADER = re.compile(r"^(?=\[viking://)", re.MULTILINE)
_CALL_CHARS = 400
_MISSES_BEFORE_FULL = 12
_NEIGHBOUR_LINES = 8  # any farther, and an aside lies between them


class Part(NamedTuple):
    hit: Hit
    origin: Origin
    item: int
    speaker: str = ""


class Packer:
    def __init__(
        self,
        budget: int,
        count: Callable[[str], int],
        already_said: Iterable[str],
        fence: bool,
        trust: Trust,
        project: str,
    ):
        self._trust, self._project = trust, project
        self._budget, self._count, self._fence = budget, cache(count), fence
        self._passages: dict[int, Part] = {}
        """By item, in the order of choosing."""
        self._abstracts: list[Hit] = []
        self._said = [_runs(text) for text in already_said]
        self._spent = count(fenced("")) if fence else 0
        self.hits: list[Hit] = []
        self.text, self.tokens = "", 0

    def pack(self, ranked: list[Part], known_uris: Collection[str]) -> None:
        notes = [part for part in ranked if not part.origin.is_said]  # a conversation's abstract may be outdated unseen
        self._add_passages(ranked, round(self._budget * (1 - _ABSTRACTS_SHARE)) if notes else self._budget)
        if not self._passages:
            self._add_passages(ranked[:1], self._budget)
        if not self._passages and ranked:
            self._add_opening(ranked[0])
        self._add_abstracts(notes, known_uris)
        self._add_passages(ranked, self._budget)
        self._render()
        while self.tokens > self._budget:  # the parts were counted apart, and tokens can merge differently
            if self._abstracts:
                self._abstracts.pop()
            else:
                self._passages.popitem()
            self._render()

    def _add_passages(self, ranked: list[Part], room: int) -> None:
        abstracted, misses = {hit.uri for hit in self._abstracts}, 0
        for part in ranked:
            hit, item = part.hit, part.item
            if item in self._passages or hit.uri in abstracted:
                continue
            joins = item - 1 in self._passages or item + 1 in self._passages
            header = split_header(hit.text, hit.start_line, hit.end_line)[0] if joins else ""
            joins |= part.origin.is_conversation and any(hit.uri == other.hit.uri for other in self._passages.values())
            shown = _attributed(part, self._trust)
            cost = self._count(shown.text.removeprefix(header)) + 2 if joins else self._cost_alone(shown, room)
            if self._spent + cost > room:
                if (misses := misses + 1) > _MISSES_BEFORE_FULL or not self._passages:
                    return
            elif self._is_new(hit.text):
                self._passages[item] = part
                self._spent += cost

    def _cost_alone(self, hit: Hit, room: int) -> int:
        """With its header. Each word is a token at least, which spares counting what cannot fit."""
        least = len(hit.text.split())
        return least if self._spent + least > room else self._count(render_hits([hit], self._trust)) + 2

    def _add_opening(self, part: Part) -> None:
        """As much of the best passage as a very small budget allows."""
        text = split_header(part.hit.text, part.hit.start_line, part.hit.end_line)[1]
        while text := text[: len(text) * 9 // 10].rstrip():
            end = part.hit.start_line + text.count("\n")
            cut = part._replace(hit=replace(part.hit, text=text + "…", end_line=end))
            cost = self._count(render_hits([_attributed(cut, self._trust)], self._trust))
            if len(text) > 20 and self._spent + cost <= self._budget:
                self._passages[part.item], self._spent = cut, self._budget
                return

    def _add_abstracts(self, ranked: list[Part], known_uris: Collection[str]) -> None:
        shown = {part.hit.uri for part in self._passages.values()} | set(known_uris)
        for hit, origin, *_ in ranked:
            if hit.uri not in shown:
                shown.add(hit.uri)
                text = origin.node.abstract
                abstract = replace(hit, text=for_prompt(text), layer="abstract", headings=[])
                cost = self._cost_alone(abstract, self._budget)
                if self._spent + cost <= self._budget and not self._repeats(hit.text) and self._is_new(text):
                    self._abstracts.append(abstract)
                    self._spent += cost

    def _repeats(self, text: str) -> bool:
        """Only if it adds no word at all: a changed figure or a "not" makes another statement."""
        runs = _runs(text)
        return any(runs <= said for said in self._said)

    def _is_new(self, text: str) -> bool:
        if self._repeats(text):
            return False
        self._said.append(_runs(text))
        return True

    def _order(self) -> dict[str, int]:
        """Files come in the order of their best passage. But of what was said, the project's leads, the latest first."""
        files = {part.hit.uri: part.origin for part in self._passages.values()}
        said = [uri for uri, origin in files.items() if origin.is_said]
        said.sort(key=lambda uri: (self._is_near(files[uri]), files[uri].moment))
        return {said.pop() if origin.is_said else uri: rank for rank, (uri, origin) in enumerate(files.items())}

    def _is_near(self, origin: Origin) -> bool:
        return not self._project or not origin.project or origin.is_in(self._project)

    def _render(self) -> None:
        order, self.hits = self._order(), []
        outdated = {part.hit.uri for part in self._passages.values() if part.hit.outdated}
        for item, part in sorted(self._passages.items(), key=lambda pair: (order[pair[1].hit.uri], pair[0])):
            hit, before = _attributed(part, self._trust), self._passages.get(item - 1)
            if before and 0 <= hit.start_line - self.hits[-1].end_line <= _NEIGHBOUR_LINES:
                last, added = self.hits.pop(), part.hit if before.speaker == part.speaker else hit
                text = text_of_run([Passage(each.start_line, each.end_line, each.text) for each in (last, added)])
                hit = replace(
                    last,
                    end_line=hit.end_line,
                    text=text,
                    score=max(last.score, hit.score),
                )
            self.hits.append(replace(hit, outdated=hit.uri in outdated))
        self.hits += self._abstracts
        self.text = render_hits(self.hits, self._trust)
        self.text = fenced(self.text) if self._fence and self.text else self.text
        self.tokens = self._count(self.text)


def _attributed(part: Part, trust: Trust) -> Hit:
    """From the middle of a message, it says who speaks. A tool's output comes with its command."""
    hit = part.hit
    if not part.origin.is_conversation:
        return hit
    if hit.headings and hit.headings[0].startswith("$ ") and not is_person(part.speaker):
        is_short_call = hit.text.lstrip().startswith(("*tool calls:*", '{"tool_calls"')) and len(hit.text) < _CALL_CHARS
        output = "" if is_short_call else "\n" + without_label(hit.text)
        return replace(hit, text=f"**tool:** {trust.for_prompt(hit.headings[0])}{output}")
    is_unlabelled = part.speaker and without_label(hit.text) == hit.text
    return replace(hit, text=f"**{trust.for_prompt(part.speaker)}:** … {hit.text}") if is_unlabelled else hit


def render_hits(hits: list[Hit], trust: Trust) -> str:
    """What was said in one conversation has one header. A note cannot forge such a line."""
    blocks = []
    for header, group in groupby(hits, lambda hit: _header(hit, trust)):
        texts = (_LOOKS_LIKE_A_HEADER.sub(r"\\", hit.text) for hit in group)
        blocks.append(unable_to_close_fence(header + "\n" + "\n\n".join(texts)))
    return "\n\n".join(blocks)


def _runs(text: str) -> frozenset[tuple[str, ...]]:
    words = _WORD.findall(text.casefold()) or [text]
    return frozenset(tuple(words[start : start + 3]) for start in range(max(len(words) - 2, 1)))


def _header(hit: Hit, trust: Trust) -> str:
    kind = "abstract; see " if hit.layer == "abstract" else ""
    has_section = len(hit.headings) > 1 and not hit.text.startswith("#")
    short = short_uri(to_path(hit.uri))
    details = [
        f"{short} {hit.date}"
        if short
        else f"{trust.name(hit.uri)} {kind}{lines_named(hit.start_line, hit.end_line)}, {hit.date}",
        f"in {trust.for_prompt(hit.headings[-1])}" if has_section and not short else "",
        trust.name(hit.project),
        "may be outdated" if hit.outdated else "",
    ]
    return _UNPRINTABLE.sub(" ", f"[{', '.join(filter(None, details))}]")
