"""A local transformer and its tokenizer, run on one text or pair of texts at a time."""

import json
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from tempfile import NamedTemporaryFile
from typing import Any, NamedTuple, TypeVar
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from ..errors import ModelError
from .endpoint import first_line
from .hub import ModelFiles

T = TypeVar("T")
Vectors = NDArray[np.float32]

_GRAPH_VERSION = 1
_FINISHED = "sentence_embedding"
_FLOATS = {"tensor(float)": np.float32, "tensor(float16)": np.float16}


class Encoded(NamedTuple):
    output: Vectors
    """A row for each token, unless the model pools by itself."""
    tokens: list[str]


class Encoder:
    def __init__(self, files: ModelFiles, max_tokens: int, *, scores: bool = False):
        self._model = files.model
        tokenizer_file = files.first_of(["tokenizer.json"])
        model_file = files.first_of(files.graphs)
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when onnxruntime is imported
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        config = files.first_of(["config.json"]) if model_file.endswith(".safetensors") else ""
        try:
            graph = _converted(model_file, config, scores, files.is_our_choice) if config else model_file
            self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
            self._tokenizer = Tokenizer.from_file(tokenizer_file).compile()
        except Exception as error:  # these libraries raise bare exceptions
            raise ModelError(f"cannot load {model_file}: {first_line(error)}; delete it or choose another") from error
        self._truncation = Truncation(max_tokens)
        self._inputs = {entry.name for entry in self._session.get_inputs()}
        self._empty_past = {
            entry.name: np.zeros((1, entry.shape[1], 0, entry.shape[3]), _FLOATS[entry.type])
            for entry in self._session.get_inputs()
            if entry.name.startswith("past_key_values.")
        }
        outputs = [entry.name for entry in self._session.get_outputs()]
        self._output = _FINISHED if _FINISHED in outputs else outputs[0]
        self.identity = f"{_fingerprint(model_file)} {_fingerprint(tokenizer_file)}"
        self.identity += "" if self._output == outputs[0] else f" {self._output}"

    def has_word(self, word: str) -> bool:
        return len(self._tokenizer.encode(word, add_special_tokens=False, padding=None, truncation=None).ids) == 1

    def encode(self, text: str | tuple[str, str]) -> Encoded:
        encoding = self._tokenizer.encode(text, padding=None, truncation=self._truncation, encode_special_tokens=True)
        ids = np.array([encoding.ids], dtype=np.int64)
        feed = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.array([encoding.type_ids], dtype=np.int64),
            "position_ids": np.arange(ids.size, dtype=np.int64)[None],
        }
        try:
            (output,) = self._session.run(
                [self._output], {name: feed[name] for name in feed.keys() & self._inputs} | self._empty_past
            )
        except Exception as error:
            raise ModelError(f"the model {self._model} failed: {first_line(error)}") from error
        return Encoded(np.asarray(output[0], dtype=np.float32), self._tokenizer.decode_tokens(encoding))


def on_every_core(run: Callable[[str], T], texts: Sequence[str]) -> list[T]:
    """One text a call: a quantized model's answer depends on the rest of the batch."""
    if len(texts) == 1:
        return [run(texts[0])]
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
        return list(pool.map(run, texts))


def read_json(location: str) -> Any:
    try:
        with open(location, "rb") as file:
            return json.load(file)
    except (OSError, ValueError) as error:
        raise ModelError(f"cannot read {location}: {first_line(error)}") from None


def _converted(weights: str, config: str, scores: bool, is_small: bool) -> str:
    """The graph for these weights, which is made once for all workspaces."""
    from platformdirs import user_cache_dir

    folder = os.path.join(user_cache_dir("vikingfs"), "models")
    name = f"{_fingerprint(weights)}-{_fingerprint(config)}-{_GRAPH_VERSION}{scores:d}{is_small:d}.onnx"
    if not os.path.exists(location := os.path.join(folder, name)):
        from .graph import graph_of

        graph = graph_of(weights, read_json(config), scores=scores, is_small=is_small)
        os.makedirs(folder, exist_ok=True)
        with NamedTemporaryFile(dir=folder, delete=False) as file:
            file.write(graph)
            file.flush()
            os.fsync(file.fileno())
        os.replace(file.name, location)
    return location


def _fingerprint(location: str) -> str:
    """The size and a checksum of evenly spread samples, which any change of weights alters."""
    size, checksum = os.path.getsize(location), 0
    with open(location, "rb") as file:
        for offset in range(0, size, max(size // 256, 4096)):
            file.seek(offset)
            checksum = crc32(file.read(4096), checksum)
    return f"{size}-{checksum:08x}"
