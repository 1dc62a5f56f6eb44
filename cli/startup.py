"""Spares a command the parts of typer's start-up that it does not need, which would outweigh a whole `ls`."""

from typing import Any, get_type_hints

import typer
from typer.core import TyperArgument, TyperOption

_AS_PARSED = (bool, str, str | None, list[str], list[str] | None)


def run(app: typer.Typer, arguments: list[str]) -> None:
    named = [command for command in app.registered_commands if command.name in arguments]
    groups = [group for group in app.registered_groups if group.name in arguments]
    if (named or groups) and {"-h", "--help"}.isdisjoint(arguments):
        app.registered_commands, app.registered_groups = named, groups
    command = typer.main.get_command(app)
    _use_own_parameters(command)
    command(arguments, prog_name="vikingfs")


def _use_own_parameters(command: Any, parent: typer.Context | None = None) -> None:
    context = typer.Context(command, parent, **command.context_settings)
    for parameter in command.get_params(context):
        parameter.__class__ = _Option if isinstance(parameter, TyperOption) else _Argument
    for below in getattr(command, "commands", {}).values():
        _use_own_parameters(below, context)


def _needs_check(parameter: Any, context: Any, value: Any) -> bool:
    """typer imports pydantic to check any value, even a default, a flag, or text that only has to be text."""
    if value in (None, ()) or value is parameter.default:
        return bool(parameter.required)
    return bool(parameter.callback) or get_type_hints(context.command.callback).get(parameter.name) not in _AS_PARSED


class _Option(TyperOption):
    def process_value(self, ctx: Any, value: Any) -> Any:
        return super().process_value(ctx, value) if _needs_check(self, ctx, value) else value


class _Argument(TyperArgument):
    def process_value(self, ctx: Any, value: Any) -> Any:
        return super().process_value(ctx, value) if _needs_check(self, ctx, value) else value
