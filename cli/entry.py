"""Where the command starts. An agent waits for its hooks, so their usual form goes round typer and the library."""

import os
import sys

_HOOK = ["hook", "claude-code"]
_WITH_VALUES = {"-C": "root", "--root": "root", "--state-dir": "state_dir"}


def _hook_place(words: list[str]) -> tuple[str, str | None, bool] | None:
    """Only for what `install` writes, and the like. All else gets the real parser."""
    if words[-2:] != _HOOK:
        return None
    given, sidecars, options = dict[str, str](), True, iter(words[:-2])
    for word in options:
        if word == "--no-sidecars":
            sidecars = False
        elif word in _WITH_VALUES and (value := next(options, "")):
            given[_WITH_VALUES[word]] = value
        else:
            return None
    root = given.get("root") or (None if os.environ.get("VIKINGFS_URL") else os.environ.get("VIKINGFS_ROOT"))
    return (root, given.get("state_dir") or os.environ.get("VIKINGFS_STATE_DIR") or None, sidecars) if root else None


def _hook_url(words: list[str]) -> str | None:
    if words[-2:] != _HOOK:
        return None
    if len(words) == 4 and words[0] == "--url":
        return words[1]
    return os.environ.get("VIKINGFS_URL") if words == _HOOK and not os.environ.get("VIKINGFS_ROOT") else None


def main() -> None:
    if url := _hook_url(sys.argv[1:]):
        from .hook import run_remote_hook

        return run_remote_hook(url)
    if place := _hook_place(sys.argv[1:]):
        from .hook import run_hook

        return run_hook(*place)
    from .main import main

    return main()
