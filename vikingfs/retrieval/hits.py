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
    by_text: dict[str, tuple[Scored, Group]] = {}
    rank, openings = 0, set[tuple[str, ...]]()
    for scored in ranked:
        # To even out all of its white space takes long, and its first words show that most are no copy.
        opening = tuple(scored.passage.text.split(maxsplit=_OPENING_WORDS)[:_OPENING_WORDS])
        text = _evened(scored) if opening in openings else None
        if text is not None and text in by_text and _is_copy(scored, by_text[text][0]):
            copies = by_text[text][1].copies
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
        newcomers = [scored]
        for bridged in joined[1:]:
            groups.remove(bridged)
            group.passages += bridged.passages
            group.copies += bridged.copies
            newcomers += bridged.passages
        for member in newcomers:
            by_item[member.item] = by_text[_evened(member)] = member, group
        openings.add(opening)
    return groups


def _evened(scored: Scored) -> str:
    return " ".join(scored.passage.text.split())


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
    best, run = group.passages[0], [each.passage for each in sorted(group.passages, key=lambda each: each.item)]
    holders = dict.fromkeys(node_of(copy.item) for copy in group.copies if node_of(copy.item) != node_of(best.item))
    return replace(
        passage_hit(nodes[node_of(best.item)], best),
        start_line=run[0].start,
        end_line=run[-1].end,
        text=text_of_run(run),
        copies=[to_uri(nodes[node].path) for node in holders],
    )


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
