"""Fits the classifiers in vikingfs/models/weights to the examples beside this file. See README.md."""

import json
from collections import Counter
from pathlib import Path

import numpy as np

from vikingfs.config import EmbeddingConfig
from vikingfs.models.embedders import OnnxEmbedder
from vikingfs.models.judges import WEIGHTS, features_of

MEANING = 0.7  # the length of a text's vector, beside 1 for all its features
PENALTY = 0.1
STEPS = 250
LEAST_TEXTS, LEAST_WEIGHT = 3, 20


def fit(features: list[list[int]], vectors: np.ndarray, wanted: np.ndarray, count: int) -> np.ndarray:
    """Softmax regression with a squared penalty, by Adam. The last rows are for the vectors."""
    sizes = np.array(list(map(len, features)))
    columns, rows = np.concatenate(features), np.repeat(np.arange(len(sizes)), sizes)
    scale = 1 / np.sqrt(sizes)[:, None]
    weights = np.zeros((count + vectors.shape[1], wanted.shape[1]))
    mean, spread = np.zeros_like(weights), np.zeros_like(weights)
    for step in range(1, STEPS + 1):
        odds = np.exp(np.add.reduceat(weights[columns], np.cumsum(sizes) - sizes) * scale + vectors @ weights[count:])
        errors = odds / odds.sum(axis=1, keepdims=True) - wanted
        by_feature = np.array([np.bincount(columns, error[rows], count) for error in (errors * scale).T]).T
        slope = np.vstack([by_feature, vectors.T @ errors]) + PENALTY * weights
        mean, spread = 0.9 * mean + 0.1 * slope, 0.99 * spread + 0.01 * slope**2
        weights -= 0.3 * (1 - step / STEPS) * mean / (np.sqrt(spread / (1 - 0.99**step)) + 1e-6)
    return weights


def train(name: str, answers: list[str], texts: list[str], vectors: np.ndarray) -> None:
    features, labels = list(map(features_of, texts)), sorted(set(answers))
    counts = Counter(feature for found in features for feature in found)
    known = {feature: n for n, feature in enumerate(sorted(f for f in counts if counts[f] >= LEAST_TEXTS))}
    numbered = [sorted(known[feature] for feature in found if feature in known) for found in features]
    wanted = np.array([[answer == label for label in labels] for answer in answers], float)
    weights = 100 * fit(numbered, MEANING * vectors, wanted, len(known))
    words = {feature: np.rint(weights[number]).astype(int).tolist() for feature, number in known.items()}
    stored = {
        "labels": labels,
        "words": {feature: row if max(map(abs, row)) >= LEAST_WEIGHT else [] for feature, row in words.items()},
        "meaning": np.rint(MEANING * weights[len(known) :]).astype(int).tolist(),
    }
    (WEIGHTS / f"{name}.json").write_text(json.dumps(stored, separators=(",", ":")) + "\n")


def main() -> None:
    embedder = OnnxEmbedder(EmbeddingConfig(), ".", download=True)
    for path in sorted(Path(__file__).parent.glob("*.tsv")):
        (*matters, _), *rows = (line.split("\t") for line in path.read_text("utf-8").splitlines())
        vectors = np.stack([embedding.vector for embedding in embedder.embed_documents([row[-1] for row in rows])])
        for column, matter in enumerate(matters):
            places = [place for place, row in enumerate(rows) if row[column] != "-"]
            answers, texts = ([rows[place][at] for place in places] for at in (column, -1))
            train(matter, answers, texts, vectors[places])
            train(f"{matter}-words", answers, texts, vectors[places, :0])


if __name__ == "__main__":
    main()
