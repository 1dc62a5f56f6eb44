"""Gives a new workspace the model that its notes' language needs. A workspace that has vectors keeps its own."""

import re
import tomllib

from ..config import DEFAULT_MODEL, MULTILINGUAL_MODEL
from ..index.reader import Reader
from ..index.records import passage_items
from ..layers.languages import is_english
from ..notes.plain import plain
from ..notes.text import decode
from ..tree.files import read_file, write_file
from ..tree.home import Home

NOTICE = (
    f"most notes here are not in English, so this workspace uses the model {MULTILINGUAL_MODEL}, "
    "a download of 470 MB; .vikingfs/config.toml says so, and can name another"
)
_ADVICE = (
    "many notes are not in English, which is all that the embedding model knows; "
    f'set model = "{MULTILINGUAL_MODEL}" under [embedding] in .vikingfs/config.toml, and run `vikingfs sync`'
)
_AWAITS_TEXT = "model-awaits-text"
_FIRST_RELEASE_WROTE = f'# model = "{DEFAULT_MODEL}"   # a Hugging Face name, a folder, or "none"'
_SECTION = re.compile(r"^[ \t]*\[[ \t]*embedding[ \t]*\].*\n", re.MULTILINE)
_SAMPLED_NOTES, _SAMPLED_PASSAGES = 200, 4
_ENOUGH_CHARS = 10
_WORTH_ADVICE = 0.2


def _foreign_share(reader: Reader) -> float | None:
    """None while no note has any text to tell by."""
    notes = sorted((place for place in reader.within("") if place.passages), key=lambda place: place.path)
    verdicts = []
    for place in notes[:: len(notes) // _SAMPLED_NOTES + 1]:
        passages = reader.passages(passage_items(place)[:_SAMPLED_PASSAGES]).values()
        text = " ".join(plain(passage.text) for passage in passages if not passage.role)
        verdicts += [not is_english(text)] if len(text) >= _ENOUGH_CHARS else []
    return sum(verdicts) / len(verdicts) if verdicts else None


def advice_on_model(reader: Reader) -> list[str]:
    """For a workspace on the default model. Before it has vectors, the choice is still to come."""
    return [_ADVICE] if reader.vector_space()[0] and (_foreign_share(reader) or 0) >= _WORTH_ADVICE else []


def choose_model(home: Home, reader: Reader) -> bool:
    """For a workspace on the default model. Whether it has written another into the settings."""
    awaits_text = home.read_state(_AWAITS_TEXT) is not None
    if reader.vector_space()[0] and not awaits_text:
        return False
    text = decode(read_file(home.config_file).data).text.rstrip("\n") + "\n"
    text += "" if "embedding" in tomllib.loads(text) else "\n[embedding]\n"
    if _FIRST_RELEASE_WROTE in text or tomllib.loads(text)["embedding"] or not _SECTION.search(text):
        return False
    if (share := _foreign_share(reader)) is None:
        home.write_state(_AWAITS_TEXT, b"", durable=False, overwrite=False)
        return False
    if is_foreign := share > 0.5:
        write_file(home.config_file, _SECTION.sub(rf'\g<0>model = "{MULTILINGUAL_MODEL}"\n', text, 1).encode())
    home.drop_state(_AWAITS_TEXT)
    return is_foreign
