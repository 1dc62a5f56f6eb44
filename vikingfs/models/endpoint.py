"""JSON over HTTP to a service that the user has named, with timeouts and backoff."""

import json
import os
import re
import time
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote, urlsplit

from ..errors import ModelError, VikingError

if TYPE_CHECKING:
    from urllib3 import PoolManager

_LARGEST_REPLY = 64 << 20
_LONGEST_WAIT = 20
_RETRIES, _BACKOFF = 3, 0.3
_TOO_LARGE = re.compile(
    r"too (?:large|long|many (?:tokens|inputs))|batch size|context (?:length|size)|less than \d+ tokens"
)


class TooLargeError(ModelError):
    """The service would take a smaller request."""


def first_line(error: object) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[0][:200]


def _proxy_for(url: str) -> str:
    """By the usual variables. A server on this machine is never asked through one."""
    from urllib.request import getproxies, proxy_bypass

    address, proxies = urlsplit(url), getproxies()
    host = address.hostname or ""
    if host in ("localhost", "::1") or host.startswith("127.") or proxy_bypass(address.netloc.rpartition("@")[2]):
        return ""
    proxy = proxies.get(address.scheme, "")
    return proxy if "://" in proxy or not proxy else f"http://{proxy}"


def pool_for(url: str, failure: type[VikingError], **options: Any) -> "PoolManager":
    import urllib3

    try:
        if proxy := _proxy_for(url):
            login = urllib3.util.parse_url(proxy).auth
            headers = urllib3.make_headers(proxy_basic_auth=login and unquote(login))
            return urllib3.ProxyManager(proxy, proxy_headers=headers, **options)
    except ValueError:  # its text would show the password
        raise failure(f"the proxy that is set for {url} is no http or https address") from None
    return urllib3.PoolManager(**options)


class Endpoint:
    def __init__(self, base: str, route: str, key_variable: str, timeout: int):
        import urllib3

        base, mark, query = base.partition("?")  # Azure's has `?api-version=`
        self.url, self._query = base.rstrip("/").removesuffix(route) + route, mark + query
        self._key_variable, self._timeout = key_variable, timeout
        retry = urllib3.Retry(
            total=_RETRIES,
            connect=0,
            read=0,
            redirect=0,
            backoff_factor=_BACKOFF,
            status_forcelist=(429, 502, 503, 504),
            allowed_methods=None,
            raise_on_status=False,
            retry_after_max=min(timeout, _LONGEST_WAIT),
        )
        self._pool = pool_for(self.url, ModelError, retries=retry, timeout=urllib3.Timeout(connect=3, read=timeout))

    def post(self, payload: dict[str, Any]) -> Any:
        return self.request("POST", "", payload)

    def request(self, method: str, path: str, payload: dict[str, Any] | None, tried: int = 0) -> Any:
        """None if the answer is not JSON."""
        from urllib3.exceptions import HTTPError

        key = os.environ.get(self._key_variable, "").strip()
        if not (key.isascii() and key.isprintable()):
            raise ModelError(f"{self._key_variable} holds characters that no key has")
        headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {key}"} if key else {})
        try:
            response = self._pool.request(
                method,
                self.url + path + self._query,
                body=None if payload is None else json.dumps(payload),
                headers=headers,
                preload_content=False,
            )
            data, deadline = b"", time.monotonic() + self._timeout
            while chunk := response.read1(1 << 20):  # the socket's timeout alone would let a slow drip go on for ever
                data += chunk
                if time.monotonic() > deadline or len(data) > _LARGEST_REPLY:
                    response.close()
                    raise ModelError(f"{self.url} did not finish its answer in {self._timeout} s")
            response.release_conn()
        except HTTPError as error:
            raise ModelError(f"cannot reach {self.url}: {first_line(getattr(error, 'reason', error))}") from None
        try:
            answer = json.loads(data)
        except (ValueError, RecursionError):
            answer = None
        # OpenRouter reports a failure during generation with status 200.
        if response.status != 200 or (isinstance(answer, dict) and answer.get("error")):
            detail = " ".join(data[:1000].decode(errors="replace").split())
            status = "with an error" if response.status == 200 else response.status
            is_too_large = response.status == 413 or (response.status != 429 and _TOO_LARGE.search(detail.lower()))
            # The pool cannot be left to retry this status: llama.cpp gives it to each text that is too long.
            if response.status == 500 and not is_too_large and tried < _RETRIES:
                time.sleep(_BACKOFF * 2**tried if tried else 0)
                return self.request(method, path, payload, tried + 1)
            failure = TooLargeError if is_too_large else ModelError
            raise failure(f"{self.url} answered {status}: {(detail.replace(key, '…') if key else detail)[:300]}")
        return answer
