"""Turns a plain function of an `Access` into a route. Its other parameters become the query, or the JSON body."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, Query, Request, Response, Security
from fastapi.security import HTTPBearer
from pydantic import ConfigDict, create_model

from ..agents.access import Access
from ..errors import InputError
from .responses import Failure, json_response

Verb = TypeVar("Verb", bound=Callable[..., Any])

router = APIRouter(
    prefix="/api/v1",
    dependencies=[Security(HTTPBearer(auto_error=False))],  # for the description; the guard does the checking
    responses={"4XX": {"model": Failure, "description": "The error names the cause."}},
)


def _route(method: str, path: str, verb: Verb) -> Verb:
    signature = inspect.signature(verb)
    fields: dict[str, Any] = {
        name: (parameter.annotation, ... if parameter.default is parameter.empty else parameter.default)
        for name, parameter in list(signature.parameters.items())[1:]
    }
    name = path.replace("/", "_")
    model = create_model(f"{name}_arguments", __config__=ConfigDict(extra="forbid"), **fields)

    def endpoint(request: Request, arguments: Any = None) -> Response:
        access: Access = request.scope["access"]
        if method == "POST":
            access.require_writing()
        given = dict(arguments or ())
        if huge := [key for key, value in given.items() if isinstance(value, int) and abs(value) > 10**9]:
            raise InputError(f"{huge[0]} is over 1,000,000,000")
        with access.discreetly():
            return json_response(verb(access, **given))

    parameters = [inspect.Parameter("request", inspect.Parameter.KEYWORD_ONLY, annotation=Request)]
    annotation = Annotated[model, Query()] if method == "GET" else model
    parameters += [inspect.Parameter("arguments", inspect.Parameter.KEYWORD_ONLY, annotation=annotation)] * bool(fields)
    endpoint.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    router.add_api_route(
        f"/{path}",
        endpoint,
        methods=[method],
        name=name,
        operation_id=name,
        description=verb.__doc__,
        response_model=signature.return_annotation,
    )
    return verb


def get(path: str) -> Callable[[Verb], Verb]:
    return lambda verb: _route("GET", path, verb)


def post(path: str) -> Callable[[Verb], Verb]:
    """Every POST writes, so a read-only token gets none."""
    return lambda verb: _route("POST", path, verb)
