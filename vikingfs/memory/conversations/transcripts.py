"""Sessions on disk: a folder for each, with its messages in numbered parts."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from datetime import date, datetime
from functools import cached_property

from ...checks import label, one_of
from ...editing.batch import Batch, salvage, writer_mark
from ...editing.erased import ErasedSession, text_mark
from ...errors import InputError, NotFoundError
from ...layers.striking import FORGOTTEN
from ...layout import SESSIONS
from ...notes.dates import spoken
from ...notes.fields import with_fields
from ...notes.frontmatter import parse_frontmatter
from ...notes.text import split_lines
from ...notes.transcript import pieces_of, written
from ...screening.findings import for_prompt
from ...uri import ROOT, stem_of, to_uri
from .folders import Folders, key_in, key_of, key_of_folder, names_in
from .messages import Message, Stored, day_of, fingerprint, moment_of, render_message

RELATIONS = ("compaction", "branch", "delegation")

_PART_BYTES = 24_000
_OPENING_LINES = 40
_ROLL = re.compile(r"^<!-- messages from (\d{1,12}):((?: [0-9a-f]{8})*) -->$", re.MULTILINE)
_PART = re.compile(r"(\d{4,9})-(\w+)")
_PART_NAME = re.compile(rf"{_PART.pattern}\.[mM][dD]")


@dataclass(frozen=True)
class About:
    """What every part's frontmatter says of the session. The last part decides."""

    title: str = ""
    parent: str = ""
    relation: str = ""
    peer: str = ""
    project: str = ""

    def checked(self) -> "About":
        for name, value in vars(self).items():
            if value != "":
                label(value, name)
        if self.relation and not self.parent:
            raise InputError("a relation needs a parent session")
        relation = one_of(self.relation or RELATIONS[0], RELATIONS, "relation") if self.parent else ""
        return About(self.title.strip(), self.parent.strip(), relation, self.peer.strip(), self.project.strip())


