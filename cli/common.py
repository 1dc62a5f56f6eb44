"""What every command shares: finding and opening the workspace, and the common options."""

import inspect
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar, get_args, get_type_hints

import typer

from vikingfs import VikingError, Workspace
from vikingfs.errors import ConfigError, InputError, NotFoundError, UnreadableError
from vikingfs.notes.text import decode
from vikingfs.tree.home import Home, find_root, location_of
from vikingfs.tree.paths import resolve
from vikingfs.tree.scan import Scanner
from vikingfs.uri import ROOT, name_of
from vikingfs.verbs.table import FILTERS

from .output import reserve_stdout_for_json, say, use_greps_exit_codes
from .parsing import Commands, TakesDashedText
from .progress import ProgressBars
from .shell import as_uri, current_folder, is_also_here, is_shell_path

Command = TypeVar("Command", bound=Callable[..., None])

SAID_WHERE = "vikingfs.said_where"
"""Set in the context's `meta` by a command that has itself said where a bare path led."""

app = typer.Typer(
    cls=Commands,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


class _Command(TakesDashedText):
    def invoke(self, ctx: Any) -> Any:
        """Whatever completes as a URI also takes the shell's paths."""
        shadowed: list[str] = []
        for name, value in () if ctx.obj.url else ctx.params.items():
            given = value if isinstance(value, list | tuple) else [value]
            if (here := [each for each in given if isinstance(each, str) and is_also_here(each)]) and self._takes_nodes(
                name
            ):
                shadowed += here if current_folder(root_of(ctx)) else []
            if any(isinstance(each, str) and is_shell_path(each) for each in given) and self._takes_nodes(name):
                uris = [as_uri(root_of(ctx), each) for each in given]
                ctx.params[name] = uris if given is value else uris[0]
        try:
            return super().invoke(ctx)
        finally:
            for path in () if ctx.meta.get(SAID_WHERE) else dict.fromkeys(shadowed):
                say(f"note: {path} counts from the workspace's root; write ./{path} for the one in this folder")

    def _takes_nodes(self, name: str) -> bool:
        _, *marks = get_args(get_type_hints(self.callback, include_extras=True)[name])
        return any(mark.autocompletion is complete_uri for mark in marks)


def examples(*lines: str) -> str:
    return "\b\nExamples:\n" + "\n".join(f"  vikingfs {line}" for line in lines)


def command(name: str, *example_lines: str, hidden: bool = False) -> Callable[[Command], Command]:
    return app.command(name, cls=_Command, epilog=examples(*example_lines), hidden=hidden)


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
        return self._verbs.command(name, cls=_Command, epilog=examples(*example_lines))


@dataclass
class GlobalOptions:
    root: str | None
    state_dir: str | None
    sidecars: bool
    url: str | None = None

    def needs_the_disk(self, what: str) -> None:
        if self.url:
            from vikingfs.client.remote import needs_the_disk

            raise needs_the_disk(what, self.url)

    def find(self) -> str:
        self.needs_the_disk("this")
        root = self.root or find_root(os.getcwd())
        if root is None:
            theirs = f" (your agent uses {used.root})" if (used := _connected()) and used.root else ""
            raise NotFoundError(f"no workspace here or above; run `vikingfs init`, or name a folder with -C{theirs}")
        return root


def _connected() -> GlobalOptions | None:
    """The workspace that an agent uses."""
    from vikingfs.agents.clients import option_in
    from vikingfs.agents.installing import commands_in_use

    for words in commands_in_use().values():
        root, state_dir, url = (
            option_in(words, *flags) or None for flags in (["-C", "--root"], ["--state-dir"], ["--url"])
        )
        return GlobalOptions(root, state_dir, "--no-sidecars" not in words, url)
    return None


def turn_to_the_connected(context: typer.Context) -> bool:
    """If no workspace is named, and we are in none. Returns whether there now is one."""
    if context.obj.url or context.obj.root or find_root(os.getcwd()):
        return True
    if used := _connected():
        if used.root and not os.path.isdir(used.root):
            raise NotFoundError(
                f"your agent uses {used.root}, which is gone; name its new place with -C, or `init` it anew"
            )
        say(f"using {used.url or used.root}, which is connected already")
        context.obj = used
    return bool(used)


def open_workspace(context: typer.Context, root: str | None = None, *, quiet: bool = False) -> Workspace:
    place: GlobalOptions = context.obj
    if place.url:
        from vikingfs import connect

        return context.with_resource(connect(place.url))
    bars = None if quiet else context.with_resource(ProgressBars())
    workspace = Workspace(root or place.find(), sidecars=place.sidecars, state_dir=place.state_dir, progress=bars)
    return context.with_resource(workspace)


def require_extra(module: str, extra: str) -> None:
    from importlib.util import find_spec

    if find_spec(module) is None:
        raise ConfigError(f"this command needs more packages; run `pip install 'vikingfs[{extra}]'`")


def home_of(context: typer.Context) -> Home:
    return Home(context.obj.find(), context.obj.state_dir)


def root_of(context: typer.Context) -> str:
    return location_of(context.obj.find())


def complete_uri(ctx: typer.Context, incomplete: str) -> list[str]:
    """Only lists a directory, so that it is quick and creates nothing."""
    if incomplete and incomplete != ROOT and ROOT.startswith(incomplete) and ":" in incomplete:
        return [ROOT]
    scheme = next((prefix for prefix in (ROOT, "//") if incomplete.startswith(prefix)), "")
    directory, slash, _ = incomplete.removeprefix(scheme).rpartition("/")
    try:
        given = ctx.find_root().params
        home = Home(
            GlobalOptions(given.get("root"), None, False, None if given.get("root") else given.get("url")).find()
        )
        items = Scanner(home).children(resolve(home, as_uri(home.root, directory)).path)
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


def uri_argument(help_text: str = "A URI, a path from the root, or one that starts with ./, ../ or /.") -> Any:
    return typer.Argument(help=help_text, autocompletion=complete_uri)


def uri_option(flag: str, help_text: str) -> Any:
    return typer.Option(flag, metavar="URI", help=help_text, autocompletion=complete_uri)


Uri = Annotated[str, uri_argument()]
EVERYWHERE = [ROOT]
Under = Annotated[list[str], uri_option("--under", "Look only here. Repeatable. Default: everywhere.")]
Paths = Annotated[bool, typer.Option("--paths", "-l", help="Print only the paths, all of them, from here.")]
Null = Annotated[bool, typer.Option("--null", "-0", help="Like --paths, but end each with a NUL, for `xargs -0`.")]
ExitCode = Annotated[
    bool,
    typer.Option("--exit-code", help="Exit 1 if nothing matches, and 2 on an error.", callback=use_greps_exit_codes),
]
Budget = Annotated[int | None, typer.Option("--budget", min=1, help="At most this many tokens.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document.", callback=_set_json)]
