"""`chat`: makes a program that the user has the chat model, and says what that will send and cost."""

import os
import shutil
from dataclasses import replace

from ..chat.jobs import in_calls
from ..checks import one_of
from ..config import PROGRAMS, ProgramConfig
from ..errors import ConfigError, InputError, NotFoundError
from ..models.programs import Program
from ..results import ChatChoice
from ..sync.engine import Engine
from ..tree.user_settings import choose_program, chosen_program, settings_file
from .tending import expected_jobs


def choose_chat(engine: Engine, program: str | None, model: str, dry_run: bool) -> ChatChoice:
    """With no program, it only tells how things stand."""
    root = engine.home.root
    if program is not None:
        one_of(program, (*PROGRAMS, "off"), "the program")
    if not isinstance(model, str) or not model.isprintable() or (model and program not in PROGRAMS):
        raise InputError(f"model takes a name such as 'haiku', and goes with {' or '.join(PROGRAMS)}")
    config = chosen_program(root) if program is None else None if program == "off" else _located(root, program, model)
    jobs = expected_jobs(engine) if config else []
    if program and not dry_run:
        choose_program(root, config)
    if config is None:
        return ChatChoice("", "", settings_file(root), 0, 0, 0, 0)
    calls, tokens = len(in_calls(jobs, config.batch)), sum(job.cost for job in jobs)
    return ChatChoice(config.program, config.model, settings_file(root), len(jobs), calls, tokens, config.max_calls)


def _located(root: str, program: str, model: str) -> ProgramConfig:
    """Its whole path is kept, since a watcher or a hook may run with another PATH."""
    if (path := shutil.which(program)) is None:
        raise NotFoundError(f"there is no `{program}` on the PATH; install it and log in first")
    try:
        old = chosen_program(root)
    except ConfigError:
        old = None
    config = old if old and old.program == program else ProgramConfig(program)
    config = replace(config, path=os.path.abspath(path), model=model or config.model)
    if program == "codex":
        return replace(config, model=Program(config).codex_model()["slug"])
    return replace(config, model=config.model or "haiku")
