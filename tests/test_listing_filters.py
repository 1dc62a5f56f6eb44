"""Listing with filters, comparisons and sorting, through every face."""

from datetime import date, timedelta

import pytest
from conftest import paths, put

from vikingfs.agents import Tools
from vikingfs.errors import InputError
from vikingfs.server import Tokens


def note(text="A book on otters.", **fields):
    return "\n".join(["---", *(f"{key}: {value}" for key, value in fields.items()), "---", text, ""])


NOTES = {
    "books/ten.md": note(rating=10, due="2026-03-31T18:30", date="2024-01-05", status="done", tags="[sea]"),
    "books/Nine.md": note(rating=9, due="2026-04-01", date="2024-03-01", status="open", mark="'>5'"),
    "books/old/seven.md": note(rating=7.5, due="March 3, 2026", date="2023-06-01", mark=6, sum="=A1"),
    "books/unrated.md": note(rating="n/a", due="soon", date="2024-02-01"),
    "films/both.md": note(rating="[3, 12]", date="2025-01-01", tags="[sea/cold]"),
    "films/none.md": note(date="2022-01-01", rating=""),
    "films/poster.png": b"\x89PNG",
}


@pytest.fixture
def ws(make):
    return make(NOTES)


def stems(entries):
    return " ".join(entry.name.removesuffix(".md") for entry in entries)


@pytest.mark.parametrize(
    ("where", "wanted"),
    [
        ({"rating": ">9"}, "both ten"),
        ({"Rating": ">= 7.5"}, "Nine both seven ten"),
        ({"rating": "<7.5"}, "both"),
        ({"rating": [">=7", "<10"]}, "Nine seven"),
        (["rating>=7", "rating <= 9"], "Nine seven"),
        (["rating>7", "rating!=9"], "both seven ten"),
        (["status!=DONE"], "Nine both none seven unrated"),
        (["status!=done", "status>=a"], "Nine"),
        (["due<=2026-03"], "seven ten"),
        (["due<=2026-03-31"], "seven ten"),
        (["due>2026-03-31"], "Nine"),
        (["due>2026-03-31 9:00"], "Nine ten"),
        (["due<10 March 2026"], "seven"),
        (["due>=2026"], "Nine seven ten"),
        ({"mark": ">5"}, "seven"),
        ({"mark": "=>5"}, "Nine"),
        (["mark=>5"], "Nine"),
        ({"sum": "=A1"}, "seven"),
        (["sum==A1"], "seven"),
    ],
)
def test_comparisons_hold_in_listings_and_searches(ws, where, wanted):
    listed = ws.glob("**", where=where)
    assert sorted(stems(listed).split()) == wanted.split()
    assert {uri for hit in ws.find("otters", where=where).hits for uri in (hit.uri, *hit.copies)} == {
        entry.uri for entry in listed
    }


def test_a_bound_may_be_a_day_counted_from_today(make):
    ws = make({f"{n}.md": note(due=date.today() + timedelta(n)) for n in (-1, 0, 1)})
    assert [stems(ws.ls(where=[text])) for text in ("due<today", "due>today", "due>=today")] == ["-1", "1", "0 1"]


@pytest.mark.parametrize(
    "options",
    [{"where": ["rating>"]}, {"where": [">7"]}, {"where": ["rating"]}, {"sort": "-"}, {"sort": 3}, {"since": "x"}],
)
def test_bad_filters_are_refused(ws, options):
    with pytest.raises(InputError):
        ws.ls(**options)


def test_a_directory_is_kept_for_what_lies_below(ws):
    assert paths(ws.ls(until="2023")) == ["books", "films"]
    assert paths(ws.tree(where={"mark": 6}, attachments=True)) == ["books", "books/old", "books/old/seven.md"]
    assert paths(ws.tree(tags="sea")) == ["books", "books/ten.md", "films", "films/both.md"]
    assert ws.ls("books/ten.md", tags="sea") and not ws.ls("books/Nine.md", tags="sea")


