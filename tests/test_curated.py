"""Curated entries, skills and the snapshot."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import found, put

from vikingfs.errors import ExistsError, InputError, NotFoundError

BY_HAND = """---
tags:
  - memory
---
# Memory

Kept by hand; please be brief.

## Work

* Deploys go out on Tuesdays,
  never on Fridays.
    * Except for hotfixes.
* Staging is wiped on Sundays.

```
- not an entry
```

A closing remark.
"""


def texts(ws, target="memory"):
    return [entry.text for entry in ws.memory.list(target)]


def test_entries_are_added_replaced_and_removed(make, root):
    ws = make()
    assert ws.memory.add("Prefers metric units.", "user").action == "added"
    ws.memory.add("- Lives in Oslo.", "user")
    assert ws.memory.replace("Oslo", "Lives in Bergen.", "user").action == "replaced"
    assert (root / "user/USER.md").read_text() == "# User\n\n- Prefers metric units.\n- Lives in Bergen.\n"
    assert found(ws, "Bergen") == ["user/USER.md"] and found(ws, "Oslo") == [] and texts(ws) == []
    assert ws.memory.remove("METRIC", "user").text == "Prefers metric units."
    assert "-- Prefers metric units." in ws.diff("user/USER.md")


@pytest.mark.parametrize(
    "form",
    [
        str.encode,
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: text.replace("brief", "bréf").encode("cp1252"),
    ],
)
def test_text_around_the_entries_is_kept(make, root, form):
    ws = make({"agent/MEMORY.md": form(BY_HAND)})
    assert texts(ws) == [
        "Deploys go out on Tuesdays,\nnever on Fridays.\n  * Except for hotfixes.",
        "Staging is wiped on Sundays.",
    ]
    ws.memory.add("Teo reads three lines.")
    assert (root / "agent/MEMORY.md").read_bytes() == form(
        BY_HAND.replace("Sundays.\n", "Sundays.\n* Teo reads three lines.\n")
    )
    ws.memory.remove("Teo")
    assert (root / "agent/MEMORY.md").read_bytes() == form(BY_HAND)


def test_a_file_in_the_form_of_hermes_keeps_that_form(make, root):
    ws = make({"agent/MEMORY.md": "Uses zsh.\n§\nProjects:\n- one\n- two"})
    assert texts(ws) == ["Uses zsh.", "Projects:\n- one\n- two"]
    ws.memory.remove("Projects")
    ws.memory.add("Likes tea.")
    assert (root / "agent/MEMORY.md").read_text() == "Uses zsh.\n§\nLikes tea.\n"


@pytest.mark.parametrize("start", ["", "one\n§\ntwo\n", "# Memory\n\n```\nnever closed\n"])
@pytest.mark.parametrize(
    "text", ["a\n\nb", "a\n- b\n# c", "a\n§\nb", "```\nopen", "run\n```sh\nls\n```", "# title", "a\n<!-- b"]
)
def test_no_entry_can_split_or_swallow_another(make, start, text):
    ws = make({"agent/MEMORY.md": start})
    before = texts(ws)
    ws.memory.add(text)
    ws.memory.add("The last.")
    assert texts(ws) == [*before, text, "The last."]


def test_duplicates_near_duplicates_and_ambiguity(make):
    ws = make({"agent/MEMORY.md": "- Deploys go out on Tuesdays.\n- Writes C++ daily.\n- Tuesdays\n"})
    assert ws.memory.add("deploys go out on  tuesdays").action == "unchanged"
    assert ws.memory.add("Deploys go out on Thursdays.").similar == ["Deploys go out on Tuesdays."]
    assert ws.memory.add("Writes C daily.").action == "added"
    with pytest.raises(
        InputError, match=r"line 1: 'Deploys go out on Tuesdays.'; line 4: 'Deploys go out on Thursdays"
    ):
        ws.memory.remove("Deploys")
    assert ws.memory.remove("Tuesdays").text == "Tuesdays"
    with pytest.raises(NotFoundError, match="did you mean"):
        ws.memory.remove("Deploys go out on Mondays")
    for arguments in (" ",), ("x", "soul"), (None,):
        with pytest.raises(InputError):
            ws.memory.add(*arguments)


def test_processes_that_add_at_once_lose_nothing(make, cli):
    ws = make()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: cli("memory", "add", f"Entry {n}"), range(8)))
    assert sorted(texts(ws)) == [f"Entry {n}" for n in range(8)]


def test_overflow_lands_stays_searchable_and_is_mentioned(make):
    ws = make({"agent/MEMORY.md": "".join(f"- Shelf {n} holds jars of plum jam.\n" for n in range(200))})
    assert (
        "not in the snapshot"
        in ws.memory.add("The quince paste is under the stairs, behind the blue boxes.").warnings[0]
    )
    snapshot, left_out = ws.snapshot(), sum(not entry.in_snapshot for entry in ws.memory.list())
    assert f"… and {left_out} more entries" in snapshot.text and snapshot.omitted == {"memory": left_out}
    assert "quince" not in snapshot.text and "quince" in ws.recall("quince paste").text


def test_the_snapshot_has_every_section_and_keeps_to_any_budget(make):
    notes = {f"area{n}/note.md": f"Area {n} is about kites and winches." for n in range(30)}
    ws = make(
        {"agent/SOUL.md": "# Soul\n\nBe brief.\n", "agent/MEMORY.md": BY_HAND, "user/USER.md": "- Likes tea.\n"} | notes
    )
    ws.skill.add("backup", "Run restic.", description="Use to back up the photos.")
    whole = ws.snapshot().text
    for part in (
        "Be brief.",
        "Likes tea.",
        "A closing remark.",
        "- backup: Use to back up the photos.",
        "- area7/: Area 7 is",
    ):
        assert part in whole
    assert "Likes tea" not in ws.snapshot(leave_out=["user", "memory"]).text
    for budget in 1, 20, 60, 150, 400:
        assert ws.snapshot(budget=budget).tokens <= budget
    assert "Likes tea." in ws.snapshot(budget=400).text and ws.snapshot(budget=400).omitted["map"]


def test_a_session_gets_the_same_bytes_whatever_happens(make, cli):
    ws = make({"agent/MEMORY.md": "- Likes tea.\n"})
    first = ws.snapshot("../chat 1").text
    ws.memory.add("Likes coffee.")
    ws.clean()
    assert cli("snapshot", "--session", "../chat 1", "--budget", 50, "--json")["text"] == first
    assert "coffee" in ws.snapshot("chat 2").text and "coffee" not in first


def test_a_task_finds_its_skill(make, root, cli, tmp_path):
    ws = make({"agent/skills/home/descale/SKILL.md": "---\ndescription: For a furred kettle.\n---\nUse vinegar.\n"})
    description = 'Use when: photos must be "backed up" #safely.'
    ws.skill.add("backup", "Run restic.", description=description)
    assert ws.abstract("agent/skills/backup/SKILL.md") == ws.abstract("agent/skills/backup") == description
    assert found(ws, "back up my photos")[0] == "agent/skills/backup/SKILL.md"
    with pytest.raises(ExistsError):
        ws.skill.add("backup", "Run rsync.", description="Other.")
    for name, given in ("../up", "x"), ("fine", ""):
        with pytest.raises(InputError):
            ws.skill.add(name, "Text.", description=given)
    put(
        tmp_path,
        {"trip/SKILL.md": "---\nname: trips\ndescription: Plan a trip.\n---\nGo.\n", "trip/scripts/go": b"\0\1"},
    )
    (tmp_path / "trip/scripts/go").chmod(0o755)
    assert cli("skill", "add", tmp_path / "trip", "--json")["files"] == ["viking://agent/skills/trips/scripts/go"]
    assert os.access(root / "agent/skills/trips/scripts/go", os.X_OK)
    assert [skill["name"] for skill in cli("skill", "list", "--json")] == ["backup", "descale", "trips"]
    assert "Use vinegar." in cli("skill", "show", "descale").stdout


@pytest.mark.parametrize("kept", ["Shopping:\n- milk\n- eggs", "# two", "a\n\nb"])
def test_the_last_entry_between_signs_stays_one_entry(make, kept):
    ws = make({"agent/MEMORY.md": f"other\n§\n{kept}", "user/USER.md": "- one\n\n```\n§\n```\n"})
    ws.memory.remove("other")
    assert texts(ws) == [kept] and texts(ws, "user") == ["one"]
