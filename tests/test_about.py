"""`ls`, `tree` and `overview` for a question."""

import re

import pytest
from conftest import put

from vikingfs.agents import Tools
from vikingfs.errors import InputError
from vikingfs.models.tokens import token_counter
from vikingfs.results import NOTHING_ON_IT

FILLER = "The hall was painted in the spring of that year. The skirting boards took another week.\n\n"
HOUSE = "".join(f"## Room {n}\n\n{FILLER * 4}" for n in range(9))
NOTES = {
    "home/house.md": f"# House\n\n{HOUSE}## Cellar\n\nIt is damp. The boiler is serviced each October by Orrel.\n\n{HOUSE}",
    "home/garden.md": "# Garden\n\nThe beans climb the south fence.",
    "home/bills/gas.md": "# Gas\n\nThe old boiler burns more gas than it should.",
    "work/plan.md": "# Plan\n\nShip the invoice export in March.",
    "recipes/dal.md": "# Dal\n\nSimmer red lentils with cumin.",
}
QUESTION = "when is the boiler serviced"


def cited(ws, entry):
    """Each quotation, with the lines that it cites."""
    source = entry.uri
    for name, lines, quote in re.findall(r"\[(?:(\S+) )?lines? ([\d-]+)\] ([^[]+)", entry.abstract):
        source = f"{entry.uri}/{name}" if name else source
        yield quote.strip(), ws.read(source, lines=lines)


@pytest.mark.parametrize("model", [True, False])
def test_a_walk_by_questions_leads_to_the_lines(make, model):
    ws = make(NOTES, model=model)
    [home] = ws.ls(about=QUESTION)
    assert (home.name, home.is_dir, home.folded, home.notes) == ("home", True, 2, 3)
    house, bills = ws.ls("home", about=QUESTION)
    assert (house.name, bills.name, house.folded) == ("house.md", "bills", 1) and house.score > bills.score > 0
    for entry in home, house, bills:
        quotes = [*cited(ws, entry)]
        assert quotes and all(quote in lines for quote, lines in quotes)
    assert next(cited(ws, house))[0] == "The boiler is serviced each October by Orrel."


def test_meaning_counts_and_an_unrelated_question_lists_nothing(make):
    ws = make(NOTES, model=True)
    assert ws.ls(about="furnace maintenance")[0].name == "home"
    assert ws.ls(about="how do giraffes sleep") == [] and ws.overview(about="how do giraffes sleep") == NOTHING_ON_IT
    assert ws.overview("home/house.md", about="how do giraffes sleep").endswith(NOTHING_ON_IT)


def test_a_small_scope_is_embedded_when_it_is_asked_about(make):
    many = {f"log/{n}.md": f"Entry {n} is dull." for n in range(1100)}
    ws = make(NOTES | many, model=True, sync=False)
    ws.sync("none")
    assert "boiler is serviced" in ws.ls("home", about="furnace maintenance")[0].abstract and ws.status().pending > 1100


def test_a_tree_has_each_directory_before_its_best(make):
    entries = make(NOTES).tree(about=QUESTION)
    assert [(e.name, e.depth, e.folded) for e in entries] == [
        ("home", 1, 2),
        ("house.md", 2, 1),
        ("bills", 2, 1),
        ("gas.md", 3, 0),
    ]


def test_a_file_keeps_its_outline_and_opens_the_matching_part(make):
    ws = make(NOTES)
    overview = ws.overview("home/house.md", about=QUESTION)
    assert re.search(r"Cellar\n +\[lines \d+-\d+\]\n +> ## Cellar\n +> It is damp. The boiler is serviced", overview)
    assert overview.count("Room 8") == 2 and "skirting" not in overview
    tight = ws.overview("home/house.md", about=QUESTION, budget=130)
    assert "each October" in tight and "Room 0 … Room" in tight and token_counter("auto").count(tight) <= 130


@pytest.mark.parametrize("budget", [None, 150, 4000])
def test_it_fits_its_budget_and_counts_the_rest(make, cli, budget):
    ws = make({f"notes/boiler-report-{n}.md": f"The boiler was serviced on day {n}. {FILLER}" * 3 for n in range(60)})
    entries = ws.ls("notes", about=QUESTION, budget=budget)
    assert len(entries) + entries[0].folded == 60 and len(entries) >= {None: 8, 150: 1, 4000: 25}[budget]
    options = ("--about", QUESTION, *(("--budget", str(budget)) if budget else ()))
    for verb in "ls", "tree", "overview":
        assert token_counter("auto").count(cli(verb, "notes", *options).stdout) <= (budget or 1000)


