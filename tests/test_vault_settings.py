"""Obsidian's own settings, and what `status` says of the files that lie in a vault."""

import json

import pytest
from conftest import eventually, found, put

from vikingfs.tree.obsidian import template_folders

APP = ".obsidian/app.json"
NOTES = dict.fromkeys(["Archive/a.md", "Archive.md", "x/Archive/b.md", "x/Draft 1.md", "Café/c.md"], "An otter.")


def excluding(*filters):
    return {APP: json.dumps({"userIgnoreFilters": filters})}


@pytest.mark.parametrize(
    ("filters", "left_out"),
    [
        (["archive/"], ["Archive/a.md"]),
        (["Archive"], ["Archive/a.md", "Archive.md"]),
        (["/archive//"], ["Archive/a.md", "x/Archive/b.md"]),
        ([r"/draft (?<n>\d)\.md$/", "Cafe\u0301/"], ["x/Draft 1.md", "Café/c.md"]),
        ([r"/^(?!.*\.md$)/", "/(/", "", "/", 7, "/(a{9999}){9999}/"], []),
    ],
)
def test_excluded_files(make, filters, left_out):
    assert set(found(make(NOTES | excluding(*filters)), "otter")) == NOTES.keys() - left_out


def test_vikingignore_and_the_memory_override_the_list(make):
    files = {".vikingignore": "!Archive/", "agent/a.md": "An otter."} | excluding("/./")
    assert "agent/a.md" in found(make(NOTES | files), "otter")
    files = {".vikingignore": "!Archive/a.md"} | excluding("Archive")
    assert [path for path in found(make(files), "otter") if path.startswith("Archive")] == ["Archive/a.md"]


def test_forgetting_reaches_what_is_excluded(make, root):
    ws = make({"Old/a.md": "Sand. The code is 4471.\n", "Old/b.csv": "code,4471"} | excluding("Old/"))
    warnings = ws.forget("4471", apply=True).warnings
    assert (root / "Old/a.md").read_text() == "Sand.\n" and any("Old/b.csv" in warning for warning in warnings)


def test_a_watcher_follows_the_list(make, root):
    ws = make(NOTES, watch=True)
    put(root, excluding("x/"))
    eventually(lambda: ws.status().files == 3)
    put(root, {APP: "{}"})
    eventually(lambda: ws.status().files == 5)


def test_template_folders(root):
    templater = ".obsidian/plugins/templater-obsidian/data.json"
    assert template_folders(str(root)) == ()
    put(
        root,
        {".obsidian/templates.json": '\ufeff{"folder": "/Meta/T/"}', templater: '{"templates_folder": "Vorlagen"}'},
    )
    assert template_folders(str(root)) == ("Meta/T", "Vorlagen")
    for bad in "{", "[]", '{"templates_folder": 3}', '{"templates_folder": "/"}', "[" * 100_000:
        put(root, {templater: bad})
        assert template_folders(str(root)) == ("Meta/T",)


@pytest.mark.parametrize("folder", ["Mod\u00e8les", "Mode\u0300les"])
def test_a_template_folder_is_known_however_its_accents_are_stored(make, folder):
    settings = json.dumps({"folder": folder})
    ws = make({".obsidian/templates.json": settings, f"{folder}/day.md": "---\ntags: [a\n---\nWords.\n"})
    assert not ws.status().warnings


def test_status_names_conflict_copies_and_no_others(make, cli):
    text = "# Alarm\n\nThe alarm is set from the hall panel, and the fee is 19 euros.\n"
    copies = [
        "alarm.sync-conflict-20250301-101500-QX7RM2B.md",
        "alarm (Ann Lee's conflicted copy 2025-03-01).md",
        "alarm (Ann's conflicted copy 2025-03-01 (1)).md",
        "alarm (conflicted copy 2025-03-01 101500).md",
        "alarm (Conflicted copy Ann's iPad (2) 202503011015).md",
        "alarm (in Konflikt stehende Kopie von PC 2025-03-01).md",
        "alarm_conflict-20250301-101500.md",
        "alarm (Case Conflict).md",
        "alarm [Conflict].md",
        "alarm-DESKTOP-4K2J9QX.md",
        "alarm 2.md",
        "alarm (1).md",
        "photo.sync-conflict-20250301-101500-QX7RM2B.png",
    ]
    others = ["conflict (copy of my talk).md", "sync-conflict.md", "On a conflicted copy.md", "Hamlet (conflicted).md"]
    files = dict.fromkeys(copies + others, text.replace("19", "11")) | {"alarm.md": text, "alarm 3.md": "# Part three"}
    assert paths_of(make(files).status().conflicts) == sorted(copies)
    assert "viking://alarm 2.md" in cli("status").stdout.partition("conflict copies")[2]


def paths_of(uris):
    return [uri.removeprefix("viking://") for uri in uris]


def test_status_counts_what_is_not_searched(make, cli):
    ws = make(dict.fromkeys(["a.PNG", "b.png", "c.rst", "Makefile", ".hidden.png", "d.md"], "x"))
    assert ws.status().unsearched == {".png": 2, "(none)": 1, ".rst": 1}
    shown = cli("status").stdout
    assert "unsearched 2 .png, 1 (none), 1 .rst" in shown and 'add "*.rst" to `include`' in shown


def test_status_does_not_warn_of_the_blanks_in_a_template(make):
    blank, quoted = "---\ntype: meeting\ndate: {{date}}\n---\n# Meeting\n", '---\ndate: "{{date}}"\n---\n# Day\n'
    files = {"Vorlagen/a.md": blank, "Vorlagen/b.md": quoted, "Templates/c.md": blank, "d.md": blank + "We met. " * 30}
    ws = make(files | {".obsidian/templates.json": '{"folder": "Vorlagen"}'})
    assert [problem.uri for problem in ws.status().warnings] == ["viking://d.md"]
