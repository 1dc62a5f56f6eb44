"""What Obsidian, Dataview and static site generators add to markdown."""

import time
import tomllib

import pytest
from conftest import found

from vikingfs.errors import InputError, NotFoundError
from vikingfs.notes.fields import with_fields
from vikingfs.notes.links import comparable, links_in, tags_in
from vikingfs.notes.markdown import parse
from vikingfs.notes.plain import plain
from vikingfs.notes.syntax.inline_fields import inline_fields
from vikingfs.notes.syntax.packed import packed_spans
from vikingfs.notes.syntax.tables import is_rule

POST = (
    '+++\ntitle = "Cold smoking"\ndate = 2023-11-05T08:00:00+01:00\ndraft = false\nrating = 7\n'
    'tags = [\n  "fish", # mostly\n  "winter",\n]\nsee = "[[Brine]]"\n\n[params]\nstatus = "tried"\n\n'
    '[[menu.main]]\nname = "Food"\n+++\n\nAlder chips suit trout best.\n'
)


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("Stage:: quoted", [("stage", "quoted")]),
        ("- stage:: quoted ^a1\n  1. due date:: May", [("stage", "quoted"), ("due date", "May")]),
        ("> - [ ] cost:: 5", [("cost", "5")]),
        ("**a**:: 1\n**b::** 2\n**c:: 3**\n_d_:: 4\n- **e**:: **5**", [*zip("abcde", [*"1234", "**5**"], strict=True)]),
        ("I was [mood:: glad] and (by:: [[Ann|her]] (twice)) too.", [("mood", "glad"), ("by", "[[Ann|her]] (twice)")]),
        ("- [x] Call [who::[[Bo]]][state::done]", [("who", "[[Bo]]"), ("state", "done")]),
        ("rating::7\nup::[[Home]]\nоценка:: пять", [("rating", "7"), ("up", "[[Home]]"), ("оценка", "пять")]),
        ('a:: [[X]], [[Y, Z]]\nb:: 1, 2\nc:: "p", "q"', [*zip("aabbcc", ["[[X]]", "[[Y, Z]]", *"12pq"], strict=True)]),
        ("a:: salt, pepper\nb:: 1,000\nc:: `ls -l`", [("a", "salt, pepper"), ("b", "1,000"), ("c", "`ls -l`")]),
        ("std::vector\nUse std::vector (std::map) or [std::set](a.md), [[std::list]], x[a::2].\nFoo::~Foo()", []),
        ("fe80::1\n\n2001:db8::1\n\n::1\n\n{{c1::Paris}}\n\n::: tip", []),
        ("`a:: 1` and `[b:: 2]`\n\n```\nc:: 3\n```\n\n    d:: 4\n\n%%\ne:: 5\n%%", []),
    ],
)
def test_inline_fields(text, fields):
    assert list(inline_fields(parse(text))) == fields


def test_inline_fields_are_filters_but_not_in_a_conversation(make):
    ws = make({"a.md": "A fence.\n\nDue Date:: May\n", "b.md": "A fence, in May.\n"})
    ws.session.commit("s", [{"role": "user", "content": "A fence.\n\nDue Date:: May"}])
    assert found(ws, "fence", where={"due date": "may"}) == found(ws, "fence", where={"due-date": "May"}) == ["a.md"]


@pytest.mark.parametrize(
    "written",
    [
        '---\nby: "[[Lee, Ann]]"\n---',
        "---\nby: [[Lee, Ann]]\n---",
        "---\nby: [[Bo]], [[people/Lee, Ann#Work|her: Ann]]\nyear: 1\n---",
        "---\nby: [[[Bo]], [[Lee, Ann]]]\n---",
        "---\nby:\n  - [[Bo]]\n  - [[people/Lee, Ann.md]]\n---",
        "---\nby: ['[[Bo]]', '[[Lee, Ann|Ann]]']\n---",
        '+++\nby = ["[[Lee, Ann]]"]\n+++',
        "by:: [[Bo]], [[Lee, Ann#^a1]]",
        "It is (by:: mostly [[lee, ann]]).",
    ],
)
def test_a_wikilink_is_matched_by_its_name_and_is_a_link(make, written):
    ws = make({"a.md": f"{written}\n\nA story.\n", "b.md": "by:: Lee\n\nA story.\n", "people/Lee, Ann.md": "Hello."})
    for value in "Lee, Ann", "[[Lee, Ann]]", "[[people/Lee, Ann#Home|she]]":
        assert found(ws, "story", where={"by": value}) == ["a.md"]
    assert [link.source for link in ws.links("people/Lee, Ann.md").incoming] == ["viking://a.md"]
    assert not parse(written).frontmatter.warning


