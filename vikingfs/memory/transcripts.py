"""Sessions on disk: a folder for each, with its messages in numbered parts."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import cached_property

from ..errors import InputError, NotFoundError
from ..tree.dates import spoken
from ..tree.files import content_hash
from ..tree.frontmatter import parse_frontmatter
from ..tree.home import Home
from ..tree.screening import for_prompt
from ..tree.text import split_lines
from ..tree.transcript import pieces_of, written
from ..uri import name_of, stem_of, to_uri
from .batch import Batch, entries_in, writer_mark
from .fields import label, one_of, with_fields
from .messages import Message, Stored, moment_of, render_message

SESSIONS = "sessions"
LADDER = "sessions/ladder"
RELATIONS = ("compaction", "branch", "delegation")

_PART_BYTES = 24_000
_FOLDER = re.compile(r".*-([0-9a-f]{12})")
_PART = re.compile(r"(\d{4,9})-(\w+)")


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


def key_of(session_id: str) -> str:
    return content_hash(session_id.encode())[:12]


def session_folders(home: Home, directory: str = SESSIONS) -> Iterator[tuple[str, str]]:
    """(key, path). A folder may be moved within `sessions/` or renamed, as long as its name ends in its key."""
    for folder in entries_in(home, directory)[0]:
        if found := _FOLDER.fullmatch(name_of(folder)):
            yield found[1], folder
        elif folder != LADDER:
            yield from session_folders(home, folder)


class SessionFiles:
    """Two machines that began the same session on different days leave it two folders."""

    def __init__(self, batch: Batch, key: str, folders: list[str], session_id: str = ""):
        self.batch, self.key, self.folders, self._id = batch, key, folders, session_id
        self.notes = [note for folder in folders for note in entries_in(batch.home, folder)[1]]
        numbered = ((found, note) for note in self.notes if (found := _PART.fullmatch(stem_of(note))))
        self.parts = [note for *_, note in sorted((int(found[1]), note) for found, note in numbered)]

    @cached_property
    def _last_fields(self) -> dict[str, str]:
        frontmatter = parse_frontmatter(split_lines(self.batch.read(self.parts[-1]) or "") if self.parts else [])
        return {key: frontmatter.first(key) for key in ("session", *_fields(About()))} | {"date": frontmatter.date}

    @property
    def id(self) -> str:
        return self._id or self._last_fields["session"] or self.key

    @property
    def uri(self) -> str:
        return to_uri(self.folders[0])

    @property
    def about(self) -> About:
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
            lines, stem = split_lines(self.batch.read(path) or ""), stem_of(path)
            writer, numbers = stem.partition("-")[2], set()
            near = messages[-1].moment if messages else moment_of(parse_frontmatter(lines).date or 0)
            for piece in pieces_of(lines):
                message = unfinished.get(writer)
                if piece.head or message is None or message.number != piece.number:
                    key = f"{self.key}/{stem}#{piece.number}" + f"@{piece.start}" * (piece.number in numbers)
                    assert near is not None
                    message = Stored.from_head(self.id, key, path, piece.number, piece.head, piece.speaker, near)
                    messages.append(message)
                    numbers.add(piece.number)
                    unfinished[writer], near = message, message.moment
                message.pieces.append((piece.field, written(piece, lines), bool(piece.speaker)))
        return messages

    def add(self, messages: Sequence[Message], given: About) -> None:
        """Reads and writes only the last part, and only if this machine began it."""
        about = replace(self.about, **{name: value for name, value in vars(given).items() if value})
        now, writer = datetime.now().astimezone(), writer_mark(self.batch.home)
        days = [(moment_of(message.get("timestamp")) or now).date().isoformat() for message in messages]
        day = days[0] if days else self.day or date.today().isoformat()
        if not self.folders:
            slug = "-".join(re.findall(r"[a-z0-9]+", for_prompt(about.title or self.id).lower()))[:40].strip("-")
            self.folders.append(f"{SESSIONS}/{day[:4]}/{day[5:7]}/{'-'.join(filter(None, [day, slug, self.key]))}")
        number = self._last_number()
        is_open = bool(self.parts) and stem_of(self.parts[-1]).endswith(f"-{writer}")
        if is_open:
            text = self.batch.read(self.parts[-1]) or ""
            text = (with_fields(text, _fields(about)) if about != self.about else text).rstrip("\n") + "\n\n"
        pending, size, part_day = ([text], len(text.encode()), self.day) if is_open else ([], 0, "")

        def close() -> None:
            if pending:
                self.batch.put(self.parts[-1], "".join(pending).rstrip("\n") + "\n", keep=False)

        def begin(day: str) -> None:
            nonlocal pending, size, part_day
            close()
            place = int(name_of(self.parts[-1]).partition("-")[0]) + 1 if self.parts else 1
            self.parts.append(f"{self.folders[-1]}/{place:04}-{writer}.md")
            title = f"# {about.title or f'Session {self.id}'}, {spoken(day)}\n\n"
            pending, part_day = [with_fields(title, {"session": self.id, "date": day} | _fields(about))], day
            size = len(pending[0].encode())

        if not is_open and (messages or not self.parts or about != self.about):
            begin(day)
        for message, day in zip(messages, days, strict=True):
            number += 1
            for piece in render_message(number, message, now):
                if day > part_day or size + len(piece.encode()) > _PART_BYTES:
                    begin(max(day, part_day))
                pending.append(piece)
                size += len(piece.encode())
        close()
        for cached in "messages", "_last_fields":
            self.__dict__.pop(cached, None)

    def _last_number(self) -> int:
        parts = (pieces_of(split_lines(self.batch.read(path) or "")) for path in reversed(self.parts))
        return max((piece.number for piece in next(filter(None, parts), ())), default=0)


def _fields(about: About) -> dict[str, str]:
    """Not `title`: that would replace the heading, with its date, as the note's title."""
    return {"topic" if name == "title" else name: value for name, value in vars(about).items()}


class Library:
    """The sessions of a workspace, each read when it is first needed."""

    def __init__(self, batch: Batch):
        self._batch = batch
        self._folders: dict[str, list[str]] = {}
        self._opened: dict[str, SessionFiles] = {}
        for key, folder in session_folders(batch.home):
            self._folders.setdefault(key, []).append(folder)

    def _open(self, key: str, session_id: str = "") -> SessionFiles:
        if key not in self._opened:
            self._opened[key] = SessionFiles(self._batch, key, self._folders.get(key, []), session_id)
        return self._opened[key]

    def get(self, session_id: str) -> SessionFiles:
        """It has no parts if it does not exist."""
        session_id = label(session_id, "the session id")
        return self._open(key_of(session_id), session_id)

    def existing(self, session_id: str, what: str = "session") -> SessionFiles:
        if not (session := self.get(session_id)).parts:
            raise NotFoundError(f"there is no {what} {session_id!r}; `session list` shows the ids")
        return session

    def holding(self, path: str) -> SessionFiles | None:
        found = _FOLDER.fullmatch(name_of(path.rpartition("/")[0]))
        return session if found and (session := self._open(found[1])).parts else None

    def all(self, *, even_empty: bool = False) -> list[SessionFiles]:
        return [session for key in self._folders if (session := self._open(key)).parts or even_empty]

    def lineage(self, session: SessionFiles) -> list[str]:
        """From the first ancestor down. It may name a parent that has since been removed."""
        ids = [session.id]
        while (parent := session.about.parent) and parent not in ids:
            ids.insert(0, parent)
            session = self._open(key_of(parent), parent)
        return ids
