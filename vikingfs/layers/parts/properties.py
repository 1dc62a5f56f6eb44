"""A note's properties, from its frontmatter and its `key:: value` lines."""

import re
from datetime import date
from typing import NamedTuple

from ...models.estimate import clip
from ...notes.dates import period, spoken
from ...notes.markdown import Document
from ...notes.plain import plain
from ...notes.syntax.packed import PACKED
from ...patterns import lazy_regex
from ..sentences import FIELD_LINE
from ..words import listed, singular

_TYPES = ("type", "kind", "class", "fileclass")
_CATEGORIES = ("categories", "category")
_MAKERS = {
    **dict.fromkeys(("author", "authors", "artist", "creator", "by", "writer"), "by"),
    **dict.fromkeys(("maker", "brand", "manufacturer"), "made by"),
    "director": "directed by",
    "host": "hosted by",
    "designer": "designed by",
    "developer": "developed by",
}
_OTHERS = {
    **dict.fromkeys(("rating", "score", "stars", "my rating"), "rated"),
    **dict.fromkeys(("people", "attendees", "participants", "with"), "with"),
    **dict.fromkeys(("loc", "location", "city"), "in"),
    "cast": "starring",
    "due": "due",
    "aliases": "also called",
    "alias": "also called",
}
_HOUSEKEEPING = lazy_regex(
    r"(?:date )?(?:created|modified|updated|exported)(?: (?:at|on|date|time))?|.*\b(?:id|uid|uuid|plugin)|css ?class(?:es)?"
    r"|title|index|peer|overview|layout|slug|permalink|publish|draft|share|icon|colou?r|cover|image|banner.*|poster|thumbnail|weight"
    r"|coordinates|collapsed|card .*|obsidian.*|sidebar.*|nav .*|toc|lang|version|imdb.*|isbn.*"
)
_ADDRESS = lazy_regex(r"\w+://|www\.|.*\.(?:png|jpe?g|gif|webp|svg)\]*$")
_ISO_DAY = lazy_regex(r"(\d{4}-\d\d-\d\d)(?:[T ][\d:.+Z-]+)?")
_NO_VALUE = ("", "null", "none", "~", "n/a", "-", "[[]]")
_LINES_READ = 60
_VALUES_NAMED = 4


class Properties(NamedTuple):
    kind: str
    """What the note is of, such as "movie"."""
    values: dict[str, list[str]]
    """Those that tell a reader something, as plain text."""
    blank: list[str]

    @property
    def rating(self) -> int:
        given = next((found[0] for key, found in self.values.items() if _OTHERS.get(key) == "rated"), "")
        return int(number[0]) if (number := re.match(r"[0-9]{1,3}", given)) else len(given[:5])  # or a row of stars

    def headline(self) -> list[str]:
        """The clauses that say what it is, who made it, how good it is and how far along."""
        values = self.values
        details = [value for key in (*_TYPES, "year") for value in values.get(key, ())[:1]] if self.kind else []
        what = self.kind + (f" ({', '.join(details)})" if details else "")
        makers = [f"{_MAKERS[key]} {_some(values[key])}" for key in values if key in _MAKERS]
        rating = [f"rated {values[key][0]}" for key in values if _OTHERS.get(key) == "rated"]
        status = [_clause("status", values["status"])] if "status" in values else []
        return [*filter(None, [", ".join(filter(None, [what, *makers[:1]]))]), *makers[1:], *rating, *status]

    def details(self) -> list[str]:
        """A clause for each of the rest."""
        told = (*_MAKERS, "tags", "status", *((*_TYPES, "year") if self.kind else ()))
        values = {key: found for key, found in self.values.items() if key not in told and _OTHERS.get(key) != "rated"}
        days = [_day(values.get(key, [""])[0]) for key in ("start", "end")]
        span = [period(*days)] if all(days) else []
        rest = [_clause(key, found) for key, found in values.items() if not span or key not in ("start", "end")]
        return span + rest

    def as_written(self) -> list[str]:
        """With no English of ours."""
        return [
            *filter(None, [self.kind]),
            *(f"{key}: {', '.join(found)}" for key, found in self.values.items() if key != "tags"),
        ]


def properties_of(document: Document) -> Properties:
    written = {key: [*values] for key, values in document.frontmatter.fields.items()}
    for block in document.blocks[:6]:
        for line in document.lines[block.start - 1 : min(block.end, _LINES_READ)] if block.kind == "text" else ():
            if "::" in line and (field := FIELD_LINE.match(line)):
                written.setdefault(field[1].lower(), []).append(field[2])
    values, blank = {}, []
    for name, given in written.items():
        key = " ".join(plain(name.replace("_", " ").replace("-", " ").replace(".", " ")).split())
        if key and not _HOUSEKEEPING.fullmatch(key):
            texts = (plain(value[:300]) for value in given if not _ADDRESS.match(value) and not PACKED.search(value))
            if found := [text for text in texts if text.lower() not in (*_NO_VALUE, document.title.lower())]:
                values[key] = found
            elif not any(given):
                blank.append(key)
    return Properties(_take_kind(values, written), values, blank)


def _take_kind(values: dict[str, list[str]], written: dict[str, list[str]]) -> str:
    """A blog's category is its subject. One that is a link or a plural is a kind."""
    for key in *_CATEGORIES, *_TYPES:
        if key in values and len((word := values[key][0]).split()) <= 3 and word[0].isalpha():
            is_plural = singular(word) != word
            if key in _TYPES or is_plural or "[[" in "".join(written.get(key, ())):
                del values[key]
                values |= {name: [_as_noun(values[name][0])] for name in _TYPES if name in values}
                return _as_noun(word)
    tags = [tag.lstrip("#").rpartition("/")[2] for tag in values.get("tags", ())]
    return _as_noun(tags[0]) if len(values) > 3 and tags and tags[0].isalpha() else ""


def _as_noun(word: str) -> str:
    words = singular(word).replace("_", " ").replace("-", " ").split()
    return " ".join(each if each.isupper() else each.lower() for each in words)


def _day(value: str) -> str:
    try:
        return date.fromisoformat(found[1]).isoformat() if (found := _ISO_DAY.fullmatch(value)) else ""
    except ValueError:
        return ""


def _some(values: list[str]) -> str:
    named = [spoken(day) if (day := _day(value)) else clip(value, 25) for value in values[:_VALUES_NAMED]]
    return listed([*named, *([f"{len(values) - len(named)} more"] if values[_VALUES_NAMED:] else [])]).rstrip(".")


def _clause(key: str, values: list[str]) -> str:
    if (answer := values[0].lower()) in ("true", "false"):
        return key if answer == "true" else f"{key}: no"
    if key == "date" and _day(values[0]):
        return f"on {_some(values)}"
    return f"{_OTHERS[key]} {_some(values)}" if key in _OTHERS else f"{key}: {_some(values)}"
