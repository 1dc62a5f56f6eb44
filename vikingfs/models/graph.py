"""Makes an ONNX graph of a BERT-family encoder that is published only as weights."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

Array = NDArray[Any]

_FAMILIES = ("bert", "distilbert", "electra", "roberta", "xlm-roberta", "camembert", "mpnet")
_COUNT_FROM_PADDING = ("roberta", "xlm-roberta", "camembert", "mpnet")
_AS_BERT_NAMES_IT = {
    r"^(?:bert|distilbert|electra|roberta|mpnet)\.": "",
    r"^transformer\.": "encoder.",
    r"attn\.q\.|q_lin\.": "self.query.",
    r"attn\.k\.|k_lin\.": "self.key.",
    r"attn\.v\.|v_lin\.": "self.value.",
    r"attn\.o\.|out_lin\.": "output.dense.",
    r"attention\.LayerNorm|sa_layer_norm": "attention.output.LayerNorm",
    r"ffn\.lin1": "intermediate.dense",
    r"ffn\.lin2": "output.dense",
    r"output_layer_norm": "output.LayerNorm",
    r"\.gamma$": ".weight",
    r"\.beta$": ".bias",
    r"^classifier\.dense": "pooler.dense",
    r"^classifier\.out_proj": "classifier",
}
_INPUTS = ("input_ids", "token_type_ids", "position_ids")
_RUNTIME = "com.microsoft"
_WEIGHT_STEPS = 63  # with all eight bits, the sums overflow on processors that lack VNNI


def graph_of(weights: str, config: dict[str, Any], *, scores: bool, is_small: bool) -> bytes:
    """It gives a vector for each token, or with `scores` the classifier's. ValueError for another kind of model."""
    family, activation = config.get("model_type"), config.get("hidden_act", config.get("activation"))
    if (
        family not in _FAMILIES
        or activation != "gelu"
        or config.get("position_embedding_type", "absolute") != "absolute"
    ):
        raise ValueError(f"its kind ({family}, {activation}) needs an ONNX file; only plain BERT encoders do without")
    graph = _Graph(safe_open(weights, "np"), config, is_small)
    hidden = graph.embeddings()
    bias = graph.distance_bias() if family == "mpnet" else ""
    layers = config.get("num_hidden_layers") or config["n_layers"]
    for number in range(layers):
        is_last_for_a_score = scores and number == layers - 1 and not bias
        hidden = graph.layer(hidden, f"encoder.layer.{number}", bias, first_token_only=is_last_for_a_score)
    return graph.serialized(graph.classifier(hidden) if scores else hidden)


