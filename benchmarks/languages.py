"""The same paragraphs in several languages: how well they are found, and whether `recall` refuses other subjects."""

from pathlib import Path
from statistics import fmean
from typing import Any

from data import copy_notes, read_questions, write_questions
from speed import keywords_only

from vikingfs import Workspace

_REFUSALS = 300  # questions for each figure


def run(xquad: Path, locomo: Path, work: Path) -> None:
    bare = keywords_only(copy_notes(xquad / "workspace", work / "languages-by-keywords"))
    own, english = read_questions(xquad), read_questions(xquad, "english.jsonl")
    for name, root in ("default settings", xquad / "workspace"), ("keywords only", bare):
        with Workspace(root) as workspace:
            print(f"XQuAD, {name}: {workspace.sync().notices}")
            for language in sorted({question["under"] for question in own}):
                for asked, questions in ("in it", own), ("in English", english):
                    if chosen := [question for question in questions if question["under"] == language]:
                        scores = workspace.eval(write_questions(work / "asked.jsonl", chosen)).scores
                        print(f"  {language}, {len(chosen)} asked {asked}: {scores}")
            print(
                f"  refuses its own questions: {_refused(workspace, own)}; in English: {_refused(workspace, english)}"
            )
            print(f"  refuses them in another article: {_refused(workspace, _in_another_article(own))}")
    with Workspace(locomo / "workspace") as chats:
        foreign = [question | {"under": ""} for question in own if question["under"] != "en"]
        print(f"LoCoMo refuses the foreign questions: {_refused(chats, foreign)}")


def _in_another_article(questions: list[dict[str, Any]]) -> list[dict[str, Any]]:
    articles = sorted({question["evidence"][0]["path"].rpartition("/")[0] for question in questions})
    following = {
        article: articles[place + 1 if articles[place + 1 :] and articles[place + 1][:2] == article[:2] else place - 1]
        for place, article in enumerate(articles)
    }
    return [
        question | {"under": following[question["evidence"][0]["path"].rpartition("/")[0]]} for question in questions
    ]


def _refused(workspace: Workspace, questions: list[dict[str, Any]]) -> str:
    sample = questions[:: len(questions) // _REFUSALS]
    return f"{fmean(workspace.recall(q['question'], q['under']).refused for q in sample):.1%} of {len(sample)}"
