"""Agents on other machines that share one served workspace."""

import json
import os
import socket
import stat
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import anyio
import pytest
import test_codex as codex
from conftest import COMMAND, all_bytes, chat_of, git, holders, put, run_command
from mcp import Client, StdioServerParameters
from test_claude_code import KEY, TRANSCRIPT, line, tool_use

from vikingfs import connect
from vikingfs.agents import Tools
from vikingfs.agents.hooks import on_hook
from vikingfs.client.hooks import RemoteHook
from vikingfs.errors import AccessError, ExistsError
from vikingfs.server import Tokens

BOILER = {"boiler.md": "The boiler is serviced each May."}


@pytest.fixture
def laptop(tmp_path, monkeypatch):
    """Its user's folders."""
    for name in "XDG_STATE_HOME", "XDG_CONFIG_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME":
        monkeypatch.setenv(name, str(tmp_path / "laptop" / name))
    monkeypatch.delenv("VIKINGFS_TOKEN", raising=False)
    return tmp_path / "laptop"


def event(name, session="s1", cwd="/code/shop", **more):
    return {"hook_event_name": name, "session_id": session, "cwd": str(cwd), **more}


@pytest.fixture
def relay():
    """Stands between a laptop and a server. Its `mode` makes that "hang", or "lose" its answers to hooks."""

    class Relay:
        mode, target = "", ""

    def pipe(source, sink, is_lost, sees):
        with suppress(OSError):
            while (data := source.recv(1 << 16)) and not is_lost():
                sees(data)
                sink.sendall(data)
            sink.shutdown(socket.SHUT_RDWR)

    def serve(near):
        with near, socket.create_connection(("127.0.0.1", int(Relay.target.rpartition(":")[2]))) as far:
            if Relay.mode == "hang":
                near.makefile("rb").read()
                return
            asked = bytearray()
            threading.Thread(target=pipe, args=[near, far, bool, asked.extend], daemon=True).start()
            pipe(far, near, lambda: Relay.mode == "lose" and b"/client/hook" in asked, bool)

    def accept():
        with suppress(OSError):
            while True:
                threading.Thread(target=serve, args=[listener.accept()[0]], daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        Relay.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        threading.Thread(target=accept, daemon=True).start()
        yield Relay


def test_one_command_connects_an_agent(make, root, served, laptop, tmp_path):
    ws = make(BOILER, config='capture.exclude_tools = ["Read"]\n')
    url, secret = served().url, Tokens(ws).add("ann", peer="Ann").secret
    refused = run_command("--url", url, "install", "claude-code", env={"VIKINGFS_TOKEN": "vk_wrong"})
    assert refused.returncode == 1 and "refused the token" in refused.stderr
    assert not (laptop / "CLAUDE_CONFIG_DIR").exists()
    done = run_command("--url", url, "install", "claude-code", env={"VIKINGFS_TOKEN": secret})
    [stored] = holders(laptop, secret)
    assert stored.startswith("XDG_CONFIG_HOME/") and stat.S_IMODE((laptop / stored).stat().st_mode) == 0o600
    assert secret not in done.stdout + done.stderr
    hooks = json.loads((laptop / "CLAUDE_CONFIG_DIR/settings.json").read_text())["hooks"]
    assert hooks["Stop"][0]["hooks"][0]["command"].endswith(f" --url {url} hook claude-code")

    put(tmp_path, {"t.jsonl": TRANSCRIPT, "shop/src/a.py": ""})
    git(tmp_path / "shop", "init")
    given = {"cwd": tmp_path / "shop/src", "transcript_path": str(tmp_path / "t.jsonl")}
    asked = event("UserPromptSubmit", prompt="when is the boiler serviced", **given)
    result = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], "--url", url, "hook", "claude-code"],
        input=json.dumps(asked),
        capture_output=True,
        text=True,
    )
    assert "each May" in json.loads(result.stdout)["hookSpecificOutput"]["additionalContext"]
    assert [name for name in ("typer", "vikingfs.workspace", "numpy") if name in result.stderr] == []

    def hook(sent):
        return RemoteHook(url).run(sent)

    assert hook(asked) == ""
    assert "peers/ann/: the user" in hook(event("SessionStart", **given))
    hook(event("PreCompact", **given))
    assert "each May" in hook(asked)
    session = ws.session.show("s1")
    assert (session.peer, session.project, session.committed) == ("ann", "shop", True)
    (tmp_path / "t.jsonl").write_text(TRANSCRIPT.replace('"uuid": "u', '"uuid": "v'))
    on_hook(ws, event("Stop", "local", **given))
    assert [m | {"id": ""} for m in session.messages] == [m | {"id": ""} for m in ws.session.show("local").messages]

    async def use_tools():
        entry = json.loads((laptop / "CLAUDE_CONFIG_DIR/.claude.json").read_text())["mcpServers"]["vikingfs"]
        started = StdioServerParameters(command=entry["command"], args=entry["args"], env=dict(os.environ))
        async with Client(started) as client:
            assert [tool.name for tool in (await client.list_tools()).tools] == [s["name"] for s in Tools(ws).schemas()]
            await client.call_tool("memory", {"action": "add", "target": "user", "text": "Drinks oolong."})
            assert (await client.call_tool("read", {"uri": "gone.md"})).is_error

    anyio.run(use_tools)
    assert holders(root / "peers", "oolong")[-1] == "ann/USER.md" and not (root / "user").exists()


