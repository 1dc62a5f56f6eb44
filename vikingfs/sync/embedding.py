"""Works off the backlog of vectors from the top down: abstracts, then passages. It can stop at any point."""

from typing import TYPE_CHECKING

from ..checks import one_of
from ..errors import ModelError
from ..index.backend import Index
from ..index.reader import Reader
from ..index.records import Node, Unembedded, number_of, passage_items
from ..models.estimate import estimate_tokens
from .progress import Progress

if TYPE_CHECKING:
    from ..models.embedders import Embedder

STAGES = {"none": (), "layers": ("layers",), "all": ("layers", "passages")}
_STAGE_NAMES = {"layers": "Embedding abstracts", "passages": "Embedding passages"}
_BATCH = 64
_QUICK_TOKENS = 20_000  # a second or two on most machines
_QUICK_TEXTS = 1000


def check_stage(embed: str) -> None:
    one_of(embed, STAGES, "embed")


def adopt_model(index: Index, embedder: "Embedder", dimensions: int = 0) -> None:
    """Vectors of two models are never mixed."""

    def differs(reader: Reader) -> bool:
        model, stored = reader.vector_space()
        return model != embedder.identity or bool(dimensions and stored not in (0, dimensions))

    if differs(index.reader):
        with index.write() as writer:
            if differs(writer):
                writer.reset_vectors(embedder.identity)


def embed_backlog(index: Index, embedder: "Embedder", embed: str, progress: Progress) -> int:
    adopt_model(index, embedder)
    embedded = 0
    for kind in STAGES[embed]:
        total, done = getattr(index.reader.backlog(), kind), 0
        while jobs := index.reader.unembedded(kind, _BATCH):
            embedded += embed_jobs(index, embedder, jobs)
            done += len(jobs)
            progress(_STAGE_NAMES[kind], done, max(total, done))
    return embedded


def embed_some(index: Index, embedder: "Embedder", embed: str, count: int) -> int:
    """One short step, for a caller with other duties. Returns 0 when nothing is left."""
    adopt_model(index, embedder)
    for kind in STAGES[embed]:
        if jobs := index.reader.unembedded(kind, count):
            embed_jobs(index, embedder, jobs)
            return len(jobs)
    return 0


def embed_if_quick(index: Index, embedder: "Embedder", scope: Node | None) -> None:
    """All that is pending, or failing that the passages in the scope of a search."""
    adopt_model(index, embedder)
    room = _QUICK_TOKENS
    for kind, count in index.reader.backlog()._asdict().items():
        jobs = index.reader.unembedded(kind, count) if 0 < count <= _QUICK_TEXTS else []
        room -= _tokens(jobs)
        if count > _QUICK_TEXTS or room < 0:
            break
        if jobs:
            embed_jobs(index, embedder, jobs)
    else:
        return
    if scope and scope.path and scope.tokens <= 2 * _QUICK_TOKENS:
        items = [item for place in index.reader.within(scope.path) for item in passage_items(place)]
        if (jobs := index.reader.unembedded_among(items)) and _tokens(jobs) <= _QUICK_TOKENS:
            embed_jobs(index, embedder, jobs)


def _tokens(jobs: list[Unembedded]) -> int:
    return sum(estimate_tokens(job.text) for job in jobs)


def embed_jobs(index: Index, embedder: "Embedder", jobs: list[Unembedded]) -> int:
    """Returns how many texts the model was given. No writer waits for it."""
    with index.embedding():
        return _embed(index, embedder, jobs)


def _embed(index: Index, embedder: "Embedder", jobs: list[Unembedded]) -> int:
    from ..index.codes import to_code

    known = index.reader.embedded_keys([job.key for job in jobs])
    texts = {job.key: job.text for job in jobs if job.key not in known}
    passage_keys = {job.key for job in jobs if number_of(job.item)}
    embeddings = zip(texts, embedder.embed_documents(list(texts.values())), strict=True)
    codes = {key: to_code(embedding, with_words=key in passage_keys) for key, embedding in embeddings}
    with index.write() as writer:
        model, stored = writer.vector_space()
        if model != embedder.identity:
            raise ModelError("another process has switched the embedding model; run the command again")
        if codes and stored and stored != len(next(iter(codes.values())).vector):
            writer.reset_vectors(embedder.identity)  # an endpoint now serves another model by the same name
        writer.put_vectors(jobs, codes)
    return len(texts)
