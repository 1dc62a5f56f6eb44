"""MEMORY.md and USER.md: lists of entries, with whatever a person has written around them."""

import re
from collections.abc import Callable

from ...browse.personal import curated_file
from ...checks import one_of, statement
from ...editing.batch import Batch
from ...errors import InputError, NotFoundError
from ...layout import CURATED_FILES
from ...models.tokens import token_counter
from ...notes.item_list import ItemList, ListEntry
from ...notes.likeness import are_alike, normal
from ...sync.engine import Engine
from ...sync.writer import editing
from ...tree.home import Home
from ...uri import to_uri
from ..results import MemoryEntry, Remembered

_SHOWN = 8


def budget_for(home: Home, target: str) -> int:
    return home.config.memory.user_tokens if target == "user" else home.config.memory.memory_tokens


def fitting(units: list[str], budget: int, count: Callable[[str], int]) -> list[bool]:
    """From the top. One that is too long is passed over, so that it cannot push out all the rest."""
    fits = []
    for unit in units:
        cost = count(unit) + 1 if len(unit) < 40 * budget and budget > 1 else budget + 1
        fits.append(cost <= budget)
        budget -= cost if fits[-1] else 0
    return fits


def _entries(home: Home, target: str, text: str) -> list[MemoryEntry]:
    listed = ItemList(text)
    units = listed.units()
    fits = fitting([unit for _, unit, _ in units], budget_for(home, target), token_counter(home.config.tokenizer).count)
    shown = {line for (line, _, _), fit in zip(units, fits, strict=True) if fit}
    return [
        MemoryEntry(item.text, to_uri(curated_file(target)), item.start + 1, item.start + 1 in shown)
        for item in listed.items
    ]


def list_entries(home: Home, target: str) -> list[MemoryEntry]:
    return _entries(home, target, Batch(home).read(curated_file(one_of(target, CURATED_FILES, "target"))) or "")


def change_entry(engine: Engine, target: str, old: str | None, new: str | None) -> Remembered:
    """Adds `new`, removes the entry that holds `old`, or with both replaces that whole entry."""
    path = curated_file(one_of(target, CURATED_FILES, "target"))
    with editing(engine) as batch:
        text = batch.read(path) or ""
        listed = ItemList(text if text.strip() else f"# {target.title()}\n")
        item = None if old is None else _matching(listed.items, old, to_uri(path))
        others = {normal(other.text): other.text for other in listed.items if other is not item}
        if new is None or normal(new) in others:
            action, text = (
                ("removed" if new is None else "replaced", listed.without(item)) if item else ("unchanged", text)
            )
        elif item:
            action, text = "replaced", listed.with_replaced(item, new)
        else:
            action, text = "added", listed.with_added(new)
        batch.put(path, text, keep=action != "added")
    if new is None:
        return Remembered(to_uri(path), action, item.text if item else "", [], batch.warnings)
    key = normal(new)
    similar = [text for other, text in others.items() if other != key and are_alike(other, key)][:_SHOWN]
    if any(normal(entry.text) == key and not entry.in_snapshot for entry in _entries(engine.home, target, text)):
        batch.warnings.append(
            f"{to_uri(path)} is over its budget of {budget_for(engine.home, target)} tokens, so this entry is "
            "searchable but not in the snapshot; merge or remove other entries to make room"
        )
    return Remembered(to_uri(path), action, new, similar, batch.warnings)


def entry_text(text: object, what: str) -> str:
    """`- buy milk` is the entry "buy milk"."""
    return re.sub(r"\A[-*] +(?=\S[^\n]*\Z)", "", statement(text, what))


def _matching(items: list[ListEntry], old: str, uri: str) -> ListEntry:
    wanted = normal(old)
    found = (
        [item for item in items if normal(item.text) == wanted]
        or [item for item in items if old in item.text]
        or [item for item in items if wanted in normal(item.text)]
    )
    if len({item.text for item in found}) > 1:
        shown = "; ".join(f"line {item.start + 1}: {item.text[:100]!r}" for item in found[:_SHOWN])
        raise InputError(f"{old[:80]!r} is in {len(found)} entries of {uri}, so give more of one: {shown}")
    if not found:
        close = next((item.text for item in items if are_alike(normal(item.text), wanted)), "")
        fix = f"; did you mean {close[:100]!r}?" if close else ""
        raise NotFoundError(f"no entry of {uri} holds {old[:80]!r}{fix}", hint="" if close else "list_entries")
    return found[0]
