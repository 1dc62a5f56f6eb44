"""What the verbs return. `--json` prints the same fields."""

from dataclasses import dataclass, field

REFUSED_BELOW = 0.5
"""The confidence that `recall` needs."""
NOTHING_ON_IT = "Nothing here seems to bear on the question."


@dataclass(frozen=True)
class Entry:
    """A node, as `ls`, `tree` and `glob` list it."""

    uri: str
    name: str
    kind: str
    """`file`, `directory`, or `attachment` for a file that is not indexed."""
    is_dir: bool
    abstract: str
    title: str = ""
    size: int = 0
    tokens: int = 0
    """An estimate for the full text; for a directory, of all notes below it."""
    notes: int = 0
    date: str = ""
    depth: int = 1


@dataclass(frozen=True)
class Ranked(Entry):
    """An entry of a listing for a question. Its abstract quotes what bears on that, each quotation after its lines."""

    score: float = 0.0
    folded: int = 0
    """How many entries beside it are left out, having little or nothing on the question."""
    warning: str = ""


def folded_line(count: int) -> str:
    return f"… {count:,} more with little or nothing on it" if count else ""


@dataclass(frozen=True)
class Stat(Entry):
    modified: str = ""
    lines: int = 0
    hash: str = ""
    """SHA-256 of the file's bytes, for `expected_hash`."""
    tags: list[str] = field(default_factory=list)
    indexed: bool = False
    pinned: list[str] = field(default_factory=list)
    warning: str = ""


@dataclass(frozen=True)
class Match:
    """A line that `grep` found."""

    uri: str
    line: int
    text: str
    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Hit:
    uri: str
    start_line: int
    end_line: int
    """Lines on disk, from 1, inclusive. Both are 0 for a directory."""
    score: float
    text: str
    headings: list[str] = field(default_factory=list)
    layer: str = "full"
    date: str = ""
    project: str = ""
    """Of a conversation or a rule."""
    outdated: bool = False
    """`recall` has found something later that may have changed it."""
    copies: list[str] = field(default_factory=list)
    """Other notes that `find` saw the same text in."""


@dataclass(frozen=True)
class Step:
    uri: str
    score: float
    action: str
    """`opened`, `passed`, or `followed` for a file reached by a link, or by the second round of `deep`."""
    why: str
    is_dir: bool = False
    words: list[str] = field(default_factory=list)
    """Those of the query that it holds. For a node that was not opened, only its name is looked at."""
    linked_from: str = ""


@dataclass(frozen=True)
class Found:
    hits: list[Hit]
    trace: list[Step]
    confidence: float = 0.0
    """From 0 to 1: how likely it is that the workspace holds something on the subject at all."""
    pending: int = 0
    """Abstracts and passages that have no vector yet. Keywords cover them."""
    warnings: list[str] = field(default_factory=list)
    searched_for: str = ""
    """The query with its typos corrected, if it had any."""


@dataclass(frozen=True)
class Recalled:
    text: str
    tokens: int
    refused: bool
    reason: str
    """Why it was refused; otherwise empty."""
    hits: list[Hit]
    """The parts of `text`. Pass them as `exclude` to get only what is new."""
    budget: int
    confidence: float
    pending: int
    warnings: list[str]
    unmatched: list[str] = field(default_factory=list)
    """The question's words that no note has."""
    searched_for: str = ""
    """The question with its typos corrected, if it had any."""


@dataclass(frozen=True)
class Link:
    source: str
    line: int
    target: str
    """A URI; for a broken link, what was written."""
    heading: str


@dataclass(frozen=True)
class Links:
    uri: str
    outgoing: list[Link]
    incoming: list[Link]
    broken: list[Link]


@dataclass(frozen=True)
class Evaluation:
    questions: int
    scores: dict[str, float]
    milliseconds: float
    """The median search."""
    missed: list[str]
    """Questions none of whose evidence was found."""
    pending: int


