"""The published Claude Code and Codex, from `install` to `--uninstall`. Only their model APIs are mocks."""

import json
import re

import pytest
from conftest import KEYWORDS_ONLY, all_bytes, eventually, put
from real_clients import Call, Say, User, mock_api, texts_in

from vikingfs import Workspace
from vikingfs.agents import clients, install
from vikingfs.agents.tool_table import INSTRUCTIONS

TOLD = "My kayak is called Puffin. Always answer me in British English."
OURS = "mcp__vikingfs"
BOILER = {"boiler.md": "The boiler is serviced each October."}


@pytest.fixture
def user(tmp_path):
    with mock_api(None) as api:
        yield User(tmp_path / "home", api)


def speech(ws, session):
    """The user's with a mark."""
    messages = [each for each in ws.session.show(session).messages if each["role"] != "tool" and each["content"]]
    return ["> " * (each["role"] == "user") + each["content"] for each in messages]


def from_tools(ws, session):
    return "\n".join(each["content"] for each in ws.session.show(session).messages if each["role"] == "tool")


def test_from_nothing_what_one_client_learned_the_other_knows(user, make):
    make(BOILER, model=True)  # so that the model is there, as the clients' environment has no network
    said = user.vikingfs("install", "claude-code")
    memory = user.home / "vikingfs-memory"
    assert f"vikingfs -C {memory} import claude-code" in said.stdout and "without asking: ls, read" in said.stdout
    assert str(memory) in said.stderr and (memory / "user").is_dir()
    said = user.vikingfs("install", "codex")
    assert f"using {memory}" in said.stderr and "Hooks need review" in said.stdout
    assert re.search("problem +codex .*trust", user.vikingfs("-C", memory, "doctor", code=1).stdout)

    user.claude(TOLD, Say("Noted."))
    with user.codex() as codex:
        codex.trust_hooks()
        thread = codex.open()
        codex.say(thread, "What is my kayak called?")
        sent = user.last_sent()
        assert "Puffin" in sent and "British English" in sent and sent.count(INSTRUCTIONS[:40]) == 1
        codex.say(thread, "My sister Ingrid lives in Tromso. Never use emoji in your replies.")
    user.claude("Where does my sister live?")
    sent = user.last_sent()
    assert all(text in sent for text in ("Tromso", "Never use emoji", "British English"))
    assert sent.count(INSTRUCTIONS[:40]) == 1
    checks = {
        each["name"]: each
        for each in json.loads(user.vikingfs("-C", memory, "doctor", "--fix", "--json").stdout)["checks"]
    }
    assert all("last capture 20" in checks[name]["detail"] for name in ("claude-code", "codex"))

    for client in "claude-code", "codex":
        user.vikingfs("install", client, "--uninstall")
    settings = [user.home / name for name in (".claude.json", ".codex/config.toml")]
    assert not any(any(user.home.rglob(name)) for name in ("settings.json", "hooks.json", "*vikingfs-backup*"))
    assert not any(re.search("vikingfs|hooks", path.read_text()) for path in settings)
    user.claude("What is my kayak called?")
    assert "Puffin" not in user.last_sent()
    with user.codex() as codex:
        codex.say(codex.open(), "What is my kayak called?")
    assert "Puffin" not in user.last_sent()


def test_claude_code_stores_each_message_once_and_under_its_speaker(user, make, root):
    ws = make(BOILER)
    user.vikingfs("-C", root, "install", "claude-code")
    calls = Call("grep", {"pattern": "boiler"}, OURS), Call("write", {"uri": "new.md", "text": "New."}, OURS)
    first = user.claude("First.", *calls, Say("One."))
    assert "each October" in user.last_sent() and not (root / "new.md").exists()
    assert [each["tool_name"] for each in first["permission_denials"]] == [f"{OURS}__write"]
    resume = "--resume", (session := first["session_id"])
    user.claude("Second.", Say("Two.", tokens=990_000), options=resume)
    user.claude("Third.", *[Say("A summary of it all.")] * 2, Say("Three."), options=resume)  # it asks twice
    assert "A summary of it all." in user.last_sent()
    fork = user.claude("Aside.", Say("Four."), options=(*resume, "--fork-session"))["session_id"]

    def delegate(request):
        sent = "\n".join(texts_in(request["messages"]))
        if "Delegate." not in sent:
            return Say("My name is Subagent Sam.")
        task = {"description": "Otters", "prompt": "Count the otters."}
        return (
            Say("Sam is done.")
            if "Subagent Sam" in sent
            else Say("Asked.")
            if "Otters" in sent
            else Call("Agent", task)
        )

    user.api.reply = delegate
    boss = user.claude("Delegate.")["session_id"]

    assert speech(ws, session) == ["> First.", "One.", "> Second.", "Two.", "> Third.", "Three."]
    assert (speech(ws, fork), ws.session.show(fork).parent) == (["> Aside.", "Four."], session)
    assert [text for text in speech(ws, boss) if text != "Asked."] == ["> Delegate.", "Sam is done."]
    assert "Subagent Sam" in from_tools(ws, boss) and b"October" not in all_bytes(root / "sessions")
    report = ws.import_from("claude-code", user.home / ".claude")
    (helper,) = (each for each in ws.session.list() if each.relation == "delegation")
    assert report.added == {"sessions": 1, "messages": 2} and (helper.parent, helper.peer) == (boss, "agent")


