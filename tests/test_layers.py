import re
import shutil
from pathlib import Path

import pytest
from conftest import put, visible_files

from vikingfs import Workspace
from vikingfs.models.estimate import estimate_tokens

SAMPLE = Path(__file__).parent.parent / "sample_workspace"
README = """\
# Lantern<a name="top"></a>

[![Build](https://example.com/b.svg)](https://example.com) ![Logo](logo.png)

Hi there!

## Contents

- [Install](#install)
- [Usage](#usage)

## About

Lantern is a **job queue** for [SQLite](https://example.com/sqlite)\\. It needs no broker\\.
"""
CHAT = """\
**Ana:** Hey Bo! How are you?

**Bo:** Hi Ana! Great, thanks. I adopted a greyhound last week.

**Ana:** Wow! Does the greyhound like your flat?

**Bo:** He does. And my pottery class starts on Monday.

**Ana:** Awesome, enjoy the pottery class! Bye!
"""


def test_an_abstract_leaves_out_badges_anchors_contents_and_greetings(make):
    assert make({"a.md": README}).abstract("a.md") == "Lantern is a job queue for SQLite. It needs no broker."


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", "An empty note."),
        ("- buy oat milk\n- call the vet\n", "buy oat milk; call the vet."),
        ("# Rates\n\n| Plan | Price |\n|---|---|\n| Basic | 5 |\n", "Rates. A table (Plan, Price) for Basic."),
        ("---\ndescription: Set by hand.\n---\nOther words stand here.", "Set by hand."),
        ("---\nsummary: >\n  Two\n  lines.\n---\n", "Two lines."),
    ],
)
def test_abstracts_of_notes_without_prose(make, text, expected):
    assert make({"a.md": text}).abstract("a.md") == expected


def test_a_short_file_is_its_own_overview_unless_frontmatter_gives_one(make):
    ws = make({"a.md": CHAT, "b.md": "---\noverview: Mine.\n---\nText."})
    assert (ws.overview("a.md"), ws.overview("b.md")) == (CHAT, "Mine.")


def test_an_overview_gives_ranges_that_read_accepts(make):
    filler = "Further detail follows in this sentence. " * 12
    ws = make(
        {"a.md": "# Manual\n\n" + "".join(f"## Part {n}\n\nPart {n} explains gear {n}. {filler}\n\n" for n in range(6))}
    )
    rows = re.findall(r"lines (\d+-\d+) (Part \d) — Part \d explains gear", ws.overview("a.md"))
    assert len(rows) == 6
    assert all(ws.read("a.md", lines=span) == ws.read(f"a.md#{title}") for span, title in rows)


@pytest.mark.parametrize(
    "text",
    [
        "".join(f"## Heading number {n}\n\nSome words about item {n} stand here.\n\n" for n in range(3000)),
        "".join(f"Paragraph {n} has no heading above it at all.\n\n" for n in range(3000)),
        "".join(f"line {n} of one endless log\n" for n in range(5000)),
        CHAT * 400,
        "word " * 30_000,
        "图书馆" * 9000,
    ],
    ids=["headings", "paragraphs", "log", "chat", "one line", "unspaced"],
)
def test_layers_are_bounded_and_the_outline_reaches_the_end(make, text):
    ws = make({"a.md": text})
    assert 0 < estimate_tokens(ws.abstract("a.md")) <= 100
    overview = ws.overview("a.md")
    assert estimate_tokens(overview) <= 2000
    assert max(map(int, re.findall(r"lines? (?:\d+-)?(\d+)", overview))) >= len(text.rstrip().split("\n"))


def test_a_directory_uses_its_readme_but_not_what_every_sibling_says(make):
    template = "# {}\n\nThis repository holds the open documentation sources."
    subjects = {"kiln": "glaze firing", "loom": "warp tension", "forge": "steel tempering"}
    files = {"app/README.md": README, "app/a.md": "# Retries"}
    for name, subject in subjects.items():
        files[f"{name}/README.md"] = template.format(name.title())
        files |= {f"{name}/{n}.md": f"Notes on the {subject} and the workshop, part {n}." for n in range(9)}
    ws = make(files)
    assert ws.abstract("app").startswith("Lantern is a job queue for SQLite.")
    for name, subject in subjects.items():
        assert ws.abstract(name).startswith(f"{name.title()}. 10 notes, on {subject}")


def test_an_edited_sidecar_is_pinned_searched_and_listed_once_stale(make, root):
    ws = make({"d/a.md": "Apples are stored in the cellar.", "e/b.md": "Pears keep less well than that."})
    sidecar = root / "d/.abstract.md"
    sidecar.write_text(sidecar.read_text().replace("Apples", "Quinces"))
    edited = sidecar.read_bytes()
    assert ws.abstract("d") == "Quinces are stored in the cellar."
    assert ws.find("quinces", layer="abstract").hits[0].uri == "viking://d"
    assert "Quinces" in (root / ".overview.md").read_text()
    assert [(pin.uri, pin.stale) for pin in ws.status().pinned] == [("viking://d/.abstract.md", False)]
    ws.write("d/c.md", "Plums.")
    assert sidecar.read_bytes() == edited and ws.status().pinned[0].stale
    sidecar.unlink()
    assert "Quinces" not in ws.abstract("d") and sidecar.exists() and ws.status().pinned == []


def test_white_space_is_no_edit_and_a_conflict_is_regenerated(make, root):
    ws = make({"d/a.md": "Apples are stored in the cellar."})
    sidecar = root / "d/.overview.md"
    generated = sidecar.read_bytes()
    sidecar.write_bytes(b"\xef\xbb\xbf" + generated.replace(b"\n", b"  \r\n"))
    assert ws.sync().sidecars == 0 and ws.status().pinned == []
    sidecar.write_bytes(b"<<<<<<< HEAD\n" + generated + b"=======\n" + generated + b">>>>>>> theirs\n")
    ws.sync()
    assert sidecar.read_bytes() == generated
    sidecar.write_bytes(b"My own words.\n<<<<<<< HEAD\n" + generated + b"=======\n" + generated + b">>>>>>> theirs\n")
    assert ws.sync() and ws.overview("d").startswith("My own words.") and ws.status().pinned


def test_looking_creates_only_the_state_folder_and_clean_undoes_a_sync(make, root):
    ws = make({"d/a.md": "Apples.", "e/.abstract.md": "Mine.", "e/b.md": "Pears."}, sync=False)
    before = visible_files(root)
    assert ws.ls() and ws.overview("d") and ws.find("apples").hits and ws.grep("Pears")
    assert visible_files(root) == before
    ws.sync()
    assert len(visible_files(root)) == len(before) + 5
    assert ws.clean().pinned == ["viking://e/.abstract.md"]
    assert visible_files(root) == before and not (root / ".vikingfs/index").exists()
    assert ws.find("apples").hits and visible_files(root) == before


def test_a_tree_can_stay_untouched(root, tmp_path):
    put(root, {"d/a.md": "Apples."})
    with Workspace(root, sidecars=False, state_dir=tmp_path / "state") as ws:
        ws.sync(embed="none")
        assert "`a.md`: Apples." in ws.overview("d")
    assert sorted(path.name for path in root.rglob("*")) == ["a.md", "d"]


def test_the_sample_workspace_has_the_sidecars_that_a_fresh_sync_writes(root):
    shutil.copytree(SAMPLE, root, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".*"))
    with Workspace(root) as ws:
        ws.sync(embed="none")
    assert visible_files(root) == visible_files(SAMPLE)
