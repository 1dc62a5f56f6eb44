"""`connect`: a workspace whose methods are requests, made from the table of verbs and the methods' signatures."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import wraps
from typing import Any, NoReturn, get_origin, get_type_hints

from ..errors import AccessError
from ..memory import api
from ..memory import results as memory_results
from ..verbs.table import VERBS, Verb
from ..workspace import Workspace
from .connection import Connection

_OWN = ("close",)


@dataclass(frozen=True)
class _Text:
    text: str


def connect(url: str, token: str | None = None, *, timeout: float | None = None) -> Workspace:
    """The workspace that a server has at `url`. Nothing is sent before the first verb.

    Without a `token`, it is VIKINGFS_TOKEN, or the one that `install` stored. `timeout` is the longest wait for an
    answer, in seconds.
    """
    return Remote(Connection(url, token, timeout))


def needs_the_disk(what: str, url: str) -> AccessError:
    return AccessError(f"{what} needs the workspace's own disk, so it cannot go through {url}; run it on that machine")


class Remote(Workspace):
    def __init__(self, connection: Connection):
        self.connection = connection
        self._redirect(self, "")
        for group in {name.partition(".")[0] for name in VERBS if "." in name}:
            kind = get_type_hints(getattr(Workspace, group).func, localns=vars(api))["return"]
            setattr(self, group, verbs := object.__new__(kind))
            self._redirect(verbs, f"{group}.")

    @property
    def root(self) -> str:
        """The server's URL."""
        return self.connection.url

    def close(self) -> None:
        """Let go of the connections."""
        self.connection.close()

    def __getattr__(self, name: str) -> Any:
        if name == "_engine":  # as `Tokens`, `Tools` and `serve` want it
            raise needs_the_disk("this", self.root)
        raise AttributeError(f"a workspace has no attribute {name!r}")

    def _listing_hints(self, where: Sequence[str] | None, sort: str) -> list[str]:
        answer = self.connection.post("/client/hints", {"where": where, "sort": sort}, writes=False)
        hints: list[str] = self.connection.result(list[str], answer)
        return hints

    def _redirect(self, owner: object, prefix: str) -> None:
        for name, _ in inspect.getmembers(type(owner), inspect.isfunction):
            if not name.startswith("_") and name not in _OWN:
                method, verb = getattr(owner, name), VERBS.get(prefix + name)
                call = _request(self.connection, verb, method) if verb else _refusal(prefix + name, self.root)
                setattr(owner, name, wraps(method)(call))


def _refusal(name: str, url: str) -> Callable[..., Any]:
    def refuse(*_: object, **__: object) -> NoReturn:
        raise needs_the_disk(f"`{name.removesuffix('_from')}`", url)

    return refuse


def _request(connection: Connection, verb: Verb, method: Callable[..., Any]) -> Callable[..., Any]:
    def request(*arguments: object, **options: object) -> Any:
        sent = _arguments(verb, inspect.signature(method).bind(*arguments, **options))
        writes = verb.always_writes or sent.get(verb.writes_with) is not None
        answer = connection.post(f"/api/v1/{verb.name.replace('.', '/')}", sent, writes=writes)
        kind = get_type_hints(method, localns=vars(memory_results))["return"]
        return connection.result(_Text, answer).text if kind is str else connection.result(kind, answer)

    return request


def _arguments(verb: Verb, bound: inspect.BoundArguments) -> dict[str, Any]:
    """Only what is not the default, so that an older server can take it."""
    sent = {}
    for name, parameter in bound.signature.parameters.items():
        value = bound.arguments.get(name, parameter.default)
        is_default = value == parameter.default or (value is None and parameter.default == ())
        if name in verb.omit:
            if not is_default and value != verb.defaults.get(name, parameter.default):
                raise AccessError(f"{verb.name} takes no `{name}` through a server: {verb.omit[name]}")
        elif not is_default or name in verb.defaults:  # there the server's default is not Python's
            is_one_of_many = isinstance(value, str) and get_origin(parameter.annotation) in (Iterable, Sequence)
            sent[name] = [value] if is_one_of_many else value
    return sent