def test_turns_wait_for_the_server(make, served, laptop, relay, tmp_path, monkeypatch):
    ws = make(BOILER, config='capture = {exclude_tools = ["Read"], exclude_projects = ["taxes"]}\n')
    relay.target, transcript = served().url, tmp_path / "t.jsonl"
    ann, new, bo = (Tokens(ws).add(name, peer=name.rstrip("2")).secret for name in ("ann", "ann2", "bo"))
    put(laptop, {"XDG_CONFIG_HOME/vikingfs/client.toml": '[capture]\nexclude_tools = ["Mail"]\n'})

    def hook(name, said="", token=ann, **more):
        monkeypatch.setenv("VIKINGFS_TOKEN", token)
        with transcript.open("a") as file:
            file.write(said)
        running = RemoteHook(relay.url)
        return running.run(event(name, transcript_path=str(transcript), **more)), running.problems

    def contents():
        return [message["content"] for message in ws.session.show("s1").messages]

    hook("Stop", line(1, "user", "One."))
    relay.mode = "lose"
    assert hook("Stop", line(2, "user", "Again.") + line(3, "user", "Again.")) == ("", [])
    assert hook("UserPromptSubmit", prompt="when is the boiler serviced") == ("", [])
    assert contents() == ["One.", "Again.", "Again."]

    relay.mode = "hang"
    private = tool_use(5, "Read", {}, "salaries") + tool_use(7, "Mail", {}, "letters")
    with transcript.open("a") as file:
        file.write(line(4, "user", f"Use {KEY}.") + private + line(9, "user", "Last."))
    given = json.dumps(event("SessionEnd", transcript_path=str(transcript)))
    result = run_command("--url", relay.url, "hook", "claude-code", stdin=given)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
    kept = all_bytes(laptop).decode()
    assert "Last." in kept and [word for word in (KEY, "salaries", "letters") if word in kept] == []
    transcript.unlink()

    relay.mode = ""
    hook("SessionEnd", line(1, "user", "Owed."), bo, session="s2", cwd="/home/taxes")
    assert len(contents()) == 3 and [session.id for session in ws.session.list()] == ["s1"]
    text, problems = hook("UserPromptSubmit", token=new, prompt="when is the boiler serviced")
    assert "each May" in text and problems == []
    assert contents()[:3] == ["One.", "Again.", "Again."] and contents()[-1] == "Last." and len(contents()) == 9
    assert ws.session.show("s1").committed and b"Last." not in all_bytes(laptop)

    # What the server will never take is set aside, and holds nothing up.
    [problem] = hook("Stop", line(20, "user", "Mine."), bo)[1]
    assert "another person's" in problem and "Mine." in Path(problem.split("kept in ")[1].split(": ")[0]).read_text()
    assert hook("Stop", token=bo) == ("", [])


def test_turns_under_a_mistyped_token_go_to_nobody_else(make, served, laptop, tmp_path, monkeypatch):
    ws, url = make(BOILER), served().url
    ann, bo = (Tokens(ws).add(name, peer=name).secret for name in ("ann", "bo"))
    (transcript := tmp_path / "t.jsonl").write_text(line(1, "user", "Always call me Annie."))

    def problems(token, given):
        monkeypatch.setenv("VIKINGFS_TOKEN", token)
        (running := RemoteHook(url)).run(given)
        return running.problems

    with pytest.raises(AccessError):
        problems(f"{ann}x", event("Stop", transcript_path=str(transcript)))
    assert "never accepted" in problems(bo, event("Stop", "s2"))[0] and problems(bo, event("Stop", "s2")) == []
    assert ws.session.list() == [] and problems(ann, event("Stop")) == []
    assert [(session.id, session.peer) for session in ws.session.list()] == [("s1", "ann")]


