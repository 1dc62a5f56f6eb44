"""Describes the public Python names. A class is named by where a program finds it, not by the module it lies in."""

import inspect
import pkgutil
from dataclasses import fields, is_dataclass

import vikingfs
from vikingfs import agents, errors, results, server
from vikingfs.memory import results as memory_results

_GROUPS = ("memory", "session", "peer", "fact", "skill", "review")


def reached_by_calling(ws, scratch):
    """The verb groups and the importers' results have no public module."""
    source = scratch / "broken.pdf"
    source.write_bytes(b"not a PDF")
    imported = ws.add(source, dry_run=True)
    groups = {f"ws.{group}": type(getattr(ws, group)) for group in _GROUPS}
    return groups | {"Imported": type(imported), "Skipped": type(imported.failed[0])}


def public_names(reached):
    names = [f"{module.__name__}:{name}" for module in (vikingfs, agents, server) for name in module.__all__]
    for module in errors, results, memory_results:
        own = (name for name, value in vars(module).items() if getattr(value, "__module__", "") == module.__name__)
        names += [f"{module.__name__}:{name}" for name in own if not name.startswith("_")]
    return [*names, *reached]


def parameters_of(function):
    return [
        {"name": each.name, "kind": each.kind.name.lower()}
        | ({} if each.default is each.empty else {"default": repr(each.default)})
        for each in inspect.signature(function).parameters.values()
        if each.name != "self"
    ]


def _members(cls):
    names = [name for name in dir(cls) if not name.startswith("_") or name in ("__enter__", "__exit__")]
    methods = {name for name in names if inspect.isfunction(getattr(cls, name)) and not name.startswith("_")}
    return {name: {"parameters": parameters_of(getattr(cls, name))} if name in methods else {} for name in names}


def _describe(name, value):
    if not inspect.isclass(value):
        return {"parameters": parameters_of(value)}
    bases = [base.__name__ for base in value.__mro__[1:-1]]
    if issubclass(value, Exception):
        return {"bases": bases}
    if is_dataclass(value):
        return {"bases": bases, "fields": [field.name for field in fields(value)], "parameters": parameters_of(value)}
    # A program gets a group from its workspace, and never makes one.
    return {"members": _members(value)} | ({} if name.startswith("ws.") else {"parameters": parameters_of(value)})


def describe_python(names, reached):
    """Leaves out the names that are gone, for the comparison to report."""
    described = {}
    for name in names:
        try:
            value = pkgutil.resolve_name(name) if ":" in name else reached[name]
        except (ImportError, AttributeError):
            continue
        described[name] = _describe(name, value)
    return described
