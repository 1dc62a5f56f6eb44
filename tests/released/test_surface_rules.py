"""The comparison tells growth from loss."""

import pytest
from surface_of_python import parameters_of
from surface_of_schemas import describe_routes, describe_tools
from surface_rules import losses


@pytest.mark.parametrize(
    ("now", "loss"),
    [
        (lambda a, b=1, *, c=2: 0, None),
        (lambda a=0, b=1, d=3, *, e=4, c=2: 0, None),
        (lambda a, b=1, c=2: 0, None),
        (lambda a, b=1: 0, "c is gone"),
        (lambda a, d=3, b=1, *, c=2: 0, "b has moved"),
        (lambda a, *, b=1, c=2: 0, "b is now keyword_only"),
        (lambda a, b=5, *, c=2: 0, "b has lost its default"),
        (lambda a, b=1, *, c=2, d: 0, "d is new and required"),
    ],
)
def test_signatures(now, loss):
    old, new = ({"f": {"parameters": parameters_of(each)}} for each in (lambda a, b=1, *, c=2: 0, now))
    assert losses(old, new) == ([f"f: {loss}"] if loss else [])


MODE = {"type": "string", "enum": ["a", "b"]}
SIZE = {"type": "integer", "maximum": 9}


@pytest.mark.parametrize(
    ("properties", "required", "loss"),
    [
        ({"mode": MODE | {"enum": ["a", "b", "c"]}, "size": SIZE | {"maximum": 10}, "more": SIZE}, [], None),
        ({"mode": {"type": "string"}, "size": {"anyOf": [SIZE, {"type": "null"}]}}, [], None),
        ({"mode": MODE}, [], ".size is gone"),
        ({"mode": MODE | {"enum": ["a"]}, "size": SIZE}, [], ".mode takes only ['a']"),
        ({"mode": MODE, "size": {"type": "string"}}, [], ".size takes only ['string']"),
        ({"mode": MODE, "size": SIZE | {"maximum": 8}}, [], ".size has a tighter maximum"),
        ({"mode": MODE, "size": SIZE}, ["size"], ".size is now required"),
        ({"mode": MODE, "size": SIZE, "more": SIZE}, ["more"], ".more is new and required"),
    ],
)
def test_schemas(properties, required, loss):
    schemas = {"properties": {"mode": MODE, "size": SIZE}}, {"properties": properties, "required": required}
    old, new = (describe_tools([{"name": "t", "parameters": schema}]) for schema in schemas)
    assert losses(old, new) == ([f"t: {loss}"] if loss else [])


def test_routes_and_their_answers():
    def routes(method="get", **fields):
        content = {"application/json": {"schema": {"type": "array", "items": {"properties": fields}}}}
        return describe_routes({"paths": {"/r": {method: {"responses": {"200": {"content": content}}}}}})

    old = routes(size=SIZE)
    assert losses(old, routes(size=SIZE, mode=MODE)) == []
    assert losses(old, routes("post", size=SIZE)) == ["GET /r is gone"]
    assert losses(old, routes(mode=MODE)) == ["GET /r: the answer's [].size is gone"]
    assert losses(old, routes(size=MODE)) == ["GET /r: the answer's [].size is now ['string']"]


def test_bases():
    old, new = {"E": {"bases": ["ValueError"]}}, {"E": {"bases": ["OSError", "ValueError"]}}
    assert losses(old, new) == [] and losses(new, old) == ["E bases: OSError is gone"]
