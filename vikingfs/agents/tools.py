"""Serves the table of tools: schemas in each vendor's form, and a dispatcher."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from ..errors import InputError, VikingError
from ..layout import OWNER
from ..screening.findings import for_prompt
from ..uri import ROOT
from ..verbs.access import Access
from ..workspace import Workspace
from .tool_table import RESULT_CHARS, TOOLS, Schema, Tool

_FIXES = {
    "overwrite": "use mode=overwrite, mode=append, or edit",
    "replace_all": "include more of the text around it, or use replace_all",
    "fixed": "use fixed for plain text",
    "list_nodes": "ls and find show what is there",
    "list_entries": "action=list shows them",
    "list_peers": "action=list shows them, and add_fact makes one",
    "list_facts": "action=show shows the ids",
}


@dataclass(frozen=True)
class ToolResult:
    text: str
    is_error: bool = False


def failure(error: VikingError) -> ToolResult:
    message = f"{error.cause}; {_FIXES[error.hint]}" if error.hint in _FIXES else str(error)
    return ToolResult(f"Error: {for_prompt(message)}", True)


class Offer:
    """The tools that can do something for a caller, as schemas."""

    def __init__(self, read_only: bool, sees: Callable[[str], bool], prefix: str = ""):
        self._read_only = read_only
        self._tools = {
            prefix + tool.name: tool
            for tool in TOOLS
            if not (read_only and tool.writes) and (not tool.needs or any(map(sees, tool.needs)))
        }

    def _schema(self, tool: Tool) -> Schema:
        properties = tool.required | tool.optional
        if self._read_only and tool.reading_actions:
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
        """The schemas as OpenAI's `tools`."""
        return [{"type": "function", "function": schema} for schema in self.schemas()]

    def anthropic(self) -> list[Schema]:
        """The schemas as Anthropic's `tools`."""
        return [
            {"name": s["name"], "description": s["description"], "input_schema": s["parameters"]}
            for s in self.schemas()
        ]

    def only_reads(self, name: str) -> bool:
        """Whether no call of that tool can change anything."""
        return self._read_only or self._tools[name].only_reads


class Tools(Offer):
    """`read_only` and `under` leave out the tools that could do nothing, and bind the rest. `prefix` goes before each name.

    `peer` is the teammate whom they serve, in place of the owner.
    """

    def __init__(
        self, workspace: Workspace, *, read_only: bool = False, under: str = ROOT, prefix: str = "", peer: str = ""
    ):
        self._access = Access(workspace, read_only=read_only, under=under, peer=peer or OWNER)
        super().__init__(read_only, self._access.sees, prefix)

    def call(self, name: str, arguments: Mapping[str, Any] | str | None = None) -> ToolResult:
        """Takes the arguments as a mapping or as JSON. A mistake of the model's is a result, not an exception."""
        from .arguments import checked  # pydantic is slow to import, and a hook calls no tool

        try:
            if not isinstance(name, str) or name not in self._tools:
                raise InputError(f"there is no tool {name!r}; use one of: {', '.join(self._tools)}")
            result = ToolResult(self._tools[name].run(self._access, **checked(self._tools[name], arguments)))
        except VikingError as error:
            result = failure(error)
        text = result.text.encode(errors="replace").decode()
        cut = "\n… cut; ask for less."
        return ToolResult(text if len(text) <= RESULT_CHARS else text[: RESULT_CHARS - len(cut)] + cut, result.is_error)
