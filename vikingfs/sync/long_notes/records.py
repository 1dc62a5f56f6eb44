"""A long note's record, and what an append adds to it."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from ...index.records import OPENING, Node, Record
from .stretches import Start, Stretch, stretches_of

_LAST_STRETCH = "last_stretch"


def with_stretches(opening: Record, stretches: Sequence[Stretch]) -> Record:
    """`opening` is the record of the first window, which stands for the note in its abstract."""
    details = opening.node.details | {OPENING: len(stretches[0].passages)}
    record = _record(opening.node, details, stretches)
    unplaced = [finding for finding in opening.findings if not finding.end]  # in its name or frontmatter
    return record._replace(fields=[*opening.fields, *record.fields], findings=[*unplaced, *record.findings])


def last_start(node: Node) -> Start | None:
    """None unless the note was read in stretches."""
    stored = node.details.get(_LAST_STRETCH)
    return Start(*stored) if stored else None


def extension(old: Node, start: Start, end: bytes) -> tuple[Record, int] | None:
    """What follows the passages that stay, and their number. `end` is from `start` on, with what was appended.

    None if the new text takes something back, as the end of a comment does, or if the whole is as quickly read.
    """
    if b"\0" in end or 2 * start.offset < old.size:
        return None
    with suppress(UnicodeDecodeError):
        last, again = (list(stretches_of(old.path, data, start)) for data in (end[: old.size - start.offset], end))
        before, now = _record(old, {}, last), _record(old, old.details, again)
        pairs = list(zip(before.passages, now.passages, strict=False))
        if (
            len(pairs) == len(before.passages)
            and all(new.start == was.start and new.text.startswith(was.text) for was, new in pairs)
            and {*before.links} <= {*now.links}
            and {*before.fields} <= {*now.fields}
            and {*before.findings} <= {*now.findings}
            and (_hides(again) or not _hides(last))
        ):
            same = next((place for place, (was, new) in enumerate(pairs) if was != new), len(pairs))
            return now._replace(passages=now.passages[same:]), start.passages + same
    return None


def _hides(stretches: Sequence[Stretch]) -> bool:
    return any(stretch.hidden_lines is not None for stretch in stretches)


def _record(node: Node, details: dict[str, Any], stretches: Sequence[Stretch]) -> Record:
    first, last = stretches[0], stretches[-1]
    if "hides" in details or _hides(stretches):
        earlier = [span for span in details.get("hides", {}).get("lines", ()) if span[0] <= first.start.lines]
        details["hides"] = {"lines": earlier + [span for each in stretches for span in each.hidden_lines or ()]}
    node = node._replace(
        size=last.start.offset + len(last.window),
        tokens=last.start.tokens + last.tokens,
        details_json=json.dumps(details | {_LAST_STRETCH: last.start}, sort_keys=True),
    )
    return Record(
        node,
        [passage for each in stretches for passage in each.passages],
        [link for each in stretches for link in each.links],
        list(dict.fromkeys(field for each in stretches for field in each.fields)),
        findings=[finding for each in stretches for finding in each.findings],
    )
