"""What every command shares: finding and opening the workspace, and the common options."""

import inspect
import os
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

import typer
from typer.core import TyperCommand

from vikingfs import VikingError, Workspace
from vikingfs.errors import ConfigError, InputError, NotFoundError, UnreadableError
from vikingfs.notes.text import decode
from vikingfs.tree.home import Home, find_root
from vikingfs.tree.paths import resolve
from vikingfs.tree.scan import Scanner
from vikingfs.uri import ROOT, name_of
from vikingfs.verbs.table import FILTERS

from .output import reserve_stdout_for_json
from .progress import ProgressBars

Command = TypeVar("Command", bound=Callable[..., None])

app = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


class _TakesDashedText(TyperCommand):
    """`- buy milk`, `-5 degrees` and `---` are text, though they start like options."""

    _TEXT = re.compile(r"(?!--?[A-Za-z])-.*\s|-{3,}$")

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        # A NUL, which no real argument can hold, hides the dash while the parser decides whose value the word is.
        try:
            rest = super().parse_args(ctx, [f"\0{word}" if self._TEXT.match(word) else word for word in args])
        except typer.TyperException as error:
            error.message = error.message.replace(r"\x00-", "-")
            raise
        ctx.params = {name: _without_nul(value) for name, value in ctx.params.items()}
        return rest


def _without_nul(value: object) -> object:
    if isinstance(value, list | tuple):
        return type(value)(map(_without_nul, value))
    return value.removeprefix("\0") if isinstance(value, str) else value


def examples(*lines: str) -> str:
    return "\b\nExamples:\n" + "\n".join(f"  vikingfs {line}" for line in lines)


def command(name: str, *example_lines: str, hidden: bool = False) -> Callable[[Command], Command]:
    return app.command(name, cls=_TakesDashedText, epilog=examples(*example_lines), hidden=hidden)


def with_filters(*only: str) -> Callable[[Command], Command]:
    """Turns a command's `**filters` into an option for each, listed before its last one, `--json`."""

    def extend(function: Any) -> Any:
        *own, last, _ = inspect.signature(function).parameters.values()
        for each in FILTERS:
            if not only or each.name in only:
                option = typer.Option(each.flag, metavar=each.form or None, help=each.meaning)
                kind = function.__annotations__[each.name] = Annotated[
                    (list[str] if each.repeats else str) | None, option
                ]
                own.append(inspect.Parameter(each.name, last.kind, default=None, annotation=kind))
        function.__signature__ = inspect.Signature([*own, last])
        return function

    return extend


class Group:
    """Like `command`, for the verbs below one name."""

    def __init__(self, name: str, help_text: str):
        self._verbs = typer.Typer(help=help_text, no_args_is_help=True, rich_markup_mode=None)
        app.add_typer(self._verbs, name=name)

    def __call__(self, name: str, *example_lines: str) -> Callable[[Command], Command]:
        return self._verbs.command(name, cls=_TakesDashedText, epilog=examples(*example_lines))


@dataclass
class GlobalOptions:
    """The global options."""

    root: str | None
    state_dir: str | None
    sidecars: bool

    def find(self) -> str:
        root = self.root or find_root(os.getcwd())
        if root is None:
            raise NotFoundError("no workspace here or above; run `vikingfs init`, or name a folder with -C")
        return root


def open_workspace(context: typer.Context, root: str | None = None, *, quiet: bool = False) -> Workspace:
    place: GlobalOptions = context.obj
    bars = None if quiet else context.with_resource(ProgressBars())
    workspace = Workspace(root or place.find(), sidecars=place.sidecars, state_dir=place.state_dir, progress=bars)
    return context.with_resource(workspace)


def require_extra(module: str, extra: str) -> None:
    from importlib.util import find_spec

    if find_spec(module) is None:
        raise ConfigError(f"this command needs more packages; run `pip install 'vikingfs[{extra}]'`")


def home_of(context: typer.Context) -> Home:
    return Home(context.obj.find(), context.obj.state_dir)


def complete_uri(ctx: typer.Context, incomplete: str) -> list[str]:
    """Only lists a directory, so that it is quick and creates nothing."""
    if incomplete and incomplete != ROOT and ROOT.startswith(incomplete) and ":" in incomplete:
        return [ROOT]
    scheme = next((prefix for prefix in (ROOT, "//") if incomplete.startswith(prefix)), "")
    directory, slash, _ = incomplete.removeprefix(scheme).rpartition("/")
    try:
        home = Home(GlobalOptions(ctx.find_root().params.get("root"), None, False).find())
        items = Scanner(home).children(resolve(home, directory).path)
    except (VikingError, OSError):
        return []
    return sorted(
        f"{scheme}{directory}{slash}{name_of(item.path)}{'/' if item.kind == 'directory' else ''}"
        for item in items
        if item.kind != "skipped" and item.path.isprintable()
    )


def text_from(argument: str | None) -> str:
    if argument not in (None, "-"):
        return str(argument)
    if argument is None and sys.stdin.isatty():
        raise typer.BadParameter("give the text as an argument, or pipe it in", param_hint="TEXT")
    return file_text("-")


def file_text(file: str) -> str:
    """Of a file outside the workspace, or of standard input for `-`."""
    try:
        if file == "-":
            return decode(sys.stdin.buffer.read()).text
        with open(os.path.expanduser(file), "rb") as opened:
            return decode(opened.read()).text
    except UnreadableError as error:
        raise InputError(f"{'standard input' if file == '-' else file} is not text: {error}") from None


def _set_json(value: bool) -> bool:
    if value:
        reserve_stdout_for_json()
    return value


def uri_argument(help_text: str = "A URI, or a path from the root.") -> Any:
    return typer.Argument(help=help_text, autocompletion=complete_uri)


Uri = Annotated[str, uri_argument()]
Under = Annotated[str, typer.Option("--under", metavar="URI", help="Look only here.", autocompletion=complete_uri)]
Budget = Annotated[int | None, typer.Option("--budget", min=1, help="At most this many tokens.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document.", callback=_set_json)]
