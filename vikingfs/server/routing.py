"""A route for each verb of the table. Its method's parameters become the query, or the JSON body."""

import inspect
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import reduce
from operator import or_
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, get_args, get_origin, get_type_hints

from fastapi import APIRouter, Query, Request, Response, Security
from fastapi.security import HTTPBearer
from pydantic import ConfigDict, create_model

from ..errors import InputError
from ..memory import results as memory_results
from ..models.estimate import estimate_tokens
from ..uri import ROOT, to_uri
from ..verbs.access import Access
from ..verbs.table import CHOICES, VERBS, Verb
from ..workspace import Workspace
from .responses import Failure, json_response


@dataclass(frozen=True)
class Text:
    uri: str
    text: str
    tokens: int
    hash: str = ""
    """Of the whole file, for `expected_hash`."""


def router_for(workspace: Workspace) -> APIRouter:
    router = APIRouter(
        prefix="/api/v1",
        dependencies=[Security(HTTPBearer(auto_error=False))],  # for the description; the guard does the checking
        responses={"4XX": {"model": Failure, "description": "The error names the cause."}},
    )
    owner = Access(workspace)
    for verb in VERBS.values():
        _add_route(router, verb, owner, in_body=verb.always_writes)
        if not verb.always_writes:  # a query has room for neither a long text nor a mapping
            _add_route(router, verb, owner, in_body=True)
    return router


def _sent_as(kind: Any) -> Any:
    """Of the forms that Python takes for an argument, the one that a query or JSON carries."""
    if isinstance(kind, UnionType):
        options = get_args(kind)
        if listed := [option for option in options if get_origin(option) in (Iterable, Sequence)]:
            return _sent_as(listed[0])
        return options[0] | None if NoneType in options else options[0]
    if get_origin(kind) in (Iterable, Sequence):
        return tuple.__class_getitem__((_sent_as(get_args(kind)[0]), ...))
    return dict[str, Any] if get_origin(kind) is Mapping else kind


def _in_json(kind: Any) -> Any:
    """All the forms that Python takes, as JSON has them. A date comes as text."""
    if isinstance(kind, UnionType):
        return reduce(or_, (_in_json(option) for option in get_args(kind) if option is not date))
    if get_origin(kind) in (Iterable, Sequence):
        return tuple.__class_getitem__((_in_json(get_args(kind)[0]), ...))
    return _sent_as(kind)


def _field(parameter: inspect.Parameter, in_body: bool) -> tuple[Any, Any]:
    if parameter.name == "under":  # once, or repeated
        return list[str] | str, parameter.default
    form = _in_json if in_body else _sent_as
    kind = Literal[CHOICES[parameter.name]] if parameter.name in CHOICES else form(parameter.annotation)
    if parameter.default is parameter.empty:
        return kind, ...
    return kind, () if get_origin(kind) is tuple else parameter.default


def _answer(access: Access, verb: Verb, given: dict[str, Any]) -> object:
    if huge := [key for key, value in given.items() if isinstance(value, int) and abs(value) > 10**9]:
        raise InputError(f"{huge[0]} is over 1,000,000,000")
    # The hash is taken first: if the file changes in between, a save fails rather than overwrites.
    digest = access.call("stat", {"uri": access.node(given["uri"]).uri}).hash if verb.name == "read" else ""
    result = access.call(verb.name, given)
    if not isinstance(result, str):
        return result
    uri = access.place(given["uri"])
    return Text(uri if uri.startswith(ROOT) else to_uri(uri), result, estimate_tokens(result), digest)


def _add_route(router: APIRouter, verb: Verb, owner: Access, *, in_body: bool) -> None:
    def endpoint(request: Request, arguments: Any = None) -> Response:
        return json_response(_answer(request.scope["access"], verb, dict(arguments or ())))

    name, method = verb.name.replace(".", "_"), owner.method(verb)
    parameters = [inspect.Parameter("request", inspect.Parameter.KEYWORD_ONLY, annotation=Request)]
    fields: dict[str, Any] = {key: _field(parameter, in_body) for key, parameter in owner.parameters(verb).items()}
    if fields:
        model = create_model(f"{name}_arguments", __config__=ConfigDict(extra="forbid"), **fields)
        annotation = model if in_body else Annotated[model, Query()]
        parameters.append(inspect.Parameter("arguments", inspect.Parameter.KEYWORD_ONLY, annotation=annotation))
    endpoint.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    result = get_type_hints(method, localns=vars(memory_results))["return"]
    router.add_api_route(
        f"/{verb.name.replace('.', '/')}",
        endpoint,
        methods=["POST" if in_body else "GET"],
        include_in_schema=in_body == verb.always_writes,
        name=name,
        operation_id=name,
        description=inspect.getdoc(method),
        response_model=Text if result is str else result,
    )
