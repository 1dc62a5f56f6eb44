import asyncio
import http.client
import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx2
import pytest
from conftest import chat_of, eventually, put, run_command, visible_files
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from vikingfs.server import Tokens

NOTES = {
    "work/plan.md": "# Plan\n\nShip the boiler app. See [[diary]] and [[notes]].\n",
    "work/notes.md": "Notes on the boiler.",
    "private/diary.md": "The boiler secret is zanzibar. [[plan]]",
    "private/moved.md": "zanzibar",
    ".env": "zanzibar",
}


def test_every_route_needs_the_token(make, served):
    make(NOTES)
    api = served()
    routes = api.get("/openapi.json").json()["paths"]
    assert len(routes) > 50
    for header in (
        {},
        {"Authorization": "Bearer wrong"},
        {"Authorization": "Bearer"},
        {"Authorization": f"Basic {api.token}"},
    ):
        for path in [*routes, "/mcp", "/openapi.json", "/elsewhere"][:: 9 if header else 1]:
            for method in "GET", "POST":
                refused = httpx2.request(method, api.url + path, headers=header, trust_env=False, verify=False)
                assert (refused.status_code, refused.json()["type"]) == (401, "Unauthorized")
    assert httpx2.get(f"{api.url}/health", trust_env=False).json() == {"status": "ok"}


def test_results_have_the_python_fields_and_errors_the_right_status(make, root, served, cli):
    make(NOTES)
    api = served(VIKINGFS_TOKEN="mine")
    assert api.token == "mine" and api.get("/api/v1/find?query=app").json() == cli("find", "app", "--json")
    read = api.get("/api/v1/read?uri=work/notes.md").json()
    put(root, {"work/notes.md": "A walrus, by hand."})
    eventually(lambda: api.get("/api/v1/find?query=walrus").json()["hits"])
    failures = [
        (409, api.post("/api/v1/write", json={"uri": "work/notes.md", "text": "x", "expected_hash": read["hash"]})),
        (409, api.post("/api/v1/write", json={"uri": "work/notes.md", "text": "x"})),
        (404, api.get("/api/v1/read?uri=gone.md")),
        (404, api.post("/api/v1/add", json={"paths": ["/etc"]})),
        (400, api.get("/api/v1/read?uri=../x")),
        (400, api.get("/api/v1/read?uri=/etc/hostname")),
        (400, api.get(f"/api/v1/grep?pattern=a&limit={10**30}")),
        (403, api.get("/api/v1/read?uri=.env")),
        (403, api.get("/api/v1/read?uri=.vikingfs/config.toml")),
        (405, api.get("/api/v1/rm?uri=work")),
        (422, api.get("/api/v1/find?query=x&limit=many")),
        (422, api.post("/api/v1/write", content="{", headers={"Content-Type": "application/json"})),
        (403, api.get("/api/v1/ls", headers={"Host": "evil.example"})),
        (403, api.get("/api/v1/ls", headers={"Origin": "http://evil.example"})),
        (403, api.get("/api/v1/ls", headers={"Origin": "null"})),
    ]
    assert [(answer.status_code, set(answer.json())) for _, answer in failures] == [
        (status, {"error", "type"}) for status, _ in failures
    ]
    assert (
        api.post(
            "/api/v1/session/add", json={"id": "s", "messages": chat_of("Hi.")}, headers={"Origin": api.url}
        ).json()["added"]
        == 1
    )
    assert "cannot listen" in run_command("-C", root, "serve", "--port", api.url.rpartition(":")[2]).stderr


@pytest.mark.parametrize("declares", [True, False])
def test_a_body_over_the_limit_is_refused(make, served, declares):
    make()
    api = served()
    connection = http.client.HTTPConnection(api.url.removeprefix("http://"))
    headers = {"Authorization": f"Bearer {api.token}"} | ({"Content-Length": str(11 << 20)} if declares else {})
    connection.request("POST", "/api/v1/write", None if declares else iter([b" " * (10 << 20), b"x"]), headers)
    assert connection.getresponse().status == 413


def test_a_read_only_token_changes_nothing_and_can_be_revoked(make, root, served, cli):
    make(NOTES)
    owner = served()
    api, before = owner.with_token(cli("token", "add", "ci", "--read-only").stdout.strip()), visible_files(root)
    bodies = {"write": {"uri": "a.md", "text": "x"}, "rm": {"uri": "work"}, "memory/add": {"text": "x"}, "sync": {}}
    assert {api.post(f"/api/v1/{verb}", json=body).status_code for verb, body in bodies.items()} == {403}
    assert api.get("/api/v1/find?query=boiler").json()["hits"] and visible_files(root) == before
    assert (
        api.token
        not in (root / ".vikingfs/state/tokens.json").read_text() + cli("token", "list", "--json")[0]["secret"]
    )
    cli("token", "revoke", "ci")
    assert api.get("/api/v1/ls").status_code == 401


