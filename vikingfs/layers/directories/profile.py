"""What a directory holds, gathered from its children."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice, zip_longest

from ...models.estimate import clip
from ...notes.dates import MONTHS
from ...notes.markdown import slug
from ...patterns import lazy_regex
from ...uri import stem_of
from ..note import FRONT_PAGES
from ..sentences import after_title
from ..topics import keys_in
from ..words import phrase_keys

NOTE, FACT, SUMMARY = "note", "recorded fact", "summary of messages"
_DATE_WORDS = frozenset(
    f"{' '.join(MONTHS)} monday tuesday wednesday thursday friday saturday sunday week session part and th st nd rd".lower().split()
)
_GENERATED_NAME = lazy_regex(r"-[\da-f]{12}$")
_NAMELESS = lazy_regex(r"(?i)untitled\b|new note\b|session \S+, \d|\d{4}[ -][\da-f]{8}$|.*-[\da-f]{12}/$")
_DIGIT, _WORD = lazy_regex(r"\d"), lazy_regex(r"[^\W\d_]{2,}")
_JOINER = lazy_regex(r"_|(?<!\d)-|-(?!\d)")
_NARROW = lazy_regex(r"[\d_(]|[A-Z]{5}")
_PROFILE_TOPICS = 40
_MOST_NAMES = 24
_MOST_GISTS = 12
MOST_KINDS = 6
FEW = 7


@dataclass
class Profile:
    """What a directory holds. It depends on nothing outside the directory, and uses no floating point."""

    notes: int = 0
    dormant: int = 0
    """Notes that say nothing of what the directory is about, such as retracted facts, or nothing new."""
    summaries: int = 0
    """Those of the dormant notes that sum up messages."""
    title: str = ""
    leads: list[str] = field(default_factory=list)
    """Sentences that may introduce it, the most authoritative first."""
    kinds: dict[str, int] = field(default_factory=dict)
    names: list[str] = field(default_factory=list)
    """Its main children, the foremost first."""
    named: int = 0
    """How many children those stand for."""
    examples: dict[str, list[str]] = field(default_factory=dict)
    """By kind, where its own notes are of several. Otherwise by subdirectory."""
    gists: list[str] = field(default_factory=list)
    """A sentence from each of some notes whose names say nothing, such as dates."""
    shared: list[str] = field(default_factory=list)
    """Properties that most of its own notes have."""
    topics: dict[str, int] = field(default_factory=dict)
    """Phrases, each with the number of times that it has come up."""
    speakers: list[str] = field(default_factory=list)
    dated: int = 0
    first_date: str = ""
    last_date: str = ""

    @property
    def live(self) -> int:
        return self.notes - self.dormant


@dataclass(frozen=True)
class Child:
    name: str
    title: str
    abstract: str
    topics: Sequence[str] = ()
    speakers: Sequence[str] = ()
    kind: str = ""
    properties: Sequence[str] = ()
    gists: Sequence[str] = ()
    rating: int = 0
    tokens: int = 0
    date: str = ""
    first_link: str = ""
    chapters: Sequence[str] = ()
    profile: Profile | None = None
    """Set for a directory."""
    extract: str = ""
    """A directory's extractive abstract, if a model has written another."""
    dormant: bool = False
    is_name_flagged: bool = False

    @property
    def notes(self) -> int:
        return self.profile.notes if self.profile else 1

    @cached_property
    def label(self) -> str:
        name = "(masked name)" if self.is_name_flagged else " ".join(self.name.split())
        if self.profile:
            return self.profile.title if self.profile.title and _GENERATED_NAME.search(name) else f"{name}/"
        if self.title and (not _DIGIT.search(self.title) or self._has_words(self.title)):
            return self.title
        stem = stem_of(name).removesuffix(".excalidraw")
        stem = " ".join((stem.replace("_", " ") if " " in stem else _JOINER.sub(" ", stem)).split())
        return stem if not self.title or self._has_words(stem) else self.title

    @cached_property
    def label_keys(self) -> set[str]:
        return keys_in(self.label)

    def _has_words(self, label: str) -> bool:
        words = set(_WORD.findall(label.lower())) - _DATE_WORDS
        return bool(words.difference(" ".join(self.speakers).lower().split()))

    @cached_property
    def is_named(self) -> bool:
        """By more than a date, a number or its speakers."""
        return self._has_words(self.label) and not _NAMELESS.match(self.label)


