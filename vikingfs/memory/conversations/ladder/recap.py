"""The whole history within a budget: coarse for the old, and word for word for the latest."""

import heapq
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from itertools import accumulate

from ....browse.personal import Others
from ....browse.reading import Lines, parse_range
from ....editing.batch import Batch, entries_in
from ....errors import InputError
from ....layout import SESSIONS
from ....models.estimate import clip
from ....models.tokens import token_counter
from ....retrieval.request import budget_of
from ....sync.engine import Engine
from ....tree.trust import Trust
from ....uri import to_uri
from ...results import Recap, Rung
from ..memos import Memos
from ..sessions import Selection
from ..steps import Steps
from ..transcripts import Library
from .building import Ladder
from .condensing import Condenser
from .rollups import Rollup, projects_of
from .updating import with_ladder

_DEFAULT_BUDGET = 2000
_WINDOW_SHARE = 5
_PROJECTS_NAMED = 3
_VERBATIM_SHARE = 0.35
_HEADER_TOKENS = 30
_LEAST_TOKENS = 8  # of a line, with its place and day
_LOOKS_LIKE_A_HEADER = re.compile(r"(?<=\n)(?=\[\d+[-\],])")

_Span = tuple[int, list[Rollup]]
"""The place of its first message, and blocks that follow one another."""


