"""Sentence models in the shapes in which they are published."""

import json
import shutil

import numpy as np
import pytest
from huggingface_hub import hf_hub_download
from onnx import TensorProto, helper, numpy_helper, save_model
from safetensors.numpy import save_file

from vikingfs.config import DEFAULT_MODEL, DEFAULT_RERANKER, MULTILINGUAL_MODEL, EmbeddingConfig
from vikingfs.errors import ModelError
from vikingfs.models.embedders import OnnxEmbedder
from vikingfs.models.hub import ModelFiles
from vikingfs.models.reranker import Reranker

BOILER = "The boiler is serviced every October."
TABLE = np.random.default_rng(0).normal(size=(30522, 4)).astype(np.float32)
HELLO = TABLE[[101, 7592, 102]]


def vectors(model, *texts, **settings):
    """Before they are centred."""
    embedder = OnnxEmbedder(EmbeddingConfig(str(model), **settings), "", download=True)
    return [embedding.vector for embedding in embedder._embed(list(texts))]


def unit(vector):
    return pytest.approx(vector / np.linalg.norm(vector), abs=1e-5)


def test_models_published_as_weights_agree_with_their_reference():
    """The expected values are those of sentence-transformers 5.3.0."""
    russian, japanese, english = vectors(
        MULTILINGUAL_MODEL, "Почему вымерли динозавры?", "恐竜はいつ絶滅したのですか", BOILER
    )
    assert [russian @ japanese, russian @ english] == pytest.approx([0.895, -0.141], abs=0.03)
    reranker = Reranker(ModelFiles(DEFAULT_RERANKER, "", download=True))
    assert reranker.scores("when is the boiler serviced", [BOILER]) == pytest.approx([9.13], abs=0.2)


@pytest.fixture
def publish(tmp_path):
    """A model that only looks its tokens up in TABLE."""

    def write(files=None, *, inputs=(), pools=False, **saving):
        shutil.copy(hf_hub_download(DEFAULT_MODEL, "tokenizer.json"), tmp_path)
        nodes = [
            helper.make_node("Gather", ["table", "input_ids"], ["last_hidden_state"]),
            helper.make_node("ReduceMax", ["last_hidden_state"], ["sentence_embedding"], axes=[1], keepdims=0),
        ]
        graph = helper.make_graph(
            nodes[: 1 + pools],
            "lookup",
            [helper.make_tensor_value_info(*each) for each in (("input_ids", TensorProto.INT64, [1, "n"]), *inputs)],
            [helper.make_tensor_value_info(node.output[0], TensorProto.FLOAT, None) for node in nodes[: 1 + pools]],
            [numpy_helper.from_array(TABLE, "table")],
        )
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
        save_model(model, str(tmp_path / "model.onnx"), **saving)
        for name, content in (files or {}).items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(json.dumps(content))
        return tmp_path

    return write


def test_the_publishers_pooling_holds_unless_the_settings_name_another(publish):
    folder = publish({"1_Pooling/config.json": {"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}})
    assert vectors(folder, "hello")[0] == unit(HELLO[0])
    assert vectors(folder, "hello", pooling="mean")[0] == unit(HELLO.mean(axis=0))
    assert vectors(publish({"1_Pooling/config.json": {"pooling_mode_lasttoken": True}}), "hello")[0] == unit(HELLO[-1])


def test_a_dense_layer_follows_the_pooling(publish):
    folder = publish(
        {
            "modules.json": [{"path": "2_Dense", "type": "sentence_transformers.models.Dense"}],
            "2_Dense/config.json": {"activation_function": "torch.nn.modules.activation.Tanh"},
        }
    )
    with pytest.raises(ModelError, match="2_Dense needs"):
        vectors(folder, "hello")
    save_file({"linear.weight": TABLE[:3], "linear.bias": TABLE[3, :3]}, folder / "2_Dense/model.safetensors")
    assert vectors(folder, "hello")[0] == unit(np.tanh(TABLE[:3] @ HELLO.mean(axis=0) + TABLE[3, :3]))


def test_a_graph_that_pools_by_itself_is_believed(publish):
    assert vectors(publish(pools=True), "hello")[0] == unit(HELLO.max(axis=0))


def test_a_decoders_inputs_and_weights_beside_the_graph(publish):
    inputs = [
        ("position_ids", TensorProto.INT64, [1, "n"]),
        ("past_key_values.0.key", TensorProto.FLOAT, ["batch", 2, "past", 8]),
    ]
    folder = publish(inputs=inputs, save_as_external_data=True, location="model.onnx_data")
    assert vectors(folder, "hello", pooling="last")[0] == unit(HELLO[-1])


def test_weights_of_another_family_get_a_clear_error(publish):
    folder = publish({"config.json": {"model_type": "t5"}})
    (folder / "model.onnx").unlink()
    save_file({"shared.weight": TABLE}, folder / "model.safetensors")
    with pytest.raises(ModelError, match=r"t5.*needs an ONNX file"):
        vectors(folder, "hello")
