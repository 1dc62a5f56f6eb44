"""Embeddings in the compact form in which they are stored."""

import numpy as np

from ..layers.words import FUNCTION_WORDS
from ..models.embedders import Embedding, Vectors
from .records import Code

_ZERO = 128
_MOST_WORDS = 64
_UNTHREADED = 250_000  # for larger products BLAS wakes threads, which costs more than it saves
_SIGN_COSINE = 0.8  # of a vector and its own signs, for normally distributed components


def to_code(embedding: Embedding, *, with_words: bool) -> Code:
    """The scale is not kept, since cosines ignore it."""
    vector = np.rint(embedding.vector * 127 / max(np.abs(embedding.vector).max(), 1e-9)) + _ZERO
    words = [found for word, found in embedding.words.items() if with_words and word not in FUNCTION_WORDS]
    signs = np.packbits(np.array(words[:_MOST_WORDS]) > 0, axis=-1).tobytes() if words else b""
    return Code(vector.astype(np.uint8).tobytes(), signs)


def vectors_of(codes: list[bytes]) -> Vectors:
    vectors = np.frombuffer(b"".join(codes), np.uint8).reshape(len(codes), -1).astype(np.float32) - _ZERO
    unit: Vectors = vectors / np.maximum(np.sqrt(np.einsum("ij,ij->i", vectors, vectors)), 1e-9)[:, None]
    return unit


def cosines_to(query: Vectors, codes: list[bytes]) -> Vectors:
    cosines: Vectors = np.einsum("ij,j->i", vectors_of(codes), query)
    return cosines


def best_word_cosines(queries: Vectors, texts: list[bytes]) -> Vectors:
    """For each unit vector (rows) and each text (columns), the cosine of the text's closest word."""
    dimensions = queries.shape[1]
    width = (dimensions + 7) // 8
    bits = np.unpackbits(np.frombuffer(b"".join(texts), np.uint8).reshape(-1, width), axis=1, count=dimensions)
    step, columns = max(_UNTHREADED // queries.size, 8), np.ascontiguousarray(queries.T)
    sums = np.concatenate([bits[row : row + step].astype(np.float32) @ columns for row in range(0, len(bits), step)])
    starts = np.cumsum([0, *(len(text) // width for text in texts[:-1])])
    best: Vectors = 2 * np.maximum.reduceat(sums, starts) - queries.sum(axis=1)
    return best.T / np.float32(_SIGN_COSINE * dimensions**0.5)
