import os

import pytest
from conftest import paths, put, visible_files

from vikingfs import VikingError, Workspace

GUIDE = '# Guide\n\nIntro text.\n\n## Set-up <a name="install"></a>\n\nInstall it.\n\n### Linux\n\nUse apt.\n\n## Use\n\nRun it.\n\n## Use\n\nAgain.\n'
FILES = {
    "guide.md": GUIDE,
    "home/boiler.md": "# Boiler\n\nThe heating is serviced each October.\n",
    "home/garden/beds.txt": "Tomatoes grow in the south bed.\n",
    "home/photo.png": b"\x89PNG\0\0",
}


def test_ls_lists_directories_first_with_abstracts(make):
    ws = make(FILES)
    assert paths(ws.ls()) == ["home", "guide.md"]
    garden, boiler = ws.ls("viking://home/")
    assert (garden.uri, garden.kind, garden.notes) == ("viking://home/garden", "directory", 1)
    assert boiler.abstract == "Boiler. The heating is serviced each October."
    assert boiler.size == len(FILES["home/boiler.md"])
    assert paths(ws.ls("home", attachments=True))[-1] == "home/photo.png"
    assert paths(ws.ls("guide.md")) == ["guide.md"]


def test_tree_gives_depths_and_stops_at_one(make):
    ws = make(FILES)
    assert [(entry.name, entry.depth) for entry in ws.tree()] == [
        *[("home", 1), ("garden", 2), ("beds.txt", 3), ("boiler.md", 2), ("guide.md", 1)]
    ]
    assert paths(ws.tree("home", depth=1)) == ["home/garden", "home/boiler.md"]


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("*.md", ["guide.md"]),
        ("**/*.md", ["home/boiler.md", "guide.md"]),
        ("viking://home/**", ["home/garden", "home/garden/beds.txt", "home/boiler.md"]),
        ("home/*/b?ds.[tm]xt", ["home/garden/beds.txt"]),
        ("**/garden", ["home/garden"]),
        ("nothing/*", []),
    ],
)
def test_glob(make, pattern, expected):
    assert paths(make(FILES).glob(pattern)) == expected


def test_read_lines_and_sections(make):
    ws = make(FILES)
    assert ws.read("guide.md") == GUIDE
    assert ws.read("guide.md", lines="3:3") == ws.read("guide.md", lines=(3, 3)) == "Intro text.\n"
    assert ws.read("guide.md", lines="19:") == ws.read("guide.md", lines="19:500") == "Again.\n"
    for anchor in "Set-up", "set-up", "setup", "install":
        assert ws.read(f"viking://guide.md#{anchor}").endswith("### Linux\n\nUse apt.\n")
    assert ws.read("guide.md#use") == "## Use\n\nRun it.\n"
    assert ws.read("guide.md#use-1") == "## Use\n\nAgain.\n"
    assert "viking://home/boiler.md  Boiler." in ws.read("home")


def test_a_path_with_a_hash_wins_over_a_heading(make):
    ws = make({"a.md": "# Setup\nfrom the heading\n", "c#/a#b.md": "# Top\nnested\n"})
    assert "from the heading" in ws.read("a.md#setup")
    ws.write("a.md#setup", "from the file")
    assert ws.read("a.md#setup") == "from the file"
    assert ws.read("c#/a#b.md#top") == "# Top\nnested\n"


@pytest.mark.parametrize(
    ("call", "builtin", "message"),
    [
        (lambda ws: ws.read("home/boilr.md"), FileNotFoundError, "did you mean viking://home/boiler.md"),
        (lambda ws: ws.ls("hoem/garden"), FileNotFoundError, "did you mean viking://home/garden"),
        (lambda ws: ws.stat("beds.txt"), FileNotFoundError, "did you mean viking://home/garden/beds.txt"),
        (lambda ws: ws.read("guide.md#Linx"), FileNotFoundError, "did you mean viking://guide.md#Linux"),
        (lambda ws: ws.read("guide.md/x"), NotADirectoryError, "is a file"),
        (lambda ws: ws.read("guide.md", lines="9:2"), ValueError, "not a line range"),
        (lambda ws: ws.read("guide.md", lines="x"), ValueError, "FIRST:LAST"),
        (lambda ws: ws.read("guide.md", lines="99:"), ValueError, "only 19 lines"),
        (lambda ws: ws.read("home/photo.png"), ValueError, "binary"),
        (lambda ws: ws.read(None), ValueError, "a URI is a string"),
        (lambda ws: ws.read("x" * 300), ValueError, "too long"),
        (lambda ws: ws.grep("(open"), ValueError, "bad regular expression"),
        (lambda ws: ws.find("x", mode="fast"), ValueError, "tree, flat, deep"),
        (lambda ws: ws.find("x", limit=0), ValueError, "limit"),
        (lambda ws: ws.find("x", under="hom"), FileNotFoundError, "did you mean viking://home"),
        (lambda ws: ws.sync(embed="some"), ValueError, "none, layers, all"),
        (lambda ws: Workspace(ws.root + "/absent"), FileNotFoundError, "does not exist"),
    ],
)
def test_bad_input_names_cause_and_fix(make, root, call, builtin, message):
    ws = make(FILES)
    before = visible_files(root)
    with pytest.raises(VikingError, match=message) as caught:
        call(ws)
    assert isinstance(caught.value, builtin)
    assert visible_files(root) == before