@dataclass(frozen=True)
class Change:
    uri: str
    action: str
    hash: str | None = None
    kept: str | None = None
    """Where the earlier content now lies in the history folder."""
    moved_from: str | None = None
    updated: list[str] = field(default_factory=list)
    """Other notes that were changed with it."""
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Holder:
    kind: str
    """`transcript`, `fact`, `card`, `entry`, `note`, `summary`, `rollup`, `sidecar`, `history`, `snapshot` or `index`."""
    uri: str
    line: int
    sentence: str


@dataclass(frozen=True)
class Forgotten:
    places: list[Holder]
    applied: bool
    warnings: list[str]


@dataclass(frozen=True)
class Version:
    """What a node held just before a change."""

    id: str
    time: str
    action: str
    uri: str
    """Where it was then."""
    is_dir: bool
    size: int
    kept: str
    moved_from: str | None = None
    """Set for a move, which keeps no content."""


@dataclass(frozen=True)
class Pruned:
    versions: int
    bytes: int


@dataclass(frozen=True)
class Check:
    name: str
    ok: bool
    detail: str
    fixed: bool = False


@dataclass(frozen=True)
class Diagnosis:
    ok: bool
    checks: list[Check]


@dataclass(frozen=True)
class Problem:
    uri: str
    reason: str


@dataclass
class SyncReport:
    added: int = 0
    changed: int = 0
    removed: int = 0
    sidecars: int = 0
    embedded: int = 0
    pending: int = 0
    skipped: list[Problem] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    seconds: float = 0.0
    chat_calls: int = 0
    """Calls to the chat model; in a dry run, those that a sync would make."""
    chat_tokens: int = 0
    """An estimate of what those calls send, plus the most that they may receive."""
    chat_pending: int = 0
    notices: list[str] = field(default_factory=list)
    """What it chose by itself."""


@dataclass(frozen=True)
class ChatChoice:
    program: str
    """`claude` or `codex`; empty if neither is used."""
    model: str
    settings: str
    """The file that holds the choice."""
    jobs: int
    calls: int
    tokens: int
    """An estimate of what the jobs that wait now will send, plus the most that they should receive."""
    max_calls: int
    """For each `sync`, and for each hour of a watcher."""


@dataclass(frozen=True)
class Pin:
    uri: str
    stale: bool
    """The notes below it have changed since it was last edited."""


@dataclass(frozen=True)
class Flag:
    uri: str
    line: int
    """0 if it is the name that is flagged."""
    kind: str
    """`prompt injection`, `exfiltration`, `credential` or `hidden Unicode`."""


@dataclass(frozen=True)
class Unapproved:
    """Something that came through git, and counts for nothing here until `approve` is run for its kind."""

    kind: str
    """`endpoints`, `trust` or `tokens`."""
    what: str


@dataclass(frozen=True)
class Status:
    root: str
    index: str
    files: int
    directories: int
    passages: int
    unsynced: int
    """Files on disk that are new, changed or gone since the last sync."""
    pending: int
    pending_layers: int
    pending_passages: int
    skipped: list[Problem]
    warnings: list[Problem]
    pinned: list[Pin]
    models: dict[str, str]
    watching: bool
    """A watcher is running, and keeps the index current."""
    flagged: list[Flag] = field(default_factory=list)
    """Text that is masked in prompts."""
    chat_pending: int = 0
    """Layers, summaries and rollups that the chat model has yet to write."""
    watcher_problem: str = ""
    """Why a watcher that is running does not keep up, or the error that it last met."""
    unapproved: list[Unapproved] = field(default_factory=list)
    unsearched: dict[str, int] = field(default_factory=dict)
    """How many files are not searched, by their suffix."""
    conflicts: list[str] = field(default_factory=list)
    """Copies that a sync tool made when two machines changed one note."""
    advice: list[str] = field(default_factory=list)
    """Settings and extras that would make search better here."""


@dataclass(frozen=True)
class Cleaned:
    sidecars: int
    pinned: list[str]
    """Sidecars that were left, because a person edited them."""
