"""Which peer a name stands for, and what a peer's card still says. Both go by the files as they are now."""

import re
from collections.abc import Iterable
from functools import cached_property, lru_cache

from ..editing.batch import Batch, entries_in
from ..index.records import fold_value
from ..layout import PEERS, UNKNOWN_PEER, card_of, profile_of_peer
from ..notes.fact import FactNote, amended_by, live_lines, parse
from ..notes.frontmatter import Frontmatter, split_note
from ..sync.engine import Engine
from ..uri import composed, name_of, parent_of
from .fact_files import facts_in

TEAMMATE = "teammate"
"""In PEER.md, of someone who was given a token of their own. It outlasts the token."""

_parsed = lru_cache(maxsize=1024)(parse)


def slug_of(name: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", composed(name).casefold()))[:60]


def owners_of_names(profiles: dict[str, Frontmatter]) -> dict[str, str]:
    """An id wins over an alias, and an alias over a name."""
    names = {fold_value(profile.first("name")): peer for peer, profile in profiles.items()}
    aliases = {
        fold_value(alias): peer for peer, profile in profiles.items() for alias in profile.fields.get("aliases", ())
    }
    return {name: peer for name, peer in (names | aliases | {fold_value(p): p for p in profiles}).items() if name}


class Roster:
    """Transcripts and facts keep the names that they were given. Names are resolved when they are read."""

    def __init__(self, batch: Batch, engine: Engine | None = None):
        """With an `engine`, a new process takes the facts that have not changed from the index."""
        self._batch, self._engine = batch, engine
        self._on_disk: dict[str, dict[str, FactNote]] = {}
        self._written: set[str] = set()
        self._merged: dict[str, str] = {}
        self._resolved: dict[str, str | None] = {}
        self._amended: dict[str, dict[str, str]] = {}

    @cached_property
    def _profiles(self) -> dict[str, Frontmatter]:
        names = [name_of(folder) for folder in entries_in(self._batch.home, PEERS)[0]]
        return {name: self._profile(name) for name in names if not name.startswith("_")}

    def _profile(self, peer: str) -> Frontmatter:
        return split_note(self._batch.peek(profile_of_peer(peer)))[0]

    @cached_property
    def _owners(self) -> dict[str, str]:
        return owners_of_names(self._profiles)

    @cached_property
    def _members(self) -> dict[str | None, list[str]]:
        members: dict[str | None, list[str]] = {}
        for peer in self._profiles:
            members.setdefault(self.resolve(peer), []).append(peer)
        return members

    def resolve(self, name: str) -> str | None:
        if name not in self._resolved:
            self._resolved[name] = self._resolve(name)
        return self._resolved[name]

    def _resolve(self, name: str) -> str | None:
        peer = self._owners.get(fold_value(name)) or (None if ":" in name else self._owners.get(slug_of(name)))
        passed: dict[str, None] = {}
        while peer and peer not in passed and peer not in self._merged:
            passed[peer] = None
            peer = self._owners.get(fold_value(self._profiles[peer].first("merged_into")))
        chain = list(passed)
        if not (peer or chain):
            return None
        last = self._merged.get(peer) or min(chain[chain.index(peer) :]) if peer else chain[-1]
        self._merged |= dict.fromkeys(chain, last)
        return last

    def is_teammate(self, name: str) -> bool:
        members = self._members.get(peer, ()) if (peer := self.resolve(name)) else ()
        return any(self._profiles[member].first(TEAMMATE).lower() == "true" for member in members)

    def live_card(self, path: str) -> str:
        """The text of the card at a path, as its facts now have it."""
        card, peer = self._batch.peek(path), self.resolve(path.split("/")[1])
        return "".join(f"{line}\n" for line in live_lines(card, self._facts_of(peer) if card else []))

    def put_fact(self, path: str, text: str | None, quoting: Iterable[str] = ()) -> None:
        self._written.add(path)
        self._batch.put(path, text, quoting=quoting)

    def note_at(self, path: str) -> FactNote:
        """As its file has it, or will after this batch."""
        known = None if path in self._written else self._on_disk.get(parent_of(path), {}).get(path)
        return known or _parsed(path, self._batch.peek(path))

    def notes_in(self, folder: str) -> dict[str, FactNote]:
        """The same, by path, for all that can be read in a folder. A batch's facts must be changed by `put_fact`."""
        if folder not in self._on_disk:
            self._on_disk[folder] = facts_in(self._batch, folder, self._engine)
        notes = self._on_disk[folder]
        return notes | {path: self.note_at(path) for path in self._written if path in notes}

    def fact_at(self, path: str) -> FactNote:
        return self.as_on_card(self.note_at(path))

    def as_on_card(self, fact: FactNote) -> FactNote:
        """With the words that its line on the card has been given since."""
        if not fact.on_card or not (peer := self.resolve(fact.subject)):
            return fact
        if peer not in self._amended:
            self._amended[peer] = amended_by(self._batch.peek(card_of(peer)), self._facts_of(peer))
        line = self._amended[peer].get(fact.id)
        return fact._replace(text=line, mark=fact.mark or "card") if line else fact

    def _facts_of(self, peer: str | None) -> list[FactNote]:
        """They may lie with a peer that was merged into it, or still wait under an alias."""
        facts = []
        for folder in *self._members.get(peer, ()), UNKNOWN_PEER:
            for fact in self.notes_in(f"{PEERS}/{folder}/facts").values():
                if (self.resolve(fact.subject) or (folder != UNKNOWN_PEER and peer)) == peer:
                    facts.append(fact)
        return facts
