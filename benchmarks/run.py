"""Reruns the figures in docs/benchmarks.md."""

import argparse
import sys
import tempfile
from functools import partial
from pathlib import Path

import backends
import competitor
import data
import hooks
import languages
import memory
import quality
import server
import speed

_PARTS = [
    "quality",
    "near-misses",
    "deep",
    "languages",
    "speed",
    "competitor",
    "hooks",
    "memory",
    "server",
    "postgres",
    "tenfold",
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with the sets that docs/benchmarks.md lists")
    parser.add_argument("--work", type=Path, help="keep the workspaces here, so that a second run need not embed them")
    parser.add_argument("--only", choices=_PARTS)
    arguments = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    with tempfile.TemporaryDirectory() as temporary:
        work = arguments.work or Path(temporary)
        source = arguments.data
        locomo, aws = partial(data.locomo, source, work), partial(data.laid_out, "awsdocs", source, work)
        runs = {
            "quality": lambda: quality.run(locomo(), aws()),
            "near-misses": lambda: quality.run_near_misses(work),
            "deep": lambda: quality.run_deep(locomo(), aws(), work),
            "languages": lambda: languages.run(data.laid_out("languages", source, work), locomo(), work),
            "speed": lambda: speed.run(locomo(), aws(), work),
            "competitor": lambda: competitor.run(locomo(), aws(), work),
            "hooks": lambda: hooks.run(source, locomo(), aws(), work),
            "memory": lambda: memory.run(source, aws(), work),
            "server": lambda: server.run(aws()),
            "postgres": lambda: backends.run(locomo(), aws(), work),
            "tenfold": lambda: backends.run_tenfold(aws(), work),
        }
        for name in [arguments.only] if arguments.only else _PARTS:
            try:
                runs[name]()
            except FileNotFoundError as error:
                parser.error(f"{error.filename} is missing; docs/benchmarks.md says where the data comes from")


if __name__ == "__main__":
    main()
