"""A directory's abstract: what kinds of thing it holds, and the main ones."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice, zip_longest

from ..hashing import content_hash
from ..models.estimate import clip, estimate_tokens
from ..notes.dates import MONTHS, period
from ..patterns import lazy_regex
from ..uri import stem_of
from .languages import is_english
from .note import ABSTRACT_TOKENS, CONVERSATION
from .sentences import closed, joined, split_sentences, take
from .topics import keys_in, without_repeats
from .words import EMPTY, counted, listed, phrase_keys, some_of

FRONT_PAGES = ("readme", "index", "_index", "skill", "home", "overview", "about", "peer", "card")
NOTE = "note"
_DATE_WORDS = frozenset(
    f"{' '.join(MONTHS)} monday tuesday wednesday thursday friday saturday sunday week session part and th st nd rd".lower().split()
)
_NAMELESS = lazy_regex(r"(?i)untitled\b|new note\b")
_PROFILE_TOPICS = 40
_MOST_NAMES = 24
_MOST_GISTS = 8
_MOST_KINDS = 6
_FEW = 7


@dataclass
class Profile:
    """What a directory holds. It depends on nothing outside the directory, and uses no floating point."""

    notes: int = 0
    dormant: int = 0
    """Notes that say nothing of what the directory is about, such as retracted facts."""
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
    """Phrases, each with the number of notes that are about it."""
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
        if self.profile:
            return f"{name}/"
        stem = stem_of(name).removesuffix(".excalidraw")
        stem = " ".join(re.sub(r"_" if " " in stem else r"_|(?<!\d)-|-(?!\d)", " ", stem).split())
        return (
            stem
            if not self.title
            or (re.search(r"\d", self.title) and not self._has_words(self.title) and self._has_words(stem))
            else self.title
        )

    def _has_words(self, label: str) -> bool:
        words = set(re.findall(r"[^\W\d_]{2,}", label.lower())) - _DATE_WORDS
        return bool(words.difference(" ".join(self.speakers).lower().split()))

    @property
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
        profile.dated += below.dated
        kinds.update(below.kinds)
        speakers.update(below.speakers)
        dates += filter(None, (below.first_date, below.last_date))
        for topic, weight in below.topics.items():
            keys = phrase_keys(topic)
            weights[keys] += weight
            if keys not in spellings or (topic[0].islower() and spellings[keys][0].isupper()):
                spellings[keys] = topic
    profile.kinds = dict(kinds.most_common(2 * _MOST_KINDS))
    profile.topics = {spellings[keys]: weight for keys, weight in weights.most_common(_PROFILE_TOPICS)}
    profile.speakers = sorted(speakers)[:8]
    profile.first_date, profile.last_date = min(dates, default=""), max(dates, default="")
    _introduce(profile, name, [child for child in children if not child.dormant and child.notes])
    return profile


def _profile_of_note(note: Child) -> Profile:
    if note.dormant:
        return Profile(1, dormant=1)
    # One word is seldom a subject, unless it is a name.
    topics = {
        topic: 1
        for topic in note.topics
        if " " in topic or not topic[1:].islower() or (note.speakers and topic.istitle())
    }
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
        profile.title, profile.leads = only.title, split_sentences(only.abstract.removeprefix(closed(only.title)))
        profile.gists, profile.names, profile.named = (
            _gists(only),
            [clip(only.label, 20)] * (only.is_named and only.label.lower() not in FRONT_PAGES),
            1,
        )
    else:
        _name_children(profile, others)


def _lead(note: Child) -> list[str]:
    sentences = split_sentences(note.abstract.removeprefix(closed(note.title)))
    return [
        sentence
        for sentence in sentences[:2]
        if not sentence.startswith(("Covers ", "Links to ", "Nothing else ", "Code: "))
    ]


def _gists(note: Child) -> list[str]:
    sentences = (
        s
        for s in split_sentences(note.abstract.removeprefix(closed(note.title)))
        if len(keys_in(s)) > 1 or not s.isascii()
    )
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
    ranked, notes = _foremost(named) if len(children) > _FEW else children, [c for c in children if not c.profile]
    labels = {clip(child.label, 20): child for child in ranked[:_MOST_NAMES] if child.label != profile.title}
    profile.names, profile.named = [*labels], len(children) - len(ranked[:_MOST_NAMES]) + len(labels)
    properties = Counter(pair for note in notes for pair in note.properties if not pair.startswith("tags:"))
    profile.shared = [pair for pair, count in properties.most_common(2) if count > max(2, len(children) * 3 // 5)]
    if len(notes) > _FEW and 2 * sum(bool(note.kind) for note in notes) > profile.live and len(profile.kinds) > 1:
        for note in sorted(notes, key=lambda note: (-note.rating, -note.tokens.bit_length())):
            if note.is_named and len(examples := profile.examples.setdefault(note.kind or NOTE, [])) < 3:
                examples.append(clip(note.label, 12))
    elif len(children) <= _FEW:
        profile.examples = {
            label: [clip(name, 8) for name in c.profile.names[:2]] for label, c in labels.items() if c.profile
        }


def _foremost(children: list[Child]) -> list[Child]:
    """Large directories, well-rated notes, and then short titles in the words that many others use."""
    keys = [keys_in(child.label) for child in children]
    counts = Counter(chain.from_iterable(keys))
    everywhere = max(len(children) // 3, 4)

    def rank(place: int) -> tuple[int, ...]:
        shared = [counts[key] - 1 for key in keys[place] if counts[key] <= everywhere]
        is_narrow = len(children[place].label) > 45 or any(map(str.isdigit, children[place].label))
        central = 100 * sum(sorted(shared)[:2]) // (len(keys[place]) + 1) // (3 if is_narrow else 1)
        child = children[place]
        return child.notes + bool(child.profile), child.rating, central, child.tokens.bit_length()

    ranked = [children[place] for place in sorted(range(len(children)), key=rank, reverse=True)]
    if len(children) <= 2 * _FEW:
        return ranked
    common = {key for key, count in counts.items() if count > everywhere}
    varied: list[Child] = []
    for child in ranked:
        if len(varied) < _MOST_NAMES and (
            child.profile
            or child.rating
            or len((own := keys_in(child.label)) - common) * 2 > len(own & counts.keys()) - 1
        ):
            varied.append(child)
            common |= keys_in(child.label)
    return varied or ranked


class Siblings:
    """What the subdirectories of one directory have in common, and so need not say."""

    def __init__(self, profiles: list[Profile]):
        profiles = [profile for profile in profiles if profile.notes]
        self._usual = max(3, len(profiles) // 10)
        self._phrases = Counter(keys for p in profiles for keys in {*map(phrase_keys, (*p.topics, *p.names))})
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
            lead = take([lead for lead in profile.leads if self._openings[_opening(lead)] < self._usual], 15, 44)
        opening = joined(["" if lead.casefold().startswith(profile.title.casefold()) else title, lead])
        if profile.live == 1 and lead:
            return opening
        return joined([opening, self._contents(profile, opening)])

    def _contents(self, profile: Profile, opening: str) -> str:
        if not profile.live:
            return f"{counted(profile.notes, NOTE)}."
        room = ABSTRACT_TOKENS - estimate_tokens(opening) - 2
        in_english = is_english(" ".join([opening, *profile.names[:8], *profile.gists[:4]]))
        head = _count(profile) if in_english else counted(profile.live, NOTE)
        if profile.examples.keys() & profile.kinds.keys() and in_english:
            return _by_kind(profile, room)
        shared = f"Most have {listed(profile.shared)}." if profile.shared and in_english else ""
        room -= estimate_tokens(head + shared) + 2
        names = profile.names if profile.named <= _FEW else self._unusual(profile.names)
        topics = self._topics(profile, keys_in(f"{opening} {' '.join(names[:6])}")) if in_english else []
        opened = [f"{name} ({', '.join(inside)})" if (inside := profile.examples.get(name)) else name for name in names]
        names = opened if estimate_tokens(", ".join(opened)) < room - 5 else names
        if names:
            is_whole = profile.named == len(names) and estimate_tokens(", ".join(names)) < room - 3
            share = room if is_whole or len(topics) < 2 else room * 3 // 5
            if is_whole or not in_english:
                head += f": {some_of(names, share, profile.named, in_english=in_english)}"
            else:
                head += f", such as {listed(_fitting(names, share - 3))}"
            room = ABSTRACT_TOKENS - estimate_tokens(f"{opening} {head} {shared}") - 6
            topics = _fitting(topics, room) if not is_whole or names[0].endswith("/") else []
            return joined(
                [closed(head), shared, f"Topics include {listed(topics)}." if len(topics) > 1 and room > 8 else ""]
            )
        topics = _fitting(topics, room // 3) if profile.live > 3 and len(topics) > 1 else []
        head = closed(f"{head}, on {listed(topics)}" if topics else head)
        return joined([head, *_fitting(profile.gists, ABSTRACT_TOKENS - estimate_tokens(f"{opening} {head}"))])

    def _unusual(self, phrases: list[str]) -> list[str]:
        return [phrase for phrase in phrases if self._phrases[phrase_keys(phrase)] < self._usual] or phrases

    def _topics(self, profile: Profile, said: set[str]) -> list[str]:
        """A phrase that several notes are about is a real one."""
        recurring = [topic for topic, notes in profile.topics.items() if notes > 1]
        return without_repeats(self._unusual(recurring), 6, said | keys_in(" ".join(profile.speakers)))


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
    kinds = [*profile.kinds][:_MOST_KINDS]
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


def _fitting(texts: list[str], room: int) -> list[str]:
    kept = []
    for text in texts:
        if (cost := estimate_tokens(text) + 1) <= room:
            kept.append(text)
            room -= cost
    return kept


def _opening(sentence: str) -> str:
    """Sentences that begin alike in many siblings come from a template."""
    return " ".join(re.findall(r"\w+", sentence.lower().rpartition(": ")[2])[:4])
