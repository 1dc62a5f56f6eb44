"""What takes a whole transcript to work out is kept in the index, for as long as the session's files stay as they are."""

import os
import time
from collections.abc import Callable, Iterable
from typing import Any

from ...hashing import content_hash
from ...tree.files import UNTRUSTED, changed_at, stamp_of, trusted_stamp, trusted_stamp_at
from .memos import Memos
from .transcripts import SessionFiles

DESCRIPTION, SUMMARY = KINDS = "description", "summary"


def _seal(session: SessionFiles) -> str:
    """Empty while a file is too new for its stamp to tell."""
    root = session.batch.home.root
    try:
        infos = [os.lstat(f"{root}/{note}") for note in session.notes]
    except OSError:
        return ""
    if not infos or trusted_stamp(max(infos, key=changed_at)) == UNTRUSTED:
        return ""
    sealed = f"{time.tzname} {time.timezone} {hash(tuple(map(stamp_of, infos)))} {' '.join(session.notes)}"
    return content_hash(sealed.encode())[:32]


def _was_read_as_it_is(session: SessionFiles) -> bool:
    """Its batch may have read a file before it was saved again."""
    batch = session.batch
    contents = ((note, batch.peek(note) and batch.load(note)) for note in session.notes)
    return all(content and content.stamp == trusted_stamp_at(batch.home.locate(note)) for note, content in contents)


def remembered(
    memos: Memos, kind: str, sessions: Iterable[SessionFiles], work_out: Callable[[SessionFiles], Any]
) -> list[Any]:
    """For each session, as JSON can hold it."""
    values, new = [], {}
    for session in sessions:
        seal, (old_seal, value) = _seal(session), memos.get(kind, session.key) or ("", None)
        if not seal or seal != old_seal:
            value = work_out(session)
            if seal and _was_read_as_it_is(session):
                new[session] = seal, value
        values.append(value)
    if new:  # they are looked at again under the lock, or what is being erased just now could be put back
        memos.put(
            {(kind, session.key): memo for session, memo in new.items()},
            check=lambda: all(_seal(session) == seal for session, (seal, _) in new.items()),
        )
    return values