def test_claude_code_runs_the_hooks_in_the_form_that_windows_gets(user, make, root, monkeypatch):
    ws = make(BOILER)
    monkeypatch.setattr(clients, "_ON_WINDOWS", True)
    install(ws, "claude-code", folder=str(user.project))
    assert "args" in json.loads((user.project / ".claude/settings.json").read_text())["hooks"]["Stop"][0]["hooks"][0]
    session = user.claude("When is the boiler serviced?")["session_id"]
    assert "each October" in user.last_sent() and speech(ws, session) == ["> When is the boiler serviced?", "Fine."]
    install(ws, "claude-code", folder=str(user.project), uninstall=True)
    assert list(user.project.iterdir()) == []


def test_codex_stores_each_message_once_and_under_its_speaker(user, make, root, tmp_path):
    long_profile = "".join(f"- Пьёт чай номер {number} только после завтрака, непременно.\n" for number in range(99))
    ws = make(BOILER | {"user/USER.md": f"# User\n\n- Drinks oolong.\n{long_profile}"})
    put(user.project, {"AGENTS.md": "I am a dentist in Leeds."})
    user.vikingfs("-C", root, "install", "codex")
    with user.codex() as codex:
        codex.trust_hooks()
        session = codex.open()
        script = f"text(await tools.{OURS}__grep({{pattern: 'boiler'}}))"
        codex.say(session, "First.", Call("exec", script), Say("One."))
        assert "each October" in user.last_sent() and "truncated" not in user.last_sent().partition("oolong")[2]
    with user.codex() as codex:
        codex.open("resume", threadId=session)
        codex.say(session, "Second.", Say("Two."))
        assert user.last_sent().count("oolong") == 1
        codex.turn("thread/compact/start", session, Say("A summary of it all."))
        undone = codex.say(session, "Oops.", Say("What?"))
        assert "A summary of it all." in user.last_sent() and user.last_sent().count("oolong") == 1
        codex.ask("thread/revert", threadId=session, beforeTurnId=undone)
        codex.turn("thread/shellCommand", session, command="echo I am a pilot.")
        codex.say(session, "Third.", Say("Three."))
        codex.ask("thread/name/set", threadId=session, name="Counting")
        fork = codex.open("fork", threadId=session)
        codex.say(fork, "Aside.", Say("Four."))

        def delegate(request):
            sent = json.dumps(request["input"])
            if "NEW_TASK\\nTask name: /root/otters" in sent:
                return Say("My name is Subagent Sam.")
            task = Call("spawn_agent", {"message": "Count.", "task_name": "otters"}, "collaboration")
            waiting = Call("wait_agent", {}, "collaboration")
            return Say("Sam is done.") if "Subagent Sam" in sent else waiting if "/root/otters" in sent else task

        user.api.reply = delegate
        codex.say(boss := codex.open(), "Delegate.")

    live = ["> First.", "One.", "> Second.", "Two.", "> Third.", "Three."]
    assert speech(ws, session) == [*live[:4], "> Oops.", "What?", *live[4:]] and "a pilot" in from_tools(ws, session)
    assert (speech(ws, fork), ws.session.show(fork).parent) == (["> Aside.", "Four."], session)
    assert speech(ws, boss) == ["> Delegate.", "Sam is done."] and "Subagent Sam" in from_tools(ws, boss)
    assert not re.search(b"October|dentist|oolong", all_bytes(root / "sessions"))
    eventually(lambda: all(each.committed and each.project == "shop" for each in ws.session.list()))
    assert ws.import_from("codex", user.home / ".codex").added == {"sessions": 1, "messages": 2}

    put(tmp_path, {"fresh/.vikingfs/config.toml": KEYWORDS_ONLY})
    with Workspace(tmp_path / "fresh") as fresh:
        assert fresh.import_from("codex", user.home / ".codex").skipped == []
        (helper,) = (each for each in fresh.session.list() if each.relation == "delegation")
        assert (speech(fresh, session), fresh.session.show(session).title) == (live, "Counting")
        assert (helper.parent, speech(fresh, helper.id)) == (boss, ["My name is Subagent Sam."])
        assert (speech(fresh, fork), fresh.session.show(fork).parent) == (["> Aside.", "Four."], session)
