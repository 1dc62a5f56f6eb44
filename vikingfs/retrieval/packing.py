"""Fills a token budget: the best passages in full, with neighbours merged, then lesser notes as abstracts."""

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from functools import cache

from ..index.records import Node
from ..results import Hit
from ..screening.findings import fenced, for_prompt, unable_to_close_fence
from ..tree.trust import Trust

_ABSTRACTS_SHARE = 0.12
_WORD = re.compile(r"\w+")
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")
_LOOKS_LIKE_A_HEADER = re.compile(r"^(?=\[viking://)", re.MULTILINE)
_MISSES_BEFORE_FULL = 12
_NEIGHBOUR_LINES = 8  # any farther, and an aside lies between them


class Packer:
    def __init__(
        self, budget: int, count: Callable[[str], int], already_said: Iterable[str], fence: bool, trust: Trust
    ):
        self._trust = trust
        self._budget, self._count, self._fence = budget, cache(count), fence
        self._passages: dict[int, Hit] = {}
        """By item, in the order of choosing."""
        self._abstracts: list[Hit] = []
        self._said = [_runs(text) for text in already_said]
        self._spent = count(fenced("")) if fence else 0
        self.hits: list[Hit] = []
        self.text, self.tokens = "", 0

    def pack(self, ranked: list[tuple[Hit, Node, int]], known_uris: Collection[str]) -> None:
        self._add_passages(ranked, round(self._budget * (1 - _ABSTRACTS_SHARE)))
        if not self._passages:
            self._add_passages(ranked[:1], self._budget)
        if not self._passages and ranked:
            self._add_opening(ranked[0][0], ranked[0][2])
        self._add_abstracts(ranked, known_uris)
        self._add_passages(ranked, self._budget)
        self._render()
        while self.tokens > self._budget:  # the parts were counted apart, and tokens can merge differently
            if self._abstracts:
                self._abstracts.pop()
            else:
                self._passages.popitem()
            self._render()

    def _add_passages(self, ranked: list[tuple[Hit, Node, int]], room: int) -> None:
        abstracted, misses = {hit.uri for hit in self._abstracts}, 0
        for hit, _, item in ranked:
            if item in self._passages or hit.uri in abstracted:
                continue
            joins = item - 1 in self._passages or item + 1 in self._passages
            cost = self._count(hit.text if joins else _block(hit, self._trust)) + 2
            if self._spent + cost > room:
                if (misses := misses + 1) > _MISSES_BEFORE_FULL or not self._passages:
                    return
            elif self._is_new(hit.text):
                self._passages[item] = hit
                self._spent += cost

    def _add_opening(self, hit: Hit, item: int) -> None:
        """As much of the best passage as a very small budget allows."""
        text = hit.text
        while text := text[: len(text) * 9 // 10].rstrip():
            cut = replace(hit, text=text + "…", end_line=hit.start_line + text.count("\n"))
            if len(text) > 20 and self._spent + self._count(_block(cut, self._trust)) <= self._budget:
                self._passages[item], self._spent = cut, self._budget
                return

    def _add_abstracts(self, ranked: list[tuple[Hit, Node, int]], known_uris: Collection[str]) -> None:
        shown = {hit.uri for hit in self._passages.values()} | set(known_uris)
        for hit, node, _ in ranked:
            if hit.uri not in shown:
                shown.add(hit.uri)
                abstract = replace(hit, text=for_prompt(node.abstract), layer="abstract", headings=[])
                cost = self._count(_block(abstract, self._trust)) + 2
                if self._spent + cost <= self._budget and not self._repeats(hit.text) and self._is_new(node.abstract):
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

    def _render(self) -> None:
        """Notes come in the order of their best passage, and the passages of a note in their own order."""
        order = {uri: rank for rank, uri in enumerate(dict.fromkeys(hit.uri for hit in self._passages.values()))}
        self.hits = []
        for item, hit in sorted(self._passages.items(), key=lambda pair: (order[pair[1].uri], pair[0])):
            if item - 1 in self._passages and 0 <= hit.start_line - self.hits[-1].end_line <= _NEIGHBOUR_LINES:
                last = self.hits.pop()
                text = last.text + "\n" * min(hit.start_line - last.end_line, 2) + hit.text
                hit = replace(last, end_line=hit.end_line, text=text, score=max(last.score, hit.score))
            self.hits.append(hit)
        self.hits += self._abstracts
        self.text = render_hits(self.hits, self._trust)
        self.text = fenced(self.text) if self._fence and self.text else self.text
        self.tokens = self._count(self.text)


def render_hits(hits: list[Hit], trust: Trust) -> str:
    return "\n\n".join(_block(hit, trust) for hit in hits)


def _runs(text: str) -> frozenset[tuple[str, ...]]:
    words = _WORD.findall(text.casefold()) or [text]
    return frozenset(tuple(words[start : start + 3]) for start in range(max(len(words) - 2, 1)))


def _block(hit: Hit, trust: Trust) -> str:
    """A note cannot forge the line that names a source."""
    kind = "abstract; see " if hit.layer == "abstract" else ""
    section = (
        f", in {trust.for_prompt(hit.headings[-1])}" if len(hit.headings) > 1 and not hit.text.startswith("#") else ""
    )
    header = _UNPRINTABLE.sub(
        " ", f"[{trust.name(hit.uri)} {kind}lines {hit.start_line}:{hit.end_line}, {hit.date}{section}]"
    )
    return unable_to_close_fence(header + "\n" + _LOOKS_LIKE_A_HEADER.sub(r"\\", hit.text))
