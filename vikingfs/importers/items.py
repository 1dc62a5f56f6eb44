"""What a reader finds in a source, before it is written into the workspace."""

from dataclasses import dataclass, field
from typing import Any

from ..memory.conversations.transcripts import About


@dataclass(frozen=True)
class Skipped:
    what: str
    reason: str


class Failed(Skipped):
    """A file that could not be read to its end."""


@dataclass(frozen=True)
class Curated:
    target: str
    text: str


@dataclass(frozen=True)
class Note:
    path: str
    text: str
    origin: str
    spare_path: str = ""
    """Where it goes if `path` holds something else."""


@dataclass(frozen=True)
class JournalEntry:
    """Appended to a note, since its source drops old entries."""

    path: str
    heading: str
    text: str


@dataclass(frozen=True)
class SkillFolder:
    location: str


@dataclass(frozen=True)
class ImportedChat:
    id: str
    messages: list[dict[str, Any]]
    """In the OpenAI form."""
    about: About = field(default_factory=About)
    summary: str = ""


@dataclass(frozen=True)
class Person:
    id: str
    name: str = ""
    kind: str = ""
    aliases: tuple[str, ...] = ()


@dataclass(frozen=True)
class Statement:
    subject: str
    text: str
    status: str
    observer: str = ""
    day: str = ""
    confidence: float = 1.0
    evidence: tuple[str, ...] = ()
    """Ids of messages."""


@dataclass(frozen=True)
class Card:
    subject: str
    lines: list[str]
    observer: str = ""


SourceItem = Skipped | Curated | Note | JournalEntry | SkillFolder | ImportedChat | Person | Statement | Card


@dataclass
class Imported:
    """What `import` and `add` return. The counts are by kind of thing, such as `messages` or `files`."""

    added: dict[str, int] = field(default_factory=dict)
    updated: dict[str, int] = field(default_factory=dict)
    unchanged: dict[str, int] = field(default_factory=dict)
    skipped: list[Skipped] = field(default_factory=list)
    failed: list[Skipped] = field(default_factory=list)
    """Files that could not be read to their end, or converted."""
    warnings: list[str] = field(default_factory=list)
    dry_run: bool = False

    def count(self, outcome: str, kind: str, number: int = 1) -> None:
        if number:
            counts = getattr(self, outcome)
            counts[kind] = counts.get(kind, 0) + number
