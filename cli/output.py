"""Printing. A note's text reaches a terminal only through `safe`, so it can never act as a control sequence."""

import dataclasses
import json
import os
import re
import shutil
import sys
import textwrap
from collections.abc import Callable, Sequence
from typing import Any, TextIO, TypeVar

import typer

T = TypeVar("T")

_CONTROL = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_STYLES: dict[str, dict[str, Any]] = {
    "directory": {"fg": "blue", "bold": True},
    "file": {"fg": "cyan"},
    "quiet": {"dim": True},
    "good": {"fg": "green"},
    "notice": {"fg": "yellow"},
    "bad": {"fg": "red"},
}

_json_stream: TextIO | None = None
_exits_like_grep = False


def safe(text: str) -> str:
    """One line, with control characters spelled out."""
    return _CONTROL.sub(lambda control: ascii(control[0])[1:-1], text)


def one_line(text: str) -> str:
    return safe(" ".join(text.split()))


def paint(text: str, style: str) -> str:
    text = safe(text)
    return typer.style(text, **_STYLES[style]) if sys.stdout.isatty() and not os.environ.get("NO_COLOR") else text


def paint_node(text: str, is_dir: bool) -> str:
    return paint(text, "directory" if is_dir else "file")


def wrapped(text: str, indent: int) -> str:
    """Folded to the terminal, with later lines indented. A pipe gets it on one line."""
    text = one_line(text)
    width = shutil.get_terminal_size().columns - indent
    return ("\n" + " " * indent).join(textwrap.wrap(text, width)) if sys.stdout.isatty() and width > 20 else text


def shortened(text: str, used: int) -> str:
    """Cut to what is left of a terminal's line."""
    text = one_line(text)
    width = max(shutil.get_terminal_size().columns - used, 30)
    return text[: width - 1] + "…" if sys.stdout.isatty() and len(text) > width else text


def print_text(text: str, indent: str = "") -> None:
    for line in text.removesuffix("\n").split("\n") if text else ():
        print(indent + safe(line) if line else "")


def say(message: str) -> None:
    print(safe(message), file=sys.stderr)


def warn(messages: Sequence[str]) -> None:
    for message in messages:
        say(f"warning: {message}")


def cut(items: Sequence[T], limit: int | None, offset: int = 0) -> Sequence[T]:
    return items[offset : offset + limit] if limit else items[offset:]


def use_greps_exit_codes(wanted: bool) -> bool:
    global _exits_like_grep
    _exits_like_grep = wanted
    return wanted


def failure_code() -> int:
    return 2 if _exits_like_grep else 1


def exit_unless(found: object) -> None:
    if _exits_like_grep and not found:
        raise typer.Exit(1)


def reserve_stdout_for_json() -> None:
    """From here on, whatever a library prints goes to stderr, even from C."""
    global _json_stream
    if _json_stream is None:
        sys.stdout.flush()
        _json_stream = open(os.dup(1), "w", encoding="ascii", newline="\n")  # noqa: SIM115 - lasts as long as the process
        os.dup2(2, 1)


def wants_json() -> bool:
    return _json_stream is not None


def print_json(value: object) -> None:
    assert _json_stream is not None
    _json_stream.write(json.dumps(value, indent=2, default=_fields) + "\n")
    _json_stream.flush()


def _fields(value: Any) -> dict[str, Any]:
    return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}


def show(result: T, as_text: Callable[[T], None]) -> None:
    if wants_json():
        print_json(result)
    else:
        as_text(result)
