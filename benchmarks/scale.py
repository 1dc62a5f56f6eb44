"""Shows that cost grows linearly: one note and one directory, each at a size and at ten times that."""

import random
import tempfile
from collections.abc import Callable
from pathlib import Path

from speed import keywords_only, seconds

from vikingfs import Workspace

_random = random.Random(0)
_WORDS = ["".join(_random.choices("aeioubcdfgklmnprst", k=_random.randint(3, 9))) for _ in range(20_000)]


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


def _costs(fill: Callable[[Path, int], str], size: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        uri = fill(Path(folder), size)
        with Workspace(keywords_only(Path(folder))) as workspace:
            costs = {"sync": seconds(workspace.sync)}
            workspace.find("warm up")
            return costs | {
                "find": seconds(lambda: workspace.find(" ".join(_WORDS[:3]))),
                "overview": seconds(lambda: workspace.overview(uri)),
                "ls": seconds(workspace.ls),
                "append": seconds(lambda: workspace.append("0.md", "One more line.")),
            }


if __name__ == "__main__":
    for name, fill, size in ("kB in one note", _one_note, 1000), ("notes in one directory", _one_directory, 5000):
        small, large = _costs(fill, size), _costs(fill, 10 * size)
        for verb, cost in small.items():
            print(
                f"{verb}, {size:,} to {10 * size:,} {name}: {cost:.3f} s to {large[verb]:.3f} s, {large[verb] / cost:.1f}x",
                flush=True,
            )
