"""Serves the table of tools: schemas in each vendor's form, and a dispatcher."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..errors import InputError, VikingError
from ..screening.findings import for_prompt
from ..uri import ROOT
from ..workspace import Workspace
from .access import Access
from .tool_table import RESULT_CHARS, TOOLS, Schema, Tool

_FOR_TOOLS = {
    "use --overwrite (overwrite=True), `append` or `edit`": "use mode=overwrite, mode=append, or edit",
    "--all (replace_all=True)": "replace_all",
    "-F (fixed=True)": "fixed",
    "`ls` and `glob` show": "ls and find show",
    "`memory list`": "action=list",
    "`peer list` shows them, and `peer add` makes one": "action=list shows them, and add_fact makes one",
    "`fact list`": "action=show",
}


@dataclass(frozen=True)
class ToolResult:
    text: str
    is_error: bool = False


class Tools:
    """`read_only` and `under` leave out the tools that could do nothing, and bind the rest. `prefix` goes before each name."""

    def __init__(self, workspace: Workspace, *, read_only: bool = False, under: str = ROOT, prefix: str = ""):
        self._access = Access(workspace, read_only=read_only, under=under)
        self._tools = {
            prefix + tool.name: tool
            for tool in TOOLS
            if not (read_only and tool.writes) and (not tool.needs or any(map(self._access.sees, tool.needs)))
        }

    def _schema(self, tool: Tool) -> Schema:
        properties = tool.required | tool.optional
        if self._access.read_only and tool.reading_actions:
            properties["action"] = {"type": "string", "enum": list(tool.reading_actions)}
        return {"type": "object", "properties": properties} | (
            {"required": list(tool.required)} if tool.required else {}
        )

    def schemas(self) -> list[Schema]:
        """Each with `name`, `description` and `parameters`."""
        listed = [
            {"name": n, "description": t.description, "parameters": self._schema(t)} for n, t in self._tools.items()
        ]
        copies: list[Schema] = json.loads(json.dumps(listed))
        return copies

    def openai(self) -> list[Schema]:
        return [{"type": "function", "function": schema} for schema in self.schemas()]

    def anthropic(self) -> list[Schema]:
        return [
            {"name": s["name"], "description": s["description"], "input_schema": s["parameters"]}
            for s in self.schemas()
        ]

    def only_reads(self, name: str) -> bool:
        tool = self._tools[name]
        return self._access.read_only or not (tool.writes or tool.reading_actions)

    def call(self, name: str, arguments: Mapping[str, Any] | str | None = None) -> ToolResult:
        """Takes the arguments as a mapping or as JSON. A mistake of the model's is a result, not an exception."""
        try:
            if not isinstance(name, str) or name not in self._tools:
                raise InputError(f"there is no tool {name!r}; use one of: {', '.join(self._tools)}")
            with self._access.discreetly():
                result = ToolResult(self._tools[name].run(self._access, **_checked(self._tools[name], arguments)))
        except VikingError as error:
            result = ToolResult(
                re.sub(
                    "|".join(map(re.escape, _FOR_TOOLS)), lambda m: _FOR_TOOLS[m[0]], f"Error: {for_prompt(str(error))}"
                ),
                True,
            )
        text = result.text.encode(errors="replace").decode()
        cut = "\n… cut; ask for less."
        return ToolResult(text if len(text) <= RESULT_CHARS else text[: RESULT_CHARS - len(cut)] + cut, result.is_error)


def _checked(tool: Tool, arguments: object) -> dict[str, Any]:
    try:
        arguments = json.loads(arguments or "{}") if isinstance(arguments, str | None) else arguments
    except (ValueError, RecursionError) as error:
        raise InputError(f"the arguments are not JSON ({error}); send one object") from None
    if not isinstance(arguments, Mapping):
        raise InputError("the arguments must be one JSON object")
    known, given = tool.required | tool.optional, {key: value for key, value in arguments.items() if value is not None}
    if unknown := [key for key in given if key not in known]:
        raise InputError(f"{tool.name} has no argument {unknown[0]!r}; it takes: {', '.join(known)}")
    if missing := [key for key in tool.required if key not in given]:
        raise InputError(f"{tool.name} needs `{missing[0]}`")
    return {key: _value(key, value, known[key]) for key, value in given.items() if value != "" or key in tool.required}


def _value(key: str, value: object, schema: Schema) -> object:
    """Models often send a number as text, or one that is too large. Neither is worth a second call."""
    if schema["type"] == "integer" and (digits := re.fullmatch(r"(-?\d{1,12})(?:\.0)?", str(value))):
        return min(max(int(digits[1]), schema["minimum"]), schema.get("maximum", 1 << 40))
    if schema["type"] == "boolean" and str(value).lower() in ("true", "false"):
        return str(value).lower() == "true"
    if schema["type"] == "string" and type(value) in (str, int) and str(value) in schema.get("enum", [str(value)]):
        return str(value)
    wanted = f"one of: {', '.join(schema['enum'])}" if "enum" in schema else f"of type {schema['type']}"
    raise InputError(f"`{key}` must be {wanted}, not {value!r:.60}")