def test_links_without_quotes_leave_other_yaml_alone():
    fields = parse("---\nat: [[1, 2], [3, 4]]\nto: [[5, 6]]\ntext: |\n  - [[a]]\nup: [[b]]\n---\n").frontmatter.fields
    assert fields == {"at": [*"1234"], "to": [*"56"], "text": ["- [[a]]\n"], "up": ["b"]}


def test_a_filter_is_compared_as_a_value_is():
    assert {*map(comparable, ["Movies", " [[movies]]", "[[kinds/Movies.md#Old|films]]"])} == {"movies"}
    assert comparable("AC/DC") == "ac/dc"


@pytest.mark.parametrize("saved", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-16")])
def test_toml_frontmatter(make, saved):
    ws = make({"post.md": saved(POST), "other.md": "Trout again."})
    stat = ws.stat("post.md")
    assert (stat.title, stat.date, stat.tags) == ("Cold smoking", "2023-11-05", ["fish", "winter"])
    assert "Alder chips" in stat.abstract and "=" not in stat.abstract
    assert found(ws, "trout", where={"params.status": "tried", "draft": False, "rating": 7}) == ["post.md"]
    assert [link.target for link in ws.links("post.md").broken] == ["Brine"]
    assert [match.line for match in ws.grep("mostly")] == [7]


@pytest.mark.parametrize("head", ["---\nauthor: Maravall\n---", '+++\nauthor = "Maravall"\n+++'])
def test_frontmatter_of_either_form_is_a_passage(make, head):
    hit = make({"a.md": f"{head}\n\nAlder chips.\n"}).find("maravall").hits[0]
    assert hit.start_line == 1 and hit.text.startswith(head)


def test_toml_that_is_broken_or_is_none():
    broken = parse('+++\ntitle = Smoking\ntags = ["fish"]\n+++\nText').frontmatter
    assert broken.fields == {"title": ["Smoking"], "tags": ["fish"]} and "not valid TOML" in broken.warning
    assert parse("+++\nA diff, or a rule.\n+++\n").frontmatter.line_count == 0
    assert "no closing +++" in parse("+++\na = 1\n").frontmatter.warning
    assert "too deeply" in parse(f"+++\na = {'[' * 5000}\n+++\n").frontmatter.warning
    assert tags_in(parse('+++\n[taxonomies]\ntags = ["zola"]\n+++\n')) == {"zola"}


def test_setting_fields_keeps_toml_whole():
    changed = with_fields(POST, {"tags": ["a"], "status": 'say "no"\n', "draft": "", "name": "N"})
    _, head, body = changed.split("+++\n")
    before = tomllib.loads(POST.split("+++\n")[1])
    del before["draft"]
    assert tomllib.loads(head) == before | {"tags": ["a"], "status": 'say "no"\n', "name": "N"}
    assert body == "\nAlder chips suit trout best.\n"
    with pytest.raises(InputError, match="params cannot be set"):
        with_fields(POST, {"params": "x"})


def test_forgetting_keeps_toml_whole(make, root):
    ws = make({"a.md": "+++\ntitle = \"Zanzibar trip\"\ntags = ['zanzibar', 'sea']\nyear = 2020\n+++\nSand.\n"})
    ws.forget("zanzibar", apply=True)
    text = (root / "a.md").read_text()
    fields = tomllib.loads(text.split("+++\n")[1])
    assert "zanzibar" not in text.lower() and (fields["tags"][-1], fields["year"]) == ("sea", 2020)


BLOCKS = (
    "# Plan ^top\n\nOne line,\nand another. ^para\n\n- first\n- second ^item\n  - below it ^inner\n\n- third\n\n^list\n\n"
    "> Said\n> twice\n\n^quote\n\n| a | b |\n|---|---|\n| 1 | 2 |\n^table\n\n```\ncode ^code\n```\n\n![[a.png]]^Image\n"
)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("^para", "One line,\nand another. ^para\n"),
        ("%5Epara", "One line,\nand another. ^para\n"),
        ("^item", "- second ^item\n  - below it ^inner\n"),
        ("^inner", "  - below it ^inner\n"),
        ("^list", "- first\n- second ^item\n  - below it ^inner\n\n- third\n"),
        ("^quote", "> Said\n> twice\n"),
        ("^table", "| a | b |\n|---|---|\n| 1 | 2 |\n"),
        ("^image", "![[a.png]]^Image\n"),
        ("Plan", BLOCKS),
    ],
)
def test_reading_a_block(make, name, text):
    assert make({"b.md": "---\nkind: é\n---\n" + BLOCKS}, sync=False).read(f"b.md#{name}") == text


