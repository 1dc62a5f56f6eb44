"""Model files from a folder or from the Hugging Face cache, fetched when they are missing."""

import logging
import os
from collections.abc import Sequence

from ..config import DEFAULT_RERANKER, MULTILINGUAL_MODEL
from ..errors import ModelError

WEIGHTS = "model.safetensors"
_ONNX_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_PROBE_SECONDS = 3
log = logging.getLogger("vikingfs")


def model_folder(model: str, root: str) -> str | None:
    """The folder that a `model` setting names, unless it is a name on the hub."""
    folder = os.path.join(root, os.path.expanduser(model))
    return folder if os.path.isdir(folder) or os.path.isabs(model) or model.startswith((".", "~")) else None


class ModelFiles:
    def __init__(self, model: str, root: str, download: bool, file: str = ""):
        self.model, self._download, self._folder = model, download, model_folder(model, root)
        self.is_our_choice = model in (MULTILINGUAL_MODEL, DEFAULT_RERANKER)
        """It is known to bear 8 bits, which make it small and fast. Some models do not."""
        usual = (WEIGHTS, *_ONNX_FILES) if self.is_our_choice else (*_ONNX_FILES, WEIGHTS)
        self.graphs = (file,) if file else usual

    def at_hand(self, name: str) -> str | None:
        if self._folder is None:
            return cached_file(self.model, name)
        return location if os.path.isfile(location := os.path.join(self._folder, name)) else None

    def optional(self, name: str) -> str | None:
        found = self.at_hand(name)
        return found or (fetch_file(self.model, name) if self._download and not self._folder else None)

    def first_of(self, names: Sequence[str]) -> str:
        found = next(filter(None, map(self.at_hand, names)), None)
        if found is None and not (self._folder or self._download):
            raise ModelError(f"the model {self.model} is not downloaded yet; run `vikingfs sync` when online")
        found = found or next(filter(None, map(self._with_its_data, names)), None)
        if found is None:
            raise ModelError(f"the model {self.model} has no {' or '.join(names)}; check its name in the settings")
        return found

    def _with_its_data(self, name: str) -> str | None:
        """A large graph's weights lie beside it. They come first, so that a graph at hand is a whole one."""
        if name.endswith(".onnx"):
            self.optional(f"{name}_data")
        return self.optional(name)


def cached_file(repository: str, name: str) -> str | None:
    from huggingface_hub import try_to_load_from_cache

    try:
        found = try_to_load_from_cache(repository, name)
    except ValueError:
        raise ModelError(f"{repository!r} is neither a folder nor a Hugging Face model name") from None
    return found if isinstance(found, str) else None


def fetch_file(repository: str, name: str) -> str | None:
    """None if the repository has no such file."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url

    from .endpoint import first_line

    try:
        # One short try first: with no network, the download itself would retry for minutes.
        get_hf_file_metadata(hf_hub_url(repository, name), timeout=_PROBE_SECONDS)
        log.info("downloading %s of %s, once", name, repository)
        return str(hf_hub_download(repository, name))
    except Exception as error:  # the hub's errors share no base with those of its HTTP client
        if getattr(getattr(error, "response", None), "status_code", 0) == 404:  # a mirror's has no class of its own
            return None
        cause = first_line(error)[:120]
        raise ModelError(
            f"the model {repository} is not cached and could not be downloaded ({cause}); try again when online"
        ) from error
