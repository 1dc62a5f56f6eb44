"""A directory's overview: its children, in as much detail as fits."""

from collections.abc import Callable, Iterable
from functools import lru_cache

from ...models.estimate import clip, estimate_tokens
from ..outline import OVERVIEW_TOKENS
from ..sentences import split_sentences
from .groups import Group, groups_of
from .profile import Child


def directory_overview(
    abstract: str,
    children: list[Child],
    opening_tokens: int = 150,
    *,
    grouped: Callable[[], list[Group]] | None = None,
) -> str:
    head = clip(" ".join(abstract.split()), opening_tokens)
    room = OVERVIEW_TOKENS - estimate_tokens(head)
    ordered = sorted(children, key=lambda child: (not child.profile, child.name))
    details: list[Callable[[Child], str]] = [
        lambda child: clip(" ".join(child.abstract.split()), 100),
        lambda child: _opening(child.abstract, 45),
        lambda child: _opening(child.abstract, 22),
        lambda child: clip(_title(child), 14),
    ]
    for detail in details:
        if (lines := _fitting((f"- {_name(child)}: {detail(child)}" for child in ordered), room)) is not None:
            return "\n".join([head, "", *lines]).strip()
    return "\n".join([head, "", *_in_groups(grouped() if grouped else groups_of(children), len(children), room)])


def _fitting(lines: Iterable[str], room: int) -> list[str] | None:
    kept = []
    for line in lines:
        room -= estimate_tokens(line) + 1
        if room < 0:
            return None
        kept.append(line)
    return kept


def _name(child: Child) -> str:
    name = child.name if child.name.isprintable() else repr(child.name)[1:-1]
    return f"`{name}/`" if child.profile else f"`{name}`"


def _title(child: Child) -> str:
    return (child.profile.title if child.profile else child.title) or " ".join(child.abstract.split())


@lru_cache(maxsize=1024)
def _opening(abstract: str, tokens: int) -> str:
    """The whole sentences that fit, unless that would leave only the title."""
    text = " ".join(abstract.split())
    sentences = split_sentences(text)
    kept = _fitting(sentences, tokens)
    while kept is None and len(sentences) > 2:
        sentences.pop()
        kept = _fitting(sentences, tokens)
    return " ".join(kept) if kept else clip(text, tokens)


def _in_groups(groups: list[Group], entries: int, room: int) -> list[str]:
    """Groups take turns to name a member, so that a small one is not crowded out by a large one."""
    lines = [f"{entries:,} entries in groups. Open one as a subdirectory, with `ls` or `overview`:"]
    heads = [_head(group) for group in groups]
    room -= sum(estimate_tokens(line) + 3 for line in lines + heads)
    named: list[list[str]] = [[] for _ in groups]
    for position in range(min(room, max((len(group.members) for group in groups), default=0))):
        for group, names in zip(groups, named, strict=True):
            if (
                position < len(group.members)
                and (cost := estimate_tokens(f"{_name(group.members[position])}, ")) <= room
            ):
                names.append(_name(group.members[position]))
                room -= cost
    for group, head, names in zip(groups, heads, named, strict=True):
        lines.append(head + ", ".join(names + (["…"] if len(names) < len(group.members) else [])))
    return lines


def _head(group: Group) -> str:
    """With its size, so that an edit to a note that is not quoted still shows."""
    tokens = sum(member.tokens for member in group.members)
    span = group.title.partition(": ")[2]
    return f"- `{group.name}` ({', '.join(filter(None, [f'{len(group.members):,}', span, f'{tokens} tokens' if tokens else '']))}): "
