"""Spares a command the parts of typer's start-up that it does not need, which would outweigh a whole `ls`."""

from functools import partial, partialmethod
from typing import Any

import typer
from typer.core import TyperArgument, TyperOption


def run(app: typer.Typer, arguments: list[str]) -> None:
    named = [command for command in app.registered_commands if command.name in arguments]
    groups = [group for group in app.registered_groups if group.name in arguments]
    if (named or groups) and {"-h", "--help"}.isdisjoint(arguments):
        app.registered_commands, app.registered_groups = named, groups
    for kind in TyperArgument, TyperOption:
        if validator := getattr(kind, "get_runtime_param", None):
            setattr(kind, "get_runtime_param", partialmethod(_shortcut, validator))  # noqa: B010
    app(arguments, prog_name="vikingfs")


def _shortcut(parameter: Any, validator: Any) -> Any:
    return _Shortcut(partial(validator, parameter)) if hasattr(parameter, "type_descriptor") else validator(parameter)


class _Shortcut:
    """typer imports pydantic to validate any value, even text that only has to be text. This is not its public API."""

    def __init__(self, validator: Any):
        self._validator = validator

    def coerce(self, value: Any, param: Any, ctx: Any) -> Any:
        takes_many = param.multiple or param.nargs == -1
        if takes_many and not value:
            return ()
        wanted = param.type_descriptor.validation_annotation
        if value is None or value is param.default or wanted is str or (takes_many and wanted == list[str]):
            return value
        return self._validator().coerce(value, param=param, ctx=ctx)
