"""Reruns the figures in docs/benchmarks.md."""

import argparse
import sys
import tempfile
from pathlib import Path

import data
import languages
import memory
import quality
import server
import speed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with the sets that docs/benchmarks.md lists")
    parser.add_argument("--work", type=Path, help="keep the workspaces here, so that a second run need not embed them")
    parser.add_argument("--only", choices=["quality", "deep", "languages", "speed", "memory", "server"])
    arguments = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    with tempfile.TemporaryDirectory() as temporary:
        work = arguments.work or Path(temporary)
        try:
            locomo, aws = data.locomo(arguments.data, work), data.laid_out("awsdocs", arguments.data, work)
            xquad = data.laid_out("languages", arguments.data, work)
        except FileNotFoundError as error:
            parser.error(f"{error.filename} is missing; docs/benchmarks.md says where the data comes from")
        if arguments.only in (None, "quality"):
            quality.run(locomo, aws)
        if arguments.only in (None, "deep"):
            quality.run_deep(locomo, aws, work)
        if arguments.only in (None, "languages"):
            languages.run(xquad, locomo, work)
        if arguments.only in (None, "speed"):
            speed.run(locomo, aws, work)
        if arguments.only in (None, "memory"):
            memory.run(arguments.data, aws, work)
        if arguments.only in (None, "server"):
            server.run(aws)


if __name__ == "__main__":
    main()
