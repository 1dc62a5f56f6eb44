"""How much of the evidence retrieval finds, and how well `recall` refuses."""

import json
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import Any
from unittest.mock import patch

from data import copy_notes, read_questions, write_questions

from vikingfs import Workspace
from vikingfs.retrieval import weights

_LEFT_OUT = {
    "the directory's score": (weights.NODE, ["directory"]),
    "the file's score": (weights.NODE, ["text", "name", "meaning"]),
    "the neighbours": (
        weights.PASSAGE,
        ["words nearby", "keywords nearby", "words around", "meaning before", "meaning after", "answers"],
    ),
}


def walked(workspace: Workspace, questions: list[dict[str, Any]]) -> dict[str, float]:
    """At each directory of more than three entries on the way to the evidence: where does the right one stand?"""
    size = cache(lambda directory: len(workspace.ls(directory)))
    first, on_course = [], []
    for question in questions:
        paths, places = [evidence["path"].split("/") for evidence in question["evidence"]], []
        for depth in range(len(Path(question["under"]).parts), len(paths[0])):
            if size(directory := "/".join(paths[0][:depth])) > 3:
                right = {path[depth] for path in paths if path[:depth] == paths[0][:depth]}
                listed = workspace.ls(directory, about=question["question"])
                places.append(next((place for place, entry in enumerate(listed) if entry.name in right), 99))
        first += [place == 0 for place in places]
        on_course.append(all(place < 3 for place in places))
    return {"first at a step": round(fmean(first), 3), "in the first three at every step": round(fmean(on_course), 3)}


def _print_halves(chats: Workspace, locomo: Path, mode: str) -> None:
    questions = read_questions(locomo)
    tuned_on = sorted({question["under"] for question in questions})[::2]
    results = []
    for name, is_tuning in ("tuning", True), ("held-out", False):
        half = write_questions(
            locomo / f"{name}.jsonl", [q for q in questions if (q["under"] in tuned_on) == is_tuning]
        )
        results.append(result := chats.eval(half, mode=mode))
        print(f"LoCoMo, {mode}, {name} half of {result.questions} questions, {result.milliseconds} ms: {result.scores}")
    overall = fmean([result.scores["recall"] for result in results], [result.questions for result in results])
    print(f"LoCoMo recall, {mode}: {overall:.3f}")


def run_deep(locomo: Path, aws: Path, work: Path) -> None:
    with Workspace(locomo / "workspace") as chats:
        chats.sync()
        _print_halves(chats, locomo, "deep")
    # On a copy, since `deep` stores the vectors that it makes, which would change the next run.
    with Workspace(copy_notes(aws / "workspace", work / "deep")) as docs:
        docs.sync("layers")
        result = docs.eval(aws / "questions.jsonl", mode="deep")
        print(f"AWS docs, deep, {result.milliseconds} ms: {result.scores}")


def run_near_misses(work: Path) -> None:
    """Questions about the people in the sample workspace, half of them with no answer there."""
    here = Path(__file__).parent
    with Workspace(copy_notes(here.parent / "sample_workspace", work / "sample")) as sample:
        sample.sync()
        for name, kinds in json.loads((here / "near_misses.json").read_text(encoding="utf-8")).items():
            for kind, questions in kinds.items():
                results = list(map(sample.recall, questions))
                refused = sum(each.refused for each in results)
                warned = sum(bool(each.warnings) for each in results)
                print(f"Sample workspace, {name}, {kind}: of {len(results)}, {refused} refused and {warned} warned of")


def run(locomo: Path, aws: Path) -> None:
    chats, docs = Workspace(locomo / "workspace"), Workspace(aws / "workspace")
    chat_questions, doc_questions = read_questions(locomo), read_questions(aws)
    print(f"LoCoMo, sync: {chats.sync().seconds} s; AWS docs, sync --embed layers: {docs.sync('layers').seconds} s")

    for mode in "flat", "tree":
        _print_halves(chats, locomo, mode)
        print(f"AWS docs, {mode}: {docs.eval(aws / 'questions.jsonl', mode=mode).scores}")

    print(f"LoCoMo, ls --about: {walked(chats, chat_questions)}")
    print(f"AWS docs, ls --about: {walked(docs, doc_questions)}")
    for name, (table, signals) in _LEFT_OUT.items():
        with patch.dict(table, dict.fromkeys(signals, 0)):
            recall = chats.eval(locomo / "questions.jsonl").scores["recall"]
            print(f"Without {name}: LoCoMo {recall}; AWS docs {docs.eval(aws / 'questions.jsonl').scores}")

    def refused(workspace: Workspace, questions: list[dict[str, Any]], *, own: bool) -> str:
        share = fmean(workspace.recall(q["question"], q["under"] if own else "").refused for q in questions)
        return f"{share:.1%} of {len(questions)}"

    print(
        f"LoCoMo refuses {refused(chats, doc_questions, own=False)} AWS questions, {refused(chats, chat_questions, own=True)} of its own"
    )
    print(
        f"AWS docs refuse {refused(docs, chat_questions, own=False)} LoCoMo questions, {refused(docs, doc_questions, own=True)} of their own"
    )
