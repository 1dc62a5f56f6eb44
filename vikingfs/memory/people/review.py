"""Hands an agent what needs judgment as one JSON packet, and applies its answer whole or not at all."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from ...checks import label, one_of, statement
from ...editing.batch import Batch
from ...errors import ConflictError, InputError, NotFoundError, VikingError
from ...hashing import content_hash
from ...models.estimate import clip
from ...notes.fact import ACTIVE, CANDIDATE
from ...sync.engine import Engine
from ...sync.writer import editing
from ...tree.home import Home
from ...tree.trust import Trust
from ..conversations.messages import UNVERIFIED
from ..conversations.summaries import progress_of, summary_text, write_summary
from ..conversations.transcripts import Library
from ..results import Action, Fact, Plan
from .facts import Facts
from .learning import speaker_of
from .peers import Peers

_SESSIONS, _MESSAGES, _MESSAGE_TOKENS = 3, 100, 150
_PACKETS_KEPT = 20
_FORM: dict[str, Any] = {
    "packet": "this packet's id; every other key is optional",
    "aliases": [{"alias": "an unknown alias", "peer": "a peer's id, which may be new"}],
    "merges": [{"peer": "a duplicate peer", "into": "the one to keep"}],
    "promote": ["the id of a candidate that is true and worth keeping"],
    "retract": ["the id of a fact that is wrong or of no use"],
    "supersede": [{"fact": "the id of an outdated fact", "by": "the id of the one that replaces it"}],
    "facts": [
        {"subject": "a peer", "text": "a new fact", "evidence": ["a message's uri"], "status": "candidate or active"}
    ],
    "cards": [{"peer": "a peer's id", "lines": ["the whole new card, in at most 30 short lines"]}],
    "sessions": [{"id": "a session that you have read", "summary": "of it so far; may be left out"}],
}
_OPTIONAL = ("status", "summary")


def build_packet(home: Home, peer: str, limit: int) -> dict[str, Any]:
    batch, shown, named = Batch(home), Trust(home).for_prompt, Trust(home).name
    facts, sessions = Facts(batch), Library(batch).all()
    peers, subject = facts.peers, facts.peers.existing(peer) if peer else ""
    speakers = {s.id: Counter(speaker_of(s, m) for m in s.messages if m.role == "user") for s in sessions}
    names = sum(speakers.values(), Counter(fact.subject for fact in facts.all()))
    unknown = [name for name, _ in names.most_common() if name != "user" and not peers.resolve(name)]
    unknown = [name for name in unknown if not name.endswith(UNVERIFIED)]  # no alias could say who that is
    candidates = [fact for fact in facts.all(subject) if fact.status == CANDIDATE]
    unread = [
        session
        for session in sorted(sessions, key=lambda session: session.day)
        if progress_of(session, "reviewed") < len(session.messages)
        and (not subject or subject in map(peers.resolve, speakers[session.id]))
    ]

    def listed(fact: Fact) -> dict[str, Any]:
        names = {key: named(getattr(fact, key)) for key in ("id", "subject", "date", "source")}
        return names | {
            "confidence": fact.confidence,
            "evidence": list(map(named, fact.evidence)),
            "text": shown(fact.text),
        }

    concerned = {subject} | {fact.subject for fact in candidates[:limit]}
    active = sorted(
        (f for f in reversed(facts.all(subject)) if f.status == ACTIVE), key=lambda f: f.subject not in concerned
    )
    cards = sorted([subject] if subject else peers.ids(), key=lambda other: other not in concerned)[:limit]
    packet: dict[str, Any] = {
        "unknown_aliases": [{"alias": named(name), "uses": names[name]} for name in unknown[:limit]],
        "peers": [
            {
                "id": named(found.id),
                "name": shown(found.name),
                "aliases": list(map(named, found.aliases)),
                "card": list(map(shown, found.card)),
            }
            for found in map(peers.describe, cards)
        ],
        "candidates": list(map(listed, candidates[:limit])),
        "active_facts": list(map(listed, active[: 2 * limit])),
        "sessions": [],
        "left_out": {"candidates": len(candidates[limit:]), "sessions": len(unread[_SESSIONS:])},
    }
    windows = {}
    for session in unread[:_SESSIONS]:
        start = progress_of(session, "reviewed")
        window = session.messages[start : start + _MESSAGES]
        windows[session.id] = start + len(window)
        turns = [
            {
                "uri": named(m.uri),
                "speaker": shown(speaker_of(session, m)),
                "date": m.day,
                "text": clip(shown(m.said), _MESSAGE_TOKENS),
            }
            for m in window
            if m.is_speech and m.said.strip()
        ]
        packet["sessions"].append({"id": named(session.id), "summary": shown(summary_text(session)), "messages": turns})
    seen = {
        "facts": {fact.id: _state_of(fact) for fact in candidates[:limit] + active[: 2 * limit]},
        "cards": _card_hashes(peers),
        "sessions": windows,
    }
    return {"packet": _remember(home, seen), **packet, "answer_format": _FORM}


def _state_of(fact: Fact) -> list[str]:
    return [fact.status, content_hash(fact.text.encode())]


def _card_hashes(peers: Peers) -> dict[str, str]:
    return {peer: content_hash(repr(peers.card(peer)).encode()) for peer in peers.ids()}


def _remember(home: Home, seen: dict[str, Any]) -> str:
    """Only ids and hashes are kept: enough to tell an answer that is out of date."""
    data = json.dumps(seen).encode()
    home.write_state(f"reviews/{(packet_id := content_hash(data)[:12])}", data)
    packets = [f"reviews/{name}" for name in home.list_state("reviews")]
    for packet in sorted(packets, key=lambda packet: os.stat(home.own("state", packet)).st_mtime_ns)[:-_PACKETS_KEPT]:
        home.drop_state(packet)
    return packet_id


@contextmanager
def _at(field: str) -> Iterator[None]:
    try:
        yield
    except VikingError as error:
        kind = ConflictError if isinstance(error, ConflictError) else InputError
        raise kind(f"the answer's {field}: {error}; nothing was changed") from None


def apply_answer(engine: Engine, answer: object, dry_run: bool) -> Plan:
    if dry_run:
        return engine.run(lambda: Plan(_Review(Batch(engine.home), answer).carry_out(), False))
    with editing(engine) as batch:
        return Plan(_Review(batch, answer).carry_out(), True, warnings=batch.warnings)


class _Review:
    def __init__(self, batch: Batch, answer: object):
        if not isinstance(answer, Mapping):
            raise InputError("the answer must be a JSON object, as the packet's `answer_format` shows")
        for key in answer:
            with _at("key"):
                one_of(key, _FORM, "it")
        with _at("packet"):
            self._seen = self._load(batch.home, answer.get("packet"))
        self._answer, self._facts, self._library = answer, Facts(batch), Library(batch)
        self._peers, self._judged = self._facts.peers, set[str]()
        self._cards = _card_hashes(self._peers)

    @staticmethod
    def _load(home: Home, packet_id: object) -> Any:
        if isinstance(packet_id, str) and re.fullmatch(r"[0-9a-f]{12}", packet_id):
            with suppress(ValueError):
                return json.loads(home.read_state(f"reviews/{packet_id}") or "")
        raise NotFoundError(f"{packet_id!r:.40} is not the id of a recent packet, so run `review build`")

    def carry_out(self) -> list[Action]:
        actions = []
        for key, forms in list(_FORM.items())[1:]:
            items = self._answer.get(key) or []
            if not isinstance(items, list):
                raise InputError(f"the answer's {key} must be a list, such as {json.dumps(forms)}; nothing was changed")
            for place, item in enumerate(items):
                with _at(f"{key}[{place}]"):
                    actions.append(getattr(self, f"_take_{key}")(**_fields(item, forms[0])))
        return actions

    def _from_packet(self, fact_id: Any, *, judged: bool = True) -> Fact:
        if label(fact_id, "the id") not in self._seen["facts"]:
            raise InputError(f"the fact {fact_id!r} is not in the packet")
        if judged and fact_id in self._judged:
            raise InputError(f"the fact {fact_id} is given two actions")
        fact = self._facts.get(fact_id)
        if fact_id not in self._judged and self._seen["facts"][fact_id] != _state_of(fact):
            raise ConflictError(f"the fact {fact_id} has changed since the packet was built")
        self._judged |= {fact_id} if judged else set()
        return fact

    def _take_aliases(self, alias: Any, peer: Any) -> Action:
        self._peers.alias(owner := self._peers.add(peer), alias)
        return Action("alias", alias, owner)

    def _take_merges(self, peer: Any, into: Any) -> Action:
        self._peers.merge(self._peers.existing(peer), self._peers.existing(into))
        return Action("merge", peer, into)

    def _take_promote(self, id: Any) -> Action:
        return Action("promote", id, self._facts.promote(self._from_packet(id)).text)

    def _take_retract(self, id: Any) -> Action:
        return Action("retract", id, self._facts.retract(self._from_packet(id)).text)

    def _take_supersede(self, fact: Any, by: Any) -> Action:
        old = self._facts.supersede(self._from_packet(fact), self._from_packet(by, judged=False))
        return Action("supersede", fact, old.text, f"by {by}")

    def _take_facts(self, subject: Any, text: Any, evidence: Any, status: Any = CANDIDATE) -> Action:
        uris = self._facts.checked_evidence(evidence)
        if not uris:
            raise InputError("a new fact must cite its evidence")
        status = one_of(status, (CANDIDATE, ACTIVE), "status")
        fact = self._facts.add(subject, text, status=status, evidence=uris, source="review")
        return Action("add", fact.id, fact.text, status)

    def _take_cards(self, peer: Any, lines: Any) -> Action:
        peer = self._peers.existing(peer)
        if self._cards.get(peer) != self._seen["cards"].get(peer):
            raise ConflictError(f"the card of {peer} has changed since the packet was built")
        self._facts.set_card(peer, lines)
        return Action("card", peer, " | ".join(lines))

    def _take_sessions(self, id: Any, summary: Any = None) -> Action:
        if label(id, "the id") not in self._seen["sessions"]:
            raise InputError(f"the session {id!r} is not in the packet")
        session, count = self._library.existing(id), self._seen["sessions"][id]
        if progress_of(session, "reviewed") >= count or not session.messages:
            raise ConflictError(f"the session {id!r} has been reviewed or emptied since the packet was built")
        text = "" if summary is None else statement(summary, "the summary")
        write_summary(session, text, "review", count if text else 0, reviewed=count)
        return Action("summary", id, text, f"{count} messages reviewed")


def _fields(item: object, form: str | dict[str, Any]) -> dict[str, Any]:
    if isinstance(form, str):
        return {"id": item}
    if not isinstance(item, Mapping):
        raise InputError(f"it must be an object such as {json.dumps(form)}")
    for key in item:
        one_of(key, form, "a key")
    if missing := [key for key in form if key not in item and key not in _OPTIONAL]:
        raise InputError(f"`{missing[0]}` is missing")
    return dict(item)
