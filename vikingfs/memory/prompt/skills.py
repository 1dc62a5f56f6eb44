"""Skills: folders under `agent/skills/` that hold a SKILL.md."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace

from ...checks import statement
from ...editing.batch import Batch, entries_in
from ...editing.copying import copy_in, files_below
from ...editing.erased import path_mark
from ...errors import ExistsError, InputError, NotFoundError, UnreadableError
from ...layout import SKILLS
from ...notes.fields import with_fields
from ...notes.frontmatter import split_note
from ...notes.text import decode
from ...sync.engine import Engine
from ...sync.writer import editing
from ...tree.files import read_file
from ...tree.home import Home, location_of
from ...tree.ignore import GitRules
from ...tree.paths import resolve
from ...tree.permissions import narrowest, readers_from
from ...tree.scan import Scanner
from ...uri import name_of, parent_of, to_path, to_uri
from ..results import Skill

_NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,63}")
_DESCRIPTION_CHARS = 1024


def skill_files(home: Home, directory: str = SKILLS) -> Iterator[str]:
    """Skills may be sorted into folders by category."""
    folders, notes = entries_in(home, directory)
    own = [note for note in notes if name_of(note).lower() == "skill.md" and directory != SKILLS]
    yield from own[:1] or (path for folder in folders for path in skill_files(home, folder))


def skill_in(path: str, text: str) -> Skill:
    fields, body = split_note(text)
    opening = next((line for line in body.split("\n") if line.strip() and not line.startswith("#")), "")
    description = " ".join((fields.first("description") or opening).split())
    return Skill(fields.first("name") or name_of(parent_of(path)), to_uri(path), description[:_DESCRIPTION_CHARS])


def list_skills(batch: Batch) -> list[Skill]:
    skills = []
    for path in skill_files(batch.home):
        try:
            skills.append(skill_in(path, batch.read(path) or ""))
        except (OSError, UnreadableError) as error:
            skills.append(replace(skill_in(path, ""), warnings=[str(error)]))
    return sorted(skills, key=lambda skill: skill.name)


def skill_named(batch: Batch, name: str) -> Skill | None:
    return next((s for s in list_skills(batch) if name in (s.name, name_of(parent_of(s.uri)))), None)


def show_skill(home: Home, name: str) -> Skill:
    batch = Batch(home)
    if (skill := skill_named(batch, name)) is None:
        raise NotFoundError(f"there is no skill {name!r}; `skill list` shows them")
    path = to_path(skill.uri)
    files = sorted(
        to_uri(i.path) for i in Scanner(home).walk(parent_of(path)) if i.kind != "directory" and i.path != path
    )
    return replace(skill, text=batch.read(path) or "", files=files)


def add_skill(engine: Engine, name: str, description: str, text: str, overwrite: bool) -> Skill:
    with editing(engine) as batch:
        path = _put_skill(batch, name, description, statement(text, "the skill's text"), overwrite)
    return replace(engine.run(lambda: show_skill(engine.home, name_of(parent_of(path)))), warnings=batch.warnings)


def _put_skill(batch: Batch, name: str, description: str, text: str, overwrite: bool) -> str:
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise InputError(
            f"a skill's name is up to 64 of a-z, 0-9, '.', '_' and '-', such as trip-planning, not {name!r}"
        )
    given = split_note(text)[0]
    description = " ".join(statement(description or given.first("description"), "the skill's description").split())
    if len(description) > _DESCRIPTION_CHARS:
        raise InputError(
            f"a skill's description has at most {_DESCRIPTION_CHARS:,} characters; move the rest to its text"
        )
    fields = {"name": name, "description": description}
    text = with_fields(
        text + "\n", {key: value for key, value in fields.items() if " ".join(given.first(key).split()) != value}
    )
    old = skill_named(batch, name)
    path = to_path(old.uri) if old else f"{SKILLS}/{name}/SKILL.md"
    if not overwrite and batch.read(path) not in (None, text):
        raise ExistsError(f"the skill {name} exists; use --overwrite (overwrite=True), or edit {to_uri(path)}")
    batch.put(path, text)
    return path


def copy_skill(engine: Engine, folder: str | os.PathLike[str], name: str, description: str, overwrite: bool) -> Skill:
    """A folder from elsewhere, with its scripts and other files."""
    with editing(engine) as batch:
        name = put_skill_folder(batch, location_of(folder), name, description, overwrite)
    return replace(engine.run(lambda: show_skill(engine.home, name)), warnings=batch.warnings)


def put_skill_folder(batch: Batch, source: str, name: str, description: str, overwrite: bool) -> str:
    source = os.path.dirname(source) if os.path.basename(source).lower() == "skill.md" else source
    if not os.path.isfile(main := os.path.join(source, "SKILL.md")):
        raise NotFoundError(f"{source} holds no SKILL.md")
    text = decode(read_file(os.path.realpath(main)).data).text.strip()
    given = split_note(text)[0].first("name")
    name = name or (given if _NAME.fullmatch(given) else os.path.basename(source))
    others = [
        (relative, at, read_file(at)) for relative, at in files_below(source, batch.warnings) if relative != "SKILL.md"
    ]
    wider = batch.readers
    batch.readers = narrowest([wider, readers_from(os.path.realpath(main), batch.home.locate(SKILLS))])
    try:
        folder = parent_of(_put_skill(batch, name, description or skill_in("", text).description, text, overwrite))
    finally:
        batch.readers = wider
    git = GitRules(source)
    for relative, location, content in others:
        target = resolve(batch.home, f"{folder}/{relative}")
        if overwrite or (target.info is None and path_mark(target.path) not in batch.erased):
            copy_in(batch, target.path, content, location, git)
    return name
