"""Some models, such as E5 and BGE, give any two texts a high cosine. Taking off their common direction mends that."""

import numpy as np
from numpy.typing import NDArray

UNRELATED_TEXTS = [
    "Simmer the lentils until they are soft.",
    "The committee postponed its vote to spring.",
    "Restart the server after the upgrade.",
    "My sister broke her ankle while skiing.",
    "Glaciers carve valleys over thousands of years.",
    "The invoice is due within thirty days.",
    "Haha, that's great, see you tomorrow!",
    "A prime number has exactly two divisors.",
    "The orchestra tuned up before the second act.",
    "Which train goes to the airport?",
    "Take one tablet after each meal.",
    "The empire fell after a long siege.",
    "Prune the roses in late winter.",
    "He scored twice in the final match.",
    "This function returns a list of strings.",
    "We painted the kitchen a pale green.",
]
_CROWDED = 0.25


def centre_of(vectors: NDArray[np.float32]) -> NDArray[np.float32] | None:
    """The mean of the unit vectors of unrelated texts, or None if they lie far enough apart as they are."""
    count, mean = len(vectors), vectors.mean(axis=0)
    cosine = (count * float(mean @ mean) - 1) / (count - 1)
    return mean if _CROWDED < cosine < 0.99 else None
