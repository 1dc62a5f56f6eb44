"""A context database for AI agents that is just a folder of markdown."""

from importlib import import_module
from typing import TYPE_CHECKING

from .errors import VikingError

__all__ = ["VikingError", "Workspace", "connect"]

if TYPE_CHECKING:
    from .client.remote import connect
    from .workspace import Workspace
else:
    _HOMES = {"Workspace": ".workspace", "connect": ".client.remote"}

    def __getattr__(name: str) -> object:
        """A hook that asks a server needs neither, and an agent waits for it."""
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_HOMES[name], __name__), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
