import inspect
import shutil

import pytest
from conftest import found, paths, put

from vikingfs.index.embedded.store import Store
from vikingfs.index.embedded.view import GenerationView
from vikingfs.index.sql.catalog import Catalog

HOUSE = {
    "home/upkeep.md": "# Upkeep\n\n## Yearly\n\nThe heating is serviced each October.\n",
    "home/recipes/dal.md": "Simmer red lentils with cumin for twenty minutes.",
    "home/recipes/cake.md": "Bake the plum cake at 180 degrees.",
    "work/deploy.md": "# Deploys\n\nWe never release on Fridays.",
}


@pytest.mark.parametrize("mode", ["tree", "flat", "deep"])
def test_the_real_model_finds_by_meaning_in_a_new_workspace(make, mode):
    result = make(HOUSE, model=True, sync=False).find("furnace maintenance", mode=mode)
    hit = result.hits[0]
    assert (hit.uri, hit.start_line, hit.end_line) == ("viking://home/upkeep.md", 1, 5)
    assert hit.headings == ["Upkeep", "Yearly"] and hit.text == HOUSE["home/upkeep.md"].strip()
    assert (result.pending, result.warnings) == (0, [])
    assert [hit.score for hit in result.hits] == sorted((hit.score for hit in result.hits), reverse=True)


def test_the_trace_is_a_walk_that_leads_to_every_hit(make):
    noise = {f"misc/{n}.md": f"Remark {n} mentions cumin in passing{' again' * n}." for n in range(40)}
    result = make(HOUSE | noise).find("red lentils with cumin", limit=3)
    opened = set()
    for step in result.trace:
        path = step.uri.removeprefix("viking://")
        assert step.why and (not path or path.rpartition("/")[0] in opened)
        if step.action == "opened":
            opened.add(path)
    assert paths(result.trace)[:4] == ["", "home", "home/recipes", "home/recipes/dal.md"]
    assert set(paths(result.hits)) <= opened
    assert "passed" in {step.action for step in result.trace}


def test_a_rare_word_is_found_below_directories_that_never_mention_it(make):
    filler = "".join(f"Paragraph {n} is about gardens and their many roses.\n\n" for n in range(200))
    decoys = {f"keys/{n}.md": "# Keys\n\nWhere each spare key is kept." for n in range(40)}
    ws = make(decoys | {"a/b/c/long.md": f"{filler}ZX81Q sits behind the shed.\n\n{filler}"})
    assert "ZX81Q" not in ws.overview("a/b/c")
    assert "ZX81Q" in ws.find("where is ZX81Q kept").hits[0].text


def test_a_folder_name_breaks_a_tie(make):
    ws = make({f"{name}/limits.md": "The timeout is thirty seconds." for name in ("billing", "routing", "search")})
    assert found(ws, "routing timeout")[0] == "routing/limits.md"


def test_an_answer_is_found_by_the_question_before_it(make):
    chat = (
        "**Ana:** I spent the whole of the morning at the market with my sister.\n\n"
        "**Bo:** That sounds like a pleasant way to spend a morning, I have to say.\n\n"
        "**Ana:** It was. Tell me, which instrument did you play back in your school days?\n\n"
        "**Bo:** The bassoon, for seven long years, and I was never any good at it.\n"
    )
    ws = make({"chat.md": chat})
    assert any("bassoon" in hit.text for hit in ws.find("Which instrument did Bo play?", limit=2).hits)
    assert "bassoon" not in ws.find("which instrument", mode="flat").hits[-1].text


@pytest.mark.parametrize("layer", ["abstract", "overview"])
def test_a_layer_search_returns_distinct_nodes_with_directories(make, layer):
    ws = make(HOUSE, model=True)
    hits = ws.find("recipes", layer=layer).hits
    assert len(set(paths(hits))) == len(hits) and "home/recipes" in paths(hits)[:3]
    assert all(hit.text == getattr(ws, layer)(hit.uri) and hit.layer == layer for hit in hits)


def test_under_a_file_and_limit(make):
    ws = make({f"{n}.md": "walrus" for n in range(60)})
    assert found(ws, "walrus", under="7.md") == ["7.md"]
    assert [len(ws.find("walrus", limit=limit).hits) for limit in (1, 50, 500)] == [1, 50, 60]


def test_hand_edits_are_caught_up_once_and_removed_text_is_never_returned(make, root):
    make({"a.md": "The code is walrus."})
    put(root, {"b.md": "An otter came by."})
    ws = make(sync=False)
    assert found(ws, "otter") == ["b.md"]
    put(root, {"a.md": "\n\nThe code is narwhal."})
    assert [(hit.text, hit.start_line) for hit in ws.find("code walrus").hits] == [("The code is narwhal.", 3)]


def test_a_large_backlog_is_reported_and_embedded_top_down(make):
    body = "".join(
        f"Sentence {n} tells of harbours and of the boats that lie in them. " * 6 + "\n\n" for n in range(400)
    )
    ws = make({"long.md": body} | HOUSE, model=True, sync=False)
    report = ws.sync(embed="layers")
    status = ws.status()
    assert status.pending_layers == 0 and status.pending_passages == report.pending > 400
    result = ws.find("furnace maintenance")
    assert result.pending == report.pending and result.hits[0].uri == "viking://home/upkeep.md"
    assert ws.find("furnace maintenance", mode="deep").pending < report.pending


@pytest.mark.embedded
def test_deleting_the_index_brings_back_the_same_answers(make, root):
    ws = make(HOUSE, model=True)
    before = ws.find("what to cook tonight").hits
    shutil.rmtree(root / ".vikingfs/index")
    ws.sync()
    assert ws.find("what to cook tonight").hits == before != []


def test_a_word_in_a_link_target_is_found(make):
    assert found(make({"a.md": "See [the board](https://example.com/grafana).", "b.md": "x"}), "grafana") == ["a.md"]


@pytest.mark.parametrize("under", ["", "house"])
@pytest.mark.embedded
def test_a_search_makes_six_calls_to_the_index(make, monkeypatch, under):
    ws = make({"house/boiler.md": "The boiler is serviced by [[plumber]].", "house/plumber.md": "Call Ann."})
    monkeypatch.setattr(Store, "stamp", lambda store: 1)  # else it is not trusted so soon after a write
    ws.find("kitchen", under)
    calls, within = [], []

    def counted(name, method):
        def call(*arguments, **keywords):
            calls.extend([] if within else [name])
            within.append(name)
            result = method(*arguments, **keywords)
            result = iter(list(result)) if inspect.isgenerator(result) else result
            within.pop()
            return result

        return call

    for kind in GenerationView, Catalog:
        for name, method in inspect.getmembers(kind, inspect.isfunction):
            if not name.startswith("_"):
                monkeypatch.setattr(kind, name, counted(name, method))
    assert "house/plumber.md" in paths(ws.find("who serviced the boiler", under).hits)
    assert calls == ["outline", "term_counts", "probe", "surroundings", "holding", "contents"]
