"""How the command line is read and described, where that differs from typer's way."""

import re
from collections import Counter
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup, TyperOption

from .output import warn

_TASKS = {
    "Everyday Commands": "find grep ls tree read write append edit mv rm",
    "Search and Browsing Commands": "recall ask glob overview abstract stat links",
    "Filing and History Commands": "mkdir add import history diff restore forget",
    "Memory Commands": "memory session recap snapshot peer fact skill consolidate review",
    "Agent and Server Commands": "install mcp hook chat serve token",
    "Setup and Upkeep Commands": "init sync watch status doctor trust approve eval clean",
}


def _mention_repeats(command: Any, context: Any, words: list[str]) -> None:
    """The last value counts, so that an alias can be overridden. Access is never granted on such a guess."""
    if context.resilient_parsing:
        return
    for option, count in Counter(command.make_parser(context).parse_args(words)[2]).items():
        if count > 1 and isinstance(option, TyperOption) and not (option.multiple or option.is_flag):
            if option.name == "under":
                context.fail("access is confined to one directory; give --under once")
            warn([f"{max(option.opts, key=len)} takes one value and was given {count}; only the last is used"])


class Commands(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        rest = super().parse_args(ctx, [*args])
        _mention_repeats(self, ctx, args)
        return rest

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        shown = {name: command for name, command in self.commands.items() if not command.hidden}
        width = max(map(len, shown))
        for heading, names in _TASKS.items():
            with formatter.section(heading):
                room = formatter.width - width - 6
                formatter.write_dl(
                    [(name.ljust(width), shown[name].get_short_help_str(room)) for name in names.split()]
                )


class TakesDashedText(TyperCommand):
    """`- buy milk`, `-5 degrees` and `---` are text, though they start like options."""

    _TEXT = re.compile(r"(?!--?[A-Za-z])-.*\s|-{3,}$")

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        # A NUL, which no real argument can hold, hides the dash while the parser decides whose value the word is.
        words = [f"\0{word}" if self._TEXT.match(word) else word for word in args]
        try:
            rest = super().parse_args(ctx, [*words])
        except typer.TyperException as error:
            error.message = error.message.replace(r"\x00-", "-")
            raise
        _mention_repeats(self, ctx, words)
        ctx.params = {name: _without_nul(value) for name, value in ctx.params.items()}
        return rest


def _without_nul(value: object) -> object:
    if isinstance(value, list | tuple):
        return type(value)(map(_without_nul, value))
    return value.removeprefix("\0") if isinstance(value, str) else value
