"""A note's bytes and text, with errors that name it."""

from ..errors import UnreadableError
from ..notes.text import Source, decode
from .files import Content, read_file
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


def read_text(target: Target) -> str:
    return text_source(target, read_content(target).data).text
