"""Shows how cost grows: one note and one directory, each at a size and at ten times that. The two take turns."""

import random
import tempfile
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import mean, median

from speed import keywords_only, seconds

from vikingfs import Workspace

_APPENDS, _READS = 41, 3
_random = random.Random(0)
_WORDS = ["".join(_random.choices("aeioubcdfgklmnprst", k=_random.randint(3, 9))) for _ in range(20_000)]

Costs = dict[str, list[float]]


def _paragraph() -> str:
    return " ".join(_random.choices(_WORDS, k=40)).capitalize() + ".\n\n"


def _one_note(root: Path, kilobytes: int) -> str:
    sections = (
        f"## {_random.choice(_WORDS)}\n\n" + "".join(_paragraph() for _ in range(7)) for _ in range(kilobytes // 2)
    )
    (root / "0.md").write_text("".join(sections))
    return "0.md"


def _one_directory(root: Path, notes: int) -> str:
    for number in range(notes):
        (root / f"{number}.md").write_text(_paragraph())
    return ""


def _append(workspace: Workspace, costs: Costs, word: str) -> None:
    def find() -> None:
        if word not in workspace.find(word).hits[0].text:
            raise RuntimeError(f"{word} was appended, but is not found")

    costs["append"].append(seconds(partial(workspace.append, "0.md", f"One more line, about {word}.")))
    costs["append and the next find"].append(costs["append"][-1] + seconds(find))


def _read(workspace: Workspace, costs: Costs, uri: str) -> None:
    workspace.append("0.md", "One more line.")
    costs["overview after an append"].append(seconds(partial(workspace.overview, uri)))
    costs["find"].append(seconds(partial(workspace.find, " ".join(_random.choices(_WORDS, k=3)))))
    costs["ls"].append(seconds(workspace.ls))


def _costs(fill: Callable[[Path, int], str], sizes: tuple[int, int]) -> list[Costs]:
    with ExitStack() as stack:
        sides: list[tuple[Workspace, Costs]] = []
        for size in sizes:
            root = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            uri, workspace = fill(root, size), stack.enter_context(Workspace(keywords_only(root)))
            sides.append((workspace, defaultdict(list, {"first sync": [seconds(workspace.sync)]})))
            workspace.find("warm up")
        for number in range(_APPENDS):
            for side in sides:
                _append(*side, f"quokka{number}x")
        for side in sides * _READS:
            _read(*side, uri)
        return [costs for _, costs in sides]


if __name__ == "__main__":
    for name, fill, size in ("kB in one note", _one_note, 1000), ("notes in one directory", _one_directory, 5000):
        small, large = _costs(fill, (size, 10 * size))
        for verb in small:
            low, high = median(small[verb]), median(large[verb])
            print(
                f"{verb}, {size:,} to {10 * size:,} {name}: {low:.3f} s to {high:.3f} s, {high / low:.1f}x "
                f"(means {mean(small[verb]):.3f} s and {mean(large[verb]):.3f} s)",
                flush=True,
            )
