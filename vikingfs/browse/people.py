"""Which peer a name stands for, and what a peer's card still says. Both are read from the files, not the index."""

import re
import unicodedata
from functools import cache, cached_property

from ..editing.batch import Batch, entries_in
from ..layout import NOTE_SUFFIXES, PEERS, UNKNOWN_PEER, card_of, profile_of_peer
from ..notes.fact import FactNote, amended_by, live_lines, parse
from ..notes.frontmatter import Frontmatter, split_note
from ..uri import name_of


def slug_of(name: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFC", name).casefold()))[:60]


def folded_name(alias: str) -> str:
    return unicodedata.normalize("NFC", alias).strip().casefold()


def owners_of_names(profiles: dict[str, Frontmatter]) -> dict[str, str]:
    """An id wins over an alias, and an alias over a name."""
    names = {folded_name(profile.first("name")): peer for peer, profile in profiles.items()}
    aliases = {
        folded_name(alias): peer for peer, profile in profiles.items() for alias in profile.fields.get("aliases", ())
    }
    return {name: peer for name, peer in (names | aliases | {folded_name(p): p for p in profiles}).items() if name}


class Roster:
    """Transcripts and facts keep the names that they were given. Names are resolved when they are read."""

    def __init__(self, batch: Batch):
        self._batch = batch
        self._merged: dict[str, str] = {}
        self._parsed = cache(parse)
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
        peer = self._owners.get(folded_name(name)) or (None if ":" in name else self._owners.get(slug_of(name)))
        passed: dict[str, None] = {}
        while peer and peer not in passed and peer not in self._merged:
            passed[peer] = None
            peer = self._owners.get(folded_name(self._profiles[peer].first("merged_into")))
        chain = list(passed)
        if not (peer or chain):
            return None
        last = self._merged.get(peer) or min(chain[chain.index(peer) :]) if peer else chain[-1]
        self._merged |= dict.fromkeys(chain, last)
        return last

    def live_card(self, path: str) -> str:
        """The text of the card at a path, as its facts now have it."""
        card, peer = self._batch.peek(path), self.resolve(path.split("/")[1])
        return "".join(f"{line}\n" for line in live_lines(card, self._facts_of(peer) if card else []))

    def fact_at(self, path: str) -> FactNote:
        """With the words that its line on the card has been given since."""
        fact = self._parsed(path, self._batch.peek(path))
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
            for path in entries_in(self._batch.home, f"{PEERS}/{folder}/facts", NOTE_SUFFIXES)[1]:
                fact = self._parsed(path, self._batch.peek(path))
                if (self.resolve(fact.subject) or (folder != UNKNOWN_PEER and peer)) == peer:
                    facts.append(fact)
        return facts
