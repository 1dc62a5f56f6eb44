"""Token budgets, given outright or as a share of a model's context window."""

from ..errors import InputError

_LARGEST_WINDOW = 320_000


def budget_of(budget: int | None, context_window: int | None, default: int = 1000, share: int = 20) -> int:
    for name, value in ("budget", budget), ("context_window", context_window):
        if value is not None and (not isinstance(value, int) or value < 1):
            raise InputError(f"{name} must be a whole number of tokens from 1, not {value!r}")
    if context_window is None:
        return min(budget or default, 10**9)
    return min(max(context_window // share, 1), budget or _LARGEST_WINDOW // share)
