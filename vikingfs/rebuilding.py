"""Makes results of their JSON. pydantic could do this, but importing it takes longer than a search."""

import dataclasses
from types import UnionType
from typing import Any, get_args, get_origin


def rebuilt(kind: Any, value: Any) -> Any:
    """Fields that `kind` lacks are passed over, as they come from a newer version. A misfit is a TypeError."""
    if isinstance(kind, UnionType):
        return rebuilt(min(get_args(kind), key=lambda option: _misfits(option, value)), value)
    shape = dict if dataclasses.is_dataclass(kind) else get_origin(kind)
    if shape in (list, dict) and not isinstance(value, shape):
        raise TypeError(f"it has {type(value).__name__} in place of {shape.__name__}")
    if shape is list:
        return [rebuilt(get_args(kind)[0], item) for item in value]
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        return kind(**{f.name: rebuilt(f.type, value[f.name]) for f in dataclasses.fields(kind) if f.name in value})
    return value


def _misfits(kind: Any, value: Any) -> int:
    """How many fields only one of the two has."""
    if get_origin(kind) is list and isinstance(value, list) and value:
        return _misfits(get_args(kind)[0], value[0])
    if dataclasses.is_dataclass(kind) and isinstance(value, dict):
        return len({field.name for field in dataclasses.fields(kind)} ^ value.keys())
    return 0
