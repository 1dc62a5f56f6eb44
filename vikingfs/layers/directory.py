"""A directory's abstract: what is in it, and what sets it apart from its siblings."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import isqrt

from ..hashing import content_hash
from ..models.estimate import clip, estimate_tokens
from ..notes.dates import period
from ..uri import stem_of
from .note import ABSTRACT_TOKENS
from .sentences import closed, split_sentences, take
from .topics import keys_in, without_repeats
from .words import EMPTY, counted, listed, phrase_keys

FRONT_PAGES = ("readme", "index", "_index", "skill", "home", "overview", "about", "peer", "card")
_PROFILE_TOPICS = 40
_NAMED_CHILDREN = 7


@dataclass
class Profile:
    """What a directory holds. It depends on nothing outside the directory, and uses no floating point."""

    notes: int = 0
    chats: int = 0
    dormant: int = 0
    """Notes that say nothing of what the directory is about, such as retracted facts."""
    title: str = ""
    leads: list[str] = field(default_factory=list)
    """Sentences that may introduce it, the most authoritative first."""
    names: list[str] = field(default_factory=list)
    """Its children if they are few, or else its largest subdirectories."""
    topics: dict[str, int] = field(default_factory=dict)
    speakers: list[str] = field(default_factory=list)
    dated: int = 0
    first_date: str = ""
    last_date: str = ""


@dataclass(frozen=True)
class Child:
    name: str
    title: str
    abstract: str
    topics: Sequence[str] = ()
    speakers: Sequence[str] = ()
    date: str = ""
    first_link: str = ""
    profile: Profile | None = None
    """Set for a directory."""
    dormant: bool = False
    is_name_flagged: bool = False

    @property
    def notes(self) -> int:
        return self.profile.notes if self.profile else 1

    @property
    def label(self) -> str:
        name = "(masked name)" if self.is_name_flagged else " ".join(self.name.split())
        return f"{name}/" if self.profile else self.title or stem_of(name).replace("_", " ").replace("-", " ")


def profile_of(name: str, children: list[Child]) -> Profile:
    profile = Profile()
    weights: Counter[tuple[str, ...]] = Counter()
    spellings: dict[tuple[str, ...], str] = {}
    speakers: set[str] = set()
    dates: list[str] = []
    for child in children:
        below = child.profile or _profile_of_note(child)
        profile.notes += below.notes
        profile.chats += below.chats
        profile.dormant += below.dormant
        profile.dated += below.dated
        speakers.update(below.speakers)
        dates += filter(None, (below.first_date, below.last_date))
        for topic, weight in below.topics.items():
            keys = phrase_keys(topic)
            weights[keys] += weight
            if keys not in spellings or (topic[0].islower() and spellings[keys][0].isupper()):
                spellings[keys] = topic
    profile.topics = {spellings[keys]: weight for keys, weight in weights.most_common(_PROFILE_TOPICS)}
    profile.speakers = sorted(speakers)[:8]
    profile.first_date, profile.last_date = min(dates, default=""), max(dates, default="")
    _introduce(profile, name, [child for child in children if not child.dormant])
    return profile


def _profile_of_note(note: Child) -> Profile:
    if note.dormant:
        return Profile(1, dormant=1)
    topics = {topic: (3 if " " in topic else 2) * 100 // (rank + 1) for rank, topic in enumerate(note.topics)}
    label = note.label
    if label.count(" ") < 5 and phrase_keys(label) and "," not in label and label.lower() not in FRONT_PAGES:
        topics = {label: 310} | topics  # a short title names the subject better than any phrase in it
    return Profile(
        1, bool(note.speakers), 0, "", [], [], topics, [*note.speakers], bool(note.date), note.date, note.date
    )


def _introduce(profile: Profile, name: str, children: list[Child]) -> None:
    """Take a title and opening sentences from a front page, the page it links first, or a dominant child."""
    files = {child.name: child for child in children if not child.profile}
    by_stem = {stem_of(file_name).lower(): child for file_name, child in files.items()}
    front = next((by_stem[stem] for stem in (*FRONT_PAGES, name.lower()) if stem in by_stem), None)
    others = [child for child in children if child is not front and child.notes]
    dominant = next((c.profile for c in others if c.profile and c.notes >= max(0.75 * profile.notes, 4)), None)
    if front:
        profile.title = "" if front.title.lower() in FRONT_PAGES else front.title
        profile.leads = _lead(front)
        if not profile.leads and front.first_link in files:
            profile.leads = _lead(files[front.first_link])
    elif len(others) == 1 and not others[0].profile:
        profile.title, profile.leads = others[0].title, _lead(others[0])
        others = []
    if dominant:
        profile.title = profile.title or dominant.title
        profile.leads = [*profile.leads, *dominant.leads][:4]
    elif len(others) <= _NAMED_CHILDREN:
        labels = dict.fromkeys(child.label for child in others or children)
        profile.names = [clip(label, 16) for label in labels if label != profile.title]
    elif len(folders := sorted((c for c in others if c.profile), key=lambda c: -c.notes)) > len(others) / 2:
        profile.names = [*(clip(child.label, 12) for child in folders[:4]), f"{len(others) - 4:,} more"]


def _lead(note: Child) -> list[str]:
    sentences = split_sentences(note.abstract.removeprefix(closed(note.title)))
    return [sentence for sentence in sentences[:2] if not sentence.startswith("Covers ")]


class Siblings:
    """What the subdirectories of one directory have in common, and so need not say."""

    def __init__(self, profiles: list[Profile]):
        profiles = [profile for profile in profiles if profile.notes]
        self._count = len(profiles)
        self._topics = Counter(key for p in profiles for key in {k for topic in p.topics for k in phrase_keys(topic)})
        self._openings = Counter(opening for p in profiles for opening in {_opening(lead) for lead in p.leads})
        self.digest = content_hash(
            repr((self._count, sorted(self._topics.items()), sorted(self._openings.items()))).encode()
        )[:16]
        """While this stays the same, so does the abstract of each sibling that has not changed itself."""

    def abstract(self, profile: Profile) -> str:
        if not profile.notes:
            return EMPTY
        title = closed(clip(profile.title, 20))
        leads = [lead for lead in profile.leads if self._openings[_opening(lead)] < max(3, self._count // 10)]
        lead = take(leads or (profile.leads if profile.notes - profile.dormant == 1 else []), 15, 48)
        if lead.casefold().startswith(profile.title.casefold()):
            title = ""
        opening = " ".join(filter(None, [title, lead]))
        if profile.notes - profile.dormant == 1 and lead:
            return opening
        return " ".join(filter(None, [opening, self._contents(profile, opening)]))

    def _contents(self, profile: Profile, opening: str) -> str:
        notes = profile.notes - profile.dormant
        if not notes:
            return f"{counted(profile.notes, 'note')}."
        are_chats = profile.chats >= 0.8 * notes
        sentence = counted(notes, "conversation" if are_chats else "note")
        if are_chats and 1 < len(profile.speakers) < 5:
            sentence += f" between {listed(profile.speakers)}"
        if profile.dated >= 0.6 * notes:
            sentence += f" {period(profile.first_date, profile.last_date)}"
        room = ABSTRACT_TOKENS - estimate_tokens(opening) - 2
        named = f"{sentence}{', including' if opening else ':'} {listed(profile.names)}"
        said = keys_in(opening)
        if profile.names and not are_chats and estimate_tokens(named) < room:
            if len(profile.names) > 2 and not any(name.endswith("/") for name in profile.names):
                return closed(named)
            sentence, said = f"{named}. Topics:", said | keys_in(named)
        else:
            sentence += ", about"
        topics = without_repeats(self._distinctive(profile), 4 if sentence.endswith(":") else 8, said)
        while topics and estimate_tokens(f"{sentence} {listed(topics)}.") > room:
            topics.pop()
        if topics:
            return f"{sentence} {listed(topics)}."
        sentence = sentence.removesuffix(". Topics:").removesuffix(", about")
        return closed(clip(f"{sentence}: {listed(profile.names)}" if are_chats and profile.names else sentence, room))

    def _distinctive(self, profile: Profile) -> list[str]:
        def score(topic: str) -> int:
            shared_by = max(min(self._topics[key] for key in phrase_keys(topic)), 1)
            return profile.topics[topic] * 10_000 // isqrt(10_000 * shared_by)

        return sorted(profile.topics, key=score, reverse=True)


def _opening(sentence: str) -> str:
    """Sentences that begin alike in many siblings come from a template."""
    return " ".join(re.findall(r"\w+", sentence.lower())[:4])
