import json

import pytest
from conftest import put

from vikingfs.agents import install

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
