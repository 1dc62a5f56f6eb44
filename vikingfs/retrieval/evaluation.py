"""Scores retrieval on a file of questions whose evidence is known."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from statistics import fmean, median
from time import perf_counter
from typing import Any

from ..browse.texts import text_of
from ..errors import InputError, UnreadableError, VikingError
from ..notes.text import decode, split_lines
from ..results import Evaluation, Found, Hit
from ..sync.engine import Engine
from ..tree.home import Home, location_of
from ..tree.paths import existing, require_file
from ..uri import to_path
from .find import find
from .request import Request

_CHARS_READ = 4000  # about 1,000 tokens, without depending on a tokenizer
_HITS = 150
_FORM = '{"question": "…", "evidence": [{"path": "a.md", "line": 3}]}'


@dataclass(frozen=True)
class _Case:
    question: str
    under: str
    kind: str
    evidence: list[tuple[str, int | None]]


def evaluate(engine: Engine, questions: str | os.PathLike[str], mode: str) -> Evaluation:
    return judged(engine, questions, lambda question, under, limit: find(engine, Request(question, under, limit, mode)))


def judged(engine: Engine, questions: str | os.PathLike[str], search: Callable[[str, str, int], Found]) -> Evaluation:
    @cache
    def lines_of(path: str) -> list[str]:
        return split_lines(text_of(engine, existing(engine.home, path)))

    cases = list(_read_cases(engine, questions))
    scores: dict[str, list[float]] = defaultdict(list)
    missed, seconds, pending = [], [], 0
    for done, case in enumerate(cases, 1):
        started = perf_counter()
        found = search(case.question, case.under, _HITS)
        seconds.append(perf_counter() - started)
        pending = found.pending
        files = list(dict.fromkeys(to_path(hit.uri) for hit in found.hits))[:10]
        rank = next((n for n, path in enumerate(files, 1) if any(path == wanted for wanted, _ in case.evidence)), 0)
        own = {"mrr@10": 1 / rank if rank else 0.0, "hit@1": rank == 1, "hit@5": 0 < rank <= 5}
        if lines := [(path, line) for path, line in case.evidence if line]:
            read = _lines_read(found.hits, {path: lines_of(path) for path in {to_path(hit.uri) for hit in found.hits}})
            own["recall"] = fmean(line in read for line in lines)
            if case.kind:
                own[f"recall {case.kind}"] = own["recall"]
        for name, value in own.items():
            scores[name].append(value)
        if not own.get("recall", rank):
            missed.append(case.question)
        engine.progress("Asking", done, len(cases))
    means = {name: round(fmean(values), 3) for name, values in sorted(scores.items())}
    return Evaluation(len(cases), means, round(1000 * median(seconds), 1), missed, pending)


def _lines_read(hits: list[Hit], files: dict[str, list[str]]) -> set[tuple[str, int]]:
    """The lines that someone gets through who takes the hits in order."""
    read: set[tuple[str, int]] = set()
    left = _CHARS_READ
    for hit in hits:
        path = to_path(hit.uri)
        for number, line in enumerate(files[path][hit.start_line - 1 : hit.end_line], hit.start_line):
            left -= 0 if (path, number) in read else len(line)
            if left < 0:
                return read
            read.add((path, number))
    return read


def _read_cases(engine: Engine, location: str | os.PathLike[str]) -> Iterator[_Case]:
    with open(location_of(location), "rb") as file:
        try:
            lines = split_lines(decode(file.read()).text)
        except UnreadableError as error:
            raise InputError(f"{location} is not text: {error}") from None
    if not any(map(str.strip, lines)):
        raise InputError(f"{location} has no questions; write one a line, as {_FORM}")
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                yield _case(engine.home, json.loads(line))
        except VikingError as error:
            raise InputError(f"{location}, line {number}: {error}") from None
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            cause = f"{error} is missing" if isinstance(error, KeyError) else getattr(error, "msg", error)
            raise InputError(
                f"{location}, line {number}: {cause}; write each question on one line, as {_FORM}"
            ) from None


def _case(home: Home, fields: Any) -> _Case:
    if not isinstance(fields, dict) or not isinstance(fields["evidence"], list) or not fields["evidence"]:
        raise ValueError("it must be an object whose `evidence` lists at least one path")
    evidence = [
        (require_file(existing(home, entry["path"])).path, _line_number(entry.get("line")))
        for entry in fields["evidence"]
    ]
    request = Request(fields["question"], existing(home, fields.get("under") or "").uri, _HITS, "tree")
    return _Case(request.query, request.subtrees[0], str(fields.get("kind") or ""), evidence)


def _line_number(given: Any) -> int | None:
    if not given:
        return None
    if not re.fullmatch(r"\d+(\.0)?", str(given).strip()):
        raise InputError(f"`line` must be a whole number from 1, not {json.dumps(given)}")
    return int(given)
