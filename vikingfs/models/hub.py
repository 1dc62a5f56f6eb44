"""Model files from the Hugging Face cache, fetched when they are missing."""

import logging
import os

from ..errors import ModelError

_PROBE_SECONDS = 3
log = logging.getLogger("vikingfs")


def model_folder(model: str, root: str) -> str | None:
    """The folder that a `model` setting names, unless it is a name on the hub."""
    folder = os.path.join(root, os.path.expanduser(model))
    return folder if os.path.isdir(folder) or os.path.isabs(model) or model.startswith((".", "~")) else None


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

    try:
        # One short try first: with no network, the download itself would retry for minutes.
        get_hf_file_metadata(hf_hub_url(repository, name), timeout=_PROBE_SECONDS)
        log.info("downloading %s of %s, once", name, repository)
        return str(hf_hub_download(repository, name))
    except Exception as error:  # the hub's errors share no base with those of its HTTP client
        if getattr(getattr(error, "response", None), "status_code", 0) == 404:  # a mirror's has no class of its own
            return None
        cause = (str(error).strip() or type(error).__name__).splitlines()[0][:120]
        raise ModelError(
            f"the model {repository} is not cached and could not be downloaded ({cause}); run `vikingfs sync` when online"
        ) from error
