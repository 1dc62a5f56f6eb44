"""Where things lie in a workspace, and what they are called. docs/format.md describes their contents."""

from .patterns import lazy_regex

GROUP_MARK = "#"
NOTE_SUFFIXES = (".md", ".markdown", ".mdown", ".mkd", ".mdx", ".txt", ".text")
DOCUMENT_SUFFIXES = (".pdf", ".docx", ".html", ".htm", ".canvas")
"""Their text, as `read` gives it, is markdown."""
SIDECAR_NAMES = {"abstract": ".abstract.md", "overview": ".overview.md"}

AGENT, USER, PEERS, SESSIONS, RESOURCES = MEMORY_FOLDERS = ("agent", "user", "peers", "sessions", "resources")
SOUL = f"{AGENT}/SOUL.md"
CURATED_FILES = {"memory": f"{AGENT}/MEMORY.md", "user": f"{USER}/USER.md"}
"""The files of curated entries, by target."""
SKILLS = f"{AGENT}/skills"
IMPORTED = f"{AGENT}/imported"
LADDER = f"{SESSIONS}/ladder"
UNKNOWN_PEER = "_unknown"
OWNER = "user"
"""The peer of whoever speaks in a session that names none."""

FACT_PATH = lazy_regex(rf"{PEERS}/[^/]+/facts/[^/]+")
CARD_PATH = lazy_regex(rf"({PEERS}/[^/]+)/card\.md")
PROFILE_PATH = lazy_regex(rf"{PEERS}/[^/]+/PEER\.md")
_ENTRIES_PATH = lazy_regex(rf"{PEERS}/[^/]+/USER\.md")
SHORT_PATH = lazy_regex(rf"{SESSIONS}/([0-9a-f]{{6}})(?:\.([1-9]\d{{0,8}}))?")
_PART_PATH = lazy_regex(rf"{SESSIONS}/(?:.*/)?[^/]*-([0-9a-f]{{6}})[0-9a-f]{{6}}/(\d{{4,9}})-\w+\.md")


def short_uri(path: str) -> str:
    """For a part of a transcript, whose whole path costs more tokens than most messages. Otherwise empty."""
    found = _PART_PATH.fullmatch(path)
    return f"viking://{SESSIONS}/{found[1]}{f'.{int(found[2])}' if int(found[2]) > 1 else ''}" if found else ""


def card_of(peer: str) -> str:
    return f"{PEERS}/{peer}/card.md"


def entries_of(peer: str) -> str:
    """A teammate's own USER.md."""
    return f"{PEERS}/{peer}/USER.md"


def is_curated(path: str) -> bool:
    return path in CURATED_FILES.values() or bool(_ENTRIES_PATH.fullmatch(path))


def profile_of_peer(peer: str) -> str:
    return f"{PEERS}/{peer}/PEER.md"


def part_key(uri: str) -> str:
    """Names a part of a transcript wherever its folder is moved, since that keeps the key at its end."""
    folder, _, name = uri.partition("#")[0].rpartition("/")
    return f"{folder[-12:]}/{name}"
