import json
import os
from datetime import date

import pytest
from conftest import found, put

from vikingfs import VikingError

VAULT = {
    ".obsidian/app.json": "{}",
    "Home.md": (
        "[[Wilma#Keys|our neighbour]] and [[The Plumber]], [[plans/Trip]], ![[map.png]], [[Nobody]].\n"
        "[trip](plans/Trip.md#day-1), [spaced](<people/Mr Pipe.md>), [encoded](people/Mr%20Pipe.md), [gone](gone.md)\n"
        "[web](https://example.com/a.md), [self](#top), `[[code]]`, [out](../x.md), [folder](plans/)\n\n"
        "```\n[[fenced]]\n```\n\n[ref]: people/wilma.md\n"
    ),
    "people/wilma.md": "# Wilma\n\n## Keys\n",
    "people/Mr Pipe.md": "---\naliases:\n  - the plumber\n---\nBack to [[home]].\n",
    "plans/Trip.md": "See [[wilma]].",
    "plans/wilma.md": "A namesake.",
    "assets/map.png": b"\0",
}


def ends(links):
    return sorted((link.line, link.target.removeprefix("viking://"), link.heading) for link in links)


def test_links_resolve_as_in_obsidian(make):
    ws = make(VAULT)
    links = ws.links("Home.md")
    assert ends(links.outgoing) == [
        *[
            (1, "assets/map.png", ""),
            (1, "people/Mr Pipe.md", ""),
            (1, "people/wilma.md", "Keys"),
            (1, "plans/Trip.md", ""),
        ],
        *[(2, "people/Mr Pipe.md", ""), (2, "plans/Trip.md", "day-1"), (3, "plans", ""), (9, "people/wilma.md", "")],
    ]
    assert ends(links.broken) == [(1, "Nobody", ""), (2, "gone.md", ""), (3, "../x.md", "")]
    assert [(link.source, link.line) for link in links.incoming] == [("viking://people/Mr Pipe.md", 5)]
    assert [link.line for link in ws.links("people/Mr Pipe.md").incoming] == [1, 2]
    assert ends(ws.links("plans/Trip.md").outgoing) == [(1, "plans/wilma.md", "")]


def test_links_are_checked_against_the_disk(make, root):
    ws = make({"a.md": "[[b]] [[c]]", "b.md": "[[a]]", "c.md": ""})
    put(root, {"b.md": "No link now."})
    (root / "c.md").unlink()
    links = ws.links("a.md")
    assert (links.incoming, ends(links.broken)) == ([], [(1, "c", "")])


def test_the_walk_follows_a_link_from_a_strong_hit(make):
    ws = make(
        {"home/keys.md": "The spare key is with [[wilma|her]].", "people/wilma.md": "Lives at number 16.", "x.md": "x"}
    )
    result = ws.find("spare key")
    assert [hit.uri for hit in result.hits] == ["viking://home/keys.md", "viking://people/wilma.md"]
    assert (result.trace[-1].action, result.trace[-1].why) == ("followed", "linked from viking://home/keys.md")
    assert found(ws, "spare key", under="home") == found(ws, "spare key", mode="flat") == ["home/keys.md"]


DATED = {
    "front-2020-01-01.md": "---\ndate: 2026-03-05\ntags: [Travel, food]\nstatus: Open\ndone: true\n---\nwalrus",
    "2026-07-19.md": "walrus #travel/coast `#code` issue#4",
    "plain.md": "---\ntags: work, home\nowner: {name: Ana}\n---\nwalrus",
}


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"tags": "#travel"}, "f2"),
        ({"tags": ["travel", "food"]}, "f"),
        ({"tags": ["home"]}, "p"),
        ({"tags": ["code"]}, ""),
        ({"where": {"Status": "open", "done": True}}, "f"),
        ({"where": {"owner.name": "ana"}}, "p"),
        ({"where": {"owner.name": ["ana"]}}, "p"),
        ({"since": "2026-03-06"}, "2"),
        ({"since": date(2026, 1, 1), "until": "2026-03"}, "f"),
        ({"until": "2025"}, "p"),
    ],
)
def test_filters_apply_before_the_cut(make, root, filters, expected):
    put(root, DATED | {f"noise/2027-01-01-{n}.md": "walrus walrus" for n in range(0 if "since" in filters else 120)})
    os.utime(root / "plain.md", (1e9, 1e9))
    assert {path[0] for path in found(make(), "walrus", **filters)} == set(expected)


