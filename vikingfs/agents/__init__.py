"""What agents plug into: the table of tools, MCP, Hermes and Claude Code."""

from .installing import Installed, install, mcp_entry
from .tools import ToolResult, Tools

__all__ = ["Installed", "ToolResult", "Tools", "install", "mcp_entry"]
