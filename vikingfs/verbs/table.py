"""Every verb that a token or a tool can reach. Its arguments, result and description are those of its method."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from ..browse.personal import curated_file
from ..layout import CURATED_FILES, PEERS, SESSIONS, SKILLS

EVERYTHING = ""
CHOICES = {
    "embed": ("all", "layers", "none"),
    "kind": ("", "human", "agent", "group"),
    "layer": ("full", "abstract", "overview"),
    "mode": ("tree", "flat", "deep"),
    "relation": ("", "compaction", "branch", "delegation"),
    "status": ("active", "candidate", "superseded", "retracted", "held", "all"),
    "target": ("memory", "user"),
}


class Filter(NamedTuple):
    """An argument that narrows a search or a listing. The commands' option and the tools' schema are made from it."""

    name: str
    flag: str
    form: str
    meaning: str
    repeats: bool = False


FILTERS = [
    Filter("tags", "--tag", "", "Only notes with this tag. Repeat it to require several.", repeats=True),
    Filter(
        "where",
        "--where",
        "KEY=VALUE",
        "Only notes with this property. Also >, >=, <, <= and !=. Repeatable.",
        repeats=True,
    ),
    Filter("since", "--since", "YYYY[-MM[-DD]]", "Only notes dated then or later. Also 7d, 2w or yesterday."),
    Filter("until", "--until", "YYYY[-MM[-DD]]", "Only notes dated then or earlier."),
]


class Verb(NamedTuple):
    name: str
    """The method's path from a `Workspace`, such as `session.add`."""
    reads: str = ""
    """The argument that holds what it looks at: a URI, or several."""
    changes: str = ""
    """The argument that holds the URI that it writes to."""
    removes: str = ""
    """The argument that holds the URI that it takes away."""
    needs: str | Callable[[Mapping[str, Any]], str | None] | None = None
    """A path that the caller must see whole. It may depend on the arguments."""
    writes: bool = False
    writes_with: str = ""
    """The argument that makes a reading verb write."""
    defaults: Mapping[str, object] = {}
    """Where they are not Python's."""
    at_most: Mapping[str, int] = {}
    omit: Mapping[str, str] = {}
    """The arguments that only the owner may give, each with the reason."""
    not_in_tools: str = ""
    """The arguments that are not worth their room in every prompt."""
    in_command: Mapping[str, str] = {}
    """The arguments that a command takes in another form, each with that parameter's name."""
    handed_off: bool = False
    """A command asks a process that has the model loaded, and a server one of its searching processes."""
    searches_with: str = ""
    """The argument without which it is a mere lookup."""
    person: str = ""
    """The argument that names a peer. For a teammate's token, "user" there is that teammate."""
    defaults_to_own: bool = False
    """So is an empty one, which would stand for everyone."""
    only_own: bool = False
    """And it may name nobody else."""

    @property
    def always_writes(self) -> bool:
        return self.writes or bool(self.changes or self.removes)


def _curated_file(given: Mapping[str, Any]) -> str:
    return curated_file(given["target"]) if given["target"] in CURATED_FILES else EVERYTHING


_TABLE = [
    Verb("revision", reads="uri"),
    Verb("status", needs=EVERYTHING),
    Verb(
        "sync",
        needs=EVERYTHING,
        writes=True,
        defaults={"embed": "none", "chat": False},
        omit={"chat": "the server's watcher gives the chat model its jobs"},
        in_command={"chat": "no_chat"},
    ),
    Verb("ls", reads="uri"),
    Verb("tree", reads="uri", not_in_tools="attachments budget", handed_off=True, searches_with="about"),
    Verb("glob", reads="under"),
    Verb("stat", reads="uri"),
    Verb("abstract", reads="uri"),
    Verb("overview", reads="uri", not_in_tools="budget", handed_off=True, searches_with="about"),
    Verb("read", reads="uri"),
    Verb("links", reads="uri"),
    Verb(
        "grep",
        reads="under",
        defaults={"limit": 1000},
        not_in_tools="context",
        in_command={"context": "around"},
        handed_off=True,
    ),
    Verb("find", reads="under", at_most={"limit": 1000}, not_in_tools="mode recent project", handed_off=True),
    Verb("recall", reads="under", not_in_tools="mode recent project context_window exclude fence", handed_off=True),
    Verb("write", changes="uri", not_in_tools="expected_hash"),
    Verb("append", changes="uri", not_in_tools="expected_hash"),
    Verb("edit", changes="uri", not_in_tools="expected_hash"),
    Verb("mkdir", changes="uri"),
    Verb("mv", removes="src", changes="dst", needs=lambda given: EVERYTHING if given["update_links"] else None),
    Verb("rm", removes="uri", omit={"purge": "it cannot be undone"}),
    Verb("history", reads="uri"),
    Verb("diff", reads="uri", defaults={"version": "1"}),
    Verb("restore", changes="uri", defaults={"version": "1"}),
    Verb("memory.list", needs=_curated_file),
    Verb("memory.add", needs=_curated_file, writes=True),
    Verb("memory.replace", needs=_curated_file, writes=True),
    Verb("memory.remove", needs=_curated_file, writes=True),
    Verb("snapshot", needs=EVERYTHING, writes_with="session", person="peer", only_own=True),
    Verb("ask", reads="under", needs=lambda given: PEERS if given["peer"] else None, person="peer"),
    Verb("session.list", needs=SESSIONS),
    Verb("session.show", needs=SESSIONS),
    Verb("session.search", needs=SESSIONS, not_in_tools="around exclude since until"),
    Verb("session.add", needs=SESSIONS, writes=True, in_command={"messages": "file"}, person="peer", only_own=True),
    Verb("session.append", needs=SESSIONS, writes=True, in_command={"message": "text"}, person="peer", only_own=True),
    Verb("session.commit", needs=EVERYTHING, writes=True, in_command={"messages": "file", "wait": "no_wait"}),
    Verb("recap", needs=SESSIONS, not_in_tools="context_window until", in_command={"context_window": "window"}),
    Verb("peer.list", needs=PEERS),
    Verb("peer.show", needs=PEERS, person="peer"),
    Verb("peer.add", needs=PEERS, writes=True, person="id"),
    Verb("peer.alias", needs=PEERS, writes=True, person="peer"),
    Verb("peer.merge", needs=PEERS, writes=True),
    Verb("peer.card", needs=PEERS, writes=True, person="peer"),
    Verb("fact.list", needs=PEERS, not_in_tools="as_of rules project", person="subject", defaults_to_own=True),
    Verb("fact.show", needs=PEERS),
    Verb(
        "fact.add",
        reads="evidence",
        needs=PEERS,
        writes=True,
        not_in_tools="observer evidence date rule project",
        person="subject",
    ),
    Verb("fact.correct", needs=PEERS, writes=True),
    Verb("fact.promote", needs=PEERS, writes=True),
    Verb("fact.retract", needs=PEERS, writes=True),
    Verb("fact.supersede", needs=PEERS, writes=True),
    Verb("consolidate", needs=EVERYTHING, writes=True, person="peer", defaults_to_own=True),
    Verb("review.build", needs=EVERYTHING, writes=True, person="peer", defaults_to_own=True),
    Verb("review.apply", needs=EVERYTHING, writes=True, in_command={"answer": "file"}),
    Verb("skill.list", needs=SKILLS),
    Verb("skill.show", needs=SKILLS),
    Verb("skill.add", needs=SKILLS, writes=True),
]
VERBS = {verb.name: verb for verb in _TABLE}
