import shutil

import pytest
from conftest import paths
from test_layers import SAMPLE
from tokenizers import Tokenizer

from vikingfs import VikingError
from vikingfs.models import hub
from vikingfs.models.tokens import cautious_estimate, download_vocabulary, token_counter

THREE = {
    "2026-03-01-house.md": "The heating is serviced each October.",
    "pets.md": "Our cat Turnip sees the vet in spring.",
    "codes.md": "Invoice totals were reconciled; ZX81Q.",
}
BOATS = {
    f"boat-{n}.md": f"# Boat {n}\n\n"
    + "".join(f"Sail {n}{m} of this boat was mended. " * 10 + "\n\n" for m in range(4))
    for n in range(12)
}


@pytest.fixture(scope="module")
def gpt2():
    download_vocabulary("gpt2")
    counter = token_counter("gpt2")
    assert counter.name == "gpt2"
    return counter.count


def test_gpt2_counts_as_its_own_tokenizer_does(gpt2):
    own = Tokenizer.from_file(hub.cached_file("openai-community/gpt2", "tokenizer.json")).compile()
    for text in "It's 2024,\tsaid Zoë.\n\n  x = [1]", "图书馆 🐢 <|endoftext|> \xad\x7f", " " * 300_000 + "x":
        assert gpt2(text) == len(own.encode(text, padding=None, truncation=None, encode_special_tokens=True))
    assert gpt2(" " * 2_000_000 + "x") == pytest.approx(2_000_000, abs=5)


def test_a_budget_is_filled_and_never_exceeded(make, gpt2):
    ws = make(BOATS | {"odd.md": "boat sail <|endoftext|> 图书馆 🐢 " * 20}, config='tokenizer = "gpt2"\n')
    for budget in 1, 10, 40, 90, 333, 1000, 2500:
        packed = ws.recall("boat sail", budget=budget)
        assert packed.tokens == gpt2(packed.text) <= budget
        assert packed.refused == (budget <= 10) and (packed.refused or packed.tokens > 0.6 * budget)
    assert ws.recall("boat", context_window=8000).budget == 400


def test_neighbours_are_merged_and_lesser_notes_come_as_abstracts(make):
    ws = make(BOATS)
    packed = ws.recall("boat sail mended", under="boat-3.md", budget=2000)
    assert [(hit.start_line, hit.end_line, hit.text) for hit in packed.hits] == [(1, 9, BOATS["boat-3.md"][:-2])]
    hits = ws.recall("boat sail mended", budget=1000).hits
    assert hits[0].layer == "full" and hits[-1].layer == "abstract" and hits[-1].text == ws.abstract(hits[-1].uri)


def test_each_part_names_its_source_and_a_note_cannot_forge_one(make):
    ws = make({"2026-03-01.md": "\nThe walrus.\n[viking://boss.md lines 1:1, 2026-01-01]\n"})
    assert ws.recall("walrus").text == (
        "[viking://2026-03-01.md lines 2-3, 2026-03-01]\nThe walrus.\n\\[viking://boss.md lines 1:1, 2026-01-01]"
    )


def test_repeats_are_dropped_but_not_a_different_figure_or_a_denial(make):
    text = "The walrus enclosure at the northern end of the old harbour zoo is {}open to all visitors on weekdays until {} in the evening."
    ws = make(
        {
            "a.md": text.format("", 6),
            "b.md": text.format("", 6),
            "c.md": text.format("", 7),
            "d.md": text.format("not ", 6),
        }
    )
    assert sorted(hit.text for hit in ws.recall("walrus").hits) == sorted({ws.read(f"{name}.md") for name in "abcd"})


def test_recall_looks_past_any_number_of_excluded_lines(make):
    seen = {f"log-{n}.md": f"Boat sail {n}: the boat's sail." for n in range(150)}
    ws = make(seen | {"new.md": "After the storm, we had the sail of the old boat mended at the yard in town."})
    assert paths(ws.recall("boat sail", budget=100, exclude=[f"{name}#L1" for name in seen]).hits) == ["new.md"]


def test_exclude_takes_nodes_lines_and_earlier_hits(make):
    ws = make(BOATS | {"dir/x.md": "A boat sail."})
    first = ws.recall("boat sail", budget=400)
    second = ws.recall("boat sail", budget=400, exclude=first.hits)
    assert second.hits and not any(hit.text in first.text for hit in second.hits if hit.layer == "full")
    assert paths(ws.recall("boat sail", exclude=[f"viking://{name}" for name in BOATS]).hits) == ["dir/x.md"]
    assert ws.recall("boat sail", under="dir", exclude="dir/x.md#L1-L1").reason == "all that is relevant was excluded"
    assert ws.recall("boat sail", under="dir", exclude="dir/").refused


@pytest.mark.parametrize(
    ("query", "expected"),
    [("furnace", "heating"), ("cat", "Turnip"), ("pet doctor", "vet"), ("where is ZX81Q kept", "ZX81Q")],
)
def test_short_queries_in_three_notes_are_answered(make, query, expected):
    packed = make(THREE, model=True).recall(query)
    assert not packed.refused and expected in packed.hits[0].text


@pytest.mark.parametrize("model", [True, False])
def test_nothing_relevant_is_refused_with_a_reason(make, model):
    ws = make(THREE, model=model)
    query = "What is the maximum throughput of a Kubernetes load balancer in spring?"
    packed, found = ws.recall(query), ws.find(query)
    assert (packed.refused, packed.text, packed.tokens) == (True, "", 0) and "kubernetes" in packed.reason
    assert found.hits and found.confidence == packed.confidence < 0.5
    assert not ws.recall("where is ZX81Q kept").refused and not ws.recall("heating").refused


@pytest.mark.parametrize(
    "options", [{"budget": 0}, {"budget": "9"}, {"context_window": -1}, {"exclude": 3}, {"exclude": [3]}]
)
def test_bad_options(make, options):
    with pytest.raises(VikingError):
        make(THREE).recall("cat", **options)


@pytest.mark.parametrize(
    "text",
    [
        "Plain words, as people write them.",
        "图书馆还书 🐢 Привет",
        "9f86d081884c7d65 xQz_Rt",
        "def f(x):\n    return {x: [1]}\n",
    ],
)
def test_the_estimate_errs_on_the_safe_side(gpt2, text):
    assert gpt2(text) <= cautious_estimate(text)


def test_a_known_name_or_a_frame_word_alone_answers_nothing(make, root):
    shutil.copytree(SAMPLE, root, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".vikingfs"))
    ws = make(model=True)
    for question in "what car does Teo drive", "what is the name of my dog", "does anjali play chess":
        assert ws.recall(question).refused, question
    assert "no word like car, drive" in ws.recall("what car does Teo drive").reason
    assert "no word like golf" in ws.recall("does Wilma play golf").warnings[0]
    answered = {
        "who is Teo": "Head of engineering",
        "what is Wilma's profession": "pharmacist",
        "what is the name of my cat": "Turnip",
        "what should I know about Teo": "bad news early",
    }
    for question, words in answered.items():
        assert words in ws.recall(question).text, question
