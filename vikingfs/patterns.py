"""Regular expressions that are compiled on first use. Compiling them all would double the time of a cold `ls`."""

import re
from typing import Any, cast


class _LazyPattern:
    def __init__(self, pattern: str, flags: int):
        self.pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> Any:
        value = getattr(re.compile(self.pattern, self._flags), name)
        setattr(self, name, value)  # later calls go straight to the compiled pattern
        return value


def lazy_regex(pattern: str, flags: int = 0) -> re.Pattern[str]:
    return cast("re.Pattern[str]", _LazyPattern(pattern, flags))
