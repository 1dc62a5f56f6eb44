"""Where the command starts. An agent waits for its hooks, so their usual form goes round typer and the library."""

import os
import sys

_HOOKS = (["hook", "claude-code"], ["hook", "codex"])
_WITH_VALUES = {"-C": "root", "--root": "root", "--state-dir": "state_dir"}


def _place_in(words: list[str]) -> tuple[str, str | None, bool] | None:
    """Only for the options that `install` writes, and the like. All else gets the real parser."""
    given, sidecars, options = dict[str, str](), True, iter(words)
    for word in options:
        if word == "--no-sidecars":
            sidecars = False
        elif word in _WITH_VALUES and (value := next(options, "")):
            given[_WITH_VALUES[word]] = value
        else:
            return None
    root = given.get("root") or (None if os.environ.get("VIKINGFS_URL") else os.environ.get("VIKINGFS_ROOT"))
    return (root, given.get("state_dir") or os.environ.get("VIKINGFS_STATE_DIR") or None, sidecars) if root else None


def _url_in(words: list[str]) -> str | None:
    if len(words) == 2 and words[0] == "--url":
        return words[1]
    return None if words or os.environ.get("VIKINGFS_ROOT") else os.environ.get("VIKINGFS_URL")


def main() -> None:
    if sys.argv[-2:] in _HOOKS:
        from .hook import run_hook, run_remote_hook

        options, client = sys.argv[1:-2], sys.argv[-1]
        if url := _url_in(options):
            return run_remote_hook(client, url)
        if place := _place_in(options):
            return run_hook(client, *place)
    from .main import main

    return main()
