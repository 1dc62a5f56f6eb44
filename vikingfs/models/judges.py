"""Small linear classifiers of what a user typed, by its wording and its meaning. `training/` makes their weights."""

import json
import re
from contextlib import suppress
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from ..errors import ModelError
from .embedders import Vectors
from .provider import ModelProvider

WEIGHTS = Path(__file__).with_name("weights")

_TOKEN = re.compile(r"[^\W_]+|[?:!=]")
_SPELLED_OUT = {"u": "you", "ur": "your", "pls": "please", "plz": "please", "im": "i am", "dont": "do not", "n": "and"}
# Kinds of words, so that one which the examples lack counts like the others of its kind.
_KINDS = {
    "lasting": "always never ever forever permanently whenever every each everywhere throughout anything anywhere "
    "everything only default rule convention policy strictly any all",
    "fleeting": "today tonight tomorrow yesterday yet morning afternoon moment currently just quick tmrw earlier",
    "pointing": "this that it these those them here there one",
    "negation": "not no never nothing cant cannot wont doesnt without stop avoid none",
    "liking": "prefer hate like love rather stand dislike loathe want allergic",
    "duty": "must should please stay stays keep keeps goes",
    "relative": "wife husband partner son daughter sister brother mother mum mom father dad kids dog cat grandson "
    "granddaughter girlfriend boyfriend",
    "asking": "what whats how why when where which who whos can could is are do does did",
    "changing": "moved switched changed swap bump instead now new replaced anymore longer actually pushed",
}
_KINDS_OF: dict[str, list[str]] = {}
for _kind, _words in _KINDS.items():
    for _word in _words.split():
        _KINDS_OF.setdefault(_word, []).append(f"<{_kind}>")


def features_of(text: str) -> set[str]:
    typed = _TOKEN.findall(re.sub(r"\d+", "0", text.lower().replace("’", "").replace("'", "")))
    words = ["^", *(word for token in typed for word in _SPELLED_OUT.get(token, token).split()), "$"]
    kinds = [_KINDS_OF.get(word, [word])[0] for word in words]
    return {
        *words,
        *(kind for word in words for kind in _KINDS_OF.get(word, ())),
        *(f"{first} {second}" for row in (words, kinds) for first, second in pairwise(row)),
        *(f"-{word[-3:]}" for word in words if len(word) > 4),
        f"length {min(len(typed).bit_length(), 6)}",
    }


@cache
def _weights(name: str) -> tuple[list[str], dict[str, list[int]], Vectors]:
    """The labels, and for each of them in hundredths the weight of each feature and of each dimension."""
    stored = json.loads((WEIGHTS / f"{name}.json").read_bytes())
    return stored["labels"], stored["words"], np.array(stored["meaning"], np.float32)


def chances(matter: str, text: str, vector: Vectors | None) -> dict[str, float]:
    """By label. `vector` is the text's by the default model; without it, wording alone decides."""
    labels, words, meaning = _weights(f"{matter}-words" if vector is None else matter)
    rows = [words[name] for name in features_of(text) if name in words]  # empty if it weighs next to nothing
    scores = np.sum([[0] * len(labels), *filter(None, rows)], axis=0) / len(rows) ** 0.5
    scores = (scores if vector is None else scores + vector @ meaning) / 100
    odds = np.exp(scores - scores.max())
    return dict(zip(labels, (odds / odds.sum()).tolist(), strict=True))


class Judge:
    """Uses the default model if that is at hand. It waits for no download, and sends nothing to an endpoint."""

    def __init__(self, models: ModelProvider):
        self._models = models
        self.vector = cache(self._embed)

    def _embed(self, text: str) -> Vectors | None:
        with suppress(ModelError):
            if self._models.is_default:
                return self._models.embedder(download=False).embed_query(text).vector
        return None

    def chances(self, matter: str, text: str) -> dict[str, float]:
        return chances(matter, text, self.vector(text))

    def cosine(self, first: str, second: str) -> float | None:
        ours, theirs = self.vector(first), self.vector(second)
        return None if ours is None or theirs is None else float(ours @ theirs)
