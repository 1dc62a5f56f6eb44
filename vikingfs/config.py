"""The settings in `.vikingfs/config.toml`."""

import tomllib
from collections.abc import Collection
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any

from .errors import ConfigError

FORMAT = 1
DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
DEFAULT_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
PROGRAMS = ("claude", "codex")
LANGUAGES = (
    *("arabic", "danish", "dutch", "english", "finnish", "french", "german", "greek", "hungarian", "italian"),
    *("norwegian", "portuguese", "romanian", "russian", "spanish", "swedish", "tamil", "turkish", "none", "auto"),
)

TEMPLATE = f"""\
format = {FORMAT}

# include = ["*.rst", "*.org"]   # index these as well as markdown and plain text
# source_code = false            # true: index source files too, split at their definitions
# language = "auto"              # words are stemmed by each note's language; or name one, or "none"
# sidecars = true                # false: write no .abstract.md or .overview.md

# [embedding]
# model = "{DEFAULT_MODEL}"   # a Hugging Face name, a folder or "none"; unless set, the notes' language decides

# [chat]                         # optional; the key is read from VIKINGFS_CHAT_KEY. See also `vikingfs chat`
# endpoint = "http://localhost:11434/v1"
# model = "llama3.2"
"""


@dataclass(frozen=True)
class EmbeddingConfig:
    model: str = DEFAULT_MODEL
    file: str = ""
    pooling: str = "auto"
    query_prefix: str = ""
    document_prefix: str = ""
    max_tokens: int = 256
    endpoint: str = ""


@dataclass(frozen=True)
class ChatConfig:
    endpoint: str = ""
    model: str = ""
    timeout: int = 60
    max_calls: int = 100
    batch: int = 1

    @property
    def description(self) -> str:
        return f"{self.model} at {self.endpoint}"


@dataclass(frozen=True)
class ProgramConfig:
    """A chat model that is a program. It is no part of `Config`, as a workspace must not choose what is run."""

    program: str = "claude"
    path: str = ""
    model: str = ""
    arguments: tuple[str, ...] = ()
    timeout: int = 300
    max_calls: int = 10
    batch: int = 8

    @property
    def description(self) -> str:
        return f"{self.model} through {self.program}"


@dataclass(frozen=True)
class MemoryConfig:
    memory_tokens: int = 800
    user_tokens: int = 500


@dataclass(frozen=True)
class CaptureConfig:
    exclude_projects: tuple[str, ...] = ()
    exclude_tools: tuple[str, ...] = ()


@dataclass(frozen=True)
class Config:
    format: int = FORMAT
    include: tuple[str, ...] = ()
    language: str = "auto"
    sidecars: bool = True
    tokenizer: str = "auto"
    embedding: EmbeddingConfig = field(default_factory=EmbeddingConfig)
    chat: ChatConfig = field(default_factory=ChatConfig)
    memory: MemoryConfig = field(default_factory=MemoryConfig)
    capture: CaptureConfig = field(default_factory=CaptureConfig)
    source_code: bool = False
    reranker: str = "auto"


_CHOICES: dict[str, tuple[str, ...]] = {
    "language": LANGUAGES,
    "program": PROGRAMS,
    "pooling": ("auto", "mean", "cls", "last"),
    "tokenizer": ("auto", "o200k_base", "gpt2", "estimate"),
}
_EXPECTED = {str: "text in quotes", int: "a whole number above 0", bool: "true or false"}


def parse_config(text: str, source: str) -> Config:
    try:
        table = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        hint = "use straight quotes" if any(quote in text for quote in "“”‘’") else "correct or remove that line"
        raise ConfigError(f"{source} is not valid TOML: {error}; {hint}") from None
    version = table.get("format")
    if isinstance(version, int) and version > FORMAT:
        raise ConfigError(f"{source} has format {version}, but this program reads up to {FORMAT}; upgrade vikingfs")
    config: Config = read_section(Config(), table, source)
    if bool(config.chat.endpoint) != bool(config.chat.model):
        raise ConfigError(f"{source} [chat] needs both `endpoint` and `model`")
    return config


def read_section(defaults: Any, table: dict[str, Any], source: str) -> Any:
    known = [setting.name for setting in fields(defaults)]
    values = {}
    for key, value in table.items():
        if key not in known:
            raise ConfigError(f"{source} has an unknown setting {key!r}; {_suggest(key, known)}")
        values[key] = _read_value(key, value, getattr(defaults, key), source)
    return type(defaults)(**values)


def _read_value(key: str, value: Any, default: Any, source: str) -> Any:
    if is_dataclass(default):
        if not isinstance(value, dict):
            raise ConfigError(f"{source}: {key} must be a section; write [{key}] with its settings below")
        return read_section(default, value, f"{source} [{key}]")
    if isinstance(default, tuple):
        items = [value] if isinstance(value, str) else value
        if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
            raise ConfigError(f'{source}: {key} must be a list of text such as ["*.rst"], not {value!r}')
        return tuple(items)
    if type(value) is not type(default) or (type(value) is int and value < 1):
        raise ConfigError(f"{source}: {key} must be {_EXPECTED[type(default)]}, not {value!r}")
    if key in _CHOICES:
        value = value.strip().lower()
        if value not in _CHOICES[key]:
            raise ConfigError(f"{source}: {key} cannot be {value!r}; {_suggest(value, _CHOICES[key])}")
    return value


def _suggest(word: str, options: Collection[str]) -> str:
    from difflib import get_close_matches

    close = get_close_matches(word.lower(), options, n=1)
    return f"did you mean {close[0]!r}?" if close else f"use one of: {', '.join(options)}"