def profile_of(name: str, children: list[Child]) -> Profile:
    profile = Profile()
    kinds, weights = Counter[str](), Counter[tuple[str, ...]]()
    spellings: dict[tuple[str, ...], str] = {}
    speakers: set[str] = set()
    dates: list[str] = []
    for child in children:
        below = child.profile or _profile_of_note(child)
        profile.notes += below.notes
        profile.dormant += below.dormant
        profile.summaries += below.summaries
        profile.dated += below.dated
        for kind, count in below.kinds.items():
            kinds[kind] += count
        speakers.update(below.speakers)
        dates += filter(None, (below.first_date, below.last_date))
        for topic, weight in below.topics.items():
            keys = phrase_keys(topic)
            weights[keys] = weights.get(keys, 0) + weight
            if spellings.setdefault(keys, topic)[0].isupper() and topic[0].islower():
                spellings[keys] = topic
    profile.kinds = dict(kinds.most_common(2 * MOST_KINDS))
    profile.topics = {spellings[keys]: weight for keys, weight in weights.most_common(_PROFILE_TOPICS)}
    profile.speakers = sorted(speakers)[:8]
    profile.first_date, profile.last_date = min(dates, default=""), max(dates, default="")
    # A fact can be retired by hand, and the layers far above it are not checked against it on each read.
    _introduce(
        profile,
        name,
        [child for child in children if not child.dormant and child.notes and child.kind not in (FACT, SUMMARY)],
    )
    return profile


def _profile_of_note(note: Child) -> Profile:
    if note.dormant or note.kind == SUMMARY:
        return Profile(1, dormant=1, summaries=int(note.kind == SUMMARY))
    # One word is seldom a subject, unless it is a name. A conversation's topics have come up twice already.
    phrases = (t for t in note.topics if " " in t or not t[1:].islower() or (note.speakers and t.istitle()))
    topics = dict.fromkeys(phrases, 2 if note.speakers else 1)
    return Profile(
        1,
        kinds={note.kind or NOTE: 1},
        topics=topics,
        speakers=[*note.speakers],
        dated=bool(note.date),
        first_date=note.date,
        last_date=note.date,
    )


def _introduce(profile: Profile, name: str, children: list[Child]) -> None:
    """Take a title and opening sentences from a front page, the page it links first, or a dominant child."""
    files = {child.name: child for child in children if not child.profile}
    by_stem = {stem_of(file_name).lower(): child for file_name, child in files.items()}
    front = next((by_stem[stem] for stem in (*FRONT_PAGES, name.lower()) if stem in by_stem), None)
    others = [child for child in children if child is not front]
    dominant = next((c.profile for c in others if c.profile and c.notes >= 0.75 * profile.notes), None)
    if front:
        profile.title = "" if front.title.lower() in FRONT_PAGES else front.title
        profile.leads = _lead(front)
        if not profile.leads and front.first_link in files:
            profile.leads = _lead(files[front.first_link])
    if dominant and (dominant.notes > 3 or len(children) == 1):
        profile.title = profile.title or dominant.title
        profile.leads = [*profile.leads, *dominant.leads][:4]
        for part in "names", "named", "examples", "gists", "shared":
            setattr(profile, part, getattr(dominant, part))
    elif len(children) == 1:
        only = children[0]
        profile.title, profile.leads = only.title, after_title(only.abstract, only.title)
        profile.gists, profile.names, profile.named = (
            _gists(only),
            [clip(only.label, 20)] * (only.is_named and only.label.lower() not in FRONT_PAGES),
            1,
        )
    else:
        _name_children(profile, others)
        chapters = next((child.chapters for child in children if len(child.chapters) > 3), ())
        if chapters and len(others) > _MOST_NAMES:  # its author has said what the main ones are
            profile.names = [clip(chapter, 20) for chapter in chapters]


