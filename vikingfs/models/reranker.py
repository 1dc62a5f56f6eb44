"""A cross-encoder: it reads a question and a passage together, which is slow, and tells how well the one answers."""

from collections.abc import Sequence

from .encoder import Encoder, on_every_core
from .hub import ModelFiles

_MOST_TOKENS = 256


class Reranker:
    def __init__(self, files: ModelFiles):
        self._encoder = Encoder(files, _MOST_TOKENS, scores=True)

    def scores(self, question: str, texts: Sequence[str]) -> list[float]:
        return on_every_core(lambda text: float(self._encoder.encode((question, text)).output.flat[-1]), texts)