def recap(
    engine: Engine, given_budget: int | None, context_window: int | None, messages: Lines | None, wanted: Selection
) -> Recap:
    budget = budget_of(given_budget, context_window, _DEFAULT_BUDGET, _WINDOW_SHARE)

    def told(ladder: Ladder, batch: Batch, library: Library, memos: Memos | None) -> Recap:
        roots = list(_selected(ladder.roots, wanted)) if any(wanted) else ladder.roots
        total = sum(root.size for root in roots)
        first, last = (1, total) if messages is None else parse_range(messages, total, "the history", "message")
        count = cache(token_counter(engine.home.config.tokenizer).count)
        blocks, room = list(_within(roots, 1, first, last)), budget
        while True:
            condenser = Condenser(memos, batch, min(max(room // 50, 38), 120, max(room - 30, 3)))
            rungs = _Stairs(room, count, Trust(engine.home), library, condenser).build(first, blocks) if blocks else []
            condenser.keep()
            text = "\n".join(map(_line, rungs))
            if (tokens := count(text)) <= budget:
                return Recap(text, tokens, budget, total, rungs, [])
            if len(rungs) == 1 and room < budget / 2:
                raise InputError(f"a budget of {budget} tokens cannot hold even one line of a recap; give at least 50")
            room -= max(tokens - budget, budget // 20, 1)  # the lines were counted apart

    if (others := Others(engine)).paths:
        library = Library(batch := Batch(engine.home))
        own = (session for session in library.all() if not others.hold(session.folders[0]))
        return told(Ladder.over(batch, own), batch, library, None)
    if not engine.sidecars.allowed or not entries_in(engine.home, SESSIONS)[0]:  # the tree must stay untouched
        library = Library(batch := Batch(engine.home))
        return told(Ladder.from_files(batch, library), batch, library, None)
    with Steps(engine) as steps:
        made = with_ladder(steps, lambda ladder, at: told(ladder, at.batch, at.library, at.memos), extend=True)
    return replace(made, warnings=steps.warnings)


def _selected(blocks: list[Rollup], wanted: Selection) -> Iterator[Rollup]:
    """The largest blocks that hold nothing else."""
    for block in blocks:
        projects = list(map(wanted.has_project, block.projects))
        if all(projects) and wanted.has_day(block.since) and wanted.has_day(block.until):
            yield block
        elif any(projects) and wanted.since <= block.until and wanted.has_day(max(block.since, wanted.since)):
            yield from _selected(block.children, wanted)


def _latest_first(blocks: list[Rollup]) -> Iterator[Rollup]:
    """Their messages."""
    for block in reversed(blocks):
        yield from _latest_first(block.children) if block.level else [block]


def _within(blocks: list[Rollup], place: int, first: int, last: int) -> Iterator[Rollup]:
    for block in blocks:
        if first <= place and place + block.size - 1 <= last:
            yield block
        elif place <= last and first < place + block.size:
            yield from _within(block.children, place, first, last)
        place += block.size


def _line(rung: Rung) -> str:
    places = f"{rung.first}-{rung.last}" if rung.last > rung.first else str(rung.first)
    until = f" to {rung.until.removeprefix(rung.since[:5])}" if rung.until != rung.since else ""
    about = f", {rung.about}" if rung.about else ""
    return f"[{places}, {rung.since}{until}{about}] " + _LOOKS_LIKE_A_HEADER.sub(r"\\", rung.text)


class _Stairs:
    def __init__(self, budget: int, count: Callable[[str], int], trust: Trust, library: Library, condenser: Condenser):
        self._library, self._condenser = library, condenser
        self._budget, self._count, self._trust = budget, count, trust
        self._detail = condenser.tokens

    def _cost(self, rung: Rung) -> int:
        return self._count(_line(rung)) + 1

    def build(self, first: int, blocks: list[Rollup]) -> list[Rung]:
        end = first + sum(block.size for block in blocks)
        if (end - first) * _LEAST_TOKENS <= self._budget and len(
            everything := self._latest(blocks, end, self._budget)
        ) == end - first:
            return everything
        latest = self._latest(blocks, end, round(self._budget * _VERBATIM_SHARE))
        if not latest and self._budget > 80:
            whole = self._rung((end - 1, [next(_latest_first(blocks))]))
            room = self._budget - self._detail - 50
            latest = [whole if self._cost(whole) <= room else replace(whole, text=self._cut(whole.text, room * 2 // 3))]
        earlier = list(_within(blocks, first, first, end - len(latest) - 1))
        return (
            self._refined((first, earlier), self._budget - sum(map(self._cost, latest)), end) if earlier else []
        ) + latest

    def _cut(self, text: str, tokens: int) -> str:
        allowed = tokens
        while self._count(cut := clip(text, allowed)) > tokens and allowed > 2:
            allowed = allowed * 4 // 5
        return cut

    def _latest(self, blocks: list[Rollup], end: int, room: int) -> list[Rung]:
        rungs: list[Rung] = []
        for leaf in _latest_first(blocks):
            rung = self._rung((end - len(rungs) - 1, [leaf]))
            if (room := room - self._cost(rung)) < 0:
                break
            rungs.append(rung)
        return rungs[::-1]

    def _refined(self, span: _Span, room: int, end: int) -> list[Rung]:
        """Always splits the rung that is largest for its age, so that more room adds detail at every age."""
        spans, queue, misses = {span[0]: span}, [(0.0, *span)], 0

        def split(halves: list[_Span]) -> None:
            for first, blocks in halves:
                spans[first], size = (first, blocks), sum(block.size for block in blocks)
                # Stored blocks may be written by a model, so they are better than what is condensed here.
                weight = 1 if len(blocks) == 1 and blocks[0].path else 2
                if size > 1:
                    heapq.heappush(queue, (-size * weight / (end - first - size + 1) ** 0.6, first, blocks))

        # While the longest lines would fit, none need be worded only to be split again.
        while queue and (len(spans) + 1) * (self._detail * 3 + _HEADER_TOKENS) <= room:
            split(_halves(heapq.heappop(queue)[1:]))
        longest = self._detail * 3 if len(spans) > 1 else room - 25
        rungs = {first: self._rung(each, longest) for first, each in spans.items()}
        room -= sum(map(self._cost, rungs.values()))
        while queue and misses < 20:
            _, first, blocks = heapq.heappop(queue)
            halves = _halves((first, blocks))
            parts = [self._rung(half, self._detail * 3) for half in halves]
            extra = sum(map(self._cost, parts)) - self._cost(rungs[first])
            if not halves or extra > room:
                misses += bool(halves)
                continue
            room -= extra
            rungs |= {part.first: part for part in parts}
            split(halves)
        return [rungs[first] for first in sorted(rungs)]

    def _rung(self, span: _Span, longest_message: int | None = None) -> Rung:
        first, blocks = span
        block, uri = blocks[0], to_uri(blocks[0].path) if len(blocks) == 1 and blocks[0].path else ""
        if len(blocks) == 1 and (message := block.message):
            said = message.said.strip() or ("(tool calls or reasoning)" if message.is_speech else "(long output)")
            uri, text = message.uri, f"{self._trust.for_prompt(message.speaker)}: {self._trust.for_prompt(said)}"
            text = text if longest_message is None else self._cut(text, longest_message)
        elif not (text := self._condenser.line(blocks)):
            text = clip(" ".join(self._trust.for_prompt(block.text()).split()), self._detail * 3 // 2)
        last = first + sum(block.size for block in blocks) - 1
        level = max(max(block.level for block in blocks), int(last > first))
        return Rung(
            first,
            last,
            level,
            uri,
            min(b.since for b in blocks),
            max(b.until for b in blocks),
            text,
            self._about(blocks),
        )

    def _about(self, blocks: list[Rollup]) -> str:
        """A stretch's subject is in its text. A message that opens a conversation is its topic."""
        projects = list(filter(None, projects_of(blocks)))
        about = ", ".join(map(self._trust.name, projects[:_PROJECTS_NAMED])) + (
            "…" if projects[_PROJECTS_NAMED:] else ""
        )
        session = None if blocks[0].level else self._library.holding(blocks[0].path)
        if session and session.about.title and session.first_key == blocks[0].key:
            return ": ".join(filter(None, [about, clip(self._trust.for_prompt(session.about.title), 16)]))
        return about


def _halves(span: _Span) -> list[_Span]:
    first, blocks = span
    while len(blocks) == 1 and blocks[0].children:
        blocks = blocks[0].children
    if len(blocks) == 1:
        return []
    sizes = list(accumulate(block.size for block in blocks))
    cut = min(range(1, len(blocks)), key=lambda at: abs(sizes[at - 1] - 0.6 * sizes[-1]))
    return [(first, blocks[:cut]), (first + sizes[cut - 1], blocks[cut:])]
