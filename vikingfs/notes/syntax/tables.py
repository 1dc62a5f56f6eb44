"""A table's header, which each passage of its rows carries along."""

import re

from ...patterns import lazy_regex

_RULE = lazy_regex(r"[\s>]*+\|?(?:\s*+:?-++:?\s*+(?:\||$))++\s*+")
_PADDED_FROM, _LONGEST = 200, 900


def is_rule(line: str) -> bool:
    """The line below the names of the columns."""
    return "|" in line and bool(_RULE.fullmatch(line))


def as_carried(line: str) -> str:
    """A line of a header. Formatters pad it to the widest cell."""
    if len(line) < _PADDED_FROM:
        return line
    line = re.sub(" {2,}", " ", re.sub("-{4,}", "---", line))
    return line if len(line) <= _LONGEST else line[: line.rfind("|", 0, _LONGEST) + 1]