@pytest.mark.parametrize(
    "filters",
    [
        {"since": "March"},
        {"until": "2026-13"},
        {"since": "2027", "until": "2026"},
        {"where": "a=b"},
        {"where": {"a": None}},
    ],
)
def test_bad_filters(make, filters):
    with pytest.raises(VikingError):
        make(DATED).find("walrus", **filters)


def test_a_date_in_the_question_and_recent(make):
    ws = make({f"{year}-{month:02}-10.md": "Went hiking." for year in range(2014, 2027) for month in range(1, 13)})
    assert found(ws, "hiking in March 2019")[0] == found(ws, "hiking on 8 March 2019")[0] == "2019-03-10.md"
    assert found(ws, "hiking", recent=True)[0] == "2026-12-10.md"
    assert len({hit.score for hit in ws.find("hiking").hits}) == 1


@pytest.mark.parametrize(
    ("directory", "project"),
    [
        ("Ölwerk", "ölwerk"),
        ("work/O\u0308lwerk", "ölwerk"),
        ("Ölwerk", "o\u0308lwerk "),
        ("work/Straße", "WORK/STRASSE"),
    ],
)
def test_a_project_names_a_directory_as_it_does_a_frontmatter_value(make, directory, project):
    files = {
        f"{directory}/a.md": "walrus",
        f"Alt{directory.rpartition('/')[2]}/a.md": "walrus",
        "b.md": f"---\nproject: {project.upper()}\n---\nwalrus",
    }
    ws = make(files)
    plain, favoured = ({hit.uri: hit.score for hit in ws.find("walrus", project=name).hits} for name in ("", project))
    assert {uri for uri in plain if favoured[uri] > plain[uri]} == {f"viking://{directory}/a.md", "viking://b.md"}


def test_eval_scores_a_file_of_questions(make, cli, tmp_path):
    ws = make({"a.md": "walrus\n", "b.md": "otter\n"})
    cases = [
        {"question": "walrus", "evidence": [{"path": "a.md", "line": 1}]},
        {"question": "narwhal", "evidence": [{"path": "b.md"}]},
    ]
    questions = tmp_path / "q.jsonl"
    questions.write_bytes("\r\n\r\n".join(map(json.dumps, cases)).encode("utf-16"))
    result = cli("eval", questions, "--json")
    assert (result["scores"], result["missed"]) == (
        {"hit@1": 0.5, "hit@5": 0.5, "mrr@10": 0.5, "recall": 1},
        ["narwhal"],
    )
    for line, message in (
        ("{", "line 2: Expecting"),
        ('{"question": "x"}', "'evidence' is missing"),
        ("[]", "an object"),
    ):
        questions.write_text(f"{json.dumps(cases[0])}\n{line}")
        with pytest.raises(VikingError, match=message):
            ws.eval(questions)


def test_eval_takes_only_whole_numbers_as_lines(make, tmp_path):
    ws, questions = make({"a.md": "walrus\n"}), tmp_path / "q.jsonl"

    def scores(line):
        questions.write_text(f'\n{{"question": "walrus", "evidence": [{{"path": "a.md", "line": {line}}}]}}')
        return ws.eval(questions).scores

    assert [scores(line).get("recall") for line in ("1", "1.0", '"1"', "0", "null")] == [1, 1, 1, None, None]
    for line in "Infinity", "-Infinity", "1e999", "NaN", "-1", "1.5", "true", "[1]", '"one"':
        with pytest.raises(VikingError, match="line 2: `line` must be a whole number"):
            scores(line)
