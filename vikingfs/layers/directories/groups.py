"""Parts a directory that is too large to list into groups, each with a name by which it can be opened."""

import re
from collections import Counter, defaultdict
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from ...layout import GROUP_MARK
from ...models.estimate import clip
from ...notes.dates import MONTHS
from ...uri import stem_of
from ..words import phrase_keys, plural
from .profile import Child

_MOST_SUBJECTS = 16
_MOST_RANGES = 8
_RANGE_SIZE = 60


class Group(NamedTuple):
    name: str
    """It stands below the directory in a URI, as a subdirectory's would."""
    title: str
    members: list[Child]
    """The foremost first."""


def groups_of(children: list[Child]) -> list[Group]:
    """Each child is in one. No group holds them all, so opening group after group comes to an end."""
    children = sorted(children, key=lambda child: child.name)
    found = _by_date(children) or _by_subject(children)
    placed = {child.name for members in found.values() for child in members}
    found |= _by_name([child for child in children if child.name not in placed], is_all=not found)
    groups: dict[str, Group] = {}
    taken = {child.name for child in children}
    for title, members in found.items():
        name = GROUP_MARK + (
            "-".join(re.findall(r"[^\W_]+", title.partition(": ")[0].replace("İ", "i").lower())) or "group"
        )
        while name in groups or name in taken:
            name += "+"
        groups[name] = Group(name, title, sorted(members, key=_prominence))
    return [*groups.values()]


def _by_date(children: list[Child]) -> dict[str, list[Child]]:
    """For a journal: by year, or else by month."""
    dated = [child for child in children if child.date and not child.is_named]
    for length in (4, 7) if len(dated) > 0.7 * len(children) else ():
        groups = defaultdict(list)
        for child in sorted(dated, key=lambda child: child.date):
            month = MONTHS[int(child.date[5:7]) - 1] if length == 7 else ""
            groups[f"{month} {child.date[:4]}".strip()].append(child)
        if 1 < len(groups) <= 2 * _MOST_SUBJECTS:
            return groups
    return {}


def _by_subject(children: list[Child]) -> dict[str, list[Child]]:
    """Repeatedly split off the most children that share a label."""
    members: dict[tuple[str, ...], list[int]] = defaultdict(list)
    spellings: dict[tuple[str, ...], str] = {}
    labels_of: list[list[tuple[str, ...]]] = []
    for position, child in enumerate(children):
        title = (child.profile.title if child.profile else "") or child.label
        labels = dict(_labels(title, tuple(child.properties)))
        if child.kind:
            labels[("", child.kind)] = plural(child.kind)
        labels_of.append(list(labels))
        for keys, label in labels.items():
            members[keys].append(position)
            spellings.setdefault(keys, label)

    def divides(keys: tuple[str, ...]) -> bool:
        if keys[0] == "":
            return 2 < len(members[keys]) <= 0.8 * len(children)
        return len(members[keys]) > 2 and all(len(members.get((key,), ())) <= 0.2 * len(children) for key in keys)

    counts = Counter(
        {keys: len(found) for keys, found in members.items() if divides(keys) and len(found) < len(children)}
    )
    groups: dict[str, list[Child]] = {}
    placed: set[int] = set()
    while counts and len(groups) < _MOST_SUBJECTS:
        keys = max(counts, key=lambda keys: counts[keys] * (2 + min(len(keys), 2)))
        if counts[keys] < max(3, len(children) // 80):
            break
        chosen = [position for position in members[keys] if position not in placed]
        placed.update(chosen)
        for position in chosen:
            counts.subtract(other for other in labels_of[position] if other in counts)
        groups.setdefault(spellings[keys], []).extend(children[position] for position in chosen)
    return groups if len(groups) > 1 else {}


@lru_cache(maxsize=2000)  # each write to a directory meets the same children
def _labels(title: str, properties: tuple[str, ...]) -> dict[tuple[str, ...], str]:
    """By their keys, the words of a title, which sort a large directory best, alone and in pairs."""
    words = [word for word in re.findall(r"[^\W_]+", title)[:10] if not word.isdigit()]
    pairs = (f"{a} {b}" for a, b in pairwise(words))
    shared = (pair.partition(": ")[2] for pair in properties if not re.search(r"\d|: (?:true|false)$", pair))
    labels = [*words, *(pair for pair in pairs if len(phrase_keys(pair)) == 2 and pair in title), *shared]
    return {keys: label for label in labels if (keys := phrase_keys(label))}


def _by_name(children: list[Child], *, is_all: bool) -> dict[str, list[Child]]:
    count = min(max(-(-len(children) // _RANGE_SIZE), 2 if is_all else 1), _MOST_RANGES)
    if count == 1:
        return {"others": children} if children else {}
    size = -(-len(children) // count)
    ranges = [children[start : start + size] for start in range(0, len(children), size)]
    return {
        f"{'part' if is_all else 'others'} {number}: {_ends(members[0])} to {_ends(members[-1])}": members
        for number, members in enumerate(ranges, 1)
    }


def _ends(child: Child) -> str:
    return (
        "…" if child.is_name_flagged or not child.name.isprintable() else clip(stem_of(child.name).replace("`", ""), 8)
    )


def _prominence(child: Child) -> tuple[int, int, str]:
    """Large directories first, then short names, which tend to be the general pages."""
    return -child.notes, len(child.name), child.name
