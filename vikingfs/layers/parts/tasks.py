"""A note's tasks: check boxes, the cards of a board, and Logseq's keywords."""

from typing import NamedTuple

from ...models.estimate import clip, estimate_tokens
from ...notes.markdown import Document
from ...patterns import lazy_regex
from ..sentences import TASK, readable
from ..words import counted

_DUE = lazy_regex(r"(?:📅 ?|@\{|\[due:: ?)(\d{4}-\d\d-\d\d)[}\]]?")
_PLUGIN_MARKS = lazy_regex(
    r"[➕⏳🛫✅❌]️? ?\d{4}-\d\d-\d\d|🔁[\w ,]*|[⏫🔼🔽🔺⏬]️?|\[#[ABC]\]|@@?\{[^{}]*\}|(?<!\S)#[^\W\d][\w/-]*"
)
_DONE_COLUMN = lazy_regex(r"(?i)\W*(?:done|completed?|finished|archived?)\W*")
_DONE, _DROPPED = ("x", "X", "DONE"), ("-", "CANCELED", "CANCELLED")
_BOX = lazy_regex(r"\[[ xX/>!?]\]")
_KEYWORDS = ("TODO", "DONE", "DOING", "NOW", "LATER", "WAITING")
_MOST_READ = 12


class Tasks(NamedTuple):
    open: list[str]
    done: list[str]
    """Both as markdown."""

    def sentence(self, tokens: int, *, in_english: bool) -> str:
        """What is open. What is done gets the room that is left."""
        if not in_english:
            boxes = [
                f"{box} {_text(task)}" for box, tasks in zip("☐☑", self, strict=True) for task in tasks[:_MOST_READ]
            ]
            shown = _fitting(boxes, tokens)
            return " ".join(shown) + (" …" if len(shown) < len(self.open) + len(self.done) else "")
        opening = f"{counted(len(self.open), 'open task')}: {_some(self.open, tokens - 12)}." if self.open else ""
        left = tokens - estimate_tokens(opening) - 6
        if not self.done:
            return opening
        if not opening:
            return f"{'All done' if len(self.done) > 1 else 'Done'}: {_some(self.done, min(left, 40))}."
        return f"{opening} {f'Done: {_some(self.done, min(left, 25))}' if left > 15 else f'{len(self.done)} done'}."


def tasks_of(document: Document) -> Tasks:
    tasks, blocks = Tasks([], []), document.blocks
    text = document.text(blocks[0].start, blocks[-1].end) if blocks else ""
    may_have_tasks = _BOX.search(text) or any(mark in text for mark in _KEYWORDS)
    is_done_column = False
    for block in blocks if may_have_tasks else ():
        if block.kind == "heading":
            is_done_column = "kanban-plugin" in document.frontmatter.fields and bool(
                _DONE_COLUMN.fullmatch(block.title)
            )
        for line in document.lines[block.start - 1 : block.end] if block.kind == "text" else ():
            if (task := TASK.match(line)) and any(map(str.isalnum, line[task.end() : task.end() + 200])):
                state = task[1] or task[2]
                if state not in _DROPPED:
                    (tasks.done if state in _DONE or is_done_column else tasks.open).append(line[task.end() :])
    return tasks


def _text(task: str) -> str:
    text = readable(_PLUGIN_MARKS.sub("", _DUE.sub(r"(due \1)", task[:1000].replace("<br>", ", "))))
    return clip(text.replace(" ,", ",").rstrip(" .;,") or readable(task), 22)


def _fitting(texts: list[str], tokens: int) -> list[str]:
    """At least one."""
    kept = texts[:1]
    while texts[len(kept) :] and estimate_tokens("; ".join(texts[: len(kept) + 1])) <= tokens:
        kept.append(texts[len(kept)])
    return kept


def _some(tasks: list[str], tokens: int) -> str:
    named = _fitting([*map(_text, tasks[:_MOST_READ])], tokens - 4)
    return "; ".join(named) + (f"; and {len(tasks) - len(named)} more" if len(named) < len(tasks) else "")