def test_browsing_follows_hand_edits_without_a_sync(make, root):
    ws = make(FILES)
    assert "October" in ws.abstract("home/boiler.md") and "October" in ws.overview("home")
    put(root, {"home/boiler.md": "# Boiler\n\nThe heating is serviced each January.\n", "new/idea.md": "Keep bees."})
    assert "January" in ws.ls("home")[1].abstract
    assert "January" in ws.abstract("home/boiler.md") and "January" in ws.overview("home/boiler.md")
    assert "January" in ws.overview("home")
    assert ws.ls()[1].abstract == "Keep bees."
    (root / "home/boiler.md").unlink()
    assert "boiler" not in ws.overview("home").lower()
    assert paths(ws.glob("home/*.md")) == []


def test_a_directory_never_quotes_text_removed_further_down(make, root):
    ws = make({"d/e/a.md": "The zebra code is here.", "d/b.md": "An otter."})
    put(root, {"d/e/a.md": "Nothing is here now."})
    assert not any("zebra" in hit.text.lower() for hit in ws.find("otter", layer="overview").hits)
    put(root, {"d/e/a.md": "A puffin is here now."})
    assert "puffin" in ws.overview("d")


def test_ls_does_not_walk_the_tree(make, monkeypatch):
    ws = make(FILES)
    listed, scandir = [], os.scandir
    monkeypatch.setattr(os, "scandir", lambda path: listed.append(path) or scandir(path))
    ws.ls()
    assert listed == [ws.root]


def test_a_large_unsynced_folder_is_browsed_from_the_disk(make):
    ws = make({f"bulk/{n}.md": f"Note number {n} is here." for n in range(700)} | FILES, sync=False)
    bulk, _, guide = ws.ls()
    assert "vikingfs sync" in bulk.abstract and guide.abstract.startswith("Guide. Intro text.")
    assert "The heating is serviced" in ws.overview("home")
    assert ws.status().files == 0


def test_stat(make):
    ws = make({"2026-03-01 trip.md": "---\ntags: [Travel]\n---\nOff to #coast/north.\n"})
    found = ws.stat("2026-03-01 trip.md")
    assert (found.date, found.lines, found.tags, found.indexed) == ("2026-03-01", 4, ["coast/north", "travel"], True)
    assert ws.stat().notes == 1


def test_grep(make, root):
    ws = make(FILES | {"price.md": "a\nCosts $5 (net).\nb\nÜber-Maß\n"})
    assert [(m.uri, m.line, m.text) for m in ws.grep(r"serv\w+ each")] == [
        ("viking://home/boiler.md", 3, "The heating is serviced each October.")
    ]
    assert ws.grep("OCTOBER") == [] and len(ws.grep("OCTOBER", ignore_case=True)) == 1
    assert paths(ws.grep("über-m", ignore_case=True)) == ["price.md"]
    [match] = ws.grep("$5 (n", fixed=True, context=1)
    assert (match.before, match.after) == (["a"], ["b"])
    assert [m.line for m in ws.grep("^## Use$", "guide.md")] == [13, 17]
    assert paths(ws.grep("Tomatoes|Intro", under="home")) == ["home/garden/beds.txt"]
    assert len(ws.grep("e", limit=3)) == 3
    put(root, {"home/boiler.md": "Replaced by a heat pump.\n"})
    assert ws.grep("October") == []


@pytest.mark.parametrize(
    "pattern", ["colou?r", "colors*", "co{1,2}lor", r"\x63olor", "(paint)?color", r"c\w+r\b", "c[ao]lor"]
)
def test_grep_does_not_require_optional_parts_of_a_pattern(make, pattern):
    assert paths(make({"a.md": "a color"}).grep(pattern)) == ["a.md"]