def test_nobody_is_given_another_persons_memory(make, root, served, laptop, monkeypatch):
    ws = make(BOILER)
    api = served()
    secrets = {"user": api.token} | {name: Tokens(ws).add(name, peer=name).secret for name in ("ann", "bo")}
    marks = {"user": "zanzibar", "ann": "oslo", "bo": "lisbon"}
    people = {name: connect(api.url, secret) for name, secret in secrets.items()}
    for name, remote in people.items():
        city = marks[name].title()
        said = [f"I live in {city}.", "Noted.", f"Always write dates as they do in {city}.", "I will."] * 3
        remote.session.add(name, chat_of(*said, name="Sam"), project="shop")
        remote.session.commit(name)
        remote.memory.add(f"Drinks the tea of {city}.", "user")
        remote.fact.add("user", f"Never book trains to {city}.", rule=True)
        remote.peer.card("user", [f"Sails near {city}."])
    ws.sync()
    assert {fact.subject for fact in ws.fact.list(status="all") if "Oslo" in fact.text} == {"ann"}
    assert [(token.name, token.peer) for token in Tokens(ws).list()] == [("ann", "ann"), ("bo", "bo")]

    questions = "where do I live", "which tea do I drink", "how should dates be written", "never book trains"
    calls = [(tool, {"query": query}) for tool in ("recall", "find", "session_search") for query in questions]
    calls += [("find", {"query": query, "layer": "abstract"}) for query in questions]
    calls += [("ls", {"about": query, "depth": 3}) for query in questions]
    calls += [
        ("read", {"uri": uri, "layer": layer})
        for uri in ("viking://", "peers", "sessions")
        for layer in ("abstract", "overview")
    ]
    calls += [
        ("read", {"uri": "peers", "about": "live"}),
        ("ls", {"depth": 4}),
        ("grep", {"pattern": "live|tea"}),
        ("recap", {}),
    ]
    calls += [("memory", {"action": "list", "target": "user"}), ("people", {"action": "show", "peer": "user"})]
    for name, secret in secrets.items():
        monkeypatch.setenv("VIKINGFS_TOKEN", secret)

        def seen(text):
            return {mark for mark in marks.values() if mark in str(text).lower()}

        start = RemoteHook(api.url).run(event("SessionStart", "same"))
        assert seen(start) == {marks[name]}
        assert all(part in start for part in ("Never book trains", "Drinks the tea", "Last time in shop"))
        prompts = [event("UserPromptSubmit", query, prompt=query) for query in questions]
        assert seen([RemoteHook(api.url).run(prompt) for prompt in prompts]) == {marks[name]}
        with api.with_token(secret) as http:
            answers = [
                http.post("/client/tool", json={"name": tool, "arguments": given}).json() for tool, given in calls
            ]
        assert [
            (call, a) for call, a in zip(calls, answers, strict=True) if a["is_error"] or seen(a) - {marks[name]}
        ] == []
        assert seen(answers[-3]) == seen(answers[-2]) == seen(answers[-1]) == {marks[name]}

    ann = people["ann"]
    lookups = [ann.peer.list(), ann.fact.list(), ann.session.list(), ann.stat("peers"), ann.review.build()]
    assert seen([*lookups, ann.find("live"), ann.ask("where do I live"), ann.snapshot("same")]) == {"oslo"}
    assert seen(ws.snapshot(peer="bo")) == {"lisbon"} and seen(ws.snapshot()) == {"zanzibar"}
    # What is asked for by name is no secret, and a token with no peer is shown all as before.
    assert seen(ann.read("peers/bo/USER.md")) == seen(ann.find("trains", "peers/bo")) == {"lisbon"}
    assert seen(people["user"].find("trains")) == set(marks.values())
    with pytest.raises(AccessError, match="ann's"):
        ann.snapshot(peer="bo")
    with pytest.raises(ExistsError, match="another person's"):
        ann.session.append("bo", {"role": "user", "content": "Always shout."})
    Tokens(ws).revoke("bo")
    assert seen([on_hook(ws, prompt | {"session_id": "late"}) for prompt in prompts]) == {"zanzibar"}


def test_codex_sends_a_forks_parent_and_a_reply_that_its_rollout_lacks(make, served, laptop, tmp_path, monkeypatch):
    ws = make()
    monkeypatch.setenv("VIKINGFS_TOKEN", (api := served()).token)

    def hook(name, session, *payloads, **more):
        with (rollout := tmp_path / session).open("a") as file:
            file.write(codex.lines(2, *payloads))
        assert RemoteHook(api.url).run(event(name, session, transcript_path=str(rollout), client="codex", **more)) == ""

    hook("Stop", codex.FIRST, *codex.START)
    *asking, reply, _ = codex.turn(5, "Aside.", "Surely.")
    hook(
        "Stop", codex.FORK, {"id": codex.FORK, "forked_from_id": codex.FIRST}, *asking, last_assistant_message="Surely."
    )
    assert codex.said(ws, codex.FORK) == ["Aside.", "Surely."]
    hook("Stop", codex.FORK, reply, *codex.turn(6, "More.", "No."))
    assert codex.said(ws, codex.FORK) == ["Aside.", "Surely.", "More.", "No."]
    assert ws.session.show(codex.FORK).parent == codex.FIRST
    done = json.loads(run_command("--url", api.url, "install", "codex", "--json").stdout)
    assert "import" not in str(done["notices"]) and "last capture" in run_command("--url", api.url, "doctor").stdout
    api.process.kill()
    api.process.wait()
    hook("Stop", codex.FORK, *codex.turn(7, "Anyone?", "Me."))
    down = run_command("--url", api.url, "doctor")
    assert down.returncode == 1 and "problem server" in down.stdout and "1 batch of turns" in down.stdout