def test_a_filter_sees_hand_edits(ws, root):
    assert paths(ws.ls("books", where={"status": "open"})) == ["books/Nine.md"]
    put(root, {"books/Nine.md": note(status="closed"), "books/old/new.md": note(status="open")})
    assert paths(ws.tree("books", where={"status": "open"})) == ["books/old", "books/old/new.md"]


def test_sorting_puts_what_has_no_value_last(ws):
    assert stems(ws.glob("**/*.md", sort="rating")) == "both seven Nine ten unrated none"
    assert stems(ws.glob("**/*.md", sort="-rating")) == "both ten Nine seven unrated none"
    assert stems(ws.glob("books/**/*.md", sort="due")) == "seven ten Nine unrated"
    assert stems(ws.glob("**/*.md", sort="-date")) == "both Nine unrated ten seven none"
    assert stems(ws.ls("books", sort="name")) == "Nine old ten unrated"
    assert stems(ws.tree(sort="-name")) == "films none both books unrated ten old seven Nine"


def test_filters_with_a_question(ws):
    assert paths(ws.tree(about="otters", where={"status": "open"})) == ["books", "books/Nine.md"]
    with pytest.raises(InputError, match="not both"):
        ws.ls(about="otters", sort="date")


def test_every_face(ws, cli, served):
    wanted = ["viking://books/ten.md", "viking://books/Nine.md"]
    for verb in ["ls", "books"], ["tree", "books"], ["glob", "books/*"]:
        assert [e["uri"] for e in cli(*verb, "--where", "rating>=9", "--sort", "-rating", "--json")] == wanted
    assert "no note meets" in cli("ls", "--tag", "absent").stderr
    given = {"uri": "books", "where": ["rating>=9"], "sort": "-rating"}
    assert [entry["uri"] for entry in served().get("/api/v1/ls", params=given).json()] == wanted
    assert [line.split()[0] for line in Tools(ws).call("ls", given).text.split("\n")] == wanted
    confined = Tools(ws, under="films").call("ls", {"tag": "sea", "depth": 3}).text
    assert "both.md" in confined and "books" not in confined


PLACES = {"a/x.md": "An otter swims.", "a/in/y.md": "One otter dives.", "b/z.md": "The otter eats.", "c/w.md": "otter"}


def test_several_places(make, cli, served):
    ws, wanted = make(PLACES), ["a/in/y.md", "a/x.md", "b/z.md"]
    assert paths(ws.grep("otter", ["a/in", "a", "b", "b/"])) == wanted
    assert paths(ws.grep("otter", ["a", "b"], limit=1)) == wanted[:1]
    assert paths(ws.glob("**/*.md", under=["a", "a/in", "b"])) == wanted
    with pytest.raises(InputError):
        ws.grep("otter", [])
    assert cli("grep", "-l", "otter", "a", "--under", "b", cwd=ws.root).stdout.split() == wanted
    assert cli("glob", "--paths", "**/*.md", "--under", "a", "--under", "b", cwd=ws.root).stdout.split() == wanted
    answer = served().get("/api/v1/grep", params={"pattern": "otter", "under": ["a", "b"]}).json()
    assert [match["uri"].removeprefix("viking://") for match in answer] == wanted
    assert Tools(ws).call("grep", {"pattern": "otter", "under": ["a", "b"]}).text.count("viking://") == 3


def test_each_place_is_checked_for_a_limited_caller(make, served):
    ws = make(PLACES)
    api, tools = served().with_token(Tokens(ws).add("a", under="a").secret), Tools(ws, under="a")
    for verb, key in ("find", "query"), ("recall", "query"), ("grep", "pattern"):
        assert api.get(f"/api/v1/{verb}", params={key: "otter", "under": ["a", "b"]}).status_code == 403
        assert tools.call(verb, {key: "otter", "under": ["a", "b"]}).is_error
        for everywhere in [], [""], ["viking://"]:
            text = tools.call(verb, {key: "otter", "under": everywhere}).text
            assert "a/x.md" in text and "z.md" not in text


LINKED = {"w/a.md": "See [b](../top.md).", "w/c.md": "See [a](a.md).", "top.md": "See [a](w/a.md)."}


