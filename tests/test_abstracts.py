"""What the fixed abstracts say of notes as people keep them."""

import base64
import random
import re

import pytest
from conftest import chat_of, put

from vikingfs.agents import Tools
from vikingfs.errors import NotFoundError
from vikingfs.layers.sentences import split_sentences
from vikingfs.models.estimate import clip, estimate_tokens

BLOB = base64.b64encode(random.Random(0).randbytes(3000)).decode()
MOVIE = (
    '---\ncategories:\n  - "[[Movies]]"\ncover: https://example.com/a.jpg\ndirector:\n  - "[[Ridley Scott]]"\n'
    "cast: []\nyear: 1982\nrating: 7\nlast:\ncreated: 2024-01-02\n---\n"
)
NOTES = {
    "properties": (MOVIE, "Movie (1982), directed by Ridley Scott; rated 7."),
    "properties and a section": (
        MOVIE + "## Thoughts\n\nBetter than I remembered.\n",
        "Movie (1982), directed by Ridley Scott; rated 7. Thoughts: Better than I remembered.",
    ),
    "inline fields": ("type:: person\nrole:: luthier\nid:: 663a1f20\n", "Person; role: luthier."),
    "a trip": (
        "---\ntype: trip\nstart: 2023-10-10\nend: 2023-10-15\nloc: Porto\n---\n",
        "Trip; from 10 to 15 October 2023; in Porto.",
    ),
    "a base": ("---\ntags: [categories]\n---\n![[Trips.base]]\n", "Gathers the notes of the Trips base."),
    "a query": (
        '```dataview\nTABLE author, rating AS "Stars"\nFROM #book AND -"Templates"\nWHERE status = "reading"\n```\n',
        "Gathers the notes tagged book where status is reading, with author and Stars.",
    ),
    "a task query": (
        "```tasks\nnot done\ndue before today\nsort by due\n```\n",
        "Gathers tasks: not done, due before today.",
    ),
    "links": ("# Food\n\n- [[Dal]]\n- [[Focaccia|Bread]]\n- [Soup](soup.md)\n", "Food. Links to Dal, Bread and Soup."),
    "embeds": ("![[Decide once]]\n![[Rules#Money]]\n", "Embeds Decide once and Rules (Money)."),
    "tasks": (
        "- [ ] Renew passport ⏫ 📅 2024-03-22\n- [x] Pay tax ✅ 2024-03-01\n- [-] Pottery\n- [ ] ~~Sell car~~\n- [ ] \n",
        "1 open task: Renew passport (due 2024-03-22). Done: Pay tax.",
    ),
    "all done": ("- [x] Van\n- [X] Keys\n", "All done: Van; Keys."),
    "only a task for now": ("- NOW ring Ilse\n", "1 open task: ring Ilse."),
    "only an important task": ("- [!] Ring Ilse\n", "1 open task: Ring Ilse."),
    "a board": (
        "---\nkanban-plugin: board\n---\n## Doing\n\n- [ ] Paint\n\n## Done\n\n- [ ] Seal\n\n%% kanban:settings\n```\n{}\n```\n%%",
        "1 open task: Paint. Done: Seal.",
    ),
    "Logseq": (
        "- TODO ring Ilse\n  SCHEDULED: <2024-05-07 Tue>\n- DONE expenses\n",
        "1 open task: ring Ilse. Done: expenses.",
    ),
    "struck words": ("The fair is ~~not~~ on, <del>maybe</del> in <s>May</s> June.", "The fair is on, in June."),
    "a comment": ("Ann %% too slow? %% runs the shop.\n\n%%\n# Secret\n\n50% of it\n%%\n", "Ann runs the shop."),
    "a comment that is never closed": ("Ann runs the shop.\n\n%% she is leaving\n\nin May", "Ann runs the shop."),
    "marks in code": (
        "Write `%%` for a sign, and `{{x}}` or `%%` again.",
        "Write %% for a sign, and {{x}} or %% again.",
    ),
    "a placeholder": ("# <% tp.date.now() %>\n\nThe phone did not fill it in.", "The phone did not fill it in."),
    "a template": (
        "---\ntype: meeting\ndate: {{date}}\nwith:\n---\n# {{title}}\n\n## Agenda\n{{cursor}}\n\n## Actions\n",
        "Template for meeting notes. Fields: date and with. Sections: Agenda and Actions.",
    ),
    "an inline image": (f"![](data:image/png;base64,{BLOB}) The gauge reads low.", "The gauge reads low."),
    "only packed data": ("# Key\n\n" + "\n".join(re.findall(".{64}", BLOB)), "Key. Nothing else is written yet."),
    "a drawing": (
        "---\nexcalidraw-plugin: parsed\n---\n==⚠ Switch to EXCALIDRAW VIEW==\n\n# Excalidraw Data\n\n## Text Elements\n"
        f"Lift ^a1b2c3d4\n\nDesk ^e5f6a7b8\n\n%%\n## Drawing\n```compressed-json\n{BLOB}\n```\n%%\n",
        "A drawing, labelled Lift and Desk.",
    ),
    "a secret that ends a comment": ("%%Bob's password is hunter2x%% Ask reception.\n\n%% later %%", "Ask reception."),
    "a script": ("<script>var token=1</script>\n\nThe lift is slow.", "The lift is slow."),
    "a short wrapped line": ("The syrup is not\nsafe for children.", "The syrup is not safe for children."),
    "a list with no marks": (
        "Ann owes 20 for the long runner and wants it grey\nman with the dog, who took my number and never rang back\n"
        "Dot gets hers free\nraffle 1",
        "Ann owes 20 for the long runner and wants it grey; man with the dog, who took my number and never rang back; "
        "Dot gets hers free; raffle 1.",
    ),
    "wrapped prose with no last stop": (
        "The pump has to be primed by hand whenever the power has been\noff for longer than a day, or else it runs dry "
        "and burns its\nseal",
        "The pump has to be primed by hand whenever the power has been off for longer than a day, or else it runs dry "
        "and burns its seal.",
    ),
    "a table of links": ("| Name | Age |\n|--|--|\n| [[Bob Smith\\|Bob]] | 4 |", "A table (Name, Age) for Bob."),
    "a query that excludes": ("```dataview\nLIST FROM -#book\n```", "Gathers the notes not tagged book."),
    "a base that excludes": (
        '```base\nfilters:\n  not:\n    - file.hasTag("book")\n```',
        "Gathers notes where not (the tag is book).",
    ),
    "a Logseq query": ("- {{query (todo now)}}\n- {{embed [[Anna]]}}", "Gathers what matches (todo now). Embeds Anna."),
    "a decision that is reversed": (
        "User: Rome or Oslo in May?\nAssistant: Rome is warmer.\nUser: Let's go with Rome.\nAssistant: Great.\n"
        "User: Actually no, scrap that. Oslo it is.",
        "Asked: Rome or Oslo in May? Answer: Rome is warmer. Decided: Oslo it is.",
    ),
    "yes and no": (
        "User: Can I take ibuprofen with warfarin?\nAssistant: No. It raises bleeding risk.\n"
        "User: Is paracetamol safe with it?\nAssistant: Yes.",
        "Asked: Can I take ibuprofen with warfarin? Answer: No. It raises bleeding risk. "
        "Asked: Is paracetamol safe with it? Answer: Yes.",
    ),
    "an outline": (
        "- Good things\n  - ran 5k\n  - soup\n- Bad things\n  - rent\n",
        "Good things: ran 5k; soup; Bad things: rent.",
    ),
    "empty sections": (
        "# Session 4\n\n## Wordlist\n- \n## Questions\n",
        "Session 4. Only headings: Wordlist and Questions.",
    ),
    "a pasted chat": (
        "You said:\nHow do I bleed a radiator?\n\nChatGPT said:\nOpen the valve until water comes.\n",
        "Asked: How do I bleed a radiator? Answer: Open the valve until water comes.",
    ),
    "Russian tasks": ("- [x] фото\n- [ ] копия паспорта\n", "☐ копия паспорта ☑ фото"),
    "people talking": (
        "**Ana:** Hey Bo! How are you?\n\n**Bo:** Hi Ana! Great, thanks. I adopted a greyhound last week and it was "
        "so fun.\n\n**Ana:** Wow, that's amazing!\n\n**Bo:** And my pottery class starts on Monday, Ana.\n\n**Ana:** Bye!",
        "Bo: I adopted a greyhound last week. My pottery class starts on Monday.",
    ),
    "an assistant's export": (
        "#### You said:\nShould the worktop be oak or laminate?\n\n#### ChatGPT said:\nLaminate suits a wet kitchen.\n\n"
        "#### You said:\nThanks! Let's go with laminate. I still need to measure the window wall.\n",
        "Asked: Should the worktop be oak or laminate? Answer: Laminate suits a wet kitchen. "
        "Decided: Let's go with laminate. Left open: I still need to measure the window wall.",
    ),
}


