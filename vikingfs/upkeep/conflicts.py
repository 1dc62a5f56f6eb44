"""The copies that a sync tool makes when two machines have changed one file."""

import os
import re
from collections.abc import Collection
from contextlib import suppress

from ..errors import UnreadableError
from ..notes.text import decode
from ..patterns import lazy_regex
from ..tree.files import hash_at, read_file
from ..tree.home import Home
from ..uri import join, name_of, parent_of

_CERTAIN = lazy_regex(
    r"\.sync-conflict-\d{8}-\d{6}"  # Syncthing
    r"|_conflict-\d{8}-\d{6}"  # ownCloud, and earlier Nextcloud
    r"|_\w{3}-\d\d-\d{6}-\d{4}_\w*Conflict"  # Synology
    r"|\(SFConflict "  # Seafile
    r"|\((?:case|selective sync|unicode encoding|whitespace) conflict(?: \d+| \(\d+\))?\)"  # Dropbox
    # Dropbox in its languages, Nextcloud and Obsidian Sync
    r"|(?:conflicted copy|in konflikt stehende kopie|copie en conflit|copia en conflicto|copia in conflitto"
    r"|c[oó]pia em conflito|конфликтующая копия|競合コピー|冲突副本)"
    r"[^/]{0,80}?(?:\d{4}-\d\d-\d\d|\d{12})[\d :.-]{0,12}(?:\(\d+\))?\)",
    re.IGNORECASE,
)
_BESIDE_ITS_ORIGINAL = lazy_regex(
    r" ?\((?:[^()]{0,80} )?[Cc]onflicted(?: copy[^()]{0,80})?\)"
    r"| ?\[[Cc]onflict(?:ed)?(?: \d+)?\]|_conf\(\d+\)"  # Google Drive
    r"|-(?:(?:DESKTOP|LAPTOP)-[A-Z0-9]{7,8}|(?:[\w’']{1,30}[ -])?(?:MacBook[ -](?:Pro|Air)|iMac))(?:-\d+)?$"  # OneDrive
)
_NUMBERED = lazy_regex(r" (?:[2-9]|\(\d\))$")  # iCloud and Google Drive, but also a second chapter
_SHARED_WORDS = 0.75


def conflict_copies(home: Home, paths: Collection[str]) -> list[str]:
    known = set(paths)
    return sorted(path for path in known if _is_copy(home, path, known))


def _is_copy(home: Home, path: str, known: set[str]) -> bool:
    if _CERTAIN.search(name := name_of(path)):
        return True
    stem, suffix = os.path.splitext(name)
    for pattern in _BESIDE_ITS_ORIGINAL, _NUMBERED:
        original = join(parent_of(path), pattern.sub("", stem) + suffix)
        if original != path and original in known:
            return pattern is not _NUMBERED or _are_alike(home.locate(original), home.locate(path))
    return False


def _are_alike(first: str, second: str) -> bool:
    """They open with the same line, and share most of their words."""
    with suppress(OSError):
        try:
            one, other = (decode(read_file(location).data).text.strip() for location in (first, second))
        except UnreadableError:
            return os.path.getsize(first) == os.path.getsize(second) and hash_at(first) == hash_at(second)
        ours, theirs = set(one.split()), set(other.split())
        is_close = len(ours & theirs) > _SHARED_WORDS * min(len(ours), len(theirs))
        return is_close and _opening(one) == _opening(other)
    return False


def _opening(text: str) -> str:
    body = text.partition("\n---\n")[2] if text.startswith("---\n") else text
    return body.lstrip().partition("\n")[0]
