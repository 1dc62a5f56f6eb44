"""Ranked passages as hits: neighbours in one section make one hit, and a text that was copied shows once."""

from dataclasses import dataclass, field, replace

from ..index.records import Node, node_of
from ..notes.passages import split_header, text_of_run
from ..results import Hit
from ..uri import to_uri
from . import weights
from .scoring import Scored

_JOINS_WITHIN = 10  # ranks. In a long list, a poor passage would else come before many good ones
_TELLING_CHARS = 50  # a shorter text, such as "Status: done", is another statement in each note
_MOST_COPIES = 20
_OPENING_WORDS = 6


@dataclass
class Group:
    rank: int
    passages: list[Scored]
    """The best first."""
    copies: list[Scored] = field(default_factory=list)


def grouped(ranked: list[Scored], limit: int) -> list[Group]:
    groups: list[Group] = []
    by_item: dict[int, tuple[Scored, Group]] = {}
    by_text = _ByText()
    rank = 0
    for scored in ranked:
        if (original := by_text.get(scored.passage.text)) and _is_copy(scored, original):
            copies = by_item[original.item][1].copies
            copies += [scored][: _MOST_COPIES - len(copies)]
            continue
        rank += 1
        if rank > limit and len(groups) >= limit:
            continue
        near = [by_item[item] for item in (scored.item - 1, scored.item + 1) if item in by_item]
        touched = sorted((group for other, group in near if _touch(scored, other)), key=lambda group: group.rank)
        joined = [group for group in touched if rank - group.rank < _JOINS_WITHIN]
        if rank > limit and touched:  # it only fills up the list
            continue
        if not joined:
            groups.append(Group(rank, []))
        group = joined[0] if joined else groups[-1]
        group.passages.append(scored)
        by_item[scored.item] = scored, group
        by_text.add(scored)
        for bridged in joined[1:]:
            groups.remove(bridged)
            group.passages += bridged.passages
            group.copies += bridged.copies
            by_item |= {member.item: (member, group) for member in bridged.passages}
    return groups


class _ByText:
    """White space does not count. To even it out takes long, so that is done only for texts that begin alike."""

    def __init__(self) -> None:
        self._by_opening: dict[tuple[str, ...], list[Scored]] = {}
        self._evened: dict[str, Scored] = {}

    def add(self, scored: Scored) -> None:
        self._by_opening.setdefault(_opening(scored.passage.text), []).append(scored)

    def get(self, text: str) -> Scored | None:
        if (waiting := self._by_opening.get(_opening(text))) is None:
            return None
        self._evened |= {" ".join(scored.passage.text.split()): scored for scored in waiting}
        waiting.clear()
        return self._evened.get(" ".join(text.split()))


def _opening(text: str) -> tuple[str, ...]:
    return tuple(text.split(None, _OPENING_WORDS)[:_OPENING_WORDS])


def _is_copy(scored: Scored, original: Scored) -> bool:
    passage = scored.passage
    return len(passage.text) >= _TELLING_CHARS or (
        passage.text.startswith("# ") and passage.start == original.passage.start
    )


def _touch(one: Scored, other: Scored) -> bool:
    first, second = (one.passage, other.passage) if one.item < other.item else (other.passage, one.passage)
    if split_header(second.text, second.start, second.end)[0]:  # in a whole table, the row would be lost
        return False
    return second.start - first.end <= 2 and (first.headings, first.role) == (second.headings, second.role)


def hit_of(nodes: dict[int, Node], group: Group) -> Hit:
    best = group.passages[0]
    hit = passage_hit(nodes[node_of(best.item)], best)
    if not (group.passages[1:] or group.copies):
        return hit
    run = [each.passage for each in sorted(group.passages, key=lambda each: each.item)]
    holders = dict.fromkeys(node_of(copy.item) for copy in group.copies if node_of(copy.item) != node_of(best.item))
    copies = [to_uri(nodes[node].path) for node in holders]
    return replace(hit, start_line=run[0].start, end_line=run[-1].end, text=text_of_run(run), copies=copies)


def passage_hit(node: Node, scored: Scored) -> Hit:
    passage = scored.passage
    return Hit(
        to_uri(node.path),
        passage.start,
        passage.end,
        round(scored.score / weights.SCALE, 4),
        passage.text,
        [*passage.headings],
        "full",
        node.date,
        node.details.get("talk", {}).get("project", "") if passage.speaker else "",
        scored.outdated,
    )
