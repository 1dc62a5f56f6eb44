"""Where things lie in a workspace, and what they are called. docs/format.md describes their contents."""

from .patterns import lazy_regex

NOTE_SUFFIXES = (".md", ".markdown", ".mdown", ".mkd", ".mdx", ".txt", ".text")
SIDECAR_NAMES = {"abstract": ".abstract.md", "overview": ".overview.md"}

AGENT, USER, PEERS, SESSIONS, RESOURCES = MEMORY_FOLDERS = ("agent", "user", "peers", "sessions", "resources")
SOUL = f"{AGENT}/SOUL.md"
CURATED_FILES = {"memory": f"{AGENT}/MEMORY.md", "user": f"{USER}/USER.md"}
"""The files of curated entries, by target."""
SKILLS = f"{AGENT}/skills"
IMPORTED = f"{AGENT}/imported"
LADDER = f"{SESSIONS}/ladder"
UNKNOWN_PEER = "_unknown"

FACT_PATH = lazy_regex(rf"{PEERS}/[^/]+/facts/[^/]+")
CARD_PATH = lazy_regex(rf"({PEERS}/[^/]+)/card\.md")
PROFILE_PATH = lazy_regex(rf"{PEERS}/[^/]+/PEER\.md")


def card_of(peer: str) -> str:
    return f"{PEERS}/{peer}/card.md"


def profile_of_peer(peer: str) -> str:
    return f"{PEERS}/{peer}/PEER.md"
