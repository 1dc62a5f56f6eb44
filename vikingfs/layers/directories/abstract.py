"""A directory's abstract: what kinds of thing it holds, and the main ones."""

import re
from collections import Counter
from functools import lru_cache
from itertools import chain

from ...hashing import content_hash
from ...models.estimate import clip, estimate_tokens
from ...notes.dates import period
from ..conversation import Point, in_one_line
from ..languages import is_english
from ..note import ABSTRACT_TOKENS, CONVERSATION
from ..sentences import closed, joined, take
from ..topics import keys_in, without_repeats
from ..words import EMPTY, counted, listed, phrase_keys, some_of
from .profile import FEW, MOST_KINDS, NOTE, Profile

_MANY = 40


class Siblings:
    """What the subdirectories of one directory have in common, and so need not say."""

    def __init__(self, profiles: list[Profile]):
        profiles = [profile for profile in profiles if profile.notes]
        self._usual = max(3, len(profiles) // 10)
        self._phrases = Counter(chain.from_iterable({*map(phrase_keys, (*p.topics, *p.names))} for p in profiles))
        self._openings = Counter(opening for p in profiles for opening in {_opening(lead) for lead in p.leads})
        usual = (
            sorted(key for key, count in each.items() if count >= self._usual)
            for each in (self._phrases, self._openings)
        )
        self.digest = content_hash(repr([*usual]).encode())[:16]
        """While this stays the same, so does the abstract of each sibling that has not changed itself."""

    def abstract(self, profile: Profile) -> str:
        if not profile.notes:
            return EMPTY
        title = closed(clip(profile.title, 20))
        if profile.live == 1 and profile.leads:
            lead = take(profile.leads, ABSTRACT_TOKENS - 30, ABSTRACT_TOKENS - estimate_tokens(title))
        else:
            lead = take([lead for lead in profile.leads if self._openings[_opening(lead)] < self._usual], 15, 42)
        opening = joined(
            ["" if profile.title.casefold() in lead[: len(profile.title) + 20].casefold() else title, lead]
        )
        if profile.live == 1 and lead:
            return opening
        return joined([opening, self._contents(profile, opening)])

    def _contents(self, profile: Profile, opening: str) -> str:
        if profile.summaries == profile.notes:
            return f"{counted(profile.notes, 'summary')} of earlier messages."
        if not profile.live:
            return f"{counted(profile.notes, NOTE)}."
        room = ABSTRACT_TOKENS - estimate_tokens(opening) - 2
        if not is_english(" ".join([opening, *profile.names[:8], *profile.gists[:4]])):
            head = counted(profile.live, NOTE)
            if profile.names:
                return closed(f"{head}: {some_of(profile.names, room - 5, profile.named, in_english=False)}")
            return joined([f"{head}.", *_fitting(profile.gists, room - 4)])
        if any(profile.examples.get(kind) for kind in profile.kinds):
            return _by_kind(profile, room)
        head, shared = _count(profile), f"Most have {listed(profile.shared)}." if profile.shared else ""
        room -= estimate_tokens(head + shared) + 2
        opened = [
            f"{name} ({', '.join(inside)})" if (inside := profile.examples.get(name)) else name
            for name in profile.names
        ]
        for names in (opened, profile.names) if 0 < profile.named == len(profile.names) else ():
            if estimate_tokens(listed(names)) < room:
                return joined([closed(f"{head}: {listed(names)}"), shared])
        topics = _fitting(
            self._topics(profile, keys_in(opening)), room * 2 // 3 if profile.named > _MANY else room // 2
        )
        if topics and profile.live > 1 and (len(topics) > 1 or 2 * profile.topics[topics[0]] > profile.live):
            head += f", on {listed(topics)}"
            room -= estimate_tokens(listed(topics)) + 2
        said = keys_in(f"{opening} {head}")
        names = [name for name in profile.names if name.endswith("/") or not keys_in(name) or keys_in(name) - said]
        if names := _fitting(self._unusual(names) if profile.named > FEW else names, room - 4)[:10]:
            return joined([closed(head), closed(f"Among them: {listed(names)}"), shared])
        return joined(
            [
                closed(head),
                shared,
                _without_repeated_labels(_fitting(without_repeats(profile.gists, 12), room + 8), profile.speakers),
            ]
        )

    def _unusual(self, phrases: list[str]) -> list[str]:
        return [phrase for phrase in phrases if self._phrases[phrase_keys(phrase)] < self._usual] or phrases

    def _topics(self, profile: Profile, said: set[str]) -> list[str]:
        """A phrase that recurs is a real one."""
        recurring = {topic: notes * (2 if " " in topic else 1) for topic, notes in profile.topics.items() if notes > 1}
        ranked = self._unusual(sorted(recurring, key=recurring.__getitem__, reverse=True))
        return without_repeats(ranked, 10, said | keys_in(" ".join(profile.speakers)))


def _count(profile: Profile) -> str:
    kind, count = next(iter(profile.kinds.items()))
    text = counted(profile.live, kind if count >= 0.8 * profile.live else NOTE)
    if count >= 0.8 * profile.live and kind == CONVERSATION and 1 < len(profile.speakers) < 5:
        text += f" between {listed(profile.speakers)}"
    if profile.dated >= 0.6 * profile.live:
        text += f" {period(profile.first_date, profile.last_date)}"
    others = [counted(n, kind) for kind, n in profile.kinds.items() if kind != NOTE and n > 2 and 12 * n > profile.live]
    return f"{text} ({listed(others[:3])} among them)" if others and count < 0.8 * profile.live else text


def _by_kind(profile: Profile, room: int) -> str:
    kinds = [*profile.kinds][:MOST_KINDS]
    rest = profile.live - sum(profile.kinds[kind] for kind in kinds)
    for most in 3, 2, 1, 0:
        parts = [
            counted(profile.kinds[kind], kind) + (f" ({', '.join(names)})" if names else "")
            for kind in kinds
            for names in [profile.examples.get(kind, [])[:most]]
        ]
        parts += [counted(rest, "other note")] if rest else []
        if estimate_tokens(text := f"{', '.join(parts[:-1])} and {parts[-1]}.") <= room:
            break
    return text


def _without_repeated_labels(gists: list[str], speakers: list[str]) -> str:
    points = [
        Point(*gist.partition(": ")[::2]) if gist.partition(": ")[0] in speakers else Point("", gist) for gist in gists
    ]
    return in_one_line(sorted(points, key=lambda point: point.label))


def _fitting(texts: list[str], room: int) -> list[str]:
    kept = []
    for text in texts:
        if (cost := estimate_tokens(text) + 1) <= room:
            kept.append(text)
            room -= cost
    return kept


@lru_cache(maxsize=4096)
def _opening(sentence: str) -> str:
    """Sentences that begin alike in many siblings come from a template."""
    return " ".join(re.findall(r"\w+", sentence.lower().rpartition(": ")[2])[:4])
