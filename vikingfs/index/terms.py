"""A note's text as the terms that `analysis.py` makes of it. Words recur, so each is analysed only once."""

from collections.abc import Callable
from itertools import filterfalse

from .analysis import Analysis, prepare, with_parts

_REMEMBERED = 100_000
_WORDS_ONLY = bytes(byte if bytes([byte]).isalnum() or byte == ord("_") else ord(" ") for byte in range(256))


class _Remembered(dict[str, str]):
    def __init__(self, make: Callable[[str], str]):
        self._make = make

    def __missing__(self, word: str) -> str:
        if len(self) >= _REMEMBERED:
            self.clear()
        made = self[word] = self._make(word)
        return made


class Terms:
    def __init__(self, analysis: Analysis):
        self._analysis = analysis
        self._of_word = _Remembered(lambda word: " ".join(analysis.analyzer.analyze(word)))
        self._of_parts = _Remembered(lambda name: self.of_indexed(with_parts(name)[len(name) :]))

    def of(self, text: str, language: str = "") -> str:
        """In order, with spaces between them."""
        if language or not text.isascii():
            return self.of_indexed(self._analysis.indexed(text, language))
        words = prepare(text).encode().translate(_WORDS_ONLY).decode().split()
        names = dict.fromkeys(filterfalse(str.islower, words))
        return " ".join([*map(self._of_word.__getitem__, words), *filter(None, map(self._of_parts.__getitem__, names))])

    def of_indexed(self, text: str) -> str:
        """Of a text that goes to the analyzer as it is."""
        return " ".join(map(self._of_word.__getitem__, text.split()))
