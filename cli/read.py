"""The command that prints files."""

import sys
from contextlib import suppress
from typing import Annotated

import typer

from vikingfs import VikingError
from vikingfs.patterns import lazy_regex
from vikingfs.tree.paths import resolve, spelled_out

from .common import Json, command, home_of, open_workspace, uri_argument
from .output import paint, print_json, print_text, say, wants_json

_LONGEST_PATH = 4096
_PLACE = lazy_regex(r":(\d{1,12})(?:[:-](\d{1,12})$|(?=:|$))|-(\d{1,12})(?=-)")
"""`:11`, `:11:20` or `:11-20`; or as grep prints a line, `:11:text` and `-11-text`."""


def _is_file(context: typer.Context, uri: str) -> bool | None:
    """None if nothing has that name."""
    with suppress(VikingError):
        if context.obj.url:
            return not open_workspace(context).stat(uri).is_dir
        if (target := resolve(home := home_of(context), spelled_out(home, uri))).info:
            return not target.is_dir
    return None


def _split_lines(context: typer.Context, given: str) -> tuple[str, str | None]:
    """The longest name that exists wins."""
    starts = (cut for cut, mark in enumerate(given[:_LONGEST_PATH]) if mark in ":-")
    places = [place for cut in starts if (place := _PLACE.match(given, cut))]
    if places and _is_file(context, given) is None:
        for place in reversed(places):
            if _is_file(context, given[: place.start()]):
                first = int(place[1] or place[3])
                return given[: place.start()], f"{first}:{max(first, int(place[2] or 0))}"
    return given, None


def _print_exactly(text: str) -> None:
    if sys.stdout.isatty():
        print_text(text)
    else:
        sys.stdout.flush()
        sys.stdout.buffer.write(text.encode())  # a copy must be exact


@command("cat", "cat user/USER.md", hidden=True)
@command("read", "read user/USER.md", "read notes.md:10:25 ./todo.md", "read 'notes.md#setup'")
def read(
    context: typer.Context,
    uri: Annotated[list[str], uri_argument("One or more. Each may end in #HEADING, :LINE or :FIRST:LAST.")],
    lines: Annotated[str | None, typer.Option("--lines", metavar="A:B", help="Only these lines, inclusive.")] = None,
    source: Annotated[bool, typer.Option("--source", help="HTML or a canvas as written, as `cat` gives it.")] = False,
    json: Json = False,
) -> None:
    """Print files, some lines of them, or one section. Several are each headed by their name, except with `cat`."""
    workspace = open_workspace(context)

    def text_of(given: str) -> str:
        node, own_lines = _split_lines(context, given)
        if own_lines and lines:
            raise typer.BadParameter("give lines after the name or with --lines, not both")
        return workspace.read(node, lines=own_lines or lines, source=source or context.info_name == "cat")

    if wants_json():
        texts = [{"uri": given, "text": text_of(given)} for given in uri]
        print_json(texts if len(uri) > 1 else texts[0])
        return
    gap, has_failed = "", False
    for given in uri:
        try:
            text = text_of(given)
        except VikingError as error:
            say(f"error: {error}")
            has_failed = True
            continue
        if len(uri) > 1 and context.info_name == "read":
            print(gap + paint(f"==> {given} <==", "file"))
            gap = "\n" if text.endswith("\n") or sys.stdout.isatty() else "\n\n"
        _print_exactly(text)
    if has_failed:
        raise typer.Exit(1)