@pytest.mark.parametrize("name", NOTES)
def test_a_note(make, name):
    text, expected = NOTES[name]
    assert make({"a.md": text}).abstract("a.md") == expected


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. Osei came at 4 p.m. on Friday.", "I said no.", "He left."],
        ["Am 3. Mai ist die Übergabe, z. B. um zehn.", "Über Nacht bleibt er nicht."],
        ["А. П. Смирнов живёт на ул. Садовой, т. е. рядом.", "Он звонил."],
        ["आज गर्मी थी।", "बिजली चली गई।"],
        ["هل أحتاج إلى تحليل؟", "سأتصل غدًا."],
        ["她问：“你想读博吗？”", "我没答上来。"],
    ],
)
def test_sentences_in_any_script(sentences):
    assert split_sentences(("" if "。" in sentences[1] else " ").join(sentences)) == sentences


def test_another_script_gets_a_whole_sentence_and_no_english(make):
    sentence = "Южная Калифорния состоит из территории с плотной застройкой, где расположены крупнейшие районы штата."
    sections = "".join(f"## {title}\n\n{sentence * 2}\n\n" for title in ("Климат", "Транспорт", "Экономика"))
    ws = make({"ru/юг.md": f"# Регион\n\n{sentence} Там тепло.\n\n{sections}", "ru/север.md": "Там холодно и сыро."})
    assert ws.abstract("ru/юг.md") == f"Регион. {sentence} Климат · Транспорт · Экономика."
    assert ws.abstract("ru") == "2 notes: север, Регион."


