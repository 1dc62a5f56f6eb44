"""Lays out the public data sets as workspaces, each beside a `questions.jsonl`."""

import json
import re
import shutil
import tarfile
import zipfile
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

_KINDS = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop"}  # 5 is adversarial, and has no answer


def locomo(data: Path, work: Path) -> Path:
    """From `locomo10.zip` as published: a file for each session, a paragraph for each turn."""
    folder = work / "locomo"
    if not (folder / "questions.jsonl").exists():
        questions: list[dict[str, Any]] = []
        for name, talk in conversations(data):
            questions += _lay_out(name, talk, folder / "workspace")
        write_questions(folder / "questions.jsonl", questions)
    return folder


def conversations(data: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    with zipfile.ZipFile(data / "locomo10.zip") as archive:
        for name in sorted(name for name in archive.namelist() if name.endswith(".json")):
            yield f"conv-{Path(name).stem}", json.loads(archive.read(name))


def sessions_in(talk: dict[str, Any]) -> Iterator[tuple[int, datetime, list[dict[str, str]]]]:
    """The number, time and messages of each session."""
    for key in filter(re.compile(r"session_\d+").fullmatch, talk):
        time, messages = datetime.strptime(talk[f"{key}_date_time"], "%I:%M %p on %d %B, %Y"), []
        for turn in talk[key]:
            image = f" [image: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
            details = {"role": "user", "name": turn["speaker"], "id": turn["dia_id"], "timestamp": time.isoformat()}
            messages.append(details | {"content": " ".join(f"{turn['text']}{image}".split())})
        yield int(key[8:]), time, messages


def locomo_turns(data: Path) -> list[dict[str, Any]]:
    return [message for _, talk in conversations(data) for *_, messages in sessions_in(talk) for message in messages]


def _lay_out(name: str, talk: dict[str, Any], root: Path) -> Iterator[dict[str, Any]]:
    places = {}
    for number, day, messages in sessions_in(talk):
        path = f"{name}/{day:%Y-%m}/{day:%Y-%m-%d}-session-{number:02}.md"
        paragraphs = [f"# {' and '.join(sorted([talk['speaker_a'], talk['speaker_b']]))}, {day.day} {day:%B %Y}"]
        for message in messages:
            places[message["id"]] = {"path": path, "line": 2 * len(paragraphs) + 1}
            paragraphs.append(f"**{message['name']}:** {message['content']}")
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text("\n\n".join(paragraphs) + "\n", encoding="utf-8")
    return questions_of(talk, places, name)


def questions_of(talk: dict[str, Any], places: dict[str, Any], under: str) -> Iterator[dict[str, Any]]:
    for pair in talk["qa"]:
        cited = dict.fromkeys(re.findall(r"D\d+:\d+", " ".join(pair["evidence"])))
        evidence = [places[turn] for turn in cited if turn in places]
        if evidence and pair["category"] in _KINDS:
            kind = _KINDS[pair["category"]]
            yield {"question": pair["question"], "under": under, "kind": kind, "evidence": evidence}


def laid_out(name: str, data: Path, work: Path) -> Path:
    """From a folder of that name, or its `.tar.xz`, that holds `workspace/` and `questions.jsonl`."""
    folder = work / name
    if not folder.exists():
        if (data / name).is_dir():
            shutil.copytree(data / name, folder)
        else:
            with tarfile.open(data / f"{name}.tar.xz") as archive:
                archive.extractall(work, filter="data")
    return folder


def notes_in(root: Path) -> list[Path]:
    return sorted(note for note in root.rglob("[!.]*.md") if ".vikingfs" not in note.parts)


def copy_notes(root: Path, destination: Path, every: int = 1) -> Path:
    shutil.rmtree(destination, ignore_errors=True)
    for note in notes_in(root)[::every]:
        copy = destination / note.relative_to(root)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(note, copy)
    return destination


def read_questions(folder: Path, name: str = "questions.jsonl") -> list[dict[str, Any]]:
    return [json.loads(line) for line in (folder / name).read_text(encoding="utf-8").split("\n") if line]


def write_questions(location: Path, questions: list[dict[str, Any]]) -> Path:
    location.write_text("".join(json.dumps(question) + "\n" for question in questions), encoding="utf-8")
    return location


def emptied(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder
