"""Spares a command the parts of typer's start-up that it does not need, which would outweigh a whole `ls`."""

from typing import Any, get_type_hints

import typer
from typer.core import TyperArgument, TyperOption

_TEXT = (str, str | None, list[str], list[str] | None)


def run(app: typer.Typer, arguments: list[str]) -> None:
    named = [command for command in app.registered_commands if command.name in arguments]
    groups = [group for group in app.registered_groups if group.name in arguments]
    if (named or groups) and {"-h", "--help"}.isdisjoint(arguments):
        app.registered_commands, app.registered_groups = named, groups
    command = typer.main.get_command(app)
    _use_own_parameters(command)
    command(arguments, prog_name="vikingfs")


def _use_own_parameters(command: Any) -> None:
    for parameter in command.params:
        parameter.__class__ = _Option if isinstance(parameter, TyperOption) else _Argument
    for below in getattr(command, "commands", {}).values():
        _use_own_parameters(below)


class _UncheckedText:
    """typer imports pydantic to check any value, even a default, or text that only has to be text."""

    def process_value(self: Any, ctx: Any, value: Any) -> Any:
        is_missing = value is None or value == ()
        if not self.callback and not (is_missing and self.required):
            if is_missing:
                return () if self.multiple or self.nargs == -1 else None
            if value is self.default or get_type_hints(ctx.command.callback).get(self.name) in _TEXT:
                return value
        return super().process_value(ctx, value)  # type: ignore[misc]


class _Option(_UncheckedText, TyperOption): ...


class _Argument(_UncheckedText, TyperArgument): ...
