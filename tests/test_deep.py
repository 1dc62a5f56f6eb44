"""What `deep` adds: a reranker, and a second round."""

import socket

import pytest
from conftest import found, paths, put

from vikingfs.retrieval.query.wording import asks_for_several

RERANKER = 'reranker = "cross-encoder/ms-marco-MiniLM-L6-v2"\n'
CHAIN = {
    "billing.md": "Invoices are sent by Quillfeather each night.",
    "people/dana.md": "Dana looks after Quillfeather, and has done so since spring.",
    **{f"misc/{n}.md": f"Remark {n} is about the garden and its roses." for n in range(30)},
}


def test_the_reranker_puts_the_answer_before_a_note_that_only_has_the_words(make):
    notes = {"a.md": "The tall grass hides the fence.", "b.md": "The fence is six feet high."}
    question = "How tall is the fence?"
    assert found(make(notes, model=True, config='format = 1\nreranker = "none"\n'), question, mode="deep")[0] == "a.md"
    assert found(make(model=True, config="format = 1\n"), question, mode="deep")[0] == "b.md"


def test_the_reranker_is_left_out_for_a_language_that_it_does_not_know(make):
    notes = {"a.md": "Der Kessel wird jedes Jahr im Oktober gewartet.", "b.md": "Der Kessel steht in dem Keller."}
    question = "Wann wird der Kessel gewartet?"
    without = make(notes).find(question, mode="deep").hits
    assert len(without) == 2 and make(config=RERANKER).find(question, mode="deep").hits == without


def test_a_fact_leads_to_another_and_the_trace_says_how(cli, make):
    ws, question = make(CHAIN), "Who is in charge of what sends invoices?"
    assert found(ws, question) == ["billing.md"]
    result = ws.find(question, mode="deep")
    assert paths(result.hits) == ["billing.md", "people/dana.md"]
    step = result.trace[-1]
    assert (step.uri, step.action, step.linked_from) == ("viking://people/dana.md", "followed", "viking://billing.md")
    assert "⇢ leads to viking://people/dana.md" in cli("find", question, "--mode", "deep", "--trace").stdout


def test_a_name_in_the_best_passage_leads_past_notes_that_have_the_questions_words(make):
    towns = {"Tom": "Leeds", "Sara": "Paris", "Raj": "Pune", "Mei": "Wuhan", "Olu": "Lagos", "Ken": "Osaka"}
    ws = make(
        {f"{name}.md": f"{name} lives in {town}." for name, town in towns.items()}
        | {f"project{n}.md": f"This project is led by {name}." for n, name in enumerate(towns)}
        | {"a.md": "The Falcon project is led by Ingrid Oyelaran.", "b.md": "Ingrid Oyelaran moved to Tromsø."},
        model=True,
    )
    assert found(ws, "Where does the leader of the Falcon project live?", mode="deep")[:2] == ["a.md", "b.md"]


def test_the_second_round_keeps_to_the_scope(make):
    ws = make(CHAIN)
    assert found(ws, "invoices", mode="deep", under=["billing.md", "misc"]) == ["billing.md"]
    assert found(ws, "invoices", mode="deep", without=["Dana"]) == ["billing.md"]


def test_a_reranker_that_cannot_be_had_gives_a_warning(cli, root, tmp_path):
    put(root, CHAIN | {".vikingfs/config.toml": f'{RERANKER}format = 1\n[embedding]\nmodel = "none"\n'})
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        offline = {"HF_HUB_CACHE": str(tmp_path / "none"), "HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}"}
        assert cli("find", "invoices", "--json", env=offline)["warnings"] == []
        result = cli("find", "invoices", "--mode", "deep", "--json", env=offline)
    assert result["hits"][0]["uri"] == "viking://billing.md"
    assert [warning.partition(":")[0] for warning in result["warnings"]] == ["searching without a reranker"]


@pytest.mark.parametrize(
    ("question", "is_for_several"),
    [
        ("How many trips did I take?", True),
        ("Which books has Ana read?", True),
        ("What instruments does Bo play?", True),
        ("What does Bo play?", False),
        ("When is the boiler serviced?", False),
    ],
)
def test_a_question_for_a_list_or_a_count_is_told_from_others(question, is_for_several):
    assert asks_for_several(question) == is_for_several
