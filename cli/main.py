"""Global options, and turning errors into one line and an exit code."""

import io
import logging
import os
import re
import sys
from typing import Annotated

import typer
from typer.core import TyperCommand, TyperOption

from vikingfs import VikingError
from vikingfs.errors import from_os_error

from . import agents, browse, chat, history, importing, memory, people, read, search, server, sessions, upkeep, write  # noqa: F401 - importing them registers their commands
from .common import GlobalOptions, Json, app, examples
from .output import failure_code, print_json, say, wants_json
from .startup import run


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"vikingfs {version('vikingfs')}")
        raise typer.Exit


@app.callback(epilog=examples("init ~/notes", "-C ~/notes tree -L 2", "find --trace 'when is the boiler serviced'"))
def options(
    context: typer.Context,
    root: Annotated[
        str | None,
        typer.Option(
            "--root",
            "-C",
            metavar="FOLDER",
            envvar="VIKINGFS_ROOT",
            help="The workspace. Default: the nearest parent with .vikingfs/.",
        ),
    ] = None,
    url: Annotated[
        str | None,
        typer.Option(
            "--url",
            metavar="URL",
            envvar="VIKINGFS_URL",
            help="Use the workspace of this server. The token is VIKINGFS_TOKEN, or the one that `install` stored.",
        ),
    ] = None,
    state_dir: Annotated[
        str | None,
        typer.Option(
            "--state-dir",
            metavar="FOLDER",
            envvar="VIKINGFS_STATE_DIR",
            help="Keep index and history here, not in .vikingfs/.",
        ),
    ] = None,
    no_sidecars: Annotated[bool, typer.Option("--no-sidecars", help="Write no .abstract.md or .overview.md.")] = False,
    json: Json = False,
    version: Annotated[
        bool, typer.Option("--version", is_eager=True, callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """A context database for AI agents that is just a folder of markdown."""
    if url is not None and root:
        typed = [getattr(context.get_parameter_source(name), "name", "") == "COMMANDLINE" for name in ("url", "root")]
        if typed[0] == typed[1]:
            raise typer.BadParameter("give either a server (--url, VIKINGFS_URL) or a folder (-C, VIKINGFS_ROOT)")
        url, root = (url, None) if typed[0] else (None, root)
    if url is not None:
        from vikingfs.client.address import checked_url

        try:
            url = checked_url(url)
        except VikingError as error:
            raise typer.BadParameter(str(error), param_hint="--url") from None
    context.obj = GlobalOptions(root, state_dir, not no_sidecars, url)


class _ToStderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(self.format(record))


def _rejoin_uri_for_completion() -> None:
    """bash splits `viking://a` into three words at the colon, and replaces only the last."""
    words = os.environ.get("COMP_WORDS", "")
    joined, count = re.subn(r"viking\s+:\s+(?=//)", "", words)
    if count and os.environ.get("COMP_CWORD", "").isdigit():
        os.environ.update(COMP_WORDS=joined, COMP_CWORD=str(int(os.environ["COMP_CWORD"]) - 2 * count))


def _command_name() -> str | None:
    """The first word that is no option and no option's value, even if an unknown option stopped the real parse."""
    with_values = [
        each for each in typer.main.get_command(app).params if isinstance(each, TyperOption) and not each.is_flag
    ]
    lenient = TyperCommand(None, params=[*with_values], add_help_option=False)
    rest = lenient.make_context(None, sys.argv[1:], ignore_unknown_options=True, resilient_parsing=True).args
    return next((word for word in rest if not word.startswith("-")), None)


def main() -> None:
    """A hook exits 0: any other code would block the user's prompt, or show as an error on each one."""
    try:
        _main()
    except SystemExit as stop:
        if stop.code and _command_name() != "hook":
            raise
    except Exception as error:
        if _command_name() != "hook":
            raise
        say(f"error: {error!r}")


def _main() -> None:
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            if not stream.isatty():  # Windows would give a pipe its ANSI code page, and CR LF
                stream.reconfigure(encoding="utf-8", newline="\n")
            stream.reconfigure(errors="backslashreplace")
    log = logging.getLogger("vikingfs")
    log.addHandler(_ToStderr())
    log.setLevel(logging.INFO)
    _rejoin_uri_for_completion()
    try:
        try:
            run(app, sys.argv[1:])
        finally:
            sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python complains again at exit
        sys.exit(1)
    except (VikingError, OSError) as error:
        failure = from_os_error(error)
        say(f"error: {failure}")
        if wants_json():
            print_json({"error": str(failure), "type": type(failure).__name__})
        sys.exit(failure_code())
