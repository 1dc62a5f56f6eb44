"""How a sentence model's publisher makes one vector of its tokens. The workspace's settings go before it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from ..config import EmbeddingConfig
from ..errors import ModelError
from .encoder import Vectors, read_json
from .hub import WEIGHTS

Locate = Callable[[str], str | None]

_POOLINGS = {"pooling_mode_cls_token": "cls", "pooling_mode_lasttoken": "last"}


class Dense(NamedTuple):
    weight: Vectors
    bias: Vectors
    has_tanh: bool


class Recipe(NamedTuple):
    config: EmbeddingConfig
    dense: list[Dense]

    def pooled(self, tokens: Vectors) -> Vectors:
        pooling = self.config.pooling
        vector: Vectors = tokens.mean(axis=0) if pooling == "mean" else tokens[0 if pooling == "cls" else -1]
        for weight, bias, has_tanh in self.dense:
            vector = np.tanh(weight @ vector + bias) if has_tanh else weight @ vector + bias
        return vector


def recipe_of(locate: Locate, config: EmbeddingConfig) -> Recipe:
    def published(name: str) -> Any:
        return read_json(location) if (location := locate(name)) else {}

    pooling, prompts = published("1_Pooling/config.json"), published("config_sentence_transformers.json")
    modules = published("modules.json")
    try:
        own = next((name for key, name in _POOLINGS.items() if pooling.get(key)), "mean")
        prompts = prompts.get("prompts") or {}
        config = replace(
            config,
            pooling=own if config.pooling == "auto" else config.pooling,
            query_prefix=config.query_prefix or prompts.get("query", ""),
            document_prefix=config.document_prefix or prompts.get("document") or prompts.get("passage", ""),
        )
        return Recipe(
            config, [_dense(locate, module["path"]) for module in modules if module["type"].endswith(".Dense")]
        )
    except (AttributeError, LookupError, TypeError, SafetensorError) as error:
        raise ModelError(f"cannot read how the model {config.model} pools its tokens: {error!r}") from None


def _dense(locate: Locate, folder: str) -> Dense:
    settings, weights = locate(f"{folder}/config.json"), locate(f"{folder}/{WEIGHTS}")
    if not (settings and weights):
        raise LookupError(f"{folder} needs config.json and {WEIGHTS}")
    tensors = {name: values.astype(np.float32) for name, values in load_file(weights).items()}
    bias = tensors.get("linear.bias", np.zeros(1, np.float32))
    return Dense(tensors["linear.weight"], bias, read_json(settings)["activation_function"].endswith("Tanh"))
