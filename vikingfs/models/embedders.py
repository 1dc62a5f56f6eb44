"""Text to unit vectors, by a local ONNX model or an OpenAI-compatible endpoint."""

import math
import os
from abc import ABC, abstractmethod
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..config import DEFAULT_MODEL, EmbeddingConfig
from ..errors import ModelError
from . import hub
from .centring import UNRELATED_TEXTS, centre_of
from .endpoint import Endpoint, first_line

Vectors = NDArray[np.float32]

KEY_VARIABLE = "VIKINGFS_EMBEDDING_KEY"
_ONNX_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_ENDPOINT_BATCH = 64
_ENDPOINT_SECONDS = 60
_START_MARKS = ("▁", "Ġ")


class Embedding(NamedTuple):
    vector: Vectors
    words: dict[str, Vectors]
    """What each word means in this text, in lower case. Empty if the model does not show that."""


class Embedder(ABC):
    identity: str
    """Differs whenever the vectors of stored text would."""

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
        super().__init__(config)
        model_file = _model_file(config.model, (config.file,) if config.file else _ONNX_FILES, root, download)
        tokenizer_file = _model_file(config.model, ("tokenizer.json",), root, download)
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when onnxruntime is imported
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        try:
            self._session = onnxruntime.InferenceSession(model_file, options, providers=["CPUExecutionProvider"])
            self._tokenizer = Tokenizer.from_file(tokenizer_file).compile()
        except Exception as error:  # both libraries raise bare exceptions
            raise ModelError(f"cannot load {model_file}: {first_line(error)}; delete it or choose another") from error
        self._truncation = Truncation(config.max_tokens)
        self._inputs = {entry.name for entry in self._session.get_inputs()}
        settings = f"{config.pooling} {config.max_tokens} {config.document_prefix!r}"
        self.identity = f"{_fingerprint(model_file)} {_fingerprint(tokenizer_file)} {settings}"

    def _embed(self, texts: list[str]) -> list[Embedding]:
        # One text a call: a quantized model's vectors depend on the rest of the batch.
        if len(texts) == 1:
            return [self._embed_one(texts[0])]
        with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
            return list(pool.map(self._embed_one, texts))

    def _embed_one(self, text: str) -> Embedding:
        encoding = self._tokenizer.encode(text, padding=None, truncation=self._truncation, encode_special_tokens=True)
        ids = np.array([encoding.ids], dtype=np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        try:
            output = self._session.run(None, {name: feed[name] for name in feed.keys() & self._inputs})[0][0]
        except Exception as error:
            raise ModelError(f"the model {self._config.model} failed: {first_line(error)}") from error
        output = np.asarray(output, dtype=np.float32)
        if output.ndim == 1:  # the model pools by itself
            return Embedding(self._unit(output), {})
        pooling = self._config.pooling
        pooled = output.mean(axis=0) if pooling == "mean" else output[0 if pooling == "cls" else -1]
        return Embedding(self._unit(pooled), _word_vectors(self._tokenizer.decode_tokens(encoding), output))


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
        return [Embedding(self._unit(vector), {}) for batch in batches for vector in self._request(batch)]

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


def _model_file(model: str, names: tuple[str, ...], root: str, download: bool) -> str:
    if folder := hub.model_folder(model, root):
        found = next(filter(os.path.isfile, (os.path.join(folder, name) for name in names)), None)
    else:
        found = next(filter(None, (hub.cached_file(model, name) for name in names)), None)
        if found is None and not download:
            raise ModelError(f"the model {model} is not downloaded yet; run `vikingfs sync` when online")
        found = found or next(filter(None, (hub.fetch_file(model, name) for name in names)), None)
    if found is None:
        raise ModelError(f"the model {model} has no {' or '.join(names)}; check `model` and `file` under [embedding]")
    return found


def _fingerprint(location: str) -> str:
    """The size and a checksum of evenly spread samples, which any change of weights alters."""
    from zlib import crc32

    size, checksum = os.path.getsize(location), 0
    with open(location, "rb") as file:
        for offset in range(0, size, max(size // 256, 4096)):
            file.seek(offset)
            checksum = crc32(file.read(4096), checksum)
    return f"{size}-{checksum:08x}"
