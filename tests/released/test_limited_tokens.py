"""A confined token and a read-only one, tried on every route and tool that the server lists."""

import os
from contextlib import suppress
from pathlib import Path

import pytest
from outside_requests import CANARY, NOTES, fill, route_requests, tool_requests

from vikingfs.server import Tokens

# Even the owner's answer holds no text of a note, so a confined token has to be refused outright.
WITHOUT_TEXT = ("revision", "history", "session/list")


@pytest.fixture
def ws(make):
    return make(NOTES)


def on_disk(root):
    """Notes, folders, history and state."""
    found = {}
    for folder, folders, files in os.walk(root):
        folders[:] = [name for name in folders if name not in ("index", "locks")]
        found[folder] = None
        for name in files:
            with suppress(FileNotFoundError):  # the watcher may be replacing a sidecar after a change of the owner's
                found[folder, name] = Path(folder, name).read_bytes()
    return found


def assert_limits_hold(requests, send, owner, ws, root):
    """`send` returns whether a request succeeded, and the answer's text."""
    tokens, faults = Tokens(ws), []
    reader = owner.with_token(tokens.add("reader", read_only=True).secret)
    confined = {top: owner.with_token(tokens.add(top, under=top).secret) for top in {r.under for r in requests}}
    disk = on_disk(root)

    def tried(api, request):
        nonlocal disk
        succeeded, text = send(api, request)
        before, disk = disk, on_disk(root)
        return succeeded, CANARY in text.lower(), disk != before

    for request in requests:
        succeeded, shows, changes = tried(confined[request.under], request)
        if shows or changes or (succeeded and request.name in WITHOUT_TEXT):
            faults.append(f"a confined token {'changes the disk' if changes else 'sees outside'} with {request}")
        if tried(reader, request)[2]:
            faults.append(f"a read-only token changes the disk with {request}")
    assert faults == []

    # Or the above would pass for tokens that are simply not valid, and for requests that do nothing.
    for top, api in confined.items():
        assert api.get("/api/v1/ls").is_success and reader.get("/api/v1/ls", params={"uri": top}).is_success
    for request in requests:
        succeeded, shows, changes = tried(owner, request)
        assert succeeded and (shows or changes or request.name in WITHOUT_TEXT), f"{request} proves nothing"


def test_every_route(ws, root, served):
    requests, owner = route_requests(fill(ws)), served()
    paths = owner.get("/openapi.json").json()["paths"]
    methods = {path.removeprefix("/api/v1/"): [*operations] for path, operations in paths.items()}
    assert {request.name for request in requests} == set(methods), "each route needs a request in outside_requests.py"

    def send(api, request):
        (method,) = methods[request.name]
        given = {"params" if method == "get" else "json": request.arguments}
        answer = api.request(method, f"/api/v1/{request.name}", **given)
        assert answer.status_code < 500, request
        return answer.is_success, answer.text

    assert_limits_hold(requests, send, owner, ws, root)


def rpc(api, method, **params):
    message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    return api.post("/mcp", json=message, headers={"Accept": "application/json, text/event-stream"}).json()


def test_every_tool(ws, root, served):
    requests, owner = tool_requests(fill(ws)), served()
    offered = {
        (tool["name"], action)
        for tool in rpc(owner, "tools/list")["result"]["tools"]
        for action in tool["inputSchema"]["properties"].get("action", {}).get("enum", [None])
    }
    sampled = {(request.name, request.arguments.get("action")) for request in requests}
    assert sampled == offered, "each action of each tool needs a request in outside_requests.py"

    def send(api, request):
        reply = rpc(api, "tools/call", name=request.name, arguments=request.arguments)
        return "result" in reply and not reply["result"].get("isError"), str(reply)

    assert_limits_hold(requests, send, owner, ws, root)
