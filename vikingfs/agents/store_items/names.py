"""The names of a store's folders and files. No two texts get names that any file system takes for the same."""

import re
from contextlib import suppress
from hashlib import sha256
from itertools import takewhile
from unicodedata import category, is_normalized, normalize
from urllib.parse import unquote

_MOST_BYTES, _KEPT_BYTES = 120, 60
# Windows' devices, and the folders that a workspace leaves out. Stored names depend on this, so it cannot change.
_RESERVED = re.compile(r"(?:con|prn|aux|nul|(?:com|lpt)\d|node_modules|__pycache__|site-packages) *(?:\.|$)", re.I)
_CUT = re.compile(r"==[0-9a-f]{32}\b")


def name_for(text: str) -> str:
    name = _escaped(text, only_ascii=False)
    if not (is_normalized("NFC", text) and is_normalized("NFC", name)):
        name = _escaped(text, only_ascii=True)
    if is_reserved := _RESERVED.match(normalize("NFKC", name)):
        name = name.replace(".", "%2E")
    # Not after `~`, which could give another file's short name on Windows.
    capitals = sum(1 << place for place, char in enumerate(text[:_MOST_BYTES]) if char != char.lower())
    if capitals or is_reserved or not name:
        name += f"={capitals:x}"
    if len(name.encode()) <= _MOST_BYTES:
        return name
    digest = sha256(text.encode(errors="surrogatepass")).hexdigest()[:32]
    return f"{name.encode()[:_KEPT_BYTES].decode(errors='ignore')}=={digest}"


def text_for(name: str) -> str:
    """A name that a person chose stands for itself. So does one that was cut, for want of the rest."""
    with suppress(UnicodeDecodeError):
        if "%" in name or "=" in name:
            text = unquote(name.partition("=")[0], errors="surrogatepass")
            return text if name_for(text) == name else name
    return name


def is_cut(name: str) -> bool:
    return bool(_CUT.search(name))


def pattern_for(text: str) -> str:
    """A glob for its name, and for the text itself as a person would name a file."""
    name = name_for(text)
    if name == text and "." not in text:
        return name
    shared = takewhile(lambda pair: pair[0] == pair[1] != ".", zip(name, text, strict=False))
    return "".join(char for char, _ in shared) + "*"


def _escaped(text: str, *, only_ascii: bool) -> str:
    def is_kept(place: int, char: str) -> bool:
        if not char.isascii():
            return not only_ascii and category(char)[0] in "LMN" and _has_simple_case(char)
        is_inner = 0 < place < len(text) - 1
        return char.isalnum() or char in "-_@+" or (char in ". " and is_inner)

    return "".join(
        char if is_kept(place, char) else "".join(f"%{byte:02X}" for byte in char.encode(errors="surrogatepass"))
        for place, char in enumerate(text)
    )


def _has_simple_case(char: str) -> bool:
    """Unlike ß or a dotless i, which file systems take for other letters."""
    lower = char.lower()
    return len(lower) == 1 and char in (lower, lower.upper()) and lower == lower.casefold() == lower.upper().lower()
