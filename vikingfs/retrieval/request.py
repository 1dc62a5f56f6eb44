"""What a caller asks of a search, checked once."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import cast

from .. import limits
from ..checks import one_of
from ..errors import InputError
from ..index.queries import Scope
from ..uri import is_unicode

MODES = ("tree", "flat", "deep")
LAYERS = ("full", "abstract", "overview")
_LARGEST_WINDOW = 320_000


@dataclass(frozen=True)
class Request:
    query: str
    under: str | Sequence[str]
    limit: int
    mode: str
    layer: str = "full"
    filters: Scope = field(default_factory=Scope)
    recent: bool = False
    project: str = ""
    is_listing: bool = False
    """It needs no trace, and fewer files, as each takes more room in the answer."""
    require: Sequence[str] = ()
    without: Sequence[str] = ()
    """Words or phrases that a hit's note must hold, and must not."""

    def __post_init__(self) -> None:
        if not isinstance(self.query, str):
            raise InputError(f"the query must be text, not {type(self.query).__name__}")
        if not isinstance(self.project, str) or not is_unicode(self.project):
            raise InputError(f"project must be a name, not {self.project!r}")
        if len(self.query) > limits.QUERY_CHARS:
            raise InputError(f"the query is longer than the limit of {limits.QUERY_CHARS:,} characters; shorten it")
        if not isinstance(self.limit, int) or self.limit < 1:
            raise InputError(f"limit must be a whole number from 1, not {self.limit!r}")
        one_of(self.mode, MODES, "mode")
        one_of(self.layer, LAYERS, "layer")
        for name in "require", "without":
            object.__setattr__(self, name, _words(name, getattr(self, name)))
        object.__setattr__(self, "query", self.query.encode(errors="replace").decode().strip())
        object.__setattr__(self, "limit", min(self.limit, 1_000_000))

    @property
    def subtrees(self) -> Sequence[str]:
        return self.under if isinstance(self.under, list | tuple) and self.under else [cast(str, self.under)]


def _words(name: str, given: object) -> tuple[str, ...]:
    words = [given] if isinstance(given, str) else given or ()
    if not isinstance(words, list | tuple) or not all(
        isinstance(word, str) and is_unicode(word) and any(map(str.isalnum, word)) for word in words
    ):
        raise InputError(f"{name} must be words or phrases, not {given!r}")
    if sum(map(len, words)) > limits.QUERY_CHARS:
        raise InputError(f"{name} is longer than the limit of {limits.QUERY_CHARS:,} characters; shorten it")
    return tuple(words)


def budget_of(budget: int | None, context_window: int | None, default: int = 1000, share: int = 20) -> int:
    """Given outright, or as a share of a model's context window."""
    for name, value in ("budget", budget), ("context_window", context_window):
        if value is not None and (not isinstance(value, int) or value < 1):
            raise InputError(f"{name} must be a whole number of tokens from 1, not {value!r}")
    if context_window is None:
        return min(budget or default, 10**9)
    return min(max(context_window // share, 1), budget or _LARGEST_WINDOW // share)
