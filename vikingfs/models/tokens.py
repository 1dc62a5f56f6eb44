"""Counts tokens for budgets, with the best vocabulary that is already on this machine."""

import hashlib
import json
import os
import tempfile
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from ..errors import ModelError
from . import hub

if TYPE_CHECKING:
    from tiktoken import Encoding

_SLICE = 400_000  # tiktoken panics on a million spaces in a row
_GPT2 = "openai-community/gpt2", "tokenizer.json"
_O200K_URL = "https://openaipublic.blob.core.windows.net/encodings/o200k_base.tiktoken"
_O200K_SHA256 = "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d"


class TokenCounter(NamedTuple):
    name: str
    count: Callable[[str], int]


def token_counter(choice: str) -> TokenCounter:
    """Never downloads."""
    if choice in ("auto", "o200k_base") and _has_o200k(_o200k_location()):
        import tiktoken

        return _counter(tiktoken.get_encoding("o200k_base"))
    if choice != "estimate" and (location := hub.cached_file(*_GPT2)) and (counter := _gpt2(location)):
        return counter
    return TokenCounter("a cautious estimate", cautious_estimate)


def download_vocabulary(choice: str) -> None:
    """`o200k_base` lives on a second host, so it is fetched only when the settings ask for it."""
    if choice == "estimate" or (choice != "gpt2" and _has_o200k(_o200k_location())):
        return
    if not hub.cached_file(*_GPT2):
        hub.fetch_file(*_GPT2)
    if choice == "o200k_base":
        import tiktoken

        try:
            tiktoken.get_encoding("o200k_base")
        except (OSError, ValueError) as error:
            raise ModelError(f"cannot download o200k_base ({type(error).__name__})") from error
        _has_o200k.cache_clear()


def cautious_estimate(text: str) -> int:
    """Above real counts on prose, code and other scripts. A word that mixes in digits or capitals counts as noise."""
    total = text.count("\n") + text.count("\t") + text.count("  ") * 2
    for word in text.split():
        letters = word.strip(".,;:!?()\"'")
        if (
            letters.isascii()
            and letters.isalpha()
            and (len(letters) == 1 or letters[1:].islower())
            and len(letters) < 16
        ):
            total += 1 + len(letters) // 4 + len(word) - len(letters)
        else:
            total += len(word.encode(errors="replace")) + (not word.isascii())
    return total


def _o200k_location() -> str:
    """tiktoken has no way to ask whether it would download."""
    default = os.environ.get("DATA_GYM_CACHE_DIR", os.path.join(tempfile.gettempdir(), "data-gym-cache"))
    return os.path.join(os.environ.get("TIKTOKEN_CACHE_DIR", default), hashlib.sha1(_O200K_URL.encode()).hexdigest())


@cache
def _has_o200k(location: str) -> bool:
    try:
        with open(location, "rb") as file:
            return os.path.dirname(location) != "" and hashlib.file_digest(file, "sha256").hexdigest() == _O200K_SHA256
    except OSError:
        return False


@cache
def _gpt2(location: str) -> TokenCounter | None:
    """tiktoken would fetch this vocabulary from a second host, so it is given the hub's copy."""
    from tiktoken import Encoding
    from tiktoken_ext.openai_public import r50k_pat_str

    # The file spells each byte that is not printable as a character from U+0100 on.
    unprintable = (byte for byte in range(256) if byte == 32 or not chr(byte).isprintable())
    spelled = dict(enumerate(unprintable, 256))
    try:
        with open(location, "rb") as file:
            vocabulary = json.load(file)["model"]["vocab"]
        ranks = {token.translate(spelled).encode("latin-1"): rank for token, rank in vocabulary.items()}
    except (OSError, ValueError, LookupError):  # a damaged file leaves the estimate
        return None
    return _counter(Encoding("gpt2", pat_str=r50k_pat_str, mergeable_ranks=ranks, special_tokens={}))


def _counter(encoding: "Encoding") -> TokenCounter:
    def count(text: str) -> int:
        return sum(len(encoding.encode_ordinary(text[at : at + _SLICE])) for at in range(0, len(text), _SLICE))

    return TokenCounter(encoding.name, count)
