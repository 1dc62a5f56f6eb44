"""Other models, and none. Pitfalls 26, 28 and 29 are here."""

import shutil
import socket

import pytest
from conftest import found, put
from huggingface_hub import hf_hub_download

from vikingfs.config import DEFAULT_MODEL

NOTES = {"a.md": "The heating is serviced each October.", "b.md": "Simmer the lentils."}


def test_an_endpoint_with_a_key_and_prefixes(make, endpoint, monkeypatch):
    monkeypatch.setenv("VIKINGFS_EMBEDDING_KEY", "secret")
    ws = make(NOTES, model=True, config=endpoint.config + 'query_prefix = "q: "\ndocument_prefix = "d: "\n')
    assert all(text.startswith("d: ") for _, _, request in endpoint.requests for text in request["input"])
    assert found(ws, "furnace") == ["a.md"]
    assert endpoint.requests[-1] == ("/v1/embeddings", "Bearer secret", {"model": "warmth", "input": ["q: furnace"]})


def test_pitfall_25_no_model_call_holds_up_a_writer(make, endpoint):
    ws = make(NOTES, model=True, config=endpoint.config, sync=False)
    endpoint.on_request = lambda: len(endpoint.requests) == 1 and ws.edit("b.md", "lentils", "beans")
    assert ws.sync().pending == 0 and found(ws, "beans")[0] == "b.md"


def test_pitfall_26_vectors_of_two_models_are_never_mixed(make, endpoint):
    make(NOTES, model=True, config=endpoint.config)
    first = len(endpoint.requests)
    ws = make(model=True, config=endpoint.config.replace("warmth", "other"), sync=False)
    assert ws.sync().embedded > 0 and len(endpoint.requests) == 2 * first
    endpoint.padding = 9  # the same name now serves a wider model
    assert found(ws, "furnace") == ["a.md"]


@pytest.mark.parametrize(
    "fault", [(429, b"quota exceeded"), (200, b""), (200, b'{"data": [{"embedding": "x"}]}'), (200, b'{"data": []}')]
)
def test_pitfall_29_a_failing_model_leaves_the_work_pending(make, endpoint, fault):
    endpoint.fault = fault
    ws = make(NOTES, model=True, config=endpoint.config, sync=False)
    report = ws.sync()
    assert report.pending > 0 and "keywords only" in report.warnings[0] and ws.abstract("a.md") == NOTES["a.md"]
    assert found(ws, "lentils") == ["b.md"] and ws.find("lentils").warnings
    endpoint.fault = None
    assert ws.sync().pending == 0
    calls = len(endpoint.requests)
    ws.sync()
    assert len(endpoint.requests) == calls


@pytest.mark.parametrize(
    "refusal",
    [
        lambda texts: (
            len(texts) > 10
            and (400, b'{"error": {"message": "batch size is invalid, it should not be larger than 10."}}')
        ),
        lambda texts: max(map(len, texts)) > 300 and (413, b"Payload Too Large"),
        lambda texts: len(texts) > 16 and (422, b'{"message": "batch size 32 > maximum allowed batch size 16"}'),
        lambda texts: max(map(len, texts)) > 700 and (500, b'{"error": {"message": "input is too large to process"}}'),
    ],
    ids=["batch", "text", "TEI", "llama.cpp"],
)
def test_an_endpoint_with_tight_limits_gets_smaller_requests(make, endpoint, refusal):
    endpoint.refusal = refusal
    notes = NOTES | {f"{n}.md": f"Remark {n}. " + "It goes on and on. " * n for n in range(40)}
    ws = make(notes, model=True, config=endpoint.config, sync=False)
    report = ws.sync()
    assert (report.pending, report.warnings) == (0, []) and found(ws, "furnace")[0] == "a.md"
    refused = [tuple(request["input"]) for _, _, request in endpoint.requests if refusal(request["input"])]
    assert len(refused) == len(set(refused)) > 0


def test_pitfall_28_no_network_and_no_cached_model(cli, root, tmp_path):
    put(root, NOTES)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        offline = {
            "HF_HUB_CACHE": str(tmp_path / "empty"),
            "HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}",
        }
        result = cli("find", "lentils", "--json", env=offline)
        assert "not downloaded" in cli("status", env=offline).stdout
    assert result["hits"][0]["uri"] == "viking://b.md" and "could not be downloaded" in result["warnings"][0]


def test_a_model_in_a_folder_and_its_pooling(make, tmp_path):
    folder = tmp_path / "model"
    folder.mkdir()
    shutil.copy(hf_hub_download(DEFAULT_MODEL, "onnx/model_quantized.onnx"), folder / "mine.onnx")
    shutil.copy(hf_hub_download(DEFAULT_MODEL, "tokenizer.json"), folder)
    config = '[embedding]\nmodel = "../model"\nfile = "mine.onnx"\n'
    by_mean = make(NOTES, model=True, config=config).find("furnace").hits[0]
    by_cls = make(model=True, config=config + 'pooling = "cls"\n').find("furnace").hits[0]
    assert by_mean.uri == by_cls.uri == "viking://a.md" and by_mean.score != by_cls.score
    (folder / "mine.onnx").write_bytes(b"junk")
    assert "cannot load" in make(model=True, config=config).find("lentils").warnings[0]
