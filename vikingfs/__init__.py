"""A context database for AI agents that is just a folder of markdown."""

from typing import TYPE_CHECKING

from .errors import VikingError

__all__ = ["VikingError", "Workspace", "connect"]

if TYPE_CHECKING:
    from .client.remote import connect
    from .workspace import Workspace
else:

    def __getattr__(name: str) -> object:
        """A hook that asks a server needs neither, and an agent waits for it."""
        if name == "Workspace":
            from .workspace import Workspace

            return Workspace
        if name == "connect":
            from .client.remote import connect

            return connect
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