class SessionFiles:
    """Two machines that began the same session on different days leave it two folders."""

    def __init__(self, batch: Batch, key: str, folders: list[str], session_id: str):
        self.batch, self.key, self.folders, self._id = batch, key, folders, session_id
        files = [(folder, name) for folder in folders for name in names_in(batch.home, folder)[1]]
        self.notes = [f"{folder}/{name}" for folder, name in files if name[-3:].lower() == ".md"]
        numbered = [
            (int(found[1]), f"{folder}/{name}") for folder, name in files if (found := _PART_NAME.fullmatch(name))
        ]
        self.parts = [note for _, note in sorted(numbered)]

    @cached_property
    def erased(self) -> ErasedSession:
        return self.batch.erased.session(self.key)

    @property
    def is_known(self) -> bool:
        """It exists, or was purged."""
        return bool(self.parts or self.erased.parts)

    @cached_property
    def _last_fields(self) -> dict[str, str]:
        frontmatter = parse_frontmatter(split_lines(next(filter(None, map(self.batch.peek, reversed(self.parts))), "")))
        return {key: frontmatter.first(key) for key in ("session", *_fields(About()))} | {"date": frontmatter.date}

    @property
    def id(self) -> str:
        return self._id or self._last_fields["session"] or self.key

    @property
    def uri(self) -> str:
        return to_uri(self.folders[0] if self.folders else SESSIONS)

    @property
    def about(self) -> About:
        if not self.parts:
            return About(parent=self.erased.parent, relation=self.erased.relation)
        return About(*(self._last_fields[key] for key in _fields(About())))

    @property
    def day(self) -> str:
        return self._last_fields["date"]

    @cached_property
    def messages(self) -> list[Stored]:
        return self.messages_in(self.parts)

    def messages_in(self, parts: Sequence[str]) -> list[Stored]:
        messages: list[Stored] = []
        unfinished: dict[str, Stored] = {}  # a long message goes on in its writer's next part
        for path in parts:
            lines, stem = split_lines(self.batch.peek(path)), stem_of(path)
            writer, numbers = stem.partition("-")[2], set()
            day = parse_frontmatter(lines).date
            near = messages[-1].moment if messages else moment_of(day or 0)
            for piece in pieces_of(lines):
                message = unfinished.get(writer)
                if piece.head or message is None or message.number != piece.number:
                    key = f"{self.key}/{stem}#{piece.number}" + (f"@{piece.start}" if piece.number in numbers else "")
                    assert near is not None
                    message = Stored.from_head(key, path, piece.number, piece.head, piece.speaker, near)
                    message.filed_under = day
                    messages.append(message)
                    numbers.add(piece.number)
                    unfinished[writer], near = message, message.moment
                message.pieces.append((piece.field, written(piece, lines), bool(piece.speaker)))
        return _once_each(messages) if len(unfinished) > 1 else messages

    def takes_over_from(self, earlier: "SessionFiles") -> bool:
        """Whether its files are as an earlier batch found them. If so, they are not parsed again."""
        is_same = self.notes == earlier.notes and all(self.batch.peek(n) == earlier.batch.peek(n) for n in self.notes)
        if is_same:
            self.messages = earlier.messages
        return is_same

    @property
    def has_one_writer(self) -> bool:
        ending = self.parts[-1][self.parts[-1].rfind("-") :] if self.parts else ""
        return all(part.endswith(ending) for part in self.parts)

    def _stands_alone(self, part: str) -> bool:
        """Its first message begins in it and has a time, so it reads the same without the parts before."""
        first = next(iter(pieces_of(self.batch.peek(part).split("\n", _OPENING_LINES)[:-1])), None)
        return (
            first is not None and Stored.from_head("", "", 0, first.head, "", datetime.min).moment is not datetime.min
        )

    def start_for(self, place: int) -> int:
        """The place in `parts` from which to read, for the one at this place to be read rightly."""
        return next((at for at in range(place, 0, -1) if self._stands_alone(self.parts[at])), 0)

    def messages_around(self, part: str) -> list[Stored]:
        """All that begin in that part, to their ends, and perhaps some more."""
        place = self.parts.index(part)
        end = next((at for at in range(place + 1, len(self.parts)) if self._stands_alone(self.parts[at])), None)
        return self.messages_in(self.parts[self.start_for(place) : end])

    @cached_property
    def first_key(self) -> str:
        return next((first.key for part in self.parts for first in self.messages_in([part])), "")

    @property
    def given(self) -> list[Stored]:
        """Its messages, and with no pieces those that their owner has deleted."""
        given = list(self.messages)
        present = {(message.path, message.number) for message in given}
        prints = {(message.number, message.fingerprint) for message in given}
        gone = [(path, n, print_, Message()) for path in self.parts for n, print_ in roll_of(self._remains(path))]
        gone += [(name, int(n), *found) for name, part in self.erased.parts.items() for n, found in part.items()]
        for path, number, print_, details in gone:
            if (path, number) not in present and (number, print_) not in prints:
                given.append(Stored("", path, number, details, print_, datetime.min))
        if len(given) > len(self.messages):
            given.sort(key=lambda message: (place_of(message.path), message.path, message.number))
        return given

    def add(self, messages: Sequence[Message], given: About) -> None:
        """Reads and writes only the last part, and only if this machine began it."""
        given = replace(given, title="") if self.erased.parts and text_mark(given.title) in self.batch.erased else given
        given = replace(given, title=self.batch.erased.without_forgotten(given.title))
        about = replace(self.about, **{name: value for name, value in vars(given).items() if value})
        now, writer = datetime.now().astimezone(), writer_mark(self.batch.home)
        days = [day_of(moment_of(message.get("timestamp")) or now) for message in messages]
        day = days[0] if days else self.day or date.today().isoformat()
        if not self.folders:
            slug = "-".join(re.findall(r"[a-z0-9]+", for_prompt(about.title or self.id).lower()))[:40].strip("-")
            self.folders.append(f"{SESSIONS}/{day[:4]}/{day[5:7]}/{'-'.join(filter(None, [day, slug, self.key]))}")
        number = self.last_number()
        part = None
        is_ours = self.parts and stem_of(self.parts[-1]).endswith(f"-{writer}")
        if is_ours and place_of(self.parts[-1]) == self._last_place() and (text := self.batch.peek(self.parts[-1])):
            part = _Part(self.parts[-1], self.day, with_fields(text, _fields(about)) if about != self.about else text)
            if any(old not in ("", new) for old, new in zip(astuple(self.about), astuple(about), strict=True)):
                self.batch.put(part.path, part.text())  # what is replaced may have been typed by hand
        elif messages or not self.parts or about != self.about:
            part = self._next_part(None, day, about, writer)
        for message, day in zip(messages, days, strict=True):
            number += 1
            for place, piece in enumerate(render_message(number, message, now)):
                piece = self.batch.erased.without_forgotten(piece, FORGOTTEN)
                if part is None or day > part.day or part.size + len(piece.encode()) > _PART_BYTES:
                    part = self._next_part(part, day, about, writer)
                part.take(piece, [] if place else [(number, fingerprint(message))])
        if part:
            self._put(part)
        for cached in "messages", "first_key", "_last_fields":
            self.__dict__.pop(cached, None)

    def _next_part(self, full: "_Part | None", day: str, about: About, writer: str) -> "_Part":
        if full:
            self._put(full)
            day = max(day, full.day)
        self.parts.append(f"{self.folders[-1]}/{self._last_place() + 1:04}-{writer}.md")
        title = f"# {about.title or f'Session {self.id}'}, {spoken(day)}\n\n<!-- messages from 0: -->"
        return _Part(self.parts[-1], day, with_fields(title, {"session": self.id, "date": day} | _fields(about)))

    def _remains(self, part: str) -> str:
        """A damaged part may be mended, so what it still lists is not recorded again."""
        return self.batch.peek(part) or salvage(self.batch.home.locate(part))

    def _put(self, part: "_Part") -> None:
        is_new = self.batch.read(part.path) is None
        self.batch.put(part.path, part.text(), keep=False, quoting=self.parts[-2:-1] if is_new else ())

    def _last_place(self) -> int:
        return max(map(place_of, (*self.parts[-1:], *self.erased.parts)), default=0)

    def last_number(self) -> int:
        """A deleted message's number is not used again, since a fact may cite it."""
        numbers = [int(number) for part in self.erased.parts.values() for number in part]
        for text in map(self._remains, reversed(self.parts)):
            if found := [*(piece.number for piece in pieces_of(split_lines(text))), *dict(roll_of(text))]:
                return max(numbers + found)
        return max(numbers, default=0)


