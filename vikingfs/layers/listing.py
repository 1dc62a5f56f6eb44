"""A directory's overview: its children, in as much detail as fits."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable

from ..models.estimate import clip, estimate_tokens
from .directory import Child
from .outline import OVERVIEW_TOKENS
from .sentences import split_sentences
from .words import counted, phrase_keys

_MOST_GROUPS = 24


def directory_overview(abstract: str, children: list[Child]) -> str:
    head = clip(" ".join(abstract.split()), 150)
    room = OVERVIEW_TOKENS - estimate_tokens(head)
    children = sorted(children, key=lambda child: (not child.profile, child.name))
    details: list[Callable[[Child], str]] = [
        lambda child: clip(" ".join(child.abstract.split()), 100),
        lambda child: _opening(child, 45),
        lambda child: _opening(child, 22),
        lambda child: clip(_title(child), 14),
    ]
    for detail in details:
        if (lines := _fitting((f"- {_name(child)}: {detail(child)}" for child in children), room)) is not None:
            return "\n".join([head, "", *lines]).strip()
    return "\n".join([head, "", *_by_topic(children, room)])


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


def _opening(child: Child, tokens: int) -> str:
    """The whole sentences that fit, unless that would leave only the title."""
    text = " ".join(child.abstract.split())
    sentences = split_sentences(text)
    kept = _fitting(sentences, tokens)
    while kept is None and len(sentences) > 2:
        sentences.pop()
        kept = _fitting(sentences, tokens)
    return " ".join(kept) if kept else clip(text, tokens)


def _by_topic(children: list[Child], room: int) -> list[str]:
    """Groups take turns to name a member, so that a small topic is not crowded out by a large one."""
    groups = _grouped(children)
    heads = {label: f"- {label} ({len(members):,}): " for label, members in groups.items()}
    room -= 45 + sum(estimate_tokens(head) + 3 for head in heads.values())
    named: dict[str, list[str]] = defaultdict(list)
    for position in range(room):
        for label, members in groups.items():
            if position < len(members) and (cost := estimate_tokens(_name(members[position])) + 1) <= room:
                named[label].append(_name(members[position]))
                room -= cost
    left_out = len(children) - sum(map(len, named.values()))
    lines = [f"{len(children):,} entries, by topic:"]
    for label, members in groups.items():
        lines.append(heads[label] + ", ".join(named[label] + (["…"] if len(named[label]) < len(members) else [])))
    if left_out:
        lines += ["", f"{counted(left_out, 'name')} left out; `ls` lists them all, and `find` searches them."]
    return lines


def _grouped(children: list[Child]) -> dict[str, list[Child]]:
    """Repeatedly split off the children that share the most telling topic."""
    members: dict[tuple[str, ...], list[int]] = defaultdict(list)
    spellings: dict[tuple[str, ...], str] = {}
    topics_of: list[list[tuple[str, ...]]] = []
    for position, child in enumerate(children):
        topics = {phrase_keys(topic): topic for topic in _labels(child)}
        topics.pop((), None)
        topics_of.append(list(topics))
        for keys, topic in topics.items():
            members[keys].append(position)
            spellings.setdefault(keys, topic)
    counts = Counter({keys: len(found) for keys, found in members.items() if 1 < len(found) <= len(children) / 5})
    groups: dict[str, list[Child]] = {}
    placed: set[int] = set()
    while counts and len(groups) < _MOST_GROUPS:
        keys = max(counts, key=counts.__getitem__)
        if counts[keys] < 2:
            break
        chosen = [position for position in members[keys] if position not in placed]
        placed.update(chosen)
        for position in chosen:
            counts.subtract(other for other in topics_of[position] if other in counts)
        groups[spellings[keys]] = [children[position] for position in chosen]
    if rest := [child for position, child in enumerate(children) if position not in placed]:
        groups["Other topics" if groups else "All"] = rest
    return {label: sorted(group, key=_prominence) for label, group in groups.items()}


def _labels(child: Child) -> list[str]:
    """Its main topics, and the words of its title, which often sort a large directory best."""
    topics = list(child.profile.topics if child.profile else child.topics)[:3]
    return topics + [word for word in _title(child).split()[:8] if word[0].isalpha() and word.isalnum()]


def _prominence(child: Child) -> tuple[int, int, str]:
    """Large directories first, then short names, which tend to be the general pages."""
    return -child.notes, len(child.name), child.name
