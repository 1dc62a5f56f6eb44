"""JSON to and from a server. What it refuses is raised as the error that it was there."""

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, is_dataclass
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING, Any

from .. import errors, limits
from ..config import CaptureConfig
from ..errors import AccessError, InputError, ServerError, UnreachableError, VikingError
from ..models.endpoint import first_line, pool_for
from ..rebuilding import rebuilt
from .address import TOKEN_VARIABLE, checked_url, token_for

if TYPE_CHECKING:
    from urllib3 import PoolManager

_CONNECT_SECONDS = 5
_KEPT_OPEN = 8
_GATEWAY_FAILURES = (502, 503, 504)
_ERRORS: dict[str, type[VikingError]] = {"WrongHost": AccessError, "WrongOrigin": AccessError} | {
    name: kind for name, kind in vars(errors).items() if isinstance(kind, type) and issubclass(kind, VikingError)
}


@dataclass(frozen=True)
class Greeting:
    """What a server says of a token, and of what must not be sent to it."""

    peer: str
    read_only: bool
    under: str
    exclude_projects: list[str]
    exclude_tools: list[str]

    @property
    def capture(self) -> CaptureConfig:
        return CaptureConfig(tuple(self.exclude_projects), tuple(self.exclude_tools))

    def check_for_hooks(self) -> None:
        if self.read_only or self.under:
            raise AccessError(
                "hooks need a token that may write, and is not confined; `install --print` gives the tools alone"
            )


class Connection:
    """Safe to share between threads."""

    def __init__(self, url: str, token: str | None = None, timeout: float | None = None):
        self.url, self._given = checked_url(url), token
        self._timeout = limits.LOCK_SECONDS + 30 if timeout is None else timeout
        if not isinstance(self._timeout, int | float) or not 0 < self._timeout < 10**9:
            raise InputError(f"timeout must be a number of seconds above 0, not {timeout!r}")

    @cached_property
    def token(self) -> str:
        """Not before it is needed: taking an installation out again needs none."""
        return token_for(self.url, self._given)

    @cached_property
    def _pool(self) -> "PoolManager":
        from urllib3 import Timeout

        timeout = Timeout(connect=min(self._timeout, _CONNECT_SECONDS), read=self._timeout)
        # With no retries it follows no redirect either, which would take the token elsewhere.
        return pool_for(self.url, ServerError, retries=False, timeout=timeout, maxsize=_KEPT_OPEN)

    def close(self) -> None:
        if pool := self.__dict__.pop("_pool", None):
            pool.clear()

    def greet(self) -> Greeting:
        greeting: Greeting = self.result(Greeting, self.post("/client/greeting", {}, writes=False))
        return greeting

    def result(self, kind: Any, answer: object) -> Any:
        try:
            return rebuilt(kind, answer)
        except TypeError as error:
            raise ServerError(f"{self.url} gave an answer that this vikingfs cannot read: {error}") from None

    def post(self, path: str, arguments: Mapping[str, object], *, writes: bool) -> Any:
        try:
            body = json.dumps(arguments, default=_as_json, allow_nan=False).encode()
        except (TypeError, ValueError, RecursionError) as error:
            raise InputError(f"the arguments cannot be sent as JSON ({error})") from None
        if len(body) > limits.BODY_BYTES:  # the server would hang up on it midway
            raise InputError(f"that is over the server's limit of {limits.BODY_BYTES >> 20} MB for one request")
        status, data = self._exchange(path, body, writes)
        try:
            answer = json.loads(data)
        except (ValueError, RecursionError):
            answer = None
        if status == 200 and isinstance(answer, dict | list):
            return answer
        raise self._failure(status, answer if isinstance(answer, dict) else {}, writes)

    def _exchange(self, path: str, body: bytes, writes: bool, is_retry: bool = False) -> tuple[int, bytes]:
        from urllib3.exceptions import ConnectTimeoutError, HTTPError, ProtocolError, ReadTimeoutError

        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        try:
            response = self._pool.request("POST", self.url + path, body=body, headers=headers)
        except HTTPError as error:
            if isinstance(error, ProtocolError) and not (writes or is_retry):  # a kept connection may have just ended
                return self._exchange(path, body, writes, True)
            cause = errors.reason_of(error.__cause__) if isinstance(error.__cause__, OSError) else first_line(error)
            if isinstance(error, ConnectTimeoutError):
                raise UnreachableError(
                    f"cannot reach {self.url}: {cause}; is `vikingfs serve` running there?"
                ) from None
            if isinstance(error, ReadTimeoutError | ProtocolError):
                cause = f" in {self._timeout:g} s" if isinstance(error, ReadTimeoutError) else ": the connection broke"
                raise UnreachableError(f"{self.url} gave no answer{cause}{_doubt(writes)}") from None
            raise ServerError(f"cannot talk to {self.url}: {cause}") from None
        return response.status, response.data

    def _failure(self, status: int, answer: dict[str, Any], writes: bool) -> VikingError:
        name, message = answer.get("type"), answer.get("error")
        if status == 413:
            return InputError(f"{self.url} takes no request that large")
        if not (isinstance(name, str) and isinstance(message, str)):
            if status in _GATEWAY_FAILURES:
                return UnreachableError(
                    f"the proxy at {self.url} answered {status}, so the server seems down{_doubt(writes)}"
                )
            what = "a redirect, which is not followed" if 300 <= status < 400 else "something that is not from vikingfs"
            return ServerError(f"{self.url} answered {status} with {what}; check the URL, and any proxy or login page")
        if status == 401:
            return AccessError(f"{self.url} refused the token; set {TOKEN_VARIABLE} to one that is valid")
        if name == "HTTPError":
            return ServerError(f"{self.url} has no such route; check the URL's path, or upgrade vikingfs there")
        return _ERRORS.get(name, ServerError if status >= 500 else VikingError)(message)


def _doubt(writes: bool) -> str:
    return "; the change may or may not have been made, and was not sent again" if writes else ""


def _as_json(value: Any) -> object:
    if isinstance(value, date):
        return str(value)
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if is_dataclass(value) and not isinstance(value, type):
        return asdict(value)
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        return dict(value) if isinstance(value, Mapping) else list(value)
    raise TypeError(f"{type(value).__name__} has no form in it")