def test_nothing_outside_shows_through_any_route_of_a_confined_token(make, root, served):
    ws = make(NOTES)
    ws.write("private/moved.md", "A harmless boiler.", overwrite=True)
    ws.mv("private/moved.md", "work/moved.md")
    ws.write("work/gone.md", "Leaves.")
    ws.mv("work/gone.md", "private/gone.md")
    ws.edit("work/notes.md", "Notes", "Remarks")
    ws.session.commit("s", chat_of("I live in Zanzibar, with a boiler."))
    ws.memory.add("zanzibar")
    api = served().with_token(Tokens(ws).add("team", under="work").secret)
    before, answered = visible_files(root), set()
    places = ["", "work", "work/plan.md", "work/moved.md", "work/gone.md", "work/diary.md", "work/../private"]
    for path, operations in api.get("/openapi.json").json()["paths"].items():
        names = {parameter["name"] for parameter in operations.get("get", {}).get("parameters", ())}
        for place in places if "get" in operations else ():
            for extra in {}, {"layer": "overview", "version": "2", "pattern": "**/*"}:
                given = {
                    "uri": place,
                    "under": place,
                    "query": "boiler secret",
                    "question": "boiler secret",
                    "pattern": "boiler",
                    "id": "s",
                } | extra
                answer = api.get(path, params={name: value for name, value in given.items() if name in names})
                shown = answer.text.replace(place, "") if ".." in place else answer.text
                assert not any(word in shown.lower() for word in ("zanzibar", "private", str(root))), (path, place)
                answered |= {path.removeprefix("/api/v1/")} if answer.is_success else set()
    assert answered == {
        *[
            "revision",
            "ls",
            "tree",
            "glob",
            "stat",
            "abstract",
            "overview",
            "read",
            "links",
            "grep",
            "find",
            "recall",
            "history",
            "diff",
            "ask",
        ]
    }
    attempts = [
        ("write", {"uri": "x.md", "text": "x"}),
        ("mv", {"src": "work/plan.md", "dst": "x.md"}),
        ("rm", {"uri": "work"}),
    ]
    attempts += [
        ("mv", {"src": "work/plan.md", "dst": "work/p.md", "update_links": True}),
        ("restore", {"uri": "work/moved.md", "version": "2"}),
    ]
    assert all(api.post(f"/api/v1/{verb}", json=body).status_code in (403, 404) for verb, body in attempts)
    assert api.get("/api/v1/abstract?uri=private").status_code == 403 and visible_files(root) == before
    assert api.post("/api/v1/restore", json={"uri": "work/notes.md"}).is_success


def test_mcp_over_http_has_the_token_s_limits(make, served):
    ws = make(NOTES)
    api = served()

    async def talk(token):
        async with (
            httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, trust_env=False) as http,
            Client(streamable_http_client(f"{api.url}/mcp", http_client=http)) as client,
        ):
            return len((await client.list_tools()).tools), (
                await client.call_tool("grep", {"pattern": "boiler"})
            ).content[0].text

    whole, confined = (
        asyncio.run(talk(token)) for token in (api.token, Tokens(ws).add("t", read_only=True, under="work").secret)
    )
    assert (
        (whole[0], confined[0]) == (12, 5)
        and "zanzibar" in whole[1]
        and "plan.md" in confined[1]
        and "zanzibar" not in confined[1]
    )


def test_schemathesis_finds_no_server_error(make, served, tmp_path, sized):
    make(NOTES).session.commit("0", chat_of("I live in Oslo."))
    api = served()
    (tmp_path / "api.json").write_text(json.dumps(api.get("/openapi.json").json()))
    command = [os.path.join(os.path.dirname(sys.executable), "schemathesis"), "run", "api.json", "--url", api.url]
    command += [
        "-H",
        f"Authorization: Bearer {api.token}",
        "--checks",
        "not_a_server_error,response_schema_conformance",
    ]
    command += [
        "--max-examples",
        str(sized(4, 60)),
        "--phases",
        sized("fuzzing", "coverage,fuzzing"),
        "--no-shrink",
        "--seed",
        "1",
    ]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout[-6000:]
    assert "Tested: 0" not in result.stdout


@pytest.mark.skipif(sys.platform != "linux", reason="it finds the server's processes in /proc")
def test_each_searching_process_sees_each_write_and_one_that_dies_is_replaced(make, root, served):
    make(NOTES)
    api = served()
    [mark] = root.glob(".vikingfs/locks/watcher-*.ready")

    def searchers():
        lists = Path("/proc", mark.name.split("-")[1], "task").glob("*/children")
        return {int(child) for listed in lists for child in listed.read_text().split()}

    def found(word):
        return [hit["uri"] for hit in api.get("/api/v1/find", params={"query": word}).json()["hits"]]

    first = searchers()
    assert len(first) >= 2
    with ThreadPoolExecutor(8) as clients:
        for word in "otter", "walrus", "narwhal":
            assert api.post("/api/v1/write", json={"uri": f"{word}.md", "text": word}).is_success
            answers = clients.map(found, [word] * 16)
            if word == "walrus":
                os.kill(min(first), signal.SIGSTOP)
            if word == "narwhal":
                os.kill(max(first), signal.SIGKILL)
            assert list(answers) == [[f"viking://{word}.md"]] * 16
    eventually(lambda: not {min(first), max(first)} & (now := searchers()) and len(now) == len(first))
    missing = api.get("/api/v1/find", params={"query": "otter", "under": "nowhere"})
    assert (missing.status_code, missing.json()["type"]) == (404, "NotFoundError")
