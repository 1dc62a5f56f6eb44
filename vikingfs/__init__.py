"""A context database for AI agents that is just a folder of markdown."""

from .errors import VikingError
from .workspace import Workspace

__all__ = ["VikingError", "Workspace"]
