"""The little that the faces need of a workspace beyond its verbs. They never hold its engine."""

import os
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from ..config import Config
from ..editing.queued import Queue
from ..importers.hook_event import HookEvent, read_event
from ..tree.home import HOME_NAME, Home
from ..workspace import Workspace

if TYPE_CHECKING:
    from ..background.on_demand import OnDemand

T = TypeVar("T")


def home_of(workspace: Workspace) -> Home:
    return workspace._engine.home


def place_of(workspace: Workspace) -> dict[str, Any]:
    """The arguments with which another process opens the same workspace."""
    home = home_of(workspace)
    is_usual = home.directory == os.path.join(home.root, HOME_NAME)
    return {
        "root": home.root,
        "state_dir": None if is_usual else home.directory,
        "sidecars": writes_sidecars(workspace),
    }


def queue_of(workspace: Workspace) -> Queue:
    return workspace._engine.queue


def unstored_turns(workspace: Workspace) -> list[str]:
    """Waits for what hooks have queued, and warns of what is left."""
    return queue_of(workspace).finish(home_of(workspace))


def on_demand(workspace: Workspace) -> "OnDemand":
    from ..background.on_demand import OnDemand

    return OnDemand(workspace._engine)


def current_config(workspace: Workspace) -> Config:
    workspace._engine.reload_config()
    return workspace._engine.home.config


def hook_event(workspace: Workspace, given: Mapping[str, Any]) -> HookEvent:
    return read_event(home_of(workspace), current_config(workspace).capture, given)


def writes_sidecars(workspace: Workspace) -> bool:
    return workspace._engine.sidecars.allowed


def run_as_verb(workspace: Workspace, action: Callable[[], T]) -> T:
    """With a verb's handling of errors."""
    return workspace._engine.run(action)


def has_subject(workspace: Workspace, prompt: str) -> bool:
    from ..recalling.silence import has_subject

    return has_subject(prompt, workspace._engine.models)
