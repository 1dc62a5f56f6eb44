"""What agents plug into: the table of tools, MCP, Hermes and Claude Code."""

from .tools import ToolResult, Tools

__all__ = ["ToolResult", "Tools"]
