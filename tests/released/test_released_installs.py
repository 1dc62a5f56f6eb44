"""What a release installed into other programs keeps working, since an upgrade does not run `install` again."""

import asyncio
import json
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import KEYWORDS_ONLY, eventually, put
from mcp import Client, StdioServerParameters
from releases import RELEASES, unpack

from vikingfs import Workspace

NOTES = {"boiler.md": "The boiler is serviced each October.", "agent/MEMORY.md": "# Memory\n\n- Sail on Sundays.\n"}


@pytest.fixture(params=RELEASES, ids=lambda release: release.name)
def release(request):
    return request.param


@pytest.fixture
def home(request, release, tmp_path):
    """Either "usual", or "external" for what `install` wrote when given --state-dir and --no-sidecars."""
    unpack(release / "installs.tar.gz", tmp_path)
    return tmp_path / request.param


@pytest.fixture
def ws(home):
    is_usual = home.name == "usual"
    put(home / "notes", NOTES)
    put(home / ("notes/.vikingfs" if is_usual else "state"), {"config.toml": KEYWORDS_ONLY})
    with Workspace(home / "notes", state_dir=None if is_usual else home / "state", sidecars=is_usual) as opened:
        opened.sync()
        yield opened
    assert is_usual or not any((home / "notes").glob(".*"))


@pytest.mark.parametrize("home", ["external"], indirect=True)
def test_the_hook_lines(home, ws):
    hooks = json.loads((home / "claude/settings.json").read_text())["hooks"]

    def fire(event, **more):
        given = {"hook_event_name": event, "session_id": "s", "transcript_path": str(home / "t.jsonl"), **more}
        line = hooks[event][0]["hooks"][0]["command"]
        done = subprocess.run(line, shell=True, cwd=home, input=json.dumps(given), capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout and json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"]

    assert "Sail on Sundays." in fire("SessionStart", source="startup")
    assert "each October" in fire("UserPromptSubmit", prompt="when is the boiler serviced")
    for count, event in enumerate(["Stop", "PreCompact", "SessionEnd"], 1):
        with (home / "t.jsonl").open("a") as transcript:
            turn = {"type": "user", "uuid": event, "message": {"role": "user", "content": f"Before {event}."}}
            print(json.dumps(turn), file=transcript)
        fire(event)
        wanted = [(count, event != "Stop")]
        eventually(lambda wanted=wanted: [(each.count, each.committed) for each in ws.session.list()] == wanted)


@pytest.mark.parametrize("home", ["usual"], indirect=True)
def test_the_mcp_entry(home, ws):
    entry = json.loads((home / "claude/.claude.json").read_text())["mcpServers"]["vikingfs"]

    async def talk():
        async with Client(StdioServerParameters(command=entry["command"], args=entry["args"])) as client:
            await client.call_tool("write", {"uri": "kayak.md", "text": "It is called Puffin."})
            return (await client.call_tool("recall", {"query": "when is the boiler serviced"})).content[0].text

    assert "each October" in asyncio.run(talk()) and ws.read("kayak.md").strip() == "It is called Puffin."


@pytest.mark.parametrize("home", ["usual", "external"], indirect=True)
def test_the_hermes_plugin(home, ws, runtime, tmp_path):
    shutil.copytree(home / "hermes", tmp_path / "hermes")
    result = runtime("hermes", Path(__file__).with_name("hermes_old_plugin.py"))
    # The plugin survives a call that fails, and only logs it. A busy machine may miss the one second that a call has.
    logged = result.stderr + (tmp_path / "hermes/plugins/vikingfs/worker.log").read_text()
    assert "failed" not in logged.replace("begin_recall failed: it took too long", "")
    seen = json.loads(result.stdout)
    assert "vikingfs_find" in seen["tools"] and "each October" in seen["tool"]["result"]
    assert "Sail on Sundays." in seen["prompt"] and "each October" in seen["recalled"] and seen["before compaction"]
    assert [entry.text for entry in ws.memory.list("user")] == ["Likes tea."]
    assert ws.peer.show("telegram:1001").name == "Ann"
    assert {session.id: (session.parent, session.relation, session.count) for session in ws.session.list()} == {
        "one": ("", "", 2),
        "child": ("one", "delegation", 2),
        "two": ("one", "compaction", 2),
    }
    assert ws.session.show("one").committed and ws.session.show("two").committed
