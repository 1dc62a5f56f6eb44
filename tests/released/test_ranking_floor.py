"""Directory-first search earns its place, with the default model. Ranking may change, but not collapse."""

from statistics import fmean

import pytest
from ranking_set import BY_FOLDER, NOTES, QUESTIONS, TALKS


def messages_of(day, talk):
    turns = (line.strip().split(": ", 1) for line in talk.split("\n"))
    return [{"role": "user", "name": name, "content": text, "timestamp": f"{day}T12:00:00Z"} for name, text in turns]


def mrr(ws, mode):
    """Of the first passage that holds the answer, among ten."""

    def reciprocal_rank(question, answer):
        hits = ws.find(question, limit=10, mode=mode).hits
        return next((1 / rank for rank, hit in enumerate(hits, 1) if answer in hit.text), 0)

    return fmean(reciprocal_rank(*pair) for pair in QUESTIONS.items())


@pytest.fixture
def ws(make):
    ws = make(NOTES, model=True, sync=False)
    for session, (day, talk) in TALKS.items():
        ws.session.add(session, messages_of(day, talk))
    report = ws.sync()
    assert report.embedded and not report.pending, report.warnings
    return ws


def test_tree_search_is_above_a_floor_and_above_flat_search(ws):
    """The bars lie halfway between what search scores, and what it scores with the weights of context at zero."""
    assert [answer for answer in QUESTIONS.values() if len(ws.grep(answer, fixed=True)) != 1] == []
    tree, flat = mrr(ws, "tree"), mrr(ws, "flat")
    assert tree >= 0.76 and tree >= flat + 0.1, (tree, flat)


def test_a_directory_s_subject_counts_for_its_notes(ws):
    """Chance would get three of the twelve."""

    def best_note(question):
        return next(hit.text for hit in ws.find(question).hits if not hit.uri.endswith("/README.md"))

    assert sum(answer in best_note(question) for question, answer in BY_FOLDER.items()) >= 6
