"""Counts tokens for budgets, with the best vocabulary that is already on this machine."""

import hashlib
import os
import tempfile
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from ..errors import ModelError
from . import hub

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

        encoding = tiktoken.get_encoding("o200k_base")
        return TokenCounter("o200k_base", lambda text: len(encoding.encode_ordinary(text)))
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
    from tokenizers import Tokenizer

    try:
        tokenizer = Tokenizer.from_file(location).compile()
    except Exception:  # noqa: BLE001 - the library raises bare exceptions; a damaged file leaves the estimate
        return None
    return TokenCounter(
        "gpt2", lambda text: len(tokenizer.encode(text, padding=None, truncation=None, encode_special_tokens=True))
    )
