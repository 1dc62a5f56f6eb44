import json

import pytest
from conftest import KEYWORDS_ONLY, put

from vikingfs import Workspace
from vikingfs.agents import install
from vikingfs.importers.hermes_chats import Chat, attributed, turn_in
from vikingfs.memory.conversations.transcripts import About
from vikingfs.verbs.recording import capture

NOTES = {
    "boiler.md": "The boiler is serviced each October.",
    "agent/MEMORY.md": "# Memory\n\n- The shell is zsh.\n- Sail on Sundays.\n",
}


@pytest.fixture
def installed(make, cli, tmp_path):
    put(tmp_path, {"hermes/memories/MEMORY.md": "The shell is zsh.", "hermes/config.yaml": "model: x\n"})
    ws = make(NOTES)
    assert (
        "hermes config set memory.provider vikingfs"
        in cli("install", "hermes", env={"HERMES_HOME": str(tmp_path / "hermes")}).stdout
    )
    return ws


def test_install_switches_nothing_and_can_be_undone(installed, tmp_path):
    home = tmp_path / "hermes"
    assert (home / "config.yaml").read_text() == "model: x\n"
    assert f"-C {installed.root} review build" in (home / "skills/vikingfs-maintenance/SKILL.md").read_text()
    assert install(installed, "hermes", folder=home).changed == []
    install(installed, "hermes", folder=home, uninstall=True)
    assert list(home.glob("*/vikingfs*")) == []


def test_the_whole_lifecycle_through_hermes_s_own_loader_and_manager(installed, runtime, root):
    ws, result = installed, runtime("hermes", "hermes_session.py")
    seen = json.loads(result.stdout)
    assert (
        "failed" not in result.stderr and seen["available"] and len(seen["tools"]) == 12 and seen["backup"] == [ws.root]
    )
    assert "Sail on Sundays." in seen["prompt"] and "zsh" not in seen["prompt"] + seen["built in"]
    assert seen["prompt later"] == seen["prompt"]
    assert "each October" in seen["first"] and seen["again"] == "" and "each October" in seen["tool"]["result"]
    assert "needs `uri`" in seen["bad tool"]["error"]
    assert "Puffin" not in seen["live"] and "Puffin" in seen["compacted"] and "vikingfs" in seen["pre compress"]

    assert [match.uri for match in ws.grep("each October")] == ["viking://boiler.md"]
    assert [entry.text for entry in ws.memory.list("user")] == ["Likes green tea."] and len(ws.memory.list()) == 2
    assert {s.id: (s.parent, s.relation, s.count) for s in ws.session.list()} == {
        "one": ("", "", 12),
        "helper": ("one", "delegation", 2),
        "two": ("one", "compaction", 4),
        "three": ("", "", 2),
    }
    assert all(ws.session.show(name).committed for name in ("one", "two", "three"))
    assert "I live in Tromso." in [fact.text for fact in ws.fact.list("telegram:1001", status="candidate")]
    assert ws.peer.show("ann").aliases == ["telegram:1001"]


def test_entries_are_injected_once_hermes_s_own_files_are_off(installed, runtime, tmp_path):
    put(tmp_path, {"hermes/config.yaml": "memory:\n  memory_enabled: false\n"})
    seen = json.loads(runtime("hermes", "hermes_session.py").stdout)
    assert "The shell is zsh." in seen["prompt"] and "zsh" not in seen["built in"]


def learned(ws):
    return {(fact.subject, fact.text) for fact in ws.fact.list(status="all") if fact.source != "stated"}


def test_each_speaks_only_for_themselves_in_a_shared_thread(installed, runtime, tmp_path):
    ws = installed
    ws.peer.add("ann", aliases=["discord:1"])
    for peer in "ann", "user":
        ws.fact.add(peer, f"Answer {peer} in verse.", rule=True)
    result = runtime("hermes", "hermes_thread.py")
    prompts = json.loads(result.stdout)
    assert "in verse" not in prompts["thread"] and "Answer ann in verse." in prompts["own"]
    assert learned(ws) == {
        ("ann", "I am vegan."),
        ("bob", "I live in Bergen."),
        ("discord-3", "I am allergic to cats."),
        ("discord-4", "I live in Paris."),
        ("cy", "I live in Rome."),
        ("ann", "I work at Acme."),
    }
    thread = ws.session.show("thread")
    assert (thread.peer, thread.count, ws.memory.list("user")) == ("discord:chat:9", 12, [])
    assert "I live in Oslo." in thread.messages[2]["quoted"] and "Last time" not in ws.snapshot().text
    assert "messages" not in ws.import_from("hermes", tmp_path / "hermes").added

    put(tmp_path, {"other/.vikingfs/config.toml": KEYWORDS_ONLY})
    with Workspace(tmp_path / "other") as other:
        other.import_from("hermes", tmp_path / "hermes", identities={"discord:1": "user", "Ann": "user"})
        for session in "thread", "own":
            other.session.commit(session)
        assert learned(other) == {("user", "I work at Acme.")} and other.review.build()["unknown_aliases"] == []
        first = other.session.show("thread").messages[0]
        assert (first["name"], first["content"]) == ("Ann (unverified)", "I am vegan.")


def test_a_turn_that_an_earlier_version_stored_or_that_gains_a_time_is_not_new(make):
    ws, turn = make(), {"role": "user", "content": "[Ann] I am vegan."}
    ws.session.add("thread", [turn], peer="discord:2")
    for content in turn["content"], f"[Fri 2026-01-02 03:04:05 UTC] {turn['content']}":
        capture(ws, "thread", [attributed(turn | {"content": content}, True, "ann")], About())
    assert ws.session.show("thread").count == 1


@pytest.mark.parametrize(
    ("text", "label", "own"),
    [
        ("[Ann [admin]] Hi.\n\n[Bob] Bye.", "Ann [admin]", "Hi.\n\n[Bob] Bye."),
        ("[Ann|7]\nHi.", "Ann|7", "Hi."),
        ("[The user sent a file: a.txt]\n\n[Ann] Hi.", "Ann", "[The user sent a file: a.txt]\n\nHi."),
        ("[Ann] [Thread context:]\nEve: x\n\n[New message]\n[Bob] y\n[End of thread context]\n\nHi.", "Ann", "Hi."),
    ],
    ids=["brackets", "observed", "after a note", "slack"],
)
def test_the_speakers_words_in_a_shared_turn(text, label, own):
    assert turn_in(text, True)[1:] == (label, own)


@pytest.mark.parametrize(
    ("key", "fields", "texts", "is_shared"),
    [
        ("agent:main:slack:group:9", {"chat_type": "group", "chat_id": "9"}, [], True),
        ("agent:main:slack:group:9:55:7", {"chat_type": "group", "chat_id": "9", "thread_id": "55"}, [], False),
        ("agent:main:slack:dm:9:55", {"chat_type": "dm", "chat_id": "9", "thread_id": "55"}, ["[Ann] Hi."], False),
        (None, {}, ["[Ann] Hi.", "[Bob] Hi."], True),
        (None, {}, ["[todo] Milk.", "Hi."], False),
    ],
)
def test_which_chats_are_shared(key, fields, texts, is_shared):
    messages = [{"role": "user", "content": text} for text in texts]
    assert Chat.of("slack", key, {"user_id": "7", **fields}).is_shared(messages) == is_shared
