"""What every request passes first: its Host, its Origin, its token and its size."""

import hmac
import ipaddress
from collections.abc import Collection
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from .. import limits
from ..client.address import is_loopback
from ..errors import VikingError
from ..verbs.access import Access
from ..verbs.tokens import Tokens, hash_of
from ..workspace import Workspace
from .responses import error_response, refusal

_HEADERS = {
    "content-security-policy": "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",
    "cache-control": "no-store",
}


def _is_address(name: str) -> bool:
    try:
        return bool(ipaddress.ip_address(name))
    except ValueError:
        return False


class Guard:
    """`public` are the paths that hold none of the workspace, and so need no token."""

    def __init__(
        self, app: ASGIApp, workspace: Workspace, secret: str, hosts: Collection[str], public: Collection[str]
    ):
        self._app, self._workspace, self._hash = app, workspace, hash_of(secret)
        self._hosts, self._public = {host.lower() for host in hosts}, public
        self._is_exposed = not all(map(is_loopback, self._hosts))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send) if scope["type"] == "lifespan" else None

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [
                    *message.get("headers", ()),
                    *((k.encode(), v.encode()) for k, v in _HEADERS.items()),
                ]
            await send(message)

        headers = Headers(scope=scope)
        refused = self._check_source(headers) or self._authorise(scope, headers)
        body = None if refused else await _read_body(headers, receive)
        if body is None:
            refused = refused or refusal(413, "TooLarge", f"the body is over the limit of {limits.BODY_BYTES >> 20} MB")
            return await refused(scope, receive, send_with_headers)
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        return await self._app(scope, receive_again, send_with_headers)

    def _check_source(self, headers: Headers) -> Response | None:
        """Another site can point a name of its own at this machine. It cannot do that with a bare address."""
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        try:
            name = "" if set(host) & set("@/?#\\") else urlsplit(f"//{host}").hostname or ""
        except ValueError:
            name = ""
        if not (is_loopback(name) or name in self._hosts or (self._is_exposed and _is_address(name))):
            return refusal(403, "WrongHost", "that Host is not this server's; start it with --allow-host NAME")
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            return refusal(403, "WrongOrigin", "requests from other sites are refused")
        return None

    def _authorise(self, scope: Scope, headers: Headers) -> Response | None:
        if scope["path"] in self._public:
            return None
        scheme, _, secret = headers.get("authorization", "").partition(" ")
        secret = secret.strip() if scheme.lower() == "bearer" else ""
        try:
            if hmac.compare_digest(hash_of(secret), self._hash):
                scope["access"], scope["is_owner"] = Access(self._workspace), True
            elif secret and (token := Tokens(self._workspace).lookup(secret)):
                scope["access"] = Access(self._workspace, read_only=token.read_only, under=token.under, peer=token.peer)
            else:
                advice = "send a token as `Authorization: Bearer TOKEN`"
                return refusal(401, "Unauthorized", advice, {"www-authenticate": "Bearer"})
        except VikingError as error:
            return error_response(error)
        return None


async def _read_body(headers: Headers, receive: Receive) -> bytes | None:
    """None if it is too large, whatever length it declared."""
    if (declared := headers.get("content-length", "")).isdecimal() and int(declared[:20]) > limits.BODY_BYTES:
        return None
    body = bytearray()
    while len(body) <= limits.BODY_BYTES:
        message = await receive()
        if message["type"] != "http.request":
            return None  # the client has gone, and half a body must not be acted on
        body += message.get("body", b"")
        if not message.get("more_body") and len(body) <= limits.BODY_BYTES:
            return bytes(body)
    return None
