"""The models of one search, for as long as they work. Without them keywords answer, and a warning says why."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from ..errors import ModelError
from ..index.records import Node, Unembedded
from ..layers.languages import is_english
from ..models.embedders import Embedder, Embedding
from ..sync.embedding import adopt_model, embed_if_quick, embed_jobs
from ..sync.engine import Engine
from .query.spelling import IsWord


class Models:
    def __init__(self, engine: Engine, *, is_chosen: bool = False):
        """Unless it `is_chosen`, the notes' language may yet choose another embedder."""
        self._engine = engine
        self._embedder: Embedder | None = None
        self._queries: dict[str, Callable[[], Embedding | None]] = {}
        self._judged: dict[tuple[str, str], float] = {}
        self.warnings: list[str] = []
        if engine.models.enabled:
            with self._or_keywords_only():
                self._embedder = engine.models.embedder() if is_chosen else engine.embedder(self.warnings.append)

    @contextmanager
    def _or_keywords_only(self) -> Iterator[None]:
        try:
            yield
        except ModelError as error:
            self._engine.models.note_failure(error)
            self._embedder = None
            self.warnings.append(f"searching by keywords only: {error}")

    @property
    def can_embed(self) -> bool:
        return self._embedder is not None

    @property
    def is_word(self) -> IsWord | None:
        return self._embedder.is_word if self._embedder else None

    def embedding(self, query: str) -> Callable[[], Embedding | None]:
        """Starts on it, and returns a function that waits for it."""
        if query not in self._queries:
            self._queries[query] = self._engine.models.in_background(self._embed_query, query)
        return self._queries[query]

    def _embed_query(self, query: str) -> Embedding | None:
        with self._or_keywords_only():
            return self._embedder.embed_query(query) if self._embedder else None
        return None

    def embed_pending(self, scope: Node | None = None) -> None:
        if self._embedder:
            with self._or_keywords_only():
                embed_if_quick(self._engine.index, self._embedder, scope)

    def embed(self, jobs: list[Unembedded]) -> None:
        if self._embedder:
            with self._or_keywords_only():
                embed_jobs(self._engine.index, self._embedder, jobs)

    def check_width(self, query: str) -> None:
        """An endpoint can come to serve another model by the same name. A new width gives that away."""
        if self._engine.home.config.embedding.endpoint and (found := self.embedding(query)()) and self._embedder:
            adopt_model(self._engine.index, self._embedder, len(found.vector))
            self.embed_pending()

    def judge(self, question: str, texts: Sequence[str], *, is_english: bool) -> list[float] | None:
        """The reranker's scores. None if there is none, or none that knows the language."""
        if self._engine.rerankers.knows_only_english and not (is_english and _are_english(texts)):
            return None
        try:
            if (reranker := self._engine.rerankers.reranker()) is None:
                return None
            new = [text for text in dict.fromkeys(texts) if (question, text) not in self._judged]
            self._judged |= zip(((question, text) for text in new), reranker.scores(question, new), strict=True)
        except ModelError as error:
            self.warnings += {f"searching without a reranker: {error}"} - set(self.warnings)
            return None
        return [self._judged[question, text] for text in texts]


def _are_english(texts: Sequence[str]) -> bool:
    """Nearly all of them: it would put any English text before a foreign one that answers."""
    return sum(map(is_english, texts)) >= 0.9 * len(texts)
