"""Queries as people type them, and how their hits are put together."""

import pytest
from conftest import found, paths

NOTES = {
    "ops/cluster.md": "The kubernetes cluster is upgraded each quarter.",
    "home/budget.md": "The mortgage is paid on the first.",
    "home/дача.md": "На даче протекает водопровод.",
}


@pytest.mark.parametrize(
    ("typed", "meant", "note"),
    [
        ("kuberentes upgrade", "kubernetes upgrade", "ops/cluster.md"),
        ("morgage", "mortgage", "home/budget.md"),
        ("Mortgagge paid", "Mortgage paid", "home/budget.md"),
        ("MORGAGE", "mortgage", "home/budget.md"),
        ("водапровод", "водопровод", "home/дача.md"),
    ],
)
def test_a_typo_finds_the_note_and_says_what_was_searched(make, typed, meant, note):
    ws = make(NOTES)
    result, recalled = ws.find(typed), ws.recall(typed)
    assert paths(result.hits)[0] == note and result.searched_for == recalled.searched_for == meant


@pytest.mark.parametrize(
    "query", ["mortgage", '"morgage"', "morgage_rate", "docs/morgage", "paid to Quartr", "bluster"]
)
def test_known_words_quotes_names_and_paths_are_not_corrected(make, query):
    assert make({**NOTES, "b.md": "A bluster of wind."}).find(query).searched_for == ""


def test_a_word_that_was_edited_away_is_a_typo_again(make):
    ws = make(NOTES | {"slip.md": "The morgage is due."})
    ws.edit("slip.md", "morgage", "rent")
    assert ws.find("morgage").searched_for == "mortgage"


def test_a_common_word_that_no_note_has_is_no_typo(make):
    assert make({"a.md": "The contract ends in May."}, model=True).find("contrast").searched_for == ""


def test_a_correction_tells_nothing_of_notes_outside_the_scope(make):
    result = make(NOTES).find("morgage", under="ops")
    assert (result.hits, result.searched_for) == ([], "")


def test_the_command_names_the_correction_and_the_copies(cli, make):
    text = "The mortgage is paid on the first of each month, from the joint account."
    make({"a.md": text, "b.md": text})
    result = cli("find", "morgage")
    assert "searched for: mortgage" in result.stderr and "also in viking://" in result.stdout


@pytest.mark.parametrize(
    "written", ["maxUploadTimeout", "max_upload_timeout", "MAX_UPLOAD_TIMEOUT", "MaxUploadTimeout"]
)
@pytest.mark.parametrize("query", ["upload timeout", "maxUploadTimeout", "max_upload_timeout"])
def test_the_parts_of_a_name_match(make, written, query):
    assert found(make({"a.md": "Nothing of the kind.", "b.md": f"Set `{written}` to 30."}), query) == ["b.md"]


@pytest.mark.parametrize("query", ["Garden Plan", "garden plan", "plan-2025", "plan-2025.md", "x/plan-2025.md", "veg"])
def test_a_title_file_name_or_alias_comes_first(make, query):
    loud = {
        f"{n}.md": f"# Day {n}\n\nThe garden plan, plan 2025, the veg, and again the garden plan." for n in range(30)
    }
    ws = make(loud | {"x/plan-2025.md": "---\naliases: [Veg]\n---\n# Garden Plan\n\nBeans go by the wall."})
    assert found(ws, query)[0] == "x/plan-2025.md"
    assert "x/plan-2025.md" not in found(ws, query, without=["beans"])


def test_a_quoted_phrase_is_preferred_but_not_required(make):
    filler = "It was a long day, with much else to tell of. " * 6
    ws = make({"a.md": "State the art. Art, state, art.", "b.md": f"{filler}That is the state of the art."})
    assert found(ws, "state art") == ["a.md", "b.md"]
    assert found(ws, '"state of the art"') == found(ws, "“state of the art”") == ["b.md", "a.md"]


