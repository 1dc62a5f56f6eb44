"""A Honcho workspace, over its HTTP API. Not through its SDK, whose every read first creates the workspace."""

import re
from collections.abc import Iterator
from itertools import count, permutations
from typing import Any
from urllib.parse import quote, urlencode

from ..errors import InputError, ModelError, StorageError
from ..models.endpoint import Endpoint
from ..notes.dates import date_in
from ..notes.fact import CANDIDATE
from .items import Card, ImportedChat, Person, SourceItem, Statement

KEY_VARIABLE = "HONCHO_API_KEY"
_URL = re.compile(r"(https?://[^\s?#]+?)(?:/v3)?/workspaces/([^/\s?#]+)/?")
_AGENTS = ("assistant", "agent", "ai", "bot", "hermes", "claude")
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


def read(source: str) -> Iterator[SourceItem]:
    try:
        yield from _read(_Api(source))
    except (LookupError, TypeError, AttributeError) as error:
        raise StorageError(f"{source} did not answer as Honcho's API v3 does ({error!r})") from None


def _read(api: _Api) -> Iterator[SourceItem]:
    peers = [peer["id"] for peer in api.pages("POST", "peers", "list")]
    pairs = {(peer, peer): None for peer in peers}
    yield from (Person(peer, kind="agent" if peer.lower() in _AGENTS else "") for peer in peers)
    for session in list(api.pages("POST", "sessions", "list")):
        messages = [
            {"role": "assistant" if said["peer_id"].lower() in _AGENTS else "user", "name": said["peer_id"]}
            | {"id": said["id"], "content": said["content"], "timestamp": said["created_at"]}
            for said in api.pages("POST", "sessions", session["id"], "messages", "list")
        ]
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
