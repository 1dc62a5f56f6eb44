"""Each figure beside a reference that is measured in the same run, so that the ratio holds on other machines."""

import os
import random
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from statistics import median, quantiles

from data import copy_notes, notes_in, read_questions
from rank_bm25 import BM25Okapi

from vikingfs import Workspace

COMMAND = shutil.which("vikingfs", path=os.path.dirname(sys.executable)) or "vikingfs"


def seconds(call: Callable[[], object]) -> float:
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


def compare(name: str, reference_name: str, pairs: Iterable[tuple[Callable[[], object], Callable[[], object]]]) -> None:
    """The two take turns, so that both meet the same noise."""
    ours, reference = zip(*((seconds(first), seconds(second)) for first, second in pairs), strict=True)
    report(name, median(ours), reference_name, median(reference))


def report(name: str, ours: float, reference_name: str, reference: float) -> None:
    ratio = f"{reference / ours:.1f}x faster than" if ours < reference else f"{ours / reference:.1f}x the time of"
    print(f"{name}: {ours * 1000:,.3f} ms, {ratio} {reference_name} ({reference * 1000:,.3f} ms)")


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


_baseline: list[BM25Okapi] = []


def _build_baseline(root: Path) -> None:
    texts = (note.read_text(encoding="utf-8", errors="replace") for note in notes_in(root))
    _baseline.append(BM25Okapi([_words(text[at : at + 800]) for text in texts for at in range(0, len(text), 800)]))


def _ask_baseline(question: str) -> None:
    _baseline[0].get_scores(_words(question)).argsort()


def quietly(*command: object) -> None:
    # Into a pipe: GNU grep stops at the first match when its output is /dev/null.
    result = subprocess.run(list(map(str, command)), capture_output=True, check=False)
    if result.returncode > (command[0] == "grep"):
        raise RuntimeError(result.stderr.decode())


def import_typer() -> None:
    quietly(sys.executable, "-c", "import typer")


def _stat_walk(root: Path) -> None:
    for folder, directories, files in os.walk(root):
        directories[:] = [name for name in directories if name != ".vikingfs"]
        for name in files:
            os.stat(os.path.join(folder, name))


def peak_megabytes(code: str, *arguments: object) -> int:
    """Linux only. The kernel's other figure, `ru_maxrss`, is inherited from the parent."""
    script = f"import sys\n{code}\nprint(open('/proc/self/status').read())"
    output = subprocess.run(
        [sys.executable, "-c", script, *map(str, arguments)], capture_output=True, text=True, check=True
    )
    return int(output.stdout.partition("VmHWM:")[2].split()[0]) >> 10


def querying_megabytes(location: Path, questions: Iterable[str], searcher: str = "vikingfs.Workspace") -> int:
    code = (
        f"sys.path.append({str(Path(__file__).parent)!r})\nimport pathlib, {searcher.partition('.')[0]}\n"
        f"searcher = {searcher}(pathlib.Path(sys.argv[1]))\nfor query in sys.argv[2:]: searcher.find(query)"
    )
    return peak_megabytes(code, location, *questions)


def _save_until_found(root: Path) -> float:
    """The 95th percentile over edits of random notes."""
    delays = []
    with Workspace(root) as workspace:
        workspace.watch(embed="none")
        workspace.find("warm up")
        for number, note in enumerate(random.Random(0).sample(notes_in(root), 100)):
            word, started = f"quokka{number}x", time.perf_counter()
            with note.open("a", encoding="utf-8") as file:
                file.write(f"\n\n{word}\n")
            while not any(word in hit.text for hit in workspace.find(word, limit=3).hits):
                time.sleep(0.005)
            delays.append(time.perf_counter() - started)
            time.sleep(0.7)
    return quantiles(delays, n=20)[-1]


def keywords_only(root: Path) -> Path:
    (root / ".vikingfs").mkdir(exist_ok=True)
    (root / ".vikingfs/config.toml").write_text('format = 1\n[embedding]\nmodel = "none"\n')
    return root