def test_a_cut_falls_at_a_pause_and_parts_no_letter_from_its_mark():
    assert clip("The boiler was serviced in the autumn, and the engineer said to bleed it", 13).endswith("autumn…")
    thai = "น้ำที่นี่" * 40
    assert all(thai[len(clip(thai, tokens)) - 1] not in "้ี่" for tokens in range(5, 40))


def test_a_directory_names_its_kinds_and_the_main_ones(make):
    def note(kind, rating):
        return f"---\ntype: {kind}\nrating: {rating}\n---\n"

    films = {
        f"refs/{name}.md": note("movie", rating) for rating, name in enumerate(["Dud", "Fair", "Good", "Fine", "Best"])
    }
    people = {f"refs/{name}.md": "---\ncategories: '[[People]]'\n---\n" for name in ("Ann", "Bo", "Cy")}
    books = {f"books/{name}.md": "---\ntype: book\nstatus: read\n---\n" for name in ("Emma", "Ulysses", "Walden")}
    days = {
        f"days/2024-03-0{day}.md": f"Planted the {plant} by the fence." for day, plant in ((4, "beans"), (9, "leeks"))
    }
    ws = make(films | people | books | days)
    assert ws.abstract("refs") == "5 movies (Best, Fine, Good) and 3 people (Ann, Bo, Cy)."
    assert ws.abstract("books") == "3 books: Emma, Ulysses and Walden. Most have status: read."
    assert ws.abstract("days").startswith("2 notes from 4 to 9 March 2024. Planted the beans by the fence.")


def test_a_directory_of_chats_tells_no_adverb_as_a_topic_and_nothing_as_still_open(make):
    talk = (
        "User: Thankfully the roof held. Thankfully it is dry. Thankfully nobody fell. Who mends slates?\n"
        "Assistant: A roofer.\nUser: I still need to measure the gutter at the barn."
    )
    ws = make({"chats/2024-03-04.md": talk, "chats/2024-03-09.md": "User: Is it dry?\nAssistant: It is dry today."})
    assert "Left open: I still need" in ws.abstract("chats/2024-03-04.md")
    assert "slates" in (abstract := ws.abstract("chats")) and not re.search("on Thankfully|Left open", abstract)


def reachable(ws, uri, depth=0):
    overview = ws.overview(uri)
    assert estimate_tokens(overview) <= 2000 and depth < 5
    groups = re.findall(r"^- `(#[^`]+)`", overview, re.MULTILINE)
    if not groups:
        names = re.findall(r"^- `([^`]+)`", overview, re.MULTILINE)
        assert sorted(names) == [entry.name for entry in ws.ls(uri)]
        return names
    return [name for group in groups for name in reachable(ws, f"{uri}/{group}", depth + 1)]


