"""What a move does to canvases, and to links of every form."""

import json

import pytest
from conftest import put

CANVAS = (
    '{\r\n\t"nodes":[\r\n'
    '\t\t{"id":"a","type":"file","file":"plans\\/Trip.md","subpath":"#^b1","x":-1.50},\r\n'
    '\t\t{ "background" : "plans/map.png", "type":"group", "label":"plans/Trip.md"},\r\n'
    '\t\t{"type":"text","text":"\\ud83c\\udf31 \\"é\\"\\r\\n[[plans/Trip#Day|go]] [m](../plans/map.png) `[[plans/Trip]]`"},\r\n'
    '\t\t{"type":"file","file":"Trip.md","style":{"file":"plans/Trip.md"}}\r\n'
    '\t],\r\n\t"edges":[{"label":"[[plans/Trip]]"}]\r\n}'
)
VAULT = {"boards/b.canvas": CANVAS, "plans/Trip.md": "Go. ^b1\n", "plans/map.png": b"\0"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_canvas_follows_and_no_other_byte_changes(make, root, encoding):
    ws = make(VAULT | {"boards/b.canvas": CANVAS.encode(encoding)})
    change = ws.mv("plans", "größe 2", update_links=True)
    expected = (
        CANVAS.replace("plans\\/Trip.md", "größe 2/Trip.md")
        .replace('"plans/map.png"', '"größe 2/map.png"')
        .replace("plans/Trip#Day", "größe 2/Trip#Day")
        .replace("../plans/map.png", "../größe%202/map.png")
    )
    assert (root / "boards/b.canvas").read_bytes() == expected.encode(encoding)
    assert (change.updated, change.warnings) == (["viking://boards/b.canvas"], [])
    ws.restore("boards/b.canvas")
    assert (root / "boards/b.canvas").read_bytes() == CANVAS.encode(encoding)


def test_a_card_needs_its_whole_path_and_may_spell_any_name(make, root):
    ws = make({"a.md": "A.", "b.canvas": '{"nodes":[{"type":"file","file":"a.md"}]}'})
    for source, destination in ("a.md", "x/a.md"), ("x/a.md", 'x/"C#" [1].md'):
        assert ws.mv(source, destination, update_links=True).warnings == []
        assert json.loads((root / "b.canvas").read_text())["nodes"][0]["file"] == destination


def test_a_canvas_that_moves_keeps_its_links_and_those_to_it(make, root):
    ws = make(VAULT | {"a.md": "![[b.canvas]] [b](boards/b.canvas)\n"})
    ws.mv("boards/b.canvas", "c.canvas", update_links=True)
    assert (root / "a.md").read_text() == "![[c.canvas]] [b](c.canvas)\n"
    assert (root / "c.canvas").read_bytes().decode() == CANVAS.replace("../plans/map.png", "plans/map.png")


def test_a_damaged_canvas_is_named_and_left_alone(make, root):
    ws = make(VAULT | {"boards/b.canvas": CANVAS[:-9], "empty.canvas": ""})
    change = ws.mv("plans/Trip.md", "Tour.md", update_links=True)
    assert change.warnings == ["the links in viking://boards/b.canvas were not updated: it is not valid JSON"]
    assert (root / "boards/b.canvas").read_bytes().decode() == CANVAS[:-9]


def test_links_of_every_form_follow(make, root):
    notes = {
        "a.md": '---\nup: "[[Trip]]"\nsee:\n  - [[Trip|it]]\n---\nof:: [[Trip]] (at:: [[Trip#^b1]]) ![[Trip#^b1]]\n',
        "b.md": "%%\n## Embedded files\n\n1f: [[Trip]]\n%%\n",
        "c.md": '+++\nup = "[[Trip]]"\n[[Trip]]\n+++\n',
    }
    ws = make(notes | {"plans/Trip.md": "Go. ^b1\n"})
    assert ws.mv("plans/Trip.md", "plans/Ann's tour, 2.md", update_links=True).warnings == []
    for name in "a.md", "b.md":
        assert (root / name).read_text() == notes[name].replace("Trip", "Ann's tour, 2")
    assert (root / "c.md").read_text() == '+++\nup = "[[Ann\'s tour, 2]]"\n[[Trip]]\n+++\n'
    assert len(ws.links("a.md").outgoing) >= 3 and not ws.links("a.md").broken


def test_documents_and_code_are_never_rewritten(make, root):
    others = {"page.html": "<p>See [[Trip]].</p>\n", "sums.R": "cost <- prices[[Trip]]\n"}
    ws = make(others | {"a.md": "[[Trip]]", "Trip.md": "Go."}, config='include = ["*.R"]\n')
    assert ws.mv("Trip.md", "Tour.md", update_links=True).updated == ["viking://a.md"]
    assert {name: (root / name).read_text() for name in others} == others


def test_html_that_is_included_is_mended_as_a_note(make, root):
    ws = make({"page.html": "<p>See [[Trip]].</p>", "Trip.md": "Go."}, config='include = ["*.html"]\n')
    ws.mv("Trip.md", "Tour.md", update_links=True)
    assert (root / "page.html").read_text() == "<p>See [[Tour]].</p>"


EXCLUDING = {
    ".obsidian/app.json": '{"userIgnoreFilters": ["Old/"]}',
    "a.md": "[[Diary]] [[Old/Diary]]",
    "Trip.md": "Go.",
    "new/Map.md": "Another.",
    "Old/Map.md": "Its own.",
    "Old/Diary.md": "[[Trip]] [t](../Trip.md) [[Map]]",
    "Old/b.canvas": '{"nodes":[{"type":"file","file":"Trip.md"}]}',
}


def test_links_lead_to_and_from_notes_that_obsidian_excludes(make):
    ws = make(EXCLUDING)
    diary = ws.links("Old/Diary.md")
    assert [link.target for link in ws.links("a.md").outgoing] == ["viking://Old/Diary.md"] * 2
    assert [link.source for link in diary.incoming] == ["viking://a.md"] * 2
    assert sorted(link.target for link in diary.outgoing) == ["viking://Old/Map.md", *["viking://Trip.md"] * 2]


def test_a_move_mends_links_to_and_in_notes_that_obsidian_excludes(make, root):
    ws = make(EXCLUDING)
    assert ws.mv("Trip.md", "Tour.md", update_links=True).updated == ["viking://Old/Diary.md", "viking://Old/b.canvas"]
    ws.mv("new/Map.md", "new/Chart.md", update_links=True)
    ws.mv("Old/Diary.md", "Old/x/Log.md", update_links=True)
    assert (root / "a.md").read_text() == "[[Log]] [[Old/x/Log]]"
    assert (root / "Old/x/Log.md").read_text() == "[[Tour]] [t](../../Tour.md) [[Map]]"
    assert "the move broke 2 links in viking://Old/x/Log.md" in ws.mv("Tour.md", "Walk.md").warnings


def plain_move(ws, source, destination):
    return ws.mv(source, destination).warnings


def test_a_plain_move_says_which_links_it_broke(make, root):
    ws = make(VAULT | {"a.md": "[[Trip]] [t](plans/Trip.md) [[plans/Trip]] [[Nobody]]", "b.md": "[[Trip]]"})
    assert plain_move(ws, "plans/Trip.md", "Trip.md") == [
        "the move broke 2 links in viking://a.md",
        "the move broke 2 links in viking://boards/b.canvas",
    ]
    assert plain_move(ws, "b.md", "c.md") == []
    put(root, {f"many/{number}.md": "[[c]]" for number in range(12)})
    ws.sync()
    assert plain_move(ws, "c.md", "d.md")[10:] == ["in all of viking://, it broke 12 links in 12 notes"]


def test_links_in_html_tags_follow(make, root):
    text = (
        '<img alt="src=../att/b.png" src="../att/pic one.png"> <A HREF=\'../att/R&amp;D.md?x=1#top\'>it</A>\r\n'
        "<p>\r\n    <img width=9\r\n      src=../att/b.png>\r\n</p>\r\n\r\n"
    )
    left = '`<img src="../att/b.png">` <a href="https://e.org/att/b.png"> <a href="#top">\n```\n<img src="../att/b.png">\n```\n'
    card = json.dumps({"nodes": [{"type": "text", "text": '<img src="att/b.png">'}]})
    files = {"att/pic one.png": b"\0", "att/b.png": b"\0", "att/R&D.md": "Hi.", "c.canvas": card}
    ws = make(files | {"n/a.md": (text + left).encode()})
    assert ws.mv("att", "media", update_links=True).warnings == []
    assert (root / "n/a.md").read_bytes().decode() == (
        '<img alt="src=../att/b.png" src="../media/pic%20one.png"> <A HREF=\'../media/R&D.md?x=1#top\'>it</A>\r\n'
        "<p>\r\n    <img width=9\r\n      src=../media/b.png>\r\n</p>\r\n\r\n" + left
    )
    assert (root / "c.canvas").read_text() == card.replace("att/", "media/")
    assert "the move broke 3 links in viking://n/a.md" in ws.mv("media", "att").warnings