def place_of(part: str) -> int:
    return int(found[1]) if (found := _PART.fullmatch(stem_of(part))) else 0


def roll_of(text: str) -> list[tuple[int, str]]:
    """The numbers and fingerprints of the messages that a part was given, which outlast their deletion by hand."""
    return list(enumerate(roll[2].split(), int(roll[1]))) if (roll := _ROLL.search(text)) else []


class _Part:
    def __init__(self, path: str, day: str, text: str):
        self.path, self.day, self.size = path, day, len(text.encode())
        self._texts, self._roll = [text.rstrip("\n") + "\n\n"], roll_of(text)

    def take(self, piece: str, roll: list[tuple[int, str]]) -> None:
        self._texts.append(piece)
        self._roll += roll
        self.size += len(piece.encode()) + 9 * len(roll)

    def text(self) -> str:
        first, prints = self._roll[0][0] if self._roll else 0, "".join(f" {print_}" for _, print_ in self._roll)
        return _ROLL.sub(f"<!-- messages from {first}:{prints} -->", "".join(self._texts), count=1).rstrip("\n") + "\n"


def _once_each(messages: list[Stored]) -> list[Stored]:
    """Two machines may each have recorded the same conversation."""
    kept, counts = [], Counter[tuple[object, ...]]()
    for message in messages:
        stamps = message.details.get("id"), message.details.get("timestamp")
        same = (message.fingerprint or message.key, repr(stamps) if stamps != (None, None) else message.number)
        counts[own := (*same, stem_of(message.path).partition("-")[2])] += 1
        if counts[own] > counts[same]:
            counts[same] += 1
            kept.append(message)
    return kept


def _fields(about: About) -> dict[str, str]:
    """Not `title`: that would replace the heading, with its date, as the note's title."""
    return {"topic" if name == "title" else name: value for name, value in vars(about).items()}


class Library:
    """The sessions of a workspace, each read when it is first needed."""

    def __init__(self, batch: Batch):
        self._batch, self.folders = batch, Folders(batch.home)
        self._opened: dict[str, SessionFiles] = {}

    def with_key(self, key: str, session_id: str = "") -> SessionFiles:
        if key not in self._opened:
            self._opened[key] = SessionFiles(self._batch, key, self.folders.of(key), session_id)
        return self._opened[key]

    def get(self, session_id: str) -> SessionFiles:
        """It has no parts if it does not exist."""
        session_id = label(session_id, "the session id")
        return self.with_key(key_of(session_id), session_id)

    def existing(self, session_id: str, what: str = "session") -> SessionFiles:
        if not (session := self.get(session_id)).parts:
            raise NotFoundError(f"there is no {what} {session_id!r}; `session list` shows the ids")
        return session

    def holding(self, path: str) -> SessionFiles | None:
        return session if (key := key_in(path)) and (session := self.with_key(key)).parts else None

    def uri_now(self, uri: str) -> str:
        """Of something in a session's folder, which may have been moved."""
        folder, _, name = uri.rpartition("/")
        if self.folders.has(folder.removeprefix(ROOT)) or not folder.startswith(to_uri(f"{SESSIONS}/")):
            return uri
        folders = [to_uri(now) for now in self.folders.by_key.get(key_of_folder(folder), ())]
        return f"{folders[0]}/{name}" if folders and folder not in folders else uri

    def all(self) -> list[SessionFiles]:
        return [session for key in self.folders.by_key if (session := self.with_key(key)).parts]

    def lineage(self, session: SessionFiles) -> list[str]:
        """From the first ancestor down. It may name a parent that has since been removed."""
        ids = [session.id]
        while (parent := session.about.parent) and parent not in ids:
            ids.insert(0, parent)
            session = self.with_key(key_of(parent), parent)
        return ids