def test_the_move_tool_updates_links(make, root):
    tools = Tools(make(LINKED))
    text = tools.call("move", {"action": "move", "uri": "w/a.md", "to": "w/b.md"}).text
    assert "2 notes" in text and "viking://top.md" in text and "viking://w/c.md" in text
    assert (root / "top.md").read_text() == "See [a](w/b.md)."
    text = tools.call("move", {"action": "move", "uri": "w/b.md", "to": "b.md", "update_links": False}).text
    assert (
        "broke 1 link in viking://b.md" in text
        and "broke 1 link in viking://top.md" in text
        and (root / "top.md").read_text() == "See [a](w/b.md)."
    )


def test_a_limited_move_changes_and_names_nothing_outside(make, root):
    tools, move = Tools(make(LINKED), under="w"), {"action": "move", "uri": "w/a.md", "to": "w/b.md"}
    assert tools.call("move", move | {"update_links": True}).is_error
    text = tools.call("move", move).text
    assert "broke 1 link in viking://w/c.md" in text and "not updated" in text and "top" not in text
    assert (root / "w/b.md").exists() and (root / "top.md").read_text() == LINKED["top.md"]


def test_the_api_says_which_links_a_move_broke(make, served):
    make(LINKED | {"n.md": "By name.", "m.md": "[[n]]"})
    api = served()
    assert api.post("/api/v1/mv", json={"src": "n.md", "dst": "w"}).json()["warnings"] == []
    [warning] = api.post("/api/v1/mv", json={"src": "w", "dst": "v"}).json()["warnings"]
    assert warning == "the move broke 1 link in viking://top.md"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_notes_as_people_save_them_before_any_sync(make, encoding):
    texts = {"a.md": note(rating=10, by="Zoe\u0308"), "b.md": note(rating=9, by="Ann")}
    ws = make({name: text.replace("\n", "\r\n").encode(encoding) for name, text in texts.items()}, sync=False)
    assert stems(ws.ls(sort="rating")) == "b a"
    assert stems(ws.ls(where=["rating>=9", "by!=zo\u00eb"])) == "b"


def test_an_amount_equals_its_other_spellings(make):
    ws = make(
        {f"{name}.md": note(price=price) for name, price in zip("abcd", ["12.50", "12.5", "7.0", "007"], strict=True)}
    )
    kept = {"=12.5": "a b", "=12.500": "a b", "=7": "c", "=007": "d", "!=12.5": "c d", "=125": ""}
    assert {text: stems(ws.ls(where=[f"price{text}"])) for text in kept} == kept


def test_the_command_names_why_a_filter_or_sort_does_nothing(ws, cli):
    assert "the text '=9'" in cli("ls", "--where", "rating==9").stderr
    assert "property 'ratng'" in cli("glob", "**", "--where", "ratng>5").stderr
    assert "'5' is a number, and no value of status is" in cli("ls", "--where", "status>5").stderr
    assert cli("tree", "--sort", "-mtime").stderr.count("property 'mtime'") == 1
    assert not cli("ls", "--where", "sum==A1", "--where", "due>=2026", "--sort", "rating").stderr


def test_glob_takes_choices_in_braces(make, cli):
    ws = make({"a.md": "A.", "b/c.txt": "C.", "b/d/e.md": "E.", "p.png": b"\0", "{x,y}.md": "X."})
    assert paths(ws.glob("**/[a-p].{md,png}", attachments=True)) == ["b/d/e.md", "a.md", "p.png"]
    assert paths(ws.glob("{a,b/{c,d/e}}.*")) == ["b/d/e.md", "b/c.txt", "a.md"]
    assert paths(ws.glob("{x,y}.md")) == ["{x,y}.md"]
    assert "attachments match too (1)" in cli("glob", "**/*.{md,png}").stderr
    with pytest.raises(InputError, match="too many"):
        ws.glob("{a,b}" * 30)


def test_numbers_within_text_sort_by_size(make):
    ws = make({f"Ch {n}.md": note(part=f"Part {n}") for n in (10, 2, 1)})
    assert stems(ws.ls(sort="name")) == stems(ws.ls(sort="part")) == "Ch 1 Ch 2 Ch 10"
