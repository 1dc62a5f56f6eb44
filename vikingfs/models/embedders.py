"""Text to unit vectors, by a local ONNX model or an OpenAI-compatible endpoint."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..config import DEFAULT_MODEL, EmbeddingConfig
from ..errors import ModelError
from .centring import UNRELATED_TEXTS, centre_of
from .encoder import Encoder, on_every_core
from .encoder import Vectors as Vectors
from .endpoint import Endpoint, TooLargeError
from .hub import ModelFiles
from .recipe import recipe_of

KEY_VARIABLE = "VIKINGFS_EMBEDDING_KEY"
_ENDPOINT_BATCH = 32
_SHORTEST_CUT = 64
_ENDPOINT_SECONDS = 60
_START_MARKS = ("▁", "Ġ")


class Embedding(NamedTuple):
    vector: Vectors
    words: dict[str, Vectors]
    """What each word means in this text, in lower case. Empty if the model does not show that."""


class Embedder(ABC):
    identity: str
    """Differs whenever the vectors of stored text would."""
    is_word: Callable[[str], bool] | None = None
    """Whether it is common enough for the model to have it whole."""

    def __init__(self, config: EmbeddingConfig):
        self._config = config
        self._centres: dict[int, Vectors | None] = {}

    def embed_query(self, text: str) -> Embedding:
        return self._centred(self._embed([self._config.query_prefix + text]))[0]

    def embed_documents(self, texts: list[str]) -> list[Embedding]:
        return self._centred(self._embed([self._config.document_prefix + text for text in texts])) if texts else []

    def _centred(self, embeddings: list[Embedding]) -> list[Embedding]:
        """The weights and the confidence were fitted to the default model, whose unrelated texts lie far apart."""
        if self._config.model == DEFAULT_MODEL:
            return embeddings
        if (width := len(embeddings[0].vector)) not in self._centres:  # an endpoint's model can change under its name
            samples = self._embed([self._config.document_prefix + text for text in UNRELATED_TEXTS])
            self._centres[width] = centre_of(np.stack([sample.vector for sample in samples]))
        if (centre := self._centres[width]) is None or len(centre) != width:
            return embeddings
        return [
            Embedding(self._unit(vector - centre), {word: self._unit(found) - centre for word, found in words.items()})
            for vector, words in embeddings
        ]

    def _unit(self, vector: Vectors) -> Vectors:
        length = float(np.linalg.norm(vector))
        if not math.isfinite(length):
            raise ModelError(f"the model {self._config.model} returned vectors that are not numbers")
        return vector / np.float32(max(length, 1e-9))

    @abstractmethod
    def _embed(self, texts: list[str]) -> list[Embedding]: ...


class OnnxEmbedder(Embedder):
    def __init__(self, config: EmbeddingConfig, root: str, download: bool):
        files = ModelFiles(config.model, root, download, config.file)
        # The recipe is asked for before the weights and never after, so that a model at hand needs no network.
        is_new = config.model != DEFAULT_MODEL and not any(map(files.at_hand, files.graphs))
        self._recipe = recipe_of(files.optional if is_new else files.at_hand, config)
        super().__init__(config := self._recipe.config)
        self._encoder = Encoder(files, config.max_tokens)
        self.identity = f"{self._encoder.identity} {config.pooling} {config.max_tokens} {config.document_prefix!r}"
        self.is_word = self._encoder.has_word
        self.identity += " dense" * len(self._recipe.dense)

    def _embed(self, texts: list[str]) -> list[Embedding]:
        return on_every_core(self._embed_one, texts)

    def _embed_one(self, text: str) -> Embedding:
        output, tokens = self._encoder.encode(text)
        if output.ndim == 1:  # the model pools by itself
            return Embedding(self._unit(output), {})
        pooled = self._unit(self._recipe.pooled(output))
        return Embedding(pooled, {} if self._recipe.dense else _word_vectors(tokens, output))


def _word_vectors(tokens: list[str], vectors: Vectors) -> dict[str, Vectors]:
    """Sums the pieces of each word. WordPiece marks a continuation; other tokenizers mark a start."""
    marks_starts = any(token.startswith(_START_MARKS) for token in tokens)
    words: list[tuple[str, Vectors]] = []
    for token, vector in zip(tokens, vectors, strict=True):
        continues = not token.startswith(_START_MARKS) if marks_starts else token.startswith("##")
        piece = token.lstrip("#" + "".join(_START_MARKS)).lower()
        if continues and words and words[-1][0].isalnum() and piece.isalnum():
            words[-1] = words[-1][0] + piece, words[-1][1] + vector
        else:
            words.append((piece, vector))
    summed: dict[str, Vectors] = {}
    for word, vector in words:
        if word.isalnum():
            summed[word] = summed[word] + vector if word in summed else vector
    return summed


class EndpointEmbedder(Embedder):
    def __init__(self, config: EmbeddingConfig):
        super().__init__(config)
        self._endpoint = Endpoint(config.endpoint, "/embeddings", KEY_VARIABLE, _ENDPOINT_SECONDS)
        self.identity = f"{self._endpoint.url} {config.model} {config.document_prefix!r}"

    def _embed(self, texts: list[str]) -> list[Embedding]:
        batches = (texts[start : start + _ENDPOINT_BATCH] for start in range(0, len(texts), _ENDPOINT_BATCH))
        return [Embedding(self._unit(vector), {}) for batch in batches for vector in self._within_limits(batch)]

    def _within_limits(self, texts: list[str]) -> list[Vectors]:
        """A server tells its limits only by refusing. Then the batch is halved, and at last the one text."""
        try:
            return list(self._request(texts))
        except TooLargeError:
            if len(texts) > 1:
                return self._within_limits(texts[: len(texts) // 2]) + self._within_limits(texts[len(texts) // 2 :])
            if len(texts[0]) < _SHORTEST_CUT:
                raise
            return self._within_limits([texts[0][: len(texts[0]) // 2]])

    def _request(self, texts: list[str]) -> Vectors:
        answer = self._endpoint.post({"model": self._config.model, "input": texts})
        try:
            rows = sorted(answer["data"], key=lambda row: row.get("index", 0))
            vectors = np.array([row["embedding"] for row in rows], dtype=np.float32)
            if vectors.ndim == 2 and len(vectors) == len(texts) and vectors.size:
                return vectors
        except (ValueError, LookupError, TypeError, AttributeError):
            pass
        raise ModelError(
            f"{self._endpoint.url} did not answer with one embedding for each text; check `endpoint` and `model`"
        )