class _Graph:
    def __init__(self, weights: Any, config: dict[str, Any], is_small: bool):
        self._file, self._config, self._is_small = weights, config, is_small
        self._names = {_bert_name(name): name for name in list(self._file.keys())}
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def _weight(self, name: str) -> Array:
        return np.asarray(self._file.get_tensor(self._names[name]), np.float32)

    def _add(self, operator: str, *inputs: str | Array, **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        self._nodes.append(helper.make_node(operator, names, [output := f"n{len(self._nodes)}"], **attributes))
        return output

    def _constant(self, values: Array) -> str:
        self._constants.append(numpy_helper.from_array(values, name := f"c{len(self._constants)}"))
        return name

    def _linear(self, values: str, name: str) -> str:
        weight, bias = self._weight(f"{name}.weight"), self._weight(f"{name}.bias")
        if not self._is_small:
            return self._add("Add", self._add("MatMul", values, weight.T.copy()), bias)
        steps, scales = _quantized(weight, _WEIGHT_STEPS)
        return self._add("DynamicQuantizeMatMul", values, steps.T.copy(), scales, "", bias, domain=_RUNTIME)

    def _normed_sum(self, first: str, second: str, name: str) -> str:
        scale, shift = self._weight(f"{name}.LayerNorm.weight"), self._weight(f"{name}.LayerNorm.bias")
        epsilon = self._config.get("layer_norm_eps", 1e-12)
        return self._add("LayerNormalization", self._add("Add", first, second), scale, shift, epsilon=epsilon)

    def embeddings(self) -> str:
        steps, scales = _quantized(self._weight("embeddings.word_embeddings.weight"), 127)
        rows = self._add("Cast", self._add("Gather", steps, "input_ids"), to=TensorProto.FLOAT)
        words = self._add("Mul", rows, self._add("Gather", scales[:, None], "input_ids"))
        if (types := "embeddings.token_type_embeddings.weight") in self._names:
            table = self._weight(types)
            words = self._add("Add", words, self._add("Gather", table[[0, -1]], "token_type_ids"))
        first = self._config.get("pad_token_id", 1) + 1 if self._config["model_type"] in _COUNT_FROM_PADDING else 0
        places = self._add("Gather", self._weight("embeddings.position_embeddings.weight")[first:], "position_ids")
        summed = self._normed_sum(words, places, "embeddings")
        return self._linear(summed, "embeddings_project") if "embeddings_project.weight" in self._names else summed

    def distance_bias(self) -> str:
        """MPNet adds to each attention score by the distance of the two tokens: exact up to 8, then by its logarithm."""
        longest = self._config["max_position_embeddings"]
        offsets = np.arange(-longest, longest)
        far = np.minimum(8 + (np.log2(np.maximum(abs(offsets), 8) / 8) * 2).astype(np.int64), 15)
        buckets = 16 * (offsets > 0) + np.where(abs(offsets) < 8, abs(offsets), far)
        by_offset = self._weight("encoder.relative_attention_bias.weight")[buckets].T.copy()[None]
        apart = self._add("Sub", "position_ids", self._add("Transpose", "position_ids"))
        return self._add("Gather", by_offset, self._add("Add", apart, np.array(longest, np.int64)), axis=2)

    def layer(self, hidden: str, name: str, bias: str, *, first_token_only: bool) -> str:
        others = [self._linear(hidden, f"{name}.attention.self.{part}") for part in ("key", "value")]
        hidden = self._add("Gather", hidden, np.zeros(1, np.int64), axis=1) if first_token_only else hidden
        parts = self._linear(hidden, f"{name}.attention.self.query"), *others
        heads = self._config.get("num_attention_heads") or self._config["n_heads"]
        attended = self._add("MultiHeadAttention", *parts, "", "", bias, num_heads=heads, domain=_RUNTIME)
        mixed = self._linear(attended, f"{name}.attention.output.dense")
        hidden = self._normed_sum(mixed, hidden, f"{name}.attention.output")
        wide = self._add("Gelu", self._linear(hidden, f"{name}.intermediate.dense"), domain=_RUNTIME)
        return self._normed_sum(self._linear(wide, f"{name}.output.dense"), hidden, f"{name}.output")

    def classifier(self, hidden: str) -> str:
        first = self._add("Gather", hidden, np.array(0, np.int64), axis=1)
        return self._linear(self._add("Tanh", self._linear(first, "pooler.dense")), "classifier")

    def serialized(self, output: str) -> bytes:
        inputs = [helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"]) for name in _INPUTS]
        outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)]
        graph = helper.make_graph(self._nodes, "encoder", inputs, outputs, self._constants)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)]
        data: bytes = helper.make_model(graph, opset_imports=versions, ir_version=8).SerializeToString()
        return data


def _bert_name(name: str) -> str:
    for pattern, replacement in _AS_BERT_NAMES_IT.items():
        name = re.sub(pattern, replacement, name)
    return name


def _quantized(rows: Array, steps: int) -> tuple[Array, Array]:
    """Whole numbers, and the scale of each row."""
    scales = np.maximum(np.maximum(rows.max(axis=1), -rows.min(axis=1)), 1e-9) / np.float32(steps)
    scaled = rows / scales[:, None]
    return np.rint(scaled, out=scaled).astype(np.int8), scales
