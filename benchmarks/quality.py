"""How much of the evidence retrieval finds, and how well `recall` refuses."""

from pathlib import Path
from statistics import fmean
from typing import Any

from data import read_questions, write_questions

from vikingfs import Workspace


def run(locomo: Path, aws: Path) -> None:
    chats, docs = Workspace(locomo / "workspace"), Workspace(aws / "workspace")
    chat_questions, doc_questions = read_questions(locomo), read_questions(aws)
    print(f"LoCoMo, sync: {chats.sync().seconds} s; AWS docs, sync --embed layers: {docs.sync('layers').seconds} s")

    tuned_on = sorted({question["under"] for question in chat_questions})[::2]
    halves = [
        write_questions(locomo / name, [q for q in chat_questions if (q["under"] in tuned_on) == is_tuning])
        for name, is_tuning in (("tuning.jsonl", True), ("held-out.jsonl", False))
    ]
    for mode in "flat", "tree", "deep":
        tuning, held_out = (chats.eval(half, mode=mode) for half in halves)
        overall = fmean([tuning.scores["recall"], held_out.scores["recall"]], [tuning.questions, held_out.questions])
        print(
            f"LoCoMo recall, {mode}: {overall:.3f}; tuning half {tuning.scores['recall']}; held out {held_out.scores}"
        )
    # Not `deep`: it stores the vectors that it makes, which would change the next run.
    for mode in "flat", "tree":
        print(f"AWS docs, {mode}: {docs.eval(aws / 'questions.jsonl', mode=mode).scores}")

    def refused(workspace: Workspace, questions: list[dict[str, Any]], *, own: bool) -> str:
        share = fmean(workspace.recall(q["question"], q["under"] if own else "").refused for q in questions)
        return f"{share:.1%} of {len(questions)}"

    print(
        f"LoCoMo refuses {refused(chats, doc_questions, own=False)} AWS questions, {refused(chats, chat_questions, own=True)} of its own"
    )
    print(
        f"AWS docs refuse {refused(docs, chat_questions, own=False)} LoCoMo questions, {refused(docs, doc_questions, own=True)} of their own"
    )
