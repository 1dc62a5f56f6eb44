"""What the lines of a transcript so far mean for the next. It is stored between hooks, and so holds no words."""

from dataclasses import dataclass, field


@dataclass
class Reading:
    is_subagent: bool | None = None
    shell_call: str = ""
    follows_caveat: bool = False

    parent: str = ""
    """The session that this one was forked from, if the transcript says so."""
    turn: str = ""
    counts: dict[str, int] = field(default_factory=dict)
    """Of that turn's messages, by kind."""
    first_own_turn: str = ""
    """Ids sort by time, and a subagent may begin with copies of its parent's turns."""
    is_left_out: bool = False
