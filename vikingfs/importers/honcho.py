"""A Honcho workspace, over its HTTP API. Not through its SDK, whose every read first creates the workspace."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from glob import glob
from itertools import count, permutations
from typing import Any
from urllib.parse import quote, urlencode

from ..errors import InputError, ModelError, StorageError
from ..layout import OWNER
from ..memory.conversations.messages import SENT_AS
from ..models.endpoint import Endpoint
from ..notes.dates import date_in
from ..notes.fact import CANDIDATE
from .items import Card, ImportedChat, Person, SourceItem, Statement
from .sources import loaded

KEY_VARIABLE = "HONCHO_API_KEY"
_URL = re.compile(r"(https?://[^\s?#]+?)(?:/v3)?/workspaces/([^/\s?#]+)/?")
_AGENTS = ("assistant", "agent", "ai", "bot", "hermes", "claude")
_HERMES_PROFILE = re.compile(r"hermes[-_].+")
_HERMES_SETTINGS = ("~/.hermes/honcho.json", "~/.hermes/profiles/*/honcho.json", "~/.honcho/config.json")
_SMALL_GROUP = 6


class _Api:
    def __init__(self, source: str):
        if not (found := _URL.fullmatch(source)):
            raise InputError(f"name the workspace as https://HOST/v3/workspaces/NAME, not {source!r}")
        self.workspace = found[2]
        self._endpoint = Endpoint(f"{found[1]}/v3/workspaces/{found[2]}", "", KEY_VARIABLE, 60)

    def call(self, method: str, *route: str, **query: object) -> dict[str, Any]:
        path = "".join(f"/{quote(part, safe='')}" for part in route) + (f"?{urlencode(query)}" if query else "")
        try:
            answer = self._endpoint.request(method, path, {} if method == "POST" else None)
        except ModelError as error:
            raise StorageError(f"{error}; check the address and {KEY_VARIABLE}, then import again") from None
        if not isinstance(answer, dict):
            raise StorageError(f"{self._endpoint.url}{path} did not answer with a JSON object; is it Honcho?")
        return answer

    def pages(self, method: str, *route: str) -> Iterator[dict[str, Any]]:
        for page in count(1):
            answer = self.call(method, *route, page=page, size=100)
            yield from answer["items"]
            if page >= answer["pages"] or not answer["items"]:
                return


def read(source: str, identities: Mapping[str, str]) -> Iterator[SourceItem]:
    try:
        yield from _read(_Api(source), identities)
    except (LookupError, TypeError, AttributeError) as error:
        raise StorageError(f"{source} did not answer as Honcho's API v3 does ({error!r})") from None


def _ai_peers() -> Iterator[str]:
    """What Hermes calls itself in Honcho, by its settings on this machine."""
    locations = [found for pattern in _HERMES_SETTINGS for found in glob(os.path.expanduser(pattern))]
    locations += [os.path.join(home, "honcho.json")] if (home := os.environ.get("HERMES_HOME")) else []
    for location in locations:
        with suppress(OSError, AttributeError), open(location, encoding="utf-8-sig", errors="replace") as file:
            settings = loaded(file.read(), dict)
            for block in settings, *(settings.get("hosts") or {}).values():
                yield re.sub(r"[^a-zA-Z0-9_-]", "-", str(block.get("aiPeer") or ""))


def _agents_among(peers: list[str], identities: Mapping[str, str]) -> set[str]:
    """Honcho's peers have no kind. The identity map can say that one is an agent, or the owner."""
    configured = set(_ai_peers())

    def is_agent(name: str) -> bool:
        return name in configured or name.lower() in _AGENTS or bool(_HERMES_PROFILE.fullmatch(name.lower()))

    return {
        peer for peer in peers if is_agent(identities.get(peer, peer)) or (is_agent(peer) and identities[peer] != OWNER)
    }


def _message(said: dict[str, Any], agents: set[str]) -> dict[str, Any]:
    """It stays the same message when a later import knows better who is an agent."""
    peer = said["peer_id"]
    sent = {"role": "assistant" if peer.lower() in _AGENTS else "user", "name": peer, "content": said["content"]}
    role = "assistant" if peer in agents else "user"
    return sent | {"role": role, "id": said["id"], "timestamp": said["created_at"], SENT_AS: sent}


def _read(api: _Api, identities: Mapping[str, str]) -> Iterator[SourceItem]:
    peers = [peer["id"] for peer in api.pages("POST", "peers", "list")]
    pairs, agents = {(peer, peer): None for peer in peers}, _agents_among(peers, identities)
    yield from (Person(peer, kind="agent" if peer in agents else "") for peer in peers)
    for session in list(api.pages("POST", "sessions", "list")):
        messages = [_message(said, agents) for said in api.pages("POST", "sessions", session["id"], "messages", "list")]
        members = [peer["id"] for peer in api.pages("GET", "sessions", session["id"], "peers")]
        pairs |= dict.fromkeys(permutations(members, 2) if len(members) <= _SMALL_GROUP else ())
        try:
            summaries = api.call("GET", "sessions", session["id"], "summaries")
        except StorageError as error:
            if "answered 404" not in str(error):
                raise
            summaries = {}
        summary = (summaries.get("long_summary") or summaries.get("short_summary") or {}).get("content", "")
        yield ImportedChat(f"honcho:{api.workspace}/{session['id']}", messages, summary=summary)
    for found in api.pages("POST", "conclusions", "list"):
        pairs[found["observer_id"], found["observed_id"]] = None
        day, sources = date_in(str(found.get("created_at"))), tuple(found.get("source_ids") or ())
        yield Statement(found["observed_id"], found["content"], CANDIDATE, found["observer_id"], day, 0.7, sources)
    for observer, observed in pairs:
        if lines := api.call("GET", "peers", observer, "card", target=observed).get("peer_card"):
            yield Card(observed, list(map(str, lines)), observer)
