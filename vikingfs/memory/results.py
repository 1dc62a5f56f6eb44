"""What the memory verbs return. `--json` prints the same fields."""

from dataclasses import dataclass, field
from typing import Any

from ..results import Hit


@dataclass(frozen=True)
class MemoryEntry:
    text: str
    uri: str
    line: int
    in_snapshot: bool
    """False past the file's budget. The entry is still searchable."""


@dataclass(frozen=True)
class Remembered:
    uri: str
    action: str
    """`added`, `replaced`, `removed`, or `unchanged` for a duplicate."""
    text: str
    similar: list[str]
    """Other entries that say nearly the same."""
    warnings: list[str]


@dataclass(frozen=True)
class Snapshot:
    text: str
    tokens: int
    budget: int
    omitted: dict[str, int]
    """How many entries of each section did not fit."""
    frozen: bool = False


@dataclass(frozen=True)
class Recorded:
    id: str
    uri: str
    added: int
    skipped: int
    """Messages that were there already."""
    warnings: list[str]


@dataclass(frozen=True)
class Session:
    id: str
    uri: str
    title: str
    parent: str
    relation: str
    """`compaction`, `branch` or `delegation`, if it has a parent."""
    peer: str
    project: str
    started: str
    ended: str
    count: int
    committed: bool
    """Its summary covers all its messages."""
    topic: str = field(default="", kw_only=True)
    """Its title, or else how it began."""


@dataclass(frozen=True)
class Transcript(Session):
    summary: str
    messages: list[dict[str, Any]]
    """Exactly as they were given."""
    uris: list[str]
    """One for each message."""


@dataclass(frozen=True)
class Turn:
    session: str
    uri: str
    speaker: str
    date: str
    text: str
    matches: bool = False


@dataclass(frozen=True)
class SessionHit:
    """The matches in a session, and in the others that descend from the same first one."""

    id: str
    uri: str
    title: str
    date: str
    score: float
    lineage: list[str]
    """From the first ancestor down to this session."""
    summary: str
    turns: list[Turn]


@dataclass(frozen=True)
class Fact:
    id: str
    uri: str
    subject: str
    text: str
    status: str
    """`candidate`, `active`, `superseded` or `retracted`."""
    observer: str
    date: str
    evidence: list[str]
    source: str
    """`stated`, `extracted`, `model`, `review`, or `import:` and a kind."""
    confidence: float
    superseded_by: str
    warnings: list[str] = field(default_factory=list)
    is_rule: bool = False
    """It tells an agent how to act."""
    project: str = ""
    """Where it holds; empty for everywhere."""
    until: str = ""
    """It held from `date` up to this day. Empty while it holds."""


@dataclass(frozen=True)
class Committed(Recorded):
    summary: str
    summary_uri: str
    candidates: list[Fact]
    """The facts and rules that this call found. A rule is active already."""
    pending: int
    """Jobs that the chat model has yet to do for this session."""


@dataclass(frozen=True)
class Rung:
    first: int
    last: int
    """Places in the whole history, from 1. `recap(messages=(first, last))` opens the rung."""
    level: int
    """0 for a message, 1 for a rollup of ten, and so on."""
    uri: str
    """Empty for several rollups that were condensed to fit."""
    since: str
    until: str
    text: str
    about: str = ""
    """Its projects, and the title of a conversation that it opens."""


@dataclass(frozen=True)
class Recap:
    text: str
    tokens: int
    budget: int
    messages: int
    """How many the whole history holds."""
    rungs: list[Rung]
    warnings: list[str]


@dataclass(frozen=True)
class Peer:
    id: str
    uri: str
    name: str
    kind: str
    aliases: list[str]
    card: list[str]
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Action:
    action: str
    """`promote`, `supersede`, `retract`, `add`, `card`, `alias`, `merge`, `summary`, `correct`, or `conflict`, which changes nothing."""
    target: str
    """A fact, peer, alias or session."""
    text: str
    reason: str = ""


@dataclass(frozen=True)
class Plan:
    actions: list[Action]
    applied: bool
    remaining: int = 0
    """Actions past the limit, which the next run will take."""
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Skill:
    name: str
    uri: str
    description: str
    text: str = ""
    files: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Answer:
    text: str
    known: bool
    citations: list[Hit]
    """`[1]` in the text is the first of these."""
    by_model: bool
    warnings: list[str]