def test_block_links_resolve_and_ids_stay_out_of_abstracts(make):
    ws = make({"a.md": "As [[b#^para]] says, and [this](b.md#^item).\xa0^own\n- [ ] Ask ^task\n", "b.md": BLOCKS})
    assert [(link.target, link.heading) for link in ws.links("a.md").outgoing] == [
        ("viking://b.md", "^para"),
        ("viking://b.md", "^item"),
    ]
    assert "Ask" in ws.abstract("a.md") and "another" in ws.abstract("b.md")
    assert "^" not in ws.abstract("a.md") + ws.abstract("b.md")
    with pytest.raises(NotFoundError, match=r"no block '\^code'; it has \^top, \^para"):
        ws.read("b.md#^code")


def test_tags(make):
    text = "#🌱 #a🌱b, #👨‍👩‍👧 #Area/🏠/roof. #हिन्दी #2024/05 #日本語。 #1984 #️⃣ #--- a#b `#c` #!/bin/sh #/d"
    assert tags_in(parse(text)) == {"🌱", "a🌱b", "👨‍👩‍👧", "area/🏠/roof", "हिन्दी", "2024/05", "日本語"}
    ws = make({"a.md": f"Slates {text}", "b.md": "Slates #area/garden #🌱🌱"})
    assert found(ws, "slates", tags="#🌱") == found(ws, "slates", tags="area/🏠") == ["a.md"]


def test_comments_give_no_headings_links_or_tags():
    document = parse(
        "---\nformat: '%%'\n---\n# Shop %% 50% off %%\n\n[[a]] %% [[b]] is 5% #no %% #yes `%%` [[c]]\n\n"
        "%%\n\n# Hidden\n\n10% of [[d]] #never\n%%\n\n```\n%% mermaid\n```\n\n## Shown\n\n%% to the end\n\n## Gone [[e]]\n"
    )
    assert [section.title for section in document.sections()] == ["Shop", "Shown"]
    assert [link.target for link in links_in(document)] == ["a", "c"]
    assert tags_in(document) == {"yes"}
    assert plain("Shown %% 50% off\n\nand more %% again") == "Shown again"


@pytest.mark.parametrize(
    "unit",
    [
        *(
            "[a:: ",
            "(a:: (",
            "[a:: [[",
            "a::",
            "%%",
            "%% `",
            " ^a",
            " ",
            "#",
            "|-",
            "| ",
            "[[a]], ",
            "a: ",
            "- ",
            "1, ",
        ),
        *(
            "data:",
            "data:,<svg",
            "A1b2" * 14 + " ",
            "A1b2" * 16 + "\n",
            "A1b2" * 50 + " ",
            "a-",
            "a.",
            "A1+",
            ";base64,",
        ),
        *("-----BEGIN A-----\n", "```json\n", "```compressed-json\n", "abcdefghijklmnopqrstuv."),
    ],
)
def test_long_lines_take_linear_time(unit):
    line = unit * (200_000 // len(unit))
    started = time.process_time()
    document = parse(f"---\na: [[b]] {line[:60_000]}x\n---\na:: {line}x ^\n")
    assert [*inline_fields(document), *links_in(document), *tags_in(document), is_rule(f"{line}|x")]
    packed_spans(f"data: {line}")
    assert time.process_time() - started < 3
