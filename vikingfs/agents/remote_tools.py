"""The tools, run by a server."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from ..client.connection import Connection
from ..errors import UnreachableError, VikingError
from ..uri import composed, is_within, to_path
from .tools import Offer, ToolResult, failure


class RemoteTools(Offer):
    """A client lists the tools only once, so they are offered even if the server is down just then."""

    def __init__(self, connection: Connection, *, read_only: bool, under: str):
        self._connection, self._limits = connection, {"read_only": read_only, "under": under}
        tops = [to_path(under)]
        with suppress(UnreachableError):
            greeting = connection.greet()
            read_only, tops = read_only or greeting.read_only, [*tops, greeting.under]
        super().__init__(read_only, lambda path: all(is_within(path, composed(top)) for top in tops))

    def call(self, name: str, arguments: Mapping[str, Any] | str | None = None) -> ToolResult:
        try:
            writes = name in self._tools and not self.only_reads(name)
            asked = {"name": name, "arguments": arguments, **self._limits}
            result: ToolResult = self._connection.result(
                ToolResult, self._connection.post("/client/tool", asked, writes=writes)
            )
        except VikingError as error:
            return failure(error)
        return result
