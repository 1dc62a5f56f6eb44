"""Results and errors as JSON."""

import json
from dataclasses import dataclass

from starlette.responses import Response

from .. import errors

# The first that fits decides.
_STATUS: list[tuple[type[Exception], int]] = [
    (errors.NotFoundError, 404),
    (errors.ExistsError, 409),
    (errors.ConflictError, 409),
    (errors.AccessError, 403),
    (errors.ConfigError, 503),
    (errors.TooSlowError, 408),
    (errors.ModelError, 502),
    (errors.StorageError, 507),
]


@dataclass(frozen=True)
class Failure:
    error: str
    type: str


def json_response(value: object, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    """In ASCII, since a message may hold half a surrogate pair."""
    return Response(json.dumps(value, default=vars), status, headers, "application/json")


def refusal(status: int, kind: str, message: str, headers: dict[str, str] | None = None) -> Response:
    return json_response(Failure(message, kind), status, headers)


def error_response(error: errors.VikingError) -> Response:
    status = next((status for kind, status in _STATUS if isinstance(error, kind)), 400)
    return refusal(status, type(error).__name__, str(error))
