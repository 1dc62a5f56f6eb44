"""Facts: a file each under `peers/<id>/facts/`, with a random name, so that two machines never collide."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date
from functools import cached_property

from ..errors import InputError, NotFoundError, VikingError
from ..retrieval.reading import excerpt, read_text
from ..tree.facts import statement_in
from ..tree.frontmatter import split_note
from ..tree.home import Home
from ..tree.paths import split_heading
from ..uri import name_of, stem_of, to_path, to_uri
from .batch import Batch, entries_in
from .checks import label, one_of, statement
from .fields import with_fields
from .likeness import normal
from .peers import PEERS, Peers, slug_of
from .results import Fact
from .transcripts import Library

CANDIDATE, ACTIVE, SUPERSEDED, RETRACTED = STATUSES = ("candidate", "active", "superseded", "retracted")
DEFAULT_OBSERVER = "agent"

_UNKNOWN = "_unknown"


def cited_text(home: Home, uri: str) -> str:
    target, heading = split_heading(home, uri)
    return "" if target.is_dir or heading is None else excerpt(target, read_text(target), heading, None)


class Facts:
    def __init__(self, batch: Batch):
        self._batch, self.peers = batch, Peers(batch)

    @cached_property
    def _facts(self) -> dict[str, Fact]:
        home, facts = self._batch.home, {}
        for folder in entries_in(home, PEERS)[0]:
            for path in entries_in(home, f"{folder}/facts")[1]:
                fact = _parsed(path, self._batch.read(path) or "", name_of(folder))
                facts[stem_of(path) if fact.id in facts else fact.id] = fact  # a copied file still has the old id
        return {key: replace(fact, id=key) for key, fact in facts.items()}

    def _resolved(self, fact: Fact) -> Fact:
        """Its peers may have been merged since, and its sessions moved."""
        subject, observer = (self.peers.resolve(name) or name for name in (fact.subject, fact.observer))
        evidence = [self._library.uri_now(uri) for uri in fact.evidence]
        is_same = (subject, observer, evidence) == (fact.subject, fact.observer, fact.evidence)
        return fact if is_same else replace(fact, subject=subject, observer=observer, evidence=evidence)

    @cached_property
    def _library(self) -> Library:
        return Library(self._batch)

    def drop_unfounded(self, folders: Sequence[str]) -> None:
        """Candidates that quote a message in these folders which no longer says so."""
        for fact in self.all():
            is_quote = (fact.status, fact.source) == (CANDIDATE, "extracted")
            cites = any(uri.startswith(f"{to_uri(folder)}/") for uri in fact.evidence for folder in folders)
            if is_quote and cites and not self.is_borne_out(fact):
                self._batch.put(to_path(self._facts.pop(fact.id).uri), None)

    def all(self, subject: str = "") -> list[Fact]:
        """The oldest first."""
        facts = (self._resolved(fact) for fact in self._facts.values())
        return sorted((fact for fact in facts if subject in ("", fact.subject)), key=lambda fact: (fact.date, fact.id))

    def has(self, subject: str, text: str) -> bool:
        wanted = normal(text)
        return any(
            self._resolved(fact).subject == subject for fact in self._facts.values() if normal(fact.text) == wanted
        )

    def get(self, fact_id: str) -> Fact:
        """By id or by URI."""
        fact = self._facts.get(label(fact_id, "the fact's id"))
        fact = fact or next((fact for fact in self._facts.values() if fact_id in (fact.uri, to_path(fact.uri))), None)
        if fact is None:
            raise NotFoundError(f"there is no fact {fact_id!r}; `fact list` shows the ids")
        return self._resolved(fact)

    def add(
        self,
        subject: str,
        text: str,
        *,
        status: str = ACTIVE,
        observer: str = "",
        evidence: Sequence[str] = (),
        day: str = "",
        source: str = "stated",
        confidence: float = 1.0,
    ) -> Fact:
        subject, text = self.peers.subject(subject), statement(text, "the fact")
        fact_id, day = f"f-{os.urandom(6).hex()}", day or date.today().isoformat()
        fields: dict[str, str | list[str]] = {
            "fact": fact_id,
            "subject": subject,
            "observer": self.peers.subject(observer or DEFAULT_OBSERVER),
            "status": one_of(status, STATUSES, "status"),
            "date": day,
            "source": source,
            "confidence": f"{confidence:.2f}" if confidence < 1 else "",
            "evidence": list(evidence),
        }
        path = f"{self._folder(subject)}/{day}-{fact_id}.md"
        return self._store(fact_id, path, with_fields(f"**{subject.replace('*', '')}:** {text}\n", fields))

    def _folder(self, subject: str) -> str:
        return f"{PEERS}/{subject if self.peers.resolve(subject) or slug_of(subject) == subject else _UNKNOWN}/facts"

    def _store(self, fact_id: str, path: str, text: str) -> Fact:
        self._facts[fact_id] = replace(_parsed(path, text, path.split("/")[1]), id=fact_id)
        self._batch.put(path, text)
        return self.get(fact_id)

    def _update(self, fact: Fact, **fields: str | list[str]) -> Fact:
        path = to_path(fact.uri)
        text = with_fields(self._batch.read(path) or "", fields)
        if path.startswith(f"{PEERS}/{_UNKNOWN}/") and self.peers.resolve(fact.subject):
            self._batch.put(path, None, keep=False)  # its subject has a name now, by which it should be found
            path, alias = f"{self._folder(fact.subject)}/{name_of(path)}", self._facts[fact.id].subject
            text = with_fields(text.replace(f"**{alias}:**", f"**{fact.subject}:**", 1), {"subject": fact.subject})
        return self._store(fact.id, path, text)

    def checked_evidence(self, evidence: object) -> list[str]:
        listed = [evidence] if isinstance(evidence, str) else evidence
        if not isinstance(listed, list | tuple):
            raise InputError(f"evidence must be a list of URIs, not {evidence!r:.60}")
        uris = []
        for uri in listed:
            target, heading = split_heading(self._batch.home, uri)
            cited_text(self._batch.home, uri)
            uris.append(f"{target.uri}#{heading}" if heading else target.uri)
        return uris

    def is_borne_out(self, fact: Fact) -> bool:
        """Its evidence is still there, and still says so."""
        with suppress(VikingError):
            return any(normal(fact.text) in normal(cited_text(self._batch.home, uri)) for uri in fact.evidence)
        return False

    def state(self, subject: str, text: str, observer: str, evidence: Sequence[str], day: str) -> Fact:
        """Makes a fact active, and writes no second file for one that is known."""
        key = normal(statement(text, "the fact")), self.peers.subject(observer or DEFAULT_OBSERVER)
        same = [fact for fact in self.all(self.peers.subject(subject)) if (normal(fact.text), fact.observer) == key]
        known = next((fact for status in (ACTIVE, CANDIDATE) for fact in same if fact.status == status), None)
        if known is None:
            return self.add(subject, text, observer=observer, evidence=evidence, day=day)
        return self.promote(self._with_evidence(known, evidence))

    def _with_evidence(self, fact: Fact, evidence: Sequence[str]) -> Fact:
        more = [uri for uri in evidence if uri not in fact.evidence]
        return self._update(fact, evidence=[*fact.evidence, *more]) if more else fact

    def promote(self, fact: Fact) -> Fact:
        return fact if fact.status == ACTIVE else self._update(fact, status=ACTIVE, superseded_by="")

    def retract(self, fact: Fact) -> Fact:
        return self._retire(fact, status=RETRACTED, superseded_by="")

    def supersede(self, fact: Fact, by: Fact) -> Fact:
        if by.id == fact.id:
            raise InputError(f"the fact {fact.id} cannot supersede itself")
        if by.status not in (ACTIVE, CANDIDATE) or (by.status == CANDIDATE and fact.status == ACTIVE):
            raise InputError(f"the fact {by.id} is {by.status}, so it cannot supersede {fact.id}; promote it first")
        if by.subject != fact.subject:
            self._batch.warnings.append(
                f"{fact.id} was about {fact.subject}, not {by.subject}; `fact promote` brings it back"
            )
        if normal(by.text) == normal(fact.text):
            self._with_evidence(by, fact.evidence)
        return self._retire(fact, status=SUPERSEDED, superseded_by=by.id)

    def _retire(self, fact: Fact, **fields: str) -> Fact:
        """Its line on the card goes too, or the card would go on saying it."""
        retired = self._update(fact, **fields)
        still_held = (normal(other.text) for other in self.all(fact.subject) if other.status == ACTIVE)
        if fact.status == ACTIVE and self.peers.resolve(fact.subject) and normal(fact.text) not in still_held:
            self.peers.strike(fact.subject, fact.text)
        return retired


def _parsed(path: str, text: str, folder: str) -> Fact:
    """A hand-written file needs no frontmatter."""
    fields, body = split_note(text)
    confidence = 1.0
    with suppress(ValueError):
        confidence = min(1.0, max(0.0, float(fields.first("confidence"))))
    return Fact(
        id=fields.first("fact") or stem_of(path),
        uri=to_uri(path),
        subject=fields.first("subject") or folder,
        text=statement_in(body),
        status=fields.first("status").lower() or ACTIVE,
        observer=fields.first("observer") or DEFAULT_OBSERVER,
        date=fields.date,
        evidence=list(filter(None, fields.fields.get("evidence", ()))),
        source=fields.first("source") or "stated",
        confidence=confidence,
        superseded_by=fields.first("superseded_by"),
    )
