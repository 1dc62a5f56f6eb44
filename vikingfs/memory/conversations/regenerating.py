"""Writes a summary or a rollup anew, without losing what a person has added to it."""

from collections.abc import Iterable

from ...editing.batch import Batch
from ...notes.fields import with_fields
from ...notes.frontmatter import parse_frontmatter
from ...notes.generated import EXTRACT, HAND, Generated, read_generated, render_generated

_REMADE = (EXTRACT, "model")


def regenerate(batch: Batch, path: str, note: Generated, day: str, links: list[str], quoting: Iterable[str]) -> None:
    """The frontmatter stays in place. Any other text that cannot be made again goes to history."""
    old = batch.read(path) or ""
    lines = old.split("\n")
    head = "".join(f"{line}\n" for line in lines[: parse_frontmatter(lines).line_count])
    text = with_fields(head + render_generated(note, links), {"date": day})
    batch.put(path, text, keep=_would_be_lost(old, note.text), generated=note.by == EXTRACT, quoting=quoting)


def undamaged(batch: Batch, path: str) -> str:
    """The path, or one beside it if a file that cannot be read is in the way."""
    batch.peek(path)
    return undamaged(batch, f"{path.removesuffix('.md')}-new.md") if path in batch.damaged else path


def discard(batch: Batch, path: str) -> None:
    old = batch.read(path) or ""
    batch.put(path, None, keep=holds_own_words(old) or _would_be_lost(old, ""))


def holds_own_words(text: str) -> bool:
    """A person has written in it, if only in its frontmatter."""
    note = read_generated(text)
    return (note is not None and note.by == HAND) or bool(parse_frontmatter(text.split("\n")).fields.keys() - {"date"})


def _would_be_lost(old: str, carried: str) -> bool:
    if (note := read_generated(old)) is None:
        return bool(old.strip())
    return not note.is_as_written or (note.by not in _REMADE and note.text not in carried)