def _grep(name: str, root: Path, literals: list[str]) -> None:
    with closing(Workspace(root)) as workspace:
        workspace.grep("warm up")
        tool = partial(quietly, "grep", "-rF", "--exclude-dir=.vikingfs")
        pairs = [(partial(workspace.grep, text, fixed=True), partial(tool, "--", text, root)) for text in literals]
        compare(f"warm grep, {name}", "grep -rF", pairs)


def _answers(root: Path, count: int) -> list[str]:
    """Literals that someone might look for: three words from the middle of random notes."""
    texts = (
        note.read_text(encoding="utf-8", errors="replace") for note in random.Random(1).sample(notes_in(root), count)
    )
    found = (re.search(r"\b\w{4,} \w+ \w{4,}\b", text[len(text) // 2 :]) for text in texts)
    return [match[0] for match in found if match]


def run(locomo: Path, aws: Path, work: Path) -> None:
    root = aws / "workspace"
    questions = [question["question"] for question in read_questions(aws)]
    scratch, tenth = copy_notes(root, work / "scratch"), copy_notes(root, work / "tenth", every=10)
    with ProcessPoolExecutor(1, get_context("spawn")) as baseline, Workspace(root) as docs, Workspace(tenth) as few:
        building = seconds(lambda: baseline.submit(_build_baseline, scratch).result())
        started, peak = (
            time.perf_counter(),
            peak_megabytes("import vikingfs; vikingfs.Workspace(sys.argv[1]).sync('none')", scratch),
        )
        report("first sync --embed none", time.perf_counter() - started, "building rank_bm25", building)
        print(f"memory while syncing: {peak} MB")
        for workspace in docs, few:
            workspace.sync("layers")
            for question in questions:
                workspace.find(question)
        pairs = [
            (partial(docs.find, q), lambda q=q: baseline.submit(_ask_baseline, q).result()) for q in questions[::2]
        ]
        compare("warm find", "rank_bm25", pairs)
        compare("warm ls --about", "find", [(partial(docs.ls, about=q), partial(docs.find, q)) for q in questions * 3])
        compare(
            "warm find, a tenth of the files",
            "all files",
            [(partial(few.find, q), partial(docs.find, q)) for q in questions],
        )
        print(f"memory while querying: {querying_megabytes(root, questions)} MB")
        compare(
            "sync with nothing changed", "a stat walk", [(partial(docs.sync, "layers"), partial(_stat_walk, root))] * 5
        )
        directories = [entry.uri for entry in docs.tree(depth=2) if entry.is_dir and entry.notes][::4]
        for layer in "abstract", "overview":
            sidecars = [str(root / uri.removeprefix("viking://") / f".{layer}.md") for uri in directories]
            pairs = [
                (partial(getattr(docs, layer), uri), partial(_read, at))
                for uri, at in zip(directories, sidecars, strict=True)
            ]
            compare(f"warm {layer}", "reading the sidecar", pairs * 20)
    _grep("AWS docs", root, _answers(root, 30))
    _grep("LoCoMo", locomo / "workspace", _answers(locomo / "workspace", 60))
    compare("cold ls", "import typer", [(partial(quietly, COMMAND, "-C", root, "ls"), import_typer)] * 9)
    with subprocess.Popen(
        [COMMAND, "-C", root, "watch", "--embed", "layers"], stderr=subprocess.PIPE, text=True
    ) as watcher:
        next(line for line in watcher.stderr or () if line.startswith("watching"))
        compare(
            "find through a watcher",
            "import typer",
            [(partial(quietly, COMMAND, "-C", root, "find", q), import_typer) for q in questions[:11]],
        )
        watcher.terminate()
    on_all, on_tenth = (_save_until_found(keywords_only(folder)) for folder in (scratch, tenth))
    report("a save until it is found, p95", on_all, "a tenth of the files", on_tenth)


def _read(location: str) -> str:
    with open(location, encoding="utf-8") as file:
        return file.read()
