"""What the user has chosen for a workspace on this machine. It lies outside, where no clone or note can set it."""

import json
import os
import tomllib
from contextlib import suppress
from dataclasses import asdict

from ..config import ProgramConfig, read_section
from ..errors import ConfigError, UnreadableError, reason_of
from ..hashing import content_hash
from ..notes.text import decode
from .files import make_directories, write_file


def settings_file(root: str) -> str:
    from platformdirs import user_config_dir

    return os.path.join(user_config_dir("vikingfs"), "chat", f"{content_hash(os.fsencode(root))[:16]}.toml")


def chosen_program(root: str) -> ProgramConfig | None:
    location = settings_file(root)
    try:
        with open(location, "rb") as file:
            table = tomllib.loads(decode(file.read()).text)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, UnreadableError, tomllib.TOMLDecodeError) as error:
        raise ConfigError(
            f"cannot read {location}: {reason_of(error)}; repair it, or run `vikingfs chat off`"
        ) from None
    config: ProgramConfig = read_section(ProgramConfig(), table, location)
    return config


def choose_program(root: str, config: ProgramConfig | None) -> None:
    location = settings_file(root)
    if config is None:
        with suppress(FileNotFoundError):
            os.unlink(location)
        return
    lines = [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in asdict(config).items()]
    make_directories(os.path.dirname(location), 0o700)
    write_file(location, "\n".join([f"# The chat model of {root!a}", *lines, ""]).encode(errors="replace"))
