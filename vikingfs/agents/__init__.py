"""What agents plug into: the table of tools, MCP, Hermes, Claude Code and Codex."""

from .installing import install, mcp_entry
from .settings_files import Installed
from .tools import ToolResult, Tools

__all__ = ["Installed", "ToolResult", "Tools", "install", "mcp_entry"]