def _lead(note: Child) -> list[str]:
    sentences = after_title(note.abstract, note.title)
    return [
        sentence
        for sentence in sentences[:2]
        if not sentence.startswith(("Covers ", "Links to ", "Nothing else ", "Code: "))
    ]


def _gists(note: Child) -> list[str]:
    sentences = (s for s in after_title(note.abstract, note.title) if len(keys_in(s)) > 1 or not s.isascii())
    own = (s for s in sentences if not re.match(r"\w+: \S+;|Shows |Gathers |Nothing else |An empty", s))
    return [*note.gists] or [clip(sentence, 44) for sentence in islice(own, 1)]


def _in_turns(lists: Iterable[Sequence[str]], most: int) -> list[str]:
    return [*dict.fromkeys(filter(None, chain.from_iterable(zip_longest(*lists))))][:most]


def _name_children(profile: Profile, children: list[Child]) -> None:
    named = [child for child in children if child.is_named]
    if 2 * sum(child.notes for child in named) < sum(child.notes for child in children):
        spread = children[:: len(children) // _MOST_GISTS + 1]
        gists = _in_turns(
            (child.profile.gists if child.profile else _gists(child) for child in spread), 3 * _MOST_GISTS
        )
        profile.gists = sorted(gists, key=lambda gist: gist.endswith("…"))[:_MOST_GISTS]
        below = [child.profile for child in children if child.profile]
        if 2 * sum(each.notes for each in below if each.names) > profile.live:
            profile.names = _in_turns((each.names for each in below), _MOST_NAMES)
            profile.named = sum(each.named or each.notes for each in below) + len(children) - len(below)
        return
    ranked, notes = _foremost(named) if len(children) > FEW else children, [c for c in children if not c.profile]
    labels = {
        clip(child.label.removesuffix("."), 20): child for child in ranked[:_MOST_NAMES] if child.label != profile.title
    }
    profile.names, profile.named = [*labels], len(children) - len(ranked[:_MOST_NAMES]) + len(labels)
    properties = Counter(pair for note in notes for pair in note.properties if not pair.startswith("tags:"))
    profile.shared = [pair for pair, count in properties.most_common(2) if count > max(2, len(children) * 3 // 5)]
    if len(notes) > FEW and 2 * sum(bool(note.kind) for note in notes) > profile.live and len(profile.kinds) > 1:
        for note in sorted(notes, key=lambda note: (-note.rating, -note.tokens.bit_length())):
            if note.is_named and len(examples := profile.examples.setdefault(note.kind or NOTE, [])) < 3:
                examples.append(clip(note.label, 12))
    elif len(children) <= FEW:
        for label, child in labels.items():
            inside = child.profile.names if child.profile and label.endswith("/") else []
            profile.examples[label] = [name for name in inside if len(name) < 32 and slug(name) != slug(label)][:2]


def _foremost(children: list[Child]) -> list[Child]:
    """Large directories, well-rated notes, and then short titles in the words that many others use."""
    keys = [child.label_keys for child in children]
    counts = Counter(chain.from_iterable(keys))
    everywhere = max(len(children) // 3, 4)

    def rank(place: int) -> tuple[int, ...]:
        shared = [counts[key] - 1 for key in keys[place] if counts[key] <= everywhere]
        is_narrow = len(children[place].label) > 45 or bool(_NARROW.search(children[place].label))
        central = 100 * sum(sorted(shared)[:2]) // (len(keys[place]) + 1) // (3 if is_narrow else 1)
        child = children[place]
        return child.notes + bool(child.profile), child.rating, central, child.tokens.bit_length()

    ranked = [children[place] for place in sorted(range(len(children)), key=rank, reverse=True)]
    if len(children) <= 2 * FEW:
        return ranked
    common = {key for key, count in counts.items() if count > everywhere}
    varied: list[Child] = []
    for child in ranked:
        if len(varied) < _MOST_NAMES and (
            child.profile or child.rating or len((own := child.label_keys) - common) * 2 >= len(own)
        ):
            varied.append(child)
            common |= child.label_keys
    return varied + [child for child in ranked[: FEW + len(varied)] if child not in varied][: max(FEW - len(varied), 0)]
