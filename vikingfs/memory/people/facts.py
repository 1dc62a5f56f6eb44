"""Facts: a file each under `peers/<id>/facts/`, with a random name, so that two machines never collide."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date
from functools import cached_property
from itertools import chain

from ...browse.people import slug_of
from ...browse.reading import excerpt
from ...checks import label, one_of, statement
from ...editing.batch import Batch, entries_in
from ...errors import InputError, NotFoundError, VikingError
from ...layout import PEERS, UNKNOWN_PEER, card_of
from ...notes.fact import (
    ACTIVE,
    CANDIDATE,
    DEFAULT_OBSERVER,
    EXTRACTED,
    RETRACTED,
    RULE,
    STATUSES,
    SUPERSEDED,
    FactNote,
    amended_by,
    mark_of,
    parse,
    same_statement,
    status_warning,
)
from ...notes.fields import with_fields
from ...notes.likeness import normal
from ...notes.text import split_lines
from ...notes.transcript import pieces_of
from ...screening.findings import for_prompt
from ...sync.engine import Engine
from ...tree.contents import read_text
from ...tree.paths import split_heading
from ...uri import ROOT, name_of, stem_of, to_path, to_uri
from ..conversations.transcripts import Library
from ..results import Fact
from .peers import Peers
from .validity import is_held

_NAME_CHARS = 40


class Facts:
    def __init__(self, batch: Batch, engine: Engine | None = None):
        self._batch, self.peers = batch, Peers(batch, engine)
        self._messages: dict[str, dict[str, list[str]]] = {}
        self._grouped: tuple[int, dict[str, dict[str, list[str]]]] | None = None

    @cached_property
    def _facts(self) -> dict[str, tuple[str, FactNote]]:
        """By id, its path and what it says. A Fact is made only of those that are asked for."""
        facts: dict[str, tuple[str, FactNote]] = {}
        for folder in entries_in(self._batch.home, PEERS)[0]:
            for path, note in self.peers.notes_in(f"{folder}/facts").items():
                key = stem_of(path) if note.id in facts else note.id  # a copied file still has the old id
                if key in facts:  # two peers each have a file of that name
                    facts[facts[key][0]] = facts[key]
                facts[key] = path, self.peers.as_on_card(note)
        return facts

    def _resolved(self, key: str) -> Fact:
        """Its peers may have been merged since, and its sessions moved."""
        (path, note), resolve = self._facts[key], self.peers.resolve
        return Fact(
            id=key,
            uri=to_uri(path),
            subject=resolve(note.subject) or note.subject,
            text=note.text,
            status=note.status,
            observer=resolve(note.observer) or note.observer,
            date=note.date,
            evidence=list(map(self._library.uri_now, note.evidence)),
            source=note.source,
            confidence=note.confidence,
            superseded_by=note.superseded_by,
            warnings=list(filter(None, [status_warning(note.status)])),
            is_rule=note.is_rule,
            project=note.project,
            until=note.until,
        )

    @cached_property
    def _library(self) -> Library:
        return Library(self._batch)

    def drop_unfounded(self, folders: Sequence[str]) -> None:
        """Those that quote a message in these folders which no longer says so, unless a person has had a say."""
        keys = {folder[-12:] for folder in folders}
        for fact in self.all(only=lambda note: any(_end_of(uri)[:12] in keys for uri in note.evidence)):
            is_learned_rule = fact.is_rule and fact.status == ACTIVE and not self.note(fact).is_edited
            is_quote = fact.source == EXTRACTED and (fact.status == CANDIDATE or is_learned_rule)
            cites = any(uri.startswith(f"{to_uri(folder)}/") for uri in fact.evidence for folder in folders)
            if is_quote and cites and not self.is_borne_out(fact):
                self.peers.put_fact(self._facts.pop(fact.id)[0], None)
                self._grouped = None

    def _ids_by_text(self, subject: str) -> dict[str, list[str]]:
        if self._grouped is None or self._grouped[0] != self.peers.changes:
            self._grouped = self.peers.changes, {}
            for key in self._facts:
                self._group(key)
        return self._grouped[1].get(subject, {})

    def _group(self, key: str) -> None:
        if self._grouped:
            note = self._facts[key][1]
            by_text = self._grouped[1].setdefault(self.peers.resolve(note.subject) or note.subject, {})
            by_text.setdefault(normal(note.text), []).append(key)

    def _in_order(self, ids: Iterable[str]) -> list[Fact]:
        return sorted(map(self._resolved, ids), key=lambda fact: (fact.date, fact.id))

    def all(self, subject: str = "", only: Callable[[FactNote], bool] = lambda _: True) -> list[Fact]:
        """The oldest first."""
        ids = chain.from_iterable(self._ids_by_text(subject).values()) if subject else self._facts
        return self._in_order(key for key in ids if only(self._facts[key][1]))

    def notes(self, subject: str) -> list[tuple[FactNote, FactNote]]:
        """Quicker than `all`, and in its order: each as it counts, and as its file has it. No name or URI is resolved."""
        keys = sorted((self._facts[key][1].date, key) for ids in self._ids_by_text(subject).values() for key in ids)
        return [(self._facts[key][1], self.peers.note_at(self._facts[key][0])) for _, key in keys]

    def saying(self, subject: str, text: str) -> list[Fact]:
        return self._in_order(self._ids_by_text(subject).get(normal(text), ()))

    @cached_property
    def _ids_by_evidence(self) -> dict[str, list[str]]:
        """By the end of the URI, which stays when its session is moved."""
        ids: dict[str, list[str]] = {}
        for key, (_, note) in self._facts.items():
            for uri in note.evidence:
                ids.setdefault(_end_of(uri), []).append(key)
        return ids

    def citing(self, uri: str) -> list[Fact]:
        """Of those that were there when this was first asked."""
        likely = self._in_order(key for key in self._ids_by_evidence.get(_end_of(uri), ()) if key in self._facts)
        return [fact for fact in likely if uri in fact.evidence]

    def note(self, fact: Fact) -> FactNote:
        """As its file has it."""
        return self.peers.note_at(fact.uri.removeprefix(ROOT))

    def _is_active(self, subject: str, text: str) -> bool:
        return any(self._facts[key][1].status == ACTIVE for key in self._ids_by_text(subject).get(normal(text), ()))

    def get(self, fact_id: str) -> Fact:
        """By id or by URI."""
        key = label(fact_id, "the fact's id")
        keys = [key] if key in self._facts else (k for k, (at, _) in self._facts.items() if fact_id in (to_uri(at), at))
        for key in keys:
            return self._resolved(key)
        raise NotFoundError(f"there is no fact {fact_id!r}", hint="list_facts")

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
        is_rule: bool = False,
        project: str = "",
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
            "kind": RULE if is_rule else "",
            "project": project and label(project, "the project"),
            "evidence": list(evidence),
            "mark": mark_of(text),
            "on_card": "true" if self.peers.has_line(subject, text) else "",
        }
        words = _name_for(text) if source == EXTRACTED or is_rule else ""
        path = f"{self._folder(subject)}/{'-'.join(filter(None, [day, words, fact_id]))}.md"
        return self._store(fact_id, path, with_fields(f"**{subject.replace('*', '')}:** {text}\n", fields))

    def _folder(self, subject: str) -> str:
        return (
            f"{PEERS}/{subject if self.peers.resolve(subject) or slug_of(subject) == subject else UNKNOWN_PEER}/facts"
        )

    def _store(self, fact_id: str, path: str, text: str) -> Fact:
        is_new, note = fact_id not in self._facts, parse(path, text)
        self._facts[fact_id] = path, note
        if is_new:
            self._group(fact_id)
        cited = (uri.removeprefix(ROOT).partition("#")[0] for uri in note.evidence)
        self.peers.put_fact(path, text, cited if is_new and note.source != "stated" else ())
        return self.get(fact_id)

    def _update(self, fact: Fact, **fields: str | list[str]) -> Fact:
        path = to_path(fact.uri)
        text = with_fields(self._batch.read(path) or "", fields)
        if path.startswith(f"{PEERS}/{UNKNOWN_PEER}/") and self.peers.resolve(fact.subject):
            self.peers.put_fact(path, None)  # its subject has a name now, by which it should be found
            path, alias = f"{self._folder(fact.subject)}/{name_of(path)}", self._facts[fact.id][1].subject
            text = with_fields(text.replace(f"**{alias}:**", f"**{fact.subject}:**", 1), {"subject": fact.subject})
        return self._store(fact.id, path, text)

    def checked_evidence(self, evidence: object) -> list[str]:
        listed = [evidence] if isinstance(evidence, str) else evidence
        if not isinstance(listed, list | tuple):
            raise InputError(f"evidence must be a list of URIs, not {evidence!r:.60}")
        uris = []
        for uri in listed:
            target, heading = split_heading(self._batch.home, uri)
            if heading and not target.is_dir:
                excerpt(target, read_text(self._batch.home, target), heading, None)  # raises if there is no such part
            uris.append(f"{target.uri}#{heading}" if heading else target.uri)
        return uris

    def is_borne_out(self, fact: Fact) -> bool:
        """Its evidence is still there, and still says so."""
        with suppress(VikingError, OSError):
            return any(normal(fact.text) in normal(self._cited_message(uri)) for uri in fact.evidence)
        return False

    def _cited_message(self, uri: str) -> str:
        path, _, anchor = to_path(uri).rpartition("#")
        if path not in self._messages:
            lines, self._messages[path] = split_lines(self._batch.read(path) or ""), {}
            for piece in pieces_of(lines):
                self._messages[path].setdefault(f"m{piece.number}", []).extend(lines[piece.start - 1 : piece.end])
        return "\n".join(self._messages[path].get(anchor, ()))

    def state(
        self,
        subject: str,
        text: str,
        observer: str,
        evidence: Sequence[str],
        day: str,
        is_rule: bool = False,
        project: str = "",
    ) -> Fact:
        """Makes a fact active, and writes no second file for one that is known."""
        said = self.saying(self.peers.subject(subject), statement(text, "the fact"))
        same = [fact for fact in said if fact.observer == self.peers.subject(observer or DEFAULT_OBSERVER)]
        same = [fact for fact in same if fact.project == project]
        known = next((fact for status in (ACTIVE, CANDIDATE) for fact in same if fact.status == status), None)
        if known is None:
            return self.add(
                subject, text, observer=observer, evidence=evidence, day=day, is_rule=is_rule, project=project
            )
        if known.source == EXTRACTED:  # it no longer rests on its message alone
            known = self._update(known, source="stated", confidence="")
        if is_rule and not known.is_rule:
            known = self._update(known, kind=RULE)
        return self.promote(self._with_evidence(known, evidence))

    def _with_evidence(self, fact: Fact, evidence: Sequence[str]) -> Fact:
        more = [uri for uri in evidence if uri not in fact.evidence]
        return self._update(fact, evidence=[*fact.evidence, *more]) if more else fact

    def promote(self, fact: Fact) -> Fact:
        return fact if fact.status == ACTIVE else self._update(fact, status=ACTIVE, superseded_by="", until="")

    def retract(self, fact: Fact) -> Fact:
        return self._retire(fact, status=RETRACTED, superseded_by="", until="")

    def supersede(self, fact: Fact, by: Fact) -> Fact:
        if by.id == fact.id:
            raise InputError(f"the fact {fact.id} cannot supersede itself")
        if by.status not in (ACTIVE, CANDIDATE) or (by.status == CANDIDATE and fact.status == ACTIVE):
            raise InputError(f"the fact {by.id} is {by.status}, so it cannot supersede {fact.id}; promote it first")
        if by.subject != fact.subject:
            self._batch.warnings.append(
                f"{fact.id} was about {fact.subject}, not {by.subject}; `fact promote` brings it back"
            )
        if same_statement(by.text, fact.text):
            self._with_evidence(by, fact.evidence)
        until = by.date if is_held(fact) else fact.date
        return self._retire(fact, status=SUPERSEDED, superseded_by=by.id, until=until)

    def replace(self, fact: Fact, by: Fact) -> None:
        """Supersedes it, and its successor takes its place on the card."""
        if self.peers.resolve(fact.subject) and self.peers.reword(fact.subject, self._marks(fact), by.text):
            self._update(by, on_card="true")
        self.supersede(fact, self.get(by.id))

    def correct(self, fact: Fact, text: str, day: str, project: str | None = None) -> Fact:
        if fact.status not in (ACTIVE, CANDIDATE):
            successor = f"; correct {fact.superseded_by} instead" if fact.superseded_by else ""
            raise InputError(f"the fact {fact.id} is {fact.status}{successor}")
        where = fact.project if project is None else project
        new = self.state(fact.subject, text, fact.observer, (), day, fact.is_rule, where)
        if new.id != fact.id:
            self.replace(fact, new)
        elif (spelled := statement(text, "the fact")) != new.text:  # only its case or punctuation differs
            head, old, tail = (self._batch.read(path := to_path(new.uri)) or "").rpartition(self.note(new).text)
            self._store(new.id, path, head + spelled + tail if old else tail)
            self.peers.reword(new.subject, self._marks(new), spelled)
        return self.get(new.id)

    def withdraw(self, fact: Fact, day: str, said_in: str) -> Fact:
        return self._retire(fact, status=SUPERSEDED, until=day, withdrawn_in=said_in)

    def amended(self, peer: str) -> list[tuple[Fact, str]]:
        """As their files have them, those whose line on the card was reworded, each with that line."""
        notes = {fact.id: self.note(fact)._replace(id=fact.id) for fact in self.all(peer)}
        lines = amended_by(self._batch.peek(card_of(peer)), list(notes.values()))
        return [(replace(self.get(key), text=notes[key].text), line) for key, line in lines.items()]

    def adopt(self, fact: Fact, line: str) -> None:
        """Writes down what the card has made of a fact."""
        path, note = self._facts[fact.id]
        self._facts[fact.id], self._grouped = (path, note._replace(text=fact.text)), None
        self.correct(fact, line, "")

    def note_edit(self, fact: Fact, old_text: str) -> None:
        """Its line on the card takes the words that its file was given."""
        if self.peers.reword(fact.subject, {*self._marks(fact), mark_of(old_text)}, fact.text):
            self._update(fact, mark=mark_of(fact.text), edited="true", on_card="true")

    def set_card(self, peer: str, lines: object, quoting: Iterable[str] = ()) -> None:
        self.peers.set_card(peer, lines, quoting)
        for fact, line in self.amended(peer):
            self.adopt(fact, line)
        on_card = set(map(mark_of, self.peers.card(peer)))
        for fact in self.all(peer):
            is_there, note = mark_of(fact.text) in on_card, self.note(fact)
            if fact.status == ACTIVE and is_there != note.on_card:
                self._update(fact, on_card="true" if is_there else "", mark=note.mark or mark_of(fact.text))

    def _marks(self, fact: Fact) -> set[str]:
        return {mark_of(fact.text), self.note(fact).mark}

    def _retire(self, fact: Fact, **fields: str) -> Fact:
        """Its line on the card goes too, or the card would go on saying it."""
        retired = self._update(fact, **fields)
        if fact.status == ACTIVE and self.peers.resolve(fact.subject) and not self._is_active(fact.subject, fact.text):
            self.peers.strike(fact.subject, self._marks(fact))
        return retired


def _name_for(text: str) -> str:
    words = (
        word for word in slug_of(for_prompt(text)).split("-") if word not in ("the", "a", "an", "and", "also", "oh")
    )
    name = "-".join(words)
    return name if len(name) <= _NAME_CHARS else name[:_NAME_CHARS].rpartition("-")[0]


def _end_of(uri: str) -> str:
    return uri[max(uri.rfind("/") - 12, 0) :]