@pytest.mark.parametrize("style", ["subjects", "days", "numbers"])
def test_every_child_of_a_huge_directory_is_reached_through_its_groups(make, root, style):
    subjects = ["bees", "kilns", "sourdough", "taxes", "violins", "canoes"]
    names = {
        "subjects": [f"{subject}-record-{n}" for subject in subjects for n in range(90)],
        "days": [
            f"{year}-{month:02}-{day:02}" for year in (2023, 2024) for month in range(1, 13) for day in range(1, 23)
        ],
        "numbers": [f"{n:05}" for n in range(1500)],
    }[style]
    ws = make({f"big/{name}.md": f"The entry for {name} stands here." for name in names})
    assert sorted(reachable(ws, "big")) == sorted(f"{name}.md" for name in names)
    assert {"subjects": "- `#bees` (90, ", "days": "- `#2024` (264, ", "numbers": "- `#part-1` ("}[
        style
    ] in ws.overview("big")


def test_a_group_opens_on_every_face_and_an_edit_shows(make, root, cli):
    ws = make(
        {
            f"big/{kind}-record-{n}.md": "Nothing new."
            for kind in ["bees", "kilns", "taxes", "oars", "hens", "ferns"]
            for n in range(70)
        }
    )
    before = ws.overview("big")
    ws.write("big/bees-record-69.md", "The queen has swarmed to the orchard.", overwrite=True)
    assert before != ws.overview("big") in (root / "big/.overview.md").read_text()
    put(root, {"big/bees-record-68.md": "The hive was moved."})
    confined = Tools(ws, under="big")
    for text in (
        ws.overview("big/#bees"),
        ws.read("big/#bees"),
        cli("ls", "big/#bees").stdout,
        cli("tree", "big/#bees").stdout,
        confined.call("ls", {"uri": "big/#bees", "offset": 40}).text,
        confined.call("read", {"uri": "big/#bees", "layer": "overview"}).text,
    ):
        assert "queen has swarmed" in text and "hive was moved" in text and "kilns" not in text
    with pytest.raises(NotFoundError, match="has no group '#wasps'"):
        ws.ls("big/#wasps")
    ws.write("big/#bees/real.md", "A real folder by that name.")
    assert [entry.name for entry in ws.ls("big/#bees")] == ["real.md"] and "- `#bees+` (7" in ws.overview("big")


TALK = chat_of(
    "Hi! Can you find out why the invoice export drops umlauts?",
    "The export writes Latin-1, and Excel reads it as UTF-8. Shall I look further?",
    "ok. Let's go with a byte order mark for the export.",
    "I added the mark in export.py. The Mac test is still to do.",
)


def test_a_summary_and_a_rung_say_what_was_asked_decided_and_left_open(make):
    ws = make()
    summary = ws.session.commit("s", TALK).summary.split("\n")
    assert summary[0] == "- Asked: Can you find out why the invoice export drops umlauts?"
    assert "- Decided: Let's go with a byte order mark for the export." in summary
    assert summary[-1] == "- Left open: The Mac test is still to do." and "Shall I" not in str(summary)
    ws.session.commit("t", chat_of(*(f"Can you rename column {n} in the ledger table?" for n in range(200))))
    first = ws.recap(1200).rungs[0]
    assert first.last > first.first and re.match(r"(Asked|Decided|Answer): [A-Z].* [a-z]+.*[.?]$", first.text)


def test_a_summary_and_a_rung_are_listed_by_what_they_say_and_are_not_found_beside_their_messages(make):
    ws = make()
    ws.session.commit("s", TALK)
    ws.session.commit("t", chat_of(*(f"Can you rename column {n} in the ledger table?" for n in range(200))))
    ws.recap(1200)
    made = [entry for entry in ws.tree("sessions") if re.search(r"/(summary-|ladder/).*\.md$", entry.uri)]
    assert {"/ladder/" in entry.uri for entry in made} == {True, False}
    assert all(re.search("invoice export|ledger table", entry.abstract) for entry in made)
    assert any("Asked: Can you find out why the invoice export drops umlauts? Answer:" in e.abstract for e in made)
    assert re.fullmatch(r"\d+ summaries of earlier messages.", ws.abstract("sessions/ladder"))
    hits = ws.find("invoice export umlauts", limit=50).hits
    assert hits and {hit.uri for hit in hits}.isdisjoint(entry.uri for entry in made)
