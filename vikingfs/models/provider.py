"""Loads each configured model when it is first needed, and remembers why it could not."""

import os
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from ..config import DEFAULT_MODEL, DEFAULT_RERANKER, EmbeddingConfig
from ..errors import ModelError
from .hub import ModelFiles, model_folder

if TYPE_CHECKING:
    from concurrent.futures import ThreadPoolExecutor

    from .embedders import Embedder
    from .reranker import Reranker

T = TypeVar("T")

_RETRY_SECONDS = 60


class ModelProvider:
    def __init__(self, config: EmbeddingConfig, root: str, refusal: str = ""):
        self._config, self._root, self._refusal = config, root, refusal
        self._lock = threading.Lock()
        self._embedder: Embedder | None = None
        self._pool: ThreadPoolExecutor | None = None
        self._failure, self._retry_at = "", 0.0

    @property
    def enabled(self) -> bool:
        return self._config.model.lower() != "none"

    @property
    def is_default(self) -> bool:
        return self._config.model == DEFAULT_MODEL and not self._config.endpoint

    @property
    def uses_hub(self) -> bool:
        return self.enabled and not self._config.endpoint and not model_folder(self._config.model, self._root)

    @property
    def description(self) -> str:
        return f"{self._config.model} at {self._config.endpoint}" if self._config.endpoint else self._config.model

    def embedder(self, *, download: bool = True) -> "Embedder":
        if not self.enabled:
            raise ModelError('the embedding model is set to "none"')
        if self._refusal:
            raise ModelError(self._refusal)
        with self._lock:
            if time.monotonic() < self._retry_at:
                raise ModelError(self._failure)
            if self._embedder is None:
                from .embedders import EndpointEmbedder, OnnxEmbedder

                try:
                    if self._config.endpoint:
                        self._embedder = EndpointEmbedder(self._config)
                    else:
                        self._embedder = OnnxEmbedder(self._config, self._root, download)
                except ModelError as error:
                    if download:
                        self.note_failure(error)
                    raise
            return self._embedder

    def in_background(self, embed: Callable[[str], T], text: str) -> Callable[[], T]:
        """Starts the call, and returns a function that waits for it. A thread that is kept is faster than a new one."""
        from concurrent.futures import ThreadPoolExecutor

        with self._lock:
            self._pool = self._pool or ThreadPoolExecutor(os.cpu_count(), "vikingfs-query")
        return self._pool.submit(embed, text).result

    def note_failure(self, error: ModelError) -> None:
        """Spare the next queries the wait for a model that has just failed."""
        if time.monotonic() >= self._retry_at:
            self._failure, self._retry_at = str(error), time.monotonic() + _RETRY_SECONDS

    def forget_failure(self) -> None:
        self._retry_at = 0.0


class RerankerProvider:
    def __init__(self, setting: str, root: str, *, uses_hub: bool):
        """A workspace that does not use the hub for its embeddings is not sent there unless it names a reranker."""
        self._model = (DEFAULT_RERANKER if uses_hub else "none") if setting.lower() == "auto" else setting
        self._root, self._lock = root, threading.Lock()
        self._reranker: Reranker | None = None
        self._failure, self._retry_at = "", 0.0

    @property
    def knows_only_english(self) -> bool:
        return self._model == DEFAULT_RERANKER

    def reranker(self) -> "Reranker | None":
        with self._lock:
            if time.monotonic() < self._retry_at:
                raise ModelError(self._failure)
            if self._reranker is None and self._model.lower() != "none":
                from .reranker import Reranker

                try:
                    self._reranker = Reranker(ModelFiles(self._model, self._root, download=True))
                except ModelError as error:
                    self._failure, self._retry_at = str(error), time.monotonic() + _RETRY_SECONDS
                    raise
            return self._reranker