def test_it_quotes_only_what_a_reader_sees_and_what_is_on_disk(make, root):
    hidden = (
        "The boiler is ~~never~~ serviced.\n\n%%\n"
        + FILLER * 12
        + "The boiler man is a crook.\n\n"
        + FILLER * 12
        + "%%\n"
    )
    ws = make({"a.md": hidden, "b.md": "The boiler key is sk-" + "a1" * 20, "c.md": "The boiler hums."})
    put(root, {"c.md": "The boiler rattles."})
    text = ws.overview(about=QUESTION) + ws.overview("a.md", about="boiler crook", budget=300)
    assert "The boiler is serviced." in text and "(masked credential)" in text and "rattles" in text
    assert not re.search("never|crook|a1a1|hums", text)


@pytest.mark.parametrize(
    ("text", "question", "expected"),
    [
        (
            "---\nborn: 1990\nallergy: peanuts\n---\n# Bo\n",
            "Bo's allergy",
            ["[lines 1-5] Born: 1990; allergy: peanuts."],
        ),
        ("The syrup is not\nsafe for children.", "syrup", ["[lines 1-2] The syrup is not safe for children."]),
        (
            "plough 555-0177\nDr Okafor 555-0142, phone at half past eight or forget it\nseptic 555-0163",
            "septic",
            ["[line 3] septic 555-0163."],
        ),
        ("- [ ] ~~Sell the car~~\n- [ ] Pay the rent\n", "sell car", []),
        ("It rained.\n\n%% the sauna key is under the mat %%\n", "sauna key", []),
    ],
)
def test_what_is_quoted(make, text, question, expected):
    assert [entry.abstract for entry in make({"a.md": text}).ls(about=question)] == expected


def test_every_face(make, cli, served):
    ws = make(NOTES)
    api, tools = served(), Tools(ws, under="home")
    wanted = [vars(entry) for entry in ws.ls("home", about=QUESTION)]
    assert cli("ls", "home", "--about", QUESTION, "--json") == wanted
    assert api.get("/api/v1/ls", params={"uri": "home", "about": QUESTION}).json() == wanted
    for text in (
        cli("ls", "home", "--about", QUESTION).stdout,
        cli("tree", "home", "--about", QUESTION).stdout,
        api.get("/api/v1/overview", params={"uri": "home", "about": QUESTION}).json()["text"],
        tools.call("ls", {"about": QUESTION}).text,
        tools.call("read", {"uri": "home", "about": QUESTION}).text,
    ):
        assert "each October" in text and "… 1 more with little or nothing on it" in text
    assert "… 2 more" in cli("ls", "home", "--about", QUESTION, "-n", "1").stdout
    assert "export" not in tools.call("ls", {"about": "invoice export"}).text
    assert all("about" in schema["parameters"]["properties"] for schema in tools.schemas()[:2])


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"about": 3}, "in words"), ({"budget": 50}, "give `about`"), ({"about": "boiler", "budget": 5}, "at least")],
)
def test_bad_arguments(make, options, cause):
    with pytest.raises(InputError, match=cause):
        make(NOTES).ls(**options)


def test_the_trace_names_words_draws_a_link_as_one_and_fits_a_screen(make, cli):
    many = {f"d{n}/deep/er/note.md": f"The spare tyre {n} is flat." for n in range(30)}
    ws = make({"home/keys.md": "The spare key is with [[wilma]].", "people/wilma.md": "Lives at number 16."} | many)
    step = next(step for step in ws.find("spare keys").trace if step.uri == "viking://home/keys.md")
    assert step.words == ["keys", "spare"] and step.why.startswith("“keys” in its name; “spare” in its text")
    drawn = cli("find", "--trace", "-n", "30", "spare", "key").stdout.partition("\n\n")[0].split("\n")
    assert len(drawn) <= 20 and "--full-trace" in drawn[-1]
    source = next(number for number, line in enumerate(drawn) if "── keys.md" in line)
    link = cli("find", "--full-trace", "spare", "key").stdout.split("\n")[source + 1]
    assert "⇢ leads to viking://people/wilma.md  followed" in link and "──" not in link
