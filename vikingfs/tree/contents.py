"""A note's bytes and text, with errors that name it."""

from ..documents.formats import format_of
from ..errors import UnreadableError
from ..notes.text import Source, decode
from .files import Content, read_file
from .home import Home
from .ignore import Rules
from .paths import Target


def text_source(target: Target, data: bytes) -> Source:
    try:
        return decode(data)
    except UnreadableError as error:
        raise UnreadableError(f"{target.uri} is not a text note: {error}") from None


def read_content(target: Target) -> Content:
    try:
        return read_file(target.location)
    except UnreadableError as error:
        raise UnreadableError(f"{target.uri} cannot be read: {error}") from None


def read_text(home: Home, target: Target) -> str:
    """Converts a document each time. Whoever has the index at hand calls `browse.texts.text_of`."""
    data = read_content(target).data
    if (kind := format_of(target.path)) and Rules(home).is_converted(target.path):
        from ..documents.converter import convert

        try:
            return convert(kind, data).text
        except UnreadableError as error:
            raise UnreadableError(f"{target.uri} cannot be read: {error}") from None
    return text_source(target, data).text
