"""The part of a purge that erases what the memory layer has made from a node."""

import os
import re
from contextlib import suppress

from ..errors import UnreadableError
from ..layers.words import FUNCTION_WORDS
from ..layers.written import Written
from ..memory.batch import Batch, editing, notes_under
from ..memory.committing import refresh
from ..memory.facts import CANDIDATE, Facts
from ..memory.peers import PEERS
from ..memory.snapshot import frozen_folder, frozen_snapshots, snapshot
from ..memory.transcripts import SESSIONS
from ..sync.engine import Engine
from ..tree.paths import Target
from ..tree.versions import versions_of
from ..uri import ROOT, is_within, to_path, to_uri


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold())) - FUNCTION_WORDS


class Traces:
    """Made before the node is erased, while it can still be seen what rests on it."""

    def __init__(self, engine: Engine, target: Target):
        self._engine, self._path, batch = engine, target.path, Batch(engine.home)
        facts = Facts(batch).all()
        self._erased = [fact for fact in facts if is_within(to_path(fact.uri), target.path)]
        self._citing = [
            fact
            for fact in facts
            if fact not in self._erased
            and any(is_within(uri.removeprefix(ROOT).partition("#")[0], target.path) for uri in fact.evidence)
        ]
        # None if its words are not known: then any snapshot may hold them.
        self._words = _words(target.path) if target.info and not versions_of(engine.home, target.path) else None
        for note in notes_under(engine.home, target.path) if target.is_dir else [target.path]:
            with suppress(UnreadableError):
                self._words = None if self._words is None else self._words | _words(Batch(engine.home).read(note) or "")

    def erase(self) -> list[str]:
        """Returns the places that a person chose to keep, and that may quote the node."""
        engine, home, places = self._engine, self._engine.home, []
        if is_within(self._path, SESSIONS):
            places = [to_uri(edited) for edited in refresh(engine, extend=False)]
        with editing(engine) as batch:
            facts = Facts(batch)
            for fact in self._citing:
                if fact.status == CANDIDATE and not versions_of(home, to_path(fact.uri)):
                    batch.put(to_path(fact.uri), None, keep=False)
                else:
                    places += [fact.uri, *[f"the card of {fact.subject}"] * facts.peers.has_card(fact.subject)]
            for fact in self._erased:
                facts.peers.strike(fact.subject, fact.text, keep=False)
                if versions_of(home, card := f"{PEERS}/{fact.subject}/card.md"):
                    places.append(f"the history of {to_uri(card)}")
        engine.run(self._discard_caches)
        return list(dict.fromkeys(places))

    def _discard_caches(self) -> None:
        engine, catalog = self._engine, self._engine.index.catalog
        Written(engine.home).keep_only({node.hash for node in catalog.nodes(catalog.ids_within(""))})
        if frozen := dict(frozen_snapshots(engine.home)):
            is_quoted_whole = self._path.partition("/")[0] in ("agent", "user", PEERS)
            gone = (
                None
                if is_quoted_whole or self._words is None
                else self._words - _words(snapshot(engine, None, None, (), "", ()).text)
            )
            for name, text in frozen.items():
                if gone is None or not text or gone & _words(text):
                    os.unlink(os.path.join(frozen_folder(engine.home), name))
