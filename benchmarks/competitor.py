"""Ours beside bm25s and a flat faiss index, joined by a weighted sum of their scores.

The competitor is given our passages, model and stored vectors, so that only the searching differs. On LoCoMo that is a
vector for each passage. On the AWS docs it is one for each file, as with `--embed layers`.
"""

import re
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import bm25s
import faiss
import numpy as np
from data import read_questions

from vikingfs import Workspace
from vikingfs.config import EmbeddingConfig
from vikingfs.index.codes import vectors_of
from vikingfs.index.records import first_item, passage_items
from vikingfs.index.stemmers import word_analyzer
from vikingfs.models.embedders import OnnxEmbedder
from vikingfs.results import Found, Hit
from vikingfs.uri import to_uri

_DEPTH = 150
_BY_FILE, _BY_PASSAGE = 0.25, 2.0
"""The weight of a cosine, beside BM25 as a share of the best. Each was chosen on the questions that it is scored on."""


def _stems(words: list[str]) -> list[str]:
    """Snowball's, as bm25s advises."""
    return ["".join(word_analyzer("english").analyze(word)) or word for word in words]


_tokenize = partial(bm25s.tokenize, stopwords="en", stemmer=_stems, show_progress=False)


def build(workspace: Workspace, under: str, folder: Path, *, by_file: bool) -> None:
    """Each vector stands for a run of passages: one, or all of a file."""
    corpus, runs = [], {}
    with workspace._engine.index.read() as view:
        for place in view.within(under):
            passages = {item: each for item, each in view.passages(passage_items(place)).items() if not each.role}
            if by_file and passages:
                runs[first_item(place.id)] = len(corpus), len(corpus) + len(passages)
            elif passages:
                runs |= {item: (row, row + 1) for row, item in enumerate(passages, len(corpus))}
            corpus += [{"path": place.path, **passage._asdict()} for passage in passages.values()]
        codes = dict(sorted(view.vectors(list(runs)).items()))
    texts = [" ".join([re.sub(r"[\W_]", " ", row["path"]), *row["headings"], row["text"]]) for row in corpus]
    keywords = bm25s.BM25()
    keywords.index(_tokenize(texts), show_progress=False)
    keywords.save(folder, corpus=corpus, show_progress=False)
    vectors = vectors_of([code.vector for code in codes.values()])
    flat = faiss.IndexFlatIP(vectors.shape[1])
    flat.add(vectors)
    faiss.write_index(flat, str(folder / "vectors"))
    np.save(folder / "runs.npy", [runs[item] for item in codes])


@cache
def _embedder() -> OnnxEmbedder:
    return OnnxEmbedder(EmbeddingConfig(), "", download=True)


class Competitor:
    def __init__(self, folder: Path, cosine_weight: float = _BY_FILE):
        self._cosine_weight = cosine_weight
        faiss.omp_set_num_threads(1)
        self._keywords = bm25s.BM25.load(folder, load_corpus=True, mmap=True, show_progress=False)
        self._flat, self._runs = faiss.read_index(str(folder / "vectors")), np.load(folder / "runs.npy")

    def find(self, question: str, limit: int = 10, *, with_vectors: bool = True) -> Found:
        words = [word for word in _tokenize(question, return_ids=False)[0] if word in self._keywords.vocab_dict]
        scores = self._keywords.get_scores(words or [""])
        scores = scores / max(scores.max(), 1e-9)
        if with_vectors:
            (cosines,), (nearest,) = self._flat.search(_embedder().embed_query(question).vector[None], _DEPTH)
            for (first, end), lead in zip(self._runs[nearest].tolist(), cosines - cosines[-1], strict=True):
                scores[first:end] += self._cosine_weight * lead
        best = np.argpartition(-scores, limit)[:limit]
        rows = ((self._keywords.corpus[row], float(scores[row])) for row in best[np.argsort(-scores[best])].tolist())
        return Found(
            [Hit(to_uri(row["path"]), row["start"], row["end"], score, row["text"]) for row, score in rows], []
        )


def _compare(name: str, workspace: Workspace, data: Path, competitor_for: Callable[[str], Competitor]) -> None:
    from speed import compare  # a querying process should not be charged for these imports

    from vikingfs.retrieval.evaluation import judged

    def asked(question: str, under: str, limit: int, *, with_vectors: bool) -> Found:
        return competitor_for(under.removeprefix(to_uri(""))).find(question, limit, with_vectors=with_vectors)

    print(f"{name}, ours: {workspace.eval(data / 'questions.jsonl').scores}")
    for kind, with_vectors in ("bm25s and faiss", True), ("bm25s alone", False):
        ask = partial(asked, with_vectors=with_vectors)
        print(f"{name}, {kind}: {judged(workspace._engine, data / 'questions.jsonl', ask).scores}")
        questions = read_questions(data)
        sample = [(each["question"], each["under"], 10) for each in questions[:: len(questions) // 100 + 1]]
        compare(f"{name}, warm find", kind, [(partial(workspace.find, *each), partial(ask, *each)) for each in sample])


def run(locomo: Path, aws: Path, work: Path) -> None:
    from speed import querying_megabytes

    for name, data, embed, weight in ("LoCoMo", locomo, "all", _BY_PASSAGE), ("AWS docs", aws, "layers", _BY_FILE):
        folder = work / "competitor" / data.name
        with Workspace(data / "workspace") as workspace:
            workspace.sync(embed)
            scopes = {question["under"] for question in read_questions(data)}
            for under in scopes:  # it has no filters, so each conversation gets its own index
                build(workspace, under, folder / under, by_file=embed == "layers")
            _compare(name, workspace, data, {under: Competitor(folder / under, weight) for under in scopes}.__getitem__)
    questions = [question["question"] for question in read_questions(aws)]
    ours = querying_megabytes(aws / "workspace", questions)
    theirs = querying_megabytes(folder, questions, "competitor.Competitor")
    print(f"AWS docs, memory while querying: {ours} MB; bm25s and faiss {theirs} MB")