def test_a_phrase_as_written_comes_before_one_across_a_full_stop(make):
    ws = make({"a.md": "Freeze the code. Freeze code now.", "b.md": "Among other matters, we adopt the code freeze."})
    assert found(ws, '"code freeze"') == ["b.md", "a.md"]


def test_a_template_is_not_first_by_its_name(make):
    notes = {"Forms/Meeting.md": "# Meeting\n\n## Attendees\n", "roof.md": "A meeting about the roof."}
    ws = make(notes | {".obsidian/templates.json": '{"folder": "Forms"}'})
    assert found(ws, "meeting") == ["roof.md", "Forms/Meeting.md"]


def test_a_numbered_name_is_not_like_its_neighbours(make):
    rows = "".join(f"| widget{n} | Firm{n} | {3 * n} Nm |\n" for n in range(120))
    ws = make({"parts.md": f"# Parts\n\n| Part | Supplier | Torque |\n|---|---|---|\n{rows}"}, model=True)
    assert all(f"| widget{n} |" in ws.find(f"widget{n} torque", limit=1).hits[0].text for n in (7, 30, 77, 101))


def test_greps_exit_code_takes_stray_hits_for_none(cli, make):
    ws = make({f"{n}.md": f"Remark {n} is about the curry and its spices." for n in range(9)}, model=True)
    assert ws.find("orbit of Neptune and curry's cousin Pluto's moons").hits
    cli("find", "orbit of Neptune and curry's cousin Pluto's moons", "--exit-code", code=1)
    cli("find", "curry", "--exit-code")


def test_required_and_excluded_words_hold_for_the_whole_note(make):
    ws = make(
        {
            "a.md": "# Soup\n\nLentil soup.\n\n# Later\n\nAdd smoked bacon.",
            "b.md": "Lentil soup with carrots.",
            "c.md": "Bean soup, bacon smoked.",
        }
    )
    assert sorted(found(ws, "soup", require=["bacon"])) == ["a.md", "c.md"]
    assert found(ws, "soup", require=["smoked bacon"]) == ["a.md"]
    assert found(ws, "soup", require=["lentils"], without=["bacon"]) == ["b.md"]
    assert found(ws, "soup", require=["saffron"]) == []
    assert "carrots" not in ws.recall("lentil soup", without=["carrot"]).text
    assert len(found(ws, "soup -bacon +lentil")) == 3


def test_several_subtrees_are_searched_and_no_others(cli, make):
    make({f"{name}/a.md": f"The {name} timeout is short." for name in ("billing", "routing", "search", "billing2")})
    hits = cli("find", "timeout", "--under", "billing", "--under", "search/a.md", "--json")["hits"]
    assert sorted(hit["uri"] for hit in hits) == ["viking://billing/a.md", "viking://search/a.md"]
    assert "absent" in cli("find", "timeout", "--under", "billing", "--under", "absent", code=1).stderr


def test_neighbours_in_a_section_make_one_hit(make):
    paragraphs = [
        f"Step {n} of bleeding the radiator. " + "Keep a cloth at hand for the drops. " * 14 for n in range(3)
    ]
    text = "# Heating\n\n" + "\n\n".join(paragraphs) + "\n\n# Paint\n\nThe radiator is white.\n"
    first, second = make({"a.md": text}).find("bleeding the radiator").hits
    assert (first.start_line, first.end_line, second.start_line) == (1, 7, 9)
    assert first.text == "\n".join(text.split("\n")[:7])


def test_copies_show_once_and_leave_room_for_other_notes(make):
    copied = "Backups of the database are kept for thirty days in the second region."
    ws = make({f"copy{n}.md": copied for n in range(5)} | {"other.md": "Backups of photos go to the attic disk."})
    first, second = ws.find("database backups", limit=2).hits
    assert sorted([first.uri, *first.copies]) == [f"viking://copy{n}.md" for n in range(5)]
    assert second.uri == "viking://other.md"


def test_a_short_line_in_two_notes_is_no_copy(make):
    assert sorted(found(make({"a.md": "Status: done", "b.md": "Status: done"}), "done")) == ["a.md", "b.md"]
