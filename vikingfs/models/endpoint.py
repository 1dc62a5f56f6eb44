"""JSON over HTTP to a service that the user has named, with timeouts and backoff."""

import json
import os
import time
from typing import Any

from ..errors import ModelError

_LARGEST_REPLY = 64 << 20


def first_line(error: object) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[0][:200]


class Endpoint:
    def __init__(self, base: str, route: str, key_variable: str, timeout: int):
        import urllib3

        self.url = base.rstrip("/").removesuffix(route) + route
        self._key_variable, self._timeout = key_variable, timeout
        retry = urllib3.Retry(
            total=3,
            connect=0,
            read=0,
            redirect=0,
            backoff_factor=0.3,
            status_forcelist=(429, 500, 502, 503, 504),
            allowed_methods=None,
            raise_on_status=False,
            respect_retry_after_header=False,
        )
        self._pool = urllib3.PoolManager(retries=retry, timeout=urllib3.Timeout(connect=3, read=timeout))

    def post(self, payload: dict[str, Any]) -> Any:
        return self.request("POST", "", payload)

    def request(self, method: str, path: str, payload: dict[str, Any] | None) -> Any:
        """None if the answer is not JSON."""
        from urllib3.exceptions import HTTPError

        key = os.environ.get(self._key_variable, "").strip()
        if not (key.isascii() and key.isprintable()):
            raise ModelError(f"{self._key_variable} holds characters that no key has")
        headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {key}"} if key else {})
        try:
            response = self._pool.request(
                method,
                self.url + path,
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
        if response.status != 200:
            detail = " ".join(data[:1000].decode(errors="replace").split())
            raise ModelError(
                f"{self.url} answered {response.status}: {(detail.replace(key, '…') if key else detail)[:200]}"
            )
        try:
            return json.loads(data)
        except (ValueError, RecursionError):
            return None
