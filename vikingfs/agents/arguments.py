"""Checks a tool's arguments. Models often send a number as text, or one too large; neither is worth a second call."""

import json
from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationError, create_model

from ..errors import InputError
from .tool_table import TOOLS, Schema, Tool

_TYPES = {
    "string": str,
    "boolean": bool,
    "array": Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)],
}


def _type(schema: Schema) -> Any:
    if "anyOf" in schema:
        return _TYPES["array"]
    if schema["type"] == "integer":
        least, most = schema["minimum"], schema.get("maximum", 1 << 40)
        return Annotated[int, AfterValidator(lambda number: min(max(number, least), most))]
    return Literal[tuple(schema["enum"])] if "enum" in schema else _TYPES[schema["type"]]


def _kinds(schema: Schema) -> str:
    return " or ".join(each["type"] for each in schema.get("anyOf", [schema]))


@cache
def _model(name: str) -> type[BaseModel]:
    tool = next(tool for tool in TOOLS if tool.name == name)
    fields: dict[str, Any] = {
        key: (_type(schema), ... if key in tool.required else None)
        for key, schema in (tool.required | tool.optional).items()
    }
    return create_model(name, __config__=ConfigDict(coerce_numbers_to_str=True), **fields)


def checked(tool: Tool, arguments: object) -> dict[str, Any]:
    try:
        arguments = json.loads(arguments or "{}") if isinstance(arguments, str | None) else arguments
    except (ValueError, RecursionError) as error:
        raise InputError(f"the arguments are not JSON ({error}); send one object") from None
    if not isinstance(arguments, Mapping):
        raise InputError("the arguments must be one JSON object")
    known, given = tool.required | tool.optional, {key: value for key, value in arguments.items() if value is not None}
    if unknown := [key for key in given if key not in known]:
        raise InputError(f"{tool.name} has no argument {unknown[0]!r}; it takes: {', '.join(known)}")
    given = {key: value for key, value in given.items() if value != "" or key in tool.required}
    try:
        return {key: value for key, value in _model(tool.name)(**given) if key in given}
    except ValidationError as error:
        key = str(error.errors()[0]["loc"][0])
    if key not in given:
        raise InputError(f"{tool.name} needs `{key}`")
    wanted = f"one of: {', '.join(known[key]['enum'])}" if "enum" in known[key] else f"of type {_kinds(known[key])}"
    raise InputError(f"`{key}` must be {wanted}, not {given[key]!r:.60}")
